// A quadric is a profile turned about an axis: a stack of circles, each joined to the next by a strip of triangles.
// Nothing here calls the maths library but for square roots, so every machine makes the same triangles.

#include "scene/tessellate.h"

typedef struct {
    double cosine, sine;
} angle;

// Step `step` of `steps` round the circle. Within each quarter the tangent of half the angle grows evenly, so no step
// is longer than 8 / `steps` radians.
static angle turn(uint32_t step, uint32_t steps)
{
    uint32_t quarter = steps / 4;
    double t = (double)(step % quarter) / quarter;
    angle result = {(1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)};
    for (uint32_t i = 0; i < step / quarter; i++) {
        result = (angle){-result.sine, result.cosine};
    }
    return result;
}

// A chord over a radians lies radius * a^2 / 8 inside its arc, and a sphere's triangles twice that.
static uint32_t segments_for(const pv_quadric *quadric, double tolerance)
{
    double radius = quadric->radius + fmax(quadric->slope * quadric->length, 0);
    double wanted = sqrt((quadric->length == 0 ? 16 : 8) * radius / tolerance);
    return 4 * (uint32_t)ceil(fmin(fmax(wanted, 8), PV_MOST_QUADRIC_SEGMENTS) / 4);
}

typedef struct {
    uint32_t first, count; // of its vertices; a pole or a tip has one
} circle;

static circle add_circle(pv_tessellation *mesh, const pv_quadric *quadric, uint32_t level, uint32_t segments)
{
    pv_vec3 axis = quadric->axis;
    double height = level * quadric->length;
    double radius = quadric->radius + quadric->slope * height;
    if (quadric->length == 0) {
        angle from_pole = turn(level, segments);
        axis = pv_vec3_make(0, 0, 1);
        height = -quadric->radius * from_pole.cosine;
        radius = quadric->radius * from_pole.sine;
    }
    pv_vec3 aside = {{0, 0, 0}};
    aside.at[(pv_dominant_axis(axis) + 1) % 3] = 1;
    pv_vec3 u = pv_normalize(pv_cross(aside, axis));
    pv_vec3 v = pv_cross(axis, u);
    pv_vec3 center = pv_add(quadric->base, pv_scale(axis, height));
    circle made = {(uint32_t)mesh->vertices.count, radius > 0x1p-40 * quadric->radius ? segments : 1};
    for (uint32_t i = 0; i < made.count; i++) {
        angle around = turn(i, segments);
        pv_vec3 outwards = pv_add(pv_scale(u, around.cosine), pv_scale(v, around.sine));
        mesh->vertices.items[mesh->vertices.count++] = pv_add(center, pv_scale(outwards, radius));
    }
    return made;
}

static void add_triangle(pv_tessellation *mesh, uint32_t a, uint32_t b, uint32_t c, bool inside_out)
{
    if (a != b && b != c && c != a) {
        mesh->triangles.items[mesh->triangles.count++] = (pv_primitive){{a, inside_out ? c : b, inside_out ? b : c}};
    }
}

static uint32_t vertex_of(circle ring, uint32_t step)
{
    return ring.first + step % ring.count;
}

bool pv_tessellate(pv_tessellation *mesh, const pv_quadric *quadric, double tolerance)
{
    uint32_t segments = segments_for(quadric, tolerance);
    uint32_t strips = quadric->length == 0 ? segments / 2 : 1;
    size_t most_vertices = (size_t)(strips + 1) * segments;
    if (mesh->vertices.count + most_vertices > INT32_MAX || !PV_RESERVE(mesh->vertices, most_vertices) ||
        !PV_RESERVE(mesh->triangles, (size_t)2 * strips * segments)) {
        return false;
    }
    circle below = add_circle(mesh, quadric, 0, segments);
    for (uint32_t level = 1; level <= strips; level++) {
        circle above = add_circle(mesh, quadric, level, segments);
        for (uint32_t i = 0; i < segments; i++) {
            uint32_t corner = vertex_of(below, i);
            uint32_t opposite = vertex_of(above, i + 1);
            add_triangle(mesh, corner, vertex_of(below, i + 1), opposite, quadric->inside_out);
            add_triangle(mesh, corner, opposite, vertex_of(above, i), quadric->inside_out);
        }
        below = above;
    }
    return true;
}
