/* paceline ring probe and paceline ring bench: a ring on all ranks, of which the first prints. */
#include "../base/units.h"
#include "../ring/library.h"
#include "commands.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZES = 128, STEP = 4 };

static const struct {
    const char *name;
    size_t size;
} types[] = {{"fp32", 4}, {"fp64", 8}, {"bf16", 2}, {"fp16", 2}, {"int32", 4}, {"int64", 8}};

typedef struct ring_session {
    pace_ring_options options;
    pace_ring_library library;
    pace_ring *ring;
    bool prints;

    const char *save; /* probe: a topology file to write, or NULL */
    bool overwrite;

    pace_ring_trial trials[MAX_SIZES]; /* bench: one for each size */
    size_t trial_count;
} ring_session;

/* By the launcher's variables, for when there is no ring to ask. */
static bool is_first_rank(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    rank = rank ? rank : getenv("PMIX_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

/* A file that cannot be saved is refused before the probe. The other ranks are waiting by then, and
 * not every launcher ends them, so this one joins with an option that makes the opening fail. */
static pace_status open_ring(ring_session *session, pace_error *error) {
    const pace_ring_library *library = &session->library;
    const pace_status status = session->save && is_first_rank()
                                   ? library->export(NULL, session->save, session->overwrite, error)
                                   : PACE_OK;
    if (status == PACE_OK)
        return library->open(&session->ring, &session->options, error);
    session->options.deadline = -1;
    library->open(&session->ring, &session->options, NULL);
    return status;
}

/* Opens the ring and measures its links, does the work, and closes the ring. */
static pace_status run_session(command_line *line, ring_session *session,
                               pace_status (*work)(command_line *, ring_session *)) {
    PACE_TRY(pace_ring_library_load(&session->library, &line->error));
    session->options.monitor = console_open(line->quiet);
    signal(SIGINT, SIG_DFL); /* there is nothing to save */
    signal(SIGTERM, SIG_DFL);
    session->options.size = sizeof session->options;
    session->options.measure = true;
    session->options.no_thread = true; /* threads would slow MPI's own small calls */
    pace_status status = open_ring(session, &line->error);
    session->prints =
        status == PACE_OK ? session->library.rank(session->ring) == 0 : is_first_rank();
    if (status == PACE_OK)
        status = work(line, session);
    fflush(stdout);
    /* The launcher kills all ranks once one fails, so only the rank that prints does. After a stall
     * every rank fails, since that one may be the stalled one. */
    const bool speaks = session->prints || status == PACE_ERROR_STALLED;
    status = console_report(speaks ? status : PACE_OK, &line->error);
    session->library.close(session->ring);
    return status;
}

static pace_status print_ring(command_line *line, const ring_session *session) {
    const pace_ring_view view = line->json ? PACE_RING_JSON : PACE_RING_DRAWING;
    return print_output(
        line, session->library.describe(&line->output, session->ring, view, &line->error));
}

static pace_status show_and_save(command_line *line, ring_session *session) {
    if (!session->prints)
        return PACE_OK;
    PACE_TRY(print_ring(line, session));
    if (session->library.size(session->ring) == 1 && !line->quiet)
        fputs("one rank has no network; start this as: mpirun -n 8 paceline ring probe\n", stderr);
    if (!session->save)
        return PACE_OK;
    PACE_TRY(
        session->library.export(session->ring, session->save, session->overwrite, &line->error));
    if (!line->quiet)
        fprintf(stderr, "wrote %s; name it in PACELINE_TOPOLOGY to skip the probe\n",
                session->save);
    return PACE_OK;
}

pace_status ring_probe(command_line *line) {
    ring_session session = {0};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--save", "FILE", &session.save, "write the tree as a topology file"},
        {FLAG_SWITCH, "--overwrite", NULL, &session.overwrite, "replace FILE if it exists"},
        {FLAG_TEXT, "--topology", "FILE", &session.options.topology, "take the switches from here, and only measure"},
        {FLAG_SWITCH, "--json", NULL, &line->json, "print JSON instead of the drawing"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .about =
            "Finds the hosts, racks and tiers above them, and draws them with their links' rates.",
        .example = "mpirun -n 8 paceline ring probe --save cluster.conf",
    };
    PACE_TRY(parse_command_line(line, help));
    return run_session(line, &session, show_and_save);
}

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

/* Adds a copy of `trial` for each size in `list`. */
static pace_status add_trials(command_line *line, ring_session *session, pace_ring_trial trial,
                              const char *list) {
    const size_t element = types[trial.type].size;
    const char *at = list;
    do {
        const size_t first = read_size(&at);
        const bool range = strncmp(at, "..", 2) == 0;
        at += range ? 2 : 0;
        const size_t last = range ? read_size(&at) : first;
        if (first == 0 || last < first || (*at && *at != ','))
            return refuse(line, "--sizes takes bytes such as 8MiB, 4,1K,1M or 4..64M, not \"%s\"",
                          list);
        for (size_t size = first, done = 0; done < last; size *= STEP) {
            if (session->trial_count == MAX_SIZES)
                return refuse(line, "--sizes takes at most %d sizes", MAX_SIZES);
            done = size < last ? size : last;
            trial.count = (done + element - 1) / element;
            session->trials[session->trial_count++] = trial;
        }
    } while (*at++);
    return PACE_OK;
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

static size_t bytes_of(const pace_ring_trial *trial) {
    return trial->count * types[trial->type].size;
}

/* Bus bandwidth, as in NCCL's tests: what each link of a flat ring would carry in a second. It is
 * comparable across numbers of ranks. */
static double bus_bandwidth(const pace_ring_trial *trial, int ranks) {
    return 2.0 * (ranks - 1) / ranks * (double)bytes_of(trial) / trial->seconds.median;
}

static void print_row(const pace_ring_trial *trial, int ranks) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    const size_t bytes = bytes_of(trial);
    int unit = 0;
    while (unit < 3 && bytes % ((size_t)1024 << 10 * unit) == 0)
        unit++;
    const pace_ring_spread *ours = &trial->seconds;
    printf("%7zu %-3s %6s", bytes >> 10 * unit, units[unit], trial->path);
    print_time(ours->median);
    print_time(ours->least);
    print_cell(bus_bandwidth(trial, ranks) / 1e3, (const char *[]){"kB/s", "MB/s", "GB/s"}, 11);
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

static void print_json_row(const pace_ring_trial *trial, int ranks) {
    printf("{\"bytes\": %zu, \"path\": \"%s\", \"rounds\": %d", bytes_of(trial), trial->path,
           trial->rounds_made);
    print_number("seconds", trial->seconds.median);
    print_number("least_seconds", trial->seconds.least);
    print_number("most_seconds", trial->seconds.most);
    print_number("bus_bytes_per_second", bus_bandwidth(trial, ranks));
    print_number("mpi_seconds", trial->mpi_seconds.median);
    print_number("mpi_least_seconds", trial->mpi_seconds.least);
    print_number("mpi_most_seconds", trial->mpi_seconds.most);
    print_number("bound_seconds", trial->bound_seconds);
    print_number("model_seconds", trial->model_seconds);
    putchar('}');
}

static pace_status print_json(command_line *line, const ring_session *session) {
    const pace_ring_trial *trials = session->trials;
    printf("{\"format\": 1, \"type\": \"%s\", \"in_place\": %s, \"bf16_wire\": %s, \"rows\": [",
           types[trials->type].name, trials->in_place ? "true" : "false",
           trials->bf16_wire ? "true" : "false");
    for (size_t i = 0; i < session->trial_count; i++) {
        fputs(i > 0 ? ",\n" : "\n", stdout);
        print_json_row(&trials[i], session->library.size(session->ring));
    }
    fputs("],\n\"network\": ", stdout);
    PACE_TRY(print_ring(line, session));
    puts("}");
    return PACE_OK;
}

static pace_status run_trials(command_line *line, ring_session *session) {
    pace_ring_trial *trials = session->trials;
    const int ranks = session->library.size(session->ring);
    const bool table = session->prints && !line->json;
    if (ranks == 1)
        return refuse(
            line,
            "one rank has nothing to exchange; start this as: mpirun -n 8 paceline ring bench");
    if (table) {
        PACE_TRY(print_ring(line, session));
        printf("\n%11s %6s %9s %9s %11s %9s %9s %9s %9s\n", "size", "path", "median", "best",
               "bus rate", "MPI", "speed-up", "bound", "model");
    }
    for (size_t i = 0; i < session->trial_count; i++) {
        fflush(stdout);
        PACE_TRY(session->library.time(session->ring, &trials[i], &line->error));
        if (table)
            print_row(&trials[i], ranks);
    }
    if (table)
        printf("\nSums of %s%s%s. Every result was right on every rank.\n",
               types[trials->type].name, trials->in_place ? ", in place" : "",
               trials->bf16_wire ? ", which the ring sent as bf16" : "");
    return session->prints && line->json ? print_json(line, session) : PACE_OK;
}

pace_status ring_bench(command_line *line) {
    ring_session session = {0};
    pace_ring_trial trial = {sizeof trial};
    const char *sizes = "4..16M";
    int64_t rounds = 0;
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--sizes", "LIST", &sizes, "bytes, as 4,64K,8MiB; A..B steps by four (4..16M)"},
        {FLAG_CHOICE, "--type", "fp32|fp64|bf16|fp16|int32|int64", &trial.type, "(fp32)"},
        {FLAG_COUNT, "--rounds", "N", &rounds, "default: five, and more of short calls"},
        {FLAG_SWITCH, "--in-place", NULL, &trial.in_place, "the sum replaces the input"},
        {FLAG_SWITCH, "--bf16-wire", NULL, &trial.bf16_wire, "fp32 travels between hosts as bf16"},
        {FLAG_SWITCH, "--no-mpi", NULL, &trial.without_mpi, "do not time MPI_Allreduce"},
        {FLAG_TEXT, "--topology", "FILE", &session.options.topology, "take the switches from here"},
        {FLAG_NUMBER, "--deadline", "SECONDS", &session.options.deadline, "name a rank that stalls this long"},
        {FLAG_SWITCH, "--json", NULL, &line->json, "print JSON instead of the table"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .about = "Times the ring's allreduce beside MPI_Allreduce and the links' bound, and checks "
                 "every result.",
        .example = "mpirun -n 8 paceline ring bench --sizes 4K..64M",
    };
    PACE_TRY(parse_command_line(line, help));
    trial.rounds = rounds < INT32_MAX ? (int)rounds : INT32_MAX;
    PACE_TRY(add_trials(line, &session, trial, sizes));
    return run_session(line, &session, run_trials);
}
