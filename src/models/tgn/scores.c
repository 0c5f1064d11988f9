#include "models/tgn/scores.h"

#include "io/result/table.h"

#include <errno.h>
#include <string.h>

enum { SPLIT, ROW, SOURCE, DESTINATION, TIME, PROBABILITY, NEGATIVE, NEGATIVE_PROBABILITY, LABEL };

static const char *const names[] = {"split",    "row",
                                    "source",   "destination",
                                    "time",     "probability",
                                    "negative", "negative_probability",
                                    "label",    "label_probability"};

typedef struct scores_source {
    const pace_split_scores *scored;
    pace_clock_form clock;
} scores_source;

static pace_result_cell node_cell(const pace_events *events, uint32_t node) {
    return pace_result_text(pace_ids_at(&events->ids, node).text.text);
}

static pace_result_cell probability_cell(float logit) {
    return pace_result_fixed(pace_probability_of(logit), PACE_FLOAT_DECIMALS);
}

static pace_result_cell score_cell(const void *source, int64_t row, int64_t column,
                                   pace_result_buffer *buffer) {
    const scores_source *from = source;
    const pace_events *events = from->scored->events;
    const pace_link_scores *scores = &from->scored->scores[row];
    const int64_t i = from->scored->range.begin + row;
    switch (column) {
    case SPLIT:
        return pace_result_text(i < events->val_end ? "val" : "test");
    case ROW:
        return pace_result_fixed((double)pace_events_row(events, i) + 1, 0);
    case SOURCE:
        return node_cell(events, events->list[i].source);
    case DESTINATION:
        return node_cell(events, events->list[i].destination);
    case TIME:
        return pace_result_text(memcpy(buffer->text,
                                       pace_time_format(events->list[i].time, from->clock).text,
                                       sizeof(pace_time_text)));
    case PROBABILITY:
        return probability_cell(scores->logits[0]);
    case NEGATIVE:
        return node_cell(events, pace_negative(from->scored->negatives, i));
    case NEGATIVE_PROBABILITY:
        return probability_cell(scores->logits[1]);
    case LABEL:
        return pace_result_fixed(
            events->labels[i] == PACE_UNLABELLED ? NAN : (double)events->labels[i], 0);
    default:
        return probability_cell(scores->label_logit);
    }
}

void pace_scores_write(pace_writer *file, const pace_split_scores *scored, pace_clock_form clock) {
    const pace_result_table table = {
        .names = names,
        .column_count = scored->events->labels ? (int64_t)PACE_COUNT(names) : LABEL,
        .row_count = scored->range.end - scored->range.begin,
        .holds_ids = true,
        .compute = score_cell,
        .source = &(scores_source){scored, clock}};
    pace_result_write_csv(file->stream, &table);
    if (ferror(file->stream))
        file->failure = errno ? errno : EIO;
}
