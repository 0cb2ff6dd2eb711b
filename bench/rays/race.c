// Races polyvis against Embree 4 on one thread, and checks that they agree.
//
//     bench_rays [--alone] MODEL|terrain:TRIANGLES ...
//
// POLYVIS_ISA=avx2 holds both sides to AVX2. --alone leaves Embree out, for profiling.

#include "race.h"

#include "base/parallel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5 };

typedef struct {
    double log_sum, worst;
    int count;
} ratios;

typedef struct {
    bool alone;
    embree peer;
    pv_scene *scene;
    answers ours, theirs;
    ratios batches, single, builds[2];
    bool disagreed;
} race;

static double note_ratio(ratios *all, double ratio)
{
    all->log_sum += log(ratio);
    all->worst = all->count++ == 0 ? ratio : fmin(all->worst, ratio);
    return ratio;
}

static void print_ratios(const char *name, const ratios *all)
{
    printf("%-22s geometric mean %.2f, worst %.2f\n", name, exp(all->log_sum / all->count), all->worst);
}

static void trace_batch(race *state, const ray_set *rays, bool any_hit)
{
    pv_ray_batch batch = rays_as_batch(rays);
    pv_query_options options = {.threads = 1};
    pv_hits hits = {.type = PV_FLOAT32, .t = state->ours.t, .face = state->ours.face};
    if ((any_hit ? pv_occluded(state->scene, &batch, &options, state->ours.occluded, NULL)
                 : pv_intersect(state->scene, &batch, &options, &hits, NULL)) != PV_OK) {
        exit(1);
    }
}

static void trace_singly(race *state, const ray_set *rays, bool any_hit)
{
    for (size_t i = 0; i < rays->count; i++) {
        const float *origin = rays->origins[i];
        const float *direction = rays->directions[i];
        pv_ray ray = {
            {origin[0], origin[1], origin[2]}, {direction[0], direction[1], direction[2]}, 0, INFINITY, false, 0};
        if (any_hit) {
            pv_occluded_one(state->scene, &ray, NULL, &state->ours.occluded[i], NULL);
        } else {
            pv_hit hit;
            pv_intersect_one(state->scene, &ray, NULL, 0, &hit, NULL);
            state->ours.t[i] = (float)hit.t;
            state->ours.face[i] = hit.face;
        }
    }
}

// Faces may differ where two coincide, so t is what is compared.
static size_t count_differences(const race *state, const model *shape, const ray_set *rays, bool any_hit)
{
    float tolerance = 1e-5F * (shape->high[0] - shape->low[0] + shape->high[1] - shape->low[1]);
    size_t differences = 0;
    for (size_t i = 0; i < rays->count; i++) {
        float t = state->ours.t[i];
        differences += any_hit ? state->ours.occluded[i] != state->theirs.occluded[i]
                               : t != state->theirs.t[i] && !(fabsf(t - state->theirs.t[i]) < tolerance + 1e-4F * t);
    }
    return differences;
}

static void race_rays(race *state, const model *shape, const char *name, const ray_set *rays, bool any_hit)
{
    if (rays->count == 0) {
        return;
    }
    double batch = INFINITY;
    double single = INFINITY;
    double theirs[EMBREE_CALLS] = {INFINITY, INFINITY, INFINITY};
    double their_best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (int call = EMBREE_CALLS - 1; call >= 0 && !state->alone; call--) {
            if (round < 1 + (call == EMBREE_SINGLE) || theirs[call] < 1.25 * their_best) {
                double start = pv_seconds();
                embree_trace(&state->peer, (embree_call)call, rays, any_hit, &state->theirs);
                theirs[call] = fmin(theirs[call], pv_seconds() - start);
                their_best = fmin(their_best, theirs[call]);
            }
        }
        double start = pv_seconds();
        if (round < 2 && !state->alone) {
            trace_singly(state, rays, any_hit);
            single = fmin(single, pv_seconds() - start);
            start = pv_seconds();
        }
        trace_batch(state, rays, any_hit);
        batch = fmin(batch, pv_seconds() - start);
    }
    double millions = 1e-6 * (double)rays->count;
    printf("  %-10s %7.1f", name, millions / batch);
    if (!state->alone) {
        size_t differences = count_differences(state, shape, rays, any_hit);
        state->disagreed |= differences > rays->count / 1000;
        printf(" %7.1f  x%.2f   one ray %5.1f %5.1f  x%.2f   %zu differ", millions / their_best,
               note_ratio(&state->batches, their_best / batch), millions / single, millions / theirs[EMBREE_SINGLE],
               note_ratio(&state->single, theirs[EMBREE_SINGLE] / single), differences);
    }
    putchar('\n');
}

