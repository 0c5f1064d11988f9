#include "models/tgn/baselines.h"

#include "models/tgn/stream.h"

#include <math.h>

static double recency(const pace_events *events, const pace_pairs *pairs, pace_event event) {
    const pace_pair *pair = pace_pairs_find(pairs, event.source, event.destination);
    return pair->meetings ? -pace_events_elapsed(events, pair->last_time, event.time) : -INFINITY;
}

pace_baselines pace_baselines_score(const pace_events *events, pace_pairs *pairs,
                                    uint64_t negative_key, double *positives, double *negatives) {
    const int64_t count = events->count - events->val_end;
    pace_pairs_forget(pairs);
    for (int64_t i = 0, seen = 0; i < count; i++) {
        pace_event event = events->list[events->val_end + i];
        while (events->list[seen].time < event.time)
            pace_pairs_meet(pairs, events->list[seen++]);
        positives[i] = recency(events, pairs, event);
        event.destination = pace_negative(events, negative_key, events->val_end + i);
        negatives[i] = recency(events, pairs, event);
    }
    pace_baselines baselines = {.latest_meeting = pace_rank(positives, negatives, count)};
    for (int64_t i = 0; i < count; i++) {
        positives[i] = positives[i] > -INFINITY;
        negatives[i] = negatives[i] > -INFINITY;
    }
    baselines.pair_seen = pace_rank(positives, negatives, count);
    return baselines;
}
