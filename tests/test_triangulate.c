// Triangulations against a plain winding count, and faces that could make the triangulator slow.

#include "geom/triangulate.h"
#include "testing.h"

#include <time.h>

enum { MOST_CORNERS = 40, LARGE = 100000 };

static double turn(pv_vec2 a, pv_vec2 b, pv_vec2 c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool face_covers(const pv_flat_face *face, pv_vec2 point)
{
    bool covered = false;
    for (uint32_t ring = 0; ring < face->ring_count; ring++) {
        int winding = 0;
        uint32_t end = face->ring_starts[ring + 1];
        for (uint32_t i = face->ring_starts[ring], before = end - 1; i < end; before = i++) {
            int rise = (face->points[i].y > point.y) - (face->points[before].y > point.y);
            winding += rise * turn(face->points[before], face->points[i], point) > 0 ? rise : 0;
        }
        if (face->fill_rule == PV_FILL_NONZERO ? winding != 0 : winding % 2 != 0) {
            covered = ring == 0;
        }
    }
    return covered;
}

static int triangles_over(const pv_triangulation *result, const pv_flat_face *face, pv_vec2 point)
{
    int over = 0;
    for (size_t i = 0; i < result->triangles.count; i++) {
        pv_vec2 at[3];
        pv_triangulation_points(result, face, i, at);
        assert_int_equal(pv_orient2(at[0], at[1], at[2]), 1);
        over += pv_orient2(at[0], at[1], point) > 0 && pv_orient2(at[1], at[2], point) > 0 &&
                pv_orient2(at[2], at[0], point) > 0;
    }
    return over;
}

// Small lattices touch, overlap and repeat all the time. Turning one makes each of those a near miss.
static void scatter(uint64_t *seed, int kind, pv_vec2 *points, uint32_t count)
{
    int side = 2 + random_below(seed, 6);
    double angle = random_between(seed, 0, 6);
    for (uint32_t i = 0; i < count; i++) {
        double x = 2.0 * random_below(seed, side + 1) / side - 1;
        double y = 2.0 * random_below(seed, side + 1) / side - 1;
        double blur = ldexp(1, -52 + 2 * side);
        pv_vec2 kinds[] = {{random_between(seed, -1, 1), random_between(seed, -1, 1)},
                           {round(x * side) / 8, round(y * side) / 8},
                           {x * cos(angle) - y * sin(angle), x * sin(angle) + y * cos(angle)},
                           {x + random_between(seed, -blur, blur), y + random_between(seed, -blur, blur)}};
        points[i] = kinds[kind];
    }
}

static void random_faces_cover_what_the_fill_rule_says(void **state)
{
    (void)state;
    uint64_t seed = 1;
    pv_triangulation result = {0};
    for (int round = 0; round < 3000; round++) {
        pv_vec2 points[MOST_CORNERS];
        uint32_t starts[5] = {0};
        pv_flat_face face = {points, starts, 1 + random_below(&seed, 4), random_below(&seed, 2)};
        for (uint32_t ring = 0; ring < face.ring_count; ring++) {
            starts[ring + 1] = starts[ring] + 3 + random_below(&seed, MOST_CORNERS / (int)face.ring_count - 2);
        }
        scatter(&seed, round % 4, points, starts[face.ring_count]);
        assert_int_equal(pv_triangulate(&result, &face), PV_OK);
        for (int i = 0; i < 20; i++) {
            pv_vec2 point = {random_between(&seed, -1, 1), random_between(&seed, -1, 1)};
            assert_int_equal(triangles_over(&result, &face, point), face_covers(&face, point));
        }
    }
    pv_triangulation_release(&result);
}

// Rounded crossings bend edges that nearly overlap across each other, which must not feed on itself.
static void edges_that_nearly_overlap_settle(void **state)
{
    (void)state;
    uint64_t seed = 3;
    pv_triangulation result = {0};
    for (int round = 0; round < 1000; round++) {
        pv_vec2 points[MOST_CORNERS];
        double angle = random_between(&seed, 0, 6);
        double blur = ldexp(1, -58 + random_below(&seed, 20));
        for (int i = 0; i < MOST_CORNERS; i++) {
            double x = round % 2 ? random_between(&seed, -1, 1) : random_below(&seed, 5) - 2;
            double y = (random_below(&seed, 8) == 0) + random_between(&seed, -blur, blur);
            points[i] = (pv_vec2){x * cos(angle) - y * sin(angle), x * sin(angle) + y * cos(angle)};
        }
        pv_flat_face face = {points, (uint32_t[]){0, MOST_CORNERS}, 1, PV_FILL_EVENODD};
        assert_int_equal(pv_triangulate(&result, &face), PV_OK);
        assert_in_range(result.crossings.count, 0, MOST_CORNERS * MOST_CORNERS / 2);
    }
    pv_triangulation_release(&result);
}

static void shapes_are_delaunay(void **state)
{
    (void)state;
    pv_vec2 diamond[] = {{-9, 0}, {0, -1}, {9, 0}, {0, 1}};
    pv_flat_face face = {diamond, (uint32_t[]){0, 4}, 1, PV_FILL_EVENODD};
    pv_triangulation result = {0};
    assert_int_equal(pv_triangulate(&result, &face), PV_OK);
    assert_int_equal(result.triangles.count, 2);
    assert_int_equal(triangles_over(&result, &face, (pv_vec2){4, 0}), 1); // so it is not on the diagonal
    assert_false(result.crosses_itself);
    pv_triangulation_release(&result);
}

static pv_vec2 polar(double radius, double turns)
{
    return (pv_vec2){radius * cos(2 * M_PI * turns), radius * sin(2 * M_PI * turns)};
}

static pv_vec2 large_face_corner(int kind, int i, uint64_t *seed)
{
    int half = LARGE / 2;
    int along = i < half ? i : LARGE - 1 - i;
    switch (kind) {
    case 0: // a circle
        return polar(1, (double)i / LARGE);
    case 1: // a star of long spikes
        return polar(random_between(seed, 0.01, 1), (double)i / LARGE);
    case 2: // a comb on one long edge
        return i < LARGE - 2 ? (pv_vec2){-i, i % 4 < 2 ? 1 : 1000} : (pv_vec2){i == LARGE - 1 ? 0 : -i, 0};
    case 3: // a spiral strip
        return polar(1 + along / 500.0 + (i < half) * 0.5, along / 500.0);
    case 4: // a straight strip
        return (pv_vec2){along, i >= half};
    default: // petals that all touch at the centre
        return polar(i % 4 != 0, (double)i / LARGE);
    }
}

static void large_faces_are_quick(void **state)
{
    (void)state;
    uint64_t seed = 2;
    pv_vec2 *points = test_malloc(LARGE * sizeof *points);
    pv_flat_face face = {points, (uint32_t[]){0, LARGE}, 1, PV_FILL_EVENODD};
    pv_triangulation result = {0};
    for (int kind = 0; kind < 6; kind++) {
        double area = 0;
        for (int i = 0; i < LARGE; i++) {
            points[i] = large_face_corner(kind, i, &seed);
            area += i > 1 ? turn(points[0], points[i - 1], points[i]) / 2 : 0;
        }
        clock_t start = clock();
        assert_int_equal(pv_triangulate(&result, &face), PV_OK);
        assert_true(clock() - start < 20 * CLOCKS_PER_SEC);
        assert_int_equal(result.triangles.count, kind < 5 ? LARGE - 2 : LARGE / 2);
        assert_near(pv_triangulation_area(&result, &face), area, 1e-9 * area);
    }
    for (int i = 0; i < LARGE; i++) {
        points[i] = (pv_vec2){random_between(&seed, -1, 1), random_between(&seed, -1, 1)};
    }
    assert_int_equal(pv_triangulate(&result, &face), PV_ERROR_LIMIT);
    pv_triangulation_release(&result);
    test_free(points);
}

// Products of these underflow, and their signs would contradict each other.
static void coordinates_may_be_too_small_to_multiply(void **state)
{
    (void)state;
    uint64_t seed = 5;
    pv_triangulation result = {0};
    for (int round = 0; round < 20000; round++) {
        pv_vec2 points[9] = {{1, 0}, {0, 1}};
        for (int i = 2; i < 9; i++) {
            points[i] = (pv_vec2){ldexp(random_below(&seed, 9) - 4, -250 - random_below(&seed, 824)),
                                  ldexp(random_below(&seed, 9) - 4, -250 - random_below(&seed, 824))};
        }
        pv_flat_face face = {points, (uint32_t[]){0, 9}, 1, PV_FILL_NONZERO};
        assert_int_equal(pv_triangulate(&result, &face), PV_OK);
        assert_near(pv_triangulation_area(&result, &face), 0.5, 1e-12);
    }
    pv_triangulation_release(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_faces_cover_what_the_fill_rule_says),
                                       cmocka_unit_test(edges_that_nearly_overlap_settle),
                                       cmocka_unit_test(coordinates_may_be_too_small_to_multiply),
                                       cmocka_unit_test(shapes_are_delaunay), cmocka_unit_test(large_faces_are_quick)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
