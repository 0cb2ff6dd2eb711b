// Straight lines on the page: which stretches of one are covered, and which leaves of a tree it passes.

#pragma once

#include "base/sort.h"
#include "drawing/stage.h"

typedef struct {
    pv_vec3 ends[2];
    int32_t face;
    pv_layer layer;
} pv_segment;

typedef PV_ARRAY(pv_segment) pv_segments;

// What is covered of a segment that runs from 0 to 1: all but `from` to `to`, and the stretches between.
typedef struct {
    double from, to;
    pv_keyed_list stretches; // the keys of each one's start and end
} pv_cover;

// Lines closer than this on the page coincide, and what is left of a line must be longer.
static inline double pv_line_tolerance(const pv_stage *stage)
{
    return 0x1p-18 * stage->size;
}

static inline double pv_page_distance(pv_vec3 a, pv_vec3 b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

// That tolerance as a share of a segment.
static inline double pv_least_stretch(const pv_stage *stage, const pv_vec3 ends[2])
{
    return pv_line_tolerance(stage) / pv_page_distance(ends[0], ends[1]);
}

// What a segment shares with another whose ends lie so far along it. Nothing, unless range[0] < range[1].
static inline void pv_share_of(const double along[2], double range[2])
{
    int first = along[1] < along[0];
    range[0] = along[first] > 0 ? along[first] : 0;
    range[1] = along[!first] < 1 ? along[!first] : 1;
}

// Numbers from 0 up are in the order of their bits.
typedef union {
    double value;
    uint64_t key;
} pv_along;

static inline uint64_t pv_key_of(double along)
{
    return (pv_along){.value = fabs(along)}.key;
}

static inline double pv_along_of(uint64_t key)
{
    return (pv_along){.key = key}.value;
}

static inline void pv_uncover(pv_cover *cover)
{
    cover->from = 0;
    cover->to = 1;
    cover->stretches.count = 0;
}

static inline bool pv_is_bare(const pv_cover *cover)
{
    return cover->from == 0 && cover->to == 1 && cover->stretches.count == 0;
}

// It may also be so when this is false.
static inline bool pv_is_covered(const pv_cover *cover)
{
    return cover->from >= cover->to;
}

// False without memory.
static inline bool pv_cover_stretch(pv_cover *cover, double from, double to)
{
    if (from <= cover->from) {
        cover->from = to > cover->from ? to : cover->from;
    } else if (to >= cover->to) {
        cover->to = from < cover->to ? from : cover->to;
    } else {
        return PV_PUSH(cover->stretches, (pv_keyed){pv_key_of(from), pv_key_of(to)});
    }
    return true;
}

// Adds the open stretches, and the covered ones too unless their layer is PV_LAYERS. Those shorter than `least` go with
// their neighbours. False without memory.
bool pv_add_stretches(const pv_segment *whole, pv_cover *cover, double least, pv_layer covered_layer,
                      pv_segments *segments);

// Takes from the model's lines whatever a line of an earlier layer, or an earlier one of the same, draws too.
// False without memory, or when cancelled.
bool pv_drop_overlaps(pv_stage *stage, pv_segments *segments);

typedef struct {
    pv_box_node box;
    pv_cut line;
    uint32_t node;
} pv_line_search;

// For the leaves within `margin` of the segment on the page that reach between two nearnesses.
pv_line_search pv_search_along(const pv_stage *stage, const pv_vec3 ends[2], double margin, double farthest,
                               double nearest);

// NULL when there are no more.
static inline const pv_box_node *pv_next_leaf(const pv_box_tree *tree, pv_line_search *state)
{
    const pv_plane *line = &state->line.plane;
    while (state->node < tree->count) {
        const pv_box_node *node = &tree->nodes[state->node];
        bool meets = pv_boxes_overlap(node, &state->box) &&
                     pv_box_reach(node, line->normal.x, line->normal.y) >= line->offset - state->line.tolerance &&
                     pv_box_reach(node, -line->normal.x, -line->normal.y) >= -line->offset - state->line.tolerance;
        state->node = meets ? state->node + 1 : node->skip;
        if (meets && node->item != PV_BRANCH) {
            return node;
        }
    }
    return NULL;
}
