#include "measure/verdict.h"

#include "base/label.h"
#include "runs/run.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <sys/wait.h>

/* Worth a warning: this change of rate within a projection, and this share of a run held up. */
static const double notable_drift = 0.1, notable_hold = 0.01;

const char *pace_outcome_name(pace_outcome outcome) {
    static const char *const names[] = {"finished", "reached",     "projected",
                                        "missed",   "interrupted", "failed"};
    return names[outcome];
}

bool pace_log_decides(const pace_watch *watch) {
    return isnan(watch->setup.target) && watch->mlperf.stopped >= watch->mlperf.started;
}

#define CONCLUDE(verdict, conclusion, ...) \
    ((verdict)->outcome = (conclusion), pace_error_set(&(verdict)->reason, __VA_ARGS__))

static void judge_failure(pace_verdict *verdict, const pace_copy *copy) {
    const int status = copy->child.wait_status, number = WTERMSIG(status);
    if (copy->child.failure)
        CONCLUDE(verdict, PACE_OUTCOME_FAILED, "cannot run %s: %s", copy->words[0],
                 strerror(copy->child.failure));
    else if (WIFSIGNALED(status))
        CONCLUDE(verdict, PACE_OUTCOME_FAILED, "the command was ended by signal %d (%s)%s", number,
                 strsignal(number), number == SIGKILL ? ", as when memory runs out" : "");
    else
        CONCLUDE(verdict, PACE_OUTCOME_FAILED, "the command exited with status %d",
                 WEXITSTATUS(status));
}

/* An accuracy of 41.7 meets a target of 0.95 with its first reading. --rising says that it may. */
static bool mistakes_a_percentage(const pace_request *request, const pace_watch *watch) {
    return watch->met_at_once && !request->options.direction && !watch->setup.falling &&
           watch->setup.target > 0 && watch->setup.target < 1 && watch->crossing.value > 1 &&
           watch->crossing.value <= 100;
}

static void judge_quality(pace_verdict *verdict, const pace_request *request,
                          const pace_watch *watch) {
    const double target = watch->setup.target;
    if (pace_log_decides(watch) && !watch->mlperf.succeeded) {
        CONCLUDE(verdict, PACE_OUTCOME_MISSED, "the MLPerf log's run_stop does not say success");
    } else if (pace_log_decides(watch)) {
        verdict->outcome = PACE_OUTCOME_REACHED;
        verdict->to_target = watch->mlperf.stopped - watch->mlperf.started;
    } else if (mistakes_a_percentage(request, watch)) {
        CONCLUDE(verdict, PACE_OUTCOME_FAILED,
                 "the first reading, %g, looks like a percentage; give --target %g, or add "
                 "--rising if %g is meant",
                 watch->crossing.value, 100 * target, target);
        verdict->to_target = NAN;
    } else if (!isnan(watch->crossing.seconds)) {
        verdict->outcome = PACE_OUTCOME_REACHED;
    } else if (!isnan(target) && watch->readings.seen > 0) {
        CONCLUDE(verdict, PACE_OUTCOME_MISSED, "missed the target of %g: the %s reading was %g",
                 target, watch->setup.falling ? "lowest" : "highest", watch->best.value);
    } else if (!isnan(target)) {
        CONCLUDE(verdict, PACE_OUTCOME_MISSED, "missed the target of %g: %s", target,
                 watch->unreadable     ? "no reading was a finite number"
                 : watch->setup.metric ? "--metric matched nothing in the output"
                                       : "there is no --metric, and no MLPerf eval_accuracy came");
    }
}

/* The first count of a resumed job, which is far more than its rate gives in that time; else 0. */
static double done_before(const pace_series *counts, pace_steady steady) {
    const pace_point first = counts->points[0];
    return steady.rate > 0 && first.value > 2 * steady.rate * (first.seconds + steady.longest_gap)
               ? first.value
               : 0;
}

/* The time up to the latest count is measured, start-up and all. Only the rest is projected. */
static void project(pace_verdict *verdict, const pace_request *request, const pace_copy *copy) {
    const pace_series *counts = &copy->watch.counts;
    if (!(verdict->steady.rate > 0)) {
        CONCLUDE(verdict, PACE_OUTCOME_FAILED,
                 "cannot project: --progress gave %lld rising counts in %s, and a steady rate "
                 "takes 3 that come apart; check the pattern, or raise --for",
                 (long long)counts->seen, pace_seconds_label(copy->stopped_at).text);
        return;
    }
    const pace_point last = counts->points[counts->count - 1];
    verdict->samples = (double)request->options.total;
    if (last.value > verdict->samples) {
        CONCLUDE(verdict, PACE_OUTCOME_FAILED,
                 "cannot project: --progress counted %.15g, which is more than --total %.15g",
                 last.value, verdict->samples);
        return;
    }
    verdict->outcome = PACE_OUTCOME_PROJECTED;
    const double rest = verdict->samples - last.value + verdict->done_before;
    verdict->seconds = fmax(copy->stopped_at, last.seconds + rest / verdict->steady.rate);
}

/* --total holds for a command that came to its end, unless its count says that it ended early. */
static double samples_done(const pace_request *request, const pace_copy *copy) {
    const double total = (double)request->options.total, done = copy->watch.done;
    const bool whole = total > 0 && !copy->stop && copy->child.wait_status == 0;
    const double doubt = copy->watch.largest_step * (double)(1 + copy->watch.open_laps);
    return whole && !(fabs(total - done) > doubt) ? total : done;
}

