/* Looking things up in a schema: the record of how a run read its log, or its table of nodes. */
#ifndef PACE_DATA_EVENTS_SCHEMA_H
#define PACE_DATA_EVENTS_SCHEMA_H

#include "data/roles.h"

#include <jansson.h>

/* The first format kept categories as they were spelled, and no decimal marks or zones. Before
 * the third, "NA" and "1.23457E+11" were ids like any other. Before the fourth, binary columns
 * were left out even when --label named another. */
enum { PACE_SCHEMA_FORMAT = 4 };

/* With this, --features and --ignore can name any column of a table of nodes. */
#define PACE_NODE_PREFIX "node:"

/* The present format for NULL. */
int64_t pace_schema_format(const json_t *schema);
bool pace_schema_is_first(const json_t *schema);

/* The format whose rules hold for ids: under --as-written, those of the second. */
int64_t pace_schema_id_rules(const json_t *schema);

/* Columns count from 0. A name is empty where the column had none, and ends with NUL. */
int64_t pace_schema_width(const json_t *schema);
const json_t *pace_schema_column(const json_t *schema, int64_t index);
pace_role pace_schema_role(const json_t *schema, int64_t index);
pace_cell pace_schema_name(const json_t *schema, int64_t index);

/* The first column in a role, or with a name as flags give it; -1 if there is none. */
int64_t pace_schema_find_role(const json_t *schema, pace_role role);
int64_t pace_schema_find_name(const json_t *schema, pace_cell name);

/* The name of the first column in a role; empty if there is none. */
pace_cell pace_schema_header(const json_t *schema, pace_role role);

/* A column's decimal mark, or else that of the file's other columns; 0 if none showed one. */
char pace_schema_mark(const json_t *schema, int64_t index);

/* What a header in a table of nodes stands for, by the log's own headers or by the usual words:
 * PACE_HINT_SOURCE, PACE_HINT_DESTINATION, PACE_HINT_TIME, PACE_HINT_NODE or PACE_HINT_NONE. */
pace_hint pace_schema_hint(const json_t *schema, pace_cell header);

/* The unit that a later file's header gives its times. NULL if it gives none, or only the one that
 * the run's header gave and the run did not go by. */
const pace_time_unit *pace_schema_header_unit(const json_t *schema, pace_cell header);

/* The numbers of the columns that the model reads, as flags give them, for a run's record. `label`
 * and `nodes` may be NULL. NULL when memory runs out. */
json_t *pace_schema_columns_json(const json_t *log, const json_t *label, const json_t *nodes);

/* Whether two readings of one file gave the model the same columns, read in the same way. The
 * kinds of node may differ, since pace_flags_check guards those. So may a binary column that `a`
 * left out by the rules of an earlier format. */
bool pace_schemas_agree(const json_t *a, const json_t *b);

#endif
