"""Races point in polygon against GEOS, on one thread, with building included on both sides.

    python bench/regions.py build/libpolyvis.so FOLDER

FOLDER holds GeoJSON files. Each gives its largest ring, the ring nearest to 1,000 corners and, if it has several
features, a set of regions. Needs shapely 2. Every answer is checked against GEOS, and a difference is an error.
"""

import argparse
import ctypes
import json
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

MILLION = 1_000_000
POINTER, SIZE = ctypes.c_void_p, ctypes.c_size_t


class Reals(ctypes.Structure):
    _fields_ = (("data", POINTER), ("type", ctypes.c_int), ("stride", ctypes.c_ssize_t))


class Rings(ctypes.Structure):
    _fields_ = (("corners", Reals), ("count", SIZE), ("dimensions", ctypes.c_int), ("sizes", POINTER), ("rings", SIZE))


class RegionArrays(ctypes.Structure):
    _fields_ = (
        ("rings", Rings),
        ("ring_counts", POINTER),
        ("polygon_count", SIZE),
        ("polygon_counts", POINTER),
        ("region_count", SIZE),
    )


class PointOptions(ctypes.Structure):
    _fields_ = (("threads", ctypes.c_int), ("report", POINTER), ("context", POINTER))


class Shapes:
    """Multipolygons as the flat arrays that the C calls take. Each query builds them anew."""

    def __init__(self, library: ctypes.CDLL, geometries: list[shapely.Geometry]) -> None:
        self.library = library
        multiples = [shapely.multipolygons(shapely.get_parts(geometry)) for geometry in geometries]
        _, self.corners, offsets = shapely.to_ragged_array(multiples, include_z=False)
        self.counts = [np.diff(starts).astype(np.int32) for starts in offsets]
        sizes, rings, polygons = ((counts.ctypes.data, len(counts)) for counts in self.counts)
        self.arrays = RegionArrays(
            Rings(Reals(self.corners.ctypes.data), len(self.corners), 2, *sizes), *rings, *polygons
        )

    def ask(self, noun: str, verb: str, points: np.ndarray, result: type) -> np.ndarray:
        create = getattr(self.library, f"pv_{noun}_create")
        create.restype = POINTER
        made = POINTER(create(ctypes.byref(self.arrays), None, None))  # the rings come first, for a polygon
        found = np.empty(len(points), result)
        given = (ctypes.byref(Reals(points.ctypes.data)), SIZE(len(points)), ctypes.byref(PointOptions(1)))
        status = getattr(self.library, f"pv_{noun}_{verb}")(made, *given, POINTER(found.ctypes.data), None)
        getattr(self.library, f"pv_{noun}_destroy")(made)
        if status != 0:
            raise SystemExit(f"pv_{noun}_{verb} failed with status {status}")
        return found


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The least of the runs that fit in half a second."""
    best, deadline = math.inf, time.perf_counter() + 0.5
    while (start := time.perf_counter()) < deadline:
        result = call()
        best = min(best, time.perf_counter() - start)
    return best, result


def spread(geometries: list[shapely.Geometry], count: int) -> np.ndarray:
    return np.random.default_rng(1).uniform(*shapely.total_bounds(geometries).reshape(2, 2), (count, 2))


def hugging(geometries: list[shapely.Geometry], count: int) -> np.ndarray:
    """Within a billionth of the shapes' size from their edges."""
    random = np.random.default_rng(2)
    corners, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(geometries)), return_index=True)
    edges = random.choice(np.flatnonzero(ring[1:] == ring[:-1]), count)
    along = corners[edges] + random.random((count, 1)) * (corners[edges + 1] - corners[edges])
    return along + random.normal(0, 1e-9 * np.ptp(corners, axis=0).max(), (count, 2))


