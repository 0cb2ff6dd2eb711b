// Two passes over the scene, a vector at a time: vertices onto the screen, and then primitives into the table. A
// triangle whose box holds no sample goes no further.

#include "render/scanline/survey.h"

#include "base/parallel.h"
#include "bvh/surface.h"

enum { JOB_VERTICES = 16384, JOBS_PER_THREAD = 2 };

// ---- Vertices

PV_INLINE vint round_to_ints(const vdouble halves[2])
{
    return (vint)v_even((vfloat)(halves[0] + PV_ROUNDER), (vfloat)(halves[1] + PV_ROUNDER));
}

PV_INLINE vint flag_where(vmask mask, int32_t flag)
{
    return vi_select(mask, vi_set(flag), vi_set(0));
}

// The lanes of pv_screen_project, and then the division.
PV_INLINE void project(const pv_screen *screen, const pv_vec3 *vertices, const uint32_t index[PV_LANES],
                       pv_screen_vertex *projected)
{
    double unit = 1 << screen->subpixel_bits;
    vdouble steps[2][2];
    vdouble depth[2];
    vdouble nearness[2];
    for (size_t half = 0; half < 2; half++) {
        vdouble3 offset =
            vd3_sub(pv_load_points(vertices, sizeof *vertices, index + half * PV_HALF), vd3_set(screen->eye.at));
        depth[half] = vd3_dot(offset, vd3_set(screen->to_depth.at));
        // Behind the eye, this keeps a point on the side of each of the window's planes that it truly lies on.
        vdouble inverse = screen->perspective ? 1 / vd_abs(depth[half]) : vd_set(1);
        steps[0][half] = (vd3_dot(offset, vd3_set(screen->to_x.at)) + screen->x_shift) * inverse * unit;
        steps[1][half] = (vd3_dot(offset, vd3_set(screen->to_y.at)) + screen->y_shift) * inverse * unit;
        nearness[half] = (screen->far - depth[half]) * inverse;
    }
    vfloat ahead = v_narrow(depth[0], depth[1]);
    vmask behind = v_less(ahead, v_set(0));
    vmask plain = v_less(v_set(0), ahead);
    vint outcode = flag_where(behind, 16);
    vfloat mirror = screen->perspective ? ahead : v_set(1);
    for (size_t axis = 0; axis < 2; axis++) {
        vfloat place = v_narrow(steps[axis][0], steps[axis][1]);
        for (size_t end = 0; end < 2; end++) {
            vfloat limit = v_flip(v_set((float)(screen->window[2 * axis + end] * unit)), mirror);
            outcode |= flag_where(end ? v_less(limit, place) : v_less(place, limit), 1 << (2 * axis + end));
        }
        // A pixel inside the guard band, so that clipping never moves a corner that a plain triangle shares.
        plain &= v_less(v_set((float)((screen->guard[0] + 1) * unit)), place) &
                 v_less(place, v_set((float)((screen->guard[1] - 1) * unit)));
    }
    v_store_records(projected, sizeof *projected, v_select(plain, (vfloat)round_to_ints(steps[0]), v_set(0)),
                    v_select(plain, (vfloat)round_to_ints(steps[1]), v_set(0)), v_narrow(nearness[0], nearness[1]),
                    (vfloat)(outcode | flag_where(~plain, INT32_MIN)));
}

// Lanes past the end repeat the last item.
PV_INLINE vint numbers_from(uint32_t first, uint32_t end)
{
    return (vint)(first + (vuint)vi_min(vi_lane_numbers(), vi_set((int32_t)(end - 1 - first))));
}

PV_INLINE uint32_t job_end(size_t job, uint32_t size, uint32_t total)
{
    return total - job * size < size ? total : (uint32_t)(job + 1) * size;
}

static bool project_vertices(void *context, size_t job, int worker)
{
    (void)worker;
    const pv_survey *survey = context;
    const pv_scene *scene = survey->tiling.frame->scene;
    const pv_screen screen = survey->tiling.screen;
    uint32_t end = job_end(job, JOB_VERTICES, scene->vertex_count);
    for (uint32_t first = (uint32_t)job * JOB_VERTICES; first < end; first += PV_LANES) {
        uint32_t index[PV_LANES];
        vi_store(index, numbers_from(first, end));
        project(&screen, scene->vertices, index, survey->vertices + first);
    }
    return true;
}

