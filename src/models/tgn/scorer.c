#include "models/tgn/scorer.h"
#include "models/tgn/context.h"

/* How many states one round may need. The fuzzer takes fewer, since it opens a scorer each time. */
#ifndef USUAL_STATES
#define USUAL_STATES 22528
#endif

enum {
    MIN_ROOTS = 32,
    MOST_LINKS = 1024,
    MIN_TO_SHARE = 16, /* below this many rows, waking other threads costs more than it saves */
};

static int64_t first_state(const pace_scorer *scorer) {
    return 1 + scorer->network.limits.roots;
}

pace_status pace_scorer_open(pace_scorer *scorer, pace_graph *graph,
                             const pace_tgn_settings *settings, const char *folder,
                             int64_t candidates, pace_error *error) {
    const int64_t reads = 1 + settings->neighbours;
    const int64_t roots = pace_max(pace_max(USUAL_STATES / reads, MIN_ROOTS), 1 + candidates);
    const int64_t states =
        pace_min(2 * roots * reads, candidates > 0 ? graph->events->node_count : INT64_MAX);
    const pace_lookup_limits limits = {.sources = roots,
                                       .fan = 1,
                                       .roots = roots,
                                       .rows = 1 + roots + states,
                                       .described = pace_min(roots / 2, MOST_LINKS)};
    scorer->graph = graph;
    scorer->intake.holds_memory = true;
    PACE_TRY(pace_tgn_network_open(&scorer->network, settings, graph->events, limits, error));
    scorer->lookup = &scorer->network.lookups[0];
    scorer->known = scorer->lookup->states.count = first_state(scorer);
    for (int64_t root = 0; root < roots; root++) {
        scorer->lookup->graph.root_node[root] = root + 1;
        scorer->lookup->graph.first_root[root + 2] = root + 1;
    }
    PACE_TRY(PACE_STORE_RESERVE(scorer->is_placed_anew, roots, ((pace_backing){.what = "ranking"}),
                                error));
    return folder ? pace_tgn_network_load(&scorer->network, folder, error) : PACE_OK;
}

void pace_scorer_free(pace_scorer *scorer) {
    pace_tgn_network_free(&scorer->network);
    pace_store_free(scorer->is_placed_anew);
    pace_overlay_free(&scorer->intake);
    pace_store_free(scorer->waiting_states);
    *scorer = (pace_scorer){0};
}

void pace_scorer_forget(pace_scorer *scorer) {
    pace_states *states = &scorer->lookup->states;
    for (int64_t row = first_state(scorer); row < states->count; row++)
        scorer->graph->nodes[states->node[row]].row = 0;
    scorer->known = states->count = first_state(scorer);
    scorer->ranked_count = 0;
}

void pace_scorer_view(pace_scorer *scorer, pace_overlay *rings, pace_overlay *messages) {
    if (messages != scorer->lookup->messages)
        pace_scorer_forget(scorer);
    scorer->lookup->rings = rings;
    scorer->lookup->messages = messages;
}

int64_t pace_scorer_link_room(const pace_scorer *scorer) {
    return scorer->network.limits.described;
}

int64_t pace_scorer_node_room(const pace_scorer *scorer) {
    return scorer->network.limits.roots - 1;
}

/* No node has two states. */
static bool has_room(const pace_scorer *scorer, int64_t states) {
    return pace_min(scorer->lookup->states.count + states,
                    first_state(scorer) + scorer->graph->events->node_count) <=
           scorer->network.limits.rows;
}

static void make_room_for_roots(pace_scorer *scorer) {
    if (!has_room(scorer, scorer->network.limits.roots * (1 + scorer->graph->slots)))
        pace_scorer_forget(scorer);
}

/* A root's label is the row of its state, since nothing is dropped out. */
static void place_root(pace_scorer *scorer, int64_t root, uint32_t id, int64_t time) {
    scorer->lookup->graph.root_mask_id[root] = pace_lookup_row(scorer->lookup, scorer->graph, id);
    pace_lookup_root(scorer->lookup, scorer->graph, root, id, time);
}

/* What one call works out, in this order, as one thread sees it. */
typedef struct scoring {
    pace_tgn_view view;
    pace_range states, roots, links, candidates;
    pace_matrix features;
    int64_t time; /* of a ranking, */
    bool probes;  /* and whether its candidates are others than before */
    const bool *is_placed_anew;
    const pace_circle *circle;
    const pace_tgn_scratch *scratch;
} scoring;

