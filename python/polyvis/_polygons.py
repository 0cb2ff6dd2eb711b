"""Points in one polygon, and in which of many. Answers are exact, and a border point belongs to exactly one side."""

from __future__ import annotations

import ctypes
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _header as c
from . import _rings, _tables
from ._arguments import Array, PathLike, Rows, address, choice, coordinates, path_bytes, runs, thread_count
from ._library import Error, Handle, call, decode, lib
from ._rings import FlatRings, Foreign
from ._waiting import Progress, wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from ._tables import TableOptions

# Work below these is done too soon to be worth a thread to wait on, even if every point meets every edge.
_BRIEF_CORNERS = 1 << 20
_BRIEF_TESTS = 1 << 28
_TESTS_A_POINT = 64  # what a point costs apart from its edges
_BYTES_A_CORNER = 4  # the least in a GeoJSON file, even a gzipped one


class _Shapes:
    _handle: Handle
    _corner_count: int
    _dimensions = 2
    _settings: tuple[str, str]  # the fill rule and the method

    def _make(self, function: Callable[..., Any], source: object, destroy: Callable[[Any], None]) -> None:
        fill_rule, method = self._settings
        options = c.pv_polygon_options(
            choice(fill_rule, "PV_FILL_", "fill_rule"), choice(method, "PV_POLYGON_", "method")
        )
        brief = self._corner_count < _BRIEF_CORNERS and not isinstance(source, bytes)
        self._handle = wait_for(lambda: Handle(call(function, source, options), destroy), brief=brief)

    def _query(
        self, function: Callable[..., Any], points: ArrayLike, dtype: type, threads: int | None, progress: Progress
    ) -> Array:
        array = coordinates(points, "points", self._dimensions)
        rows, values = Rows(array, self._dimensions), np.empty(array.shape[:-1], dtype)
        options = c.pv_point_options(thread_count(threads))
        brief = values.size * (self._corner_count + _TESTS_A_POINT) < _BRIEF_TESTS
        wait_for(
            lambda: call(function, self._handle, rows, values.size, options, address(values)),
            options,
            progress,
            brief=brief,
        )
        return values

    @property
    def fill_rule(self) -> str:
        return self._settings[0]


def _check_finite(outlines: list[_rings.Outline], name: str) -> None:
    """For after a failure: the library counts corners, where this can name the argument."""
    if not all(np.isfinite(ring).all() for outline in outlines for ring in outline):
        raise Error(f"{name} has a corner that is not finite") from None


class Polygon(_Shapes):
    """An immutable polygon: one ring, a list of rings [outer, hole, ...], or a polygon with __geo_interface__.

    A ring is (n, 2) corners, or (n, 3) in one plane. Points have as many coordinates, and results have their shape.
    `method` is auto, edge_planes, crossings, winding or grid; all give the same answers.
    """

    def __init__(self, rings: Foreign, fill_rule: str = "evenodd", method: str = "auto") -> None:
        outlines = _rings.outlines(rings, "rings")
        if len(outlines) != 1:
            raise Error(f"rings holds {len(outlines)} polygons, but a Polygon is one; Regions takes any number")
        flat = _rings.flatten(outlines[0], "rings")
        try:
            self.__setstate__((flat, (fill_rule, method)))
        except Error:
            _check_finite(outlines, "rings")
            raise

    def __getstate__(self) -> tuple[Any, ...]:
        return tuple(self._flat), self._settings

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._flat, self._settings = FlatRings(*state[0]), state[1]
        self._corner_count, self._dimensions = self._flat.corners.shape
        self._make(lib.pv_polygon_create, self._flat.struct(), lib.pv_polygon_destroy)

    @property
    def rings(self) -> list[Array]:
        return runs(self._flat.corners.copy(), np.cumsum([0, *self._flat.sizes]))

    def contains(self, points: ArrayLike, *, threads: int | None = None, progress: Progress = None) -> Array:
        """Whether each point is inside. A point on the border counts as lying a hair further along x, and then y."""
        return self._query(lib.pv_polygon_contains, points, np.bool_, threads, progress)

    def classify(self, points: ArrayLike, *, threads: int | None = None, progress: Progress = None) -> Array:
        """1 inside, 0 on the boundary and -1 outside."""
        return self._query(lib.pv_polygon_classify, points, np.int8, threads, progress)

    def winding_number(self, points: ArrayLike, *, threads: int | None = None, progress: Progress = None) -> Array:
        """The first ring's turns round each point, anticlockwise being positive; 0 in a hole."""
        return self._query(lib.pv_polygon_winding_number, points, np.int32, threads, progress)

    def __repr__(self) -> str:
        return f"<polyvis.Polygon: {len(self._flat.sizes)} rings, {self._corner_count} corners in {self._dimensions}D>"


