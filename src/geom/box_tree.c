// Each branch halves the widest of four ranges: its items' centres in x, y and z, and their sizes. The last keeps a
// few large items from swelling the boxes of many small ones.

#include "geom/box_tree.h"

#include "base/memory.h"

enum { SIZE_KEY = 3, KEYS = 4, MOST_LEAVES = 5, MOST_UNEVEN_LEVELS = 48 };

typedef struct {
    float at[KEYS];
} item_keys;

typedef struct {
    item_keys least, most;
} key_range;

typedef struct {
    pv_box_tree *tree;
    pv_box_node *leaves;
    item_keys *keys;
    uint32_t *items; // beside `keys`
    float weights[KEYS];
} builder;

static key_range range_of(const item_keys *keys, size_t count)
{
    key_range range = {keys[0], keys[0]};
    for (size_t i = 1; i < count; i++) {
#pragma GCC unroll 1 // which leaves it to be one vector operation
        for (int key = 0; key < KEYS; key++) {
            float value = keys[i].at[key];
            range.least.at[key] = range.least.at[key] < value ? range.least.at[key] : value;
            range.most.at[key] = range.most.at[key] > value ? range.most.at[key] : value;
        }
    }
    return range;
}

// Brings the items above the middle of the widest range to the front, and returns how many they are.
static size_t divide(const builder *build, size_t first, size_t count, const key_range *range, int *widest)
{
    float most_width = -1;
    for (int key = 0; key < KEYS; key++) {
        float width = (range->most.at[key] - range->least.at[key]) * build->weights[key];
        *widest = width > most_width ? key : *widest;
        most_width = width > most_width ? width : most_width;
    }
    int key = *widest;
    float middle = (range->least.at[key] + range->most.at[key]) / 2;
    item_keys *keys = build->keys + first;
    uint32_t *items = build->items + first;
    size_t above = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_above = keys[i].at[key] > middle;
        item_keys moved_keys = keys[i];
        uint32_t moved_item = items[i];
        keys[i] = keys[above];
        items[i] = items[above];
        keys[above] = moved_keys;
        items[above] = moved_item;
        above += is_above;
    }
    return above;
}

// Past MOST_UNEVEN_LEVELS the items are halved by count, which bounds the recursion.
static void add_branch(const builder *build, size_t first, size_t count, const key_range *range, int level)
{
    pv_box_tree *tree = build->tree;
    pv_box_node *branch = count > 1 ? &tree->nodes[tree->count++] : NULL;
    if (count <= MOST_LEAVES) {
        for (size_t i = first; i < first + count; i++) {
            pv_box_node *leaf = &tree->nodes[tree->count++];
            *leaf = build->leaves[build->items[i]];
            leaf->skip = tree->count;
            leaf->item = build->items[i];
        }
    } else {
        int key = 0;
        size_t above = level < MOST_UNEVEN_LEVELS ? divide(build, first, count, range, &key) : 0;
        above = above > 0 && above < count ? above : count / 2;
        size_t firsts[2] = {first, first + above};
        size_t counts[2] = {above, count - above};
        key_range ranges[2] = {range_of(build->keys + first, above), range_of(build->keys + firsts[1], counts[1])};
        int nearer = key != SIZE_KEY && ranges[1].most.at[2] > ranges[0].most.at[2];
        add_branch(build, firsts[nearer], counts[nearer], &ranges[nearer], level + 1);
        add_branch(build, firsts[!nearer], counts[!nearer], &ranges[!nearer], level + 1);
    }
    if (branch) {
        *branch = branch[1];
        for (uint32_t child = branch[1].skip; child < tree->count; child = tree->nodes[child].skip) {
            pv_box_join(branch, &tree->nodes[child]);
        }
        branch->skip = tree->count;
        branch->item = PV_BRANCH;
    }
}

bool pv_box_tree_build(pv_box_tree *tree, size_t count, pv_bounds (*box_of)(const void *context, size_t item),
                       const void *context)
{
    *tree = (pv_box_tree){.nodes = pv_table_alloc(2 * count, sizeof(pv_box_node))};
    builder build = {tree,
                     pv_table_alloc(count, sizeof(pv_box_node)),
                     pv_table_alloc(count, sizeof(item_keys)),
                     pv_table_alloc(count, sizeof(uint32_t)),
                     {1, 1, 0, 1}};
    bool ready = tree->nodes && build.leaves && build.keys && build.items;
    if (ready && count > 0) {
        double sizes = 0;
        double depths = 0;
        for (size_t i = 0; i < count; i++) {
            pv_box_node box = build.leaves[i] = pv_box_around(box_of(context, i));
            for (int axis = 0; axis < 3; axis++) {
                build.keys[i].at[axis] = (box.low[axis] + box.high[axis]) / 2;
            }
            build.keys[i].at[SIZE_KEY] = pv_box_size(&box);
            build.items[i] = (uint32_t)i;
            sizes += pv_box_size(&box);
            depths += box.high[2] - box.low[2];
        }
        // z has units of its own. Its whole range counts as half the items' range on the page, or as less where that
        // would make items deeper than they are wide, since halving by z would not part them.
        key_range range = range_of(build.keys, count);
        float across = (range.most.at[0] - range.least.at[0] + range.most.at[1] - range.least.at[1]) / 4;
        float deep = range.most.at[2] - range.least.at[2];
        build.weights[2] = deep > 0x1p-60F ? across / deep : 0;
        build.weights[2] = depths * build.weights[2] > sizes ? (float)(sizes / depths) : build.weights[2];
        add_branch(&build, 0, count, &range, 0);
    }
    free(build.leaves);
    free(build.keys);
    free(build.items);
    return ready;
}
