"""Every model under POLYVIS_DATA has the faces and area that another reader finds: assimp, or a few lines here."""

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


def read_off(path):
    rows = [row for line in path.read_text().splitlines() if (row := line.split("#")[0].split())]
    counts, *rows = [rows[0][1:], *rows[1:]] if len(rows[0]) > 1 else rows[1:]
    vertices = np.array([row[:3] for row in rows[: int(counts[0])]], float)
    rings = [[int(word) for word in row[1 : 1 + int(row[0])]] for row in rows[len(vertices) :][: int(counts[1])]]
    return len(rings), measure(vertices, rings).sum()


def read_by_assimp(path):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["assimp", "export", path, "a.obj"], cwd=folder, capture_output=True, check=True)
        rows = [
            line.split() for line in (Path(folder) / "a.obj").read_bytes().splitlines() if line[:2] in (b"v ", b"f ")
        ]
    vertices = np.array([row[1:4] for row in rows if row[0] == b"v"], float)
    rings = [[int(word.split(b"/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == b"f"]
    return len(rings), measure(vertices, rings).sum()


READERS = {".json": read_city, ".jsonl": read_city, ".off": read_off}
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
                # The formula above is short for a bent face, and does not hold for one that crosses itself.
                if info["self_crossing"] < faces / 20:
                    tolerance = 0.02 if info["not_planar"] or info["self_crossing"] else 1e-5
                    self.assertAlmostEqual(info["area"] / area, 1, delta=tolerance)


if __name__ == "__main__":
    unittest.main(verbosity=2)
