#include "bvh/split.h"

#include "base/parallel.h"

enum {
    MAX_SAH_DEPTH = 64, // below it ranges are halved, which bounds the depth for any input
    CHUNK_BRANCHES = 1024,
    ITEMS_PER_JOB = 8192,
};

// By pv_item_kind, relative to a step through a node.
static const float LEAF_COSTS[] = {1.3F, 2.0F, 1.3F};

struct pv_branch_chunk {
    pv_triangle_leaf leaves[CHUNK_BRANCHES / 2];
    pv_branch branches[CHUNK_BRANCHES];
    pv_branch_chunk *next;
    uint32_t leaf_count, branch_count;
};

// A branch that is still to be split.
typedef struct {
    pv_item centers; // bounds of the items' keys
    pv_branch *branch;
    int depth;
} pending;

typedef struct {
    const pv_scene *scene;
    pv_item *items;
    pv_branch_chunk *chunks;
} workspace;

static pv_item make_item(const pv_scene *scene, uint32_t index)
{
    pv_primitive primitive = scene->primitives[index];
    pv_item item = pv_empty_bounds();
    pv_item_kind kind = PV_ITEM_TRIANGLE;
    if (pv_is_triangle(primitive)) {
        for (int corner = 0; corner < 3; corner++) {
            pv_vec3 vertex = scene->vertices[primitive.vertex[corner]];
            item.box = vbox_min(item.box, pv_key_bounds((vquad){(float)vertex.x, (float)vertex.y, (float)vertex.z, 0}));
        }
    } else {
        pv_vec3 low;
        pv_vec3 high;
        pv_primitive_bounds(scene, index, &low, &high);
        item.box =
            (vbox){(float)low.x, (float)low.y, (float)low.z, 0, (float)-high.x, (float)-high.y, (float)-high.z, 0};
        kind = primitive.vertex[2] == PV_POLYGON_MARK ? PV_ITEM_POLYGON : PV_ITEM_QUADRIC;
    }
    vquad sides = -(item.half[0] + item.half[1]);
    item.size = sides[0] + sides[1] + sides[2];
    item.tag = index | (uint32_t)kind << 30;
    return item;
}

static bool make_items(void *context, size_t job, int worker)
{
    (void)worker;
    const workspace *space = context;
    size_t end = (job + 1) * ITEMS_PER_JOB;
    for (size_t i = job * ITEMS_PER_JOB; i < end && i < space->scene->primitive_count; i++) {
        space->items[i] = make_item(space->scene, (uint32_t)i);
    }
    return true;
}

// Makes sure of room for one leaf and two branches.
static bool reserve(workspace *space)
{
    if (space->chunks && space->chunks->leaf_count < CHUNK_BRANCHES / 2 &&
        space->chunks->branch_count + 2 <= CHUNK_BRANCHES) {
        return true;
    }
    pv_branch_chunk *chunk = pv_table_alloc(1, sizeof *chunk);
    if (chunk) {
        chunk->next = space->chunks;
        chunk->leaf_count = chunk->branch_count = 0;
        space->chunks = chunk;
    }
    return chunk != NULL;
}

static pending start_branch(workspace *space, uint32_t first, uint32_t count, int depth)
{
    pv_item bounds = pv_empty_bounds();
    pv_item centers = pv_empty_bounds();
    for (const pv_item *item = space->items + first; item < space->items + first + count; item++) {
        bounds.box = vbox_min(bounds.box, item->box);
        centers.box = vbox_min(centers.box, pv_key_bounds(pv_item_key(*item)));
    }
    pv_branch *branch = &space->chunks->branches[space->chunks->branch_count++];
    branch->bounds = bounds;
    branch->sides[0] = branch->sides[1] = NULL;
    branch->first = first;
    branch->count = count;
    return (pending){.centers = centers, .branch = branch, .depth = depth};
}

