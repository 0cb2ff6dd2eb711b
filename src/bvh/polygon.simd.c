// Precomputes a polygon's walls and sorts them into strips.

#include "bvh/polygon.h"

enum {
    EDGES_PER_STRIP = 4,
    MAX_STRIPS = 1 << 14,
    MAX_COPIES = 6, // of an edge, on average. A comb's edges span every strip, so it gets few strips
};

typedef struct {
    pv_polygon_leaf *leaf;
    const pv_scene *scene;
    const uint32_t *corners, *ring_starts;
    uint32_t ring_count;
    double side; // 1 when the polygon runs counter-clockwise in (u, v), else -1
} outline;

typedef struct {
    double u[2], v[2];
    uint32_t first_strip, last_strip;
} outline_edge;

// From the corner before `corner` to that one.
static outline_edge edge_at(const outline *shape, uint32_t ring, uint32_t corner)
{
    const pv_polygon_leaf *leaf = shape->leaf;
    const uint32_t *starts = &shape->ring_starts[ring];
    uint32_t ends[2] = {corner == starts[0] ? starts[1] - 1 : corner - 1, corner};
    outline_edge edge;
    for (int end = 0; end < 2; end++) {
        const pv_vec3 *vertex = &shape->scene->vertices[shape->corners[ends[end]]];
        edge.u[end] = vertex->at[leaf->axes[0]] - leaf->corner[0];
        edge.v[end] = vertex->at[leaf->axes[1]] - leaf->corner[1];
    }
    edge.first_strip = edge.last_strip = 0;
    if (leaf->strip_count > 1) {
        double first = (fmin(edge.v[0], edge.v[1]) - 2.0 * leaf->strip_overlap) * leaf->strips_per_unit;
        double last = (fmax(edge.v[0], edge.v[1]) + 2.0 * leaf->strip_overlap) * leaf->strips_per_unit;
        edge.first_strip = (uint32_t)fmin(fmax(first, 0), leaf->strip_count - 1);
        edge.last_strip = (uint32_t)fmin(last, leaf->strip_count - 1);
    }
    return edge;
}

// The entries that the strips need. Unless `starts` is NULL, starts[s] grows by those of strip s.
static size_t count_entries(const outline *shape, uint32_t *starts)
{
    const uint32_t *rings = shape->ring_starts;
    size_t total = 0;
    for (uint32_t ring = 0; ring < shape->ring_count; ring++) {
        for (uint32_t corner = rings[ring]; corner < rings[ring + 1]; corner++) {
            outline_edge edge = edge_at(shape, ring, corner);
            total += edge.last_strip - edge.first_strip + 1;
            for (uint32_t strip = edge.first_strip; starts && strip <= edge.last_strip; strip++) {
                starts[strip]++;
            }
        }
    }
    return total;
}

static void choose_strips(const outline *shape, uint32_t corner_count)
{
    pv_polygon_leaf *leaf = shape->leaf;
    uint32_t wanted = corner_count <= PV_LANES || leaf->size[1] < 1e-20F ? 1 : corner_count / EDGES_PER_STRIP;
    for (leaf->strip_count = wanted < MAX_STRIPS ? wanted : MAX_STRIPS; leaf->strip_count > 1; leaf->strip_count /= 2) {
        leaf->strips_per_unit = (float)leaf->strip_count / leaf->size[1];
        leaf->strip_overlap = fmaxf(0x1p-5F / leaf->strips_per_unit, 16 * pv_polygon_rounding(leaf));
        size_t entries = count_entries(shape, NULL);
        if (entries <= (size_t)MAX_COPIES * corner_count && entries <= INT32_MAX) {
            leaf->edge_count = (uint32_t)entries;
            return;
        }
    }
    leaf->strips_per_unit = 0;
    leaf->strip_overlap = leaf->size[0] + leaf->size[1];
    leaf->edge_count = corner_count;
}

// Next to nothing, unless its area underflows and its plane is only a stand-in.
static double thickness_of_triangle(const pv_scene *scene, uint32_t primitive)
{
    const pv_plane *plane = &scene->planes[primitive];
    double thickness = 0x1p-38;
    for (int i = 0; i < 3; i++) {
        pv_vec3 corner = scene->vertices[scene->primitives[primitive].vertex[i]];
        double height = fabs(pv_dot(plane->normal, corner) - plane->offset); // the normal is at least 1 long
        thickness = height > thickness ? height : thickness;
    }
    return thickness;
}

