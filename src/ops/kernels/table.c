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
};
