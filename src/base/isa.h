// The choice of instruction set. Files named *.simd.c are compiled once for each, with PV_ISA set to its name.

#pragma once

#include "polyvis.h"

typedef enum { PV_ISA_PORTABLE, PV_ISA_AVX2, PV_ISA_AVX512, PV_ISA_NEON } pv_isa_id;

// The best that this processor runs, or the one that POLYVIS_ISA names.
pv_status pv_isa_choose(pv_isa_id *isa, pv_error *error);

// PV_ISA_DECLARE declares every build of a kernel table, and PV_ISA_SELECT points to one of them.
#if defined(__x86_64__)
#define PV_ISA_DECLARE(type, name) extern const type name##_portable, name##_avx2, name##_avx512
#define PV_ISA_SELECT(name, isa)                                                                                       \
    ((isa) == PV_ISA_AVX512 ? &name##_avx512 : (isa) == PV_ISA_AVX2 ? &name##_avx2 : &name##_portable)
#elif defined(__aarch64__)
#define PV_ISA_DECLARE(type, name) extern const type name##_portable, name##_neon
#define PV_ISA_SELECT(name, isa) ((isa) == PV_ISA_NEON ? &name##_neon : &name##_portable)
#else
#define PV_ISA_DECLARE(type, name) extern const type name##_portable
#define PV_ISA_SELECT(name, isa) (&name##_portable)
#endif

// In a *.simd.c file: `name` with this build's suffix.
#define PV_ISA_NAME(name) PV_ISA_EXPAND(name, PV_ISA)
#define PV_ISA_EXPAND(name, isa) PV_ISA_JOIN(name, isa)
#define PV_ISA_JOIN(name, isa) name##_##isa
