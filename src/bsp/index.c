#include "bsp/index.h"

// In local units: far more than the rounding of a ray in float.
static const double ROOM = 0x1p-16;

bool pv_bsp_index_begin(pv_bsp_index *index, const pv_scene *scene)
{
    const pv_bsp *bsp = pv_bsp_of(scene, NULL);
    if (!bsp) {
        return false;
    }
    const pv_bsp_tree *tree = index->tree = &bsp->tree;
    size_t room = (size_t)scene->primitive_count + 1;
    index->primitives = calloc(room, sizeof *index->primitives);
    index->homes = calloc(room, sizeof *index->homes);
    index->first_groups = calloc(tree->nodes.count + 2, sizeof *index->first_groups);
    index->boxes = calloc(tree->nodes.count + 1, sizeof *index->boxes);
    bool *housed = calloc(room, sizeof *housed);
    bool ready = index->primitives && index->homes && index->first_groups && index->boxes && housed;
    uint32_t count = 0;
    for (uint32_t node = 0; ready && node < tree->nodes.count; node++) {
        const pv_fragment *fragments = tree->fragments.items + tree->nodes.items[node].first;
        for (uint32_t i = 0; i < tree->nodes.items[node].count; i++) {
            uint32_t primitive = bsp->facets.list.items[fragments[i].facet].primitive;
            index->primitives[count] = primitive;
            index->homes[count] = node;
            count += !housed[primitive];
            housed[primitive] = true;
        }
        index->boxes[node] = PV_NO_BOX;
    }
    // One too small to have a fragment goes to the last node.
    for (uint32_t primitive = 0; ready && primitive < scene->primitive_count; primitive++) {
        index->primitives[count] = primitive;
        index->homes[count] = tree->nodes.count ? (uint32_t)tree->nodes.count - 1 : 0;
        count += !housed[primitive];
    }
    free(housed);
    return ready;
}

bool pv_bsp_index_add_group(pv_bsp_index *index, const pv_scene *scene, uint32_t first, uint32_t count)
{
    pv_bounds bounds = pv_bounds_empty();
    for (uint32_t i = first; i < first + count; i++) {
        pv_bounds one;
        pv_primitive_bounds(scene, index->primitives[i], &one.low, &one.high);
        pv_bounds_join(&bounds, one);
    }
    pv_vec3 room = pv_vec3_make(ROOM, ROOM, ROOM);
    pv_box_node box = pv_box_around((pv_bounds){pv_sub(bounds.low, room), pv_add(bounds.high, room)});
    pv_box_join(&index->boxes[index->homes[first]], &box);
    index->first_groups[index->homes[first] + 1]++;
    return PV_PUSH(index->groups, box);
}

void pv_bsp_index_finish(pv_bsp_index *index)
{
    const pv_bsp_tree *tree = index->tree;
    for (size_t node = 0; node < tree->nodes.count; node++) {
        index->first_groups[node + 1] += index->first_groups[node];
    }
    for (size_t node = tree->nodes.count; node-- > 1;) {
        pv_box_join(&index->boxes[tree->nodes.items[node].parent], &index->boxes[node]);
    }
}

void pv_bsp_index_free(pv_bsp_index *index)
{
    free(index->primitives);
    free(index->homes);
    free(index->first_groups);
    free(index->boxes);
    free(index->groups.items);
}
