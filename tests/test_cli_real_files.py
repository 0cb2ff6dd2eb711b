"""Every model under POLYVIS_DATA has the faces and area that another reader finds: assimp, or a few lines here.

Every map puts points in the regions that a count of crossings does.
"""

import io
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
POLYVIS = str(Path(os.environ.get("POLYVIS_COMMAND", ROOT / "build/polyvis")).resolve())


def measure(vertices, rings):
    """The rings' areas along their mean normals."""
    areas = np.zeros(len(rings))
    sizes = np.array([len(ring) for ring in rings])
    for size in set(sizes) - {0}:
        chosen = np.flatnonzero(sizes == size)
        points = vertices[np.array([rings[i] for i in chosen])]
        points = points - points[:, :1]
        areas[chosen] = np.linalg.norm(np.cross(points[:, :-1], points[:, 1:]).sum(1), axis=1) / 2
    return areas


def measure_stars(vertices, rings):
    """Even-odd areas of planar rings. Between two corners or crossings, a ring is a stack of trapezoids."""
    areas = np.zeros(len(rings))
    for number, ring in enumerate(rings):
        points = vertices[ring] - vertices[ring].mean(0)
        start = points @ np.linalg.svd(points)[2][:2].T @ [0.6 + 0.8j, -0.8 + 0.6j]
        step = np.roll(start, -1) - start
        with np.errstate(all="ignore"):
            share = ((start - start[:, None]) * step.conj()).imag / (step[:, None] * step.conj()).imag
            crossings = (start[:, None] + share * step[:, None])[(share > 0) & (share < 1)]
        cuts = np.unique(np.r_[start.real, crossings.real])
        for x, width in zip((cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)):
            met = (start.real < x) != (np.roll(start, -1).real < x)
            heights = np.sort(start[met].imag + (x - start[met].real) * step[met].imag / step[met].real)
            areas[number] += width * (heights[1::2] - heights[::2]).sum()
    return areas


def read_city(path):
    text = path.read_text("utf-8-sig")
    lines = [json.loads(line) for line in text.splitlines()] if path.suffix == ".jsonl" else [json.loads(text)]
    templates = lines[0].get("geometry-templates", {})
    faces = area = 0
    for line in lines:
        vertices = np.reshape(line["vertices"], (-1, 3)) * lines[0].get("transform", {"scale": 1.0})["scale"]
        for thing in line["CityObjects"].values():
            placed = []
            for geometry in thing.get("geometry", []):
                if geometry["type"] == "GeometryInstance":
                    matrix = np.reshape(geometry["transformationMatrix"], (4, 4))[:3, :3]
                    placed.append(
                        (templates["templates"][geometry["template"]], templates["vertices-templates"] @ matrix.T)
                    )
                elif "Surface" in geometry["type"] or "Solid" in geometry["type"]:
                    placed.append((geometry, vertices))
            for geometry, points in placed:
                if float(geometry["lod"]) == max(float(other["lod"]) for other, _ in placed):
                    surfaces = geometry["boundaries"]
                    while surfaces and isinstance(surfaces[0][0][0], list):
                        surfaces = [inner for outer in surfaces for inner in outer]
                    faces += len(surfaces)
                    area += measure(points, [rings[0] for rings in surfaces]).sum()
                    area -= measure(points, [hole for rings in surfaces for hole in rings[1:]]).sum()
    return faces, area


def read_off(path, measure=measure):
    rows = [row for line in path.read_text().splitlines() if (row := line.split("#")[0].split())]
    counts, *rows = [rows[0][1:], *rows[1:]] if len(rows[0]) > 1 else rows[1:]
    vertices = np.array([row[:3] for row in rows[: int(counts[0])]], float)
    rings = [[int(word) for word in row[1 : 1 + int(row[0])]] for row in rows[len(vertices) :][: int(counts[1])]]
    return len(rings), measure(vertices, rings).sum()


