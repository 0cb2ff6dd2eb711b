// A sheet hides one interval of a segment: inside its three edges and behind its plane. Sheets are grown by a hair, so
// a line behind the edge that two of them share stays hidden.

#include "drawing/hide.h"

#include "drawing/crowd.h"
#include "drawing/solids.h"

enum { GROWTH = 4 }; // hairs

// Narrows `range` to where a height that runs from `start` at 0 to `end` at 1 is not negative.
static bool narrow(double range[2], double start, double end)
{
    if (start < 0 && end < 0) {
        return false;
    }
    if (start < 0 || end < 0) {
        double zero = start / (start - end);
        range[0] = start < 0 && zero > range[0] ? zero : range[0];
        range[1] = end < 0 && zero < range[1] ? zero : range[1];
    }
    return range[0] <= range[1];
}

// Narrows `range` to where the segment is in front of the edge, once that has moved back by `hairs`.
static bool narrow_to_edge(double range[2], const pv_vec3 ends[2], pv_cut edge, double hairs)
{
    return narrow(range, pv_plane_height(&edge.plane, ends[0]) + hairs * edge.tolerance,
                  pv_plane_height(&edge.plane, ends[1]) + hairs * edge.tolerance);
}

// Likewise to where it is more than `depth` behind the plane.
static bool narrow_to_behind(double range[2], const pv_vec3 ends[2], const pv_slope *slope, double depth)
{
    return narrow(range, pv_slope_at(slope, ends[0]) - ends[0].z - depth,
                  pv_slope_at(slope, ends[1]) - ends[1].z - depth);
}

// Where the segment is within the sheet, once that is grown by `hairs`.
static bool find_within(const pv_stage *stage, const pv_vec3 ends[2], const pv_sheet *sheet, double hairs,
                        double range[2])
{
    range[0] = 0;
    range[1] = 1;
    for (int i = 0, before = 2; i < 3; before = i++) {
        if (!narrow_to_edge(range, ends, pv_stage_cut(stage, sheet->corners[before], sheet->corners[i]), hairs)) {
            return false;
        }
    }
    return true;
}

// Narrows `range` to where the segment is within the hull, and no more than `before` in front of the crowd.
static bool narrow_to_crowd(const pv_stage *stage, const pv_vec3 ends[2], const pv_crowd *crowd, double hairs,
                            double before, double range[2])
{
    bool meets = narrow_to_behind(range, ends, &crowd->front, -before);
    for (int i = 0; meets && i < crowd->hull.count; i++) {
        meets = narrow_to_edge(range, ends, pv_crowd_edge(stage, crowd, i), hairs);
    }
    return meets;
}

static double depth_behind(const pv_layout *layout, pv_vec3 point)
{
    return pv_slope_at(&layout->slope, point) - point.z;
}

static bool find_hidden(const pv_stage *stage, const pv_vec3 ends[2], pv_owners owners, const pv_sheet *sheet,
                        double range[2])
{
    const pv_layout *layout = &sheet->layout;
    double behind[2] = {depth_behind(layout, ends[0]), depth_behind(layout, ends[1])};
    if (layout->facet == owners.facets[0] || layout->facet == owners.facets[1] ||
        (behind[0] <= layout->error && behind[1] <= layout->error) || !find_within(stage, ends, sheet, GROWTH, range)) {
        return false;
    }
    pv_vec3 deepest = pv_lerp(ends[0], ends[1], range[behind[1] > behind[0]]);
    return depth_behind(layout, deepest) > pv_clearance(stage, layout, deepest.z) &&
           narrow(range, behind[0], behind[1]);
}

