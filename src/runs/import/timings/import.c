/* A table of times, typed or exported by a tool, as run records: one for each time in it. */
#include "runs/import/timings/sacct.h"

#include "base/monitor.h"
#include "io/duration.h"
#include "io/table/date.h"
#include "runs/import/importer.h"
#include "runs/masking.h"

#include <stdlib.h>

#include <utf8proc.h>

static const char sum_words[] = "total sum average avg mean median geomean";

typedef struct timing_reader {
    pace_collection *collection;
    const char *path;
    pace_table *table;
    pace_timing_layout layout;
    pace_sacct sacct;
    int64_t source;  /* the column in which our own exports mark an estimate, or -1 */
    int64_t samples; /* the column of the samples that a run trained on, or -1 */

    /* The current row. */
    double numbers[PACE_TIMING_ROLES], sample_count;
    char parts[1024]; /* the suffix of its workload's name */
    json_t *settings; /* borrowed */
    pace_timing_verdict verdict;
    pace_run_status state;

    json_t *spellings; /* the first spelling of each name, by its case-folded form */
    int64_t blanks, sums, estimates, respelled;
    pace_excerpt unknown_state;   /* the last one, or empty */
    int64_t times, whole_minutes; /* all times, and those such as 19:32:00 */
} timing_reader;

static void free_reader(timing_reader *reader) {
    json_decref(reader->spellings);
    pace_pool_free(&reader->sacct.pool);
    free(reader->layout.columns);
    pace_table_free(reader->table);
}

static pace_cell cell_of(const timing_reader *reader, pace_timing_role role) {
    const int64_t column = reader->layout.first_of[role];
    return column < 0 ? pace_cell_of("") : reader->table->cells[column];
}

static pace_status read_numbers(timing_reader *reader, pace_error *error) {
    for (int role = PACE_CHIPS; role < PACE_SCORE; role++) {
        const int64_t column = reader->layout.first_of[role];
        double *number = &reader->numbers[role];
        *number = NAN;
        if (column >= 0)
            PACE_TRY((role == PACE_PRICE ? pace_table_dollars : pace_table_number)(
                reader->table, column, number, error));
        if (*number < 0)
            return PACE_BAD_CELL(reader->table, column, error, "is negative");
        if (*number == 0 && role != PACE_CHIPS)
            *number = NAN; /* a price of 0 is unknown, not free */
    }
    reader->sample_count = NAN;
    return reader->samples >= 0 && pace_cell_is_number(reader->table->cells[reader->samples])
               ? pace_table_number(reader->table, reader->samples, &reader->sample_count, error)
               : PACE_OK;
}

/* A name that differs from an earlier one only in case or Unicode normalisation gives that one. */
static const char *first_spelling(timing_reader *reader, pace_record *record, const char *name) {
    if (!name)
        return NULL;
    PACE_AUTO_FREE char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name);
    const char *first = json_string_value(json_object_get(reader->spellings, folded));
    reader->respelled += first && strcmp(first, name) != 0;
    if (!first && json_object_set_new(reader->spellings, folded, json_string(name)) != 0)
        record->pool.exhausted = true;
    return first && strcmp(first, name) != 0 ? pace_record_text(record, first) : name;
}

/* Builds the "/sst2, epochs 3" of "bert/sst2, epochs 3", which tells workloads apart. */
static void read_parts(timing_reader *reader) {
    const pace_table *table = reader->table;
    char *text = reader->parts;
    size_t length = 0;
    *text = '\0';
    for (int64_t i = 0; i < table->column_count && length < sizeof reader->parts; i++) {
        const pace_cell cell = table->cells[i];
        /* A config's max_steps is -1 for no limit, which MLflow's page writes as '-1. */
        if (reader->layout.columns[i].role != PACE_WORKLOAD_PART || cell.length == 0 ||
            (reader->layout.tool &&
             (pace_cell_is_missing(cell) || pace_cell_is_one_of(cell, "-1 '-1"))))
            continue;
        const bool is_number = pace_cell_is_number(cell);
        length += (size_t)snprintf(text + length, sizeof reader->parts - length, "%s%s%s%.*s",
                                   is_number ? ", " : "/",
                                   is_number ? reader->layout.columns[i].slug.text : "",
                                   is_number ? " " : "", (int)cell.length, cell.text);
    }
}