pace_verdict pace_judge(const pace_session *session, const pace_copy *copy) {
    const double seconds = pace_child_seconds(&copy->child);
    pace_verdict verdict = {.measured_seconds = seconds,
                            .seconds = seconds,
                            .to_target = fmin(copy->watch.crossing.seconds, seconds),
                            .samples = samples_done(&session->request, copy),
                            .steady = pace_series_steady(&copy->watch.counts)};
    if (isnan(copy->watch.crossing.seconds))
        verdict.to_target = NAN;
    verdict.done_before = done_before(&copy->watch.counts, verdict.steady);
    verdict.samples -= verdict.done_before;
    verdict.rate = verdict.steady.rate > 0 ? verdict.steady.rate : verdict.samples / seconds;
    if (copy->stop == PACE_STOP_INTERRUPTED)
        CONCLUDE(&verdict, PACE_OUTCOME_INTERRUPTED, "%s", session->interruption);
    else if (copy->stop == PACE_STOP_DURATION)
        project(&verdict, &session->request, copy);
    else if (!copy->stop && copy->child.wait_status != 0)
        judge_failure(&verdict, copy);
    else
        judge_quality(&verdict, &session->request, &copy->watch);
    return verdict;
}

void pace_warn(json_t *warnings, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pace_text_make_printable(line);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *known = json_string_value(json_array_get(warnings, i));
        if (!known || strcmp(known, line) == 0)
            return;
    }
    if (json_array_append_new(warnings, json_string(line)) != 0) {
        json_array_clear(warnings); /* which leaves room for the mark */
        json_array_append_new(warnings, json_null());
    }
}

bool pace_warnings_are_lost(const json_t *warnings) {
    return json_is_null(json_array_get(warnings, 0));
}

static void warn_of_quality(json_t *warnings, const pace_copy *copy, const pace_verdict *verdict) {
    const pace_watch *watch = &copy->watch;
    if (watch->unreadable > 0)
        pace_warn(warnings, "readings that were no finite number, and were left out: %lld",
                  (long long)watch->unreadable);
    if (watch->setup.metric && watch->readings.seen + watch->unreadable == 0 &&
        isnan(watch->setup.target))
        pace_warn(warnings, "--metric matched nothing in the output");
    if (watch->met_at_once && (watch->readings.seen > 1 || copy->stop))
        pace_warn(warnings,
                  "the first reading met the target already, with %g; is the metric %s, or on "
                  "another scale?",
                  watch->crossing.value, watch->setup.falling ? "--rising" : "--falling");
    if (pace_log_decides(watch) && verdict->to_target > verdict->seconds + 1)
        pace_warn(warnings, "the MLPerf log's clock shows more time than the command took");
}

static void warn_of_progress(json_t *warnings, const pace_request *request, const pace_copy *copy,
                             const pace_verdict *verdict) {
    const pace_watch *watch = &copy->watch;
    const double total = (double)request->options.total;
    if (watch->open_laps > 0)
        pace_warn(warnings,
                  "the progress count started again without its lap's length, as in 50/100; the "
                  "true work and speed may be up to %.0f%% more",
                  100 * watch->largest_step * (double)watch->open_laps / watch->done);
    if (watch->setup.progress && isnan(watch->done))
        pace_warn(warnings, "--progress matched nothing in the output");
    if (verdict->outcome <= PACE_OUTCOME_REACHED && !copy->stop && total > 0 &&
        verdict->samples + verdict->done_before != total)
        pace_warn(warnings, "the progress count ended at %.15g, not at --total %.15g", watch->done,
                  total);
    if (verdict->done_before > 0)
        pace_warn(warnings, "the count began at %.15g, as if resumed; that work is %s",
                  verdict->done_before,
                  verdict->outcome == PACE_OUTCOME_PROJECTED ? "projected too"
                                                             : "left out of the samples");
    if (verdict->outcome != PACE_OUTCOME_PROJECTED)
        return;
    if (fabs(verdict->steady.drift) > notable_drift)
        pace_warn(warnings, "the rate was not steady: it changed by %+.0f%%; raise --for",
                  100 * verdict->steady.drift);
    const double silence = copy->stopped_at - watch->counts.points[watch->counts.count - 1].seconds;
    if (silence > 3 * verdict->steady.longest_gap)
        pace_warn(warnings, "there was no progress in the last %s, which the projection ignores",
                  pace_seconds_label(silence).text);
}

static void warn_of_processes(json_t *warnings, const pace_copy *copy, double seconds) {
    const pace_child *child = &copy->child;
    if (child->paused_seconds > 0)
        pace_warn(warnings, "the command was suspended for %s, which its times leave out",
                  pace_seconds_label(child->paused_seconds).text);
    if (child->usage.left_behind > 0 && !copy->stop)
        pace_warn(warnings, "processes that outlived the command, and were ended: %d",
                  child->usage.left_behind);
    if (child->usage.survivors)
        pace_warn(warnings,
                  "some of the command's processes could not be ended, and may still run");
    if (copy->held_seconds > notable_hold * seconds)
        pace_warn(warnings, "a slow reader of the output held the command up for as much as %s",
                  pace_seconds_label(copy->held_seconds).text);
    for (int i = 0; i < 2; i++)
        if (copy->relays[i].failure && copy->relays[i].failure != EPIPE)
            pace_warn(warnings, "some of the command's output was lost: %s",
                      strerror(copy->relays[i].failure));
}

void pace_warn_of_copy(json_t *warnings, const pace_request *request, const pace_copy *copy,
                       const pace_verdict *verdict) {
    warn_of_quality(warnings, copy, verdict);
    warn_of_progress(warnings, request, copy, verdict);
    warn_of_processes(warnings, copy, verdict->measured_seconds);
}
