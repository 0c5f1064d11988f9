/* Fits the features on the training events and encodes every row in place. The passes go along
 * the rows, since going down each column would read the whole matrix once a column. */
#include "base/memory.h"
#include "base/monitor.h"
#include "data/events/reader.h"

#include <math.h>
#include <stdlib.h>

static const double heavy_kurtosis = 12; /* a normal distribution has 3, an exponential one 9 */
static const double most_deviations = 16;
enum { ROWS_FOR_A_GAPPED_ROW_ID = 100 };

/* Of one raw column's training values that are not blank. */
typedef struct moments {
    int64_t count;
    double shift; /* the first value, which the sums are taken from to keep their digits */
    double sums[4];
} moments;

static void measure(const pace_event_reader *reader, moments *all) {
    const int64_t width = reader->raw_width;
    memset(all, 0, (size_t)width * sizeof *all);
    const float *raw = reader->events->features;
    for (int64_t row = 0; row < reader->events->train_end; row++, raw += width) {
        for (int64_t i = 0; i < width; i++) {
            if (isnan(raw[i]))
                continue;
            if (all[i].count++ == 0)
                all[i].shift = raw[i];
            const double x = raw[i] - all[i].shift;
            all[i].sums[0] += x;
            all[i].sums[1] += x * x;
            all[i].sums[2] += x * x * x;
            all[i].sums[3] += x * x * (x * x);
        }
    }
}

static double moment(const moments *column, int power) {
    return column->count ? column->sums[power - 1] / (double)column->count : 0;
}

static double variance(const moments *column) {
    return fmax(moment(column, 2) - moment(column, 1) * moment(column, 1), 0);
}

static bool has_heavy_tails(const moments *column) {
    const double mean = moment(column, 1);
    const double fourth = moment(column, 4) - 4 * mean * moment(column, 3) +
                          6 * mean * mean * moment(column, 2) - 3 * mean * mean * mean * mean;
    return fourth > heavy_kurtosis * variance(column) * variance(column);
}

static float raw_at(const pace_event_reader *reader, int64_t row, int64_t index) {
    return reader->events->features[row * reader->raw_width + index];
}

static bool holds_only_zero_and_one(const pace_event_reader *reader, int64_t index) {
    for (int64_t row = 0; row < reader->events->count; row++) {
        const double value = raw_at(reader, row, index) + reader->features[index].offset;
        if (value != 0 && value != 1 && !isnan(value))
            return false;
    }
    return true;
}

static bool holds_only_yes_and_no(const pace_feature *feature) {
    for (int64_t i = 0; i < feature->values.count; i++) {
        const pace_cell value = pace_interner_text(&feature->values, i);
        if (!pace_cell_is_one_of(value, "0 1 true false yes no y n") &&
            !pace_cell_is_missing(value))
            return false;
    }
    return true;
}

static bool is_row_id(const pace_feature *feature, int64_t rows) {
    return feature->counts_up && (rows >= ROWS_FOR_A_GAPPED_ROW_ID ||
                                  feature->previous - feature->first == (double)(rows - 1));
}

/* The role of a column that nobody asked for, by all its rows. */
static pace_role judge(const pace_event_reader *reader, int64_t index, const moments *trained) {
    const pace_feature *feature = &reader->features[index];
    const bool is_number = feature->role == PACE_ROLE_NUMBER;
    if (feature->role == PACE_ROLE_OPEN || (!is_number && feature->values.count == 0))
        return PACE_ROLE_EMPTY;
    if (!reader->is_node_table && !reader->options.label && /* such a column may be the label */
        (is_number ? holds_only_zero_and_one(reader, index) : holds_only_yes_and_no(feature)))
        return PACE_ROLE_BINARY;
    if (is_number && is_row_id(feature, reader->events->count) &&
        !(reader->is_node_table && pace_header_names_amount(reader->table->names[feature->column])))
        return PACE_ROLE_ROW_ID;
    const bool is_partly_blank = trained->count > 0 && trained->count < reader->events->train_end;
    return trained->sums[1] > 0 || is_partly_blank ? feature->role : PACE_ROLE_CONSTANT;
}

