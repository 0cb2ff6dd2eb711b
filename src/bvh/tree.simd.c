// The second stage of a build: lay the wide nodes and their leaves out in one array, then fill the blocks in parallel.

#include "bvh/tree.h"

#include "base/parallel.h"
#include "bvh/polygon.h"
#include "bvh/split.h"

#include <float.h>

enum { BLOCKS_PER_JOB = 512, FETCH_AHEAD = 6 };

typedef struct {
    const pv_branch *branch; // NULL for the root of an empty scene
    pv_ref ref;
    vquad_int places;                  // among its siblings, farthest first, for each octant with z positive
    uint32_t first_child, child_count; // of a node, in the list of blocks
} block_plan;

typedef struct {
    pv_tree *tree;
    pv_item *items;
    PV_ARRAY(block_plan) blocks;
    size_t bytes;
    bool has_glass;
} layout;

// ---- Laying out

// The children that `slots` places give to `branch`.
static int gather_children(const pv_branch *branch, int slots, int share, block_plan *children)
{
    static const vquad_int DESCENDS[3] = {{0, -1, 0, -1}, {0, 0, -1, -1}, {0, 0, 0, 0}}; // by axis and octant
    if (share == 0) {
        pv_prefetch(branch->cost);
        children[0] = (block_plan){.branch = branch};
        return 1;
    }
    pv_prefetch(branch->sides[1]);
    int lower = gather_children(branch->sides[0], share, branch->sides[0]->first_share[share], children);
    int upper = gather_children(branch->sides[1], slots - share, branch->sides[1]->first_share[slots - share],
                                children + lower);
    vquad_int descends = DESCENDS[branch->axis];
    for (int i = 0; i < lower + upper; i++) {
        children[i].places += i < lower ? ~descends & upper : descends & lower;
    }
    return lower + upper;
}

// How likely a ray that enters the box is to be stopped, for each unit of work.
static float occlusion_worth(const pv_branch *branch)
{
    float area = pv_item_area(branch->bounds) + 1e-30F;
    return (1 - expf(-branch->cover / area)) * area / (branch->cost[0] + 1e-30F);
}

static void sort_by_worth(block_plan *sorted, const block_plan *children, int count)
{
    float worths[PV_LANES];
    v_store(worths, v_set(INFINITY));
    for (int i = 0; i < count; i++) {
        worths[i] = fminf(occlusion_worth(children[i].branch), FLT_MAX);
    }
    for (int i = 0; i < count; i++) {
        uint32_t less = v_bits(v_less(v_load(worths), v_set(worths[i])));
        uint32_t equal = v_bits(v_equal(v_load(worths), v_set(worths[i])));
        sorted[__builtin_popcount(less | (equal & pv_first_lanes((uint32_t)i)))] = children[i];
    }
}

static size_t take_bytes(layout *plan, size_t size)
{
    size_t offset = plan->bytes;
    plan->bytes += (size + PV_BLOCK_ALIGN - 1) / PV_BLOCK_ALIGN * PV_BLOCK_ALIGN;
    return offset;
}

static pv_ref place_child(layout *plan, const pv_branch *child)
{
    pv_ref kind = PV_REF_POLYGON;
    size_t size = 0;
    if (child->sides[0]) {
        kind = PV_REF_NODE;
        size = sizeof(pv_node);
    } else if (child->kind == PV_ITEM_TRIANGLE) {
        kind = PV_REF_TRIANGLES;
        size = sizeof(pv_triangle_leaf);
    } else if (child->kind == PV_ITEM_QUADRIC) {
        kind = PV_REF_QUADRICS;
        size = sizeof(pv_quadric_leaf);
        plan->tree->has_quadrics = true;
    } else {
        size = pv_polygon_leaf_size(plan->tree->scene, pv_item_primitive(&plan->items[child->first]));
        plan->tree->has_polygons = true;
    }
    return (pv_ref)(take_bytes(plan, size) / PV_REF_UNIT) | kind;
}

// Depth first, so that a subtree is near its parent in memory. `stacked` entries wait below this node's.
static bool place_children(layout *plan, size_t node, uint32_t stacked)
{
    const pv_branch *branch = plan->blocks.items[node].branch;
    block_plan children[PV_LANES];
    int count = branch ? gather_children(branch, PV_LANES, branch->first_share[0], children) : 0;
    if (!PV_RESERVE(plan->blocks, count)) {
        return false;
    }
    size_t first = plan->blocks.count;
    plan->blocks.items[node].first_child = (uint32_t)first;
    plan->blocks.items[node].child_count = (uint32_t)count;
    plan->blocks.count += (size_t)count;
    sort_by_worth(plan->blocks.items + first, children, count);
    for (block_plan *child = plan->blocks.items + first; child < plan->blocks.items + first + count; child++) {
        child->ref = place_child(plan, child->branch);
    }
    if (plan->tree->stack_size < stacked + PV_LANES) {
        plan->tree->stack_size = stacked + PV_LANES;
    }
    for (int i = 0; i < count; i++) {
        if (pv_ref_kind(plan->blocks.items[first + i].ref) == PV_REF_NODE &&
            !place_children(plan, first + i, stacked + (uint32_t)count - 1)) {
            return false;
        }
    }
    return true;
}

