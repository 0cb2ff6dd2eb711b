#include "tables/reader.h"

#include "base/error.h"
#include "base/number.h"
#include "geom/reals.h"

#include <inttypes.h>
#include <string.h>

pv_span pv_field_name(const pv_field *field)
{
    return (pv_span){field->names, field->names + strcspn(field->names, "|")};
}

static pv_status read_choice(const char *text, const pv_layout *layout, pv_column_choice *choice, pv_error *error)
{
    *choice = (pv_column_choice){.numbered = text != NULL};
    if (!text) {
        return PV_OK;
    }
    pv_span rest = {text, text + strlen(text)};
    pv_span name;
    bool valid = true;
    while (valid && choice->count < layout->field_count && pv_take_cell(&rest, ',', &name)) {
        uint64_t number = 0;
        choice->numbered &= pv_parse_digits(name.start, &number) == name.end && pv_span_length(name) < 10;
        choice->columns[choice->count] = (int64_t)(number & INT32_MAX) - 1;
        choice->names[choice->count++] = name;
        valid = name.start < name.end;
    }
    if (!valid || rest.start || choice->count < layout->required) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "--columns takes the columns of %s, with commas between, not \"%s\"",
                       layout->summary, text);
    }
    return PV_OK;
}

pv_status pv_table_place_unnamed(pv_table *table, const pv_column_choice *choice, size_t first, size_t count,
                                 pv_error *error)
{
    const pv_layout *layout = table->layout;
    const char *name = table->source.name;
    if (choice->count && !choice->numbered) {
        return pv_fail(error, PV_ERROR_FORMAT, "%s: the columns have no names; give --columns their numbers, from 1",
                       name);
    }
    if (!choice->count && count != (size_t)layout->required && count != (size_t)layout->most_unnamed) {
        return pv_fail(error, PV_ERROR_FORMAT, "%s: a row has %zu column%s, but should hold %s%s", name, count,
                       count == 1 ? "" : "s", layout->summary,
                       count > (size_t)layout->required ? "; say which they are with --columns" : "");
    }
    for (int field = 0; field < layout->field_count; field++) {
        table->columns[field] = !choice->count && (size_t)field < count ? (int64_t)first + field : -1;
    }
    for (int field = 0; field < choice->count; field++) {
        table->columns[field] = choice->columns[field];
        if ((size_t)choice->columns[field] >= table->column_count) {
            return pv_fail(error, PV_ERROR_FORMAT, "%s: --columns asks for column %" PRId64 ", but they are 1 to %zu",
                           name, choice->columns[field] + 1, table->column_count);
        }
    }
    return PV_OK;
}

pv_status pv_table_open(pv_table *table, const pv_table_files *files, const pv_layout *layout, int threads,
                        pv_meter *meter, pv_error *error)
{
    *table = (pv_table){.layout = layout, .threads = threads, .shape.dimensions = -1};
    if (!files->input || (unsigned)files->decimal > PV_DECIMAL_COMMA) {
        return pv_fail(error, PV_ERROR_ARGUMENT, files->input ? "decimal is not a pv_decimal_mark" : "input is NULL");
    }
    pv_column_choice choice;
    pv_status status = read_choice(files->columns, layout, &choice, error);
    status = status ? status : pv_source_open(&table->source, files->input, meter, error);
    if (status) {
        return status;
    }
    table->values = malloc(sizeof(double) * PV_BATCH_ROWS * (size_t)layout->field_count);
    if (!table->values) {
        return pv_fail_memory(error);
    }
    table->is_npy = pv_is_npy(&table->source);
    return table->is_npy ? pv_npy_open(table, &choice, error) : pv_csv_open(table, &choice, files->decimal, error);
}

pv_status pv_table_next(pv_table *table, pv_error *error)
{
    table->first_row += (int64_t)table->count;
    table->count = 0;
    const pv_source *source = &table->source;
    double done = table->is_npy ? (double)table->first_row / (double)(table->npy.row_count + !table->npy.row_count)
                                : pv_source_share(source);
    if (!pv_meter_report(source->meter, done)) {
        return pv_fail_cancelled(error);
    }
    return table->is_npy ? pv_npy_next(table, error) : pv_csv_next(table, error);
}

void pv_table_close(pv_table *table)
{
    pv_source_close(&table->source);
    free(table->values);
    free(table->csv.rows);
    free(table->npy.held.items);
}

pv_reals pv_table_field(const pv_table *table, int field)
{
    ptrdiff_t size = (ptrdiff_t)pv_real_size(table->type);
    return (pv_reals){table->columns[field] < 0 ? NULL : (const char *)table->values + field * size, table->type,
                      table->layout->field_count * size};
}
