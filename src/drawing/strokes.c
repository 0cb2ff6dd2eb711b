// From segments to what a pen draws. Within a layer, segments that meet are chained, going straightest at a junction.
// The pen then always moves to the nearest end of a chain that it has not drawn.
//
// Both steps search the same kind of pool: things with two ends, where end e belongs to thing e / 2.

#include "drawing/lines.h"

#define NO_END UINT32_MAX

typedef struct {
    PV_ARRAY(pv_vec3) ends;
    pv_box_tree tree;
    uint32_t *left;    // for each node, the ends below it that have not been taken
    uint32_t *leaf_of; // each end
} pool;

typedef struct {
    pv_stage *stage;
    pv_segments segments;          // of the layer
    PV_ARRAY(uint32_t) steps;      // chain after chain: the end by which each segment is entered
    PV_ARRAY(size_t) chain_starts; // and the end of the last
    pv_vec3 pen;
} plotter;

// ---- Pools

static pv_bounds box_of_end(const void *context, size_t index)
{
    pv_vec3 end = ((const pv_vec3 *)context)[index];
    end.z = 0;
    return (pv_bounds){end, end};
}

static bool fill_pool(pool *things)
{
    if (!pv_box_tree_build(&things->tree, things->ends.count, box_of_end, things->ends.items)) {
        return false;
    }
    things->left = calloc((size_t)things->tree.count + 1, sizeof *things->left);
    things->leaf_of = calloc(things->ends.count + 1, sizeof *things->leaf_of);
    if (!things->left || !things->leaf_of) {
        return false;
    }
    const pv_box_node *nodes = things->tree.nodes;
    for (uint32_t node = things->tree.count; node-- > 0;) {
        if (nodes[node].item != PV_BRANCH) {
            things->left[node] = 1;
            things->leaf_of[nodes[node].item] = node;
        }
        for (uint32_t child = node + 1; child < nodes[node].skip; child = nodes[child].skip) {
            things->left[node] += things->left[child];
        }
    }
    return true;
}

static void free_pool(pool *things)
{
    free(things->ends.items);
    free(things->tree.nodes);
    free(things->left);
    free(things->leaf_of);
}

// Takes both ends of the thing.
static void take(pool *things, uint32_t end)
{
    for (uint32_t side = 0; side < 2; side++) {
        uint32_t leaf = things->leaf_of[end ^ side];
        for (uint32_t node = 0; node <= leaf;) {
            bool holds = leaf < things->tree.nodes[node].skip;
            things->left[node] -= holds;
            node = holds ? node + 1 : things->tree.nodes[node].skip;
        }
    }
}

static double squared_distance(const pv_box_node *box, pv_vec3 point)
{
    double sum = 0;
    for (int axis = 0; axis < 2; axis++) {
        double below = box->low[axis] - point.at[axis];
        double above = point.at[axis] - box->high[axis];
        double apart = below > above ? below : above;
        sum += apart > 0 ? apart * apart : 0;
    }
    return sum;
}

typedef struct {
    double squared_distance;
    uint32_t end;
} nearest_end;

// As deep as the tree. The nearest child goes first, and usually rules out the rest.
static void find_nearest(const pool *things, uint32_t node, pv_vec3 point, nearest_end *best)
{
    const pv_box_node *nodes = things->tree.nodes;
    if (nodes[node].item != PV_BRANCH) {
        *best = (nearest_end){squared_distance(&nodes[node], point), nodes[node].item};
        return;
    }
    uint32_t first = 0;
    double least = best->squared_distance;
    for (uint32_t child = node + 1; child < nodes[node].skip; child = nodes[child].skip) {
        double distance = things->left[child] ? squared_distance(&nodes[child], point) : INFINITY;
        first = distance < least ? child : first;
        least = distance < least ? distance : least;
    }
    if (first == 0) {
        return;
    }
    find_nearest(things, first, point, best);
    for (uint32_t child = node + 1; child < nodes[node].skip; child = nodes[child].skip) {
        if (child != first && things->left[child] && squared_distance(&nodes[child], point) < best->squared_distance) {
            find_nearest(things, child, point, best);
        }
    }
}

