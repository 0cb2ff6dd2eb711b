#include "common.h"

#include "base/error.h"
#include "values.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_fill_rule(const char *text, void *setting)
{
    int choice = find_choice(text, "evenodd|nonzero");
    *(pv_fill_rule *)setting = choice == 1 ? PV_FILL_NONZERO : PV_FILL_EVENODD;
    return choice >= 0;
}

static bool read_accel(const char *text, void *setting)
{
    int choice = find_choice(text, "bvh|presort|none|bsp"); // in the order of pv_accel
    *(pv_accel *)setting = choice < 0 ? PV_ACCEL_BVH : (pv_accel)choice;
    return choice >= 0;
}

static bool read_threads(const char *text, void *setting)
{
    const char *end = read_whole_number(text, setting);
    return end && !*end;
}

static bool read_lod(const char *text, void *setting)
{
    double level = 0;
    *(const char **)setting = text;
    return isdigit((unsigned char)*text) && read_numbers(text, &level, 1);
}

static const cli_value LOD_VALUE = {.read = read_lod, .expected = "a level of detail such as 2 or 1.3"};
static const cli_value FILL_RULE_VALUE = {.read = read_fill_rule, .expected = "evenodd or nonzero"};
static const cli_value ACCEL_VALUE = {.read = read_accel, .expected = "bvh, bsp, presort or none"};
static const cli_value THREADS_VALUE = {.read = read_threads, .expected = "a whole number, or 0 for all cores"};

static const cli_option OPTIONS[] = {
    CLI_OPTION("fill-rule", "evenodd|nonzero", FILL_RULE_VALUE, scene.fill_rule,
               "what a self-crossing face covers (evenodd)"),
    CLI_OPTION("lod", "LEVEL", LOD_VALUE, scene.lod, "CityJSON's level of detail (each object's highest)"),
    CLI_OPTION("no-textures", NULL, FLAG_VALUE, scene.no_textures, "do not read the model's pictures"),
    CLI_OPTION("accel", "bvh|bsp|presort|none", ACCEL_VALUE, render.accel, "how rays find their faces (bvh)"),
    CLI_OPTION("cull-back", NULL, FLAG_VALUE, render.cull_back, "rays pass through the backs of faces"),
    CLI_OPTION("threads", "N", THREADS_VALUE, scene.threads, "threads to use (all cores)"),
    CLI_OPTION("quiet", NULL, FLAG_VALUE, quiet, "no warnings and no progress bar", .letter = 'q'),
    CLI_OPTION("help", NULL, FLAG_VALUE, help, "print this help", .letter = 'h'),
    CLI_OPTION("version", NULL, FLAG_VALUE, version, "print the version"),
    {0},
};

const cli_group COMMON_OPTIONS = {"General", OPTIONS};

void print_message(const char *label, const char *text)
{
    fprintf(stderr, "polyvis: %s", label);
    for (; *text; text++) {
        fputc(iscntrl((unsigned char)*text) ? '?' : *text, stderr);
    }
    fputc('\n', stderr);
}

void print_warnings(const cli_settings *settings, const pv_scene *scene)
{
    for (size_t i = 0; !settings->quiet && i < pv_scene_warning_count(scene); i++) {
        print_message("warning: ", pv_scene_warning(scene, i));
    }
}

pv_scene *load_scene(const cli_settings *settings, pv_error *error)
{
    pv_scene *scene = pv_scene_load(settings->operands[0], &settings->scene, error);
    print_warnings(settings, scene);
    return scene;
}

static bool stat_regular_file(const char *path, int standard_stream, struct stat *file)
{
    return (strcmp(path, "-") == 0 ? fstat(standard_stream, file) : stat(path, file)) == 0 && S_ISREG(file->st_mode);
}

pv_status check_output_path(const cli_settings *settings, const char *path, bool binary, pv_error *error)
{
    if (path && binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO)) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "standard output is a terminal; redirect it, or name a file");
    }
    struct stat output;
    if (!path || !stat_regular_file(path, STDOUT_FILENO, &output)) {
        return PV_OK;
    }
    for (int i = 0; i < MAX_OPERANDS && settings->operands[i]; i++) {
        struct stat input;
        if (stat_regular_file(settings->operands[i], STDIN_FILENO, &input) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            return pv_fail(error, PV_ERROR_ARGUMENT, "%s: this output is the input file; give it another name", path);
        }
    }
    return PV_OK;
}
