#include "models/tgn/settings.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/events/events.h"
#include "io/json.h"
#include "models/options.h"

#include <math.h>

enum {
    USUAL_BATCH = 200,
    MOST_BATCH = 1000 * 1000, /* rows of a step are counted in 32 bits */
    MOST_NEIGHBOURS = 512,
    MOST_WIDTH = 65536,
    LEAST_BF16_BATCH = 10, /* below this, rounding the weights costs more than bf16 saves */
    EVENTS_PER_THREAD = 16,
};

static pace_status settle_model(pace_tgn_settings *s, const pace_tgn_options *options,
                                pace_error *error) {
    PACE_TRY(pace_settle_count(&s->memory_width, "--memory-width", options->memory_width, 100,
                               MOST_WIDTH, error));
    PACE_TRY(pace_settle_count(&s->time_width, "--time-width", options->time_width, 100, MOST_WIDTH,
                               error));
    PACE_TRY(pace_settle_count(&s->embedding_width, "--embedding-width", options->embedding_width,
                               100, MOST_WIDTH, error));
    PACE_TRY(pace_settle_count(&s->neighbours, "--neighbours", options->neighbours, 10,
                               MOST_NEIGHBOURS, error));
    PACE_TRY(pace_settle_count(&s->heads, "--heads", options->heads, 2, MOST_WIDTH, error));
    if (s->embedding_width % s->heads != 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--embedding-width (%lld) must be a multiple of --heads (%lld)",
                         (long long)s->embedding_width, (long long)s->heads);
    PACE_TRY(pace_settle_number(&s->dropout, "--dropout", options->dropout, 0.1, 1, error));
    s->pair_history = s->pair_context = !options->no_pair_history;
    if ((unsigned)options->messages > PACE_MESSAGES_LAST)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--messages can be mean or last");
    s->mean_messages = options->messages != PACE_MESSAGES_LAST;
    return PACE_OK;
}

static pace_status settle_protocol(pace_tgn_settings *settings, const pace_tgn_options *options,
                                   pace_error *error) {
    pace_events_options events;
    PACE_TRY(pace_options_copy(&events, sizeof events, options->events, error));
    settings->protocol = options->protocol;
    if ((unsigned)options->protocol > PACE_PROTOCOL_DYGLIB)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--protocol can be paceline or dyglib");
    const bool has_usual_split =
        (events.val_fraction == 0 || events.val_fraction == PACE_USUAL_FRACTION) &&
        (events.test_fraction == 0 || events.test_fraction == PACE_USUAL_FRACTION);
    if (options->protocol == PACE_PROTOCOL_DYGLIB &&
        (settings->batch != PACE_DYGLIB_BATCH || !has_usual_split || options->from))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--protocol dyglib fixes the batch and the split, so it takes no other "
                         "--batch than %d, no other --val-fraction or --test-fraction than %g, and "
                         "no --from",
                         PACE_DYGLIB_BATCH, PACE_USUAL_FRACTION);
    return PACE_OK;
}

pace_status pace_tgn_settle(pace_tgn_settings *settings, const pace_model_setup *setup,
                            const pace_tgn_options *options, pace_error *error) {
    *settings = (pace_tgn_settings){.seed = setup->seed, .isa = setup->isa};
    PACE_TRY(settle_model(settings, options, error));
    PACE_TRY(pace_settle_count(&settings->batch, "--batch", setup->batch, USUAL_BATCH, MOST_BATCH,
                               error));
    PACE_TRY(settle_protocol(settings, options, error));

    /* Adam's steps keep their size as the batch shrinks, while their noise grows as its root. */
    const double usual_rate = 1e-3 * fmin(1, sqrt((double)settings->batch / USUAL_BATCH));
    settings->learning_rate = setup->learning_rate > 0 ? setup->learning_rate : usual_rate;
    settings->bf16 = setup->precision == PACE_PRECISION_AUTO
                         ? pace_isa_has_fast_bf16(setup->isa) && settings->batch >= LEAST_BF16_BATCH
                         : setup->precision == PACE_PRECISION_BF16;
    const int64_t busy = 2 + settings->batch / EVENTS_PER_THREAD;
    settings->threads = setup->threads ? setup->threads : (int)pace_min(setup->cores, busy);
    return PACE_OK;
}

json_t *pace_tgn_settings_json(const pace_tgn_settings *settings) {
    json_t *all = json_pack(
        "{sI sI sI sI sI sf sb}", "memory_width", (json_int_t)settings->memory_width, "time_width",
        (json_int_t)settings->time_width, "embedding_width", (json_int_t)settings->embedding_width,
        "neighbours", (json_int_t)settings->neighbours, "heads", (json_int_t)settings->heads,
        "dropout", settings->dropout, "pair_history", settings->pair_history);
    if (!settings->is_first_format)
        pace_json_merge(
            &all, json_pack("{sb ss sb ss}", "pair_context", settings->pair_context, "messages",
                            settings->mean_messages ? "mean" : "last", "label", settings->label,
                            "protocol",
                            settings->protocol == PACE_PROTOCOL_DYGLIB ? "dyglib" : "paceline"));
    return all;
}

void pace_tgn_settings_revert(pace_tgn_settings *settings) {
    settings->is_first_format = true;
    settings->pair_context = settings->mean_messages = settings->label = false;
}

uint64_t pace_tgn_key(const pace_tgn_settings *settings, pace_tgn_draws draws, int64_t number) {
    return pace_stream_key(settings->seed, draws, number);
}
