#include "ring/shape/sorter.h"

#include <math.h>
#include <string.h>

enum {
    FAST = 1,
    SLOW = -3,
    PROOF = 2 * SLOW, /* two groups are tried against each other until their score is this low */
    MOST_TRIES = 8,   /* or they have been tried this often */
    STARTS = 12,
};

static const double slow_share = 0.75;

static void take_memory(pace_sorter *sorter, int rounds) {
    sorter->sightings =
        pace_arena_take(&sorter->arena, pace_times(rounds, sorter->units), sizeof(pace_sighting));
    int **lists[] = {&sorter->groups, &sorter->trial,  &sorter->best,
                     &sorter->order,  &sorter->scores, &sorter->tries};
    for (size_t i = 0; i < PACE_COUNT(lists); i++)
        *lists[i] = pace_arena_take(&sorter->arena, sorter->units, sizeof(int));
}

pace_status pace_sorter_open(pace_sorter *sorter, int units, int extra_rounds, pace_error *error) {
    *sorter = (pace_sorter){units, .fewest_rounds = 2 + 2 * (int)ceil(log2(units))};
    sorter->fewest_rounds += units % 2 * 2; /* one unit sits out of each */
    sorter->most_rounds = sorter->fewest_rounds + 5 * (int)sqrt(units);
    take_memory(sorter, sorter->most_rounds + extra_rounds);
    PACE_TRY(pace_arena_commit(&sorter->arena, "the probe", error));
    take_memory(sorter, sorter->most_rounds + extra_rounds);
    for (int unit = 0; unit < units; unit++)
        sorter->order[unit] = unit;
    return PACE_OK;
}

void pace_sorter_close(pace_sorter *sorter) {
    pace_arena_free(&sorter->arena);
}

static pace_sighting *sighting(const pace_sorter *sorter, int round, int unit) {
    return &sorter->sightings[(size_t)round * (size_t)sorter->units + (size_t)unit];
}

static double share_of(const pace_sorter *sorter, const pace_sighting *seen) {
    return seen->rate / fmin(sorter->best_rate, seen->ceiling);
}

/* A pair that has yet to run counts as slow, so that one round does not ask one thing twice. */
static int score_of(const pace_sorter *sorter, const pace_sighting *seen) {
    return share_of(sorter, seen) >= slow_share ? FAST : SLOW;
}

static void shuffle(pace_sorter *sorter) {
    for (int i = sorter->units - 1; i > 0; i--) {
        const int64_t other = pace_random_below(pace_random_next(&sorter->random), i + 1);
        const int unit = sorter->order[i];
        sorter->order[i] = sorter->order[other];
        sorter->order[other] = unit;
    }
}

/* Fills `scores` and `tries`, by group, from the pairs of `unit`, or of its whole group. */
static void weigh(pace_sorter *sorter, const int *groups, int unit, bool whole_group) {
    memset(sorter->scores, 0, (size_t)sorter->units * sizeof(int));
    memset(sorter->tries, 0, (size_t)sorter->units * sizeof(int));
    for (int member = whole_group ? 0 : unit; member < (whole_group ? sorter->units : unit + 1);
         member++) {
        for (int round = 0; groups[member] == groups[unit] && round < sorter->rounds; round++) {
            const pace_sighting *seen = sighting(sorter, round, member);
            if (seen->partner < 0)
                continue;
            sorter->scores[groups[seen->partner]] += score_of(sorter, seen);
            sorter->tries[groups[seen->partner]]++;
        }
    }
}

static int unused_group(pace_sorter *sorter) {
    memset(sorter->tries, 0, (size_t)sorter->units * sizeof(int));
    for (int unit = 0; unit < sorter->units; unit++)
        sorter->tries[sorter->trial[unit]] = 1;
    int group = 0;
    while (sorter->tries[group])
        group++;
    return group;
}

/* Moves a unit, or its whole group, to where it scores best. Gives the gain. */
static int improve(pace_sorter *sorter, int unit, bool whole_group) {
    int *groups = sorter->trial;
    const int from = groups[unit];
    weigh(sorter, groups, unit, whole_group);
    const int present = whole_group ? 0 : sorter->scores[from];
    int to = -1, best = (int)pace_max(present, 0);
    for (int group = 0; group < sorter->units; group++) {
        if (group != from && sorter->scores[group] > best) {
            best = sorter->scores[group];
            to = group;
        }
    }
    if (best == present)
        return 0;
    groups[unit] = to >= 0 ? to : unused_group(sorter);
    for (int member = 0; whole_group && member < sorter->units; member++)
        groups[member] = groups[member] == from ? to : groups[member];
    return best - present;
}

/* Climbs from every unit alone, and gives the score of the pairs within groups. */
static int climb(pace_sorter *sorter) {
    for (int unit = 0; unit < sorter->units; unit++)
        sorter->trial[unit] = unit;
    shuffle(sorter);
    int score = 0;
    for (int before = -1; score > before;) {
        before = score;
        for (int i = 0; i < 2 * sorter->units; i++)
            score += improve(sorter, sorter->order[i % sorter->units], i >= sorter->units);
    }
    return score;
}