/* The commoner value comes first; of equals the earlier in byte order, whatever the rows' order. */
static bool ranks_before(const pace_feature *feature, const int64_t *counts, int64_t a, int64_t b) {
    if (counts[a] != counts[b])
        return counts[a] > counts[b];
    const pace_cell first = pace_interner_text(&feature->values, a);
    const pace_cell second = pace_interner_text(&feature->values, b);
    const int order =
        memcmp(first.text, second.text, (size_t)pace_min(first.length, second.length));
    return order ? order < 0 : first.length < second.length;
}

/* Gives the commonest values a place each, and returns how many training rows they cover. */
static int64_t keep_commonest(pace_feature *feature, const int64_t *counts) {
    const int64_t fewest = feature->is_asked_for ? 1 : 2; /* one example teaches nothing */
    int64_t covered = 0;
    memset(feature->places, -1, (size_t)feature->values.count);
    for (; feature->width < PACE_MAX_CATEGORIES; feature->width++) {
        int64_t best = -1;
        for (int64_t i = 0; i < feature->values.count; i++)
            if (feature->places[i] < 0 && counts[i] >= fewest &&
                (best < 0 || ranks_before(feature, counts, i, best)))
                best = i;
        if (best < 0)
            break;
        feature->places[best] = (int8_t)feature->width;
        feature->kept[feature->width] = (uint32_t)best;
        covered += counts[best];
    }
    return covered;
}

static pace_status fit_category(pace_event_reader *reader, int64_t index, int64_t present,
                                pace_error *error) {
    pace_feature *feature = &reader->features[index];
    PACE_AUTO_FREE int64_t *counts =
        pace_allocate(feature->values.count, sizeof *counts, "categories", error);
    feature->places = pace_allocate(feature->values.count, 1, "categories", error);
    if (!counts || !feature->places)
        return PACE_ERROR_MEMORY;
    for (int64_t row = 0; row < reader->events->train_end; row++) {
        const float value = raw_at(reader, row, index);
        if (value >= 0)
            feature->trained_values += counts[(int64_t)value]++ == 0;
    }
    if (keep_commonest(feature, counts) * 10 < present && !feature->is_asked_for)
        feature->role = PACE_ROLE_FREE_TEXT;
    return PACE_OK;
}

/* 1, or for small numbers a power of two near their usual size, below which a log does nothing. */
static double choose_log_unit(const pace_event_reader *reader, int64_t index) {
    enum { SAMPLES = 4096 };
    const int64_t rows = reader->events->train_end;
    double exponents = 0, count = 0;
    for (int64_t row = 0; row < rows; row += pace_ceil_div(rows, SAMPLES)) {
        const float value = raw_at(reader, row, index);
        if (value != 0 && !isnan(value)) {
            exponents += ilogbf(value);
            count++;
        }
    }
    return exponents < 0 ? ldexp(1, (int)round(exponents / count)) : 1;
}

static void take_row_logs(const pace_feature *features, int64_t count, float *raw) {
    for (int64_t i = 0; i < count; i++)
        if (features[i].log_unit > 0)
            raw[i] = copysignf((float)log(1 + fabsf(raw[i]) / features[i].log_unit), raw[i]);
}

static void take_logs(pace_event_reader *reader) {
    for (int64_t row = 0; row < reader->events->count; row++)
        take_row_logs(reader->features, reader->raw_width,
                      reader->events->features + row * reader->raw_width);
}

static pace_status fit(pace_event_reader *reader, pace_error *error) {
    PACE_AUTO_FREE moments *trained =
        pace_allocate(reader->raw_width, sizeof *trained, "the features", error);
    if (!trained)
        return PACE_ERROR_MEMORY;
    measure(reader, trained);
    bool needs_logs = false;
    for (int64_t i = 0; i < reader->raw_width; i++) {
        pace_feature *feature = &reader->features[i];
        if (!feature->is_asked_for)
            feature->role = judge(reader, i, &trained[i]);
        else if (feature->role == PACE_ROLE_OPEN)
            feature->role = PACE_ROLE_NUMBER;
        if (feature->role == PACE_ROLE_CATEGORY)
            PACE_TRY(fit_category(reader, i, trained[i].count, error));
        if (feature->role == PACE_ROLE_NUMBER && has_heavy_tails(&trained[i]))
            feature->log_unit = choose_log_unit(reader, i);
        needs_logs |= feature->log_unit > 0;
    }
    if (needs_logs) {
        take_logs(reader);
        measure(reader, trained);
    }
    for (int64_t i = 0; i < reader->raw_width; i++) {
        pace_feature *feature = &reader->features[i];
        const bool is_used = feature->role < PACE_ROLE_LABEL;
        feature->mean = trained[i].shift + moment(&trained[i], 1);
        feature->scale = variance(&trained[i]) > 0 ? 1 / sqrt(variance(&trained[i])) : 0;
        feature->flags_blanks = is_used && trained[i].count < reader->events->train_end;
        feature->width += (feature->role == PACE_ROLE_NUMBER) + feature->flags_blanks;
        feature->width *= is_used;
        if (feature->role == PACE_ROLE_CATEGORY)
            pace_category_place_others(feature);
        reader->events->feature_count += feature->width;
        reader->roles.columns[feature->column].role = feature->role;
    }
    return PACE_OK;
}

