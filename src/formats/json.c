// yajl finds the tokens and checks the grammar. It gets the text in one piece, so most strings point into the file.

#include "formats/json.h"

#include "formats/text.h"

#include <setjmp.h>
#include <yajl/yajl_parse.h>

enum { MAX_BLOCKS = 16 }; // yajl holds seven at most

typedef struct {
    const pv_reader *reader;
    const pv_json_visitor *visitor;
    yajl_handle parser;
    const char *piece; // where in the file the text that yajl is reading starts
    size_t piece_length;

    pv_json_path path;
    int depth;             // open arrays and objects; beyond the path's, they are skipped or gathered
    pv_json_choice choice; // of the value at the end of the path
    PV_ARRAY(pv_json) nodes;
    size_t open[PV_JSON_MAX_DEPTH + 1]; // by depth, the node that is being gathered
    pv_bytes unescaped;                 // never moves

    void *blocks[MAX_BLOCKS];
    jmp_buf out_of_memory;
} json_walk;

// ---- yajl does not check its allocations, so one that fails jumps out of it, and its blocks are freed from this list.

static void **find_block(json_walk *walk, const void *block)
{
    for (size_t i = 0; i < MAX_BLOCKS; i++) {
        if (walk->blocks[i] == block) {
            return &walk->blocks[i];
        }
    }
    longjmp(walk->out_of_memory, 1);
}

static void *resize_block(void *context, void *block, size_t size)
{
    json_walk *walk = context;
    void **slot = find_block(walk, block);
    void *resized = realloc(block, size);
    if (!resized) {
        longjmp(walk->out_of_memory, 1);
    }
    return *slot = resized;
}

static void *make_block(void *context, size_t size)
{
    return resize_block(context, NULL, size);
}

static void free_block(void *context, void *block)
{
    *find_block(context, block) = NULL;
    free(block);
}

// ---- Events

static size_t used_of_piece(const json_walk *walk)
{
    size_t used = yajl_get_bytes_consumed(walk->parser);
    return used < walk->piece_length ? used : walk->piece_length;
}

// The last byte that was read.
static const char *current_place(const json_walk *walk)
{
    size_t used = used_of_piece(walk);
    return walk->piece + (used ? used - 1 : 0);
}

static bool is_in_file(const json_walk *walk, const char *text)
{
    return (uintptr_t)text >= (uintptr_t)walk->reader->start && (uintptr_t)text < (uintptr_t)walk->reader->end;
}

// Whether the value that starts now goes into the tree.
static inline bool start_value(json_walk *walk, pv_json_kind kind)
{
    if (walk->depth == walk->path.depth) {
        const pv_json_visitor *visitor = walk->visitor;
        walk->choice = visitor->choose ? visitor->choose(visitor->context, &walk->path, kind) : PV_JSON_GATHER;
        walk->choice = walk->choice == PV_JSON_ENTER && kind < PV_JSON_ARRAY ? PV_JSON_GATHER : walk->choice;
        walk->nodes.count = 0;
    } else if (walk->choice == PV_JSON_GATHER) {
        walk->nodes.items[walk->open[walk->depth]].count++;
    }
    return walk->choice == PV_JSON_GATHER;
}

static inline bool end_value(json_walk *walk)
{
    if (walk->depth != walk->path.depth) {
        return true;
    }
    bool success =
        walk->choice != PV_JSON_GATHER || walk->visitor->take(walk->visitor->context, &walk->path, walk->nodes.items);
    walk->path.steps[walk->depth].index++;
    return success;
}

// NULL without memory.
static inline pv_json *add_node(json_walk *walk, pv_json_kind kind, const char *place, size_t count)
{
    if (!pv_allocated(walk->reader, PV_RESERVE(walk->nodes, 1))) {
        return NULL;
    }
    pv_json *node = &walk->nodes.items[walk->nodes.count++];
    node->place = place;
    node->count = (uint32_t)count;
    node->kind = kind;
    return node;
}

static int on_constant(json_walk *walk, pv_json_kind kind, double number)
{
    if (start_value(walk, kind)) {
        pv_json *node = add_node(walk, kind, current_place(walk), 0);
        if (!node) {
            return false;
        }
        node->number = number;
    }
    return end_value(walk);
}

static int on_null(void *context)
{
    return on_constant(context, PV_JSON_NULL, 0);
}

