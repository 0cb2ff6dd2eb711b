// A radix sort from the highest bit in which keys differ, which leaves short runs to insertion.

#include "base/sort.h"

#include <string.h>

enum { SHORT_RUN = 32, DIGITS = 256 };

static void insert_each(pv_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        pv_keyed item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--) {
            items[place] = items[place - 1];
        }
        items[place] = item;
    }
}

// Each level settles eight bits, so there are at most eight.
static void sort_run(pv_keyed *items, pv_keyed *spare, size_t count)
{
    if (count <= SHORT_RUN) {
        insert_each(items, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
    }
    if (!differing) {
        return;
    }
    int shift = differing < DIGITS ? 0 : 56 - __builtin_clzll(differing);
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        places[(items[i].key >> shift) % DIGITS + 1]++;
    }
    for (int digit = 0; digit < DIGITS; digit++) {
        places[digit + 1] += places[digit];
    }
    for (size_t i = 0; i < count; i++) {
        spare[places[(items[i].key >> shift) % DIGITS]++] = items[i];
    }
    memcpy(items, spare, count * sizeof *items);
    for (size_t digit = 0, start = 0; digit < DIGITS; start = places[digit++]) {
        if (places[digit] - start > 1) {
            sort_run(items + start, spare, places[digit] - start);
        }
    }
}

bool pv_sort_keyed(pv_keyed_list *list)
{
    if (list->count <= SHORT_RUN) {
        insert_each(list->items, list->count);
        return true;
    }
    if (!PV_RESERVE(*list, list->count)) {
        return false;
    }
    sort_run(list->items, list->items + list->count, list->count);
    return true;
}
