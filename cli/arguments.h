// Reading a command line against a subcommand's tables, and printing those tables as help.

#pragma once

#include "command.h"

// `words` follow the subcommand's name and end with NULL.
pv_status read_arguments(const cli_command *command, char *const *words, cli_settings *settings, pv_error *error);

void print_command_help(const cli_command *command);