// Fills in the header, all but `table`.
static outline measure(pv_polygon_leaf *leaf, const pv_scene *scene, uint32_t primitive)
{
    static const uint32_t THREE_CORNERS[] = {0, 3};
    const uint32_t *vertex = scene->primitives[primitive].vertex;
    pv_polygon triangle;
    const pv_polygon *polygon = &triangle;
    outline shape = {leaf, scene, vertex, THREE_CORNERS, 1, 1};
    if (vertex[2] == PV_POLYGON_MARK) {
        polygon = &scene->polygons[vertex[0]];
        shape.corners = scene->polygon_corners;
        shape.ring_starts = scene->ring_starts + polygon->first_ring;
        shape.ring_count = polygon->ring_count;
    } else {
        triangle = (pv_polygon){.ring_count = 1, .thickness = thickness_of_triangle(scene, primitive), .convex = true};
    }
    uint32_t first = shape.ring_starts[0];
    uint32_t end = shape.ring_starts[shape.ring_count];
    leaf->plane = scene->planes[primitive];
    leaf->primitive = primitive;
    leaf->convex = polygon->convex;
    leaf->has_holes = polygon->ring_count > 1;
    // The constant covers the rounding of t for any origin that the kernels accept; 2 exceeds a ray's length
    // over its largest component.
    leaf->slack = (float)((polygon->thickness + 0x1p-40) * pv_length(leaf->plane.normal) * 2);
    int normal_axis = pv_dominant_axis(leaf->plane.normal);
    for (int i = 0; i < 2; i++) {
        int axis = (normal_axis + 1 + i) % 3;
        double low = INFINITY;
        double high = -INFINITY;
        for (uint32_t corner = first; corner < end; corner++) {
            double value = scene->vertices[shape.corners[corner]].at[axis];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        leaf->axes[i] = (uint8_t)axis;
        leaf->corner[i] = low;
        leaf->size[i] = (float)(high - low);
    }
    shape.side = leaf->plane.normal.at[normal_axis] < 0 ? -1 : 1;
    choose_strips(&shape, end - first);
    return shape;
}

size_t pv_polygon_leaf_size(const pv_scene *scene, uint32_t primitive)
{
    pv_polygon_leaf leaf;
    measure(&leaf, scene, primitive);
    size_t starts = leaf.strip_count > 1 ? leaf.strip_count + 1 : 0;
    return offsetof(pv_polygon_leaf, table) + (pv_polygon_columns(&leaf) * leaf.edge_count + starts) * sizeof(float);
}

static void write_edge(const outline *shape, const outline_edge *edge, uint32_t ring, uint32_t entry)
{
    double along_u = edge->u[1] - edge->u[0];
    double along_v = edge->v[1] - edge->v[0];
    double length = sqrt(along_u * along_u + along_v * along_v);
    // An edge seen end-on has no wall. With zeros, every point is near it and goes to the exact rule.
    double unit = length > 0 ? shape->side / length : 0;
    union {
        float number;
        uint32_t ring;
    } fields[] = {
        [PV_WALL_U] = {(float)(-along_v * unit)},
        [PV_WALL_V] = {(float)(along_u * unit)},
        [PV_WALL_OFFSET] = {(float)((along_v * edge->u[0] - along_u * edge->v[0]) * unit)},
        [PV_EDGE_LOW] = {(float)edge->v[along_v < 0]},
        [PV_EDGE_HIGH] = {(float)edge->v[along_v >= 0]},
        [PV_EDGE_RING] = {.ring = ring},
    };
    for (size_t column = 0; column < pv_polygon_columns(shape->leaf); column++) {
        memcpy((float *)pv_polygon_column(shape->leaf, column) + entry, &fields[column], sizeof(float));
    }
}

void pv_polygon_fill(pv_polygon_leaf *leaf, const pv_scene *scene, uint32_t primitive)
{
    outline shape = measure(leaf, scene, primitive);

    // A counting sort: each start begins as its strip's end, and steps down as the edges come in backwards.
    uint32_t only_start = leaf->edge_count;
    uint32_t *starts = &only_start;
    if (leaf->strip_count > 1) {
        starts = (uint32_t *)pv_polygon_column(leaf, pv_polygon_columns(leaf));
        memset(starts, 0, (leaf->strip_count + 1) * sizeof *starts);
        count_entries(&shape, starts);
        for (uint32_t strip = 1; strip <= leaf->strip_count; strip++) {
            starts[strip] += starts[strip - 1];
        }
    }
    const uint32_t *rings = shape.ring_starts;
    for (uint32_t ring = shape.ring_count; ring-- > 0;) {
        for (uint32_t corner = rings[ring + 1]; corner-- > rings[ring];) {
            outline_edge edge = edge_at(&shape, ring, corner);
            for (uint32_t strip = edge.first_strip; strip <= edge.last_strip; strip++) {
                write_edge(&shape, &edge, ring, --starts[strip]);
            }
        }
    }
}
