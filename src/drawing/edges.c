// An edge is judged by its wings: the directions in which its facets leave it. So the faces' windings do not matter,
// and a face that the file repeats, or gives once for each side, counts once.

#include "drawing/features.h"

enum { DEFAULT_CREASE = 40 };

static const double SAME_WING = 0x1p-36; // of 1 less the cosine
static const double EDGE_ON = 0x1p-20;   // of the sine

typedef struct {
    pv_vec3 wings[2];
    int wing_count; // 3 stands for more than two
    pv_owners owners;
    bool any_shown, one_face;
} edge_survey;

bool pv_list_edges(const pv_stage *stage, pv_keyed_list *edges)
{
    const pv_facets *facets = &stage->facets;
    if (!PV_RESERVE(*edges, 6 * facets->list.count)) { // half of it for the sort
        return false;
    }
    for (uint32_t facet = 0; facet < facets->list.count; facet++) {
        for (int corner = 0; corner < 3; corner++) {
            edges->items[edges->count++] =
                (pv_keyed){pv_facet_edge(facets, facet, corner), 4 * (uint64_t)facet + corner};
        }
    }
    return pv_sort_keyed(edges);
}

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

// A series, since maths libraries differ in the last bit.
static double cosine_of(double degrees)
{
    double angle = degrees * (M_PI / 180);
    double sum = 1;
    for (int power = 30; power > 0; power -= 2) {
        sum = 1 - sum * angle * angle / (power * (power - 1));
    }
    return sum;
}

bool pv_add_edge_lines(pv_pencil *pencil, const pv_keyed_list *edges, size_t first, size_t end)
{
    const pv_stage *stage = pencil->stage;
    // A prism whose angle is just the one asked for gets all its edges, however they were rounded.
    double crease_cosine = cosine_of((stage->options.crease > 0 ? stage->options.crease : DEFAULT_CREASE) * 0.999);
    while (first > 0 && first < end && edges->items[first].key == edges->items[first - 1].key) {
        first++;
    }
    for (size_t next = 0; first < end; first = next) {
        next = pv_keyed_run_end(edges, first);
        uint64_t key = edges->items[first].key;
        edge_survey survey = survey_edge(stage, edges->items + first, next - first);
        pv_segment line = {
            .ends = {stage->facets.vertices.items[key >> 32], stage->facets.vertices.items[(uint32_t)key]}};
        line.layer = layer_of(stage, &survey, line.ends[0], crease_cosine);
        if (line.layer == PV_LAYERS) {
            continue;
        }
        line.face = pv_facet_face(&stage->facets, survey.owners.facets[0]);
        if (!pv_add_line(pencil, line, survey.owners)) {
            return false;
        }
    }
    return true;
}
