/* A step has up to six phases. Within one, every task writes rows of its own, so there are no
 * locks and no sums across threads. The last phase also prepares the next batch. */
#include "models/tgn/step.h"

#include <math.h>

/* One thread's view of the step at hand. */
typedef struct step_view {
    pace_trainer *trainer;
    pace_tgn_network *network;
    const pace_ops *ops;
    const pace_tgn_pass *pass;
    const pace_tgn_scratch *scratch;
    pace_member *member;
    pace_tgn_view view;
    const pace_neighbourhoods *roots;
    const pace_lookup *batch;
    pace_lookup *next_batch; /* NULL in the pass's last step */
    int64_t number;          /* counts training steps from 1 */
} step_view;

static void update_states(const void *context, pace_range tile) {
    const step_view *step = context;
    const pace_gru *cell = &step->network->cell;
    const int64_t learning = step->pass->purpose == PACE_TRAIN_STEP ? step->roots->node_count : 0;
    const int64_t cut = pace_max(tile.begin, pace_min(learning, tile.end));
    const pace_range kept = {tile.begin, cut}, passing = {cut, tile.end};
    if (kept.end > kept.begin)
        pace_tgn_apply_messages(step->view, kept, pace_gru_rows_in(cell->kept, kept));
    if (passing.end > passing.begin)
        pace_tgn_apply_messages(
            step->view, passing,
            pace_gru_rows_in(step->scratch->cell, (pace_range){0, tile.end - cut}));
}

/* Work is shared out by roots, but a node's roots stay together. */
static pace_range nodes_of(const pace_neighbourhoods *graph, pace_range roots) {
    return (pace_range){roots.begin == 0 ? 0 : graph->root_node[roots.begin],
                        roots.end == graph->root_count ? graph->root_node_count
                                                       : graph->root_node[roots.end]};
}

static void embed(const void *context, pace_range roots) {
    const step_view *step = context;
    const pace_tgn_settings *settings = &step->network->settings;
    const pace_dropout dropout = {
        .rate = step->pass->purpose == PACE_TRAIN_STEP ? (float)settings->dropout : 0,
        .key = pace_tgn_key(settings, PACE_DRAW_DROPOUT, step->number)};
    const pace_range nodes = nodes_of(step->roots, roots);
    pace_graph_attention_probe(&step->network->attention, step->ops, nodes);
    pace_graph_attention_attend(&step->network->attention, step->ops, step->roots, nodes, dropout,
                                step->scratch->attention);
}

static void decode(const void *context, pace_range sources) {
    const step_view *step = context;
    const pace_events *events = step->view.graph->events;
    const pace_range batch = step->batch->events;
    const bool learns = step->pass->purpose == PACE_TRAIN_STEP;
    const pace_decoding decoding = {
        .sources = sources,
        .features = pace_rows_in(pace_event_features(events), batch),
        .labels = events->labels ? events->labels + batch.begin : NULL,
        .gradient_scale = learns ? 1 / (float)(batch.end - batch.begin) : 0,
    };
    pace_tgn_decode(step->view, &decoding);
}

/* Tells the optimiser how many rows of each layer this step has filled. */
static void prepare_update(const step_view *step) {
    pace_tgn_network *network = step->network;
    const int64_t events = step->batch->events.end - step->batch->events.begin;
    network->cell.kept_count = step->roots->node_count;
    network->attention.root_node_count = step->roots->root_node_count;
    network->attention.root_count = step->roots->root_count;
    network->decoder.source_count = network->calibration.source_count = step->batch->source_count;
    network->decoder.candidate_count = step->batch->fan * step->batch->source_count;
    network->label_decoder.source_count = network->label_decoder.candidate_count = events;
    network->adam.step = pace_adam_step_for(step->pass->learning_rate, step->number);
}

static void embed_backward(const void *context, pace_range roots) {
    const step_view *step = context;
    if (roots.begin == 0)
        prepare_update(step);
    pace_graph_attention_backward(&step->network->attention, step->ops, step->roots,
                                  nodes_of(step->roots, roots), step->scratch->attention);
}

static void update_states_backward(const void *context, pace_range tile) {
    const step_view *step = context;
    const pace_gru *cell = &step->network->cell;
    const pace_attention *core = &step->network->attention.core;
    step->ops->attend_collect(core, step->roots, tile);
    pace_gru_backward(cell, step->ops, pace_gru_rows_in(cell->kept, tile),
                      pace_rows_in(core->node_gradients, tile));
}

static void report(const step_view *step) {
    const pace_link_head *head = &step->network->decoder.head;
    const float *label_logits = step->network->label_decoder.head.logits;
    const double *gaps = step->batch->pair_gap;
    const pace_range events = step->batch->events;
    for (int64_t i = 0; i < events.end - events.begin; i++) {
        if (step->pass->purpose == PACE_TRAIN_STEP) {
            double sum = 0;
            for (int64_t which = 0; which < head->fan; which++)
                sum += head->losses[head->fan * i + which];
            step->pass->losses->sum += sum / (double)head->fan;
            step->pass->losses->samples++;
        } else {
            step->pass->scores[events.begin + i - step->pass->first_scored] = (pace_link_scores){
                .logits = {head->logits[2 * i], head->logits[2 * i + 1]},
                .gaps = {(float)gaps[2 * i], (float)gaps[2 * i + 1]},
                .label_logit = label_logits ? label_logits[i] : 0,
            };
        }
    }
}

