/* The handle of paceline/live.h, and the two ways in which it meets the graph: taking events in,
 * and looking at the graph as a later event would find it. */
#ifndef PACE_INFERENCE_TGN_LIVE_H
#define PACE_INFERENCE_TGN_LIVE_H

#include "base/cleanup.h"
#include "base/file.h"
#include "base/pool.h"
#include "inference/tgn/trained.h"
#include "models/tgn/scorer.h"
#include "models/tgn/state.h"

#include <paceline/live.h>

#include <sys/stat.h>

typedef struct pace_known_file {
    pace_path path;
    struct stat version; /* when the handle was opened, or last saved there; zero if absent */
} pace_known_file;

/* Where a handle saves its state, and what it knows of the files there. */
typedef struct pace_saver {
    pace_known_file from, to, model;
    pace_path config;
    bool is_named; /* whether `to` was given, rather than being `from` */
    bool overwrite;
    int lock; /* on the run whose state `to` is, so that no training starts there; or -1 */
} pace_saver;

/* Call it before the state is read. Close the lock also after a failure. */
pace_status pace_saver_open(pace_saver *saver, const char *run, const pace_live_options *options,
                            pace_error *error);

/* Whether `path` is the run's weights or configuration. */
bool pace_saver_is_model(const pace_saver *saver, const char *path);

/* Refuses an input, which may be NULL, that the state would be saved over. */
pace_status pace_saver_check_input(const pace_saver *saver, const char *input, pace_error *error);

/* The latest events are not in the graph yet, since more may come at the same time and must not
 * see them. Queries see them through these overlays, which grow as events arrive. */
typedef struct pace_query_view {
    pace_overlay rings;
    pace_overlay memory[2]; /* as a batch would find it that began at the last time, and later */
} pace_query_view;

/* Where the state stood before it took in the events from `begin` until `end`. */
typedef struct pace_graph_mark {
    int64_t begin, end, batch_fill;
    int64_t origin, seen, due, taken; /* of the graph */
} pace_graph_mark;

typedef struct pace_backup {
    pace_overlay rings, memory;
} pace_backup;

/* What it takes to roll the state back to before the current call. */
typedef struct pace_transaction {
    bool has_backups;
    pace_backup backup;
    pace_graph_mark mark;
    int64_t node_count, destination_count;
    int64_t final_time, final_count; /* of the window */
} pace_transaction;

enum {
    PACE_USUAL_LATENESS = 60,   /* seconds */
    PACE_WINDOW_EVENTS = 10000, /* that the state can go back over, however short their span */
};

/* What it takes to undo one round of events. The overlays are snapshots. */
typedef struct pace_lateness_step {
    pace_graph_mark mark;
    pace_overlay *rings, *memory;
} pace_lateness_step;

typedef struct pace_lateness {
    double seconds;
    int64_t final_time, final_count; /* of the state's events, once the current call has ended */
    pace_lateness_step *steps;
    int64_t first, end, capacity;
    pace_backup backup;  /* of the step that is being made */
    pace_events waiting; /* that were set aside; only their list and features */
    int64_t replayed;    /* of those */
} pace_lateness;

struct pace_live {
    pace_trained run;
    const pace_monitor *monitor;
    pace_path state_dir;
    pace_tgn_state state;
    pace_scorer scorer;
    uint32_t checksum;    /* of the weights */
    bool *is_destination; /* a store: [node] */
    int64_t compact_at;   /* a count of events */
    double max_gap;       /* seconds; 0 for the usual limit */
    pace_query_view view;
    pace_transaction transaction;
    pace_lateness window;

    pace_saver saver;
    struct pace_replier *replier; /* made for the first line */
};
PACE_DEFINE_AUTO(pace_live)

/* Refuses a `save_to` that could not be written or replaced. */
pace_status pace_live_check_saving(const pace_live *live, pace_error *error);

/* The time of the last event; INT64_MIN without one. */
int64_t pace_live_now(const pace_live *live);

/* Where the next event may be expected: as far after the last time as that was after the one
 * before. With daily data that is the next day. */
int64_t pace_live_soon(const pace_live *live);

/* Refuses a time before `earliest`, or far beyond the last event. `what` begins the message. */
pace_status pace_live_check_time(const pace_live *live, int64_t time, int64_t earliest,
                                 const char *what, pace_error *error);

/* A NULL `text` gives pace_live_soon. */
pace_status pace_live_parse_time(const pace_live *live, const char *text,
                                 pace_time_spelling spelling, int64_t *time, pace_error *error);

/* Readies the view for queries at `time`, which is not before the last event. */
pace_status pace_live_view_at(pace_live *live, int64_t time, pace_error *error);

/* Drops the view's overlays. Call it before the events are renumbered. */
void pace_live_drop_view(pace_live *live);

/* The state as it stands, before `count` more events. */
pace_graph_mark pace_live_mark(const pace_live *live, int64_t count);

/* Copies what the marked events, just appended, are about to change in the first nodes. */
pace_status pace_backup_extend(pace_backup *backup, const pace_live *live, pace_graph_mark mark,
                               int64_t node_count, pace_error *error);
void pace_backup_clear(pace_backup *backup);

/* Takes the graph and its events back to a mark. Nodes and destinations stay. */
void pace_live_restore(pace_live *live, pace_graph_mark mark, const pace_overlay *rings,
                       const pace_overlay *memory);

/* Reserves enough memory for every node to become a destination. */
pace_status pace_live_make_room(pace_live *live, pace_error *error);
void pace_live_schedule_compaction(pace_live *live);

/* How many numbers an event's scores are: its probability, and perhaps its label's. */
static inline int64_t pace_live_score_count(const pace_live *live) {
    return 1 + live->run.settings.label;
}

/* Fails unless the model's answers are finite. A state is too large to search beforehand. */
pace_status pace_live_check_answers(const float *answers, int64_t count, pace_error *error);

/* Scores the events of `later`, whose nodes are the state's, into the rows of `scores` that they
 * came from. None may be older than the window. With `takes_in`, each is then taken in, as part of
 * a transaction. */
pace_status pace_live_score(pace_live *live, const pace_events *later, bool takes_in, float *scores,
                            pace_error *error);

void pace_replier_free(struct pace_replier *replier);

#endif
