// Points through the index, in three passes, so that the loads of one point need not wait for the branches of another:
// all find their grid cell; those near a border go down to their leaf; and those still near one meet its edges.

#include "region/crossing.h"
#include "region/kernels.h"
#include "region/lanes.h"

static inline int32_t wind_group(const pv_vec2 *corners, const int32_t *group, pv_vec2 point, bool *on_edge)
{
    int32_t winding = group[PV_GROUP_BASE];
    const int32_t *end = group + PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT];
    for (const int32_t *edge = group + PV_GROUP_EDGES; edge < end; edge++) {
        pv_vec2 a = corners[*edge >> 2];
        pv_vec2 b = corners[(*edge >> 2) + 1];
        winding += pv_cross_edge(a, b, point, on_edge) - ((*edge & PV_BESIDE_START) & (a.y <= point.y)) +
                   ((*edge & PV_BESIDE_END) / PV_BESIDE_END & (b.y <= point.y));
    }
    return winding;
}

static inline pv_answer answer_in_leaf(const pv_shapes *shapes, const int32_t *leaf, pv_vec2 point)
{
    const pv_shape_ring *rings = shapes->rings.items;
    const int32_t *group = leaf + 1;
    for (const int32_t *end = group + (*leaf >> 1); group < end;) {
        const int32_t *outer = group;
        int32_t outer_winding = 0;
        pv_polygon_bits polygon = {0};
        do {
            bool on_edge = false;
            int32_t winding = wind_group(shapes->corners.items, group, point, &on_edge);
            outer_winding = group == outer ? winding : outer_winding;
            pv_add_ring_bits(&polygon, group != outer, (winding & shapes->fill_mask) != 0, on_edge);
            group += PV_GROUP_EDGES + group[PV_GROUP_EDGE_COUNT];
        } while (group < end && rings[group[PV_GROUP_RING]].is_hole);
        if (!shapes->are_regions) {
            return pv_polygon_answer(polygon, 0, outer_winding);
        }
        if ((outer_winding & shapes->fill_mask) && !polygon.in_hole) {
            return 2 * rings[outer[PV_GROUP_RING]].region;
        }
    }
    return pv_answer_outside(shapes);
}

// Each point's fine coordinates and its place in the grid.
PV_INLINE void find_cells(const pv_shape_index *index, const pv_point_block *block, int32_t fine[2][PV_BLOCK_POINTS])
{
    const pv_box2 box = block->shapes->box;
    const pv_vec2 origin = index->origin;
    const pv_vec2 scale = index->scale;
    int bits = index->grid_bits;
    size_t padded = (block->count + PV_LANES - 1) / PV_LANES * PV_LANES;
    for (size_t i = 0; i < padded; i += PV_HALF) {
        vpoints points = load_points(block->points + i);
        vdmask within = vd_mask(points_in_box(points, &box));
        vdouble x = vd_select(within, (points.x - origin.x) * scale.x, vd_set(0));
        vdouble y = vd_select(within, (points.y - origin.y) * scale.y, vd_set(1 << PV_FINE_BITS));
        vint_half fine_x = __builtin_convertvector(x, vint_half);
        vint_half fine_y = __builtin_convertvector(y, vint_half);
        vint_half cell = fine_y >> (PV_FINE_BITS - bits) << bits | fine_x >> (PV_FINE_BITS - bits);
        memcpy(&fine[0][i], &fine_x, sizeof fine_x);
        memcpy(&fine[1][i], &fine_y, sizeof fine_y);
        memcpy(block->answers + i, &cell, sizeof cell);
    }
}

static void look_up(const pv_shape_index *index, const pv_point_block *block)
{
    int32_t fine[2][PV_BLOCK_POINTS];
    int32_t pending[PV_BLOCK_POINTS + PV_LANES];
    pv_answer *links = block->answers;
    const int32_t *words = index->words.items;
    find_cells(index, block, fine);
    size_t pending_count = 0;
    for (size_t i = 0; i < block->count; i += PV_LANES) {
        vint found = vi_gather(index->grid, (const uint32_t *)links + i);
        vi_store(links + i, found);
        uint32_t odd = v_bits(vi_equal(found & 1, vi_set(1)));
        vi_store(pending + pending_count, vi_compress(odd, vi_lane_numbers() + (int32_t)i));
        pending_count += (size_t)__builtin_popcount(odd);
    }
    // A level at a time. Every node has three words at least, so a leaf can be read as a branch and left where it is.
    int32_t at_leaf[PV_BLOCK_POINTS + 1];
    size_t leaf_count = 0;
    while (pending_count > 0) {
        size_t kept = 0;
        for (size_t i = 0; i < pending_count; i++) {
            int32_t point = pending[i];
            const int32_t *node = words + (links[point] >> 1);
            int32_t is_branch = node[0] & 1;
            int32_t next = node[1 + (fine[node[0] >> 1 & 1][point] >= (int32_t)((uint32_t)node[0] >> 2))];
            links[point] ^= (links[point] ^ next) & -is_branch;
            at_leaf[leaf_count] = pending[kept] = point;
            leaf_count += !is_branch;
            kept += (size_t)(is_branch & next);
        }
        pending_count = kept;
    }
    for (size_t i = 0; i < leaf_count; i++) {
        const int32_t *group = words + (links[at_leaf[i]] >> 1) + 1;
        __builtin_prefetch(block->shapes->corners.items +
                           (group[PV_GROUP_EDGES] >> 2) * (group[PV_GROUP_EDGE_COUNT] > 0));
    }
    for (size_t i = 0; i < leaf_count; i++) {
        int32_t point = at_leaf[i];
        links[point] = answer_in_leaf(block->shapes, words + (links[point] >> 1), block->points[point]);
    }
}

const pv_grid_kernels PV_ISA_NAME(pv_grid) = {look_up};
