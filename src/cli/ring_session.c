#include "ring_session.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* By the launcher's variables, for when there is no ring to ask. */
static bool is_first_rank(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    rank = rank ? rank : getenv("PMIX_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

/* A file that cannot be saved is refused before the probe. The other ranks are waiting by then, and
 * not every launcher ends them, so this one joins with an option that makes the opening fail. */
static pace_status open_ring(ring_session *session) {
    const pace_ring_library *library = &session->library;
    const pace_status status =
        session->save && is_first_rank()
            ? library->export(NULL, session->save, session->overwrite, &session->error)
            : PACE_OK;
    if (status == PACE_OK)
        return library->open(&session->ring, &session->options, &session->error);
    session->options.deadline = -1;
    library->open(&session->ring, &session->options, NULL);
    return status;
}

int run_ring_session(ring_session *session, pace_status (*work)(ring_session *, const void *),
                     const void *request) {
    if (pace_ring_library_load(&session->library, &session->error) != PACE_OK) {
        complain("%s", session->error.message);
        return EXIT_FAILED;
    }
    session->options.monitor = console_open(session->quiet);
    signal(SIGINT, SIG_DFL); /* there is nothing to save */
    signal(SIGTERM, SIG_DFL);
    session->options.size = sizeof session->options;
    session->options.measure = true;
    session->options.no_thread = true; /* threads would slow MPI's own small calls */
    pace_status status = open_ring(session);
    session->prints =
        status == PACE_OK ? session->library.rank(session->ring) == 0 : is_first_rank();
    if (status == PACE_OK)
        status = work(session, request);
    fflush(stdout);
    /* The launcher kills all ranks once one fails, so only the rank that prints does. After a stall
     * every rank fails, since that one may be the stalled one. */
    const bool speaks = session->prints || status == PACE_ERROR_STALLED;
    const int exit_status = console_finish(speaks ? status : PACE_OK, &session->error);
    session->library.close(session->ring);
    return exit_status;
}

pace_status print_ring(ring_session *session, pace_ring_view view) {
    char *text = NULL;
    const pace_status status =
        session->prints ? session->library.describe(&text, session->ring, view, &session->error)
                        : PACE_OK;
    fputs(text ? text : "", stdout);
    pace_text_free(text);
    return status;
}
