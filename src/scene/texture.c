// From a caller's pixels to a chain of levels. Texels are averaged in linear light.

#include "base/color.h"
#include "base/error.h"
#include "scene/builder.h"

#include <inttypes.h>

enum { MAX_SIDE = 16384, MAX_LEVELS = 15, MAX_MEGATEXELS = 1000 };

pv_status pv_textures_check_size(const pv_textures *textures, int64_t width, int64_t height, pv_error *error)
{
    if (width > MAX_SIDE || height > MAX_SIDE) {
        return pv_fail(error, PV_ERROR_LIMIT, "the texture is %" PRId64 "x%" PRId64 ", past the limit of %d a side",
                       width, height, MAX_SIDE);
    }
    if (textures->texels.count + (size_t)(width * height) > (size_t)MAX_MEGATEXELS * 1000000) {
        return pv_fail(error, PV_ERROR_LIMIT, "the textures pass the limit of %d million pixels in all",
                       MAX_MEGATEXELS);
    }
    return PV_OK;
}

static uint32_t root_of(uint32_t texel, int channel)
{
    return texel >> PV_TEXEL_BITS * channel & PV_TEXEL_ONE;
}

static void encode(uint32_t *texels, const pv_texture *texture)
{
    uint32_t roots[UINT8_MAX + 1];
    for (int i = 0; i <= UINT8_MAX; i++) {
        roots[i] = (uint32_t)lrintf(sqrtf(pv_srgb_to_linear(i / (double)UINT8_MAX)) * PV_TEXEL_ONE);
    }
    size_t step = texture->channels ? (size_t)texture->channels : 3;
    size_t next = step >= 3;
    const uint8_t *pixel = texture->pixels;
    for (size_t y = (size_t)texture->height; y-- > 0;) {
        uint32_t *row = texels + y * (size_t)texture->width;
        for (int32_t x = 0; x < texture->width; x++, pixel += step) {
            row[x] =
                roots[pixel[0]] | roots[pixel[next]] << PV_TEXEL_BITS | roots[pixel[2 * next]] << 2 * PV_TEXEL_BITS;
        }
    }
}

static inline uint32_t average(const uint32_t *first, size_t row_length, uint32_t columns, uint32_t rows)
{
    uint32_t sums[3] = {0};
    for (uint32_t y = 0; y < rows; y++) {
        for (uint32_t x = 0; x < columns; x++) {
            for (int channel = 0; channel < 3; channel++) {
                uint32_t root = root_of(first[y * row_length + x], channel);
                sums[channel] += root * root;
            }
        }
    }
    uint32_t texel = 0;
    for (int channel = 0; channel < 3; channel++) {
        texel |= (uint32_t)lrintf(sqrtf((float)sums[channel] / (float)(columns * rows))) << PV_TEXEL_BITS * channel;
    }
    return texel;
}

// Texel i of `to` covers those of `from` that start here. An odd one out joins the middle, where it shifts least.
static uint32_t covered_from(uint32_t i, uint32_t from, uint32_t to)
{
    return from == 1 ? i : 2 * i + (2 * i >= to && i > 0 ? from % 2 : 0);
}

static void halve(uint32_t *texels, pv_texture_level from, pv_texture_level to)
{
    uint32_t *out = texels + to.first_texel;
    for (uint32_t y = 0; y < to.height; y++) {
        uint32_t top = covered_from(y, from.height, to.height);
        uint32_t rows = covered_from(y + 1, from.height, to.height) - top;
        for (uint32_t x = 0; x < to.width; x++) {
            uint32_t left = covered_from(x, from.width, to.width);
            uint32_t columns = covered_from(x + 1, from.width, to.width) - left;
            const uint32_t *first = texels + from.first_texel + (size_t)top * from.width + left;
            *out++ = columns == 2 && rows == 2 ? average(first, from.width, 2, 2) // unrolled
                                               : average(first, from.width, columns, rows);
        }
    }
}

static pv_status check_texture(const pv_builder *builder, const pv_texture *texture, pv_error *error)
{
    if (!builder || !texture || !texture->pixels) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "%s is NULL",
                       !builder  ? "builder"
                       : texture ? "texture.pixels"
                                 : "texture");
    }
    if (texture->width < 1 || texture->height < 1) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "texture.width and texture.height must be positive");
    }
    if (texture->channels < 0 || texture->channels > 4) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "texture.channels is %d, but must be from 1 to 4", texture->channels);
    }
    if ((unsigned)texture->wrap[0] > PV_WRAP_MIRROR || (unsigned)texture->wrap[1] > PV_WRAP_MIRROR) {
        return pv_fail(error, PV_ERROR_ARGUMENT, "texture.wrap is no pv_wrap");
    }
    return pv_textures_check_size(&builder->textures, texture->width, texture->height, error);
}

pv_status pv_builder_add_texture(pv_builder *builder, const pv_texture *texture, int32_t *id, pv_error *error)
{
    pv_status status = check_texture(builder, texture, error);
    if (status) {
        return status;
    }
    pv_textures *textures = &builder->textures;
    if (!PV_RESERVE(textures->levels, MAX_LEVELS) || !PV_RESERVE(textures->samplers, 1)) {
        return pv_fail_memory(error);
    }
    pv_texture_level *first = textures->levels.items + textures->levels.count;
    pv_texture_level *last = first;
    *first =
        (pv_texture_level){(uint32_t)textures->texels.count, (uint32_t)texture->width, (uint32_t)texture->height, 0};
    for (; last->width > 1 || last->height > 1; last++) {
        last[1] = (pv_texture_level){last->first_texel + last->width * last->height,
                                     last->width > 1 ? last->width / 2 : 1, last->height > 1 ? last->height / 2 : 1, 0};
    }
    if (!PV_RESERVE(textures->texels, last->first_texel + 1 - first->first_texel)) {
        return pv_fail_memory(error);
    }
    encode(textures->texels.items + first->first_texel, texture);
    for (pv_texture_level *level = first; level < last; level++) {
        halve(textures->texels.items, level[0], level[1]);
    }
    textures->texels.count = last->first_texel + 1;
    textures->samplers.items[textures->samplers.count++] =
        (pv_sampler){(uint32_t)textures->levels.count,
                     (uint32_t)(last - textures->levels.items),
                     {(uint16_t)texture->wrap[0], (uint16_t)texture->wrap[1]},
                     texture->nearest};
    textures->levels.count += (size_t)(last + 1 - first);
    if (id) {
        *id = (int32_t)textures->samplers.count;
    }
    return PV_OK;
}

void pv_textures_free(pv_textures *textures)
{
    free(textures->texels.items);
    free(textures->levels.items);
    free(textures->samplers.items);
}
