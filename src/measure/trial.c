#include "measure/trial.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "measure/words.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Seconds between chores, and after which a second signal is no echo of the first. */
static const double chore_interval = 0.25, impatience = 1;

/* The share of a processor for following memory. */
static const double footprint_budget = 0.003;

/* Waking for each line of a chatty command would cost more than all else, so its output gathers:
 * for at most so many seconds, this share of the time so far, and about so many bytes. */
static const double longest_nap = 0.1, nap_share = 0.01, nap_bytes = 4096;

enum { ENERGY_POINTS = 64 };

/* When things are next due, on pace_clock. */
typedef struct schedule {
    double began, turned;
    double chores, energy;
    double read_at, nap_ends;
    bool explained; /* why an interruption takes its time */
} schedule;

static void stop_copy(pace_copy *copy, pace_stop why) {
    if (!copy->running || copy->stop)
        return;
    copy->stop = why;
    copy->stopped_at = pace_child_seconds(&copy->child);
}

/* `number` is negative if our process group got it. */
static void interrupt(pace_session *session, pace_trial *trial, int number, const char *cause) {
    const bool again = *session->interruption;
    if (again && pace_clock() < session->interrupted_at + impatience)
        return;
    if (!again) {
        snprintf(session->interruption, sizeof session->interruption, "%s", cause);
        session->interrupted_at = pace_clock();
    }
    for (int i = 0; trial && i < trial->count; i++) {
        stop_copy(&trial->copies[i], PACE_STOP_INTERRUPTED);
        pace_child_signal(&trial->copies[i].child, again ? SIGKILL : abs(number), true,
                          !again && number < 0);
    }
}

bool pace_session_heed(pace_session *session, pace_trial *trial) {
    const pace_measure_options *options = &session->request.options;
    void *context = options->monitor ? options->monitor->context : NULL;
    for (int given; options->next_signal && (given = options->next_signal(context));) {
        const int number = abs(given);
        const char *cause = number == SIGINT    ? "interrupted by SIGINT"
                            : number == SIGTERM ? "interrupted by SIGTERM"
                            : number == SIGHUP  ? "interrupted by SIGHUP"
                            : number == SIGQUIT ? "interrupted by SIGQUIT"
                                                : NULL;
        if (cause)
            interrupt(session, trial, given, cause);
        for (int i = 0; !cause && trial && i < trial->count; i++)
            pace_child_signal(&trial->copies[i].child, number, false, given < 0);
    }
    return *session->interruption;
}

/* Whether it matters when each line comes out. */
static bool times_lines(const pace_measure_options *options) {
    return options->metric || options->progress || options->has_target;
}

/* Ours, with Python told not to buffer where that would make a reading late: it does so when it
 * writes to a pipe, also one within the command. */
static char **environment_for(const pace_measure_options *options) {
    static char unbuffered[] = "PYTHONUNBUFFERED=1";
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 2, sizeof *environment);
    for (size_t i = 0; environment && i < count; i++)
        environment[i] = environ[i];
    if (environment && !getenv("PYTHONUNBUFFERED") && times_lines(options))
        environment[count] = unbuffered;
    return environment;
}

static pace_status start_copy(pace_trial *trial, pace_copy *copy, pace_error *error) {
    const pace_request *request = &trial->session->request;
    const pace_output output = request->options.output;
    char **environment = environment_for(&request->options);
    pace_child_setup setup = {copy->words, environment, {-1, -1, -1}, request->grace};
    pace_status status = copy->words && environment ? PACE_OK : PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK)
        status = pace_stdin_open(&setup.streams[0], &trial->session->input, error);
    for (int i = 0; i < 2 && status == PACE_OK; i++) {
        const int destination = output == PACE_OUTPUT_NONE     ? -1
                                : output == PACE_OUTPUT_STDERR ? STDERR_FILENO
                                                               : STDOUT_FILENO + i;
        /* A terminal costs more than a pipe, and makes programs draw in colour. */
        const bool terminal =
            !request->options.pipes && (times_lines(&request->options) || isatty(destination));
        status =
            pace_relay_open(&copy->relays[i], &setup.streams[1 + i], destination, terminal, error);
    }
    if (status == PACE_OK)
        status = pace_child_start(&copy->child, &setup, error);
    for (int i = 0; i < 3; i++)
        if (setup.streams[i] >= 0)
            close(setup.streams[i]);
    free(environment);
    PACE_TRY(status);
    copy->running = true;
    copy->watch.began = pace_unix_time() - pace_child_seconds(&copy->child);
    pace_footprint_follow(&copy->footprint, copy->child.supervisor);
    return pace_meter_follow(trial->meter, copy->child.supervisor, error);
}

