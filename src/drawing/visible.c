// A piece walks the tree until a sheet hides some of it. It is then cut along the sheet's edges, and each part outside
// goes on from that place in the tree with its own, smaller box.
//
// A piece in a crowd first meets the sheet that is closest in front of its middle. Among fins that neighbour hides
// nearly all of it, where the fins nearer the eye would each shave off a strip.

#include "drawing/visible.h"

#include "drawing/crowd.h"

// A piece this many times the size of a sheet is halved first, or the sheet's edges would cut long splinters.
static const float MOST_SIZE_RATIO = 6;

static const uint64_t FIRST_CUT = PV_FIRST_MADE_LINE | UINT64_C(1) << 62;

enum { PIECES_A_PAYMENT = 1024, SHEET_CUTS = 4 };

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
    pv_piece behind = *piece;
    behind.first = corners->count;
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

// In front of it, `other` is the nearer.
static pv_cut depth_cut(const pv_layout *own, const pv_slope *other, double error)
{
    return (pv_cut){{{{other->dx - own->slope.dx, other->dy - own->slope.dy, 0}}, own->slope.base - other->base},
                    own->error + error,
                    0};
}

// What a sheet or a shield hides is in front of all these cuts. Only those that cross the piece are listed.
typedef struct {
    pv_cut items[PV_SHIELD_CORNERS + 1];
    int count;
} cut_list;

// False when it leaves nothing of the piece hidden.
static bool add_cut(cut_list *cuts, const pv_clip_corner *corners, size_t count, pv_cut cut)
{
    pv_side side = pv_side_of(corners, count, &cut);
    cuts->items[cuts->count] = cut;
    cuts->count += side == PV_SIDE_BOTH;
    return side & PV_SIDE_FRONT;
}

typedef double real_pair __attribute__((vector_size(16)));
typedef int64_t mask_pair __attribute__((vector_size(16)));

// As pv_side_of, for one point and two cuts of the page.
static inline void note_sides(const pv_cut cuts[2], pv_vec3 point, mask_pair *front, mask_pair *back)
{
    real_pair heights = (real_pair){cuts[0].plane.normal.x, cuts[1].plane.normal.x} * point.x +
                        (real_pair){cuts[0].plane.normal.y, cuts[1].plane.normal.y} * point.y -
                        (real_pair){cuts[0].plane.offset, cuts[1].plane.offset};
    real_pair tolerances = {cuts[0].tolerance, cuts[1].tolerance};
    *front |= (mask_pair)(heights > tolerances);
    *back |= (mask_pair)(heights < -tolerances);
}

static bool find_sheet_cuts(const pv_stage *stage, const pv_clip_corner *corners, size_t count, const pv_layout *own,
                            const pv_sheet *sheet, cut_list *cuts)
{
    const pv_layout *other = &sheet->layout;
    if (other->facet == own->facet || pv_stage_is_translucent(stage, other->facet)) {
        return false;
    }
    const pv_cut all[SHEET_CUTS] = {pv_stage_cut(stage, sheet->corners[2], sheet->corners[0]),
                                    pv_stage_cut(stage, sheet->corners[0], sheet->corners[1]),
                                    pv_stage_cut(stage, sheet->corners[1], sheet->corners[2]),
                                    depth_cut(own, &other->slope, other->error)};
    // Most sheets hide nothing, for a reason that no branch would foresee. So all four cuts are tried at once.
    mask_pair front[2] = {0};
    mask_pair back[2] = {0};
    for (const pv_clip_corner *corner = corners; corner < corners + count; corner++) {
        note_sides(all, corner->at, &front[0], &back[0]);
        note_sides(all + 2, corner->at, &front[1], &back[1]);
    }
    int64_t nearer = front[1][1] | (~back[1][1] & (other->facet < own->facet));
    if (!(front[0][0] & front[0][1] & front[1][0] & nearer)) {
        return false;
    }
    cuts->count = 0;
    for (int i = 0; i < SHEET_CUTS; i++) {
        cuts->items[cuts->count] = all[i];
        cuts->count += back[i / 2][i % 2] != 0;
    }
    return true;
}

static bool find_shield_cuts(const pv_stage *stage, const pv_clip_corner *corners, size_t count, const pv_layout *own,
                             const pv_shield *shield, cut_list *cuts)
{
    cuts->count = 0;
    bool hides = !shield->lines_only && add_cut(cuts, corners, count, depth_cut(own, &shield->slope, 0));
    for (int i = 0; hides && i < shield->count; i++) {
        hides = add_cut(cuts, corners, count, pv_shield_edge(stage, shield, i));
    }
    return hides;
}

