/* Whether a label can be learnt honestly: both of its values occur in training, and no feature
 * alone gives it away. This looks at encoded events, so it holds for cached ones too. */
#ifndef PACE_DATA_EVENTS_LEAKS_H
#define PACE_DATA_EVENTS_LEAKS_H

#include "data/events/events.h"

/* Refuses the events of `request` if it cannot. The features of a table are trusted once
 * --features has named them. */
pace_status pace_labels_check(const pace_events *events, const pace_events_request *request,
                              pace_error *error);

/* A column of the log or of the table of nodes, as the model gets it. */
typedef struct pace_encoded_column {
    bool is_of_nodes;
    bool is_category;
    bool flags_blanks;
    int64_t first, width; /* among the encoded values; a width of 0 for just having a node's row */
} pace_encoded_column;

/* The labelled training events, in the few figures that judging a column needs. */
enum { PACE_SCREENED = 256 };
typedef struct pace_label_stats {
    const pace_events *events;
    int64_t counts[2];      /* of each label */
    int64_t independent[2]; /* of those, the ones that do not just repeat their node's label */
    int64_t screened[2][PACE_SCREENED];
    int64_t screened_count; /* of each label, spread evenly over training */
} pace_label_stats;

/* `facts` must have its events and counts. */
pace_status pace_label_stats_complete(pace_label_stats *stats, pace_error *error);

/* Whether a rule on this column alone tells nearly every label, where luck could not have made it
 * so among `rivals` columns. */
pace_status pace_column_leaks_label(bool *leaks, const pace_label_stats *stats,
                                    pace_encoded_column column, int64_t rivals, pace_error *error);

#endif
