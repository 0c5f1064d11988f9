#include "ring/topology/clustering.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
    FAST = 1,
    SLOW = -3,
    PROOF = 2 * SLOW, /* two groups are tried against each other until their score is this low */
    MAX_TRIES = 8,    /* or they have been tried this often */
    STARTS = 12,
};

static const double slow_share = 0.75;

pace_status pace_clustering_init(pace_clustering *clustering, pace_pool *pool, int units,
                                 int extra_rounds, pace_error *error) {
    *clustering = (pace_clustering){units, .fewest_rounds = 2 + 2 * (int)ceil(log2(units))};
    clustering->fewest_rounds += units % 2 * 2; /* one unit sits out of each */
    clustering->most_rounds = clustering->fewest_rounds + 5 * (int)sqrt(units);
    const int rounds = clustering->most_rounds + extra_rounds;
    clustering->rates = pace_pool_take(pool, pace_times(rounds, units), sizeof(pace_pair_rate));
    int **lists[] = {&clustering->groups, &clustering->trial,  &clustering->best,
                     &clustering->order,  &clustering->scores, &clustering->tries};
    for (size_t i = 0; i < PACE_COUNT(lists); i++)
        *lists[i] = pace_pool_take(pool, units, sizeof(int));
    if (pool->exhausted)
        return PACE_OUT_OF_MEMORY(error);
    for (int unit = 0; unit < units; unit++)
        clustering->order[unit] = unit;
    return PACE_OK;
}

static pace_pair_rate *rate_at(const pace_clustering *clustering, int round, int unit) {
    return &clustering->rates[(size_t)round * (size_t)clustering->units + (size_t)unit];
}

static double share_of(const pace_clustering *clustering, const pace_pair_rate *seen) {
    return seen->rate / fmin(clustering->best_rate, seen->peak);
}

/* A pair that has yet to run counts as slow, so that one round does not test two groups twice. */
static int score_of(const pace_clustering *clustering, const pace_pair_rate *seen) {
    return share_of(clustering, seen) >= slow_share ? FAST : SLOW;
}

static void shuffle(pace_clustering *clustering) {
    for (int i = clustering->units - 1; i > 0; i--) {
        const int64_t other = pace_random_below(pace_random_next(&clustering->random), i + 1);
        const int unit = clustering->order[i];
        clustering->order[i] = clustering->order[other];
        clustering->order[other] = unit;
    }
}

/* Fills `scores` and `tries`, by group, from the pairs of `unit`, or of its whole group. */
static void weigh(pace_clustering *clustering, const int *groups, int unit, bool whole_group) {
    memset(clustering->scores, 0, (size_t)clustering->units * sizeof(int));
    memset(clustering->tries, 0, (size_t)clustering->units * sizeof(int));
    for (int member = whole_group ? 0 : unit; member < (whole_group ? clustering->units : unit + 1);
         member++) {
        for (int round = 0; groups[member] == groups[unit] && round < clustering->rounds; round++) {
            const pace_pair_rate *seen = rate_at(clustering, round, member);
            if (seen->partner < 0)
                continue;
            clustering->scores[groups[seen->partner]] += score_of(clustering, seen);
            clustering->tries[groups[seen->partner]]++;
        }
    }
}

static int unused_group(pace_clustering *clustering) {
    memset(clustering->tries, 0, (size_t)clustering->units * sizeof(int));
    for (int unit = 0; unit < clustering->units; unit++)
        clustering->tries[clustering->trial[unit]] = 1;
    int group = 0;
    while (clustering->tries[group])
        group++;
    return group;
}

/* Moves a unit, or its whole group, to where it scores best. Returns the gain. */
static int improve(pace_clustering *clustering, int unit, bool whole_group) {
    int *groups = clustering->trial;
    const int from = groups[unit];
    weigh(clustering, groups, unit, whole_group);
    const int present = whole_group ? 0 : clustering->scores[from];
    int to = -1, best = (int)pace_max(present, 0);
    for (int group = 0; group < clustering->units; group++) {
        if (group != from && clustering->scores[group] > best) {
            best = clustering->scores[group];
            to = group;
        }
    }
    if (best == present)
        return 0;
    groups[unit] = to >= 0 ? to : unused_group(clustering);
    for (int member = 0; whole_group && member < clustering->units; member++)
        groups[member] = groups[member] == from ? to : groups[member];
    return best - present;
}

/* Hill climbing from groups of one. Returns the total score of the pairs within groups. */
static int climb(pace_clustering *clustering) {
    for (int unit = 0; unit < clustering->units; unit++)
        clustering->trial[unit] = unit;
    shuffle(clustering);
    int score = 0;
    for (int before = -1; score > before;) {
        before = score;
        for (int i = 0; i < 2 * clustering->units; i++)
            score += improve(clustering, clustering->order[i % clustering->units],
                             i >= clustering->units);
    }
    return score;
}

