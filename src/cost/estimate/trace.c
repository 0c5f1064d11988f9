#include "cost/estimate/trace.h"

#include "runs/record.h"

#include <math.h>
#include <stddef.h>

/* More than any step has, and small enough that no product of two overflows. */
static const double most = 1e30;

#define FIELD(path, least) \
    { #path, offsetof(pace_step_counts, path), least }

static const struct {
    const char *path;
    size_t offset;
    double least;
} fields[] = {
    FIELD(batch, 1),
    FIELD(operations, 1),
    FIELD(matmul_flops, 0),
    FIELD(convolution_flops, 0),
    FIELD(attention_flops, 0),
    FIELD(fp32.moved.fixed, 0),
    FIELD(fp32.moved.per_sample, 0),
    FIELD(fp32.held.fixed, 0),
    FIELD(fp32.held.per_sample, 0),
    FIELD(mixed.moved.fixed, 0),
    FIELD(mixed.moved.per_sample, 0),
    FIELD(mixed.held.fixed, 0),
    FIELD(mixed.held.per_sample, 0),
    FIELD(update_bytes, 0),
    FIELD(parameters, 1),
    FIELD(trainable, 1),
    FIELD(state_bytes, 0),
    FIELD(gradient_bytes, 0),
};

bool pace_is_trace(const json_t *json) {
    return json_object_get(json, "paceline_trace") != NULL;
}

pace_status pace_trace_read(pace_trace *trace, const json_t *json, const char *path,
                            pace_error *error) {
    if (pace_json_number_at(json, "paceline_trace") != PACE_TRACE_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: this release reads traces of format %d; upgrade Paceline", path,
                         PACE_TRACE_FORMAT);
    const char *name = pace_json_text_at(json, "name");
    const pace_precision precision = pace_precision_named(pace_json_text_at(json, "precision"));
    *trace = (pace_trace){
        .name = name && *name ? name : "step",
        .optimizer = pace_json_text_at(json, "optimizer"),
        .uncounted = json_string_value(json_array_get(json_object_get(json, "uncounted"), 0)),
        .precision = precision ? precision : PACE_PRECISION_FP32,
        .counts.traced = true};
    for (size_t i = 0; i < PACE_COUNT(fields); i++) {
        const double number = pace_json_number_at(json, fields[i].path);
        if (!(number >= fields[i].least && number <= most))
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: \"%s\" must be a number from %g to %g; trace the step again",
                             path, fields[i].path, fields[i].least, most);
        memcpy((char *)&trace->counts + fields[i].offset, &number, sizeof number);
    }
    return PACE_OK;
}
