/* Putting a trained TGN to work: scoring new events, recommending, embedding and evaluating.
 *
 * In every options struct, set `size` to its sizeof and leave zero what should keep its default.
 * NULL stands for all the defaults. */
#ifndef PACELINE_LIVE_H
#define PACELINE_LIVE_H

#include <paceline/train.h>

/* A run's model with a state: what it knows of the graph, up to some event. One thread at a time
 * may use it. */
typedef struct pace_live pace_live;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields go last */
typedef struct pace_live_options {
    size_t size;
    const char *state;           /* a file to start from; default the run's own */
    bool fresh;                  /* start from an empty graph instead */
    const char *save_to;         /* where pace_live_save writes by default; else as `state` */
    const char *node_features;   /* a table of new or changed nodes */
    int64_t batch;               /* events between changes of the memory; default as in training */
    int64_t threads;             /* default: the cores at hand */
    pace_precision precision;    /* auto is fp32 */
    const char *state_dir;       /* a folder for a state that outgrows memory */
    const pace_monitor *monitor; /* must outlive the handle */
    bool will_save;              /* fail at once if saving would, and lock the run */
    bool overwrite;              /* see pace_live_save */
    const char *max_gap;         /* see pace_live_set_max_gap */
    const char *decimal;         /* "point" or "comma", for `node_features` */
    bool skip_blank;             /* for it too, as in pace_events_options */
    bool as_written;
    const char *encoding;     /* of `node_features`, likewise */
    const char *max_lateness; /* how far an event may lie before the latest; default "60s" */
} pace_live_options;

/* Whether `path` is the folder of a TGN's run. */
PACE_API bool pace_is_tgn_run(const char *path);

/* The caller frees `*out`. */
PACE_API pace_status pace_live_open(pace_live **out, const char *run,
                                    const pace_live_options *options, pace_error *error);

/* A time more than this after the last event is refused, such as "4000d". NULL is the default: five
 * years, or half the log's span if that is more, and no time that looks like a mistyped date. */
PACE_API pace_status pace_live_set_max_gap(pace_live *live, const char *max_gap, pace_error *error);

/* Safe on NULL. It saves nothing. */
PACE_API void pace_live_free(pace_live *live);

/* Writes the state, whole or not at all. `path` may be NULL. It never replaces another model's
 * state, one that another process has saved since this handle was opened, or that of a run which is
 * being trained. Only with the option `overwrite` does it replace a state that has events which
 * this one lacks, or a named file that is no state. */
PACE_API pace_status pace_live_save(pace_live *live, const char *path, pace_error *error);

/* Writes the whole run into `folder`, with the state as it is now. The run's own folder just gets
 * the state. Another run, or saved events, are replaced only with `overwrite`, and no file that a
 * run did not write is. */
PACE_API pace_status pace_live_save_run(pace_live *live, const char *folder, bool overwrite,
                                        pace_error *error);

/* The answer to one of the three calls below: in each row some texts, and then some numbers. */
typedef struct pace_live_table {
    int64_t rows;
    int64_t text_columns;
    int64_t number_columns;
    int64_t whole_columns;    /* the first so many of the numbers are counts */
    const char *const *names; /* of all columns */
    const char *const *texts; /* [rows][text_columns] */
    const float *numbers;     /* [rows][number_columns]; NaN for a blank row of the input */
} pace_live_table;

typedef enum pace_node_kind {
    PACE_NODE_ANY = 0,
    PACE_NODE_SOURCE = 1,
    PACE_NODE_DESTINATION = 2,
} pace_node_kind;

