// What answers cannot show: how far the index parts the edges, and how soon a slow search can be cancelled.

#include "region/index.h"
#include "region/regions.h"
#include "testing.h"

#include <stdlib.h>

// Corners at x = 0 and x = 1 by turns, so that every edge is long.
static pv_regions *make_zigzag(int corner_count, double (*height)(int corner))
{
    pv_vec2 *corners = malloc((size_t)corner_count * sizeof *corners);
    for (int i = 0; i < corner_count; i++) {
        corners[i] = (pv_vec2){i % 2, height(i)};
    }
    pv_region_arrays arrays = {.rings = {.corners.data = corners, .corner_count = (size_t)corner_count}};
    pv_regions *regions = pv_regions_create(&arrays, NULL, NULL);
    assert_non_null(regions);
    free(corners);
    return regions;
}

static double rising(int corner)
{
    return corner;
}

static void strips_between_long_edges_are_parted(void **state)
{
    (void)state;
    pv_regions *comb = make_zigzag(5001, rising);
    pv_shape_index *index = pv_shape_index_create(&comb->shapes, 1 << 19);
    assert_in_range(index->most_edges, 1, 8);
    pv_shape_index_destroy(index);
    pv_regions_destroy(comb);
}

static double crossing_in_the_middle(int corner)
{
    return corner % 2 ? -corner : corner;
}

static bool stop_once_begun(void *context, double done)
{
    (void)context;
    return done == 0;
}

// One job would hold all of these points if its length took no account of the crowded leaf.
static void a_search_among_crowded_edges_stops_early(void **state)
{
    (void)state;
    enum { COUNT = 1 << 15, UNTOUCHED = -7 };
    pv_regions *fan = make_zigzag(100000, crossing_in_the_middle);
    static pv_vec2 points[COUNT];
    static int32_t found[COUNT];
    for (int i = 0; i < COUNT; i++) {
        points[i] = (pv_vec2){0.5, 0.25};
    }
    found[COUNT - 1] = UNTOUCHED;
    pv_point_options options = {.threads = 1, .progress.report = stop_once_begun};
    assert_int_equal(pv_regions_locate(fan, &(pv_reals){.data = points}, COUNT, &options, found, NULL),
                     PV_ERROR_CANCELLED);
    assert_int_equal(found[COUNT - 1], UNTOUCHED);
    pv_regions_destroy(fan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(strips_between_long_edges_are_parted),
                                       cmocka_unit_test(a_search_among_crowded_edges_stops_early)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
