// yajl finds the tokens and checks the grammar. It gets the text in long pieces, so most strings point into the file.
// But a model is mostly nests of numbers, which are read here, several times as fast; yajl is told only their outline.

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
    bool is_muted;          // yajl is catching up
    const char *last_array; // its bracket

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

static inline bool add_constant(json_walk *walk, pv_json_kind kind, const char *place, double number)
{
    if (start_value(walk, kind)) {
        pv_json *node = add_node(walk, kind, place, 0);
        if (!node) {
            return false;
        }
        node->number = number;
    }
    return end_value(walk);
}

static int on_null(void *context)
{
    json_walk *walk = context;
    return walk->is_muted || add_constant(walk, PV_JSON_NULL, current_place(walk), 0);
}

static int on_boolean(void *context, int truth)
{
    return add_constant(context, PV_JSON_BOOLEAN, current_place(context), truth != 0);
}

// Most numbers are indices. With the length known, all the digits are added up at once, and no branch depends on it.
static inline bool parse_short_index(const char *text, size_t length, double *number)
{
    uint64_t digits = (pv_load_eight(text) ^ PV_EACH_BYTE * '0') << 8 * (8 - length);
    if (digits & PV_EACH_BYTE * 0xf0) { // a sign, a point or an exponent
        return false;
    }
    *number = pv_sum_of_digits(digits);
    return true;
}