static int on_boolean(void *context, int truth)
{
    return on_constant(context, PV_JSON_BOOLEAN, truth != 0);
}

// Most numbers are indices. With the length known, all the digits are added up at once, and no branch depends on it.
static inline bool parse_short_index(const char *text, size_t length, double *number)
{
    uint64_t digits = (pv_load_eight(text) ^ PV_EACH_BYTE * '0') << 8 * (8 - length);
    if (digits & PV_EACH_BYTE * 0xf0) { // a sign, a point or an exponent
        return false;
    }
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
    *number = (uint32_t)(digits * 10000 + (digits >> 32));
    return true;
}

static int on_number(void *context, const char *text, size_t length)
{
    json_walk *walk = context;
    if (start_value(walk, PV_JSON_NUMBER)) {
        // yajl copies a number that starts or ends a piece.
        text = is_in_file(walk, text) ? text : walk->piece + used_of_piece(walk) - length;
        pv_json *node = add_node(walk, PV_JSON_NUMBER, text, length);
        if (!node) {
            return false;
        }
        if (length > 8 || !parse_short_index(text, length, &node->number)) {
            pv_parse_real(text, '.', &node->number);
        }
    }
    return end_value(walk);
}

// Makes a string last. yajl decodes those with escapes into a buffer that it reuses; they never grow by that.
static bool keep_text(json_walk *walk, pv_word *word)
{
    if (word->length > UINT32_MAX) {
        return PV_READER_REFUSE(walk->reader, current_place(walk), "a string is longer than the limit of 4 GiB");
    }
    if (is_in_file(walk, word->start)) {
        return true;
    }
    pv_bytes *store = &walk->unescaped;
    store->items = store->items ? store->items : malloc(pv_bytes_left(walk->reader));
    if (!store->items) {
        return pv_allocated(walk->reader, false);
    }
    word->start = memcpy(store->items + store->count, word->start, word->length);
    store->count += word->length;
    return true;
}

static bool add_string(json_walk *walk, pv_word word)
{
    const char *place = is_in_file(walk, word.start) ? word.start : current_place(walk);
    pv_json *node = keep_text(walk, &word) ? add_node(walk, PV_JSON_STRING, place, word.length) : NULL;
    if (node) {
        node->text = word.start;
    }
    return node != NULL;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    json_walk *walk = context;
    return (!start_value(walk, PV_JSON_STRING) || add_string(walk, (pv_word){(const char *)text, length})) &&
           end_value(walk);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    json_walk *walk = context;
    pv_word key = {(const char *)text, length};
    if (walk->depth != walk->path.depth) {
        return walk->choice != PV_JSON_GATHER || add_string(walk, key);
    }
    walk->path.steps[walk->depth].key = key;
    return keep_text(walk, &walk->path.steps[walk->depth].key);
}

static inline int on_open(json_walk *walk, pv_json_kind kind)
{
    if (walk->depth == PV_JSON_MAX_DEPTH) {
        return PV_READER_REFUSE(walk->reader, current_place(walk), "brackets nest deeper than the limit of %d",
                                PV_JSON_MAX_DEPTH);
    }
    bool gathered = start_value(walk, kind);
    walk->open[++walk->depth] = walk->nodes.count;
    if (walk->choice == PV_JSON_ENTER) {
        walk->path.depth++;
        walk->path.steps[walk->depth].key = (pv_word){0};
        walk->path.steps[walk->depth].index = 0;
    }
    return !gathered || add_node(walk, kind, current_place(walk), 0);
}

static int on_array(void *context)
{
    return on_open(context, PV_JSON_ARRAY);
}

static int on_object(void *context)
{
    return on_open(context, PV_JSON_OBJECT);
}

static int on_close(void *context)
{
    json_walk *walk = context;
    int depth = walk->depth--;
    if (depth == walk->path.depth) {
        const pv_json_visitor *visitor = walk->visitor;
        walk->path.depth--;
        walk->choice = PV_JSON_ENTER;
        if (visitor->leave && !visitor->leave(visitor->context, &walk->path, current_place(walk))) {
            return false;
        }
    } else if (walk->choice == PV_JSON_GATHER) {
        walk->nodes.items[walk->open[depth]].span = walk->nodes.count - walk->open[depth];
    }
    return end_value(walk);
}

// ---- Feeding the parser

