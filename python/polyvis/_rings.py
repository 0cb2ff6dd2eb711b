"""Polygons as people hold them, in arrays, nested lists or the manner of GeoJSON, flattened for the library."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _header as c
from ._arguments import Array, Rows, address, reals
from ._library import Error

Foreign = Any
Outline = list[Array]  # the outer ring, then the holes

_WITHOUT_AREA = ("Point", "MultiPoint", "LineString", "MultiLineString", "LinearRing")


class FlatRings(NamedTuple):
    corners: Array
    sizes: Array

    def struct(self) -> c.pv_rings:
        """Valid while these arrays live."""
        count, width = self.corners.shape
        return c.pv_rings(Rows(self.corners, width), count, width, address(self.sizes), len(self.sizes))


def counts(lists: Iterable[Foreign]) -> Array:
    return np.array([len(each) for each in lists], np.int32)


def flatten(rings: Outline, name: str) -> FlatRings:
    """A copy, which the caller cannot change."""
    filled = [ring for ring in rings if len(ring)] or [np.zeros((0, 2))]
    if len({ring.shape[1] for ring in filled}) > 1:
        raise Error(f"{name} mixes corners of two and of three coordinates")
    corners = filled[0].copy() if len(filled) == 1 else np.ascontiguousarray(np.concatenate(filled))
    return FlatRings(corners, counts(rings))


def _items(values: Foreign, name: str) -> list[Foreign]:
    if isinstance(values, list):
        return values
    try:
        if not isinstance(values, (str, bytes, Mapping)):
            return list(values)
    except TypeError:
        pass
    raise Error(f"{name} is a {type(values).__name__}, but must be an array, a list or a geometry")


def _ring(values: Foreign, name: str, *, heights: bool = False) -> Array:
    """With `heights`, numbers after x and y are dropped, as GeoJSON's are."""
    if heights and not hasattr(values, "shape"):
        try:
            values = [corner[:2] for corner in values]
        except (TypeError, LookupError):
            raise Error(f"{name} has a ring that is not a list of positions") from None
    ring = reals(values, name)
    if ring.shape == (0,):
        return ring.reshape(0, 2)
    if ring.ndim != 2 or ring.shape[1] not in (2, 3):
        raise Error(f"{name} has a ring of shape {ring.shape}, but each must have (n, 2) or (n, 3)")
    return ring[:, :2] if heights else ring


def _depth(values: Foreign) -> int:
    """2 for a ring, 3 for a polygon and 4 for several polygons, by the first item at each level."""
    for depth in range(5):
        if hasattr(values, "__array__") and (array := np.asarray(values)).dtype.kind != "O":
            return depth + (2 if array.shape == (0,) else array.ndim)
        if not isinstance(values, (list, tuple, np.ndarray)) or getattr(values, "ndim", 1) == 0:
            break
        if len(values) == 0:
            return depth + 2
        values = values[0]
    return depth


def _geo(shape: Foreign) -> Mapping[str, Any] | None:
    described = getattr(shape, "__geo_interface__", shape)
    return described if isinstance(described, Mapping) else None


def _geo_outlines(geo: Mapping[str, Any], name: str) -> list[Outline]:
    kind = geo.get("type")
    if kind in ("Polygon", "MultiPolygon"):
        parts = _items(geo.get("coordinates"), f"{name}'s coordinates")
        polygons = [parts] if kind == "Polygon" else parts
        return [[_ring(ring, name, heights=True) for ring in _items(rings, name)] for rings in polygons]
    if kind == "Feature":
        return outlines(geo.get("geometry"), name)
    if kind == "GeometryCollection":
        return [outline for part in _items(geo.get("geometries"), name) for outline in outlines(part, name)]
    if kind in _WITHOUT_AREA:
        return []
    raise Error(f"{name} has the type {kind!r}, but must be a GeoJSON geometry or feature")


def outlines(shape: Foreign, name: str) -> list[Outline]:
    """The polygons that make up one shape."""
    if shape is None:
        return []
    geo = _geo(shape)
    if geo is not None:
        return _geo_outlines(geo, name)
    depth = _depth(shape)
    if depth not in (2, 3, 4):
        raise Error(f"{name} must be a ring of (n, 2) corners, a list of rings, or have __geo_interface__")
    polygons = [[shape]] if depth == 2 else [shape] if depth == 3 else _items(shape, name)
    return [[_ring(ring, name) for ring in _items(rings, name)] for rings in polygons]


def features(shapes: Foreign, name: str) -> list[Foreign]:
    """One shape for each region. Each is asked for its __geo_interface__ once, because that is slow."""
    geo = _geo(shapes)
    if geo is not None:
        shapes = geo.get("features") if geo.get("type") == "FeatureCollection" else [geo]
    return [getattr(shape, "__geo_interface__", shape) for shape in _items(shapes, name)]


def properties(feature: Foreign) -> dict[str, Any]:
    """As from a file: a feature's properties, and its id unless a property has that name."""
    if not isinstance(feature, Mapping):
        return {}
    own = dict(feature["properties"]) if isinstance(feature.get("properties"), Mapping) else {}
    if "id" in feature:
        own.setdefault("id", feature["id"])
    return own
