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

static pv_bounds bounds_of(const pv_vec3 ends[2], double margin)
{
    pv_vec3 low = pv_vec3_min(ends[0], ends[1]);
    pv_vec3 high = pv_vec3_max(ends[0], ends[1]);
    return (pv_bounds){{{low.x - margin, low.y - margin, 0}}, {{high.x + margin, high.y + margin, 0}}};
}

pv_line_search pv_search_along(const pv_stage *stage, const pv_vec3 ends[2], double margin, double farthest,
                               double nearest)
{
    pv_bounds bounds = bounds_of(ends, margin);
    bounds.low.z = farthest;
    bounds.high.z = nearest;
    pv_line_search state = {pv_box_around(bounds),
                            pv_stage_cut(stage, pv_drop_axis(&ends[0], 2), pv_drop_axis(&ends[1], 2)), 0};
    state.line.tolerance *= margin / stage->hair;
    return state;
}

// ---- Drawing each line once
//
// Short segments are found by their place on the page. Long ones may all cross each other there, so they are found by
// their line instead: by its nearest point to a fixed one beside the page.

enum { SHORT, LONG, LENGTHS };

typedef struct {
    const pv_stage *stage;
    const pv_segments *segments;
    PV_ARRAY(size_t) members; // places in `segments`
    pv_box_tree tree;
} segment_index;

// The shorter a segment, the less its ends say of its direction. The limit keeps specks from meeting every line.
static pv_bounds bounds_of_line(const pv_stage *stage, const pv_vec3 ends[2])
{
    double length = pv_page_distance(ends[0], ends[1]) + stage->hair;
    pv_vec3 across = pv_vec3_make((ends[0].y - ends[1].y) / length, (ends[1].x - ends[0].x) / length, 0);
    pv_vec3 fixed = pv_vec3_make(-0.37 * stage->size, -0.61 * stage->size, 0);
    pv_vec3 foot = pv_scale(across, pv_dot(across, pv_sub(ends[0], fixed)));
    return bounds_of((pv_vec3[]){foot, foot}, 4 * pv_line_tolerance(stage) * fmin(stage->size / length, 1024));
}

static pv_bounds box_of_short(const void *context, size_t member)
{
    const segment_index *index = context;
    return bounds_of(index->segments->items[index->members.items[member]].ends, 0);
}

static pv_bounds box_of_long(const void *context, size_t member)
{
    const segment_index *index = context;
    return bounds_of_line(index->stage, index->segments->items[index->members.items[member]].ends);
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
    pv_share_of(along, range);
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

static bool cover_by(const segment_index *index, const pv_box_node *leaf, size_t place, pv_cover *cover)
{
    size_t other_place = index->members.items[leaf->item];
    const pv_segment *segment = &index->segments->items[place];
    const pv_segment *other = &index->segments->items[other_place];
    bool earlier = other->layer != segment->layer ? other->layer < segment->layer : other_place < place;
    double range[2];
    return !earlier || !find_overlap(segment->ends, other->ends, pv_line_tolerance(index->stage), range) ||
           pv_cover_stretch(cover, range[0], range[1]);
}

static bool cover_overlaps(const segment_index indexes[LENGTHS], size_t place, pv_cover *cover)
{
    const pv_stage *stage = indexes->stage;
    const pv_vec3 *ends = indexes->segments->items[place].ends;
    pv_box_node line = pv_box_around(bounds_of_line(stage, ends));
    pv_line_search state = pv_search_along(stage, ends, pv_line_tolerance(stage), 0, 0);
    const pv_box_node *leaf = NULL;
    bool done = true;
    for (uint32_t at = 0; done && !pv_is_covered(cover) && (leaf = pv_next_overlap(&indexes[LONG].tree, &line, &at));) {
        done = cover_by(&indexes[LONG], leaf, place, cover);
    }
    while (done && !pv_is_covered(cover) && (leaf = pv_next_leaf(&indexes[SHORT].tree, &state))) {
        done = cover_by(&indexes[SHORT], leaf, place, cover);
    }
    return done;
}

bool pv_drop_overlaps(pv_stage *stage, pv_segments *segments)
{
    segment_index indexes[LENGTHS] = {{.stage = stage, .segments = segments}, {.stage = stage, .segments = segments}};
    bool done = true;
    for (size_t i = 0; done && i < segments->count; i++) {
        const pv_segment *segment = &segments->items[i];
        segment_index *index = &indexes[pv_page_distance(segment->ends[0], segment->ends[1]) > stage->size / 128];
        done = segment->layer >= PV_LAYER_LINES || PV_PUSH(index->members, i);
    }
    for (segment_index *index = indexes; done && index < indexes + LENGTHS; index++) {
        done =
            pv_box_tree_build(&index->tree, index->members.count, index == indexes ? box_of_short : box_of_long, index);
    }
    pv_cover cover = {0};
    pv_segments kept = {0};
    for (size_t i = 0; done && i < segments->count; i++) {
        pv_uncover(&cover);
        done = pv_stage_goes_on(stage, i) &&
               (segments->items[i].layer >= PV_LAYER_LINES || cover_overlaps(indexes, i, &cover)) &&
               pv_add_stretches(&segments->items[i], &cover, pv_least_stretch(stage, segments->items[i].ends),
                                PV_LAYERS, &kept);
    }
    for (int length = 0; length < LENGTHS; length++) {
        free(indexes[length].members.items);
        free(indexes[length].tree.nodes);
    }
    free(cover.stretches.items);
    free(segments->items);
    *segments = kept;
    return done;
}
