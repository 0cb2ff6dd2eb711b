// Triangles are in the lanes. Corners are matched by a hash of their position, each against all the others at once, so
// no step waits for the one before it.

#include "bvh/weld.h"

#include "bvh/surface.h"

// Lanes past `count` repeat the first triangle.
PV_INLINE void load_corners(vfloat3 corners[3], uint32_t primitives[PV_LANES], const pv_scene *scene,
                            const pv_item *items, uint32_t count)
{
#pragma GCC unroll 16
    for (uint32_t i = 0; i < PV_LANES; i++) {
        primitives[i] = pv_item_primitive(&items[i < count ? i : 0]);
    }
    uint32_t vertices[3][PV_LANES];
    pv_load_index_triples(vertices, scene->primitives, primitives);
    for (int corner = 0; corner < 3; corner++) {
        corners[corner] = v3_narrow(pv_load_points(scene->vertices, sizeof(pv_vec3), vertices[corner]),
                                    pv_load_points(scene->vertices, sizeof(pv_vec3), vertices[corner] + PV_HALF));
    }
}

PV_INLINE vuint stir(vuint hash, vfloat coordinate)
{
    hash = (hash + (vuint)(coordinate + 0.0F)) * 0x9e3779b1U; // the two zeros are one
    return hash ^ hash >> 15;
}

// The corners that no earlier one matches.
PV_INLINE void find_new_corners(uint32_t fresh[3], const vint keys[3], uint32_t count)
{
    vint firsts[3] = {{0}, {0}, {0}};
#pragma GCC unroll 3
    for (int corner = 2; corner >= 0; corner--) {
        vint place = vi_set(corner * PV_LANES + (int32_t)count);
        for (uint32_t lane = count; lane-- > 0;) {
            vint key = vi_set(((const int32_t *)&keys[corner])[lane]);
            place -= 1;
#pragma GCC unroll 3
            for (int later = corner; later < 3; later++) {
                firsts[later] = vi_select(vi_equal(keys[later], key), place, firsts[later]);
            }
        }
    }
    for (int corner = 0; corner < 3; corner++) {
        fresh[corner] = v_bits(vi_equal(firsts[corner], vi_lane_numbers() + corner * PV_LANES));
    }
}

// The `fresh` lanes of three vectors, in one.
PV_INLINE vfloat join_fresh(const uint32_t fresh[3], vfloat a, vfloat b, vfloat c)
{
    int32_t second = __builtin_popcount(fresh[0]);
    int32_t third = second + __builtin_popcount(fresh[1]);
    vint lane = vi_lane_numbers();
    vfloat later = v_select(vi_less(lane, vi_set(third)), v_permute(v_compress(fresh[1], b), lane - second),
                            v_permute(v_compress(fresh[2], c), lane - third));
    return v_select(vi_less(lane, vi_set(second)), v_compress(fresh[0], a), later);
}

// Returns each triangle's three vertex numbers, as a leaf keeps them.
PV_INLINE vint number_corners(const vint keys[3], vint vertex_keys, uint32_t vertex_count)
{
    vint numbers[3] = {{0}, {0}, {0}};
    vint number = {0};
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++, number += 1) {
        vint key = vi_permute(vertex_keys, number);
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            numbers[corner] = vi_select(vi_equal(keys[corner], key), number, numbers[corner]);
        }
    }
    return numbers[0] | numbers[1] << 4 | numbers[2] << 8;
}

// False when different positions had one hash.
PV_INLINE bool holds_corners(const pv_triangle_leaf *leaf, vfloat3 points, const vfloat3 corners[3])
{
    vfloat3 held[3];
    pv_leaf_corners(leaf, points, held);
    uint32_t same = PV_ALL_LANES;
    for (int i = 0; i < 3; i++) {
        same &= v_bits(v_equal(held[i].x, corners[i].x) & v_equal(held[i].y, corners[i].y) &
                       v_equal(held[i].z, corners[i].z));
    }
    return (same & leaf->triangles) == leaf->triangles;
}

// Whether two triangles have the same corners and give every ray the same t.
static bool same_triangle(const pv_scene *scene, uint32_t a, uint32_t b)
{
    const pv_plane *plane = &scene->planes[a];
    const pv_plane *other = &scene->planes[b];
    double sign = pv_dot(plane->normal, other->normal) < 0 ? -1 : 1;
    bool same = plane->offset == sign * other->offset;
    for (int i = 0; i < 3; i++) {
        pv_vec3 corner = scene->vertices[scene->primitives[a].vertex[i]];
        bool shared = false;
        for (int j = 0; j < 3; j++) {
            shared |= pv_vec3_equal(corner, scene->vertices[scene->primitives[b].vertex[j]]);
        }
        same &= shared && plane->normal.at[i] == sign * other->normal.at[i];
    }
    return same;
}

