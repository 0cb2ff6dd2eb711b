// Every method, on every instruction set, against an oracle in exact integers.
//
// Corners lie on a small lattice, which makes repeated and collinear corners, level edges and crossings common. Points
// lie on a finer one, or an ulp beside it. All are multiples of 2^-52 below 2^8, so determinants fit in 128 bits.

#include "shapes.h"

#include <float.h>
#include <string.h>

enum { MOST_CORNERS = 600, MOST_RINGS = 40, POINTS = 1500 };

typedef struct {
    double corners[MOST_CORNERS][2];
    int32_t sizes[MOST_RINGS];
    size_t corner_count, ring_count;
} ring_list;

static pv_rings rings_of(const ring_list *list)
{
    return (pv_rings){{list->corners, PV_FLOAT64, 0}, list->corner_count, 2, list->sizes, list->ring_count};
}

static void add_random_ring(ring_list *list, uint64_t *seed, int count, int reach)
{
    int at[2] = {random_below(seed, 32), random_below(seed, 32)};
    for (int i = 0; i < count; i++, list->corner_count++) {
        for (int axis = 0; axis < 2; axis++) {
            at[axis] = abs(at[axis] + random_below(seed, 2 * reach + 1) - reach) % 33;
            list->corners[list->corner_count][axis] = 2 + at[axis];
        }
    }
    list->sizes[list->ring_count++] = count;
}

static void make_points(const ring_list *list, uint64_t *seed, double points[POINTS][2])
{
    for (int i = 0; i < POINTS; i++) {
        size_t corner = (size_t)random_below(seed, (int)list->corner_count);
        const double *a = list->corners[corner];
        const double *b = list->corners[(corner + 1) % list->corner_count];
        double along = i % 4 == 0 ? random_between(seed, 0, 1) : random_below(seed, 5) / 4.0;
        for (int axis = 0; axis < 2; axis++) {
            double value = i % 4 == 1 ? 1.5 + random_below(seed, 68) / 2.0 : a[axis] + along * (b[axis] - a[axis]);
            int nudge = random_below(seed, 5);
            points[i][axis] = nudge > 1 ? value : nextafter(value, 100 * nudge);
        }
    }
}

// ---- The oracle. Its ray runs down, where the library's runs right.

typedef struct {
    int winding;
    bool on_edge;
} ring_verdict;

static __int128 units_apart(double a, double b)
{
    return (int64_t)(a * 0x1p52) - (int64_t)(b * 0x1p52);
}

static ring_verdict judge_ring(const double (*corners)[2], int count, const double p[2])
{
    ring_verdict verdict = {0};
    for (int i = 0; i < count; i++) {
        const double *a = corners[i];
        const double *b = corners[(i + 1) % count];
        __int128 side =
            units_apart(b[0], a[0]) * units_apart(p[1], a[1]) - units_apart(b[1], a[1]) * units_apart(p[0], a[0]);
        verdict.on_edge |= side == 0 && p[0] >= fmin(a[0], b[0]) && p[0] <= fmax(a[0], b[0]) &&
                           p[1] >= fmin(a[1], b[1]) && p[1] <= fmax(a[1], b[1]);
        side = side ? side : units_apart(a[1], b[1]); // a hair along x
        side = side ? side : units_apart(b[0], a[0]); // and then y
        verdict.winding += (a[0] <= p[0] && b[0] > p[0] && side > 0) - (b[0] <= p[0] && a[0] > p[0] && side < 0);
    }
    return verdict;
}

typedef struct {
    bool inside;
    int class, winding;
} verdict;

static verdict judge_polygon(const ring_list *list, size_t first, size_t count, pv_fill_rule rule, const double p[2])
{
    verdict result = {0};
    const double(*corners)[2] = list->corners;
    for (size_t i = 0; i < first + count; corners += list->sizes[i++]) {
        if (i < first) {
            continue;
        }
        ring_verdict ring = judge_ring(corners, list->sizes[i], p);
        bool covers = rule == PV_FILL_NONZERO ? ring.winding != 0 : ring.winding % 2 != 0;
        int class = ring.on_edge ? 0 : covers ? 1 : -1;
        result = i == first ? (verdict){covers, class, ring.winding}
                            : (verdict){result.inside && !covers, -class < result.class ? -class : result.class,
                                        covers ? 0 : result.winding};
    }
    return result;
}

