#include "ring/probe/stream.h"

#include "base/monitor.h"
#include "base/order.h"
#include "ring/engine/transport.h"
#include "ring/runtime.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEPTH = 4, /* messages under way. Equal amounts get equal shares of a full link's queue. */
    SMALLEST_MESSAGE = 8 << 10,
    FIRST_MESSAGE = 32 << 10,
    LARGEST_MESSAGE = 1 << 20,
    MESSAGES = 128, /* in a round, at the best rate */
    MAX_LAPS = 256,
    PINGS = 9,
    LONGEST_STRETCH = 16,
    MAX_DEPTH = DEPTH * LONGEST_STRETCH,
    WINDOW_BYTES = DEPTH * LARGEST_MESSAGE,
    OVER = -2,
};

/* A round moves `enough_bytes` at the best rate, within these seconds. Its start is left out, while
 * connections speed up and token buckets run dry. */
static const double enough_bytes = 4 << 20, shortest_round = 0.02, longest_round = 0.12;
static const double longest_precise_round = 0.3, longest_stretched_round = 1, warm_up = 0.3;

/* A lap is the time in which a window of messages goes each way. It must outlast several latencies,
 * which on a busy host are the scheduler's, and the typical lap must be near the mean one. */
static const double latencies_a_lap = 6, most_unevenness = 0.15;

/* The interquartile mean, which a pause or a burst does not move. */
static double typical(double *values, int count) {
    pace_sort_numbers(values, count);
    double sum = 0;
    for (int i = count / 4; i < count - count / 4; i++)
        sum += values[i];
    const int kept = count - count / 4 * 2;
    return sum / kept;
}

static double latency_to(const pace_streams *streams, int partner) {
    double seconds[PINGS];
    char mark = 0;
    for (int i = 0; i < PINGS; i++) {
        const double began = pace_clock();
        if (streams->host < partner)
            MPI_Send(&mark, 1, MPI_BYTE, partner, PACE_TAG_PROBE, streams->comm);
        MPI_Recv(&mark, 1, MPI_BYTE, partner, PACE_TAG_PROBE, streams->comm, MPI_STATUS_IGNORE);
        if (streams->host > partner)
            MPI_Send(&mark, 1, MPI_BYTE, partner, PACE_TAG_PROBE, streams->comm);
        seconds[i] = (pace_clock() - began) / 2;
    }
    return typical(seconds, PINGS);
}

static char *buffer_of(const pace_streams *streams, pace_stream_task order, int64_t message,
                       bool incoming) {
    return streams->buffers + (2 * (message % order.depth) + incoming) * order.message_bytes;
}

/* A message's first byte says whether its sender's time is up. */
static void post(const pace_streams *streams, pace_stream_task order, int64_t message, bool last,
                 MPI_Request *requests) {
    *buffer_of(streams, order, message, false) = (char)last;
    MPI_Irecv(buffer_of(streams, order, message, true), order.message_bytes, MPI_BYTE,
              order.partner, PACE_TAG_PROBE, streams->comm, &requests[0]);
    MPI_Isend(buffer_of(streams, order, message, false), order.message_bytes, MPI_BYTE,
              order.partner, PACE_TAG_PROBE, streams->comm, &requests[1]);
}

/* A host that wakes up to full buffers sees a few laps in almost no time. So the lap time is
 * bounded below by the `overall` mean, which includes the round's start and end. */
static void judge(pace_flow *flow, pace_stream_task order, double *laps, int count,
                  double overall) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += laps[i];
    const double mean = count > 0 ? sum / count : overall;
    const double lap = count > 0 ? fmax(typical(laps, count), overall / 2) : overall;
    flow->rate = (double)order.depth * order.message_bytes / lap;
    flow->disturbed =
        lap < latencies_a_lap * flow->latency || fabs(lap - mean) > most_unevenness * mean;
}

/* Each completed exchange posts another, until a message says to stop. Both ends see the same
 * messages, so they stop at the same one. */
static void stream(const pace_streams *streams, pace_stream_task order, pace_flow *flow) {
    MPI_Request requests[MAX_DEPTH][2];
    MPI_Status statuses[2];
    double laps[MAX_LAPS], now = 0, lap_began = 0;
    int lap_count = 0;
    int64_t posted = 0;
    const double began = pace_clock();
    for (; posted < order.depth; posted++)
        post(streams, order, posted, false, requests[posted]);
    bool ending = false;
    for (int64_t message = 0; message < posted; message++) {
        MPI_Request *pair = requests[message % order.depth];
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow the index
        MPI_Waitall(2, pair, statuses);
        now = pace_clock() - began;
        if (message % order.depth == order.depth - 1) {
            if (lap_began > warm_up * order.seconds && lap_began < order.seconds)
                laps[lap_count++ % MAX_LAPS] = now - lap_began;
            lap_began = now;
        }
        ending = ending || *buffer_of(streams, order, message, false) ||
                 *buffer_of(streams, order, message, true);
        if (!ending)
            post(streams, order, posted++, now > order.seconds, pair);
    }
    judge(flow, order, laps, (int)pace_min(lap_count, MAX_LAPS),
          now * order.depth / (double)posted);
}

