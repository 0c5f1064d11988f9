#include "cost/estimate/operands.h"

#include "cost/estimate/model/family.h"
#include "cost/estimate/trace.h"

#include <sys/stat.h>

const char *pace_job_model_flag(const pace_job_options *job) {
    return job->max_length               ? "--max-length"
           : job->image_size             ? "--image-size"
           : job->lora_rank              ? "--lora"
           : job->gradient_checkpointing ? "--gradient-checkpointing"
                                         : NULL;
}

static pace_step_settings settings_of(const pace_job_options *job) {
    return (pace_step_settings){(double)job->batch, (double)job->max_length,
                                (double)job->image_size, (double)job->lora_rank,
                                job->gradient_checkpointing};
}

/* Mixed precision is the rule for large models, and gains a TGN nothing. */
static void finish_model(pace_counted_step *step) {
    step->basis = "model";
    step->precision =
        pace_unit_is_events(step->model.unit) ? PACE_PRECISION_FP32 : PACE_PRECISION_BF16;
}

pace_status pace_step_of_run(pace_counted_step *out, const pace_record *run,
                             const pace_job_options *job, const pace_monitor *monitor,
                             pace_error *error) {
    *out = (pace_counted_step){0};
    PACE_TRY(pace_count_recorded_model(&out->model, run, settings_of(job), monitor, error));
    finish_model(out);
    return PACE_OK;
}

static pace_status read_trace(pace_counted_step *step, const json_t *json,
                              const pace_job_options *job, pace_error *error) {
    pace_trace trace;
    PACE_TRY(pace_trace_read(&trace, json, step->operand, error));
    if (pace_job_model_flag(job))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s cannot change a trace; change the step that wrote %s, and trace it "
                         "again",
                         pace_job_model_flag(job), step->operand);
    pace_counted_model *model = &step->model;
    step->basis = "trace";
    /* Unless told otherwise, PyTorch runs convolutions in TF32, and other products in fp32. */
    const bool convolves =
        trace.counts.convolution_flops > trace.counts.matmul_flops + trace.counts.attention_flops;
    step->precision =
        trace.precision == PACE_PRECISION_FP32 && convolves ? PACE_PRECISION_TF32 : trace.precision;
    snprintf(model->name, sizeof model->name, "%s", trace.name);
    model->unit = "samples";
    model->counts = trace.counts;
    model->settings.batch = job->batch > 0 ? (double)job->batch : trace.counts.batch;
    if (!job->precision && trace.precision != PACE_PRECISION_BF16)
        pace_model_assume(model, "no mixed precision, as traced (--precision bf16 adds it)");
    if (!trace.optimizer)
        pace_model_assume(model, "no optimiser, since the trace has none");
    if (trace.uncounted)
        pace_model_assume(model, "no arithmetic in %.100s, which the trace could not count",
                          trace.uncounted);
    return PACE_OK;
}

/* NULL unless `path` holds a trace. What is wrong with any other file is for its reader to say. */
static pace_status open_trace(json_t **json, const char *path, pace_error *error) {
    enum { LARGEST_TRACE = 1 << 16 }; /* one has about a kilobyte, and results may be huge */
    struct stat found;
    if (stat(path, &found) == 0 && S_ISREG(found.st_mode) && found.st_size <= LARGEST_TRACE)
        PACE_TRY(pace_only_memory(pace_json_read(json, path, NULL), error));
    if (*json && !pace_is_trace(*json)) {
        json_decref(*json);
        *json = NULL;
    }
    return PACE_OK;
}

/* Leaves `step->basis` NULL if the operand is neither a trace nor a model. */
static pace_status read_step(pace_counted_step *step, const pace_job_options *job,
                             const pace_monitor *monitor, pace_error *error) {
    json_auto_t *trace = NULL;
    PACE_TRY(open_trace(&trace, step->operand, error));
    if (trace)
        return read_trace(step, trace, job, error);
    if (pace_is_model_operand(step->operand)) {
        PACE_TRY(pace_count_model(&step->model, step->operand, settings_of(job), monitor, error));
        finish_model(step);
    }
    return PACE_OK;
}

static pace_status check_job(const pace_job_options *job, pace_error *error) {
    if (job->batch < 0 || job->max_length < 0 || job->image_size < 0 || job->lora_rank < 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--batch, --max-length, --image-size and --lora cannot be negative");
    if ((unsigned)job->precision > PACE_PRECISION_TF32)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "there is no precision %d", (int)job->precision);
    return PACE_OK;
}

pace_status pace_operands_read(pace_operands *out, const char *const *operands,
                               const pace_job_options *job, const pace_monitor *monitor,
                               pace_pool *pool, pace_error *error) {
    *out = (pace_operands){0};
    if (!operands || !*operands)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`operands` must not be NULL or empty");
    PACE_TRY(pace_options_copy(&out->job, sizeof out->job, job, error));
    PACE_TRY(check_job(&out->job, error));
    pace_list paths = {0};
    pace_index seen = {0};
    for (; *operands; operands++) {
        pace_counted_step step = {.operand = *operands};
        PACE_TRY(read_step(&step, &out->job, monitor, error));
        if (!step.basis)
            pace_list_add(pool, &paths, *operands);
        else if (pace_index_add(pool, &seen, *operands, NULL).count == 1)
            pace_list_add(pool, &out->steps, pace_pool_copy(pool, &step, sizeof step));
    }
    pace_list_add(pool, &paths, NULL);
    out->paths = (const char **)paths.items;
    return pool->exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}
