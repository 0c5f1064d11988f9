/* Event logs: how to read one, and how to generate one.
 *
 * In every options struct, set `size` to its sizeof and leave zero what should keep its default. */
#ifndef PACELINE_DATA_H
#define PACELINE_DATA_H

#include <paceline/status.h>

/* A column is named by its header or by its number from 1. A list is separated by commas, and may
 * hold ranges of numbers such as "5-20". */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields go last */
typedef struct pace_events_options {
    size_t size;
    const char *source; /* columns; by default found by name, position and content */
    const char *destination;
    const char *time;
    const char *time_unit;  /* of times that are plain numbers: "ns" to "days" */
    const char *date_order; /* of dates such as 01/02/2024: "dmy" or "mdy" */
    const char *features;   /* a list, or "none"; by default all that hold no label or row id */
    const char *ignore;     /* a list of columns to leave out */
    const char *label;      /* a column of two values, for a second head to learn */
    bool bipartite;         /* sources and destinations are different nodes even under one id */
    bool shared_ids;        /* one id is one node, whatever the header suggests */
    double val_fraction;    /* of the events, cut at a time quantile; default 0.15, or PACE_OFF */
    double test_fraction;   /* default 0.15, or PACE_OFF (-1) for none */
    const char *decimal;    /* the mark in numbers such as 1,234: "point" or "comma" */
    bool skip_blank;        /* leave out, and count, the rows that lack an id */
    bool as_written;        /* "NA", "null" and the like are ids, and not missing ones */
    const char *encoding;   /* without a byte-order mark, as iconv names it; default UTF-8 */
} pace_events_options;

typedef struct pace_generate_options {
    size_t size;
    int64_t events;   /* default 100,000 */
    int64_t nodes;    /* default one for every 20 events */
    int64_t features; /* numeric columns after the time; default none */
    uint64_t seed;
    bool bipartite;           /* users and items instead of one kind of node */
    bool random_destinations; /* uniform, so that there is nothing to learn: a check for leaks */
    bool overwrite;           /* replace the file even if it is no generated log */
    const pace_monitor *monitor;
} pace_generate_options;

/* Writes a seeded event log with skewed degrees and learnable structure, as CSV under a comment
 * that labels it as generated. The file appears whole or not at all; "-" is standard output. */
PACE_API pace_status pace_generate_events(const char *path, const pace_generate_options *options,
                                          pace_error *error);

#endif
