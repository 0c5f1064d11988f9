/* The decoder's last layer and its loss, forward and backward while a row is at hand. */
#include "ops/cpu/kernels/kernels.h"
#include "ops/cpu/kernels/vector.h"

static float score(const pace_link_head *head, int64_t row) {
    const int64_t width = head->sources.columns;
    const float *source = row_of(head->sources, row / head->fan);
    float *hidden = row_of(head->candidates, row);
    vector sum = splat(0);
    for (int64_t i = 0; i < width; i += LANES) {
        const vector input = load(hidden + i) + load(source + i);
        const vector active = choose(input < 0.F, input * head->leak, input);
        store(hidden + i, active);
        sum = multiply_add(active, load(head->weights.data + i), sum);
    }
    hidden[width] = 1;
    return sum_lanes(sum) + head->weights.data[width];
}

static void propagate(const pace_link_head *head, int64_t row, float to_logit) {
    const float *hidden = row_of(head->candidates, row);
    float *to_candidate = row_of(head->candidate_gradients, row);
    float *to_source = row_of(head->source_gradients, row / head->fan);
    const int64_t width = head->sources.columns;
    const bool is_first = row % head->fan == 0;
    *row_of(head->logit_gradients, row) = to_logit;
    for (int64_t i = 0; i < width; i += LANES) {
        const vector whole = load_first(head->weights.data + i, width - i) * to_logit;
        const vector gradient = choose(load(hidden + i) > 0.F, whole, whole * head->leak);
        store(to_candidate + i, gradient);
        store(to_source + i, is_first ? gradient : load(to_source + i) + gradient);
    }
}

void KERNEL(score_links)(const pace_link_head *head) {
    for (int64_t row = 0; row < head->candidates.rows; row++) {
        const float logit = score(head, row);
        head->logits[row] = logit;
        if (head->gradient_scale == 0)
            continue;
        /* The loss is softplus(wrong), where `wrong` is the logit of the other label. */
        const int truth = head->truths ? head->truths[row] : row % head->fan == 0;
        const float sign = truth < 0 ? 0 : truth ? -1.F : 1.F;
        const float wrong = sign * (head->offsets ? logit - head->offsets[row] : logit);
        const float small = expf(-fabsf(wrong));
        head->losses[row] = truth < 0 ? 0 : (wrong < 0 ? 0 : wrong) + log1pf(small);
        propagate(head, row, sign * (wrong < 0 ? small : 1) / (1 + small) * head->gradient_scale);
    }
}
