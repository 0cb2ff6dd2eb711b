// Triangles against the equation of the surface that they stand for.

#include "scene/tessellate.h"
#include "testing.h"

// Along the radius, so never less than the true distance. `outwards` gets that direction.
static double distance_to(const pv_quadric *quadric, pv_vec3 point, pv_vec3 *outwards)
{
    pv_vec3 from_base = pv_sub(point, quadric->base);
    double height = pv_dot(from_base, quadric->axis);
    *outwards = pv_sub(from_base, pv_scale(quadric->axis, height));
    return fabs(pv_length(*outwards) - (quadric->radius + quadric->slope * height));
}

static void check(const pv_quadric *quadric, double tolerance, double true_area)
{
    pv_tessellation mesh = {0};
    assert_true(pv_tessellate(&mesh, quadric, tolerance));
    double area = 0;
    for (size_t i = 0; i < mesh.triangles.count; i++) {
        const uint32_t *corner = mesh.triangles.items[i].vertex;
        const pv_vec3 *at = mesh.vertices.items;
        pv_vec3 normal = pv_cross(pv_sub(at[corner[1]], at[corner[0]]), pv_sub(at[corner[2]], at[corner[0]]));
        area += pv_length(normal) / 2;
        for (int edge = 0; edge < 3; edge++) {
            pv_vec3 middle = pv_lerp(at[corner[edge]], at[corner[(edge + 1) % 3]], 0.5);
            pv_vec3 outwards;
            assert_true(distance_to(quadric, middle, &outwards) <= tolerance);
            assert_true((pv_dot(normal, outwards) < 0) == quadric->inside_out);
        }
    }
    assert_near(area / true_area, 1, 2 * tolerance);
    free(mesh.vertices.items);
    free(mesh.triangles.items);
}

static void triangles_cover_the_surface_within_the_tolerance(void **state)
{
    (void)state;
    pv_vec3 base = {{0.1, 0.2, 0.3}};
    pv_vec3 axis = {{0.6, 0, -0.8}};
    for (int digits = 1; digits <= 3; digits++) {
        double tolerance = pow(10, -digits);
        bool inside_out = digits == 2;
        check(&(pv_quadric){base, {{0, 0, 0}}, 1, 0, 0, inside_out}, tolerance, 4 * M_PI);
        check(&(pv_quadric){base, axis, 1, 0, 2, inside_out}, tolerance, 4 * M_PI);
        check(&(pv_quadric){base, axis, 1, -1, 1, inside_out}, tolerance, M_PI * M_SQRT2);
        check(&(pv_quadric){base, axis, 0, 1, 1, inside_out}, tolerance, M_PI * M_SQRT2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(triangles_cover_the_surface_within_the_tolerance)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
