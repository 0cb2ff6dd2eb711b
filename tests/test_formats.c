// Files as people save them: the fixtures, written again in other ways and cut at every byte; gzip, pipes, real models.

#include "loading.h"

#include <ctype.h>
#include <glob.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>

#define AWKWARD "tests/fixtures/awkward/"
#define SAMPLES "tests/fixtures/samples/"

static const double house_area = 1.5 * 2.25 + 1.5 * 1.25;
static const struct {
    const char *path, *name;
    int faces;
} houses[] = {{SAMPLES "house.obj", "house.obj", 3},
              {SAMPLES "house.off", "house.off", 3},
              {SAMPLES "house.ply", "house.ply", 3},
              {SAMPLES "house.nff", "house.nff", 3},
              {SAMPLES "house.stl", "house.stl", 4}};

static const char *message_for(const char *name)
{
    static const char *const messages[][2] = {
        {"missing_mtl.obj", "gone.mtl"},
        {"index_zero.obj", ":5: face uses vertex 0, but indices start at 1"},
        {"index_past_end.obj", ":5: face uses vertex 9, but the file has 4 vertices"},
        {"not_a_number.obj", ":3: every face uses a vertex that is not finite"},
        {"points_only.obj", "4 vertices but no faces"},
        {"utf16.obj", "UTF-16"},
        {"web_page.stl", "not an STL file"},
        {"count_zero.stl", "counts no triangles"},
        {"no_endsolid.stl", "\"endsolid\" is missing"},
        {"truncated.stl", "ends inside triangle 2 of 2"},
        {"huge_count.stl", "counts 4000000000 triangles, but the file has room for 2"},
    };
    for (size_t i = 0; i < PV_LENGTH(messages); i++) {
        if (strcmp(name, messages[i][0]) == 0) {
            return messages[i][1];
        }
    }
    return NULL;
}

static void awkward_files(void **state)
{
    (void)state;
    small_file table = read_small_file(AWKWARD "expected.tsv");
    char *rest = strchr(table.bytes, '\n') + 1;
    int rows = 0;
    for (char *row = NULL; (row = strsep(&rest, "\n")) && *row; rows++) {
        const char *name = strsep(&row, "\t");
        const char *faces = strsep(&row, "\t");
        char path[256];
        snprintf(path, sizeof path, AWKWARD "%s", name);
        if (strcmp(faces, "error") == 0) {
            expect_error(path, PV_ERROR_FORMAT, message_for(name));
        } else {
            expect_model(path, strtol(faces, NULL, 10), strtod(row, NULL), message_for(name));
        }
    }
    assert_int_equal(rows, 34);
}

typedef struct {
    const char *before, *after;
    char old;
    const char *replacement;
    bool capitals;
} rewriting;

static scratch_path rewrite(const char *path, const char *name, rewriting how)
{
    small_file clean = read_small_file(path);
    scratch_path written = in_scratch(name);
    FILE *file = fopen(written.text, "wb");
    assert_non_null(file);
    fputs(how.before ? how.before : "", file);
    for (const char *at = clean.bytes; at + 1 < clean.bytes + clean.size; at++) {
        if (*at == how.old && strncmp(at, ".mtl", 4) != 0) {
            fputs(how.replacement, file);
        } else {
            fputc(how.capitals ? toupper(*at) : *at, file);
        }
    }
    fputs(how.after ? how.after : "\n", file);
    assert_int_equal(fclose(file), 0);
    return written;
}

static void every_way_of_saving_text(void **state)
{
    (void)state;
    const rewriting ways[] = {
        {0},
        {.before = "\xef\xbb\xbf"},
        {.before = "\n\n  "},
        {.after = ""},
        {.after = "\r\n\x1a"},
        {.old = '\n', .replacement = "\r\n"},
        {.old = '\n', .replacement = "\r"},
        {.old = '\n', .replacement = "\r\r\n"},
        {.old = '\n', .replacement = " \t\n\n\t "},
        {.old = '\n', .replacement = " # caf\xe9\n"},
        {.old = ' ', .replacement = "\t"},
        {.old = '.', .replacement = ","},
        {.capitals = true},
    };
    for (size_t way = 0; way < PV_LENGTH(ways); way++) {
        rewrite(SAMPLES "house.mtl", ways[way].capitals ? "HOUSE.MTL" : "house.mtl", ways[way]);
        for (size_t i = 0; i < PV_LENGTH(houses); i++) {
            expect_model(rewrite(houses[i].path, houses[i].name, ways[way]).text, houses[i].faces, house_area, NULL);
            expect_model(rewrite(houses[i].path, "no ending", ways[way]).text, houses[i].faces, house_area, NULL);
        }
    }
}

