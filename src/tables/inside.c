// Points from a table, through regions or a closed surface, into a copy of the table with more columns.

#include "base/error.h"
#include "base/shortest.h"
#include "tables/writer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const pv_layout MAP_POINTS = {
    .summary = "x y",
    .field_count = 2,
    .required = 2,
    .most_unnamed = 2,
    .allows_gaps = true,
    .fields = {{"x|lon|lng|long|longitude|decimallongitude|easting|pointx|px|xcoord", NAN},
               {"y|lat|latitude|decimallatitude|northing|pointy|py|ycoord", NAN}},
};

static const pv_layout SPACE_POINTS = {
    .summary = "x y z",
    .field_count = 3,
    .required = 3,
    .most_unnamed = 3,
    .allows_gaps = true,
    .fields = {{"x|easting|pointx|px|xcoord", NAN},
               {"y|northing|pointy|py|ycoord", NAN},
               {"z|height|elevation|altitude|pointz|pz|zcoord", NAN}},
};

typedef struct {
    const pv_regions *regions; // or else
    const pv_scene *scene;
    pv_inside_options options;
    pv_meter meter;
    pv_table table;
    pv_table_writer writer;
    int32_t *found;
    pv_text label_text;
    pv_span *labels; // one for outside, then one for each region
} sorter;

// ---- The property

