// The scan-line algorithm as a visibility method, with a band's scan lines taken together. Each thread sweeps down the
// sorted surface table with an active table of its own, sorts that on x, and sweeps along the band a tile at a time.

#include "render/scanline/draw.h"

#define NOWHERE UINT32_MAX

typedef struct {
    const pv_survey *survey;
    pv_tile *tile;
    uint32_t band, column;   // where the sweeps stand, in bands and tiles
    uint32_t *next_in_parts; // the first surface of each part that is yet to be admitted
    uint32_t next_in_band;   // likewise, in `by_x`
    pv_surface_table in_band, by_x, in_tile;
    uint32_t *counts, *triangles; // scratch space
    int32_t *edges;               // likewise
    void *batches;                // likewise
    pv_keyed_list quadrics;       // likewise
} scanner;

static void end_scanline(void *survey)
{
    pv_survey_free(survey);
    free(survey);
}

static void *begin_scanline(const pv_frame *frame)
{
    pv_survey *survey = calloc(1, sizeof *survey);
    if (survey && !pv_survey_scene(survey, frame)) {
        end_scanline(survey);
        return NULL;
    }
    return survey;
}

static void destroy_scanner(void *data)
{
    scanner *scan = data;
    void *const blocks[] = {scan->tile,    scan->next_in_parts, scan->in_band.entries, scan->by_x.entries,
                            scan->counts,  scan->triangles,     scan->in_tile.entries, scan->edges,
                            scan->batches, scan->quadrics.items};
    for (size_t i = 0; i < PV_LENGTH(blocks); i++) {
        free(blocks[i]);
    }
    free(scan);
}

static void *allocate(size_t count, size_t size, bool *failed)
{
    void *memory = malloc((count + PV_LANES) * size);
    *failed |= !memory;
    return memory;
}

// The tables have room for every surface, but only the pages that the busiest band needs are ever touched.
static void *create_scanner(const void *shared)
{
    const pv_survey *survey = shared;
    scanner *scan = malloc(sizeof *scan);
    if (!scan) {
        return NULL;
    }
    *scan = (scanner){.survey = survey, .tile = pv_tile_create(&survey->tiling), .band = NOWHERE};
    scan->batches = pv_table_alloc(PV_TRIANGLE_SCRATCH, 1);
    bool failed = !scan->tile || !scan->batches;
    scan->next_in_parts = allocate(survey->part_count, sizeof(uint32_t), &failed);
    scan->in_band.entries = allocate(survey->surface_count, sizeof(pv_surface_entry), &failed);
    scan->by_x.entries = allocate(survey->surface_count, sizeof(pv_surface_entry), &failed);
    scan->in_tile.entries = allocate(survey->surface_count, sizeof(pv_surface_entry), &failed);
    scan->counts = allocate(survey->place_count[PV_ALONG], sizeof(uint32_t), &failed);
    scan->triangles = allocate(survey->surface_count, sizeof(uint32_t), &failed);
    scan->edges = allocate(survey->longest_ring, 4 * sizeof(int32_t), &failed);
    scan->quadrics.capacity = 2 * (size_t)survey->tiling.frame->scene->quadric_count;
    scan->quadrics.items = allocate(scan->quadrics.capacity, sizeof(pv_keyed), &failed);
    if (failed) {
        destroy_scanner(scan);
        return NULL;
    }
    return scan;
}

static void sweep_down_to(scanner *scan, uint32_t band)
{
    const pv_survey *survey = scan->survey;
    if (band < scan->band) {
        memset(scan->next_in_parts, 0, survey->part_count * sizeof *scan->next_in_parts);
        scan->in_band.count = 0;
    }
    pv_retire_surfaces(&scan->in_band, PV_DOWN, band);
    for (uint32_t part = 0; part < survey->part_count; part++) {
        pv_admit_surfaces(&scan->in_band, &survey->parts[part].sorted, &scan->next_in_parts[part], PV_DOWN, band);
    }
    pv_sort_surfaces(&scan->by_x, &scan->in_band, PV_ALONG, survey->first_place[PV_ALONG],
                     survey->place_count[PV_ALONG], scan->counts);
    scan->band = band;
    scan->column = NOWHERE;
}

static void sweep_along_to(scanner *scan, uint32_t column)
{
    if (column < scan->column) {
        scan->next_in_band = scan->in_tile.count = 0;
    }
    pv_retire_surfaces(&scan->in_tile, PV_ALONG, column);
    pv_admit_surfaces(&scan->in_tile, &scan->by_x, &scan->next_in_band, PV_ALONG, column);
    scan->column = column;
}

// Spheres and cones wait, to be drawn in order.
static void take_shape(scanner *scan, uint32_t number)
{
    const pv_shape_list *list = &scan->survey->parts[number / PV_PART_PRIMITIVES].shapes;
    const pv_screen_shape *shape = pv_shape_at(scan->survey, number);
    if (shape->ring_count) {
        pv_draw_outline(scan->tile, list, shape, scan->edges);
    } else {
        scan->quadrics.items[scan->quadrics.count++].value = number;
    }
}

static void draw_tile(scanner *scan)
{
    scan->tile->x = (int32_t)scan->column * PV_TILE_COLUMNS;
    scan->tile->y = (int32_t)scan->band * PV_BAND_ROWS;
    scan->tile->is_blank = true;
    scan->quadrics.count = 0;
    uint32_t *triangles = scan->triangles;
    const pv_surface_entry *end = scan->in_tile.entries + scan->in_tile.count;
    for (const pv_surface_entry *entry = scan->in_tile.entries; entry < end; entry++) {
        if (entry->item & PV_SHAPE_FLAG) {
            take_shape(scan, entry->item & ~PV_SHAPE_FLAG);
        } else {
            *triangles++ = entry->item;
        }
    }
    pv_draw_triangles(scan->tile, scan->survey, scan->triangles, (uint32_t)(triangles - scan->triangles),
                      scan->batches);
    pv_draw_quadrics(scan->tile, scan->survey, &scan->quadrics);
}

static void draw_band(void *data, const pv_band *band, int32_t x0, int32_t x1, pv_render_stats *stats)
{
    (void)stats;
    scanner *scan = data;
    const pv_rectangle *region = &scan->survey->tiling.frame->region;
    uint32_t index = (uint32_t)(region->y + band->y) / PV_BAND_ROWS;
    if (index != scan->band) {
        sweep_down_to(scan, index);
    }
    for (int32_t column = (region->x + x0) / PV_TILE_COLUMNS; column * PV_TILE_COLUMNS < region->x + x1; column++) {
        sweep_along_to(scan, (uint32_t)column);
        draw_tile(scan);
        pv_tile_resolve(scan->tile, band, x0, x1);
    }
}

const pv_method_table PV_ISA_NAME(pv_scanline) = {begin_scanline, end_scanline, create_scanner, destroy_scanner,
                                                  draw_band};
