/* The collaborative features of a link: whether those who met the source's latest partners have
 * met the candidate too, and how soon before or after. A source's circle is the nodes within two
 * links of it, and a candidate's partners are looked up in that. */
#ifndef PACE_MODELS_TGN_CIRCLE_H
#define PACE_MODELS_TGN_CIRCLE_H

#include "models/tgn/profile.h"

enum {
    PACE_FOLLOWED = 8, /* of a source's partners, those whose own partners count */
    PACE_CIRCLE_SLOTS = 4096,
    PACE_OVERLAP_WIDTH = 14,
};

typedef struct pace_circle {
    uint16_t slots[PACE_CIRCLE_SLOTS]; /* a hash table of 1 + a member; 0 if free */
    int count, path_count;
    struct pace_circle_member {
        uint32_t node;
        int path;         /* 1 + its last path; 0 if it has none */
        float partner[2]; /* its weight as the source's partner, by a fast and a slow decay */
        float peer[2];    /* likewise, as a partner of those */
    } members[(PACE_FOLLOWED + 1) * PACE_PARTNERS];
    struct pace_circle_path { /* from the source through a partner to a peer */
        uint32_t place;       /* of that partner among the peer's events */
        int next;
        float weight;
    } paths[PACE_FOLLOWED * PACE_PARTNERS];
} pace_circle;

/* `followed` has the partners of the source's first PACE_FOLLOWED partners. */
void pace_circle_fill(pace_circle *circle, uint32_t source, const pace_partners *own,
                      const pace_partners *followed);

/* Writes PACE_OVERLAP_WIDTH values. */
void pace_describe_overlap(float *values, const pace_circle *circle, uint32_t candidate,
                           const pace_node_profile *profile);

#endif
