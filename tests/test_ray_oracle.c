// Random scenes against an oracle that shares no code with the library: it meets each face in that face's own
// frame, and sums the angles of its rings. Then every way of asking must give the same bits.

#include "shapes.h"

enum { FACES = 60, CURVED = 16, MOST_CORNERS = 48, MOST_RINGS = 4, SIDE = 48, RAYS = 3 * SIDE * SIDE };

// The oracle abstains this near an edge, a tangent or another hit.
static const double UNSURE = 1e-9;

typedef struct {
    frame placement;
    pv_vec3 rings[MOST_RINGS][MOST_CORNERS]; // in the frame's xy plane
    int sizes[MOST_RINGS], ring_count;
} face;

// A world of FEW faces is swept rather than walked. In a SPARSE one, most rays miss every child of the root.
typedef enum { CROWDED, FEW, SPARSE } layout;

typedef struct {
    int face_count, curved_count;
    face faces[FACES];
    pv_cone curved[CURVED]; // the first half are spheres
    pv_fill_rule rule;
    pv_vec3 origins[RAYS], directions[RAYS];
    double tmin[RAYS], tmax[RAYS];
    int32_t ignore[RAYS];
} world;

static void make_face(face *made, uint64_t *seed, int index, double size_of_all)
{
    enum { CONVEX, CONCAVE, CROSSING, HOLED, KINDS };
    int kind = index % KINDS;
    *made = (face){.placement = random_frame(seed, 1),
                   .ring_count = kind == HOLED ? 2 + random_below(seed, MOST_RINGS - 1) : 1};
    for (int ring = 0; ring < made->ring_count; ring++) {
        int size = made->sizes[ring] = 3 + random_below(seed, index % 3 ? 6 : MOST_CORNERS - 3);
        pv_vec3 centre = ring ? random_point(seed, 0.4) : pv_vec3_make(0, 0, 0);
        bool scrambled = kind == CROSSING || (kind == HOLED && random_below(seed, 3) == 0);
        centre.z = 0;
        for (int i = 0; i < size; i++) {
            double turn = scrambled ? random_between(seed, 0, 1) : (i + random_between(seed, 0, 0.9)) / size;
            double radius = (kind == CONVEX ? 1 : random_between(seed, 0.3, 1)) * (ring ? 0.3 : 0.7);
            made->rings[ring][i] = pv_scale(pv_add(centre, pv_scale(on_circle(turn), radius)), size_of_all);
        }
    }
}

// A third each: scattered, a picture from one origin, and a picture of parallel rays.
static void make_rays(world *all, uint64_t *seed)
{
    frame view = random_frame(seed, 1);
    for (int i = 0; i < RAYS; i++) {
        int row = i / SIDE % SIDE;
        pv_vec3 spot = pv_vec3_make((i % SIDE - SIDE / 2.0) / SIDE, (row - SIDE / 2.0) / SIDE, 0);
        int third = i / (SIDE * SIDE);
        all->origins[i] =
            third == 0 ? random_point(seed, 2) : place(&view, third == 1 ? pv_vec3_make(0, 0, -0.5) : spot);
        all->directions[i] = third == 0   ? random_point(seed, 3)
                             : third == 1 ? pv_sub(place(&view, pv_add(spot, pv_vec3_make(0, 0, 1))), all->origins[i])
                                          : pv_scale(view.axes[2], -1);
        all->tmin[i] = i % 5 ? 0 : random_between(seed, third == 1 ? 0 : -1, 0.5);
        all->tmax[i] = i % 7 ? INFINITY : random_between(seed, 0, 1);
        all->ignore[i] = random_below(seed, FACES + CURVED + 2) - 1;
    }
}

static world *make_world(uint64_t seed, layout kind)
{
    world *all = zeroed(1, sizeof *all);
    all->rule = seed % 2 ? PV_FILL_NONZERO : PV_FILL_EVENODD;
    all->face_count = kind == CROWDED ? FACES : kind == FEW ? 6 : 26;
    all->curved_count = kind == CROWDED ? CURVED : 0;
    for (int i = 0; i < FACES; i++) {
        make_face(&all->faces[i], &seed, i, kind == SPARSE ? 0.2 : 1);
    }
    for (int i = 0; i < CURVED; i++) {
        pv_cone *cone = &all->curved[i];
        memcpy(cone->base, random_point(&seed, 1).at, sizeof cone->base);
        memcpy(cone->apex, random_point(&seed, 1).at, sizeof cone->apex);
        cone->base_radius = random_between(&seed, 0.02, 0.3) * (i % 4 ? 1 : -1);
        cone->apex_radius = cone->base_radius * (i % 3) / 2;
    }
    make_rays(all, &seed);
    for (int i = 0; kind != CROWDED && i < RAYS; i++) {
        all->ignore[i] = all->rule == PV_FILL_NONZERO ? all->ignore[i] % all->face_count : -1;
    }
    return all;
}

