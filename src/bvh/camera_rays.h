// A camera's rays.

#pragma once

#include "bvh/rays.h"

typedef struct {
    pv_vec3 eye, right, down, forward; // `right` and `down` are steps of one pixel
    double cx, cy;
    bool perspective;
} pv_lens;

// In the scene's local frame, or without a scene in the world's.
static inline pv_lens pv_lens_of(const pv_camera *camera, const pv_scene *scene)
{
    bool perspective = camera->projection == PV_PERSPECTIVE;
    double scale = perspective || !scene ? 1 : scene->scale;
    pv_vec3 eye = pv_vec3_from(camera->eye);
    pv_vec3 right = pv_scale(pv_vec3_from(camera->right), scale / camera->fx);
    pv_vec3 down = pv_sub(pv_scale(pv_vec3_from(camera->down), scale), pv_scale(right, camera->skew));
    return (pv_lens){scene ? pv_to_local(scene, eye) : eye,
                     right,
                     pv_scale(down, 1 / camera->fy),
                     pv_vec3_from(camera->forward),
                     camera->cx,
                     camera->cy,
                     perspective};
}

// The point that the rays share, for pv_packet_trace.
PV_INLINE const pv_vec3 *pv_lens_apex(const pv_lens *lens)
{
    return lens->perspective ? &lens->eye : NULL;
}

// The rays through the image points (x, y). A unit of t is a unit along the camera's axis.
PV_INLINE void pv_lens_rays(const pv_lens *lens, vdouble x, vdouble y, vdouble3 *origin, vdouble3 *direction)
{
    vdouble3 aside =
        vd3_add(vd3_scale(vd3_set(lens->right.at), x - lens->cx), vd3_scale(vd3_set(lens->down.at), y - lens->cy));
    *origin = vd3_set(lens->eye.at);
    *direction = vd3_set(lens->forward.at);
    if (lens->perspective) {
        *direction = vd3_add(*direction, aside);
    } else {
        *origin = vd3_add(*origin, aside);
    }
}

// Fills PV_HALF rays of a block from `row` on. Those not in `lanes` take no part.
PV_INLINE void pv_aim_camera_rays(const pv_lens *lens, vdouble x, vdouble y, uint32_t lanes, pv_rays *rays, size_t row)
{
    vdouble3 origin;
    vdouble3 direction;
    pv_lens_rays(lens, x, y, &origin, &direction);
    vd_store(rays->tmin + row, 0 - pv_approach_scene(&origin, direction));
    vd_store(rays->tmax + row, vd_select(vd_mask(lanes), vd_set(INFINITY), vd_set(NAN)));
    pv_store_column3(rays->origin, row, origin);
    pv_store_column3(rays->direction, row, direction);
}
