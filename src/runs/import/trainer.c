/* The trainer_state.json of Transformers' Trainer, in its output folder or in a checkpoint. */
#include "runs/import/importer.h"

#include "base/monitor.h"
#include "runs/metric.h"

#include <stdlib.h>

static const char importer_name[] = "trainer";

static bool is_checkpoint(const char *folder) {
    return PACE_MATCHES(pace_path_name(folder), "checkpoint-[0-9]*", "tmp-checkpoint-[0-9]*");
}

/* Only the entry that train() logs as it returns has a train_loss. */
static const json_t *find_summary(const json_t *state) {
    const json_t *log = json_object_get(state, "log_history");
    for (size_t i = json_array_size(log); i-- > 0;) {
        const json_t *entry = json_array_get(log, i);
        if (json_object_get(entry, "train_loss") &&
            pace_json_number_at(entry, "train_runtime") > 0 &&
            pace_json_number_at(entry, "step") == pace_json_number_at(state, "global_step"))
            return entry;
    }
    return NULL;
}

/* How far `seconds` times `rate` may be off, since they are rounded to four and three decimals. */
static double rounding_of(double seconds, double rate) {
    return 0.5 + 5e-4 * seconds + 5e-5 * rate;
}

/* Releases that report a resumed run's speed as if it had done all the steps also divide the loss
 * of the last part by all the steps, so train_loss falls short of the losses that were logged. */
static bool hides_a_resume(const json_t *state, const json_t *summary) {
    const json_t *log = json_object_get(state, "log_history");
    double sum = 0, step = 0;
    for (size_t i = 0; i < json_array_size(log); i++) {
        const double loss = pace_json_number_at(json_array_get(log, i), "loss");
        const double now = pace_json_number_at(json_array_get(log, i), "step");
        if (loss < 0)
            return false;
        if (loss >= 0 && now > step) {
            sum += loss * (now - step);
            step = now;
        }
    }
    return (pace_json_number_at(summary, "train_loss") + 1e-4) *
               pace_json_number_at(summary, "step") <
           0.98 * sum;
}

/* By default the Trainer logs a loss that is NaN as 0. */
static bool has_diverged(const json_t *log) {
    for (size_t i = json_array_size(log); i-- > 0;) {
        const json_t *entry = json_array_get(log, i), *loss = json_object_get(entry, "loss");
        if (loss)
            return json_is_null(loss) || (json_number_value(loss) == 0 &&
                                          json_is_null(json_object_get(entry, "grad_norm")));
    }
    return false;
}

/* Returns whether the time covers all the steps. */
static bool take_time(pace_record *record, const json_t *state, const json_t *summary) {
    const double seconds = pace_json_number_at(summary, "train_runtime");
    const double step_rate = pace_json_number_at(summary, "train_steps_per_second");
    const double timed = seconds * step_rate, slack = rounding_of(seconds, step_rate);
    const double planned = pace_json_number_at(state, "max_steps");
    const bool is_part = timed < record->steps - slack;
    if (has_diverged(json_object_get(state, "log_history"))) {
        record->status = PACE_RUN_FAILED;
        record->reason = "is of a run that diverged: its last loss is NaN";
        return false;
    }
    if (!is_part && hides_a_resume(state, summary)) {
        record->reason = "was resumed, and its train_runtime covers only an unknown part of it";
        return false;
    }
    /* After early stopping, such releases count the samples that were planned. */
    const double share = timed > record->steps + slack ? record->steps / planned : 1;
    record->status = PACE_RUN_FINISHED;
    record->seconds.total = record->seconds.train = seconds;
    record->seconds.omits_startup = true;
    record->samples_per_second =
        pace_positive(share * pace_json_number_at(summary, "train_samples_per_second"));
    record->samples = pace_positive(round(record->samples_per_second * seconds));
    if (is_part)
        record->reason = "was resumed, so only the steps since then are timed and counted";
    return !is_part;
}

