#include "models/tgn/rules.h"

#include "models/tgn/scorer.h"

#include <math.h>

/* These bound the cost of an event, whatever the log's size and however busy its nodes are. */
enum {
    HISTORY = 1 << 22,  /* events before the split that the rules know */
    PAIR_VISITS = 1024, /* of the source's latest events, for the pair's frequency */
    KNN_VISITS = 64,    /* and for item-kNN */
    KNN_VISITORS = 256, /* of a destination's latest */
};

enum {
    HALF_LIVES = 24, /* of popularity, in the events that the rules will know */
    SHRINKAGE = 3,   /* added to a destination's visitors, so that rare ones are not all alike */
    EVENTS_PER_REPEAT = 50, /* with fewer repeats, nobody recommends what the source has had */
};

static const double tie_break = 1e-9; /* the weight of popularity in the other rules */

typedef struct pace_rule_node {
    int64_t first_visit, first_visitor; /* where its groups begin */
    int64_t visit_count, visitor_count;
    int64_t last_time; /* of its visits */
    double popularity; /* grows with `weight`, so that old events need no decaying */
} rule_node;

typedef struct pace_visit {
    uint32_t destination;
    bool is_tied; /* with the source's event before */
} visit;

/* Of the source to a node: as a destination of its own, and as another source with like ones. */
typedef struct pace_affinity {
    float own, alike;
} affinity;

const char *pace_ranker_name(pace_ranker ranker) {
    static const char *const names[] = {"model",          "pair_seen",  "latest_meeting",
                                        "pair_frequency", "popularity", "item_knn",
                                        "edgebank"};
    return names[ranker];
}

static pace_event event_at(const pace_rules *rules, int64_t place) {
    const pace_events *events = rules->state->events;
    return events->list[pace_event_in_log_order(&rules->state->inductive, events, place)];
}

static pace_status take_in(pace_rules *rules, pace_event event, pace_error *error) {
    rule_node *source = &rules->nodes[event.source],
              *destination = &rules->nodes[event.destination];
    PACE_TRY(pace_pairs_reserve(&rules->pairs, 1, rules->state->events->folder, error));
    if (pace_pairs_have(&rules->pairs, event))
        rules->repeats++;
    else
        rules->visitors[destination->first_visitor + destination->visitor_count++] = event.source;
    pace_pairs_meet(&rules->pairs, event);
    rules->visits[source->first_visit + source->visit_count++] =
        (visit){event.destination, source->visit_count > 0 && source->last_time == event.time};
    source->last_time = event.time;
    destination->popularity += rules->weight;
    rules->weight *= rules->growth;
    return PACE_OK;
}

static pace_status take_in_until(pace_rules *rules, int64_t event, pace_error *error) {
    const int64_t time = rules->state->events->list[event].time;
    for (; event_at(rules, rules->next).time < time; rules->next++) {
        PACE_TRY(take_in(rules, event_at(rules, rules->next), error));
        rules->source = PACE_NO_NODE;
    }
    return PACE_OK;
}

static pace_status start(pace_rules *rules, pace_error *error) {
    const pace_events *events = rules->state->events;
    for (rule_node *node = rules->nodes; node < rules->nodes + events->node_count; node++)
        *node = (rule_node){node->first_visit, node->first_visitor};
    pace_pairs_forget(&rules->pairs);
    pace_pairs_forget(&rules->bank);
    rules->next = rules->first;
    rules->bank_next = events->begin;
    rules->repeats = 0;
    rules->weight = 1;
    rules->source = PACE_NO_NODE;
    PACE_TRY(take_in_until(rules, rules->split.begin, error));
    rules->leaves_out_visited = rules->repeats * EVENTS_PER_REPEAT < rules->next - rules->first;
    return PACE_OK;
}