// ---- Chaining

// The end at which the straightest segment goes on from `tip`, or NO_END. The caller's polylines stay apart.
static uint32_t find_sequel(const plotter *plot, const pool *things, uint32_t tip)
{
    enum { MOST_COMPARED = 16 };
    const pv_vec3 *ends = things->ends.items;
    const pv_segment *segment = &plot->segments.items[tip / 2];
    pv_vec3 heading = pv_sub(ends[tip], ends[tip ^ 1]);
    double reach = pv_line_tolerance(plot->stage);
    uint32_t best = NO_END;
    double best_advance = -INFINITY;
    for (uint32_t at = 0, compared = 0; at < things->tree.count && compared < MOST_COMPARED;) {
        const pv_box_node *node = &things->tree.nodes[at];
        bool near = things->left[at] && squared_distance(node, ends[tip]) <= reach * reach;
        at = near ? at + 1 : node->skip;
        if (!near || node->item == PV_BRANCH) {
            continue;
        }
        compared++;
        pv_vec3 onwards = pv_sub(ends[node->item ^ 1], ends[node->item]);
        double advance = (heading.x * onwards.x + heading.y * onwards.y) /
                         (pv_page_distance(ends[node->item ^ 1], ends[node->item]) + plot->stage->hair);
        if (advance > best_advance &&
            (segment->layer < PV_LAYER_LINES || plot->segments.items[node->item / 2].face == segment->face)) {
            best = node->item;
            best_advance = advance;
        }
    }
    return best;
}

static void extend_chain(plotter *plot, pool *things)
{
    for (uint32_t end; (end = find_sequel(plot, things, plot->steps.items[plot->steps.count - 1] ^ 1)) != NO_END;) {
        take(things, end);
        plot->steps.items[plot->steps.count++] = end;
    }
}

static void reverse_chain(uint32_t *steps, size_t count)
{
    for (size_t i = 0; i < (count + 1) / 2; i++) {
        uint32_t swapped = steps[i];
        steps[i] = steps[count - 1 - i] ^ 1;
        steps[count - 1 - i] = swapped ^ 1;
    }
}

static pv_vec3 point_at(const plotter *plot, uint32_t end)
{
    return plot->segments.items[end / 2].ends[end % 2];
}

static bool is_speck(const plotter *plot, size_t start)
{
    double length = 0;
    for (size_t i = start; i < plot->steps.count; i++) {
        length += pv_page_distance(point_at(plot, plot->steps.items[i]), point_at(plot, plot->steps.items[i] ^ 1));
    }
    return length < 4 * pv_line_tolerance(plot->stage);
}

static bool make_chains(plotter *plot)
{
    size_t count = plot->segments.count;
    pool things = {0};
    plot->steps.count = plot->chain_starts.count = 0;
    bool done = PV_RESERVE(things.ends, 2 * count) && PV_RESERVE(plot->steps, count) &&
                PV_RESERVE(plot->chain_starts, count + 1);
    for (uint32_t end = 0; done && end < 2 * count; end++) {
        things.ends.items[things.ends.count++] = point_at(plot, end);
    }
    done = done && fill_pool(&things) && PV_PUSH(plot->chain_starts, 0);
    for (uint32_t end = 0; done && end < 2 * count; end += 2) {
        done = pv_stage_goes_on(plot->stage, end / 2);
        if (!things.left[things.leaf_of[end]]) {
            continue;
        }
        size_t start = plot->steps.count;
        take(&things, end);
        plot->steps.items[plot->steps.count++] = end;
        extend_chain(plot, &things);
        reverse_chain(plot->steps.items + start, plot->steps.count - start);
        extend_chain(plot, &things);
        if (is_speck(plot, start)) {
            plot->steps.count = start;
        } else {
            plot->chain_starts.items[plot->chain_starts.count++] = plot->steps.count;
        }
    }
    free_pool(&things);
    return done;
}

