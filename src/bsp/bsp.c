// The tree of a whole scene: as the caller's object, and as the one that the scene keeps for pictures and rays.

#include "bsp/bsp.h"

#include "base/error.h"

// In local units: about half a pixel of a picture a thousand wide that shows the whole scene.
static const double CURVE_TOLERANCE = 0x1p-11;

pv_bsp *pv_bsp_make(const pv_scene *scene, pv_fineness fineness, pv_bsp_options options, pv_error *error)
{
    pv_bsp *bsp = calloc(1, sizeof *bsp);
    if (!bsp) {
        pv_fail_memory(error);
        return NULL;
    }
    pv_meter meter = {options.progress, 0};
    pv_bsp_recipe recipe = {.facets = &bsp->facets, .max_fragments = options.max_fragments, .meter = &meter, .done = 1};
    if (pv_facets_make(&bsp->facets, scene, fineness, error) != PV_OK ||
        pv_bsp_build(&bsp->tree, &recipe, error) != PV_OK) {
        pv_bsp_destroy(bsp);
        return NULL;
    }
    return bsp;
}

pv_bsp *pv_bsp_create(const pv_scene *scene, const pv_bsp_options *options, pv_error *error)
{
    if (!scene) {
        pv_fail(error, PV_ERROR_ARGUMENT, "scene is NULL");
        return NULL;
    }
    return pv_bsp_make(scene, (pv_fineness){.everywhere = CURVE_TOLERANCE}, options ? *options : (pv_bsp_options){0},
                       error);
}

void pv_bsp_destroy(pv_bsp *tree)
{
    if (tree) {
        pv_facets_free(&tree->facets);
        pv_bsp_tree_free(&tree->tree);
    }
    free(tree);
}

pv_bsp_info pv_bsp_describe(const pv_bsp *tree)
{
    if (!tree) {
        return (pv_bsp_info){0};
    }
    const pv_bsp_tree *parts = &tree->tree;
    size_t bytes = parts->nodes.count * sizeof(pv_bsp_node) + parts->fragments.count * sizeof(pv_fragment) +
                   (parts->corners.count + tree->facets.vertices.count) * sizeof(pv_vec3) +
                   tree->facets.list.count * sizeof(pv_facet);
    return (pv_bsp_info){(int64_t)parts->fragments.count, (int64_t)parts->nodes.count, parts->depth, (int64_t)bytes};
}

// A refusal is kept too, so that it need not be earned twice.
typedef struct {
    pv_bsp *bsp;
    pv_error error;
} attempt;

static void *make_attempt(const pv_scene *scene, int threads)
{
    (void)threads;
    attempt *made = calloc(1, sizeof *made);
    if (made) {
        made->bsp = pv_bsp_create(scene, NULL, &made->error);
    }
    if (made && made->error.status == PV_ERROR_MEMORY) {
        free(made);
        return NULL;
    }
    return made;
}

static void destroy_attempt(void *data)
{
    pv_bsp_destroy(((attempt *)data)->bsp);
    free(data);
}

const pv_bsp *pv_bsp_of(const pv_scene *scene, pv_error *error)
{
    const attempt *made = pv_scene_cached(scene, PV_CACHE_BSP, make_attempt, destroy_attempt, 1);
    if (!made) {
        pv_fail_memory(error);
        return NULL;
    }
    if (!made->bsp && error) {
        *error = made->error;
    }
    return made->bsp;
}
