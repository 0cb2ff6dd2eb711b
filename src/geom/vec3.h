// Points, directions and planes in double precision.

#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} pv_vec3;

// The points p with dot(normal, p) = offset.
typedef struct {
    pv_vec3 normal;
    double offset;
} pv_plane;

static inline pv_vec3 pv_vec3_make(double x, double y, double z)
{
    return (pv_vec3){{x, y, z}};
}

static inline pv_vec3 pv_vec3_from(const double xyz[3])
{
    return pv_vec3_make(xyz[0], xyz[1], xyz[2]);
}

static inline pv_vec3 pv_add(pv_vec3 a, pv_vec3 b)
{
    return pv_vec3_make(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline pv_vec3 pv_sub(pv_vec3 a, pv_vec3 b)
{
    return pv_vec3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline pv_vec3 pv_scale(pv_vec3 a, double factor)
{
    return pv_vec3_make(a.x * factor, a.y * factor, a.z * factor);
}

static inline pv_vec3 pv_lerp(pv_vec3 from, pv_vec3 to, double along)
{
    return pv_add(from, pv_scale(pv_sub(to, from), along));
}

static inline double pv_dot(pv_vec3 a, pv_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline pv_vec3 pv_cross(pv_vec3 a, pv_vec3 b)
{
    return pv_vec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double pv_length(pv_vec3 a)
{
    return sqrt(pv_dot(a, a));
}

static inline pv_vec3 pv_normalize(pv_vec3 a)
{
    return pv_scale(a, 1 / pv_length(a));
}

// The axis of the largest magnitude; the first of them on a tie.
static inline int pv_dominant_axis(pv_vec3 a)
{
    int axis = fabs(a.y) > fabs(a.x);
    return fabs(a.z) > fabs(a.at[axis]) ? 2 : axis;
}

static inline double pv_max_norm(pv_vec3 a)
{
    return fabs(a.at[pv_dominant_axis(a)]);
}

static inline double pv_sum_norm(pv_vec3 a)
{
    return fabs(a.x) + fabs(a.y) + fabs(a.z);
}

static inline bool pv_vec3_equal(pv_vec3 a, pv_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

// By x, then y, and then z.
static inline bool pv_vec3_precedes(pv_vec3 a, pv_vec3 b)
{
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

static inline bool pv_vec3_is_finite(pv_vec3 a)
{
    return isfinite(a.x) && isfinite(a.y) && isfinite(a.z);
}

static inline pv_vec3 pv_vec3_min(pv_vec3 a, pv_vec3 b)
{
    return pv_vec3_make(a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z);
}

static inline pv_vec3 pv_vec3_max(pv_vec3 a, pv_vec3 b)
{
    return pv_vec3_make(a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z);
}

// The power of two that brings `magnitude`, which must be below 2^1023, from 1 up to 2. Zero and subnormals get 2^1023.
static inline double pv_unit_scale(double magnitude)
{
    union {
        double value;
        uint64_t bits;
    } number = {magnitude};
    number.bits = (2046 - (number.bits >> 52 & 2047)) << 52;
    return number.value;
}

// Of unit length, however large or small `a` is. Not finite when `a` is zero.
static inline pv_vec3 pv_direction_of(pv_vec3 a)
{
    double largest = pv_max_norm(a);
    return pv_normalize(pv_vec3_make(a.x / largest, a.y / largest, a.z / largest));
}