/* Returns whether the groups have changed. */
static bool regroup(pace_clustering *clustering) {
    for (int start = 0, best = -1; start < STARTS; start++) {
        const int score = climb(clustering);
        if (score > best)
            memcpy(clustering->best, clustering->trial, (size_t)clustering->units * sizeof(int));
        best = (int)pace_max(best, score);
    }
    int *numbers = memset(clustering->trial, -1, (size_t)clustering->units * sizeof(int));
    bool changed = false;
    clustering->group_count = 0;
    for (int unit = 0; unit < clustering->units; unit++) {
        int *number = &numbers[clustering->best[unit]];
        *number = *number < 0 ? clustering->group_count++ : *number;
        changed |= clustering->groups[unit] != *number;
        clustering->groups[unit] = *number;
    }
    return changed;
}

/* After weigh(): how much doubt is left that `group` is apart from the one weighed. */
static int doubt(const pace_clustering *clustering, int group) {
    return clustering->tries[group] >= MAX_TRIES
               ? 0
               : (int)pace_max(clustering->scores[group] - PROOF, 0);
}

static bool is_in_doubt(pace_clustering *clustering) {
    for (int unit = 0, group = 0; unit < clustering->units; unit++) {
        if (clustering->groups[unit] != group)
            continue;
        weigh(clustering, clustering->groups, unit, true);
        for (int other = 0; other < group; other++)
            if (doubt(clustering, other) > 0)
                return true;
        group++;
    }
    return false;
}

static void begin_round(pace_clustering *clustering, int *pairing) {
    for (int unit = 0; unit < clustering->units; unit++) {
        *rate_at(clustering, clustering->rounds, unit) = (pace_pair_rate){-1};
        pairing[unit] = -1;
    }
    clustering->rounds++;
    shuffle(clustering);
}

static void pair(pace_clustering *clustering, int *pairing, int a, int b) {
    pairing[a] = b;
    pairing[b] = a;
    pace_clustering_record(clustering, a, b, 0, INFINITY);
}

/* The group in most doubt comes first, then the partner that was met least. */
static int choose_partner(pace_clustering *clustering, const int *pairing, int unit) {
    int *met = memset(clustering->trial, 0, (size_t)clustering->units * sizeof(int));
    for (int round = 0; round < clustering->rounds; round++)
        if (rate_at(clustering, round, unit)->partner >= 0)
            met[rate_at(clustering, round, unit)->partner]++;
    weigh(clustering, clustering->groups, unit, true);
    int best = -1, best_worth = 0;
    for (int i = 0; i < clustering->units; i++) {
        const int other = clustering->order[i], group = clustering->groups[other];
        const int doubted = group == clustering->groups[unit] ? 0 : doubt(clustering, group);
        const int worth = doubted * clustering->most_rounds - met[other];
        if (other != unit && pairing[other] < 0 && (best < 0 || worth > best_worth)) {
            best = other;
            best_worth = worth;
        }
    }
    return best;
}

bool pace_clustering_next(pace_clustering *clustering, int *pairing) {
    const bool changed = regroup(clustering);
    if (clustering->rounds >= clustering->most_rounds ||
        (clustering->rounds >= clustering->fewest_rounds && !changed && !is_in_doubt(clustering)))
        return false;
    begin_round(clustering, pairing);
    for (int i = 0; i < clustering->units; i++) {
        const int unit = clustering->order[i];
        const int partner = pairing[unit] < 0 ? choose_partner(clustering, pairing, unit) : -1;
        if (partner >= 0)
            pair(clustering, pairing, unit, partner);
    }
    return true;
}

void pace_clustering_pair_by_group(pace_clustering *clustering, int *pairing, bool across) {
    begin_round(clustering, pairing);
    for (int i = 0; i < clustering->units; i++) {
        const int unit = clustering->order[i];
        for (int j = i + 1; j < clustering->units && pairing[unit] < 0; j++) {
            const int other = clustering->order[j];
            if (pairing[other] < 0 &&
                (clustering->groups[unit] != clustering->groups[other]) == across)
                pair(clustering, pairing, unit, other);
        }
    }
}

void pace_clustering_record(pace_clustering *clustering, int a, int b, double rate, double peak) {
    *rate_at(clustering, clustering->rounds - 1, a) = (pace_pair_rate){b, rate, peak};
    *rate_at(clustering, clustering->rounds - 1, b) = (pace_pair_rate){a, rate, peak};
    clustering->best_rate = fmax(clustering->best_rate, rate);
}

double pace_clustering_last_share(const pace_clustering *clustering) {
    double sum = 0, count = 0;
    for (int unit = 0; unit < clustering->units; unit++) {
        const pace_pair_rate *seen = rate_at(clustering, clustering->rounds - 1, unit);
        sum += seen->partner >= 0 ? share_of(clustering, seen) : 0;
        count += seen->partner >= 0;
    }
    return sum / count;
}

bool pace_clustering_is_uncongested(const pace_clustering *clustering, int group) {
    int uncongested = 0, pairs = 0;
    for (int unit = 0; unit < clustering->units; unit++) {
        for (int round = 0; clustering->groups[unit] == group && round < clustering->rounds;
             round++) {
            const pace_pair_rate *seen = rate_at(clustering, round, unit);
            const bool within = seen->partner >= 0 && clustering->groups[seen->partner] == group;
            pairs += within;
            uncongested += within && seen->rate >= slow_share * seen->peak;
        }
    }
    return 2 * uncongested > pairs;
}