static json_t *settings_of(const timing_reader *reader) {
    const pace_table *table = reader->table;
    json_t *settings = json_object();
    for (int64_t i = 0; i < table->column_count; i++)
        if (reader->layout.columns[i].role == PACE_SETTING)
            pace_settings_add(&settings, reader->layout.columns[i].slug.text, table->cells[i]);
    return pace_settings_masked(settings);
}

/* Without a column for it, the workload is the file. An export may leave either name blank. */
static pace_cell name_for(const timing_reader *reader, pace_timing_role role, int64_t time) {
    const pace_timing_tool *tool = reader->layout.tool;
    const pace_cell cell = cell_of(reader, role);
    if (reader->layout.first_of[role] >= 0 && !(tool && pace_cell_is_missing(cell)))
        return cell;
    if (reader->layout.wide)
        return reader->layout.columns[time].header.title;
    if (role == PACE_SYSTEM || tool == &pace_sacct_table)
        return cell_of(reader, PACE_RUN_NAME);
    return pace_cell_of(tool && tool->workload ? tool->workload
                                               : pace_path_name(reader->table->name));
}

static pace_status add_run(timing_reader *reader, int64_t time, pace_run_status status,
                           double seconds, pace_error *error) {
    const double *numbers = reader->numbers;
    const pace_timing_tool *tool = reader->layout.tool;
    pace_record record = pace_record_new(PACE_KIND_TABLE, status);
    const pace_cell name = name_for(reader, PACE_WORKLOAD, time);
    const pace_cell system = name_for(reader, PACE_SYSTEM, time), chip = cell_of(reader, PACE_CHIP);
    char workload[2 * sizeof reader->parts];
    snprintf(workload, sizeof workload, "%.*s%s", (int)name.length, name.text, reader->parts);
    record.system.name = first_spelling(reader, &record, pace_record_cell(&record, system));
    record.workload.name = first_spelling(reader, &record, pace_record_text(&record, workload));
    record.source.importer = tool ? tool->name : NULL;
    record.settings = pace_record_hold(&record, json_incref(reader->settings));
    record.system.chip =
        tool && pace_cell_is_missing(chip) ? NULL : pace_record_cell(&record, chip);
    record.system.chips = numbers[PACE_CHIPS];
    record.system.hosts = numbers[PACE_HOSTS];
    record.system.dollars_per_hour = numbers[PACE_PRICE];
    record.seconds.total = seconds;
    record.samples = status == PACE_RUN_FINISHED ? pace_positive(reader->sample_count) : NAN;
    record.samples_per_second = numbers[PACE_THROUGHPUT];
    record.global_batch = numbers[PACE_GLOBAL_BATCH];
    record.joules = numbers[PACE_JOULES];
    record.dollars = numbers[PACE_PRICE] * seconds / 3600;
    if (tool == &pace_sacct_table)
        pace_sacct_describe(&reader->sacct, &record);
    if (!record.system.name)
        pace_record_place(&record, pace_path_stem(reader->table->name));
    return pace_collection_add(reader->collection, &record, reader->path, error);
}

static bool is_whole_minutes(pace_cell cell) {
    const char *colon = memchr(cell.text, ':', (size_t)cell.length);
    return colon && cell.text + cell.length - colon == 6 && memcmp(colon + 3, ":00", 3) == 0;
}

/* The worst of what the row's states, its time cell and its score say. */
static pace_run_status status_of(const timing_reader *reader, int64_t time) {
    const pace_table *table = reader->table;
    const pace_run_status worst = pace_timing_says_failure(table->cells[time]) ? PACE_RUN_FAILED
                                  : reader->verdict.falls_short                ? PACE_RUN_MISSED
                                                                               : PACE_RUN_FINISHED;
    return worst > reader->state ? worst : reader->state;
}

