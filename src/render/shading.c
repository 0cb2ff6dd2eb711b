#include "render/shading.h"

#include <string.h>

// A studio: a warm key from the upper left, a cool fill from the right and a rim from behind. Only the key casts
// shadows, so that there is one set of them and a closed room is not black. Together they stay under 0.9, so that a
// white face shows against a white background.
static const struct {
    double right, up, back;
    float color[3];
} RIG[] = {
    {-0.52, 0.66, 0.54, {0.72F, 0.70F, 0.66F}},
    {0.72, -0.05, 0.69, {0.16F, 0.175F, 0.20F}},
    {0.55, 0.45, -0.70, {0.20F, 0.20F, 0.22F}},
};
static const float RIG_AMBIENT = 0.115F;
static const float RIG_SKY = 0.45F;

static void set_up_rig(pv_shading *shading, const pv_frame *frame)
{
    const pv_camera *camera = &frame->camera;
    for (size_t i = 0; i < PV_LENGTH(RIG); i++) {
        pv_lamp *lamp = &shading->lamps[i];
        *lamp = (pv_lamp){.directional = true, .casts_shadows = frame->shadows && i == 0};
        for (int axis = 0; axis < 3; axis++) {
            lamp->position.at[axis] = RIG[i].right * camera->right[axis] - RIG[i].up * camera->down[axis] -
                                      RIG[i].back * camera->forward[axis];
            lamp->color[axis] = RIG[i].color[axis];
        }
        lamp->position = pv_normalize(lamp->position);
    }
    for (int i = 0; i < 3; i++) {
        shading->ambient[i] = RIG_AMBIENT;
        shading->sky[i] = -RIG_SKY * (float)camera->down[i];
    }
}

static pv_lamp lamp_of(const pv_frame *frame, const pv_light *light)
{
    pv_lamp lamp = {.position = pv_vec3_from(light->position), .casts_shadows = frame->shadows};
    memcpy(lamp.color, light->color, sizeof lamp.color);
    lamp.directional = light->kind == PV_LIGHT_DIRECTIONAL;
    if (!lamp.directional) {
        lamp.position = pv_to_local(frame->scene, lamp.position);
        // From farther away, the directions to it differ by less than a float can tell.
        lamp.directional = pv_max_norm(lamp.position) > 0x1p26;
    }
    if (lamp.directional) {
        lamp.position = pv_normalize(pv_scale(lamp.position, 1 / pv_max_norm(lamp.position)));
    }
    return lamp;
}

static pv_finish finish_of(pv_shading *shading, const pv_material *material)
{
    pv_finish finish = {.shininess = material->shininess, .ior = material->ior};
    finish.spawns = finish.is_glass = pv_transmits(material);
    for (int i = 0; i < 3; i++) {
        finish.diffuse[i] = material->diffuse[i];
        finish.specular[i] = material->specular[i];
        finish.reflect[i] = material->reflect[i];
        finish.transmit[i] = material->transmit[i];
        finish.emission[i] = material->emission[i];
        finish.spawns = material->reflect[i] > 0 ? 1 : finish.spawns;
        shading->any_emission |= material->emission[i] > 0;
    }
    shading->any_mirror |= finish.spawns > 0;
    shading->any_glass |= finish.is_glass > 0;
    return finish;
}

bool pv_shading_prepare(pv_shading *shading, const pv_frame *frame)
{
    const pv_scene *scene = frame->scene;
    *shading = (pv_shading){.scene = scene, .lamp_count = scene->light_count ? scene->light_count : PV_LENGTH(RIG)};
    shading->perspective = frame->camera.projection == PV_PERSPECTIVE;
    shading->sample_spacing = (float)((shading->perspective ? 1 : scene->scale) / (frame->camera.fy * frame->grid));
    shading->eye = pv_to_local(scene, pv_vec3_from(frame->camera.eye));
    shading->finishes = pv_table_alloc(scene->material_count, sizeof *shading->finishes);
    shading->lamps = pv_table_alloc(shading->lamp_count, sizeof *shading->lamps);
    if (!shading->finishes || !shading->lamps) {
        return false;
    }
    for (uint32_t i = 0; i < scene->material_count; i++) {
        shading->finishes[i] = finish_of(shading, &scene->materials[i]);
    }
    for (uint32_t i = 0; i < scene->quadric_count; i++) {
        shading->any_inside_out |= scene->quadrics[i].inside_out;
    }
    for (uint32_t i = 0; i < scene->light_count; i++) {
        shading->lamps[i] = lamp_of(frame, &scene->lights[i]);
    }
    memcpy(shading->ambient, scene->ambient, sizeof shading->ambient);
    if (scene->light_count == 0) {
        set_up_rig(shading, frame);
    }
    return true;
}