static void encode_row(const pace_feature *features, int64_t count, const float *raw, float *out) {
    for (const pace_feature *feature = features; feature < features + count; feature++) {
        const int64_t i = feature - features;
        if (feature->role == PACE_ROLE_NUMBER) {
            double value = (raw[i] - feature->mean) * feature->scale;
            if (!(fabs(value) <= most_deviations))
                value = isnan(value) ? 0 : copysign(most_deviations, value);
            out[0] = (float)value;
            if (feature->flags_blanks)
                out[1] = isnan(raw[i]) ? 1.0F : 0.0F;
        } else if (feature->role == PACE_ROLE_CATEGORY) {
            memset(out, 0, (size_t)feature->width * sizeof *out);
            const int64_t place = raw[i] >= 0  ? feature->places[(int64_t)raw[i]]
                                  : raw[i] < 0 ? -1
                                               : feature->blank_place;
            if (place >= 0)
                out[place] = 1;
        }
        out += feature->width;
    }
}

void pace_features_encode_row(const pace_feature *features, int64_t count, float *raw, float *out) {
    take_row_logs(features, count, raw);
    encode_row(features, count, raw, out);
}

/* Rows that grow are encoded from the last, so that none overwrites one that is still raw. */
static pace_status encode(pace_event_reader *reader, pace_error *error) {
    PACE_AUTO_FREE float *raw =
        pace_allocate(reader->raw_width, sizeof *raw, "the features", error);
    if (!raw)
        return PACE_ERROR_MEMORY;
    pace_events *events = reader->events;
    const int64_t width = events->feature_count;
    PACE_TRY(PACE_STORE_RESERVE(events->features, pace_times(events->count, width),
                                pace_events_room(events, "the features"), error));
    for (int64_t step = 0; step < events->count && width > 0; step++) {
        const int64_t row = width > reader->raw_width ? events->count - 1 - step : step;
        memcpy(raw, events->features + row * reader->raw_width,
               (size_t)reader->raw_width * sizeof *raw);
        encode_row(reader->features, reader->raw_width, raw, events->features + row * width);
    }
    pace_store_trim(events->features, events->count * width * (int64_t)sizeof(float));
    if (width == 0) {
        pace_store_free(events->features);
        events->features = NULL;
    }
    return PACE_OK;
}

/* A later file that spells its categories otherwise would get other scores without a word. */
static void note_unknown_categories(const pace_event_reader *reader) {
    for (int64_t i = 0; i < reader->raw_width; i++) {
        const pace_feature *feature = &reader->features[i];
        if (feature->role != PACE_ROLE_CATEGORY)
            continue;
        int64_t unknown = 0;
        for (int64_t row = 0; row < reader->events->count; row++)
            unknown += raw_at(reader, row, i) < 0;
        if (unknown > 0)
            pace_note(reader->monitor, "column %s: %s of %s rows hold none of the run's categories",
                      pace_column_name(reader->table, feature->column).text,
                      pace_format_integer(unknown).text,
                      pace_format_integer(reader->events->count).text);
    }
}

pace_status pace_features_encode(pace_event_reader *reader, pace_error *error) {
    if (reader->raw_width == 0)
        return PACE_OK;
    if (reader->schema) {
        note_unknown_categories(reader);
        take_logs(reader);
    } else {
        PACE_TRY(fit(reader, error));
    }
    return encode(reader, error);
}
