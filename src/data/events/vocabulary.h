/* What a column's header suggests about it. Letter case and the joining of words do not count. */
#ifndef PACE_DATA_EVENTS_VOCABULARY_H
#define PACE_DATA_EVENTS_VOCABULARY_H

#include "io/table/date.h"

typedef enum pace_hint {
    PACE_HINT_NONE,
    PACE_HINT_SOURCE,      /* src, from, sender */
    PACE_HINT_DESTINATION, /* dst, to, receiver */
    PACE_HINT_USER,        /* a kind of node that acts, */
    PACE_HINT_ITEM,        /* and a kind that is acted on */
    PACE_HINT_TIME,        /* the time: timestamp, date */
    PACE_HINT_SOME_TIME,   /* a time, perhaps of something else: signup_date, paid_at */
    PACE_HINT_LABEL,
    PACE_HINT_ROW_ID,
    PACE_HINT_CODE,     /* numbers here are names: branch_id, zip */
    PACE_HINT_QUANTITY, /* amount, rating */
} pace_hint;

pace_hint pace_hint_of(pace_cell header);

/* Whether it heads nodes of any kind: id, node, account. */
bool pace_header_names_nodes(pace_cell header);

/* The unit that ends a header such as "time (ms)"; NULL if there is none. */
const pace_time_unit *pace_header_unit(pace_cell header);

/* Whether two headers are alike but for their units of time: "paid (s)", "paid_ms" and "paid". */
bool pace_headers_share_time(pace_cell a, pace_cell b);

/* The same for any unit in brackets too. */
bool pace_headers_share_quantity(pace_cell a, pace_cell b);

/* Whether the letter case of two headers that are otherwise alike makes their units differ, as in
 * "power (mW)" and "power (MW)", or Mb and MB. */
bool pace_headers_differ_in_scale(pace_cell a, pace_cell b);

#endif
