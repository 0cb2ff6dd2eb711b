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
    "PV_WRAP_": ("repeat", "clamp", "mirror"),
    "PV_LABEL_": ("object", "group", "material"),
    "PV_LIGHT_": ("point", "directional"),
    "PV_": ("perspective", "orthographic"),
    "PV_ACCEL_": ("bvh", "presort", "none", "bsp"),
    "PV_METHOD_": ("auto", "ray", "scanline", "bsp"),
    "PV_SHADOWS_": ("auto", "on", "off"),
    "PV_BACKGROUND_": ("auto", "color", "transparent"),
    "PV_STYLE_": ("both", "shaded", "lines"),
    "PV_ORDER_": ("visible", "bsp"),
    "PV_HIDDEN_": ("none", "dashed"),
    "PV_LAYER_": ("boundary", "silhouette", "crease", "intersection", "hidden", "lines", "hidden_lines"),
    "PV_FIGURE_": ("auto", "svg", "pdf"),
    "PV_POLYGON_": ("auto", "edge_planes", "crossings", "winding", "grid"),
    "PV_TABLE_": ("auto", "csv", "npy"),
    "PV_DECIMAL_": ("auto", "point", "comma"),
    "PV_CAST_": ("first", "any", "all", "count"),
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


class pv_texture(Structure):
    _fields_ = _fields(
        ("pixels", c_void_p), ("width height channels", c_int32), ("wrap", enum * 2), ("nearest", c_bool)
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


class pv_pixel_span(Structure):
    _fields_ = _fields(("y x0 x1 face", c_int32))


# ---- BSP trees and drawings


class pv_bsp_options(Structure):
    _fields_ = _fields(("max_fragments", c_size_t), ("progress", pv_progress))


class pv_bsp_info(Structure):
    _fields_ = _fields(("fragments nodes depth bytes", c_int64))


class pv_bsp_viewer(Structure):
    _fields_ = _fields(("eye", double3), ("parallel front_to_back attributes", c_bool))


class pv_fragments(Structure):
    _fields_ = _fields(("count corner_count", c_size_t), ("face starts corners normals colors", c_void_p))


class pv_draw_options(Structure):
    _fields_ = _fields(
        ("style order hidden", enum),
        ("crease", c_double),
        ("cull_back", c_bool),
        ("lines", pv_reals),
        ("line_rows", c_size_t),
        ("points", pv_reals),
        ("point_rows max_fragments", c_size_t),
        ("threads", c_int),
        ("progress", pv_progress),
    )


class pv_drawing(Structure):
    _fields_ = _fields(
        ("width height", c_int32),
        ("order", enum),
        ("polygon_count ring_count ring_point_count", c_size_t),
        ("polygon_faces polygon_colors polygon_starts ring_starts ring_points", c_void_p),
        ("stroke_count stroke_point_count", c_size_t),
        ("stroke_layers stroke_starts stroke_points segment_faces segment_depths", c_void_p),
        ("dot_count", c_size_t),
        ("dot_rows dot_points", c_void_p),
    )


class pv_figure_options(Structure):
    _fields_ = _fields(
        ("format", enum),
        ("page", c_double * 2),
        ("line_width", c_double),
        ("has_background", c_bool),
        ("background", float3),
        ("title", c_char_p),
        ("scene", c_void_p),
        ("progress", pv_progress),
    )


# ---- Points in polygons


class pv_rings(Structure):
    _fields_ = _fields(
        ("corners", pv_reals),
        ("corner_count", c_size_t),
        ("dimensions", c_int),
        ("ring_sizes", c_void_p),
        ("ring_count", c_size_t),
    )


class pv_polygon_options(Structure):
    _fields_ = _fields(("fill_rule method", enum))


class pv_point_options(Structure):
    _fields_ = _fields(("threads", c_int), ("progress", pv_progress))


class pv_region_arrays(Structure):
    _fields_ = _fields(
        ("rings", pv_rings),
        ("ring_counts", c_void_p),
        ("polygon_count", c_size_t),
        ("polygon_counts", c_void_p),
        ("region_count", c_size_t),
    )


class pv_property(Structure):
    _fields_ = _fields(("name value", c_char_p), ("is_string", c_bool))


# ---- Tables


class pv_table_files(Structure):
    _fields_ = _fields(("input output columns", c_char_p), ("decimal format", enum))


class pv_cast_options(Structure):
    _fields_ = _fields(("kind", enum), ("barycentric", c_bool), ("camera", c_void_p), ("query", pv_query_options))


class pv_inside_options(Structure):
    _fields_ = _fields(("property", c_char_p), ("query", pv_query_options))


class pv_inside_stats(Structure):
    _fields_ = _fields(("rows rows_without_point first_line_without_point", c_int64))


# ---- Functions: a letter for the result, then one for each argument. An enum is an int.

TYPES = {
    "p": c_void_p,
    "z": c_size_t,
    "i": c_int,
    "d": c_double,
    "b": c_bool,
    "s": c_char_p,
    "B": pv_bsp_info,
    "v": None,
}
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
    "pv_builder_add_texture": "ipppp",
    "pv_builder_add_label": "ipispp",
    "pv_builder_name_material": "ipisp",
    "pv_builder_commit": "pppp",
    "pv_scene_load": "pspp",
    "pv_scene_destroy": "vp",
    "pv_scene_info": "ippp",
    "pv_scene_face_count": "zp",
    "pv_scene_warning_count": "zp",
    "pv_scene_warning": "spz",
    "pv_scene_label_count": "ipi",
    "pv_scene_label_name": "spii",
    "pv_scene_labels": "ipipzpp",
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
    "pv_color_from_name": "ipsp",
    "pv_depth_scale": "dppi",
    "pv_turntable": "ipippp",
    "pv_spans": "ipppppp",
    "pv_visible_faces": "ippppp",
    "pv_bsp_create": "pppp",
    "pv_bsp_destroy": "vp",
    "pv_bsp_describe": "Bp",
    "pv_bsp_order": "ipppp",
    "pv_fragments_free": "vp",
    "pv_draw": "ippppp",
    "pv_drawing_free": "vp",
    "pv_drawing_save": "ipspp",
    "pv_polygon_create": "pppp",
    "pv_polygon_destroy": "vp",
    "pv_polygon_contains": "ippzppp",
    "pv_polygon_classify": "ippzppp",
    "pv_polygon_winding_number": "ippzppp",
    "pv_regions_create": "pppp",
    "pv_regions_load": "pspp",
    "pv_regions_destroy": "vp",
    "pv_regions_count": "zp",
    "pv_regions_locate": "ippzppp",
    "pv_regions_property": "bpzzp",
    "pv_cast_table": "ipppp",
    "pv_locate_table": "ippppp",
    "pv_contains_table": "ippppp",
}
