/* What to run: each command, with each choice of its swept values, alone and in a group. */
#ifndef PACE_MEASURE_AGENDA_H
#define PACE_MEASURE_AGENDA_H

#include <paceline/measure.h>

#include <jansson.h>

typedef struct pace_variant {
    const char *const *words; /* with their placeholders */
    json_t *values;           /* for those, as text */
    int jobs;                 /* a group comes right after its solo run */
    json_t *settings;         /* of its records, before their secrets are masked */
    char label[160];          /* "train batch=10 jobs=4" */
} pace_variant;

/* Starts as zeros. */
typedef struct pace_agenda {
    char workload[128];
    pace_variant *variants;
    int64_t count, capacity;
} pace_agenda;

/* Also refuses a program that cannot be run. Release the agenda also after a failure. */
pace_status pace_agenda_make(pace_agenda *agenda, const char *const *const *commands,
                             const pace_measure_options *options, pace_error *error);
void pace_agenda_release(pace_agenda *agenda);

/* The words to run, with {run} counting repeats from 1 and {job} copies from 0. Free them with
 * pace_words_free. NULL when memory runs out. */
char **pace_variant_words(const pace_variant *variant, int64_t run, int job);

#endif
