"""Times files on one thread: OBJ, STL and PLY beside assimp, CityJSON beside json.load, and CSV beside Polars.

    python3 bench/files.py BUILD_FOLDER DATA_FOLDER [meshes|city|tables] [MEGABYTES]

polyvis's times include commit, which judges and triangulates the faces. assimp is asked for no processing, and
json.load runs without the garbage collector. A table's time is the whole command's, against a scene or map of one
square; Polars only reads and writes the same tables. The files are made from the models in DATA_FOLDER.
"""

import ctypes
import gc
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

MESHES = ("meshes/bunny.ply", "meshes/engine.ply", "meshes/sponza.ply", "formats/stl/teapot.stl")
FORMATS = {"obj": "obj", "stl": "stl", "stlb": "stl", "ply": "ply", "plyb": "ply"}  # assimp's names, and their endings
SMALL_MODEL = Path(__file__).resolve().parent.parent / "tests/fixtures/samples/house.obj"  # pages the code in
CITIES = ("city/rotterdam_delfshaven.city.json", "city/delft.city.json")


class SceneOptions(ctypes.Structure):
    _fields_ = (("fill_rule", ctypes.c_int), ("threads", ctypes.c_int), ("defaults", ctypes.c_char * 64))


def least_time(call: Callable[..., int], arguments: tuple, release: Callable[..., None], repeats: int) -> float:
    call.restype = ctypes.c_void_p
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        scene = call(*arguments)
        times.append(time.perf_counter() - start)
        if not scene:
            sys.exit(f"{arguments[0].decode()} did not load")
        release(ctypes.c_void_p(scene))
    return min(times)


def time_polyvis(build: Path, path: Path, repeats: int) -> tuple[float, int]:
    """Seconds, and the process's peak bytes."""
    library = ctypes.CDLL(str(build / "libpolyvis.so"))
    least_time(library.pv_scene_load, (bytes(SMALL_MODEL), None, None), library.pv_scene_destroy, 1)
    arguments = (bytes(path), ctypes.byref(SceneOptions(threads=1)), None)
    seconds = least_time(library.pv_scene_load, arguments, library.pv_scene_destroy, repeats)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def time_assimp(path: Path, repeats: int) -> float:
    library = ctypes.CDLL("libassimp.so.5")
    least_time(library.aiImportFile, (bytes(SMALL_MODEL), 0), library.aiReleaseImport, 1)
    return least_time(library.aiImportFile, (bytes(path), 0), library.aiReleaseImport, repeats)


def time_json(path: Path) -> float:
    resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
    gc.disable()
    start = time.perf_counter()
    with path.open("rb") as file:
        parsed = json.load(file)
    seconds = time.perf_counter() - start
    del parsed
    return seconds


def in_new_process(call: Callable, *arguments: object) -> object:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(call, *arguments).result()


def summarise(name: str, ratios: list[float]) -> None:
    print(f"{name} geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")


def race_meshes(build: Path, data: Path, folder: Path) -> None:
    """A first load is the only one in its process. A later one may reuse the memory of those before it."""
    first_ratios, later_ratios = [], []
    print(f"{'':25} {'first load, ms':>22} {'later loads, ms':>22}")
    print(f"{'model':10} {'format':6} {'MB':>7}", *["polyvis   assimp ratio"] * 2)
    for model in MESHES:
        for name, ending in FORMATS.items():
            path = folder / f"model.{ending}"
            subprocess.run(["assimp", "export", data / model, path, f"-f{name}"], capture_output=True, check=True)
            line = f"{Path(model).stem:10} {name:6} {path.stat().st_size / 1e6:7.2f}"
            for ratios, processes, repeats in ((first_ratios, 3, 1), (later_ratios, 1, 3)):
                ours = min(in_new_process(time_polyvis, build, path, repeats)[0] for _ in range(processes))
                theirs = min(in_new_process(time_assimp, path, repeats) for _ in range(processes))
                ratios.append(theirs / ours)
                line += f" {ours * 1e3:7.2f} {theirs * 1e3:8.2f} {ratios[-1]:5.1f}"
            print(line)
    summarise("first loads, against assimp:", first_ratios)
    summarise("later loads, against assimp:", later_ratios)


