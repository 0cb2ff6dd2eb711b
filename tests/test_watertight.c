// Rays aimed at the corners and edges of closed surfaces: none leaks, and no crossing is counted twice.
// POLYVIS_LEAK_RAYS sets how many rays each kernel gets from inside.

#include "shapes.h"

#include <stdio.h>

// Every solid holds the ball of this radius about the origin, and lies within 2 of it.
static const double CORE = 0.2;

static pv_vec3 on_bumpy_ball(int axis, int side, int u, int v, int cells)
{
    pv_vec3 point;
    point.at[axis] = side ? cells : -cells;
    point.at[(axis + 1) % 3] = 2 * u - cells;
    point.at[(axis + 2) % 3] = 2 * v - cells;
    uint64_t seed = (uint64_t)(int64_t)(point.x * 10007 + point.y * 101 + point.z);
    return pv_scale(pv_normalize(point), random_between(&seed, 0.9, 1.1));
}

static void make_ball(shape *mesh, bool quads)
{
    enum { CELLS = 12 };
    for (int cell = 0; cell < 6 * CELLS * CELLS; cell++) {
        int axis = cell / (2 * CELLS * CELLS);
        int side = cell / (CELLS * CELLS) % 2;
        pv_vec3 ring[4];
        for (int i = 0; i < 4; i++) {
            ring[i] =
                on_bumpy_ball(axis, side, cell % CELLS + (i == 1 || i == 2), cell / CELLS % CELLS + (i >= 2), CELLS);
        }
        add_ring(mesh, ring, quads ? 4 : 3, false);
        if (!quads) {
            add_triangle(mesh, ring[0], ring[2], ring[3]);
        }
    }
}

static void make_triangle_ball(shape *mesh)
{
    make_ball(mesh, false);
}

static void make_quad_ball(shape *mesh)
{
    make_ball(mesh, true);
}

// The walls of a prism from z = -1 to 1: quads, pairs of triangles, and hexagons where two share a halved edge.
static void add_walls(shape *mesh, const pv_vec3 *outline, int count)
{
    for (int i = 0; i < count; i++) {
        pv_vec3 ring[6];
        int size = 0;
        for (int end = 0; end < 2; end++) {
            int index = (i + end) % count;
            for (int step = -1; step <= 1; step += index % 4 < 2 ? 1 : 2) {
                ring[size++] = pv_vec3_make(outline[index].x, outline[index].y, end ? step : -step);
            }
        }
        add_ring(mesh, ring, size == 4 ? 3 : size, false);
        if (size == 4) {
            add_triangle(mesh, ring[0], ring[2], ring[3]);
        }
    }
}

// A star-shaped prism with two shafts through it, so its ends are concave and holed.
static void make_prism(shape *mesh)
{
    enum { OUTER = 60, SHAFT = 7 };
    pv_vec3 rings[3][OUTER];
    for (int i = 0; i < OUTER; i++) {
        rings[0][i] = pv_scale(on_circle((double)i / OUTER), i % 3 ? 1.4 : 1);
        rings[1][i % SHAFT] = pv_add(pv_scale(on_circle((double)(i % SHAFT) / SHAFT), 0.2), pv_vec3_make(0.6, 0, 0));
        rings[2][i % SHAFT] = pv_add(pv_scale(on_circle((double)(i % SHAFT) / SHAFT), 0.2), pv_vec3_make(-0.3, 0.6, 0));
    }
    for (int ring = 0; ring < 3; ring++) {
        add_walls(mesh, rings[ring], ring ? SHAFT : OUTER);
    }
    for (int end = 0; end < 6; end++) {
        for (int i = 0; i < (end % 3 ? SHAFT : OUTER); i++) {
            rings[end % 3][i].z = end < 3 ? -1 : 1;
        }
        add_ring(mesh, rings[end % 3], end % 3 ? SHAFT : OUTER, end % 3 > 0);
    }
}

// Few enough faces to be swept rather than walked.
static void make_hut(shape *mesh)
{
    enum { CORNERS = 7 };
    pv_vec3 outline[CORNERS];
    for (int end = -1; end <= 1; end += 2) {
        for (int i = 0; i < CORNERS; i++) {
            outline[i] = pv_add(pv_scale(on_circle((double)i / CORNERS), i % 3 ? 1.4 : 0.6), pv_vec3_make(0, 0, end));
        }
        add_ring(mesh, outline, CORNERS, false);
    }
    add_walls(mesh, outline, CORNERS);
}

static void make_cube(shape *mesh)
{
    for (int side = 0; side < 6; side++) {
        pv_vec3 corner = {{-1, -1, -1}};
        pv_vec3 steps[2] = {0};
        corner.at[side / 2] = side % 2 ? 1 : -1;
        steps[0].at[(side / 2 + 1) % 3] = steps[1].at[(side / 2 + 2) % 3] = 2;
        add_parallelogram(mesh, corner, steps[0], steps[1]);
    }
}