/* Returns how many bytes came. */
static int64_t relay_output(pace_trial *trial, pace_copy *copy, double since_last_turn) {
    int64_t count = 0;
    bool held = false;
    for (int i = 0; i < 2; i++) {
        pace_relay *relay = &copy->relays[i];
        const bool full = pace_relay_is_full(relay);
        const pace_cell bytes = pace_relay_read(relay);
        /* A process out of our reach may hold the other end open for good. */
        if (copy->child.done && !full && (bytes.length == 0 || copy->child.usage.survivors))
            pace_relay_end(relay);
        pace_watch_feed(&copy->watch, i, bytes, pace_child_seconds(&copy->child));
        pace_relay_write(relay);
        if (relay->failure == EPIPE && !*trial->session->interruption)
            interrupt(trial->session, trial, SIGTERM, "interrupted: the output's reader has gone");
        count += bytes.length;
        held |= full;
    }
    copy->held_seconds += held && copy->running ? since_last_turn : 0;
    return count;
}

static bool has_output_left(const pace_relay *relay) {
    return relay->source >= 0 || !pace_relay_is_empty(relay);
}

/* A command that ends just after another rank's was stopped has ended because of that. */
static void stop_if_due(pace_trial *trial, pace_copy *copy, bool with_chores) {
    const pace_request *request = &trial->session->request;
    const pace_launch *launch = &trial->session->launch;
    const bool timed = isfinite(request->duration), ended = copy->child.ended_at > 0;
    if (!copy->running || copy->stop || !(timed || request->options.stop_at_target))
        return;
    const bool due = !ended && (timed ? pace_child_seconds(&copy->child) >= request->duration
                                      : !isnan(copy->watch.crossing.seconds));
    if (!due && !((with_chores || ended) && pace_launch_was_stopped(launch)))
        return;
    pace_launch_announce_stop(launch);
    stop_copy(copy, timed ? PACE_STOP_DURATION : PACE_STOP_TARGET);
    pace_child_signal(&copy->child, SIGTERM, true, false);
}

static void do_chores(pace_trial *trial) {
    pace_session *session = trial->session;
    const pace_measure_options *options = &session->request.options;
    pace_launch_beat(&session->launch);
    for (int i = 0; i < 2 * trial->count; i++)
        pace_relay_copy_size(&trial->copies[i / 2].relays[i % 2]);
    const double done = fmin(0x1p62, fmax(0, trial->copies[0].watch.done));
    const pace_progress progress = {"measuring", options->unit, (int64_t)done, options->total, NAN};
    if (pace_report_progress(options->monitor, progress, NULL) != PACE_OK &&
        !*session->interruption)
        interrupt(session, trial, SIGTERM, "interrupted by the caller");
}

static void follow_energy(pace_trial *trial, schedule *due, double now) {
    bool running = false, stopped = false;
    for (int i = 0; i < trial->count; i++) {
        running |= trial->copies[i].running;
        stopped |= trial->copies[i].stop != PACE_STOP_NONE;
    }
    if (trial->gpus || (running && now < due->energy))
        return;
    pace_meter_read(trial->meter, &trial->energy);
    if (!stopped && isfinite(trial->energy.joules))
        pace_series_add(&trial->joules, (pace_point){trial->energy.seconds, trial->energy.joules});
    due->energy = now + fmax(chore_interval, trial->session->request.duration / ENERGY_POINTS);
    if (!running)
        trial->gpus = pace_meter_gpus_json(trial->meter);
}

static void plan_nap(schedule *due, double now, int64_t bytes) {
    const double gap = now - due->read_at;
    const double nap = fmin(longest_nap, nap_share * (now - due->began));
    due->read_at = now;
    if (gap < 2 * nap)
        due->nap_ends = now + fmin(nap, gap * nap_bytes / (double)bytes);
}

