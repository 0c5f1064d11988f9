/* Which instruction set the kernels use. */
#ifndef PACE_BASE_ISA_H
#define PACE_BASE_ISA_H

#include "base/error.h"

/* Each includes those before it. The baseline is SSE2 on x86-64 and NEON on AArch64. */
typedef enum pace_isa { PACE_ISA_BASELINE, PACE_ISA_AVX2, PACE_ISA_AVX512 } pace_isa;

/* The best that this processor and its operating system support. */
pace_isa pace_isa_best(void);

/* The one that $PACELINE_ISA names, or else the best. */
pace_status pace_isa_choose(pace_isa *isa, pace_error *error);

const char *pace_isa_name(pace_isa isa);
bool pace_isa_has_bf16(pace_isa isa);

/* Whether the vector units multiply bf16 at twice their fp32 rate, as AMD's do. */
bool pace_isa_has_fast_bf16(pace_isa isa);

#endif
