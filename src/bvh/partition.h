// The primitives as a build sees them, and the ways of parting a range of them in two.

#pragma once

#include "bvh/tree.h"

#define pv_partition_by_area PV_ISA_NAME(pv_partition_by_area)
#define pv_partition_in_the_middle PV_ISA_NAME(pv_partition_in_the_middle)
#define pv_partition_by_kind PV_ISA_NAME(pv_partition_by_kind)

// A box is its low corner and its negated high corner, so that one minimum joins two.
typedef union {
    vbox box;
    vquad half[2];
    struct {
        float low[3];
        float size; // the sum of its sides: a fourth axis to split on, which parts huge faces from tiny ones
        float negated_high[3];
        uint32_t tag; // the primitive, and in the top two bits its pv_item_kind
    };
} pv_item;

typedef enum { PV_ITEM_TRIANGLE, PV_ITEM_QUADRIC, PV_ITEM_POLYGON } pv_item_kind;

PV_INLINE uint32_t pv_item_primitive(const pv_item *item)
{
    return item->tag & 0x3fffffffU;
}

PV_INLINE pv_item_kind pv_item_kind_of(const pv_item *item)
{
    return (pv_item_kind)(item->tag >> 30);
}

// Half of the surface area.
PV_INLINE float pv_item_area(pv_item item)
{
    float x = item.low[0] + item.negated_high[0];
    float y = item.low[1] + item.negated_high[1];
    float z = item.low[2] + item.negated_high[2];
    return x * (y + z) + y * z;
}

PV_INLINE float pv_item_reach(const pv_item *item)
{
    float reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        reach = reach > -item->low[axis] ? reach : -item->low[axis];
        reach = reach > -item->negated_high[axis] ? reach : -item->negated_high[axis];
    }
    return reach;
}

PV_INLINE pv_item pv_empty_bounds(void)
{
    return (pv_item){.box = INFINITY - (vbox){0}};
}

// Twice the centre, and the size.
PV_INLINE vquad pv_item_key(pv_item item)
{
    return item.half[0] - (vquad)((vquad_int)item.half[1] & (vquad_int){-1, -1, -1, 0});
}

PV_INLINE vbox pv_key_bounds(vquad key)
{
    return vbox_join(key, -key);
}

// Each reorders the items and returns how many come first, which may be none or all.

// At the cut that the surface area heuristic likes best.
uint32_t pv_partition_by_area(pv_item *items, uint32_t count);
uint32_t pv_partition_in_the_middle(pv_item *items, uint32_t count);
// The items of the first one's kind go first.
uint32_t pv_partition_by_kind(pv_item *items, uint32_t count);
