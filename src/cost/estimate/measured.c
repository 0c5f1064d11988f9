#include "cost/estimate/measured.h"

#include "cost/estimate/speed.h"
#include "cost/rental.h"

#include <math.h>

#define AT(member) offsetof(pace_record, member)

/* Over the runs that finished, of the number at `offset`. */
static double mean_of(const pace_row *row, size_t offset) {
    const int64_t count = row->run_count - row->failed;
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += *(const double *)((const char *)row->runs[i] + offset);
    return sum / (double)count;
}

bool pace_unit_is_steps(const char *unit) {
    return unit && pace_cell_is_one_of(pace_cell_of(unit),
                                       "steps step iterations iteration iters it batches batch");
}

bool pace_unit_is_samples(const char *unit) {
    return unit && pace_cell_is_one_of(pace_cell_of(unit),
                                       "samples examples rows texts sequences images events");
}

/* In our words, or those of a sweep over Lightning's or Accelerate's setting. */
static pace_precision precision_of(const pace_row *row) {
    const json_t *value = json_object_get(row->settings, "precision");
    const pace_cell name = pace_cell_of(pace_text_or_empty(json_string_value(value)));
    if (json_number_value(value) == 16 ||
        pace_cell_is_one_of(name, "bf16 fp16 bfloat16 float16 amp mixed 16 16-mixed bf16-mixed"))
        return PACE_PRECISION_BF16;
    if (json_number_value(value) == 32 || pace_cell_is_one_of(name, "fp32 float32 32 32-true"))
        return PACE_PRECISION_FP32;
    return pace_cell_is_one_of(name, "tf32") ? PACE_PRECISION_TF32 : PACE_PRECISION_AUTO;
}

/* Of one pass through the model. A script's own batch size is each chip's, as in PyTorch's
 * DistributedDataParallel. */
static double batch_of(const pace_row *row, double chips) {
    const pace_record *run = row->runs[0];
    if (run->kind == PACE_KIND_MLPERF) /* which may split one sample over several chips */
        return NAN;
    const double global =
        fmax(run->global_batch, pace_json_number_at(run->settings, "global_batch"));
    if (global > 0)
        return ceil(global / chips / fmax(1, pace_json_number_at(run->settings, "accumulate")));
    return pace_positive(
        fmax(pace_json_loose_number(json_object_get(run->settings, "batch")),
             pace_json_loose_number(json_object_get(run->settings, "batch_size"))));
}

/* An epoch's last batch is short, and samples that come from a rate are a little off. A run with a
 * reason may have counted only a part of them. */
double pace_measured_step_size(const pace_measured *measured) {
    const pace_record *run = measured->row ? measured->row->runs[0] : NULL;
    if (!run || run->reason || run->kind == PACE_KIND_MLPERF ||
        (run->workload.unit && !pace_unit_is_samples(run->workload.unit)))
        return NAN;
    const double size = run->samples / pace_positive(run->steps) / measured->chips;
    return pace_positive(ceil(size - fmin(0.4, 2e-3 * size)));
}

/* MLPerf's clock leaves out start-up. Other runs spend the same share of it on training as of their
 * whole time, which may have gone on past the target. */
static void split_time(pace_measured *measured) {
    const pace_row *row = measured->row;
    const bool in_steps = pace_unit_is_steps(row->runs[0]->workload.unit);
    const double samples =
        fmax(mean_of(row, AT(samples)), in_steps ? mean_of(row, AT(steps)) : NAN);
    const double whole = fmax(row->total_seconds, row->seconds.value);
    double training = pace_positive(mean_of(row, AT(seconds.train)));
    if (isnan(training))
        training = samples / row->samples_per_second;
    if (isnan(training))
        training = whole - fmax(0, row->startup_seconds);
    const bool off_the_clock = row->runs[0]->kind == PACE_KIND_MLPERF;
    training = off_the_clock ? row->seconds.value : training > 0 ? fmin(training, whole) : whole;
    measured->seconds = row->seconds.value;
    measured->training = off_the_clock ? training : training * row->seconds.value / whole;
    measured->total = row->total_seconds;
    measured->total_training = training;
    measured->rate = isnan(row->samples_per_second) ? pace_positive(samples / training)
                                                    : row->samples_per_second;
}

/* During training. A GPU's own share is of the whole run, in which it idled outside training. */
static double busy_share(const pace_measured *measured, const pace_record *run) {
    if (!isnan(run->bottleneck.gpu_busy))
        return run->bottleneck.gpu_busy;
    double sum = 0;
    for (int64_t i = 0; i < run->gpu_count; i++)
        sum += run->gpus[i].busy;
    const double outside = fmax(1, measured->total / measured->total_training);
    return sum / (double)run->gpu_count * outside;
}

