// A new ray needs no tolerance from the user. Hit points are in double, and a reflected or shadow ray starts a little
// way back along the ray that made it, a stretch that is known to be empty. A refracted ray starts a little way on,
// and looks back that far for what the glass touches: a table, or the way out of the next piece of glass.

#include "render/wavefront.h"

PV_INLINE vfloat3 load_weights(const pv_paths *paths, size_t row)
{
    return (vfloat3){v_load(paths->weight[0] + row), v_load(paths->weight[1] + row), v_load(paths->weight[2] + row)};
}

// Call it before the rays themselves are appended.
PV_INLINE void append_weights(pv_paths *to, vfloat3 weight, vint sample, uint32_t lanes)
{
    uint32_t end = to->rays.count;
    v_store(to->weight[0] + end, v_compress(lanes, weight.x));
    v_store(to->weight[1] + end, v_compress(lanes, weight.y));
    v_store(to->weight[2] + end, v_compress(lanes, weight.z));
    vi_store(to->sample + end, vi_compress(lanes, sample));
}

PV_INLINE void add_light(vint light[4], vfloat3 color, uint32_t lanes)
{
    vmask mask = v_mask(lanes);
    light[0] = vi_select(mask, light[0] + pv_film_units(color.x), light[0]);
    light[1] = vi_select(mask, light[1] + pv_film_units(color.y), light[1]);
    light[2] = vi_select(mask, light[2] + pv_film_units(color.z), light[2]);
}

PV_INLINE void expose_film(const pv_film *film, const uint32_t *samples, const vint light[4], uint32_t lanes)
{
    const uint32_t(*units)[PV_LANES] = (const uint32_t(*)[PV_LANES])light;
    uint32_t *const planes[4] = {film->planes[0], film->planes[1], film->planes[2], film->planes[3]};
    bool transparent = film->transparent;
    PV_FOR_BITS (lane, lanes) {
        uint32_t sample = samples[lane] & ~PV_PATH_DIRECT;
        planes[0][sample] += units[0][lane];
        planes[1][sample] += units[1][lane];
        planes[2][sample] += units[2][lane];
        if (transparent) {
            planes[PV_FILM_CLEAR][sample] += units[PV_FILM_CLEAR][lane];
        }
    }
}

PV_INLINE void add_background(const pv_frame *frame, vint light[4], vfloat3 weight, vint sample, uint32_t lanes)
{
    if (frame->transparent) {
        // Alpha has no colour, so only what all three colours let through can be left clear.
        vfloat clear = v_select(v_mask(lanes & v_sign_bits(sample)), v_min3(weight.x, weight.y, weight.z), v_set(0));
        light[PV_FILM_CLEAR] += pv_film_units(clear);
        weight = v3_sub(weight, (vfloat3){clear, clear, clear});
    }
    add_light(light, v3_mul(weight, v3_set(frame->background)), lanes);
}

// ---- Shadows

// Adds the light of the traced shadow rays in `lanes` that got through.
PV_INLINE uint32_t add_unblocked(const pv_tracing *tracing, const pv_rays *rays, size_t row, vfloat3 color,
                                 uint32_t lanes, vint light[4])
{
    if (tracing->shadow.tints) {
        vfloat passed[3];
        for (int i = 0; i < 3; i++) {
            passed[i] = v_exp2(v_from_ints(vi_load(rays->tally[i] + row)) * (-1.0F / PV_TINT_ONE));
        }
        color = v3_mul(color, (vfloat3){passed[0], passed[1], passed[2]});
    }
    lanes &= v_sign_bits(vi_load(rays->primitive + row));
    add_light(light, color, lanes);
    return lanes;
}

static void trace_shadow_queue(pv_wavefront *front)
{
    pv_paths *queue = &front->shadows;
    pv_stream_trace(front->stream, &front->tracing->shadow, &queue->rays);
    for (uint32_t row = 0; row < queue->rays.count; row += PV_LANES) {
        vint light[4] = {0};
        uint32_t lanes = pv_first_lanes(queue->rays.count - row);
        lanes = add_unblocked(front->tracing, &queue->rays, row, load_weights(queue, row), lanes, light);
        expose_film(&front->film, queue->sample + row, light, lanes);
    }
    queue->rays.count = 0;
}

