/* Finds the text and the label: by flags, then by headers, then by content. */
#include "base/cleanup.h"
#include "base/monitor.h"
#include "data/texts/reader.h"

enum { LONG_TEXT = 40 /* bytes */, UNSPACED_TEXT = 15 /* bytes beyond ASCII */ };

/* A number in a flag counts columns, and names no header. */
static bool is_listed(pace_cell cell, const char *list) {
    while (list && *list)
        if (pace_header_is_named(cell, pace_list_take(&list)))
            return !pace_cell_is_number(cell);
    return false;
}

bool pace_text_header_is_expected(const void *context, pace_cell cell) {
    const pace_text_reader *reader = context;
    const pace_texts *like = reader->like;
    for (int i = 0; like->column_names && i < like->width; i++)
        if (pace_header_is_named(cell, pace_cell_of(like->column_names[i])))
            return true;
    return pace_is_usual_text_header(cell) || is_listed(cell, reader->request.text) ||
           is_listed(cell, reader->request.label) || is_listed(cell, reader->request.keep);
}

static bool has_several_words(pace_cell cell) {
    int64_t wide = 0;
    for (int64_t i = 0; i < cell.length; i++) {
        wide += (unsigned char)cell.text[i] >= 0x80;
        if (cell.text[i] == ' ' || wide == UNSPACED_TEXT)
            return true;
    }
    return false;
}

static pace_status profile_text(pace_column *column, pace_error *error) {
    const pace_table *table = column->table;
    const pace_profile *values = &column->profile;
    const int64_t rows = table->sample_count;
    int64_t filled = 0, wordy = 0, bytes = 0;
    PACE_CLEANUP(pace_interner_free) pace_interner seen = {0};
    for (int64_t row = 0; row < rows; row++) {
        const pace_cell cell = pace_table_sample(table, row, column->index);
        filled += cell.length > 0;
        wordy += has_several_words(cell);
        bytes += cell.length;
        if (cell.length > 0)
            PACE_TRY(pace_interner_add(&seen, cell, &(uint32_t){0}, error));
    }
    const bool counts_rows = rows > 2 && values->whole_numbers == rows && values->rises == rows - 1;
    const bool is_index = column->index == 0 && table->has_header && table->names[0].length == 0;
    pace_text_profile *text = &column->text;
    *text = (pace_text_profile){.is_empty = filled == 0 && pace_column_is_readable(column),
                                .has_gaps = filled * 5 <= rows * 4,
                                .has_values = (values->numbers + values->dates) * 2 > filled,
                                .repeats = seen.count * 2 <= filled,
                                .length = (double)bytes / (double)pace_max(filled, 1)};
    text->is_prose =
        !text->has_values && wordy * 3 > filled && (!text->repeats || text->length >= LONG_TEXT);
    text->is_id = !text->is_prose && (column->hint == PACE_HINT_ROW_ID || is_index || counts_rows);
    return PACE_OK;
}

static int label_by_name(const pace_column *column) {
    const pace_text_profile *text = &column->text;
    if (column->hint < PACE_HINT_SOME_LABEL)
        return 0;
    const bool are_real = column->profile.whole_numbers < column->profile.numbers && !text->repeats;
    return 2 * (int)column->hint + !(are_real || text->is_empty || text->is_prose);
}

/* CoLA has its 0 or 1 between a source's code and the linguists' own signs: "*", "??" or none. */
static bool is_followed_by_signs(const pace_column *column) {
    const pace_table *table = column->table;
    int64_t signs = 0;
    for (int64_t row = 0; row < table->sample_count && column->index + 1 < table->column_count;
         row++) {
        const pace_cell cell = pace_table_sample(table, row, column->index + 1);
        for (int64_t i = 0; i < cell.length; i++, signs++)
            if (cell.text[i] != '*' && cell.text[i] != '?')
                return false;
    }
    return signs > 0 && !column->variety.has_more_than_flags;
}

/* A constant column counts too, since the file may be sorted by its label. */
static int label_by_content(const pace_column *column) {
    if (column->variety.filled == 0 || column->text.is_id || column->text.is_prose)
        return 0;
    if (is_followed_by_signs(column))
        return 3;
    return column->text.repeats && !column->text.has_gaps ? 2 : 1;
}

static int text_by_name(const pace_column *column) {
    if (column->text.has_values || column->text.is_empty ||
        (column->hint != PACE_HINT_TEXT && column->hint != PACE_HINT_SOME_TEXT))
        return 0;
    const bool is_category =
        column->text.repeats && !column->text.is_prose && pace_column_is_readable(column);
    return is_category ? 1 : (int)column->hint;
}