/* Gives whether the groups have changed. */
static bool regroup(pace_sorter *sorter) {
    for (int start = 0, best = -1; start < STARTS; start++) {
        const int score = climb(sorter);
        if (score > best)
            memcpy(sorter->best, sorter->trial, (size_t)sorter->units * sizeof(int));
        best = (int)pace_max(best, score);
    }
    int *numbers = memset(sorter->trial, -1, (size_t)sorter->units * sizeof(int));
    bool changed = false;
    sorter->group_count = 0;
    for (int unit = 0; unit < sorter->units; unit++) {
        int *number = &numbers[sorter->best[unit]];
        *number = *number < 0 ? sorter->group_count++ : *number;
        changed |= sorter->groups[unit] != *number;
        sorter->groups[unit] = *number;
    }
    return changed;
}

/* After weigh(): how much doubt is left that `group` is apart from the one weighed. */
static int doubt(const pace_sorter *sorter, int group) {
    return sorter->tries[group] >= MOST_TRIES ? 0 : (int)pace_max(sorter->scores[group] - PROOF, 0);
}

static bool is_in_doubt(pace_sorter *sorter) {
    for (int unit = 0, group = 0; unit < sorter->units; unit++) {
        if (sorter->groups[unit] != group)
            continue;
        weigh(sorter, sorter->groups, unit, true);
        for (int other = 0; other < group; other++)
            if (doubt(sorter, other) > 0)
                return true;
        group++;
    }
    return false;
}

static void begin_round(pace_sorter *sorter, int *pairing) {
    for (int unit = 0; unit < sorter->units; unit++) {
        *sighting(sorter, sorter->rounds, unit) = (pace_sighting){-1};
        pairing[unit] = -1;
    }
    sorter->rounds++;
    shuffle(sorter);
}

static void pair(pace_sorter *sorter, int *pairing, int a, int b) {
    pairing[a] = b;
    pairing[b] = a;
    pace_sorter_record(sorter, a, b, 0, INFINITY);
}

/* The group in most doubt comes first, then the partner that was met least. */
static int choose_partner(pace_sorter *sorter, const int *pairing, int unit) {
    int *met = memset(sorter->trial, 0, (size_t)sorter->units * sizeof(int));
    for (int round = 0; round < sorter->rounds; round++)
        if (sighting(sorter, round, unit)->partner >= 0)
            met[sighting(sorter, round, unit)->partner]++;
    weigh(sorter, sorter->groups, unit, true);
    int best = -1, best_worth = 0;
    for (int i = 0; i < sorter->units; i++) {
        const int other = sorter->order[i], group = sorter->groups[other];
        const int doubted = group == sorter->groups[unit] ? 0 : doubt(sorter, group);
        const int worth = doubted * sorter->most_rounds - met[other];
        if (other != unit && pairing[other] < 0 && (best < 0 || worth > best_worth)) {
            best = other;
            best_worth = worth;
        }
    }
    return best;
}

bool pace_sorter_next(pace_sorter *sorter, int *pairing) {
    const bool changed = regroup(sorter);
    if (sorter->rounds >= sorter->most_rounds ||
        (sorter->rounds >= sorter->fewest_rounds && !changed && !is_in_doubt(sorter)))
        return false;
    begin_round(sorter, pairing);
    for (int i = 0; i < sorter->units; i++) {
        const int unit = sorter->order[i];
        const int partner = pairing[unit] < 0 ? choose_partner(sorter, pairing, unit) : -1;
        if (partner >= 0)
            pair(sorter, pairing, unit, partner);
    }
    return true;
}

void pace_sorter_pair_by_group(pace_sorter *sorter, int *pairing, bool across) {
    begin_round(sorter, pairing);
    for (int i = 0; i < sorter->units; i++) {
        const int unit = sorter->order[i];
        for (int j = i + 1; j < sorter->units && pairing[unit] < 0; j++) {
            const int other = sorter->order[j];
            if (pairing[other] < 0 && (sorter->groups[unit] != sorter->groups[other]) == across)
                pair(sorter, pairing, unit, other);
        }
    }
}

void pace_sorter_record(pace_sorter *sorter, int a, int b, double rate, double ceiling) {
    *sighting(sorter, sorter->rounds - 1, a) = (pace_sighting){b, rate, ceiling};
    *sighting(sorter, sorter->rounds - 1, b) = (pace_sighting){a, rate, ceiling};
    sorter->best_rate = fmax(sorter->best_rate, rate);
}

double pace_sorter_last_share(const pace_sorter *sorter) {
    double sum = 0, count = 0;
    for (int unit = 0; unit < sorter->units; unit++) {
        const pace_sighting *seen = sighting(sorter, sorter->rounds - 1, unit);
        sum += seen->partner >= 0 ? share_of(sorter, seen) : 0;
        count += seen->partner >= 0;
    }
    return sum / count;
}

bool pace_sorter_is_unhindered(const pace_sorter *sorter, int group) {
    int unhindered = 0, pairs = 0;
    for (int unit = 0; unit < sorter->units; unit++) {
        for (int round = 0; sorter->groups[unit] == group && round < sorter->rounds; round++) {
            const pace_sighting *seen = sighting(sorter, round, unit);
            const bool within = seen->partner >= 0 && sorter->groups[seen->partner] == group;
            pairs += within;
            unhindered += within && seen->rate >= slow_share * seen->ceiling;
        }
    }
    return 2 * unhindered > pairs;
}
