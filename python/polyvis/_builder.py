"""Putting a scene together."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _faces, _shading
from . import _header as c
from ._arguments import Rows, address, choice, coordinates, indices, number, shaped, text, thread_count, vector
from ._library import Error, Handle, call, lib
from ._shading import Light, Material, Texture
from ._waiting import wait_for

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._scene import Scene

_BRIEF_CORNERS = 300  # of polygons, which may cross themselves
_PLAIN_CORNERS_EACH = 10_000  # as many of triangles and quads count as one


def scene_options(fill_rule: str, threads: int | None) -> c.pv_scene_options:
    return c.pv_scene_options(fill_rule=choice(fill_rule, "PV_FILL_", "fill_rule"), threads=thread_count(threads))


def make_scene(function: Callable[..., Any], *arguments: object) -> Handle:
    return Handle(call(function, *arguments), lib.pv_scene_destroy)


class Builder:
    """Gathers meshes, spheres, cones and lights. Faces take ids in the order they are added, and all is copied."""

    def __init__(self) -> None:
        self._handle = Handle(call(lib.pv_builder_create), lib.pv_builder_destroy)
        self._lock = threading.Lock()
        self._material_ids: dict[bytes, int] = {}
        self._label_ids: dict[tuple[int, bytes], int] = {}
        self._textures: dict[int, tuple[int, Any]] = {}  # each is kept, so that no other can take its id()
        self._corner_count = 0.0

    def _check_open(self) -> None:
        if not self._handle._as_parameter_:
            raise Error("this builder has made its scene; start another")

    def _add(self, function: Callable[..., Any], *arguments: object) -> None:
        with self._lock:
            self._check_open()
            call(function, self._handle, *arguments)

    def _new_id(self, function: Callable[..., Any], *arguments: object) -> int:
        given = ctypes.c_int32()
        self._add(function, *arguments, ctypes.byref(given))
        return given.value

    def _texture_id(self, texture: object) -> int:
        if texture is None:
            return 0
        if id(texture) not in self._textures:
            struct = _shading.texture_struct(texture)
            self._textures[id(texture)] = self._new_id(lib.pv_builder_add_texture, struct), texture
        return self._textures[id(texture)][0]

    def _material_id(self, material: Material | None) -> int:
        if material is None:
            return 0
        struct = _shading.material_struct(material)
        name = text(material.name, "material.name")
        struct.texture = self._texture_id(material.texture)
        key = bytes(struct) + name
        if key not in self._material_ids:
            self._material_ids[key] = self._new_id(lib.pv_builder_add_material, struct)
            if name:
                self._add(lib.pv_builder_name_material, self._material_ids[key], name)
        return self._material_ids[key]

    def _label_id(self, kind: str, name: str) -> int:
        key = choice(kind, "PV_LABEL_", "kind"), text(name, kind)
        if name and key not in self._label_ids:
            self._label_ids[key] = self._new_id(lib.pv_builder_add_label, *key)
        return self._label_ids.get(key, 0)

    def add_mesh(
        self,
        vertices: ArrayLike,
        faces: Any,  # noqa: ANN401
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
        object: str = "",
        group: str = "",
    ) -> None:
        """Adds faces: an (m, k) array of indices, or a list of rings or of lists of rings [outer, hole, ...].

        Colours are sRGB, and take the place of the material's diffuse colour. Give one `material` for all faces, or
        `materials` and each face's index into them as `face_materials`. `texture` stands for a white material that
        has it, and lies by `vertex_uvs`, or by `corner_uvs`: u and v for each index in `faces`. Meshes that have one
        name for `object` or `group` share its id.
        """
        points = coordinates(vertices, "vertices")
        if points.ndim != 2:
            raise Error(f"vertices has shape {points.shape}, but must have (n, 3)")
        flat = _faces.flatten(faces, len(points))
        count = _faces.face_count(flat)
        rows = {"vertices": Rows(points, 3)}
        if vertex_normals is not None:
            rows["vertex_normals"] = Rows(shaped(vertex_normals, "vertex_normals", points.shape), 3)
        if vertex_colors is not None:
            rows["vertex_colors"] = Rows(_shading.colors(vertex_colors, len(points), "vertex_colors"), 3)
        if face_colors is not None:
            rows["face_colors"] = Rows(_shading.colors(face_colors, count, "face_colors"), 3)
        if vertex_uvs is not None:
            rows["vertex_uvs"] = Rows(shaped(vertex_uvs, "vertex_uvs", (len(points), 2)), 2)
        if corner_uvs is not None:
            uvs = coordinates(corner_uvs, "corner_uvs", 2).reshape(-1, 2)
            rows["corner_uvs"] = Rows(shaped(uvs, "corner_uvs", (flat.corners.size, 2)), 2)
        if texture is not None:
            if material is not None or materials is not None:
                raise Error("give either texture, or a material that has it: Material(texture=...)")
            if vertex_uvs is None and corner_uvs is None:
                raise Error("texture needs vertex_uvs or corner_uvs")
            material = Material(1, texture=texture)
        ids = None
        if materials is not None or face_materials is not None:
            if not isinstance(materials, Sequence) or face_materials is None or material is not None:
                raise Error("give either material, or both a list of materials and face_materials")
            chosen = indices(face_materials, "face_materials", 0, len(materials), "materials")
            if chosen.shape != (count,):
                raise Error(f"face_materials has shape {chosen.shape}, but there are {count} faces")
            ids = np.array([self._material_id(each) for each in materials], np.int32)[chosen]
        mesh = c.pv_mesh(
            vertex_count=len(points),
            indices=address(flat.corners),
            index_count=flat.corners.size,
            face_count=count,
            corners_per_ring=flat.corners.shape[-1],
            ring_sizes=address(flat.ring_sizes),
            ring_counts=address(flat.ring_counts),
            material=self._material_id(material),
            face_materials=address(ids),
            object=self._label_id("object", object),
            group=self._label_id("group", group),
            **rows,
        )
        self._add(lib.pv_builder_add_mesh, mesh)
        plain = flat.ring_sizes is None and flat.corners.shape[-1] <= 4
        self._corner_count += flat.corners.size / (_PLAIN_CORNERS_EACH if plain else 1)

    def add_sphere(self, center: ArrayLike, radius: float, *, material: Material | None = None) -> None:
        """A negative radius turns the sphere inside out."""
        sphere = c.pv_sphere(vector(center, "center"), number(radius, "radius"), self._material_id(material))
        self._add(lib.pv_builder_add_sphere, sphere)

    def add_cone(
        self,
        base: ArrayLike,
        base_radius: float,
        apex: ArrayLike,
        apex_radius: float,
        *,
        material: Material | None = None,
    ) -> None:
        """A cone has no caps. Equal radii make a cylinder."""
        cone = c.pv_cone(
            vector(base, "base"),
            number(base_radius, "base_radius"),
            vector(apex, "apex"),
            number(apex_radius, "apex_radius"),
            self._material_id(material),
        )
        self._add(lib.pv_builder_add_cone, cone)

    def add_light(self, light: Light) -> None:
        self._add(lib.pv_builder_add_light, _shading.light_struct(light))

    def commit(self, *, fill_rule: str = "evenodd", threads: int | None = None) -> Scene:
        """Makes the scene, which uses the builder up."""
        from ._scene import Scene

        return Scene._adopt(self._commit(scene_options(fill_rule, threads)))

    def _commit(self, options: c.pv_scene_options) -> Handle:
        with self._lock:
            self._check_open()
            pointer = self._handle.release()
        brief = self._corner_count < _BRIEF_CORNERS
        return wait_for(lambda: make_scene(lib.pv_builder_commit, pointer, options), brief=brief)
