/* The last step of a record: what follows from the measurements and the flags together. */
#include "io/json.h"
#include "measure/results.h"
#include "measure/verdict.h"
#include "runs/run.h"

#include <math.h>

static int64_t count_at(const json_t *record, const char *path) {
    return json_integer_value(pace_json_at(record, path));
}

static json_t *chip_json(const json_t *record, const pace_request *request) {
    const json_t *gpus = json_object_get(record, "gpus");
    const char *first = pace_json_text_at(json_array_get(gpus, 0), "name");
    if (request->options.chip || !first)
        return pace_json_text(request->options.chip ? request->options.chip
                                                    : request->machine.chip);
    for (size_t i = 1; i < json_array_size(gpus); i++)
        if (!json_equal(json_object_get(json_array_get(gpus, 0), "name"),
                        json_object_get(json_array_get(gpus, i), "name")))
            return json_sprintf("%s and others", first);
    return json_string(first);
}

/* 0 when unknown: chips on other hosts, and those of a kind that has no meter, cannot be counted.
 */
static int64_t chips_used(const json_t *record, const pace_measure_options *options, bool unseen) {
    const int64_t gpus = (int64_t)json_array_size(json_object_get(record, "gpus"));
    if (options->chips || unseen)
        return options->chips;
    return gpus ? gpus : options->chip ? 0 : count_at(record, "system.chips");
}

static json_t *system_json(const json_t *record, const pace_request *request, bool unseen) {
    const pace_measure_options *options = &request->options;
    const int64_t chips = chips_used(record, options, unseen);
    const int64_t ranks = count_at(record, "system.ranks");
    json_t *chip = chip_json(record, request);
    json_t *name = options->system ? pace_json_text(options->system) : json_incref(chip);
    json_t *system = json_pack(
        "{so so so so so so sn so}", "name", name, "chip", chip, "chips", pace_json_count(chips),
        "chips_occupied",
        options->chips_occupied > chips ? json_integer(options->chips_occupied) : json_null(),
        "hosts", pace_json_count(unseen ? options->hosts : count_at(record, "system.hosts")),
        "ranks", pace_json_count(unseen && ranks == 1 ? 0 : ranks), "threads", "dollars_per_hour",
        pace_json_measured(options->price > 0 ? options->price : NAN));
    return pace_json_omit(system, "chips_occupied");
}

/* Whether the program is among these. */
static bool is_run_by(const json_t *record, const char *programs) {
    const json_t *words = pace_json_at(record, "command.words");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const pace_cell program = pace_cell_of(word ? pace_path_name(word) : "");
        if (word && *word != '-' && !strchr(word, '=') &&
            !pace_cell_is_one_of(program, "env sudo time nice nohup"))
            return pace_cell_is_one_of(program, programs);
    }
    return false;
}

/* What a client of a daemon or of other hosts uses is no figure for the run. */
static int forget_usage(json_t *record) {
    static const char *const times[] = {"cpu", "user", "system"};
    json_t *projection = json_object_get(record, "projection");
    int failed = json_object_set_new(record, "peak_bytes", json_null());
    for (size_t i = 0; i < PACE_COUNT(times); i++)
        failed |= json_object_set_new(json_object_get(record, "seconds"), times[i], json_null());
    if (projection)
        failed |= json_object_set_new(projection, "measured_cpu_seconds", json_null());
    return failed;
}

static int forget_energy(json_t *record) {
    json_t *projection = json_object_get(record, "projection");
    int failed = json_object_set_new(record, "joules", json_null());
    if (projection)
        failed |= json_object_set_new(projection, "measured_joules", json_null());
    failed |= json_object_set_new(record, "energy",
                                  json_pack("{sn ss s[]}", "covers", "reason",
                                            "the run spans hosts that had no meter", "sources"));
    return failed;
}

static void warn_of_gpus(json_t *record) {
    json_t *warnings = json_object_get(record, "warnings"), *gpu = NULL;
    size_t index = 0;
    json_array_foreach(json_object_get(record, "gpus"), index, gpu) {
        const char *found_by = pace_json_text_at(gpu, "found_by");
        if (json_is_true(json_object_get(gpu, "shared")))
            pace_warn(warnings, "another process used a GPU too, and its energy is counted in");
        if (found_by && strcmp(found_by, "memory") == 0)
            pace_warn(warnings, "a GPU counts as used since its memory grew; --gpus settles that");
    }
}

static int mark_if_known(json_t *record, const char *path) {
    if (isnan(pace_json_number_at(record, path)))
        return 0;
    return json_array_append_new(json_object_get(record, "estimated"), json_string(path));
}

pace_status pace_results_finish(json_t *record, const pace_request *request, pace_error *error) {
    const pace_measure_options *options = &request->options;
    const bool unseen = options->hosts > count_at(record, "system.hosts") ||
                        json_array_size(pace_json_at(record, "launch.missing")) > 0 ||
                        is_run_by(record, "ssh kubectl sbatch");
    int failed = unseen ? forget_energy(record) : 0;
    /* A daemon starts their work, on this host or another. */
    if (unseen || is_run_by(record, "docker docker-compose nerdctl srun"))
        failed |= forget_usage(record);
    if (unseen && !options->chip && !json_array_size(json_object_get(record, "gpus")))
        pace_warn(json_object_get(record, "warnings"),
                  "the chip is taken to be this host's processor; --chip names another");
    warn_of_gpus(record);
    failed |= pace_warnings_are_lost(json_object_get(record, "warnings"));
    failed |= json_object_set_new(record, "system", system_json(record, request, unseen));

    /* A group occupies the machine until its last copy ends, and each copy bears a share. */
    const double seconds = json_object_get(record, "jobs")
                               ? pace_json_number_at(record, "jobs.seconds") *
                                     pace_json_number_at(record, "jobs.share")
                               : pace_json_number_at(record, "seconds.total");
    json_t *energy = json_object_get(record, "energy");
    const bool by_watts = options->watts > 0 && isnan(pace_json_number_at(record, "joules"));
    if (by_watts) {
        failed |=
            json_object_set_new(record, "joules", pace_json_measured(options->watts * seconds));
        failed |= json_object_set_new(energy, "covers", json_string("machine"));
        failed |= json_object_set_new(energy, "watts", json_real(options->watts));
    }
    if (options->price > 0)
        failed |= json_object_set_new(record, "dollars",
                                      pace_json_measured(options->price * seconds / 3600));

    const bool inferred = json_object_get(record, "projection") ||
                          pace_json_number_at(record, "seconds.suspended") > 0;
    if (inferred) {
        failed |= mark_if_known(record, "seconds.total");
        failed |= mark_if_known(record, "seconds.to_target");
        failed |= mark_if_known(record, "dollars");
    }
    if (inferred || by_watts || json_object_get(energy, "rough"))
        failed |= mark_if_known(record, "joules");
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}