def write_city(source: Path, path: Path, megabytes: float) -> None:
    """Copies of a city side by side, with vertices of their own."""

    def as_slots(nest: list | int) -> list | str:
        return [as_slots(item) for item in nest] if isinstance(nest, list) else slots.append(nest) or "@"

    def compact(value: object) -> str:
        return json.dumps(value, separators=(",", ":"))

    city = json.loads(source.read_text())
    objects, vertices = city.pop("CityObjects"), city.pop("vertices")
    slots: list[int] = []
    for thing in objects.values():
        for geometry in thing.get("geometry", []):
            geometry["boundaries"] = as_slots(geometry["boundaries"])
    members = compact({f"@@{name}": thing for name, thing in objects.items()})[1:-1]
    members = members.replace("%", "%%").replace('"@"', "%d")
    copies = max(round(megabytes * 1e6 / (len(members % tuple(slots)) + 2 * len(slots) + len(compact(vertices)))), 1)
    width = max(x for x, _, _ in vertices) - min(x for x, _, _ in vertices)
    points = ",".join(f"[%d,{y},{z}]" for _, y, z in vertices)
    with path.open("w") as file:
        file.write(compact(city)[:-1] + ',"CityObjects":{')
        for i in range(copies):
            first = i * len(vertices)
            file.write("," * (i > 0) + members.replace("@@", f"{i}-") % tuple(slot + first for slot in slots))
        file.write('},"vertices":[')
        for i in range(copies):
            file.write("," * (i > 0) + points % tuple(x + i * width for x, _, _ in vertices))
        file.write("]}")


def race_cities(build: Path, data: Path, folder: Path, megabytes: float) -> None:
    print(f"{'city':10} {'MB':>6} {'polyvis s':>10} {'json.load s':>12} {'ratio':>6} {'memory / size':>14}")
    path = folder / "model.city.json"
    ratios = []
    for city in CITIES:
        for wanted in (megabytes / 10, megabytes):
            in_new_process(write_city, data / city, path, wanted)
            size = path.stat().st_size
            ours, peak = min(in_new_process(time_polyvis, build, path, 1) for _ in range(2))
            theirs = min(in_new_process(time_json, path) for _ in range(2))
            ratios.append(theirs / ours)
            name = Path(city).name.split(".")[0]
            print(
                f"{name:10.10} {size / 1e6:6.0f} {ours:10.3f} {theirs:12.3f} {theirs / ours:6.1f} {peak / size:14.1f}"
            )
    summarise("CityJSON, against json.load:", ratios)


def race_tables(build: Path, folder: Path) -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import numpy as np
    import polars as pl

    def command(line: str) -> None:
        subprocess.run([build / "polyvis", *line.split(), "--threads", "1"], cwd=folder, check=True)

    rows = 1_000_000
    rays = np.random.default_rng(1).normal((0, 0, 2, 0, 0, -1), 0.1, (rows, 6))
    np.save(folder / "rays.npy", rays)
    for name, places in (("long.csv", None), ("short.csv", 6)):
        pl.DataFrame(rays, ["ox", "oy", "oz", "dx", "dy", "dz"]).write_csv(folder / name, float_precision=places)
    points = {"id": np.arange(rows), "name": ["well", "well, dry"] * (rows // 2), "x": rays[:, 0], "y": rays[:, 1]}
    pl.DataFrame(points).write_csv(folder / "points.csv", float_precision=6)
    (folder / "square.obj").write_text("v -9 -9 1\nv 9 -9 0\nv 9 9 -1\nv -9 9 0\nf 1 2 3 4\n")
    (folder / "square.geojson").write_text('{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,1]]]}')
    command("cast square.obj rays.npy -o hits.csv")
    hits = pl.read_csv(folder / "hits.csv")
    races = {
        "read 17 digits": (
            "cast square.obj long.csv --query any --format npy",
            lambda: pl.read_csv(folder / "long.csv"),
        ),
        "read 6 places": (
            "cast square.obj short.csv --query any --format npy",
            lambda: pl.read_csv(folder / "short.csv"),
        ),
        "write hits": ("cast square.obj rays.npy", lambda: hits.write_csv(os.devnull)),
        "copy points": (
            "inside square.geojson points.csv",
            lambda: pl.read_csv(folder / "points.csv").write_csv(os.devnull),
        ),
    }
    print(f"{'a million rows':16} {'polyvis ms':>10} {'Polars ms':>10} {'ratio':>6}")
    ratios = []
    for name, (line, peer) in races.items():
        ours = min(timeit.repeat(partial(command, f"{line} -o {os.devnull}"), number=1, repeat=3))
        theirs = min(timeit.repeat(peer, number=1, repeat=3))
        ratios.append(theirs / ours)
        print(f"{name:16} {ours * 1e3:10.0f} {theirs * 1e3:10.0f} {ratios[-1]:6.2f}")
    summarise("CSV, against Polars:", ratios)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build, data = (Path(word).resolve() for word in sys.argv[1:3])
    parts = sys.argv[3:4] or ["city", "meshes", "tables"]
    with tempfile.TemporaryDirectory() as folder:
        if "city" in parts:
            race_cities(build, data, Path(folder), float(sys.argv[4]) if sys.argv[4:] else 200)
        if "meshes" in parts:
            race_meshes(build, data, Path(folder))
        if "tables" in parts:
            race_tables(build, Path(folder))


if __name__ == "__main__":
    main()
