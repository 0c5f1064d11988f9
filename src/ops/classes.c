#include "ops/classes.h"

#include <math.h>

void pace_classify(pace_class_choice *choices, pace_matrix logits, const int32_t *labels,
                   double scale) {
    for (int64_t row = 0; row < logits.rows; row++) {
        float *values = logits.data + row * logits.stride;
        int32_t best = 0;
        for (int32_t i = 1; i < logits.columns; i++)
            best = values[i] > values[best] ? i : best;
        const double top = values[best];
        double sum = 0;
        for (int64_t i = 0; i < logits.columns; i++)
            sum += exp(values[i] - top);
        choices[row] = (pace_class_choice){best, (float)(1 / sum)};
        if (!labels)
            continue;
        choices[row].loss = (float)(log(sum) + top - values[labels[row]]);
        for (int64_t i = 0; i < logits.columns; i++)
            values[i] = (float)(scale * (exp(values[i] - top) / sum - (i == labels[row])));
    }
}
