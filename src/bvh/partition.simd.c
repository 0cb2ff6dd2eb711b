#include "bvh/partition.h"

enum {
    MAX_BINS = 32,
    SPLIT_AXES = 4,             // x, y, z and size
    SAMPLE_ITEMS = 512,         // a larger range is binned from a sample of about this many
    LEAF_WEIGHT = PV_LANES - 2, // what a leaf usually holds, in triangles
};

// By pv_item_kind, in triangles.
static const uint32_t ITEM_WEIGHTS[] = {1, 2, LEAF_WEIGHT, 0};

typedef struct {
    vquad low, bins_per_unit;
    int bin_count;
} binning;

typedef struct {
    pv_item bounds[SPLIT_AXES][MAX_BINS];
    uint32_t weights[SPLIT_AXES][MAX_BINS];
} bin_table;

PV_INLINE vquad_int bins_of(const binning *grid, pv_item item)
{
    return __builtin_convertvector((pv_item_key(item) - grid->low) * grid->bins_per_unit, vquad_int);
}

PV_INLINE void fill_bins(bin_table *bins, const binning *grid, int axes, const pv_item *items, uint32_t count)
{
    for (int axis = 0; axis < axes; axis++) {
        for (int bin = 0; bin < grid->bin_count; bin++) {
            bins->bounds[axis][bin] = pv_empty_bounds();
        }
    }
    memset(bins->weights, 0, sizeof bins->weights);
    // An odd stride does not fall in step with the rows of a regular mesh.
    uint32_t stride = count / SAMPLE_ITEMS | 1;
    for (uint32_t i = 0; i < count; i += stride) {
        pv_item item = items[i];
        vquad_int bin = bins_of(grid, item);
        uint32_t weight = ITEM_WEIGHTS[pv_item_kind_of(&items[i])];
#pragma GCC unroll 4
        for (int axis = 0; axis < axes; axis++) {
            pv_item *bounds = &bins->bounds[axis][bin[axis]];
            bounds->box = vbox_min(bounds->box, item.box);
            bins->weights[axis][bin[axis]] += weight;
        }
    }
}

// The cost of each of PV_LANES boxes with its items; infinite for an empty one.
PV_INLINE vfloat side_costs(const pv_item *bounds, const uint32_t *weights)
{
    uint32_t index[PV_LANES];
    vi_store(index, vi_lane_numbers());
    vfloat low[4];
    vfloat high[4];
    v_load_records(low, &bounds->half[0], sizeof *bounds, index);
    v_load_records(high, &bounds->half[1], sizeof *bounds, index);
    vfloat x = low[0] + high[0];
    vfloat y = low[1] + high[1];
    vfloat z = low[2] + high[2];
    vfloat weight = v_from_ints(vi_load(weights));
    vfloat leaves = weight + 0.5F * LEAF_WEIGHT; // the last leaf is seldom full
    return v_select(v_less(v_set(0), weight), (x * (y + z) + y * z) * leaves, v_set(INFINITY));
}

// The cheapest cut on one axis, if it beats `best`: bins up to `*last_bin` go to the first side.
static bool sweep_bins(const bin_table *bins, int axis, int bin_count, float *best, int *last_bin)
{
    pv_item bounds[2][MAX_BINS];
    uint32_t weights[2][MAX_BINS];
    pv_item below = pv_empty_bounds();
    pv_item above = pv_empty_bounds();
    uint32_t weight_below = 0;
    uint32_t weight_above = 0;
    for (int bin = 0; bin < bin_count; bin++) {
        int mirror = bin_count - 1 - bin;
        bounds[1][mirror] = above;
        weights[1][mirror] = weight_above;
        above.box = vbox_min(above.box, bins->bounds[axis][mirror].box);
        weight_above += bins->weights[axis][mirror];
        below.box = vbox_min(below.box, bins->bounds[axis][bin].box);
        weight_below += bins->weights[axis][bin];
        bounds[0][bin] = below;
        weights[0][bin] = weight_below;
    }
    bool better = false;
    for (int bin = 0; bin < bin_count; bin += PV_LANES) {
        vfloat costs = side_costs(&bounds[0][bin], &weights[0][bin]) + side_costs(&bounds[1][bin], &weights[1][bin]);
        float least = -v_greatest(-costs);
        if (least < *best) {
            *best = least;
            *last_bin = bin + __builtin_ctz(v_bits(v_equal(costs, v_set(least))));
            better = true;
        }
    }
    return better;
}

// Swapping every item, whichever side it goes to, leaves no branch to mispredict.
PV_INLINE uint32_t place_item(pv_item *items, uint32_t index, uint32_t first_count, bool goes_first)
{
    vbox item = items[index].box;
    items[index].box = items[first_count].box;
    items[first_count].box = item;
    return first_count + goes_first;
}

// The items with (key - low) * scale < cut go first.
static uint32_t partition_at(pv_item *items, uint32_t count, int axis, float low, float scale, float cut)
{
    uint32_t first_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        float key = axis < 3 ? items[i].low[axis] - items[i].negated_high[axis] : items[i].size;
        first_count = place_item(items, i, first_count, (key - low) * scale < cut);
    }
    return first_count;
}

uint32_t pv_partition_by_area(pv_item *items, uint32_t count, const pv_item *bounds, const pv_item *keys)
{
    binning grid = {.low = keys->half[0], .bin_count = count > 128 ? MAX_BINS : 16};
    vquad spread = -(keys->half[0] + keys->half[1]);
    for (int axis = 0; axis < SPLIT_AXES; axis++) {
        grid.bins_per_unit[axis] = spread[axis] > 1e-30F ? 0.9999F * (float)grid.bin_count / spread[axis] : 0;
    }
    bin_table bins;
    // Size is worth a look only where some item is far larger than another, and about as large as the whole.
    vquad sides = -(bounds->half[0] + bounds->half[1]);
    int axes = 2 * spread[3] > sides[0] + sides[1] + sides[2] ? SPLIT_AXES : 3;
    if (axes == 3) {
        fill_bins(&bins, &grid, 3, items, count);
    } else {
        fill_bins(&bins, &grid, SPLIT_AXES, items, count);
    }
    float best = INFINITY;
    int best_axis = -1;
    int last_bin = 0;
    for (int axis = 0; axis < axes; axis++) {
        if (sweep_bins(&bins, axis, grid.bin_count, &best, &last_bin)) {
            best_axis = axis;
        }
    }
    if (best_axis < 0) {
        return 0;
    }
    return partition_at(items, count, best_axis, grid.low[best_axis], grid.bins_per_unit[best_axis],
                        (float)(last_bin + 1));
}

uint32_t pv_partition_in_the_middle(pv_item *items, uint32_t count, const pv_item *keys)
{
    vquad spread = -(keys->half[0] + keys->half[1]);
    int axis = pv_dominant_axis(pv_vec3_make(spread[0], spread[1], spread[2]));
    return partition_at(items, count, axis, keys->low[axis], 2, spread[axis]);
}

uint32_t pv_partition_by_kind(pv_item *items, uint32_t count)
{
    pv_item_kind kind = pv_item_kind_of(&items[0]);
    uint32_t same = 0;
    for (uint32_t i = 0; i < count; i++) {
        same += pv_item_kind_of(&items[i]) == kind;
    }
    for (uint32_t i = 0, placed = 0; same < count && i < count; i++) {
        placed = place_item(items, i, placed, pv_item_kind_of(&items[i]) == kind);
    }
    return same;
}
