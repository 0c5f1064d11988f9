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
                  "device gpu accelerator"},
    {PACE_CHIP, "chip gpu gpu_model accelerator device hardware"},
    {PACE_STATUS, "status outcome"},
    {PACE_UNIT, "unit units time_unit"},
    {PACE_SCORE, "accuracy acc val_accuracy val_acc top_1 ap auc f_1 bleu"},
    {PACE_CHIPS, "chips gpus accelerators devices num_gpus n_gpus ngpus gpu_count chip_count"},
    {PACE_HOSTS, "hosts nodes machines num_nodes"},
    {PACE_PRICE, PACE_PRICE_HEADERS},
    {PACE_JOULES, "joules energy_j energy_joules"},
    {PACE_THROUGHPUT, "samples_per_second samples_s samples_sec images_s images_sec throughput"},
    {PACE_GLOBAL_BATCH, "global_batch global_batch_size"},
};

static const char workload_parts[] = "benchmark model task dataset data_set data round metric "
                                     "target epochs steps samples";
static const char result_words[] =
    "accuracy acc loss score ap auc speedup speed ratio total average mean cost price dollars usd "
    "energy watts power memory rank timestamp date epoch step params parameters";
static const char ignored_words[] =
    "run runs seed repeat trial rep id index note notes comment comments remark remarks "
    "description author label source user unnamed failed missed estimated";
static const char fractional_settings[] =
    "lr learning_rate dropout momentum weight_decay warmup warm_up warmup_ratio label_smoothing "
    "clip grad_clip max_grad_norm";

static bool is_named(const pace_table *table, int64_t column, const char *slugs) {
    return pace_cell_is_one_of(pace_cell_of(pace_cell_slug(table->names[column]).text), slugs);
}

/* 2 for a header that says only "time", perhaps with a unit; 1 for one that could be a time. */
static int time_likeness(pace_cell name) {
    const pace_time_header header = pace_time_header_read(name);
    return header.is_no_time ? 0 : header.says_only_time ? 2 : header.says_time || header.unit > 0;
}

static bool holds_times(const pace_table *table, int64_t column) {
    int64_t lead = 0;
    for (int64_t row = 0; row < table->sample_count; row++) {
        const pace_cell cell = pace_table_sample(table, row, column);
        double seconds = 0;
        if (pace_duration_parse(cell, '.', 1, &seconds) ||
            pace_duration_parse(cell, ',', 1, &seconds))
            lead += 2;
        else
            lead -= !pace_cell_is_missing(cell);
    }
    return lead > 0;
}

static void assign(pace_timing_layout *layout, int64_t column, pace_timing_role role) {
    if (column < 0 || layout->columns[column].role != PACE_LEFT_OUT)
        return;
    layout->columns[column].role = role;
    if (layout->first_of[role] < 0)
        layout->first_of[role] = column;
}

static bool is_unassigned(const pace_timing_layout *layout, const pace_table *table,
                          int64_t column) {
    const bool is_index = column == 0 && table->has_header && holds_times(table, 0) &&
                          (table->names[0].length == 0 || is_named(table, 0, "index unnamed_0 id"));
    return layout->columns[column].role == PACE_LEFT_OUT && !is_index;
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
        int64_t column = -1;
        if (flags[i].name)
            PACE_TRY(pace_table_find(table, flags[i].name, flags[i].flag, &column, error));
        if (column >= 0 && layout->columns[column].role != PACE_LEFT_OUT)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: %s names a column that has another role",
                             table->name, flags[i].flag);
        assign(layout, column, flags[i].role);
    }
    return PACE_OK;
}

static void assign_names(pace_timing_layout *layout, const pace_table *table) {
    for (size_t i = 0; i < PACE_COUNT(usual_names); i++) {
        const pace_timing_role role = usual_names[i].role;
        const int64_t column = pace_table_match(table, usual_names[i].slugs);
        if (layout->first_of[role] >= 0 || column < 0)
            continue;
        /* In "model,cpu,gpu", the gpu is a system's times. */
        const bool may_be_times = role == PACE_SYSTEM || role == PACE_CHIP;
        if (!may_be_times || is_named(table, column, "system") || !holds_times(table, column))
            assign(layout, column, role);
    }
    for (int64_t i = 0; i < table->column_count; i++)
        if (is_named(table, i, workload_parts))
            assign(layout, i, PACE_WORKLOAD_PART);
}

