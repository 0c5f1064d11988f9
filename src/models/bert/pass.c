/* One pass of some sequences through the network, and back. */
#include "base/monitor.h"
#include "models/bert/network.h"

#include <math.h>

/* Dropout outside the layers, whose own sites count from 0. */
enum { EMBEDDING_SITE = -1, DISTANCE_SITE = -2, HEAD_SITE = -3 };

/* Matrix multiplications gain little from more tokens, while the activations go on growing. */
enum { PASS_TOKENS = 1024 };

static int64_t token_count(const pace_bert_network *network) {
    return network->flow.sequences.starts[network->flow.sequences.count];
}

/* Adds row `number` of `rows` to the pass, unless that is full. Dropout follows from the number. */
static bool add_sequence(pace_bert_network *network, pace_corpus_rows rows, int64_t number) {
    const pace_corpus *corpus = rows.corpus;
    const int64_t row = rows.list ? rows.list[number] : number;
    const int64_t length = corpus->starts[row + 1] - corpus->starts[row];
    const int32_t *ids = corpus->ids + corpus->starts[row];
    const pace_bert_config *config = &network->config;
    pace_encoder_flow *flow = &network->flow;
    const int64_t start = token_count(network), index = flow->sequences.count;
    if (index == network->setup.room.sequences || start + length > network->setup.room.tokens)
        return false;
    const bool after_pad = config->family->positions_follow_pad;
    for (int64_t i = 0, position = after_pad ? config->pad + 1 : 0; i < length; i++) {
        network->embeddings[PACE_WORDS].taken[start + i] = ids[i];
        network->embeddings[PACE_POSITIONS].taken[start + i] =
            after_pad && ids[i] == config->pad ? config->pad : position++;
        network->embeddings[PACE_TYPES].taken[start + i] = flow->sequences.types[start + i] =
            corpus->types[corpus->starts[row] + i];
        flow->mask_ids[start + i] = number * config->longest + i;
    }
    flow->chosen[index] = start + (config->family->relative ? length - 1 : 0);
    flow->chosen_mask_ids[index] = flow->mask_ids[flow->chosen[index]];
    network->labels[index] = corpus->labels[row];
    flow->sequences.longest = pace_max(flow->sequences.longest, length);
    flow->sequences.starts[++flow->sequences.count] = start + length;
    return true;
}

/* What follows the sum of the embeddings: LayerNorm and dropout, or in XLNet dropout alone. */
static void finish_embedding(pace_bert_network *network, const pace_pass *pass, bool backward) {
    const pace_matrix stream = pace_rows(network->flow.stream, 0, token_count(network));
    const pace_matrix output = network->layers[0].record.input;
    const pace_dropout dropout = pace_pass_dropout(
        pass, EMBEDDING_SITE, network->config.embedding_dropout, network->flow.mask_ids);
    if (network->config.family->relative) { /* a mask is its own backward pass */
        pace_device_activate(pass->device,
                             &(pace_activation){PACE_IDENTITY, stream, stream, .dropout = dropout},
                             false);
        if (!backward)
            pace_device_convert(pass->device, output, stream);
        return;
    }
    const pace_normalisation norm = {.stream = stream,
                                     .output = output,
                                     .gain = network->embedding_norm.gain,
                                     .shift = network->embedding_norm.shift,
                                     .epsilon = (float)network->config.shape.epsilon,
                                     .after = dropout,
                                     .normalised = network->embedding_record.normalised,
                                     .scales = network->embedding_record.scales};
    pace_device_normalise(pass->device, &norm, backward);
}

