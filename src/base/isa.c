#include "base/isa.h"

#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
#define SUPPORTS(feature) __builtin_cpu_supports(feature)
#define MADE_BY(vendor) __builtin_cpu_is(vendor)
#else
#define SUPPORTS(feature) false
#define MADE_BY(vendor) false
#endif

static const char *const names[] = {"baseline", "avx2", "avx512"};

pace_isa pace_isa_best(void) {
    if (!SUPPORTS("avx2") || !SUPPORTS("fma"))
        return PACE_ISA_BASELINE;
    if (SUPPORTS("avx512f") && SUPPORTS("avx512vl") && SUPPORTS("avx512bw") && SUPPORTS("avx512dq"))
        return PACE_ISA_AVX512;
    return PACE_ISA_AVX2;
}

pace_status pace_isa_choose(pace_isa *isa, pace_error *error) {
    const char *forced = getenv("PACELINE_ISA");
    *isa = pace_isa_best();
    if (!forced || !*forced)
        return PACE_OK;
    for (size_t i = 0; i < PACE_COUNT(names); i++) {
        if (strcasecmp(forced, names[i]) != 0)
            continue;
        if ((pace_isa)i > *isa)
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "PACELINE_ISA is %s, but this processor goes no further than %s",
                             forced, names[*isa]);
        *isa = (pace_isa)i;
        return PACE_OK;
    }
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "PACELINE_ISA is \"%s\"; it can be avx512, avx2 or baseline", forced);
}

const char *pace_isa_name(pace_isa isa) {
    return names[isa];
}

bool pace_isa_has_bf16(pace_isa isa) {
    return isa == PACE_ISA_AVX512 && SUPPORTS("avx512bf16");
}

bool pace_isa_has_fast_bf16(pace_isa isa) {
    return pace_isa_has_bf16(isa) && MADE_BY("amd");
}
