// A piece walks the tree until a sheet hides some of it. It is then cut along the sheet's edges, and each part outside
// goes on from that place in the tree with its own, smaller box.

#include "drawing/visible.h"

// A piece this many times the size of a sheet is halved first, or the sheet's edges would cut long splinters.
static const float MOST_SIZE_RATIO = 6;

static const uint64_t FIRST_CUT = PV_FIRST_MADE_LINE | UINT64_C(1) << 62;

enum { PIECES_A_PAYMENT = 1024 };

typedef enum { UNTOUCHED, REPLACED, FAILED } outcome;

static pv_box_node box_of_piece(const pv_clip_corner *corners, size_t count, double error)
{
    pv_bounds bounds = pv_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        pv_bounds_add(&bounds, corners[i].at);
    }
    bounds.low.z -= error;
    return pv_box_around(bounds);
}

// A closer look, which pays when the node is much smaller than the piece.
static bool passes_by(const pv_stage *stage, const pv_clip_corner *corners, size_t count, const pv_layout *own,
                      const pv_box_node *node)
{
    if (node->high[2] < own->slope.base - pv_box_reach(node, -own->slope.dx, -own->slope.dy) - own->error) {
        return true;
    }
    for (size_t i = 0, before = count - 1; i < count; before = i++) {
        pv_cut edge = pv_stage_cut(stage, pv_drop_axis(&corners[before].at, 2), pv_drop_axis(&corners[i].at, 2));
        // The direction of a very short edge is mostly rounding.
        bool trusted = pv_sum_norm(edge.plane.normal) > 0x1p-16 * stage->size;
        if (trusted &&
            pv_box_reach(node, edge.plane.normal.x, edge.plane.normal.y) < edge.plane.offset - edge.tolerance) {
            return true;
        }
    }
    return false;
}

// Sends what is behind the cut to wait, and leaves `piece` as what is in front.
static bool split(pv_cutter *cutter, pv_piece *piece, pv_cut cut)
{
    pv_clip_corners *corners = &cutter->corners;
    cut.line = FIRST_CUT + cutter->cuts_made++;
    pv_piece behind = {corners->count, 0, piece->node};
    behind.count = pv_clip_append(corners, corners, piece->first, piece->count, pv_cut_reversed(cut));
    size_t first = corners->count;
    piece->count = pv_clip_append(corners, corners, piece->first, piece->count, cut);
    piece->first = first;
    return behind.count && piece->count && PV_PUSH(cutter->waiting, behind);
}

static outcome halve(pv_cutter *cutter, pv_piece piece, const pv_box_node *box)
{
    int axis = box->high[1] - box->low[1] > box->high[0] - box->low[0];
    pv_cut cut = {.plane.offset = ((double)box->low[axis] + box->high[axis]) / 2, .tolerance = cutter->stage->hair};
    cut.plane.normal.at[axis] = 1;
    if (pv_side_of(cutter->corners.items + piece.first, piece.count, &cut) != PV_SIDE_BOTH) {
        return UNTOUCHED;
    }
    return split(cutter, &piece, cut) && PV_PUSH(cutter->waiting, piece) ? REPLACED : FAILED;
}

// The sheet hides what is in front of all the cuts. Returns how many of them cross the piece, or -1 when it hides none.
static int find_cuts(const pv_stage *stage, const pv_clip_corner *corners, size_t count, const pv_layout *own,
                     const pv_sheet *sheet, pv_cut cuts[4])
{
    const pv_layout *other = &sheet->layout;
    pv_cut nearer = {
        {{{other->slope.dx - own->slope.dx, other->slope.dy - own->slope.dy, 0}}, own->slope.base - other->slope.base},
        own->error + other->error,
        0};
    pv_side depth_side = pv_side_of(corners, count, &nearer);
    if (depth_side == PV_SIDE_BACK || (depth_side == PV_SIDE_ON && other->facet > own->facet)) {
        return -1;
    }
    int crossing = 0;
    for (int i = 0, before = 2; i < 3; before = i++) {
        cuts[crossing] = pv_stage_cut(stage, sheet->corners[before], sheet->corners[i]);
        pv_side side = pv_side_of(corners, count, &cuts[crossing]);
        if (!(side & PV_SIDE_FRONT)) {
            return -1;
        }
        crossing += side == PV_SIDE_BOTH;
    }
    cuts[crossing] = nearer;
    return crossing + (depth_side == PV_SIDE_BOTH);
}