static inline bool add_number(json_walk *walk, const char *text, size_t length)
{
    if (start_value(walk, PV_JSON_NUMBER)) {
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

static int on_number(void *context, const char *text, size_t length)
{
    json_walk *walk = context;
    // yajl copies a number that starts or ends a piece.
    return add_number(walk, is_in_file(walk, text) ? text : walk->piece + used_of_piece(walk) - length, length);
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
    // C strings hold no NUL. Those at the end are padding; any other becomes U+FFFD, in half the room of its escape.
    while (word->length > 0 && word->start[word->length - 1] == 0) {
        word->length--;
    }
    char *start = store->items + store->count;
    char *to = start;
    for (const char *at = word->start; at < word->start + word->length; at++) {
        to = *at ? mempcpy(to, at, 1) : mempcpy(to, "\ufffd", strlen("\ufffd"));
    }
    *word = (pv_word){start, (size_t)(to - start)};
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

static inline bool open_value(json_walk *walk, pv_json_kind kind, const char *place)
{
    if (walk->depth == PV_JSON_MAX_DEPTH) {
        return PV_READER_REFUSE(walk->reader, place, "brackets nest deeper than the limit of %d", PV_JSON_MAX_DEPTH);
    }
    bool gathered = start_value(walk, kind);
    walk->open[++walk->depth] = walk->nodes.count;
    if (walk->choice == PV_JSON_ENTER) {
        walk->path.depth++;
        walk->path.steps[walk->depth].key = (pv_word){0};
        walk->path.steps[walk->depth].index = 0;
    }
    return !gathered || add_node(walk, kind, place, 0);
}

static int on_array(void *context)
{
    json_walk *walk = context;
    walk->last_array = current_place(walk);
    return walk->is_muted || open_value(walk, PV_JSON_ARRAY, walk->last_array);
}

static int on_object(void *context)
{
    return open_value(context, PV_JSON_OBJECT, current_place(context));
}

static inline bool close_value(json_walk *walk, const char *place)
{
    int depth = walk->depth--;
    if (depth == walk->path.depth) {
        const pv_json_visitor *visitor = walk->visitor;
        walk->path.depth--;
        walk->choice = PV_JSON_ENTER;
        if (visitor->leave && !visitor->leave(visitor->context, &walk->path, place)) {
            return false;
        }
    } else if (walk->choice == PV_JSON_GATHER) {
        walk->nodes.items[walk->open[depth]].span = walk->nodes.count - walk->open[depth];
    }
    return end_value(walk);
}

static int on_close(void *context)
{
    return close_value(context, current_place(context));
}

// ---- Nests of numbers

static inline const char *after_space(const char *at)
{
    while (pv_is_gap(*at) && (pv_is_blank(*at) || pv_is_newline(*at))) {
        at++;
    }
    return at;
}

// `at` itself unless a number starts there, as JSON spells them.
static inline const char *after_number(const char *at)
{
    const char *first = at + (*at == '-');
    const char *end = pv_after_digits(first);
    if (end == first || (*first == '0' && end > first + 1)) {
        return at;
    }
    int64_t exponent = 0;
    return pv_parse_exponent(*end == '.' && pv_is_digit(end[1]) ? pv_after_digits(end + 1) : end, &exponent);
}

typedef struct {
    const char *at;
    bool is_after_value; // or else after a bracket that opens
} nest_place;

// Reads on inside the array that has just opened, up to its last bracket or anything but a number or an array.
static bool read_nest(json_walk *walk, const char *end, nest_place *reached)
{
    int depth = walk->depth;
    nest_place place = *reached;
    for (bool success = true; success;) {
        const char *at = after_space(place.at);
        if (*at == ']' && walk->depth > depth && at < end) {
            place = (nest_place){at + 1, true};
            success = close_value(walk, at);
            continue;
        }
        if (place.is_after_value) {
            at = *at == ',' ? after_space(at + 1) : end;
        }
        const char *next = *at == '[' ? at + 1 : after_number(at);
        if (next == at || next > end) {
            *reached = place;
            return true;
        }
        place = (nest_place){next, *at != '['};
        success = *at == '[' ? open_value(walk, PV_JSON_ARRAY, at) : add_number(walk, at, (size_t)(next - at));
    }
    return false;
}

// ---- Feeding the parser

// Python's NaN, Infinity or -Infinity, if `at` is on its capital letter. `from` is where the text starts.
static pv_word word_for_no_number(const char *from, const char *at, const char *end)
{
    size_t length = *at == 'N' ? strlen("NaN") : strlen("Infinity");
    if ((size_t)(end - at) < length || memcmp(at, *at == 'N' ? "NaN" : "Infinity", length) != 0) {
        return (pv_word){end, 0};
    }
    size_t sign = at > from && at[-1] == '-';
    return (pv_word){at - sign, length + sign};
}

// The search for those words, which keeps the next place of each capital.
typedef struct {
    const char *end, *next[2];
} word_search;

// The first of them outside a string, or else an empty word at the end. `from` is outside one.
static pv_word find_no_number(word_search *search, const char *from)
{
    bool quoted = false;
    for (const char *at = from, *onward = from;;) {
        for (int i = 0; i < 2; i++) {
            if (!search->next[i] || search->next[i] < onward) {
                const char *found = memchr(onward, "NI"[i], (size_t)(search->end - onward));
                search->next[i] = found ? found : search->end;
            }
        }
        const char *capital = search->next[search->next[1] < search->next[0]];
        if (capital == search->end) {
            return (pv_word){capital, 0};
        }
        pv_word word = word_for_no_number(from, capital, search->end);
        for (; word.length > 0 && at < capital; at++) {
            quoted ^= *at == '"';
            at += quoted && *at == '\\';
        }
        if (word.length > 0 && !quoted) {
            return word;
        }
        onward = capital + 1;
    }
}

static yajl_status feed(json_walk *walk, const char *place, const char *text, size_t length)
{
    walk->piece = place;
    walk->piece_length = text == place ? length : 0;
    return yajl_parse(walk->parser, (const unsigned char *)text, length);
}

// The next bracket that seems to open a nest of numbers, though it may lie in a string. NULL for none.
static const char *find_nest(const char *at, const char *end)
{
    for (; (at = memchr(at, '[', (size_t)(end - at))); at++) {
        char first = *after_space(at + 1);
        if (first == '[' || first == '-' || pv_is_digit(first)) {
            break;
        }
    }
    return at;
}

static const char *end_of_string(const char *at, const char *end)
{
    while (at < end && *at != '"') {
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    }
    return at;
}

static yajl_status feed_around_nests(json_walk *walk, const char *at, const char *end)
{
    for (const char *from = at, *bracket = NULL; (bracket = find_nest(from, end));) {
        yajl_status status = feed(walk, at, at, (size_t)(bracket + 1 - at));
        if (status != yajl_status_ok) {
            return status;
        }
        at = bracket + 1;
        if (walk->last_array != bracket) {
            from = end_of_string(at, end); // yajl goes over an unfinished string again with each piece
            continue;
        }
        int depth = walk->depth;
        nest_place reached = {at, false};
        if (!read_nest(walk, end, &reached)) {
            return yajl_status_client_canceled;
        }
        walk->is_muted = true;
        for (; depth < walk->depth; depth++) {
            feed(walk, at, "[", 1);
        }
        feed(walk, at, "null", reached.is_after_value ? 4 : 0);
        walk->is_muted = false;
        walk->last_array = NULL;
        from = at = reached.at;
    }
    return feed(walk, at, at, (size_t)(end - at));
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
    word_search search = {.end = end};
    for (const char *at = reader->at; status == yajl_status_ok && at < end;) {
        pv_word word = find_no_number(&search, at);
        status = feed_around_nests(walk, at, word.start);
        status = status == yajl_status_ok && word.length > 0 ? feed(walk, word.start, "null", 4) : status;
        at = word.start + word.length;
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