// Works out what the lamp would add to each hit. Returns how many of them need a shadow ray, which it sets up.
PV_INLINE int aim_at_lamp(pv_wavefront *front, const pv_lamp *lamp, uint32_t groups)
{
    pv_rays *rays = &front->to_lamp;
    // A small share of the cutoff, since a hit has many lamps.
    float least = front->tracing->frame->cutoff / 8;
    int count = 0;
    PV_FOR_BITS (index, groups) {
        pv_shaded_group *group = &front->groups[index];
        size_t row = (size_t)index * PV_LANES;
        vdouble3 towards[2] = {pv_towards_lamp(lamp, pv_ray_origins(rays, row)),
                               pv_towards_lamp(lamp, pv_ray_origins(rays, row + PV_HALF))};
        vmask facing;
        vfloat3 narrowed = v3_narrow(towards[0], towards[1]);
        vfloat3 light = pv_lamp_light(lamp, &group->surface, narrowed, &facing);
        group->lamp_light = v3_mul(light, group->weight);
        if (!lamp->casts_shadows) {
            add_light(group->light, group->lamp_light, group->hits);
            continue;
        }
        uint32_t lanes = group->hits & v_bits(facing & v_at_most(v_set(least), pv_brightest(group->lamp_light)));
        group->turned = 0;
        if (group->surface.smooth) {
            const pv_surface *surface = &group->surface;
            vfloat3 bend = v3_sub(surface->normal, surface->geometric);
            group->turned = lanes & v_bits(v_at_most(v3_dot(surface->geometric, narrowed), v_set(0)) &
                                           v_less(v_set(0), v3_dot(bend, bend)));
        }
        // A light that lies on a surface is not shadowed by it.
        vdouble tmax = vd_set(lamp->directional ? INFINITY : front->tracing->lamp_reach);
        for (int half = 0; half < 2; half++) {
            size_t at = row + (size_t)half * PV_HALF;
            pv_store_column3(rays->direction, at, towards[half]);
            vd_store(rays->tmax + at, vd_select(vd_mask(pv_half_bits(lanes, half)), tmax, vd_set(-1)));
        }
        count += __builtin_popcount(lanes);
    }
    return count;
}

// A facet that has turned from the lamp lies in its own shadow, which would give the shadow's edge the facets' shapes.
// So its ray starts from above the smooth surface, where its own facet may block it.
// The group's rays in `lanes` are the last in the queue.
static void lift_turned_rays(pv_wavefront *front, const pv_lamp *lamp, const pv_shaded_group *group, uint32_t lanes)
{
    pv_rays *rays = &front->shadows.rays;
    const vfloat3 *normals = &group->surface.geometric;
    PV_FOR_BITS (lane, group->turned) {
        uint32_t ray = rays->count - (uint32_t)__builtin_popcount(lanes >> lane);
        pv_vec3 up = pv_vec3_make(normals->x[lane], normals->y[lane], normals->z[lane]);
        double bulge =
            pv_smooth_bulge(front->tracing->frame->scene, rays->ignore_first[ray], pv_ray_origin(rays, ray), up);
        for (int axis = 0; axis < 3; axis++) {
            rays->origin[axis][ray] += bulge * up.at[axis];
            rays->direction[axis][ray] -= lamp->directional ? 0 : bulge * up.at[axis];
        }
        rays->ignore_count[ray] = 0;
    }
}

static void shine_lamp(pv_wavefront *front, const pv_lamp *lamp, pv_paths *paths, uint32_t first_row, uint32_t groups)
{
    int count = aim_at_lamp(front, lamp, groups);
    if (count == 0) {
        return;
    }
    front->stats->shadow_rays += count;
    pv_rays *rays = &front->to_lamp;
    uint32_t doubts[PV_LANES];
    pv_packet_try(front->packet, &paths->shadow_luck, &front->tracing->shadow, rays,
                  lamp->directional ? NULL : &lamp->position, doubts);
    PV_FOR_BITS (index, groups) {
        pv_shaded_group *group = &front->groups[index];
        uint32_t row = index * PV_LANES;
        doubts[index] |= group->turned;
        add_unblocked(front->tracing, rays, row, group->lamp_light, pv_active_rays(rays, row) & ~doubts[index],
                      group->light);
        if (doubts[index]) {
            append_weights(&front->shadows, group->lamp_light, vi_load(paths->sample + first_row + row), doubts[index]);
            pv_append_rays(&front->shadows.rays, rays, row, doubts[index], true);
            lift_turned_rays(front, lamp, group, doubts[index]);
        }
    }
    if (front->shadows.rays.count >= PV_FULL_BLOCK) {
        trace_shadow_queue(front);
    }
}

