// Restoring a scene: fill a builder from the sections, check all that commit takes on trust, and commit. The checksum
// catches accidents; the checks hold whatever the bytes are.

#include "base/error.h"
#include "formats/stored.h"
#include "scene/batch.h"

enum { HEAD_SIZE = PV_STORED_MAGIC_SIZE + sizeof(uint32_t), SECTION_HEAD_SIZE = PV_TAG_SIZE + sizeof(uint64_t) };

// ---- Sections

static bool is_valid(const pv_field *field, const char *bytes)
{
    bool valid = field->kind != PV_FIELD_FLAG || (uint8_t)bytes[0] <= 1;
    for (size_t at = 0; field->kind == PV_FIELD_WEIGHTS && at < field->size; at += sizeof(float)) {
        float weight = 0;
        memcpy(&weight, bytes + at, sizeof weight);
        valid = valid && isfinite(weight) && weight >= 0;
    }
    for (size_t at = 0; field->kind == PV_FIELD_FINITE && at < field->size; at += sizeof(double)) {
        double number = 0;
        memcpy(&number, bytes + at, sizeof number);
        valid = valid && isfinite(number);
    }
    return valid;
}

static bool read_records(const pv_section *section, const char *bytes, size_t count, char *items)
{
    if (section->fields[0].size == section->item_size && section->fields[0].kind == PV_FIELD_ANY) {
        memcpy(items, bytes, count * section->item_size);
        return true;
    }
    for (char *item = items; count > 0; count--, item += section->item_size) {
        memset(item, 0, section->item_size);
        for (const pv_field *field = section->fields; field->size; bytes += field->size, field++) {
            if (!is_valid(field, bytes)) {
                return false;
            }
            memcpy(item + field->offset, bytes, field->size);
        }
    }
    return true;
}

static pv_status read_section(pv_stored_scene *stored, const pv_section *section, const char *bytes, size_t size,
                              pv_error *error)
{
    size_t count = size / pv_record_size(section);
    if (count * pv_record_size(section) != size || count >= PV_MAX_COUNT || (!section->item_size && count != 1)) {
        return pv_fail_damaged(error, "a section has the wrong size");
    }
    char *items = (char *)stored;
    if (section->item_size) {
        items = pv_table_alloc(count, section->item_size);
        if (!items) {
            return pv_fail_memory(error);
        }
        char *place = (char *)&stored->builder + section->array;
        pv_any_array old;
        memcpy(&old, place, sizeof old);
        free(old.items);
        memcpy(place, &(pv_any_array){items, count, count}, sizeof old);
    }
    return read_records(section, bytes, count, items) ? PV_OK : pv_fail_damaged(error, "a value is out of range");
}

static pv_status read_warnings(pv_builder *builder, const char *bytes, size_t size, pv_error *error)
{
    if (size > 0 && bytes[size - 1] != '\0') {
        return pv_fail_damaged(error, "a warning has no end");
    }
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1) {
        if (!pv_builder_warn(builder, "%s", bytes + at)) {
            return pv_fail_memory(error);
        }
    }
    return PV_OK;
}

static pv_status read_tagged(pv_stored_scene *stored, const char *tag, const char *bytes, size_t size, pv_error *error)
{
    for (const pv_section *section = pv_sections; section->tag; section++) {
        if (memcmp(tag, section->tag, PV_TAG_SIZE) == 0) {
            return read_section(stored, section, bytes, size, error);
        }
    }
    if (memcmp(tag, PV_TEXTURE_TAG, PV_TAG_SIZE) == 0) {
        return pv_restore_texture(&stored->builder, bytes, size, error);
    }
    if (memcmp(tag, PV_WARNINGS_TAG, PV_TAG_SIZE) == 0) {
        return read_warnings(&stored->builder, bytes, size, error);
    }
    return tag[0] >= 'a' && tag[0] <= 'z'
               ? PV_OK
               : pv_fail(error, PV_ERROR_FORMAT, "the stored scene has parts that need a later polyvis than %s",
                         PV_VERSION);
}

static pv_status read_sections(pv_stored_scene *stored, const char *at, const char *end, pv_error *error)
{
    pv_status status = PV_OK;
    while (at < end && status == PV_OK) {
        uint64_t size = UINT64_MAX;
        size_t left = end - at;
        if (left >= SECTION_HEAD_SIZE) {
            memcpy(&size, at + PV_TAG_SIZE, sizeof size);
            left -= SECTION_HEAD_SIZE;
        }
        if (size > left) {
            return pv_fail_damaged(error, "a section runs past the end");
        }
        status = read_tagged(stored, at, at + SECTION_HEAD_SIZE, size, error);
        at += SECTION_HEAD_SIZE + size;
    }
    return status;
}