// Puts up to PV_LANES triangles into the leaf's vertices and corners, welding equal positions.
// False when they have more vertices than a leaf holds.
static bool weld_triangles(pv_triangle_leaf *leaf, const pv_scene *scene, const pv_item *items, uint32_t count)
{
    memset(leaf->corners, 0, sizeof leaf->corners);
    vfloat3 held = {v_set(NAN), v_set(NAN), v_set(NAN)};
    uint32_t free_lane = 1; // as a bit
    for (uint32_t i = 0; i < count; i++) {
        const pv_primitive *triangle = &scene->primitives[pv_item_primitive(&items[i])];
        vfloat3 points[3];
        uint32_t same[3];
        // All three are looked up before any is added, so that they need not wait for each other.
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            const pv_vec3 *vertex = &scene->vertices[triangle->vertex[corner]];
            vfloat3 point = points[corner] =
                (vfloat3){v_set((float)vertex->x), v_set((float)vertex->y), v_set((float)vertex->z)};
            same[corner] = v_bits(v_equal(held.x, point.x) & v_equal(held.y, point.y) & v_equal(held.z, point.z));
        }
        int corners = 0;
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            uint32_t added = free_lane & -(uint32_t)pv_opaque(same[corner] == 0);
            held = v3_select(v_mask(added), points[corner], held);
            corners |= __builtin_ctz(same[corner] | free_lane) << 4 * corner;
            free_lane += added;
        }
        if (free_lane > 1U << PV_LANES) {
            return false;
        }
        leaf->corners[i] = (int16_t)corners;
    }
    held = v3_select(v_mask(free_lane - 1), held, (vfloat3){0});
    v_store(leaf->vertices[0], held.x);
    v_store(leaf->vertices[1], held.y);
    v_store(leaf->vertices[2], held.z);
    return true;
}

// Triangles that fit are left welded in the workspace's next leaf.
static bool fits_a_leaf(const workspace *space, const pv_item *items, uint32_t count)
{
    switch (pv_item_kind_of(items)) {
    case PV_ITEM_TRIANGLE:
        return count <= PV_LANES &&
               weld_triangles(&space->chunks->leaves[space->chunks->leaf_count], space->scene, items, count);
    case PV_ITEM_QUADRIC:
        return count <= PV_HALF;
    default:
        return count == 1;
    }
}

static void keep_leaf(const workspace *space, pv_branch *leaf)
{
    leaf->welded = &space->chunks->leaves[space->chunks->leaf_count];
    space->chunks->leaf_count += pv_item_kind_of(&space->items[leaf->first]) == PV_ITEM_TRIANGLE;
}

// Gives the range's branch two sides, still to be split themselves, or leaves it a leaf. False without memory.
static bool split_once(workspace *space, const pending *range, pending sides[2])
{
    pv_branch *branch = range->branch;
    pv_item *items = space->items + branch->first;
    uint32_t count = branch->count;
    uint32_t first_count = count;
    if (!reserve(space)) {
        return false;
    }
    // A leaf holds one kind. Parting the kinds early keeps a few polygons from scattering the triangles among them.
    if (count <= 2 * PV_LANES) {
        first_count = pv_partition_by_kind(items, count);
        if (first_count == count && fits_a_leaf(space, items, count)) {
            keep_leaf(space, branch);
            return true;
        }
    }
    if (first_count == count && count <= PV_HALF && pv_item_kind_of(items) == PV_ITEM_POLYGON) {
        // A few polygons become siblings however they are split, so a search would be wasted on them.
        first_count = pv_partition_in_the_middle(items, count, &range->centers);
    } else if (first_count == count) {
        first_count =
            range->depth < MAX_SAH_DEPTH ? pv_partition_by_area(items, count, &branch->bounds, &range->centers) : 0;
    }
    if (first_count == 0 || first_count == count) {
        first_count = count > 2 * PV_LANES ? count / 2 / PV_LANES * PV_LANES : count / 2;
    }
    sides[0] = start_branch(space, branch->first, first_count, range->depth + 1);
    sides[1] = start_branch(space, branch->first + first_count, count - first_count, range->depth + 1);
    vquad apart = pv_item_key(sides[1].branch->bounds) - pv_item_key(sides[0].branch->bounds);
    branch->axis = pv_dominant_axis(pv_vec3_make(apart[0], apart[1], apart[2]));
    bool reversed = apart[branch->axis] < 0;
    branch->sides[0] = sides[reversed].branch;
    branch->sides[1] = sides[!reversed].branch;
    return true;
}

// ---- The best collapse