static pv_scene *build(const world *all)
{
    shape mesh = {0};
    for (const face *one = all->faces; one < all->faces + all->face_count; one++) {
        for (int ring = 0; ring < one->ring_count; ring++) {
            pv_vec3 points[MOST_CORNERS];
            for (int i = 0; i < one->sizes[ring]; i++) {
                points[i] = place(&one->placement, one->rings[ring][i]);
            }
            add_ring(&mesh, points, one->sizes[ring], ring > 0);
        }
    }
    pv_builder *builder = builder_of(&mesh);
    for (int i = 0; i < all->curved_count; i++) {
        const pv_cone *cone = &all->curved[i];
        pv_sphere sphere = {{cone->base[0], cone->base[1], cone->base[2]}, cone->base_radius, 0};
        assert_int_equal(i < CURVED / 2 ? pv_builder_add_sphere(builder, &sphere, NULL)
                                        : pv_builder_add_cone(builder, cone, NULL),
                         PV_OK);
    }
    shape_free(&mesh);
    return commit(builder, all->rule);
}

// ---- The oracle

typedef struct {
    double t;
    int32_t face;
    pv_vec3 normal; // either way round, for a flat face
} crossing;

typedef struct {
    crossing found[FACES + 2 * CURVED];
    int count;
    bool unsure;
} verdict;

static bool ring_covers(const pv_vec3 *ring, int size, pv_vec3 point, pv_fill_rule rule, bool *unsure)
{
    double angle = 0;
    for (int i = 0; i < size; i++) {
        pv_vec3 a = pv_sub(ring[i], point);
        pv_vec3 b = pv_sub(ring[(i + 1) % size], point);
        angle += atan2(pv_cross(a, b).z, pv_dot(a, b));
        *unsure |= fabs(pv_cross(a, b).z) < UNSURE && pv_dot(a, b) < UNSURE;
    }
    long winding = lround(angle / (2 * M_PI));
    return rule == PV_FILL_NONZERO ? winding != 0 : winding % 2 != 0;
}

static void meet_face(const world *all, int index, pv_vec3 origin, pv_vec3 direction, verdict *result)
{
    const face *one = &all->faces[index];
    const pv_vec3 *axes = one->placement.axes;
    pv_vec3 from = pv_sub(origin, one->placement.origin);
    double t = -pv_dot(from, axes[2]) / pv_dot(direction, axes[2]);
    from = pv_add(from, pv_scale(direction, t));
    pv_vec3 point = pv_vec3_make(pv_dot(from, axes[0]), pv_dot(from, axes[1]), 0);
    bool inside = pv_length(point) < 1;
    for (int ring = 0; inside && ring < one->ring_count; ring++) {
        inside = ring_covers(one->rings[ring], one->sizes[ring], point, all->rule, &result->unsure) == (ring == 0);
    }
    if (inside) {
        result->found[result->count++] = (crossing){t, index, axes[2]};
    }
}

// The surface's own equation at a point, and its gradient.
static double curved_value(const pv_cone *cone, bool sphere, pv_vec3 point, pv_vec3 *gradient, double *along)
{
    pv_vec3 axis = pv_sub(pv_vec3_from(cone->apex), pv_vec3_from(cone->base));
    pv_vec3 from = pv_sub(point, pv_vec3_from(cone->base));
    *along = sphere ? 0 : pv_dot(from, axis) / pv_dot(axis, axis);
    double growth = sphere ? 0 : cone->apex_radius - cone->base_radius;
    double radius = cone->base_radius + *along * growth;
    pv_vec3 out = pv_sub(from, pv_scale(axis, *along));
    *gradient = pv_sub(out, pv_scale(axis, radius * growth / pv_dot(axis, axis)));
    return pv_dot(out, out) - radius * radius;
}

