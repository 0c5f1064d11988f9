#include "measure/agenda.h"

#include "base/memory.h"
#include "io/json.h"
#include "io/secrets.h"
#include "io/table/cell.h"
#include "measure/words.h"
#include "meter/child.h"
#include "runs/masking.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_VARIANTS = 10000, LONGEST_NAME = 40 };

char **pace_variant_words(const pace_variant *variant, int64_t run, int job) {
    json_t *values = json_pack("{so so}", "run", json_sprintf("%lld", (long long)run), "job",
                               json_sprintf("%d", job));
    char **words = json_object_update(values, variant->values) == 0
                       ? pace_words_fill(variant->words, values)
                       : NULL;
    json_decref(values);
    return words;
}

/* No message quotes a value, which may be a secret. */
static pace_status read_values(json_t *values, const char *name, const char *sweep,
                               pace_error *error) {
    for (const char *at = strchr(sweep, '='); *at;) {
        const size_t length = strcspn(++at, ",");
        errno = 0;
        json_t *value = length > 0 ? json_stringn(at, length) : NULL;
        if (json_array_append_new(values, value) != 0)
            return errno == ENOMEM
                       ? PACE_OUT_OF_MEMORY(error)
                       : PACE_FAIL(error, PACE_ERROR_USAGE, "--sweep %s has a value that is %s",
                                   name, length > 0 ? "not UTF-8" : "empty");
        for (size_t i = 0; i + 1 < json_array_size(values); i++)
            if (json_equal(json_array_get(values, i), value))
                return PACE_FAIL(error, PACE_ERROR_USAGE,
                                 "--sweep %s has value %zu twice; to repeat, use --runs", name,
                                 i + 1);
        at += length;
    }
    return PACE_OK;
}

/* Adds "batch=10,50" to `sweeps` as "batch": ["10", "50"]. */
static pace_status read_sweep(json_t *sweeps, const char *sweep, const char *const *const *commands,
                              pace_error *error) {
    int length = 0;
    while (pace_is_letter(sweep[length]) || pace_is_digit(sweep[length]) || sweep[length] == '_' ||
           sweep[length] == '-')
        length++;
    if (length == 0 || length > LONGEST_NAME || sweep[length] != '=')
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--sweep takes a short name and values, as in batch=10,50, not \"%.*s\"",
                         (int)strcspn(sweep, "="), sweep);
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%.*s", length, sweep);
    if (pace_cell_is_one_of(pace_cell_of(name), "command jobs job run") ||
        json_object_get(sweeps, name))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--sweep: the name %s is taken", name);
    while (*commands && !pace_words_use(*commands, name))
        commands++;
    if (!*commands)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--sweep %s: write {%s} in the command, where the value goes", name, name);
    json_t *values = json_array();
    if (json_object_set_new(sweeps, name, values) != 0)
        return PACE_OUT_OF_MEMORY(error);
    return read_values(values, name, sweep, error);
}

static json_t *number_or_text(json_t *text) {
    json_t *value = NULL;
    const pace_cell cell = pace_cell_of(json_string_value(text));
    if (pace_json_load(&value, cell, JSON_DECODE_ANY, NULL, NULL) != PACE_OK ||
        json_is_number(value))
        return value;
    json_decref(value);
    return json_incref(text);
}

/* The label becomes a folder's name, so it leaves out each value that a record would mask. */
static bool label_values(pace_variant *variant) {
    char **words = pace_variant_words(variant, 1, 0);
    json_t *shown = json_pack("{sO s{so}}", "settings", variant->settings, "command", "words",
                              pace_words_json((const char *const *)words));
    pace_words_free(words);
    const bool masked = pace_record_mask(shown);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(variant->values, name, value) {
        const size_t used = strlen(variant->label);
        if (masked && json_equal(json_object_get(variant->settings, name),
                                 json_object_get(json_object_get(shown, "settings"), name)))
            snprintf(variant->label + used, sizeof variant->label - used, " %s=%s", name,
                     json_string_value(value));
    }
    json_decref(shown);
    return masked;
}

/* Fills in the settings and the label; the first has the command, and the second its short name. */
static bool describe(pace_variant *variant, bool with_jobs) {
    const char *name = NULL;
    json_t *value = NULL;
    bool failed = !variant->settings || !variant->values;
    json_object_foreach(variant->values, name, value) {
        failed |= json_object_set_new(variant->settings, name, number_or_text(value));
    }
    failed = failed || !label_values(variant);
    if (with_jobs) {
        failed |= json_object_set_new(variant->settings, "jobs", json_integer(variant->jobs));
        const size_t used = strlen(variant->label);
        snprintf(variant->label + used, sizeof variant->label - used, " jobs=%d", variant->jobs);
    }
    pace_text_make_printable(variant->label);
    return !failed;
}

