/* The likeliest destinations of some sources. All sources meet one page of destinations before the
 * next, so that a destination is embedded once for all that ask at one time. */
#include "base/monitor.h"
#include "inference/tgn/table.h"
#include "models/tgn/scores.h"

#include <stdlib.h>

enum { USUAL_TOP = 10 };

typedef struct choice {
    float logit;
    uint32_t place; /* among the destinations */
} choice;

/* For each source a heap of up to `top` choices, with the worst first. */
typedef struct shortlists {
    int64_t top;
    bool unmet;
    choice *choices;
    int64_t *counts;
} shortlists;

static bool is_worse(choice one, choice other) {
    return one.logit < other.logit || (one.logit == other.logit && one.place > other.place);
}

static int best_first(const void *left, const void *right) {
    const choice one = *(const choice *)left, other = *(const choice *)right;
    return is_worse(one, other) - is_worse(other, one);
}

static void offer(choice *heap, int64_t *count, int64_t top, choice offered) {
    int64_t at = 0;
    if (*count < top) {
        for (at = (*count)++; at > 0 && is_worse(offered, heap[(at - 1) / 2]); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
    } else if (is_worse(heap[0], offered)) {
        for (int64_t child = 1; child < top; at = child, child = 2 * at + 1) {
            child += child + 1 < top && is_worse(heap[child + 1], heap[child]);
            if (!is_worse(heap[child], offered))
                break;
            heap[at] = heap[child];
        }
    } else {
        return;
    }
    heap[at] = offered;
}

/* A node is its own destination only if it has been before. */
static pace_status choose(pace_live *live, const pace_node_queries *queries,
                          const shortlists *lists, pace_error *error) {
    const pace_events *events = live->state.events;
    const int64_t room = pace_scorer_node_room(&live->scorer), all = events->destination_count;
    for (int64_t first = 0; first < all; first += room) {
        for (int64_t row = 0; row < queries->count; row++) {
            const pace_node_query source = queries->nodes[row];
            const int64_t count = pace_min(room, all - first);
            const pace_progress progress = {"ranking", "links",
                                            first * queries->count + row * count,
                                            all * queries->count, NAN};
            if (queries->count > 1)
                PACE_TRY(pace_report_progress(live->monitor, progress, error));
            PACE_TRY(pace_live_view_at(live, source.time, error));
            const pace_node_list page = {events->destinations + first, count};
            const pace_answers answers =
                pace_scorer_rank(&live->scorer, source.node, source.time, page);
            PACE_TRY(pace_live_check_answers(answers.logits, count, error));
            for (int64_t i = 0; i < count; i++)
                if (answers.gaps[i] >= 0 ? !lists->unmet : page.nodes[i] != source.node)
                    offer(lists->choices + row * lists->top, &lists->counts[row], lists->top,
                          (choice){answers.logits[i], (uint32_t)(first + i)});
        }
    }
    return PACE_OK;
}

static pace_status tabulate(pace_live_draft *draft, const pace_live *live, const shortlists *lists,
                            pace_error *error) {
    const pace_events *events = live->state.events;
    const pace_node_queries *queries = &draft->queries;
    static const char *const names[] = {"source", "destination", "rank", "probability"};
    pace_live_table shape = {.text_columns = 2, .number_columns = 2, .whole_columns = 1};
    for (int64_t row = 0; row < queries->count; row++)
        shape.rows += lists->counts[row];
    PACE_TRY(pace_live_draft_reserve(draft, shape, live, error));
    memcpy(draft->names, names, sizeof names);
    const char **text = draft->texts;
    float *number = draft->numbers;
    for (int64_t row = 0; row < queries->count && !draft->pool.exhausted; row++) {
        choice *list = lists->choices + row * lists->top;
        qsort(list, (size_t)lists->counts[row], sizeof *list, best_first);
        for (int64_t i = 0; i < lists->counts[row]; i++) {
            const pace_id id = pace_ids_at(&events->ids, events->destinations[list[i].place]);
            *text++ = queries->ids + queries->nodes[row].id;
            *text++ = pace_pool_keep(&draft->pool, strdup(id.text.text));
            *number++ = (float)(i + 1);
            *number++ = pace_probability_of(list[i].logit);
        }
    }
    return draft->pool.exhausted ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_live_recommend(pace_live_table **out, pace_live *live,
                                const pace_live_request *request, pace_error *error) {
    PACE_AUTO(pace_live_draft) draft = NULL;
    PACE_TRY(pace_live_draft_begin(&draft, out, live, request, error));
    pace_live_request *own = &draft->request;
    if (own->top < 0 || (!own->data && !own->nodes))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "give the sources, and a positive --top");
    own->kind = PACE_NODE_SOURCE;
    PACE_TRY(pace_live_draft_read_nodes(draft, live, error));
    const int64_t sources = draft->queries.count;
    const int64_t top =
        pace_min(own->top ? own->top : USUAL_TOP, live->state.events->destination_count);
    PACE_AUTO_FREE choice *choices =
        pace_allocate(pace_times(sources, top), sizeof *choices, "the answer", error);
    PACE_AUTO_FREE int64_t *counts = pace_allocate(sources, sizeof *counts, "the answer", error);
    if (!choices || !counts)
        return PACE_ERROR_MEMORY;
    const shortlists lists = {top, own->unmet, choices, counts};
    PACE_TRY(choose(live, &draft->queries, &lists, error));
    PACE_TRY(tabulate(draft, live, &lists, error));
    *out = &PACE_STEAL(draft)->table;
    return PACE_OK;
}
