// Between the caller's arrays and a block. Each column has a short loop of its own, which the processor overlaps far
// better than one long one.

#include "query/batch.h"

// The block's rows from `first` up to `end`.
typedef struct {
    pv_batch_block *block;
    uint32_t first, end;
    size_t quad_step;
} stretch;

PV_INLINE pv_ray_group group_at(const pv_batch_worker *worker, const stretch *rows, uint32_t row)
{
    const uint32_t *offsets = rows->block->offsets + row;
    return rows->quad_step ? (pv_ray_group){worker->first, offsets, PV_ALL_LANES, rows->quad_step}
                           : pv_ray_group_at(worker->first, offsets, rows->end - row);
}

static void fill_column(double *column, const stretch *rows, double value)
{
    for (uint32_t row = rows->first; row < rows->end; row += PV_HALF) {
        vd_store(column + row, vd_set(value));
    }
}

// A place without a ray repeats the first, so that it disturbs no kinship.
PV_INLINE void gather_columns(double (*columns)[PV_BLOCK_RAYS], size_t count, const pv_batch_worker *worker,
                              const stretch *rows, uint32_t filler, pv_ray_column source)
{
    size_t first = worker->first;
    for (uint32_t row = rows->first; row < rows->end; row++) {
        uint32_t offset = rows->block->offsets[row];
#pragma GCC unroll 3
        for (size_t i = 0; i < count; i++) {
            columns[i][row] = pv_column_number(&source, first + (offset == PV_NO_RAY ? filler : offset), i);
        }
    }
}

PV_INLINE void read_regular(double columns[3][PV_BLOCK_RAYS], const char *first, ptrdiff_t stride, stretch rows,
                            pv_real_type type)
{
    for (uint32_t row = rows.first; row < rows.end; row += PV_LANES) {
        vdouble3 points[2];
        pv_read_regular_points(points, first + stride * rows.block->offsets[row], stride, rows.quad_step, type);
        pv_store_column3(columns, row, points[0]);
        pv_store_column3(columns, row + PV_HALF, points[1]);
    }
}

// Whether a vector load may fetch the rows: the bytes after a row are there when a later row is.
PV_INLINE bool is_regular(const pv_batch_worker *worker, const stretch *rows, const pv_ray_column *from)
{
    return rows->quad_step && from->rows.stride > 0 &&
           (from->rows.type == PV_FLOAT64 ||
            worker->first + rows->block->offsets[rows->end - 1] + 1 < worker->job->source.count);
}

static void read_stretch(double columns[3][PV_BLOCK_RAYS], const pv_batch_worker *worker, const stretch *rows,
                         const pv_ray_column *from)
{
    const char *first = pv_column_row(from, worker->first);
    ptrdiff_t stride = from->rows.stride;
    if (from->rows.type == PV_FLOAT64) {
        read_regular(columns, first, stride, *rows, PV_FLOAT64);
    } else if (stride == 3 * sizeof(float)) {
        read_regular(columns, first, 3 * sizeof(float), *rows, PV_FLOAT32);
    } else {
        read_regular(columns, first, stride, *rows, PV_FLOAT32);
    }
}

static void read_points(double columns[3][PV_BLOCK_RAYS], const pv_batch_worker *worker, const stretch *rows,
                        const pv_ray_column *from)
{
    if (from->rows.stride == 0) {
        for (size_t axis = 0; axis < 3; axis++) {
            fill_column(columns[axis], rows, pv_column_number(from, 0, axis));
        }
    } else if (is_regular(worker, rows, from)) {
        read_stretch(columns, worker, rows, from);
    } else {
        for (uint32_t row = rows->first; row < rows->end; row += PV_LANES) {
            stretch group = {rows->block, row, row + PV_LANES, group_at(worker, rows, row).quad_step};
            if (is_regular(worker, &group, from)) {
                read_stretch(columns, worker, &group, from);
            } else {
                gather_columns(columns, 3, worker, &group, rows->block->offsets[rows->first], *from);
            }
        }
    }
}

