#include "base/isa.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

static const char *const ISA_NAMES[] = {"portable", "avx2", "avx512", "neon"};

static bool processor_runs(pv_isa_id isa)
{
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return isa == PV_ISA_PORTABLE || (isa == PV_ISA_AVX2 && avx2) || (isa == PV_ISA_AVX512 && avx512);
#elif defined(__aarch64__)
    return isa == PV_ISA_PORTABLE || isa == PV_ISA_NEON;
#else
    return isa == PV_ISA_PORTABLE;
#endif
}

pv_status pv_isa_choose(pv_isa_id *isa, pv_error *error)
{
    const char *wanted = getenv("POLYVIS_ISA");
    for (int id = PV_LENGTH(ISA_NAMES) - 1; id >= 0; id--) {
        if (processor_runs((pv_isa_id)id) && (!wanted || !*wanted || strcmp(wanted, ISA_NAMES[id]) == 0)) {
            *isa = (pv_isa_id)id;
            return PV_OK;
        }
    }
    return pv_fail(error, PV_ERROR_ARGUMENT,
                   "POLYVIS_ISA=%s: not one of avx512, avx2, neon and portable that this processor runs", wanted);
}

const char *pv_isa(void)
{
    pv_isa_id isa = PV_ISA_PORTABLE;
    return pv_isa_choose(&isa, NULL) == PV_OK ? ISA_NAMES[isa] : NULL;
}
