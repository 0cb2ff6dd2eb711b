// libpng and libjpeg report errors by jumping, so all that must be freed afterwards lives in one struct outside the
// functions that jump. Colour profiles are ignored, as glTF asks.

#include "formats/image.h"

#include "formats/sibling.h"

#include <png.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

enum { MOST_DEFLATION = 1032 }; // 258 bytes from two bits
enum { MAX_JPEG_SCANS = 200 };  // each is a pass over the picture, and encoders write about ten

typedef struct {
    pv_word unread;
    const pv_textures *textures;
    pv_texture picture;
    uint8_t *pixels;
    pv_error fault;
    jmp_buf failed;

    png_structp png;
    png_infop png_facts;
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr jpeg_errors;
} image_decoder;

_Noreturn static void give_up(image_decoder *decoder, const char *cause)
{
    pv_fail(&decoder->fault, PV_ERROR_FORMAT, "%s", cause);
    longjmp(decoder->failed, 1);
}

_Noreturn static void give_up_for_memory(image_decoder *decoder)
{
    pv_fail_memory(&decoder->fault);
    longjmp(decoder->failed, 1);
}

// A file too short for its pixels gets no memory for them.
static void set_size(image_decoder *decoder, uint32_t width, uint32_t height, size_t least_bytes)
{
    if (pv_textures_check_size(decoder->textures, width, height, &decoder->fault) != PV_OK) {
        longjmp(decoder->failed, 1);
    }
    if (decoder->unread.length < least_bytes) {
        give_up(decoder, "the picture is cut short");
    }
    decoder->picture = (pv_texture){.width = (int32_t)width, .height = (int32_t)height};
}

// Returns the size of a row.
static size_t make_pixels(image_decoder *decoder, int channels)
{
    size_t row_size = (size_t)decoder->picture.width * (size_t)channels;
    decoder->picture.channels = channels;
    decoder->picture.pixels = decoder->pixels = pv_table_alloc((size_t)decoder->picture.height, row_size);
    if (!decoder->pixels) {
        give_up_for_memory(decoder);
    }
    return row_size;
}

// ---- PNG

static void on_png_error(png_structp png, const char *cause)
{
    give_up(png_get_error_ptr(png), cause);
}

static void on_png_warning(png_structp png, const char *cause)
{
    (void)png, (void)cause;
}

static void supply_png(png_structp png, png_bytep to, size_t count)
{
    image_decoder *decoder = png_get_io_ptr(png);
    if (count > decoder->unread.length) {
        give_up(decoder, "the picture is cut short");
    }
    memcpy(to, decoder->unread.start, count);
    decoder->unread = (pv_word){decoder->unread.start + count, decoder->unread.length - count};
}

static void decode_png(image_decoder *decoder)
{
    png_structp png = decoder->png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, decoder, on_png_error, on_png_warning);
    png_infop facts = decoder->png_facts = png ? png_create_info_struct(png) : NULL;
    if (!facts) {
        give_up_for_memory(decoder);
    }
    png_set_read_fn(png, decoder, supply_png);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // text and profiles could unpack to any size
    png_read_info(png, facts);
    uint32_t height = png_get_image_height(png, facts);
    set_size(decoder, png_get_image_width(png, facts), height, png_get_rowbytes(png, facts) * height / MOST_DEFLATION);
    png_set_expand(png);
    png_set_scale_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, facts);
    size_t row_size = make_pixels(decoder, png_get_channels(png, facts));
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < (size_t)decoder->picture.height; y++) {
            png_read_row(png, decoder->pixels + y * row_size, NULL);
        }
    }
}

// ---- JPEG

static void on_jpeg_error(j_common_ptr jpeg)
{
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    give_up(jpeg->client_data, cause);
}

// The library would go on, and fill the rest with grey.
static void on_jpeg_warning(j_common_ptr jpeg, int level)
{
    if (level < 0 && (jpeg->err->msg_code == JWRN_JPEG_EOF || jpeg->err->msg_code == JWRN_HIT_MARKER)) {
        give_up(jpeg->client_data, "the picture is cut short");
    }
}