/* In a table that a person wrote, a blank state is no news. */
static void read_state(timing_reader *reader) {
    const pace_table *table = reader->table;
    reader->state = PACE_RUN_FINISHED;
    for (int64_t i = 0; i < table->column_count; i++) {
        const pace_timing_column *column = &reader->layout.columns[i];
        if (column->role != PACE_STATUS || (table->cells[i].length == 0 && !reader->layout.tool))
            continue;
        pace_run_status state = pace_timing_state(column, table->cells[i]);
        if (state == PACE_RUN_UNKNOWN) {
            reader->unknown_state = pace_cell_quote(table->cells[i]);
            state = PACE_RUN_INTERRUPTED;
        }
        reader->state = state > reader->state ? state : reader->state;
    }
}

static pace_status read_span(double *seconds, const timing_reader *reader, int64_t time,
                             pace_error *error) {
    const int64_t columns[] = {reader->layout.first_of[PACE_STARTED], time};
    pace_date dates[2];
    for (int i = 0; i < 2; i++) {
        const pace_cell cell = reader->table->cells[columns[i]];
        if (pace_cell_is_missing(cell))
            return PACE_OK;
        const char *fault = pace_date_parse(cell, PACE_ORDER_UNKNOWN, &dates[i]);
        if (fault || dates[i].swap_days != 0)
            return PACE_BAD_CELL(reader->table, columns[i], error, "%s",
                                 fault ? fault : "may have its day or its month first");
    }
    *seconds = (double)(dates[1].instant - dates[0].instant) / PACE_SECOND;
    return PACE_OK;
}

static pace_status read_time(timing_reader *reader, int64_t column, pace_error *error) {
    pace_table *table = reader->table;
    const pace_cell cell = table->cells[column], unit_name = cell_of(reader, PACE_UNIT);
    const double unit = unit_name.length ? pace_duration_unit(unit_name)
                                         : reader->layout.columns[column].header.unit;
    const pace_run_status status = status_of(reader, column);
    const bool is_export = reader->layout.tool != NULL;
    double seconds = NAN;
    if (unit == 0)
        return PACE_BAD_CELL(table, reader->layout.first_of[PACE_UNIT], error,
                             "is no unit of time");
    if (status == PACE_RUN_FINISHED) {
        PACE_TRY(reader->layout.first_of[PACE_STARTED] >= 0
                     ? read_span(&seconds, reader, column, error)
                     : pace_table_duration(table, column, unit, &seconds, error));
        seconds = is_export && seconds == 0 ? NAN : seconds; /* too short for the tool's clock */
        reader->blanks += isnan(seconds) != 0;
        if (isnan(seconds))
            return PACE_OK;
        if (reader->verdict.unscored >= 0)
            return PACE_BAD_CELL(table, reader->verdict.unscored, error,
                                 "is no score to hold against the target; give one, or add a "
                                 "column \"status\" with ok or missed");
        if (!(seconds > 0 && seconds < 1e9))
            return PACE_BAD_CELL(table, column, error, "is not between zero and thirty years");
        reader->times++;
        reader->whole_minutes += !is_export && is_whole_minutes(cell);
    }
    for (pace_timing_role role = PACE_WORKLOAD; role <= PACE_SYSTEM && !is_export; role++)
        if (role != PACE_WORKLOAD_PART && name_for(reader, role, column).length == 0)
            return PACE_BAD_CELL(
                table, reader->layout.first_of[role] < 0 ? column : reader->layout.first_of[role],
                error, "is blank; every row needs its names");
    return add_run(reader, column, status, seconds, error);
}

static bool is_sum(const timing_reader *reader) {
    if (reader->layout.tool)
        return pace_cell_is_one_of(reader->table->cells[0], sum_words) &&
               cell_of(reader, PACE_STATUS).length == 0;
    return pace_cell_is_one_of(cell_of(reader, PACE_WORKLOAD), sum_words) ||
           pace_cell_is_one_of(cell_of(reader, PACE_SYSTEM), sum_words);
}

/* Tells whether the row is a run. Exports that were appended to one file repeat the header. */
static pace_status sift(bool *is_run, timing_reader *reader, pace_error *error) {
    const pace_table *table = reader->table;
    const pace_timing_tool *tool = reader->layout.tool;
    const int64_t time = reader->layout.first_of[PACE_TIME];
    *is_run = false;
    if (is_sum(reader))
        reader->sums++;
    else if (reader->source >= 0 && pace_cell_is_one_of(table->cells[reader->source], "estimate"))
        reader->estimates++;
    else
        *is_run = !tool || !pace_cell_equals(table->cells[time], table->names[time]);
    return *is_run && tool == &pace_sacct_table
               ? pace_sacct_sift(is_run, &reader->sacct, &reader->collection->records, error)
               : PACE_OK;
}

