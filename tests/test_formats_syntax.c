// What each format allows, and the message for each way of getting it wrong.

#include "loading.h"

#define OBJ_CORNERS "v 0 0 0\nv 2 0 0\nv 0 1 0\n"
#define CORNERS "0 0 0\n2 0 0\n0 1 0\n"
#define PLY_VERTICES "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
#define PLY_FACES "element face 1\nproperty list uchar int vertex_indices\n"
#define PLY_NO_FACES "element face 0\nproperty list uchar int vertex_indices\n"
#define MARK "\xef\xbb\xbf"
#define PLY_TEXT "ply\nformat ascii 1.0\n"
#define PLY_HEADER PLY_TEXT PLY_VERTICES PLY_FACES "end_header\n"
#define FACET "facet normal 0 0 1 outer loop vertex 0 0 0 vertex 2 0 0 vertex 0 1 0 endloop endfacet"

static void accepted(void **state)
{
    (void)state;
    const struct {
        const char *name, *text;
        int faces;
        double area;
        const char *warning;
    } cases[] = {
        {"a.obj", "f 1 2 3\n" OBJ_CORNERS, 1, 1, NULL},
        {"a.obj", "v 0 0 0 1\nv +2. 0 0 1\nv 0 .1E1 0 1#\nf 1/ 2// 3/0/0", 1, 1, NULL},
        {"a.obj", "# C:\\models\\\n" OBJ_CORNERS "l 1 \\\n2\nf 1 2\\\n3\n", 1, 1, NULL},
        {"a.obj", "v 0 0 0\nv 2,000 0 0\nv 0 1,0 0\nf 1 2 3\n", 1, 1, NULL},
        {"a.obj", OBJ_CORNERS "\xef\xbb\xbf" OBJ_CORNERS "f 4 5 6\n", 1, 1, NULL},
        {"a.obj", OBJ_CORNERS "v nan 0 0\nvn -nan(ind) 1.#QNAN -1,#IND00\nf 1 2 3\n", 1, 1, NULL},
        {"a.obj", OBJ_CORNERS "v 0 0 -3.40282e+38\nf 1 2 3\nf 1 2 4\n", 2, 1, ":4: a vertex that is not finite hides"},
        {"a.obj", OBJ_CORNERS "v 0 0 1.#INF\nf 1 2 3\nf 1 2 4\n", 2, 1, ":4: a vertex that is not finite hides 1 of"},
        {"a.obj", OBJ_CORNERS "f\nf 1 2\nf 1 2 3\n", 3, 1, ":4: face 0 has fewer than 3 corners"},
        {"a.obj", OBJ_CORNERS "f 1//1 2//-1 3//7\n", 1, 1, "shaded flat"},
        {"a.obj", OBJ_CORNERS "vc 1\nvc 2\nf 1 2 3\n", 1, 1, ":4: unknown statements"},
        {"a.obj", OBJ_CORNERS "surf 0 1 0 1 1 2 3\nf 1 2 3\n", 1, 1, "free-form"},
        {"a.obj", OBJ_CORNERS "usemtl oak\nf 1 2 3\n", 1, 1, ":4: no library defines the material \"oak\""},
        {"a.stl", "solid one line " FACET " endsolid one line", 1, 1, NULL},
        {"a.stl", "solid\n" FACET "\nendsolid\nsolid facet #2\n" FACET "\nend solid\n", 2, 2, NULL},
        {"a.stl", "solid\n" FACET "\nendsolid\nthanks\n", 1, 1, ":4: what follows"},
        {"a.off", "3 1\n" CORNERS "3 0 1 2 7\n", 1, 1, NULL},
        {"a.off", "4nOFF 3\n3 1 0\n0 0 0 1\n4 0 0 2\n0 1 0 1\n3.0e0 0 1.0 2\n", 1, 1, NULL},
        {"a.off", "STCNOFF\n3 1 0\n0 0 0 0 0 1 1 1 1 1 0 0\n2 0 0 0 0 1 1 1 1 0 0\n0 1 0 0 0 1 0 0\n3 0 1 2", 1, 1,
         NULL},
        {"a.off", "nOFF\n3\n3 1 0\n" CORNERS "3 0 1 2\n3 0 1 2\n", 1, 1, ":8: the file goes on"},
        {"a.ply", PLY_TEXT "Made by hand\n" PLY_FACES PLY_VERTICES "end_header\n3 0 1 2\n" CORNERS, 1, 1, NULL},
        {"a.ply", PLY_TEXT "element void 999999999999\n" PLY_VERTICES PLY_FACES "end_header\n" CORNERS "3 0 1 2", 1, 1,
         NULL},
        {"a.ply",
         PLY_TEXT PLY_VERTICES "element tristrips 1\nproperty list int int vertex_indices\nend_header\n" CORNERS
                               "8 0 1 2 0 -1 0 1 2",
         3, 3, NULL},
        {"a.ply", PLY_HEADER CORNERS "3 0 1 2\n3 0 1 2\n", 1, 1, ":14: the file goes on"},
        {"a.obj", OBJ_CORNERS "f 1.0 2.000e+00 -1.\n", 1, 1, NULL},
        {"a.obj", "o C:\\parts\\\n" OBJ_CORNERS "g a \\\nv\nv 9 9 9\nf 1 2 3\n", 1, 1, NULL},
        {"a.stl", MARK "solid\n" FACET "\nendsolid\n" MARK "solid\n" FACET "\nendsolid\n", 2, 2, NULL},
        {"a.off", "3\n3 1 3\n" CORNERS "3 0 1 2\n", 1, 1, NULL},
        {"a.off", "OFF\n3\n1\n0\n" CORNERS "3 0 1 2\n", 1, 1, NULL},
        {"a.off", "OFF\n3 0 0\n" CORNERS "3 0 1 2\n3 0 1 2\n", 2, 2, "the header counts no faces"},
        {"a.ply", PLY_TEXT PLY_VERTICES PLY_NO_FACES "end_header\n" CORNERS "3 0 1 2\n3 0 1 2\n", 2, 2,
         "counts no faces"},
        {"a.nff", MARK "p 3 " CORNERS MARK "p 3 " CORNERS, 2, 2, NULL},
        {"a.nff", "s 0 0 0 1 c\n0 0 0 1\n0 0 2 1\np 3 " CORNERS, 3, 8 * M_PI + 1, NULL},
    };
    for (size_t i = 0; i < PV_LENGTH(cases); i++) {
        expect_model(save_text(cases[i].name, cases[i].text).text, cases[i].faces, cases[i].area, cases[i].warning);
    }
}

