#ifndef PACE_SUITE_SUMMARY_H
#define PACE_SUITE_SUMMARY_H

#include <jansson.h>

/* A result and the list of suites as text, for the caller to free; NULL when memory runs
 * out. */
char *pace_summarise_result(const json_t *result);
char *pace_summarise_suites(const json_t *list);

#endif
