// The rays of the race: a camera's, their diffuse bounces, rays from anywhere to anywhere, and rays that all miss.

#include "race.h"

#include "geom/vec3.h"

#include <stdlib.h>
#include <string.h>

double random_share(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 40) * 0x1p-24;
}

static pv_vec3 random_direction(uint64_t *state)
{
    double z = 2 * random_share(state) - 1;
    double turn = 2 * M_PI * random_share(state);
    return pv_vec3_make(sqrt(1 - z * z) * cos(turn), sqrt(1 - z * z) * sin(turn), z);
}

static void rays_start(ray_set *rays, size_t most)
{
    *rays = (ray_set){.origins = allocate(most, sizeof *rays->origins),
                      .directions = allocate(most, sizeof *rays->directions)};
}

static void add_ray(ray_set *rays, pv_vec3 origin, pv_vec3 direction)
{
    for (int axis = 0; axis < 3; axis++) {
        rays->origins[rays->count][axis] = (float)origin.at[axis];
        rays->directions[rays->count][axis] = (float)direction.at[axis];
    }
    rays->count++;
}

static pv_vec3 widen(const float xyz[3])
{
    return pv_vec3_make(xyz[0], xyz[1], xyz[2]);
}

// A point of the model's box, by its shares of the three sides.
static pv_vec3 place_in_box(const model *shape, double x, double y, double z)
{
    pv_vec3 sides = pv_sub(widen(shape->high), widen(shape->low));
    return pv_add(widen(shape->low), pv_vec3_make(x * sides.x, y * sides.y, z * sides.z));
}

static double diagonal(const model *shape)
{
    return pv_length(pv_sub(widen(shape->high), widen(shape->low)));
}

// A room: surfaces surround the spot, and what lies ahead of it faces it.
static bool is_interior(const pv_scene *scene, pv_vec3 spot, double size)
{
    enum { PROBES = 400 };
    uint64_t state = 1;
    int facing = 0;
    for (int i = 0; i < PROBES; i++) {
        pv_vec3 direction = random_direction(&state);
        pv_ray ray = {{spot.x, spot.y, spot.z}, {direction.x, direction.y, direction.z}, 0, size, false, 0};
        pv_hit hit;
        pv_intersect_one(scene, &ray, NULL, PV_HIT_NORMAL, &hit, NULL);
        facing += pv_dot(pv_vec3_from(hit.normal), direction) < 0;
    }
    return facing > PROBES * 2 / 3;
}

void rays_from_camera(ray_set *rays, const model *shape, const pv_scene *scene, size_t side)
{
    rays_start(rays, side * side);
    rays->picture_side = side;
    pv_vec3 spot = place_in_box(shape, 0.25, 0.2, 0.5);
    pv_vec3 outside = pv_add(place_in_box(shape, 0.5, 0.5, 0.5), pv_vec3_make(0, 0, diagonal(shape)));
    bool inside = is_interior(scene, spot, diagonal(shape));
    for (size_t y = 0; y < side; y++) {
        for (size_t x = 0; x < side; x++) {
            double u = ((double)x + 0.5) / (double)side - 0.5;
            double v = ((double)y + 0.5) / (double)side - 0.5;
            add_ray(rays, inside ? spot : outside,
                    inside ? pv_vec3_make(1, 1.2 * v, 1.2 * u) : pv_vec3_make(0.6 * u, 0.6 * v, -1));
        }
    }
}

void rays_bounced(ray_set *rays, const ray_set *camera, const model *shape, const pv_scene *scene)
{
    rays_start(rays, camera->count);
    size_t side = camera->picture_side;
    float(*points)[3] = allocate(camera->count, sizeof *points);
    float(*normals)[3] = allocate(camera->count, sizeof *normals);
    pv_ray_batch batch = rays_as_batch(camera, 0, camera->count);
    pv_intersect(scene, &batch, NULL, &(pv_hits){.type = PV_FLOAT32, .point = points, .normal = normals}, NULL);
    uint64_t state = 2;
    for (size_t step = 0; step < 8 * camera->count && rays->count < camera->count; step++) {
        // In tiles of 8 x 8 pixels, as a renderer would send them.
        size_t tile = step % camera->count / 64;
        size_t i = (tile / (side / 8) * 8 + step / 8 % 8) * side + tile % (side / 8) * 8 + step % 8;
        if (!isnan(points[i][0])) {
            pv_vec3 normal = widen(normals[i]);
            normal = pv_scale(normal, pv_dot(normal, widen(camera->directions[i])) > 0 ? -1 : 1);
            add_ray(rays, pv_add(widen(points[i]), pv_scale(normal, 1e-4 * diagonal(shape))),
                    pv_add(random_direction(&state), pv_scale(normal, 1.001)));
        }
    }
    rays->count -= rays->count % 16;
    free(points);
    free(normals);
}

void rays_at_random(ray_set *rays, const model *shape, size_t count)
{
    rays_start(rays, count);
    for (uint64_t state = 3; rays->count < count;) {
        double x = random_share(&state);
        double y = random_share(&state);
        pv_vec3 origin = place_in_box(shape, x, y, random_share(&state));
        // In a flat model every origin would lie on the surface, which polyvis counts as a hit and Embree does not.
        for (int axis = 0; axis < 3; axis++) {
            origin.at[axis] +=
                shape->low[axis] == shape->high[axis] ? (random_share(&state) - 0.5) * diagonal(shape) / 4 : 0;
        }
        add_ray(rays, origin, random_direction(&state));
    }
}

// They start around the model and lead away from it.
void rays_astray(ray_set *rays, const model *shape, size_t count)
{
    rays_start(rays, count);
    for (uint64_t state = 4; rays->count < count;) {
        pv_vec3 outwards = random_direction(&state);
        add_ray(rays, pv_add(place_in_box(shape, 0.5, 0.5, 0.5), pv_scale(outwards, diagonal(shape))),
                pv_add(random_direction(&state), pv_scale(outwards, 1.001)));
    }
}

void rays_widen(ray_set *rays)
{
    rays->wide_origins = allocate(rays->count, sizeof *rays->wide_origins);
    rays->wide_directions = allocate(rays->count, sizeof *rays->wide_directions);
    for (size_t i = 0; i < rays->count; i++) {
        memcpy(rays->wide_origins[i], widen(rays->origins[i]).at, sizeof *rays->wide_origins);
        memcpy(rays->wide_directions[i], widen(rays->directions[i]).at, sizeof *rays->wide_directions);
    }
}

void rays_free(ray_set *rays)
{
    free(rays->wide_origins);
    free(rays->wide_directions);
    free(rays->origins);
    free(rays->directions);
}

pv_ray_batch rays_as_batch(const ray_set *rays, size_t first, size_t count)
{
    if (rays->wide_origins) {
        return (pv_ray_batch){.count = count,
                              .origins = {.rows = {rays->wide_origins + first, PV_FLOAT64, 0}},
                              .directions = {.rows = {rays->wide_directions + first, PV_FLOAT64, 0}}};
    }
    return (pv_ray_batch){.count = count,
                          .origins = {.rows = {rays->origins + first, PV_FLOAT32, 0}},
                          .directions = {.rows = {rays->directions + first, PV_FLOAT32, 0}}};
}
