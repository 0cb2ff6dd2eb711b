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
// Short segments are found by their place on the page and their slant. Long ones may all cross each other there, so
// they are found by their line instead: by its nearest point to a fixed one beside the page. A short one says too
// little of its line to search by it. The long ones therefore go first, and leave a note for each short one that they
// cover.

enum { SHORT, LONG, LENGTHS };

typedef struct {
    const pv_stage *stage;
    const pv_segments *segments;
    PV_ARRAY(size_t) members; // places in `segments`
    pv_box_tree tree;
} segment_index;

// The shorter a segment, the less its ends say of its direction.
static pv_bounds bounds_of_line(const pv_stage *stage, const pv_vec3 ends[2])
{
    double length = pv_page_distance(ends[0], ends[1]);
    pv_vec3 across = pv_vec3_make((ends[0].y - ends[1].y) / length, (ends[1].x - ends[0].x) / length, 0);
    pv_vec3 fixed = pv_vec3_make(-0.37 * stage->size, -0.61 * stage->size, 0);
    pv_vec3 foot = pv_scale(across, pv_dot(across, pv_sub(ends[0], fixed)));
    return bounds_of((pv_vec3[]){foot, foot}, 4 * pv_line_tolerance(stage) * stage->size / length);
}

// The range of the cosine of its angle with a slanting axis, were its ends moved by the tolerance.
static void find_slants(const pv_stage *stage, const pv_vec3 ends[2], double *least, double *most)
{
    double length = pv_page_distance(ends[0], ends[1]) + stage->hair;
    double cosine = fabs(0.8 * (ends[1].x - ends[0].x) + 0.6 * (ends[1].y - ends[0].y)) / length;
    double doubt = fmin(4 * pv_line_tolerance(stage) / length, 1);
    *least = cosine - doubt;
    *most = cosine + doubt;
}

static pv_bounds box_of_short(const void *context, size_t member)
{
    const segment_index *index = context;
    const pv_vec3 *ends = index->segments->items[index->members.items[member]].ends;
    pv_bounds bounds = bounds_of(ends, 0);
    find_slants(index->stage, ends, &bounds.low.z, &bounds.high.z);
    return bounds;
}

static pv_bounds box_of_long(const void *context, size_t member)
{
    const segment_index *index = context;
    return bounds_of_line(index->stage, index->segments->items[index->members.items[member]].ends);
}