static pv_status check_frame(const char *bytes, size_t size, pv_error *error)
{
    uint32_t version = 0;
    uint32_t checksum = 0;
    if (size < HEAD_SIZE + sizeof checksum || memcmp(bytes, PV_STORED_MAGIC, PV_STORED_MAGIC_SIZE) != 0) {
        return pv_fail(error, PV_ERROR_FORMAT, "these bytes are not a stored scene");
    }
    memcpy(&version, bytes + PV_STORED_MAGIC_SIZE, sizeof version);
    if (version != PV_STORED_VERSION) {
        return pv_fail(error, PV_ERROR_FORMAT, "the stored scene is of version %u, but polyvis %s reads version %d",
                       version, PV_VERSION, PV_STORED_VERSION);
    }
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    return checksum == pv_stored_checksum(bytes, size - sizeof checksum)
               ? PV_OK
               : pv_fail_damaged(error, "it is cut short or changed, since its checksum is wrong");
}

// ---- What commit takes on trust

static bool are_below(const uint32_t *values, size_t count, size_t limit)
{
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        any |= values[i] >= (uint32_t)limit;
    }
    return !any;
}

static bool faces_are_in_order(const pv_builder *builder)
{
    bool sound = true;
    uint32_t last = 0;
    for (size_t i = 0; i < builder->face_ends.count; last = builder->face_ends.items[i++]) {
        sound = sound && builder->face_ends.items[i] >= last;
    }
    sound = sound && last == builder->corners.count;
    last = 0;
    for (size_t i = 0; i < builder->holes.count; last = builder->holes.items[i++].corner) {
        sound = sound && builder->holes.items[i].corner >= last;
    }
    sound = sound && last <= builder->corners.count;
    for (size_t i = 0; sound && i < builder->curved.count; i++) {
        uint32_t face = builder->curved.items[i].face;
        sound = face < builder->face_ends.count && (i == 0 || face > builder->curved.items[i - 1].face) &&
                builder->face_ends.items[face] == pv_face_start(builder, face);
    }
    return sound;
}

static bool shading_fits(const pv_builder *builder)
{
    size_t faces = builder->face_ends.count;
    bool sound =
        builder->materials.count > 0 && builder->vertex_colors.count <= builder->vertices.count &&
        builder->face_colors.count <= faces && builder->face_materials.count <= faces &&
        builder->corner_normals.count <= builder->corners.count &&
        builder->corner_uvs.count <= builder->corners.count &&
        are_below(builder->corner_normals.items, builder->corner_normals.count, builder->normals.count + 1) &&
        are_below((uint32_t *)builder->face_materials.items, builder->face_materials.count, builder->materials.count);
    for (size_t i = 0; i < builder->materials.count; i++) {
        sound = sound && (uint32_t)builder->materials.items[i].texture <= builder->textures.samplers.count;
    }
    for (size_t i = 0; i < builder->lights.count; i++) {
        sound = sound && (unsigned)builder->lights.items[i].kind <= PV_LIGHT_DIRECTIONAL;
    }
    return sound;
}

static bool labels_fit(const pv_labels *labels)
{
    bool sound = labels->text.count == 0 || labels->text.items[labels->text.count - 1] == '\0';
    for (size_t i = 0; i < labels->names.count; i++) {
        sound = sound && labels->names.items[i] <= labels->text.count;
    }
    const pv_label_run *runs = labels->runs.items;
    for (size_t i = 0; i < labels->runs.count; i++) {
        sound = sound && runs[i].id >= 0 && runs[i].id < pv_labels_count(labels) &&
                (i == 0 || runs[i].first_face >= runs[i - 1].first_face);
    }
    return sound;
}

static pv_status complete(pv_stored_scene *stored, pv_error *error)
{
    pv_builder *builder = &stored->builder;
    if (builder->face_ends.count == 0) {
        if (!PV_RESERVE(builder->face_ends, builder->corners.count / 3)) {
            return pv_fail_memory(error);
        }
        for (uint32_t end = 3; end <= builder->corners.count; end += 3) {
            builder->face_ends.items[builder->face_ends.count++] = end;
        }
    }
    if ((unsigned)stored->fill_rule > PV_FILL_NONZERO || !faces_are_in_order(builder) ||
        !are_below(builder->corners.items, builder->corners.count, builder->vertices.count)) {
        return pv_fail_damaged(error, "its faces do not fit together");
    }
    for (int kind = 0; kind < PV_LABEL_KINDS; kind++) {
        if (!labels_fit(&builder->labels[kind])) {
            return pv_fail_damaged(error, "its names do not fit together");
        }
    }
    return shading_fits(builder) ? PV_OK : pv_fail_damaged(error, "its shading does not fit its faces");
}

pv_scene *pv_scene_restore(const void *bytes, size_t size, const pv_scene_options *options, pv_error *error)
{
    if (!bytes) {
        pv_fail(error, PV_ERROR_ARGUMENT, "bytes is NULL");
        return NULL;
    }
    const char *start = bytes;
    pv_builder *builder = check_frame(start, size, error) == PV_OK ? pv_builder_create(error) : NULL;
    if (!builder) {
        return NULL;
    }
    pv_stored_scene stored = {.builder = *builder};
    pv_status status = read_sections(&stored, start + HEAD_SIZE, start + size - sizeof(uint32_t), error);
    status = status ? status : complete(&stored, error);
    *builder = stored.builder;
    if (status) {
        pv_builder_destroy(builder);
        return NULL;
    }
    pv_scene_options chosen = {.fill_rule = stored.fill_rule, .threads = options ? options->threads : 0};
    return pv_builder_commit(builder, &chosen, error);
}