def read_nff(path):
    words = [word for line in path.read_text().splitlines() for word in line.split("#")[0].split()]
    vertices, rings, curved = [], [], []
    for at, word in enumerate(words):
        if word in ("p", "pp"):
            count, width = int(words[at + 1]), 3 * len(word)
            rings.append(range(len(vertices), len(vertices) + count))
            vertices += [words[at + 2 + i * width : at + 5 + i * width] for i in range(count)]
        elif word == "s":
            curved.append(4 * np.pi * float(words[at + 4]) ** 2)
        elif word == "c":
            base, apex = np.array(words[at + 1 : at + 9], float).reshape(2, 4)
            curved.append(np.pi * abs(base[3] + apex[3]) * np.linalg.norm(apex - base))
    return len(rings) + len(curved), measure(np.array(vertices, float), rings).sum() + sum(curved)


def holds(geometry, points):
    polygons = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    rings = [np.array(ring) for polygon in polygons for ring in polygon]
    a, b = np.concatenate([ring[:-1] for ring in rings]), np.concatenate([ring[1:] for ring in rings])
    point, edge = np.nonzero((a[:, 1] > points[:, 1:]) != (b[:, 1] > points[:, 1:]))
    a, b, (x, y) = a[edge].T, b[edge].T, points[point].T
    crossed = x < a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1])
    return np.bincount(point[crossed], minlength=len(points)) % 2 == 1


def read_by_assimp(path):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["assimp", "export", path, "a.obj"], cwd=folder, capture_output=True, check=True)
        rows = [
            line.split() for line in (Path(folder) / "a.obj").read_bytes().splitlines() if line[:2] in (b"v ", b"f ")
        ]
    vertices = np.array([row[1:4] for row in rows if row[0] == b"v"], float)
    rings = [[int(word.split(b"/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == b"f"]
    return len(rings), measure(vertices, rings).sum()


READERS = {".json": read_city, ".jsonl": read_city, ".off": read_off, ".nff": read_nff}
READERS |= dict.fromkeys((".obj", ".stl", ".ply", ".gltf", ".glb"), read_by_assimp)


@unittest.skipUnless(os.environ.get("POLYVIS_DATA") and shutil.which("assimp"), "needs POLYVIS_DATA and assimp")
class RealFileTest(unittest.TestCase):
    def test_faces_and_area(self):
        paths = [
            path for path in Path(os.environ["POLYVIS_DATA"]).resolve().rglob("*") if path.suffix.lower() in READERS
        ]
        self.assertTrue(paths)
        for path in sorted(paths, key=lambda path: path.stat().st_size):
            with self.subTest(path.name):
                info = json.loads(
                    subprocess.run([POLYVIS, "info", path, "--json"], capture_output=True, check=True).stdout
                )
                faces, area = READERS[path.suffix.lower()](path)
                self.assertEqual(info["faces"], faces)
                if info["self_crossing"] >= faces / 20 and path.suffix == ".off":
                    self.assertAlmostEqual(info["area"] / read_off(path, measure_stars)[1], 1, delta=1e-5)
                else:  # the mean normal is short for a bent face, and for the odd one that crosses itself
                    tolerance = 0.02 if info["not_planar"] or info["self_crossing"] else 1e-5
                    self.assertAlmostEqual(info["area"] / area, 1, delta=tolerance)

    def test_regions(self):
        paths = list(Path(os.environ["POLYVIS_DATA"]).rglob("*.geojson"))
        self.assertTrue(paths)
        world_and_france = (((-180, -90), (180, 90)), ((-5, 41), (10, 51)))
        points = np.concatenate([np.random.default_rng(1).uniform(*box, (400, 2)) for box in world_and_france])
        table = "".join(f"{x},{y}\n" for x, y in points).encode()
        for path in paths:
            with self.subTest(path.name):
                content = json.loads(path.read_bytes())
                held = np.array([holds(one["geometry"], points) for one in content.get("features", [content])])
                self.assertTrue(held.any())
                line = [POLYVIS, "inside", path, "-", "--format", "npy"]
                found = np.load(io.BytesIO(subprocess.run(line, input=table, capture_output=True, check=True).stdout))
                np.testing.assert_array_equal(found, np.where(held.any(0), held.argmax(0), -1))


if __name__ == "__main__":
    unittest.main(verbosity=2)