static bool find_property(const pv_regions *regions, size_t region, const char *name, pv_property *property)
{
    for (size_t i = 0; pv_regions_property(regions, region, i, property); i++) {
        if (strcmp(property->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static pv_status check_property(const pv_regions *regions, const char *name, pv_error *error)
{
    pv_property property;
    char known[400] = "none";
    size_t length = 0;
    for (size_t region = 0; region < pv_regions_count(regions); region++) {
        if (find_property(regions, region, name, &property)) {
            return PV_OK;
        }
    }
    for (size_t i = 0; length < sizeof known && pv_regions_property(regions, 0, i, &property); i++) {
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s", i ? ", " : "", property.name);
    }
    return pv_fail(error, PV_ERROR_FORMAT, "no feature has the property \"%s\"; the first has %s", name, known);
}

// A number takes the table's decimal mark, so that a spreadsheet reads both alike.
static bool append_label(sorter *sort, const pv_property *property)
{
    char delimiter = sort->writer.delimiter;
    const char *value =
        property && (property->is_string || strcmp(property->value, "null") != 0) ? property->value : "";
    bool is_number = property && !property->is_string && *value && strchr("-0123456789", *value);
    size_t start = sort->label_text.count;
    if (!pv_text_append_cell(&sort->label_text, value, is_number, delimiter)) {
        return false;
    }
    char *point = memchr(sort->label_text.items + start, '.', sort->label_text.count - start);
    const pv_number_style *style = &sort->table.csv.style;
    if (is_number && point && delimiter != ',' && (style->given == PV_DECIMAL_COMMA || style->comma.is_decimal)) {
        *point = ',';
    }
    return pv_text_append(&sort->label_text, "", 1);
}

static bool make_labels(sorter *sort)
{
    size_t count = pv_regions_count(sort->regions) + 1;
    sort->labels = malloc(count * sizeof *sort->labels);
    bool fits = sort->labels && append_label(sort, NULL);
    for (size_t region = 0; fits && region + 1 < count; region++) {
        pv_property property;
        fits = append_label(sort,
                            find_property(sort->regions, region, sort->options.property, &property) ? &property : NULL);
    }
    const char *at = sort->label_text.items;
    size_t longest = 0;
    for (size_t i = 0; fits && i < count; at = sort->labels[i++].end + 1) {
        size_t length = strlen(at);
        sort->labels[i] = (pv_span){at, at + length};
        longest = length > longest ? length : longest;
    }
    sort->writer.labels = fits ? sort->labels + 1 : NULL;
    sort->writer.longest_row += longest;
    return fits;
}

// ---- The header

// A name that the table has already gets a number, so that programs can tell the two columns apart.
static bool append_new_name(const sorter *sort, pv_text *header, const char *name, const char *also_taken)
{
    size_t size = strlen(name) + PV_SHORTEST_ROOM;
    char *unique = malloc(size);
    if (!unique) {
        return false;
    }
    snprintf(unique, size, "%s", name);
    for (int number = 2; number < 100 && (pv_csv_has_column(&sort->table.csv, unique) || !strcmp(unique, also_taken));
         number++) {
        snprintf(unique, size, "%s_%d", name, number);
    }
    char delimiter = sort->writer.delimiter;
    bool fits = pv_text_append(header, &delimiter, 1) && pv_text_append_cell(header, unique, false, delimiter);
    free(unique);
    return fits;
}

static bool append_made_up_names(const sorter *sort, pv_text *header)
{
    const pv_table *table = &sort->table;
    size_t count = table->is_npy ? (size_t)table->layout->field_count : table->column_count;
    bool fits = true;
    for (size_t column = 0; fits && column < count; column++) {
        char numbered[PV_SHORTEST_ROOM];
        pv_span name = {numbered, numbered + snprintf(numbered, sizeof numbered, "column%zu", column + 1)};
        for (int field = 0; field < table->layout->field_count; field++) {
            bool is_here = (table->is_npy ? field : table->columns[field]) == (int64_t)column;
            name = is_here ? pv_field_name(&table->layout->fields[field]) : name;
        }
        fits = pv_text_append(header, &sort->writer.delimiter, column > 0) &&
               pv_text_append(header, name.start, pv_span_length(name));
    }
    return fits;
}

static pv_status write_header(sorter *sort, pv_error *error)
{
    const pv_csv *csv = &sort->table.csv;
    if (sort->writer.is_npy) {
        return pv_writer_begin_npy(&sort->writer, sort->regions ? PV_AS_INT32 : PV_AS_BOOL, sort->table.shape, 1,
                                   error);
    }
    if (!sort->table.is_npy) {
        sort->writer.delimiter = csv->scanner.delimiter;
        sort->writer.longest_row = sort->table.column_count;
    }
    const char *added = sort->regions ? "region" : "inside";
    pv_text header = {0};
    bool fits = pv_text_append(&header, "\xef\xbb\xbf", csv->has_byte_order_mark ? 3 : 0) &&
                (csv->header.start ? pv_text_append(&header, csv->header.start, pv_span_length(csv->header))
                                   : append_made_up_names(sort, &header)) &&
                append_new_name(sort, &header, added, "") &&
                (!sort->options.property || append_new_name(sort, &header, sort->options.property, added)) &&
                pv_text_append(&header, "\n", 1);
    pv_status status =
        fits ? pv_output_write(&sort->writer.file, header.items, header.count, error) : pv_fail_memory(error);
    free(header.items);
    return status;
}

// ---- The rows

static pv_status sort_batch(sorter *sort, pv_error *error)
{
    const pv_table *table = &sort->table;
    const pv_query_options *query = &sort->options.query;
    pv_reals points = pv_table_field(table, 0);
    pv_status status = sort->regions
                           ? pv_regions_locate(sort->regions, &points, table->count,
                                               &(pv_point_options){query->threads, query->progress}, sort->found, error)
                           : pv_contains(sort->scene, &points, table->count, query, (bool *)sort->found, error);
    if (status != PV_OK) {
        return status;
    }
    pv_results results = {.count = table->count, .kept = table->csv.rows};
    for (int i = 0; table->is_npy && !sort->writer.is_npy && i < table->layout->field_count; i++) {
        results.columns[results.column_count++] = pv_real_column(points, i);
    }
    results.columns[results.column_count++] = sort->regions ? (pv_column){PV_AS_INT32, sort->found, sizeof(int32_t)}
                                                            : (pv_column){PV_AS_BOOL, sort->found, sizeof(bool)};
    if (sort->options.property) {
        if (!sort->labels && !make_labels(sort)) {
            return pv_fail_memory(error);
        }
        results.columns[results.column_count++] = (pv_column){PV_AS_LABEL, sort->found, sizeof(int32_t)};
    }
    return pv_writer_add(&sort->writer, &results, error);
}

static pv_status sort_rows(sorter *sort, const pv_table_files *files, pv_error *error)
{
    if (sort->options.property && sort->writer.is_npy) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "a property can be written only to CSV");
    }
    sort->found = malloc(PV_BATCH_ROWS * sizeof *sort->found);
    if (!sort->found) {
        return pv_fail_memory(error);
    }
    pv_status status = pv_table_open(&sort->table, files, sort->regions ? &MAP_POINTS : &SPACE_POINTS,
                                     sort->options.query.threads, &sort->meter, error);
    status = status ? status : write_header(sort, error);
    while (status == PV_OK && (status = pv_table_next(&sort->table, error)) == PV_OK && sort->table.count > 0) {
        status = sort_batch(sort, error);
    }
    return status;
}

static pv_status check_shapes(const sorter *sort, pv_error *error)
{
    const char *property = sort->options.property;
    if (sort->regions) {
        return property ? check_property(sort->regions, property, error) : PV_OK;
    }
    return property ? pv_fail(error, PV_ERROR_ARGUMENT, "a mesh has no properties; they come from GeoJSON")
                    : pv_contains(sort->scene, &(pv_reals){0}, 0, &sort->options.query, NULL, error);
}

static pv_status sort_table(sorter *sort, const pv_table_files *files, const pv_inside_options *options,
                            pv_inside_stats *stats, pv_error *error)
{
    if (!files || (!sort->regions && !sort->scene)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "the shapes or files are NULL");
    }
    sort->options = options ? *options : (pv_inside_options){0};
    sort->meter.progress = sort->options.query.progress;
    sort->options.query.progress = pv_progress_within(&sort->meter);
    pv_status status = check_shapes(sort, error);
    if (status != PV_OK) {
        return status;
    }
    status = pv_writer_open(&sort->writer, files, sort->options.query.threads, &sort->meter, error);
    status = status ? status : sort_rows(sort, files, error);
    if (stats) {
        *stats = (pv_inside_stats){sort->table.first_row, sort->table.gap_rows, sort->table.first_gap_line};
    }
    pv_table_close(&sort->table);
    free(sort->found);
    free(sort->labels);
    free(sort->label_text.items);
    return pv_writer_finish(&sort->writer, status, error);
}

pv_status pv_locate_table(const pv_regions *regions, const pv_table_files *files, const pv_inside_options *options,
                          pv_inside_stats *stats, pv_error *error)
{
    return sort_table(&(sorter){.regions = regions}, files, options, stats, error);
}

pv_status pv_contains_table(const pv_scene *scene, const pv_table_files *files, const pv_inside_options *options,
                            pv_inside_stats *stats, pv_error *error)
{
    return sort_table(&(sorter){.scene = scene}, files, options, stats, error);
}
