/* A plain table of times as run records: one for each time in it. */
#include "runs/import/timings/layout.h"

#include "base/monitor.h"
#include "io/duration.h"
#include "runs/import/importer.h"
#include "runs/masking.h"
#include "runs/metric.h"

#include <stdlib.h>

#include <utf8proc.h>

static const char failure_words[] =
    "failed fail failure error oom dnf crashed crash timeout killed "
    "aborted interrupted diverged void cancelled canceled out_of_memory";
static const char success_words[] =
    "ok success succeeded finished done complete completed reached converged passed timed";

static const char sum_words[] = "total sum average avg mean median geomean";

typedef struct timing_reader {
    pace_collection *collection;
    const char *path;
    pace_table *table;
    pace_timing_layout layout;

    /* The current row. */
    double numbers[PACE_TIMING_ROLES];
    char parts[1024]; /* the suffix of its workload's name */
    json_t *settings; /* borrowed */
    bool falls_short; /* its score misses its target */
    int64_t unscored; /* the column in which that score is blank, or -1 */

    json_t *spellings; /* the first spelling of each name, by its case-folded form */
    int64_t blanks, sums, respelled;
    int64_t times, whole_minutes; /* all times, and those such as 19:32:00 */
} timing_reader;

static void free_reader(timing_reader *reader) {
    json_decref(reader->spellings);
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
    return PACE_OK;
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
        if (reader->layout.columns[i].role != PACE_WORKLOAD_PART || cell.length == 0)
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
    for (int64_t i = 0; i < table->column_count; i++) {
        if (reader->layout.columns[i].role != PACE_SETTING || pace_cell_is_missing(table->cells[i]))
            continue;
        const char *key = reader->layout.columns[i].slug.text;
        double number = NAN;
        json_t *value = pace_number_parse(table->cells[i], 0, &number)
                            ? pace_json_number(number)
                            : pace_json_cell(table->cells[i]);
        pace_json_set(&settings, strcmp(key, "batch_size") ? key : "batch", value);
    }
    return pace_settings_masked(settings);
}

/* Without a column for it, the workload is the file. */
static pace_cell name_for(const timing_reader *reader, pace_timing_role role, int64_t time) {
    if (reader->layout.first_of[role] >= 0)
        return cell_of(reader, role);
    if (reader->layout.wide)
        return reader->layout.columns[time].header.title;
    return pace_cell_of(pace_path_name(reader->table->name));
}

static pace_status add_run(timing_reader *reader, int64_t time, pace_run_status status,
                           double seconds, pace_error *error) {
    const double *numbers = reader->numbers;
    pace_record record = pace_record_new(PACE_KIND_TABLE, status);
    const pace_cell name = name_for(reader, PACE_WORKLOAD, time);
    const pace_cell system = name_for(reader, PACE_SYSTEM, time);
    char workload[2 * sizeof reader->parts];
    snprintf(workload, sizeof workload, "%.*s%s", (int)name.length, name.text, reader->parts);
    record.system.name = first_spelling(reader, &record, pace_record_cell(&record, system));
    record.workload.name = first_spelling(reader, &record, pace_record_text(&record, workload));
    record.settings = pace_record_hold(&record, json_incref(reader->settings));
    record.system.chip = pace_record_cell(&record, cell_of(reader, PACE_CHIP));
    record.system.chips = numbers[PACE_CHIPS];
    record.system.hosts = numbers[PACE_HOSTS];
    record.system.dollars_per_hour = numbers[PACE_PRICE];
    record.seconds.total = seconds;
    record.samples_per_second = numbers[PACE_THROUGHPUT];
    record.global_batch = numbers[PACE_GLOBAL_BATCH];
    record.joules = numbers[PACE_JOULES];
    record.dollars = numbers[PACE_PRICE] * seconds / 3600;
    return pace_collection_add(reader->collection, &record, reader->path, error);
}

static bool is_whole_minutes(pace_cell cell) {
    const char *colon = memchr(cell.text, ':', (size_t)cell.length);
    return colon && cell.text + cell.length - colon == 6 && memcmp(colon + 3, ":00", 3) == 0;
}

