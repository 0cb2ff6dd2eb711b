// A triangle in each lane. The sums are those of pv_triangle_normal_quick and pv_standard_normal, in the same order.

#include "scene/triangles.h"

#include "base/simd.h"
#include "geom/ring.h"

typedef uint64_t vbits __attribute__((vector_size(4 * PV_LANES)));

typedef struct {
    vdouble3 corners[3], normal;
    vdmask is_sound;
} triangle_lanes;

PV_INLINE vdouble sum_norm(vdouble3 a)
{
    return vd_abs(a.x) + vd_abs(a.y) + vd_abs(a.z);
}

PV_INLINE vdouble3 load_corner(const pv_vec3 *vertices, const pv_primitive *triangles, int corner)
{
    uint32_t index[PV_HALF];
#pragma GCC unroll 8
    for (int lane = 0; lane < PV_HALF; lane++) {
        index[lane] = triangles[lane].vertex[corner];
    }
    vdouble xy[2];
    vdouble yz[2];
    vd_load_records(xy, &vertices->x, sizeof *vertices, index);
    vd_load_records(yz, &vertices->y, sizeof *vertices, index);
    return (vdouble3){xy[0], xy[1], yz[1]};
}

PV_INLINE triangle_lanes load_triangles(const pv_vec3 *vertices, const pv_primitive *triangles)
{
    vdouble3 a = load_corner(vertices, triangles, 0);
    vdouble3 b = load_corner(vertices, triangles, 1);
    vdouble3 c = load_corner(vertices, triangles, 2);
    vdouble3 u = vd3_sub(b, a);
    vdouble3 v = vd3_sub(c, a);
    vdouble3 normal = vd3_cross(u, v);
    vdouble size = sum_norm(normal);
    vdouble error = 0x1p-11 * sum_norm((vdouble3){u.y * v.z, u.z * v.x, u.x * v.y}) + 0x1p-900;
    return (triangle_lanes){{a, b, c}, normal, vd_less(error, size) & vd_less(size, vd_set(0x1p900))};
}

// ---- Judging

PV_INLINE void widen(vdouble *low, vdouble *high, vdmask lanes, vdouble a, vdouble b, vdouble c)
{
    *low = vd_select(lanes, vd_min(vd_min(vd_min(a, b), c), *low), *low);
    *high = vd_select(lanes, vd_max(vd_max(vd_max(a, b), c), *high), *high);
}

// Adding zero drops the sign of a zero, which would depend on the lane.
PV_INLINE pv_vec3 lane_of(vdouble3 a, int lane)
{
    return pv_vec3_make(a.x[lane] + 0.0, a.y[lane] + 0.0, a.z[lane] + 0.0);
}

static size_t survey(const pv_vec3 *vertices, const pv_primitive *triangles, size_t count, pv_bounds *bounds,
                     uint32_t *doubtful)
{
    vdouble3 low = vd3_set(bounds->low.at);
    vdouble3 high = vd3_set(bounds->high.at);
    size_t listed = 0;
    uint32_t first = 0;
    for (; first + PV_HALF <= count; first += PV_HALF) {
        triangle_lanes lanes = load_triangles(vertices, triangles + first);
        const vdouble3 *at = lanes.corners;
        widen(&low.x, &high.x, lanes.is_sound, at[0].x, at[1].x, at[2].x);
        widen(&low.y, &high.y, lanes.is_sound, at[0].y, at[1].y, at[2].y);
        widen(&low.z, &high.z, lanes.is_sound, at[0].z, at[1].z, at[2].z);
        PV_FOR_BITS (lane, vd_bits(~lanes.is_sound)) {
            doubtful[listed++] = first + lane;
        }
    }
    while (first < count) {
        doubtful[listed++] = first++;
    }
    for (int lane = 0; lane < PV_HALF; lane++) {
        pv_bounds_join(bounds, (pv_bounds){lane_of(low, lane), lane_of(high, lane)});
    }
    return listed;
}

// ---- The local frame

