#include "bvh/split.h"

#include "base/parallel.h"
#include "bvh/weld.h"

enum {
    MAX_SAH_DEPTH = 64, // below it ranges are halved, which bounds the depth for any input
    ITEMS_PER_JOB = 16384,
    FETCHED_ITEMS = 256,
    ITEMS_PER_THREAD = 2048,                       // fewer do not repay its start
    LARGEST_CHUNK = (2 << 20) - 2 * PV_CACHE_LINE, // one huge page
    CHUNK_BYTES_PER_ITEM = 64,
};

// By pv_item_kind, relative to a step through a node.
static const float LEAF_COSTS[] = {1.3F, 2.0F, 1.3F};

// Memory for branches and welded leaves.
struct pv_branch_chunk {
    pv_branch_chunk *next;
    _Alignas(PV_BLOCK_ALIGN) char bytes[];
};

// A branch that is still to be split.
typedef struct {
    pv_branch *branch;
    int depth;
    float vertices_per_item; // of the last range above it that proved too much for a leaf, or 0
} pending;

typedef struct {
    _Alignas(PV_CACHE_LINE) const pv_scene *scene;
    pv_item *items;
    pv_branch_chunk *chunks;
    char *next_leaf, *last_branch; // the first chunk fills from both ends
    size_t chunk_size;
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

static workspace open_workspace(const pv_scene *scene, pv_item *items, int threads)
{
    size_t size = 4096 + (size_t)scene->primitive_count * CHUNK_BYTES_PER_ITEM / (size_t)threads;
    return (workspace){
        .scene = scene, .items = items, .chunk_size = size < LARGEST_CHUNK ? size / 16 * 16 : LARGEST_CHUNK};
}

// Makes sure of room for one leaf and two branches.
static bool reserve(workspace *space)
{
    if (space->chunks &&
        (size_t)(space->last_branch - space->next_leaf) >= sizeof(pv_triangle_leaf) + 2 * sizeof(pv_branch)) {
        return true;
    }
    pv_branch_chunk *chunk = pv_table_alloc(1, sizeof *chunk + space->chunk_size);
    if (chunk) {
        chunk->next = space->chunks;
        space->chunks = chunk;
        space->next_leaf = chunk->bytes;
        space->last_branch = chunk->bytes + space->chunk_size;
    }
    return chunk != NULL;
}

static pv_branch *start_branch(workspace *space, uint32_t first, uint32_t count)
{
    space->last_branch -= sizeof(pv_branch);
    pv_branch *branch = (pv_branch *)space->last_branch;
    branch->sides[0] = branch->sides[1] = NULL;
    branch->first = first;
    branch->count = count;
    return branch;
}

// How many places of a leaf the branch's items, all of one kind, would take: PV_LANES fit. Triangles that do are left
// welded in the workspace's next leaf.
static uint32_t try_leaf(const workspace *space, pv_branch *branch)
{
    const pv_item *items = space->items + branch->first;
    switch (pv_item_kind_of(items)) {
    case PV_ITEM_TRIANGLE:
        return branch->count > PV_LANES ? branch->count
                                        : pv_weld_triangles((pv_triangle_leaf *)space->next_leaf, &branch->cover,
                                                            space->scene, items, branch->count);
    case PV_ITEM_QUADRIC:
        return 2 * branch->count;
    default:
        return PV_LANES - 1 + branch->count;
    }
}

static void keep_leaf(workspace *space, pv_branch *leaf)
{
    const pv_item *items = space->items + leaf->first;
    leaf->kind = (uint8_t)pv_item_kind_of(items);
    leaf->leaves = 1;
    leaf->bounds = items[0];
    for (uint32_t i = 1; i < leaf->count; i++) {
        leaf->bounds.box = vbox_min(leaf->bounds.box, items[i].box);
    }
    if (leaf->kind == PV_ITEM_TRIANGLE) {
        leaf->welded = (const pv_triangle_leaf *)space->next_leaf;
        space->next_leaf += sizeof(pv_triangle_leaf);
    } else {
        leaf->cover = 0;
        for (uint32_t i = 0; i < leaf->count; i++) {
            leaf->cover += pv_item_area(items[i]) / 2;
        }
    }
    v_store(leaf->cost, v_set(pv_item_area(leaf->bounds) * LEAF_COSTS[leaf->kind]));
    memset(leaf->first_share, 0, sizeof leaf->first_share);
}

// Gives the range's branch two sides, still to be split themselves, or makes it a leaf. False without memory.
static bool split_once(workspace *space, const pending *range, pending sides[2])
{
    pv_branch *branch = range->branch;
    pv_item *items = space->items + branch->first;
    uint32_t count = branch->count;
    float vertices_per_item = range->vertices_per_item;
    if (!reserve(space)) {
        return false;
    }
    // A leaf holds one kind. Parting the kinds early keeps a few polygons from scattering the triangles among them.
    bool mixed = space->scene->polygon_count > 0 || space->scene->quadric_count > 0;
    uint32_t first_count = mixed && count <= 2 * PV_LANES ? pv_partition_by_kind(items, count) : count;
    // A part of a mesh seldom shares its vertices better than the whole does.
    if (first_count == count && count <= PV_LANES && vertices_per_item * (float)count <= PV_LANES + 1) {
        uint32_t places = try_leaf(space, branch);
        if (places <= PV_LANES) {
            keep_leaf(space, branch);
            return true;
        }
        vertices_per_item = (float)places / (float)count;
    }
    if (first_count == count && count <= PV_HALF && pv_item_kind_of(items) == PV_ITEM_POLYGON) {
        // A few polygons become siblings however they are split, so a search would be wasted on them.
        first_count = pv_partition_in_the_middle(items, count);
    } else if (first_count == count) {
        first_count = range->depth < MAX_SAH_DEPTH ? pv_partition_by_area(items, count) : 0;
    }
    if (first_count == 0 || first_count == count) {
        first_count = count > 2 * PV_LANES ? count / 2 / PV_LANES * PV_LANES : count / 2;
    }
    branch->sides[0] = start_branch(space, branch->first, first_count);
    branch->sides[1] = start_branch(space, branch->first + first_count, count - first_count);
    for (int side = 0; side < 2; side++) {
        sides[side] = (pending){branch->sides[side], range->depth + 1, vertices_per_item};
    }
    return true;
}

// ---- The best collapse

static void join_sides(pv_branch *branch)
{
    pv_branch *sides[2] = {branch->sides[0], branch->sides[1]};
    vquad apart = pv_item_key(sides[1]->bounds) - pv_item_key(sides[0]->bounds);
    branch->axis = (uint8_t)pv_dominant_axis(pv_vec3_make(apart[0], apart[1], apart[2]));
    bool reversed = apart[branch->axis] < 0;
    branch->sides[0] = sides[reversed];
    branch->sides[1] = sides[!reversed];
    branch->bounds.box = vbox_min(sides[0]->bounds.box, sides[1]->bounds.box);
    branch->cover = sides[0]->cover + sides[1]->cover;
}

// Lane i works out the best use of i + 1 children.
static void price_branch(pv_branch *branch)
{
    join_sides(branch);
    const pv_branch *first = branch->sides[0];
    const pv_branch *second = branch->sides[1];
    vfloat second_costs = v_load(second->cost);
    vfloat best = v_set(INFINITY);
    vint best_share = vi_set(0);
    // More places than it has leaves do a side no good, so `rest` reads the same cost for any number beyond that.
    int most = first->leaves < PV_LANES - 1 ? (int)first->leaves : PV_LANES - 1;
    branch->leaves = first->leaves + second->leaves;
    for (int share = 1; share <= most; share++) {
        vint rest = vi_lane_numbers() - share;
        vfloat cost = first->cost[share - 1] + v_permute(second_costs, rest);
        // On a tie the evener share wins, or boxes without area would make a list of the tree.
        vmask better =
            vi_less(vi_set(-1), rest) & (v_less(cost, best) | (v_equal(cost, best) & vi_less(vi_set(share - 2), rest)));
        best = v_select(better, cost, best);
        best_share = vi_select(better, vi_set(share), best_share);
    }
    vfloat as_node = v_set(pv_item_area(branch->bounds) + best[PV_LANES - 1]);
    branch->first_share[0] = (uint8_t)best_share[PV_LANES - 1];
    best_share = vi_select(v_less(as_node, best), vi_set(0), best_share);
    v_store(branch->cost, v_min(as_node, best));
    for (int lane = 0; lane < PV_LANES; lane++) {
        branch->first_share[lane + 1] = (uint8_t)best_share[lane];
    }
}

// Fetches the vertices that the welds below will want, all at once.
static void fetch_vertices(const workspace *space, const pv_branch *branch)
{
    const pv_scene *scene = space->scene;
    const pv_item *items = space->items + branch->first;
    for (uint32_t i = 0; i < branch->count; i++) {
        pv_prefetch(&scene->primitives[pv_item_primitive(&items[i])]);
    }
    for (uint32_t i = 0; i < branch->count; i++) {
        for (int corner = 0; corner < 3 && pv_item_kind_of(&items[i]) == PV_ITEM_TRIANGLE; corner++) {
            pv_prefetch(&scene->vertices[scene->primitives[pv_item_primitive(&items[i])].vertex[corner]]);
        }
    }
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
        return true;
    }
    for (int side = 0; side < 2; side++) {
        if (range->branch->count > FETCHED_ITEMS && sides[side].branch->count <= FETCHED_ITEMS) {
            fetch_vertices(space, sides[side].branch);
        }
        if (!split_fully(space, &sides[side])) {
            return false;
        }
    }
    price_branch(range->branch);
    return true;
}

