#ifndef PACE_BASE_SPIN_H
#define PACE_BASE_SPIN_H

/* The processor's hint for one iteration of a spin loop. */
static inline void pace_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
