/* Finds the roles of a table's columns: by flags, then by headers, then by position and content. */
#include "runs/import/timings/layout.h"
#include "base/memory.h"
#include "io/duration.h"
#include "runs/metric.h"

static const struct {
    pace_timing_role role;
    const char *slugs;
} usual_names[] = {
    {PACE_WORKLOAD, "workload workload_name benchmark model model_name task job network dataset"},
    {PACE_SYSTEM, "system system_name machine server instance instance_type host hardware platform "
                  "device gpu gpu_type accelerator"},
    {PACE_CHIP, "chip gpu gpu_model gpu_type gpu_name accelerator device hardware"},
    {PACE_UNIT, "unit units time_unit"},
    {PACE_SCORE, "accuracy acc val_accuracy val_acc top_1 ap auc f_1 bleu"},
    {PACE_CHIPS, "chips gpus accelerators devices num_gpus n_gpus ngpus gpu_count chip_count"},
    {PACE_HOSTS, "hosts nodes machines num_nodes"},
    {PACE_PRICE, PACE_PRICE_HEADERS},
    {PACE_JOULES, "joules energy_j energy_joules"},
    {PACE_THROUGHPUT, "samples_per_second samples_s samples_sec images_s images_sec throughput"},
    {PACE_GLOBAL_BATCH, "global_batch global_batch_size"},
};

static const char workload_parts[] =
    "benchmark model task task_name dataset dataset_name data_set data round metric target "
    "steps max_steps train_steps samples " PACE_EPOCH_HEADERS;
static const char result_words[] =
    "accuracy acc loss score ap auc speedup speed ratio total average mean cost price dollars usd "
    "energy watts power memory rank timestamp date epoch step params parameters";
static const char ignored_words[] =
    "run runs seed repeat trial rep id index note notes comment comments remark remarks "
    "description author label source user unnamed failed missed estimated";
static const char fractional_settings[] =
    "lr learning_rate dropout momentum weight_decay warmup warm_up warmup_ratio label_smoothing "
    "clip grad_clip max_grad_norm";

typedef pace_timing_column column;

static bool is_named(const column *at, const char *slugs) {
    return pace_cell_is_one_of(pace_cell_of(at->slug.text), slugs);
}

static column describe(const pace_table *table, int64_t index) {
    const pace_cell name = table->names[index];
    const pace_time_header header = pace_time_header_read(name);
    column found = {PACE_LEFT_OUT, name, pace_cell_slug(name), header,
                    .profile = pace_table_profile(table, index)};
    if (!header.is_no_time)
        found.time_likeness = header.says_only_time ? 2 : header.says_time || header.unit > 0;
    int64_t lead = 0;
    for (int64_t row = 0; row < table->sample_count; row++) {
        const pace_cell cell = pace_table_sample(table, row, index);
        double seconds = 0;
        const bool is_time = pace_duration_parse(cell, '.', 1, &seconds) ||
                             pace_duration_parse(cell, ',', 1, &seconds);
        const bool is_failure = pace_cell_is_one_of(cell, "oom failed timeout dnf");
        lead += is_time ? 2 : is_failure ? 1 : -!pace_cell_is_missing(cell);
        found.holds_scores = found.holds_scores || pace_timing_is_score(cell);
    }
    found.holds_times = lead > 0;
    found.is_index = index == 0 && table->has_header && found.holds_times &&
                     (name.length == 0 || is_named(&found, "index unnamed_0 id"));
    return found;
}

static void assign(pace_timing_layout *layout, column *at, pace_timing_role role) {
    if (at->role != PACE_LEFT_OUT)
        return;
    at->role = role;
    if (layout->first_of[role] < 0)
        layout->first_of[role] = at - layout->columns;
}

static bool is_unassigned(const column *at) {
    return at->role == PACE_LEFT_OUT && !at->is_index && !at->is_barred;
}

static bool has_fractions(const column *at) {
    return at->profile.whole_numbers < at->profile.numbers;
}

