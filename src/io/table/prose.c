/* Tells headers from sentences, in a table where both are words. */
#include "base/memory.h"
#include "io/table/state.h"

enum { JUDGED_CELLS = 64, LONGEST_NAME = 32, MAX_WIDE_BYTES = 24, MAX_NAME_SPACES = 1 };

/* Some scripts have no spaces, so bytes beyond ASCII count as well. */
static bool is_sentence(pace_cell cell) {
    if (cell.length > LONGEST_NAME)
        return true;
    int spaces = 0, wide = 0;
    for (int64_t i = 0; i < cell.length; i++) {
        spaces += cell.text[i] == ' ';
        wide += (unsigned char)cell.text[i] >= 0x80;
    }
    return spaces > MAX_NAME_SPACES || wide > MAX_WIDE_BYTES ||
           (spaces > 0 && strchr(".!?", cell.text[cell.length - 1]));
}

pace_naming pace_prose_judge(const pace_prose *prose, const pace_cell *cells, int64_t count) {
    pace_naming naming = {0};
    for (int64_t i = 0; i < pace_min(count, JUDGED_CELLS); i++) {
        if (cells[i].length == 0)
            continue;
        const bool is_expected = prose->is_name(prose->context, cells[i]);
        naming.expected += is_expected;
        naming.others += !is_expected;
        naming.sentences += !is_expected && is_sentence(cells[i]);
    }
    return naming;
}

bool pace_prose_has_lone_name(const pace_prose *prose, pace_splitter *splitter, pace_text text) {
    pace_splitter_use(splitter, '\n');
    return pace_split_row(splitter, &text) == PACE_SPLIT_ROW &&
           pace_prose_judge(prose, splitter->cells, 1).expected > 0;
}
