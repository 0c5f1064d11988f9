#include "io/tokenizer/trie.h"

#include "base/monitor.h"

/* A search from each byte of a text goes this deep at most, which keeps its time linear. */
enum { LONGEST_TOKEN = 1024 };

static pace_status grow(pace_links *links, pace_error *error) {
    pace_links grown = {.slot_count = pace_max(links->slot_count * 2, 4096),
                        .count = links->count,
                        .seed = links->slots ? links->seed : (uint64_t)(pace_clock() * 1e9)};
    pace_arena_take(&grown.arena, grown.slot_count, sizeof *grown.slots);
    PACE_TRY(pace_arena_commit(&grown.arena, "the vocabulary", error));
    grown.slots = pace_arena_take(&grown.arena, grown.slot_count, sizeof *grown.slots);
    for (int64_t i = 0; links->slots && i < links->slot_count; i++)
        if (links->slots[i].order)
            *pace_links_slot(&grown, links->slots[i].from, links->slots[i].by) = links->slots[i];
    pace_arena_free(&links->arena);
    *links = grown;
    return PACE_OK;
}

pace_status pace_links_add(pace_links *links, int32_t from, int32_t by, pace_link **link,
                           pace_error *error) {
    if (links->count * 2 >= links->slot_count)
        PACE_TRY(grow(links, error));
    *link = pace_links_slot(links, from, by);
    if (!(*link)->order)
        **link = (pace_link){from, by, (int32_t)++links->count, PACE_NO_TOKEN};
    return PACE_OK;
}

void pace_links_free(pace_links *links) {
    pace_arena_free(&links->arena);
    *links = (pace_links){0};
}

pace_status pace_trie_add(pace_links *trie, pace_cell token, int32_t id, pace_error *error) {
    if (token.length > LONGEST_TOKEN)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the token %s is longer than %d bytes",
                         pace_cell_quote(token).text, LONGEST_TOKEN);
    pace_link *link = NULL;
    for (int64_t at = 0; at < token.length; at++)
        PACE_TRY(
            pace_links_add(trie, link ? link->order : 0, (uint8_t)token.text[at], &link, error));
    if (link)
        link->id = id;
    return PACE_OK;
}

const pace_link *pace_trie_follow(const pace_links *trie, int32_t node, pace_cell text) {
    const pace_link *link = NULL;
    for (int64_t at = 0; at < text.length; at++, node = link->order) {
        link = pace_links_find(trie, node, (uint8_t)text.text[at]);
        if (!link)
            break;
    }
    return link;
}

int32_t pace_trie_find(const pace_links *trie, pace_cell token) {
    const pace_link *link = pace_trie_follow(trie, 0, token);
    return link ? link->id : PACE_NO_TOKEN;
}

int32_t pace_trie_longest(const pace_links *trie, int32_t node, pace_cell text, int64_t *at) {
    int32_t id = PACE_NO_TOKEN;
    for (int64_t next = *at; next < text.length;) {
        const pace_link *link = pace_links_find(trie, node, (uint8_t)text.text[next++]);
        if (!link)
            break;
        node = link->order;
        if (link->id != PACE_NO_TOKEN) {
            id = link->id;
            *at = next;
        }
    }
    return id;
}
