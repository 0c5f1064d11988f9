/* Whether a label can be learnt honestly: both of its values occur in training, and no feature
 * alone gives it away. This looks at encoded events, so it holds for cached ones too. */
#ifndef PACE_DATA_EVENTS_LEAKS_H
#define PACE_DATA_EVENTS_LEAKS_H

#include "data/events/events.h"

/* Refuses the events of `request` if it cannot. The features of a table are trusted once
 * --features has named them. */
pace_status pace_labels_check(const pace_events *events, const pace_events_request *request,
                              pace_error *error);

#endif
