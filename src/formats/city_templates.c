// Templates often come after their instances, whose faces must take their ids in order. So the first instance starts a
// survey of the whole file, which reads the templates and counts what all the instances will add.

#include "formats/city_templates.h"

#include "formats/mesh.h"

typedef struct {
    pv_city_templates *templates;
    pv_city_faces faces;
    PV_ARRAY(size_t) uses;
} city_survey;

// The way down is a line of the file, "CityObjects", an object, "geometry", a geometry, and "template".
static pv_json_choice choose(void *context, const pv_json_path *path, pv_json_kind kind)
{
    (void)context;
    static const char *const keys[] = {NULL, "CityObjects", NULL, "geometry", NULL, "template"};
    pv_word key = path->steps[path->depth].key;
    if (path->depth == 1 && pv_word_equals(key, "geometry-templates")) {
        return PV_JSON_GATHER;
    }
    bool is_last = path->depth == PV_LENGTH(keys) - 1;
    if ((keys[path->depth] && !pv_word_equals(key, keys[path->depth])) || is_last != (kind < PV_JSON_ARRAY)) {
        return PV_JSON_SKIP;
    }
    return PV_JSON_ENTER;
}

static bool read_templates(city_survey *survey, const pv_json *json)
{
    pv_reader *reader = survey->faces.reader;
    const pv_builder *builder = reader->builder;
    if (survey->templates->shapes.count > 0) {
        return PV_READER_FAIL(reader, json->place, "the file has two sets of templates; load its parts one by one");
    }
    PV_JSON_FOR_ITEMS (geometry, pv_json_get(json, "templates")) {
        pv_city_template shape = {.level = pv_city_level(geometry),
                                  .first_face = builder->face_ends.count,
                                  .first_corner = builder->corners.count,
                                  .first_hole = builder->holes.count};
        if (!pv_city_has_no_surface(geometry) && !pv_city_add_geometry(&survey->faces, geometry)) {
            return false;
        }
        shape.end_face = builder->face_ends.count;
        shape.end_corner = builder->corners.count;
        shape.end_hole = builder->holes.count;
        if (!pv_allocated(reader, PV_PUSH(survey->templates->shapes, shape))) {
            return false;
        }
    }
    PV_JSON_FOR_ITEMS (vertex, pv_json_get(json, "vertices-templates")) {
        if (!pv_city_add_vertex(reader, vertex)) {
            return false;
        }
    }
    return pv_city_check_indices(&survey->faces) &&
           pv_allocated(reader, PV_PAD(survey->templates->vertex_of, builder->vertices.count));
}

static bool take(void *context, const pv_json_path *path, const pv_json *value)
{
    city_survey *survey = context;
    size_t index = 0;
    return path->depth == 1 ? read_templates(survey, value)
                            : !pv_json_index(value, PV_MAX_COUNT, &index) ||
                                  pv_allocated(survey->faces.reader, PV_PUSH(survey->uses, index));
}

static bool survey_file(pv_city_templates *templates, const pv_city_faces *faces)
{
    const pv_reader *model = faces->reader;
    templates->builder = pv_builder_create(model->error);
    if (!templates->builder) {
        return false;
    }
    pv_reader reader = {.name = model->name,
                        .start = model->start,
                        .end = model->end,
                        .at = model->at,
                        .builder = templates->builder,
                        .error = model->error};
    city_survey survey = {templates, {.reader = &reader, .palette = faces->palette}, {0}};
    bool success = pv_json_read(&reader, &(pv_json_visitor){choose, take, NULL, &survey});
    double corners = 0;
    for (size_t i = 0; i < survey.uses.count; i++) {
        if (survey.uses.items[i] < templates->shapes.count) {
            const pv_city_template *shape = &templates->shapes.items[survey.uses.items[i]];
            corners += fmax((double)(shape->end_corner - shape->first_corner),
                            3.0 * (double)(shape->end_face - shape->first_face));
        }
    }
    free(survey.uses.items);
    free(survey.faces.surfaces.items);
    free(reader.bad_vertices.items);
    return success && pv_mesh_check_expansion(model, corners);
}