static void read_limits(double (*column)[PV_BLOCK_RAYS], const pv_batch_worker *worker, const stretch *rows,
                        const pv_ray_column *from, double usual)
{
    if (from->rows.data && from->rows.stride != 0) {
        gather_columns(column, 1, worker, rows, rows->block->offsets[rows->first], *from);
    } else {
        fill_column(*column, rows, from->rows.data ? pv_column_number(from, 0, 0) : usual);
    }
}

// The rays as the caller gave them.
static void read_rays(const pv_batch_worker *worker, const stretch *rows)
{
    const pv_ray_source *source = &worker->job->source;
    pv_rays *rays = &rows->block->rays;
    for (uint32_t row = rows->first; source->camera && row < rows->end; row += PV_LANES) {
        pv_ray_group group = group_at(worker, rows, row);
        vdouble3 origin[2];
        vdouble3 direction[2];
        pv_make_camera_rays(origin, direction, source, &worker->lens, &group);
        for (size_t half = 0; half < 2; half++) {
            pv_store_column3(rays->origin, row + half * PV_HALF, origin[half]);
            pv_store_column3(rays->direction, row + half * PV_HALF, direction[half]);
        }
    }
    if (!source->camera) {
        read_points(rays->origin, worker, rows, &source->origins);
        read_points(rays->direction, worker, rows, &source->directions);
    }
    read_limits(&rays->tmin, worker, rows, &source->tmin, 0);
    read_limits(&rays->tmax, worker, rows, &source->tmax, INFINITY);
    for (uint32_t row = rows->first; !rows->quad_step && row < rows->end; row += PV_LANES) {
        uint32_t missing = v_sign_bits(vi_load(rows->block->offsets + row));
        for (int half = 0; half < 2; half++) {
            double *tmax = rays->tmax + row + (size_t)half * PV_HALF;
            vd_store(tmax, vd_select(vd_mask(pv_half_bits(missing, half)), vd_set(NAN), vd_load(tmax)));
        }
    }
}

static bool all_alike(const double columns[3][PV_BLOCK_RAYS], const stretch *rows)
{
    vdouble3 first = {vd_set(columns[0][rows->first]), vd_set(columns[1][rows->first]),
                      vd_set(columns[2][rows->first])};
    vint differences = {0};
    // Scattered rays show it at once.
    for (uint32_t row = rows->first;
         row < rows->end && (row != rows->first + PV_HALF || v_bits(vi_equal(differences, vi_set(0))) == PV_ALL_LANES);
         row += PV_HALF) {
        vdouble3 next = pv_load_column3(columns, row);
        differences |= ((vint)next.x ^ (vint)first.x) | ((vint)next.y ^ (vint)first.y) | ((vint)next.z ^ (vint)first.z);
    }
    return v_bits(vi_equal(differences, vi_set(0))) == PV_ALL_LANES;
}

pv_kinship pv_load_block(const pv_batch_worker *worker, pv_batch_block *block, uint32_t count, size_t quad_step)
{
    const pv_query_job *job = worker->job;
    pv_rays *rays = &block->rays;
    stretch rows = {block, rays->count, rays->count + count, quad_step};
    block->quad_step = rays->count == 0 || block->quad_step == quad_step ? quad_step : 0;
    rays->count = rows.end;
    read_rays(worker, &rows);
    pv_kinship kinship = {all_alike(rays->origin, &rows), all_alike(rays->direction, &rows),
                          pv_to_local(job->scene, pv_ray_origin(rays, rows.first))};

    pv_vec3 center = job->scene->center;
    double scale = job->scene->scale;
    vdouble unfit = vd_set(0);
    vdouble earliest = vd_set(0);
    for (uint32_t row = rows.first; row < rows.end; row += PV_HALF) {
        pv_ray_lanes lanes = pv_load_ray_lanes(rays, row);
        unfit = vd_select(pv_localize_rays(&lanes, center, scale), unfit, vd_set(1));
        earliest = vd_min(lanes.tmin, earliest);
        pv_store_column3(rays->origin, row, lanes.origin);
        vd_store(rays->tmin + row, lanes.tmin);
        vd_store(rays->tmax + row, lanes.tmax);
    }
    // A packet's rays do not reach back past the point that they share.
    kinship.same_origin &= !vd_bits(vd_less(earliest, vd_set(0)));
    for (uint32_t row = rows.first; vd_bits(vd_less(vd_set(0), unfit)) && row < rows.end; row += PV_HALF) {
        pv_ray_lanes lanes = pv_load_ray_lanes(rays, row);
        pv_tame_rays(&lanes, scale);
        pv_store_ray_lanes(rays, row, &lanes);
        block->tamed = true;
    }
    for (uint32_t row = rows.first; job->source.ignore && row < rows.end; row++) {
        uint32_t offset = block->offsets[row];
        pv_set_ignored_face(rays, row, job->scene,
                            offset == PV_NO_RAY ? -1 : job->source.ignore[worker->first + offset]);
    }
    return kinship;
}

