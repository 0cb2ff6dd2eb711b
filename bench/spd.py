"""Races polyvis against POV-Ray 3.7 on Eric Haines' Standard Procedural Databases.

Each NFF scene is rewritten as the same scene for POV-Ray, with the colours, lights and materials that polyvis gives
it. Both draw it with one sample a pixel, shadows and a ray tree five deep, on one thread.

polyvis is charged the wall time of its whole process. POV-Ray idles while it starts and stops, so it is charged the
least of its wall time, its processor time, and the parse, bounding and trace times that it reports. It also gets the
fastest of four set-ups: triangles loose or in meshes, in its box tree or its BSP tree.
"""

from __future__ import annotations

import argparse
import itertools
import math
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

SCENES = ["balls", "gears", "mount", "rings", "teapot_s12", "tetra", "tree"]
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


def pov_scene(scene: Scene, side: int, meshes: bool) -> str:
    lines = [
        "#version 3.7;",
        "global_settings{assumed_gamma 1 max_trace_level 5}",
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


def run(command: list[str], folder: Path) -> tuple[float, str]:
    """The wall time and the messages."""
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return seconds, result.stderr


def time_povray(arguments: list[str], folder: Path) -> float:
    cpu_before = children_cpu_seconds()
    wall, messages = run(["povray", *arguments], folder)
    cpu = children_cpu_seconds() - cpu_before
    stages = dict(re.findall(r"(Parse|Bounding|Trace) Time:.*\(([\d.]+) seconds\)", messages))
    if "Trace" not in stages:
        sys.exit(f"povray reported no trace time:\n{messages}")
    return min(wall, cpu, sum(map(float, stages.values())))


def race_povray(path: Path, folder: Path, side: int, runs: int) -> float:
    scene = read_nff(path)
    usual = f"+O{path.stem}-povray.png +W{side} +H{side} +WT1 -A -D -V +FN File_Gamma=sRGB".split()
    trials = []
    for meshes, tree in itertools.product({False, any(part.triangles for part in scene.parts)}, ["+BM1", "+BM2"]):
        source = folder / f"{path.stem}-{'meshes' if meshes else 'loose'}.pov"
        source.write_text(pov_scene(scene, side, meshes))
        arguments = [f"+I{source.name}", tree, *usual]
        trials.append((time_povray(arguments, folder), arguments))
    first, arguments = min(trials)
    return min([first, *(time_povray(arguments, folder) for _ in range(runs - 1))])


def race_polyvis(polyvis: Path, path: Path, folder: Path, side: int, runs: int, threads: int) -> float:
    options = f"-o {path.stem}-polyvis.png --method ray --size {side}x{side} --samples 1 --threads {threads}"
    return min(run([str(polyvis), "render", str(path), *options.split()], folder)[0] for _ in range(runs))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="*", default=SCENES, help="names of scenes (all seven)")
    parser.add_argument("--data", type=Path, default=os.environ.get("POLYVIS_DATA"), help="holds spd/ (POLYVIS_DATA)")
    parser.add_argument("--polyvis", type=Path, default=Path("build/polyvis"), help="the command (build/polyvis)")
    parser.add_argument("--size", type=int, default=1024, help="pixels a side (1024)")
    parser.add_argument("--runs", type=int, default=5, help="the best of this many counts (5)")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the scenes and both programs' pictures")
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("set POLYVIS_DATA or --data to a folder with the NFF scenes in spd/")
    if arguments.size < 2 or arguments.runs < 1:
        parser.error("--size must be at least 2, and --runs at least 1")
    arguments.paths = [arguments.data.resolve() / "spd" / f"{name}.nff" for name in arguments.scenes]
    for path in [arguments.polyvis, *arguments.paths]:
        if not path.is_file():
            parser.error(f"there is no {path}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print("| scene | POV-Ray, ms | polyvis, ms | ratio | polyvis on 2 threads, ms | gain |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    ratios, gains = [], []
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for path in arguments.paths:
            race = (path, folder, arguments.size, arguments.runs)
            povray = 1000 * race_povray(*race)
            one, two = (1000 * race_polyvis(arguments.polyvis.resolve(), *race, threads) for threads in (1, 2))
            ratios.append(povray / one)
            gains.append(one / two)
            row = f"| {path.stem} | {povray:.0f} | {one:.1f} | {ratios[-1]:.1f} | {two:.1f} | {gains[-1]:.2f} |"
            print(row, flush=True)
    mean = statistics.geometric_mean
    print(f"| geometric mean | | | {mean(ratios):.1f} | | {mean(gains):.2f} |")


if __name__ == "__main__":
    main()
