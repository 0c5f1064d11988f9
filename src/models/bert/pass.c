/* One pass of some sequences through the network, and back. */
#include "base/monitor.h"
#include "models/bert/network.h"

#include <math.h>

/* Dropout outside the layers, whose own sites count from 0. */
enum { EMBEDDING_SITE = -1, DISTANCE_SITE = -2, HEAD_SITE = -3 };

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
    if (index == network->room.sequences || start + length > network->room.tokens)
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
    const pace_matrix stream = pace_rows(network->flow.stream, 0, network->flow.rows);
    const pace_matrix output = network->layers[0].record.input;
    const pace_dropout dropout = pace_pass_dropout(
        pass, EMBEDDING_SITE, network->config.embedding_dropout, network->flow.mask_ids);
    if (network->config.family->relative) { /* a mask is its own backward pass */
        pass->device->backend->activate(
            pass->device, &(pace_activation){PACE_IDENTITY, stream, stream, .dropout = dropout},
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
    pass->device->backend->normalise(pass->device, &norm, backward);
}

static void embed(pace_bert_network *network, const pace_pass *pass) {
    const pace_encoder_flow *flow = &network->flow;
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && network->embeddings[i].rows.values.data; i++) {
        const pace_bert_embedding *embedding = &network->embeddings[i];
        pass->device->backend->copy_rows(
            pass->device, &(pace_row_copy){flow->stream, NULL, embedding->rows.values,
                                           embedding->taken, flow->rows, i > 0});
    }
    finish_embedding(network, pass, false);
    if (!network->config.family->relative)
        return;
    const int64_t skipped = network->room.longest - flow->sequences.longest;
    const pace_activation codes = {
        PACE_IDENTITY, pace_rows(network->distance_codes, skipped, 2 * flow->sequences.longest - 1),
        flow->distances,
        .dropout = pace_pass_dropout(pass, DISTANCE_SITE, network->config.embedding_dropout,
                                     network->distance_mask_ids + skipped)};
    pass->device->backend->activate(pass->device, &codes, false);
}

