// Lists that wait to become subtrees lie on one stack, and their corners on another, so memory follows the fragments
// that exist and no depth of tree can overflow anything. Dividing a list keeps its order, which is by facet.

#include "base/error.h"
#include "bsp/choose.h"

enum { FRAGMENTS_A_FACET = 8, SPARE_FRAGMENTS = 1000000, MOST_FRAGMENTS = 1 << 29, WORK_A_REPORT = 1 << 17 };
enum { MOST_IN_A_NODE = 64 };

// A list, from `first` to the top of the stack, and where its subtree is to hang.
typedef struct {
    size_t first, first_corner;
    uint32_t parent, depth;
    int side;
} waiting_list;

typedef struct {
    PV_ARRAY(pv_fragment) list;
    pv_clip_corners corners;
} pile;

typedef struct {
    pv_bsp_tree *tree;
    const pv_bsp_recipe *recipe;
    pv_plane *planes; // one a facet
    PV_ARRAY(waiting_list) waiting;
    pile stack, sides[2];
} builder;

// Without a cut, the whole fragment.
static bool pile_add(pile *to, const pile *from, pv_fragment fragment, const pv_cut *cut)
{
    size_t first = to->corners.count;
    if (cut) {
        fragment.count = pv_clip_append(&to->corners, &from->corners, fragment.first, fragment.count, *cut);
    } else if (PV_RESERVE(to->corners, fragment.count)) {
        for (uint32_t i = 0; i < fragment.count; i++) {
            to->corners.items[first + i] = from->corners.items[fragment.first + i];
        }
        to->corners.count += fragment.count;
    }
    return to->corners.count > first &&
           PV_PUSH(to->list, (pv_fragment){fragment.facet, (uint32_t)first, fragment.count});
}

static bool settle(builder *build, pv_fragment fragment)
{
    pv_bsp_tree *tree = build->tree;
    if (!PV_RESERVE(tree->corners, fragment.count) ||
        !PV_PUSH(tree->fragments, (pv_fragment){fragment.facet, (uint32_t)tree->corners.count, fragment.count})) {
        return false;
    }
    for (uint32_t i = 0; i < fragment.count; i++) {
        tree->corners.items[tree->corners.count++] = build->stack.corners.items[fragment.first + i].at;
    }
    return true;
}

static bool divide(builder *build, const pv_bsp_cell *cell, pv_divider divider)
{
    pv_cut cut = {divider.plane, PV_BSP_TOLERANCE, 0};
    pv_cut reversed = pv_cut_reversed(cut);
    bool done = true;
    for (size_t i = 0; done && i < cell->count; i++) {
        pv_fragment fragment = cell->list[i];
        pv_side side =
            i == divider.owner ? PV_SIDE_ON : pv_side_of(cell->corners + fragment.first, fragment.count, &cut);
        if (side == PV_SIDE_ON) {
            done = settle(build, fragment);
        } else if (side == PV_SIDE_BOTH) {
            done = pile_add(&build->sides[PV_BSP_FRONT], &build->stack, fragment, &cut) &&
                   pile_add(&build->sides[PV_BSP_BACK], &build->stack, fragment, &reversed);
        } else {
            done = pile_add(&build->sides[side == PV_SIDE_FRONT], &build->stack, fragment, NULL);
        }
    }
    return done;
}

// Moves one side of a divided list to the stack.
static bool put_aside(builder *build, waiting_list list)
{
    pile *stack = &build->stack;
    pile *side = &build->sides[list.side];
    list.first = stack->list.count;
    list.first_corner = stack->corners.count;
    if (side->list.count == 0) {
        return true;
    }
    if (!PV_RESERVE(stack->list, side->list.count) ||
        !PV_APPEND(stack->corners, side->corners.items, side->corners.count) || !PV_PUSH(build->waiting, list)) {
        return false;
    }
    for (size_t i = 0; i < side->list.count; i++) {
        side->list.items[i].first += (uint32_t)list.first_corner;
        stack->list.items[stack->list.count++] = side->list.items[i];
    }
    side->list.count = side->corners.count = 0;
    return true;
}

static pv_divider choose(const builder *build, const pv_bsp_cell *cell)
{
    if (!build->recipe->choose) {
        return pv_bsp_choose(cell);
    }
    size_t owner = build->recipe->choose(build->recipe->context, cell->list, cell->count);
    return (pv_divider){cell->planes[cell->list[owner].facet], owner};
}

// Hangs a node where `*place` says, and moves that place to the node's back.
static bool hang(pv_bsp_tree *tree, waiting_list *place, pv_plane plane, uint32_t first, uint32_t count)
{
    pv_bounds bounds = pv_bounds_empty();
    for (uint32_t i = first; i < first + count; i++) {
        for (uint32_t corner = 0; corner < tree->fragments.items[i].count; corner++) {
            pv_bounds_add(&bounds, tree->corners.items[tree->fragments.items[i].first + corner]);
        }
    }
    pv_bsp_node node = {
        plane, count ? pv_box_around(bounds) : PV_NO_BOX, {PV_BSP_NONE, PV_BSP_NONE}, place->parent, first, count};
    if (place->parent != PV_BSP_NONE) {
        tree->nodes.items[place->parent].children[place->side] = (uint32_t)tree->nodes.count;
    }
    tree->depth = place->depth > tree->depth ? place->depth : tree->depth;
    *place = (waiting_list){.parent = (uint32_t)tree->nodes.count, .depth = place->depth + 1, .side = PV_BSP_BACK};
    return PV_PUSH(tree->nodes, node);
}

