/* paceline ring bench */
#include "../base/units.h"
#include "ring_session.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZES = 128, STEP = 4 };

static const struct {
    const char *name;
    size_t size;
} types[] = {{"fp32", 4}, {"fp64", 8}, {"bf16", 2}, {"fp16", 2}, {"int32", 4}, {"int64", 8}};

typedef struct bench_request {
    pace_ring_trial trial;
    size_t sizes[MAX_SIZES];
    size_t size_count;
} bench_request;

/* Reads the size before the next comma or "..", and moves past it. Returns 0 if there is none. */
static size_t read_size(const char **text) {
    const char *range = strstr(*text, ".."), *end = strchrnul(*text, ',');
    end = range && range < end ? range : end;
    char word[64];
    snprintf(word, sizeof word, "%.*s", (int)(end - *text), *text);
    const double bytes = pace_quantity_parse(PACE_UNIT_BUFFER, word);
    *text = end;
    return bytes > 0 && bytes < 0x1p50 ? (size_t)bytes : 0;
}

static bool read_sizes(bench_request *request, const char *list) {
    const char *at = list;
    do {
        const size_t first = read_size(&at);
        const bool range = strncmp(at, "..", 2) == 0;
        at += range ? 2 : 0;
        const size_t last = range ? read_size(&at) : first;
        if (first == 0 || last < first || (*at && *at != ',')) {
            complain("--sizes takes bytes such as 8MiB, 4,1K,1M or 4..64M, not \"%s\"", list);
            return false;
        }
        for (size_t size = first, done = 0; done < last; size *= STEP) {
            if (request->size_count == MAX_SIZES) {
                complain("--sizes takes at most %d sizes", MAX_SIZES);
                return false;
            }
            request->sizes[request->size_count++] = done = size < last ? size : last;
        }
    } while (*at++);
    return true;
}

/* Prints a figure in a column, with the first of three units that keeps it below a thousand. */
static void print_cell(double value, const char *const units[3], int width) {
    int unit = 0;
    for (; unit < 2 && value >= 999.5; unit++)
        value /= 1000;
    if (isnan(value))
        printf(" %*s", width, "-");
    else
        printf(" %*.*f %s", width - 1 - (int)strlen(units[unit]),
               value < 0.9995  ? 3
               : value < 9.995 ? 2
                               : value < 99.95,
               value, units[unit]);
}

static void print_time(double seconds) {
    print_cell(1e6 * seconds, (const char *[]){"us", "ms", "s "}, 9);
}

/* Bus bandwidth, as in NCCL's tests: what each link of a flat ring would carry in a second. It is
 * comparable across numbers of ranks. */
static double bus_bandwidth(size_t bytes, int ranks, double seconds) {
    return 2.0 * (ranks - 1) / ranks * (double)bytes / seconds;
}

static void print_row(const pace_ring_trial *trial, size_t bytes, int ranks) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    int unit = 0;
    while (unit < 3 && bytes % ((size_t)1024 << 10 * unit) == 0)
        unit++;
    const pace_ring_spread *ours = &trial->seconds;
    printf("%7zu %-3s %6s", bytes >> 10 * unit, units[unit], trial->path);
    print_time(ours->median);
    print_time(ours->least);
    print_cell(bus_bandwidth(bytes, ranks, ours->median) / 1e3,
               (const char *[]){"kB/s", "MB/s", "GB/s"}, 11);
    print_time(trial->mpi_seconds.median);
    if (isnan(trial->mpi_seconds.median))
        printf(" %9s", "-");
    else
        printf(" %8.2f×", trial->mpi_seconds.median / ours->median);
    print_time(trial->bound_seconds);
    print_time(trial->model_seconds);
    putchar('\n');
}

static void print_number(const char *key, double value) {
    if (isfinite(value))
        printf(", \"%s\": %.6g", key, value);
    else
        printf(", \"%s\": null", key);
}

static void print_json_row(const pace_ring_trial *trial, size_t bytes, int ranks) {
    printf("{\"bytes\": %zu, \"path\": \"%s\", \"rounds\": %d", bytes, trial->path,
           trial->rounds_made);
    print_number("seconds", trial->seconds.median);
    print_number("least_seconds", trial->seconds.least);
    print_number("most_seconds", trial->seconds.most);
    print_number("bus_bytes_per_second", bus_bandwidth(bytes, ranks, trial->seconds.median));
    print_number("mpi_seconds", trial->mpi_seconds.median);
    print_number("mpi_least_seconds", trial->mpi_seconds.least);
    print_number("mpi_most_seconds", trial->mpi_seconds.most);
    print_number("bound_seconds", trial->bound_seconds);
    print_number("model_seconds", trial->model_seconds);
    putchar('}');
}

