/* Adding nodes and events to a log that goes on. */
#ifndef PACE_DATA_EVENTS_GROW_H
#define PACE_DATA_EVENTS_GROW_H

#include "data/events/events.h"

/* The node of an id, which gets a new one without features if it is unknown. */
pace_status pace_events_add_node(pace_events *events, pace_id id, uint32_t *node,
                                 pace_error *error);

/* Makes room for `count` more events, so that appending them cannot fail. */
pace_status pace_events_reserve(pace_events *events, int64_t count, pace_error *error);

/* Appends an event of `later`, whose nodes are those of `events`. */
void pace_events_append(pace_events *events, const pace_events *later, int64_t index);

/* Rewrites the events of `later` in the nodes of `events`. Its unknown ids get new nodes with
 * `adds`, and otherwise become PACE_NO_NODE. */
pace_status pace_events_translate(pace_events *later, pace_events *events, bool adds,
                                  pace_error *error);

/* Appends all of `later`, which becomes the part that is split and trained on. */
pace_status pace_events_join(pace_events *events, pace_events *later, pace_error *error);

/* Gives nodes the features in the table at `path`, and its unknown ids new nodes. The first such
 * table is fitted and described in `node_schema`, and later ones are read alike. */
pace_status pace_events_add_node_table(pace_events *events, const char *path,
                                       const pace_events_options *options,
                                       const pace_monitor *monitor, pace_error *error);

#endif
