// How the BSP tree and the default drawing grow from about 100,000 faces to about a million, on one thread: on a
// sphere, and on each model with its triangles subdivided. Growth is scaled to exactly ten times the faces.
//
//     bench_drawing_growth [MODEL...]

#include "scene/facets.h"
#include "trial.h"

#include <malloc.h>
#include <string.h>

typedef struct {
    const pv_scene *model;
    bool inflates; // onto a sphere
    double faces;
    bool draws;
} task;

static pv_scene *scene_of(const pv_vec3 *corners, size_t count)
{
    int32_t *indices = malloc(count * sizeof *indices + 1);
    pv_builder *builder = indices ? pv_builder_create(NULL) : NULL;
    for (size_t i = 0; indices && i < count; i++) {
        indices[i] = (int32_t)i;
    }
    pv_mesh mesh = {.vertices.data = corners,
                    .vertex_count = count,
                    .indices = indices,
                    .index_count = count,
                    .face_count = count / 3};
    pv_status status = builder ? pv_builder_add_mesh(builder, &mesh, NULL) : PV_ERROR_MEMORY;
    free(indices);
    if (status) {
        pv_builder_destroy(builder);
        return NULL;
    }
    return pv_builder_commit(builder, &(pv_scene_options){.threads = 1}, NULL);
}

static pv_vec3 lattice_point(const task *job, const pv_facets *facets, uint32_t facet, int i, int j, int parts)
{
    pv_vec3 point =
        pv_add(pv_add(pv_scale(pv_facet_corner(facets, facet, 1), i), pv_scale(pv_facet_corner(facets, facet, 2), j)),
               pv_scale(pv_facet_corner(facets, facet, 0), parts - i - j));
    return job->inflates ? pv_normalize(point) : pv_scale(point, 1.0 / parts);
}

static pv_scene *subdivide(const task *job)
{
    static const int STEPS[6][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 1}};
    pv_facets facets;
    bool ready = pv_facets_make(&facets, job->model, (pv_fineness){.everywhere = 0x1p-11}, NULL) == PV_OK &&
                 facets.list.count > 0;
    int parts = ready ? (int)fmax(round(sqrt(job->faces / (double)facets.list.count)), 1) : 0;
    pv_vec3 *corners = ready ? calloc(facets.list.count * parts * parts, 3 * sizeof *corners) : NULL;
    size_t count = 0;
    for (uint32_t facet = 0; corners && facet < facets.list.count; facet++) {
        for (int i = 0; i < parts; i++) {
            for (int j = 0; i + j < parts; j++) {
                for (int k = 0; k < (i + j + 1 < parts ? 6 : 3); k++) {
                    corners[count++] = lattice_point(job, &facets, facet, i + STEPS[k][0], j + STEPS[k][1], parts);
                }
            }
        }
    }
    pv_scene *scene = corners ? scene_of(corners, count) : NULL;
    free(corners);
    pv_facets_free(&facets);
    return scene;
}

// Returns the most memory that has been resident, and starts that count again.
static double take_peak_bytes(void)
{
    double kib = 0;
    char line[256];
    FILE *file = fopen("/proc/self/status", "r");
    while (file && fgets(line, sizeof line, file)) {
        kib = strncmp(line, "VmHWM:", 6) == 0 ? strtod(line + 6, NULL) : kib;
    }
    file = file ? freopen("/proc/self/clear_refs", "w", file) : NULL;
    if (file) {
        fputs("5", file);
        fclose(file);
    }
    return 1024 * kib;
}

static bool measure(const void *context, outcome *result)
{
    const task *job = context;
    pv_scene *scene = subdivide(job);
    if (!scene) {
        return false;
    }
    malloc_trim(0);
    take_peak_bytes();
    double before = take_peak_bytes();
    double start = processor_seconds();
    pv_drawing drawing;
    pv_bsp *tree = job->draws ? NULL : pv_bsp_create(scene, NULL, NULL);
    bool done =
        tree || (job->draws && pv_draw(scene, NULL, &(pv_draw_options){.threads = 1}, &drawing, NULL) == PV_OK &&
                 pv_drawing_save(&drawing, "/dev/null", NULL, NULL) == PV_OK);
    *result = (outcome){processor_seconds() - start, take_peak_bytes() - before, scene->face_count,
                        (double)pv_bsp_describe(tree).fragments};
    return done;
}

static bool report(const char *name, const pv_scene *model, bool inflates)
{
    for (int draws = 0; draws < 2; draws++) {
        outcome small;
        outcome large;
        if (!model || !run_trial(measure, &(task){model, inflates, 1e5, draws}, &small) ||
            !run_trial(measure, &(task){model, inflates, 1e6, draws}, &large)) {
            printf("%s: failed\n", name);
            return false;
        }
        double power = 1 / log10(large.faces / small.faces);
        printf("%-18s %-7s %7.0f to %7.0f faces: %.2f to %.2f s (%.1fx), %.0f to %.0f MB (%.1fx)", name,
               draws ? "drawing" : "tree", small.faces, large.faces, small.seconds, large.seconds,
               pow(large.seconds / small.seconds, power), small.bytes / 1e6, large.bytes / 1e6,
               pow(large.bytes / small.bytes, power));
        if (!draws) {
            printf(", %.2f to %.2f fragments a face", small.fragments / small.faces, large.fragments / large.faces);
        }
        puts("");
    }
    return true;
}

int main(int argc, char **argv)
{
    pv_vec3 octahedron[24] = {0};
    for (int corner = 0; corner < 24; corner++) {
        octahedron[corner].at[corner % 3] = corner / 3 >> corner % 3 & 1 ? -1 : 1;
    }
    bool done = true;
    for (int i = 0; i < argc; i++) {
        pv_scene *model = i ? pv_scene_load(argv[i], NULL, NULL) : scene_of(octahedron, 24);
        const char *name = strrchr(argv[i], '/') ? strrchr(argv[i], '/') + 1 : argv[i];
        done &= report(i ? name : "sphere", model, i == 0);
        pv_scene_destroy(model);
    }
    return !done;
}
