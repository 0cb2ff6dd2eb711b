"""polyvis.h for ctypes, under the header's own names. A test compiles C to check every line of it."""

from __future__ import annotations

from ctypes import (
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_uint,
    c_void_p,
)
from typing import Any

enum = c_int
double3 = c_double * 3
float3 = c_float * 3

# Each enum's constants in order, as users spell them: the C name is the prefix and the word in capitals.
ENUMS = {
    "PV_ERROR_": ("", "argument", "format", "io", "limit", "memory", "cancelled"),
    "PV_FLOAT": ("64", "32"),
    "PV_FILL_": ("evenodd", "nonzero"),
    "PV_LIGHT_": ("point", "directional"),
    "PV_": ("perspective", "orthographic"),
    "PV_ACCEL_": ("bvh", "presort", "none"),
    "PV_METHOD_": ("auto", "ray", "scanline"),
    "PV_SHADOWS_": ("auto", "on", "off"),
    "PV_BACKGROUND_": ("auto", "color", "transparent"),
}

# Likewise, from the lowest bit up.
FLAGS = {
    "PV_HIT_": ("point", "normal", "barycentric"),
    "PV_OMITTED_": ("shadows", "mirrors", "glass"),
    "PV_OUTPUT_": ("color", "depth", "normal", "face"),
}


def _fields(*groups: tuple[str, Any]) -> list[tuple[str, Any]]:
    return [(name, kind) for names, kind in groups for name in names.split()]


class pv_error(Structure):
    _fields_ = _fields(("status", enum), ("message", c_char * 1024))


class pv_progress(Structure):
    _fields_ = _fields(("report context", c_void_p))


class pv_monitor(Structure):
    _fields_ = _fields(("done", c_double), ("cancel", c_bool))


class pv_reals(Structure):
    _fields_ = _fields(("data", c_void_p), ("type", enum), ("stride", c_ssize_t))


# ---- Scenes


class pv_material(Structure):
    _fields_ = _fields(
        ("diffuse specular", float3),
        ("shininess", c_float),
        ("reflect transmit", float3),
        ("ior", c_float),
        ("emission", float3),
        ("texture", c_int32),
    )


class pv_light(Structure):
    _fields_ = _fields(("kind", enum), ("position", double3), ("color", float3))


class pv_mesh(Structure):
    _fields_ = _fields(
        ("vertices", pv_reals),
        ("vertex_count", c_size_t),
        ("indices", c_void_p),
        ("index_count face_count", c_size_t),
        ("corners_per_ring", c_int32),
        ("ring_sizes ring_counts", c_void_p),
        ("vertex_normals vertex_colors face_colors", pv_reals),
        ("material", c_int32),
        ("face_materials", c_void_p),
        ("vertex_uvs corner_uvs", pv_reals),
        ("object group", c_int32),
    )


class pv_sphere(Structure):
    _fields_ = _fields(("center", double3), ("radius", c_double), ("material", c_int32))


class pv_cone(Structure):
    _fields_ = _fields(
        ("base", double3),
        ("base_radius", c_double),
        ("apex", double3),
        ("apex_radius", c_double),
        ("material", c_int32),
    )


class pv_scene_options(Structure):
    _fields_ = _fields(("fill_rule", enum), ("threads", c_int), ("lod", c_char_p), ("no_textures", c_bool))


class pv_info(Structure):
    _fields_ = _fields(
        ("faces vertices triangles convex concave self_crossing not_planar degenerate", c_int64),
        ("spheres cones materials lights", c_int64),
        ("area", c_double),
        ("bounds", double3 * 2),
        ("closed has_camera", c_bool),
    )


# ---- Cameras


class pv_camera(Structure):
    _fields_ = _fields(
        ("projection", enum),
        ("width height", c_int32),
        ("eye right down forward", double3),
        ("fx fy cx cy skew", c_double),
    )


class pv_view(Structure):
    _fields_ = _fields(
        ("has_eye has_target has_angles", c_bool),
        ("eye target", double3),
        ("azimuth elevation", c_double),
        ("up", double3),
        ("fov", c_double),
        ("projection", enum),
        ("ortho_height", c_double),
        ("width height", c_int32),
    )