static pace_status print_json(ring_session *session, const bench_request *request,
                              const pace_ring_trial *trials) {
    printf("{\"format\": 1, \"type\": \"%s\", \"in_place\": %s, \"bf16_wire\": %s, \"rows\": [",
           types[trials->type].name, trials->in_place ? "true" : "false",
           trials->bf16_wire ? "true" : "false");
    for (size_t i = 0; i < request->size_count; i++) {
        fputs(i > 0 ? ",\n" : "\n", stdout);
        print_json_row(&trials[i], trials[i].count * types[trials->type].size,
                       session->library.size(session->ring));
    }
    fputs("],\n\"network\": ", stdout);
    const pace_status status = print_ring(session, PACE_RING_JSON);
    puts("}");
    return status;
}

static pace_status run_trials(ring_session *session, const void *context) {
    const bench_request *request = context;
    const int ranks = session->library.size(session->ring);
    const bool table = session->prints && !session->json;
    if (ranks == 1) {
        strcpy(session->error.message, // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
               "one rank has nothing to exchange; start this as: mpirun -n 8 paceline ring bench");
        return PACE_ERROR_USAGE;
    }
    pace_status status = table ? print_ring(session, PACE_RING_DRAWING) : PACE_OK;
    if (table)
        printf("\n%11s %6s %9s %9s %11s %9s %9s %9s %9s\n", "size", "path", "median", "best",
               "bus rate", "MPI", "speed-up", "bound", "model");
    pace_ring_trial trials[MAX_SIZES] = {{0}};
    const size_t size = types[request->trial.type].size;
    for (size_t i = 0; i < request->size_count && status == PACE_OK; i++) {
        trials[i] = request->trial;
        trials[i].count = (request->sizes[i] + size - 1) / size;
        fflush(stdout);
        status = session->library.time(session->ring, &trials[i], &session->error);
        if (status == PACE_OK && table)
            print_row(&trials[i], trials[i].count * size, ranks);
    }
    if (status == PACE_OK && table)
        printf("\nSums of %s%s%s. Every result was right on every rank.\n",
               types[trials->type].name, trials->in_place ? ", in place" : "",
               trials->bf16_wire ? ", which the ring sent as bf16" : "");
    return status == PACE_OK && session->prints && !table ? print_json(session, request, trials)
                                                          : status;
}

int ring_bench(command_line *line) {
    ring_session session = {0};
    bench_request request = {.trial.size = sizeof request.trial};
    const char *sizes = "4..16M";
    int type = PACE_RING_FP32;
    int64_t rounds = 0;
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--sizes", "LIST", &sizes, "bytes, as 4,64K,8MiB; A..B steps by four (4..16M)"},
        {FLAG_CHOICE, "--type", "fp32|fp64|bf16|fp16|int32|int64", &type, "(fp32)"},
        {FLAG_COUNT, "--rounds", "N", &rounds, "default: five, and more of short calls"},
        {FLAG_SWITCH, "--in-place", NULL, &request.trial.in_place, "the sum replaces the input"},
        {FLAG_SWITCH, "--bf16-wire", NULL, &request.trial.bf16_wire, "fp32 travels between hosts as bf16"},
        {FLAG_SWITCH, "--no-mpi", NULL, &request.trial.without_mpi, "do not time MPI_Allreduce"},
        {FLAG_TEXT, "--topology", "FILE", &session.options.topology, "take the switches from here"},
        {FLAG_NUMBER, "--deadline", "SECONDS", &session.options.deadline, "name a rank that stalls this long"},
        {FLAG_SWITCH, "--json", NULL, &session.json, "print JSON instead of the table"},
        {FLAG_SWITCH, "--quiet", NULL, &session.quiet, "print no notes"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .about = "Times the ring's allreduce beside MPI_Allreduce and the links' bound, and checks "
                 "every result.",
        .example = "mpirun -n 8 paceline ring bench --sizes 4K..64M",
    };
    if (!parse_command_line(line, help) || !read_sizes(&request, sizes))
        return line->exit_status;
    request.trial.type = (pace_ring_type)type;
    request.trial.rounds = rounds < INT32_MAX ? (int)rounds : INT32_MAX;
    return run_ring_session(&session, run_trials, &request);
}
