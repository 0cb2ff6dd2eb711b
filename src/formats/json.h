// The one JSON reader. It streams: as each value starts, the visitor skips it, enters it, or has it gathered into a
// small tree, in which the order of keys no longer matters. So a file of any size needs a tree of one feature at most.
//
// A file may hold several values in a row, as JSON Lines does. Python's NaN and Infinity read as null. Strings are
// not checked to be UTF-8, and hold no NUL.

#pragma once

#include "formats/reader.h"

enum { PV_JSON_MAX_DEPTH = 256 };

typedef enum {
    PV_JSON_NULL,
    PV_JSON_BOOLEAN,
    PV_JSON_NUMBER,
    PV_JSON_STRING,
    PV_JSON_ARRAY,
    PV_JSON_OBJECT
} pv_json_kind;

// A tree lies flat: an array is followed by its items, and an object by each key, as a string, and its value.
typedef struct {
    const char *place; // in the file, for messages; where a number starts
    union {
        double number;    // 0 or 1 for a boolean
        const char *text; // without escapes or a NUL; it outlives the tree, until pv_json_read returns
        size_t span;      // of an array or object: the nodes that it takes, its own included
    };
    uint32_t count; // the items of an array, the members of an object, or the bytes of a string or number
    pv_json_kind kind;
} pv_json;

// The way to a value. steps[0].index counts the file's own values, and steps[depth] is the value's own step.
typedef struct {
    int depth;
    struct {
        pv_word key; // in an array, its `start` is NULL
        size_t index;
    } steps[PV_JSON_MAX_DEPTH + 1];
} pv_json_path;

typedef enum { PV_JSON_SKIP, PV_JSON_GATHER, PV_JSON_ENTER } pv_json_choice;

// `take` and `leave` return false once they have filled in the reader's error.
typedef struct {
    // NULL gathers each of the file's own values. To enter what is no array or object is to gather it.
    pv_json_choice (*choose)(void *context, const pv_json_path *path, pv_json_kind kind);
    // The tree lasts until this returns.
    bool (*take)(void *context, const pv_json_path *path, const pv_json *value);
    // At the end of what was entered. May be NULL.
    bool (*leave)(void *context, const pv_json_path *path, const char *place);
    void *context;
} pv_json_visitor;

// Reads from the reader's place to its end, past any byte-order mark. The reader needs no builder.
bool pv_json_read(const pv_reader *reader, const pv_json_visitor *visitor);

// Whether the file starts as an object does, and has `text` in it: a quick way to tell formats apart.
bool pv_json_mentions(pv_reader reader, const char *text);

// ---- Trees. NULL stands for a value that is missing, and may be passed wherever a tree is looked into.

static inline bool pv_json_is(const pv_json *value, pv_json_kind kind)
{
    return value && value->kind == kind;
}

static inline bool pv_json_is_given(const pv_json *value)
{
    return value && value->kind != PV_JSON_NULL;
}

static inline const pv_json *pv_json_after(const pv_json *value)
{
    return value + (value->kind >= PV_JSON_ARRAY ? value->span : 1);
}

// Of an array; 0 for anything else.
static inline size_t pv_json_length(const pv_json *array)
{
    return pv_json_is(array, PV_JSON_ARRAY) ? array->count : 0;
}

// Each goes round no times for a value of another kind. The value of `key` is `key + 1`.
#define PV_JSON_FOR_ITEMS(item, array) PV_JSON_FOR(item, array, PV_JSON_ARRAY, 0)
#define PV_JSON_FOR_KEYS(key, object) PV_JSON_FOR(key, object, PV_JSON_OBJECT, 1)
#define PV_JSON_FOR(node, parent, kind, keys)                                                                          \
    for (const pv_json *node##_parent = (parent),                                                                      \
                       *(node) = pv_json_is(node##_parent, kind) ? node##_parent + 1 : NULL;                           \
         (node) && (node) < node##_parent + node##_parent->span; (node) = pv_json_after((node) + (keys)))

// Empty for what is no string.
static inline pv_word pv_json_text(const pv_json *value)
{
    return pv_json_is(value, PV_JSON_STRING) ? (pv_word){value->text, value->count} : (pv_word){"", 0};
}

// Unlike pv_word_is, this tells capitals apart.
static inline bool pv_word_equals(pv_word word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.start, text, word.length) == 0;
}

// NULL if there is no such member. It takes a pass over the keys.
static inline const pv_json *pv_json_get(const pv_json *object, const char *name)
{
    PV_JSON_FOR_KEYS (key, object) {
        if (pv_word_equals((pv_word){key->text, key->count}, name)) {
            return key + 1;
        }
    }
    return NULL;
}

// Whether it is an array of just `count` numbers, which go to `numbers`.
bool pv_json_numbers(const pv_json *array, double *numbers, size_t count);

// Whether it is a whole number from 0 to below `limit`, which is at most 2^53.
static inline bool pv_json_index(const pv_json *value, size_t limit, size_t *index)
{
    if (!pv_json_is(value, PV_JSON_NUMBER) || !(value->number >= 0 && value->number < (double)limit)) {
        return false;
    }
    *index = (size_t)(int64_t)value->number;
    return (double)(int64_t)*index == value->number;
}