// Leaves both sides built.
static void race_builds(race *state, const model *shape, int threads, ratios *all)
{
    double ours = INFINITY;
    double theirs = INFINITY;
    size_t bytes = 0;
    embree_start(&state->peer, pv_isa(), threads);
    for (int round = 0; round < (shape->triangle_count > 2000000 ? 2 : ROUNDS); round++) {
        pv_scene_destroy(state->scene);
        double start = pv_seconds();
        state->scene = model_commit(shape, threads);
        pv_scene_prepare(state->scene, &(pv_query_options){.threads = threads}, &bytes, NULL);
        ours = fmin(ours, pv_seconds() - start);
        if (!state->alone || round == 0) {
            start = pv_seconds();
            embree_build(&state->peer, shape);
            theirs = fmin(theirs, pv_seconds() - start);
        }
    }
    double triangles = (double)shape->triangle_count;
    printf("  build, %d thread%s %.1f ms, Embree %.1f ms  x%.2f   bytes a triangle %.1f, Embree %.1f\n", threads,
           threads == 1 ? ": " : "s:", 1e3 * ours, 1e3 * theirs, note_ratio(all, theirs / ours),
           (double)bytes / triangles, (double)state->peer.bytes / triangles);
}

static void race_model(race *state, const model *shape)
{
    int cores = pv_thread_count(0, SIZE_MAX);
    if (!state->alone) {
        race_builds(state, shape, cores, &state->builds[1]);
        embree_stop(&state->peer);
    }
    race_builds(state, shape, 1, &state->builds[0]);
    ray_set camera;
    ray_set bounced;
    ray_set scattered;
    rays_from_camera(&camera, shape, state->scene);
    rays_bounced(&bounced, &camera, shape, state->scene);
    rays_at_random(&scattered, shape);
    race_rays(state, shape, "camera", &camera, false);
    race_rays(state, shape, "bounce", &bounced, false);
    race_rays(state, shape, "sky", &bounced, true);
    race_rays(state, shape, "random", &scattered, false);
    race_rays(state, shape, "random any", &scattered, true);
    rays_free(&camera);
    rays_free(&bounced);
    rays_free(&scattered);
    embree_stop(&state->peer);
}

static answers make_answers(void)
{
    return (answers){allocate(RAY_COUNT, sizeof(float)), allocate(RAY_COUNT, sizeof(int32_t)),
                     allocate(RAY_COUNT, sizeof(bool))};
}

int main(int argc, char **argv)
{
    static race state;
    state.alone = argc > 1 && strcmp(argv[1], "--alone") == 0;
    if (argc < 2 + state.alone || !pv_isa()) {
        fputs("usage: [POLYVIS_ISA=avx2] bench_rays [--alone] MODEL|terrain:TRIANGLES ...\n", stderr);
        return 2;
    }
    state.ours = make_answers();
    state.theirs = make_answers();
    printf("%s kernels. Millions of rays a second: polyvis, Embree's best call, and their ratio.\n", pv_isa());
    for (int i = 1 + state.alone; i < argc; i++) {
        model shape;
        if (strncmp(argv[i], "terrain:", 8) == 0) {
            model_make_terrain(&shape, strtoul(argv[i] + 8, NULL, 10) + 1);
        } else if (!model_load(&shape, argv[i])) {
            continue;
        }
        printf("%s: %zu faces, %zu triangles\n", argv[i], shape.faces.face_count, shape.triangle_count);
        race_model(&state, &shape);
        model_free(&shape);
        fflush(stdout);
    }
    if (state.batches.count > 0) {
        print_ratios("batches", &state.batches);
        print_ratios("one ray at a time", &state.single);
        print_ratios("build, one thread", &state.builds[0]);
        print_ratios("build, all threads", &state.builds[1]);
    }
    if (state.disagreed) {
        puts("FAILED: more than one ray in a thousand differs from Embree");
    }
    return state.disagreed;
}
