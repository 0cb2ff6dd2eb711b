// The exact signs against 128-bit integers, on points so nearly in line that doubles get them wrong.

#include "geom/crossing.h"
#include "geom/predicates.h"
#include "testing.h"

static __int128 whole(double value)
{
    return (__int128)value;
}

static int sign_of(__int128 value)
{
    return (value > 0) - (value < 0);
}

static pv_vec3 lattice_point(uint64_t *seed, double reach)
{
    pv_vec3 point;
    for (int axis = 0; axis < 3; axis++) {
        point.at[axis] = round(random_between(seed, -reach, reach));
    }
    return point;
}

static void orientation_is_exact(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int plain_errors = 0;
    for (int i = 0; i < 50000; i++) {
        pv_vec3 a = lattice_point(&seed, 0x1p59);
        pv_vec3 b = lattice_point(&seed, 0x1p20);
        pv_vec3 c = pv_lerp(b, a, random_between(&seed, -1, 1));
        c = pv_vec3_make(round(c.x), round(c.y), 0);
        int expected = sign_of((whole(b.x) - whole(a.x)) * (whole(c.y) - whole(a.y)) -
                               (whole(b.y) - whole(a.y)) * (whole(c.x) - whole(a.x)));
        assert_int_equal(pv_orient2(pv_drop_axis(&a, 2), pv_drop_axis(&b, 2), pv_drop_axis(&c, 2)), expected);
        plain_errors += pv_sign(pv_cross(pv_sub(b, a), pv_sub(c, a)).z) != expected;
    }
    assert_true(plain_errors > 1000);
}

static int side_of_edge(pv_vec3 a, pv_vec3 b, pv_vec3 origin, pv_vec3 direction)
{
    a = pv_sub(a, origin);
    b = pv_sub(b, origin);
    __int128 volume = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        volume +=
            (whole(a.at[i]) * whole(b.at[j]) - whole(a.at[j]) * whole(b.at[i])) * whole(direction.at[(i + 2) % 3]);
    }
    return sign_of(volume);
}

static void winding_is_exact_beside_an_edge(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 50000; i++) {
        pv_vec3 at[3] = {lattice_point(&seed, 0x1p38), {{0, 0, 0}}, lattice_point(&seed, 0x1p38)};
        pv_vec3 origin = lattice_point(&seed, 0x1p38);
        // Corner 1 lies almost behind corner 0, which makes the volumes tiny beside their terms.
        pv_vec3 direction = pv_add(pv_sub(at[0], origin), lattice_point(&seed, 2));
        at[1] = pv_add(pv_add(at[0], direction), lattice_point(&seed, 4));
        int sides[3];
        for (int k = 0; k < 3; k++) {
            sides[k] = side_of_edge(at[k], at[(k + 1) % 3], origin, direction);
            assert_int_equal(pv_sign(pv_volume_exact(&at[k], &at[(k + 1) % 3], &origin, &direction)), sides[k]);
        }
        if (sides[0] * sides[1] * sides[2] != 0) {
            assert_int_equal(pv_ring_winding_about_ray(at, (uint32_t[]){0, 1, 2}, 3, &origin, &direction),
                             (sides[0] + sides[1] + sides[2]) / 3);
        }
    }
}

// A square cut into a half and two triangles and a quad, which meet the half in a T at the centre.
static void a_line_through_a_joint_meets_one_face(void **state)
{
    (void)state;
    static const double flat[][2] = {{-4, -4}, {0, -4}, {0, 4}, {-4, 4}, {4, -4}, {4, 0}, {0, 0}, {4, 4}};
    static const uint32_t rings[][5] = {{4, 0, 1, 2, 3}, {4, 1, 4, 5, 6}, {3, 6, 5, 7}, {3, 6, 7, 2}};
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        pv_vec3 u = lattice_point(&seed, 2);
        pv_vec3 v = lattice_point(&seed, 2);
        pv_vec3 at[8];
        for (int k = 0; k < 8; k++) {
            at[k] = pv_add(pv_scale(u, flat[k][0]), pv_scale(v, flat[k][1]));
        }
        pv_vec3 origin = pv_add(pv_scale(u, random_below(&seed, 3) - 1), pv_scale(v, random_below(&seed, 3) - 1));
        pv_vec3 direction = i % 2 ? lattice_point(&seed, 2) : pv_scale(lattice_point(&seed, 0x1p30), 1e-9);
        int facing = pv_sign(pv_dot(pv_cross(u, v), direction));
        int met = 0;
        for (int k = 0; k < 4 && pv_sum_norm(direction) > 0; k++) {
            int winding = pv_ring_winding_about_ray(at, rings[k] + 1, rings[k][0], &origin, &direction);
            assert_true(winding == 0 || winding == facing);
            met += winding;
        }
        assert_int_equal(met, facing);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(orientation_is_exact),
                                       cmocka_unit_test(winding_is_exact_beside_an_edge),
                                       cmocka_unit_test(a_line_through_a_joint_meets_one_face)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
