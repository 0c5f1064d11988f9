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

static void gather_candidates(pace_tgn_view view, pace_range candidates) {
    const pace_tgn_network *network = view.network;
    const pace_matrix inputs = pace_rows_in(network->decoder.candidates, candidates);
    const pace_matrix embeddings = network->attention.embeddings, facts = view.lookup->facts;
    gather(&network->ops, pace_columns(inputs, 0, embeddings.columns), embeddings,
           view.lookup->candidate_root + candidates.begin);
    gather(&network->ops, pace_columns(inputs, embeddings.columns, facts.columns),
           pace_rows_in(facts, candidates), NULL);
}

void pace_tgn_fill_candidates(pace_tgn_view view, pace_range candidates,
                              const pace_circle *circle) {
    if (view.network->settings.pair_history)
        pace_describe_pairs(view.lookup, view.graph, 0, candidates, circle);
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
        pace_circle circle;
        for (int64_t i = sources.begin; i < sources.end; i++) {
            if (view.graph->has_profiles)
                pace_circle_of(&circle, lookup, i);
            pace_describe_pairs(lookup, view.graph, i,
                                pace_candidates_of(decoder, (pace_range){i, i + 1}), &circle);
        }
        ops->encode_times(pace_columns(pace_rows_in(decoder->candidates, candidates),
                                       attention->embeddings.columns + lookup->facts.columns,
                                       attention->core.code.width),
                          lookup->pair_gap + candidates.begin, attention->core.code);
    }
    gather_candidates(view, candidates);
    gather(ops, pace_rows_in(decoder->sources, sources), attention->embeddings,
           lookup->source_root + sources.begin);
    const pace_link_targets targets = {.truths = lookup->truths,
                                       .offsets = view.graph->has_profiles ? lookup->offsets : NULL,
                                       .gradient_scale = decoding->gradient_scale / 2};
    pace_link_decoder_run(decoder, ops, sources, targets);
}

void pace_tgn_prepare_calibration(pace_tgn_view view, pace_range sources) {
    const pace_calibration *layer = &view.network->calibration;
    for (int64_t i = sources.begin; i < sources.end; i++)
        pace_describe_source(pace_row(layer->inputs, i), view.lookup, view.graph, i);
    pace_calibration_forward(layer, &view.network->ops, sources);
}

/* The decoder says which destination a source chooses, given that it acts. The calibration learns
 * whether it does, from each event, its last negative, which is uniform, and historical pairs. */
static void calibrate(pace_tgn_view view, const pace_decoding *decoding) {
    const pace_calibration *layer = &view.network->calibration;
    const int64_t fan = view.network->decoder.head.fan;
    const float scale = decoding->gradient_scale;
    pace_tgn_prepare_calibration(view, decoding->sources);
    for (int64_t i = decoding->sources.begin; i < decoding->sources.end; i++) {
        float *logits = view.network->decoder.head.logits + i * fan;
        if (scale == 0) {
            for (int64_t which = 0; which < fan; which++)
                logits[which] = pace_calibrated(layer, i, logits[which]);
        } else if (i < decoding->features.rows) {
            pace_calibration_learn(layer, i, logits[0], true, scale);
            pace_calibration_learn(layer, i, logits[fan - 1], false, scale);
        } else {
            pace_calibration_learn(layer, i, logits[0], false,
                                   scale * view.lookup->historical_weight);
        }
    }
    if (scale != 0)
        pace_calibration_backward(layer, &view.network->ops, decoding->sources);
}

/* The first candidate of each source. */
static pace_matrix destinations_of(const pace_link_decoder *decoder, pace_matrix candidates,
                                   pace_range sources) {
    candidates.stride *= decoder->head.fan;
    return pace_rows_in(candidates, sources);
}

static void multiply_by(pace_matrix matrix, float factor) {
    for (int64_t row = 0; row < matrix.rows; row++)
        for (int64_t i = 0; i < matrix.columns; i++)
            pace_row(matrix, row)[i] *= factor;
}

static void gather_counts(pace_tgn_view view, pace_range sources, pace_matrix features,
                          pace_matrix to) {
    gather(&view.network->ops, to, pace_rows_in(view.lookup->counts, sources), NULL);
    for (int64_t row = 0; row < to.rows; row++) {
        float *values = pace_row(to, row);
        for (int end = 0; end < 2; end++)
            values = pace_compare_levels(values, pace_row(features, row), features.columns);
        pace_describe_tails(values, pace_row(features, row), features.columns);
    }
}

/* Its inputs are the true link's, the event's features and its ends' counts, and its gradients join
 * the link's. The link's many inputs would let it learn a rare label's few examples by heart, so
 * beside counts they are damped, which slows the learning of their weights. */
static void decode_labels(pace_tgn_view view, const pace_decoding *decoding) {
    const float damping = view.graph->roles > 0 ? 0.1F : 1;
    const pace_ops *ops = &view.network->ops;
    const pace_link_decoder *links = &view.network->decoder, *labels = &view.network->label_decoder;
    const pace_range sources = {decoding->sources.begin,
                                pace_min(decoding->sources.end, decoding->features.rows)};
    const pace_matrix inputs = pace_rows_in(labels->candidates, sources);
    const int64_t width = decoding->features.columns, counts = view.lookup->counts.columns;
    const int64_t shared = inputs.columns - width - counts - 1;
    const pace_matrix features = pace_columns(inputs, shared, width);

    gather(ops, pace_rows_in(labels->sources, sources), pace_rows_in(links->sources, sources),
           NULL);
    gather(ops, pace_columns(inputs, 0, shared), destinations_of(links, links->candidates, sources),
           NULL);
    gather(ops, features, pace_rows_in(decoding->features, sources), NULL);
    multiply_by(pace_rows_in(labels->sources, sources), damping);
    multiply_by(pace_columns(inputs, 0, shared), damping);
    if (counts > 0)
        gather_counts(view, sources, features, pace_columns(inputs, shared + width, counts));
    pace_link_decoder_run(labels, ops, sources,
                          (pace_link_targets){decoding->labels, NULL, decoding->gradient_scale});
    if (decoding->gradient_scale == 0)
        return;
    multiply_by(pace_rows_in(labels->source_gradients, sources), damping);
    multiply_by(pace_rows_in(labels->candidate_gradients, sources), damping);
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
    if (network->settings.mixed_negatives)
        calibrate(view, decoding);
    if (network->settings.label && decoding->features.rows > sources.begin)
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
