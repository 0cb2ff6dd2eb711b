// A subcommand is a row of tables: its operands, its groups of options, and the function that does the work.

#pragma once

#include "polyvis.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };
enum { MAX_OPERANDS = 2, MAX_GROUPS = 6 };

typedef struct {
    int turntable; // frames; 0 for one picture
} picture_settings;

typedef struct {
    const char *output;
    const char *lines, *points;
    pv_draw_options options;
    pv_figure_options figure;
} draw_settings;

typedef struct {
    pv_table_files files; // but for the input, which is an operand
    pv_cast_kind query;
    bool barycentric;
    const char *property;
} table_settings;

// All that a command line can say. Zero is every field's default.
typedef struct {
    const char *operands[MAX_OPERANDS];
    pv_scene_options scene;
    pv_view view;
    pv_render_options render;
    pv_render_paths paths;
    picture_settings picture;
    draw_settings draw;
    table_settings table;
    bool json, quiet, help, version;
} cli_settings;

// How an option's text becomes a setting.
typedef struct {
    bool (*read)(const char *text, void *setting); // `text` is NULL when the option stands alone
    const char *expected;                          // completes "--option takes ..."
    bool optional;                                 // the next word is the value only if it is a number
} cli_value;

typedef struct {
    const char *name;        // without the dashes; NULL ends a table
    const char *placeholder; // NULL when it takes no value
    const cli_value *value;
    size_t offset; // of its setting in cli_settings
    const char *help;
    char letter;
} cli_option;

#define CLI_OPTION(option_name, shown_value, value_type, setting, ...)                                                 \
    {                                                                                                                  \
        .name = (option_name), .placeholder = (shown_value), .value = &(value_type),                                   \
        .offset = offsetof(cli_settings, setting), .help = __VA_ARGS__                                                 \
    }

typedef struct {
    const char *title;
    const cli_option *options;
} cli_group;

typedef struct {
    const char *name, *summary;
    const char *operands[MAX_OPERANDS + 1]; // their names, in brackets if optional, then NULL
    const char *usage;                      // what follows the name in the usage line
    const char *description;
    const cli_group *groups[MAX_GROUPS + 1]; // then NULL
    pv_status (*run)(const cli_settings *settings, pv_error *error);
} cli_command;

extern const cli_command RENDER_COMMAND, DRAW_COMMAND, CAST_COMMAND, INSIDE_COMMAND, INFO_COMMAND;
