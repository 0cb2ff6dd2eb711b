"""Drawings and BSP trees. Shaded SVG is raced against gl2ps, from a loaded model to a closed file."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import polyvis as pv
from inputs import Model, city, knot, made_once, named, ply, saws, sized, soup, star
from mesa import Stage
from timing import Case, Job

SIZE = (1024, 768)
SIZES = (100, 5000, 50_000)


def comb_outline(corners: int) -> np.ndarray:
    heights = np.resize([0.1, 1, 1, 0.1], corners)
    heights[[0, -1]] = 0
    return np.column_stack([np.arange(corners) // 2 * 2 / corners, heights])[::-1]


def extruded(outline: np.ndarray) -> bytes:
    """A closed solid, whose two caps are one face each."""
    count = len(outline)
    walls = ([i, (i + 1) % count, (i + 1) % count + count, i + count] for i in range(count))
    faces = [range(count - 1, -1, -1), range(count, 2 * count), *walls]
    rows = [f"v {x:.9g} {y:.9g} {z}" for z in (0, 0.1) for x, y in outline]
    rows += ["f " + " ".join(str(corner + 1) for corner in face) for face in faces]
    return "\n".join(rows).encode()


@made_once("ply")
def flat_star(corners: int) -> bytes:
    return ply(np.column_stack([star(corners, 0.3), np.zeros(corners)]), np.arange(corners)[None])


@made_once("obj")
def thick_saw(corners: int) -> bytes:
    return extruded(star(corners, 0.9))


@made_once("obj")
def thick_comb(corners: int) -> bytes:
    return extruded(comb_outline(corners))


def race(model: Model) -> Job:
    scene = pv.load(model())
    camera = pv.Camera.fit(scene, size=SIZE)
    return Job(
        lambda threads: scene.draw(camera, "shaded", threads=threads).save("ours.svg"),
        peers={"gl2ps": partial(Stage(scene, camera, flat=True).gl2ps, "theirs.svg")},
        remark=lambda: f"{Path('theirs.svg').stat().st_size / Path('ours.svg').stat().st_size:.1f} times smaller",
    )


def to_file(model: Model, output: str, **options: str) -> Job:
    path = model()
    return Job(
        lambda threads: pv.load(path, threads=threads).draw(threads=threads, **options).save(output),
        ["draw", path, "-o", output, *(f"--{name}={value}" for name, value in options.items())],
    )


def tree(model: Model) -> Job:
    scene = pv.load(model())
    return Job(lambda _: scene.bsp().order((1, 2, 3)))


def cases() -> Iterator[Case]:
    meshes = inputs.real(*(f"meshes/{name}.ply" for name in ("bunny", "engine", "igea", "sibenik")))
    for name, size, model in named(meshes):
        yield Case("gl2ps", name, size, partial(race, model))
    small = [*sized(knot, (100, 5000)), *sized(soup, (100, 5000)), *sized(city, (100, 5000)), *sized(saws, (10, 200))]
    for name, size, model in small:
        yield Case("gl2ps odd", name, size, partial(race, model))
    for name, size, model in [
        *sized(knot, (100, 20_000, 200_000)),
        *sized(city, SIZES),
        *sized(soup, (2000, 20_000)),
        *sized(saws, (200, 2000)),
    ]:
        yield Case("drawings", f"SVG, {name}", size, partial(to_file, model, "output.svg"))
        yield Case("bsp", f"build and order, {name}", size, partial(tree, model))
    for maker in (flat_star, thick_saw, thick_comb):
        for name, size, model in sized(maker, (10_000, 100_000)):
            yield Case("drawings", f"SVG, {name}", size, partial(to_file, model, "output.svg"))
    for name, size, model in [*sized(city, SIZES), *sized(soup, (8000, 80_000))]:
        lines = partial(to_file, model, "output.pdf", style="lines", hidden="dashed")
        yield Case("drawings", f"dashed lines as PDF, {name}", size, lines)
    for name, size, model in sized(city, SIZES):
        yield Case("drawings", f"BSP order, {name}", size, partial(to_file, model, "output.svg", order="bsp"))