static void embed(pace_bert_network *network, const pace_pass *pass) {
    const pace_encoder_flow *flow = &network->flow;
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && network->embeddings[i].rows.values.data; i++) {
        const pace_bert_embedding *embedding = &network->embeddings[i];
        pass->device->ops.copy_rows(&(pace_row_copy){flow->stream, NULL, embedding->rows.values,
                                                     embedding->taken, token_count(network),
                                                     i > 0});
    }
    finish_embedding(network, pass, false);
    if (!network->config.family->relative)
        return;
    const int64_t skipped = network->setup.room.longest - flow->sequences.longest;
    const pace_activation codes = {
        PACE_IDENTITY, pace_rows(network->distance_codes, skipped, 2 * flow->sequences.longest - 1),
        flow->distances,
        .dropout = pace_pass_dropout(pass, DISTANCE_SITE, network->config.embedding_dropout,
                                     network->distance_mask_ids + skipped)};
    pace_device_activate(pass->device, &codes, false);
}

static void embed_backward(pace_bert_network *network, const pace_pass *pass) {
    const pace_ops *ops = &pass->device->ops;
    const int64_t tokens = token_count(network);
    finish_embedding(network, pass, true);
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && network->embeddings[i].rows.values.data; i++) {
        const pace_bert_embedding *embedding = &network->embeddings[i];
        ops->copy_rows(&(pace_row_copy){embedding->rows.gradients, embedding->taken,
                                        network->flow.stream, NULL, tokens, true});
        if (embedding->frozen >= 0)
            ops->fill(pace_rows(embedding->rows.gradients, embedding->frozen, 1), 0);
        for (int64_t token = 0; token < tokens; token++)
            embedding->touched[embedding->taken[token]] = true;
    }
}

static pace_activation pooling_of(const pace_bert_network *network, const pace_pass *pass) {
    const int64_t count = network->flow.sequences.count;
    return (pace_activation){network->config.family->pooling,
                             pace_rows(network->pooled_sum, 0, count),
                             pace_rows(network->pooled, 0, count),
                             pace_rows(network->pooled_gradients, 0, count),
                             network->pooler.bias,
                             pace_pass_dropout(pass, HEAD_SITE, network->config.head_dropout,
                                               network->flow.chosen_mask_ids)};
}

/* Gives the logits. */
static pace_matrix run_forward(pace_bert_network *network, const pace_pass *pass) {
    const int64_t count = network->flow.sequences.count, last = network->config.layers - 1;
    const pace_matrix summary = pace_rows(network->summary, 0, count),
                      logits = pace_rows(network->logits, 0, count);
    const pace_activation pooling = pooling_of(network, pass);
    embed(network, pass);
    for (int64_t i = 0; i <= last; i++)
        pace_encoder_forward(pass, &network->layers[i], &network->flow,
                             i < last ? network->layers[i + 1].record.input : summary, i == last);
    pace_linear_forward(pass, &network->pooler, pooling.input, summary);
    pace_device_activate(pass->device, &pooling, false);
    pace_linear_forward(pass, &network->classifier, logits, pooling.output);
    pace_device_activate(
        pass->device,
        &(pace_activation){PACE_IDENTITY, logits, logits, .bias = network->classifier.bias}, false);
    return logits;
}

/* Starts from the logits' gradients. In a step's `last` pass, each layer's gradients are offered to
 * the other ranks. */
static void run_backward(pace_bert_network *network, const pace_pass *pass, bool last) {
    const int64_t count = network->flow.sequences.count, top = network->config.layers - 1;
    const pace_matrix logits = pace_rows(network->logits, 0, count);
    const pace_matrix gradients = pace_rows(network->logit_gradients, 0, count);
    const pace_activation pooling = pooling_of(network, pass);
    pace_device_convert(pass->device, gradients, logits);
    pace_device_activate(
        pass->device,
        &(pace_activation){PACE_IDENTITY, logits, logits, logits, network->classifier.bias}, true);
    pace_linear_backward_weights(pass, &network->classifier, gradients, pooling.output);
    pace_linear_backward_input(pass, &network->classifier, pooling.gradients, gradients, false);
    pace_device_activate(pass->device, &pooling, true);
    pace_linear_backward_weights(pass, &network->pooler, pooling.gradients,
                                 pace_rows(network->summary, 0, count));
    pace_linear_backward_input(pass, &network->pooler,
                               pace_rows(network->flow.chosen_stream, 0, count), pooling.gradients,
                               false);
    for (int64_t i = top; i >= 0; i--) {
        pace_encoder_backward(pass, &network->layers[i], &network->flow, i == top);
        if (last)
            pace_ranks_offer(network->setup.ranks, &network->parameters,
                             network->layers[i].query.weights.values);
    }
    embed_backward(network, pass);
}