// ---- Polygons

// Asks about so many points that a finer index answers from now on.
static void grow_index(const pv_prepared_polygon *polygon, const pv_regions *regions, size_t count)
{
    float *points = calloc(count, 2 * sizeof *points);
    int32_t *found = malloc(count * sizeof *found);
    pv_reals rows = {points, PV_FLOAT32, 0};
    assert_int_equal(polygon ? pv_polygon_winding_number(polygon, &rows, count, NULL, found, NULL)
                             : pv_regions_locate(regions, &rows, count, NULL, found, NULL),
                     PV_OK);
    free(points);
    free(found);
}

static void check_answers(const pv_prepared_polygon *polygon, const void *points, const verdict *expected, size_t count)
{
    bool inside[POINTS];
    int8_t classes[POINTS];
    int32_t windings[POINTS];
    pv_reals rows = {points, PV_FLOAT64, 0};
    assert_int_equal(pv_polygon_contains(polygon, &rows, count, NULL, inside, NULL), PV_OK);
    assert_int_equal(pv_polygon_classify(polygon, &rows, count, NULL, classes, NULL), PV_OK);
    assert_int_equal(pv_polygon_winding_number(polygon, &rows, count, NULL, windings, NULL), PV_OK);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(inside[i], expected[i].inside);
        assert_int_equal(classes[i], expected[i].class);
        assert_int_equal(windings[i], expected[i].winding);
    }
}

// Says whether edge planes took the polygon.
static bool check_polygon(const ring_list *list, uint64_t *seed)
{
    double points[POINTS][2];
    verdict expected[POINTS];
    pv_fill_rule rule = random_below(seed, 2) ? PV_FILL_NONZERO : PV_FILL_EVENODD;
    make_points(list, seed, points);
    for (int i = 0; i < POINTS; i++) {
        expected[i] = judge_polygon(list, 0, list->ring_count, rule, points[i]);
    }
    bool convex = true;
    pv_rings rings = rings_of(list);
    FOR_EACH_ISA (isa) {
        for (pv_polygon_method method = PV_POLYGON_AUTO; method <= PV_POLYGON_GRID; method++) {
            pv_prepared_polygon *polygon = pv_polygon_create(&rings, &(pv_polygon_options){rule, method}, NULL);
            if (!polygon) {
                assert_int_equal(method, PV_POLYGON_EDGE_PLANES);
                convex = false;
                continue;
            }
            check_answers(polygon, points, expected, 21);
            check_answers(polygon, points, expected, POINTS);
            if (method == PV_POLYGON_GRID && random_below(seed, 8) == 0) {
                grow_index(polygon, NULL, 300000);
                check_answers(polygon, points, expected, POINTS);
            }
            pv_polygon_destroy(polygon);
        }
    }
    return convex;
}

static void tangled_polygons_agree_with_the_oracle(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 120; trial++) {
        ring_list list = {0};
        add_random_ring(&list, &seed, 1 + random_below(&seed, trial % 4 ? 12 : 200), trial % 3 ? 16 : 2);
        for (int holes = random_below(&seed, 4); holes > 0; holes--) {
            add_random_ring(&list, &seed, random_below(&seed, 10), 1 + random_below(&seed, 8));
        }
        check_polygon(&list, &seed);
    }
}

