#include "table_options.h"

#include "base/error.h"
#include "common.h"
#include "values.h"

#include <string.h>

static bool read_format(const char *text, void *setting)
{
    return read_choice(text, "csv|npy", PV_TABLE_CSV, setting);
}

static bool read_decimal(const char *text, void *setting)
{
    return read_choice(text, "point|comma", PV_DECIMAL_POINT, setting);
}

static const cli_value FORMAT_VALUE = {.read = read_format, .expected = "csv or npy"};
static const cli_value DECIMAL_VALUE = {.read = read_decimal, .expected = "point or comma"};
static const cli_value COLUMNS_VALUE = {.read = read_text, .expected = "names or numbers, such as lon,lat or 3,2"};

static const cli_option OPTIONS[] = {
    CLI_OPTION("output", "F.csv|F.npy", PATH_VALUE, table.files.output, "the results (standard output)", .letter = 'o'),
    CLI_OPTION("format", "csv|npy", FORMAT_VALUE, table.files.format, "of the results (by the ending, or csv)"),
    CLI_OPTION("columns", "A,B,...", COLUMNS_VALUE, table.files.columns,
               "the input's columns, by name or from 1\n(found by their names)"),
    CLI_OPTION("decimal", "point|comma", DECIMAL_VALUE, table.files.decimal, "the input's decimal mark (either)"),
    {0},
};

const cli_group TABLE_OPTIONS = {"Tables (- is standard input or output)", OPTIONS};

bool read_text(const char *text, void *setting)
{
    return PATH_VALUE.read(text, setting);
}

pv_status find_table_files(const cli_settings *settings, pv_table_files *files, pv_error *error)
{
    *files = settings->table.files;
    files->input = settings->operands[1];
    files->output = files->output ? files->output : "-";
    if (files->input && strcmp(files->input, "-") == 0 && strcmp(settings->operands[0], "-") == 0) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "only one of the two inputs can be standard input");
    }
    return check_output_path(settings, files->output, files->format == PV_TABLE_NPY, error);
}

pv_query_options query_options(const cli_settings *settings)
{
    return (pv_query_options){
        .accel = settings->render.accel, .cull_back = settings->render.cull_back, .threads = settings->scene.threads};
}