// ---- Reflection and refraction

typedef struct {
    vdouble3 point[2], start[2]; // the hits, and a little before them
    vfloat3 direction;           // of unit length
    vint sample;
    vfloat clearance;    // how far from the surface a new ray starts
    vint own, own_count; // the primitive, if it is flat: a ray from it cannot meet it again
} arrival;

PV_INLINE void send_rays(pv_paths *queue, const vdouble3 origin[2], vfloat3 direction, vfloat tmin, vfloat3 weight,
                         const arrival *in, uint32_t sample_bits, uint32_t lanes)
{
    pv_rays *rays = &queue->rays;
    append_weights(queue, weight, in->sample & (int32_t)sample_bits, lanes);
    vi_store(rays->ignore_first + rays->count, vi_compress(lanes, in->own));
    vi_store(rays->ignore_count + rays->count, vi_compress(lanes, in->own_count));
    tmin = v_compress(lanes, tmin);
    vfloat3 packed = {v_compress(lanes, direction.x), v_compress(lanes, direction.y), v_compress(lanes, direction.z)};
    for (int half = 0; half < 2; half++) {
        size_t row = rays->count + (size_t)half * PV_HALF;
        pv_store_column3(rays->direction, row, v3_widen(packed, half));
        vd_store(rays->tmin + row, v_widen(tmin, half));
        vd_store(rays->tmax + row, vd_set(INFINITY));
    }
    for (int half = 0; half < 2; half++) {
        uint32_t some = pv_half_bits(lanes, half);
        const vdouble3 *from = &origin[half];
        pv_store_column3(
            rays->origin, rays->count,
            (vdouble3){vd_compress(some, from->x), vd_compress(some, from->y), vd_compress(some, from->z)});
        rays->count += (uint32_t)__builtin_popcount(some);
    }
}

// Snell's law. `*through` is the lanes without total internal reflection.
PV_INLINE vfloat3 refract(vfloat3 direction, vfloat3 normal, vfloat ratio, vmask *through)
{
    vfloat incoming = -v3_dot(direction, normal);
    vfloat outgoing_squared = 1.0F - ratio * ratio * (1.0F - incoming * incoming);
    *through = v_at_most(v_set(0), outgoing_squared) & v_at_most(v_set(0), incoming);
    return v3_add(v3_scale(direction, ratio), v3_scale(normal, ratio * incoming - v_sqrt(v_abs(outgoing_squared))));
}

// Returns the weight that total internal reflection gives to the mirror ray.
PV_INLINE vfloat3 send_refracted(pv_wavefront *front, pv_paths *queue, const pv_shaded_group *group, const arrival *in)
{
    const pv_tracing *tracing = front->tracing;
    const pv_surface *surface = &group->surface;
    vfloat is_glass;
    vfloat3 transmit = pv_finish_row(surface, tracing->shading.finishes->transmit, &is_glass);
    uint32_t lanes = group->hits & v_bits(v_less(v_set(0), is_glass));
    if (!lanes) {
        return (vfloat3){0};
    }
    vfloat ratio = v_select(v_mask(surface->from_behind), surface->ior, 1.0F / surface->ior);
    vmask through;
    vfloat3 direction = refract(in->direction, surface->normal, ratio, &through);
    if (surface->smooth) {
        // A smooth normal may face away from the ray, or bend it back out of the facet.
        vmask astray = v_less(v_set(0), v3_dot(in->direction, surface->normal)) |
                       (through & v_at_most(v_set(0), v3_dot(direction, surface->geometric)));
        vmask facet_through;
        direction = v3_select(astray, refract(in->direction, surface->geometric, ratio, &facet_through), direction);
        through = (astray & facet_through) | (~astray & through);
    }
    vfloat3 weight = v3_mul(group->weight, transmit);
    lanes &= v_bits(through & v_at_most(v_set(tracing->frame->cutoff), pv_brightest(weight)));
    vdouble3 origin[2];
    for (int half = 0; half < 2; half++) {
        origin[half] = vd3_add(in->point[half], vd3_scale(v3_widen(direction, half), v_widen(in->clearance, half)));
    }
    send_rays(queue, origin, direction, -2 * in->clearance, weight, in, ~0U, lanes);
    front->stats->refraction_rays += __builtin_popcount(lanes);
    return v3_select(through, (vfloat3){0}, transmit);
}