static bool voxel_is_solid(const int cell[3])
{
    int key = cell[0] * 400 + cell[1] * 20 + cell[2];
    uint64_t seed = (uint64_t)key;
    bool core = true;
    bool within = true;
    for (int axis = 0; axis < 3; axis++) {
        core &= cell[axis] >= -1 && cell[axis] < 1;
        within &= cell[axis] >= -4 && cell[axis] < 4;
    }
    return core || (within && random_below(&seed, 2));
}

static void make_lattice(shape *mesh)
{
    for (int index = 0; index < 3 * 9 * 9 * 9; index++) {
        int axis = index % 3;
        int cell[3] = {index / 3 % 9 - 4, index / 27 % 9 - 4, index / 243 - 4};
        int before[3] = {cell[0], cell[1], cell[2]};
        before[axis]--;
        if (voxel_is_solid(cell) != voxel_is_solid(before)) {
            pv_vec3 steps[2] = {0};
            steps[0].at[(axis + 1) % 3] = steps[1].at[(axis + 2) % 3] = 0.25;
            add_parallelogram(mesh, pv_scale(pv_vec3_make(cell[0], cell[1], cell[2]), 0.25), steps[0], steps[1]);
        }
    }
}

static void (*const SOLIDS[])(shape *) = {make_triangle_ball, make_quad_ball, make_prism,
                                          make_lattice,       make_hut,       make_cube};
static const double SCALES[] = {1e-6, 1e-3, 1, 1e3, 1e6};

typedef enum { SCATTERED, ONE_ORIGIN, PARALLEL, PATTERNS } pattern;

typedef struct {
    shape mesh;
    size_t *next; // for each corner, the one after it in its ring
    frame placement;
    bool on_lattice, single_precision;
    uint64_t seed;
} trial;

// A corner, or a point of an edge, near corner `near`: exactly, or off it by anything from rounding to a filter's
// margin.
static pv_vec3 choose_target(trial *run, size_t near)
{
    size_t corner = near + (size_t)random_below(&run->seed, 6);
    corner = corner < run->mesh.vertices.count ? corner : near;
    pv_vec3 target = run->mesh.vertices.items[corner];
    pv_vec3 edge = pv_sub(run->mesh.vertices.items[run->next[corner]], target);
    int kind = random_below(&run->seed, 4);
    target = pv_add(target, pv_scale(edge, kind == 0 ? 0 : kind == 1 ? 0.5 : random_between(&run->seed, 0, 1)));
    if (random_below(&run->seed, 2)) {
        double reach = ldexp(pv_length(run->placement.axes[0]), -12 - random_below(&run->seed, 40));
        target = pv_add(target, random_point(&run->seed, reach));
    }
    return target;
}

static pv_vec3 choose_origin(trial *run, double distance)
{
    pv_vec3 point = random_point(&run->seed, CORE / 2);
    for (int axis = 0; run->on_lattice && axis < 3; axis++) {
        point.at[axis] = (random_below(&run->seed, 3) - 1) / 8.0;
    }
    if (distance > 0) {
        point = pv_scale(pv_normalize(random_point(&run->seed, 1)), distance);
    }
    return place(&run->placement, point);
}

static void round_to_float(pv_vec3 *points, size_t count)
{
    for (size_t i = 0; i < 3 * count; i++) {
        points[i / 3].at[i % 3] = (float)(points[i / 3].at[i % 3]);
    }
}

static void check_alone(const pv_scene *scene, pv_vec3 origin, pv_vec3 direction, double t, int32_t face)
{
    pv_ray ray = {{origin.x, origin.y, origin.z}, {direction.x, direction.y, direction.z}, 0, INFINITY, false, 0};
    pv_hit hit;
    bool occluded = false;
    assert_int_equal(pv_intersect_one(scene, &ray, NULL, 0, &hit, NULL), PV_OK);
    assert_int_equal(pv_occluded_one(scene, &ray, NULL, &occluded, NULL), PV_OK);
    assert_int_equal(hit.face, face);
    assert_memory_equal(&hit.t, &t, sizeof t);
    assert_int_equal(occluded, face >= 0);
}

// `distance` 0 is from inside. Rays come in runs of 256 at neighbouring targets, as packets need.
static void shoot(trial *run, const pv_scene *scene, pattern kind, double distance, size_t count)
{
    pv_vec3 *origins = zeroed(count, sizeof *origins);
    pv_vec3 *directions = zeroed(count, sizeof *directions);
    size_t near = 0;
    for (size_t i = 0; i < count; i++) {
        bool fresh = i % 256 == 0 || kind == SCATTERED;
        near = fresh ? (size_t)random_below(&run->seed, (int)run->mesh.vertices.count) : near;
        pv_vec3 target = choose_target(run, near);
        origins[i] = fresh ? choose_origin(run, distance) : origins[i - 1];
        directions[i] = pv_sub(target, origins[i]);
        if (kind == PARALLEL && !fresh) {
            directions[i] = directions[i - 1];
            origins[i] = pv_sub(target, directions[i]);
        }
    }
    if (run->single_precision) {
        round_to_float(origins, count);
        round_to_float(directions, count);
    }
    pv_ray_batch rays = batch_of(origins, directions, count);
    answers all = ask(scene, &rays, NULL);
    size_t crossed = 0;
    for (size_t i = 0; i < count; i++) {
        if (all.count[i] % 2 != (distance == 0)) {
            fail_msg("%s kernels, pattern %d: the ray from (%a, %a, %a) along (%a, %a, %a) crosses %d times", pv_isa(),
                     kind, origins[i].x, origins[i].y, origins[i].z, directions[i].x, directions[i].y, directions[i].z,
                     all.count[i]);
        }
        check_alone(scene, origins[i], directions[i], all.t[i], all.face[i]);
        crossed += all.count[i] > 0;
    }
    assert_true(crossed > count / 4); // from outside, many rays only graze a convex solid
    answers_free(&all);
    free(origins);
    free(directions);
}