// `piece.node` is the sheet's leaf.
static outcome subtract(pv_cutter *cutter, pv_piece piece, const pv_box_node *box, const pv_layout *own)
{
    const pv_stage *stage = cutter->stage;
    const pv_box_node *leaf = &stage->tree.nodes[piece.node];
    const pv_sheet *sheet = &stage->sheets.items[leaf->item];
    if (sheet->layout.facet == own->facet || pv_stage_is_translucent(stage, sheet->layout.facet)) {
        return UNTOUCHED;
    }
    pv_cut cuts[4];
    int cut_count = find_cuts(stage, cutter->corners.items + piece.first, piece.count, own, sheet, cuts);
    size_t corner_count = cutter->corners.count;
    size_t waiting_count = cutter->waiting.count;
    pv_piece hidden = {piece.first, piece.count, piece.node + 1};
    bool hides = cut_count >= 0;
    for (int i = 0; hides && i < cut_count; i++) {
        pv_side side = pv_side_of(cutter->corners.items + hidden.first, hidden.count, &cuts[i]);
        hides = side & PV_SIDE_FRONT;
        if (side == PV_SIDE_BOTH && !split(cutter, &hidden, cuts[i])) {
            return FAILED;
        }
    }
    bool too_large = hides && pv_box_size(box) > MOST_SIZE_RATIO * pv_box_size(leaf) + 0x1p-16 * stage->size;
    if (hides && !too_large) {
        return REPLACED;
    }
    cutter->corners.count = corner_count;
    cutter->waiting.count = waiting_count;
    return too_large ? halve(cutter, piece, box) : UNTOUCHED;
}

static outcome meet_sheets(pv_cutter *cutter, pv_piece piece, const pv_layout *own)
{
    const pv_stage *stage = cutter->stage;
    pv_box_node box = box_of_piece(cutter->corners.items + piece.first, piece.count, own->error);
    float small = pv_box_size(&box) / 4;
    while (piece.node < stage->tree.count) {
        const pv_box_node *node = &stage->tree.nodes[piece.node];
        if (!pv_box_may_hide(node, &box) ||
            (node->item == PV_BRANCH && pv_box_size(node) < small &&
             passes_by(stage, cutter->corners.items + piece.first, piece.count, own, node))) {
            piece.node = node->skip;
            continue;
        }
        outcome result = node->item == PV_BRANCH ? UNTOUCHED : subtract(cutter, piece, &box, own);
        if (result != UNTOUCHED) {
            return result;
        }
        piece.node++;
    }
    return UNTOUCHED;
}

static bool pay(pv_cutter *cutter)
{
    size_t pieces = cutter->unpaid;
    cutter->unpaid = 0;
    return pv_stage_spend(cutter->stage, pieces);
}

static pv_grid_point snap(pv_vec3 point, double per_step)
{
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): nothing on the page is negative
    return (pv_grid_point){(int32_t)(point.x * per_step + 0.5), (int32_t)(point.y * per_step + 0.5)};
}

static bool keep(pv_cutter *cutter, pv_piece piece)
{
    const pv_clip_corner *corners = cutter->corners.items + piece.first;
    double per_step = 1 / pv_grid_step(cutter->stage);
    for (size_t i = 0, before = piece.count - 1; i < piece.count; before = i++) {
        if (!pv_loops_add(&cutter->loops, snap(corners[before].at, per_step), snap(corners[i].at, per_step),
                          corners[before].line)) {
            return false;
        }
    }
    cutter->unpaid++;
    return true;
}

bool pv_cutter_add(pv_cutter *cutter, uint32_t facet, bool visible_only)
{
    pv_layout own;
    if (!pv_stage_lay_out(cutter->stage, facet, &cutter->corners, &own)) {
        return false;
    }
    pv_piece piece = {0, (uint32_t)cutter->corners.count, visible_only ? 0 : cutter->stage->tree.count};
    while (piece.count > 0) {
        // Pieces wait in the order of their corners, so all that lie beyond this one's are done with.
        cutter->corners.count = piece.first + piece.count;
        outcome result = meet_sheets(cutter, piece, &own);
        if (result == FAILED || (result == UNTOUCHED && !keep(cutter, piece)) ||
            (++cutter->pieces_met % PIECES_A_PAYMENT == 0 && !pay(cutter))) {
            return false;
        }
        if (result == UNTOUCHED && cutter->stage->seen) {
            atomic_store_explicit(&cutter->stage->seen[facet], true, memory_order_relaxed);
        }
        piece = cutter->waiting.count ? cutter->waiting.items[--cutter->waiting.count] : (pv_piece){0};
    }
    return true;
}

bool pv_cutter_finish(pv_cutter *cutter)
{
    free(cutter->corners.items);
    free(cutter->waiting.items);
    pv_loops_release(&cutter->loops);
    return pay(cutter);
}