static pace_status assign_flags(pace_timing_layout *layout, const pace_table *table,
                                const pace_timings_options *options, pace_error *error) {
    const struct {
        pace_timing_role role;
        const char *name, *flag;
    } flags[] = {{PACE_WORKLOAD, options->workload, "--workload-column"},
                 {PACE_SYSTEM, options->system, "--system-column"},
                 {PACE_TIME, options->time, "--time-column"}};
    for (size_t i = 0; i < PACE_COUNT(flags); i++) {
        int64_t found = -1;
        if (flags[i].name)
            PACE_TRY(pace_table_find(table, flags[i].name, flags[i].flag, &found, error));
        if (found >= 0 && layout->columns[found].role != PACE_LEFT_OUT)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: %s names a column that has another role",
                             table->name, flags[i].flag);
        if (found >= 0)
            assign(layout, &layout->columns[found], flags[i].role);
    }
    return PACE_OK;
}

static void assign_names(pace_timing_layout *layout, const pace_table *table) {
    for (size_t i = 0; i < PACE_COUNT(usual_names); i++) {
        const pace_timing_role role = usual_names[i].role;
        const int64_t found = pace_table_match(table, usual_names[i].slugs);
        if (layout->first_of[role] >= 0 || found < 0)
            continue;
        /* In "model,cpu,gpu", the gpu is a system's times. */
        column *at = &layout->columns[found];
        if ((role != PACE_SYSTEM && role != PACE_CHIP) || is_named(at, "system") ||
            !at->holds_times)
            assign(layout, at, role);
    }
    for (column *at = layout->columns; at < layout->end; at++)
        if (is_named(at, workload_parts))
            assign(layout, at, PACE_WORKLOAD_PART);
    for (column *at = layout->columns; at < layout->end; at++)
        if (at->role == PACE_LEFT_OUT && pace_timing_holds_states(at, table, at - layout->columns))
            assign(layout, at, PACE_STATUS);
}

/* A config's "gpus" may be "auto" or -1, and its "gpu" a device's number. */
static bool suits(const column *at, pace_timing_role role) {
    const pace_profile *profile = &at->profile;
    if (role >= PACE_CHIPS)
        return profile->numbers == profile->present && profile->least >= 0;
    return (role != PACE_SYSTEM && role != PACE_CHIP) || profile->numbers < profile->present;
}

/* The first suitable column that has the earliest of the `slugs`, or NULL. */
static column *find_named(const pace_timing_layout *layout, const char *slugs,
                          pace_timing_role role) {
    for (pace_cell slug = {slugs, 0}; slugs && *slug.text; slug.text += slug.length) {
        slug.text += *slug.text == ' ';
        slug.length = (int64_t)strcspn(slug.text, " ");
        for (column *at = layout->columns; at < layout->end; at++)
            if (pace_cell_equals(slug, pace_cell_of(at->slug.text)) && suits(at, role))
                return at;
    }
    return NULL;
}

static pace_status assign_tool(pace_timing_layout *layout, const pace_table *table,
                               pace_error *error) {
    const pace_timing_tool *tool = layout->tool;
    int64_t *first_of = layout->first_of;
    const bool time_was_given = first_of[PACE_TIME] >= 0;
    for (pace_timing_role role = PACE_WORKLOAD; role < PACE_TIMING_ROLES; role++) {
        column *at = find_named(layout, tool->slugs[role], role);
        if (!at || first_of[role] >= 0 || (role == PACE_STARTED && time_was_given))
            continue;
        assign(layout, at, role);
        if (role == PACE_CHIP) /* it may name the system too */
            first_of[role] = at - layout->columns;
    }
    for (column *at = layout->columns; tool->has_config && at < layout->end; at++)
        if (is_named(at, workload_parts) &&
            (!at->is_barred || is_named(at, "task_name dataset_name")))
            assign(layout, at, PACE_WORKLOAD_PART);
    if (first_of[PACE_TIME] < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no column for the time; %s", table->name,
                         tool->remedy);
    if (tool->slugs[PACE_SETTING] && first_of[PACE_SETTING] < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no column \"%s\"; %s", table->name,
                         tool->slugs[PACE_SETTING], tool->remedy);
    if (tool->slugs[PACE_STATUS] && first_of[PACE_STATUS] < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s does not say which runs finished; %s",
                         table->name, tool->remedy);
    return PACE_OK;
}

