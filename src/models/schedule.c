#include "models/model.h"

#include <math.h>

double pace_schedule_share(const pace_schedule *schedule, int64_t step) {
    if (schedule->shape == PACE_CONSTANT)
        return 1;
    const double at = (double)step, end = (double)schedule->total,
                 rising = floor(schedule->warm_up * end);
    const double risen =
        schedule->start_share + (double)(step - schedule->start + 1) / (rising + 1);
    return fmin(fmin(risen, 1), (end - at) / (end - rising));
}