// PV_HALF vertices fill three vectors, and the centre's coordinates repeat across them.
static size_t localize(pv_scene *scene)
{
    double pattern[3 * PV_HALF];
    for (int i = 0; i < 3 * PV_HALF; i++) {
        pattern[i] = scene->center.at[i % 3];
    }
    double scale = scene->scale;
    double unscale = 1 / scale;
    pv_vec3 *vertices = scene->vertices;
    size_t count = scene->input_vertex_count;
    size_t moved = 0;
    for (; moved + PV_HALF <= count; moved += PV_HALF) {
        double *numbers = (double *)&vertices[moved];
        vdouble local[3];
        vdmask exact = vd_mask(PV_ALL_LANES >> PV_HALF);
        for (size_t k = 0; k < 3; k++) {
            vdouble world = vd_load(numbers + k * PV_HALF);
            vdouble center = vd_load(pattern + k * PV_HALF);
            local[k] = (world - center) * scale;
            exact &= vd_at_most(vd_abs(local[k] * unscale + center - world), vd_set(0));
        }
        if (vd_bits(~exact)) {
            break;
        }
        for (size_t k = 0; k < 3; k++) {
            vd_store(numbers + k * PV_HALF, local[k]);
        }
    }
    for (; moved < count && pv_vec3_equal(pv_to_world(scene, pv_to_local(scene, vertices[moved])), vertices[moved]);
         moved++) {
        vertices[moved] = pv_to_local(scene, vertices[moved]);
    }
    return moved;
}

// ---- Planes

static void set_plane(pv_scene *scene, size_t primitive)
{
    const uint32_t *corners = scene->primitives[primitive].vertex;
    if (!pv_is_triangle(scene->primitives[primitive])) {
        return;
    }
    const pv_vec3 *first = &scene->vertices[corners[0]];
    pv_vec3 normal = pv_triangle_normal(first, &scene->vertices[corners[1]], &scene->vertices[corners[2]]);
    if (pv_sum_norm(normal) < 0x1p-1000) {
        normal = pv_vec3_make(0, 0, 1); // so small beside the scene that its area underflows
    }
    normal = pv_standard_normal(normal);
    scene->planes[primitive] = (pv_plane){normal, pv_dot(normal, *first)};
}

PV_INLINE vdouble3 standard_normal(vdouble3 normal)
{
    const vdouble zero = vd_set(0);
    vdmask x = vd_less(zero, vd_abs(normal.x));
    vdmask y = vd_less(zero, vd_abs(normal.y));
    vdmask z = vd_less(zero, vd_abs(normal.z));
    vdmask slants = (x & y) | (y & z) | (z & x);
    const uint64_t exponent_bits = UINT64_C(2047) << 52;
    vdouble3 scaled =
        vd3_scale(normal, (vdouble)((UINT64_C(2046) << 52) - ((vbits)vd3_max_norm(normal) & exponent_bits)));
    vdouble sign = vd_select(vd_less(normal.x + normal.y + normal.z, zero), vd_set(-1), vd_set(1));
    return (vdouble3){vd_select(slants, scaled.x, vd_select(x, sign, zero)),
                      vd_select(slants, scaled.y, vd_select(y, sign, zero)),
                      vd_select(slants, scaled.z, vd_select(z, sign, zero))};
}

PV_INLINE void store_pairs(double *first, vdouble a, vdouble b)
{
    v_store_quads((char *)first, 2 * sizeof(pv_plane), (vfloat)vd_zip_low(a, b));
    v_store_quads((char *)first + sizeof(pv_plane), 2 * sizeof(pv_plane), (vfloat)vd_zip_high(a, b));
}

static void set_planes(pv_scene *scene, size_t first, size_t count)
{
    size_t end = first + count;
    bool is_mixed = scene->polygon_count > 0 || scene->quadric_count > 0;
    for (; first + PV_HALF <= end && scene->vertex_count > 0; first += PV_HALF) {
        const pv_primitive *triangles = scene->primitives + first;
        pv_primitive stand_ins[PV_HALF];
        if (is_mixed) {
            for (int lane = 0; lane < PV_HALF; lane++) {
                stand_ins[lane] = pv_is_triangle(triangles[lane]) ? triangles[lane] : (pv_primitive){{0}};
            }
            triangles = stand_ins;
        }
        triangle_lanes lanes = load_triangles(scene->vertices, triangles);
        vdouble3 normal = standard_normal(lanes.normal);
        store_pairs(&scene->planes[first].normal.x, normal.x, normal.y);
        store_pairs(&scene->planes[first].normal.z, normal.z, vd3_dot(normal, lanes.corners[0]));
        PV_FOR_BITS (lane, vd_bits(~lanes.is_sound)) {
            set_plane(scene, first + lane);
        }
    }
    for (; first < end; first++) {
        set_plane(scene, first);
    }
}

const pv_triangle_kernels PV_ISA_NAME(pv_triangle_passes) = {survey, localize, set_planes};
