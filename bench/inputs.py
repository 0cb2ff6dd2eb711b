"""Models to time: real ones from the folder POLYVIS_DATA, and made-up ones of any size, written when first needed."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path

import numpy as np

DATA = Path(os.environ["POLYVIS_DATA"]).resolve() if os.environ.get("POLYVIS_DATA") else None
SIZES = (100, 100_000, 1_000_000)  # tiny, usual, and ten times that

Model = Callable[[], Path]
Maker = Callable[[int], Path]


def real(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(DATA.glob(pattern))] if DATA else []


def real_meshes() -> list[Path]:
    return real("meshes/*.ply")


def named(paths: Iterable[Path]) -> list[tuple[str, int, Model]]:
    """Real models, in the form of `sized`."""
    return [(path.name.split(".")[0], 0, lambda path=path: path) for path in paths]


def sized(maker: Maker, sizes: Iterable[int] = SIZES) -> list[tuple[str, int, Model]]:
    return [(maker.__name__, size, lambda size=size: maker(size)) for size in sizes]


def made_once(ending: str) -> Callable[[Callable[[int], bytes]], Maker]:
    def decorate(content: Callable[[int], bytes]) -> Maker:
        @wraps(content)
        def maker(size: int) -> Path:
            path = Path(f"{content.__name__}-{size}.{ending}").resolve()
            if not path.exists():
                path.write_bytes(content(size))
            return path

        return maker

    return decorate


def ply(vertices: np.ndarray, faces: np.ndarray) -> bytes:
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list int int vertex_indices\nend_header\n"
    )
    rows = np.insert(faces, 0, faces.shape[1], axis=1)
    return header.encode() + vertices.astype("<f4").tobytes() + rows.astype("<i4").tobytes()


def star(corners: int, inner_radius: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + 0.1
    return np.resize([1, inner_radius], corners)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def knot_arrays(faces: int) -> tuple[np.ndarray, np.ndarray]:
    """A closed tube round a trefoil, which hides parts of itself from every side."""
    around = max(round(math.sqrt(faces / 20)), 3)
    along = faces // (2 * around)
    s = np.linspace(0, 2 * np.pi, along, endpoint=False)[:, None, None]
    t = np.linspace(0, 2 * np.pi, around, endpoint=False)[None, :, None]
    outwards = np.concatenate([np.cos(2 * s), np.sin(2 * s), 0 * s], axis=2)
    vertices = (2 + np.cos(3 * s) + 0.6 * np.cos(t)) * outwards + (np.sin(3 * s) + 0.6 * np.sin(t)) * [0, 0, 1]
    a = np.arange(along * around).reshape(along, around)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return vertices.reshape(-1, 3) / 4, np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)


@made_once("ply")
def knot(faces: int) -> bytes:
    return ply(*knot_arrays(faces))


@made_once("ply")
def soup(faces: int) -> bytes:
    """Loose triangles in no order, of which a line through the middle meets about five."""
    random = np.random.default_rng(0)
    corners = random.random((faces, 1, 3)) + random.normal(0, 2.5 / math.sqrt(faces), (faces, 3, 3))
    return ply(corners.reshape(-1, 3), np.arange(3 * faces).reshape(-1, 3))


@made_once("ply")
def saws(corners: int) -> bytes:
    """Twelve overlapping blades, each one face with this many corners."""
    blade = star(corners, 0.9)
    shifts = [(math.cos(i), math.sin(i), i / 8) for i in range(12)]
    vertices = np.concatenate([np.column_stack([blade, np.zeros(corners)]) + shift for shift in shifts])
    return ply(vertices, np.arange(len(vertices)).reshape(-1, corners))


@made_once("city.json")
def city(faces: int) -> bytes:
    """L-shaped houses at any angle, in map coordinates that are rounded to millimetres."""
    random = np.random.default_rng(0)
    count = faces // 8
    side = math.ceil(math.sqrt(count))
    plan = np.array([0, 2, 2 + 1j, 1 + 1j, 1 + 2j, 2j]) - (1 + 1j)
    places = 25 * (np.arange(count) % side + 1j * (np.arange(count) // side))
    ground = places[:, None] + plan * random.uniform(4, 9, (count, 1)) * np.exp(7j * random.random((count, 1)))
    ground, heights = np.tile(ground, 2), random.uniform(5, 40, (count, 1)) * np.repeat([0, 1], 6)
    vertices = np.rint(1000 * np.stack([ground.real, ground.imag, heights], axis=2)).astype(int).reshape(-1, 3)
    rings = [range(5, -1, -1), range(6, 12), *([i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6] for i in range(6))]

    def house(first: int) -> dict[str, object]:
        shell = [[[first + corner for corner in ring]] for ring in rings]
        return {"type": "Building", "geometry": [{"type": "Solid", "lod": "1", "boundaries": [shell]}]}

    content = {
        "type": "CityJSON",
        "version": "2.0",
        "transform": {"scale": [0.001] * 3, "translate": [500_000, 5_400_000, 0]},
        "CityObjects": {str(i): house(12 * i) for i in range(count)},
        "vertices": vertices.tolist(),
    }
    return json.dumps(content).encode()


def nff(shapes: Iterable[str]) -> bytes:
    """Shapes about the origin, over a floor and under two lights."""
    view = "v\nfrom 2.5 -3.5 2\nat 0 0 0\nup 0 0 1\nangle 35\nhither 1\nresolution 512 512\nb 0.1 0.3 0.7"
    floor = "f 0.9 0.7 0.4 0.8 0 1 0 1\np 4\n-9 -9 -1.1\n9 -9 -1.1\n9 9 -1.1\n-9 9 -1.1"
    return "\n".join([view, "l 4 3 5", "l 1 -4 4", floor, *shapes, ""]).encode()


@made_once("nff")
def glass(balls: int) -> bytes:
    """A lattice of glass balls, through which nearly every ray tree is full."""
    side = round(balls ** (1 / 3))
    centres = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * 2 / side - 1
    return nff(["f 1 1 1 0.05 0.1 50 0.85 1.5", *(f"s {x} {y} {z} {0.9 / side}" for x, y, z in centres)])


@made_once("nff")
def mirror(faces: int) -> bytes:
    vertices, triangles = knot_arrays(faces)
    form = "p 3" + "\n%.6f %.6f %.6f" * 3
    corners = (1.4 * vertices[triangles]).reshape(-1, 9).tolist()
    return nff(["f 0.9 0.3 0.2 0.5 0.5 30 0 1", *(form % tuple(row) for row in corners)])