double pace_timing_percentage(pace_cell cell) {
    if (cell.length == 0 || cell.text[cell.length - 1] != '%')
        return NAN;
    cell = pace_cell_trim((pace_cell){cell.text, cell.length - 1});
    const char mark = memchr(cell.text, ',', (size_t)cell.length) ? ',' : '.';
    double number = NAN;
    return pace_number_parse(cell, mark, &number) ? number : NAN;
}

bool pace_timing_is_score(pace_cell cell) {
    return pace_cell_is_number(cell) || !isnan(pace_timing_percentage(cell));
}

static bool holds_scores(const pace_table *table, int64_t column) {
    for (int64_t row = 0; row < table->sample_count; row++)
        if (pace_timing_is_score(pace_table_sample(table, row, column)))
            return true;
    return false;
}

bool pace_timing_is_any_score(const pace_table *table, int64_t column) {
    return is_named(table, column, "score quality metric_value");
}

/* If there is a target column, any metric may be the one it refers to. "precision" is a setting. */
static void assign_scores(pace_timing_layout *layout, const pace_table *table) {
    layout->has_accuracy = layout->first_of[PACE_SCORE] >= 0;
    layout->target = pace_table_match(table, "target");
    layout->metric = pace_table_match(table, "metric");
    for (int64_t i = 0; layout->target >= 0 && i < table->column_count; i++)
        if ((pace_metric_direction(table->names[i]) || pace_timing_is_any_score(table, i)) &&
            !is_named(table, i, "precision") && time_likeness(table->names[i]) == 0 &&
            holds_scores(table, i))
            assign(layout, i, PACE_SCORE);
}

/* Columns of text, in their order, are the workload and the system. */
static void assign_positions(pace_timing_layout *layout, const pace_table *table) {
    int64_t texts[3], count = 0;
    for (int64_t i = 0; i < table->column_count && count < 3; i++)
        if (is_unassigned(layout, table, i) && !holds_times(table, i) &&
            time_likeness(table->names[i]) < 2 &&
            !pace_cell_has_word(table->names[i], ignored_words) &&
            !pace_cell_has_word(table->names[i], result_words) &&
            pace_table_profile(table, i).present > 0)
            texts[count++] = i;
    const bool lacks_workload = layout->first_of[PACE_WORKLOAD] < 0;
    const bool lacks_system = layout->first_of[PACE_SYSTEM] < 0;
    if (lacks_workload && count > 0 && count <= 1 + lacks_system)
        assign(layout, texts[0], PACE_WORKLOAD);
    int64_t times = 0;
    for (int64_t i = 0; i < table->column_count; i++)
        times += is_unassigned(layout, table, i) && holds_times(table, i);
    if (lacks_system && count == 1 + lacks_workload && (times <= 1 || lacks_workload))
        assign(layout, texts[count - 1], PACE_SYSTEM);
}

static bool could_be_time(const pace_timing_layout *layout, const pace_table *table, int64_t i) {
    return is_unassigned(layout, table, i) && !pace_time_header_read(table->names[i]).is_no_time &&
           (time_likeness(table->names[i]) > 0 ||
            (!pace_cell_has_word(table->names[i], result_words) &&
             !is_named(table, i, ignored_words)));
}

/* The one time of a long table; -1 if no column is named like one. */
static pace_status find_time(int64_t *time, const pace_timing_layout *layout,
                             const pace_table *table, pace_error *error) {
    int best = 0;
    int64_t rival = -1;
    *time = -1;
    for (int64_t i = 0; i < table->column_count; i++) {
        const bool open = could_be_time(layout, table, i);
        const int likeness = open ? 2 * time_likeness(table->names[i]) + holds_times(table, i) : 0;
        rival = likeness > best ? -1 : likeness == best ? i : rival;
        *time = likeness > best ? i : *time;
        best = likeness > best ? likeness : best;
    }
    const bool has_both =
        layout->first_of[PACE_WORKLOAD] >= 0 && layout->first_of[PACE_SYSTEM] >= 0;
    /* Otherwise "server (min)" and "S1 time, S2 time" are the columns of a wide table. */
    const bool says_time = best >= 4 || (*time >= 0 && rival < 0 &&
                                         pace_time_header_read(table->names[*time]).says_time);
    if (!has_both && !says_time)
        *time = -1;
    if (*time >= 0 && rival >= 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: columns %s and %s could both be the time; set --time-column",
                         table->name, pace_column_name(table, *time).text,
                         pace_column_name(table, rival).text);
    return PACE_OK;
}

