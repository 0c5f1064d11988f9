#include "inference/tgn/retrieve.h"

typedef struct search {
    const pace_graph *graph;
    const pace_overlay *rings;
    const bool *is_destination;
    int64_t clock;
    pace_circle circle;
    pace_leads leads;
    uint32_t *slots; /* a hash table of 1 + a lead; 0 if free */
    uint64_t slot_count;
} search;

static const pace_node_profile *profile_of(const search *work, uint32_t node) {
    return pace_ring_profile(work->graph, pace_overlay_ring(work->rings, work->graph, node));
}

static void reach(search *work, uint32_t node) {
    if (!work->is_destination[node])
        return;
    uint64_t slot = (uint64_t)(node * 0x9E3779B1U) * work->slot_count >> 32;
    while (work->slots[slot] && work->leads.list[work->slots[slot] - 1].node != node)
        slot = slot + 1 == work->slot_count ? 0 : slot + 1;
    if (!work->slots[slot]) {
        work->leads.list[work->leads.count++] = (pace_lead){node};
        work->slots[slot] = (uint32_t)work->leads.count;
    }
}

static void reach_from_circle(search *work, uint32_t source) {
    const pace_partners *own = &profile_of(work, source)->partners;
    pace_partners followed[PACE_FOLLOWED];
    for (int64_t i = 0; i < pace_min(own->count, PACE_FOLLOWED); i++)
        followed[i] = profile_of(work, own->nodes[i])->partners;
    pace_circle_fill(&work->circle, source, own, followed);
    for (int i = 0; i < work->circle.count; i++) {
        const uint32_t member = work->circle.members[i].node;
        const pace_partners *theirs = &profile_of(work, member)->partners;
        reach(work, member);
        for (uint32_t j = 0; j < theirs->count; j++)
            reach(work, theirs->nodes[j]);
    }
}

/* The model goes mostly by recent popularity, by whether the pair has met, and by the overlap with
 * the circle. These weights kept the most of its top 10 on validation data. */
static void weigh(const search *work, uint32_t source, pace_lead *lead) {
    enum { RECENT_POPULARITY = PACE_ACTIVITY_SCALES + 2 };
    const pace_node_profile *profile = profile_of(work, lead->node);
    float own[PACE_PROFILE_WIDTH], overlap[PACE_OVERLAP_WIDTH];
    pace_describe_profile(own, profile, work->clock);
    pace_describe_overlap(overlap, &work->circle, lead->node, profile);
    lead->has_met =
        pace_overlay_pair(work->rings, work->graph, (pace_event){source, lead->node})->key;
    lead->promise = own[RECENT_POPULARITY] + (float)lead->has_met;
    for (int i = 0; i < PACE_OVERLAP_WIDTH - 1; i++) /* the last is only a count of partners */
        lead->promise += overlap[i] / 3;
}

/* Compaction drops some events, so that the log's last ones reach further back. It keeps each
 * node's latest, and so the nodes' own clocks tell which are within the window either way. */
static void weigh_all(search *work, uint32_t source, int64_t near, int64_t window) {
    enum { AHEAD = 8 };
    pace_lead *leads = work->leads.list;
    int64_t kept = 0;
    for (int64_t i = 0; i < work->leads.count; i++) {
        if (i + AHEAD < work->leads.count) {
            const uint32_t coming = leads[i + AHEAD].node;
            pace_graph_fetch_ring(work->graph, coming);
            __builtin_prefetch(pace_pairs_home(&work->graph->pairs, source, coming));
        }
        if (i < near || work->clock - profile_of(work, leads[i].node)->clock < window) {
            leads[kept] = leads[i];
            weigh(work, source, &leads[kept++]);
        }
    }
    work->leads.count = kept;
}

pace_status pace_retrieve(pace_leads *out, pace_pool *pool, const pace_live *live, uint32_t source,
                          int64_t window, pace_error *error) {
    const pace_graph *graph = &live->state.graph;
    const pace_overlay *rings = live->scorer.lookup->rings;
    search work = {graph, rings, live->is_destination, pace_overlay_clock(rings, graph)};
    const int64_t most =
        pace_min(2 * window + (int64_t)PACE_COUNT(work.circle.members) * (1 + PACE_PARTNERS),
                 graph->events->node_count);
    work.slot_count = 2 * (uint64_t)most;
    work.slots = pace_pool_take(pool, 2 * most, sizeof *work.slots);
    work.leads.list = pace_pool_take(pool, most, sizeof *work.leads.list);
    if (pool->exhausted)
        return PACE_OUT_OF_MEMORY(error);
    if (source != PACE_NO_NODE)
        reach_from_circle(&work, source);
    const int64_t near = work.leads.count, end = work.clock - graph->dropped;
    for (int64_t i = pace_max(0, end - window); i < end; i++) {
        reach(&work, graph->events->list[i].source);
        reach(&work, graph->events->list[i].destination);
    }
    weigh_all(&work, source, near, window);
    *out = work.leads;
    return PACE_OK;
}
