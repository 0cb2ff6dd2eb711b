// GeoJSON, CSV and NPY files cut at every byte, and each allocation failing in turn. A sanitized build finds leaks.

#include "failing_memory.h"
#include "loading.h"

#define SAMPLES "tests/fixtures/samples/"

typedef struct {
    const char *map;   // for points, or else
    const char *model; // for rays
    const char *table, *output;
    pv_cast_kind kind;
} job;

static const job JOBS[] = {
    {.map = SAMPLES "plots.geojson", .table = SAMPLES "points.csv", .output = "out.csv"},
    {.map = SAMPLES "plots.geojson", .table = SAMPLES "points.npy", .output = "out.csv"},
    {.map = SAMPLES "plots.geojson", .table = SAMPLES "points.csv.gz", .output = "out.csv"},
    {.model = SAMPLES "house.off", .table = SAMPLES "rays.csv", .output = "out.npy", .kind = PV_CAST_ALL},
    {.model = SAMPLES "house.off", .table = SAMPLES "rays.npy", .output = "out.csv"},
};

// There is an output if the job succeeds, and otherwise a message.
static pv_status run(job work, small_file *written)
{
    scratch_path output = in_scratch(work.output);
    remove(output.text);
    pv_table_files files = {.input = work.table, .output = output.text};
    pv_error error = {0};
    pv_status status = PV_OK;
    if (work.map) {
        pv_regions *regions = pv_regions_load(work.map, &(pv_polygon_options){.method = PV_POLYGON_GRID}, &error);
        pv_inside_options options = {.property = "name", .query.threads = 1};
        status = regions ? pv_locate_table(regions, &files, &options, NULL, &error) : error.status;
        pv_regions_destroy(regions);
    } else {
        pv_scene *scene = pv_scene_load(work.model, &(pv_scene_options){.threads = 1}, &error);
        pv_cast_options options = {.kind = work.kind, .query.threads = 1};
        status = scene ? pv_cast_table(scene, &files, &options, &error) : error.status;
        pv_scene_destroy(scene);
    }
    if (status == PV_OK) {
        *written = read_small_file(output.text);
    } else {
        assert_int_equal(error.status, status);
        assert_true(error.message[0] && access(output.text, F_OK) != 0);
    }
    return status;
}

static void each_allocation_fails_in_turn(void **state)
{
    (void)state;
    for (size_t i = 0; i < PV_LENGTH(JOBS); i++) {
        small_file whole = {0};
        assert_int_equal(run(JOBS[i], &whole), PV_OK);
        int failures = 0;
        for (long allowed = 0, left = -1; left < 0; allowed++) {
            small_file written = {0};
            allocations_left = allowed;
            pv_status status = run(JOBS[i], &written);
            left = allocations_left;
            allocations_left = -1;
            if (status == PV_OK) {
                assert_memory_equal(&written, &whole, sizeof whole);
            } else {
                assert_int_equal(status, PV_ERROR_MEMORY);
                failures++;
            }
        }
        assert_true(failures > 10);
    }
}

// `path` is one of the job's. Only CSV can lose more than its last line's end and still be read.
static void cut_at_every_byte(job *work, const char **path)
{
    const char *name = strrchr(*path, '/') + 1;
    small_file file = read_small_file(*path);
    for (size_t size = 0; size < file.size; size++) {
        scratch_path cut = save_bytes(name, file.bytes, size);
        const char *whole = *path;
        *path = cut.text;
        small_file written;
        pv_status status = run(*work, &written);
        *path = whole;
        bool may_be_read = strcmp(strchr(name, '.'), ".csv") == 0 || strcmp(file.bytes + size, "\n") == 0;
        assert_true(status == PV_ERROR_FORMAT || (status == PV_OK && may_be_read));
    }
}

static void files_are_cut_at_every_byte(void **state)
{
    (void)state;
    for (size_t i = 0; i < PV_LENGTH(JOBS); i++) {
        job work = JOBS[i];
        cut_at_every_byte(&work, &work.table);
    }
    job work = JOBS[0];
    cut_at_every_byte(&work, &work.map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_fails_in_turn),
                                       cmocka_unit_test(files_are_cut_at_every_byte)};
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
