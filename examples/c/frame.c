// Builds a face with a hole in it, casts two rays at it, and draws it to frame.png.
//
//     cc frame.c $(pkg-config --cflags --libs polyvis) -o frame

#include <polyvis.h>
#include <stdio.h>

static pv_scene *make_frame(pv_error *error)
{
    static const double vertices[][3] = {{0, 0, 0}, {4, 0, 0}, {4, 4, 0}, {0, 4, 0},
                                         {1, 1, 0}, {3, 1, 0}, {3, 3, 0}, {1, 3, 0}};
    pv_mesh mesh = {.vertices = {vertices, PV_FLOAT64, 0},
                    .vertex_count = 8,
                    .indices = (int32_t[]){0, 1, 2, 3, 4, 5, 6, 7},
                    .index_count = 8,
                    .face_count = 1,
                    .ring_sizes = (int32_t[]){4, 4},
                    .ring_counts = (int32_t[]){2}};
    pv_builder *builder = pv_builder_create(error);
    if (!builder || pv_builder_add_mesh(builder, &mesh, error) != PV_OK) {
        pv_builder_destroy(builder);
        return NULL;
    }
    return pv_builder_commit(builder, NULL, error);
}

static pv_status cast(const pv_scene *scene, pv_error *error)
{
    static const double origins[][3] = {{0.5, 2, 2}, {2, 2, 2}};
    static const double down[3] = {0, 0, -1};
    pv_ray_batch rays = {
        .count = 2, .origins.rows.data = origins, .directions = {.rows.data = down, .broadcast = true}};
    double t[2];
    int32_t face[2];
    pv_status status = pv_intersect(scene, &rays, NULL, &(pv_hits){.t = t, .face = face}, error);
    for (int i = 0; i < 2 && status == PV_OK; i++) {
        printf("ray %d: face %d at t = %g\n", i, face[i], t[i]);
    }
    return status;
}

int main(void)
{
    pv_error error;
    pv_scene *scene = make_frame(&error);
    bool done = scene && cast(scene, &error) == PV_OK &&
                pv_render_to_files(scene, NULL, NULL, &(pv_render_paths){.color = "frame.png"}, NULL, &error) == PV_OK;
    if (!done) {
        fprintf(stderr, "frame: %s\n", error.message);
    }
    pv_scene_destroy(scene);
    return !done;
}