// Covers what the crowd's shields hide, and sets `*settled` if that leaves its sheets nothing to add.
static bool hide_behind_crowd(pv_pencil *pencil, const pv_vec3 ends[2], const pv_crowd *crowd, bool *settled)
{
    const pv_stage *stage = pencil->stage;
    // All the slivers of a fan touch the end of a spoke. What they might hide of it there is too short to count.
    double tip = pv_least_stretch(stage, ends) / 2;
    tip = tip < 0.125 ? tip : 0;
    double open[2] = {fmax(pencil->cover.from, tip), fmin(pencil->cover.to, 1 - tip)};
    *settled = !narrow_to_crowd(stage, ends, crowd, GROWTH, 0, open);
    for (const pv_shield *shield = crowd->shields.items;
         !*settled && shield < crowd->shields.items + crowd->shields.count; shield++) {
        double range[2] = {0, 1};
        bool hides = narrow_to_behind(range, ends, &shield->slope, shield->clearance);
        for (int i = 0; hides && i < shield->count; i++) {
            hides = narrow_to_edge(range, ends, pv_shield_edge(stage, shield, i), GROWTH);
        }
        if (hides && !pv_cover_stretch(&pencil->cover, range[0], range[1])) {
            return false;
        }
        open[0] = hides && range[0] <= open[0] ? fmax(open[0], range[1]) : open[0];
        open[1] = hides && range[1] >= open[1] ? fmin(open[1], range[0]) : open[1];
        *settled = hides && open[0] >= open[1];
    }
    return true;
}

static bool hide(pv_pencil *pencil, const pv_vec3 ends[2], pv_owners owners)
{
    const pv_stage *stage = pencil->stage;
    pv_cover *cover = &pencil->cover;
    pv_uncover(cover);
    double range[2];
    if (pencil->last_cover && find_hidden(stage, ends, owners, pencil->last_cover, range) && range[0] == 0 &&
        range[1] == 1) {
        return pv_cover_stretch(cover, 0, 1);
    }
    pv_line_search state = pv_search_along(stage, ends, GROWTH * stage->hair, ends[ends[1].z < ends[0].z].z, INFINITY);
    bool done = true;
    for (const pv_box_node *node; done && !pv_is_covered(cover) && (node = pv_next_leaf(&stage->tree, &state));) {
        const pv_crowd *crowd = pv_crowd_at(stage, node);
        if (crowd) {
            bool settled = owners.facets[0] != UINT32_MAX && pv_crowd_is_flat_with(stage, crowd, owners.facets[0]);
            done = settled || hide_behind_crowd(pencil, ends, crowd, &settled);
            state.node = settled ? node->skip : state.node;
            continue;
        }
        const pv_sheet *sheet = &stage->sheets.items[node->item];
        // Whatever is behind the unseen side of a solid is behind its near side too.
        if (pv_aversion_of(stage, sheet->layout.facet) != PV_AVERTED &&
            find_hidden(stage, ends, owners, sheet, range)) {
            done = pv_cover_stretch(cover, range[0], range[1]);
            pencil->last_cover = pv_is_covered(cover) ? sheet : pencil->last_cover;
        }
    }
    return done;
}

static bool may_touch_crowd(const pv_stage *stage, const pv_vec3 ends[2], const pv_crowd *crowd, double hairs)
{
    double range[2] = {0, 1};
    double room = 2 * crowd->clearance;
    return narrow(range, ends[0].z - pv_slope_at(&crowd->back, ends[0]) + room,
                  ends[1].z - pv_slope_at(&crowd->back, ends[1]) + room) &&
           narrow_to_crowd(stage, ends, crowd, hairs, room, range);
}

// More than any clearance, but that of a sheet seen nearly edge on.
static double room_at(const pv_stage *stage, double nearness)
{
    return 0x1p-16 * (stage->view.perspective ? nearness * (1 + nearness) : 1);
}

