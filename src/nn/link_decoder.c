#include "nn/link_decoder.h"

#include <stdio.h>

static void name_tensors(const pace_link_decoder *decoder, pace_parameters *parameters,
                         const pace_link_decoder_shape *shape) {
    const pace_matrix candidate = decoder->candidate_weights, logit = decoder->head.weights;
    const int64_t width = shape->width, context = shape->context_width, pair = shape->pair_width;
    const int64_t hidden = shape->hidden_width, features = shape->feature_width,
                  one = candidate.rows - 1;
    const pace_tensor tensors[] = {
        {"source.weight", hidden, width, width, {{decoder->source_weights}}},
        {"destination.weight", hidden, width, width, {{pace_rows(candidate, 0, width)}}},
        {"destination.bias", hidden, 0, width, {{pace_rows(candidate, one, 1)}}},
        {"logit.weight", 1, hidden, hidden, {{pace_columns(logit, 0, hidden), .by_output = true}}},
        {"logit.bias", 1, 0, hidden, {{pace_columns(logit, hidden, 1), .by_output = true}}},
        {"pair.weight", hidden, pair, pair, {{pace_rows(candidate, width + context, pair)}}},
        {"context.weight", hidden, context, context, {{pace_rows(candidate, width, context)}}},
        {"features.weight",
         hidden,
         features,
         features,
         {{pace_rows(candidate, one - features, features)}}},
    };
    for (size_t i = 0; i < PACE_COUNT(tensors); i++) {
        char name[PACE_TENSOR_NAME_SIZE];
        pace_tensor tensor = tensors[i];
        snprintf(name, sizeof name, "%s%s", shape->scope, tensor.name);
        tensor.name = name;
        if (tensor.fan_in > 0)
            pace_parameters_name(parameters, tensor);
    }
}

void pace_link_decoder_build(pace_link_decoder *decoder, const pace_builder *builder,
                             const pace_link_decoder_shape *shape) {
    pace_arena *arena = builder->arena;
    const int64_t width = shape->width, hidden = shape->hidden_width, sources = shape->most_sources;
    const int64_t inputs =
        width + shape->context_width + shape->pair_width + shape->feature_width + 1;
    const int64_t candidates = shape->fan * sources;
    decoder->source_weights = pace_parameters_take(builder->parameters, width, hidden);
    decoder->candidate_weights = pace_parameters_take(builder->parameters, inputs, hidden);
    decoder->sources = pace_matrix_take(arena, sources, width);
    decoder->source_gradients = pace_matrix_take(arena, sources, width);
    decoder->candidates = pace_matrix_take(arena, candidates, inputs);
    decoder->candidate_gradients = pace_matrix_take(arena, candidates, width);
    pace_builder_fill(builder, pace_columns(decoder->candidates, inputs - 1, 1), 1);

    pace_link_head *head = &decoder->head;
    head->fan = shape->fan;
    head->weights = pace_parameters_take(builder->parameters, 1, hidden + 1);
    head->sources = pace_matrix_take(arena, sources, hidden);
    head->source_gradients = pace_matrix_take(arena, sources, hidden);
    head->candidates = pace_matrix_take(arena, candidates, hidden + 1);
    head->candidate_gradients = pace_matrix_take(arena, candidates, hidden);
    head->logit_gradients = pace_matrix_take(arena, candidates, 1);
    head->logits = pace_arena_take(arena, candidates, sizeof *head->logits);
    head->losses = pace_arena_take(arena, candidates, sizeof *head->losses);
    name_tensors(decoder, builder->parameters, shape);

    const pace_strip strips[] = {
        {decoder->candidate_weights,
         {{decoder->candidates, head->candidate_gradients, &decoder->candidate_count}}},
        {decoder->source_weights,
         {{decoder->sources, head->source_gradients, &decoder->source_count}}},
        {head->weights, {{head->logit_gradients, head->candidates, &decoder->candidate_count}}},
    };
    for (size_t i = 0; i < PACE_COUNT(strips); i++)
        pace_adam_add(builder->adam, strips[i]);
}

void pace_link_decoder_run(const pace_link_decoder *decoder, const pace_ops *ops,
                           pace_range sources, pace_link_targets targets) {
    const pace_range candidates = pace_candidates_of(decoder, sources);
    const int64_t width = decoder->sources.columns;
    const pace_link_head *all = &decoder->head;
    const pace_link_head head = {
        .fan = all->fan,
        .leak = all->leak,
        .truths = targets.truths ? targets.truths + candidates.begin : NULL,
        .offsets = targets.offsets ? targets.offsets + candidates.begin : NULL,
        .sources = pace_rows_in(all->sources, sources),
        .source_gradients = pace_rows_in(all->source_gradients, sources),
        .candidates = pace_rows_in(all->candidates, candidates),
        .candidate_gradients = pace_rows_in(all->candidate_gradients, candidates),
        .weights = all->weights,
        .logit_gradients = pace_rows_in(all->logit_gradients, candidates),
        .logits = all->logits + candidates.begin,
        .losses = all->losses + candidates.begin,
        .gradient_scale = targets.gradient_scale,
    };
    ops->multiply(head.sources, pace_rows_in(decoder->sources, sources), decoder->source_weights,
                  0);
    ops->multiply(pace_columns(head.candidates, 0, head.sources.columns),
                  pace_rows_in(decoder->candidates, candidates), decoder->candidate_weights, 0);
    ops->score_links(&head);
    if (targets.gradient_scale == 0)
        return;
    ops->multiply(pace_rows_in(decoder->source_gradients, sources), head.source_gradients,
                  decoder->source_weights, PACE_TRANSPOSE_B);
    ops->multiply(pace_rows_in(decoder->candidate_gradients, candidates), head.candidate_gradients,
                  pace_rows(decoder->candidate_weights, 0, width), PACE_TRANSPOSE_B);
}

/* The candidates' bias goes with the source. */
void pace_link_decoder_prepare(const pace_link_decoder *decoder, const pace_ops *ops) {
    const pace_matrix hidden = pace_rows(decoder->head.sources, 0, 1);
    const pace_matrix weights = decoder->candidate_weights;
    ops->multiply(hidden, pace_rows(decoder->sources, 0, 1), decoder->source_weights, 0);
    ops->copy_rows(&(pace_row_copy){
        .to = hidden, .from = pace_rows(weights, weights.rows - 1, 1), .count = 1, .add = true});
}

void pace_link_decoder_add(const pace_link_decoder *decoder, const pace_ops *ops,
                           pace_range candidates, pace_range columns) {
    ops->multiply(pace_columns(pace_rows_in(decoder->head.candidates, candidates), 0,
                               decoder->head.sources.columns),
                  pace_columns(pace_rows_in(decoder->candidates, candidates), columns.begin,
                               columns.end - columns.begin),
                  pace_rows_in(decoder->candidate_weights, columns),
                  columns.begin > 0 ? PACE_ADD : 0);
}

void pace_link_decoder_finish(const pace_link_decoder *decoder, const pace_ops *ops,
                              pace_range candidates) {
    const pace_link_head *all = &decoder->head;
    ops->score_links(&(pace_link_head){.fan = candidates.end - candidates.begin,
                                       .sources = all->sources,
                                       .candidates = pace_rows_in(all->candidates, candidates),
                                       .weights = all->weights,
                                       .logits = all->logits + candidates.begin});
}
