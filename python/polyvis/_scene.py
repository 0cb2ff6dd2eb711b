"""The scene, and every question that it answers. The modules beside this one convert arguments and results."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Callable, TypedDict

import numpy as np

from . import _header as c
from . import _image, _meshes, _rays
from ._arguments import (
    Array,
    PathLike,
    Rows,
    choice,
    flags,
    path_bytes,
    real_type,
    result_type,
    thread_count,
    triples,
)
from ._builder import Builder, make_scene, scene_options
from ._camera import Camera, camera_struct
from ._image import Image, RenderOptions
from ._library import Error, Handle, as_dict, call, decode, lib
from ._rays import DEFAULT_OUTPUTS, Batch, HitList, Hits
from ._shading import Light, Material
from ._waiting import Progress, wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike
    from typing_extensions import Unpack

# Fewer rays than this are done too soon to be worth a thread to wait on.
_BRIEF_RAYS = 100_000


class QueryOptions(TypedDict, total=False):
    accel: str
    cull_back: bool
    threads: int | None
    progress: Progress


def _query_options(
    accel: str = "bvh", cull_back: bool = False, threads: int | None = None, progress: Progress = None
) -> tuple[c.pv_query_options, Progress]:
    return c.pv_query_options(choice(accel, "PV_ACCEL_", "accel"), bool(cull_back), thread_count(threads)), progress


def _is_plain(options: QueryOptions) -> bool:
    """Whether the options make no difference to one ray."""
    return not options or (options.keys() == {"threads"} and thread_count(options["threads"]) >= 0)


def _hit_fields(outputs: Iterable[str]) -> int:
    names = [outputs] if isinstance(outputs, str) or not isinstance(outputs, Iterable) else outputs
    return flags([name for name in names if str(name) not in ("t", "face")], "PV_HIT_", "outputs")


class Scene:
    """An immutable set of faces, which any number of threads may query. See Builder.add_mesh for the arguments.

    A ray is origin + t * direction for tmin <= t <= tmax, and passes through the face `ignore`. All five broadcast.
    Queries also take `threads`, `cull_back`, `accel` and `progress`, a function of the share that is done.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: object,
        fill_rule: str = "evenodd",
        *,
        vertex_normals: ArrayLike | None = None,
        vertex_colors: ArrayLike | None = None,
        face_colors: ArrayLike | None = None,
        material: Material | None = None,
        materials: Sequence[Material] | None = None,
        face_materials: ArrayLike | None = None,
        lights: Iterable[Light] = (),
        threads: int | None = None,
    ) -> None:
        options = scene_options(fill_rule, threads)
        builder = Builder()
        for light in [lights] if isinstance(lights, Light) or not isinstance(lights, Iterable) else lights:
            builder.add_light(light)
        builder.add_mesh(
            vertices,
            faces,
            vertex_normals=vertex_normals,
            vertex_colors=vertex_colors,
            face_colors=face_colors,
            material=material,
            materials=materials,
            face_materials=face_materials,
        )
        self._own(builder._commit(options))

    def _own(self, handle: Handle) -> None:
        self._handle = handle
        self._face_count = int(lib.pv_scene_face_count(handle))
        self._has_tree = False

    @classmethod
    def _adopt(cls, handle: Handle) -> Scene:
        scene = cls.__new__(cls)
        scene._own(handle)
        return scene

    @classmethod
    def from_mesh(cls, mesh: object, **arguments: Any) -> Scene:  # noqa: ANN401
        """From a trimesh, PyVista, Open3D or meshio surface, with its face ids. Takes Scene's keywords too."""
        return cls(**{**_meshes.read(mesh), **arguments})

    # ---- Facts

    @property
    def face_count(self) -> int:
        return self._face_count

    @property
    def warnings(self) -> list[str]:
        """What was odd about the file."""
        return [decode(lib.pv_scene_warning(self._handle, i)) for i in range(lib.pv_scene_warning_count(self._handle))]

    def info(self) -> dict[str, Any]:
        """Faces by kind, area, bounds, whether the surface is closed, and the warnings."""
        info = c.pv_info()
        wait_for(lambda: call(lib.pv_scene_info, self._handle, info))
        return {**as_dict(info), "warnings": self.warnings}

    def __repr__(self) -> str:
        return f"<polyvis.Scene: {self._face_count} faces>"

    # ---- Storing

    def to_bytes(self) -> bytes:
        """The scene as it was given, for any machine and any later release."""
        stored = np.empty(lib.pv_scene_saved_size(self._handle), np.uint8)
        call(lib.pv_scene_save, self._handle, stored.ctypes, stored.size)
        return stored.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes, *, threads: int | None = None) -> Scene:
        if not isinstance(stored, (bytes, bytearray, memoryview)):
            raise Error(f"stored must be bytes, not a {type(stored).__name__}")
        frozen = bytes(stored)
        options = c.pv_scene_options(threads=thread_count(threads))
        return cls._adopt(wait_for(lambda: make_scene(lib.pv_scene_restore, frozen, len(frozen), options)))

    def __reduce__(self) -> tuple[Callable[[bytes], Scene], tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)

    # ---- Rays

    def prepare(self, *, accel: str = "bvh", threads: int | None = None) -> int:
        """Builds the tree that queries need, and returns its size in bytes. Otherwise the first query builds it."""
        options, _ = _query_options(accel, threads=threads)
        size = ctypes.c_size_t()
        wait_for(lambda: call(lib.pv_scene_prepare, self._handle, options, ctypes.byref(size)))
        self._has_tree |= accel == "bvh"
        return size.value

    def _query(
        self, function: Callable[..., Any], count: int, inputs: tuple[object, ...], given: QueryOptions, *out: object
    ) -> None:
        options, progress = _query_options(**given)
        uses_tree = given.get("accel", "bvh") == "bvh"
        brief = uses_tree and self._has_tree and count < _BRIEF_RAYS
        wait_for(lambda: call(function, self._handle, *inputs, options, *out), options, progress, brief=brief)
        self._has_tree |= uses_tree and count > 0

    def _one_value_each(self, function: Callable[..., Any], rays: Batch, dtype: type, options: QueryOptions) -> Array:
        values: Array = np.empty(rays.shape, dtype)
        self._query(function, rays.count, (rays,), options, values.ctypes)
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
        if self._has_tree and outputs is DEFAULT_OUTPUTS and _is_plain(options):
            one = _rays.one_ray(origins, directions, tmin, tmax, ignore, self._face_count)
            if one:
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
        if self._has_tree and _is_plain(options):
            one = _rays.one_ray(origins, directions, tmin, tmax, ignore, self._face_count)
            if one:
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
        found = _rays.OwnedList()
        self._query(lib.pv_intersect_all, rays.count, (rays,), options, real_type(rays.dtype), fields, found)
        return found.view(rays.dtype, fields)

    def contains(self, points: ArrayLike, **options: Unpack[QueryOptions]) -> Array:
        """Whether each point lies inside the surface, which must be closed."""
        array = triples(points, "points")
        inside = np.empty(array.shape[:-1], np.bool_)
        self._query(lib.pv_contains, inside.size, (Rows(array, 3), inside.size), options, inside.ctypes)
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

    # ---- Pictures

    def _camera_or_default(self, camera: Camera | None) -> c.pv_camera:
        return camera_struct(Camera.fit(self) if camera is None else camera)

    def render(
        self, camera: Camera | None = None, *, outputs: Iterable[str] = _image.OUTPUTS, **options: Unpack[RenderOptions]
    ) -> Image:
        """A picture and its maps. With no camera it takes the file's own, or frames the model.

        The options are those of the render command: method, samples, shadows, max_depth, cutoff, background,
        region, cull_back, accel and threads; and progress.
        """
        return _image.render(self._handle, self._camera_or_default(camera), outputs, options)

    def render_to_files(
        self,
        camera: Camera | None = None,
        *,
        color: PathLike | None = None,
        depth: PathLike | None = None,
        normal: PathLike | None = None,
        face: PathLike | None = None,
        stats: PathLike | None = None,
        depth_scale: float | None = None,
        **options: Unpack[RenderOptions],
    ) -> dict[str, Any]:
        """Streams a picture of any size to PNG and NPY files, as the render command does. Returns the stats."""
        paths = {"color": color, "depth": depth, "normal": normal, "face": face, "stats": stats}
        return _image.render_to_files(self._handle, self._camera_or_default(camera), paths, depth_scale, options)


def load(
    path: PathLike,
    fill_rule: str = "evenodd",
    *,
    lod: str | float | None = None,
    textures: bool = True,
    threads: int | None = None,
) -> Scene:
    """Reads a model in any format that the polyvis command does. What was odd about it is in `warnings`.

    `lod` is CityJSON's level of detail, such as "1.2"; the highest by default.
    """
    name, options = path_bytes(path, "path"), scene_options(fill_rule, threads)
    options.lod = None if lod is None else str(lod).encode("unicode_escape")
    options.no_textures = not textures
    return Scene._adopt(wait_for(lambda: make_scene(lib.pv_scene_load, name, options)))
