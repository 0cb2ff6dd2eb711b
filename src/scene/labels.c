// Giving names in the builder, and asking a scene for them.

#include "base/error.h"
#include "scene/builder.h"

bool pv_labels_name(pv_labels *labels, int32_t id, const char *text, size_t length)
{
    if (!PV_RESERVE(labels->text, length + 1) || !PV_PAD(labels->names, (size_t)id + 1)) {
        return false;
    }
    char *name = memcpy(labels->text.items + labels->text.count, text, length);
    name[length] = 0;
    labels->names.items[id] = labels->text.count + 1;
    labels->text.count += length + 1;
    return true;
}

bool pv_labels_add(pv_labels *labels, const char *text, size_t length, int32_t *id)
{
    *id = pv_labels_count(labels);
    return (uint32_t)*id < PV_MAX_COUNT && pv_labels_name(labels, *id, text, length);
}

bool pv_labels_start_run(pv_labels *labels, size_t first_face, int32_t id)
{
    size_t *count = &labels->runs.count;
    *count -= *count > 0 && labels->runs.items[*count - 1].first_face == first_face;
    return id == (*count ? labels->runs.items[*count - 1].id : 0) ||
           PV_PUSH(labels->runs, (pv_label_run){(uint32_t)first_face, id});
}

#define COPY(to, from)                                                                                                 \
    ((from).count == 0 ||                                                                                              \
     (PV_PAD(to, (from).count) && memcpy((to).items, (from).items, (from).count * sizeof *(to).items)))

bool pv_labels_copy(pv_labels *to, const pv_labels *from)
{
    return COPY(to->text, from->text) && COPY(to->names, from->names) && COPY(to->runs, from->runs);
}

void pv_labels_free(pv_labels *labels)
{
    free(labels->text.items);
    free(labels->names.items);
    free(labels->runs.items);
}

pv_status pv_builder_add_label(pv_builder *builder, pv_label kind, const char *name, int32_t *id, pv_error *error)
{
    if (!builder || !name || !id) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", !builder ? "builder" : name ? "id" : "name");
    }
    if (kind != PV_LABEL_OBJECT && kind != PV_LABEL_GROUP) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "kind is neither PV_LABEL_OBJECT nor PV_LABEL_GROUP");
    }
    return pv_labels_add(&builder->labels[kind], name, strlen(name), id) ? PV_OK : pv_fail_memory(error);
}

pv_status pv_builder_name_material(pv_builder *builder, int32_t material, const char *name, pv_error *error)
{
    if (!builder || !name) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", builder ? "name" : "builder");
    }
    pv_status status = pv_builder_check_material(builder, material, "material", error);
    if (!status && !pv_labels_name(&builder->labels[PV_LABEL_MATERIAL], material, name, strlen(name))) {
        return pv_fail_memory(error);
    }
    return status;
}

int32_t pv_scene_label_count(const pv_scene *scene, pv_label kind)
{
    if (!scene || (unsigned)kind >= PV_LABEL_KINDS) {
        return 0;
    }
    return kind == PV_LABEL_MATERIAL ? (int32_t)scene->material_count : pv_labels_count(&scene->labels[kind]);
}

const char *pv_scene_label_name(const pv_scene *scene, pv_label kind, int32_t id)
{
    if (id < 0 || id >= pv_scene_label_count(scene, kind)) {
        return NULL;
    }
    const pv_labels *labels = &scene->labels[kind];
    size_t place = (size_t)id < labels->names.count ? labels->names.items[id] : 0;
    return place ? labels->text.items + place - 1 : "";
}

// The faces of one run.
typedef struct {
    uint32_t first, end;
    int32_t id;
} face_range;

static face_range find_run(const pv_labels *labels, uint32_t face)
{
    const pv_label_run *runs = labels->runs.items;
    size_t next = pv_count_below(runs, labels->runs.count, sizeof *runs, face + 1);
    return (face_range){next ? runs[next - 1].first_face : 0,
                        next < labels->runs.count ? runs[next].first_face : UINT32_MAX, next ? runs[next - 1].id : 0};
}

pv_status pv_scene_labels(const pv_scene *scene, pv_label kind, const int32_t *faces, size_t count, int32_t *ids,
                          pv_error *error)
{
    if (!scene || (!ids && count > 0)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL", scene ? "ids" : "scene");
    }
    if ((unsigned)kind >= PV_LABEL_KINDS) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "kind is no pv_label");
    }
    face_range run = {0}; // neighbours mostly share one
    for (size_t i = 0; i < count; i++) {
        int64_t face = faces ? faces[i] : (int64_t)i;
        if (face < -1 || face >= scene->face_count) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "there is no face %lld; the scene has %u", (long long)face,
                           scene->face_count);
        }
        if (face < 0) {
            ids[i] = -1;
        } else if (kind == PV_LABEL_MATERIAL) {
            ids[i] = scene->face_materials ? scene->face_materials[face] : 0;
        } else {
            run = face >= run.first && face < run.end ? run : find_run(&scene->labels[kind], (uint32_t)face);
            ids[i] = run.id;
        }
    }
    return PV_OK;
}