static void work_out_states(const void *context, pace_range tile) {
    const scoring *work = context;
    pace_tgn_apply_messages(
        work->view, tile,
        pace_gru_rows_in(work->scratch->cell, (pace_range){0, tile.end - tile.begin}));
}

static pace_range rows_of(pace_range roots) {
    return (pace_range){roots.begin + 1, roots.end + 1};
}

static void probe(const scoring *work, pace_range roots) {
    const pace_tgn_network *network = work->view.network;
    const pace_matrix nodes = network->attention.core.nodes;
    network->ops.copy_rows(&(pace_row_copy){
        .to = pace_columns(pace_rows_in(nodes, rows_of(roots)), 0, nodes.columns - 1),
        .from = nodes,
        .from_rows = work->view.lookup->graph.root_mask_id + roots.begin,
        .count = roots.end - roots.begin});
    pace_graph_attention_probe(&network->attention, &network->ops, rows_of(roots));
}

static void attend(const scoring *work, pace_range roots) {
    const pace_tgn_network *network = work->view.network;
    pace_graph_attention_attend(&network->attention, &network->ops, &work->view.lookup->graph,
                                rows_of(roots), (pace_dropout){0}, work->scratch->attention);
}

static void embed(const void *context, pace_range roots) {
    probe(context, roots);
    attend(context, roots);
}

static void decode(const void *context, pace_range links) {
    const scoring *work = context;
    pace_tgn_decode(work->view, &(pace_decoding){links, work->features});
}

static void prepare_source(const void *context, pace_range root) {
    const pace_tgn_network *network = ((const scoring *)context)->view.network;
    embed(context, root);
    network->ops.copy_rows(&(pace_row_copy){
        .to = network->decoder.sources, .from = network->attention.embeddings, .count = 1});
    pace_link_decoder_prepare(&network->decoder, &network->ops);
    if (network->settings.mixed_negatives)
        pace_tgn_prepare_calibration(((const scoring *)context)->view, root);
}

/* Embeds each run of candidates whose neighbours or ages have changed. */
static void attend_anew(const scoring *work, pace_range candidates) {
    for (pace_range run = {candidates.begin, candidates.begin}; run.end < candidates.end;
         run.begin = ++run.end) {
        while (run.end < candidates.end && work->is_placed_anew[run.end])
            run.end++;
        if (run.end > run.begin)
            attend(work, rows_of(run));
    }
}

/* The source is root 0, and candidate c is root c + 1. Most are strangers to the source, and their
 * time codes, which are zero, are left out of the matrix multiplication. */
static void rank(const void *context, pace_range candidates) {
    const scoring *work = context;
    const pace_tgn_network *network = work->view.network;
    const pace_link_decoder *decoder = &network->decoder;
    const pace_lookup *lookup = work->view.lookup;
    if (work->probes)
        probe(work, rows_of(candidates));
    /* The pairs arrive in the cache while attention runs. */
    for (int64_t i = candidates.begin; i < candidates.end; i++)
        __builtin_prefetch(
            pace_pairs_home(&work->view.graph->pairs, lookup->root_id[0], lookup->root_id[i + 1]));
    attend_anew(work, candidates);
    for (int64_t i = candidates.begin; i < candidates.end; i++)
        pace_lookup_pair(lookup, work->view.graph, i,
                         (pace_event){lookup->root_id[0], lookup->root_id[i + 1], work->time});
    pace_tgn_fill_candidates(work->view, candidates, work->circle);
    const pace_range code = {decoder->sources.columns + lookup->facts.columns,
                             decoder->candidates.columns - 1};
    pace_link_decoder_add(decoder, &network->ops, candidates, (pace_range){0, code.begin});
    for (int64_t i = candidates.begin; i < candidates.end && code.end > code.begin; i++) {
        if (lookup->pair_gap[i] < 0)
            continue;
        network->ops.encode_times(
            pace_columns(pace_rows(decoder->candidates, i, 1), code.begin, code.end - code.begin),
            &lookup->pair_gap[i], network->attention.core.code);
        pace_link_decoder_add(decoder, &network->ops, (pace_range){i, i + 1}, code);
    }
    pace_link_decoder_finish(decoder, &network->ops, candidates);
    for (int64_t i = candidates.begin; i < candidates.end && network->settings.mixed_negatives; i++)
        decoder->head.logits[i] =
            pace_calibrated(&network->calibration, 0, decoder->head.logits[i]);
}

