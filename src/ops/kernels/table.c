#include "ops/kernels/kernels.h"
#include "ops/kernels/tables.h"

const pace_ops KERNEL(table) = {
    .multiply = KERNEL(multiply),
    .multiply_for = KERNEL(multiply_for),
    .fill = KERNEL(fill),
    .copy_rows = KERNEL(copy_rows),
    .encode_times = KERNEL(encode_times),
    .gru_forward = KERNEL(gru_forward),
    .gru_backward = KERNEL(gru_backward),
    .attend_forward = KERNEL(attend_forward),
    .attend_backward = KERNEL(attend_backward),
    .attend_collect = KERNEL(attend_collect),
    .score_links = KERNEL(score_links),
    .adam = KERNEL(adam),
    .sum_squares = KERNEL(sum_squares),
    .activate = KERNEL(activate),
    .activate_backward = KERNEL(activate_backward),
    .normalise = KERNEL(normalise),
    .normalise_backward = KERNEL(normalise_backward),
    .self_attend = KERNEL(self_attend),
    .self_attend_backward = KERNEL(self_attend_backward),
};
