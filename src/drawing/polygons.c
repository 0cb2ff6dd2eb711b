// Opaque faces need no order once their hidden parts are gone. Translucent ones follow, as the fragments of a BSP tree
// of their own, back to front. In BSP order every face goes that way, and nothing is taken from it.
//
// The work is cut into jobs of a fixed size whose results are joined in order, so threads cannot change a drawing.

#include "drawing/polygons.h"

#include "base/error.h"
#include "bsp/bsp.h"
#include "drawing/swatch.h"
#include "drawing/visible.h"
#include "geom/weld.h"

#include <string.h>

enum { PARTS_A_JOB = 512, SPOTS_A_BATCH = 256 };

static const double STRAIGHT = 1.5; // steps of the grid: more than snapping can bend a line

typedef struct {
    uint32_t facet; // one of those it was made from
    uint32_t ring_count;
} outline;

typedef struct {
    PV_ARRAY(outline) outlines;
    PV_ARRAY(uint32_t) ring_sizes;
    PV_ARRAY(pv_grid_point) points;
    bool spoiled; // by an averted facet
} job_result;

// Parts are what is to be drawn, in order: whole facets, whose count of corners is 0, and fragments.
typedef struct {
    pv_stage *stage;
    pv_bsp_tree tree;
    PV_ARRAY(pv_fragment) parts;
    job_result *results;
    bool repairs;
} painting;

// ---- What to draw

static bool needs_order(const void *context, uint32_t facet)
{
    const pv_stage *stage = context;
    if (stage->options.order != PV_ORDER_BSP && !pv_stage_is_translucent(stage, facet)) {
        return false;
    }
    pv_clip_corner corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i].at = pv_facet_corner(&stage->facets, facet, i);
    }
    for (int wall = 0; wall < PV_VIEW_WALLS; wall++) {
        if (pv_side_of(corners, 3, &stage->view.walls[wall]) == PV_SIDE_BACK) {
            return false;
        }
    }
    pv_plane plane = pv_facet_plane(&stage->facets, facet);
    return !stage->options.cull_back || pv_facing(&stage->view, &plane) > 0;
}

static pv_status list_parts(painting *work, double done, pv_error *error)
{
    pv_stage *stage = work->stage;
    for (uint32_t facet = 0; stage->options.order == PV_ORDER_VISIBLE && facet < stage->facets.list.count; facet++) {
        if (!pv_stage_is_translucent(stage, facet) && !PV_PUSH(work->parts, (pv_fragment){.facet = facet})) {
            return pv_fail_memory(error);
        }
    }
    if (stage->options.order == PV_ORDER_VISIBLE && !stage->translucent) {
        return PV_OK;
    }
    pv_bsp_recipe recipe = {.facets = &stage->facets,
                            .includes = needs_order,
                            .context = stage,
                            .max_fragments = stage->options.max_fragments,
                            .meter = &stage->meter,
                            .done = done};
    pv_status status = pv_bsp_build(&work->tree, &recipe, error);
    if (status) {
        return status;
    }
    if (!PV_RESERVE(work->parts, work->tree.fragments.count)) {
        return pv_fail_memory(error);
    }
    pv_bsp_walk walk = pv_bsp_walk_from(&work->tree, pv_viewpoint(&stage->view), !stage->view.perspective, false);
    for (const pv_bsp_node *node; (node = pv_bsp_next(&walk, NULL, NULL));) {
        for (uint32_t i = 0; i < node->count; i++) {
            work->parts.items[work->parts.count++] = *pv_bsp_fragment(&walk, node, i);
        }
    }
    return PV_OK;
}

// Facets of one flat colour.
static bool share_color(const pv_facets *facets, uint32_t a, uint32_t b)
{
    return a == b || (pv_facet_face(facets, a) == pv_facet_face(facets, b) && !pv_facet_is_curved(facets, a));
}

// Whether a part belongs to the same polygon as the one before it. Fragments of a folded face may overlap on the page.
static bool continues(const painting *work, size_t part)
{
    if (part == 0 || part >= work->parts.count) {
        return false;
    }
    const pv_facets *facets = &work->stage->facets;
    const pv_fragment *here = &work->parts.items[part];
    const pv_fragment *before = here - 1;
    return share_color(facets, before->facet, here->facet) &&
           (here->count == 0 || pv_dot(pv_facet_plane(facets, before->facet).normal,
                                       pv_facet_plane(facets, here->facet).normal) > 1 - 0x1p-30);
}

// ---- Outlines

