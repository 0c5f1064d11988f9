/* Ranks the true destinations of evenly spaced events among their rivals, by the model and by the
 * rules, for the mean reciprocal rank and hits@10. */
#ifndef PACE_MODELS_TGN_MRR_H
#define PACE_MODELS_TGN_MRR_H

#include "models/tgn/rules.h"
#include "models/tgn/scorer.h"

/* The pairs that meet at the times of some events. A zeroed one is ready; free its `pairs`. */
typedef struct pace_current_pairs {
    pace_pairs pairs;
    pace_range events; /* all at those times */
} pace_current_pairs;

/* Costs nothing while the times stay the same, however many events share them. */
pace_status pace_current_pairs_move(pace_current_pairs *current, const pace_events *events,
                                    pace_range some, pace_error *error);

/* The arrays are stores. */
typedef struct pace_mrr {
    pace_scorer *scorer;
    pace_rules *rules; /* whose split it ranks */
    int64_t count;     /* of the events */
    int64_t stride;    /* one in so many destinations is a rival */

    const pace_arrivals *arrivals;
    pace_arrivals all; /* where the future's destinations are rivals too */
    pace_current_pairs current;
    int64_t scored, scored_batch_end; /* the event that the next three are for */
    uint32_t *sample;                 /* the candidates, if the stride is above 1 */
    double *scores;                   /* [candidate][ranker] */
    bool *is_rival;

    int64_t done;
    double reciprocals[PACE_RANKERS], hits[PACE_RANKERS];
    double squares; /* of the model's reciprocal ranks */
} pace_mrr;

/* `mrr` starts zeroed but for its first four members; free it also after a failure. */
pace_status pace_mrr_open(pace_mrr *mrr, pace_error *error);
void pace_mrr_free(pace_mrr *mrr);

/* The event to rank next; the split's end after the last. */
int64_t pace_mrr_next(const pace_mrr *mrr);

/* Ranks it. The scorer must see the graph as that event does, in a batch up to `batch_end`. */
pace_status pace_mrr_rank(pace_mrr *mrr, int64_t batch_end, pace_error *error);

/* How many candidates the split's last event has. */
int64_t pace_mrr_destinations(const pace_mrr *mrr);

/* {"mrr", "hits_at_10"}; NULL when memory runs out. */
json_t *pace_mrr_json(const pace_mrr *mrr, pace_ranker ranker);

/* Of the model's MRR as an estimate of the whole split's, were the sample a random one. */
double pace_mrr_standard_error(const pace_mrr *mrr);

#endif