static void wrong_content_is_named(void **state)
{
    (void)state;
    for (size_t i = 0; i < PV_LENGTH(houses); i++) {
        const char *name = houses[i].name;
        small_file clean = read_small_file(houses[i].path);
        small_file wide = {"\xff\xfe", 2 + 2 * clean.size};
        for (size_t k = 0; k < clean.size; k++) {
            wide.bytes[2 + 2 * k] = clean.bytes[k];
        }
        expect_error(save_bytes(name, wide.bytes, wide.size).text, PV_ERROR_FORMAT, "UTF-16");
        expect_error(save_bytes(name, wide.bytes + 2, wide.size - 2).text, PV_ERROR_FORMAT, "UTF-16");
        expect_error(save_text(name, "").text, PV_ERROR_FORMAT, "is empty");
        expect_error(save_text(name, "\n<!DOCTYPE html>\n").text, PV_ERROR_FORMAT, "a web page");
        expect_error(save_text(name, "version https://git-lfs.github.com/spec/v1\nsize 7\n").text, PV_ERROR_FORMAT,
                     "Git LFS");
        const char *other = houses[(i + 1) % PV_LENGTH(houses)].name;
        expect_error(save_text(other, clean.bytes).text, PV_ERROR_FORMAT, strchr(name, '.'));
    }
    expect_error(save_text("notes.txt", "Dear reader").text, PV_ERROR_FORMAT, "not an OBJ, STL, PLY, OFF, NFF, glTF");
    expect_error(in_scratch("absent.obj").text, PV_ERROR_IO, "absent.obj: No such file");
    expect_error(in_scratch("").text, PV_ERROR_IO, "is a folder");
    expect_error(NULL, PV_ERROR_ARGUMENT, "empty");
    assert_null(pv_scene_load(AWKWARD "index_zero.obj", NULL, NULL));

    scratch_path sparse = save_text("sparse.stl", "");
    assert_int_equal(truncate(sparse.text, (off_t)9 << 30), 0);
    expect_error(sparse.text, PV_ERROR_LIMIT, "8 GiB");
}

static void expect_scene_or_message(const char *path)
{
    pv_error error = {0};
    pv_scene *scene = pv_scene_load(path, &(pv_scene_options){.threads = 1}, &error);
    if (!scene) {
        assert_true(error.status == PV_ERROR_FORMAT || error.status == PV_ERROR_LIMIT || error.status == PV_ERROR_IO);
        assert_contains(error.message, path);
        for (const char *at = error.message; *at; at++) {
            assert_true(isprint((unsigned char)*at));
        }
    }
    pv_scene_destroy(scene);
}

static void cut_or_damaged_at_every_byte(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("tests/fixtures/*/*", 0, NULL, &found), 0);
    uint64_t seed = 1;
    scratch_path house = rewrite(SAMPLES "textured.obj", "whole.obj", (rewriting){0});
    rewrite(SAMPLES "textured.mtl", "textured.mtl", (rewriting){0});
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        small_file file = read_small_file(found.gl_pathv[i]);
        for (size_t size = 0; size < file.size && !strstr(name, ".tsv"); size++) {
            scratch_path path = save_bytes(name, file.bytes, size);
            const char *model =
                strstr(name, ".mtl") || strstr(name, ".png") || strstr(name, ".jpg") ? house.text : path.text;
            expect_scene_or_message(model);
            static const char damage[] = "\0\n\\#-9,e/ \xff";
            char kept = file.bytes[size];
            file.bytes[size] = damage[random_below(&seed, sizeof damage - 1)];
            save_bytes(name, file.bytes, file.size);
            expect_scene_or_message(model);
            file.bytes[size] = kept;
        }
    }
    globfree(&found);
}

