/* Baselines for links: the rules that a practitioner would try before training a model. Each knows
 * only the events that are strictly earlier than the one that it scores. */
#ifndef PACE_MODELS_TGN_RULES_H
#define PACE_MODELS_TGN_RULES_H

#include "models/tgn/state.h"

/* What ranks links: the model, or a rule. */
typedef enum pace_ranker {
    PACE_BY_MODEL,
    PACE_BY_PAIR_SEEN,      /* whether the pair has met before */
    PACE_BY_LATEST_MEETING, /* how recently it met */
    PACE_BY_PAIR_FREQUENCY, /* how often the source went there, its latest events counting most */
    PACE_BY_POPULARITY,     /* how often anyone went there lately */
    PACE_BY_ITEM_KNN,       /* the cosine similarity to where the source went */
    PACE_BY_EDGEBANK, /* whether the source went to the destination before this batch of 200 */
    PACE_RANKERS,
} pace_ranker;

/* As in records. */
const char *pace_ranker_name(pace_ranker ranker);

/* The arrays are stores. */
typedef struct pace_rules {
    const pace_tgn_state *state;
    pace_range split;
    pace_ranker rankers; /* how many there are */

    int64_t event;       /* that they are ready for */
    int64_t first, next; /* they know these events, counted as they came */
    struct pace_rule_node *nodes;
    struct pace_visit *visits; /* grouped by source */
    uint32_t *visitors;        /* grouped by destination; each source once */
    pace_pairs pairs;
    int64_t repeats;
    bool leaves_out_visited;
    double weight, growth; /* what the next event adds to popularity, and its factor an event */

    uint32_t source; /* that the next two are for; PACE_NO_NODE for none */
    struct pace_affinity *affinities;
    uint32_t *touched; /* the nodes whose affinities are not zero */
    int64_t touched_count;

    pace_pairs bank; /* EdgeBank's */
    int64_t bank_next;
} pace_rules;

/* `rules` starts zeroed but for its first three members; free it also after a failure. */
pace_status pace_rules_open(pace_rules *rules, pace_error *error);
void pace_rules_free(pace_rules *rules);

/* Readies them for an event of the split. Going back costs as much as opening them. */
pace_status pace_rules_reach(pace_rules *rules, int64_t event, pace_error *error);

/* What the model made of a link. `gap` is -1 for a pair that has never met. */
typedef struct pace_answer {
    double logit, gap;
} pace_answer;

/* Writes each ranker's score, `stride` apart. Links of one source cost less in a row. */
void pace_rules_score(pace_rules *rules, pace_event link, pace_answer answer, double *scores,
                      int64_t stride);

#endif