// ---- Primitives

// Appends those of the items in `lanes` whose boxes hold a sample inside the window.
PV_INLINE void enter(pv_surface_table *table, const pv_tiling *tiling, vint items, const vint low[2],
                     const vint high[2], uint32_t lanes)
{
    const double *window = tiling->screen.window;
    vint columns[2];
    vint rows[2];
    pv_pixels_between(tiling, low[0], high[0], (int32_t)window[0] + 1, (int32_t)window[1] - 1, columns);
    pv_pixels_between(tiling, low[1], high[1], (int32_t)window[2] + 1, (int32_t)window[3] - 1, rows);
    lanes &= ~v_sign_bits((columns[1] - columns[0]) | (rows[1] - rows[0]));
    vuint tiles = (vuint)columns[0] / PV_TILE_COLUMNS | (vuint)columns[1] / PV_TILE_COLUMNS << 16;
    vuint bands = (vuint)rows[0] / PV_BAND_ROWS | (vuint)rows[1] / PV_BAND_ROWS << 16;
    struct {
        pv_surface_entry entry;
        uint32_t unused;
    } records[PV_LANES];
    v_store_records(records, sizeof *records, v_compress(lanes, (vfloat)items), v_compress(lanes, (vfloat)tiles),
                    v_compress(lanes, (vfloat)bands), v_set(0));
    for (size_t lane = 0; lane < PV_LANES; lane++) {
        memcpy(&table->entries[table->count + lane], &records[lane], sizeof *records);
    }
    table->count += (uint32_t)__builtin_popcount(lanes);
}

// Returns the lanes that are shapes.
PV_INLINE uint32_t enter_triangles(pv_surface_table *table, const pv_survey *survey, uint32_t first, uint32_t end)
{
    pv_hit_lanes batch;
    uint32_t unused[PV_LANES];
    vi_store(batch.primitives, numbers_from(first, end));
    pv_hits_look_up(&batch, survey->tiling.frame->scene, unused);
    uint32_t lanes = pv_first_lanes(end - first);
    uint32_t others = (batch.polygons | batch.quadrics) & lanes;
    if (others == lanes) {
        return others;
    }
    pv_corner_lanes a = pv_load_corners(survey, batch.vertices[0]);
    pv_corner_lanes b = pv_load_corners(survey, batch.vertices[1]);
    pv_corner_lanes c = pv_load_corners(survey, batch.vertices[2]);
    lanes &= ~others & v_bits(vi_equal(a.outcode & b.outcode & c.outcode & INT32_MAX, vi_set(0)));
    uint32_t clipped = lanes & v_sign_bits(a.outcode | b.outcode | c.outcode);
    const vint low[2] = {vi_min(a.x, vi_min(b.x, c.x)), vi_min(a.y, vi_min(b.y, c.y))};
    const vint high[2] = {vi_max(a.x, vi_max(b.x, c.x)), vi_max(a.y, vi_max(b.y, c.y))};
    enter(table, &survey->tiling, vi_load(batch.primitives), low, high, lanes & ~clipped);
    return others | clipped;
}

static void enter_shapes(pv_surface_table *table, const pv_survey *survey, const pv_shape_list *list, uint32_t base)
{
    uint32_t count = (uint32_t)list->shapes.count;
    for (uint32_t first = 0; first < count; first += PV_LANES) {
        uint32_t index[PV_LANES];
        vi_store(index, numbers_from(first, count));
        vfloat box[4];
        v_load_records(box, &list->shapes.items->box, sizeof(pv_screen_shape), index);
        enter(table, &survey->tiling, (vint)((vuint)vi_load(index) + (base | PV_SHAPE_FLAG)),
              (vint[]){(vint)box[0], (vint)box[1]}, (vint[]){(vint)box[2], (vint)box[3]},
              pv_first_lanes(count - first));
    }
}

