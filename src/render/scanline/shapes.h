// Whatever is not a plain triangle, as it lies on the screen: a whole polygon, a face that had to be clipped because
// it reaches behind the eye or far out of the picture, or a sphere or cone.

#pragma once

#include "render/screen.h"

// In fixed point, x then y. Both ends count.
typedef struct {
    int32_t low[2], high[2];
} pv_screen_box;

typedef struct {
    size_t first;   // in the list's corners, where the first is repeated after the last
    uint32_t count; // of edges
    pv_screen_box box;
} pv_screen_ring;

typedef struct {
    uint32_t primitive;
    uint32_t first_ring, ring_count; // the outer ring, then the holes; a quadric has none
    float nearness[2];               // the least and the greatest
    pv_screen_box box;
} pv_screen_shape;

// Zeroed, it is empty.
typedef struct {
    PV_ARRAY(pv_screen_shape) shapes;
    PV_ARRAY(pv_screen_ring) rings;
    PV_ARRAY(int32_t) xs, ys; // of corners, with room for a vector load past the last
    PV_ARRAY(pv_screen_point) scratch[2];
    uint32_t longest_ring;
} pv_shape_list;

// Appends the primitive, unless the window cannot show it. False without memory.
bool pv_add_shape(pv_shape_list *list, const pv_screen *screen, const pv_scene *scene, uint32_t primitive);

void pv_shape_list_free(pv_shape_list *list);
