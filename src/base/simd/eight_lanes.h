// The types of every 8-lane instruction set. A mask is a vector whose true lanes are all ones.

#pragma once

#include <stdint.h>

#define PV_LANES 8

typedef float vfloat __attribute__((vector_size(32)));
typedef int32_t vint __attribute__((vector_size(32)));
typedef uint32_t vuint __attribute__((vector_size(32)));
typedef double vdouble __attribute__((vector_size(32)));
typedef uint8_t pv_lane_bits;
typedef vint vmask;
typedef int64_t vdmask __attribute__((vector_size(32)));

// For each set of lanes, their numbers in order, a byte each.
extern const uint64_t pv_compress_order[256] __attribute__((visibility("hidden")));

// Four double lanes as the eight float lanes that they fill.
static inline uint32_t pv_double_bits(uint32_t bits)
{
    bits = (bits | bits << 2) & 0x33;
    return ((bits | bits << 1) & 0x55) * 3;
}
