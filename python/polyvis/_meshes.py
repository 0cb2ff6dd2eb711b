"""Other libraries' meshes, known by their attributes so that none of those libraries is imported.

Each reader gives arguments for Scene. Face ids stay the library's own: a cell that is a point or a line keeps its id.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ._faces import FlatFaces
from ._library import Error
from ._shading import Material

Foreign = Any
Arguments = dict[str, Any]


def _trimesh(mesh: Foreign) -> Arguments:
    arguments = {"vertices": mesh.vertices, "faces": mesh.faces}
    kind = getattr(getattr(mesh, "visual", None), "kind", None)
    if kind in ("face", "vertex"):
        arguments[f"{kind}_colors"] = getattr(mesh.visual, f"{kind}_colors")
    elif kind == "texture":
        look = mesh.visual.material
        factor = getattr(look, "baseColorFactor", None)  # glTF's, which is linear
        picture = getattr(look, "image", None) or getattr(look, "baseColorTexture", None)
        if picture is not None or factor is not None:
            arguments["material"] = Material(1 if factor is None else factor[:3] / 255, texture=picture)
        if np.shape(mesh.visual.uv) == (len(mesh.vertices), 2):
            arguments["vertex_uvs"] = mesh.visual.uv
    return arguments


def _pyvista(mesh: Foreign) -> Arguments:
    if mesh.GetNumberOfStrips():
        raise Error("mesh has triangle strips; pass mesh.triangulate()")
    polygons = mesh.GetPolys()
    before = np.zeros(mesh.GetNumberOfVerts() + mesh.GetNumberOfLines(), np.int32)
    sizes = np.concatenate([before, np.diff(np.asarray(polygons.GetOffsetsArray()))]).astype(np.int32)
    corners = np.asarray(polygons.GetConnectivityArray()) if sizes.any() else before[:0]
    arguments = {"vertices": mesh.points, "faces": FlatFaces(corners, sizes)}
    arguments["vertex_uvs"] = getattr(mesh, "active_texture_coordinates", None)
    for name, data in (("vertex_colors", mesh.point_data), ("face_colors", mesh.cell_data)):
        scalars = data.active_scalars
        if scalars is not None and scalars.dtype == np.uint8 and scalars.shape[1:] in ((3,), (4,)):
            arguments[name] = scalars
    return arguments


def _open3d(mesh: Foreign) -> Arguments:
    arguments: Arguments = {"vertices": np.asarray(mesh.vertices), "faces": np.asarray(mesh.triangles)}
    for name in ("vertex_colors", "vertex_normals"):
        if len(getattr(mesh, name)):
            arguments[name] = np.asarray(getattr(mesh, name))
    if len(getattr(mesh, "triangle_uvs", ())):
        arguments["corner_uvs"] = np.asarray(mesh.triangle_uvs)
        # Open3D keeps these pictures bottom row first, and an empty one for a material that has none.
        materials = [
            Material() if each.is_empty() else Material(1, texture=np.asarray(each)[::-1]) for each in mesh.textures
        ]
        if len(materials) > 1 and len(mesh.triangle_material_ids):
            arguments |= {"materials": materials, "face_materials": np.asarray(mesh.triangle_material_ids)}
        elif materials:
            arguments["material"] = materials[0]
    return arguments


def _open3d_tensor(mesh: Foreign) -> Arguments:
    places = {
        "vertices": (mesh.vertex, "positions"),
        "faces": (mesh.triangle, "indices"),
        "vertex_normals": (mesh.vertex, "normals"),
        "vertex_colors": (mesh.vertex, "colors"),
        "face_colors": (mesh.triangle, "colors"),
        "corner_uvs": (mesh.triangle, "texture_uvs"),
    }
    found = {name: table[key].cpu().numpy() for name, (table, key) in places.items() if key in table}
    if hasattr(mesh, "material") and "albedo" in mesh.material.texture_maps:
        found["material"] = Material(1, texture=mesh.material.texture_maps["albedo"].as_tensor().cpu().numpy())
    return {"vertices": [], "faces": [], **found}


def _meshio(mesh: Foreign) -> Arguments:
    corners = [np.zeros(0, np.int32)]
    sizes = [np.zeros(0, np.int32)]
    for block in mesh.cells:
        if block.type in ("triangle", "quad") or block.type.startswith("polygon"):
            corners.append(np.ravel(block.data))
            sizes.append(np.full(len(block.data), np.shape(block.data)[-1], np.int32))
        elif block.type.startswith(("vertex", "line")):
            sizes.append(np.zeros(len(block.data), np.int32))
        else:
            raise Error(f"mesh has {block.type} cells; keep only its triangle, quad and polygon cells")
    points = np.asarray(mesh.points)
    if points.shape[1:] == (2,):
        points = np.pad(points, ((0, 0), (0, 1)))
    return {"vertices": points, "faces": FlatFaces(np.concatenate(corners), np.concatenate(sizes))}


_READERS = (
    (("GetPolys", "points"), _pyvista),
    (("vertices", "faces"), _trimesh),
    (("geometry", "to_mesh"), lambda scene: _trimesh(scene.to_mesh())),
    (("vertices", "triangles"), _open3d),
    (("vertex", "triangle"), _open3d_tensor),
    (("points", "cells", "cell_sets"), _meshio),
)


# A keyword of the caller's sets aside what the mesh has in its place.
_MATERIALS = ("material", "materials", "face_materials")
_COLORS = ("face_colors", "vertex_colors", "texture")
_UVS = ("vertex_uvs", "corner_uvs")
_RIVALS = ((_MATERIALS, _MATERIALS), (_COLORS, _COLORS + _MATERIALS), (_UVS, _UVS))


def read(mesh: object, given: Arguments) -> Arguments:
    replaced = {name for keywords, rivals in _RIVALS if given.keys() & keywords for name in rivals}
    for attributes, reader in _READERS:
        if all(hasattr(mesh, name) for name in attributes):
            return {name: value for name, value in reader(mesh).items() if name not in replaced} | given
    mend = "; pass mesh.extract_surface()" if hasattr(mesh, "extract_surface") else ""
    raise Error(f"mesh is a {type(mesh).__name__}, not a surface from trimesh, PyVista, Open3D or meshio{mend}")
