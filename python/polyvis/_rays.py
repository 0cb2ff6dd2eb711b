"""Rays on their way into the library, and hits on their way out."""

from __future__ import annotations

import ctypes
import math
import struct
from array import array as c_array
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from . import _header as c
from ._arguments import (
    FLOAT32,
    FLOAT64,
    Array,
    Rows,
    address,
    choice,
    coordinates,
    flags,
    indices,
    real_type,
    reals,
    thread_count,
)
from ._library import Error, Handle, Owned, lib
from ._waiting import Progress

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

GEOMETRY = c.FLAGS["PV_HIT_"]
_INT32 = np.dtype(np.int32)
DEFAULT_OUTPUTS = ("point", "normal")
DEFAULT_FIELDS = flags(DEFAULT_OUTPUTS, "PV_HIT_", "outputs")


class QueryOptions(TypedDict, total=False):
    accel: str
    cull_back: bool
    threads: int | None
    progress: Progress


def query_options(
    accel: str = "bvh", cull_back: bool = False, threads: int | None = None, progress: Progress = None
) -> tuple[c.pv_query_options, Progress]:
    return c.pv_query_options(choice(accel, "PV_ACCEL_", "accel"), bool(cull_back), thread_count(threads)), progress


class Hits:
    """A row for each ray, in the rays' shape. A miss has t = inf, face = -1, and NaN for the rest.

    Of `point`, `normal` and `barycentric`, those that were not among the outputs are None.
    """

    t: Array
    face: Array
    point: Any = None
    normal: Any = None
    barycentric: Any = None

    def __repr__(self) -> str:
        return f"<polyvis.{type(self).__name__}: {', '.join(vars(self))}, for shape {self.t.shape}>"


class HitList(Hits):
    """A row for each crossing, sorted by ray, then t, then face. `ray` counts through the flattened rays."""

    ray: Array


@lru_cache(16)
def _layout(shape: tuple[int, ...], dtype: np.dtype[Any], fields: int) -> dict[str, tuple[tuple[int, ...], Any]]:
    geometry = {name: ((*shape, 3), dtype) for bit, name in enumerate(GEOMETRY) if fields >> bit & 1}
    return {"t": (shape, dtype), "face": (shape, _INT32), **geometry}


def empty_hits(shape: tuple[int, ...], dtype: np.dtype[Any], fields: int) -> tuple[Hits, c.pv_hits]:
    hits = Hits()
    places = c.pv_hits(real_type(dtype))
    places.owner = hits
    for name, (size, kind) in _layout(shape, dtype, fields).items():
        array = np.empty(size, kind)
        setattr(hits, name, array)
        setattr(places, name, address(array))
    return hits, places


def listed_hits(found: Owned, dtype: np.dtype[Any], fields: int) -> HitList:
    """Views of a pv_hit_list."""
    shape = (found.struct.count,)
    hits = HitList()
    hits.ray = found.view(found.struct.ray, shape, np.int64)
    for name, layout in _layout(shape, dtype, fields).items():
        setattr(hits, name, found.view(getattr(found.struct.hits, name), *layout))
    return hits


# The start of a pv_ray_batch: its count, then the data and type of its origins and of its directions.
_pack_plain_batch = struct.Struct("N" + f"Pi{ctypes.sizeof(c.pv_ray_column) - struct.calcsize('Pi')}x" * 2).pack_into