def point_sets(geometries: list[shapely.Geometry], most: int) -> Iterator[tuple[str, np.ndarray]]:
    for count in (most, 10_000, 100):
        yield f"{count:,} spread", spread(geometries, count)
    yield f"{most // 10:,} hugging", hugging(geometries, most // 10)


def report(name: str, kind: str, ours: tuple[float, Any], peers: dict[str, tuple[float, Any]]) -> None:
    if not all(np.array_equal(ours[1], answers) for _, answers in peers.values()):
        raise SystemExit(f"{name}, {kind}: the answers differ")
    others = "".join(f"  {peer} {1e3 * took:9.3f} ms {took / ours[0]:6.1f}x" for peer, (took, _) in peers.items())
    print(f"{name:44} {kind:17} {1e3 * ours[0]:8.3f} ms{others}", flush=True)


def prepared_contains(polygon: shapely.Geometry, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    shapely.prepare(polygon)
    inside = shapely.contains_xy(polygon, x, y)
    shapely.destroy_prepared(polygon)
    return inside


def race_polygon(library: ctypes.CDLL, name: str, polygon: shapely.Geometry, most: int = MILLION) -> None:
    shapes = Shapes(library, [polygon])
    for kind, points in point_sets([polygon], most):
        x, y = points.T.copy()
        ours = best_time(lambda points=points: shapes.ask("polygon", "contains", points, np.bool_))
        peer = best_time(lambda x=x, y=y: prepared_contains(polygon, x, y))
        report(f"{name}, {len(shapes.corners) - 1:,} corners", kind, ours, {"prepared": peer})


def tree_locate(geometries: list[shapely.Geometry], points: np.ndarray, made: np.ndarray) -> np.ndarray:
    """STRtree finds the boxes and prepared polygons do the rest, which beats its own predicates either way round."""
    regions = np.array(geometries)
    shapely.prepare(regions)
    point, region = shapely.STRtree(regions).query(made)
    inside = shapely.contains_xy(regions[region], points[point, 0], points[point, 1])
    shapely.destroy_prepared(regions)
    found = np.full(len(points), len(regions))
    np.minimum.at(found, point[inside], region[inside])
    return np.where(found < len(regions), found, -1)


def race_regions(library: ctypes.CDLL, name: str, geometries: list[shapely.Geometry]) -> None:
    shapes = Shapes(library, geometries)
    for kind, points in point_sets(geometries, MILLION):
        made = shapely.points(points)  # not timed
        ours = best_time(lambda points=points: shapes.ask("regions", "locate", points, np.int32))
        peer = best_time(lambda points=points, made=made: tree_locate(geometries, points, made))
        report(f"{name}, {len(geometries):,} regions", kind, ours, {"STRtree ": peer})


def check_classes(library: ctypes.CDLL, name: str, polygons: np.ndarray) -> None:
    """On corners, beside them, on the middles of edges, and all over."""
    total = 0
    for polygon in polygons:
        corners = shapely.get_coordinates(polygon)
        beside = [np.nextafter(corners, corners + step) for step in ((1, 0), (0, -1))]
        points = np.concatenate([corners, *beside, (corners[1:] + corners[:-1]) / 2, spread([polygon], 300)])
        shapely.prepare(polygon)
        expected = shapely.contains_xy(polygon, points).astype(int) + shapely.intersects_xy(polygon, points) - 1
        shapely.destroy_prepared(polygon)
        if not np.array_equal(Shapes(library, [polygon]).ask("polygon", "classify", points, np.int8), expected):
            raise SystemExit(f"{name}: classify differs from GEOS")
        total += len(points)
    print(f"{name}: classify agrees with GEOS on {total:,} points of {len(polygons):,} polygons")


def star(corners: int, inner_radius: float) -> shapely.Geometry:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + 0.1
    radii = np.resize([1, inner_radius], corners)
    return shapely.Polygon(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))


def race_made_up_shapes(library: ctypes.CDLL) -> None:
    race_polygon(library, "octagon", star(8, 1))
    race_polygon(library, "circle", star(1000, 1))
    race_polygon(library, "star", star(2000, 0.1), MILLION // 10)
    comb = [(0.1 + tooth % 2, tooth / 5000) for tooth in range(5001)]
    race_polygon(library, "comb", shapely.Polygon([*comb, (0, 1), (0, 0)]))
    cells = shapely.voronoi_polygons(shapely.multipoints(np.random.default_rng(3).normal(size=(20_000, 2))))
    race_regions(library, "Voronoi cells", list(shapely.clip_by_rect(cells.geoms, -5, -5, 5, 5)))


def race_file(library: ctypes.CDLL, path: Path) -> None:
    content = json.loads(path.read_bytes())
    geometries = [shapely.geometry.shape(feature["geometry"]) for feature in content.get("features", [content])]
    polygons = shapely.get_parts(geometries)
    check_classes(library, path.stem, polygons)
    sizes = shapely.get_num_coordinates(polygons)
    for index in sorted({sizes.argmax(), abs(sizes - 1000).argmin()}):
        race_polygon(library, path.stem, polygons[index])
    if len(geometries) > 1:
        race_regions(library, path.stem, geometries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path, help="libpolyvis.so")
    parser.add_argument("folder", type=Path, help="of .geojson files")
    parser.add_argument("--only", default="", help="one file's name without its ending, or made-up")
    arguments = parser.parse_args()
    library = ctypes.CDLL(str(arguments.library.resolve()))
    print(f"shapely {shapely.__version__}, GEOS {shapely.geos_version_string}")
    if arguments.only in ("", "made-up"):
        race_made_up_shapes(library)
    for path in sorted(arguments.folder.glob(f"{arguments.only or '*'}.geojson")):
        race_file(library, path)


if __name__ == "__main__":
    main()