/* The `choice`th of all the ways to choose values for a command; the last sweep turns fastest. */
static json_t *choose_values(json_t *sweeps, const char *const *words, int64_t choice,
                             int64_t choices) {
    json_t *chosen = json_object(), *values = NULL;
    const char *name = NULL;
    json_object_foreach(sweeps, name, values) {
        if (!pace_words_use(words, name))
            continue;
        choices /= (int64_t)json_array_size(values);
        if (json_object_set(chosen, name, json_array_get(values, choice / choices)) != 0) {
            json_decref(chosen);
            return NULL;
        }
        choice %= choices;
    }
    return chosen;
}

static int64_t count_choices(json_t *sweeps, const char *const *words) {
    int64_t choices = 1;
    json_t *values = NULL;
    const char *name = NULL;
    json_object_foreach(sweeps, name, values) {
        if (pace_words_use(words, name))
            choices = pace_times(choices, (int64_t)json_array_size(values));
    }
    return choices;
}

/* `given`, or else the name of the command's script. Secrets go before the name is cut short, which
 * could leave a part of one that no longer looks it. */
static bool name_command(char *name, size_t size, const char *given, const char *const *words) {
    char **masked = pace_mask_words(given ? (const char *const[]){given, NULL} : words);
    if (!masked)
        return false;
    if (given)
        snprintf(name, size, "%s", masked[0]);
    else
        pace_words_name(name, size, (const char *const *)masked);
    pace_words_free(masked);
    pace_text_make_printable(name);
    return true;
}

static pace_status check_program(const pace_variant *variant, pace_error *error) {
    char **words = pace_variant_words(variant, 1, 0);
    const pace_status status =
        words ? pace_child_check(words[0], error) : PACE_OUT_OF_MEMORY(error);
    pace_words_free(words);
    return status;
}

static pace_status add_command(pace_agenda *agenda, const char *const *words, const char *name,
                               json_t *sweeps, int jobs, pace_error *error) {
    const int64_t choices = count_choices(sweeps, words), sizes = jobs > 1 ? 2 : 1;
    if (choices > (MOST_VARIANTS - agenda->count) / sizes)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "the sweeps make over %d different runs",
                         MOST_VARIANTS);
    PACE_TRY(pace_reserve(&agenda->variants, &agenda->capacity, agenda->count + choices * sizes,
                          sizeof *agenda->variants, "the runs", error));
    for (int64_t i = 0; i < choices * sizes; i++) {
        pace_variant *variant = &agenda->variants[agenda->count++];
        json_t *command = name ? pace_json_text(name) : pace_words_quote(words);
        *variant = (pace_variant){.words = words,
                                  .values = choose_values(sweeps, words, i / sizes, choices),
                                  .jobs = i % sizes ? jobs : 1,
                                  .settings = json_pack("{so}", "command", command)};
        if (!name_command(variant->label, LONGEST_NAME, name, words) ||
            !describe(variant, jobs > 0))
            return PACE_OUT_OF_MEMORY(error);
        PACE_TRY(check_program(variant, error));
    }
    return PACE_OK;
}

static pace_status check_lists(const char *const *const *commands, const char *const *names,
                               pace_error *error) {
    size_t count = 0, name_count = 0;
    while (commands[count] && commands[count][0])
        count++;
    if (count == 0 || commands[count])
        return PACE_FAIL(error, PACE_ERROR_USAGE, "command %zu is missing", count + 1);
    for (; names && names[name_count]; name_count++) {
        bool taken = !*names[name_count];
        for (size_t i = 0; i < name_count; i++)
            taken |= strcmp(names[i], names[name_count]) == 0;
        if (taken)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "each --name must be one of its own");
    }
    if (name_count > 0 && name_count != count)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "give one --name for each command: there are %zu for %zu", name_count,
                         count);
    return PACE_OK;
}

pace_status pace_agenda_make(pace_agenda *agenda, const char *const *const *commands,
                             const pace_measure_options *options, pace_error *error) {
    PACE_TRY(check_lists(commands, options->names, error));
    if (!name_command(agenda->workload, sizeof agenda->workload, options->workload, commands[0]))
        return PACE_OUT_OF_MEMORY(error);

    json_t *sweeps = json_object();
    pace_status status = PACE_OK;
    for (size_t i = 0; status == PACE_OK && options->sweeps && options->sweeps[i]; i++)
        status = read_sweep(sweeps, options->sweeps[i], commands, error);
    const bool named = options->names && options->names[0];
    for (size_t i = 0; status == PACE_OK && commands[i]; i++)
        status = add_command(agenda, commands[i], named ? options->names[i] : NULL, sweeps,
                             (int)options->jobs, error);
    json_decref(sweeps);
    return status;
}

void pace_agenda_release(pace_agenda *agenda) {
    for (int64_t i = 0; i < agenda->count; i++) {
        json_decref(agenda->variants[i].values);
        json_decref(agenda->variants[i].settings);
    }
    free(agenda->variants);
}
