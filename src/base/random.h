// Numbers for shuffling and sampling, the same on every run: Knuth's linear congruential generator.

#pragma once

#include <stdint.h>

static inline uint32_t pv_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

static inline uint32_t pv_random_below(uint64_t *seed, uint64_t limit)
{
    return (uint32_t)(pv_random(seed) * limit >> 32);
}