static void prepare(pace_trainer *trainer, pace_lookup *batch, const pace_tgn_pass *pass) {
    batch->events =
        pace_tgn_batch_at(trainer->graph->events, trainer->next, trainer->network.settings.batch);
    trainer->next = batch->events.end;
    const bool samples = pass->purpose == PACE_TRAIN_STEP && trainer->graph->has_profiles;
    pace_tgn_batch_prepare(batch, trainer->graph, pass->purpose, pass->negatives,
                           samples ? &trainer->sampler : NULL);
    trainer->state_count += batch->states.count - 1;
}

enum { PLAN_TASK, STORE_TASK, FIRST_STRIP_TASK };

static void finish(void *context, int64_t task) {
    const step_view *step = context;
    pace_tgn_network *network = step->network;
    if (task >= FIRST_STRIP_TASK) {
        pace_adam_update(&network->adam, step->ops, task - FIRST_STRIP_TASK,
                         step->scratch->gradient);
    } else if (task == STORE_TASK) {
        step->ops->copy_rows(&(pace_row_copy){.to = step->trainer->graph->memory,
                                              .to_rows = step->batch->store_node,
                                              .from = network->attention.core.nodes,
                                              .from_rows = step->batch->store_row,
                                              .count = step->batch->store_count});
        if (step->pass->purpose != PACE_REMEMBER)
            report(step);
    } else if (step->next_batch) {
        prepare(step->trainer, step->next_batch, step->pass);
    }
}

static void run_step(step_view *step) {
    const pace_purpose purpose = step->pass->purpose;
    const pace_range roots = {0, step->roots->root_count};
    const pace_range sources = {0, step->batch->source_count};

    pace_team_share_rows(step->member, (pace_range){1, step->batch->states.count}, PACE_CELL_ROWS,
                         update_states, step);
    if (purpose != PACE_REMEMBER) {
        pace_team_share_rows(step->member, roots, PACE_ROOT_ROWS, embed, step);
        pace_team_share_rows(step->member, sources, PACE_LINK_ROWS, decode, step);
    }
    if (purpose == PACE_TRAIN_STEP) {
        pace_team_share_rows(step->member, roots, PACE_ROOT_ROWS, embed_backward, step);
        pace_team_share_rows(step->member, (pace_range){1, step->roots->node_count}, PACE_CELL_ROWS,
                             update_states_backward, step);
    }
    const int64_t strips = purpose == PACE_TRAIN_STEP ? step->network->adam.strip_count : 0;
    pace_team_share(step->member, FIRST_STRIP_TASK + strips, finish, step);
}

static void run_steps(pace_member *member, void *context) {
    step_view step = *(const step_view *)context;
    pace_lookup *batches = step.network->lookups;
    step.member = member;
    step.scratch = &step.network->scratch[member->index];
    for (int64_t i = 0; i < step.pass->batches; i++) {
        step.batch = &batches[i % 2];
        step.next_batch = i + 1 < step.pass->batches ? &batches[(i + 1) % 2] : NULL;
        step.view = (pace_tgn_view){step.network, step.trainer->graph, step.batch};
        step.roots = &step.batch->graph;
        step.number = step.pass->steps_before + i + 1;
        run_step(&step);
    }
}

void pace_tgn_run(pace_trainer *trainer, const pace_tgn_pass *pass) {
    pace_tgn_network *network = &trainer->network;
    prepare(trainer, &network->lookups[0], pass);
    network->decoder.head.fan = network->lookups[0].fan;
    step_view shared = {.trainer = trainer, .network = network, .ops = &network->ops, .pass = pass};
    pace_team_run(network->settings.threads, run_steps, &shared);
}

int64_t pace_tgn_skip(pace_graph *graph, int64_t batches, int64_t size) {
    const pace_events *events = graph->events;
    pace_range batch = {.end = events->begin};
    for (int64_t i = 0; i < batches; i++) {
        batch = pace_tgn_batch_at(events, batch.end, size);
        pace_graph_post_all(graph, pace_tgn_batch_intake(graph, batch));
    }
    if (batch.end < events->count)
        pace_graph_see_until(graph, events->list[batch.end].time);
    return batch.end;
}

/* Adam moves a weight by about the learning rate in a step, so a bias would take thousands of steps
 * to reach the odds of a rare label. */
static void start_at_base_rate(const pace_tgn_network *network, const pace_events *events) {
    double counts[2] = {1, 1};
    for (int64_t i = events->begin; i < events->train_end; i++)
        if (events->labels[i] != PACE_UNLABELLED)
            counts[events->labels[i] != 0]++;
    const pace_matrix weights = network->label_decoder.head.weights;
    network->ops.fill(pace_columns(weights, weights.columns - 1, 1),
                      (float)log(counts[1] / counts[0]));
}

pace_status pace_trainer_open(pace_trainer *trainer, pace_graph *graph,
                              const pace_tgn_settings *settings, pace_error *error) {
    trainer->graph = graph;
    trainer->next = graph->events->begin;
    PACE_TRY(pace_tgn_network_open(&trainer->network, settings, graph->events,
                                   pace_tgn_batch_limits(graph, settings), error));
    if (settings->label)
        start_at_base_rate(&trainer->network, graph->events);
    return graph->has_profiles
               ? pace_sampler_open(&trainer->sampler, graph, settings->mixed_negatives, error)
               : PACE_OK;
}

void pace_trainer_free(pace_trainer *trainer) {
    pace_tgn_network_free(&trainer->network);
    pace_sampler_free(&trainer->sampler);
}
