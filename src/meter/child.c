#include "meter/child.h"

#include "base/file.h"
#include "base/monitor.h"
#include "base/places.h"
#include "meter/supervisor.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* 0, or the errno that running it would give. */
static int exec_errno(const char *path) {
    struct stat found;
    if (stat(path, &found) != 0)
        return errno;
    return S_ISDIR(found.st_mode) ? EISDIR : access(path, X_OK) == 0 ? 0 : errno;
}

pace_status pace_child_check(const char *program, pace_error *error) {
    if (strchr(program, '/')) {
        const int failure = exec_errno(program);
        return failure ? PACE_FAIL(error, PACE_ERROR_INPUT, "cannot run %s: %s", program,
                                   strerror(failure))
                       : PACE_OK;
    }
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        const int length = (int)strcspn(at, ":");
        pace_path path;
        if (pace_path_format(&path, NULL, "%.*s%s%s", length, at, length ? "/" : "", program) ==
                PACE_OK &&
            exec_errno(path.text) == 0)
            return PACE_OK;
        if (!*(at += length))
            break;
    }
    const char *hint = strchr(program, ' ')   ? "; give its words apart, or put sh -c before it"
                       : strchr(program, '=') ? "; put env before it to set a variable"
                       : pace_path_exists(program) ? "; put ./ or its interpreter before it"
                                                   : "";
    return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot run \"%s\": it is not in $PATH%s", program,
                     hint);
}

static void end_pause(pace_child *child, double time) {
    if (child->paused_at > 0)
        child->paused_seconds += time - child->paused_at;
    child->paused_at = 0;
}

static void apply_event(pace_child *child, const pace_child_event *event) {
    switch (event->kind) {
    case PACE_CHILD_STARTED:
        child->started = event->time;
        break;
    case PACE_CHILD_CANNOT_RUN:
        child->failure = event->value;
        break;
    case PACE_CHILD_PAUSED:
        end_pause(child, event->time);
        child->paused_at = event->time;
        break;
    case PACE_CHILD_CONTINUED:
        end_pause(child, event->time);
        break;
    case PACE_CHILD_ENDED:
        end_pause(child, event->time);
        child->ended_at = event->time;
        child->wait_status = event->value;
        break;
    case PACE_CHILD_DONE:
        child->usage = event->usage;
        child->done = true;
        break;
    }
}

/* Returns false when there are no more events. */
static bool receive(pace_child *child, int flags) {
    pace_child_event event;
    const ssize_t size = recv(child->socket, &event, sizeof event, flags);
    if (size < 0 && errno == EAGAIN)
        return false;
    /* A request that the supervisor never read shows as a reset, before its last events. */
    if (size < 0 && (errno == EINTR || errno == ECONNRESET))
        return true;
    if (size == sizeof event) {
        apply_event(child, &event);
        return true;
    }
    /* The supervisor was killed, and the kernel has killed the command with it. */
    if (child->ended_at == 0)
        apply_event(child, &(pace_child_event){PACE_CHILD_ENDED, SIGKILL, pace_clock()});
    apply_event(child,
                &(pace_child_event){PACE_CHILD_DONE, .usage = {NAN, NAN, .survivors = true}});
    return false;
}

static pace_status cannot_start(const pace_child_setup *setup, int failure, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot start %s: %s", setup->words[0],
                     strerror(failure));
}

pace_status pace_child_start(pace_child *child, const pace_child_setup *setup, pace_error *error) {
    *child = (pace_child){0};
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return cannot_start(setup, errno, error);
    pace_supervision supervision = {.setup = setup, .socket = sockets[1]};
    supervision.sets_processors = pace_find_all_places(&supervision.processors);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &supervision.mask);
    const pid_t supervisor = fork();
    if (supervisor == 0)
        pace_supervise(&supervision);
    const int failure = errno;
    pthread_sigmask(SIG_SETMASK, &supervision.mask, NULL);
    close(sockets[1]);
    if (supervisor < 0) {
        close(sockets[0]);
        return cannot_start(setup, failure, error);
    }
    child->supervisor = supervisor;
    child->socket = sockets[0];
    while (child->started == 0 && !child->done)
        receive(child, 0);
    return child->started > 0
               ? PACE_OK
               : cannot_start(setup, child->failure ? child->failure : ECHILD, error);
}

void pace_child_update(pace_child *child) {
    while (!child->done && receive(child, MSG_DONTWAIT))
        ;
}

double pace_child_seconds(const pace_child *child) {
    const double until = child->ended_at > 0    ? child->ended_at
                         : child->paused_at > 0 ? child->paused_at
                                                : pace_clock();
    return until - child->started - child->paused_seconds;
}

void pace_child_signal(const pace_child *child, int number, bool ends, bool group_has_it) {
    const pace_signal_request request = {number, ends, group_has_it};
    if (!child->done)
        send(child->socket, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void pace_child_release(pace_child *child) {
    if (child->supervisor <= 0)
        return;
    shutdown(child->socket, SHUT_RDWR); /* which a fork of ours that holds it cannot delay */
    close(child->socket);
    while (waitpid(child->supervisor, NULL, 0) < 0 && errno == EINTR)
        ;
    child->supervisor = 0;
}
