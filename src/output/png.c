// The image data is one zlib stream (RFC 1950) cut into IDAT chunks: the zlib header, then for each strip deflate
// blocks that end on a byte boundary, then an empty last block and the Adler-32 of all the rows.

#include "output/png.h"

#include "base/error.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_HEAD = 8, CHUNK_FRAME = 12, ROW_SLACK = 8, MAX_NOTE = 256, ADLER_MODULUS = 65521 };
enum { FILTER_SUB = 1, FILTER_UP = 2 };

static const struct {
    uint8_t pixel_size, bit_depth, color_type;
} LAYOUTS[] = {[PV_PNG_RGB] = {3, 8, 2}, [PV_PNG_RGBA] = {4, 8, 6}, [PV_PNG_GRAY16] = {2, 16, 0}};

typedef struct {
    struct isal_zstream stream;
    _Alignas(64) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t rows[]; // two plain rows, then the filtered strip
} png_scratch;

static size_t row_size(const pv_png *png)
{
    return (size_t)png->width * LAYOUTS[png->layout].pixel_size;
}

static size_t filtered_size(const pv_png *png, int32_t rows)
{
    return (size_t)rows * (1 + row_size(png));
}

// Noise is stored as it is, at 5 bytes more for each 64 KiB.
static size_t deflated_bound(size_t size)
{
    return size + size / 1024 + ISAL_DEF_MAX_HDR_SIZE;
}

size_t pv_png_strip_size(const pv_png *png, int32_t rows)
{
    return (sizeof(pv_png_strip) + CHUNK_FRAME + deflated_bound(filtered_size(png, rows)) + 63) / 64 * 64;
}

size_t pv_png_scratch_size(const pv_png *png, int32_t rows)
{
    return sizeof(png_scratch) + 2 * (row_size(png) + ROW_SLACK) + filtered_size(png, rows);
}

static void put_big_endian(uint8_t *bytes, uint32_t value)
{
    for (int i = 0; i < 4; i++) {
        bytes[i] = (uint8_t)(value >> (24 - 8 * i));
    }
}

// Frames the `size` bytes at chunk + CHUNK_HEAD, and returns the chunk's end.
static uint8_t *frame_chunk(uint8_t *chunk, const char type[4], size_t size)
{
    put_big_endian(chunk, (uint32_t)size);
    memcpy(chunk + 4, type, 4);
    put_big_endian(chunk + CHUNK_HEAD + size, crc32_gzip_refl(0, chunk + 4, 4 + size));
    return chunk + CHUNK_FRAME + size;
}

static uint8_t *put_chunk(uint8_t *chunk, const char type[4], const void *data, size_t size)
{
    memcpy(chunk + CHUNK_HEAD, data, size);
    return frame_chunk(chunk, type, size);
}

static void subtract(uint8_t *restrict difference, const uint8_t *a, const uint8_t *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        difference[i] = (uint8_t)(a[i] - b[i]);
    }
}

// The first row may not refer to the strip above, so it is taken from the pixels to its left.
static uint8_t *filter_rows(const pv_png *png, int32_t rows, pv_png_row_fn *get_row, const void *source,
                            png_scratch *scratch)
{
    size_t size = row_size(png);
    size_t pixel = LAYOUTS[png->layout].pixel_size;
    uint8_t *plain[2] = {scratch->rows, scratch->rows + size + ROW_SLACK};
    uint8_t *filtered = plain[1] + size + ROW_SLACK;
    get_row(source, 0, plain[0]);
    filtered[0] = FILTER_SUB;
    memcpy(filtered + 1, plain[0], pixel);
    subtract(filtered + 1 + pixel, plain[0] + pixel, plain[0], size - pixel);
    for (int32_t row = 1; row < rows; row++) {
        uint8_t *line = filtered + filtered_size(png, row);
        get_row(source, row, plain[row % 2]);
        line[0] = FILTER_UP;
        subtract(line + 1, plain[row % 2], plain[1 - row % 2], size);
    }
    return filtered;
}

