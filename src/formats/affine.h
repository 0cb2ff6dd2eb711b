// Placing a reused mesh: an affine map, as the images of the three axes and of the origin.

#pragma once

#include "geom/vec3.h"

typedef struct {
    pv_vec3 axes[3], origin;
} pv_affine;

static inline pv_affine pv_affine_identity(void)
{
    return (pv_affine){.axes = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
}

// From a 4 x 4 matrix, whose last row is not read.
static inline pv_affine pv_affine_from(const double matrix[16], bool by_columns)
{
    pv_affine map;
    for (int column = 0; column < 4; column++) {
        for (int row = 0; row < 3; row++) {
            (column < 3 ? &map.axes[column] : &map.origin)->at[row] =
                matrix[by_columns ? 4 * column + row : 4 * row + column];
        }
    }
    return map;
}

static inline pv_vec3 pv_affine_vector(const pv_affine *map, pv_vec3 vector)
{
    return pv_add(pv_add(pv_scale(map->axes[0], vector.x), pv_scale(map->axes[1], vector.y)),
                  pv_scale(map->axes[2], vector.z));
}

static inline pv_vec3 pv_affine_point(const pv_affine *map, pv_vec3 point)
{
    return pv_add(pv_affine_vector(map, point), map->origin);
}

// `inner` first, then `outer`.
static inline pv_affine pv_affine_compose(const pv_affine *outer, const pv_affine *inner)
{
    return (pv_affine){{pv_affine_vector(outer, inner->axes[0]), pv_affine_vector(outer, inner->axes[1]),
                        pv_affine_vector(outer, inner->axes[2])},
                       pv_affine_point(outer, inner->origin)};
}

// A map that mirrors turns faces inside out, unless their corners are reversed.
static inline bool pv_affine_mirrors(const pv_affine *map)
{
    return pv_dot(pv_cross(map->axes[0], map->axes[1]), map->axes[2]) < 0;
}

// What to apply to normals: the cofactors, which need no inverse.
static inline pv_affine pv_affine_for_normals(const pv_affine *map)
{
    double sign = pv_affine_mirrors(map) ? -1 : 1;
    pv_affine cofactors = {0};
    for (int i = 0; i < 3; i++) {
        cofactors.axes[i] = pv_scale(pv_cross(map->axes[(i + 1) % 3], map->axes[(i + 2) % 3]), sign);
    }
    return cofactors;
}