void pv_shading_free(pv_shading *shading)
{
    free(shading->finishes);
    free(shading->lamps);
}

double pv_smooth_bulge(const pv_scene *scene, uint32_t primitive, pv_vec3 point, pv_vec3 up)
{
    uint32_t count = 0;
    const uint32_t *corners = pv_primitive_corners(scene, primitive, &count);
    const uint32_t *normals = pv_is_triangle(scene->primitives[primitive])
                                  ? scene->triangle_normals[primitive].vertex
                                  : scene->polygon_normals + (corners - scene->polygon_corners);
    double bulge = 0;
    for (uint32_t i = 0; i < count; i++) {
        pv_vec3 normal = pv_vec3_of_floats(scene->normals[normals[i]]);
        double height = pv_dot(pv_sub(scene->vertices[corners[i]], point), normal);
        bulge = fmax(bulge, pv_dot(normal, up) < 0 ? -height : height);
    }
    return bulge;
}

// ---- Mean value coordinates (Floater 2003), with unsigned angles, which keeps the weights positive in a concave,
// holed or self-crossing polygon. Along an edge they are linear, so neighbours agree.

typedef struct {
    double normal[4], color[4], u, v, total;
} blend;

static void add_corner(blend *sum, const pv_scene *scene, uint32_t corner, double weight)
{
    for (int i = 0; i < 4; i++) {
        sum->normal[i] += scene->normals ? weight * scene->normals[scene->polygon_normals[corner]].at[i] : 0;
        sum->color[i] += scene->vertex_colors ? weight * scene->vertex_colors[scene->polygon_corners[corner]].at[i] : 0;
    }
    if (scene->polygon_uv_offsets) {
        sum->u += weight * scene->polygon_uv_offsets[corner].u;
        sum->v += weight * scene->polygon_uv_offsets[corner].v;
    }
    sum->total += weight;
}

static void add_ring(blend *sum, const pv_scene *scene, uint32_t first, uint32_t end, pv_vec3 point)
{
    const double least = 1e-30; // keeps a point on a corner or an edge finite
    uint32_t before = end - 1;
    pv_vec3 from = pv_sub(scene->vertices[scene->polygon_corners[before]], point);
    double from_length = pv_length(from) + least;
    for (uint32_t corner = first; corner < end; before = corner++) {
        pv_vec3 to = pv_sub(scene->vertices[scene->polygon_corners[corner]], point);
        double to_length = pv_length(to) + least;
        double lengths = from_length * to_length;
        double cosine = pv_dot(from, to);
        double half_tangent = sqrt(fabs(lengths - cosine) / (fabs(lengths + cosine) + lengths * least));
        add_corner(sum, scene, before, half_tangent / from_length);
        add_corner(sum, scene, corner, half_tangent / to_length);
        from = to;
        from_length = to_length;
    }
}

static blend blend_polygon(const pv_scene *scene, uint32_t primitive, pv_vec3 point, bool is_bent)
{
    const pv_polygon *polygon = &scene->polygons[scene->primitives[primitive].vertex[0]];
    const uint32_t *starts = &scene->ring_starts[polygon->first_ring];
    blend sum = {0};
    for (uint32_t ring = 0; (is_bent || polygon->varies) && ring < polygon->ring_count; ring++) {
        add_ring(&sum, scene, starts[ring], starts[ring + 1], point);
    }
    if (!(sum.total > 0)) {
        sum = (blend){0};
        add_corner(&sum, scene, starts[0], 1);
    }
    return sum;
}

pv_uv pv_blend_polygon_uv_offsets(const pv_scene *scene, uint32_t primitive, pv_vec3 point)
{
    blend sum = blend_polygon(scene, primitive, point, true);
    return (pv_uv){(float)(sum.u / sum.total), (float)(sum.v / sum.total)};
}

void pv_blend_polygon_corners(const pv_scene *scene, uint32_t primitive, pv_vec3 point, pv_float4 *normal,
                              pv_float4 *color)
{
    blend sum = blend_polygon(scene, primitive, point, false);
    for (int i = 0; i < 4; i++) {
        normal->at[i] = (float)(sum.normal[i] / sum.total);
        color->at[i] = (float)(sum.color[i] / sum.total);
    }
}