static bool load_part(const painting *work, const pv_fragment *part, pv_clip_corners *polygon)
{
    if (part->count == 0) {
        return pv_stage_corners(work->stage, part->facet, polygon);
    }
    polygon->count = 0;
    if (!PV_RESERVE(*polygon, part->count)) {
        return false;
    }
    // An edge is named by its ends, so that it cancels against the same edge of the next fragment.
    const pv_vec3 *corners = work->tree.corners.items + part->first;
    for (uint32_t i = 0; i < part->count; i++) {
        uint64_t line = pv_hash_position(corners[i]) + pv_hash_position(corners[(i + 1) % part->count]);
        polygon->items[polygon->count++] = (pv_clip_corner){corners[i], line % PV_FIRST_MADE_LINE};
    }
    return true;
}

static bool add_outline(job_result *result, pv_loops *loops, uint32_t facet)
{
    if (loops->edges.count == 0) {
        return true;
    }
    if (!pv_loops_join(loops, STRAIGHT) || !PV_RESERVE(result->ring_sizes, loops->ends.count) ||
        !PV_APPEND(result->points, loops->points.items, loops->points.count)) {
        return false;
    }
    for (size_t i = 0; i < loops->ends.count; i++) {
        size_t start = i ? loops->ends.items[i - 1] : 0;
        result->ring_sizes.items[result->ring_sizes.count++] = (uint32_t)(loops->ends.items[i] - start);
    }
    return loops->ends.count == 0 || PV_PUSH(result->outlines, (outline){facet, (uint32_t)loops->ends.count});
}

// Makes the polygons whose first part is one of this job's.
static bool outline_parts(void *context, size_t job)
{
    const painting *work = context;
    size_t part = job * PARTS_A_JOB;
    size_t end = part + PARTS_A_JOB < work->parts.count ? part + PARTS_A_JOB : work->parts.count;
    while (part < end && continues(work, part)) {
        part++;
    }
    while (part < end && continues(work, end)) {
        end++;
    }
    job_result *result = &work->results[job];
    for (size_t i = part; work->repairs && i < end; i++) {
        result->spoiled |= pv_aversion_of(work->stage, work->parts.items[i].facet) == PV_AVERTED_BUT_SEEN;
    }
    if (work->repairs && !result->spoiled) {
        return true;
    }
    result->outlines.count = result->ring_sizes.count = result->points.count = 0;
    pv_cutter cutter = {.stage = work->stage, .repairs = work->repairs};
    bool done = true;
    for (; done && part < end; part++) {
        const pv_fragment *here = &work->parts.items[part];
        done = (pv_cutter_sets_aside(&cutter, here->facet) ||
                (load_part(work, here, &cutter.corners) &&
                 pv_cutter_add(&cutter, here->facet, work->stage->options.order == PV_ORDER_VISIBLE))) &&
               (continues(work, part + 1) || add_outline(result, &cutter.loops, here->facet));
    }
    result->spoiled = cutter.spoiled;
    return pv_cutter_finish(&cutter) && done;
}

// ---- Colours

// The centre of the facets that share a colour with facet `first`, seen on the largest of them. Sets `*end` past them.
static pv_spot find_spot(const pv_stage *stage, uint32_t first, uint32_t *end)
{
    const pv_facets *facets = &stage->facets;
    pv_vec3 sum = {{0, 0, 0}};
    double total = 0;
    double largest = 0;
    pv_spot spot = {0};
    for (*end = first; *end < facets->list.count && share_color(facets, first, *end); ++*end) {
        double area = pv_length(pv_facet_area(facets, *end)) + 0x1p-900;
        pv_vec3 corners = pv_add(pv_add(pv_facet_corner(facets, *end, 0), pv_facet_corner(facets, *end, 1)),
                                 pv_facet_corner(facets, *end, 2));
        sum = pv_add(sum, pv_scale(corners, area));
        total += 3 * area;
        if (area > largest) {
            largest = area;
            spot.primitive = facets->list.items[*end].primitive;
        }
    }
    spot.point = pv_scale(sum, 1 / total);
    spot.direction = pv_sight_line(&stage->view, spot.point);
    spot.direction = pv_sum_norm(spot.direction) > 0 ? spot.direction : stage->view.forward;
    return spot;
}

typedef struct {
    uint8_t color[4];
    bool wanted;
} facet_paint;