void pv_png_encode(const pv_png *png, int32_t rows, pv_png_row_fn *get_row, const void *source, void *scratch,
                   pv_png_strip *strip)
{
    png_scratch *space = scratch;
    uint8_t *filtered = filter_rows(png, rows, get_row, source, space);
    strip->raw_size = filtered_size(png, rows);
    strip->adler = isal_adler32(1, filtered, strip->raw_size);

    struct isal_zstream *stream = &space->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = space->tables;
    stream->level_buf_size = sizeof space->tables;
    stream->flush = FULL_FLUSH;
    stream->next_in = filtered;
    stream->avail_in = (uint32_t)strip->raw_size;
    stream->next_out = strip->chunk + CHUNK_HEAD;
    stream->avail_out = (uint32_t)deflated_bound(strip->raw_size);
    bool deflated = isal_deflate_stateless(stream) == COMP_OK;
    strip->size = deflated ? (size_t)(frame_chunk(strip->chunk, "IDAT", stream->total_out) - strip->chunk) : 0;
}

pv_status pv_png_write_header(pv_png *png, pv_output *file, pv_error *error)
{
    uint8_t bytes[128 + MAX_NOTE] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    uint8_t shape[13] = {[8] = LAYOUTS[png->layout].bit_depth, [9] = LAYOUTS[png->layout].color_type};
    put_big_endian(shape, (uint32_t)png->width);
    put_big_endian(shape + 4, (uint32_t)png->height);
    uint8_t *end = put_chunk(bytes + 8, "IHDR", shape, sizeof shape);
    if (png->srgb) {
        const uint8_t perceptual = 0;
        end = put_chunk(end, "sRGB", &perceptual, 1);
    }
    if (png->keyword) {
        int size = snprintf((char *)end + CHUNK_HEAD, MAX_NOTE, "%.79s%c%.160s", png->keyword, 0, png->text);
        end = frame_chunk(end, "tEXt", (size_t)size);
    }
    const uint8_t zlib_header[] = {0x78, 0x01}; // deflate with a 32 KiB window
    end = put_chunk(end, "IDAT", zlib_header, sizeof zlib_header);
    png->adler = 1;
    return pv_output_write(file, bytes, (size_t)(end - bytes), error);
}

// Adler-32 is a = 1 + the sum of the bytes, and b = the sum of a after each byte. Starting the second part from the
// first part's a, not from 1, adds a - 1 to every a along it.
static uint32_t join_adler(uint32_t first, uint32_t second, size_t second_size)
{
    uint64_t carried = (first & 0xffff) + ADLER_MODULUS - 1;
    uint64_t a = (carried + (second & 0xffff)) % ADLER_MODULUS;
    uint64_t b = ((first >> 16) + (second >> 16) + carried * second_size) % ADLER_MODULUS;
    return (uint32_t)(b << 16 | a);
}

pv_status pv_png_write_strip(pv_png *png, pv_output *file, const pv_png_strip *strip, pv_error *error)
{
    if (strip->size == 0) {
        return pv_fail(error, PV_ERROR_IO, "%s: cannot write: compression failed", file->path);
    }
    png->adler = join_adler(png->adler, strip->adler, strip->raw_size);
    return pv_output_write(file, strip->chunk, strip->size, error);
}

pv_status pv_png_write_end(const pv_png *png, pv_output *file, pv_error *error)
{
    uint8_t trailer[6] = {0x03, 0x00}; // an empty last block with fixed codes
    put_big_endian(trailer + 2, png->adler);
    uint8_t bytes[sizeof trailer + CHUNK_FRAME + CHUNK_FRAME];
    frame_chunk(put_chunk(bytes, "IDAT", trailer, sizeof trailer), "IEND", 0);
    return pv_output_write(file, bytes, sizeof bytes, error);
}
