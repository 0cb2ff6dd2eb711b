// The options of the commands that read one table and write another.

#pragma once

#include "command.h"

extern const cli_group TABLE_OPTIONS;

// Any text that is not empty, as a const char *.
bool read_text(const char *text, void *setting);

// The table is the second operand. Without -o the output is standard output.
pv_status find_table_files(const cli_settings *settings, pv_table_files *files, pv_error *error);

pv_query_options query_options(const cli_settings *settings);