/* Finds the column that the row's `metric` names, or else a usual metric, or the only score. */
static pace_status find_score(int64_t *score, const timing_reader *reader, pace_cell metric,
                              pace_error *error) {
    const pace_table *table = reader->table;
    const pace_excerpt slug = pace_cell_slug(metric);
    *score = *slug.text ? pace_table_match(table, slug.text) : -1;
    if (*score >= 0 && reader->layout.columns[*score].role != PACE_TIME)
        return PACE_OK;
    *score = reader->layout.first_of[PACE_SCORE];
    for (int64_t i = *score + 1; !reader->layout.has_accuracy && i < table->column_count; i++)
        if (reader->layout.columns[i].role == PACE_SCORE)
            return PACE_BAD_CELL(table, reader->layout.target, error,
                                 "could be for %s or for %s; name one in a column \"metric\"",
                                 pace_column_name(table, *score).text,
                                 pace_column_name(table, i).text);
    return PACE_OK;
}

/* "93.5%" gives 93.5, and a cell that is not a number gives NaN. */
static pace_status read_score(double *score, bool *is_percent, pace_table *table, int64_t column,
                              pace_error *error) {
    *score = pace_timing_percentage(table->cells[column]);
    *is_percent = !isnan(*score);
    return pace_cell_is_number(table->cells[column])
               ? pace_table_number(table, column, score, error)
               : PACE_OK;
}

/* Compares the row's score with its target. Doubt is an error, unless the row has a status. */
static pace_status judge_score(timing_reader *reader, pace_error *error) {
    pace_table *table = reader->table;
    const pace_timing_layout *layout = &reader->layout;
    const pace_cell metric = layout->metric < 0 ? pace_cell_of("") : table->cells[layout->metric];
    const bool has_status = cell_of(reader, PACE_STATUS).length > 0;
    double score = NAN, target = NAN;
    bool score_is_percent = false, target_is_percent = false;
    int64_t column = -1;
    reader->falls_short = false;
    reader->unscored = -1;
    if (layout->target < 0 || !pace_timing_is_score(table->cells[layout->target]))
        return PACE_OK;
    const pace_status found = find_score(&column, reader, metric, error);
    if (found != PACE_OK || column < 0)
        return has_status ? PACE_OK : found;
    const pace_cell cell = table->cells[column];
    if (!pace_timing_is_score(cell)) {
        /* A run that diverged met no target. */
        reader->falls_short = !has_status && (pace_cell_is_one_of(cell, "nan inf infinity") ||
                                              pace_cell_has_word(cell, failure_words));
        reader->unscored = has_status ? -1 : column;
        return PACE_OK;
    }
    PACE_TRY(read_score(&target, &target_is_percent, table, layout->target, error));
    PACE_TRY(read_score(&score, &score_is_percent, table, column, error));
    /* Beside a percentage, a plain number up to 1 is a fraction. */
    if (score_is_percent && !target_is_percent && target <= 1)
        score /= 100;
    else if (target_is_percent && !score_is_percent && score <= 1)
        target /= 100;
    const pace_direction named = pace_metric_direction(metric);
    const pace_direction direction =
        metric.length > 0 && pace_timing_is_any_score(&layout->columns[column])
            ? named
            : pace_metric_direction(table->names[column]);
    if (direction == PACE_DIRECTION_AUTO && !has_status)
        return PACE_BAD_CELL(table, column, error,
                             "cannot be held against the target, as the metric's name does not "
                             "tell whether higher or lower is better; add a column \"status\" "
                             "with ok or missed");
    if (direction != PACE_DIRECTION_AUTO && (named == PACE_DIRECTION_AUTO || named == direction))
        reader->falls_short = direction == PACE_DIRECTION_FALLING ? score > target : score < target;
    return PACE_OK;
}

static pace_status read_status(pace_run_status *status, const timing_reader *reader, int64_t time,
                               pace_error *error) {
    const pace_excerpt slug = pace_cell_slug(cell_of(reader, PACE_STATUS));
    const pace_cell stated = pace_cell_of(slug.text);
    const bool good = !stated.length || pace_cell_is_one_of(stated, success_words);
    if (pace_cell_has_word(reader->table->cells[time], failure_words) ||
        (!good && pace_cell_is_one_of(stated, failure_words)))
        *status = PACE_RUN_FAILED;
    else if (good)
        *status = reader->falls_short ? PACE_RUN_MISSED : PACE_RUN_FINISHED;
    else if (pace_cell_is_one_of(stated, "missed not_reached not_converged did_not_converge"))
        *status = PACE_RUN_MISSED;
    else
        return PACE_BAD_CELL(reader->table, reader->layout.first_of[PACE_STATUS], error,
                             "is none of ok, missed and failed");
    return PACE_OK;
}