// Tamed rays are rare enough that their maps are worked out again rather than kept.
static void recall_t_maps(pv_batch_worker *worker, const pv_ray_group *group, pv_t_map maps[2])
{
    const pv_scene *scene = worker->job->scene;
    vint first = vi_set((int32_t)group->offsets[__builtin_ctz(group->lanes)]);
    vi_store(worker->scratch.offsets, vi_select(v_mask(group->lanes), vi_load(group->offsets), first));
    read_rays(worker, &(stretch){&worker->scratch, 0, PV_LANES, 0});
    for (size_t half = 0; half < 2; half++) {
        pv_ray_lanes lanes = pv_load_ray_lanes(&worker->scratch.rays, half * PV_HALF);
        pv_localize_rays(&lanes, scene->center, scene->scale);
        maps[half] = pv_tame_rays(&lanes, scene->scale);
    }
}

PV_INLINE void write_flags(bool *flags, const pv_ray_group *group, uint32_t set)
{
    flags += group->first;
    if (group->quad_step) {
#pragma GCC unroll 4
        for (size_t quad = 0; quad < PV_LANES / 4; quad++) {
            uint32_t bytes = (set >> 4 * quad & 15) * 0x00204081U & 0x01010101U; // a bit to each byte
            memcpy(flags + group->offsets[0] + quad * group->quad_step, &bytes, sizeof bytes);
        }
        return;
    }
    PV_FOR_BITS (lane, group->lanes) {
        flags[group->offsets[lane]] = set >> lane & 1;
    }
}

static void store_hits(pv_batch_worker *worker, const stretch *rows, pv_hits out, const size_t *list_first)
{
    const pv_scene *scene = worker->job->scene;
    bool tamed = rows->block->tamed;
    uint32_t in_order[PV_LANES];
    vi_store(in_order, vi_lane_numbers());
    pv_t_map maps[2];
    maps[0] = maps[1] = (pv_t_map){.stretch = vd_set(1 / scene->scale)};
    for (uint32_t row = 0; row < rows->end; row += PV_LANES) {
        pv_ray_group group = group_at(worker, rows, row);
        if (PV_RARELY(tamed && group.lanes)) {
            recall_t_maps(worker, &(pv_ray_group){group.first, group.offsets, group.lanes, 0}, maps);
        }
        if (list_first) {
            group = pv_ray_group_at(*list_first + row, in_order, (uint32_t)__builtin_popcount(group.lanes));
        }
        pv_write_hits(scene, &out, group, &rows->block->rays, row, maps);
    }
}

void pv_store_block(pv_batch_worker *worker, pv_batch_block *block, const size_t *list_first)
{
    const pv_query_job *job = worker->job;
    const pv_rays *rays = &block->rays;
    stretch rows = {block, 0, rays->count, block->quad_step};
    if (job->hits || job->list) {
        store_hits(worker, &rows, job->hits ? *job->hits : job->list->hits, list_first);
        return;
    }
    for (uint32_t row = 0; row < rows.end; row += PV_LANES) {
        pv_ray_group group = group_at(worker, &rows, row);
        if (job->occluded) {
            write_flags(job->occluded, &group, ~v_sign_bits(vi_load(rays->primitive + row)));
        } else if (job->odd) {
            write_flags(job->odd, &group, v_sign_bits((vint)((vuint)vi_load(rays->tally[0] + row) << 31)));
        } else {
            pv_write_words(job->counts, &group, (vfloat)vi_load(rays->tally[0] + row));
        }
    }
}