// Steps in order of their direction, and then back again.
static void convex_polygons_agree_with_the_oracle(void **state)
{
    (void)state;
    static const int STEPS[][2] = {{1, 0}, {3, 1}, {1, 1}, {1, 3}, {0, 1}, {-1, 2}, {-3, 2}};
    uint64_t seed = 2;
    for (int trial = 0; trial < 30; trial++) {
        ring_list list = {.ring_count = 1};
        int repeats[PV_LENGTH(STEPS)];
        int at[2] = {14, 3};
        for (size_t i = 0; i < 2 * PV_LENGTH(STEPS); i++) {
            size_t step = i % PV_LENGTH(STEPS);
            repeats[step] = i > step ? repeats[step] : step % 4 == 0 ? 1 : random_below(&seed, 3);
            for (int repeat = 0; repeat < repeats[step] || repeat == 0; repeat++, list.corner_count++) {
                for (int axis = 0; axis < 2; axis++) {
                    at[axis] += (i > step ? -1 : 1) * STEPS[step][axis] * (repeats[step] > 0);
                    list.corners[list.corner_count][axis ^ (trial & 1)] = at[axis];
                }
            }
        }
        list.sizes[0] = (int32_t)list.corner_count;
        assert_true(check_polygon(&list, &seed));
    }
}

static int classify(const pv_rings *rings, pv_polygon_method method, const void *point, pv_real_type type)
{
    pv_prepared_polygon *polygon = pv_polygon_create(rings, &(pv_polygon_options){.method = method}, NULL);
    int8_t class = 9;
    assert_int_equal(pv_polygon_classify(polygon, &(pv_reals){point, type, 0}, 1, NULL, &class, NULL), PV_OK);
    pv_polygon_destroy(polygon);
    return class;
}

static void extreme_numbers_are_exact(void **state)
{
    (void)state;
    const double tiny = DBL_TRUE_MIN;
    const double cases[][3] = {{0, 0, 0},         {3 * tiny, tiny, 0},    {4 * tiny, tiny, 1}, {2 * tiny, tiny, -1},
                               {tiny, 0, 1},      {0, tiny, -1},          {-tiny, -tiny, 1},   {NAN, 0, -1},
                               {0, INFINITY, -1}, {DBL_MAX, -DBL_MAX, -1}};
    for (int exponent = -1000; exponent <= 250; exponent += 250) {
        double unit = ldexp(1, exponent);
        const double corners[][2] = {{-3 * unit, -unit}, {3 * unit, -unit}, {3 * unit, unit}};
        pv_rings rings = {.corners.data = corners, .corner_count = 3};
        for (pv_polygon_method method = PV_POLYGON_AUTO; method <= PV_POLYGON_GRID; method++) {
            for (size_t i = 0; i < PV_LENGTH(cases) && (method != PV_POLYGON_EDGE_PLANES || exponent > -300); i++) {
                assert_int_equal(classify(&rings, method, cases[i], PV_FLOAT64), (int)cases[i][2]);
            }
        }
    }
}

static void polygons_in_space_hold_points_of_their_plane(void **state)
{
    (void)state;
    const double cases[][4] = {{1, 1, 2, 1}, {2, 0, 2, 0}, {3, 3, 6, -1}, {1, 1, 2.001, -1}, {0.1, 0.7, 0.8, 1}};
    for (int turn = 0; turn < 3; turn++) {
        double corners[3][3] = {{0}};
        corners[1][turn] = corners[2][(turn + 1) % 3] = corners[1][(turn + 2) % 3] = corners[2][(turn + 2) % 3] = 4;
        pv_rings rings = {.corners.data = corners, .corner_count = 3, .dimensions = 3};
        for (size_t i = 0; i < PV_LENGTH(cases); i++) {
            float point[3];
            for (int axis = 0; axis < 3; axis++) {
                point[(turn + axis) % 3] = (float)cases[i][axis];
            }
            assert_int_equal(classify(&rings, PV_POLYGON_EDGE_PLANES, point, PV_FLOAT32), (int)cases[i][3]);
        }
    }
}

static void assert_refused(pv_rings rings, pv_polygon_method method, const char *cause)
{
    pv_error error;
    assert_null(pv_polygon_create(&rings, &(pv_polygon_options){.method = method}, &error));
    assert_non_null(strstr(error.message, cause));
}

