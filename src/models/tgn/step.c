/* A step has up to six phases. Within one, every task writes rows of its own, so there are no
 * locks and no sums across threads. The last phase also plans the next batch. */
#include "models/tgn/step.h"

#include "ops/team.h"

enum {
    CELL_ROWS = PACE_CELL_TILE - PACE_TILE_SLACK,
    ROOT_ROWS = 48,
    EVENT_ROWS = 30,
};

/* One thread's view of the step at hand. */
typedef struct step_view {
    pace_tgn_network *network;
    const pace_ops *ops;
    const pace_tgn_pass *pass;
    const pace_tgn_scratch *scratch;
    pace_member *member;
    const pace_plan *plan;
    pace_plan *next_plan; /* NULL in the pass's last step */
    int64_t number;       /* counts learning steps from 1 */

    /* The phase's rows, and what to do with a tile of them. */
    pace_range rows;
    int64_t tiles;
    void (*work)(const struct step_view *step, pace_range tile);
} step_view;

static void run_tile(void *context, int64_t task) {
    const step_view *step = context;
    step->work(step, pace_tile(step->rows, task, step->tiles));
}

static void share_rows(step_view *step, pace_range rows, int64_t height,
                       void (*work)(const struct step_view *step, pace_range tile)) {
    step->rows = rows;
    step->tiles = pace_tile_count(step->member, rows, height);
    step->work = work;
    pace_team_share(step->member, step->tiles, run_tile, step);
}

static void gather(const step_view *step, pace_matrix to, pace_matrix from, const int64_t *rows) {
    step->ops->copy_rows(
        &(pace_row_copy){.to = to, .from = from, .from_rows = rows, .count = to.rows});
}

static void scatter(const step_view *step, pace_matrix to, const int64_t *rows, pace_matrix from) {
    step->ops->copy_rows(
        &(pace_row_copy){.to = to, .to_rows = rows, .from = from, .count = from.rows});
}

/* state = GRU([memory | the partner's memory | features | time code], memory) */
static void apply_messages(const step_view *step, pace_range tile, pace_gru_rows rows) {
    const pace_tgn_network *network = step->network;
    const pace_attention *core = &network->attention.core;
    const pace_plan *plan = step->plan;
    const int64_t width = network->memory.columns, features = core->features.columns;
    const pace_matrix inputs = pace_gru_inputs(step->ops, rows);

    gather(step, pace_columns(inputs, 0, width), network->memory, plan->node + tile.begin);
    gather(step, pace_columns(inputs, width, width), network->memory, plan->partner + tile.begin);
    gather(step, pace_columns(inputs, 2 * width, features), core->features,
           plan->message + tile.begin);
    step->ops->encode_times(pace_columns(inputs, 2 * width + features, core->code.width),
                            plan->gap + tile.begin, core->code);
    pace_gru_forward(&network->cell, step->ops, rows, pace_rows_in(core->nodes, tile));
}

static void update_states(const step_view *step, pace_range tile) {
    const pace_gru *cell = &step->network->cell;
    const int64_t learning = step->pass->purpose == PACE_LEARN ? step->plan->graph.node_count : 0;
    const int64_t cut = pace_max(tile.begin, pace_min(learning, tile.end));
    const pace_range kept = {tile.begin, cut}, passing = {cut, tile.end};
    if (kept.end > kept.begin)
        apply_messages(step, kept, pace_gru_rows_in(cell->kept, kept));
    if (passing.end > passing.begin)
        apply_messages(step, passing,
                       pace_gru_rows_in(step->scratch->cell, (pace_range){0, tile.end - cut}));
}

/* Work is shared out by roots, but a node's roots stay together. */
static pace_range nodes_of(const pace_neighbourhoods *graph, pace_range roots) {
    return (pace_range){roots.begin == 0 ? 0 : graph->root_node[roots.begin],
                        roots.end == graph->root_count ? graph->root_node_count
                                                       : graph->root_node[roots.end]};
}

static void embed(const step_view *step, pace_range roots) {
    const pace_tgn_settings *settings = &step->network->settings;
    const pace_dropout dropout = {
        .rate = step->pass->purpose == PACE_LEARN ? (float)settings->dropout : 0,
        .key = pace_tgn_key(settings, PACE_DRAW_DROPOUT, step->number)};
    pace_graph_attention_forward(&step->network->attention, step->ops, &step->plan->graph,
                                 nodes_of(&step->plan->graph, roots), dropout,
                                 step->scratch->attention);
}

static void decode(const step_view *step, pace_range events) {
    const pace_link_decoder *decoder = &step->network->decoder;
    const pace_graph_attention *attention = &step->network->attention;
    const pace_plan *plan = step->plan;
    const pace_range candidates = pace_candidates_of(events);
    const int64_t *source_roots = plan->source_root + events.begin;
    const int64_t *candidate_roots = plan->candidate_root + candidates.begin;
    const pace_matrix inputs = pace_rows_in(decoder->candidates, candidates);
    const int64_t width = attention->embeddings.columns;

    gather(step, pace_rows_in(decoder->sources, events), attention->embeddings, source_roots);
    gather(step, pace_columns(inputs, 0, width), attention->embeddings, candidate_roots);
    if (step->network->settings.pair_history) {
        const pace_time_code code = attention->core.code;
        gather(step, pace_columns(inputs, width, 2), pace_rows_in(plan->pair_counts, candidates),
               NULL);
        step->ops->encode_times(pace_columns(inputs, width + 2, code.width),
                                plan->pair_gap + candidates.begin, code);
    }
    if (step->pass->purpose != PACE_LEARN) {
        pace_link_decoder_run(decoder, step->ops, events, 0);
        return;
    }
    pace_link_decoder_run(decoder, step->ops, events,
                          0.5F / (float)(plan->events.end - plan->events.begin));
    scatter(step, attention->embedding_gradients, source_roots,
            pace_rows_in(decoder->source_gradients, events));
    scatter(step, attention->embedding_gradients, candidate_roots,
            pace_rows_in(decoder->candidate_gradients, candidates));
}