static bool survey_part(void *context, size_t job, int worker)
{
    (void)worker;
    const pv_survey *survey = context;
    const pv_scene *scene = survey->tiling.frame->scene;
    pv_survey_part *part = &survey->parts[job];
    uint32_t base = (uint32_t)job * PV_PART_PRIMITIVES;
    uint32_t end = job_end(job, PV_PART_PRIMITIVES, scene->primitive_count);
    size_t room = end - base + PV_LANES + 1;
    pv_surface_table table = {malloc(2 * room * sizeof *table.entries), 0};
    uint32_t *counts = malloc(survey->place_count[PV_DOWN] * sizeof *counts);
    bool whole = table.entries && counts;
    for (uint32_t first = base; whole && first < end; first += PV_LANES) {
        PV_FOR_BITS (lane, enter_triangles(&table, survey, first, end)) {
            whole &= pv_add_shape(&part->shapes, &survey->tiling.screen, scene, first + lane);
        }
    }
    if (whole) {
        enter_shapes(&table, survey, &part->shapes, base);
        // Scattered stores are slow in memory that other cores have read, so the table is sorted here and copied.
        pv_surface_table sorted = {table.entries + room, 0};
        pv_sort_surfaces(&sorted, &table, PV_DOWN, survey->first_place[PV_DOWN], survey->place_count[PV_DOWN], counts);
        part->sorted = (pv_surface_table){survey->entries + base, sorted.count};
        memcpy(part->sorted.entries, sorted.entries, sorted.count * sizeof *sorted.entries);
    }
    free(table.entries);
    free(counts);
    return whole;
}

static bool run_jobs(pv_survey *survey, size_t count, bool (*job)(void *context, size_t index, int worker))
{
    return pv_parallel_for(pv_thread_count(survey->tiling.frame->threads, count / JOBS_PER_THREAD), count, job, survey);
}

static void count_places(pv_survey *survey, pv_sweep sweep, int32_t first_pixel, int32_t pixels, int32_t size)
{
    survey->first_place[sweep] = (uint32_t)(first_pixel / size);
    survey->place_count[sweep] = (uint32_t)((first_pixel + pixels - 1) / size - first_pixel / size + 1);
}

bool pv_survey_scene(pv_survey *survey, const pv_frame *frame)
{
    const pv_scene *scene = frame->scene;
    count_places(survey, PV_ALONG, frame->region.x, frame->region.width, PV_TILE_COLUMNS);
    count_places(survey, PV_DOWN, frame->region.y, frame->region.height, PV_BAND_ROWS);
    size_t part_count = ((size_t)scene->primitive_count + PV_PART_PRIMITIVES - 1) / PV_PART_PRIMITIVES;
    survey->vertices = pv_table_alloc((size_t)scene->vertex_count + PV_LANES, sizeof *survey->vertices);
    survey->entries = pv_table_alloc(scene->primitive_count, sizeof *survey->entries);
    survey->parts = calloc(part_count + 1, sizeof *survey->parts);
    if (!survey->vertices || !survey->entries || !survey->parts || !pv_tiling_prepare(&survey->tiling, frame)) {
        return false;
    }
    survey->part_count = (uint32_t)part_count;
    run_jobs(survey, ((size_t)scene->vertex_count + JOB_VERTICES - 1) / JOB_VERTICES, project_vertices);
    bool whole = run_jobs(survey, part_count, survey_part);
    for (const pv_survey_part *part = survey->parts; part < survey->parts + part_count; part++) {
        survey->surface_count += part->sorted.count;
        if (part->shapes.longest_ring > survey->longest_ring) {
            survey->longest_ring = part->shapes.longest_ring;
        }
    }
    return whole;
}

void pv_survey_free(pv_survey *survey)
{
    for (uint32_t i = 0; i < survey->part_count; i++) {
        pv_shape_list_free(&survey->parts[i].shapes);
    }
    pv_shading_free(&survey->tiling.shading);
    free(survey->parts);
    free(survey->entries);
    free(survey->vertices);
}
