#include "suite/worker.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "io/json.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOW_TO_INSTALL \
    "run pip install '.[twins]' in Paceline's source, or name another Python with --python"

enum { PROTOCOL = 1, LONGEST_ANSWER = 4096, POLL_MILLISECONDS = 200, LAST_WORDS = 400 };

static void hang_up(pace_worker *worker) {
    if (!pace_worker_is_running(worker))
        return;
    pace_child_signal(&worker->child, SIGKILL, true, false); /* it has nothing to save */
    pace_child_release(&worker->child);
    close(worker->socket);
    close(worker->complaints);
}

void pace_worker_end(pace_worker *worker) {
    hang_up(worker);
    json_decref(worker->facts);
    worker->facts = NULL;
}

static const char *last_complaint(const pace_worker *worker, char text[LAST_WORDS + 1]) {
    const off_t size = lseek(worker->complaints, 0, SEEK_END);
    ssize_t length = pread(worker->complaints, text, LAST_WORDS, pace_max(size - LAST_WORDS, 0));
    while (length > 0 && text[length - 1] == '\n')
        length--;
    text[pace_max(length, 0)] = '\0';
    const char *line = strrchr(text, '\n');
    return line ? line + 1 : text;
}

static pace_status explain_end(pace_worker *worker, pace_error *error) {
    for (int i = 0; i < 5 && worker->child.ended_at == 0; i++) {
        poll(&(struct pollfd){worker->child.socket, POLLIN}, 1, POLL_MILLISECONDS);
        pace_child_update(&worker->child);
    }
    char text[LAST_WORDS + 1];
    const char *complaint = last_complaint(worker, text);
    const int status = worker->child.wait_status;
    if (!worker->facts && strstr(complaint, "No module named"))
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "--engine torch needs the paceline package, which %s lacks (%s); " HOW_TO_INSTALL,
            worker->python, strstr(complaint, "No module named"));
    if (WIFSIGNALED(status))
        return PACE_FAIL(error, PACE_ERROR_COMMAND, "%s was ended by signal %d%s", worker->python,
                         WTERMSIG(status),
                         WTERMSIG(status) == SIGKILL ? ", perhaps for want of memory" : "");
    return PACE_FAIL(error, PACE_ERROR_COMMAND, "%s ended with status %d, and gave no answer%s%s",
                     worker->python, WEXITSTATUS(status), *complaint ? ": " : "", complaint);
}

static pace_status send_line(pace_worker *worker, const char *text, pace_error *error) {
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t sent = send(worker->socket, text, left, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return explain_end(worker, error);
        text += pace_max(sent, 0);
        left -= (size_t)pace_max(sent, 0);
    }
    return send(worker->socket, "\n", 1, MSG_NOSIGNAL) == 1 ? PACE_OK : explain_end(worker, error);
}

/* What Python's start-up may have printed comes before the first answer, and is passed over. */
static pace_status receive_line(pace_worker *worker, char line[LONGEST_ANSWER],
                                const pace_monitor *monitor, pace_error *error) {
    /* Once it has started, the lane's own progress stands. */
    const pace_progress waiting = {worker->facts ? NULL : "starting PyTorch", "bytes", .loss = NAN};
    for (size_t used = 0;;) {
        if (poll(&(struct pollfd){worker->socket, POLLIN}, 1, POLL_MILLISECONDS) <= 0) {
            PACE_TRY(pace_report_progress(monitor, waiting, error));
            continue;
        }
        const ssize_t count = recv(worker->socket, line + used, LONGEST_ANSWER - 1 - used, 0);
        if (count <= 0 && !(count < 0 && errno == EINTR))
            return explain_end(worker, error);
        used += (size_t)pace_max(count, 0);
        line[used] = '\0';
        for (const char *end; (end = memchr(line, '\n', used));) {
            if (*line == '{')
                return PACE_OK;
            used -= (size_t)(end + 1 - line);
            memmove(line, end + 1, used + 1);
        }
        used %= LONGEST_ANSWER - 1;
    }
}

static pace_status read_answer(json_t **answer, const pace_worker *worker, const char *line,
                               pace_error *error) {
    PACE_TRY(pace_json_load(answer, pace_cell_of(line), JSON_DISABLE_EOF_CHECK, NULL, error));
    if (!*answer)
        return PACE_FAIL(error, PACE_ERROR_COMMAND, "cannot read the answer of %s: %.100s",
                         worker->python, line);
    const char *message = pace_json_text_at(*answer, "error");
    const char *cause = pace_json_text_at(*answer, "cause");
    if (!message || !cause)
        return PACE_OK;
    if (strcmp(cause, "import") == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s cannot import a package (%s); " HOW_TO_INSTALL, worker->python,
                         message);
    return PACE_FAIL(error,
                     strcmp(cause, "usage") == 0    ? PACE_ERROR_USAGE
                     : strcmp(cause, "memory") == 0 ? PACE_ERROR_MEMORY
                                                    : PACE_ERROR_COMMAND,
                     "%s", message);
}

pace_status pace_worker_ask(pace_worker *worker, json_t *request, json_t **answer,
                            const pace_monitor *monitor, pace_error *error) {
    char *text = request ? pace_json_dump(request, JSON_COMPACT) : NULL, line[LONGEST_ANSWER];
    json_decref(request);
    *answer = NULL;
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    pace_status status = pace_worker_is_running(worker)
                             ? send_line(worker, text, error)
                             : PACE_FAIL(error, PACE_ERROR_COMMAND, "%s has ended", worker->python);
    free(text);
    status = status ? status : receive_line(worker, line, monitor, error);
    if (status == PACE_OK)
        return read_answer(answer, worker, line, error);
    hang_up(worker);
    return status;
}

static pace_status launch(pace_worker *worker, pace_error *error) {
    char *words[] = {(char *)worker->python, "-m", "paceline.twins", NULL};
    int sockets[2] = {-1, -1};
    const int complaints = memfd_create("complaints", MFD_CLOEXEC);
    pace_status status = PACE_OK;
    if (complaints < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        status =
            PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot start %s: %s", *words, strerror(errno));
    const pace_child_setup setup = {words, environ, {sockets[1], sockets[1], complaints}, 1};
    status = status ? status : pace_child_start(&worker->child, &setup, error);
    worker->socket = sockets[0];
    worker->complaints = complaints;
    if (sockets[1] >= 0)
        close(sockets[1]);
    if (sockets[0] >= 0 && !pace_worker_is_running(worker))
        close(sockets[0]);
    if (complaints >= 0 && !pace_worker_is_running(worker))
        close(complaints);
    return status;
}

pace_status pace_worker_start(pace_worker *worker, const char *device, const pace_monitor *monitor,
                              pace_error *error) {
    pace_error missing;
    if (pace_child_check(worker->python, &missing) != PACE_OK)
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "--engine torch needs Python, which --python or $PACELINE_PYTHON names; %s",
            missing.message);
    PACE_TRY(launch(worker, error));
    json_t *facts = NULL,
           *request = json_pack("{ss si so si}", "do", "start", "protocol", PROTOCOL, "device",
                                pace_json_text(device), "copy", worker->copy);
    pace_status status = pace_worker_ask(worker, request, &facts, monitor, error);
    worker->facts = facts;
    if (status == PACE_OK &&
        !(pace_json_text_at(facts, "chip") && pace_json_text_at(facts, "device")))
        return PACE_FAIL(error, PACE_ERROR_COMMAND, "%s named no device", worker->python);
    return status;
}