static float cover_of_triangles(const pv_triangle_leaf *leaf)
{
    vfloat3 corners[3];
    pv_leaf_corners(leaf, (vfloat3){v_load(leaf->vertices[0]), v_load(leaf->vertices[1]), v_load(leaf->vertices[2])},
                    corners);
    vfloat3 normals = v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0]));
    vfloat areas = v_sqrt(v3_dot(normals, normals));
    for (int lanes = PV_LANES; lanes > 1; lanes /= 2) {
        areas += v_permute(areas, vi_lane_numbers() ^ (lanes / 2));
    }
    return areas[0] / 2;
}

static void price_leaf(const workspace *space, pv_branch *leaf)
{
    const pv_item *items = space->items + leaf->first;
    bool triangles = pv_item_kind_of(items) == PV_ITEM_TRIANGLE;
    leaf->cover = triangles ? cover_of_triangles(leaf->welded) : 0;
    for (uint32_t i = 0; !triangles && i < leaf->count; i++) {
        leaf->cover += pv_item_area(items[i]) / 2;
    }
    v_store(leaf->cost + 1, v_set(pv_item_area(leaf->bounds) * LEAF_COSTS[pv_item_kind_of(items)]));
    memset(leaf->first_share, 0, sizeof leaf->first_share);
}

// Lane i works out the best use of i + 1 children.
static void price_branch(pv_branch *branch)
{
    const pv_branch *first = branch->sides[0];
    const pv_branch *second = branch->sides[1];
    vfloat second_costs = v_load(second->cost + 1);
    vfloat best = v_set(INFINITY);
    vint best_share = vi_set(0);
    for (int share = 1; share < PV_LANES; share++) {
        vint rest = vi_lane_numbers() - share;
        vfloat cost = first->cost[share] + v_permute(second_costs, rest);
        // On a tie the evener share wins, or boxes without area would make a list of the tree.
        vmask better =
            vi_less(vi_set(-1), rest) & (v_less(cost, best) | (v_equal(cost, best) & vi_less(vi_set(share - 2), rest)));
        best = v_select(better, cost, best);
        best_share = vi_select(better, vi_set(share), best_share);
    }
    vfloat as_node = v_set(pv_item_area(branch->bounds) + best[PV_LANES - 1]);
    branch->first_share[0] = (uint8_t)best_share[PV_LANES - 1];
    best_share = vi_select(v_less(as_node, best), vi_set(0), best_share);
    v_store(branch->cost + 1, v_min(as_node, best));
    for (int lane = 0; lane < PV_LANES; lane++) {
        branch->first_share[lane + 1] = (uint8_t)best_share[lane];
    }
    branch->cover = first->cover + second->cover;
}

// The depth is at most MAX_SAH_DEPTH plus the logarithm of the count.
static bool split_fully(workspace *space, const pending *range)
{
    pending sides[2];
    sides[0].branch = NULL;
    if (!split_once(space, range, sides)) {
        return false;
    }
    if (!sides[0].branch) {
        price_leaf(space, range->branch);
        return true;
    }
    if (!split_fully(space, &sides[0]) || !split_fully(space, &sides[1])) {
        return false;
    }
    price_branch(range->branch);
    return true;
}

// ---- Sharing the work: large ranges are split a level at a time, and each small one is a job of its own

typedef struct {
    workspace *spaces; // one a worker
    pending *ranges;   // this level's
    pending *sides;    // two for each of them; a NULL branch where there is none
    uint32_t job_items;
} level_work;

static bool split_range(void *context, size_t index, int worker)
{
    const level_work *level = context;
    const pending *range = &level->ranges[index];
    pending *sides = &level->sides[2 * index];
    sides[0].branch = sides[1].branch = NULL;
    workspace *space = &level->spaces[worker];
    return range->branch->count <= level->job_items ? split_fully(space, range) : split_once(space, range, sides);
}

static void price_large_branches(pv_branch *branch, uint32_t job_items)
{
    if (branch->count > job_items) {
        price_large_branches(branch->sides[0], job_items);
        price_large_branches(branch->sides[1], job_items);
        price_branch(branch);
    }
}