static bool refuse(void *context, double done)
{
    (void)context;
    (void)done;
    return false;
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    const double dart[] = {0, 0, 0, 4, 0, 0, 1, 1, 1, 0, 4, 0, NAN, 0, 0};
    pv_reals flat = {dart, PV_FLOAT64, 3 * sizeof(double)};
    assert_refused((pv_rings){flat, 4, 2, NULL, 0}, PV_POLYGON_EDGE_PLANES, "convex");
    assert_refused((pv_rings){flat, 5, 2, NULL, 0}, PV_POLYGON_AUTO, "corner 4");
    assert_refused((pv_rings){flat, 4, 3, NULL, 0}, PV_POLYGON_AUTO, "one plane");
    assert_refused((pv_rings){flat, 4, 2, (int32_t[]){3, 3}, 2}, PV_POLYGON_AUTO, "add up to 6");
    pv_prepared_polygon *polygon = pv_polygon_create(&(pv_rings){flat, 4, 2, NULL, 0}, NULL, NULL);
    bool inside[4];
    assert_int_equal(pv_polygon_contains(polygon, &flat, 4, NULL, NULL, NULL), PV_ERROR_ARGUMENT);
    assert_int_equal(pv_polygon_contains(polygon, &flat, 4, &(pv_point_options){1, {refuse, NULL}}, inside, NULL),
                     PV_ERROR_CANCELLED);
    pv_polygon_destroy(polygon);
}

// ---- Regions

static void check_regions(const pv_region_arrays *arrays, pv_fill_rule rule, const void *points,
                          const int32_t *expected)
{
    FOR_EACH_ISA (isa) {
        for (int way = 0; way < 3; way++) {
            pv_polygon_options options = {rule, way == 0 ? PV_POLYGON_CROSSINGS : PV_POLYGON_AUTO};
            pv_regions *regions = pv_regions_create(arrays, &options, NULL);
            if (way == 2) {
                grow_index(NULL, regions, 40000);
            }
            int32_t found[POINTS];
            assert_int_equal(pv_regions_locate(regions, &(pv_reals){.data = points}, POINTS, NULL, found, NULL), PV_OK);
            assert_memory_equal(found, expected, sizeof found);
            pv_regions_destroy(regions);
        }
    }
}

static void the_first_of_overlapping_regions_is_found(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 30; trial++) {
        static const int32_t POLYGON_COUNTS[] = {1, 3, 0, 2, 1, 5};
        static const int32_t REGION_OF[] = {0, 1, 1, 1, 3, 3, 4, 5, 5, 5, 5, 5};
        int32_t ring_counts[PV_LENGTH(REGION_OF)];
        ring_list list = {0};
        for (size_t i = 0; i < PV_LENGTH(REGION_OF); i++) {
            ring_counts[i] = random_below(&seed, 4);
            for (int ring = 0; ring < ring_counts[i]; ring++) {
                add_random_ring(&list, &seed, random_below(&seed, 9), 4 + trial / 2);
            }
        }
        pv_fill_rule rule = trial % 2 ? PV_FILL_NONZERO : PV_FILL_EVENODD;
        double points[POINTS][2];
        int32_t expected[POINTS];
        make_points(&list, &seed, points);
        for (int i = 0; i < POINTS; i++) {
            expected[i] = -1;
            for (size_t polygon = 0, first = 0; polygon < PV_LENGTH(REGION_OF) && expected[i] < 0; polygon++) {
                bool inside = judge_polygon(&list, first, (size_t)ring_counts[polygon], rule, points[i]).inside;
                expected[i] = inside ? REGION_OF[polygon] : -1;
                first += (size_t)ring_counts[polygon];
            }
        }
        check_regions(&(pv_region_arrays){rings_of(&list), ring_counts, PV_LENGTH(REGION_OF), POLYGON_COUNTS,
                                          PV_LENGTH(POLYGON_COUNTS)},
                      rule, points, expected);
    }
}

