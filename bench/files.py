"""Times loading on one thread: OBJ, STL and PLY beside assimp, and CityJSON beside Python's json.load.

    python3 bench/files.py BUILD_FOLDER DATA_FOLDER [meshes|city] [MEGABYTES]

polyvis's times include commit, which judges and triangulates the faces. assimp is asked for no processing, and
json.load runs without the garbage collector. The files are made from the models in DATA_FOLDER.
"""

import ctypes
import gc
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

MESHES = ("meshes/bunny.ply", "meshes/engine.ply", "meshes/sponza.ply", "formats/stl/teapot.stl")
FORMATS = {"obj": "obj", "stl": "stl", "stlb": "stl", "ply": "ply", "plyb": "ply"}  # assimp's names, and their endings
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
    arguments = (bytes(path), ctypes.byref(SceneOptions(threads=1)), None)
    seconds = least_time(library.pv_scene_load, arguments, library.pv_scene_destroy, repeats)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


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


def race_meshes(build: Path, data: Path, folder: Path) -> None:
    assimp = ctypes.CDLL("libassimp.so.5")
    ratios = []
    print(f"{'model':10} {'format':6} {'MB':>7} {'polyvis ms':>11} {'assimp ms':>10} {'ratio':>6}")
    for model in MESHES:
        for name, ending in FORMATS.items():
            path = folder / f"model.{ending}"
            subprocess.run(["assimp", "export", data / model, path, f"-f{name}"], capture_output=True, check=True)
            ours = time_polyvis(build, path, 3)[0]
            theirs = least_time(assimp.aiImportFile, (bytes(path), 0), assimp.aiReleaseImport, 3)
            ratios.append(theirs / ours)
            size = path.stat().st_size / 1e6
            print(
                f"{Path(model).stem:10} {name:6} {size:7.2f} {ours * 1e3:11.2f} {theirs * 1e3:10.2f} {ratios[-1]:6.1f}"
            )
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f} times assimp")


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
    for city in CITIES:
        for wanted in (megabytes / 10, megabytes):
            in_new_process(write_city, data / city, path, wanted)
            size = path.stat().st_size
            ours, peak = in_new_process(time_polyvis, build, path, 1)
            theirs = in_new_process(time_json, path)
            name = Path(city).name.split(".")[0]
            print(
                f"{name:10.10} {size / 1e6:6.0f} {ours:10.3f} {theirs:12.3f} {theirs / ours:6.1f} {peak / size:14.1f}"
            )


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build, data = (Path(word).resolve() for word in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as folder:
        if "meshes" not in sys.argv[3:]:
            race_cities(build, data, Path(folder), float(sys.argv[4]) if sys.argv[4:] else 200)
        if "city" not in sys.argv[3:]:
            race_meshes(build, data, Path(folder))


if __name__ == "__main__":
    main()