static void standard_input(void **state)
{
    (void)state;
    const char *const paths[] = {AWKWARD "zipped.obj.gz", AWKWARD "solid_header.stl", AWKWARD "crlf_header.ply"};
    for (size_t i = 0; i < PV_LENGTH(paths); i++) {
        small_file file = read_small_file(paths[i]);
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], file.bytes, file.size), file.size);
        close(ends[1]);
        assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
        expect_model("-", i == 0 ? 1 : 2, i == 2 ? 3 : 1.5, NULL);
    }
    expect_error("-", PV_ERROR_FORMAT, "standard input: the file is empty");
}

static void append_gzip_member(FILE *file, char *bytes, size_t size)
{
    static struct isal_zstream stream;
    static uint8_t packed[1 << 16];
    static uint8_t workspace[ISAL_DEF_LVL1_DEFAULT];
    isal_deflate_stateless_init(&stream);
    stream.level = 1; // level 0 shrinks blanks only about 100 times, and less on some processors
    stream.level_buf = workspace;
    stream.level_buf_size = sizeof workspace;
    stream.gzip_flag = IGZIP_GZIP;
    stream.next_in = (uint8_t *)bytes;
    stream.avail_in = (uint32_t)size;
    stream.next_out = packed;
    stream.avail_out = sizeof packed;
    assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
    assert_int_equal(fwrite(packed, 1, stream.total_out, file), stream.total_out);
}

// A house in two members, with `mebibytes` of blanks between its lines.
static scratch_path save_gzip(int mebibytes)
{
    static char blanks[1 << 20];
    memset(blanks, ' ', sizeof blanks);
    small_file house = read_small_file(SAMPLES "house.off");
    scratch_path path = in_scratch("House.OFF.GZ");
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    append_gzip_member(file, house.bytes, strlen("COFF\n"));
    for (int i = 0; i < mebibytes; i++) {
        append_gzip_member(file, blanks, sizeof blanks);
    }
    append_gzip_member(file, house.bytes + strlen("COFF\n"), house.size - strlen("COFF\n"));
    assert_int_equal(fclose(file), 0);
    return path;
}

static void gzip(void **state)
{
    (void)state;
    expect_model(save_gzip(2).text, 3, house_area, NULL);
    expect_error(save_gzip(130).text, PV_ERROR_LIMIT, "128 MiB and 100 times");
    small_file file = read_small_file(AWKWARD "zipped.obj.gz");
    expect_model(save_bytes("padded.obj.gz", file.bytes, file.size + 100).text, 1, 1.5, NULL);
    for (size_t size = 3; size < file.size; size++) {
        expect_error(save_bytes("cut.obj.gz", file.bytes, size).text, PV_ERROR_FORMAT, "gzip data");
    }
    file.bytes[file.size - 6] ^= 1; // in the checksum
    expect_error(save_bytes("damaged.obj.gz", file.bytes, file.size).text, PV_ERROR_FORMAT, "damaged");
}

static void a_model_names_only_regular_files(void **state)
{
    (void)state;
    assert_int_equal(mkfifo(in_scratch("pipe.mtl").text, 0600), 0);
    expect_model(save_text("piped.obj", "mtllib pipe.mtl\nv 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n").text, 1, 1,
                 "pipe.mtl: is not a regular file");
}

static void real_models(void **state)
{
    (void)state;
    const char *data = getenv("POLYVIS_DATA");
    if (!data) {
        print_message("POLYVIS_DATA is not set, so no real models are loaded\n");
        skip();
    }
    char pattern[512];
    snprintf(pattern, sizeof pattern, "%s/{*,*/*,*/*/*}/*.{obj,stl,STL,ply,off,nff}", data);
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pv_scene_destroy(must_load(found.gl_pathv[i]));
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_files),
        cmocka_unit_test(every_way_of_saving_text),
        cmocka_unit_test(wrong_content_is_named),
        cmocka_unit_test(cut_or_damaged_at_every_byte),
        cmocka_unit_test(standard_input),
        cmocka_unit_test(gzip),
        cmocka_unit_test(a_model_names_only_regular_files),
        cmocka_unit_test(real_models),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
