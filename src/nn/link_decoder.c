#include "nn/link_decoder.h"

static void name_tensors(const pace_link_decoder *decoder, pace_parameters *parameters) {
    const pace_matrix candidate = decoder->candidate_weights, logit = decoder->head.weights;
    const int64_t width = candidate.columns, pair = candidate.rows - width - 1;
    const pace_tensor tensors[] = {
        {"source.weight", width, width, width, {{decoder->source_weights}}},
        {"destination.weight", width, width, width, {{pace_rows(candidate, 0, width)}}},
        {"destination.bias", width, 0, width, {{pace_rows(candidate, width + pair, 1)}}},
        {"logit.weight", 1, width, width, {{pace_columns(logit, 0, width), .by_output = true}}},
        {"logit.bias", 1, 0, width, {{pace_columns(logit, width, 1), .by_output = true}}},
        {"pair.weight", width, pair, pair, {{pace_rows(candidate, width, pair)}}},
    };
    for (size_t i = 0; i < PACE_COUNT(tensors) - (pair == 0); i++)
        pace_parameters_name(parameters, tensors[i]);
}

void pace_link_decoder_build(pace_link_decoder *decoder, const pace_builder *builder, int64_t width,
                             int64_t pair_width, int64_t most_events) {
    pace_arena *arena = builder->arena;
    const int64_t inputs = width + pair_width + 1, candidates = 2 * most_events;
    decoder->source_weights = pace_parameters_take(builder->parameters, width, width);
    decoder->candidate_weights = pace_parameters_take(builder->parameters, inputs, width);
    decoder->sources = pace_matrix_take(arena, most_events, width);
    decoder->source_gradients = pace_matrix_take(arena, most_events, width);
    decoder->candidates = pace_matrix_take(arena, candidates, inputs);
    decoder->candidate_gradients = pace_matrix_take(arena, candidates, width);
    pace_builder_fill(builder, pace_columns(decoder->candidates, inputs - 1, 1), 1);

    pace_link_head *head = &decoder->head;
    head->weights = pace_parameters_take(builder->parameters, 1, width + 1);
    head->sources = pace_matrix_take(arena, most_events, width);
    head->source_gradients = pace_matrix_take(arena, most_events, width);
    head->candidates = pace_matrix_take(arena, candidates, width + 1);
    head->candidate_gradients = pace_matrix_take(arena, candidates, width);
    head->logit_gradients = pace_matrix_take(arena, candidates, 1);
    head->logits = pace_arena_take(arena, candidates, sizeof *head->logits);
    head->losses = pace_arena_take(arena, candidates, sizeof *head->losses);
    name_tensors(decoder, builder->parameters);

    const pace_strip strips[] = {
        {decoder->candidate_weights,
         {{decoder->candidates, head->candidate_gradients, &decoder->candidate_count}}},
        {decoder->source_weights,
         {{decoder->sources, head->source_gradients, &decoder->event_count}}},
        {head->weights, {{head->logit_gradients, head->candidates, &decoder->candidate_count}}},
    };
    for (size_t i = 0; i < PACE_COUNT(strips); i++)
        pace_adam_add(builder->adam, strips[i]);
}

void pace_link_decoder_run(const pace_link_decoder *decoder, const pace_ops *ops, pace_range events,
                           float gradient_scale) {
    const pace_range candidates = pace_candidates_of(events);
    const int64_t width = decoder->sources.columns;
    const pace_link_head *all = &decoder->head;
    const pace_link_head head = {
        .sources = pace_rows_in(all->sources, events),
        .source_gradients = pace_rows_in(all->source_gradients, events),
        .candidates = pace_rows_in(all->candidates, candidates),
        .candidate_gradients = pace_rows_in(all->candidate_gradients, candidates),
        .weights = all->weights,
        .logit_gradients = pace_rows_in(all->logit_gradients, candidates),
        .logits = all->logits + candidates.begin,
        .losses = all->losses + candidates.begin,
        .gradient_scale = gradient_scale,
    };
    ops->multiply(head.sources, pace_rows_in(decoder->sources, events), decoder->source_weights, 0);
    ops->multiply(pace_columns(head.candidates, 0, width),
                  pace_rows_in(decoder->candidates, candidates), decoder->candidate_weights, 0);
    ops->score_links(&head);
    if (gradient_scale == 0)
        return;
    ops->multiply(pace_rows_in(decoder->source_gradients, events), head.source_gradients,
                  decoder->source_weights, PACE_TRANSPOSE_B);
    ops->multiply(pace_rows_in(decoder->candidate_gradients, candidates), head.candidate_gradients,
                  pace_rows(decoder->candidate_weights, 0, width), PACE_TRANSPOSE_B);
}
