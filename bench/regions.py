"""Points in polygons beside GEOS, with building included on both sides. Every answer is checked against GEOS's."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import polyvis as pv
import shapely
from timing import Case, Job

MILLION = 1_000_000
Shapes = Callable[[], list[shapely.Geometry]]


def spread(geometries: list[shapely.Geometry], count: int) -> np.ndarray:
    return np.random.default_rng(1).uniform(*shapely.total_bounds(geometries).reshape(2, 2), (count, 2))


def hugging(geometries: list[shapely.Geometry], count: int) -> np.ndarray:
    """Within a billionth of the shapes' size from their edges."""
    random = np.random.default_rng(2)
    corners, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(geometries)), return_index=True)
    edges = random.choice(np.flatnonzero(ring[1:] == ring[:-1]), count)
    along = corners[edges] + random.random((count, 1)) * (corners[edges + 1] - corners[edges])
    return along + random.normal(0, 1e-9 * np.ptp(corners, axis=0).max(), (count, 2))


def prepared_contains(polygon: shapely.Geometry, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    shapely.prepare(polygon)
    inside = shapely.contains_xy(polygon, x, y)
    shapely.destroy_prepared(polygon)
    return inside


def race_polygon(shapes: Shapes, scatter: Callable[..., np.ndarray], count: int) -> Job:
    (polygon,) = shapes()
    rings, points = pv.Polygon(polygon).rings, scatter([polygon], count)
    return Job(
        lambda threads: pv.Polygon(rings).contains(points, threads=threads),
        peers={"GEOS": partial(prepared_contains, polygon, *points.T.copy())},
        agree=np.array_equal,
    )


def tree_locate(regions: np.ndarray, points: np.ndarray, made: np.ndarray) -> np.ndarray:
    """STRtree finds the boxes and prepared polygons do the rest, which beats its own predicates either way round."""
    shapely.prepare(regions)
    point, region = shapely.STRtree(regions).query(made)
    inside = shapely.contains_xy(regions[region], points[point, 0], points[point, 1])
    shapely.destroy_prepared(regions)
    found = np.full(len(points), len(regions))
    np.minimum.at(found, point[inside], region[inside])
    return np.where(found < len(regions), found, -1)


def race_regions(shapes: Shapes, scatter: Callable[..., np.ndarray], count: int) -> Job:
    """Neither side is charged for making its own kind of shapes and points."""
    geometries = shapes()
    flat, points = pv.Regions(geometries).__getstate__(), scatter(geometries, count)

    def work(threads: int) -> np.ndarray:
        regions = pv.Regions.__new__(pv.Regions)
        regions.__setstate__(flat)
        return regions.locate(points, threads=threads)

    peer = partial(tree_locate, np.array(geometries), points, shapely.points(points))
    return Job(work, peers={"GEOS": peer}, agree=np.array_equal)


def locate_table(count: int) -> Job:
    geometries = cells(1000)
    features = [{"type": "Feature", "geometry": each.__geo_interface__, "properties": {}} for each in geometries]
    Path("cells.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    np.savetxt("points.csv", spread(geometries, 100), "%.7f", ",")
    Path("points.csv").write_text("x,y\n" + Path("points.csv").read_text() * (count // 100))
    return Job(
        lambda threads: pv.Regions.load("cells.geojson").locate_table("points.csv", "output.csv", threads=threads),
        ["inside", "cells.geojson", "points.csv", "-o", "output.csv"],
    )


def star(corners: int, inner_radius: float) -> list[shapely.Geometry]:
    return [shapely.Polygon(inputs.star(corners, inner_radius))]


def comb() -> list[shapely.Geometry]:
    return [shapely.Polygon([*((0.1 + tooth % 2, tooth / 5000) for tooth in range(5001)), (0, 1), (0, 0)])]


def cells(count: int) -> list[shapely.Geometry]:
    """Voronoi cells, which are far smaller in the middle."""
    whole = shapely.voronoi_polygons(shapely.multipoints(np.random.default_rng(3).normal(size=(count, 2))))
    return list(shapely.clip_by_rect(whole.geoms, -5, -5, 5, 5))


def features(path: Path) -> list[shapely.Geometry]:
    content = json.loads(path.read_bytes())
    return [shapely.geometry.shape(feature["geometry"]) for feature in content.get("features", [content])]


def largest(path: Path) -> list[shapely.Geometry]:
    return [max(shapely.get_parts(features(path)), key=shapely.get_num_coordinates)]


def cases() -> Iterator[Case]:
    polygons = {"octagon": partial(star, 8, 1), "circle of 25000": partial(star, 25_000, 1), "comb of 5003": comb}
    polygons |= {path.stem: partial(largest, path) for path in inputs.real("borders/*.geojson")}
    sets = {"20000 cells": partial(cells, 20_000), "20 cells": partial(cells, 20)}
    sets |= {path.stem: partial(features, path) for path in inputs.real("borders/*_dep*", "borders/states*")}
    batches = [(spread, 100), (spread, 10_000), (spread, MILLION), (hugging, 100_000)]
    for feature, race, shapes in (("polygon", race_polygon, polygons), ("regions", race_regions, sets)):
        for name, make in shapes.items():
            for scatter, count in batches:
                yield Case(feature, f"{name}, {scatter.__name__}", count, partial(race, make, scatter, count))
    for corners in (200, 2000):
        yield Case("polygon", "star", corners, partial(race_polygon, partial(star, corners, 0.1), spread, 100_000))
    for count in inputs.SIZES:
        yield Case("tables", "inside regions, csv rows", count, partial(locate_table, count))