// ---- Filling

// Covers the part of a box test's rounding that grows with the coordinates (steps.h, beam.h), the rounding of the
// boxes themselves, and the room that exact.c gives a grazing hit.
static float box_padding(float reach)
{
    return 0x1p-20F * reach + 0x1p-32F;
}

// The next floats outwards whose lowest four bits are `marks`.
PV_INLINE vfloat mark_sides(vfloat sides, bool high, vint marks)
{
    vfloat least = v_set(high ? 0x1p-40F : -0x1p-40F); // keeps clear of zero, where the steps would change sign
    vint bits = (vint)v_select(v_less(v_abs(sides), v_abs(least)), least, sides);
    vint grows = high ? ~(bits >> 31) : bits >> 31; // in magnitude
    return (vfloat)(bits + (grows & ((marks - bits) & 15)) - (~grows & ((bits - marks) & 15)));
}

static void fill_node(const layout *plan, const block_plan *block, pv_node *node)
{
    const block_plan *children = &plan->blocks.items[block->first_child];
    uint32_t count = block->child_count;
    int32_t orders[4][PV_LANES];
    for (uint32_t i = 0; i < PV_LANES; i++) {
        // An unused place has a box that is inside out, which no ray meets.
        pv_item bounds = i < count ? children[i].branch->bounds : (pv_item){.box = 1e12F - (vbox){0}};
        float padding = box_padding(pv_item_reach(&bounds));
        for (int axis = 0; axis < 3; axis++) {
            node->sides[axis][0][i] = bounds.low[axis] - padding;
            node->sides[axis][1][i] = padding - bounds.negated_high[axis];
        }
        node->children[i] = i < count ? children[i].ref : PV_REF_END;
        for (int octant = 0; octant < 4; octant++) {
            orders[octant][i < count ? children[i].places[octant] : (int32_t)i] = (int32_t)i;
        }
    }
    for (int octant = 0; octant < 4; octant++) {
        float *sides = node->sides[octant / 2][octant % 2];
        v_store(sides, mark_sides(v_load(sides), octant % 2, vi_load(orders[octant])));
    }
}

static void fill_triangles(const layout *plan, const pv_branch *branch, pv_triangle_leaf *leaf)
{
    uint32_t *primitives = plan->tree->slots + branch->first;
    *leaf = *branch->welded;
    leaf->first_slot = branch->first;
    leaf->opaque = leaf->triangles;
    for (uint32_t i = 0; i < branch->count; i++) {
        primitives[i] = pv_item_primitive(&plan->items[branch->first + i]);
    }
    for (uint32_t i = 0; plan->has_glass && i < branch->count; i++) {
        leaf->opaque ^= (pv_lane_bits)(pv_is_glass(plan->tree->scene, primitives[i]) << i);
    }
}

static void fill_quadrics(const layout *plan, const pv_branch *branch, pv_quadric_leaf *leaf)
{
    const pv_scene *scene = plan->tree->scene;
    *leaf =
        (pv_quadric_leaf){.quadrics = (uint8_t)pv_first_lanes(branch->count), .reach = pv_item_reach(&branch->bounds)};
    for (uint32_t i = 0; i < branch->count; i++) {
        const pv_item *item = &plan->items[branch->first + i];
        leaf->primitives[i] = pv_item_primitive(item);
        pv_quadric turned =
            pv_quadric_from_narrow_end(scene->quadrics[scene->primitives[leaf->primitives[i]].vertex[0]]);
        const pv_quadric *quadric = &turned;
        leaf->opaque |= (uint8_t)(!pv_is_glass(scene, leaf->primitives[i]) << i);
        leaf->inside_out |= (uint8_t)(quadric->inside_out << i);
        leaf->cones |= (uint8_t)((quadric->length > 0) << i);
        leaf->base.x[i] = quadric->base.x;
        leaf->base.y[i] = quadric->base.y;
        leaf->base.z[i] = quadric->base.z;
        leaf->axis.x[i] = quadric->axis.x;
        leaf->axis.y[i] = quadric->axis.y;
        leaf->axis.z[i] = quadric->axis.z;
        leaf->radius[i] = quadric->radius;
        leaf->slope[i] = quadric->slope;
        leaf->length[i] = quadric->length;
        for (int axis = 0; axis < 3; axis++) {
            leaf->bounds[axis][0][i] = item->low[axis];
            leaf->bounds[axis][1][i] = -item->negated_high[axis];
        }
    }
}

