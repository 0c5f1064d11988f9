/* Writes a made-up event log. A node's community and partners are hashes of its number, and only
 * the latest events are remembered, so memory depends on neither the events nor the nodes. */
#include "base/memory.h"
#include "base/monitor.h"
#include "base/output.h"
#include "base/random.h"
#include "data/events/reader.h"
#include "io/table/splitter.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEFAULT_EVENTS = 100000,
    EVENTS_PER_NODE = 20,
    COMMUNITY_SIZE = 50,
    PARTNERS = 6,
    PARTNER_CHANGES = 2, /* how often in the log a node replaces each of its partners */
    REMEMBERED = 512,
    EVENTS_PER_REPORT = 1 << 14,
    LONGEST_CELL = 24,
};

static const int64_t start_milliseconds = 1704067200000; /* the first instant of 2024 */
static const double most_milliseconds = 2 * 365 * 86400e3;

/* How an event came about. */
typedef enum cause { REPEAT, PARTNER, NEIGHBOUR, STRANGER } cause;

typedef struct generator {
    pace_generate_options options;
    pace_random random;
    uint64_t partner_key;
    uint64_t trait_key;
    int64_t sources;
    int64_t destinations;
    int64_t communities; /* a node's is its number modulo this */
    double mean_gap;     /* in milliseconds */
    int64_t time;
    pace_event latest[REMEMBERED];

    pace_writer writer;
    size_t used;
    char text[16 << 10];
} generator;

static double draw(generator *log) {
    return pace_random_unit(pace_random_next(&log->random));
}

/* Rank r of `count` comes up in proportion to r^(-2/3), so degrees follow a power law. */
static int64_t skewed(uint64_t bits, int64_t count) {
    const double unit = pace_random_unit(bits);
    return pace_min((int64_t)(unit * unit * unit * (double)count), count - 1);
}

static int64_t neighbour_of(const generator *log, int64_t source, uint64_t bits) {
    const int64_t community = source % log->communities;
    const int64_t members = pace_ceil_div(log->destinations - community, log->communities);
    return community + log->communities * skewed(bits, members);
}

/* Each of a node's partners holds its place for a while, and they are replaced at different times.
 */
static int64_t partner_of(generator *log, int64_t source, int64_t index) {
    const int64_t place = skewed(pace_random_next(&log->random), PARTNERS);
    const uint64_t key = pace_random_at(log->partner_key, (uint64_t)(source * PARTNERS + place));
    const double age = (double)index / (double)log->options.events * PARTNER_CHANGES;
    return neighbour_of(log, source, pace_random_at(key, (uint64_t)(age + pace_random_unit(key))));
}

static cause choose_pair(generator *log, int64_t index, pace_event *event) {
    const double chance = draw(log);
    if (chance < 0.35 && index > 0) {
        const int64_t back = skewed(pace_random_next(&log->random), pace_min(index, REMEMBERED));
        *event = log->latest[(index - 1 - back) % REMEMBERED];
        if (!log->options.bipartite && !log->options.random_destinations && chance < 0.15)
            *event = (pace_event){.source = event->destination, .destination = event->source};
        return REPEAT;
    }
    const int64_t source = skewed(pace_random_next(&log->random), log->sources);
    const cause why = chance < 0.80 ? PARTNER : chance < 0.95 ? NEIGHBOUR : STRANGER;
    const uint64_t bits = pace_random_next(&log->random);
    int64_t destination = why == PARTNER     ? partner_of(log, source, index)
                          : why == NEIGHBOUR ? neighbour_of(log, source, bits)
                                             : skewed(bits, log->destinations);
    if (!log->options.bipartite && destination == source)
        destination = (source + log->communities) % log->destinations;
    *event = (pace_event){.source = (uint32_t)source, .destination = (uint32_t)destination};
    return why;
}

static void flush(generator *log) {
    pace_writer_write(&log->writer, log->text, log->used);
    log->used = 0;
}

/* Writes number / 10^places and then `after`. printf would be most of the generator's time. */
static inline void put_number(generator *log, int64_t number, int places, char after) {
    if (log->used + LONGEST_CELL > sizeof log->text)
        flush(log);
    char digits[2 * LONGEST_CELL] = {0};
    char *at = digits + LONGEST_CELL;
    *--at = after;
    uint64_t rest = (uint64_t)(number < 0 ? -number : number);
    for (int written = 0; rest > 0 || written <= places; rest /= 10) {
        *--at = (char)('0' + rest % 10);
        if (++written == places)
            *--at = '.';
    }
    at[-1] = '-';
    at -= number < 0;
    memcpy(log->text + log->used, at, LONGEST_CELL); /* a fixed size needs no call */
    log->used += (size_t)(digits + LONGEST_CELL - at);
}

/* Under noise, the first feature tells whether the pair will meet again, and the others tell the
 * destination's community. */