static pace_status read_time(timing_reader *reader, int64_t column, pace_error *error) {
    pace_table *table = reader->table;
    const pace_cell cell = table->cells[column], unit_name = cell_of(reader, PACE_UNIT);
    const double unit = unit_name.length ? pace_duration_unit(unit_name)
                                         : reader->layout.columns[column].header.unit;
    pace_run_status status = PACE_RUN_UNKNOWN;
    double seconds = NAN;
    PACE_TRY(read_status(&status, reader, column, error));
    if (unit == 0)
        return PACE_BAD_CELL(table, reader->layout.first_of[PACE_UNIT], error,
                             "is no unit of time");
    if (status == PACE_RUN_FINISHED) {
        PACE_TRY(pace_table_duration(table, column, unit, &seconds, error));
        reader->blanks += isnan(seconds) != 0;
        if (isnan(seconds))
            return PACE_OK;
        if (reader->unscored >= 0)
            return PACE_BAD_CELL(table, reader->unscored, error,
                                 "is no score to hold against the target; give one, or add a "
                                 "column \"status\" with ok or missed");
        if (!(seconds > 0 && seconds < 1e9))
            return PACE_BAD_CELL(table, column, error, "is not between zero and thirty years");
        reader->times++;
        reader->whole_minutes += is_whole_minutes(cell);
    }
    for (pace_timing_role role = PACE_WORKLOAD; role <= PACE_SYSTEM; role++)
        if (role != PACE_WORKLOAD_PART && name_for(reader, role, column).length == 0)
            return PACE_BAD_CELL(
                table, reader->layout.first_of[role] < 0 ? column : reader->layout.first_of[role],
                error, "is blank; every row needs its names");
    return add_run(reader, column, status, seconds, error);
}

static pace_status read_rows(timing_reader *reader, pace_error *error) {
    for (;;) {
        PACE_TRY(pace_table_next(reader->table, error));
        if (!reader->table->cells)
            return PACE_OK;
        if (pace_cell_is_one_of(cell_of(reader, PACE_WORKLOAD), sum_words) ||
            pace_cell_is_one_of(cell_of(reader, PACE_SYSTEM), sum_words)) {
            reader->sums++;
            continue;
        }
        PACE_TRY(read_numbers(reader, error));
        PACE_TRY(judge_score(reader, error));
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
        "left out", "workload",  "part of the workload",
        "system",   "time",      "setting",
        "chip",     "status",    "unit",
        "chips",    "hosts",     "price",
        "joules",   "samples/s", "global batch",
        "score"};
    const pace_table *table = reader->table;
    const pace_monitor *monitor = reader->collection->monitor;
    char line[1024] = "";
    for (int64_t i = 0, length = 0; i < table->column_count && length < (int64_t)sizeof line; i++) {
        const pace_timing_column *column = &reader->layout.columns[i];
        char unit[48] = "";
        if (column->role == PACE_TIME && column->header.unit != 1)
            snprintf(unit, sizeof unit, " in units of %g s", column->header.unit);
        length += snprintf(line + length, sizeof line - (size_t)length, "%s%s %s%s", i ? ", " : "",
                           roles[column->role], pace_column_name(table, i).text, unit);
    }
    pace_note(monitor, "%s: %s", table->name, line);
    if (reader->blanks > 0)
        pace_note(monitor, "%s: blank times, which count as no run: %s", table->name,
                  pace_format_integer(reader->blanks).text);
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

/* A table that was only found in a folder is read only if its header shows that it holds times. */
static pace_status read_table(pace_collection *collection, pace_import_file *file,
                              pace_error *error) {
    const char *path = file->path;
    const bool named = file->is_result = file->named;
    const int64_t first = collection->records.count;
    pace_table_options options = {.monitor = named ? collection->monitor : NULL};
    PACE_TRY(pace_decimal_mark_named(&options.decimal_mark, collection->timings->decimal, error));
    PACE_CLEANUP(free_reader) timing_reader reader = {collection, path, .spellings = json_object()};
    PACE_TRY(pace_table_open(&reader.table, path, &options, error));
    PACE_TRY(
        pace_timing_layout_find(&reader.layout, reader.table, collection->timings, named, error));
    const pace_status status = read_rows(&reader, error);
    file->is_result |= status != PACE_OK;
    PACE_TRY(status);
    if (collection->records.count == first)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s holds no times", reader.table->name);
    if (!named && repeats_logs(collection, first))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s only sums up MLPerf logs that were read themselves", path);
    note_layout(&reader);
    return PACE_OK;
}

const pace_importer pace_timings_importer = {"table", .read = read_table};
