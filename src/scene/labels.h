// The names of objects, groups and materials, and which faces belong to them.

#pragma once

#include "base/memory.h"
#include "polyvis.h"

enum { PV_LABEL_KINDS = PV_LABEL_MATERIAL + 1 };

// Faces come object by object, so only the changes are kept.
typedef struct {
    uint32_t first_face;
    int32_t id;
} pv_label_run;

// Zeroed, it has only id 0, which has no name.
typedef struct {
    PV_ARRAY(char) text;
    PV_ARRAY(size_t) names;      // by id: 1 + where its name starts in `text`, or 0. Materials may go on past its end
    PV_ARRAY(pv_label_run) runs; // in order; none for materials. Faces before the first have id 0
} pv_labels;

// Each returns false without memory, and then changes nothing that can be seen. `text` need not end in a NUL.
bool pv_labels_name(pv_labels *labels, int32_t id, const char *text, size_t length);
bool pv_labels_add(pv_labels *labels, const char *text, size_t length, int32_t *id);
// Faces from `first_face` on, which is never less than the time before, have `id`.
bool pv_labels_start_run(pv_labels *labels, size_t first_face, int32_t id);

static inline int32_t pv_labels_count(const pv_labels *labels)
{
    return labels->names.count ? (int32_t)labels->names.count : 1;
}

// Into labels that are empty. False without memory.
bool pv_labels_copy(pv_labels *to, const pv_labels *from);

void pv_labels_free(pv_labels *labels);
