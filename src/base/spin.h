#ifndef PACE_BASE_SPIN_H
#define PACE_BASE_SPIN_H

/* Tells the processor that this is one turn of a loop that waits. */
static inline void pace_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
