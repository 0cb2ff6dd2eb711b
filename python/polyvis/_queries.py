"""The half of a scene that answers rays."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _header as c
from . import _rays, _tables
from ._arguments import (
    Array,
    PathLike,
    Rows,
    address,
    coordinates,
    flags,
    real_type,
    result_type,
    thread_count,
)
from ._camera import Camera, camera_struct
from ._library import Handle, Owned, call, lib
from ._rays import DEFAULT_FIELDS, DEFAULT_OUTPUTS, Batch, HitList, Hits, QueryOptions, query_options
from ._tables import TableOptions
from ._waiting import wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike
    from typing_extensions import Unpack

# Fewer rays than this are done too soon to be worth a thread to wait on.
_BRIEF_RAYS = 100_000
_BRIEF_FACES = 400_000  # likewise, to build a tree of


def _is_plain(options: QueryOptions) -> bool:
    """Whether the options make no difference to one ray."""
    return not options or (options.keys() == {"threads"} and thread_count(options["threads"]) >= 0)


def _hit_fields(outputs: Iterable[str]) -> int:
    if outputs is DEFAULT_OUTPUTS:
        return DEFAULT_FIELDS
    names = [outputs] if isinstance(outputs, str) or not isinstance(outputs, Iterable) else outputs
    return flags([name for name in names if str(name) not in ("t", "face")], "PV_HIT_", "outputs")


class RayQueries:
    _handle: Handle
    _face_count: int
    _has_tree: bool

    def prepare(self, *, accel: str = "bvh", threads: int | None = None) -> int:
        """Builds the tree that queries need, and returns its size in bytes. Otherwise the first query builds it."""
        options, _ = query_options(accel, threads=threads)
        size = ctypes.c_size_t()
        brief = accel == "bvh" and self._face_count < _BRIEF_FACES
        wait_for(lambda: call(lib.pv_scene_prepare, self._handle, options, ctypes.byref(size)), brief=brief)
        self._has_tree |= accel == "bvh"
        return size.value

    def _query(
        self, function: Callable[..., Any], count: int, inputs: tuple[object, ...], given: QueryOptions, *out: object
    ) -> None:
        options, progress = query_options(**given)
        uses_tree = options.accel == 0
        brief = uses_tree and (self._has_tree or self._face_count < _BRIEF_FACES) and count < _BRIEF_RAYS
        if brief and progress is None:
            call(function, self._handle, *inputs, options, *out)
        else:
            wait_for(lambda: call(function, self._handle, *inputs, options, *out), options, progress)
        self._has_tree |= uses_tree and count > 0

    def _one_value_each(self, function: Callable[..., Any], rays: Batch, dtype: type, options: QueryOptions) -> Array:
        values: Array = np.empty(rays.shape, dtype)
        self._query(function, rays.count, (rays,), options, address(values))
        return values

    def intersect(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = math.inf,
        ignore: ArrayLike | None = None,
        *,
        outputs: Iterable[str] = DEFAULT_OUTPUTS,
        **options: Unpack[QueryOptions],
    ) -> Hits:
        """The first hit of each ray: t, face, and the `outputs` out of point, normal and barycentric."""
        if self._has_tree and outputs is DEFAULT_OUTPUTS:
            one = _rays.one_ray(origins, directions, tmin, tmax, ignore, self._face_count)
            if one and _is_plain(options):
                return _rays.intersect_one(self._handle, one)
        rays = Batch(origins, directions, tmin, tmax, ignore, self._face_count)
        hits, places = _rays.empty_hits(rays.shape, rays.dtype, _hit_fields(outputs))
        self._query(lib.pv_intersect, rays.count, (rays,), options, places)
        return hits

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = math.inf,
        ignore: ArrayLike | None = None,
        **options: Unpack[QueryOptions],
    ) -> Array:
        """Whether each ray hits anything."""
        if self._has_tree:
            one = _rays.one_ray(origins, directions, tmin, tmax, ignore, self._face_count)
            if one and _is_plain(options):
                return _rays.occluded_one(self._handle, one)
        rays = Batch(origins, directions, tmin, tmax, ignore, self._face_count)
        return self._one_value_each(lib.pv_occluded, rays, np.bool_, options)

    def count(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = math.inf,
        ignore: ArrayLike | None = None,
        **options: Unpack[QueryOptions],
    ) -> Array:
        """How many times each ray crosses a surface."""
        rays = Batch(origins, directions, tmin, tmax, ignore, self._face_count)
        return self._one_value_each(lib.pv_count, rays, np.int32, options)

    def intersect_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = math.inf,
        ignore: ArrayLike | None = None,
        *,
        outputs: Iterable[str] = (),
        **options: Unpack[QueryOptions],
    ) -> HitList:
        """Every crossing: ray, t, face, and the `outputs` out of point, normal and barycentric."""
        rays = Batch(origins, directions, tmin, tmax, ignore, self._face_count)
        fields = _hit_fields(outputs)
        found = Owned(c.pv_hit_list(), lib.pv_hit_list_free)
        self._query(lib.pv_intersect_all, rays.count, (rays,), options, real_type(rays.dtype), fields, found)
        return _rays.listed_hits(found, rays.dtype, fields)

    def contains(self, points: ArrayLike, **options: Unpack[QueryOptions]) -> Array:
        """Whether each point lies inside the surface, which must be closed."""
        array = coordinates(points, "points")
        inside = np.empty(array.shape[:-1], np.bool_)
        self._query(lib.pv_contains, inside.size, (Rows(array, 3), inside.size), options, address(inside))
        return inside

    def intersect_camera(
        self,
        camera: Camera,
        dtype: DTypeLike = np.float64,
        *,
        outputs: Iterable[str] = DEFAULT_OUTPUTS,
        **options: Unpack[QueryOptions],
    ) -> Hits:
        """What intersect gives for camera.rays(dtype), bit for bit, without making the rays."""
        struct = camera_struct(camera)
        hits, places = _rays.empty_hits((struct.height, struct.width), result_type(dtype), _hit_fields(outputs))
        self._query(lib.pv_intersect_camera, hits.t.size, (struct,), options, places)
        return hits

    def cast_table(
        self,
        rays: PathLike | Camera,
        output: PathLike,
        query: str = "first",
        *,
        barycentric: bool = False,
        **options: Unpack[TableOptions],
    ) -> None:
        """Streams a CSV or NPY file of rays, or a camera's, to a file of hits, as the cast command does."""
        _tables.cast(self._handle, rays, output, query, barycentric, options)

    def contains_table(self, points: PathLike, output: PathLike, **options: Unpack[TableOptions]) -> dict[str, int]:
        """Copies a table of points and adds the column `inside`, as the inside command does. Returns counts of rows."""
        return _tables.inside(lib.pv_contains_table, self._handle, points, output, None, options)
