#include "drawing/swatch.h"

#include "render/unshadowed.h"

// One alpha must serve all three colours. What a tinted face lets through beyond it counts as its own light.
PV_INLINE void encode(vint bytes[4], vfloat3 light, vfloat3 transmit)
{
    vfloat clear = v_clamp(v_min(v_min(transmit.x, transmit.y), transmit.z), 0, 1);
    vfloat3 own = v3_scale(v3_add(light, v3_sub(transmit, (vfloat3){clear, clear, clear})),
                           1.0F / v_max(1.0F - clear, v_set(1e-6F)));
    bytes[0] = v_srgb_byte(v_clamp(own.x, 0, 1));
    bytes[1] = v_srgb_byte(v_clamp(own.y, 0, 1));
    bytes[2] = v_srgb_byte(v_clamp(own.z, 0, 1));
    // 255 is kept for faces that hide what is behind them.
    vfloat most = v_select(v_less(v_set(0), pv_brightest(transmit)), v_set(254), v_set(255));
    bytes[3] = v_to_ints(v_min(255 * (1.0F - clear) + 0.5F, most));
}

static void shade_lanes(const pv_shading *shading, const pv_spot *spots, size_t count, pv_swatch *swatches)
{
    uint32_t primitives[PV_LANES];
    double points[3][PV_LANES];
    float directions[3][PV_LANES];
    for (size_t lane = 0; lane < PV_LANES; lane++) {
        const pv_spot *spot = &spots[lane < count ? lane : 0];
        pv_vec3 direction = pv_direction_of(spot->direction);
        primitives[lane] = spot->primitive;
        for (int axis = 0; axis < 3; axis++) {
            points[axis][lane] = spot->point.at[axis];
            directions[axis][lane] = (float)direction.at[axis];
        }
    }
    vdouble3 point[2];
    for (size_t half = 0, at = 0; half < 2; half++, at += PV_HALF) {
        point[half] = (vdouble3){vd_load(points[0] + at), vd_load(points[1] + at), vd_load(points[2] + at)};
    }
    pv_hit_lanes hits;
    pv_hits_begin(&hits, primitives, PV_ALL_LANES);
    pv_surface surface;
    pv_surface_at(&surface, shading, &hits, point,
                  (vfloat3){v_load(directions[0]), v_load(directions[1]), v_load(directions[2])});
    vfloat is_glass;
    vint bytes[4];
    encode(bytes, pv_unshadowed_light(shading, &surface, point),
           pv_finish_row(&surface, shading->finishes->transmit, &is_glass));
    for (size_t lane = 0; lane < count; lane++) {
        swatches[lane] = (pv_swatch){
            {surface.normal.x[lane], surface.normal.y[lane], surface.normal.z[lane]},
            {surface.diffuse.x[lane], surface.diffuse.y[lane], surface.diffuse.z[lane]},
            {(uint8_t)bytes[0][lane], (uint8_t)bytes[1][lane], (uint8_t)bytes[2][lane], (uint8_t)bytes[3][lane]}};
    }
}

static void shade(const pv_shading *shading, const pv_spot *spots, size_t count, pv_swatch *swatches)
{
    for (size_t first = 0; first < count; first += PV_LANES) {
        shade_lanes(shading, spots + first, count - first < PV_LANES ? count - first : PV_LANES, swatches + first);
    }
}

const pv_swatch_kernel PV_ISA_NAME(pv_swatches) = {shade};
