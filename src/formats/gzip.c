// ISA-L inflates a step at a time, and the limits are checked after each, so a bomb is refused while it is small.

#include "formats/gzip.h"

#include "base/error.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

// Models shrink 3 to 30 times. Any ratio is allowed up to FREE_MIB.
enum { STEP = 1 << 18, FREE_MIB = 128, MAX_RATIO = 100 };

bool pv_is_gzip(const char *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0;
}

static pv_status check_limits(size_t used, size_t made, const char *name, pv_error *error)
{
    if (made > PV_MAX_INPUT_BYTES) {
        return pv_fail(error, PV_ERROR_LIMIT, "%s: unpacks to more than the limit of %d GiB", name, PV_MAX_INPUT_GIB);
    }
    if (made > (size_t)FREE_MIB << 20 && made / MAX_RATIO > used) {
        return pv_fail(error, PV_ERROR_LIMIT,
                       "%s: unpacks to more than %d MiB and %d times its size; if it is a model, gunzip it first", name,
                       FREE_MIB, MAX_RATIO);
    }
    return PV_OK;
}

static pv_status inflate_member(struct inflate_state *state, const pv_bytes *packed, size_t *used, const char *name,
                                pv_bytes *unpacked, pv_error *error)
{
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    pv_status status = PV_OK;
    while (status == PV_OK && state->block_state != ISAL_BLOCK_FINISH) {
        if (!PV_RESERVE(*unpacked, STEP)) {
            return pv_fail_memory(error);
        }
        size_t left = packed->count - *used;
        uint32_t offered = left < INT32_MAX ? (uint32_t)left : INT32_MAX;
        state->next_in = (uint8_t *)packed->items + *used;
        state->avail_in = offered;
        state->next_out = (uint8_t *)unpacked->items + unpacked->count;
        state->avail_out = STEP;
        if (isal_inflate(state) != ISAL_DECOMP_OK) {
            return pv_fail(error, PV_ERROR_FORMAT, "%s: the gzip data is damaged", name);
        }
        if (state->avail_in == offered && state->avail_out == STEP && state->block_state != ISAL_BLOCK_FINISH) {
            return pv_fail(error, PV_ERROR_FORMAT, "%s: the gzip data is cut short", name);
        }
        *used += offered - state->avail_in;
        unpacked->count += STEP - state->avail_out;
        status = check_limits(*used, unpacked->count, name, error);
    }
    return status;
}

pv_status pv_gunzip(const pv_bytes *packed, const char *name, pv_bytes *unpacked, pv_error *error)
{
    struct inflate_state *state = malloc(sizeof *state);
    if (!state) {
        return pv_fail_memory(error);
    }
    pv_status status = PV_OK;
    // Zeros may pad the end. Anything else has to be another member.
    for (size_t used = 0; status == PV_OK && used < packed->count;) {
        if (packed->items[used] == 0) {
            used++;
        } else {
            status = inflate_member(state, packed, &used, name, unpacked, error);
        }
    }
    free(state);
    return status;
}
