// An edge is judged by its wings: the directions in which its facets leave it. So the faces' windings do not matter,
// and a face that the file repeats, or gives once for each side, counts once.

#include "drawing/features.h"
#include "scene/camera.h"

enum { DEFAULT_CREASE = 35 };

static const double SAME_WING = 0x1p-36; // of 1 less the cosine
static const double EDGE_ON = 0x1p-20;   // of the sine

static const double WIDEST_CRACK = 0x1p-11; // of the page

typedef struct {
    pv_vec3 wings[2];
    int wing_count; // 3 stands for more than two
    pv_owners owners;
    bool any_shown, one_face;
} edge_survey;

// ---- Listing

typedef struct {
    const pv_facets *facets;
    const pv_edges *edges;
} rim_source;

static pv_segment line_of(const pv_facets *facets, const pv_keyed *side)
{
    return (pv_segment){{facets->vertices.items[side->key >> 32], facets->vertices.items[(uint32_t)side->key]},
                        pv_facet_face(facets, (uint32_t)(side->value / 4)),
                        PV_LAYER_BOUNDARY};
}

static pv_bounds bounds_of(const pv_segment *line, double margin)
{
    pv_vec3 room = pv_vec3_make(margin, margin, margin);
    return (pv_bounds){pv_sub(pv_vec3_min(line->ends[0], line->ends[1]), room),
                       pv_add(pv_vec3_max(line->ends[0], line->ends[1]), room)};
}

static pv_bounds box_of_rim(const void *context, size_t rim)
{
    const rim_source *source = context;
    pv_segment line = line_of(source->facets, &source->edges->sides.items[source->edges->rims.items[rim]]);
    return bounds_of(&line, 0);
}

bool pv_list_edges(const pv_stage *stage, pv_edges *edges)
{
    const pv_facets *facets = &stage->facets;
    pv_keyed_list *sides = &edges->sides;
    if (!PV_RESERVE(*sides, 6 * facets->list.count)) { // half of it for the sort
        return false;
    }
    for (uint32_t facet = 0; facet < facets->list.count; facet++) {
        for (int corner = 0; corner < 3; corner++) {
            sides->items[sides->count++] =
                (pv_keyed){pv_facet_edge(facets, facet, corner), 4 * (uint64_t)facet + corner};
        }
    }
    bool done = pv_sort_keyed(sides);
    for (size_t first = 0, end = 0; done && pv_stage_mends_joints(stage) && first < sides->count; first = end) {
        end = pv_keyed_run_end(sides, first);
        done = end - first > 1 || PV_PUSH(edges->rims, first);
    }
    return done && pv_box_tree_build(&edges->rim_tree, edges->rims.count, box_of_rim, &(rim_source){facets, edges});
}

void pv_edges_free(pv_edges *edges)
{
    free(edges->sides.items);
    free(edges->rims.items);
    free(edges->rim_tree.nodes);
}

// ---- Judging

static void add_wing(edge_survey *survey, pv_vec3 wing, uint32_t facet)
{
    for (int i = 0; i < survey->wing_count && i < 2; i++) {
        if (pv_dot(wing, survey->wings[i]) > 1 - SAME_WING) {
            return;
        }
    }
    if (survey->wing_count < 2) {
        survey->wings[survey->wing_count] = wing;
        survey->owners.facets[survey->wing_count] = facet;
    }
    survey->wing_count += survey->wing_count < 3;
}

// Each wing is given as the normal that its facet would have if it were wound along the edge's lower vertex first.
static edge_survey survey_edge(const pv_stage *stage, const pv_keyed *sides, size_t count)
{
    const pv_facets *facets = &stage->facets;
    edge_survey survey = {.owners = PV_NO_OWNERS, .any_shown = !stage->options.cull_back, .one_face = true};
    int32_t first_face = pv_facet_face(facets, (uint32_t)(sides[0].value / 4));
    for (size_t i = 0; i < count; i++) {
        uint32_t facet = (uint32_t)(sides[i].value / 4);
        pv_plane plane = pv_facet_plane(facets, facet);
        bool along = facets->list.items[facet].vertex[sides[i].value % 4] == sides[i].key >> 32;
        if (pv_sum_norm(plane.normal) > 0) {
            add_wing(&survey, pv_scale(plane.normal, along ? 1 : -1), facet);
        }
        survey.any_shown |= pv_facing(&stage->view, &plane) > 0;
        survey.one_face &= pv_facet_face(facets, facet) == first_face;
    }
    return survey;
}

