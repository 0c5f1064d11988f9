/* The names of accelerators, as drivers and as catalogs write them. */
#ifndef PACE_COST_CHIPS_H
#define PACE_COST_CHIPS_H

#include "io/table/cell.h"

/* Only the letters, in lower case, and the digits. */
pace_excerpt pace_normalised_name(pace_cell text);

/* The memory that a name such as "Tesla V100-SXM2-16GB" states; NaN if it states none. */
double pace_chip_gib(const char *name);

/* The chips in a TPU slice such as "tpu-v3-2048"; NaN for any other name. */
double pace_slice_chips(const char *name);

/* Whether `chip`, such as "NVIDIA A100-SXM4-80GB", is of the model that a catalog calls `listed`,
 * such as "A100" or "tpu-v3-8", whatever the memory of either. */
bool pace_chip_is(const char *chip, const char *listed);

#endif