enum { PROSE = 3 }; /* the highest rank by content */

static int text_by_content(const pace_column *column) {
    if (column->variety.filled == 0 || column->text.is_id || column->text.has_values ||
        column->hint >= PACE_HINT_CLASS)
        return 0;
    return column->text.is_prose ? PROSE : column->text.repeats ? 1 : 2;
}

static pace_candidates best(const pace_text_reader *reader, int (*rank)(const pace_column *)) {
    return pace_roles_search(&reader->roles, (pace_column_search){.rank = rank});
}

static pace_status take_texts(pace_text_reader *reader, pace_candidates found, pace_error *error) {
    for (int64_t i = 0; i < found.count; i++) {
        PACE_TRY(pace_roles_take(&reader->roles, PACE_ROLE_TEXT, found.first[i], error));
        if (reader->texts->width == PACE_MAX_TEXTS)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "--text takes one or two columns");
        reader->text_columns[reader->texts->width++] = found.first[i];
    }
    return PACE_OK;
}

/* The list is taken in its own order, since the order of a pair matters. */
static pace_status follow_text_flag(pace_text_reader *reader, pace_error *error) {
    for (const char *list = reader->request.text; list;) {
        pace_range named;
        PACE_TRY(
            pace_table_find_range(reader->table, pace_list_take(&list), "--text", &named, error));
        for (int64_t i = named.begin; i < named.end; i++)
            PACE_TRY(take_texts(reader, (pace_candidates){1, {i}}, error));
    }
    const pace_texts *like = reader->request.like;
    if (like && like->width > 0 && like->width != reader->texts->width)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--text must name %d column%s of %s, as in training", like->width,
                         like->width == 1 ? "" : "s", reader->table->name);
    return PACE_OK;
}

/* The columns that are headed as the training file's texts, if this file has them all. */
static pace_candidates training_names(const pace_text_reader *reader) {
    const pace_texts *like = reader->like;
    pace_candidates found = {0};
    for (int i = 0; like->column_names && i < like->width; i++) {
        const pace_cell name = pace_cell_of(like->column_names[i]);
        for (int64_t at = 0; at < reader->table->column_count && found.count == i; at++)
            if (reader->roles.columns[at].role == PACE_ROLE_OPEN && name.length > 0 &&
                (i == 0 || at != found.first[0]) &&
                pace_header_is_named(reader->table->names[at], name))
                pace_candidates_add(&found, at);
    }
    return found.count == like->width ? found : (pace_candidates){0};
}

/* Where a file without a header has the training file's column `place`, which counts from 1; or -1.
 * It may lack the label, and have empty columns besides. */
static int64_t training_place(const pace_text_reader *reader, int64_t place, bool needs_label) {
    const pace_texts *like = reader->like;
    const pace_column *columns = reader->roles.columns;
    const int64_t count = reader->table->column_count;
    int64_t filled = 0;
    for (int64_t i = 0; i < count; i++)
        filled += !columns[i].text.is_empty;
    const bool skips_empty = count > like->column_count;
    const int64_t missing = like->column_count - (skips_empty ? filled : count);
    if (reader->table->has_header || place < 1 || missing < 0 || missing > !needs_label)
        return -1;
    place -= missing && like->columns[like->width] < place;
    for (int64_t i = 0; i < count; i++)
        if (!(skips_empty && columns[i].text.is_empty) && --place == 0)
            return columns[i].role == PACE_ROLE_OPEN ? i : -1;
    return -1;
}

/* The columns where the training file had its texts, provided that they have the highest `rank`. */
static pace_candidates training_places(const pace_text_reader *reader, int rank) {
    const pace_texts *like = reader->like;
    pace_candidates found = {0};
    for (int i = 0; i < like->width; i++) {
        const int64_t at = training_place(reader, like->columns[i], false);
        if (at >= 0 && text_by_content(&reader->roles.columns[at]) == rank)
            pace_candidates_add(&found, at);
    }
    return found.count == like->width ? found : (pace_candidates){0};
}

/* A model that has been trained says how many texts there are. */
static pace_candidates without_idle(pace_text_reader *reader, pace_candidates found) {
    return reader->request.like ? found
                                : pace_roles_pass_idle(&reader->roles, PACE_ROLE_TEXT, found, 1);
}