const pv_city_template *pv_city_find_template(pv_city_templates *templates, const pv_city_faces *faces,
                                              const pv_json *instance)
{
    if (!templates->builder && !survey_file(templates, faces)) {
        return NULL;
    }
    size_t index = 0;
    if (!pv_json_index(pv_json_get(instance, "template"), templates->shapes.count, &index)) {
        pv_reader_report(faces->reader, instance->place, "an instance's \"template\" is not one of the file's %zu",
                         templates->shapes.count);
        return NULL;
    }
    return &templates->shapes.items[index];
}

// A ring that is mirrored runs backwards from its first corner, so that it still faces outwards.
static void reverse_ring(uint32_t *corners, size_t first, size_t end)
{
    for (first++; first + 1 < end; first++) {
        uint32_t corner = corners[first];
        corners[first] = corners[--end];
        corners[end] = corner;
    }
}

static bool copy_faces(const pv_builder *from, const pv_city_template *shape, bool mirrors, pv_reader *reader)
{
    pv_builder *to = reader->builder;
    size_t shift = to->corners.count - shape->first_corner;
    bool success = true;
    for (size_t corner = shape->first_corner; success && corner < shape->end_corner; corner++) {
        success = PV_PUSH(to->corners, from->corners.items[corner]);
    }
    size_t ring = shape->first_corner;
    size_t hole = shape->first_hole;
    for (size_t face = shape->first_face; success && face < shape->end_face;) {
        size_t end = from->face_ends.items[face];
        if (hole < shape->end_hole && from->holes.items[hole].corner < end) {
            end = from->holes.items[hole++].corner;
            success = PV_PUSH(to->holes, (pv_hole){(uint32_t)(end + shift)});
        } else {
            success = PV_PUSH(to->face_ends, (uint32_t)(end + shift)) &&
                      PV_PUSH(to->face_materials, from->face_materials.items[face]);
            face++;
        }
        if (mirrors) {
            reverse_ring(to->corners.items, ring + shift, end + shift);
        }
        ring = end;
    }
    return pv_allocated(reader, success);
}

bool pv_city_add_instance(pv_city_templates *templates, pv_city_faces *faces, const pv_json *instance,
                          const pv_city_template *shape)
{
    pv_reader *reader = faces->reader;
    const pv_json *anchor = pv_json_get(instance, "boundaries");
    double matrix[16];
    if (pv_json_length(anchor) != 1 || !pv_json_numbers(pv_json_get(instance, "transformationMatrix"), matrix, 16)) {
        return PV_READER_FAIL(
            reader, instance->place,
            "an instance needs one vertex in \"boundaries\" and 16 numbers in \"transformationMatrix\"");
    }
    pv_city_instance pending = {shape, reader->builder->face_ends.count, reader->builder->corners.count, 0,
                                pv_affine_from(matrix, false)};
    return pv_city_note_index(faces, anchor + 1, &pending.anchor) &&
           pv_allocated(reader, PV_PUSH(templates->pending, pending)) &&
           copy_faces(templates->builder, shape, pv_affine_mirrors(&pending.map), reader);
}

bool pv_city_place_instances(pv_city_templates *templates, pv_reader *reader)
{
    pv_builder *builder = reader->builder;
    for (size_t i = 0; i < templates->pending.count; i++) {
        const pv_city_instance *instance = &templates->pending.items[i];
        pv_vec3 anchor = builder->vertices.items[instance->anchor];
        size_t first_vertex = builder->vertices.count;
        for (size_t k = 0; k < instance->shape->end_corner - instance->shape->first_corner; k++) {
            uint32_t *corner = &builder->corners.items[instance->first_corner + k];
            uint32_t *made = &templates->vertex_of.items[*corner];
            if (*made <= first_vertex) {
                pv_vec3 offset = pv_affine_point(&instance->map, templates->builder->vertices.items[*corner]);
                if (!pv_mesh_add_vertex(reader, NULL, pv_add(anchor, offset))) {
                    return false;
                }
                *made = (uint32_t)builder->vertices.count;
            }
            *corner = *made - 1;
        }
    }
    templates->pending.count = 0;
    return true;
}

void pv_city_templates_free(pv_city_templates *templates)
{
    pv_builder_destroy(templates->builder);
    free(templates->shapes.items);
    free(templates->pending.items);
    free(templates->vertex_of.items);
}