static waiting_list front_of(waiting_list back)
{
    back.side = PV_BSP_FRONT;
    return back;
}

// Many fragments in one plane are halved again and again, for the sake of the boxes. Every eye is behind a plane with
// no normal, so the lower facets, which go behind it, stay the nearer.
static bool hang_coplanar(pv_bsp_tree *tree, waiting_list place, uint32_t first, uint32_t count)
{
    if (count <= MOST_IN_A_NODE) {
        return hang(tree, &place, (pv_plane){0}, first, count);
    }
    return hang(tree, &place, (pv_plane){0}, first, 0) && hang_coplanar(tree, place, first, count / 2) &&
           hang_coplanar(tree, front_of(place), first + count / 2, count - count / 2);
}

static bool add_node(builder *build, waiting_list place)
{
    pv_bsp_tree *tree = build->tree;
    pile *stack = &build->stack;
    pv_bsp_cell cell = {stack->list.items + place.first, stack->list.count - place.first, stack->corners.items,
                        build->planes};
    pv_divider divider = choose(build, &cell);
    uint32_t first = (uint32_t)tree->fragments.count;
    if (!divide(build, &cell, divider)) {
        return false;
    }
    stack->list.count = place.first;
    stack->corners.count = place.first_corner;
    uint32_t count = (uint32_t)tree->fragments.count - first;
    bool crowded = count > MOST_IN_A_NODE;
    if (!hang(tree, &place, divider.plane, first, crowded ? 0 : count) || !put_aside(build, front_of(place))) {
        return false;
    }
    // A second node with the same plane puts them between the two sides.
    if (crowded &&
        !(hang(tree, &place, divider.plane, first, 0) && hang_coplanar(tree, front_of(place), first, count))) {
        return false;
    }
    return put_aside(build, place);
}

static bool list_facets(builder *build)
{
    const pv_bsp_recipe *recipe = build->recipe;
    const pv_facets *facets = recipe->facets;
    pile *stack = &build->stack;
    build->planes = pv_table_alloc(facets->list.count, sizeof *build->planes);
    if (!build->planes) {
        return false;
    }
    for (uint32_t facet = 0; facet < facets->list.count; facet++) {
        if (recipe->includes && !recipe->includes(recipe->context, facet)) {
            continue;
        }
        bool flat = pv_facet_thickness(facets, facet) < PV_BSP_TOLERANCE / 4;
        build->planes[facet] = flat ? pv_facet_plane(facets, facet) : pv_facet_own_plane(facets, facet);
        if (pv_sum_norm(build->planes[facet].normal) == 0) {
            continue;
        }
        if (!PV_PUSH(stack->list, (pv_fragment){facet, (uint32_t)stack->corners.count, 3}) ||
            !PV_RESERVE(stack->corners, 3)) {
            return false;
        }
        for (int i = 0; i < 3; i++) {
            stack->corners.items[stack->corners.count++] = (pv_clip_corner){pv_facet_corner(facets, facet, i), 0};
        }
    }
    return stack->list.count == 0 || PV_PUSH(build->waiting, (waiting_list){.parent = PV_BSP_NONE, .depth = 1});
}

static pv_status grow(builder *build, pv_error *error)
{
    const pv_bsp_recipe *recipe = build->recipe;
    pv_bsp_tree *tree = build->tree;
    size_t facet_count = build->stack.list.count;
    size_t budget = recipe->max_fragments ? recipe->max_fragments : FRAGMENTS_A_FACET * facet_count + SPARE_FRAGMENTS;
    budget = budget < MOST_FRAGMENTS ? budget : MOST_FRAGMENTS;
    double start = recipe->meter->done;
    for (size_t work = 0; build->waiting.count > 0;) {
        waiting_list list = build->waiting.items[--build->waiting.count];
        work += build->stack.list.count - list.first;
        if (!add_node(build, list)) {
            return pv_fail_memory(error);
        }
        if (tree->fragments.count + build->stack.list.count > budget ||
            tree->corners.count + build->stack.corners.count > INT32_MAX) {
            return pv_fail(error, PV_ERROR_LIMIT,
                           "the faces cut each other into more than %zu fragments, the BSP tree's budget", budget);
        }
        if (work > WORK_A_REPORT) {
            work = 0;
            double share = fmax(1 - (double)build->stack.list.count / (double)facet_count, 0);
            if (!pv_meter_report(recipe->meter, fmax(start + (recipe->done - start) * share, recipe->meter->done))) {
                return pv_fail_cancelled(error);
            }
        }
    }
    // Children come after their parents.
    for (size_t i = tree->nodes.count; i-- > 1;) {
        pv_box_join(&tree->nodes.items[tree->nodes.items[i].parent].box, &tree->nodes.items[i].box);
    }
    return PV_OK;
}

pv_status pv_bsp_build(pv_bsp_tree *tree, const pv_bsp_recipe *recipe, pv_error *error)
{
    *tree = (pv_bsp_tree){0};
    builder build = {.tree = tree, .recipe = recipe};
    pv_status status = list_facets(&build) ? grow(&build, error) : pv_fail_memory(error);
    const pile piles[] = {build.stack, build.sides[0], build.sides[1]};
    for (size_t i = 0; i < PV_LENGTH(piles); i++) {
        free(piles[i].list.items);
        free(piles[i].corners.items);
    }
    free(build.waiting.items);
    free(build.planes);
    return status;
}

void pv_bsp_tree_free(pv_bsp_tree *tree)
{
    free(tree->nodes.items);
    free(tree->fragments.items);
    free(tree->corners.items);
}
