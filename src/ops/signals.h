/* oneDNN 2.6's AVX2 products keep data below the stack pointer, where a signal's handler would
 * write. So a thread holds signals back while it runs them. */
#ifndef PACE_OPS_SIGNALS_H
#define PACE_OPS_SIGNALS_H

/* Pairs nest, and only the outermost enters the kernel: put one around a series of small products.
 * Faults still reach their handlers. */
void pace_signals_hold(void);
void pace_signals_release(void);

/* For OpenMP's workers, which oneDNN starts without a word to us. */
void pace_signals_hold_for_good(void);

#endif
