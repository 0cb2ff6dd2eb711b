// The JSON reader: trees, streaming, and messages.

#include "formats/json.h"
#include "testing.h"

#include <stdio.h>

typedef struct {
    int entered_depth;
    char text[512];
    pv_error error;
} transcript;

#define WRITE(out, ...)                                                                                                \
    snprintf((out)->text + strlen((out)->text), sizeof(out)->text - strlen((out)->text), __VA_ARGS__)

static void write_value(transcript *out, const pv_json *value)
{
    if (value->kind == PV_JSON_STRING) {
        WRITE(out, "'%.*s' ", (int)value->count, value->text);
    } else if (value->kind < PV_JSON_STRING) {
        WRITE(out, "%c%g ", "nb#"[value->kind], value -> number);
    } else {
        WRITE(out, "%u( ", value->count);
        PV_JSON_FOR_ITEMS (item, value) {
            write_value(out, item);
        }
        PV_JSON_FOR_KEYS (key, value) {
            write_value(out, key);
            write_value(out, key + 1);
        }
        WRITE(out, ") ");
    }
}

static pv_json_choice choose(void *context, const pv_json_path *path, pv_json_kind kind)
{
    (void)kind;
    if (pv_word_equals(path->steps[path->depth].key, "skip")) {
        return PV_JSON_SKIP;
    }
    return path->depth < ((transcript *)context)->entered_depth ? PV_JSON_ENTER : PV_JSON_GATHER;
}

static bool take(void *context, const pv_json_path *path, const pv_json *value)
{
    transcript *out = context;
    pv_word key = path->steps[path->depth].key;
    WRITE(out, "%.*s@%zu=", (int)key.length, key.start ? key.start : "", path->steps[path->depth].index);
    write_value(out, value);
    return true;
}

static bool leave(void *context, const pv_json_path *path, const char *place)
{
    WRITE((transcript *)context, "%c%d ", *place, path->depth);
    return true;
}

static bool transcribe(const char *text, transcript *out)
{
    pv_bytes bytes = {calloc(strlen(text) + PV_INPUT_PADDING, 1), strlen(text), 0};
    memcpy(bytes.items, text, bytes.count);
    pv_reader reader = pv_reader_make("f", "f", &bytes, NULL, &out->error);
    bool success = pv_json_read(&reader, &(pv_json_visitor){choose, take, leave, out});
    free(bytes.items);
    return success;
}

static void expect(const char *text, int entered_depth, const char *expected)
{
    transcript out = {.entered_depth = entered_depth};
    assert_string_equal(transcribe(text, &out) ? out.text : out.error.message, expected);
}

static void values_are_gathered_entered_or_skipped(void **state)
{
    (void)state;
    const char *text = "{\"a\\n\": [1, [2e3, true], {}], \"skip\": [{\"x\": 1}], \"b\": \"\\u00e9\"}";
    expect(text, 0, "@0=3( 'a\n' 3( #1 2( #2000 b1 ) 0( ) ) 'skip' 1( 1( 'x' #1 ) ) 'b' '\xc3\xa9' ) ");
    expect(text, 2, "@0=#1 @1=2( #2000 b1 ) @2=0( ) ]1 b@2='\xc3\xa9' }0 ");
}

static void files_as_programs_save_them_are_read(void **state)
{
    (void)state;
    expect("\xef\xbb\xbf[1]\r\n[2]\r\n35\x1a", 0, "@0=1( #1 ) @1=1( #2 ) @2=#35 ");
    expect("NaN 7777777 5", 0, "@0=n0 @1=#7.77778e+06 @2=#5 ");
    expect("[Infinity,-Infinity,\"Infinity\",1,NaN]", 0, "@0=5( n0 n0 'Infinity' #1 n0 ) ");
    expect("[\"a\\u0000b\\u0000\"]", 0, "@0=1( 'a\ufffdb' ) ");
    expect("[0,7,123456,99999,-5,1.5,2E1,12345678]", 0, "@0=8( #0 #7 #123456 #99999 #-5 #1.5 #20 #1.23457e+07 ) ");
    expect("[\"NaN \\\" NaN\", NaN,NaN, 1, \"\xe9\"]", 0, "@0=5( 'NaN \" NaN' n0 n0 #1 '\xe9' ) ");
}

// A form feed is a blank to yajl alone, so after each bracket it keeps the shortcut for numbers out.
static void nests_of_numbers_read_as_yajl_reads_them(void **state)
{
    (void)state;
    static const char *const tokens[] = {"[", "[",  "[", "]",     "]",    "]",           "],[",       ",",
                                         ",", " ",  "7", "0,",    "-1.5", "2e3,",        "123456789", "01",
                                         "-", "1.", "e", "null,", "{}",   "\"[1\\\"[2\""};
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 200000; round++) {
        transcript texts[2] = {{.text = "["}, {.text = "[\f"}};
        for (int i = random_below(&seed, 9); i >= 0; i--) {
            const char *token = i ? tokens[random_below(&seed, PV_LENGTH(tokens))] : "]";
            WRITE(&texts[0], "%s", token);
            WRITE(&texts[1], "%s%s", token, token[strlen(token) - 1] == '[' ? "\f" : "");
        }
        transcript ours = {.entered_depth = round % 3};
        transcript theirs = ours;
        bool success = transcribe(texts[1].text, &theirs);
        if (transcribe(texts[0].text, &ours) != success || (success && strcmp(ours.text, theirs.text) != 0)) {
            fail_msg("%s gives \"%s\", not \"%s\"", texts[0].text, ours.text, theirs.text);
        }
        accepted += success;
    }
    assert_true(accepted > 20000);
}

static void messages_name_the_line_and_the_cause(void **state)
{
    (void)state;
    expect("[1,\n 2,\n x]", 0, "f:3: bad JSON near \"x]\": invalid char in json text");
    expect("[1,\n[2", 0, "f:2: the file ends inside a JSON value; it may be cut short");
    expect(" \n", 0, "f: the file is empty");
    char deep[PV_JSON_MAX_DEPTH + 2] = "";
    memset(deep, '[', sizeof deep - 1);
    expect(deep, 1000, "f:1: brackets nest deeper than the limit of 256");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_gathered_entered_or_skipped),
        cmocka_unit_test(files_as_programs_save_them_are_read),
        cmocka_unit_test(nests_of_numbers_read_as_yajl_reads_them),
        cmocka_unit_test(messages_name_the_line_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