/* Destinations for every source, or with sources beside them, for each source its own. */
typedef struct pace_live_list {
    size_t size;
    const char *data; /* the path of a list of ids, or of a table of sources and destinations */
    const char *const *destinations; /* ids in UTF-8, instead of `data` */
    const char *const *sources;      /* one for each of those; may be NULL */
    size_t count;
} pace_live_list;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields go last */
typedef struct pace_live_request {
    size_t size;
    const char *data;                  /* the path of a table; "-" is standard input */
    const pace_events_options *events; /* for columns under other names than in training */
    bool no_update;                    /* to predict: score the events, and take none in */

    /* To recommend and embed. */
    const char *const *nodes; /* ids in UTF-8, instead of `data` */
    size_t node_count;
    const char *at; /* a time as in the log; default that of the row, or just after the state's */
    int64_t top;    /* destinations a source; default 10 */
    bool unmet;     /* only those that it has not met */
    pace_node_kind kind; /* which nodes of a bipartite graph to embed */

    bool allow_repeats; /* to predict: take the table in even if the state has the same events */

    /* To predict: a failure may leave the earliest events taken in. That spares a copy of each node
     * and pair that the events touch. */
    bool no_rollback;

    /* To recommend: the only destinations to score, and those to leave out. Each may be NULL. */
    const pace_live_list *candidates;
    const pace_live_list *exclude;

    bool exact; /* to recommend: score all destinations, however many, instead of retrieving some */
} pace_live_request;

/* Scores each event and then takes it in: a row for each, in the table's order, with its ids, its
 * `probability` and perhaps its `label_probability`. A blank row has empty texts and NaN. A call
 * that fails or is interrupted leaves the state as it was. */
PACE_API pace_status pace_live_predict(pace_live_table **out, pace_live *live,
                                       const pace_live_request *request, pace_error *error);

/* For a model with a label delay: gives earlier events the labels in the table `data`, which has
 * their sources, destinations and times. A call that fails changes nothing. */
PACE_API pace_status pace_live_label(pace_live *live, const pace_live_request *request,
                                     pace_error *error);

/* `source`, `destination`, `rank` and `probability`: the likeliest destinations of each source. */
PACE_API pace_status pace_live_recommend(pace_live_table **out, pace_live *live,
                                         const pace_live_request *request, pace_error *error);

/* `node`, in a bipartite graph `kind`, and the embedding: of the given nodes, or else of all. */
PACE_API pace_status pace_live_embed(pace_live_table **out, pace_live *live,
                                     const pace_live_request *request, pace_error *error);

typedef enum pace_live_format {
    PACE_LIVE_CSV = 0,
    PACE_LIVE_JSON = 1,
    PACE_LIVE_NPY = 2,   /* the numbers alone, as NumPy stores them */
    PACE_LIVE_TEXTS = 3, /* the texts alone, as CSV */
} pace_live_format;

/* The file appears whole or not at all, and replaces only an earlier table of the same kind. "-" is
 * standard output. */
PACE_API pace_status pace_live_table_write(const pace_live_table *table, const char *path,
                                           pace_live_format format, pace_error *error);

/* pace_live_embed into a file, which is checked first. NAME.npy gets NAME.ids.csv beside it. */
PACE_API pace_status pace_live_embed_save(pace_live *live, const pace_live_request *request,
                                          const char *path, pace_live_format format,
                                          pace_error *error);

/* Safe on NULL. */
PACE_API void pace_live_table_free(pace_live_table *table);

/* Answers one line of `paceline serve`. A line that cannot be carried out changes nothing and gets
 * a reply that says why, which is no failure of the call. `*reply` is one line of JSON without its
 * end, borrowed until the next call. */
PACE_API pace_status pace_live_reply(const char **reply, pace_live *live, const char *line,
                                     size_t length, pace_error *error);

/* How many events the state has taken in, those of training included. */
PACE_API int64_t pace_live_events(const pace_live *live);

typedef struct pace_evaluate_options {
    size_t size;
    const char *data;          /* the training log (default where it was then), or newer events */
    const char *node_features; /* likewise */
    bool validation;           /* score that split, to choose among runs, instead of the test */
    int64_t ranked;  /* events to rank against all destinations; default all, up to 10^8 links; or
                        PACE_OFF */
    int64_t threads; /* default: the cores at hand */
    const char *state_dir;
    bool json; /* instead of a table */
    const pace_monitor *monitor;
    const char *encoding; /* of the tables, as in pace_events_options; default as in training */
    const char *state;    /* that newer events follow; default the run's own */
    const char *max_gap;  /* as in pace_live_options */
} pace_evaluate_options;

/* What `paceline eval` prints for a TGN's run. Free `*text` with pace_text_free. */
PACE_API pace_status pace_evaluate_tgn(char **text, const char *run,
                                       const pace_evaluate_options *options, pace_error *error);

#endif
