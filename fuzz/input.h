// What every fuzzer does first: it saves its input as house.ENDING.

#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void save(const uint8_t *bytes, size_t size)
{
    remove("house." ENDING); // some file systems flush a file that is overwritten
    FILE *file = fopen("house." ENDING, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        abort();
    }
}