// The first NaN outside a string, or else `end`. `at` is outside one.
static const char *find_nan(const char *at, const char *end)
{
    bool quoted = false;
    for (const char *nan = at; (nan = memchr(nan, 'N', (size_t)(end - nan))); nan++) {
        if (end - nan < 3 || memcmp(nan, "NaN", 3) != 0) {
            continue;
        }
        for (; at < nan; at++) {
            quoted ^= *at == '"';
            at += quoted && *at == '\\';
        }
        if (!quoted) {
            return nan;
        }
    }
    return end;
}

static yajl_status feed(json_walk *walk, const char *place, const char *text, size_t length)
{
    walk->piece = place;
    walk->piece_length = text == place ? length : 0;
    return yajl_parse(walk->parser, (const unsigned char *)text, length);
}

static void report_syntax(json_walk *walk)
{
    const char *message = (const char *)yajl_get_error(walk->parser, 0, NULL, 0);
    const char *cause = strstr(message, ": ") ? strstr(message, ": ") + 2 : message;
    const char *place = current_place(walk);
    const char *from = place;
    while (from > walk->reader->at && place - from < 16 && !pv_is_newline(from[-1])) {
        from--;
    }
    from = pv_after_blanks(from);
    size_t shown = strcspn(from, "\r\n");
    pv_reader_report(walk->reader, place, "bad JSON near \"%s\": %.*s",
                     pv_quote((pv_word){from, shown < 32 ? shown : 32}).text, (int)strcspn(cause, ".\n"), cause);
}

static bool parse(json_walk *walk)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,     NULL,     on_number, on_string,
                                             on_object, on_key,     on_close, on_array, on_close};
    const pv_reader *reader = walk->reader;
    walk->parser = yajl_alloc(&callbacks, &(yajl_alloc_funcs){make_block, resize_block, free_block, walk}, walk);
    yajl_config(walk->parser, yajl_dont_validate_strings, 1);
    yajl_config(walk->parser, yajl_allow_multiple_values, 1);
    // One last NUL or Ctrl-Z is how C strings and DOS end a text, and some GLB writers pad with NULs.
    const char *end = reader->end;
    while (end > reader->at && pv_is_gap(end[-1])) {
        end--;
    }
    if (end == reader->at) {
        return PV_READER_FAIL(reader, NULL, "the file is empty");
    }
    yajl_status status = yajl_status_ok;
    for (const char *at = reader->at; status == yajl_status_ok && at < end;) {
        const char *nan = find_nan(at, end);
        status = feed(walk, at, at, (size_t)(nan - at));
        status = status == yajl_status_ok && nan < end ? feed(walk, nan, "null", 4) : status;
        at = nan < end ? nan + 3 : end;
    }
    if (status == yajl_status_error) {
        report_syntax(walk);
    }
    if (status != yajl_status_ok) {
        return false;
    }
    if (walk->depth == 0) {
        walk->piece = end;
        walk->piece_length = 0;
        status = yajl_complete_parse(walk->parser);
    }
    if (walk->depth > 0 || status == yajl_status_error) {
        return PV_READER_FAIL(reader, end, "the file ends inside a JSON value; it may be cut short");
    }
    return status == yajl_status_ok;
}

static bool parse_or_jump(json_walk *walk)
{
    if (setjmp(walk->out_of_memory)) {
        return pv_allocated(walk->reader, false);
    }
    return parse(walk);
}

bool pv_json_read(const pv_reader *reader, const pv_json_visitor *visitor)
{
    pv_reader text = *reader;
    pv_text_skip_mark(&text);
    text.at = text.at < text.end ? text.at : text.end;
    if (!pv_text_check_encoding(&text)) {
        return false;
    }
    json_walk walk = {.reader = &text, .visitor = visitor};
    bool success = parse_or_jump(&walk);
    for (size_t i = 0; i < MAX_BLOCKS; i++) {
        free(walk.blocks[i]);
    }
    free(walk.nodes.items);
    free(walk.unescaped.items);
    return success;
}

bool pv_json_numbers(const pv_json *array, double *numbers, size_t count)
{
    if (!pv_json_is(array, PV_JSON_ARRAY) || array->count != count) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (array[1 + i].kind != PV_JSON_NUMBER) {
            return false;
        }
        numbers[i] = array[1 + i].number;
    }
    return true;
}

bool pv_json_mentions(pv_reader reader, const char *text)
{
    return pv_next_word(&reader) && *reader.at == '{' && memmem(reader.at, pv_bytes_left(&reader), text, strlen(text));
}
