#include "drawing/cover.h"

static bool add_stretch(pv_segments *segments, const pv_segment *whole, double from, double to, pv_layer layer)
{
    pv_vec3 end = to == 1 ? whole->ends[1] : pv_lerp(whole->ends[0], whole->ends[1], to);
    return from >= to || layer == PV_LAYERS ||
           PV_PUSH(*segments, (pv_segment){{pv_lerp(whole->ends[0], whole->ends[1], from), end}, whole->face, layer});
}

bool pv_add_stretches(const pv_segment *whole, pv_cover *cover, double least, pv_layer covered_layer,
                      pv_segments *segments)
{
    least = least < 1 ? least : 1;
    double added = 0;
    double open_from = cover->from;
    bool done = pv_sort_keyed(&cover->stretches);
    for (size_t i = 0; done && i <= cover->stretches.count && open_from < cover->to; i++) {
        bool last = i == cover->stretches.count;
        double open_to = last ? cover->to : fmin(pv_along_of(cover->stretches.items[i].key), cover->to);
        if (open_to - open_from >= least) {
            double from = open_from - added < least ? added : open_from;
            double to = 1 - open_to < least ? 1 : open_to;
            done = add_stretch(segments, whole, added, from, covered_layer) &&
                   add_stretch(segments, whole, from, to, whole->layer);
            added = to;
        }
        open_from = last ? cover->to : fmax(open_from, pv_along_of(cover->stretches.items[i].value));
    }
    return done && add_stretch(segments, whole, added, 1, covered_layer);
}

static pv_bounds bounds_of(const pv_vec3 ends[2], double margin, double z)
{
    pv_vec3 low = pv_vec3_min(ends[0], ends[1]);
    pv_vec3 high = pv_vec3_max(ends[0], ends[1]);
    return (pv_bounds){{{low.x - margin, low.y - margin, z}}, {{high.x + margin, high.y + margin, z}}};
}

pv_line_search pv_search_along(const pv_stage *stage, const pv_vec3 ends[2], double margin, double farthest)
{
    pv_line_search state = {pv_box_around(bounds_of(ends, margin, farthest)),
                            pv_stage_cut(stage, pv_drop_axis(&ends[0], 2), pv_drop_axis(&ends[1], 2)), 0};
    state.line.tolerance *= margin / stage->hair;
    return state;
}

// ---- Drawing each line once

static pv_bounds box_of_segment(const void *context, size_t index)
{
    return bounds_of(((const pv_segment *)context)[index].ends, 0, 0);
}

static bool find_overlap(const pv_vec3 ends[2], const pv_vec3 other[2], double tolerance, double range[2])
{
    pv_vec2 run = {ends[1].x - ends[0].x, ends[1].y - ends[0].y};
    double square = run.x * run.x + run.y * run.y;
    double along[2];
    double aside[2]; // times the segment's length
    for (int i = 0; i < 2; i++) {
        pv_vec3 offset = pv_sub(other[i], ends[0]);
        along[i] = (offset.x * run.x + offset.y * run.y) / square;
        aside[i] = offset.x * run.y - offset.y * run.x;
    }
    int first = along[1] < along[0];
    range[0] = along[first] > 0 ? along[first] : 0;
    range[1] = along[!first] < 1 ? along[!first] : 1;
    double shared = range[1] - range[0];
    // Lines that only meet or cross share next to nothing.
    if (shared <= 0 || (shared < 0.5 && shared * shared * square < 16 * tolerance * tolerance)) {
        return false;
    }
    for (int i = 0; i < 2; i++) {
        double apart = aside[0] + (range[i] - along[0]) / (along[1] - along[0]) * (aside[1] - aside[0]);
        if (apart * apart > tolerance * tolerance * square) {
            return false;
        }
    }
    return true;
}

static bool cover_overlaps(const pv_stage *stage, const pv_box_tree *tree, const pv_segments *segments, size_t index,
                           pv_cover *cover)
{
    const pv_segment *segment = &segments->items[index];
    double tolerance = pv_line_tolerance(stage);
    pv_line_search state = pv_search_along(stage, segment->ends, tolerance, 0);
    for (const pv_box_node *leaf; !pv_is_covered(cover) && (leaf = pv_next_leaf(tree, &state));) {
        const pv_segment *other = &segments->items[leaf->item];
        double range[2];
        if ((other->layer != segment->layer ? other->layer < segment->layer : leaf->item < index) &&
            find_overlap(segment->ends, other->ends, tolerance, range) &&
            !pv_cover_stretch(cover, range[0], range[1])) {
            return false;
        }
    }
    return true;
}

bool pv_drop_overlaps(const pv_stage *stage, pv_segments *segments)
{
    pv_box_tree tree;
    pv_cover cover = {0};
    pv_segments kept = {0};
    bool done = pv_box_tree_build(&tree, segments->count, box_of_segment, segments->items);
    for (size_t i = 0; done && i < segments->count; i++) {
        pv_uncover(&cover);
        done = (segments->items[i].layer >= PV_LAYER_LINES || cover_overlaps(stage, &tree, segments, i, &cover)) &&
               pv_add_stretches(&segments->items[i], &cover, pv_least_stretch(stage, segments->items[i].ends),
                                PV_LAYERS, &kept);
    }
    free(tree.nodes);
    free(cover.stretches.items);
    free(segments->items);
    *segments = kept;
    return done;
}