static void run_phases(pace_member *member, void *context) {
    scoring work = *(const scoring *)context;
    work.scratch = &work.view.network->scratch[member->index];
    pace_team_share_rows(member, work.states, PACE_CELL_ROWS, work_out_states, &work);
    if (work.candidates.end > 0) {
        pace_team_share_rows(member, (pace_range){0, 1}, 1, prepare_source, &work);
        pace_team_share_rows(member, work.candidates, PACE_ROOT_ROWS, rank, &work);
    } else {
        pace_team_share_rows(member, work.roots, PACE_ROOT_ROWS, embed, &work);
        pace_team_share_rows(member, work.links, PACE_LINK_ROWS, decode, &work);
    }
}

/* The kernels read memory from one matrix, so the overlay's rows that these states need are swapped
 * into the graph's for that long. */
static void swap_memory(pace_scorer *scorer, pace_range rows, bool is_swapped) {
    const pace_states *states = &scorer->lookup->states;
    pace_overlay *overlay = scorer->lookup->messages;
    pace_graph *graph = scorer->graph;
    for (int64_t row = rows.begin; overlay && row < rows.end; row++) {
        const uint32_t id = (uint32_t)states->node[row];
        pace_overlay_swap(overlay, graph, id, is_swapped);
        for (int64_t i = 0, event = states->message[row]; i < states->tied[row]; i++) {
            event = i > 0 ? pace_graph_tied_before(graph, id, event) : event;
            pace_overlay_swap(overlay, graph, pace_partner(graph->events->list[event], id),
                              is_swapped);
        }
    }
}

static pace_answers run(pace_scorer *scorer, scoring work) {
    pace_tgn_network *network = &scorer->network;
    work.view = (pace_tgn_view){network, scorer->graph, scorer->lookup};
    work.states = (pace_range){scorer->known, scorer->lookup->states.count};
    scorer->known = work.states.end;
    network->attention.core.features = pace_event_features(scorer->graph->events);
    const bool is_small = work.roots.end + work.candidates.end < MIN_TO_SHARE &&
                          work.states.end - work.states.begin < PACE_CELL_ROWS;
    swap_memory(scorer, work.states, true);
    pace_team_run(is_small ? 1 : network->settings.threads, run_phases, &work);
    swap_memory(scorer, work.states, false);
    return (pace_answers){network->decoder.head.logits, network->label_decoder.head.logits,
                          scorer->lookup->pair_gap};
}

void pace_scorer_ask(pace_scorer *scorer, pace_event link) {
    const int64_t index = scorer->link_count++;
    if (index == 0)
        make_room_for_roots(scorer);
    scorer->ranked_count = 0;
    scorer->lookup->source_root[index] = 2 * index;
    scorer->lookup->candidate_root[index] = 2 * index + 1;
    place_root(scorer, 2 * index, link.source, link.time);
    place_root(scorer, 2 * index + 1, link.destination, link.time);
    pace_lookup_pair(scorer->lookup, scorer->graph, index, link);
    pace_lookup_circle(scorer->lookup, scorer->graph, index);
    pace_lookup_counts(scorer->lookup, scorer->graph, index, link);
}

pace_answers pace_scorer_answer(pace_scorer *scorer, pace_matrix features) {
    const int64_t count = scorer->link_count;
    scorer->link_count = 0;
    return run(scorer,
               (scoring){.roots = {0, 2 * count}, .links = {0, count}, .features = features});
}

pace_matrix pace_scorer_embed(pace_scorer *scorer, pace_node_list list, int64_t time) {
    make_room_for_roots(scorer);
    scorer->ranked_count = 0;
    for (int64_t root = 0; root < list.count; root++)
        place_root(scorer, root, list.nodes[root], time);
    run(scorer, (scoring){.roots = {0, list.count}});
    return pace_rows(scorer->network.attention.embeddings, 0, list.count);
}

