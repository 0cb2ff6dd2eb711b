// Races polyvis against Embree 4 on one thread, and checks that they agree.
//
//     bench_rays [--alone] [--high] [--side PIXELS] [--batch RAYS] [--sets SET,...|every] MODEL ...
//
// A model is a file, terrain:TRIANGLES, soup:TRIANGLES, needles:TRIANGLES or star:CORNERS. A set has the side's square
// of rays, which polyvis gets in one call unless --batch says otherwise.
// POLYVIS_ISA=avx2 holds both sides to AVX2. --alone leaves Embree out, for profiling.
// --high gives Embree its slow build, with spatial splits.

#include "race.h"

#include "base/parallel.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, LEAST_TIMED_RAYS = 1 << 16 };

typedef enum { CAMERA, BOUNCED, SCATTERED, ASTRAY, WIDE, RAY_KINDS } ray_kind;

typedef struct {
    const char *name;
    ray_kind rays;
    question asked;
} contest;

static const contest CONTESTS[] = {
    {"camera", CAMERA, ASK_FIRST},    {"bounce", BOUNCED, ASK_FIRST},     {"sky", BOUNCED, ASK_ANY},
    {"random", SCATTERED, ASK_FIRST}, {"random-any", SCATTERED, ASK_ANY}, {"misses", ASTRAY, ASK_FIRST},
    {"float64", WIDE, ASK_FIRST},     {"count", SCATTERED, ASK_COUNT},    {"all-hits", SCATTERED, ASK_ALL},
};

enum { CONTEST_COUNT = sizeof CONTESTS / sizeof *CONTESTS };

typedef struct {
    double log_sum, worst;
    int count;
} ratios;

typedef struct {
    bool alone, high;
    size_t side, batch;
    const char *sets;
    embree peer;
    pv_scene *scene;
    answers ours, theirs;
    ratios contests[CONTEST_COUNT], batches, single, builds[2];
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
    if (all->count > 0) {
        printf("%-22s geometric mean %.2f, worst %.2f\n", name, exp(all->log_sum / all->count), all->worst);
    }
}

static bool is_listed(const char *list, const char *name)
{
    for (const char *at = list; (at = strstr(at, name)); at++) {
        if ((at == list || at[-1] == ',') && strchr(",", at[strlen(name)])) {
            return true;
        }
    }
    return strcmp(list, "every") == 0;
}

// `counts` may be NULL.
static pv_status list_hits(const pv_scene *scene, const pv_ray_batch *batch, const pv_query_options *options,
                           int32_t *counts)
{
    pv_hit_list list;
    pv_status status = pv_intersect_all(scene, batch, options, PV_FLOAT32, 0, &list, NULL);
    if (counts) {
        memset(counts, 0, batch->count * sizeof *counts);
        for (size_t i = 0; i < list.count; i++) {
            counts[list.ray[i]]++;
        }
    }
    pv_hit_list_free(&list);
    return status;
}

static void trace_batches(race *state, const ray_set *rays, question asked, bool checked)
{
    pv_query_options options = {.threads = 1};
    const answers *out = &state->ours;
    for (size_t first = 0; first < rays->count;) {
        size_t count = rays->count - first < state->batch ? rays->count - first : state->batch;
        pv_ray_batch batch = rays_as_batch(rays, first, count);
        pv_hits hits = {.type = PV_FLOAT32, .t = out->t + first, .face = out->face + first};
        if (rays->wide_origins) {
            hits.type = PV_FLOAT64;
            hits.t = out->wide_t + first;
        }
        int32_t *counts = out->counts + first;
        pv_status status = asked == ASK_FIRST ? pv_intersect(state->scene, &batch, &options, &hits, NULL)
                           : asked == ASK_ANY ? pv_occluded(state->scene, &batch, &options, out->occluded + first, NULL)
                           : asked == ASK_COUNT ? pv_count(state->scene, &batch, &options, counts, NULL)
                                                : list_hits(state->scene, &batch, &options, checked ? counts : NULL);
        if (status != PV_OK) {
            exit(1);
        }
        first += count;
    }
    for (size_t i = 0; checked && rays->wide_origins && i < rays->count; i++) {
        out->t[i] = (float)out->wide_t[i];
    }
}

