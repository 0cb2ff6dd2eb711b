// Options come first, and the rest of the line is the file's name, blanks and all. Some exporters put them last.

#include "formats/mtl_map.h"

#include "formats/sibling.h"
#include "formats/text.h"

enum { SCALE, OFFSET, TURBULENCE, RANGE, CLAMP };

// Those from CLAMP on take one word.
static const char *const options[] = {"-s",  "-o",     "-t",  "-mm",      "-clamp",  "-blendu", "-blendv",
                                      "-bm", "-boost", "-cc", "-imfchan", "-texres", "-type",   "-colorspace"};

// There may be up to three, of which the third is for solid textures. The last word may be kept for the name.
static void read_numbers(pv_reader *reader, bool name_follows, double values[2])
{
    for (int i = 0; i < 3; i++) {
        pv_reader after = *reader;
        pv_word word = pv_read_word(&after);
        double value = 0;
        char mark = memchr(word.start, ',', word.length) ? ',' : '.';
        if (pv_parse_real(word.start, mark, &value) != after.at || !isfinite(value) ||
            (name_follows && pv_at_line_end(&after))) {
            return;
        }
        reader->at = after.at;
        if (i < 2) {
            values[i] = value;
        }
    }
}

static void read_options(pv_reader *reader, bool name_follows, pv_mtl_map *map)
{
    for (;;) {
        const char *start = reader->at;
        int option = pv_word_find(pv_read_word(reader), options, PV_LENGTH(options));
        if (option < 0) {
            reader->at = start;
            return;
        }
        if (option < CLAMP) {
            double unused[2];
            read_numbers(reader, name_follows, option == SCALE ? map->scale : option == OFFSET ? map->offset : unused);
        } else {
            bool is_on = pv_word_is(pv_read_word(reader), "on");
            map->clamp = option == CLAMP ? is_on : map->clamp;
        }
    }
}

// The name ends early where an option follows a word with a dot in it.
static pv_word read_picture_name(pv_reader *reader, pv_mtl_map *map)
{
    pv_word name = pv_read_name(reader);
    pv_reader ahead = *reader;
    bool has_dot = false;
    for (const char *at = name.start; at < name.start + name.length; at++) {
        if (has_dot && pv_is_blank(*at)) {
            ahead.at = at;
            read_options(&ahead, false, map);
            if (ahead.at > at) {
                return (pv_word){name.start, (size_t)(at - name.start)};
            }
        }
        has_dot = *at == '.' || (has_dot && !pv_is_blank(*at));
    }
    return name;
}

bool pv_mtl_read_map(pv_reader *reader, pv_word library, pv_mtl_map *map)
{
    free(map->name);
    *map = (pv_mtl_map){.scale = {1, 1}};
    read_options(reader, true, map);
    pv_word name = pv_without_quotes(read_picture_name(reader, map));
    if (name.length == 0 || pv_word_is(name, ".")) { // Blender's name for a picture that was never saved
        return true;
    }
    pv_word folder = pv_without_quotes(library);
    bool is_absolute = name.start[0] == '/' || name.start[0] == '\\' || memchr(name.start, ':', name.length);
    while (folder.length > 0 && (is_absolute || !strchr("/\\", folder.start[folder.length - 1]))) {
        folder.length--;
    }
    map->name = calloc(folder.length + name.length + 1, 1);
    if (map->name) {
        memcpy(mempcpy(map->name, folder.start, folder.length), name.start, name.length);
    }
    return map->name != NULL;
}