/* Goes on with the longest texts. */
static pace_status ask_texts(pace_text_reader *reader, pace_candidates found, pace_error *error) {
    static const char *const advice[] = {"name one or two", "name one", "name two"};
    const pace_column *columns = reader->roles.columns;
    while (reader->texts->width < pace_max(reader->like->width, 1)) {
        const pace_column *longest = NULL;
        for (int64_t i = 0; i < pace_min(found.count, PACE_MAX_CANDIDATES); i++) {
            const pace_column *column = &columns[found.first[i]];
            if (column->role == PACE_ROLE_OPEN &&
                (!longest || column->text.length > longest->text.length))
                longest = column;
        }
        if (!longest)
            break;
        PACE_TRY(take_texts(reader, (pace_candidates){1, {longest->index}}, error));
    }
    pace_roles_ask(&reader->roles, PACE_ROLE_TEXT, found, advice[reader->like->width]);
    return PACE_OK;
}

/* A usual name is no proof: "title" may stand beside a much longer column of another name. */
static pace_candidates with_longer_rivals(const pace_roles *roles, int64_t chosen) {
    pace_candidates found = {0};
    for (int64_t i = 0; i < roles->table->column_count; i++) {
        const pace_column *rival = &roles->columns[i];
        if (i == chosen || (rival->role == PACE_ROLE_OPEN && rival->text.is_prose &&
                            rival->hint < PACE_HINT_CLASS &&
                            rival->text.length > 2 * roles->columns[chosen].text.length))
            pace_candidates_add(&found, i);
    }
    return found;
}

static pace_status find_texts_by_name(pace_text_reader *reader, pace_error *error) {
    const int wanted = reader->like->width;
    if (reader->texts->width > 0)
        return PACE_OK;
    const pace_candidates found = without_idle(reader, best(reader, text_by_name));
    if (found.count == 0 || found.count < wanted)
        return PACE_OK;
    const pace_candidates all =
        found.count == 1 ? without_idle(reader, with_longer_rivals(&reader->roles, found.first[0]))
                         : found;
    if (all.count > found.count || found.count > (wanted ? wanted : PACE_MAX_TEXTS))
        return ask_texts(reader, all, error);
    return take_texts(reader, all, error);
}

/* Without a header, two columns of prose are a pair by convention. Under a header that gives no
 * hint, one may as well be an author or a product. */
static pace_status find_texts_by_content(pace_text_reader *reader, pace_error *error) {
    const int wanted = reader->like->width;
    const pace_candidates found = without_idle(reader, best(reader, text_by_content));
    if (wanted == 2 && found.count < 2)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: the model reads pairs, and no two columns look like text; name them "
                         "with --text",
                         reader->table->name);
    const pace_candidates places = training_places(reader, found.rank);
    if (places.count > 0)
        return take_texts(reader, places, error);
    const bool may_be_pair = found.rank == PROSE && !reader->table->has_header;
    if (found.count > (wanted ? wanted : 1 + may_be_pair))
        return ask_texts(reader, found, error);
    reader->is_by_content = true;
    PACE_TRY(take_texts(reader, found, error));
    return pace_roles_require(&reader->roles, PACE_ROLE_TEXT, error);
}

/* A header that is unusual for texts may have been read as the first row. */
static bool is_no_text(const pace_text_reader *reader, int64_t column) {
    const pace_table *table = reader->table;
    const pace_list left_out = reader->like->left_out;
    const pace_kept *kept = &reader->texts->kept;
    if (!table->has_header && table->sample_count < 2)
        return false;
    const pace_cell name =
        table->has_header ? table->names[column] : pace_table_sample(table, 0, column);
    for (int i = 0; i < reader->like->width; i++)
        if (pace_header_is_named(name, pace_cell_of(reader->like->column_names[i])))
            return false;
    for (int64_t i = 0; i < left_out.count; i++)
        if (pace_header_is_named(name, pace_cell_of(left_out.items[i])))
            return true;
    for (int64_t i = 0; table->has_header && i < kept->width; i++)
        if (kept->columns[i] == column)
            return true;
    return false;
}

pace_status pace_text_columns_check(const pace_text_reader *reader, pace_error *error) {
    const pace_texts *like = reader->like;
    if (reader->request.text || !like->column_names)
        return PACE_OK;
    for (int i = 0; i < reader->texts->width; i++)
        if (is_no_text(reader, reader->text_columns[i]))
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s lacks the column %s, which held the text in training; add it, or "
                             "name another with --text",
                             reader->table->name,
                             pace_cell_quote(pace_cell_of(like->column_names[i])).text);
    return PACE_OK;
}