static void trace_singly(race *state, const ray_set *rays, question asked)
{
    for (size_t i = 0; i < rays->count; i++) {
        const float *origin = rays->origins[i];
        const float *direction = rays->directions[i];
        pv_ray ray = {
            {origin[0], origin[1], origin[2]}, {direction[0], direction[1], direction[2]}, 0, INFINITY, false, 0};
        if (asked == ASK_ANY) {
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
static size_t count_differences(const race *state, const model *shape, const ray_set *rays, question asked)
{
    float tolerance = 1e-5F * (shape->high[0] - shape->low[0] + shape->high[1] - shape->low[1]);
    size_t differences = 0;
    for (size_t i = 0; i < rays->count; i++) {
        float t = state->ours.t[i];
        if (asked == ASK_FIRST) {
            differences += t != state->theirs.t[i] && !(fabsf(t - state->theirs.t[i]) < tolerance + 1e-4F * t);
        } else {
            differences += asked == ASK_ANY ? state->ours.occluded[i] != state->theirs.occluded[i]
                                            : state->ours.counts[i] != state->theirs.counts[i];
        }
    }
    return differences;
}

// Embree's calls are runners too, by their own numbers.
enum { OUR_BATCH = EMBREE_CALLS, OUR_SINGLE, RUNNERS };

// Brings `best` down to the seconds for one pass over the rays. A small set is repeated, for the clock's sake.
static void time_runner(race *state, int runner, const ray_set *rays, question asked, double *best)
{
    size_t passes = (LEAST_TIMED_RAYS + rays->count - 1) / rays->count;
    double start = pv_seconds();
    for (size_t pass = 0; pass < passes; pass++) {
        if (runner == OUR_BATCH) {
            trace_batches(state, rays, asked, false);
        } else if (runner == OUR_SINGLE) {
            trace_singly(state, rays, asked);
        } else {
            embree_trace(&state->peer, (embree_call)runner, rays, asked, &state->theirs);
        }
    }
    *best = fmin(*best, (pv_seconds() - start) / (double)passes);
}

static void race_rays(race *state, const model *shape, size_t index, const ray_set *rays)
{
    question asked = CONTESTS[index].asked;
    bool has_single = (asked == ASK_FIRST || asked == ASK_ANY) && !rays->wide_origins;
    double times[RUNNERS] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    double their_best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (int call = EMBREE_CALLS - 1; call >= 0 && !state->alone; call--) {
            if (round < 1 + (call == EMBREE_SINGLE) || times[call] < 1.25 * their_best) {
                time_runner(state, call, rays, asked, &times[call]);
                their_best = fmin(their_best, times[call]);
            }
        }
        if (round < 2 && has_single) {
            time_runner(state, OUR_SINGLE, rays, asked, &times[OUR_SINGLE]);
        }
        time_runner(state, OUR_BATCH, rays, asked, &times[OUR_BATCH]);
    }
    double millions = 1e-6 * (double)rays->count;
    printf("  %-10s %7.1f", CONTESTS[index].name, millions / times[OUR_BATCH]);
    if (!state->alone) {
        trace_batches(state, rays, asked, true);
        size_t differences = count_differences(state, shape, rays, asked);
        state->disagreed |= differences > 1 + rays->count / 1000;
        printf(" %7.1f  x%.2f %5zu differ", millions / their_best,
               note_ratio(&state->contests[index], note_ratio(&state->batches, their_best / times[OUR_BATCH])),
               differences);
    }
    if (has_single) {
        printf("   one ray %5.1f", millions / times[OUR_SINGLE]);
    }
    if (has_single && !state->alone) {
        printf(" %5.1f  x%.2f", millions / times[EMBREE_SINGLE],
               note_ratio(&state->single, times[EMBREE_SINGLE] / times[OUR_SINGLE]));
    }
    putchar('\n');
}

// Leaves both sides built.
static void race_builds(race *state, const model *shape, int threads, ratios *all)
{
    double ours = INFINITY;
    double theirs = INFINITY;
    size_t bytes = 0;
    embree_start(&state->peer, pv_isa(), threads, state->high);
    for (int round = 0; round < (shape->triangle_count > 2000000 ? 2 : ROUNDS); round++) {
        pv_scene_destroy(state->scene);
        double start = pv_seconds();
        state->scene = model_commit(shape, threads);
        pv_scene_prepare(state->scene, &(pv_query_options){.threads = threads}, &bytes, NULL);
        ours = fmin(ours, pv_seconds() - start);
        if (!state->alone || round == 0) {
            start = pv_seconds();
            embree_build(&state->peer, shape, false);
            theirs = fmin(theirs, pv_seconds() - start);
        }
    }
    double triangles = (double)shape->triangle_count;
    printf("  build, %d thread%s %.3g ms, Embree %.3g ms  x%.2f   bytes a triangle %.1f, Embree %.1f\n", threads,
           threads == 1 ? ": " : "s:", 1e3 * ours, 1e3 * theirs, note_ratio(all, theirs / ours),
           (double)bytes / triangles, (double)state->peer.bytes / triangles);
}

static void race_model(race *state, const model *shape)
{
    if (!state->alone) {
        race_builds(state, shape, pv_thread_count(0, SIZE_MAX), &state->builds[1]);
        embree_stop(&state->peer);
    }
    race_builds(state, shape, 1, &state->builds[0]);
    ray_set rays[RAY_KINDS];
    rays_from_camera(&rays[CAMERA], shape, state->scene, state->side);
    rays_bounced(&rays[BOUNCED], &rays[CAMERA], shape, state->scene);
    rays_at_random(&rays[SCATTERED], shape, rays[CAMERA].count);
    rays_astray(&rays[ASTRAY], shape, rays[CAMERA].count);
    rays_at_random(&rays[WIDE], shape, rays[CAMERA].count);
    rays_widen(&rays[WIDE]);
    bool filters = false;
    for (size_t i = 0; i < CONTEST_COUNT; i++) {
        if (is_listed(state->sets, CONTESTS[i].name) && rays[CONTESTS[i].rays].count > 0) {
            if (CONTESTS[i].asked >= ASK_COUNT && !filters) {
                embree_build(&state->peer, shape, filters = true);
            }
            race_rays(state, shape, i, &rays[CONTESTS[i].rays]);
        }
    }
    for (int kind = 0; kind < RAY_KINDS; kind++) {
        rays_free(&rays[kind]);
    }
    embree_stop(&state->peer);
}

static answers make_answers(size_t count)
{
    return (answers){allocate(count, sizeof(float)), allocate(count, sizeof(double)), allocate(count, sizeof(int32_t)),
                     allocate(count, sizeof(bool)), allocate(count, sizeof(int32_t))};
}

static bool read_options(race *state, int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"alone", no_argument, NULL, 'a'},      {"high", no_argument, NULL, 'h'},
        {"side", required_argument, NULL, 'p'}, {"batch", required_argument, NULL, 'b'},
        {"sets", required_argument, NULL, 's'}, {0}};
    for (int option; (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;) {
        if (option == '?') {
            return false;
        }
        state->alone |= option == 'a';
        state->high |= option == 'h';
        state->side = option == 'p' ? strtoul(optarg, NULL, 10) : state->side;
        state->batch = option == 'b' ? strtoul(optarg, NULL, 10) : state->batch;
        state->sets = option == 's' ? optarg : state->sets;
    }
    return optind < argc && state->batch > 0 && state->side >= 8 && __builtin_popcountl(state->side) == 1 && pv_isa();
}

int main(int argc, char **argv)
{
    static race state = {.side = 1024, .batch = SIZE_MAX, .sets = "camera,bounce,sky,random,random-any"};
    if (!read_options(&state, argc, argv)) {
        fputs("usage: [POLYVIS_ISA=avx2] bench_rays [--alone] [--high] [--side 8|16|32|...] [--batch RAYS] "
              "[--sets SET,...|every] MODEL ...\n",
              stderr);
        return 2;
    }
    state.ours = make_answers(state.side * state.side);
    state.theirs = make_answers(state.side * state.side);
    printf("%s kernels. Millions of rays a second: polyvis, Embree's best call, and their ratio.\n", pv_isa());
    for (int i = optind; i < argc; i++) {
        model shape;
        if (model_make(&shape, argv[i])) {
            printf("%s: %zu faces, %zu triangles\n", argv[i], shape.faces.face_count, shape.triangle_count);
            race_model(&state, &shape);
            model_free(&shape);
            fflush(stdout);
        }
    }
    for (size_t i = 0; i < CONTEST_COUNT; i++) {
        print_ratios(CONTESTS[i].name, &state.contests[i]);
    }
    print_ratios("batches", &state.batches);
    print_ratios("one ray at a time", &state.single);
    if (!state.alone) {
        print_ratios("build, one thread", &state.builds[0]);
        print_ratios("build, all threads", &state.builds[1]);
    }
    if (state.disagreed) {
        puts("FAILED: more than one ray in a thousand differs from Embree");
    }
    return state.disagreed;
}