/* If there is a target column, any metric may be the one it refers to. "precision" is a setting. */
static void assign_scores(pace_timing_layout *layout, const pace_table *table) {
    layout->has_accuracy = layout->first_of[PACE_SCORE] >= 0;
    layout->target = pace_table_match(table, "target");
    layout->metric = pace_table_match(table, "metric");
    for (column *at = layout->columns; layout->target >= 0 && at < layout->end; at++)
        if ((pace_metric_direction(at->name) || pace_timing_is_any_score(at)) &&
            !is_named(at, "precision") && at->time_likeness == 0 && at->holds_scores)
            assign(layout, at, PACE_SCORE);
}

/* Columns of text, in their order, are the workload and the system. */
static void assign_positions(pace_timing_layout *layout) {
    column *texts[3];
    int64_t count = 0, times = 0;
    for (column *at = layout->columns; at < layout->end; at++) {
        times += is_unassigned(at) && at->holds_times;
        if (count < 3 && is_unassigned(at) && !at->holds_times && at->time_likeness < 2 &&
            at->profile.present > 0 && !pace_cell_has_word(at->name, ignored_words) &&
            !pace_cell_has_word(at->name, result_words))
            texts[count++] = at;
    }
    const bool lacks_workload = layout->first_of[PACE_WORKLOAD] < 0;
    const bool lacks_system = layout->first_of[PACE_SYSTEM] < 0;
    if (lacks_workload && count > 0 && count <= 1 + lacks_system)
        assign(layout, texts[0], PACE_WORKLOAD);
    if (lacks_system && count == 1 + lacks_workload && (times <= 1 || lacks_workload))
        assign(layout, texts[count - 1], PACE_SYSTEM);
}

static bool could_be_time(const column *at) {
    return is_unassigned(at) && !at->header.is_no_time &&
           (at->time_likeness > 0 ||
            (!pace_cell_has_word(at->name, result_words) && !is_named(at, ignored_words)));
}

/* Finds the one time of a long table, if a column is named like one. */
static pace_status assign_time(pace_timing_layout *layout, const pace_table *table,
                               pace_error *error) {
    int best = 0;
    column *time = NULL, *rival = NULL;
    for (column *at = layout->columns; at < layout->end; at++) {
        const int likeness = could_be_time(at) ? 2 * at->time_likeness + at->holds_times : 0;
        rival = likeness > best ? NULL : likeness == best ? at : rival;
        time = likeness > best ? at : time;
        best = likeness > best ? likeness : best;
    }
    const bool has_both =
        layout->first_of[PACE_WORKLOAD] >= 0 && layout->first_of[PACE_SYSTEM] >= 0;
    /* Otherwise "server (min)" and "S1 time, S2 time" are the columns of a wide table. */
    if (!time || !(has_both || best >= 4 || (!rival && time->header.says_time)))
        return PACE_OK;
    layout->has_two_times = rival != NULL;
    if (rival)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: columns %s and %s could both be the time; set --time-column",
                         table->name, pace_column_name(table, time - layout->columns).text,
                         pace_column_name(table, rival - layout->columns).text);
    assign(layout, time, PACE_TIME);
    return PACE_OK;
}

static void assign_rest_of_long(pace_timing_layout *layout) {
    for (column *at = layout->columns; at < layout->end; at++) {
        const bool is_result = has_fractions(at) || at->profile.dates > 0 ||
                               pace_cell_has_word(at->name, result_words) ||
                               at->time_likeness > 0 || at->header.is_no_time;
        if (is_unassigned(at) && at->name.length > 0 &&
            !pace_cell_has_word(at->name, ignored_words) &&
            (!is_result || is_named(at, fractional_settings)))
            assign(layout, at, PACE_SETTING);
    }
    /* With a target and no known metric, fractions that nothing else explains may be the scores. */
    const bool lacks_score = layout->target >= 0 && layout->first_of[PACE_SCORE] < 0;
    for (column *at = layout->columns; lacks_score && at < layout->end; at++)
        if (has_fractions(at) && could_be_time(at) && at->time_likeness == 0)
            assign(layout, at, PACE_SCORE);
}

