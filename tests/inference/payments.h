/* A generated log of payments, as a table and as JSON lines, and short ways into the live calls.
 *
 * Several events share each time, new payers keep arriving, and a payment is fraud when its amount
 * is large for its channel. `luck` is a label that nothing foretells. */
#ifndef PACE_TESTS_LIVE_PAYMENTS_H
#define PACE_TESTS_LIVE_PAYMENTS_H

#include "support/training.h"

enum { TRAINED = 2000, FIRST_TIME = 1700000000, TIME_STEP = 60, EVENTS_PER_TIME = 7 };

typedef struct payment {
    int payer, payee;
    int64_t time;
    double amount;
    const char *channel;
    bool fraud, luck;
} payment;

payment payment_at(int64_t index);

/* Returns `path`. */
const char *write_payments(const char *path, int64_t first, int64_t end);

/* Valid until the next call. */
const char *payment_line(int64_t index);

#define TGN(...) ((pace_tgn_options){__VA_ARGS__})
#define TRAIN(...) ((pace_train_options){__VA_ARGS__})
#define COLUMNS(...) (&(pace_events_options){.size = sizeof(pace_events_options), __VA_ARGS__})

/* Its labels tell nothing, but they move its scores once they are 70 events old. */
#define DELAYED(...) \
    TGN(.events = COLUMNS(.label = "luck", .ignore = "fraud"), .label_delay = "10min", __VA_ARGS__)

/* Narrow widths unless it goes on from a run, batch 50, and two epochs unless told otherwise. */
pace_status train_narrow(pace_run **out, const char *data, pace_train_options train,
                         pace_tgn_options tgn, pace_error *error);

/* A group's set-up: enters a scratch folder, and trains "run" on "trained.csv", with its label. */
int train_on_payments(void **state);

pace_live *open_live(const char *run, pace_live_options options);
pace_live_table *predict(pace_live *live, const char *data, bool no_update);

/* The reply as JSON, which stays valid until the next; NULL for a line frees it. */
const json_t *reply_to(pace_live *live, const char *line);

#endif