static bool split_in_levels(workspace *spaces, int threads, const pending *root)
{
    uint32_t count = root->branch->count;
    uint32_t job_items = threads == 1 ? count : count / (8 * (uint32_t)threads) + ITEMS_PER_JOB / 4;
    size_t most_ranges = 2 * (size_t)(count / job_items + 1);
    pending *ranges = pv_table_alloc(3 * most_ranges, sizeof *ranges);
    if (!ranges) {
        return false;
    }
    level_work level = {.spaces = spaces, .ranges = ranges, .sides = ranges + most_ranges, .job_items = job_items};
    ranges[0] = *root;
    bool done = true;
    for (size_t range_count = 1; done && range_count > 0;) {
        done = pv_parallel_for(threads, range_count, split_range, &level);
        size_t side_count = done ? 2 * range_count : 0;
        range_count = 0;
        for (size_t i = 0; i < side_count; i++) {
            if (level.sides[i].branch) {
                ranges[range_count++] = level.sides[i];
            }
        }
    }
    free(ranges);
    if (done) {
        price_large_branches(root->branch, job_items);
    }
    return done;
}

bool pv_binary_tree_build(pv_binary_tree *tree, const pv_scene *scene, int threads)
{
    uint32_t count = scene->primitive_count;
    size_t jobs = (count + ITEMS_PER_JOB - 1) / ITEMS_PER_JOB;
    threads = pv_thread_count(threads, jobs);
    *tree = (pv_binary_tree){.items = pv_table_alloc(count, sizeof *tree->items)};
    workspace *spaces = calloc((size_t)threads, sizeof *spaces);
    bool done = tree->items && spaces;
    if (done && count > 0) {
        for (int i = 0; i < threads; i++) {
            spaces[i] = (workspace){.scene = scene, .items = tree->items};
        }
        pv_parallel_for(threads, jobs, make_items, spaces);
        done = reserve(spaces);
        if (done) {
            pending root = start_branch(spaces, 0, count, 0);
            tree->root = root.branch;
            done = split_in_levels(spaces, threads, &root);
        }
        for (int i = 0; i < threads; i++) {
            while (spaces[i].chunks) {
                pv_branch_chunk *chunk = spaces[i].chunks;
                spaces[i].chunks = chunk->next;
                chunk->next = tree->chunks;
                tree->chunks = chunk;
            }
        }
    }
    free(spaces);
    return done;
}

static int compare_least_z(const void *a, const void *b)
{
    const pv_item *first = a;
    const pv_item *second = b;
    return (first->low[2] > second->low[2]) - (first->low[2] < second->low[2]);
}

bool pv_leaf_list_build(pv_binary_tree *tree, const pv_scene *scene, const uint32_t *order, bool sorted)
{
    uint32_t count = scene->primitive_count;
    *tree = (pv_binary_tree){.items = pv_table_alloc(count, sizeof *tree->items)};
    if (!tree->items) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        tree->items[i] = make_item(scene, order ? order[i] : i);
    }
    if (sorted) {
        qsort(tree->items, count, sizeof *tree->items, compare_least_z);
    }
    workspace space = {.scene = scene, .items = tree->items};
    for (uint32_t first = 0; first < count;) {
        if (!PV_RESERVE(tree->leaves, 1) || !reserve(&space)) {
            return false;
        }
        tree->chunks = space.chunks;
        const pv_item *items = tree->items + first;
        pv_branch leaf = {.bounds = items[0], .first = first, .count = 1};
        while (first + leaf.count < count && pv_item_kind_of(&items[leaf.count]) == pv_item_kind_of(items) &&
               fits_a_leaf(&space, items, leaf.count + 1)) {
            leaf.bounds.box = vbox_min(leaf.bounds.box, items[leaf.count++].box);
        }
        fits_a_leaf(&space, items, leaf.count);
        keep_leaf(&space, &leaf);
        tree->leaves.items[tree->leaves.count++] = leaf;
        first += leaf.count;
    }
    return true;
}

void pv_binary_tree_free(pv_binary_tree *tree)
{
    while (tree->chunks) {
        pv_branch_chunk *next = tree->chunks->next;
        free(tree->chunks);
        tree->chunks = next;
    }
    free(tree->items);
    free(tree->leaves.items);
}
