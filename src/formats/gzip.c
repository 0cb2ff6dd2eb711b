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

struct pv_inflater {
    struct inflate_state state;
    bool is_in_member;
    size_t used, made;
};

pv_inflater *pv_inflater_create(void)
{
    return calloc(1, sizeof(pv_inflater));
}

static pv_status inflate_member(pv_inflater *inflater, pv_inflate_step *step, const char *name, pv_error *error)
{
    struct inflate_state *state = &inflater->state;
    uint32_t offered = step->from_end - step->from < INT32_MAX ? (uint32_t)(step->from_end - step->from) : INT32_MAX;
    uint32_t room = step->to_end - step->to < STEP ? (uint32_t)(step->to_end - step->to) : STEP;
    state->next_in = (uint8_t *)step->from;
    state->avail_in = offered;
    state->next_out = (uint8_t *)step->to;
    state->avail_out = room;
    if (isal_inflate(state) != ISAL_DECOMP_OK) {
        return pv_fail(error, PV_ERROR_FORMAT, "%s: the gzip data is damaged", name);
    }
    size_t used = offered - state->avail_in;
    size_t made = room - state->avail_out;
    inflater->is_in_member = state->block_state != ISAL_BLOCK_FINISH;
    if (used == 0 && made == 0 && inflater->is_in_member) {
        return pv_fail(error, PV_ERROR_FORMAT, "%s: the gzip data is cut short", name);
    }
    step->from += used;
    step->to += made;
    inflater->used += used;
    inflater->made += made;
    if (inflater->made > (size_t)FREE_MIB << 20 && inflater->made / MAX_RATIO > inflater->used) {
        return pv_fail(error, PV_ERROR_LIMIT,
                       "%s: unpacks to more than %d MiB and %d times its size; if you trust it, gunzip it first", name,
                       FREE_MIB, MAX_RATIO);
    }
    return PV_OK;
}

pv_status pv_inflate(pv_inflater *inflater, pv_inflate_step *step, const char *name, pv_error *error)
{
    if (!inflater->is_in_member) {
        // Zeros may pad the end. Anything else has to be another member.
        while (step->from < step->from_end && *step->from == 0) {
            step->from++;
        }
        if (step->from == step->from_end) {
            step->is_done = step->is_last;
            return PV_OK;
        }
        isal_inflate_init(&inflater->state);
        inflater->state.crc_flag = ISAL_GZIP;
    }
    return inflate_member(inflater, step, name, error);
}

pv_status pv_gzip_screen(const char *bytes, size_t size, const char *name, pv_error *error)
{
    const size_t enough = ((size_t)FREE_MIB << 20) / MAX_RATIO + STEP;
    pv_inflater *inflater = pv_inflater_create();
    char *scratch = malloc(STEP);
    pv_status status = inflater && scratch ? PV_OK : PV_ERROR_MEMORY;
    pv_error found;
    pv_inflate_step step = {.from = bytes, .from_end = bytes + (size < enough ? size : enough)};
    while (status == PV_OK && step.from < step.from_end) {
        step.to = scratch;
        step.to_end = scratch + STEP;
        status = pv_inflate(inflater, &step, name, &found);
    }
    free(inflater);
    free(scratch);
    return status == PV_ERROR_MEMORY  ? pv_fail_memory(error)
           : status == PV_ERROR_LIMIT ? pv_fail(error, status, "%s", found.message)
                                      : PV_OK;
}

static pv_status unpack_all(pv_inflater *inflater, const pv_bytes *packed, const char *name, pv_bytes *unpacked,
                            pv_error *error)
{
    pv_inflate_step step = {.from = packed->items, .from_end = packed->items + packed->count, .is_last = true};
    pv_status status = PV_OK;
    while (status == PV_OK && !step.is_done) {
        if (unpacked->count > PV_MAX_INPUT_BYTES) {
            return pv_fail(error, PV_ERROR_LIMIT, "%s: unpacks to more than the limit of %d GiB", name,
                           PV_MAX_INPUT_GIB);
        }
        if (!PV_RESERVE(*unpacked, STEP)) {
            return pv_fail_memory(error);
        }
        step.to = unpacked->items + unpacked->count;
        step.to_end = step.to + STEP;
        status = pv_inflate(inflater, &step, name, error);
        unpacked->count = (size_t)(step.to - unpacked->items);
    }
    return status;
}

pv_status pv_gunzip(const pv_bytes *packed, const char *name, pv_bytes *unpacked, pv_error *error)
{
    pv_inflater *inflater = pv_inflater_create();
    pv_status status = inflater ? unpack_all(inflater, packed, name, unpacked, error) : pv_fail_memory(error);
    free(inflater);
    return status;
}