// Both wings lie on one side of the edge on the page, or just one of them is seen edge on.
static bool is_silhouette(const pv_stage *stage, const edge_survey *survey, pv_vec3 point)
{
    pv_vec3 sight = pv_sight_line(&stage->view, point);
    double least = EDGE_ON * pv_sum_norm(sight);
    int sides[2];
    for (int i = 0; i < 2; i++) {
        double side = pv_dot(survey->wings[i], sight);
        sides[i] = (side > least) - (side < -least);
    }
    return sides[0] + sides[1] != 0;
}

// PV_LAYERS for an edge that is not drawn.
static pv_layer layer_of(const pv_stage *stage, const edge_survey *survey, pv_vec3 point, double crease_cosine)
{
    if (!survey->any_shown || survey->wing_count == 0) {
        return PV_LAYERS;
    }
    if (survey->wing_count == 1) {
        return PV_LAYER_BOUNDARY;
    }
    // An edge within one face is polyvis's own. Where the face folds away there it is the outline all the same, but a
    // drawing of every edge shows only the user's.
    bool every_edge = stage->options.crease < 0;
    if (survey->one_face && every_edge && !pv_facet_is_curved(&stage->facets, survey->owners.facets[0])) {
        return PV_LAYERS;
    }
    if (survey->wing_count == 2 && is_silhouette(stage, survey, point)) {
        return PV_LAYER_SILHOUETTE;
    }
    bool sharp = every_edge || survey->wing_count > 2 || -pv_dot(survey->wings[0], survey->wings[1]) < crease_cosine;
    return sharp && !survey->one_face ? PV_LAYER_CREASE : PV_LAYERS;
}

// ---- Cracks
//
// CAD programs mesh each patch of a surface by itself, so its rim runs beside the next patch's without sharing corners.
// Where two rims are too close to tell apart on the page, they are judged as one edge.

// A search gives up after so many rims of like size that are not beside its own: that is a comb, not a cracked surface.
enum { MOST_RIVALS = 512 };

// Where `other` runs within `gap` of `line`.
static bool find_beside(const pv_segment *line, const pv_segment *other, double gap, double range[2])
{
    pv_vec3 run = pv_sub(line->ends[1], line->ends[0]);
    pv_vec3 other_run = pv_sub(other->ends[1], other->ends[0]);
    double along[2];
    for (int i = 0; i < 2; i++) {
        along[i] = pv_dot(pv_sub(other->ends[i], line->ends[0]), run) / pv_dot(run, run);
    }
    pv_share_of(along, range);
    // Rims whose gap is wide for their length border a small hole.
    double longer = pv_dot(run, run) > pv_dot(other_run, other_run) ? pv_dot(run, run) : pv_dot(other_run, other_run);
    bool beside = range[0] < range[1];
    for (int i = 0; beside && i < 2; i++) {
        pv_vec3 apart = pv_sub(pv_lerp(other->ends[0], other->ends[1], (range[i] - along[0]) / (along[1] - along[0])),
                               pv_lerp(line->ends[0], line->ends[1], range[i]));
        beside = pv_dot(apart, apart) <= gap * gap && pv_dot(apart, apart) <= longer / 64;
    }
    return beside;
}

// A quick test that rules out most rims.
static bool lies_clear(const pv_segment *other, const pv_cut *wall)
{
    double heights[2] = {pv_plane_height(&wall->plane, other->ends[0]), pv_plane_height(&wall->plane, other->ends[1])};
    return ((heights[0] > wall->tolerance) & (heights[1] > wall->tolerance)) |
           ((heights[0] < -wall->tolerance) & (heights[1] < -wall->tolerance));
}

