/* The parts of the forward pass that training and scoring share. */
#include "models/tgn/context.h"
#include "models/tgn/network.h"

static void gather(const pace_ops *ops, pace_matrix to, pace_matrix from, const int64_t *rows) {
    ops->copy_rows(&(pace_row_copy){.to = to, .from = from, .from_rows = rows, .count = to.rows});
}

static void scatter(const pace_ops *ops, pace_matrix to, const int64_t *rows, pace_matrix from,
                    bool add) {
    ops->copy_rows(
        &(pace_row_copy){.to = to, .to_rows = rows, .from = from, .count = from.rows, .add = add});
}

pace_matrix pace_event_features(const pace_events *events) {
    return (pace_matrix){events->features, events->count, events->feature_count,
                         events->feature_count};
}

/* One row of [the partners' memory | features], as the mean over the events of a message. */
static void average_message(pace_tgn_view view, int64_t row, pace_matrix to) {
    const pace_graph *graph = view.graph;
    const pace_states *states = &view.lookup->states;
    const uint32_t id = (uint32_t)states->node[row];
    const int64_t count = states->tied[row], width = graph->memory.columns;
    int64_t events[PACE_MAX_TIED] = {states->message[row]}, partners[PACE_MAX_TIED];
    for (int64_t i = 0; i < count; i++) {
        if (i > 0)
            events[i] = pace_graph_tied_before(graph, id, events[i - 1]);
        partners[i] = pace_partner(graph->events->list[events[i]], id);
    }
    view.network->ops.average_rows(pace_columns(to, 0, width), graph->memory, partners, count);
    view.network->ops.average_rows(pace_columns(to, width, to.columns - width),
                                   pace_event_features(graph->events), events, count);
}

/* state = GRU([memory | the partner's memory | features | time code], memory) */
void pace_tgn_apply_messages(pace_tgn_view view, pace_range tile, pace_gru_rows rows) {
    const pace_ops *ops = &view.network->ops;
    const pace_attention *core = &view.network->attention.core;
    const pace_states *states = &view.lookup->states;
    const pace_events *events = view.graph->events;
    const pace_matrix memory = view.graph->memory, inputs = pace_gru_inputs(ops, rows);
    const int64_t width = memory.columns, features = events->feature_count;

    gather(ops, pace_columns(inputs, 0, width), memory, states->node + tile.begin);
    gather(ops, pace_columns(inputs, width, width), memory, states->partner + tile.begin);
    if (events->count > 0)
        gather(ops, pace_columns(inputs, 2 * width, features), pace_event_features(events),
               states->message + tile.begin);
    for (int64_t row = tile.begin; row < tile.end; row++)
        if (states->tied[row] != 1)
            average_message(
                view, row,
                pace_columns(pace_rows(inputs, row - tile.begin, 1), width, width + features));
    ops->encode_times(pace_columns(inputs, 2 * width + features, core->code.width),
                      states->gap + tile.begin, core->code);

    const pace_matrix nodes = pace_rows_in(core->nodes, tile);
    const int64_t own = events->node_feature_count;
    pace_gru_forward(&view.network->cell, ops, rows, nodes);
    gather(ops, pace_columns(nodes, width, own),
           (pace_matrix){events->node_features, events->node_count, own, own},
           states->node + tile.begin);
}

static void describe_pairs(pace_tgn_view view, int64_t source_root, pace_range candidates) {
    const pace_recent_events source =
        view.network->settings.pair_context
            ? pace_recent_events_of(view.lookup, view.graph, source_root)
            : (pace_recent_events){0};
    for (int64_t candidate = candidates.begin; candidate < candidates.end; candidate++)
        pace_describe_pair(view.lookup, view.graph, &source, candidate);
}

static void gather_candidates(pace_tgn_view view, pace_range candidates) {
    const pace_tgn_network *network = view.network;
    const pace_matrix inputs = pace_rows_in(network->decoder.candidates, candidates);
    const pace_matrix embeddings = network->attention.embeddings, facts = view.lookup->facts;
    gather(&network->ops, pace_columns(inputs, 0, embeddings.columns), embeddings,
           view.lookup->candidate_root + candidates.begin);
    gather(&network->ops, pace_columns(inputs, embeddings.columns, facts.columns),
           pace_rows_in(facts, candidates), NULL);
}