static void refused(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"a.obj", "v 0 0 0\r\n\rv 1 2\n", "a.obj:3: expected a number, but the line ends"},
        {"a.obj",
         "v 0 0 0\nv 1 2 \xe2\x88\x92"
         "3\n",
         ":2: expected a number, but found \"\\xe2\\x88\\x923\""},
        {"a.obj", "v 1, 2, 3\n", "found \"1,\""},
        {"a.obj", "v 1,234.5 0 0\n", "found \"1,234.5\""},
        {"a.obj", OBJ_CORNERS "v 1,250 0.5 0\nf 1 2 3\n",
         ":4: the comma in \"1,250\" could mark decimals or thousands"},
        {"a.obj", "v 1 250 0 0 0\n", "5 numbers"},
        {"a.obj", "v1 0 0\n", "found \"v1\""},
        {"a.obj", OBJ_CORNERS "f 1 2 -4\n", ":4: face uses vertex -4, but only 3 vertices come before it"},
        {"a.obj", OBJ_CORNERS "f 1 2 4294967299\n", "vertex 4294967299"},
        {"a.obj", OBJ_CORNERS "f 1 2 18446744073709551619\n", "expected a corner"},
        {"a.obj", OBJ_CORNERS "f 1 2 2.5\n", "expected a corner"},
        {"a.obj", OBJ_CORNERS "f 1 2 3\nf 1 2", ":5: expected a corner, but the file ends"},
        {"a.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0", ":4: expected a number, but the file ends"},
        {"a.stl", "solid\nendsolid\n", "no faces"},
        {"a.off", "OFF\n900000000 1 0\n" CORNERS, ":2: the header counts 900000000 vertices"},
        {"a.off", "OFF\n-3 1 0\n", "expected the number of vertices"},
        {"a.off", "OFF\n3 2 0\n" CORNERS "3 0 1 2\n", "ends after 1 of its 2 faces"},
        {"a.off", "OFF\n4 1 0\n" CORNERS "3 0 1 2\n", ":6: the line has too many values"},
        {"a.off", "OFF\n3 1 0\n" CORNERS "3 1 2 3\n", ":6: face 0 uses vertex 3, but the file has 3 vertices"},
        {"a.off", "OFF\n3 2 0\n" CORNERS "3 0 1\n2 0 1 2\n", ":6: expected a vertex index, but the line ends"},
        {"a.off", "OFF\n3 1 0\n0 0 0\n1 inf 0\n0 1 0\n3 0 1 2\n", ":4: every face uses a vertex that is not finite"},
        {"a.off", "OFF\n0 0 0\n" CORNERS "3 0 1 2\n", "the header counts no vertices"},
        {"a.off", "<?xml version=\"1.0\"?><Error/>", "it is XML"},
        {"a.obj.zst", "\x28\xb5\x2f\xfd", "packed by zstd"},
        {"a.json",
         "{\"type\":\"CityJSON\",\"CityObjects\":{},\"vertices\":[[9,0,0]],"
         "\"transform\":{\"scale\":[1e308,1,1],\"translate\":[0,0,0]}}",
         "takes vertex 0 to infinity"},
        {"a.off", "OFF\n2 1 0\n" CORNERS "3 0 1 2\n", ":5: two values are left over"},
        {"a.obj", "<!-- saved page -->\n<HTML><pre>\n" OBJ_CORNERS "f 1 2 3\n</pre>", "it is a web page"},
        {"a.obj.bz2", "BZh91AY&SY", "packed by bzip2"},
        {"a.off", "OFF BINARY\n", "binary OFF"},
        {"a.ply", PLY_HEADER CORNERS "3 0 1 -1\n", ":13: face 0 uses vertex -1"},
        {"a.ply", PLY_HEADER CORNERS "3 0 1 2 0\n", ":13: values are left over"},
        {"a.ply", PLY_HEADER CORNERS "200 0 1 2\n", "ends inside face 1 of 1"},
        {"a.ply", PLY_TEXT PLY_VERTICES "end_header\n" CORNERS, "3 vertices but no faces"},
        {"a.ply",
         PLY_TEXT PLY_VERTICES "element face 900000000\nproperty list uchar int vertex_index\nend_header\n" CORNERS,
         ":7: 900000000 rows of \"face\" do not fit"},
        {"a.ply", PLY_TEXT "element vertex 1\nproperty real x\n", ":4: expected a type"},
        {"a.ply", PLY_TEXT "element vertex 1\nproperty float x\nend_header\n0\n", "x, y and z"},
        {"a.nff", "p 900000000\n" CORNERS, "the file ends"},
        {"a.nff", "s 0 0 0 nan\n", ":1: a number is not finite"},
        {"a.nff", "s 0 0 0 1\nq\n", ":2: expected one of NFF's keywords"},
        {"a.nff", "v from 0 0 1 at 0 0 0 up 0 1 0 angle 180\n", "angle"},
        {"a.nff", "c 0 0 0 1 0 0 1 -1\n", "opposite signs"},
        {"a.nff", "l 1 1 1\n", "no faces"},
    };
    for (size_t i = 0; i < PV_LENGTH(cases); i++) {
        expect_error(save_text(cases[i][0], cases[i][1]).text, PV_ERROR_FORMAT, cases[i][2]);
    }
}