static void put_features(generator *log, const pace_event *event, cause why) {
    const uint64_t traits =
        pace_random_at(log->trait_key, (uint64_t)(event->destination % log->communities));
    for (int64_t i = 0; i < log->options.features; i++) {
        const double signal = i > 0 ? 2 * pace_random_unit(pace_random_at(traits, (uint64_t)i)) - 1
                              : why <= PARTNER ? 0.5
                                               : -0.5;
        const double rise = draw(log);
        const double noise = rise - draw(log);
        put_number(log, (int64_t)((signal + 2 * noise) * 1e4), 4,
                   i + 1 < log->options.features ? ',' : '\n');
    }
}

static void put_event(generator *log, int64_t index) {
    pace_event event;
    const cause why = choose_pair(log, index, &event);
    if (log->options.random_destinations)
        event.destination =
            (uint32_t)pace_random_below(pace_random_next(&log->random), log->destinations);
    log->latest[index % REMEMBERED] = event;
    const double burst = draw(log); /* 4u³ has a mean of 1: many short gaps and a few long ones */
    log->time += 1 + (int64_t)(4 * burst * burst * burst * log->mean_gap);
    put_number(log, event.source, 0, ',');
    put_number(log, event.destination, 0, ',');
    put_number(log, log->time, 0, log->options.features > 0 ? ',' : '\n');
    if (log->options.features > 0)
        put_features(log, &event, why);
}

static void put_heading(generator *log) {
    const pace_generate_options *options = &log->options;
    log->used = (size_t)snprintf(
        log->text, sizeof log->text,
        "# " PACE_GENERATED_COMMENT ", not real data: %" PRId64 " events among up to %" PRId64
        " nodes%s, seed %" PRIu64 "\n%s,timestamp%s",
        options->events, options->nodes,
        options->random_destinations ? " with random destinations" : "", options->seed,
        options->bipartite ? "user_id,item_id" : "src,dst", options->features > 0 ? ",f" : "\n");
    for (int64_t i = 1; i <= options->features; i++) {
        put_number(log, i, 0, i < options->features ? ',' : '\n');
        if (i < options->features)
            log->text[log->used++] = 'f';
    }
}

static pace_status put_log(generator *log, pace_error *error) {
    put_heading(log);
    const int64_t count = log->options.events;
    for (int64_t index = 0; index < count && !log->writer.failure;) {
        for (const int64_t end = pace_min(count, index + EVENTS_PER_REPORT); index < end; index++)
            put_event(log, index);
        const pace_progress progress = {
            .stage = "generating", .unit = "events", .done = index, .total = count, .loss = NAN};
        PACE_TRY(pace_report_progress(log->options.monitor, progress, error));
    }
    flush(log);
    return PACE_OK;
}

static pace_status configure(generator *log, pace_error *error) {
    pace_generate_options *options = &log->options;
    const int64_t most_events = INT64_C(1000000000000);
    const int64_t fewest_nodes = options->bipartite ? 3 : 2;
    if (options->events == 0)
        options->events = DEFAULT_EVENTS;
    if (options->events < 0 || options->events > most_events)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--events must be from 1 to %s",
                         pace_format_integer(most_events).text);
    if (options->nodes == 0)
        options->nodes = pace_min(pace_max(options->events / EVENTS_PER_NODE, 10), INT32_MAX);
    if (options->nodes < fewest_nodes || options->nodes > INT32_MAX)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--nodes must be from %" PRId64 " to %s",
                         fewest_nodes, pace_format_integer(INT32_MAX).text);
    if (options->features < 0 || options->features > PACE_MAX_COLUMNS - 3)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--features must be from 0 to %s",
                         pace_format_integer(PACE_MAX_COLUMNS - 3).text);
    log->destinations = options->bipartite ? pace_max(options->nodes / 5, 2) : options->nodes;
    log->sources = options->bipartite ? options->nodes - log->destinations : options->nodes;
    log->communities = pace_max(log->destinations / COMMUNITY_SIZE, 1);
    log->mean_gap = fmin(30e3, most_milliseconds / (double)options->events);
    log->time = start_milliseconds;
    log->random.key = pace_random_at(options->seed, 0);
    log->partner_key = pace_random_at(options->seed, 1);
    log->trait_key = pace_random_at(options->seed, 2);
    return PACE_OK;
}

pace_status pace_generate_events(const char *path, const pace_generate_options *options,
                                 pace_error *error) {
    generator log = {0};
    PACE_TRY(pace_options_copy(&log.options, sizeof log.options, options, error));
    PACE_TRY(configure(&log, error));
    const pace_output_file output = {path,
                                     {"a generated log", "# " PACE_GENERATED_COMMENT ", "},
                                     pace_named(log.options.overwrite)};
    PACE_TRY(pace_output_open(&log.writer, output, error));
    return pace_writer_end(&log.writer, put_log(&log, error), error);
}