// ---- Sharing the work: large ranges are split a level at a time, and then each small one is a job

typedef struct {
    workspace *spaces;                     // one a worker
    PV_ARRAY(pending) large, sides, small; // two sides for each large range
} shared_work;

static bool split_large(void *context, size_t index, int worker)
{
    const shared_work *work = context;
    return split_once(&work->spaces[worker], &work->large.items[index], &work->sides.items[2 * index]);
}

static bool split_small(void *context, size_t index, int worker)
{
    const shared_work *work = context;
    return split_fully(&work->spaces[worker], &work->small.items[index]);
}

static void price_large_branches(pv_branch *branch, uint32_t job_items)
{
    if (branch->count > job_items && branch->sides[0]) {
        price_large_branches(branch->sides[0], job_items);
        price_large_branches(branch->sides[1], job_items);
        price_branch(branch);
    }
}

static bool split_in_levels(workspace *spaces, int threads, pv_branch *root)
{
    uint32_t job_items = threads == 1 ? root->count : root->count / (8 * (uint32_t)threads) + 2 * PV_LANES;
    // A level is one quick pass over the items.
    int level_threads = pv_thread_count(threads, root->count / (4 * ITEMS_PER_JOB));
    shared_work work = {.spaces = spaces};
    bool done = PV_PUSH(work.sides, (pending){.branch = root});
    while (done && work.sides.count > 0) {
        work.large.count = 0;
        for (const pending *side = work.sides.items; done && side < work.sides.items + work.sides.count; side++) {
            done = side->branch->count > job_items ? PV_PUSH(work.large, *side) : PV_PUSH(work.small, *side);
        }
        work.sides.count = 0;
        done = done && PV_RESERVE(work.sides, 2 * work.large.count) &&
               pv_parallel_for(level_threads, work.large.count, split_large, &work);
        work.sides.count = 2 * work.large.count;
    }
    done = done && pv_parallel_for(threads, work.small.count, split_small, &work);
    if (done) {
        price_large_branches(root, job_items);
    }
    free(work.large.items);
    free(work.sides.items);
    free(work.small.items);
    return done;
}