// Along the ray the equation is a parabola, which three samples give.
static void meet_curved(const world *all, int index, pv_vec3 origin, pv_vec3 direction, verdict *result)
{
    const pv_cone *cone = &all->curved[index];
    bool sphere = index < CURVED / 2;
    pv_vec3 gradient;
    double along = 0;
    double samples[3];
    for (int i = 0; i < 3; i++) {
        samples[i] = curved_value(cone, sphere, pv_add(origin, pv_scale(direction, i - 1)), &gradient, &along);
    }
    double a = (samples[2] + samples[0]) / 2 - samples[1];
    double b = (samples[2] - samples[0]) / 2;
    double discriminant = b * b - 4 * a * samples[1];
    result->unsure |= fabs(discriminant) < 1e3 * UNSURE || fabs(a) < 1e-4;
    for (int sign = -1; discriminant > 0 && sign <= 1; sign += 2) {
        double t = (-b + sign * sqrt(discriminant)) / (2 * a);
        curved_value(cone, sphere, pv_add(origin, pv_scale(direction, t)), &gradient, &along);
        if (along >= 0 && along <= 1) {
            result->found[result->count++] =
                (crossing){t, FACES + index, pv_scale(pv_normalize(gradient), cone->base_radius < 0 ? -1 : 1)};
        }
    }
}

static int by_t(const void *a, const void *b)
{
    return (((const crossing *)a)->t > ((const crossing *)b)->t) -
           (((const crossing *)a)->t < ((const crossing *)b)->t);
}

static verdict consult_oracle(const world *all, int ray)
{
    verdict line = {.count = 0};
    for (int i = 0; i < all->face_count; i++) {
        meet_face(all, i, all->origins[ray], all->directions[ray], &line);
    }
    for (int i = 0; i < all->curved_count; i++) {
        meet_curved(all, i, all->origins[ray], all->directions[ray], &line);
    }
    qsort(line.found, (size_t)line.count, sizeof *line.found, by_t);
    int kept = 0;
    for (int i = 0; i < line.count; i++) {
        crossing one = line.found[i];
        if (one.t >= all->tmin[ray] && one.t <= all->tmax[ray] && one.face != all->ignore[ray]) {
            line.found[kept++] = one;
        }
    }
    line.count = kept;
    return line;
}

// ---- The tests

static pv_ray_batch rays_of(const world *all, int first, int count)
{
    pv_ray_batch rays = batch_of(all->origins + first, all->directions + first, (size_t)count);
    rays.tmin.rows.data = all->tmin + first;
    rays.tmax.rows.data = all->tmax + first;
    rays.ignore = all->curved_count || all->rule == PV_FILL_NONZERO ? all->ignore + first : NULL;
    return rays;
}

static void check_first_hit(const world *all, int ray, const crossing *expected, const answers *got)
{
    assert_int_equal(got->face[ray], expected->face);
    assert_near(got->t[ray], expected->t, 1e-8);
    pv_vec3 point = pv_add(all->origins[ray], pv_scale(all->directions[ray], expected->t));
    assert_near(pv_length(pv_sub(got->point[ray], point)), 0, 1e-7);
    double alignment = pv_dot(got->normal[ray], expected->normal);
    bool wound_as_its_frame = expected->face >= FACES || (expected->face % 4 == 0);
    assert_near(wound_as_its_frame ? alignment : fabs(alignment), 1, 1e-9);
    const face *one = &all->faces[expected->face % FACES];
    if (expected->face < FACES && one->ring_count == 1 && one->sizes[0] == 3) {
        pv_vec3 blend = {0};
        for (int i = 0; i < 3; i++) {
            blend = pv_add(blend, pv_scale(one->rings[0][i], got->barycentric[ray].at[i]));
        }
        assert_near(pv_length(pv_sub(place(&one->placement, blend), point)), 0, 1e-7);
    } else {
        assert_true(isnan(got->barycentric[ray].x));
    }
}

static void test_hits_agree_with_the_oracle(void **state)
{
    (void)state;
    unsetenv("POLYVIS_ISA");
    for (uint64_t seed = 0; seed < 10; seed++) {
        layout kind = seed < 4 ? CROWDED : seed < 8 ? FEW : SPARSE;
        world *all = make_world(seed, kind);
        pv_scene *scene = build(all);
        pv_ray_batch rays = rays_of(all, 0, RAYS);
        answers got = ask(scene, &rays, NULL);
        pv_hit_list list;
        assert_int_equal(pv_intersect_all(scene, &rays, NULL, PV_FLOAT64, PV_HIT_POINT, &list, NULL), PV_OK);
        size_t listed = 0;
        int judged = 0;
        for (int ray = 0; ray < RAYS; listed += (size_t)got.count[ray++]) {
            verdict expected = consult_oracle(all, ray);
            if (expected.unsure) {
                continue;
            }
            assert_int_equal(got.count[ray], expected.count);
            for (int i = 0; i < expected.count; i++) {
                assert_int_equal(list.ray[listed + i], ray);
                assert_int_equal(list.hits.face[listed + i], expected.found[i].face);
                assert_near(((double *)list.hits.t)[listed + i], expected.found[i].t, 1e-8);
            }
            if (expected.count > 0) {
                check_first_hit(all, ray, expected.found, &got);
                assert_memory_equal((pv_vec3 *)list.hits.point + listed, &got.point[ray], sizeof(pv_vec3));
                judged++;
            }
        }
        assert_int_equal(listed, list.count);
        assert_true(judged > (kind == CROWDED ? RAYS / 4 : RAYS / 200));
        pv_hit_list_free(&list);
        answers_free(&got);
        pv_scene_destroy(scene);
        free(all);
    }
}

