/* A Python process that runs the twins: `python -m paceline.twins`. It answers each line of JSON
 * with another, as python/paceline/twins/_worker.py describes. */
#ifndef PACE_SUITE_WORKER_H
#define PACE_SUITE_WORKER_H

#include "meter/child.h"

#include <jansson.h>

typedef struct pace_worker {
    const char *python;
    int copy; /* under --jobs, from 0 */
    pace_child child;
    int socket;     /* its standard input and output */
    int complaints; /* a file in memory with its standard error */
    json_t *facts;  /* its first answer: "device", "chip", "id", "framework" */
} pace_worker;

/* `python` and `copy` are set. Copies take turns among the devices, unless `device` numbers one.
 * End the worker also after a failure. */
pace_status pace_worker_start(pace_worker *worker, const char *device, const pace_monitor *monitor,
                              pace_error *error);

/* Takes over `request`, which is NULL if memory ran out. The caller frees `*answer`. A worker that
 * gave none, as after an interruption, has ended. */
pace_status pace_worker_ask(pace_worker *worker, json_t *request, json_t **answer,
                            const pace_monitor *monitor, pace_error *error);

static inline bool pace_worker_is_running(const pace_worker *worker) {
    return worker->child.supervisor > 0;
}

/* Safe on zeros. It can be started again. */
void pace_worker_end(pace_worker *worker);

#endif