/* Sums over the ranks. The embeddings come first in the parameters, and a step touches few of
 * their rows, so only those are exchanged. */
static void sum_gradients(pace_bert_network *network) {
    pace_ranks *ranks = network->setup.ranks;
    pace_ranks_sum_gradients_from(ranks, &network->parameters,
                                  network->config.family->relative
                                      ? network->layers[0].query.weights.values
                                      : network->embedding_norm.gain.values);
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && network->embeddings[i].rows.values.data; i++) {
        const pace_bert_embedding *embedding = &network->embeddings[i];
        pace_ranks_sum_rows(ranks, embedding->rows.gradients, embedding->touched);
        for (int64_t row = 0; row < embedding->rows.values.rows; row++) {
            embedding->used[row] |= embedding->touched[row];
            embedding->touched[row] = false;
        }
    }
}

pace_encoder_room pace_bert_room(int64_t sequences, int64_t longest) {
    const int64_t tokens =
        pace_min(pace_times(sequences, longest), pace_max(PASS_TOKENS, 2 * longest));
    return (pace_encoder_room){tokens, pace_min(sequences, tokens / 4 + 1), longest};
}

/* Fills a pass with the rows from `first` on, and gives their number. */
static int64_t fill_pass(pace_bert_network *network, pace_corpus_rows rows, int64_t first) {
    int64_t end = first;
    network->flow.sequences.count = network->flow.sequences.longest = 0;
    while (end < rows.count && add_sequence(network, rows, end))
        end++;
    return end - first;
}

double pace_bert_find_gradients(pace_bert_network *network, pace_corpus_rows rows,
                                uint64_t dropout_key) {
    const pace_range own = pace_ranks_share(network->setup.ranks, (pace_range){0, rows.count});
    const pace_corpus_rows up_to_own = {rows.corpus, rows.list, own.end};
    double loss = 0;
    if (own.begin == own.end)
        pace_parameters_clear_gradients(&network->parameters);
    for (int64_t done = own.begin, count = 0; done < own.end; done += count) {
        const pace_pass pass = {&network->device, true, dropout_key, done == own.begin};
        count = fill_pass(network, up_to_own, done);
        pace_classify(network->choices, run_forward(network, &pass),
                      (pace_class_targets){network->labels, 1 / (double)rows.count});
        run_backward(network, &pass, done + count == own.end);
        for (int64_t i = 0; i < count; i++)
            loss += network->choices[i].loss;
    }
    sum_gradients(network);
    return loss;
}

pace_matrix pace_bert_logits(pace_bert_network *network, pace_corpus_rows rows, int64_t first) {
    fill_pass(network, rows, first);
    return run_forward(network, &(pace_pass){&network->device});
}

pace_status pace_bert_classify(pace_class_choice *choices, pace_bert_network *network,
                               pace_corpus_rows rows, const char *stage,
                               const pace_monitor *monitor, pace_error *error) {
    for (int64_t done = 0, count = 0; done < rows.count; done += count) {
        PACE_TRY(pace_report_progress(
            monitor, (pace_progress){stage, "rows", done, rows.count, NAN}, error));
        const pace_matrix logits = pace_bert_logits(network, rows, done);
        count = logits.rows;
        pace_classify(choices + done, logits, (pace_class_targets){network->labels});
        PACE_TRY(pace_device_status(&network->device, error));
        PACE_TRY(pace_check_choices(choices + done, count, error));
    }
    return PACE_OK;
}
