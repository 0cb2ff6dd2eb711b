// A BSP tree's fragments in order, as the caller's arrays.

#include "base/error.h"
#include "bsp/bsp.h"
#include "drawing/swatch.h"
#include "render/render.h"

#include <string.h>

enum { SPOTS_A_BATCH = 256 };

typedef struct {
    const pv_bsp *bsp;
    pv_fragments *fragments;
    pv_shading shading; // only for attributes, as are the spots: the latest corners, which wait to be shaded
    pv_spot spots[SPOTS_A_BATCH];
    size_t spot_count;
} listing;

static void shade_spots(listing *list)
{
    pv_swatch swatches[SPOTS_A_BATCH];
    PV_ISA_SELECT(pv_swatches, list->bsp->facets.scene->isa)
        ->shade(&list->shading, list->spots, list->spot_count, swatches);
    size_t first = list->fragments->corner_count - list->spot_count;
    for (size_t i = 0; i < list->spot_count; i++) {
        memcpy(list->fragments->normals + 3 * (first + i), swatches[i].normal, sizeof swatches[i].normal);
        memcpy(list->fragments->colors + 3 * (first + i), swatches[i].diffuse, sizeof swatches[i].diffuse);
    }
    list->spot_count = 0;
}

static void add_fragment(listing *list, const pv_fragment *fragment)
{
    const pv_facets *facets = &list->bsp->facets;
    pv_fragments *fragments = list->fragments;
    for (uint32_t i = 0; i < fragment->count; i++) {
        pv_vec3 corner = list->bsp->tree.corners.items[fragment->first + i];
        pv_vec3 world = pv_to_world(facets->scene, corner);
        memcpy(fragments->corners + 3 * fragments->corner_count++, world.at, sizeof world.at);
        if (fragments->normals) {
            list->spots[list->spot_count++] =
                (pv_spot){corner, pv_scale(pv_facet_plane(facets, fragment->facet).normal, -1),
                          facets->list.items[fragment->facet].primitive};
        }
        if (list->spot_count == SPOTS_A_BATCH) {
            shade_spots(list);
        }
    }
    fragments->face[fragments->count++] = pv_facet_face(facets, fragment->facet);
    fragments->starts[fragments->count] = (int64_t)fragments->corner_count;
}

static pv_status prepare(listing *list, bool attributes, pv_error *error)
{
    const pv_bsp_tree *tree = &list->bsp->tree;
    pv_fragments *fragments = list->fragments;
    fragments->face = calloc(tree->fragments.count + 1, sizeof(int32_t));
    fragments->starts = calloc(tree->fragments.count + 1, sizeof(int64_t));
    fragments->corners = calloc(tree->corners.count + 1, 3 * sizeof(double));
    bool ready = fragments->face && fragments->starts && fragments->corners;
    if (ready && attributes) {
        pv_render_job job;
        pv_status status = pv_plan_render(&job, list->bsp->facets.scene, NULL, NULL, error);
        if (status) {
            return status;
        }
        fragments->normals = calloc(tree->corners.count + 1, 3 * sizeof(float));
        fragments->colors = calloc(tree->corners.count + 1, 3 * sizeof(float));
        ready = fragments->normals && fragments->colors && pv_shading_prepare(&list->shading, &job.frame);
    }
    return ready ? PV_OK : pv_fail_memory(error);
}

pv_status pv_bsp_order(const pv_bsp *tree, const pv_bsp_viewer *viewer, pv_fragments *fragments, pv_error *error)
{
    if (!tree || !viewer || !fragments) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the tree, the viewer and the fragments must not be NULL");
    }
    *fragments = (pv_fragments){0};
    pv_vec3 eye = pv_vec3_from(viewer->eye);
    eye = viewer->parallel ? pv_direction_of(eye) : pv_to_local(tree->facets.scene, eye);
    if (!pv_vec3_is_finite(eye)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the eye must be a finite point, or a direction that is not zero");
    }
    listing list = {.bsp = tree, .fragments = fragments};
    pv_status status = prepare(&list, viewer->attributes, error);
    if (status == PV_OK) {
        pv_bsp_walk walk = pv_bsp_walk_from(&tree->tree, eye, viewer->parallel, viewer->front_to_back);
        for (const pv_bsp_node *node; (node = pv_bsp_next(&walk, NULL, NULL));) {
            for (uint32_t i = 0; i < node->count; i++) {
                add_fragment(&list, pv_bsp_fragment(&walk, node, i));
            }
        }
        shade_spots(&list);
    } else {
        pv_fragments_free(fragments);
    }
    pv_shading_free(&list.shading);
    return status;
}

void pv_fragments_free(pv_fragments *fragments)
{
    if (fragments) {
        free(fragments->face);
        free(fragments->starts);
        free(fragments->corners);
        free(fragments->normals);
        free(fragments->colors);
        *fragments = (pv_fragments){0};
    }
}
