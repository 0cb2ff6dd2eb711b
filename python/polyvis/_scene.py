"""The scene, and every question that it answers. The modules beside this one convert arguments and results."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _drawing, _image, _meshes, _spans
from . import _header as c
from ._arguments import (
    Array,
    PathLike,
    address,
    choice,
    indices,
    path_bytes,
    thread_count,
)
from ._bsp import Bsp
from ._builder import Builder, make_scene, scene_options
from ._camera import Camera, camera_struct
from ._drawing import Drawing, DrawOptions
from ._image import Image, RenderOptions
from ._library import Error, Handle, as_dict, call, decode, lib
from ._queries import RayQueries
from ._shading import Light, Material, Texture
from ._spans import Spans
from ._waiting import Progress, wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


class Scene(RayQueries):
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
        texture: Texture | ArrayLike | None = None,
        vertex_uvs: ArrayLike | None = None,
        corner_uvs: ArrayLike | None = None,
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
            texture=texture,
            vertex_uvs=vertex_uvs,
            corner_uvs=corner_uvs,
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
        return cls(**_meshes.read(mesh, arguments))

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

    def label_names(self, kind: str) -> list[str]:
        """The name of each "object", "group" or "material", by id. Id 0 is for faces that have none."""
        label = choice(kind, "PV_LABEL_", "kind")
        count = lib.pv_scene_label_count(self._handle, label)
        return [decode(lib.pv_scene_label_name(self._handle, label, i)) for i in range(count)]

    def labels(self, kind: str, faces: ArrayLike | None = None) -> Array:
        """The "object", "group" or "material" id of every face, or of `faces`. Face -1 gives -1."""
        label = choice(kind, "PV_LABEL_", "kind")
        chosen = None if faces is None else indices(faces, "faces", -1, self._face_count, "faces")
        ids = np.empty(self._face_count if faces is None else np.shape(faces), np.int32)
        call(lib.pv_scene_labels, self._handle, label, address(chosen), ids.size, address(ids))
        return ids

    def __repr__(self) -> str:
        return f"<polyvis.Scene: {self._face_count} faces>"

    # ---- Storing

    def to_bytes(self) -> bytes:
        """The scene as it was given, for any machine and any later release."""
        size = lib.pv_scene_saved_size(self._handle)
        stored = io.BytesIO(bytes(size))  # lends its bytes to be filled, and then gives them up without a copy
        with stored.getbuffer() as room:
            call(lib.pv_scene_save, self._handle, address(np.frombuffer(room, np.uint8)), size)
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes, *, threads: int | None = None) -> Scene:
        if not isinstance(stored, (bytes, bytearray, memoryview)):
            raise Error(f"stored must be bytes, not a {type(stored).__name__}")
        frozen = bytes(stored)
        options = c.pv_scene_options(threads=thread_count(threads))
        return cls._adopt(wait_for(lambda: make_scene(lib.pv_scene_restore, frozen, len(frozen), options)))

    def __reduce__(self) -> tuple[Callable[[bytes], Scene], tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)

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
        object: PathLike | None = None,
        spans: PathLike | None = None,
        visible_faces: PathLike | None = None,
        stats: PathLike | None = None,
        depth_scale: float | None = None,
        **options: Unpack[RenderOptions],
    ) -> dict[str, Any]:
        """Streams a picture of any size to PNG, NPY and CSV files, as the render command does. Returns the stats."""
        paths = {"color": color, "depth": depth, "normal": normal, "face": face, "object": object}
        paths |= {"spans": spans, "visible_faces": visible_faces, "stats": stats}
        return _image.render_to_files(self._handle, self._camera_or_default(camera), paths, depth_scale, options)

    def depth_scale(self, cameras: Camera | Iterable[Camera]) -> float:
        """The steps in one scene unit that fit the scene in a 16-bit depth PNG, from all the cameras."""
        structs = [camera_struct(each) for each in (cameras if isinstance(cameras, Iterable) else [cameras])]
        return float(lib.pv_depth_scale(self._handle, (c.pv_camera * len(structs))(*structs), len(structs)))

    def spans(self, camera: Camera | None = None, **options: Unpack[RenderOptions]) -> Spans:
        """The visible runs of each row, by y and then x."""
        return _spans.spans(self._handle, self._camera_or_default(camera), options)

    def visible_faces(self, camera: Camera | None = None, **options: Unpack[RenderOptions]) -> Array:
        """How many pixels show each face of the scene."""
        return _spans.visible_faces(self._handle, self._camera_or_default(camera), self._face_count, options)

    # ---- Drawings

    def bsp(self, *, max_fragments: int | None = None, threads: int | None = None, progress: Progress = None) -> Bsp:
        """Cuts the faces into fragments that can be put in order from any point of view."""
        thread_count(threads)
        return Bsp(self, max_fragments, progress)

    def draw(
        self,
        camera: Camera | None = None,
        style: str = "both",
        lines: ArrayLike | Sequence[ArrayLike] | None = None,
        points: ArrayLike | None = None,
        **options: Unpack[DrawOptions],
    ) -> Drawing:
        """A vector drawing, with your own 3D polylines and points hidden where they should be.

        The options are those of the draw command: order, hidden, crease, cull_back, max_fragments and threads; and
        progress.
        """
        return _drawing.draw(self, self._camera_or_default(camera), style, lines, points, options)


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
