#include "render/screen.h"

enum { MOST_SUBPIXEL_BITS = 16 };

// The step that a ray along the camera's axis takes in geom/crossing.c: along the axis that follows its dominant one,
// and far less along the third.
static void choose_lean(pv_screen *screen, pv_vec3 forward)
{
    int dominant = pv_dominant_axis(forward);
    pv_vec3 step = {0};
    step.at[(dominant + 1) % 3] = copysign(1, forward.at[dominant]);
    step.at[(dominant + 2) % 3] = copysign(0x1p-40, forward.at[dominant]);
    double x = pv_dot(step, screen->to_x);
    double y = pv_dot(step, screen->to_y);
    screen->lean[0] = (float)(x / (fabs(x) + fabs(y)));
    screen->lean[1] = (float)(y / (fabs(x) + fabs(y)));
}

// The inverse of the camera's rays. Its axes need not be exactly at right angles, so this is no mere transpose.
static void invert_camera(pv_screen *screen, const pv_camera *camera, double scale)
{
    pv_vec3 right = pv_vec3_from(camera->right);
    pv_vec3 down = pv_vec3_from(camera->down);
    pv_vec3 forward = pv_vec3_from(camera->forward);
    double inverse_volume = 1 / pv_dot(pv_cross(right, down), forward);
    pv_vec3 to_u = pv_scale(pv_cross(down, forward), inverse_volume / scale);
    pv_vec3 to_v = pv_scale(pv_cross(forward, right), inverse_volume / scale);
    screen->to_depth = pv_scale(pv_cross(right, down), inverse_volume);
    screen->to_x = pv_add(pv_scale(to_u, camera->fx), pv_scale(to_v, camera->skew));
    screen->to_y = pv_scale(to_v, camera->fy);
    choose_lean(screen, forward);
    if (screen->perspective) {
        screen->to_x = pv_add(screen->to_x, pv_scale(screen->to_depth, camera->cx));
        screen->to_y = pv_add(screen->to_y, pv_scale(screen->to_depth, camera->cy));
    } else {
        screen->x_shift = camera->cx;
        screen->y_shift = camera->cy;
    }
}

static void set_window(double ends[2], int32_t first, int32_t count, int32_t block)
{
    int32_t last = first + count - 1;
    ends[0] = first - first % block - 1;
    ends[1] = last - last % block + block;
}

pv_screen pv_screen_of(const pv_frame *frame)
{
    const pv_scene *scene = frame->scene;
    const pv_camera *camera = &frame->camera;
    const pv_rectangle *region = &frame->region;
    pv_screen screen = {
        .eye = pv_to_local(scene, pv_vec3_from(camera->eye)),
        .perspective = camera->projection == PV_PERSPECTIVE,
    };
    set_window(screen.window, region->x, region->width, PV_BLOCK_COLUMNS);
    set_window(screen.window + 2, region->y, region->height, PV_BAND_ROWS);
    invert_camera(&screen, camera, screen.perspective ? 1 : scene->scale);

    pv_vec3 corner;
    for (int axis = 0; axis < 3; axis++) {
        corner.at[axis] = screen.to_depth.at[axis] > 0 ? scene->high.at[axis] : scene->low.at[axis];
    }
    screen.far = fmax(pv_screen_project(&screen, corner).depth, 0) + 0x1p-6;

    // The guard band spans 1.5 * 2^30 steps at most, so differences fit in 32 bits too.
    int side_bits = 4;
    while (1 << side_bits < camera->width || 1 << side_bits < camera->height) {
        side_bits++;
    }
    screen.subpixel_bits = 30 - side_bits < MOST_SUBPIXEL_BITS ? 30 - side_bits : MOST_SUBPIXEL_BITS;
    screen.guard[0] = -0.25 * (1 << side_bits);
    screen.guard[1] = 1.25 * (1 << side_bits);
    return screen;
}