bool pv_binary_tree_build(pv_binary_tree *tree, const pv_scene *scene, int threads)
{
    uint32_t count = scene->primitive_count;
    threads = pv_thread_count(threads, count / ITEMS_PER_THREAD);
    *tree = (pv_binary_tree){.items = pv_table_alloc(count, sizeof *tree->items)};
    workspace *spaces = pv_table_alloc((size_t)threads, sizeof *spaces);
    bool done = tree->items && spaces;
    if (done && count > 0) {
        for (int i = 0; i < threads; i++) {
            spaces[i] = open_workspace(scene, tree->items, threads);
        }
        pv_parallel_for(threads, (count + ITEMS_PER_JOB - 1) / ITEMS_PER_JOB, make_items, spaces);
        done = reserve(spaces);
        if (done) {
            tree->root = start_branch(spaces, 0, count);
            done = split_in_levels(spaces, threads, tree->root);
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
    workspace space = open_workspace(scene, tree->items, 1);
    for (uint32_t first = 0; first < count;) {
        if (!PV_RESERVE(tree->leaves, 1) || !reserve(&space)) {
            return false;
        }
        tree->chunks = space.chunks;
        const pv_item *items = tree->items + first;
        pv_branch leaf = {.first = first, .count = 1};
        for (pv_branch longer = leaf;
             first + leaf.count < count && pv_item_kind_of(&items[leaf.count]) == pv_item_kind_of(items);
             leaf.count++) {
            longer.count = leaf.count + 1;
            if (try_leaf(&space, &longer) > PV_LANES) {
                break;
            }
        }
        try_leaf(&space, &leaf);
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
