// A surface is closed when every stretch of every edge borders an even number of faces. That holds exactly when, at
// each vertex, an even number of edges lie on each line through it. Most cancel by having the same far end. The rest
// are matched by exact direction, so a T-junction counts as closed just when no ray can leak through it.

#include "base/error.h"
#include "geom/predicates.h"
#include "geom/weld.h"
#include "scene/scene.h"

#include <string.h>

// An edge at a vertex, turned to run towards greater coordinates.
typedef struct {
    const pv_vec3 *from, *to;
    int axis; // the first on which its ends differ
} spoke;

typedef struct {
    const pv_scene *scene;
    uint32_t *welded; // the first vertex at each vertex's position
    size_t *ends;     // of each vertex's run in `neighbors`
    uint32_t *neighbors;
    bool *odd;
    PV_ARRAY(spoke) unmatched;
} edge_graph;

// Moves each corner's end on by its two neighbours, and writes them if there is somewhere to.
static void add_ring(edge_graph *graph, const uint32_t *ring, uint32_t count)
{
    uint32_t from = graph->welded[ring[count - 1]];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t to = graph->welded[ring[i]];
        if (to == from) { // the edge is so short beside the scene that it underflows in the local frame
            continue;
        }
        if (graph->neighbors) {
            graph->neighbors[graph->ends[from]] = to;
            graph->neighbors[graph->ends[to]] = from;
        }
        graph->ends[from]++;
        graph->ends[to]++;
        from = to;
    }
}

static void add_rings(edge_graph *graph)
{
    const pv_scene *scene = graph->scene;
    for (uint32_t i = 0; i < scene->primitive_count; i++) {
        const pv_primitive *shape = &scene->primitives[i];
        if (pv_is_triangle(*shape)) {
            add_ring(graph, shape->vertex, 3);
        } else if (shape->vertex[2] == PV_POLYGON_MARK) {
            const pv_polygon *polygon = &scene->polygons[shape->vertex[0]];
            const uint32_t *starts = scene->ring_starts + polygon->first_ring;
            for (uint32_t ring = 0; ring < polygon->ring_count; ring++) {
                add_ring(graph, scene->polygon_corners + starts[ring], starts[ring + 1] - starts[ring]);
            }
        }
    }
}

static bool list_neighbors(edge_graph *graph)
{
    add_rings(graph);
    size_t total = 0;
    for (uint32_t vertex = 0; vertex < graph->scene->vertex_count; vertex++) {
        size_t count = graph->ends[vertex];
        graph->ends[vertex] = total;
        total += count;
    }
    graph->neighbors = pv_table_alloc(total, sizeof(uint32_t));
    if (graph->neighbors) {
        add_rings(graph);
    }
    return graph->neighbors;
}

static spoke make_spoke(const pv_vec3 *a, const pv_vec3 *b)
{
    int axis = a->x != b->x ? 0 : a->y != b->y ? 1 : 2;
    return a->at[axis] < b->at[axis] ? (spoke){a, b, axis} : (spoke){b, a, axis};
}

// By slope against the first axis. Zero when the two are parallel.
static int compare_spokes(const void *first, const void *second)
{
    const spoke *a = first;
    const spoke *b = second;
    int order = a->axis - b->axis;
    for (int other = a->axis + 1; order == 0 && other < 3; other++) {
        int dropped = 3 - a->axis - other;
        order = pv_sign(pv_cross2_exact(pv_drop_axis(a->to, dropped), pv_drop_axis(a->from, dropped),
                                        pv_drop_axis(b->to, dropped), pv_drop_axis(b->from, dropped)));
    }
    return order;
}

static bool match_edges_at(edge_graph *graph, uint32_t vertex, bool *closed)
{
    const pv_vec3 *vertices = graph->scene->vertices;
    size_t start = vertex > 0 ? graph->ends[vertex - 1] : 0;
    for (size_t i = start; i < graph->ends[vertex]; i++) {
        graph->odd[graph->neighbors[i]] ^= true;
    }
    graph->unmatched.count = 0;
    for (size_t i = start; i < graph->ends[vertex]; i++) {
        uint32_t neighbor = graph->neighbors[i];
        if (graph->odd[neighbor] && !PV_PUSH(graph->unmatched, make_spoke(&vertices[vertex], &vertices[neighbor]))) {
            return false;
        }
        graph->odd[neighbor] = false;
    }
    if (graph->unmatched.count > 0) {
        qsort(graph->unmatched.items, graph->unmatched.count, sizeof(spoke), compare_spokes);
    }
    for (size_t i = 0; *closed && i + 1 < graph->unmatched.count; i += 2) {
        *closed = compare_spokes(&graph->unmatched.items[i], &graph->unmatched.items[i + 1]) == 0;
    }
    return true;
}

pv_status pv_scene_is_closed(const pv_scene *scene, bool *closed, pv_error *error)
{
    *closed = scene->primitive_count > 0 && scene->kind_counts[PV_FACE_CONE] == 0;
    if (!*closed) {
        return PV_OK;
    }
    size_t count = (size_t)scene->vertex_count + 1;
    edge_graph graph = {.scene = scene,
                        .welded = calloc(count, sizeof(uint32_t)),
                        .ends = calloc(count, sizeof(size_t)),
                        .odd = calloc(count, sizeof(bool))};
    bool whole = graph.welded && graph.ends && graph.odd &&
                 pv_weld(scene->vertices, scene->vertex_count, graph.welded) && list_neighbors(&graph);
    for (uint32_t vertex = 0; whole && *closed && vertex < scene->vertex_count; vertex++) {
        whole = match_edges_at(&graph, vertex, closed);
    }
    free(graph.welded);
    free(graph.ends);
    free(graph.neighbors);
    free(graph.odd);
    free(graph.unmatched.items);
    return whole ? PV_OK : pv_fail_memory(error);
}