static void shade_facets(const pv_stage *stage, const pv_shading *shading, facet_paint *paints)
{
    const pv_facets *facets = &stage->facets;
    for (uint32_t facet = 0; facet < facets->list.count;) {
        pv_spot spots[SPOTS_A_BATCH];
        uint32_t runs[SPOTS_A_BATCH][2];
        size_t count = 0;
        while (facet < facets->list.count && count < SPOTS_A_BATCH) {
            if (!paints[facet].wanted) {
                facet++;
                continue;
            }
            while (facet > 0 && share_color(facets, facet - 1, facet)) {
                facet--;
            }
            runs[count][0] = facet;
            spots[count] = find_spot(stage, facet, &runs[count][1]);
            facet = runs[count++][1];
        }
        pv_swatch swatches[SPOTS_A_BATCH];
        PV_ISA_SELECT(pv_swatches, stage->scene->isa)->shade(shading, spots, count, swatches);
        for (size_t i = 0; i < count; i++) {
            for (uint32_t painted = runs[i][0]; painted < runs[i][1]; painted++) {
                memcpy(paints[painted].color, swatches[i].color, 4);
            }
        }
    }
}

// ---- The drawing's arrays

static void append_result(const pv_stage *stage, const job_result *result, const facet_paint *paints,
                          pv_drawing *drawing)
{
    for (const outline *shape = result->outlines.items; shape < result->outlines.items + result->outlines.count;
         shape++) {
        size_t polygon = drawing->polygon_count++;
        drawing->polygon_faces[polygon] = pv_facet_face(&stage->facets, shape->facet);
        memcpy(drawing->polygon_colors + 4 * polygon, paints[shape->facet].color, 4);
        drawing->polygon_starts[polygon + 1] = drawing->polygon_starts[polygon] + shape->ring_count;
    }
    for (size_t i = 0; i < result->ring_sizes.count; i++) {
        size_t ring = drawing->ring_count++;
        drawing->ring_starts[ring + 1] = drawing->ring_starts[ring] + result->ring_sizes.items[i];
    }
    double step = pv_grid_step(stage);
    for (size_t i = 0; i < result->points.count; i++) {
        double *point = drawing->ring_points + 2 * drawing->ring_point_count++;
        point[0] = result->points.items[i].x * step;
        point[1] = result->points.items[i].y * step;
    }
}

static bool gather(const painting *work, size_t job_count, const pv_shading *shading, pv_drawing *drawing)
{
    facet_paint *paints = calloc(work->stage->facets.list.count + 1, sizeof *paints);
    if (!paints) {
        return false;
    }
    size_t polygons = 1;
    size_t rings = 1;
    size_t points = 1;
    for (const job_result *result = work->results; result < work->results + job_count; result++) {
        polygons += result->outlines.count;
        rings += result->ring_sizes.count;
        points += result->points.count;
        for (size_t i = 0; i < result->outlines.count; i++) {
            paints[result->outlines.items[i].facet].wanted = true;
        }
    }
    shade_facets(work->stage, shading, paints);
    drawing->polygon_faces = calloc(polygons, sizeof(int32_t));
    drawing->polygon_colors = calloc(polygons, 4);
    drawing->polygon_starts = calloc(polygons, sizeof(int64_t));
    drawing->ring_starts = calloc(rings, sizeof(int64_t));
    drawing->ring_points = calloc(points, 2 * sizeof(double));
    bool ready = drawing->polygon_faces && drawing->polygon_colors && drawing->polygon_starts && drawing->ring_starts &&
                 drawing->ring_points;
    for (size_t job = 0; ready && job < job_count; job++) {
        if (work->results[job].outlines.count > 0) {
            append_result(work->stage, &work->results[job], paints, drawing);
        }
    }
    free(paints);
    return ready;
}

pv_status pv_draw_polygons(pv_stage *stage, const pv_shading *shading, double done, pv_drawing *drawing,
                           pv_error *error)
{
    painting work = {.stage = stage};
    pv_status status = PV_OK;
    if (stage->options.style != PV_STYLE_LINES) {
        status = list_parts(&work, (stage->meter.done + done) / 2, error);
    }
    size_t job_count = (work.parts.count + PARTS_A_JOB - 1) / PARTS_A_JOB;
    work.results = calloc(job_count + 1, sizeof *work.results);
    if (status == PV_OK) {
        status =
            work.results ? pv_stage_run(stage, job_count, outline_parts, &work, done, error) : pv_fail_memory(error);
    }
    for (size_t job = 0; status == PV_OK && job < job_count; job++) {
        work.repairs |= work.results[job].spoiled;
    }
    if (status == PV_OK && work.repairs) {
        status = pv_stage_run(stage, job_count, outline_parts, &work, done, error);
    }
    if (status == PV_OK && !gather(&work, job_count, shading, drawing)) {
        status = pv_fail_memory(error);
    }
    for (size_t job = 0; work.results && job < job_count; job++) {
        free(work.results[job].outlines.items);
        free(work.results[job].ring_sizes.items);
        free(work.results[job].points.items);
    }
    free(work.results);
    free(work.parts.items);
    pv_bsp_tree_free(&work.tree);
    return status;
}
