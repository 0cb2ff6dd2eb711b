// A name is tried as it is written. Then its last parts are tried from the model's folder, most parts first, and last
// its file name in a folder "textures". Each part may be in any case, as on Windows and macOS.

#include "formats/sibling.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MOST_PARTS = 4 };

static bool exists(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0;
}

// `path` is a folder followed by `name`, which takes the spelling that the folder has for it.
static bool match_case(char *path, char *name)
{
    char first = *name;
    *name = 0;
    DIR *folder = opendir(*path ? path : ".");
    *name = first;
    if (!folder) {
        return false;
    }
    const struct dirent *entry = NULL;
    while ((entry = readdir(folder)) && strcasecmp(entry->d_name, name) != 0) {
    }
    bool found = entry != NULL;
    if (found) {
        memcpy(name, entry->d_name, strlen(name));
    }
    closedir(folder);
    return found;
}

static bool join(char path[PATH_MAX], pv_word folder, const char *subfolder, const char *name)
{
    return snprintf(path, PATH_MAX, "%.*s%s%s", (int)folder.length, folder.start, subfolder, name) < PATH_MAX;
}

static bool find_in_any_case(char path[PATH_MAX], pv_word folder, const char *subfolder, const char *name)
{
    bool found = join(path, folder, subfolder, name);
    for (char *part = path + folder.length; found && *part;) {
        char *end = strchrnul(part, '/');
        char separator = *end;
        *end = 0;
        found = exists(path) || match_case(path, part);
        *end = separator;
        part = separator ? end + 1 : end;
    }
    return found;
}

// What is not found stays as it was written.
static void locate(char path[PATH_MAX], pv_word folder, const char *name)
{
    pv_word base = *name == '/' ? (pv_word){"", 0} : folder;
    if (join(path, base, "", name) && exists(path)) {
        return;
    }
    const char *tails[MOST_PARTS];
    int count = 0;
    for (size_t i = strlen(name); i-- > 0 && count < MOST_PARTS;) {
        if (name[i] != '/' && (i == 0 || name[i - 1] == '/')) {
            tails[count++] = name + i;
        }
    }
    for (int i = count; i-- > 0;) {
        if (find_in_any_case(path, folder, "", tails[i])) {
            return;
        }
    }
    if (count == 0 || !find_in_any_case(path, folder, "textures/", tails[0])) {
        join(path, base, "", name);
    }
}

pv_word pv_without_quotes(pv_word name)
{
    bool quoted = name.length > 2 && name.start[0] == '"' && name.start[name.length - 1] == '"';
    return quoted ? (pv_word){name.start + 1, name.length - 2} : name;
}

pv_status pv_sibling_read(const pv_reader *model, pv_word name, pv_bytes *bytes, pv_error *error)
{
    *bytes = (pv_bytes){0};
    name = pv_without_quotes(name);
    const char *slash = strrchr(model->path, '/');
    pv_word folder = {model->path, slash ? (size_t)(slash + 1 - model->path) : 0};
    pv_quoted shown = pv_quote(name);
    if (folder.length + name.length >= PATH_MAX) {
        return pv_fail(error, PV_ERROR_IO, "%s: the name is too long", shown.text);
    }
    char written[PATH_MAX];
    for (size_t i = 0; i < name.length; i++) {
        written[i] = (char)(name.start[i] == '\\' ? '/' : name.start[i]);
    }
    written[name.length] = 0;
    char path[PATH_MAX];
    locate(path, folder, written);
    if (strstr(written, "://") && strncmp(written, "file:", strlen("file:")) != 0 && !exists(path)) {
        return pv_fail(error, PV_ERROR_IO, "%s: is a URL, which is never fetched; save it beside the model",
                       shown.text);
    }
    return pv_input_read(path, shown.text, PV_NAMED_BY_MODEL, bytes, error);
}