// Takes away what is in front of all the cuts, and sends the rest to wait. If that is nothing, it all stays as it was.
static outcome cut_away(pv_cutter *cutter, pv_piece piece, const cut_list *cuts)
{
    size_t corner_count = cutter->corners.count;
    size_t waiting_count = cutter->waiting.count;
    for (int i = 0; i < cuts->count; i++) {
        pv_side side = pv_side_of(cutter->corners.items + piece.first, piece.count, &cuts->items[i]);
        if (!(side & PV_SIDE_FRONT)) {
            cutter->corners.count = corner_count;
            cutter->waiting.count = waiting_count;
            return UNTOUCHED;
        }
        if (side == PV_SIDE_BOTH && !split(cutter, &piece, cuts->items[i])) {
            return FAILED;
        }
    }
    return REPLACED;
}

// The same for cuts that come from `piece.node`. What is left goes on from `rest`.
static outcome subtract(pv_cutter *cutter, pv_piece piece, const pv_box_node *box, const cut_list *cuts, pv_piece rest)
{
    const pv_stage *stage = cutter->stage;
    size_t corner_count = cutter->corners.count;
    size_t waiting_count = cutter->waiting.count;
    outcome result = cut_away(cutter, rest, cuts);
    if (result != REPLACED ||
        pv_box_size(box) <= MOST_SIZE_RATIO * pv_box_size(&stage->tree.nodes[piece.node]) + 0x1p-16 * stage->size) {
        return result;
    }
    cutter->corners.count = corner_count;
    cutter->waiting.count = waiting_count;
    return halve(cutter, piece, box);
}

static outcome meet_closest(pv_cutter *cutter, pv_piece piece, const pv_layout *own)
{
    const pv_clip_corner *corners = cutter->corners.items + piece.first;
    pv_vec3 middle = pv_vec3_make(0, 0, own->error);
    for (uint32_t i = 0; i < piece.count; i++) {
        middle = pv_add(middle, pv_scale(corners[i].at, 1.0 / piece.count));
    }
    const pv_sheet *sheet = pv_closest_in_crowd(cutter->stage, cutter->home, middle);
    cut_list cuts;
    return sheet && find_sheet_cuts(cutter->stage, corners, piece.count, own, sheet, &cuts)
               ? cut_away(cutter, piece, &cuts)
               : UNTOUCHED;
}

// Moves the piece on, as does meet_crowd.
static outcome meet_sheet(pv_cutter *cutter, pv_piece *piece, const pv_box_node *box, const pv_layout *own)
{
    const pv_stage *stage = cutter->stage;
    const pv_sheet *sheet = &stage->sheets.items[stage->tree.nodes[piece->node].item];
    cut_list cuts;
    if (!find_sheet_cuts(stage, cutter->corners.items + piece->first, piece->count, own, sheet, &cuts)) {
        piece->node++;
        return UNTOUCHED;
    }
    if (pv_cutter_sets_aside(cutter, sheet->layout.facet)) {
        piece->doubts++;
        return PV_PUSH(cutter->doubts, stage->tree.nodes[piece->node++].item) ? UNTOUCHED : FAILED;
    }
    if (cuts.count == 0) {
        cutter->last_cover = sheet;
        return REPLACED;
    }
    pv_piece here = *piece;
    piece->node++;
    return subtract(cutter, here, box, &cuts, *piece);
}

static outcome meet_shields(pv_cutter *cutter, pv_piece piece, const pv_box_node *box, const pv_layout *own,
                            const pv_shields *shields)
{
    outcome result = UNTOUCHED;
    for (; result == UNTOUCHED && piece.shield < shields->count; piece.shield++) {
        cut_list cuts;
        if (find_shield_cuts(cutter->stage, cutter->corners.items + piece.first, piece.count, own,
                             &shields->items[piece.shield], &cuts)) {
            pv_piece rest = piece;
            rest.shield++;
            result = subtract(cutter, piece, box, &cuts, rest);
        }
    }
    return result;
}

