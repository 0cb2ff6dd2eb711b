// Options and operands come in any order. A value follows its option as the next word or after "=", and may begin
// with one dash, as negative numbers do. After "--" every word is an operand.

#include "arguments.h"

#include "base/error.h"
#include "spelling.h"
#include "values.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30 };

// The part of a word that names an option.
typedef struct {
    const char *word;
    int length;
} option_name;

static bool names(option_name given, const cli_option *option)
{
    if (given.word[1] != '-') {
        return given.length == 2 && given.word[1] == option->letter;
    }
    size_t length = (size_t)given.length - 2;
    return strlen(option->name) == length && strncmp(given.word + 2, option->name, length) == 0;
}

static const cli_option *find_option(const cli_command *command, option_name given, pv_error *error)
{
    size_t dashes = strspn(given.word, "-");
    spelling_guess guess = {.typed = given.word + dashes, .length = (size_t)given.length - dashes};
    for (const cli_group *const *group = command->groups; *group; group++) {
        for (const cli_option *option = (*group)->options; option->name; option++) {
            if (names(given, option)) {
                return option;
            }
            consider_spelling(&guess, option->name);
        }
    }
    if (guess.best) {
        pv_fail(error, PV_ERROR_ARGUMENT, "%s has no option %.*s; did you mean --%s?", command->name, given.length,
                given.word, guess.best);
    } else {
        pv_fail(error, PV_ERROR_ARGUMENT, "%s has no option %.*s; see polyvis %s --help", command->name, given.length,
                given.word, command->name);
    }
    return NULL;
}

static bool is_value_of(const cli_option *option, const char *word)
{
    double number = 0;
    if (!option->placeholder || !word) {
        return false;
    }
    return option->value->optional ? read_numbers(word, &number, 1) : strncmp(word, "--", 2) != 0;
}

// Leaves `*at` on the last word that it used.
static pv_status read_option(const cli_command *command, char *const **at, cli_settings *settings, pv_error *error)
{
    const char *word = **at;
    option_name given = {word, (int)strcspn(word, "=")};
    const cli_option *option = find_option(command, given, error);
    if (!option) {
        return PV_ERROR_ARGUMENT;
    }
    const char *text = word[given.length] ? word + given.length + 1 : NULL;
    if (text && !option->placeholder) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%.*s takes no value", given.length, word);
    }
    if (!text && is_value_of(option, (*at)[1])) {
        text = *++*at;
    }
    const cli_value *value = option->value;
    if (!text && option->placeholder && !value->optional) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s needs a value: %s", word, value->expected);
    }
    if (!value->read(text, (char *)settings + option->offset)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%.*s takes %s, not \"%s\"", given.length, word, value->expected,
                       text);
    }
    return PV_OK;
}

pv_status read_arguments(const cli_command *command, char *const *words, cli_settings *settings, pv_error *error)
{
    int operands = 0;
    bool options_over = false;
    for (char *const *at = words; *at && !settings->help && !settings->version; at++) {
        if (!options_over && strcmp(*at, "--") == 0) {
            options_over = true;
        } else if (!options_over && (*at)[0] == '-' && (*at)[1]) {
            if (read_option(command, &at, settings, error) != PV_OK) {
                return PV_ERROR_ARGUMENT;
            }
        } else if (command->operands[operands]) {
            settings->operands[operands++] = *at;
        } else {
            return pv_fail(error, PV_ERROR_ARGUMENT, "\"%s\" is one argument too many; usage: polyvis %s %s", *at,
                           command->name, command->usage);
        }
    }
    const char *missing = command->operands[operands];
    if (missing && missing[0] != '[' && !settings->help && !settings->version) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is missing; usage: polyvis %s %s", missing, command->name,
                       command->usage);
    }
    return PV_OK;
}

static void print_option(const cli_option *option)
{
    int width = option->letter ? printf("  -%c, --%s", option->letter, option->name) : printf("  --%s", option->name);
    if (option->placeholder) {
        width += printf(" %s", option->placeholder);
    }
    for (const char *line = option->help; *line; width = 0) {
        int length = (int)strcspn(line, "\n");
        printf("%*s %.*s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", length, line);
        line += length + (line[length] == '\n');
    }
}

void print_command_help(const cli_command *command)
{
    printf("Usage: polyvis %s %s\n\n%s\n", command->name, command->usage, command->description);
    for (const cli_group *const *group = command->groups; *group; group++) {
        printf("\n%s:\n", (*group)->title);
        for (const cli_option *option = (*group)->options; option->name; option++) {
            print_option(option);
        }
    }
}