/* The first metric whose name says that it rises, or else the loss. */
static const char *metric_in(const json_t *entry) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)entry, key, value) {
        if (PACE_MATCHES(key, "eval_*") && json_is_number(value) &&
            pace_metric_direction(pace_cell_of(key)) == PACE_DIRECTION_RISING)
            return key;
    }
    return json_object_get(entry, "eval_loss") ? "eval_loss" : NULL;
}

/* The log has no clock, so a whole run's time is spread evenly over its steps. */
static void take_history(pace_record *record, const json_t *log, bool is_whole) {
    json_t *history = json_array();
    const char *metric = NULL;
    double loss = NAN, score = NAN;
    for (size_t i = 0; i < json_array_size(log); i++) {
        const json_t *entry = json_array_get(log, i);
        const double step = pace_json_number_at(entry, "step");
        metric = metric ? metric : metric_in(entry);
        loss = json_object_get(entry, "loss") ? pace_json_number_at(entry, "loss") : loss;
        if (!metric || !json_object_get(entry, metric))
            continue;
        score = pace_json_loose_number(json_object_get(entry, metric));
        const double seconds = is_whole ? record->seconds.total * step / record->steps : NAN;
        pace_json_push(&history,
                       json_pack("{so so so so so}", "epoch",
                                 pace_json_measured(pace_json_number_at(entry, "epoch")), "step",
                                 pace_json_number(step), "seconds", pace_json_measured(seconds),
                                 "loss", pace_json_measured(loss), "val",
                                 pace_json_measured(score)));
    }
    record->history = pace_record_hold(record, history);
    record->workload.metric = pace_record_text(record, metric);
    if (record->workload.metric)
        record->quality.val = pace_record_hold(
            record, json_pack("{so}", record->workload.metric, pace_json_measured(score)));
    if (is_whole)
        pace_record_mark_estimate(record, "history");
}

/* The state does not name the model, but a configuration beside it or in the last checkpoint does.
 */
static pace_status read_config(json_t **config, const char *folder, double steps,
                               pace_error *error) {
    static const char *const names[] = {"config.json", "adapter_config.json"};
    char checkpoint[48];
    snprintf(checkpoint, sizeof checkpoint, "checkpoint-%.0f/", fmin(steps, 1e18));
    for (size_t i = 0; i < 2 * PACE_COUNT(names) && !*config; i++) {
        pace_path path;
        PACE_TRY(pace_path_format(&path, error, "%s/%s%s", folder, i < 2 ? "" : checkpoint,
                                  names[i % 2]));
        if (pace_path_is_file(path.text))
            PACE_TRY(pace_only_memory(pace_json_read(config, path.text, NULL), error));
    }
    return PACE_OK;
}

static void name_workload(pace_record *record, const json_t *config) {
    const char *base = pace_json_text_at(config, "base_model_name_or_path");
    const char *type = base ? pace_path_name(base) : pace_json_text_at(config, "model_type");
    const double layers = pace_json_number_at(config, "num_hidden_layers");
    const double width = pace_json_number_at(config, "hidden_size");
    char name[256];
    snprintf(name, sizeof name, "%s%s", type && *type ? type : "Trainer", base ? " adapter" : "");
    if (layers > 0 && width > 0)
        snprintf(name + strlen(name), sizeof name - strlen(name), ", %g layers of %g", layers,
                 width);
    record->workload.name = pace_record_text(record, name);
}

static pace_status read_state(pace_collection *collection, pace_import_file *file,
                              pace_error *error) {
    const json_t *state = file->json;
    pace_path folder;
    if (!realpath(pace_path_folder(file->path).text, folder.text))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot find the folder of %s", file->path);
    const double steps = pace_positive(pace_json_number_at(state, "global_step"));
    json_auto_t *config = NULL;
    PACE_TRY(read_config(&config, folder.text, steps, error));
    const bool is_copy = is_checkpoint(folder.text);
    const json_t *summary = is_copy ? NULL : find_summary(state);

    pace_record record = pace_record_new(PACE_KIND_IMPORTED, PACE_RUN_INTERRUPTED);
    record.steps = steps;
    if (!summary)
        record.reason = "was saved during training, as a checkpoint's is, and holds no time; call "
                        "trainer.save_state() after trainer.train()";
    const bool is_whole = summary && take_time(&record, state, summary);
    take_history(&record, json_object_get(state, "log_history"), is_whole);
    name_workload(&record, config);
    folder = is_copy ? pace_path_folder(folder.text) : folder;
    pace_record_place(&record, strcmp(file->name, "trainer_state.json") == 0
                                   ? pace_cell_of(folder.text)
                                   : pace_path_stem(file->path));
    json_t *settings = json_object();
    pace_json_set_known(&settings, "batch",
                        pace_json_number(pace_json_number_at(state, "train_batch_size")));
    record.settings = pace_record_hold(&record, settings);
    return pace_collection_add(collection, &record, file->path, error);
}