static void fetch_ingredients(const layout *plan, const block_plan *block)
{
    if (pv_ref_kind(block->ref) == PV_REF_TRIANGLES) {
        pv_prefetch_block(block->branch->welded);
        pv_prefetch_block(plan->items + block->branch->first);
        pv_prefetch_block((const char *)(plan->items + block->branch->first) + sizeof(pv_triangle_leaf));
    }
}

static bool fill_blocks(void *context, size_t job, int worker)
{
    (void)worker;
    const layout *plan = context;
    for (size_t i = job * BLOCKS_PER_JOB; i < (job + 1) * BLOCKS_PER_JOB && i < plan->blocks.count; i++) {
        const block_plan *block = &plan->blocks.items[i];
        if (i + 2 * FETCH_AHEAD < plan->blocks.count) {
            pv_prefetch(block[2 * FETCH_AHEAD].branch);
            fetch_ingredients(plan, &block[FETCH_AHEAD]);
        }
        void *memory = (void *)pv_block(plan->tree->blocks, block->ref);
        switch (pv_ref_kind(block->ref)) {
        case PV_REF_NODE:
            fill_node(plan, block, memory);
            break;
        case PV_REF_TRIANGLES:
            fill_triangles(plan, block->branch, memory);
            break;
        case PV_REF_QUADRICS:
            fill_quadrics(plan, block->branch, memory);
            break;
        default:
            pv_polygon_fill(memory, plan->tree->scene, pv_item_primitive(&plan->items[block->branch->first]));
        }
    }
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    const pv_list_entry *first = a;
    const pv_list_entry *second = b;
    return (first->nearest > second->nearest) - (first->nearest < second->nearest);
}

static bool place_list(layout *plan, const pv_binary_tree *binary, bool sorted)
{
    pv_tree *tree = plan->tree;
    size_t length = tree->list_length = binary->leaves.count;
    tree->lists[0] = pv_table_alloc(2 * length, sizeof(pv_list_entry));
    if (!tree->lists[0] || !PV_RESERVE(plan->blocks, length)) {
        return false;
    }
    tree->lists[1] = tree->lists[0] + length;
    for (size_t i = 0; i < length; i++) {
        const pv_branch *leaf = &binary->leaves.items[i];
        block_plan block = {.branch = leaf, .ref = place_child(plan, leaf)};
        plan->blocks.items[plan->blocks.count++] = block;
        tree->lists[0][i] = (pv_list_entry){sorted ? leaf->bounds.low[2] : -INFINITY, block.ref};
        tree->lists[1][i] = (pv_list_entry){sorted ? leaf->bounds.negated_high[2] : -INFINITY, block.ref};
    }
    if (sorted) {
        qsort(tree->lists[1], length, sizeof(pv_list_entry), compare_entries);
    }
    return true;
}

// Strips keep the cost of a large polygon down to that of a few edges.
static bool has_few_faces(const pv_scene *scene)
{
    enum { FEW_EDGES = 100, DEAREST_FACE = 24 };
    bool few = scene->primitive_count <= PV_FEW_FACES && scene->quadric_count == 0;
    uint32_t edges = 0;
    for (uint32_t i = 0; few && i < scene->primitive_count; i++) {
        uint32_t count = 0;
        pv_primitive_corners(scene, i, &count);
        edges += count < DEAREST_FACE ? count : DEAREST_FACE;
    }
    return few && edges <= FEW_EDGES;
}

static void place_few(layout *plan)
{
    pv_tree *tree = plan->tree;
    const pv_scene *scene = tree->scene;
    tree->few_count = scene->primitive_count;
    for (uint32_t i = 0; i < tree->few_count; i++) {
        tree->few[i] = (pv_ref)(take_bytes(plan, pv_polygon_leaf_size(scene, i)) / PV_REF_UNIT) | PV_REF_POLYGON;
    }
}

