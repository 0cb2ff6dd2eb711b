#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

bool pv_array_grow(void *items_pointer, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    size_t most = PTRDIFF_MAX / 2 / item_size;
    if (count > most || extra > most - count) {
        return false;
    }
    size_t wanted = count + extra > 2 * count + 8 ? count + extra : 2 * count + 8;
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, wanted * item_size);
    if (!items) {
        return false;
    }
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return true;
}

void *pv_table_alloc(size_t count, size_t item_size)
{
    if (count > PTRDIFF_MAX / 2 / item_size) {
        return NULL;
    }
    size_t size = count * item_size + PV_CACHE_LINE;
    size_t alignment = size >= HUGE_PAGE / 2 ? HUGE_PAGE : PV_CACHE_LINE;
    size = (size + alignment - 1) / alignment * alignment;
    void *table = aligned_alloc(alignment, size);
#ifdef MADV_HUGEPAGE
    if (table && alignment == HUGE_PAGE) {
        madvise(table, size, MADV_HUGEPAGE);
    }
#endif
    return table;
}
