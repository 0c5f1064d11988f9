#include "models/tgn/stream.h"

#include <string.h>

void pace_stream_rewind(pace_stream *stream) {
    memset(stream->nodes, 0, (size_t)stream->events->node_count * sizeof *stream->nodes);
    if (stream->pairs)
        pace_pairs_forget(stream->pairs);
    stream->next = stream->seen = stream->taken = 0;
}

pace_range pace_stream_next_batch(const pace_stream *stream) {
    const pace_events *events = stream->events;
    const int64_t split_end = stream->next < events->train_end ? events->train_end
                              : stream->next < events->val_end ? events->val_end
                                                               : events->count;
    return (pace_range){stream->next, pace_min(stream->next + stream->batch, split_end)};
}

static void remember(pace_stream *stream, uint32_t id, int64_t event) {
    pace_node *node = &stream->nodes[id];
    node->latest = (uint16_t)(node->latest + 1 == stream->slots ? 0 : node->latest + 1);
    node->degree = (uint16_t)pace_min(node->degree + 1, stream->slots);
    stream->rings[id * stream->slots + node->latest] = event;
}

void pace_stream_see_until(pace_stream *stream, int64_t time) {
    const pace_events *events = stream->events;
    for (; stream->seen < events->count && events->list[stream->seen].time < time; stream->seen++) {
        const pace_event event = events->list[stream->seen];
        remember(stream, event.source, stream->seen);
        if (event.destination != event.source)
            remember(stream, event.destination, stream->seen);
        if (stream->pairs)
            pace_pairs_meet(stream->pairs, event);
    }
}

pace_range pace_stream_next_intake(const pace_stream *stream) {
    const pace_events *events = stream->events;
    const int64_t after = pace_stream_next_batch(stream).end;
    if (after == events->count)
        return (pace_range){stream->taken, after};
    int64_t end = stream->taken;
    while (events->list[end].time < events->list[after].time)
        end++;
    return (pace_range){stream->taken, end};
}

static void post(pace_stream *stream, uint32_t id, int64_t event) {
    pace_node *node = &stream->nodes[id];
    /* Only a message from before this intake has reached the memory; later ones are replaced. */
    if (node->message <= stream->taken)
        node->memory_time = stream->events->list[pace_max(0, node->message - 1)].time;
    node->message = event + 1;
}

void pace_stream_pass_batch(pace_stream *stream) {
    const pace_range intake = pace_stream_next_intake(stream);
    for (int64_t event = intake.begin; event < intake.end; event++) {
        post(stream, stream->events->list[event].source, event);
        post(stream, stream->events->list[event].destination, event);
    }
    stream->next = pace_stream_next_batch(stream).end;
    stream->taken = intake.end;
}