static bool find_contacts(pv_pencil *pencil, const pv_vec3 ends[2])
{
    const pv_stage *stage = pencil->stage;
    double margin = pv_line_tolerance(stage) / 4;
    double farthest = ends[ends[1].z < ends[0].z].z;
    double nearest = ends[ends[1].z > ends[0].z].z;
    pv_line_search state =
        pv_search_along(stage, ends, margin, farthest - room_at(stage, farthest), nearest + room_at(stage, nearest));
    pencil->contacts.count = 0;
    for (const pv_box_node *leaf; (leaf = pv_next_leaf(&stage->tree, &state));) {
        const pv_crowd *crowd = pv_crowd_at(stage, leaf);
        if (crowd) {
            state.node = may_touch_crowd(stage, ends, crowd, margin / stage->hair) ? state.node : leaf->skip;
            continue;
        }
        const pv_sheet *sheet = &stage->sheets.items[leaf->item];
        double range[2];
        if (!find_within(stage, ends, sheet, margin / stage->hair, range)) {
            continue;
        }
        bool touches = true;
        for (int i = 0; i < 2; i++) {
            pv_vec3 point = pv_lerp(ends[0], ends[1], range[i]);
            touches =
                touches && fabs(depth_behind(&sheet->layout, point)) <= pv_clearance(stage, &sheet->layout, point.z);
        }
        pv_clip_corner corners[3];
        for (int i = 0; i < 3; i++) {
            corners[i].at = pv_on_page(sheet->corners[i]);
        }
        if (touches && !PV_PUSH(pencil->contacts,
                                (pv_contact){range[0], range[1], sheet, pv_side_of(corners, 3, &state.line), 0})) {
            return false;
        }
    }
    return true;
}

// Replaces the segments from `first` on with what is left of them without their seams.
static bool drop_seams(pv_pencil *pencil, size_t first)
{
    pv_segments *segments = &pencil->segments;
    size_t end = segments->count;
    for (size_t i = first; i < end; i++) {
        pv_segment segment = segments->items[i];
        pv_uncover(&pencil->cover);
        if (!find_contacts(pencil, segment.ends) || !pv_cover_seams(pencil, segment.ends) ||
            !pv_add_stretches(&segment, &pencil->cover, pv_least_stretch(pencil->stage, segment.ends), PV_LAYERS,
                              segments)) {
            return false;
        }
    }
    for (size_t i = end; i < segments->count; i++) {
        segments->items[first++] = segments->items[i];
    }
    segments->count = first;
    return true;
}

bool pv_add_line(pv_pencil *pencil, pv_segment line, pv_owners owners)
{
    const pv_stage *stage = pencil->stage;
    if (!pv_project_segment(&stage->view, line.ends) || !(pv_page_distance(line.ends[0], line.ends[1]) > stage->hair)) {
        return true;
    }
    bool of_model = line.layer != PV_LAYER_LINES;
    pv_layer hidden_layer = of_model ? PV_LAYER_HIDDEN : PV_LAYER_HIDDEN_LINES;
    bool keeps_seams = !of_model || !pv_stage_mends_joints(stage);
    size_t first = pencil->segments.count;
    return hide(pencil, line.ends, owners) &&
           pv_add_stretches(&line, &pencil->cover, pv_least_stretch(stage, line.ends),
                            stage->options.hidden == PV_HIDDEN_DASHED ? hidden_layer : PV_LAYERS, &pencil->segments) &&
           (keeps_seams || drop_seams(pencil, first));
}

bool pv_place_point(pv_pencil *pencil, pv_vec3 *point, bool *visible)
{
    pv_vec3 ends[2] = {*point, *point};
    *visible = pv_project_segment(&pencil->stage->view, ends);
    bool done = !*visible || hide(pencil, ends, PV_NO_OWNERS);
    *visible = *visible && !pv_is_covered(&pencil->cover);
    *point = ends[0];
    return done;
}

void pv_pencil_release(pv_pencil *pencil)
{
    free(pencil->cover.stretches.items);
    free(pencil->parts.items);
    free(pencil->contacts.items);
    free(pencil->stops.items);
    free(pencil->active.items);
}