PV_INLINE uint32_t find_copies(const pv_scene *scene, vint numbers, uint32_t triangles, const uint32_t *primitives)
{
    vint one = vi_set(1);
    vint sets = one << (numbers & 15) | one << (numbers >> 4 & 15) | one << (numbers >> 8 & 15);
    sets = vi_select(v_mask(triangles), sets, ~vi_lane_numbers());
    vmask twins = v_mask(0);
#pragma GCC unroll 8
    for (int turn = 1; turn <= PV_HALF; turn++) {
        twins |= vi_equal(sets, vi_permute(sets, vi_lane_numbers() + turn));
    }
    uint32_t copies = 0;
    PV_FOR_BITS (i, v_bits(twins) ? triangles : 0) {
        PV_FOR_BITS (j, v_bits(vi_equal(sets, vi_set(sets[i])))) {
            if (primitives[j] < primitives[i] && same_triangle(scene, primitives[i], primitives[j])) {
                copies |= 1U << i;
                break;
            }
        }
    }
    return copies;
}

PV_INLINE vfloat extent(vfloat a, vfloat b, vfloat c)
{
    return v_max3(a, b, c) - v_min3(a, b, c);
}

// Sets the leaf's error bounds, and returns its area.
PV_INLINE float measure(pv_triangle_leaf *leaf, vfloat3 points, const vfloat3 at[3])
{
    vfloat x = extent(at[0].x, at[1].x, at[2].x);
    vfloat y = extent(at[0].y, at[1].y, at[2].y);
    vfloat z = extent(at[0].z, at[1].z, at[2].z);
    float widest = v_greatest(v_max3(x, y, z) + (x + y + z)); // |x| + |y| across a triangle, however a ray shears it
    float reach = v_greatest(v_max3(v_abs(points.x), v_abs(points.y), v_abs(points.z)));
    leaf->vertex_error = PV_VERTEX_ERROR * reach + 0x1p-24F * widest;
    leaf->span = 2 * widest;
    vfloat3 normals = v3_cross(v3_sub(at[1], at[0]), v3_sub(at[2], at[0]));
    vfloat areas = v_select(v_mask(leaf->triangles), v_sqrt(v3_dot(normals, normals)), v_set(0));
    for (int lanes = PV_LANES; lanes > 1; lanes /= 2) {
        areas += v_permute(areas, vi_lane_numbers() ^ (lanes / 2));
    }
    return areas[0] / 2;
}

uint32_t pv_weld_triangles(pv_triangle_leaf *leaf, float *area, const pv_scene *scene, const pv_item *items,
                           uint32_t count)
{
    typedef int16_t shorts __attribute__((vector_size(sizeof leaf->corners)));
    vfloat3 at[3];
    uint32_t primitives[PV_LANES];
    load_corners(at, primitives, scene, items, count);
    vint keys[3];
    for (int i = 0; i < 3; i++) {
        // One triangle must fit, whatever its hashes are.
        keys[i] = count == 1 ? vi_set(i) : (vint)stir(stir(stir((vuint){0}, at[i].x), at[i].y), at[i].z);
    }
    uint32_t fresh[3];
    find_new_corners(fresh, keys, count);
    uint32_t vertex_count =
        (uint32_t)(__builtin_popcount(fresh[0]) + __builtin_popcount(fresh[1]) + __builtin_popcount(fresh[2]));
    if (vertex_count > PV_LANES) {
        return vertex_count;
    }
    leaf->triangles = (pv_lane_bits)pv_first_lanes(count);
    vint vertex_keys = (vint)join_fresh(fresh, (vfloat)keys[0], (vfloat)keys[1], (vfloat)keys[2]);
    vint numbers = vi_select(v_mask(leaf->triangles), number_corners(keys, vertex_keys, vertex_count), vi_set(0));
    *(shorts *)leaf->corners = __builtin_convertvector(numbers, shorts);
    vfloat3 points = {join_fresh(fresh, at[0].x, at[1].x, at[2].x), join_fresh(fresh, at[0].y, at[1].y, at[2].y),
                      join_fresh(fresh, at[0].z, at[1].z, at[2].z)};
    points = v3_select(v_mask(pv_first_lanes(vertex_count)), points, (vfloat3){0});
    if (!holds_corners(leaf, points, at)) {
        return PV_LANES + 1;
    }
    v_store(leaf->vertices[0], points.x);
    v_store(leaf->vertices[1], points.y);
    v_store(leaf->vertices[2], points.z);
    leaf->distinct = (pv_lane_bits)(leaf->triangles & ~find_copies(scene, numbers, leaf->triangles, primitives));
    *area = measure(leaf, points, at);
    return vertex_count;
}