pace_answers pace_scorer_rank(pace_scorer *scorer, uint32_t source, int64_t time,
                              pace_node_list candidates) {
    enum { FETCHED_ROOTS = 32 }; /* at a time, so that their cache misses overlap */
    const pace_lookup *lookup = scorer->lookup;
    make_room_for_roots(scorer);
    const bool probes = scorer->ranked_count != candidates.count ||
                        memcmp(lookup->root_id + 1, candidates.nodes,
                               (size_t)candidates.count * sizeof *candidates.nodes) != 0;
    place_root(scorer, 0, source, time);
    pace_lookup_circle(lookup, scorer->graph, 0);
    pace_circle circle;
    if (scorer->graph->has_profiles)
        pace_circle_of(&circle, lookup, 0);
    for (int64_t i = 0, root = 1; i < candidates.count; i++, root++) {
        if (probes && i % FETCHED_ROOTS == 0)
            pace_lookup_fetch(scorer->graph, candidates.nodes + i,
                              pace_min(FETCHED_ROOTS, candidates.count - i));
        const uint32_t id = candidates.nodes[i];
        const int64_t degree = pace_overlay_node(lookup->rings, scorer->graph, id)->degree;
        scorer->is_placed_anew[i] = probes || degree != lookup->root_degree[root] ||
                                    (!scorer->graph->anchors && time != lookup->root_time[root]);
        if (scorer->is_placed_anew[i])
            place_root(scorer, root, id, time);
        lookup->root_time[root] = time;
        lookup->candidate_root[i] = root;
    }
    scorer->ranked_count = candidates.count;
    return run(scorer, (scoring){.candidates = {0, candidates.count},
                                 .time = time,
                                 .probes = probes,
                                 .circle = &circle,
                                 .is_placed_anew = scorer->is_placed_anew});
}

/* The memory of the copies from `first` on becomes their nodes' states in the graph. */
static void renew_memory(pace_scorer *scorer, pace_overlay *overlay, int64_t first) {
    const pace_matrix memory = scorer->graph->memory;
    for (int64_t count = 0; first < overlay->count; first += count) {
        if (!has_room(scorer, 1))
            pace_scorer_forget(scorer);
        for (count = 0; first + count < overlay->count && has_room(scorer, 1); count++)
            scorer->waiting_states[count] =
                pace_lookup_row(scorer->lookup, scorer->graph, overlay->copies[first + count].id);
        run(scorer, (scoring){0});
        float *rows = (float *)overlay->rows + first * memory.stride;
        scorer->network.ops.copy_rows(
            &(pace_row_copy){.to = {rows, count, memory.columns, memory.stride},
                             .from = scorer->network.attention.core.nodes,
                             .from_rows = scorer->waiting_states,
                             .count = count});
    }
}

pace_status pace_scorer_take_into(pace_scorer *scorer, pace_overlay *overlay, int64_t time,
                                  const bool *only, pace_error *error) {
    const pace_graph *graph = scorer->graph;
    const pace_range intake = pace_overlay_lacking(overlay, graph, time);
    const int64_t first = overlay->count, count = intake.end - intake.begin;
    PACE_TRY(pace_overlay_reserve(overlay, graph, count, error));
    if (count == 0)
        return PACE_OK;
    PACE_TRY(
        PACE_STORE_RESERVE(scorer->waiting_states, pace_min(2 * count, graph->events->node_count),
                           pace_events_room(graph->events, "taking events into memory"), error));
    for (int64_t index = intake.begin; index < intake.end; index++) {
        const pace_event event = graph->events->list[index];
        const uint32_t ends[] = {event.source, event.destination};
        if (only && !only[ends[0]] && !only[ends[1]])
            continue;
        for (int end = 0; end < 1 + (ends[0] != ends[1]); end++)
            pace_graph_post(graph, pace_overlay_copy(overlay, graph, ends[end]), index, end);
    }
    overlay->events.end = intake.end;
    pace_scorer_view(scorer, NULL, NULL);
    renew_memory(scorer, overlay, first);
    return PACE_OK;
}

pace_status pace_scorer_take_in(pace_scorer *scorer, int64_t time, const bool *only,
                                pace_error *error) {
    pace_overlay *intake = &scorer->intake;
    PACE_TRY(pace_scorer_take_into(scorer, intake, time, only, error));
    if (intake->events.end > intake->events.begin)
        pace_scorer_forget(scorer);
    pace_overlay_apply(intake, scorer->graph);
    scorer->graph->taken = intake->events.end;
    pace_overlay_clear(intake);
    return PACE_OK;
}
