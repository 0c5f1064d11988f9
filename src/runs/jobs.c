#include "runs/jobs.h"

#include "io/json.h"

#include <math.h>

json_t *pace_jobs_json(const pace_job_copy *copies, int count, double solo, double samples) {
    json_t *list = json_array();
    double longest = 0, mean = 0;
    bool whole = true;
    for (const pace_job_copy *copy = copies; copy < copies + count; copy++) {
        longest = fmax(longest, copy->seconds);
        mean += copy->seconds / count;
        whole &= copy->whole;
        json_t *entry = json_pack("{ss so so so}", "status", copy->status, "seconds",
                                  pace_json_measured(copy->seconds), "to_target",
                                  pace_json_measured(copy->to_target), "slowdown",
                                  pace_json_measured(copy->whole ? copy->seconds / solo : NAN));
        list = pace_json_append(list, entry);
    }
    const double a_second = whole ? count / longest : NAN;
    return json_pack("{si sf so so so so so sf so}",                               //
                     "count", count,                                               //
                     "seconds", longest,                                           //
                     "solo_seconds", pace_json_measured(solo),                     //
                     "slowdown", pace_json_measured(whole ? mean / solo : NAN),    //
                     "throughput", pace_json_measured(a_second * solo),            //
                     "runs_per_hour", pace_json_measured(a_second * 3600),         //
                     "samples_per_second", pace_json_measured(a_second * samples), //
                     "share", 1.0 / count,                                         //
                     "copies", list);
}