static void find_waits(pace_measured *measured) {
    const pace_row *row = measured->row;
    const int64_t count = row->run_count - row->failed;
    double busy = 0;
    for (int64_t i = 0; i < count; i++) {
        busy += busy_share(measured, row->runs[i]) / (double)count;
        for (int64_t j = 0; j < row->runs[i]->gpu_count; j++)
            measured->peak_bytes =
                fmax(measured->peak_bytes, pace_positive(row->runs[i]->gpus[j].peak_bytes));
    }
    const double data = mean_of(row, AT(step_seconds.data));
    const double exchange = mean_of(row, AT(step_seconds.exchange));
    const double step = pace_positive(mean_of(row, AT(step_seconds.compute)) + exchange + data);
    measured->exchange_share = exchange >= 0 && exchange < step ? exchange / step : NAN;
    /* A GPU that shows no work at all was sampled too seldom to tell. */
    const double idle = 1 - pace_positive(busy) - fmax(0, measured->exchange_share);
    const double waiting = fmax(data / step, idle);
    measured->host_share = waiting < 0 ? 0 : waiting > 1 ? 1 : waiting;
}

const char *pace_variants_text(pace_pool *pool, const pace_chip_match *match) {
    pace_list names = {0};
    for (int i = 0; i < match->count; i++)
        pace_list_add(pool, &names, match->variants[i]->name);
    return pace_list_join(pool, names, ", ");
}

/* The memory of the machine's accelerator of that name, or 0. */
static double memory_of(const pace_record *run, const char *name) {
    for (int64_t i = 0; run->machine.accelerators && i < run->machine.accelerator_count; i++)
        if (strcmp(pace_text_or_empty(run->machine.accelerators[i].name), name) == 0)
            return fmax(0, run->machine.accelerators[i].memory_bytes);
    return 0;
}

/* --measured-on can stand for a name that says nothing only if no other system could be meant. */
static bool is_only_system(const pace_row *row) {
    const pace_workload *workload = row->workload;
    for (const pace_row *other = workload->rows; other < workload->rows + workload->timed_count;
         other++)
        if (!other->estimate && strcmp(other->system_key, row->system_key) != 0)
            return false;
    return true;
}

static const char *find_chip(pace_measured *measured, const pace_chips *chips, pace_list stated,
                             pace_pool *pool) {
    const pace_row *row = measured->row;
    const char *name = *row->chip ? row->chip : pace_chips_in_name(row->system).chip;
    pace_mig_slice slice;
    if (pace_chips_match_mig(chips, name, &slice))
        return "it ran on a MIG slice, which is only a part of a GPU";
    const pace_chip_match match = pace_chips_match(
        chips, (pace_chip_query){name, row->system, memory_of(row->runs[0], name)});
    measured->chip = pace_chip_matched(&match);
    for (int64_t i = 0; i < stated.count && !measured->chip; i++)
        for (int j = 0; j < match.count; j++)
            if (match.variants[j] == stated.items[i])
                measured->chip = match.variants[j];
    if (match.count == 0 && stated.count == 1 && is_only_system(row))
        measured->chip = stated.items[0];
    measured->chip_is_stated = measured->chip && !pace_chip_matched(&match);
    if (measured->chip)
        return NULL;
    if (match.count > 1)
        return pace_pool_format(pool, "\"%s\" may be any of %s; say which with --measured-on", name,
                                pace_variants_text(pool, &match));
    return pace_pool_format(pool,
                            "\"%s\" is not in the table of chips; name it with --measured-on%s",
                            name, is_only_system(row) ? "" : ", and keep it alone with --system");
}

static bool ran_on_cpu(const pace_row *row) {
    const pace_record *run = row->runs[0];
    return run->gpu_count == 0 && (row->chips == 0 || pace_record_chip_is_processor(run) ||
                                   (!run->machine.processor && run->system.isa));
}

const char *pace_measured_read(pace_measured *out, const pace_row *row, const pace_chips *chips,
                               pace_list stated, pace_pool *pool) {
    *out = (pace_measured){row, .chips = 1, .host_share = NAN, .exchange_share = NAN,
                           .peak_bytes = NAN};
    if (row->runs[0]->system.sizes)
        return "it changed its size or its chip on the way";
    if (pace_json_number_at(row->settings, "jobs") > 1)
        return "several copies of it shared the machine";
    split_time(out);
    out->precision = precision_of(row);
    if (ran_on_cpu(row)) {
        out->batch = batch_of(row, 1);
        return NULL;
    }
    if (isnan(row->chips) && (row->hosts > 1 || *row->submitter))
        return "its number of chips is unknown";
    out->chips = row->chips > 0 ? row->chips
                 : *row->chip   ? 1
                                : pace_chips_in_name(row->system).count;
    out->batch = batch_of(row, out->chips);
    find_waits(out);
    const char *fault = find_chip(out, chips, stated, pool);
    return fault || pace_chip_is_calibrated(out->chip)
               ? fault
               : pace_pool_format(
                     pool, "the %s is uncalibrated, so nothing relates its speed to another chip's",
                     out->chip->name);
}