// The next leaf or crowd from `piece->node` on that may hide some of the piece, or NULL.
static const pv_box_node *find_node(const pv_cutter *cutter, pv_piece *piece, const pv_box_node *box,
                                    const pv_layout *own)
{
    const pv_stage *stage = cutter->stage;
    const pv_clip_corner *corners = cutter->corners.items + piece->first;
    float small = pv_box_size(box) / 4;
    for (uint32_t at = piece->node; at < stage->tree.count;) {
        const pv_box_node *node = &stage->tree.nodes[at];
        if (!pv_box_may_hide(node, box)) {
            at = node->skip;
        } else if (node->item != PV_BRANCH) {
            piece->node = at;
            return node;
        } else {
            at = pv_box_size(node) < small && passes_by(stage, corners, piece->count, own, node) ? node->skip : at + 1;
        }
    }
    piece->node = stage->tree.count;
    return NULL;
}

static outcome meet_crowd(pv_cutter *cutter, pv_piece *piece, const pv_box_node *box, const pv_layout *own)
{
    const pv_stage *stage = cutter->stage;
    const pv_box_node *node = &stage->tree.nodes[piece->node];
    const pv_crowd *crowd = pv_crowd_at(stage, node);
    outcome result = UNTOUCHED;
    if (!pv_crowd_is_flat_with(stage, crowd, own->facet) &&
        pv_crowd_meets(stage, crowd, cutter->corners.items + piece->first, piece->count, 2 * own->error, INFINITY)) {
        result = meet_shields(cutter, *piece, box, own, &crowd->shields);
        piece->node++;
    } else {
        piece->node = node->skip;
    }
    piece->shield = 0;
    return result;
}

static outcome meet_sheets(pv_cutter *cutter, pv_piece piece, const pv_layout *own)
{
    pv_box_node box = box_of_piece(cutter->corners.items + piece.first, piece.count, own->error);
    // Only after 0, 1, 2, 4... cuts, since it may be of no help.
    bool looks_ahead = cutter->home != PV_BRANCH && (piece.cuts & (piece.cuts - 1)) == 0;
    piece.cuts++;
    outcome result = looks_ahead ? meet_closest(cutter, piece, own) : UNTOUCHED;
    while (result == UNTOUCHED && piece.node < cutter->stage->tree.count) {
        uint32_t resumed = piece.node;
        const pv_box_node *node = find_node(cutter, &piece, &box, own);
        piece.shield = piece.node == resumed ? piece.shield : 0;
        if (node && node->item < PV_FIRST_STOP) {
            result = meet_sheet(cutter, &piece, &box, own);
        } else if (node) {
            result = meet_crowd(cutter, &piece, &box, own);
        }
    }
    return result;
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

// Notes the averted sheets that do hide some of a piece that nothing else hides. False without memory.
static bool settle_doubts(pv_cutter *cutter, pv_piece piece, const pv_layout *own)
{
    pv_stage *stage = cutter->stage;
    size_t corner_count = cutter->corners.count;
    size_t waiting_count = cutter->waiting.count;
    for (size_t i = 0; !cutter->repairs && i < cutter->doubts.count; i++) {
        const pv_sheet *sheet = &stage->sheets.items[cutter->doubts.items[i]];
        cut_list cuts;
        outcome result = find_sheet_cuts(stage, cutter->corners.items + piece.first, piece.count, own, sheet, &cuts)
                             ? cut_away(cutter, piece, &cuts)
                             : UNTOUCHED;
        cutter->corners.count = corner_count;
        cutter->waiting.count = waiting_count;
        if (result == FAILED) {
            return false;
        }
        if (result == REPLACED) {
            atomic_store_explicit(&stage->averted[sheet->layout.facet], PV_AVERTED_BUT_SEEN, memory_order_relaxed);
            cutter->spoiled = true;
        }
    }
    return true;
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
    cut_list cuts;
    if (cutter->last_cover && cutter->corners.count > 0 &&
        find_sheet_cuts(cutter->stage, cutter->corners.items, cutter->corners.count, &own, cutter->last_cover, &cuts) &&
        cuts.count == 0) {
        return true;
    }
    cutter->home = visible_only && cutter->stage->homes ? cutter->stage->homes[facet] : PV_BRANCH;
    pv_piece piece = {.count = (uint32_t)cutter->corners.count, .node = visible_only ? 0 : cutter->stage->tree.count};
    while (piece.count > 0) {
        // Pieces wait in the order of their corners, so all that lie beyond this one's are done with.
        cutter->corners.count = piece.first + piece.count;
        cutter->doubts.count = piece.doubts;
        outcome result = meet_sheets(cutter, piece, &own);
        if (result == FAILED || (result == UNTOUCHED && !(settle_doubts(cutter, piece, &own) && keep(cutter, piece))) ||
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
    free(cutter->doubts.items);
    pv_loops_release(&cutter->loops);
    return pay(cutter);
}