static void embed_backward(pace_bert_network *network, const pace_pass *pass) {
    pace_device *device = pass->device;
    finish_embedding(network, pass, true);
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && network->embeddings[i].rows.values.data; i++) {
        const pace_bert_embedding *embedding = &network->embeddings[i];
        device->backend->copy_rows(device, &(pace_row_copy){embedding->rows.gradients,
                                                            embedding->taken, network->flow.stream,
                                                            NULL, network->flow.rows, true});
        if (embedding->frozen >= 0)
            device->backend->fill(device,
                                  pace_rows(embedding->rows.gradients, embedding->frozen, 1), 0);
        for (int64_t token = 0; token < token_count(network); token++)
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
    pass->device->backend->activate(pass->device, &pooling, false);
    pace_linear_forward(pass, &network->classifier, logits, pooling.output);
    pass->device->backend->activate(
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
    pass->device->backend->activate(
        pass->device,
        &(pace_activation){PACE_IDENTITY, logits, logits, logits, network->classifier.bias}, true);
    pace_linear_backward_weights(pass, &network->classifier, gradients, pooling.output);
    pace_linear_backward_input(pass, &network->classifier, pooling.gradients, gradients, false);
    pass->device->backend->activate(pass->device, &pooling, true);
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
    _Static_assert((int)PACE_BERT_EMBEDDINGS <= (int)PACE_MAX_SPARSE_TABLES, "too many tables");
    pace_sparse_gradients tables[PACE_BERT_EMBEDDINGS];
    int count = 0;
    for (; count < PACE_BERT_EMBEDDINGS && network->embeddings[count].rows.values.data; count++)
        tables[count] = (pace_sparse_gradients){network->embeddings[count].rows.gradients,
                                                network->embeddings[count].touched};
    pace_ranks_sum_with_tables(network->setup.ranks, &network->parameters,
                               network->config.family->relative
                                   ? network->layers[0].query.weights.values
                                   : network->embedding_norm.gain.values,
                               tables, count);
    for (int i = 0; i < count; i++) {
        const pace_bert_embedding *embedding = &network->embeddings[i];
        for (int64_t row = 0; row < embedding->rows.values.rows; row++) {
            embedding->used[row] |= embedding->touched[row];
            embedding->touched[row] = false;
        }
    }
}

/* Rounds the pass up to a shape that the device likes. The added rows belong to no sequence, so
 * nothing attends to them and their gradients are zero. */
static void pad_pass(pace_bert_network *network) {
    pace_encoder_flow *flow = &network->flow;
    const int64_t longest =
        pace_round_up(flow->sequences.longest, network->device.backend->length_step);
    flow->sequences.longest = pace_min(longest, network->room.longest);
    flow->rows = pace_device_rows(&network->device, token_count(network));
    for (int64_t row = token_count(network); row < flow->rows; row++) {
        for (int i = 0; i < PACE_BERT_EMBEDDINGS; i++)
            network->embeddings[i].taken[row] = 0;
        flow->mask_ids[row] = flow->sequences.types[row] = 0;
    }
}

/* Fills a pass with the rows from `first` on, and gives their number. */
static int64_t fill_pass(pace_bert_network *network, pace_corpus_rows rows, int64_t first) {
    int64_t end = first;
    network->flow.sequences.count = network->flow.sequences.longest = 0;
    while (end < rows.count && add_sequence(network, rows, end))
        end++;
    pad_pass(network);
    return end - first;
}

void pace_bert_find_gradients(pace_bert_network *network, pace_corpus_rows rows,
                              uint64_t dropout_key) {
    const pace_range own = pace_ranks_share(network->setup.ranks, (pace_range){0, rows.count});
    const pace_corpus_rows up_to_own = {rows.corpus, rows.list, own.end};
    pace_device *device = &network->device;
    if (own.begin == own.end)
        pace_parameters_clear_gradients(&network->parameters);
    for (int64_t done = own.begin, count = 0; done < own.end; done += count) {
        const pace_pass pass = {device, true, dropout_key, done == own.begin};
        if (!pass.first) {
            device->backend->submit(device);
            pace_ranks_settle(network->setup.ranks);
        }
        count = fill_pass(network, up_to_own, done);
        device->backend->classify(device, network->choices, run_forward(network, &pass),
                                  (pace_class_targets){network->labels, 1 / (double)rows.count});
        run_backward(network, &pass, done + count == own.end);
    }
    sum_gradients(network);
}

pace_matrix pace_bert_logits(pace_bert_network *network, pace_corpus_rows rows, int64_t first) {
    fill_pass(network, rows, first);
    return run_forward(network, &(pace_pass){&network->device});
}

pace_status pace_bert_classify(pace_class_answers answers, pace_bert_network *network,
                               pace_corpus_rows rows, const char *stage,
                               const pace_monitor *monitor, pace_error *error) {
    for (int64_t done = 0, count = 0; done < rows.count; done += count) {
        PACE_TRY(pace_report_progress(
            monitor, (pace_progress){stage, "rows", done, rows.count, NAN}, error));
        const pace_matrix logits = pace_bert_logits(network, rows, done);
        count = logits.rows;
        PACE_TRY(pace_device_choose(pace_answers_from(answers, done, logits.columns),
                                    &network->device, network->choices, logits, error));
    }
    return PACE_OK;
}

pace_status pace_bert_find_features(float *features, pace_bert_network *network,
                                    pace_corpus_rows rows, const pace_monitor *monitor,
                                    pace_error *error) {
    for (int64_t done = 0, count = 0; done < rows.count; done += count) {
        PACE_TRY(pace_report_progress(
            monitor, (pace_progress){"linear probe", "rows", done, rows.count, NAN}, error));
        count = pace_bert_logits(network, rows, done).rows;
        const pace_matrix summary = pace_rows(network->flow.chosen_stream, 0, count);
        pace_device_convert(&network->device, summary, pace_rows(network->summary, 0, count));
        for (int64_t row = 0; row < count; row++)
            pace_device_read_row(&network->device, features + (done + row) * summary.columns,
                                 summary, row);
    }
    return pace_device_status(&network->device, error);
}