class Batch(c.pv_ray_batch):
    """A pv_ray_batch that keeps its arrays alive, and knows the shape and type of its results."""

    def __init__(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike,
        tmax: ArrayLike,
        ignore: ArrayLike | None,
        face_count: int,
    ) -> None:
        starts, alongs = coordinates(origins, "origins"), coordinates(directions, "directions")
        self.dtype = starts.dtype if starts.itemsize >= alongs.itemsize else alongs.dtype
        unlimited = type(tmin) is type(tmax) is float and tmin == 0 and tmax == math.inf and ignore is None
        if unlimited and starts.shape == alongs.shape and starts.flags.carray and alongs.flags.carray:
            # The usual batch, which is far quicker to describe.
            self.shape = starts.shape[:-1]
            self.arrays: list[object] = [starts, alongs]
            places = address(starts), starts.itemsize == 4, address(alongs), alongs.itemsize == 4
            _pack_plain_batch(self, 0, starts.size // 3, *places)
            return
        columns = {"origins": starts, "directions": alongs}
        for name, limit, default in (("tmin", tmin, 0.0), ("tmax", tmax, math.inf)):
            if not isinstance(limit, (int, float)) or limit != default:
                columns[name] = reals(limit, name)[..., None]
        shapes = {name: array.shape[:-1] for name, array in columns.items()}
        if ignore is not None:
            faces = indices(ignore, "ignore", -1, face_count, "faces")
            shapes["ignore"] = np.shape(ignore)
        try:
            self.shape = np.broadcast_shapes(*shapes.values())
        except ValueError:
            described = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
            raise Error(f"the rays do not broadcast to one shape: {described}") from None
        super().__init__(math.prod(self.shape))
        self.arrays = []
        for name, array in columns.items() if self.count else ():
            width = array.shape[-1]
            shared = array.size == width or not any(array.strides[:-1])
            if shared:
                array = array[(0,) * (array.ndim - 1)]
            elif shapes[name] != self.shape:
                array = np.broadcast_to(array, (*self.shape, width))
            rows = Rows(array, width)
            self.arrays.append(rows)
            setattr(self, name, c.pv_ray_column(rows, shared))
        if ignore is not None:
            packed = np.ascontiguousarray(np.broadcast_to(faces.reshape(shapes["ignore"]), self.shape))
            self.arrays.append(packed)
            self.ignore = address(packed)


# ---- One ray. Describing a batch would cost many times what tracing the ray does.

_pack_ray = struct.Struct("8d?i").pack  # a pv_ray
_Hit = ctypes.c_double * (ctypes.sizeof(c.pv_hit) // 8)
_T, _POINT, _NORMAL = (field.offset // 8 for field in (c.pv_hit.t, c.pv_hit.point, c.pv_hit.normal))
_FACE = c.pv_hit.face.offset
_ONE_RAY_SHAPES = ((3,), (1, 3))

OneRay = tuple[bytes, tuple[int, ...], bool]  # a pv_ray, the shape of its results, and whether they are float32


def one_ray(
    origin: ArrayLike, direction: ArrayLike, tmin: object, tmax: object, ignore: object, face_count: int
) -> OneRay | None:
    """None unless the arguments are plainly one sound ray. The batch then takes them, or says what is wrong."""
    if not (isinstance(tmin, (float, int)) and isinstance(tmax, (float, int))):
        return None
    if ignore is not None and not (isinstance(ignore, (int, np.integer)) and -1 <= ignore < face_count):
        return None
    try:
        if len(origin) > 3 or len(direction) > 3:  # type: ignore[arg-type]
            return None
        start, along = np.asarray(origin), np.asarray(direction)
        if start.shape not in _ONE_RAY_SHAPES or along.shape not in _ONE_RAY_SHAPES:
            return None
        single = start.dtype == FLOAT32 == along.dtype
        if not (single or start.dtype == FLOAT64 or start.dtype.kind == "i") or along.dtype.kind not in "fi":
            return None
        ray = _pack_ray(*start.ravel().tolist(), *along.ravel().tolist(), tmin, tmax, ignore is not None, ignore or 0)
    except (TypeError, ValueError, OverflowError, struct.error):
        return None
    return ray, () if start.ndim == along.ndim == 1 else (1,), single


def intersect_one(scene: Handle, one: OneRay) -> Hits:
    """The scene's tree must be built, so that the call cannot fail."""
    ray, shape, single = one
    hit: Any = _Hit()
    lib.pv_intersect_one(scene, ray, None, DEFAULT_FIELDS, hit, None)
    hits = Hits()
    hits.face = np.ndarray(shape, _INT32, hit, _FACE)
    if single:
        hit = c_array("f", hit[:])  # NumPy's cast would warn of, or raise for, what is out of range
    values = np.ndarray((*shape, len(hit)), FLOAT32 if single else FLOAT64, hit)
    hits.t = values[..., _T]
    hits.point = values[..., _POINT : _POINT + 3]
    hits.normal = values[..., _NORMAL : _NORMAL + 3]
    return hits


def occluded_one(scene: Handle, one: OneRay) -> Array:
    blocked: Any = (ctypes.c_bool * 1)()
    lib.pv_occluded_one(scene, one[0], None, blocked, None)
    return np.ndarray(one[1], np.bool_, blocked)