PV_INLINE void send_next_level(pv_wavefront *front, pv_paths *queue, const pv_shaded_group *group, const arrival *in)
{
    const pv_tracing *tracing = front->tracing;
    const pv_surface *surface = &group->surface;
    vfloat spawns;
    vfloat3 reflect = pv_finish_row(surface, tracing->shading.finishes->reflect, &spawns);
    uint32_t lanes = group->hits & v_bits(v_less(v_set(0), spawns));
    if (!lanes) {
        return;
    }
    if (tracing->shading.any_glass) {
        reflect = v3_add(reflect, send_refracted(front, queue, group, in));
    }
    vfloat3 weight = v3_mul(group->weight, reflect);
    lanes &= v_bits(v_at_most(v_set(tracing->frame->cutoff), pv_brightest(weight)));
    vfloat3 direction = surface->mirrored;
    if (surface->smooth) {
        vmask into_facet = v_less(v3_dot(direction, surface->geometric), v_set(0));
        direction = v3_select(into_facet, pv_reflect(in->direction, surface->geometric), direction);
    }
    send_rays(queue, in->start, direction, v_set(0), weight, in, ~PV_PATH_DIRECT, lanes);
    front->stats->reflection_rays += __builtin_popcount(lanes);
}

// ---- Hits

PV_INLINE arrival arrive(const pv_tracing *tracing, const pv_paths *paths, size_t first_row, const pv_hit_lanes *hits)
{
    const pv_rays *rays = &paths->rays;
    arrival in = {.sample = vi_load(paths->sample + first_row), .clearance = v_set(PV_CLEARANCE)};
    if (tracing->clearances) {
        in.clearance = (vfloat)vi_gather((const int32_t *)tracing->clearances, hits->primitives);
    }
    vdouble3 direction[2];
    for (int half = 0; half < 2; half++) {
        size_t row = first_row + (size_t)half * PV_HALF;
        vdouble3 origin = pv_ray_origins(rays, row);
        vdouble t = vd_select(vd_mask(pv_half_bits(hits->lanes, half)), vd_load(rays->t + row), vd_set(0));
        vdouble before = vd_max(t - v_widen(in.clearance, half), 0.5 * (t + vd_load(rays->tmin + row)));
        direction[half] = pv_ray_directions(rays, row);
        in.point[half] = vd3_add(origin, vd3_scale(direction[half], t));
        in.start[half] = vd3_add(origin, vd3_scale(direction[half], before));
    }
    in.direction = v3_normalize(v3_narrow(direction[0], direction[1]));
    return in;
}

PV_INLINE void shade_group(pv_wavefront *front, int level, const pv_paths *paths, size_t row, size_t index)
{
    const pv_tracing *tracing = front->tracing;
    pv_shaded_group *group = &front->groups[index];
    pv_hit_lanes hits;
    pv_hits_begin(&hits, paths->rays.primitive + row, group->hits);
    arrival in = arrive(tracing, paths, row, &hits);
    pv_surface_at(&group->surface, &tracing->shading, &hits, in.point, in.direction);
    add_light(group->light, v3_mul(group->weight, pv_ambient_light(&tracing->shading, &group->surface)), group->hits);

    pv_rays *to_lamp = &front->to_lamp;
    pv_store_column3(to_lamp->origin, index * PV_LANES, in.start[0]);
    pv_store_column3(to_lamp->origin, index * PV_LANES + PV_HALF, in.start[1]);
    vi_store(to_lamp->ignore_first + index * PV_LANES, vi_load(hits.primitives));
    vi_store(to_lamp->ignore_count + index * PV_LANES, vi_select(v_mask(group->surface.hollow), vi_set(0), vi_set(1)));
    if (tracing->shading.any_mirror && level + 1 < tracing->frame->max_depth) {
        in.own = vi_load(hits.primitives);
        in.own_count = vi_select(v_mask(hits.quadrics), vi_set(0), vi_set(1));
        send_next_level(front, &front->levels[level + 1], group, &in);
    }
}

