// A stored texture is the picture that was given, and not its chain of levels: five u32 (width, height, the wrap
// along u and v, and whether it is magnified as squares), then sRGB bytes in rows from the top.

#include "base/color.h"
#include "base/error.h"
#include "formats/stored.h"

typedef struct {
    uint32_t width, height, wrap[2], nearest;
} texture_head;

size_t pv_store_texture(const pv_textures *textures, size_t index, char *bytes)
{
    pv_sampler sampler = textures->samplers.items[index];
    pv_texture_level level = textures->levels.items[sampler.first_level];
    texture_head head = {level.width, level.height, {sampler.wrap[0], sampler.wrap[1]}, sampler.nearest != 0};
    if (bytes) {
        memcpy(bytes, &head, sizeof head);
        uint8_t byte_of_root[PV_TEXEL_ONE + 1] = {0};
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            byte_of_root[lrintf(sqrtf(pv_srgb_to_linear(byte / (double)UINT8_MAX)) * PV_TEXEL_ONE)] = (uint8_t)byte;
        }
        uint8_t *out = (uint8_t *)bytes + sizeof head;
        for (size_t y = level.height; y-- > 0;) {
            const uint32_t *row = textures->texels.items + level.first_texel + y * level.width;
            for (size_t i = 0; i < (size_t)3 * level.width; i++) {
                *out++ = byte_of_root[row[i / 3] >> PV_TEXEL_BITS * (i % 3) & PV_TEXEL_ONE];
            }
        }
    }
    return sizeof head + (size_t)3 * level.width * level.height;
}

pv_status pv_restore_texture(pv_builder *builder, const char *bytes, size_t size, pv_error *error)
{
    texture_head head = {0};
    memcpy(&head, bytes, size < sizeof head ? 0 : sizeof head);
    if (head.width - 1 >= INT32_MAX || head.height - 1 >= INT32_MAX || head.wrap[0] > PV_WRAP_MIRROR ||
        head.wrap[1] > PV_WRAP_MIRROR || size != sizeof head + (uint64_t)3 * head.width * head.height) {
        return pv_fail_damaged(error, "a texture does not fit its section");
    }
    pv_texture texture = {.pixels = (const uint8_t *)bytes + sizeof head,
                          .width = (int32_t)head.width,
                          .height = (int32_t)head.height,
                          .wrap = {(pv_wrap)head.wrap[0], (pv_wrap)head.wrap[1]},
                          .nearest = head.nearest != 0};
    return pv_builder_add_texture(builder, &texture, NULL, error);
}