# ---- Ray queries


class pv_ray_column(Structure):
    _fields_ = _fields(("rows", pv_reals), ("broadcast", c_bool))


class pv_ray_batch(Structure):
    _fields_ = _fields(("count", c_size_t), ("origins directions tmin tmax", pv_ray_column), ("ignore", c_void_p))


class pv_hits(Structure):
    _fields_ = _fields(("type", enum), ("t face point normal barycentric", c_void_p))


class pv_query_options(Structure):
    _fields_ = _fields(("accel", enum), ("cull_back", c_bool), ("threads", c_int), ("progress", pv_progress))


class pv_hit_list(Structure):
    _fields_ = _fields(("count", c_size_t), ("ray", c_void_p), ("hits", pv_hits))


class pv_ray(Structure):
    _fields_ = _fields(("origin direction", double3), ("tmin tmax", c_double), ("ignores", c_bool), ("ignore", c_int32))


class pv_hit(Structure):
    _fields_ = _fields(("t", c_double), ("face", c_int32), ("point normal barycentric", double3))


# ---- Pictures


class pv_rectangle(Structure):
    _fields_ = _fields(("x y width height", c_int32))


class pv_render_options(Structure):
    _fields_ = _fields(
        ("method", enum),
        ("outputs", c_uint),
        ("samples", c_int),
        ("shadows", enum),
        ("max_depth", c_int),
        ("cutoff", c_double),
        ("background", enum),
        ("background_color", float3),
        ("cull_back", c_bool),
        ("accel", enum),
        ("threads", c_int),
        ("progress", pv_progress),
        ("region", pv_rectangle),
    )


class pv_render_stats(Structure):
    _fields_ = _fields(
        ("eye_rays eye_hits reflection_rays refraction_rays shadow_rays", c_int64),
        ("build_seconds render_seconds write_seconds", c_double),
        ("method", enum),
        ("omitted", c_uint),
    )


class pv_render_paths(Structure):
    _fields_ = _fields(
        ("color depth normal face stats", c_char_p),
        ("load_seconds depth_scale", c_double),
        ("spans visible_faces object", c_char_p),
    )


class pv_image(Structure):
    _fields_ = _fields(("width height", c_int32), ("color depth normal face", c_void_p))


# ---- Functions: the result, then each argument. p is a pointer, z a size_t, i an int or enum, and s a string.

TYPES = {"p": c_void_p, "z": c_size_t, "i": c_int, "s": c_char_p, "v": None}
FUNCTIONS = {
    "pv_version": "s",
    "pv_isa": "s",
    "pv_builder_create": "pp",
    "pv_builder_destroy": "vp",
    "pv_builder_add_mesh": "ippp",
    "pv_builder_add_sphere": "ippp",
    "pv_builder_add_cone": "ippp",
    "pv_builder_add_light": "ippp",
    "pv_builder_add_material": "ipppp",
    "pv_builder_commit": "pppp",
    "pv_scene_load": "pspp",
    "pv_scene_destroy": "vp",
    "pv_scene_info": "ippp",
    "pv_scene_face_count": "zp",
    "pv_scene_warning_count": "zp",
    "pv_scene_warning": "spz",
    "pv_scene_saved_size": "zp",
    "pv_scene_save": "ippzp",
    "pv_scene_restore": "ppzpp",
    "pv_view_set_named": "ipsp",
    "pv_camera_from_view": "ipppp",
    "pv_camera_from_opencv": "ipppiip",
    "pv_camera_rays": "ipippp",
    "pv_scene_prepare": "ipppp",
    "pv_intersect": "ippppp",
    "pv_occluded": "ippppp",
    "pv_count": "ippppp",
    "pv_intersect_all": "ipppiipp",
    "pv_hit_list_free": "vp",
    "pv_contains": "ippzppp",
    "pv_intersect_camera": "ippppp",
    "pv_intersect_one": "ipppipp",
    "pv_occluded_one": "ippppp",
    "pv_render": "ippppppp",
    "pv_render_to_files": "ipppppp",
    "pv_image_write_png": "ipsp",
}
