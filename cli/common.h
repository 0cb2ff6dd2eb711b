// What subcommands share: the general options, reading the scene, and messages.

#pragma once

#include "command.h"

extern const cli_group COMMON_OPTIONS;

// Reads the first operand and prints its warnings. NULL on failure.
pv_scene *load_scene(const cli_settings *settings, pv_error *error);
void print_warnings(const cli_settings *settings, const pv_scene *scene);

// Refuses outputs that would replace an operand, and binary data on a terminal. `path` may be NULL.
pv_status check_output_path(const cli_settings *settings, const char *path, bool binary, pv_error *error);

// One line on standard error. Control characters, which may come from a file, are shown as "?".
void print_message(const char *label, const char *text);