static pace_status read_rows(timing_reader *reader, pace_error *error) {
    for (;;) {
        PACE_TRY(pace_table_next(reader->table, error));
        if (!reader->table->cells)
            return PACE_OK;
        bool is_run = false;
        PACE_TRY(sift(&is_run, reader, error));
        if (!is_run)
            continue;
        PACE_TRY(read_numbers(reader, error));
        PACE_TRY(pace_timing_judge(&reader->verdict, &reader->layout, reader->table, error));
        read_state(reader);
        read_parts(reader);
        json_auto_t *settings = reader->settings = settings_of(reader);
        if (!settings)
            return PACE_OUT_OF_MEMORY(error);
        for (int64_t i = 0; i < reader->table->column_count; i++)
            if (reader->layout.columns[i].role == PACE_TIME)
                PACE_TRY(read_time(reader, i, error));
    }
}

/* Whether the records from `first` on are all of systems whose MLPerf logs came before. */
static bool repeats_logs(const pace_collection *collection, int64_t first) {
    for (int64_t i = first; i < collection->records.count; i++)
        if (!pace_index_find(&collection->mlperf_systems, collection->records.items[i].system.name)
                 .count)
            return false;
    return true;
}

static void note_layout(const timing_reader *reader) {
    static const char *const roles[PACE_TIMING_ROLES] = {
        "left out",  "workload",     "part of the workload",
        "system",    "time",         "setting",
        "chip",      "status",       "unit",
        "name",      "start",        "chips",
        "hosts",     "price",        "joules",
        "samples/s", "global batch", "score"};
    const pace_table *table = reader->table;
    const pace_monitor *monitor = reader->collection->monitor;
    char line[1024] = "";
    for (int64_t i = 0, length = 0; i < table->column_count && length < (int64_t)sizeof line; i++) {
        const pace_timing_column *column = &reader->layout.columns[i];
        char unit[48] = "";
        if (reader->layout.tool && (column->role == PACE_LEFT_OUT || column->role == PACE_SETTING))
            continue;
        if (column->role == PACE_TIME && column->header.unit != 1)
            snprintf(unit, sizeof unit, " in units of %g s", column->header.unit);
        length +=
            snprintf(line + length, sizeof line - (size_t)length, "%s%s %s%s", length ? ", " : "",
                     roles[column->role], pace_column_name(table, i).text, unit);
    }
    pace_note(monitor, "%s: %s", table->name, line);
}

static void note_doubts(const timing_reader *reader) {
    const pace_table *table = reader->table;
    const pace_monitor *monitor = reader->collection->monitor;
    if (*reader->unknown_state.text)
        pace_note(monitor, "%s: a run with an unknown state, such as %s, counts as not finished",
                  table->name, reader->unknown_state.text);
    if (reader->sacct.cut_jobs > 0)
        pace_note(monitor, "%s: jobs whose name or hardware is cut short (+) are kept apart; %s",
                  table->name, pace_sacct_table.remedy);
    if (reader->blanks > 0)
        pace_note(monitor, "%s: blank times, which count as no run: %s", table->name,
                  pace_format_integer(reader->blanks).text);
    if (reader->estimates > 0)
        pace_note(monitor, "%s: rows of estimates are left out", table->name);
    if (reader->sums > 0)
        pace_note(monitor, "%s: rows of totals or means are left out", table->name);
    if (reader->respelled > 0)
        pace_note(monitor, "%s: names that differ only in letter case or encoding count as one",
                  table->name);
    if (reader->times > 2 && reader->whole_minutes > 2 && 2 * reader->whole_minutes > reader->times)
        pace_note(monitor,
                  "%s: times such as 19:32:00 are read as hours, minutes and seconds; a "
                  "spreadsheet may have made them from minutes and seconds",
                  table->name);
}

