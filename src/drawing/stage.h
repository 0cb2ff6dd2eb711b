// What every part of a drawing looks things up in: the facets in view, as triangles on the page, in a tree.

#pragma once

#include "base/progress.h"
#include "geom/box_tree.h"
#include "geom/predicates.h"
#include "render/projector.h"
#include "scene/facets.h"

#include <pthread.h>
#include <stdatomic.h>

// A facet's plane on the page.
typedef struct {
    pv_slope slope;
    double error; // bounds the rounding of its nearness
    uint32_t facet;
    float facing; // the magnitude of pv_facing
} pv_layout;

// A facet in view, or one triangle of it where the page's border has cut it. Its corners turn from x towards y.
typedef struct {
    pv_vec2 corners[3];
    pv_layout layout;
} pv_sheet;

typedef struct pv_crowd pv_crowd;

typedef struct {
    const pv_scene *scene;
    pv_draw_options options;
    pv_projector view;
    pv_facets facets; // welded
    PV_ARRAY(pv_sheet) sheets;
    pv_box_tree tree; // of the sheets
    PV_ARRAY(pv_crowd) crowds;
    uint32_t *homes; // for each facet, the node of the greatest crowd that holds it, or PV_BRANCH. NULL without crowds
    bool *translucent; // for each material; NULL when none is
    double size;       // the page's longer side
    double hair;       // on the page, points within this of a line are on it

    pv_meter meter;
    pthread_t caller;   // the only thread that may use the meter
    double last_report; // by pv_seconds
    size_t budget;
    atomic_size_t spent;
    _Atomic(pv_status) failure;

    // For each facet, whether its polygon kept any of it. NULL when lines need even the facets that cannot be seen.
    atomic_bool *seen;
    atomic_uchar *averted; // for each facet, a pv_aversion. NULL when no polygons are to be hidden
} pv_stage;

// The caller has set `scene`, `options` and `meter`, and zeroed the rest. Free the stage whether or not it succeeds.
pv_status pv_stage_build(pv_stage *stage, const pv_frame *frame, pv_error *error);
void pv_stage_free(pv_stage *stage);

// Sets `polygon` to the facet's corners. False without memory.
bool pv_stage_corners(const pv_stage *stage, uint32_t facet, pv_clip_corners *polygon);

// Puts `polygon`, a part of the facet, on the page, turning from x towards y. It is left with no corners when it is
// out of view, culled or edge on. False without memory.
bool pv_stage_lay_out(const pv_stage *stage, uint32_t facet, pv_clip_corners *polygon, pv_layout *layout);

static inline bool pv_stage_is_translucent(const pv_stage *stage, uint32_t facet)
{
    return stage->translucent &&
           stage->translucent[pv_material_of(stage->scene, stage->facets.list.items[facet].primitive)];
}

// Whether seams and cracks go undrawn. A crease angle below half a degree asks for edges that they cannot be told from.
static inline bool pv_stage_mends_joints(const pv_stage *stage)
{
    return stage->options.crease == 0 || stage->options.crease >= 0.5;
}

static inline bool pv_stage_may_show(const pv_stage *stage, uint32_t facet)
{
    return !stage->seen || atomic_load_explicit(&stage->seen[facet], memory_order_relaxed);
}

// The line from one point of the page to another, with the side that x turns to towards y in front.
static inline pv_cut pv_stage_cut(const pv_stage *stage, pv_vec2 from, pv_vec2 to)
{
    pv_vec3 normal = pv_vec3_make(from.y - to.y, to.x - from.x, 0);
    return (pv_cut){
        {normal, normal.x * from.x + normal.y * from.y}, stage->hair * (fabs(normal.x) + fabs(normal.y)), 0};
}

static inline pv_vec3 pv_on_page(pv_vec2 point)
{
    return pv_vec3_make(point.x, point.y, 0);
}

static inline pv_vec3 pv_sheet_corner(const pv_sheet *sheet, int corner)
{
    pv_vec3 point = pv_on_page(sheet->corners[corner]);
    point.z = pv_slope_at(&sheet->layout.slope, point);
    return point;
}

static inline pv_slope pv_slope_between(pv_slope from, pv_slope to, double along)
{
    return (pv_slope){from.dx + along * (to.dx - from.dx), from.dy + along * (to.dy - from.dy),
                      from.base + along * (to.base - from.base)};
}

// Things closer than this in the local frame touch: float32's rounding and a little more, but never a distance that
// shows on the page. `nearness` is 1 in a parallel view.
static inline double pv_contact_distance(const pv_stage *stage, double nearness)
{
    double unseen = 0x1p-16 * stage->size * stage->view.pixel;
    return unseen < 0x1p-19 * nearness ? unseen / nearness : 0x1p-19;
}

// How much nearer than a point a sheet must be to hide it. A line that lies on a face is visible there, though the file
// has rounded them both.
static inline double pv_clearance(const pv_stage *stage, const pv_layout *layout, double nearness)
{
    double per_unit = stage->view.perspective ? nearness : 1;
    double room = pv_contact_distance(stage, per_unit) + 2 * pv_facet_thickness(&stage->facets, layout->facet);
    return layout->error + room * per_unit / layout->facing;
}

// The greatest anywhere on the sheet.
static inline double pv_sheet_clearance(const pv_stage *stage, const pv_sheet *sheet)
{
    pv_vec3 nearest =
        pv_vec3_max(pv_vec3_max(pv_sheet_corner(sheet, 0), pv_sheet_corner(sheet, 1)), pv_sheet_corner(sheet, 2));
    return pv_clearance(stage, &sheet->layout, nearest.z);
}

// Counts pieces against the budget, and now and then lets the caller cancel. False once either has stopped any thread.
bool pv_stage_spend(pv_stage *stage, size_t pieces);

// The same for a long loop, which calls it at every step.
static inline bool pv_stage_goes_on(pv_stage *stage, size_t step)
{
    return step % 256 != 255 || pv_stage_spend(stage, 0);
}

// Why work stopped: for want of memory, unless pv_stage_spend refused it.
pv_status pv_stage_fail(const pv_stage *stage, pv_error *error);

// Runs jobs on the stage's threads, with a whole budget, while progress goes on to `done`.
pv_status pv_stage_run(pv_stage *stage, size_t job_count, bool (*job)(void *context, size_t index), void *context,
                       double done, pv_error *error);