void pace_text_columns_note(const pace_text_reader *reader) {
    if (reader->roles.questions.text.length > 0)
        return;
    const pace_table *table = reader->table;
    const char *noun = reader->request.names_images ? "image" : "text";
    pace_phrase line = {0};
    for (int i = 0; i < reader->texts->width; i++)
        pace_phrase_add(&line, "%s %s", i > 0 ? " and" : noun,
                        pace_column_name(table, reader->text_columns[i]).text);
    if (reader->label_column >= 0)
        pace_phrase_add(&line, ", label %s", pace_column_name(table, reader->label_column).text);
    if (reader->is_by_content)
        pace_phrase_add(&line, " (%sby content)", table->has_header ? "" : "no header; ");
    pace_candidates others = {0};
    for (int64_t i = 0; i < table->column_count; i++)
        if (i != reader->label_column && reader->roles.columns[i].role != PACE_ROLE_TEXT)
            pace_candidates_add(&others, i);
    if (others.count > 0)
        pace_phrase_add(&line, "; left out: %s", pace_candidates_list(&reader->roles, others).text);
    const bool are_lines = table->separator == '\n' && !table->has_header;
    pace_note(reader->request.monitor, "columns: %s",
              are_lines ? "none; every line is a text" : line.text);
}

/* In a few rows a label may not repeat, or may count upwards as an id does. Where the content does
 * not decide, a file without a header that is laid out as the training file has it where that had.
 */
static pace_candidates label_by_content_or_place(const pace_text_reader *reader) {
    const pace_candidates found = best(reader, label_by_content);
    const int64_t at = training_place(reader, reader->like->columns[reader->like->width], true);
    return found.count == 1 || at < 0 || reader->roles.columns[at].text.is_prose
               ? found
               : (pace_candidates){1, {at}};
}

static pace_candidates training_label(const pace_text_reader *reader) {
    const char *name = reader->like->label_name;
    for (int64_t i = 0; name && *name && i < reader->table->column_count; i++)
        if (reader->roles.columns[i].role == PACE_ROLE_OPEN &&
            pace_header_is_named(reader->table->names[i], pace_cell_of(name)))
            return (pace_candidates){1, {i}};
    return (pace_candidates){0};
}

/* The label by its header, then the texts by theirs, and only then the label by its content. */
static pace_status find_labelled(pace_text_reader *reader, pace_error *error) {
    pace_roles *roles = &reader->roles;
    PACE_TRY(pace_roles_choose(roles, PACE_ROLE_LABEL, training_label(reader), error));
    PACE_TRY(pace_roles_choose(roles, PACE_ROLE_LABEL, best(reader, label_by_name), error));
    PACE_TRY(find_texts_by_name(reader, error));
    reader->is_by_content = roles->of[PACE_ROLE_LABEL] < 0;
    if (reader->is_by_content)
        PACE_TRY(
            pace_roles_choose(roles, PACE_ROLE_LABEL, label_by_content_or_place(reader), error));
    reader->label_column = roles->of[PACE_ROLE_LABEL];
    return pace_roles_require(roles, PACE_ROLE_LABEL, error);
}

pace_status pace_text_columns_find(pace_text_reader *reader, pace_error *error) {
    const pace_texts_request *request = &reader->request;
    const pace_table *table = reader->table;
    pace_roles *roles = &reader->roles;
    if (table->column_count == 1 && !request->unlabelled)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has one column, and training needs a text and a label, with a comma, "
                         "semicolon, tab or bar between them",
                         table->name);
    reader->label_column = -1;
    roles->given[PACE_ROLE_LABEL] = request->label;
    PACE_TRY(pace_roles_open(roles, table, pace_text_hint, error));
    for (int64_t i = 0; i < table->column_count; i++)
        PACE_TRY(profile_text(&roles->columns[i], error));
    const pace_status named = pace_roles_follow_flag(roles, PACE_ROLE_LABEL, error);
    PACE_TRY(request->unlabelled ? PACE_OK : named); /* a file to predict on may lack the label */
    PACE_TRY(request->text ? follow_text_flag(reader, error)
                           : take_texts(reader, training_names(reader), error));
    const pace_column *lone = table->column_count == 1 ? roles->columns : NULL;
    if (lone && lone->role == PACE_ROLE_OPEN && reader->like->width < 2 &&
        lone->hint < PACE_HINT_CLASS && lone->hint != PACE_HINT_ROW_ID)
        PACE_TRY(take_texts(reader, (pace_candidates){1, {0}}, error));
    PACE_TRY((request->unlabelled ? find_texts_by_name : find_labelled)(reader, error));
    return reader->texts->width == 0 ? find_texts_by_content(reader, error) : PACE_OK;
}
