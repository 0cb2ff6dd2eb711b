// The faces' own planes alone would turn a convex mesh into a list, since each has all the others behind it. So in a
// long list other planes compete with them: planes across the axes, and walls that stand on a fragment's longest edge,
// which part the slivers of a slanting cylinder. Each is tried on a sample, and the one that cuts the fewest fragments
// for the number that it sets apart wins.

#include "bsp/choose.h"

#include "base/random.h"

enum { SHORT_LIST = 64, SAMPLE = 128, OWN_TRIES = 16, SHORT_LIST_TRIES = 32, CORNER_TRIES = 6 };

typedef struct {
    const pv_bsp_cell *cell;
    size_t stride;     // between the fragments of the sample
    double usual_cost; // of a node, in cuts: the higher, the more that balance counts
    pv_divider best;
    double least_cost;
    bool cuts_none;
} contest;

static void try_divider(contest *state, pv_divider divider)
{
    const pv_bsp_cell *cell = state->cell;
    pv_cut cut = {divider.plane, PV_BSP_TOLERANCE, 0};
    size_t counts[4] = {0};
    // With this many cuts, not even a division into halves would win.
    double hopeless = state->least_cost * (double)cell->count / (double)(2 * state->stride);
    for (size_t i = 0; i < cell->count; i += state->stride) {
        counts[pv_side_of(cell->corners + cell->list[i].first, cell->list[i].count, &cut)]++;
        if ((double)counts[PV_SIDE_BOTH] > hopeless) {
            return;
        }
    }
    size_t fewer = counts[PV_SIDE_FRONT] < counts[PV_SIDE_BACK] ? counts[PV_SIDE_FRONT] : counts[PV_SIDE_BACK];
    double cost = ((double)counts[PV_SIDE_BOTH] + state->usual_cost) / ((double)(fewer + counts[PV_SIDE_ON]) + 0.01);
    if (cost < state->least_cost && (fewer > 0 || divider.owner != PV_NO_OWNER)) {
        state->least_cost = cost;
        state->best = divider;
        state->cuts_none = counts[PV_SIDE_BOTH] == 0;
    }
}

static void try_wall(contest *state, const pv_fragment *fragment)
{
    const pv_clip_corner *corners = state->cell->corners + fragment->first;
    pv_vec3 longest = {{0, 0, 0}};
    pv_vec3 start = corners[0].at;
    for (uint32_t i = 0; i < fragment->count; i++) {
        pv_vec3 edge = pv_sub(corners[(i + 1) % fragment->count].at, corners[i].at);
        if (pv_dot(edge, edge) > pv_dot(longest, longest)) {
            longest = edge;
            start = corners[i].at;
        }
    }
    pv_vec3 normal = pv_direction_of(pv_cross(state->cell->planes[fragment->facet].normal, longest));
    if (pv_vec3_is_finite(normal)) {
        try_divider(state, (pv_divider){{normal, pv_dot(normal, start)}, PV_NO_OWNER});
    }
}

static void try_other_planes(contest *state)
{
    const pv_bsp_cell *cell = state->cell;
    uint64_t seed = cell->count;
    for (int i = 0; i < 4 * CORNER_TRIES; i++) {
        const pv_fragment *fragment = &cell->list[pv_random_below(&seed, cell->count)];
        int axis = i % 4;
        if (axis == 3) {
            try_wall(state, fragment);
        } else {
            pv_divider divider = {.plane.offset = cell->corners[fragment->first].at.at[axis], .owner = PV_NO_OWNER};
            divider.plane.normal.at[axis] = 1;
            try_divider(state, divider);
        }
    }
}

pv_divider pv_bsp_choose(const pv_bsp_cell *cell)
{
    bool is_short = cell->count <= SHORT_LIST;
    contest state = {.cell = cell,
                     .stride = cell->count / SAMPLE + 1,
                     .usual_cost = is_short ? 0.005 : 0.5,
                     .best = {cell->planes[cell->list[0].facet], 0},
                     .least_cost = INFINITY};
    if (!is_short) {
        try_other_planes(&state);
    }
    size_t most = is_short ? SHORT_LIST_TRIES : OWN_TRIES;
    size_t tries = cell->count < most ? cell->count : most;
    for (size_t i = 0; cell->count > 1 && i < tries && !(is_short && state.cuts_none); i++) {
        size_t owner = (2 * i + 1) * cell->count / (2 * tries);
        try_divider(&state, (pv_divider){cell->planes[cell->list[owner].facet], owner});
    }
    return state.best;
}
