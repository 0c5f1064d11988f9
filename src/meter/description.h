/* The whole machine, for the record's "machine". */
#ifndef PACE_METER_DESCRIPTION_H
#define PACE_METER_DESCRIPTION_H

#include "meter/gpu.h"
#include "meter/machine.h"

#include <jansson.h>

/* NULL when memory runs out. */
json_t *pace_machine_json(const pace_machine *machine, const pace_gpus *gpus, const char *root);

#endif