static int by_samples(const void *one, const void *other) {
    const double a = (*(pace_record *const *)one)->samples;
    const double b = (*(pace_record *const *)other)->samples;
    return (a > b) - (a < b);
}

static double rounding_in(const pace_record *run) {
    return rounding_of(run->seconds.total, run->samples_per_second);
}

/* Runs are the same work only if their samples are equal, so counts that differ by no more than
 * their rounding all take the most precise one. */
static void align_samples(pace_list runs) {
    pace_record **run = (pace_record **)runs.items;
    if (runs.count > 1)
        qsort(runs.items, (size_t)runs.count, sizeof *runs.items, by_samples);
    for (int64_t first = 0, end = 0; first < runs.count; first = end) {
        const pace_record *surest = run[first];
        for (end = first + 1; end < runs.count && run[end]->samples - surest->samples <=
                                                      rounding_in(run[end]) + rounding_in(surest);
             end++)
            surest = rounding_in(run[end]) < rounding_in(surest) ? run[end] : surest;
        for (int64_t i = first; i < end; i++)
            run[i]->samples = surest->samples;
    }
}

/* Of the states in one output folder only the finished one counts, or else the latest. */
static void settle_runs(pace_collection *collection, bool *kept, pace_pool *scratch) {
    pace_record *records = collection->records.items;
    pace_index folders = {0};
    pace_list counted = {0};
    for (int64_t i = 0; i < collection->records.count; i++)
        if (records[i].source.importer == importer_name && records[i].source.place)
            pace_index_add(scratch, &folders, records[i].source.place, &records[i]);
    for (int64_t i = 0; i < folders.count; i++) {
        const pace_list states = folders.groups[i].members;
        const pace_record *best = states.items[0];
        for (int64_t j = 0; j < states.count; j++) {
            const pace_record *state = states.items[j];
            kept[state - records] = false;
            /* A state whose status is not INTERRUPTED was saved after training. */
            const bool ended = state->status != PACE_RUN_INTERRUPTED;
            if (ended || (best->status == PACE_RUN_INTERRUPTED && state->steps >= best->steps))
                best = state;
        }
        kept[best - records] = true;
        if (best->reason)
            pace_note(collection->monitor, "%s %s", best->source.path, best->reason);
        if (best->samples > 0)
            pace_list_add(scratch, &counted, best);
    }
    align_samples(counted);
}

static bool accepts(const pace_import_file *file) {
    return json_is_array(json_object_get(file->json, "log_history")) &&
           json_object_get(file->json, "global_step");
}

static bool is_no_output(const char *name, bool is_folder) {
    return is_folder ||
           !PACE_MATCHES(name, "*config.json", "all_results.json", "train_results.json",
                         "eval_results.json", "tokenizer*", "*tokens*.json", "vocab.*",
                         "merges.txt", "*.safetensors*", "*.bin", "*.bin.index.json", "*.pt",
                         "*.pth", "*.model", "*.jinja");
}

/* The other files that a Trainer writes are not searched. */
static pace_import_filter *filter_for(const char *folder, struct dirent *const *entries,
                                      int count) {
    (void)folder;
    for (int i = 0; i < count; i++)
        if (strcmp(entries[i]->d_name, "trainer_state.json") == 0 ||
            is_checkpoint(entries[i]->d_name))
            return is_no_output;
    return NULL;
}

const pace_importer pace_trainer_importer = {importer_name, accepts, read_state,
                                             .filter_for = filter_for, .finish = settle_runs};
