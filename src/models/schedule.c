#include "models/model.h"

#include <math.h>

double pace_schedule_share(pace_schedule schedule, int64_t step, int64_t total) {
    if (schedule.shape == PACE_CONSTANT)
        return 1;
    const double at = (double)step, end = (double)total, rising = floor(schedule.warm_up * end);
    return at < rising ? (at + 1) / (rising + 1) : (end - at) / (end - rising);
}
