/* The likeliest destinations of some sources, among all or among their candidates. */
#include "base/monitor.h"
#include "inference/tgn/lists.h"
#include "inference/tgn/retrieve.h"
#include "models/tgn/scores.h"

#include <stdlib.h>

enum {
    USUAL_TOP = 10,
    ALWAYS_EXACT = 4096, /* destinations, which take about 10 ms */
    LEAST_RETRIEVED = 700,
    RETRIEVED_PER_PLACE = 10,  /* in the list */
    WINDOW_PER_RETRIEVED = 10, /* events */
};

typedef struct choice {
    float logit;
    uint32_t node; /* or stranger */
} choice;

/* What one source may be given, and a heap of its best choices so far, with the worst first. */
typedef struct shortlist {
    pace_node_query source;
    pace_node_list candidates, strangers, excluded;
    choice *choices;
    int64_t count, top;
} shortlist;

typedef struct ranking {
    pace_live *live;
    bool unmet;
    pace_lists lists;
    shortlist *shortlists; /* [source] */
    int64_t source_count;
    int64_t done, total; /* links */
} ranking;

static bool is_worse(choice one, choice other) {
    return one.logit < other.logit || (one.logit == other.logit && one.node > other.node);
}

static int best_first(const void *left, const void *right) {
    const choice one = *(const choice *)left, other = *(const choice *)right;
    return is_worse(one, other) - is_worse(other, one);
}

