// The polyvis command: picks a subcommand, reads its arguments, runs it, and turns a failure into one message and an
// exit status.

#include "arguments.h"
#include "base/error.h"
#include "common.h"
#include "spelling.h"
#include "values.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const cli_command *const COMMANDS[] = {&RENDER_COMMAND, &DRAW_COMMAND, &CAST_COMMAND,
                                              &INSIDE_COMMAND, &INFO_COMMAND, NULL};

static void print_overview(FILE *stream)
{
    fputs("Usage: polyvis COMMAND SCENE [OPTIONS]\n\nFinds what can be seen of polygon models.\n\nCommands:\n", stream);
    for (size_t i = 0; COMMANDS[i]; i++) {
        fprintf(stream, "  %-8s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    }
    fputs("\nExample: polyvis render model.obj -o model.png\n\n"
          "polyvis COMMAND --help lists a command's options, and --version gives the version.\n"
          "Exit status: 0 done, 1 bad input or a failed write, 2 bad usage.\n",
          stream);
}

static void print_version(void)
{
    printf("polyvis %s\n", pv_version());
}

static const cli_command *find_command(const char *name, pv_error *error)
{
    spelling_guess guess = {.typed = name, .length = strlen(name)};
    for (size_t i = 0; COMMANDS[i]; i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0) {
            return COMMANDS[i];
        }
        consider_spelling(&guess, COMMANDS[i]->name);
    }
    if (guess.best) {
        pv_fail(error, PV_ERROR_ARGUMENT, "\"%s\" is not a command; did you mean %s?", name, guess.best);
    } else {
        pv_fail(error, PV_ERROR_ARGUMENT, "\"%s\" is not a command; the command comes first, see polyvis --help", name);
    }
    return NULL;
}

// `words` has at least one word before its NULL.
static pv_status run(char *const *words, pv_error *error)
{
    if (strcmp(words[0], "--version") == 0) {
        print_version();
        return PV_OK;
    }
    cli_settings settings = {.help = find_choice(words[0], "help|--help|-h") >= 0};
    words += settings.help;
    if (!words[0]) {
        print_overview(stdout);
        return PV_OK;
    }
    const cli_command *command = find_command(words[0], error);
    if (!command || read_arguments(command, words + 1, &settings, error) != PV_OK) {
        return PV_ERROR_ARGUMENT;
    }
    if (settings.help) {
        print_command_help(command);
    } else if (settings.version) {
        print_version();
    } else {
        return command->run(&settings, error);
    }
    return PV_OK;
}

int main(int argc, char **argv)
{
    // Whole lines, so that the messages of parallel jobs do not mix.
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    pv_error error = {0};
    pv_status status = run(argv + 1, &error);
    if (status == PV_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = pv_fail(&error, PV_ERROR_IO, "standard output: cannot write: %s", strerror(errno));
    }
    if (status == PV_OK) {
        return EXIT_DONE;
    }
    print_message("", error.message);
    return status == PV_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}