void pace_tgn_fill_candidates(pace_tgn_view view, int64_t source_root, pace_range candidates) {
    if (view.network->settings.pair_history)
        describe_pairs(view, source_root, candidates);
    gather_candidates(view, candidates);
}

static void decode_links(pace_tgn_view view, const pace_decoding *decoding) {
    const pace_ops *ops = &view.network->ops;
    const pace_link_decoder *decoder = &view.network->decoder;
    const pace_graph_attention *attention = &view.network->attention;
    const pace_lookup *lookup = view.lookup;
    const pace_range sources = decoding->sources;
    const pace_range candidates = pace_candidates_of(decoder, sources);

    if (view.network->settings.pair_history) {
        for (int64_t i = sources.begin; i < sources.end; i++)
            describe_pairs(view, lookup->source_root[i],
                           pace_candidates_of(decoder, (pace_range){i, i + 1}));
        ops->encode_times(pace_columns(pace_rows_in(decoder->candidates, candidates),
                                       attention->embeddings.columns + lookup->facts.columns,
                                       attention->core.code.width),
                          lookup->pair_gap + candidates.begin, attention->core.code);
    }
    gather_candidates(view, candidates);
    gather(ops, pace_rows_in(decoder->sources, sources), attention->embeddings,
           lookup->source_root + sources.begin);
    pace_link_decoder_run(decoder, ops, sources, NULL, decoding->gradient_scale / 2);
}

/* The first candidate of each source. */
static pace_matrix destinations_of(const pace_link_decoder *decoder, pace_matrix candidates,
                                   pace_range sources) {
    candidates.stride *= decoder->head.fan;
    return pace_rows_in(candidates, sources);
}

/* Its inputs are the true link's and the event's features, and its gradients join the link's. */
static void decode_labels(pace_tgn_view view, const pace_decoding *decoding) {
    const pace_ops *ops = &view.network->ops;
    const pace_link_decoder *links = &view.network->decoder, *labels = &view.network->label_decoder;
    const pace_range sources = decoding->sources;
    const pace_matrix inputs = pace_rows_in(labels->candidates, sources);
    const int64_t shared = links->candidates.columns - 1;

    gather(ops, pace_rows_in(labels->sources, sources), pace_rows_in(links->sources, sources),
           NULL);
    gather(ops, pace_columns(inputs, 0, shared), destinations_of(links, links->candidates, sources),
           NULL);
    gather(ops, pace_columns(inputs, shared, decoding->features.columns),
           pace_rows_in(decoding->features, sources), NULL);
    pace_link_decoder_run(labels, ops, sources, decoding->labels, decoding->gradient_scale);
    if (decoding->gradient_scale == 0)
        return;
    scatter(ops, pace_rows_in(links->source_gradients, sources), NULL,
            pace_rows_in(labels->source_gradients, sources), true);
    scatter(ops, destinations_of(links, links->candidate_gradients, sources), NULL,
            pace_rows_in(labels->candidate_gradients, sources), true);
}

void pace_tgn_decode(pace_tgn_view view, const pace_decoding *decoding) {
    const pace_tgn_network *network = view.network;
    const pace_link_decoder *decoder = &network->decoder;
    const pace_range sources = decoding->sources;
    const pace_range candidates = pace_candidates_of(decoder, sources);
    decode_links(view, decoding);
    if (network->settings.label && decoding->features.rows > 0)
        decode_labels(view, decoding);
    if (decoding->gradient_scale == 0)
        return;
    scatter(&network->ops, network->attention.embedding_gradients,
            view.lookup->source_root + sources.begin,
            pace_rows_in(decoder->source_gradients, sources), false);
    scatter(&network->ops, network->attention.embedding_gradients,
            view.lookup->candidate_root + candidates.begin,
            pace_rows_in(decoder->candidate_gradients, candidates), false);
}