static void offer(shortlist *list, choice offered) {
    choice *heap = list->choices;
    const int64_t top = list->top;
    int64_t at = 0;
    if ((list->count == top && !is_worse(heap[0], offered)) ||
        pace_nodes_have(list->excluded, offered.node))
        return;
    if (list->count < top) {
        for (at = list->count++; at > 0 && is_worse(offered, heap[(at - 1) / 2]); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
    } else {
        for (int64_t child = 1; child < top; at = child, child = 2 * at + 1) {
            child += child + 1 < top && is_worse(heap[child + 1], heap[child]);
            if (!is_worse(heap[child], offered))
                break;
            heap[at] = heap[child];
        }
    }
    heap[at] = offered;
}

/* Unless it is listed, a node is its own destination only if it has been before. */
static bool is_allowed(const ranking *work, const shortlist *list, uint32_t node, bool has_met) {
    return has_met ? !work->unmet : work->lists.candidates.is_given || node != list->source.node;
}

/* Scores a page of the source's candidates. */
static pace_status rank_page(ranking *work, shortlist *list, int64_t first, pace_error *error) {
    pace_live *live = work->live;
    const pace_node_list page = {
        list->candidates.nodes + first,
        pace_min(pace_scorer_node_room(&live->scorer), list->candidates.count - first)};
    const pace_progress progress = {"ranking", "links", work->done, work->total, NAN};
    if (work->source_count > 1)
        PACE_TRY(pace_report_progress(live->monitor, progress, error));
    work->done += page.count;
    PACE_TRY(pace_live_view_at(live, list->source.time, error));
    const pace_answers answers =
        pace_scorer_rank(&live->scorer, list->source.node, list->source.time, page);
    PACE_TRY(pace_live_check_answers(answers.logits, page.count, error));
    for (int64_t i = 0; i < page.count; i++)
        if (is_allowed(work, list, page.nodes[i], answers.gaps[i] >= 0))
            offer(list, (choice){answers.logits[i], page.nodes[i]});
    return PACE_OK;
}

/* The model cannot tell strangers apart, so one score serves them all. */
static pace_status rank_strangers(pace_live *live, shortlist *list, pace_error *error) {
    if (list->strangers.count == 0)
        return PACE_OK;
    PACE_TRY(pace_live_view_at(live, list->source.time, error));
    pace_scorer_ask(&live->scorer,
                    (pace_event){list->source.node, PACE_NO_NODE, list->source.time});
    const float *logit = pace_scorer_answer(&live->scorer, (pace_matrix){0}).logits;
    for (int64_t i = 0; i < list->strangers.count; i++)
        offer(list, (choice){*logit, list->strangers.nodes[i]});
    return pace_live_check_answers(logit, 1, error);
}

static int64_t retrieved_for(int64_t top) {
    return LEAST_RETRIEVED + RETRIEVED_PER_PLACE * top;
}

static bool should_retrieve(const ranking *work, const pace_live_request *request) {
    const pace_graph *graph = &work->live->state.graph;
    const int64_t all = graph->events->destination_count;
    return graph->has_profiles && !request->exact && !work->lists.candidates.is_given &&
           all > pace_max(ALWAYS_EXACT, 4 * retrieved_for(pace_min(request->top, all)));
}

/* Scores only the most promising destinations, and leaves the source no candidates. If exclusions
 * leave too few of those, it does nothing, and all are scored. */
static pace_status rank_retrieved(ranking *work, shortlist *list, pace_error *error) {
    const int64_t all = list->candidates.count;
    shortlist best = {.excluded = list->excluded, .top = retrieved_for(list->top)};
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    best.choices = pace_pool_take(&pool, best.top, sizeof *best.choices);
    uint32_t *nodes = pace_pool_take(&pool, best.top, sizeof *nodes);
    if (pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    pace_leads leads;
    PACE_TRY(pace_live_view_at(work->live, list->source.time, error));
    PACE_TRY(pace_retrieve(&leads, &pool, work->live, list->source.node,
                           WINDOW_PER_RETRIEVED * best.top, error));
    for (const pace_lead *lead = leads.list; lead < leads.list + leads.count; lead++)
        if (is_allowed(work, list, lead->node, lead->has_met))
            offer(&best, (choice){lead->promise, lead->node});
    if (best.count < pace_max(list->top, pace_min(best.top, leads.count) / 2))
        return PACE_OK;
    for (int64_t i = 0; i < best.count; i++)
        nodes[i] = best.choices[i].node;
    list->candidates = (pace_node_list){nodes, best.count};
    work->done += all - best.count;
    for (int64_t first = 0; first < best.count; first += pace_scorer_node_room(&work->live->scorer))
        PACE_TRY(rank_page(work, list, first, error));
    list->candidates = (pace_node_list){0};
    return PACE_OK;
}

/* Sources with the same candidates all meet one page before the next, so that a destination is
 * embedded once for all that ask at one time. */
static pace_status choose(ranking *work, bool retrieves, pace_error *error) {
    const int64_t room = pace_scorer_node_room(&work->live->scorer);
    const int64_t together =
        retrieves || work->lists.candidates.is_per_source ? 1 : work->source_count;
    shortlist *const end = work->shortlists + work->source_count;
    for (shortlist *list = work->shortlists; list < end && retrieves; list++)
        PACE_TRY(rank_retrieved(work, list, error));
    for (shortlist *group = work->shortlists; group < end; group += together)
        for (int64_t first = 0; first < group->candidates.count; first += room)
            for (shortlist *list = group; list < group + together; list++)
                PACE_TRY(rank_page(work, list, first, error));
    for (shortlist *list = work->shortlists; list < end; list++)
        PACE_TRY(rank_strangers(work->live, list, error));
    return PACE_OK;
}

static pace_status begin_shortlist(shortlist *list, ranking *work, pace_live_draft *draft,
                                   pace_node_query source, pace_error *error) {
    const pace_events *events = work->live->state.events;
    pace_lists *lists = &work->lists;
    uint32_t key = source.node;
    if (key == PACE_NO_NODE)
        PACE_TRY(pace_lists_node(lists, (pace_id){pace_cell_of(draft->queries.ids + source.id)},
                                 &key, error));
    *list = (shortlist){source,
                        {events->destinations, events->destination_count},
                        .excluded = pace_link_list_of(&lists->excluded, key)};
    if (lists->candidates.is_given) {
        const pace_node_list all = pace_link_list_of(&lists->candidates, key);
        const int64_t known = pace_nodes_below(all, (uint32_t)events->node_count);
        list->candidates = (pace_node_list){all.nodes, known};
        list->strangers = (pace_node_list){all.nodes + known, all.count - known};
    }
    work->total += list->candidates.count;
    list->top = pace_min(draft->request.top, list->candidates.count + list->strangers.count);
    list->choices = pace_pool_take(&draft->pool, list->top, sizeof *list->choices);
    return list->choices ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status tabulate(pace_live_draft *draft, const ranking *work, pace_error *error) {
    static const char *const names[] = {"source", "destination", "rank", "probability"};
    const shortlist *const end = work->shortlists + work->source_count;
    pace_live_table shape = {.text_columns = 2, .number_columns = 2, .whole_columns = 1};
    for (const shortlist *list = work->shortlists; list < end; list++)
        shape.rows += list->count;
    PACE_TRY(pace_live_draft_reserve(draft, shape, work->live, error));
    memcpy(draft->names, names, sizeof names);
    const char **text = draft->texts;
    float *number = draft->numbers;
    for (const shortlist *list = work->shortlists; list < end && !draft->pool.exhausted; list++) {
        qsort(list->choices, (size_t)list->count, sizeof *list->choices, best_first);
        for (int64_t i = 0; i < list->count; i++) {
            const pace_cell id = pace_lists_id(&work->lists, list->choices[i].node);
            *text++ = draft->queries.ids + list->source.id;
            *text++ = pace_pool_keep(&draft->pool, strdup(id.text));
            *number++ = (float)(i + 1);
            *number++ = pace_probability_of(list->choices[i].logit);
        }
    }
    return draft->pool.exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static pace_status recommend(pace_live_draft *draft, ranking *work, pace_error *error) {
    PACE_TRY(pace_lists_read(&work->lists, work->live, &draft->request, error));
    work->shortlists = pace_pool_take(&draft->pool, work->source_count, sizeof *work->shortlists);
    if (!work->shortlists)
        return PACE_OUT_OF_MEMORY(error);
    int64_t unserved = 0;
    for (int64_t row = 0; row < work->source_count; row++) {
        PACE_TRY(
            begin_shortlist(&work->shortlists[row], work, draft, draft->queries.nodes[row], error));
        unserved += work->shortlists[row].top == 0;
    }
    if (unserved > 0 && work->lists.candidates.is_per_source)
        pace_note(work->live->monitor, "sources without candidates, which get no rows: %s",
                  pace_format_integer(unserved).text);
    PACE_TRY(choose(work, should_retrieve(work, &draft->request), error));
    return tabulate(draft, work, error);
}

pace_status pace_live_recommend(pace_live_table **out, pace_live *live,
                                const pace_live_request *request, pace_error *error) {
    PACE_AUTO(pace_live_draft) draft = NULL;
    PACE_TRY(pace_live_draft_begin(&draft, out, live, request, error));
    pace_live_request *own = &draft->request;
    if (own->top < 0 || (!own->data && !own->nodes))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give the sources, and a positive --top");
    own->top = own->top ? own->top : USUAL_TOP;
    own->kind = PACE_NODE_SOURCE;
    PACE_TRY(pace_live_draft_read_nodes(draft, live, error));
    ranking work = {live, own->unmet, .source_count = draft->queries.count};
    const pace_status status = recommend(draft, &work, error);
    pace_lists_free(&work.lists);
    *out = status == PACE_OK ? &PACE_STEAL(draft)->table : NULL;
    return status;
}