static void expect_same(const answers *expected, int first, const answers *got, int count)
{
    assert_memory_equal(expected->face + first, got->face, count * sizeof *got->face);
    assert_memory_equal(expected->count + first, got->count, count * sizeof *got->count);
    assert_memory_equal(expected->t + first, got->t, count * sizeof *got->t);
    assert_memory_equal(expected->point + first, got->point, count * sizeof *got->point);
    assert_memory_equal(expected->normal + first, got->normal, count * sizeof *got->normal);
    assert_memory_equal(expected->barycentric + first, got->barycentric, count * sizeof *got->barycentric);
}

static void ask_in_batches(const world *all, const pv_scene *scene, const answers *expected, pv_query_options options,
                           int size)
{
    for (int first = 0; first < RAYS; first += size) {
        int count = RAYS - first < size ? RAYS - first : size;
        pv_ray_batch rays = rays_of(all, first, count);
        answers got = ask(scene, &rays, &options);
        expect_same(expected, first, &got, count);
        answers_free(&got);
    }
}

static void ask_singly(const world *all, const pv_scene *scene, const answers *expected, pv_query_options options)
{
    for (int i = 0; i < RAYS; i += 3) {
        pv_ray ray = {
            .tmin = all->tmin[i], .tmax = all->tmax[i], .ignores = all->ignore[i] >= 0, .ignore = all->ignore[i]};
        memcpy(ray.origin, &all->origins[i], sizeof ray.origin);
        memcpy(ray.direction, &all->directions[i], sizeof ray.direction);
        pv_hit hit;
        bool occluded = false;
        assert_int_equal(
            pv_intersect_one(scene, &ray, &options, PV_HIT_POINT | PV_HIT_NORMAL | PV_HIT_BARYCENTRIC, &hit, NULL),
            PV_OK);
        assert_int_equal(pv_occluded_one(scene, &ray, &options, &occluded, NULL), PV_OK);
        assert_int_equal(occluded, expected->occluded[i]);
        answers got = {&hit.t,
                       &hit.face,
                       &expected->count[i],
                       &occluded,
                       (pv_vec3 *)hit.point,
                       (pv_vec3 *)hit.normal,
                       (pv_vec3 *)hit.barycentric};
        expect_same(expected, i, &got, 1);
    }
}

static void test_every_path_gives_the_same_bits(void **state)
{
    (void)state;
    uint64_t hash = 0;
    for (uint64_t seed = 4; seed < 10; seed++) {
        layout kind = seed < 6 ? CROWDED : seed < 8 ? FEW : SPARSE;
        world *all = make_world(seed, kind);
        pv_query_options options = {.cull_back = seed % 2, .threads = 1};
        answers expected = {0};
        FOR_EACH_ISA (isa) {
            pv_scene *scene = build(all);
            if (!expected.t) {
                pv_ray_batch rays = rays_of(all, 0, RAYS);
                expected = ask(scene, &rays, &options);
            }
            for (pv_accel accel = PV_ACCEL_BVH; accel < PV_ACCEL_KINDS; accel++) {
                pv_query_options other = {.accel = accel, .cull_back = options.cull_back, .threads = 3};
                ask_in_batches(all, scene, &expected, other, RAYS);
                ask_singly(all, scene, &expected, other);
            }
            ask_in_batches(all, scene, &expected, options, SIDE * SIDE);
            ask_in_batches(all, scene, &expected, options, 37);
            ask_in_batches(all, scene, &expected, options, 5);
            pv_scene_destroy(scene);
        }
        for (int i = 0; options.cull_back && i < RAYS; i++) {
            assert_false(pv_dot(expected.normal[i], all->directions[i]) > 0);
        }
        if (kind == CROWDED) {
            hash = hash_bytes(hash_bytes(hash, expected.t, RAYS * sizeof *expected.t), expected.face,
                              RAYS * sizeof *expected.face);
        }
        answers_free(&expected);
        free(all);
    }
    // Recorded, to tie one processor's kernels to another's. It changes whenever the rounding of t does.
    assert_int_equal(hash, 0xf6640393c929d863U);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_hits_agree_with_the_oracle),
                                       cmocka_unit_test(test_every_path_gives_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
