"""Drawings and BSP trees. Shaded SVG is raced against gl2ps, from a loaded model to a closed file."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import polyvis as pv
from inputs import Model, city, knot, named, saws, sized, soup
from mesa import Stage
from timing import Case, Job

SIZE = (1024, 768)
SIZES = (100, 5000, 50_000)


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
    for name, size, model in sized(city, SIZES):
        lines = partial(to_file, model, "output.pdf", style="lines", hidden="dashed")
        yield Case("drawings", f"dashed lines as PDF, {name}", size, lines)
        yield Case("drawings", f"BSP order, {name}", size, partial(to_file, model, "output.svg", order="bsp"))