void pv_wavefront_shade(pv_wavefront *front, int level, pv_paths *paths, uint32_t row, const uint32_t lanes[PV_LANES])
{
    const pv_tracing *tracing = front->tracing;
    uint32_t groups = 0;
    for (size_t index = 0; index < PV_LANES; index++) {
        pv_shaded_group *group = &front->groups[index];
        size_t at = row + index * PV_LANES;
        memset(group->light, 0, sizeof group->light);
        group->hits = 0;
        if (lanes[index]) {
            group->weight = load_weights(paths, at);
            group->hits = lanes[index] & v_sign_bits(~vi_load(paths->rays.primitive + at));
            add_background(tracing->frame, group->light, group->weight, vi_load(paths->sample + at),
                           lanes[index] & ~group->hits);
        }
        if (group->hits) {
            shade_group(front, level, paths, at, index);
            groups |= 1U << index;
            front->stats->eye_hits += level == 0 ? __builtin_popcount(group->hits) : 0;
        } else {
            vd_store(front->to_lamp.tmax + index * PV_LANES, vd_set(-1));
            vd_store(front->to_lamp.tmax + index * PV_LANES + PV_HALF, vd_set(-1));
        }
    }
    for (uint32_t lamp = 0; groups && lamp < tracing->shading.lamp_count; lamp++) {
        shine_lamp(front, &tracing->shading.lamps[lamp], paths, row, groups);
    }
}

// Gives the misses their background and closes the gaps that they leave, so that the shader's lanes are full.
static void keep_hits(pv_wavefront *front, pv_paths *paths)
{
    pv_rays *rays = &paths->rays;
    uint32_t count = rays->count;
    rays->count = 0;
    for (uint32_t row = 0; row < count; row += PV_LANES) {
        uint32_t lanes = pv_first_lanes(count - row);
        uint32_t hits = lanes & v_sign_bits(~vi_load(rays->primitive + row));
        vfloat3 weight = load_weights(paths, row);
        vint sample = vi_load(paths->sample + row);
        if (hits != lanes) {
            vint light[4] = {0};
            add_background(front->tracing->frame, light, weight, sample, lanes & ~hits);
            expose_film(&front->film, paths->sample + row, light, lanes & ~hits);
        }
        if (hits == lanes && rays->count == row) {
            rays->count += (uint32_t)__builtin_popcount(hits);
        } else if (hits) {
            append_weights(paths, weight, sample, hits);
            pv_compress_doubles(rays->t + rays->count, rays->t + row, hits);
            pv_compress_words(rays->primitive + rays->count, rays->primitive + row, hits);
            pv_append_rays(rays, rays, row, hits, false);
        }
    }
}

void pv_wavefront_trace(pv_wavefront *front, int level, uint32_t least)
{
    const pv_tracing *tracing = front->tracing;
    if (level >= tracing->frame->max_depth || front->levels[level].rays.count < least) {
        return;
    }
    pv_paths *paths = &front->levels[level];
    pv_stream_trace(front->stream, level == 0 ? &tracing->eye : &tracing->bounce, &paths->rays);
    keep_hits(front, paths);
    for (uint32_t row = 0; row < paths->rays.count; row += PV_PACKET_RAYS) {
        uint32_t lanes[PV_LANES];
        for (uint32_t group = 0, at = row; group < PV_LANES; group++, at += PV_LANES) {
            lanes[group] = at < paths->rays.count ? pv_first_lanes(paths->rays.count - at) : 0;
        }
        pv_wavefront_shade(front, level, paths, row, lanes);
        for (size_t group = 0; group < PV_LANES; group++) {
            expose_film(&front->film, paths->sample + row + group * PV_LANES, front->groups[group].light, lanes[group]);
        }
        pv_wavefront_trace(front, level + 1, PV_FULL_BLOCK);
    }
    paths->rays.count = 0;
}

void pv_wavefront_finish(pv_wavefront *front)
{
    for (int level = 0; level < front->tracing->frame->max_depth; level++) {
        pv_wavefront_trace(front, level, 1);
    }
    trace_shadow_queue(front);
}
