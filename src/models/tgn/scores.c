#include "models/tgn/scores.h"

#include "io/csv_text.h"

#include <errno.h>
#include <inttypes.h>

static void print_node(FILE *out, const pace_events *events, uint32_t node) {
    fputc(',', out);
    pace_csv_print_cell(out, pace_ids_at(&events->ids, node).text.text);
}

static void print_probability(FILE *out, float logit) {
    fputc(',', out);
    pace_print_decimals(out, pace_probability_of(logit));
}

void pace_scores_write(pace_writer *file, const pace_split_scores *scored, pace_clock_form clock) {
    const pace_events *events = scored->events;
    FILE *out = file->stream;
    fprintf(out, PACE_SCORES_HEADER "%s\n", events->labels ? ",label,label_probability" : "");
    for (int64_t i = scored->range.begin; i < scored->range.end && !ferror(out); i++) {
        const pace_link_scores *scores = &scored->scores[i - scored->range.begin];
        fprintf(out, "%s,%" PRId64, i < events->val_end ? "val" : "test",
                pace_events_row(events, i) + 1);
        print_node(out, events, events->list[i].source);
        print_node(out, events, events->list[i].destination);
        fputc(',', out);
        fputs(pace_time_format(events->list[i].time, clock).text, out);
        print_probability(out, scores->logits[0]);
        print_node(out, events, pace_negative(scored->negatives, i));
        print_probability(out, scores->logits[1]);
        if (events->labels) {
            fputs(events->labels[i] == PACE_UNLABELLED ? ","
                  : events->labels[i]                  ? ",1"
                                                       : ",0",
                  out);
            print_probability(out, scores->label_logit);
        }
        fputc('\n', out);
    }
    if (ferror(out))
        file->failure = errno ? errno : EIO;
}