/* Takes part in one round, or returns false when the probe is over. Only rank 0 has `flows`. */
static bool take_part(pace_streams *streams, pace_flow *flows) {
    pace_stream_task order;
    MPI_Scatter(streams->orders, sizeof order, MPI_BYTE, &order, sizeof order, MPI_BYTE, 0,
                streams->comm);
    if (order.partner == OVER)
        return false;
    pace_flow flow = {.latency = order.partner >= 0 ? latency_to(streams, order.partner) : 0};
    MPI_Barrier(streams->comm);
    if (order.partner >= 0)
        stream(streams, order, &flow);
    MPI_Gather(&flow, sizeof flow, MPI_BYTE, flows, sizeof flow, MPI_BYTE, 0, streams->comm);
    streams->rounds++;
    return true;
}

/* A stretched window has more messages, not larger ones: those would wait for a handshake. */
static pace_stream_task task_for(double rate, double most_seconds, int stretch) {
    const double seconds = fmin(fmax(enough_bytes / rate, shortest_round), most_seconds);
    const int bytes = (int)fmin(fmax(rate * seconds / MESSAGES, SMALLEST_MESSAGE), LARGEST_MESSAGE);
    return (pace_stream_task){.message_bytes = bytes,
                              .depth = (int)pace_min(DEPTH * stretch, WINDOW_BYTES / bytes),
                              .seconds =
                                  fmin(seconds * fmax(1, stretch / 2.0), longest_stretched_round)};
}

static void lead(pace_streams *streams, pace_stream_task order, const int *partners,
                 pace_flow *flows) {
    for (int host = 0; host < streams->hosts; host++) {
        order.partner = partners[host];
        streams->orders[host] = order;
    }
    take_part(streams, flows);
    for (int host = 0; host < streams->hosts; host++)
        streams->best_rate = fmax(streams->best_rate, flows[host].rate);
}

/* Among many hosts a few are always disturbed, and the clustering outvotes those. */
static bool is_disturbed(const pace_streams *streams, const pace_flow *flows) {
    int disturbed = 0;
    for (int host = 0; host < streams->hosts; host++)
        disturbed += flows[host].disturbed;
    return 4 * disturbed > streams->hosts;
}

bool pace_streams_round(void *context, const int *partners, bool precise, pace_flow *flows) {
    pace_streams *streams = context;
    const pace_stream_task pilot = {
        .message_bytes = FIRST_MESSAGE, .depth = DEPTH, .seconds = shortest_round};
    if (streams->rounds == 0 || precise) /* only to learn how fast the links are */
        lead(streams, pilot, partners, flows);
    double slowest = streams->best_rate;
    for (int host = 0; precise && host < streams->hosts; host++)
        slowest = partners[host] >= 0 ? fmin(slowest, flows[host].rate) : slowest;
    for (;; streams->stretch *= 2) {
        lead(streams,
             task_for(precise ? slowest : streams->best_rate,
                      precise ? longest_precise_round : longest_round, streams->stretch),
             partners, flows);
        const bool steady = !is_disturbed(streams, flows);
        if (steady || streams->stretch == LONGEST_STRETCH)
            return steady;
    }
}

pace_status pace_streams_open(pace_streams *streams, MPI_Comm comm, pace_error *error) {
    *streams = (pace_streams){MPI_COMM_NULL, .stretch = 1};
    MPI_Comm_rank(comm, &streams->host);
    MPI_Comm_size(comm, &streams->hosts);
    streams->buffers = pace_allocate(2, WINDOW_BYTES, "the probe", error);
    streams->orders = pace_allocate(streams->hosts, sizeof *streams->orders, "the probe", error);
    const pace_status status = streams->buffers && streams->orders ? PACE_OK : PACE_ERROR_MEMORY;
    PACE_TRY(pace_runtime_agree(comm, status, error));
    streams->comm = comm;
    return PACE_OK;
}

void pace_streams_serve(pace_streams *streams) {
    for (int host = 0; streams->comm != MPI_COMM_NULL && host < streams->hosts; host++)
        streams->orders[host].partner = OVER;
    while (streams->comm != MPI_COMM_NULL && take_part(streams, NULL))
        continue;
    free(streams->buffers);
    free(streams->orders);
}
