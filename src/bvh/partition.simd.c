#include "bvh/partition.h"

#include <float.h>

enum {
    MAX_BINS = 32,
    SPLIT_AXES = 4,     // x, y, z and size
    SAMPLE_ITEMS = 128, // a range of more than twice this is binned from a sample
    SAMPLE_ROOM = 3 * SAMPLE_ITEMS,
    SIFTED_ITEMS = 2048,        // from here on, a sample would miss too many of the large items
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

PV_INLINE pv_item bound_keys(const pv_item *items, uint32_t count)
{
    pv_item keys = pv_empty_bounds();
    for (uint32_t i = 0; i < count; i++) {
        keys.box = vbox_min(keys.box, pv_key_bounds(pv_item_key(items[i])));
    }
    return keys;
}

// The items that a cut is chosen from. The first `spaced` stand for `stride` each, and the others for themselves.
typedef struct {
    const pv_item *items;
    uint32_t count, spaced, stride;
} sample;

// Adds the items that are large beside the whole, which are few but decide what a cut costs.
static uint32_t add_large_items(pv_item taken[SAMPLE_ROOM], uint32_t spaced, const pv_item *items, uint32_t count)
{
    pv_item keys = bound_keys(taken, spaced);
    vquad spread = -(keys.half[0] + keys.half[1]);
    float large = (spread[0] + spread[1] + spread[2]) / 16;
    uint32_t end = spaced;
    for (uint32_t i = 0; i < count; i++) {
        if (!PV_RARELY(items[i].size > large)) {
            continue;
        }
        taken[end++] = items[i];
        if (end == SAMPLE_ROOM) { // they are not few after all, so only those far larger are kept
            large *= 2;
            end = spaced;
            for (uint32_t j = spaced; j < SAMPLE_ROOM; j++) {
                taken[end] = taken[j];
                end += taken[j].size > large;
            }
            if (end > SAMPLE_ROOM - SAMPLE_ITEMS / 2) {
                return spaced;
            }
        }
    }
    return end;
}

static sample take_sample(pv_item taken[SAMPLE_ROOM], const pv_item *items, uint32_t count)
{
    // An odd stride does not fall in step with the rows of a regular mesh.
    uint32_t stride = (count / SAMPLE_ITEMS + 1) | 1;
    sample some = {.items = taken, .stride = stride < 1 << 18 ? stride : 1 << 18}; // so that weights cannot overflow
    for (uint32_t i = 0; i < count; i += stride) {
        taken[some.spaced++] = items[i];
    }
    some.count = count < SIFTED_ITEMS ? some.spaced : add_large_items(taken, some.spaced, items, count);
    return some;
}

PV_INLINE void fill_bins(bin_table *bins, const binning *grid, int axes, sample some)
{
    const pv_item *items = some.items;
    for (int bin = 0; bin < grid->bin_count; bin++) {
#pragma GCC unroll 4
        for (int axis = 0; axis < axes; axis++) {
            bins->bounds[axis][bin] = pv_empty_bounds();
        }
    }
    for (int bin = 0; bin < grid->bin_count; bin += PV_LANES) {
#pragma GCC unroll 4
        for (int axis = 0; axis < axes; axis++) {
            vi_store(&bins->weights[axis][bin], vi_set(0));
        }
    }
    for (uint32_t i = 0; i < some.count; i++) {
        pv_item item = items[i];
        vquad_int bin = __builtin_convertvector((pv_item_key(item) - grid->low) * grid->bins_per_unit, vquad_int);
        uint32_t weight = ITEM_WEIGHTS[pv_item_kind_of(&items[i])] * (i < some.spaced ? some.stride : 1);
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

// The cost of the cut after each bin of one axis.
PV_INLINE void sweep_bins(const bin_table *bins, int axis, int bin_count, float costs[MAX_BINS])
{
    pv_item bounds[2 * MAX_BINS]; // below each cut, then above
    uint32_t weights[2 * MAX_BINS];
    pv_item below = pv_empty_bounds();
    pv_item above = pv_empty_bounds();
    uint32_t weight_below = 0;
    uint32_t weight_above = 0;
#pragma GCC unroll 8
    for (int bin = 0; bin < bin_count; bin++) {
        int mirror = bin_count - 1 - bin;
        bounds[bin_count + mirror] = above;
        weights[bin_count + mirror] = weight_above;
        above.box = vbox_min(above.box, bins->bounds[axis][mirror].box);
        weight_above += bins->weights[axis][mirror];
        below.box = vbox_min(below.box, bins->bounds[axis][bin].box);
        weight_below += bins->weights[axis][bin];
        bounds[bin] = below;
        weights[bin] = weight_below;
    }
    for (int bin = 0; bin < bin_count; bin += PV_LANES) {
        vfloat first = side_costs(&bounds[bin], &weights[bin]);
        // When both sides fit one vector, each cut's cost comes twice.
        v_store(costs + bin,
                first + (bin_count < PV_LANES ? v_permute(first, vi_lane_numbers() ^ bin_count)
                                              : side_costs(&bounds[bin_count + bin], &weights[bin_count + bin])));
    }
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

PV_INLINE uint32_t partition_by_bins(pv_item *items, uint32_t count, sample some, int bin_count)
{
    pv_item keys = bound_keys(some.items, some.count);
    vquad spread = -(keys.half[0] + keys.half[1]);
    vquad_int spreads = spread > 1e-30F;
    binning grid = {keys.half[0], (vquad)((vquad_int)(0.9999F * (float)bin_count / spread) & spreads), bin_count};
    bin_table bins;
    // Size is worth a look only where some item is far larger than another, and about as large as the whole.
    int axes = 3 * spread[3] > spread[0] + spread[1] + spread[2] ? SPLIT_AXES : 3;
    if (axes == 3) {
        fill_bins(&bins, &grid, 3, some);
    } else {
        fill_bins(&bins, &grid, SPLIT_AXES, some);
    }
    // A cut's number rides in the lowest bits of its cost, so one minimum finds both.
    vfloat least = v_set(FLT_MAX);
    for (int axis = 0; axis < axes; axis++) {
        float costs[MAX_BINS];
        sweep_bins(&bins, axis, bin_count, costs);
        for (int bin = 0; bin < bin_count; bin += PV_LANES) {
            vint cuts = axis * MAX_BINS + ((bin + vi_lane_numbers()) & (bin_count - 1));
            vfloat cost = v_load(costs + bin) + FLT_MIN; // keeps clear of slow subnormal numbers
            least = v_min((vfloat)(((vint)cost & -SPLIT_AXES * MAX_BINS) | cuts), least);
        }
    }
    vfloat best = v_set(-v_greatest(-least));
    if (!(best[0] < FLT_MAX)) {
        return 0;
    }
    int cut = ((vint)best)[0] & (SPLIT_AXES * MAX_BINS - 1);
    int axis = cut / MAX_BINS;
    return partition_at(items, count, axis, grid.low[axis], grid.bins_per_unit[axis], (float)(cut % MAX_BINS + 1));
}

uint32_t pv_partition_by_area(pv_item *items, uint32_t count)
{
    pv_item taken[SAMPLE_ROOM];
    sample some = count > 2 * SAMPLE_ITEMS ? take_sample(taken, items, count) : (sample){items, count, 0, 1};
    return count <= 32    ? partition_by_bins(items, count, some, 8)
           : count <= 128 ? partition_by_bins(items, count, some, 16)
                          : partition_by_bins(items, count, some, MAX_BINS);
}

uint32_t pv_partition_in_the_middle(pv_item *items, uint32_t count)
{
    pv_item keys = bound_keys(items, count);
    vquad spread = -(keys.half[0] + keys.half[1]);
    int axis = pv_dominant_axis(pv_vec3_make(spread[0], spread[1], spread[2]));
    return partition_at(items, count, axis, keys.low[axis], 2, spread[axis]);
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
