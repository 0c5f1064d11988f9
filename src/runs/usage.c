#include "runs/usage.h"

void pace_usage_set_energy(pace_record *record, const pace_energy *energy) {
    record->energy.sources = energy->sources;
    record->energy.source_count = energy->source_count;
    record->joules = energy->joules;
    record->energy.covers = pace_energy_covers(energy->parts);
    record->energy.reason = energy->reason;
    record->energy.rough = energy->rough;
}

typedef enum reduction { SUM, MEAN, LARGEST } reduction;

typedef struct rule {
    size_t offset; /* of a double in the record */
    reduction how;
} rule;

#define AT(member) offsetof(pace_record, member)

static const rule rank_rules[] = {
    {AT(system.threads), SUM},        {AT(peak_bytes), SUM},
    {AT(seconds.cpu), SUM},           {AT(seconds.user), SUM},
    {AT(seconds.system), SUM},        {AT(seconds.suspended), LARGEST},
    {AT(step_seconds.compute), MEAN}, {AT(step_seconds.exchange), MEAN},
    {AT(step_seconds.data), MEAN},
};

static const rule job_rules[] = {
    {AT(peak_bytes), LARGEST},
    {AT(steps), MEAN},
    {AT(samples), MEAN},
    {AT(samples_per_second), MEAN},
    {AT(seconds.total), MEAN},
    {AT(seconds.train), MEAN},
    {AT(seconds.to_target), MEAN},
    {AT(seconds.cpu), MEAN},
    {AT(seconds.user), MEAN},
    {AT(seconds.system), MEAN},
    {AT(seconds.suspended), MEAN},
    {AT(projection.measured_seconds), MEAN},
    {AT(projection.measured_samples), MEAN},
    {AT(projection.measured_cpu_seconds), MEAN},
};

/* A sum or a mean is unknown if any part is, while the largest is that of the known parts. */
static void reduce(pace_record *record, const pace_record *parts, int64_t count, rule by) {
    double result = by.how == LARGEST || count == 0 ? NAN : 0;
    for (int64_t i = 0; i < count; i++) {
        const double part = *(const double *)((const char *)&parts[i] + by.offset);
        result = by.how == LARGEST ? fmax(result, part) : result + part;
    }
    *(double *)((char *)record + by.offset) = by.how == MEAN ? result / (double)count : result;
}

/* All ranks take equally long over a step, since the quicker ones wait in the exchange. */
static double busy_seconds(const pace_record *rank) {
    return rank->step_seconds.compute + rank->step_seconds.data;
}

void pace_usage_merge_ranks(pace_record *record, const pace_record *ranks, int64_t count) {
    for (size_t i = 0; i < PACE_COUNT(rank_rules); i++)
        reduce(record, ranks, count, rank_rules[i]);
    record->step_seconds.present = isfinite(record->step_seconds.compute);
    record->slowest_rank.present = record->step_seconds.present && count > 1;
    if (!record->slowest_rank.present)
        return;
    const pace_record *slowest = ranks;
    for (const pace_record *rank = ranks; rank < ranks + count; rank++)
        slowest = busy_seconds(rank) > busy_seconds(slowest) ? rank : slowest;
    record->slowest_rank.rank = (double)(slowest - ranks);
    record->slowest_rank.host = pace_record_text(record, slowest->machine.host);
    record->slowest_rank.step_seconds = slowest->step_seconds;
}

pace_status pace_check_jobs(int64_t jobs, pace_error *error) {
    if (jobs < 0 || jobs > PACE_MAX_JOBS)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--jobs is %lld; it can be from 1 to %d",
                         (long long)jobs, PACE_MAX_JOBS);
    return PACE_OK;
}

void pace_usage_merge_jobs(pace_record *record, const pace_record *jobs, int64_t count,
                           double solo_seconds) {
    for (size_t i = 0; i < PACE_COUNT(job_rules); i++)
        reduce(record, jobs, count, job_rules[i]);
    pace_job_result *copies = pace_pool_take(&record->pool, count, sizeof *copies);
    double longest = 0;
    record->status = jobs->status;
    for (int64_t i = 0; copies && i < count; i++) {
        const pace_record *job = &jobs[i];
        const bool is_whole = job->status <= PACE_RUN_PROJECTED;
        copies[i] = (pace_job_result){job->status, job->seconds.total, job->seconds.to_target,
                                      is_whole ? job->seconds.total / solo_seconds : NAN};
        longest = fmax(longest, job->seconds.total);
        record->status = job->status > record->status ? job->status : record->status;
    }
    if (count == 1 || !copies)
        return;
    /* Throughput means nothing unless every job did all of its work. */
    const bool are_whole = record->status <= PACE_RUN_PROJECTED;
    const double runs_per_second = are_whole ? (double)count / longest : NAN;
    record->jobs.present = true;
    record->jobs.count = (double)count;
    record->jobs.share = 1 / (double)count;
    record->jobs.seconds = longest;
    record->jobs.solo_seconds = solo_seconds;
    record->jobs.slowdown = are_whole ? record->seconds.total / solo_seconds : NAN;
    record->jobs.throughput = runs_per_second * solo_seconds;
    record->jobs.runs_per_hour = runs_per_second * 3600;
    record->jobs.samples_per_second = runs_per_second * record->samples;
    record->jobs.copies = copies;
    record->jobs.copy_count = count;
}
