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
    first, later = statistics.geometric_mean(first_ratios), statistics.geometric_mean(later_ratios)
    print(f"geometric mean: {first:.1f} times assimp for a first load, and {later:.1f} for later ones")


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