// Counted ahead, from the markers, since decoding that many would take seconds.
static size_t count_jpeg_scans(pv_word file)
{
    enum { FIRST_SEGMENT = 0xc0, START_OF_SCAN = 0xda, FILL = 0xff };
    const uint8_t *bytes = (const uint8_t *)file.start;
    size_t scans = 0;
    for (size_t at = 0; at + 3 < file.length; at++) {
        uint8_t marker = bytes[at] == FILL ? bytes[at + 1] : 0;
        if (marker == JPEG_EOI) {
            break;
        }
        if (marker >= FIRST_SEGMENT && marker != FILL && (marker < JPEG_RST0 || marker > JPEG_EOI)) {
            scans += marker == START_OF_SCAN;
            at += 1 + 256 * (size_t)bytes[at + 2] + bytes[at + 3];
        }
    }
    return scans;
}

static void decode_jpeg(image_decoder *decoder)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    jpeg->err = jpeg_std_error(&decoder->jpeg_errors);
    jpeg->err->error_exit = on_jpeg_error;
    jpeg->err->emit_message = on_jpeg_warning;
    jpeg->client_data = decoder;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, (const unsigned char *)decoder->unread.start, decoder->unread.length);
    jpeg_read_header(jpeg, TRUE);
    size_t blocks = (size_t)(jpeg->image_width / DCTSIZE) * (jpeg->image_height / DCTSIZE);
    set_size(decoder, jpeg->image_width, jpeg->image_height, jpeg->arith_code ? 0 : blocks / 8); // a bit for each
    if (jpeg->out_color_space == JCS_CMYK) {
        give_up(decoder, "the picture is CMYK; save it as RGB");
    }
    if (jpeg_has_multiple_scans(jpeg) && count_jpeg_scans(decoder->unread) > MAX_JPEG_SCANS) {
        give_up(decoder, "the picture has more scans than the limit of 200");
    }
    jpeg->out_color_space = JCS_RGB;
    jpeg_start_decompress(jpeg);
    size_t row_size = make_pixels(decoder, jpeg->output_components);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = decoder->pixels + jpeg->output_scanline * row_size;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
}

// ---- Either

static bool decode(image_decoder *decoder)
{
    if (setjmp(decoder->failed)) {
        return false;
    }
    if (decoder->unread.length >= 4 && memcmp(decoder->unread.start, "\x89PNG", 4) == 0) {
        decode_png(decoder);
    } else if (decoder->unread.length >= 2 && memcmp(decoder->unread.start, "\xff\xd8", 2) == 0) {
        decode_jpeg(decoder);
    } else {
        give_up(decoder, "it is neither PNG nor JPEG");
    }
    return true;
}

bool pv_image_warn(const pv_reader *model, const pv_error *fault)
{
    return pv_allocated(model, fault->status != PV_ERROR_MEMORY) &&
           pv_reader_warn(model, NULL, "cannot use the texture %s", fault->message);
}

bool pv_image_decode(const pv_reader *model, const char *name, pv_word bytes, int32_t *texture)
{
    *texture = 0;
    image_decoder decoder = {.unread = bytes, .textures = &model->builder->textures};
    bool decoded = decode(&decoder);
    png_destroy_read_struct(&decoder.png, &decoder.png_facts, NULL);
    jpeg_destroy_decompress(&decoder.jpeg);
    decoded = decoded && pv_builder_add_texture(model->builder, &decoder.picture, texture, &decoder.fault) == PV_OK;
    free(decoder.pixels);
    if (decoded) {
        return true;
    }
    pv_error fault;
    pv_fail(&fault, decoder.fault.status, "%s: %s", name, decoder.fault.message);
    return pv_image_warn(model, &fault);
}

bool pv_image_read(const pv_reader *model, pv_word name, int32_t *texture)
{
    *texture = 0;
    pv_bytes bytes;
    pv_error fault;
    bool success = pv_sibling_read(model, name, &bytes, &fault) == PV_OK
                       ? pv_image_decode(model, pv_quote(name).text, (pv_word){bytes.items, bytes.count}, texture)
                       : pv_image_warn(model, &fault);
    free(bytes.items);
    return success;
}

bool pv_image_set_sampler(const pv_reader *model, pv_wrap wrap_u, pv_wrap wrap_v, bool nearest, int32_t *texture)
{
    if (*texture == 0) {
        return true;
    }
    pv_textures *textures = &model->builder->textures;
    pv_sampler sampler = textures->samplers.items[*texture - 1];
    sampler.wrap[0] = (uint16_t)wrap_u;
    sampler.wrap[1] = (uint16_t)wrap_v;
    sampler.nearest = nearest;
    *texture = (int32_t)textures->samplers.count + 1;
    return pv_allocated(model, PV_PUSH(textures->samplers, sampler));
}