// Covers the stretches of a boundary where a smooth surface goes on beyond a crack.
static bool cover_cracks(pv_pencil *pencil, const pv_edges *edges, const pv_segment *line, edge_survey own, double gap,
                         double crease_cosine)
{
    const pv_stage *stage = pencil->stage;
    pv_box_node box = pv_box_around(bounds_of(line, gap));
    pv_vec3 run = pv_sub(line->ends[1], line->ends[0]);
    pv_vec3 across = pv_cross(own.wings[0], run);
    pv_cut wall = {.plane = {across, pv_dot(across, line->ends[0])}, .tolerance = 2 * gap * pv_length(across)};
    pv_uncover(&pencil->cover);
    for (uint32_t at = 0, rivals = 0; !pv_is_covered(&pencil->cover) && rivals < MOST_RIVALS;) {
        const pv_box_node *leaf = pv_next_overlap(&edges->rim_tree, &box, &at);
        if (!leaf) {
            break;
        }
        const pv_keyed *side = &edges->sides.items[edges->rims.items[leaf->item]];
        pv_segment other = line_of(&stage->facets, side);
        double range[2];
        if (side->value / 4 == own.owners.facets[0] || lies_clear(&other, &wall) ||
            !find_beside(line, &other, gap, range)) {
            rivals += 4 * pv_box_size(leaf) > pv_box_size(&box);
            continue;
        }
        edge_survey joint = survey_edge(stage, side, 1);
        bool opposed = pv_dot(run, pv_sub(other.ends[1], other.ends[0])) < 0;
        joint.wings[1] = pv_scale(own.wings[0], opposed ? -1 : 1);
        joint.wing_count++;
        joint.one_face = false;
        if (joint.any_shown && joint.wing_count == 2 &&
            layer_of(stage, &joint, line->ends[0], crease_cosine) == PV_LAYERS &&
            pv_faces_look_alike(stage->scene, line->face, other.face) &&
            !pv_cover_stretch(&pencil->cover, range[0], range[1])) {
            return false;
        }
    }
    return true;
}

// Most boundaries are hidden, or have no crack beside them. So each is added whole first, and taken back if need be.
static bool add_rim(pv_pencil *pencil, const pv_edges *edges, const pv_segment *line, edge_survey own,
                    double crease_cosine)
{
    const pv_stage *stage = pencil->stage;
    size_t first = pencil->segments.count;
    bool done = pv_add_line(pencil, *line, own.owners);
    if (!done || pencil->segments.count == first) {
        return done;
    }
    double depth =
        stage->view.perspective ? fabs(pv_dot(pv_sub(line->ends[0], stage->view.eye), stage->view.to_depth)) : 1;
    double gap = WIDEST_CRACK * stage->size * stage->view.pixel * depth;
    done = cover_cracks(pencil, edges, line, own, gap, crease_cosine);
    if (!done || pv_is_bare(&pencil->cover)) {
        return done;
    }
    pencil->segments.count = first;
    pencil->parts.count = 0;
    double least = 2 * gap / pv_length(pv_sub(line->ends[1], line->ends[0]));
    done = pv_add_stretches(line, &pencil->cover, least, PV_LAYERS, &pencil->parts);
    for (size_t i = 0; done && i < pencil->parts.count; i++) {
        done = pv_add_line(pencil, pencil->parts.items[i], own.owners);
    }
    return done;
}

bool pv_add_edge_lines(pv_pencil *pencil, const pv_edges *edges, size_t first, size_t end)
{
    const pv_stage *stage = pencil->stage;
    const pv_keyed *sides = edges->sides.items;
    // A prism whose angle is just the one asked for gets all its edges, however they were rounded.
    double crease_cosine = pv_sine(90 - (stage->options.crease > 0 ? stage->options.crease : DEFAULT_CREASE) * 0.999);
    while (first > 0 && first < end && sides[first].key == sides[first - 1].key) {
        first++;
    }
    bool done = true;
    for (size_t next = 0; done && first < end; first = next) {
        next = pv_keyed_run_end(&edges->sides, first);
        edge_survey survey = survey_edge(stage, sides + first, next - first);
        pv_segment line = line_of(&stage->facets, &sides[first]);
        line.layer = layer_of(stage, &survey, line.ends[0], crease_cosine);
        if (line.layer == PV_LAYER_BOUNDARY) {
            done = add_rim(pencil, edges, &line, survey, crease_cosine);
        } else if (line.layer != PV_LAYERS) {
            done = pv_add_line(pencil, line, survey.owners);
        }
    }
    return done;
}
