#include "models/tgn/circle.h"

#include <math.h>
#include <string.h>

/* From one partner in a list to the next. */
static const float fast_decay = 0.6F, slow_decay = 0.93F, usual_decay = 0.8F;

/* The node's slot, or the free one where it would go. */
static unsigned slot_of(const pace_circle *circle, uint32_t node) {
    unsigned slot = (node * 0x9E3779B1U >> 20) % PACE_CIRCLE_SLOTS;
    while (circle->slots[slot] && circle->members[circle->slots[slot] - 1].node != node)
        slot = (slot + 1) % PACE_CIRCLE_SLOTS;
    return slot;
}

static struct pace_circle_member *admit(pace_circle *circle, uint32_t node) {
    uint16_t *slot = &circle->slots[slot_of(circle, node)];
    if (!*slot) {
        circle->members[circle->count] = (struct pace_circle_member){node};
        *slot = (uint16_t)++circle->count;
    }
    return &circle->members[*slot - 1];
}

static const struct pace_circle_member *find(const pace_circle *circle, uint32_t node) {
    const uint16_t slot = circle->slots[slot_of(circle, node)];
    return slot ? &circle->members[slot - 1] : NULL;
}

void pace_circle_fill(pace_circle *circle, uint32_t source, const pace_partners *own,
                      const pace_partners *followed) {
    memset(circle->slots, 0, sizeof circle->slots);
    circle->count = circle->path_count = 0;
    float fast = 1, slow = 1, usual = 1;
    for (uint32_t i = 0; i < own->count; i++) {
        struct pace_circle_member *member = admit(circle, own->nodes[i]);
        member->partner[0] = fast;
        member->partner[1] = slow;
        const uint32_t count = i < PACE_FOLLOWED ? followed[i].count : 0;
        const float share = count > 0 ? 1 / sqrtf((float)count) : 0;
        for (uint32_t j = 0; j < count; j++) {
            if (followed[i].nodes[j] == source)
                continue;
            member = admit(circle, followed[i].nodes[j]);
            member->peer[0] += share * fast;
            member->peer[1] += share * slow;
            circle->paths[circle->path_count] =
                (struct pace_circle_path){followed[i].places[j], member->path, usual};
            member->path = ++circle->path_count;
        }
        fast *= fast_decay;
        slow *= slow_decay;
        usual *= usual_decay;
    }
}

/* Sums over the candidate's partners, but for the last three. */
enum {
    PEERS_FAST, /* their weights as peers: item-kNN, without its norm */
    PEERS_SLOW,
    PEERS_SQUARED,
    PEERS_LATEST, /* which favours the candidate's latest partners */
    AFTER,        /* how closely they met the candidate after a partner of the source, */
    BEFORE,       /* or before one, */
    AROUND,       /* or within some tens of events */
    PEER_COUNT,
    COMMON,    /* their weights as the source's own partners */
    NEXT_FAST, /* the weights of those that they had met just before: a Markov chain */
    NEXT_SLOW,
    OWN_FAST, /* the candidate's own weights as a partner */
    OWN_SLOW,
    PARTNER_COUNT,
};

static void add_paths(float *sums, const pace_circle *circle, int first, uint32_t place) {
    for (int at = first; at; at = circle->paths[at - 1].next) {
        const struct pace_circle_path *path = &circle->paths[at - 1];
        const float apart = (float)(int32_t)(place - path->place);
        if (apart == 0)
            continue;
        sums[apart > 0 ? AFTER : BEFORE] += path->weight / fabsf(apart);
        sums[AROUND] += path->weight / (1 + apart * apart / 256);
    }
}

void pace_describe_overlap(float *values, const pace_circle *circle, uint32_t candidate,
                           const pace_node_profile *profile) {
    const pace_partners *partners = &profile->partners;
    float sums[PACE_OVERLAP_WIDTH] = {[PARTNER_COUNT] = (float)partners->count};
    float recency = 1;
    for (uint32_t i = 0; i < partners->count; i++, recency *= usual_decay) {
        const struct pace_circle_member *member = find(circle, profile->previous[i]);
        if (member && profile->previous[i] != partners->nodes[i]) {
            sums[NEXT_FAST] += member->partner[0];
            sums[NEXT_SLOW] += member->partner[1];
        }
        if (!(member = find(circle, partners->nodes[i])))
            continue;
        sums[COMMON] += member->partner[1];
        sums[PEERS_FAST] += member->peer[0];
        sums[PEERS_SLOW] += member->peer[1];
        sums[PEERS_SQUARED] += member->peer[1] * member->peer[1];
        sums[PEERS_LATEST] += member->peer[1] * recency;
        sums[PEER_COUNT] += member->path != 0 ? 1 : 0;
        add_paths(sums, circle, member->path, partners->places[i]);
    }
    const struct pace_circle_member *own = find(circle, candidate);
    sums[OWN_FAST] = own ? own->partner[0] : 0;
    sums[OWN_SLOW] = own ? own->partner[1] : 0;
    for (int i = 0; i < PACE_OVERLAP_WIDTH; i++)
        values[i] = pace_squash(sums[i], i == PEER_COUNT || i == PARTNER_COUNT ? 1 : 0.125F);
}