// ---- Ordering

static double depth_of(const pv_stage *stage, pv_vec3 point)
{
    return (stage->view.perspective ? 1 / point.z : stage->view.slid - point.z) / stage->scene->scale;
}

static void add_point(pv_drawing *drawing, pv_vec3 point, int32_t face, double depth, double next_depth)
{
    size_t row = drawing->stroke_point_count++;
    drawing->stroke_points[2 * row] = point.x;
    drawing->stroke_points[2 * row + 1] = point.y;
    drawing->segment_faces[row] = face;
    drawing->segment_depths[2 * row] = depth;
    drawing->segment_depths[2 * row + 1] = next_depth;
}

static void add_stroke(plotter *plot, const uint32_t *steps, size_t count, pv_drawing *drawing)
{
    for (size_t i = 0; i < count; i++) {
        pv_vec3 from = point_at(plot, steps[i]);
        plot->pen = point_at(plot, steps[i] ^ 1);
        add_point(drawing, from, plot->segments.items[steps[i] / 2].face, depth_of(plot->stage, from),
                  depth_of(plot->stage, plot->pen));
    }
    add_point(drawing, plot->pen, -1, NAN, NAN);
    drawing->stroke_layers[drawing->stroke_count++] = (int32_t)plot->segments.items[0].layer;
    drawing->stroke_starts[drawing->stroke_count] = (int64_t)drawing->stroke_point_count;
}

static bool add_chains(plotter *plot, pv_drawing *drawing)
{
    const size_t *starts = plot->chain_starts.items;
    size_t count = plot->chain_starts.count - 1;
    pool things = {0};
    bool done = true;
    for (size_t chain = 0; done && chain < count; chain++) {
        done = PV_PUSH(things.ends, point_at(plot, plot->steps.items[starts[chain]])) &&
               PV_PUSH(things.ends, point_at(plot, plot->steps.items[starts[chain + 1] - 1] ^ 1));
    }
    done = done && fill_pool(&things);
    for (size_t drawn = 0; done && drawn < count; drawn++) {
        nearest_end best = {INFINITY, 0};
        find_nearest(&things, 0, plot->pen, &best);
        take(&things, best.end);
        uint32_t *steps = plot->steps.items + starts[best.end / 2];
        size_t length = starts[best.end / 2 + 1] - starts[best.end / 2];
        if (best.end % 2) {
            reverse_chain(steps, length);
        }
        add_stroke(plot, steps, length, drawing);
        done = pv_stage_goes_on(plot->stage, drawn);
    }
    free_pool(&things);
    return done;
}

bool pv_make_strokes(pv_stage *stage, const pv_segments *segments, pv_drawing *drawing)
{
    size_t most = segments->count + 1;
    drawing->stroke_layers = calloc(most, sizeof(int32_t));
    drawing->stroke_starts = calloc(most, sizeof(int64_t));
    drawing->stroke_points = calloc(2 * most, 2 * sizeof(double));
    drawing->segment_faces = calloc(2 * most, sizeof(int32_t));
    drawing->segment_depths = calloc(2 * most, 2 * sizeof(double));
    plotter plot = {.stage = stage};
    bool done = drawing->stroke_layers && drawing->stroke_starts && drawing->stroke_points && drawing->segment_faces &&
                drawing->segment_depths && PV_RESERVE(plot.segments, most);
    for (pv_layer layer = 0; done && layer < PV_LAYERS; layer++) {
        plot.segments.count = 0;
        for (size_t i = 0; i < segments->count; i++) {
            if (segments->items[i].layer == layer) {
                plot.segments.items[plot.segments.count++] = segments->items[i];
            }
        }
        done = plot.segments.count == 0 || (make_chains(&plot) && add_chains(&plot, drawing));
    }
    free(plot.segments.items);
    free(plot.steps.items);
    free(plot.chain_starts.items);
    return done;
}
