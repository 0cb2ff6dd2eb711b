"""POV-Ray 3.7 as a peer, on NFF scenes such as Eric Haines' Standard Procedural Databases.

Each scene is rewritten as the same scene for POV-Ray, with the colours, lights and materials that polyvis gives it.
Both draw it with one sample a pixel and shadows, on one thread.

POV-Ray idles while it starts and stops, so it is charged the least of its wall time, its processor time, and the parse,
bounding and trace times that it reports. It also gets the fastest of four set-ups: triangles loose or in meshes, in its
box tree or its BSP tree.
"""

from __future__ import annotations

import itertools
import math
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from timing import Charged

TRIAL_SHRINK = 4  # set-ups are compared on a picture with sides this many times shorter
AMBIENT = 0.1

Vector = list[float]


@dataclass
class Part:
    """The shapes that follow one NFF material, in POV-Ray's words."""

    material: Vector
    triangles: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


@dataclass
class Scene:
    view: dict[str, Vector] = field(default_factory=dict)
    background: Vector = field(default_factory=lambda: [0, 0, 0])
    lights: list[Vector] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)


def vectors(*items: Iterable[float]) -> str:
    return ",".join("<" + ",".join(f"{value:.9g}" for value in item) + ">" for item in items)


def linear(color: Vector) -> Vector:
    return [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in color]


def take(words: Iterator[str], count: int) -> Vector:
    return [float(next(words)) for _ in range(count)]


def read_shape(keyword: str, words: Iterator[str], part: Part) -> None:
    if keyword == "s":
        part.others.append(f"sphere{{{vectors(take(words, 3))},{next(words)}}}")
    elif keyword == "c":
        base, base_radius, apex, apex_radius = take(words, 3), next(words), take(words, 3), next(words)
        if base_radius == apex_radius:
            part.others.append(f"cylinder{{{vectors(base, apex)},{base_radius} open}}")
        else:
            part.others.append(f"cone{{{vectors(base)},{base_radius},{vectors(apex)},{apex_radius} open}}")
    elif keyword == "pp" and next(words) == "3":
        part.triangles.append(f"smooth_triangle{{{vectors(*(take(words, 3) for _ in range(6)))}}}")
    elif keyword == "p":
        corners = [take(words, 3) for _ in range(int(next(words)))]
        if len(corners) > 4:
            part.others.append(f"polygon{{{len(corners) + 1},{vectors(*corners, corners[0])}}}")
        else:  # these scenes' quads are convex
            part.triangles += [
                f"triangle{{{vectors(corners[0], *corners[i : i + 2])}}}" for i in range(1, len(corners) - 1)
            ]
    else:
        sys.exit(f'"{keyword}" is used here as no SPD scene uses it')


def read_nff(path: Path) -> Scene:
    scene = Scene()
    view_sizes = {"v": 0, "from": 3, "at": 3, "up": 3, "angle": 1, "hither": 1, "resolution": 2}
    words = iter(re.sub("#.*", "", path.read_text()).split())
    for keyword in words:
        if keyword in view_sizes:
            scene.view[keyword] = take(words, view_sizes[keyword])
        elif keyword == "b":
            scene.background = take(words, 3)
        elif keyword == "l":
            scene.lights.append(take(words, 3))
        elif keyword == "f":
            scene.parts.append(Part(take(words, 8)))
        else:
            read_shape(keyword, words, scene.parts[-1])
    return scene


def pov_camera(view: dict[str, Vector], side: int) -> str:
    # NFF's angle runs between the centres of the outermost pixels.
    span = 2 * math.tan(math.radians(view["angle"][0]) / 2) * side / (side - 1)
    return (
        f"#declare Forward = vnormalize({vectors(view['at'])} - {vectors(view['from'])});\n"
        f"#declare Right = vnormalize(vcross(Forward, {vectors(view['up'])}));\n"
        f"camera{{location {vectors(view['from'])} direction Forward "
        f"right {span} * Right up {span} * vcross(Right, Forward)}}"
    )


def pov_material(material: Vector) -> str:
    diffuse, specular, shine, transmit, ior = material[3:]
    diffuse /= 1 - transmit  # POV-Ray takes the filtered share out of the diffuse one
    highlight = f"phong {specular} phong_size {shine} reflection {specular}" if specular else ""
    interior = f"interior{{ior {ior}}}" if transmit else ""
    return (
        f"pigment{{rgbf {vectors([*linear(material[:3]), transmit])}}} "
        f"finish{{ambient {AMBIENT * diffuse} diffuse {diffuse} {highlight}}} {interior}"
    )


def pov_scene(scene: Scene, side: int, depth: int, meshes: bool) -> str:
    lines = [
        "#version 3.7;",
        f"global_settings{{assumed_gamma 1 max_trace_level {depth}}}",
        f"background{{rgb {vectors(linear(scene.background))}}}",
        pov_camera(scene.view, side),
        *(f"light_source{{{vectors(light)} rgb {len(scene.lights) ** -0.7}}}" for light in scene.lights),
    ]
    for part in scene.parts:
        shapes = ["mesh{", *part.triangles, "}"] if meshes and part.triangles else part.triangles
        # A union shares one interior, so that a ray leaves the glass that it entered. It is split for bounding.
        lines += ["union{", *shapes, *part.others, pov_material(part.material), "}"]
    return "\n".join(lines) + "\n"


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(setup: list[str], side: int) -> dict[str, float]:
    """The seconds that POV-Ray reports for each stage."""
    arguments = f"+O- +W{side} +H{side} +WT1 -A -D -V +FN File_Gamma=sRGB".split()
    result = subprocess.run(["povray", *setup, *arguments], capture_output=True, check=False)
    messages = result.stderr.decode()
    stages = dict(re.findall(r"(Parse|Bounding|Trace) Time:.*\(([\d.]+) seconds\)", messages))
    if result.returncode != 0 or "Trace" not in stages:
        sys.exit(f"povray failed:\n{messages}")
    return {stage: float(seconds) for stage, seconds in stages.items()}


@dataclass
class Rival:
    path: Path
    side: int
    depth: int

    def estimate(self, setup: list[str]) -> float:
        stages = run(setup, self.side // TRIAL_SHRINK)
        return stages.pop("Trace") * TRIAL_SHRINK**2 + sum(stages.values())

    @cached_property
    def fastest_setup(self) -> list[str]:
        scene = read_nff(self.path)
        sources = []
        for meshes in {False, any(part.triangles for part in scene.parts)}:
            sources.append(Path("meshes.pov" if meshes else "loose.pov"))
            sources[-1].write_text(pov_scene(scene, self.side, self.depth, meshes))
        setups = [[f"+I{source}", tree] for source, tree in itertools.product(sources, ["+BM1", "+BM2"])]
        with ThreadPoolExecutor(2) as pool:  # most of a trial is idle
            return min(zip(pool.map(self.estimate, setups), setups))[1]

    def render(self) -> Charged:
        setup = self.fastest_setup
        cpu_before, start = children_cpu_seconds(), time.perf_counter()
        stages = run(setup, self.side)
        return Charged(min(time.perf_counter() - start, children_cpu_seconds() - cpu_before, sum(stages.values())))
