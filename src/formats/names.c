// A hash table, at most half full, with FNV-1a and linear probing.

#include "formats/names.h"

#include <string.h>

// Where the name is, or would go.
static size_t *slot_of(const pv_names *names, pv_word name)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < name.length; i++) {
        hash = (hash ^ (unsigned char)name.start[i]) * 0x100000001b3U;
    }
    for (hash ^= hash >> 32;; hash++) {
        size_t *slot = &names->slots[hash & (names->slot_count - 1)];
        if (*slot == 0) {
            return slot;
        }
        pv_word held = names->words.items[*slot - 1];
        if (held.length == name.length && memcmp(held.start, name.start, name.length) == 0) {
            return slot;
        }
    }
}

static bool grow(pv_names *names)
{
    size_t slot_count = names->slot_count ? 2 * names->slot_count : 16;
    size_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots) {
        return false;
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (size_t i = 0; i < names->words.count; i++) {
        *slot_of(names, names->words.items[i]) = i + 1;
    }
    return true;
}

ptrdiff_t pv_names_find(const pv_names *names, pv_word name)
{
    return names->slot_count ? (ptrdiff_t)*slot_of(names, name) - 1 : -1;
}

ptrdiff_t pv_names_add(pv_names *names, pv_word name)
{
    if (2 * names->words.count >= names->slot_count && !grow(names)) {
        return -1;
    }
    size_t *slot = slot_of(names, name);
    if (*slot == 0 && PV_PUSH(names->words, name)) {
        *slot = names->words.count;
    }
    return (ptrdiff_t)*slot - 1;
}

void pv_names_free(pv_names *names)
{
    free(names->words.items);
    free(names->slots);
}
