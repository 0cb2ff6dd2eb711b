#include "bvh/exact.h"

double pv_exact_hit(const pv_scene *scene, uint32_t primitive, const pv_vec3 *origin, const pv_vec3 *direction,
                    double t)
{
    if (!pv_primitive_meets_line(scene, primitive, origin, direction)) {
        return NAN;
    }
    pv_vec3 low;
    pv_vec3 high;
    pv_primitive_bounds(scene, primitive, &low, &high);
    // Wide enough to leave any well-conditioned t alone, and narrow enough to stay inside the tree's boxes.
    double room = 0x1p-25 * (pv_max_norm(low) + pv_max_norm(high)) + 0x1p-34;
    for (int axis = 0; axis < 3; axis++) {
        double speed = direction->at[axis];
        double position = origin->at[axis] + t * speed;
        if (speed != 0 && !(position >= low.at[axis] - room && position <= high.at[axis] + room)) {
            double side = position > high.at[axis] ? high.at[axis] + room : low.at[axis] - room;
            t = (side - origin->at[axis]) / speed;
        }
    }
    return t;
}