static void assign_settings(pace_timing_layout *layout, const pace_table *table) {
    for (int64_t i = 0; i < table->column_count && table->has_header; i++) {
        const pace_profile profile = pace_table_profile(table, i);
        const pace_cell name = table->names[i];
        const bool is_result = profile.whole_numbers < profile.numbers || profile.dates > 0 ||
                               pace_cell_has_word(name, result_words) || time_likeness(name) > 0 ||
                               pace_time_header_read(name).is_no_time;
        if (is_unassigned(layout, table, i) && name.length > 0 &&
            !pace_cell_has_word(name, ignored_words) &&
            (!is_result || is_named(table, i, fractional_settings)))
            assign(layout, i, PACE_SETTING);
    }
}

/* With a target and no known metric, fractions that nothing else explains may be the scores. */
static void assign_unknown_scores(pace_timing_layout *layout, const pace_table *table) {
    const bool wanted = layout->target >= 0 && layout->first_of[PACE_SCORE] < 0;
    for (int64_t i = 0; wanted && i < table->column_count; i++) {
        const pace_profile profile = pace_table_profile(table, i);
        if (profile.whole_numbers < profile.numbers && could_be_time(layout, table, i) &&
            time_likeness(table->names[i]) == 0)
            assign(layout, i, PACE_SCORE);
    }
}

static pace_status assign_times(pace_timing_layout *layout, const pace_table *table,
                                pace_error *error) {
    int64_t time = layout->first_of[PACE_TIME];
    if (time < 0)
        PACE_TRY(find_time(&time, layout, table, error));
    assign(layout, time, PACE_TIME);
    layout->wide = time < 0 && table->has_header &&
                   (layout->first_of[PACE_WORKLOAD] < 0) != (layout->first_of[PACE_SYSTEM] < 0);
    if (!layout->wide) {
        assign_settings(layout, table);
        assign_unknown_scores(layout, table);
        return PACE_OK;
    }
    bool has_times = false;
    for (int64_t i = 0; i < table->column_count; i++) {
        if (is_named(table, i, "batch batch_size precision lr"))
            assign(layout, i, PACE_SETTING);
        has_times |= could_be_time(layout, table, i) && holds_times(table, i);
    }
    for (int64_t i = 0; i < table->column_count && has_times; i++)
        if (could_be_time(layout, table, i) && table->names[i].length > 0)
            assign(layout, i, PACE_TIME);
    return PACE_OK;
}

/* "model,layers,heads" has the shape of a wide table too. Clocks, units or the word "workload" tell
 * that the numbers are times. */
static bool is_surely_timed(const pace_timing_layout *layout, const pace_table *table) {
    bool sure = !layout->wide || pace_table_match(table, "workload") >= 0;
    for (int64_t i = 0; i < table->column_count && !sure; i++) {
        const pace_profile profile = pace_table_profile(table, i);
        sure = layout->columns[i].role == PACE_TIME && holds_times(table, i) &&
               (2 * profile.numbers < profile.present || time_likeness(table->names[i]) > 0);
    }
    return sure;
}

pace_status pace_timing_layout_find(pace_timing_layout *layout, const pace_table *table,
                                    const pace_timings_options *options, bool named,
                                    pace_error *error) {
    layout->columns = pace_allocate(table->column_count, sizeof *layout->columns, "reading", error);
    if (!layout->columns)
        return PACE_ERROR_MEMORY;
    for (int role = 0; role < PACE_TIMING_ROLES; role++)
        layout->first_of[role] = -1;
    PACE_TRY(assign_flags(layout, table, options, error));
    assign_names(layout, table);
    assign_scores(layout, table);
    const int64_t *first_of = layout->first_of;
    if (named || first_of[PACE_WORKLOAD] >= 0 || first_of[PACE_SYSTEM] >= 0) {
        assign_positions(layout, table);
        PACE_TRY(assign_times(layout, table, error));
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
    const double given =
        options->time_unit ? pace_duration_unit(pace_cell_of(options->time_unit)) : 0;
    for (int64_t i = 0; i < table->column_count; i++) {
        pace_timing_column *column = &layout->columns[i];
        const pace_time_header header = pace_time_header_read(table->names[i]);
        column->title = header.title;
        column->unit = given > 0 ? given : header.unit > 0 ? header.unit : 1;
    }
    return PACE_OK;
}