/* hyperfine's CSV has only the means of the runs that its JSON lists. */
static bool has_json_twin(const pace_collection *collection, const pace_import_file *file) {
    const pace_cell stem = pace_path_stem(file->path);
    pace_path twin;
    return pace_path_format(&twin, NULL, "%.*s.json", (int)stem.length, stem.text) == PACE_OK &&
           (file->named ? pace_collection_has_visited(collection, twin.text)
                        : pace_path_is_file(twin.text));
}

/* Tells a table that could not be read from a stray file. Latin-1 decodes any text, and flags for
 * columns may be meant for another table. Where even so nothing shows, the file's name decides. */
static pace_status judge_unread(pace_import_file *file, const pace_timings_options *given,
                                pace_error *error) {
    const bool has_table_name = PACE_MATCHES(file->name, "*.[ct]sv", "*.[ct]sv.*", "*.jsonl",
                                             "*.jsonl.*", "*.ndjson", "*.parquet");
    file->is_result = file->named && (has_table_name || !pace_path_is_file(file->path) ||
                                      PACE_MATCHES(file->name, "*.xls", "*.xls?", "*.ods"));
    if (file->is_result)
        return PACE_OK;
    const pace_table_options options = {.may_be_ruled = true, .encoding = "ISO-8859-1"};
    PACE_AUTO(pace_table) table = NULL;
    pace_error why = {""};
    PACE_TRY(pace_only_memory(pace_table_open(&table, file->path, &options, &why), error));
    file->is_result = !table && has_table_name && !strstr(why.message, " has no rows");
    const pace_timings_options *const flags[] = {given, &(pace_timings_options){0}};
    for (size_t i = 0; table && i < PACE_COUNT(flags); i++) {
        pace_timing_layout layout = {0};
        const pace_status status = pace_timing_layout_find(&layout, table, flags[i], false, &why);
        file->is_result |= status == PACE_OK || layout.tool || layout.has_two_times;
        free(layout.columns);
        PACE_TRY(pace_only_memory(status, error));
    }
    return PACE_OK;
}

/* A table that was only found in a folder is read only if its header shows that it holds times. */
static pace_status read_table(pace_collection *collection, pace_import_file *file,
                              pace_error *error) {
    const char *path = file->path;
    const bool named = file->named;
    const int64_t first = collection->records.count;
    pace_table_options options = {.monitor = named ? collection->monitor : NULL,
                                  .may_be_ruled = true,
                                  .encoding = collection->timings->encoding};
    PACE_TRY(pace_decimal_mark_named(&options.decimal_mark, collection->timings->decimal, error));
    PACE_CLEANUP(free_reader) timing_reader reader = {collection, path, .spellings = json_object()};
    pace_status status = pace_table_open(&reader.table, path, &options, error);
    if (status == PACE_OK)
        status = pace_timing_layout_find(&reader.layout, reader.table, collection->timings, named,
                                         error);
    if (status != PACE_OK)
        PACE_TRY(judge_unread(file, collection->timings, error));
    PACE_TRY(status);
    if (reader.layout.tool == &pace_sacct_table)
        PACE_TRY(pace_sacct_open(&reader.sacct, reader.table, &reader.layout, error));
    if (reader.layout.tool == &pace_hyperfine_table && has_json_twin(collection, file))
        return PACE_OK;
    reader.source = pace_table_match(reader.table, "source");
    /* Beside a number of epochs, the samples may be those of one. */
    reader.samples = pace_table_match(reader.table, PACE_EPOCH_HEADERS) < 0
                         ? pace_table_match(reader.table, "samples")
                         : -1;
    if (reader.samples >= 0 && reader.layout.columns[reader.samples].role != PACE_WORKLOAD_PART)
        reader.samples = -1;
    PACE_TRY(read_rows(&reader, error));
    file->is_result = named;
    if (collection->records.count == first)
        return PACE_FAIL(
            error, PACE_ERROR_INPUT, "%s holds %s", reader.table->name,
            reader.estimates > 0
                ? "estimates, which are no measurements; give the folder of estimate --out"
                : "no times");
    if (!named && repeats_logs(collection, first))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s only sums up MLPerf logs that were read themselves", path);
    note_layout(&reader);
    note_doubts(&reader);
    return PACE_OK;
}

const pace_importer pace_timings_importer = {"table", .read = read_table};