pace_status pace_rules_open(pace_rules *rules, pace_error *error) {
    const pace_events *events = rules->state->events;
    const pace_backing room = pace_events_room(events, "the baselines");
    rules->first = pace_max(0, rules->split.begin - HISTORY);
    const int64_t count = events->count - rules->first;
    rules->growth = exp2(HALF_LIVES / (double)count);
    PACE_TRY(PACE_STORE_RESERVE(rules->nodes, events->node_count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(rules->affinities, events->node_count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(rules->visits, count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(rules->visitors, count, room, error));
    PACE_TRY(
        PACE_STORE_RESERVE(rules->touched, PAIR_VISITS + KNN_VISITS * KNN_VISITORS, room, error));
    for (int64_t place = rules->first; place < rules->split.end; place++) {
        rules->nodes[event_at(rules, place).source].visit_count++;
        rules->nodes[event_at(rules, place).destination].visitor_count++;
    }
    for (rule_node *node = rules->nodes; node + 1 < rules->nodes + events->node_count; node++) {
        node[1].first_visit = node->first_visit + node->visit_count;
        node[1].first_visitor = node->first_visitor + node->visitor_count;
    }
    rules->event = INT64_MAX;
    return PACE_OK;
}

void pace_rules_free(pace_rules *rules) {
    void *const stores[] = {rules->nodes, rules->visits, rules->visitors, rules->affinities,
                            rules->touched};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    pace_pairs_free(&rules->pairs);
    pace_pairs_free(&rules->bank);
}

pace_status pace_rules_reach(pace_rules *rules, int64_t event, pace_error *error) {
    const pace_events *events = rules->state->events;
    if (event < rules->event)
        PACE_TRY(start(rules, error));
    rules->event = event;
    const int64_t batch = event - (event - rules->split.begin) % PACE_DYGLIB_BATCH;
    for (; rules->rankers > PACE_BY_EDGEBANK && rules->bank_next < batch; rules->bank_next++) {
        PACE_TRY(pace_pairs_reserve(&rules->bank, 1, events->folder, error));
        pace_pairs_meet(&rules->bank, events->list[rules->bank_next]);
    }
    return take_in_until(rules, event, error);
}

/* A destination as item-kNN sees it: a vector of ones for its latest visitors. */
static pace_node_list visitors_of(const pace_rules *rules, uint32_t destination) {
    const rule_node *node = &rules->nodes[destination];
    const int64_t count = pace_min(node->visitor_count, KNN_VISITORS);
    return (pace_node_list){rules->visitors + node->first_visitor + node->visitor_count - count,
                            count};
}

static float length_of(pace_node_list visitors) {
    return sqrtf((float)(visitors.count + SHRINKAGE));
}

/* The caller adds to it. */
static affinity *touch(pace_rules *rules, uint32_t node) {
    affinity *found = &rules->affinities[node];
    if (found->own == 0 && found->alike == 0)
        rules->touched[rules->touched_count++] = node;
    return found;
}

/* An event at the source's n-th latest time weighs n^-0.5 for the pair, and n^-1.5 for item-kNN,
 * whose sum of cosines is a dot product with the sum of those destinations' unit vectors: `alike`.
 */
static void turn_to(pace_rules *rules, uint32_t source) {
    const rule_node *node = &rules->nodes[source];
    while (rules->touched_count > 0)
        rules->affinities[rules->touched[--rules->touched_count]] = (affinity){0};
    rules->source = source;
    float weight = 1, times = 1;
    for (int64_t later = 0; later < pace_min(node->visit_count, PAIR_VISITS); later++) {
        const visit own = rules->visits[node->first_visit + node->visit_count - 1 - later];
        touch(rules, own.destination)->own += weight;
        if (later < KNN_VISITS) {
            const pace_node_list others = visitors_of(rules, own.destination);
            const float share = weight / (times * length_of(others));
            for (int64_t i = 0; i < others.count; i++)
                touch(rules, others.nodes[i])->alike += share;
        }
        weight = own.is_tied ? weight : 1 / sqrtf(++times);
    }
}

static double similarity(const pace_rules *rules, uint32_t destination) {
    const pace_node_list visitors = visitors_of(rules, destination);
    float sum = 0;
    for (int64_t i = 0; i < visitors.count; i++)
        sum += rules->affinities[visitors.nodes[i]].alike;
    return sum / length_of(visitors);
}

void pace_rules_score(pace_rules *rules, pace_event link, pace_answer answer, double *scores,
                      int64_t stride) {
    if (link.source != rules->source)
        turn_to(rules, link.source);
    const double popularity = rules->nodes[link.destination].popularity / rules->weight;
    const float own = rules->affinities[link.destination].own;
    const bool has_more = rules->nodes[link.source].visit_count > PAIR_VISITS;
    const bool is_left_out = rules->leaves_out_visited &&
                             (own > 0 || (has_more && pace_pairs_have(&rules->pairs, link)));
    const double all[PACE_RANKERS] = {
        [PACE_BY_MODEL] = answer.logit,
        [PACE_BY_PAIR_SEEN] = answer.gap >= 0,
        [PACE_BY_LATEST_MEETING] = answer.gap >= 0 ? -answer.gap : -INFINITY,
        [PACE_BY_PAIR_FREQUENCY] = own + tie_break * popularity,
        [PACE_BY_POPULARITY] = is_left_out ? -1 : popularity,
        [PACE_BY_ITEM_KNN] =
            is_left_out ? -1 : similarity(rules, link.destination) + tie_break * popularity,
        [PACE_BY_EDGEBANK] = rules->bank.count > 0 && pace_pairs_have(&rules->bank, link),
    };
    for (pace_ranker ranker = 0; ranker < rules->rankers; ranker++)
        scores[ranker * stride] = all[ranker];
}
