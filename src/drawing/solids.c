#include "drawing/solids.h"

#include "geom/weld.h"

// Facets that are joined by their corners. It is closed when every edge runs as often one way as the other.
typedef struct {
    uint64_t imbalance;    // the sum of a hash of each edge, less that of its reverse
    double volume, extent; // six times the signed volume, and the sum of its terms' magnitudes
    bool unfit;            // rays may start inside it, or pass through it
} shell;

static uint32_t root_of(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex) {
        vertex = parents[vertex] = parents[parents[vertex]];
    }
    return vertex;
}

// Leaves each vertex's shell in `shell_of`, and returns how many there are. A parent never follows its child.
static uint32_t number_shells(const pv_facets *facets, uint32_t *shell_of)
{
    for (uint32_t vertex = 0; vertex < facets->vertices.count; vertex++) {
        shell_of[vertex] = vertex;
    }
    for (const pv_facet *facet = facets->list.items; facet < facets->list.items + facets->list.count; facet++) {
        for (int corner = 1; corner < 3; corner++) {
            uint32_t a = root_of(shell_of, facet->vertex[0]);
            uint32_t b = root_of(shell_of, facet->vertex[corner]);
            shell_of[a > b ? a : b] = a > b ? b : a;
        }
    }
    uint32_t count = 0;
    for (uint32_t vertex = 0; vertex < facets->vertices.count; vertex++) {
        shell_of[vertex] = shell_of[vertex] == vertex ? count++ : shell_of[shell_of[vertex]];
    }
    return count;
}

static void add_edges(const pv_stage *stage, uint32_t facet, shell *whole)
{
    const uint32_t *vertex = stage->facets.list.items[facet].vertex;
    for (int i = 0, before = 2; i < 3; before = i++) {
        whole->imbalance += pv_hash_position(pv_vec3_make(vertex[before], vertex[i], 0)) -
                            pv_hash_position(pv_vec3_make(vertex[i], vertex[before], 0));
    }
}

// Returns pv_facing's sign.
static int add_volume(const pv_stage *stage, uint32_t facet, shell *whole)
{
    pv_vec3 area = pv_facet_area(&stage->facets, facet);
    pv_plane plane = {area, pv_dot(area, pv_facet_corner(&stage->facets, facet, 0))};
    whole->volume += plane.offset;
    whole->extent += fabs(plane.offset);
    whole->unfit |= pv_stage_is_translucent(stage, facet);
    for (int i = 0; i < 3; i++) {
        whole->unfit |= !(pv_plane_height(&stage->view.walls[4].plane, pv_facet_corner(&stage->facets, facet, i)) > 0);
    }
    return pv_sign(pv_facing(&stage->view, &plane));
}

static void mark_averted(pv_stage *stage, const uint32_t *shell_of, shell *shells, int8_t *facings)
{
    const pv_facet *list = stage->facets.list.items;
    size_t count = stage->facets.list.count;
    for (uint32_t facet = 0; facet < count; facet++) {
        add_edges(stage, facet, &shells[shell_of[list[facet].vertex[0]]]);
    }
    for (uint32_t facet = 0; facet < count; facet++) {
        shell *whole = &shells[shell_of[list[facet].vertex[0]]];
        facings[facet] = (int8_t)(whole->imbalance == 0 ? add_volume(stage, facet, whole) : 0);
    }
    for (uint32_t facet = 0; facet < count; facet++) {
        const shell *whole = &shells[shell_of[list[facet].vertex[0]]];
        // The volume's sign tells a solid that is wound inside out. A sheet with two sides has none.
        bool averted = !whole->unfit && facings[facet] * whole->volume < -0x1p-30 * whole->extent;
        atomic_init(&stage->averted[facet], averted ? PV_AVERTED : PV_NOT_AVERTED);
    }
}

bool pv_find_averted(pv_stage *stage)
{
    const pv_draw_options *options = &stage->options;
    const pv_facets *facets = &stage->facets;
    if (options->style == PV_STYLE_LINES || options->order == PV_ORDER_BSP || options->cull_back ||
        facets->list.count == 0) {
        return true;
    }
    uint32_t *shell_of = calloc(facets->vertices.count, sizeof *shell_of);
    shell *shells = shell_of ? calloc((size_t)number_shells(facets, shell_of) + 1, sizeof *shells) : NULL;
    int8_t *facings = malloc(facets->list.count);
    stage->averted = calloc(facets->list.count, sizeof *stage->averted);
    bool ready = shells && facings && stage->averted;
    if (ready) {
        mark_averted(stage, shell_of, shells, facings);
    }
    free(shell_of);
    free(shells);
    free(facings);
    return ready;
}