static bool emit_tree(pv_tree *tree, const pv_binary_tree *binary, pv_accel accel, int threads)
{
    layout plan = {.tree = tree, .items = binary->items};
    for (uint32_t i = 0; i < tree->scene->material_count; i++) {
        plan.has_glass |= pv_transmits(&tree->scene->materials[i]);
    }
    take_bytes(&plan, sizeof(pv_node));
    if (accel == PV_ACCEL_BVH && has_few_faces(tree->scene)) {
        place_few(&plan);
    }
    bool done = PV_PUSH(plan.blocks, (block_plan){.branch = binary->root, .ref = PV_REF_NODE}) &&
                place_children(&plan, 0, 1) &&
                (accel == PV_ACCEL_BVH || place_list(&plan, binary, accel == PV_ACCEL_PRESORT)) &&
                plan.bytes / PV_REF_UNIT <= UINT32_MAX;
    if (done) {
        tree->blocks = pv_table_alloc(plan.bytes + sizeof(pv_triangle_leaf), 1);
        tree->slots = pv_table_alloc(tree->scene->primitive_count, sizeof *tree->slots);
        tree->bytes = plan.bytes + tree->scene->primitive_count * sizeof *tree->slots;
        done = tree->blocks && tree->slots;
    }
    if (done) {
        pv_parallel_for(threads, (plan.blocks.count + BLOCKS_PER_JOB - 1) / BLOCKS_PER_JOB, fill_blocks, &plan);
        for (uint32_t i = 0; i < tree->few_count; i++) {
            pv_polygon_fill((void *)pv_block(tree->blocks, tree->few[i]), tree->scene, i);
        }
    }
    free(plan.blocks.items);
    return done;
}

static bool index_leaves(pv_tree *tree, const pv_binary_tree *binary)
{
    for (size_t i = 0; i < binary->leaves.count; i++) {
        if (!pv_bsp_index_add_group(&tree->bsp, tree->scene, binary->leaves.items[i].first,
                                    binary->leaves.items[i].count)) {
            return false;
        }
    }
    pv_bsp_index_finish(&tree->bsp);
    return true;
}

static void destroy_tree(void *data)
{
    pv_tree *tree = data;
    free(tree->blocks);
    free(tree->slots);
    free(tree->lists[0]);
    pv_bsp_index_free(&tree->bsp);
    free(tree);
}

static pv_tree *build(const pv_scene *scene, pv_accel accel, int threads)
{
    pv_tree *tree = calloc(1, sizeof *tree);
    if (!tree) {
        return NULL;
    }
    tree->scene = scene;
    for (int axis = 0; axis < 3; axis++) {
        tree->low[axis] = (float)scene->low.at[axis] - box_padding(4);
        tree->high[axis] = (float)scene->high.at[axis] + box_padding(4);
    }
    if (accel == PV_ACCEL_BSP && !pv_bsp_index_begin(&tree->bsp, scene)) {
        destroy_tree(tree);
        return NULL;
    }
    pv_binary_tree binary;
    bool done = accel == PV_ACCEL_BVH
                    ? pv_binary_tree_build(&binary, scene, threads)
                    : pv_leaf_list_build(&binary, scene, tree->bsp.primitives, accel == PV_ACCEL_PRESORT);
    done = done && (accel != PV_ACCEL_BSP || index_leaves(tree, &binary));
    done = done && emit_tree(tree, &binary, accel, threads);
    pv_binary_tree_free(&binary);
    if (!done) {
        destroy_tree(tree);
        return NULL;
    }
    return tree;
}

static void *build_bvh(const pv_scene *scene, int threads)
{
    return build(scene, PV_ACCEL_BVH, threads);
}

static void *build_presorted_list(const pv_scene *scene, int threads)
{
    return build(scene, PV_ACCEL_PRESORT, threads);
}

static void *build_plain_list(const pv_scene *scene, int threads)
{
    return build(scene, PV_ACCEL_NONE, threads);
}

static void *build_bsp_list(const pv_scene *scene, int threads)
{
    return build(scene, PV_ACCEL_BSP, threads);
}

const pv_tree *pv_tree_make(const pv_scene *scene, pv_accel accel, int threads)
{
    switch (accel) {
    case PV_ACCEL_PRESORT:
        return pv_scene_cached(scene, PV_CACHE_PRESORTED_LIST, build_presorted_list, destroy_tree, threads);
    case PV_ACCEL_BSP:
        // The tree comes first, since making one cached thing locks out the making of another.
        return pv_bsp_of(scene, NULL) ? pv_scene_cached(scene, PV_CACHE_BSP_LIST, build_bsp_list, destroy_tree, threads)
                                      : NULL;
    case PV_ACCEL_NONE:
        return pv_scene_cached(scene, PV_CACHE_PLAIN_LIST, build_plain_list, destroy_tree, threads);
    default:
        return pv_scene_cached(scene, PV_CACHE_BVH, build_bvh, destroy_tree, threads);
    }
}