/* Tells the optimiser how many rows of each layer this step has filled. */
static void prepare_update(const step_view *step) {
    pace_tgn_network *network = step->network;
    const pace_plan *plan = step->plan;
    network->cell.kept_count = plan->graph.node_count;
    network->attention.root_node_count = plan->graph.root_node_count;
    network->attention.root_count = plan->graph.root_count;
    network->decoder.event_count = plan->events.end - plan->events.begin;
    network->decoder.candidate_count = 2 * network->decoder.event_count;
    network->adam.step = pace_adam_step_for(step->pass->learning_rate, step->number);
}

static void embed_backward(const step_view *step, pace_range roots) {
    if (roots.begin == 0)
        prepare_update(step);
    pace_graph_attention_backward(&step->network->attention, step->ops, &step->plan->graph,
                                  nodes_of(&step->plan->graph, roots), step->scratch->attention);
}

static void update_states_backward(const step_view *step, pace_range tile) {
    const pace_gru *cell = &step->network->cell;
    const pace_attention *core = &step->network->attention.core;
    step->ops->attend_collect(core, &step->plan->graph, tile);
    pace_gru_backward(cell, step->ops, pace_gru_rows_in(cell->kept, tile),
                      pace_rows_in(core->node_gradients, tile));
}

static void report(const step_view *step) {
    const pace_tgn_network *network = step->network;
    const pace_link_head *head = &network->decoder.head;
    const pace_range events = step->plan->events;
    for (int64_t i = 0; i < events.end - events.begin; i++) {
        if (step->pass->purpose == PACE_LEARN) {
            step->pass->losses->sum += ((double)head->losses[2 * i] + head->losses[2 * i + 1]) / 2;
            step->pass->losses->samples++;
        } else {
            const int64_t place = events.begin + i - step->pass->first_scored;
            network->positives[place] = head->logits[2 * i];
            network->negatives[place] = head->logits[2 * i + 1];
        }
    }
}

enum { PLAN_TASK, STORE_TASK, FIRST_STRIP_TASK };

static void finish(void *context, int64_t task) {
    const step_view *step = context;
    pace_tgn_network *network = step->network;
    if (task >= FIRST_STRIP_TASK) {
        pace_adam_update(&network->adam, step->ops, task - FIRST_STRIP_TASK,
                         step->scratch->gradient);
    } else if (task == STORE_TASK) {
        step->ops->copy_rows(&(pace_row_copy){.to = network->memory,
                                              .to_rows = step->plan->store_node,
                                              .from = network->attention.core.nodes,
                                              .from_rows = step->plan->store_row,
                                              .count = step->plan->store_count});
        if (step->pass->purpose != PACE_REMEMBER)
            report(step);
    } else if (step->next_plan) {
        pace_plan_batch(step->next_plan, &network->stream, step->pass->purpose,
                        step->pass->negative_key);
    }
}

static void run_step(step_view *step) {
    const pace_plan *plan = step->plan;
    const pace_purpose purpose = step->pass->purpose;
    const pace_range roots = {0, plan->graph.root_count};
    const pace_range events = {0, plan->events.end - plan->events.begin};

    share_rows(step, (pace_range){1, plan->row_count}, CELL_ROWS, update_states);
    if (purpose != PACE_REMEMBER) {
        share_rows(step, roots, ROOT_ROWS, embed);
        share_rows(step, events, EVENT_ROWS, decode);
    }
    if (purpose == PACE_LEARN) {
        share_rows(step, roots, ROOT_ROWS, embed_backward);
        share_rows(step, (pace_range){1, plan->graph.node_count}, CELL_ROWS,
                   update_states_backward);
    }
    const int64_t strips = purpose == PACE_LEARN ? step->network->adam.strip_count : 0;
    pace_team_share(step->member, FIRST_STRIP_TASK + strips, finish, step);
}

static void run_steps(pace_member *member, void *context) {
    step_view step = *(const step_view *)context;
    step.member = member;
    step.scratch = &step.network->scratch[member->index];
    for (int64_t batch = 0; batch < step.pass->batches; batch++) {
        step.plan = &step.network->plans[batch % 2];
        step.next_plan =
            batch + 1 < step.pass->batches ? &step.network->plans[(batch + 1) % 2] : NULL;
        step.number = step.pass->steps_before + batch + 1;
        run_step(&step);
    }
}

void pace_tgn_run(pace_tgn_network *network, const pace_tgn_pass *pass) {
    pace_plan_batch(&network->plans[0], &network->stream, pass->purpose, pass->negative_key);
    step_view shared = {.network = network, .ops = &network->ops, .pass = pass};
    pace_team_run(network->settings.threads, run_steps, &shared);
}