/* Does whatever is due. False once all processes have ended, and all their output has gone on. */
static bool take_turn(pace_trial *trial, schedule *due) {
    const double now = pace_clock();
    const bool with_chores = now >= due->chores - chore_interval / 2; /* to save a waking */
    for (int i = 0; i < trial->count; i++)
        pace_child_update(&trial->copies[i].child);
    const bool interrupted = pace_session_heed(trial->session, trial);
    int64_t bytes = 0;
    bool working = false, relaying = false;
    for (pace_copy *copy = trial->copies; copy < trial->copies + trial->count; copy++) {
        bytes += relay_output(trial, copy, now - due->turned);
        stop_if_due(trial, copy, with_chores);
        copy->running = copy->child.ended_at == 0;
        if (copy->running && now >= copy->footprint.due)
            pace_footprint_look(&copy->footprint);
        working |= !copy->child.done;
        relaying |= has_output_left(&copy->relays[0]) || has_output_left(&copy->relays[1]);
    }
    follow_energy(trial, due, now);
    if (with_chores) {
        do_chores(trial);
        due->chores = now + chore_interval;
    }
    if (bytes > 0)
        plan_nap(due, now, bytes);
    due->turned = now;
    const bool patient = !interrupted || now < trial->session->interrupted_at + impatience;
    if (working && !patient && !due->explained) {
        const pace_request *request = &trial->session->request;
        pace_note(request->options.monitor,
                  "the command has %s to end (--grace); another signal kills it now",
                  pace_seconds_label(request->grace).text);
        due->explained = true;
    }
    return working || (relaying && patient);
}

static void wait_for_turn(const pace_trial *trial, const schedule *due) {
    struct pollfd files[5 * PACE_MOST_JOBS + 1];
    nfds_t count = 0;
    const double now = pace_clock();
    const bool napping = now < due->nap_ends;
    double until = fmin(due->chores, napping ? due->nap_ends : INFINITY);
    for (const pace_copy *copy = trial->copies; copy < trial->copies + trial->count; copy++) {
        if (!copy->child.done)
            files[count++] = (struct pollfd){copy->child.socket, POLLIN};
        if (copy->running)
            until = fmin(until, copy->footprint.due);
        if (copy->running && !copy->stop)
            until = fmin(until,
                         now + trial->session->request.duration - pace_child_seconds(&copy->child));
        for (const pace_relay *relay = copy->relays; relay < copy->relays + 2; relay++) {
            if (!napping && relay->source >= 0 && !pace_relay_is_full(relay))
                files[count++] = (struct pollfd){relay->source, POLLIN};
            if (!pace_relay_is_empty(relay))
                files[count++] = (struct pollfd){relay->destination, POLLOUT};
        }
    }
    if (pace_stdin_is_awaited(&trial->session->input))
        files[count++] = (struct pollfd){STDIN_FILENO, POLLIN};
    const double seconds = fmin(chore_interval, fmax(0, until - now));
    ppoll(files, count, &(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

pace_status pace_trial_run(pace_trial *trial, pace_error *error) {
    const pace_request *request = &trial->session->request;
    trial->copies = pace_allocate(trial->variant->jobs, sizeof(pace_copy), "the jobs", error);
    if (!trial->copies)
        return PACE_ERROR_MEMORY;
    trial->count = trial->variant->jobs;
    for (int i = 0; i < trial->count; i++) {
        trial->copies[i].words = pace_variant_words(trial->variant, trial->run, i);
        pace_watch_begin(&trial->copies[i].watch, request->watch);
        pace_footprint_prepare(&trial->copies[i].footprint, footprint_budget / trial->count);
    }
    PACE_TRY(pace_meter_start(&trial->meter, &request->meter, error));
    const double now = pace_clock();
    for (int i = 0; i < trial->count; i++)
        PACE_TRY(start_copy(trial, &trial->copies[i], error));

    schedule due = {
        .began = now, .turned = now, .energy = isfinite(request->duration) ? 0 : INFINITY};
    while (take_turn(trial, &due)) {
        wait_for_turn(trial, &due);
        PACE_TRY(pace_stdin_check(&trial->session->input, error));
    }
    PACE_TRY(pace_stdin_check(&trial->session->input, error));
    /* The last line counts without its end, unless a signal may have cut a number short. */
    for (int i = 0; i < 2 * trial->count; i++)
        if (WIFEXITED(trial->copies[i / 2].child.wait_status))
            pace_watch_feed(&trial->copies[i / 2].watch, i % 2, pace_cell_of("\n"), 0);
    return PACE_OK;
}

void pace_trial_release(pace_trial *trial) {
    pace_meter_free(trial->meter);
    for (int i = 0; i < trial->count; i++) {
        pace_copy *copy = &trial->copies[i];
        pace_child_release(&copy->child);
        pace_relay_close(&copy->relays[0]);
        pace_relay_close(&copy->relays[1]);
        pace_footprint_release(&copy->footprint);
        pace_words_free(copy->words);
    }
    free(trial->copies);
    json_decref(trial->gpus);
}