def _outlines_of(shape: Foreign, name: str, fill_rule: str) -> list[_rings.Outline]:
    if isinstance(shape, Polygon) and shape.fill_rule != fill_rule:
        raise Error(f"{name} has the fill rule {shape.fill_rule}, but the regions have {fill_rule}")
    outlines = [shape.rings] if isinstance(shape, Polygon) else _rings.outlines(shape, name)
    if any(ring.shape[1] != 2 for outline in outlines for ring in outline):
        raise Error(f"{name} has corners of three coordinates, but those of regions have two")
    return outlines


class Regions(_Shapes):
    """Immutable shapes in the plane, from a list, a GeoJSON collection or anything whose __geo_interface__ is one.

    A shape is what Polygon takes, a Polygon, a list of lists of rings, any geometry or feature, or None.
    """

    # What a pickle holds: the flat arrays, or else the file's bytes. A stream leaves neither.
    _source: tuple[Array, ...] | bytes | None

    def __init__(self, polygons: Foreign, fill_rule: str = "evenodd", method: str = "auto") -> None:
        shapes = _rings.features(polygons, "polygons")
        regions = [_outlines_of(shape, f"polygons[{i}]", fill_rule) for i, shape in enumerate(shapes)]
        outlines = [outline for region in regions for outline in region]
        flat = _rings.flatten([ring for outline in outlines for ring in outline], "polygons")
        arrays = (*flat, _rings.counts(outlines), _rings.counts(regions))
        try:
            self.__setstate__((arrays, (fill_rule, method), [_rings.properties(shape) for shape in shapes]))
        except Error:
            for i, region in enumerate(regions):
                _check_finite(region, f"polygons[{i}]")
            raise

    @classmethod
    def load(cls, path: PathLike, fill_rule: str = "evenodd", method: str = "auto") -> Regions:
        """Reads GeoJSON: a region for each feature, in the file's order."""
        regions = cls.__new__(cls)
        regions._settings = fill_rule, method
        regions._read(path_bytes(path, "path"))
        return regions

    def _read(self, name: bytes) -> None:
        self._corner_count = _BRIEF_CORNERS
        self._make(lib.pv_regions_load, name, lib.pv_regions_destroy)
        path = Path(os.fsdecode(name))
        self._source = path.read_bytes() if name != b"-" and path.is_file() else None
        if self._source:
            self._corner_count = len(self._source) // _BYTES_A_CORNER

    def __getstate__(self) -> tuple[Any, ...]:
        if self._source is None:
            raise TypeError("regions that were read from a stream cannot be pickled; load them from a file")
        return self._source, self._settings, vars(self).get("properties")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        source, self._settings, properties = state
        if properties is not None:
            self.properties = properties
        if isinstance(source, bytes):
            import tempfile

            with tempfile.NamedTemporaryFile() as file:
                file.write(source)
                file.flush()
                self._read(os.fsencode(file.name))
            return
        corners, sizes, ring_counts, polygon_counts = self._source = source
        self._corner_count = len(corners)
        rings = FlatRings(corners, sizes).struct()
        arrays = c.pv_region_arrays(
            rings, address(ring_counts), len(ring_counts), address(polygon_counts), len(polygon_counts)
        )
        arrays.owner = rings
        arrays.counts = source
        self._make(lib.pv_regions_create, arrays, lib.pv_regions_destroy)

    def __len__(self) -> int:
        return int(lib.pv_regions_count(self._handle))

    @cached_property
    def properties(self) -> list[dict[str, Any]]:
        """Each feature's properties, and its "id" unless a property has that name."""
        import json

        found = c.pv_property()
        table: list[dict[str, Any]] = [{} for _ in range(len(self))]
        for region, own in enumerate(table):
            index = 0
            while lib.pv_regions_property(self._handle, region, index, ctypes.byref(found)):
                own[decode(found.name)] = decode(found.value) if found.is_string else json.loads(decode(found.value))
                index += 1
        return table

    def locate(self, points: ArrayLike, *, threads: int | None = None, progress: Progress = None) -> Array:
        """The first region that contains each point, or -1."""
        return self._query(lib.pv_regions_locate, points, np.int32, threads, progress)

    def locate_table(
        self, points: PathLike, output: PathLike, *, property: str | None = None, **options: Unpack[TableOptions]
    ) -> dict[str, int]:
        """Copies a table of points and adds the column `region`, as the inside command does. Returns counts of rows.

        Regions that were loaded from a file can add a `property` too.
        """
        return _tables.inside(lib.pv_locate_table, self._handle, points, output, property, options)

    def __repr__(self) -> str:
        return f"<polyvis.Regions: {len(self)}>"
