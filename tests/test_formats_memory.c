// Each allocation of loading fails in turn. A sanitized build finds leaks.

#include "failing_memory.h"
#include "loading.h"

#include <glob.h>

static void each_allocation_fails_in_turn(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("tests/fixtures/*/*", 0, NULL, &found), 0);
    const pv_scene_options options = {.threads = 1};
    long failures = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pv_scene *whole = pv_scene_load(found.gl_pathv[i], &options, NULL);
        for (long allowed = 0, left = -1; left < 0; allowed++) {
            pv_error error;
            allocations_left = allowed;
            pv_scene *scene = pv_scene_load(found.gl_pathv[i], &options, &error);
            left = allocations_left;
            allocations_left = -1;
            if (scene) {
                assert_int_equal(pv_scene_face_count(scene), pv_scene_face_count(whole));
                assert_int_equal(pv_scene_warning_count(scene), pv_scene_warning_count(whole));
            } else if (whole) {
                assert_int_equal(error.status, PV_ERROR_MEMORY);
                failures++;
            }
            pv_scene_destroy(scene);
        }
        pv_scene_destroy(whole);
    }
    globfree(&found);
    assert_true(failures > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