typedef struct {
    const char *name;
    int size;
    bool is_real, is_signed;
} ply_type;

static void put(FILE *file, ply_type type, bool big_endian, int value)
{
    union {
        int64_t whole;
        float single;
        double twice;
        unsigned char bytes[8];
    } number = {value};
    if (type.is_real && type.size == 4) {
        number.single = (float)value;
    } else if (type.is_real) {
        number.twice = value;
    }
    for (int i = 0; i < type.size; i++) {
        fputc(number.bytes[big_endian ? type.size - 1 - i : i], file);
    }
}

// A rectangle of area 6 and a triangle of area 7.5, placed so that a mistaken sign would tear them.
static scratch_path save_binary_ply(ply_type real, ply_type length, ply_type index, bool big_endian, int last_index)
{
    scratch_path path = in_scratch("typed.ply");
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    fprintf(file, "ply\nformat binary_%s_endian 1.0\nelement vertex 5\n", big_endian ? "big" : "little");
    for (const char *axis = "xyz"; *axis; axis++) {
        fprintf(file, "property %s %c\n", real.name, *axis);
    }
    fprintf(file, "element face 2\nproperty list %s %s vertex_indices\nend_header\n", length.name, index.name);
    const int coordinates[] = {0, 0, 0, 3, 0, 0, 3, 2, 0, 0, 2, 0, 0, 0, 5};
    for (size_t i = 0; i < PV_LENGTH(coordinates); i++) {
        put(file, real, big_endian, coordinates[i] + (real.is_signed ? -2 : 126));
    }
    const int faces[] = {4, 0, 1, 2, 3, 3, 0, 1, last_index};
    for (size_t i = 0; i < PV_LENGTH(faces); i++) {
        put(file, i % 5 == 0 ? length : index, big_endian, faces[i]);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

static void every_binary_ply_type(void **state)
{
    (void)state;
    const ply_type types[] = {{"uchar", 1, false, false},  {"char", 1, false, true},   {"int16", 2, false, true},
                              {"ushort", 2, false, false}, {"int", 4, false, true},    {"uint32", 4, false, false},
                              {"int64", 8, false, true},   {"float32", 4, true, true}, {"double", 8, true, true}};
    for (size_t a = 0; a < PV_LENGTH(types); a++) {
        for (size_t b = 0; b < PV_LENGTH(types); b++) {
            for (int big_endian = 0; big_endian < 2; big_endian++) {
                expect_model(save_binary_ply(types[a], types[a], types[b], big_endian, 4).text, 2, 13.5, NULL);
                expect_error(save_binary_ply(types[a], types[a], types[b], big_endian, 5).text, PV_ERROR_FORMAT,
                             "typed.ply: face 1 uses vertex 5, but the file has 5 vertices");
            }
        }
    }
}

static void binary_vertex_that_is_not_finite(void **state)
{
    (void)state;
    const float nothing = NAN;
    small_file ply = read_small_file("tests/fixtures/awkward/mixed_faces.ply");
    memcpy(strstr(ply.bytes, "end_header\n") + strlen("end_header\n") + sizeof(float[4][3]), &nothing, sizeof nothing);
    expect_model(save_bytes("a.ply", ply.bytes, ply.size).text, 2, 1.5,
                 "hides 1 of the 2 faces (the first is vertex 4)");
    small_file stl = read_small_file("tests/fixtures/awkward/solid_header.stl");
    memcpy(stl.bytes + 84 + sizeof(float[3]), &nothing, sizeof nothing);
    expect_model(save_bytes("a.stl", stl.bytes, stl.size).text, 2, 0.75, "hides 1 of the 2 faces");
}

static void binary_counts_that_were_never_filled_in(void **state)
{
    (void)state;
    small_file ply = read_small_file("tests/fixtures/awkward/mixed_faces.ply");
    strstr(ply.bytes, "element face 2")[strlen("element face ")] = '0';
    small_file stl = read_small_file("tests/fixtures/awkward/count_zero.stl");
    ply.bytes[ply.size] = stl.bytes[stl.size] = '\n';
    for (size_t more = 0; more < 2; more++) {
        expect_model(save_bytes("a.ply", ply.bytes, ply.size + more).text, 2, 3, "counts no faces");
        expect_model(save_bytes("a.stl", stl.bytes, stl.size + more).text, 2, 1.5, "counts no triangles");
    }
}

static scratch_path save_ply_with_line_ends(const char *line_end, const char *last_line_end)
{
    static const char data[] = "\n\0\0\0\0\0\0\0\0\0\0\0"     // nearly 0 0 0
                               "\0\0\0\x40\0\0\0\0\0\0\0\0"   // 2 0 0
                               "\0\0\0\0\0\0\x80\x3f\0\0\0\0" // 0 1 0
                               "\3\0\0\0\0\1\0\0\0\2\0\0\0";
    small_file file = {0};
    char *to = file.bytes;
    for (const char *at = "ply\nformat binary_little_endian 1.0\n" PLY_VERTICES PLY_FACES "end_header"; *at; at++) {
        to = *at == '\n' ? stpcpy(to, line_end) : mempcpy(to, at, 1);
    }
    to = mempcpy(stpcpy(to, last_line_end), data, sizeof data - 1);
    return save_bytes("a.ply", file.bytes, (size_t)(to - file.bytes));
}

static void binary_data_start_after_one_line_end(void **state)
{
    (void)state;
    const char *const ends[] = {"\n", "\r", "\r\n", "\r\r\n"};
    for (size_t i = 0; i < PV_LENGTH(ends); i++) {
        expect_model(save_ply_with_line_ends(ends[i], ends[i]).text, 1, 1, NULL);
    }
    expect_error(save_ply_with_line_ends("\n", "\n\n").text, PV_ERROR_FORMAT, "the header does not match the data");
}

static void binary_stl_needs_no_ending(void **state)
{
    (void)state;
    small_file stl = read_small_file("tests/fixtures/awkward/solid_header.stl");
    expect_model(save_bytes("download", stl.bytes, stl.size + 200).text, 2, 1.5, "the rest is ignored");
    expect_error(save_bytes("download", stl.bytes, stl.size - 9).text, PV_ERROR_FORMAT, "inside triangle 2 of 2");
}

static void an_edge_may_underflow_beside_a_huge_face(void **state)
{
    (void)state;
    pv_scene *scene = must_load(save_text("a.obj", "v 0 0 0\nv 1e-99 0 0\nv 0 1e-99 0\nv 1e299 0 0\nv 0 1e299 0\n"
                                                   "f 1 2 3\nf 1 4 5\nf 1 5 4\n")
                                    .text);
    pv_info info;
    assert_int_equal(pv_scene_info(scene, &info, NULL), PV_OK);
    assert_true(info.closed);
    pv_scene_destroy(scene);
}

static void zeros_after_a_name_do_not_make_stl_binary(void **state)
{
    (void)state;
    const char text[] = "solid part\0\0\0\n" FACET "\nendsolid part\0\0\0\n";
    expect_model(save_bytes("a.stl", text, sizeof text - 1).text, 1, 1, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(accepted),
                                       cmocka_unit_test(refused),
                                       cmocka_unit_test(every_binary_ply_type),
                                       cmocka_unit_test(binary_vertex_that_is_not_finite),
                                       cmocka_unit_test(binary_counts_that_were_never_filled_in),
                                       cmocka_unit_test(binary_data_start_after_one_line_end),
                                       cmocka_unit_test(binary_stl_needs_no_ending),
                                       cmocka_unit_test(an_edge_may_underflow_beside_a_huge_face),
                                       cmocka_unit_test(zeros_after_a_name_do_not_make_stl_binary)};
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