// Quads with shaken corners, running both ways, in tenths so that little is exact in binary.
static void each_point_of_a_tiling_has_one_tile(void **state)
{
    (void)state;
    enum { TILES = 6, SIDE = 8, REACH = TILES * SIDE, COUNT = REACH * REACH };
    uint64_t seed = 4;
    double nodes[TILES + 1][TILES + 1][2];
    for (int i = 0; i < (TILES + 1) * (TILES + 1) * 2; i++) {
        int place[2] = {i / 2 % (TILES + 1), i / 2 / (TILES + 1)};
        int shake = place[i % 2] % TILES ? random_below(&seed, 7) - 3 : 0;
        nodes[place[0]][place[1]][i % 2] = 0.1 * (SIDE * place[i % 2] + shake);
    }
    double points[COUNT][2];
    int owners[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        div_t place = div(i, REACH);
        points[i][0] = 0.1 * place.rem;
        points[i][1] = 0.1 * place.quot;
    }
    for (int tile = 0; tile < TILES * TILES; tile++) {
        double corners[4][2];
        for (int i = 0; i < 4; i++) {
            memcpy(corners[tile % 2 ? i : 3 - i], nodes[tile % TILES + (i == 1 || i == 2)][tile / TILES + i / 2],
                   sizeof *corners);
        }
        pv_polygon_options options = {.method = tile % 3 ? PV_POLYGON_AUTO : PV_POLYGON_GRID};
        pv_prepared_polygon *polygon =
            pv_polygon_create(&(pv_rings){.corners.data = corners, .corner_count = 4}, &options, NULL);
        bool inside[COUNT];
        assert_int_equal(pv_polygon_contains(polygon, &(pv_reals){.data = points}, COUNT, NULL, inside, NULL), PV_OK);
        for (int i = 0; i < COUNT; i++) {
            owners[i] += inside[i];
        }
        pv_polygon_destroy(polygon);
    }
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(owners[i], 1);
    }
}

static int classify_one(const pv_rings *rings, const double *point)
{
    pv_prepared_polygon *polygon = pv_polygon_create(rings, NULL, NULL);
    int8_t class = 0;
    assert_int_equal(pv_polygon_classify(polygon, &(pv_reals){.data = point}, 1, NULL, &class, NULL), PV_OK);
    pv_polygon_destroy(polygon);
    return class;
}

static void tiny_dents_and_planes_are_seen(void **state)
{
    (void)state;
    const double dented[][2] = {{1e-300, 0}, {0, 0}, {-3e-300, 1e-300}, {0, -1e-20}, {1e-20, -1e-300}};
    const double spiked[][2] = {{0, 2e-20}, {0, 5e-324}, {-5e-324, -1.5e-323}, {1e-20, 0}};
    assert_int_equal(classify_one(&(pv_rings){.corners.data = dented, .corner_count = 5}, (double[]){2e-21, -2e-21}),
                     1);
    assert_int_equal(classify_one(&(pv_rings){.corners.data = spiked, .corner_count = 4}, (double[]){2e-21, 2e-21}), 1);
    const double unit = 1e-320;
    const double sloping[][3] = {{0, 0, 0}, {4 * unit, 0, 4 * unit}, {0, 4 * unit, 0}};
    pv_rings rings = {.corners.data = sloping, .corner_count = 3, .dimensions = 3};
    assert_int_equal(classify_one(&rings, (double[]){unit, unit, unit}), 1);
    assert_int_equal(classify_one(&rings, (double[]){unit, unit, 2 * unit}), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tangled_polygons_agree_with_the_oracle),
        cmocka_unit_test(convex_polygons_agree_with_the_oracle),
        cmocka_unit_test(extreme_numbers_are_exact),
        cmocka_unit_test(polygons_in_space_hold_points_of_their_plane),
        cmocka_unit_test(tiny_dents_and_planes_are_seen),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(the_first_of_overlapping_regions_is_found),
        cmocka_unit_test(each_point_of_a_tiling_has_one_tile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