// Puts the members in the tree's order, so that each search finds in the cache what the last one read.
static bool build_index(segment_index *index, pv_bounds (*box_of)(const void *context, size_t member))
{
    size_t *places = calloc(index->members.count + 1, sizeof *places);
    if (!places || !pv_box_tree_build(&index->tree, index->members.count, box_of, index)) {
        free(places);
        return false;
    }
    uint32_t member = 0;
    for (pv_box_node *node = index->tree.nodes; node < index->tree.nodes + index->tree.count; node++) {
        if (node->item != PV_BRANCH) {
            places[member] = index->members.items[node->item];
            node->item = member++;
        }
    }
    free(index->members.items);
    index->members.items = places;
    index->members.capacity = member;
    return true;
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

typedef struct {
    pv_stage *stage;
    const pv_segments *segments;
    segment_index indexes[LENGTHS];
    pv_keyed_list notes; // a short member, and the place of an earlier long one that overlaps it
    pv_cover cover;
    pv_segments kept;
} sifting;

static bool is_earlier(const sifting *work, size_t a, size_t b)
{
    const pv_segment *items = work->segments->items;
    return items[a].layer != items[b].layer ? items[a].layer < items[b].layer : a < b;
}

static bool overlaps(const sifting *work, size_t a, size_t b, double range[2])
{
    const pv_segment *items = work->segments->items;
    return find_overlap(items[a].ends, items[b].ends, pv_line_tolerance(work->stage), range);
}

static bool cover_by(sifting *work, size_t place, size_t other)
{
    double range[2];
    return !is_earlier(work, other, place) || !overlaps(work, place, other, range) ||
           pv_cover_stretch(&work->cover, range[0], range[1]);
}

static bool cover_by_long(sifting *work, size_t place)
{
    const segment_index *index = &work->indexes[LONG];
    pv_box_node line = pv_box_around(bounds_of_line(work->stage, work->segments->items[place].ends));
    bool done = true;
    uint32_t at = 0;
    for (const pv_box_node *leaf;
         done && !pv_is_covered(&work->cover) && (leaf = pv_next_overlap(&index->tree, &line, &at));) {
        done = cover_by(work, place, index->members.items[leaf->item]);
    }
    return done;
}

static bool cover_by_short(sifting *work, size_t place, bool leaves_notes)
{
    const segment_index *index = &work->indexes[SHORT];
    const pv_vec3 *ends = work->segments->items[place].ends;
    double slants[2];
    find_slants(work->stage, ends, &slants[0], &slants[1]);
    pv_line_search state = pv_search_along(work->stage, ends, pv_line_tolerance(work->stage), slants[0], slants[1]);
    bool done = true;
    for (const pv_box_node *leaf;
         done && !pv_is_covered(&work->cover) && (leaf = pv_next_leaf(&index->tree, &state));) {
        size_t other = index->members.items[leaf->item];
        double range[2];
        done = leaves_notes && is_earlier(work, place, other)
                   ? !overlaps(work, other, place, range) || PV_PUSH(work->notes, (pv_keyed){leaf->item, place})
                   : cover_by(work, place, other);
    }
    return done;
}

// Keeps what is not covered, and clears the cover.
static bool keep_rest(sifting *work, size_t place)
{
    const pv_segment *segment = &work->segments->items[place];
    bool done =
        pv_add_stretches(segment, &work->cover, pv_least_stretch(work->stage, segment->ends), PV_LAYERS, &work->kept);
    pv_uncover(&work->cover);
    return done;
}

static bool sift_long(sifting *work)
{
    const segment_index *index = &work->indexes[LONG];
    bool done = true;
    for (size_t i = 0; done && i < index->members.count; i++) {
        size_t place = index->members.items[i];
        done = pv_stage_goes_on(work->stage, i) && cover_by_long(work, place) && cover_by_short(work, place, true) &&
               keep_rest(work, place);
    }
    return done;
}

static bool sift_short(sifting *work)
{
    const segment_index *index = &work->indexes[SHORT];
    bool done = pv_sort_keyed(&work->notes);
    for (size_t i = 0, note = 0; done && i < index->members.count; i++) {
        size_t place = index->members.items[i];
        for (; done && note < work->notes.count && work->notes.items[note].key == i; note++) {
            done = cover_by(work, place, work->notes.items[note].value);
        }
        done = done && pv_stage_goes_on(work->stage, i) && cover_by_short(work, place, false) && keep_rest(work, place);
    }
    return done;
}

bool pv_drop_overlaps(pv_stage *stage, pv_segments *segments)
{
    sifting work = {.stage = stage, .segments = segments};
    pv_uncover(&work.cover);
    bool done = true;
    for (size_t i = 0; done && i < segments->count; i++) {
        const pv_segment *segment = &segments->items[i];
        segment_index *index = &work.indexes[pv_page_distance(segment->ends[0], segment->ends[1]) > stage->size / 128];
        done = segment->layer >= PV_LAYER_LINES ? keep_rest(&work, i) : PV_PUSH(index->members, i);
    }
    for (int length = 0; done && length < LENGTHS; length++) {
        segment_index *index = &work.indexes[length];
        index->stage = stage;
        index->segments = segments;
        done = build_index(index, length == SHORT ? box_of_short : box_of_long);
    }
    done = done && sift_long(&work) && sift_short(&work);
    for (int length = 0; length < LENGTHS; length++) {
        free(work.indexes[length].members.items);
        free(work.indexes[length].tree.nodes);
    }
    free(work.notes.items);
    free(work.cover.stretches.items);
    free(segments->items);
    *segments = work.kept;
    return done;
}