static void assign_rest_of_wide(pace_timing_layout *layout) {
    bool has_times = false;
    for (column *at = layout->columns; at < layout->end; at++) {
        if (is_named(at, "batch batch_size precision lr"))
            assign(layout, at, PACE_SETTING);
        has_times |= could_be_time(at) && at->holds_times;
    }
    for (column *at = layout->columns; has_times && at < layout->end; at++)
        if (could_be_time(at) && at->name.length > 0)
            assign(layout, at, PACE_TIME);
}

/* "model,layers,heads" has the shape of a wide table too. Clocks, units or the word "workload" tell
 * that the numbers are times. */
static bool is_surely_timed(const pace_timing_layout *layout, const pace_table *table) {
    for (const column *at = layout->columns; at < layout->end; at++)
        if (at->role == PACE_TIME && at->holds_times &&
            (2 * at->profile.numbers < at->profile.present || at->time_likeness > 0))
            return true;
    return !layout->wide || pace_table_match(table, "workload") >= 0;
}

static pace_status assign_plain(pace_timing_layout *layout, const pace_table *table, bool named,
                                pace_error *error) {
    const int64_t *first_of = layout->first_of;
    assign_names(layout, table);
    assign_scores(layout, table);
    if (named || first_of[PACE_WORKLOAD] >= 0 || first_of[PACE_SYSTEM] >= 0) {
        assign_positions(layout);
        if (first_of[PACE_TIME] < 0)
            PACE_TRY(assign_time(layout, table, error));
        layout->wide = first_of[PACE_TIME] < 0 && table->has_header &&
                       (first_of[PACE_WORKLOAD] < 0) != (first_of[PACE_SYSTEM] < 0);
        (layout->wide ? assign_rest_of_wide : assign_rest_of_long)(layout);
    }
    if (first_of[PACE_TIME] < 0 || (!layout->wide && first_of[PACE_SYSTEM] < 0))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is no table of times: it has no column for the %s", table->name,
                         first_of[PACE_TIME] < 0 ? "time (--time-column)"
                                                 : "system (--system-column)");
    if (!named && !is_surely_timed(layout, table))
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s does not say that its numbers are times; if they are, give it as a PATH",
            table->name);
    return PACE_OK;
}

pace_status pace_timing_layout_find(pace_timing_layout *layout, const pace_table *table,
                                    const pace_timings_options *options, bool named,
                                    pace_error *error) {
    layout->columns = pace_allocate(table->column_count, sizeof *layout->columns, "reading", error);
    if (!layout->columns)
        return PACE_ERROR_MEMORY;
    layout->end = layout->columns + table->column_count;
    layout->tool = pace_timing_tool_of(table);
    layout->target = layout->metric = -1;
    for (int64_t i = 0; i < table->column_count; i++)
        layout->columns[i] = describe(table, i);
    for (int role = 0; role < PACE_TIMING_ROLES; role++)
        layout->first_of[role] = -1;
    PACE_TRY(assign_flags(layout, table, options, error));
    for (column *at = layout->columns; layout->tool && at < layout->end; at++)
        pace_timing_tool_prepare(layout->tool, at);
    PACE_TRY(layout->tool ? assign_tool(layout, table, error)
                          : assign_plain(layout, table, named, error));
    if (layout->tool)
        assign_rest_of_long(layout);
    const bool takes_unit = options->time_unit && (!layout->tool || options->time);
    const double given = takes_unit ? pace_duration_unit(pace_cell_of(options->time_unit)) : 0;
    for (column *at = layout->columns; at < layout->end; at++)
        at->header.unit = given > 0 ? given : at->header.unit > 0 ? at->header.unit : 1;
    return PACE_OK;
}