static void try_solid(size_t solid, size_t scale, size_t inside_count)
{
    trial run = {.seed = 100 * solid + scale,
                 .on_lattice = SOLIDS[solid] == make_lattice || SOLIDS[solid] == make_cube,
                 .single_precision = scale % 2};
    SOLIDS[solid](&run.mesh);
    run.next = zeroed(run.mesh.vertices.count, sizeof *run.next);
    for (size_t ring = 0, first = 0; ring < run.mesh.ring_sizes.count; ring++) {
        size_t size = (size_t)run.mesh.ring_sizes.items[ring];
        for (size_t i = 0; i < size; i++) {
            run.next[first + i] = first + (i + 1) % size;
        }
        first += size;
    }
    run.placement = random_frame(&run.seed, SCALES[scale]);
    if (run.on_lattice) {
        double step = SCALES[scale] == 1 ? 8 : SCALES[scale];
        run.placement = (frame){.axes = {{{step, 0, 0}}, {{0, step, 0}}, {{0, 0, step}}}};
    }
    for (size_t i = 0; i < run.mesh.vertices.count; i++) {
        run.mesh.vertices.items[i] = place(&run.placement, run.mesh.vertices.items[i]);
    }
    if (run.single_precision) {
        round_to_float(run.mesh.vertices.items, run.mesh.vertices.count);
    }
    pv_scene *scene = scene_of(&run.mesh);
    shoot(&run, scene, SCATTERED, 0, inside_count);
    shoot(&run, scene, ONE_ORIGIN, 0, inside_count);
    for (pattern kind = SCATTERED; kind < PATTERNS; kind++) {
        shoot(&run, scene, kind, 8, inside_count / 2);
        shoot(&run, scene, kind, 4e4, inside_count / 4);
    }
    if (!run.single_precision) {
        shoot(&run, scene, SCATTERED, 1e12, inside_count / 4);
    }
    pv_scene_destroy(scene);
    shape_free(&run.mesh);
    free(run.next);
}

static void test_no_ray_leaks(void **state)
{
    (void)state;
    const char *wanted = getenv("POLYVIS_LEAK_RAYS");
    size_t trials = PV_LENGTH(SOLIDS) * PV_LENGTH(SCALES);
    size_t total = wanted ? strtoul(wanted, NULL, 10) : 120000;
    FOR_EACH_ISA (isa) {
        for (size_t i = 0; i < trials; i++) {
            try_solid(i % PV_LENGTH(SOLIDS), i / PV_LENGTH(SOLIDS), total / trials / 2);
        }
    }
}

// Lattice points lie on faces, edges and corners of the voxels; every one must belong to exactly one side.
static void test_contains_agrees_with_the_voxels(void **state)
{
    (void)state;
    enum { SIDE = 21, COUNT = SIDE * SIDE * SIDE };
    static pv_vec3 points[COUNT];
    static bool inside[COUNT];
    shape mesh = {0};
    make_lattice(&mesh);
    FOR_EACH_ISA (isa) {
        for (int i = 0; i < COUNT; i++) {
            int steps[3] = {i % SIDE - 10, i / SIDE % SIDE - 10, i / (SIDE * SIDE) - 10};
            points[i] = pv_scale(pv_vec3_make(steps[0], steps[1], steps[2]), 0.125);
        }
        pv_scene *scene = scene_of(&mesh);
        assert_int_equal(pv_contains(scene, &(pv_reals){.data = points}, COUNT, NULL, inside, NULL), PV_OK);
        for (int i = 0; i < COUNT; i++) {
            // A point on a border goes with the cell on its upper side in x and y, and its lower side in z.
            int cell[3] = {(int)floor(points[i].x * 4), (int)floor(points[i].y * 4), (int)ceil(points[i].z * 4) - 1};
            assert_int_equal(inside[i], voxel_is_solid(cell));
        }
        pv_scene_destroy(scene);
    }
    mesh.ring_counts.count--;
    mesh.corners.count -= 4;
    pv_scene *open = scene_of(&mesh);
    pv_error error;
    assert_int_equal(pv_contains(open, &(pv_reals){.data = points}, 1, NULL, inside, &error), PV_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "not closed"));
    pv_scene_destroy(open);
    shape_free(&mesh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_no_ray_leaks),
                                       cmocka_unit_test(test_contains_agrees_with_the_voxels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
