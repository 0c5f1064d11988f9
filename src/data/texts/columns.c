/* Finds the text and the label: by flags, then by headers, then by content. */
#include "base/memory.h"
#include "base/monitor.h"
#include "data/texts/reader.h"

enum { LONG_TEXT = 40 /* bytes */, UNSPACED_TEXT = 15 /* bytes beyond ASCII */, MOST_NAMED = 6 };

/* What the first rows show of a column. */
typedef struct column {
    pace_text_hint hint;
    bool is_taken;
    bool is_empty, has_gaps; /* in all rows; in a fifth or more */
    bool has_values;         /* mostly numbers or dates */
    bool has_fractions;
    bool is_id;
    bool repeats;  /* as classes do */
    bool is_prose; /* several words, and long or seldom the same */
    double length; /* mean bytes */
} column;

typedef struct search {
    pace_text_reader *reader;
    const pace_table *table;
    column *columns;
    bool *marked; /* [column_count] the candidates for the role at hand */
    bool is_by_content;
    pace_pool words;
} search;

static bool has_several_words(pace_cell cell) {
    int64_t wide = 0;
    for (int64_t i = 0; i < cell.length; i++) {
        wide += (unsigned char)cell.text[i] >= 0x80;
        if (cell.text[i] == ' ' || wide == UNSPACED_TEXT)
            return true;
    }
    return false;
}

static pace_status survey(column *out, const pace_table *table, int64_t index, pace_error *error) {
    const int64_t rows = table->sample_count;
    int64_t filled = 0, wordy = 0, bytes = 0;
    pace_interner seen = {0};
    pace_status status = PACE_OK;
    for (int64_t row = 0; row < rows && status == PACE_OK; row++) {
        const pace_cell cell = pace_table_sample(table, row, index);
        filled += cell.length > 0;
        wordy += has_several_words(cell);
        bytes += cell.length;
        if (cell.length > 0)
            status = pace_interner_add(&seen, cell, &(uint32_t){0}, error);
    }
    const pace_profile profile = pace_table_profile(table, index);
    const bool counts_rows = rows > 2 && profile.whole_numbers == rows && profile.rises == rows - 1;
    const bool is_index = index == 0 && table->has_header && table->names[0].length == 0;
    *out = (column){.hint = pace_text_hint_of(table->names[index]),
                    .is_empty = filled == 0,
                    .has_gaps = filled * 5 <= rows * 4,
                    .has_values = (profile.numbers + profile.dates) * 2 > filled,
                    .has_fractions = profile.whole_numbers < profile.numbers,
                    .repeats = seen.count * 2 <= filled,
                    .length = (double)bytes / (double)pace_max(filled, 1)};
    out->is_prose =
        !out->has_values && wordy * 3 > filled && (!out->repeats || out->length >= LONG_TEXT);
    out->is_id = !out->is_prose && (out->hint == PACE_TEXT_HINT_ID || is_index || counts_rows);
    pace_interner_free(&seen);
    return status;
}

/* Marks the free columns that `rank` puts highest, above 0, and gives their count. */
static int64_t mark_best(search *job, int (*rank)(const column *)) {
    int best = 1;
    int64_t count = 0;
    for (int64_t i = 0; i < job->table->column_count; i++)
        if (!job->columns[i].is_taken && rank(&job->columns[i]) > best)
            best = rank(&job->columns[i]);
    for (int64_t i = 0; i < job->table->column_count; i++)
        count += job->marked[i] = !job->columns[i].is_taken && rank(&job->columns[i]) == best;
    return count;
}

static int label_by_name(const column *candidate) {
    if (candidate->hint < PACE_TEXT_HINT_SOME_LABEL)
        return 0;
    const bool is_unlikely = candidate->has_fractions && !candidate->repeats;
    return 2 * (int)candidate->hint + !(is_unlikely || candidate->is_empty || candidate->is_prose);
}

/* A constant column counts too, since the file may be sorted by its label. */
static int label_by_content(const column *candidate) {
    if (candidate->is_empty || candidate->is_id)
        return 0;
    return candidate->is_prose ? 0 : candidate->repeats && !candidate->has_gaps ? 2 : 1;
}

static int text_by_name(const column *candidate) {
    if (candidate->has_values || candidate->is_empty ||
        (candidate->hint != PACE_TEXT_HINT_TEXT && candidate->hint != PACE_TEXT_HINT_SOME_TEXT))
        return 0;
    return candidate->repeats && !candidate->is_prose ? 1 : (int)candidate->hint;
}

static int text_by_content(const column *candidate) {
    if (candidate->is_empty || candidate->is_id || candidate->has_values ||
        candidate->hint >= PACE_TEXT_HINT_CLASS)
        return 0;
    return candidate->is_prose ? 3 : candidate->repeats ? 1 : 2;
}

static const char *marked_names(search *job) {
    const char *list = "";
    int listed = 0;
    for (int64_t i = 0; i < job->table->column_count && listed <= MOST_NAMED; i++)
        if (job->marked[i])
            list = pace_pool_join(&job->words, list, ", ",
                                  listed++ < MOST_NAMED ? pace_table_label(job->table, i).text
                                                        : "...");
    return list;
}

static pace_status take_text(search *job, int64_t index, pace_error *error) {
    pace_texts *texts = job->reader->texts;
    if (job->columns[index].is_taken)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--text and --label name column %s twice",
                         pace_table_label(job->table, index).text);
    if (texts->width == PACE_MOST_TEXTS)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--text takes one or two columns");
    job->columns[index].is_taken = true;
    job->reader->text_columns[texts->width++] = index;
    return PACE_OK;
}

static pace_status take_marked_texts(search *job, pace_error *error) {
    for (int64_t i = 0; i < job->table->column_count; i++)
        if (job->marked[i])
            PACE_TRY(take_text(job, i, error));
    return PACE_OK;
}

/* An item at a time, since the order of a pair matters. */
static pace_status follow_text_flag(search *job, const char *list, pace_error *error) {
    for (bool is_last = false; !is_last; list++) {
        const pace_cell item = {list, (int64_t)strcspn(list, ",")};
        memset(job->marked, 0, (size_t)job->table->column_count);
        PACE_TRY(pace_table_select(job->table, pace_pool_cell(&job->words, item), "--text",
                                   job->marked, error));
        PACE_TRY(take_marked_texts(job, error));
        list += item.length;
        is_last = !*list;
    }
    const pace_texts *like = job->reader->request.like;
    if (like && like->width != job->reader->texts->width)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--text must name %d column%s of %s, as in training", like->width,
                         like->width == 1 ? "" : "s", job->table->name);
    return PACE_OK;
}

static pace_status follow_flags(search *job, pace_error *error) {
    const pace_texts_request *request = &job->reader->request;
    int64_t *label = &job->reader->label_column;
    if (request->label) {
        const pace_status status =
            pace_table_find(job->table, request->label, "--label", label, error);
        if (status != PACE_OK && !request->unlabelled)
            return status;
        if (status == PACE_OK)
            job->columns[*label].is_taken = true;
    }
    if (request->unlabelled)
        *label = -1;
    return request->text ? follow_text_flag(job, request->text, error) : PACE_OK;
}

/* The columns of the training file, if this one has them all. */
static pace_status follow_training(search *job, pace_error *error) {
    const pace_texts_request *request = &job->reader->request;
    int64_t found[PACE_MOST_TEXTS] = {-1, -1};
    for (int i = 0; request->column_names && i < request->width; i++) {
        const pace_cell name = pace_cell_of(request->column_names[i]);
        for (int64_t at = job->table->column_count - 1; at >= 0 && name.length > 0; at--)
            if (!job->columns[at].is_taken && (i == 0 || at != found[0]) &&
                pace_header_is_named(job->table->names[at], name))
                found[i] = at;
        if (found[i] < 0)
            return PACE_OK;
    }
    for (int i = 0; i < PACE_MOST_TEXTS && found[i] >= 0; i++)
        PACE_TRY(take_text(job, found[i], error));
    return PACE_OK;
}

static pace_status find_label(search *job, int (*rank)(const column *), pace_error *error) {
    pace_text_reader *reader = job->reader;
    if (reader->request.unlabelled || reader->label_column >= 0)
        return PACE_OK;
    if (mark_best(job, rank) > 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: columns %s could each be the label; name one with --label",
                         job->table->name, marked_names(job));
    for (int64_t i = 0; i < job->table->column_count; i++) {
        if (job->marked[i]) {
            job->columns[i].is_taken = true;
            reader->label_column = i;
            job->is_by_content |= rank == label_by_content;
        }
    }
    return PACE_OK;
}

static pace_status refuse_texts(search *job, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: columns %s could each be the text; name %s with --text", job->table->name,
                     marked_names(job),
                     (const char *[]){"one or two", "one", "two"}[job->reader->request.width]);
}

/* A usual name is no proof: "title" may stand beside a much longer column of another name. */
static bool mark_longer_rivals(search *job) {
    int64_t chosen = 0;
    while (!job->marked[chosen])
        chosen++;
    bool found = false;
    for (int64_t i = 0; i < job->table->column_count; i++) {
        const column *rival = &job->columns[i];
        if (!rival->is_taken && rival->is_prose && rival->hint < PACE_TEXT_HINT_CLASS &&
            rival->length > 2 * job->columns[chosen].length)
            found = job->marked[i] = true;
    }
    return found;
}

static pace_status find_texts_by_name(search *job, pace_error *error) {
    const int wanted = job->reader->request.width;
    const int64_t count = job->reader->texts->width ? 0 : mark_best(job, text_by_name);
    if (count == 0 || count < wanted)
        return PACE_OK;
    if (count > (wanted ? wanted : PACE_MOST_TEXTS) || (count == 1 && mark_longer_rivals(job)))
        return refuse_texts(job, error);
    return take_marked_texts(job, error);
}

/* A file without a header that is laid out as the training file, with or without its label, has
 * its texts where that had them. False unless they are among the marked columns. */
static bool find_training_places(const search *job, int64_t *places) {
    const pace_texts_request *request = &job->reader->request;
    const int64_t missing = request->column_count - job->table->column_count;
    if (job->table->has_header || request->width == 0 || missing < 0 || missing > 1)
        return false;
    for (int i = 0; i < request->width; i++) {
        const int64_t place = request->columns[i];
        if (place < 1)
            return false;
        places[i] = place - 1 - (missing && request->columns[request->width] < place);
        if (places[i] < 0 || places[i] >= job->table->column_count || !job->marked[places[i]])
            return false;
    }
    return true;
}

/* Without a header, two columns of prose are a pair by convention. Under a header that gives no
 * hint, one may as well be an author or a product. */
static pace_status find_texts_by_content(search *job, pace_error *error) {
    const int wanted = job->reader->request.width;
    if (job->reader->texts->width > 0)
        return PACE_OK;
    const int64_t count = mark_best(job, text_by_content);
    if (count == 0 || count < wanted)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: %s with --text", job->table->name,
                         wanted == 2
                             ? "the model reads pairs, and no two columns look like text; name them"
                             : "no column looks like text; name it");
    int64_t places[PACE_MOST_TEXTS] = {0};
    if (find_training_places(job, places)) {
        PACE_TRY(take_text(job, places[0], error));
        return wanted == 2 ? take_text(job, places[1], error) : PACE_OK;
    }
    bool is_pair = count == 2 && !job->table->has_header;
    for (int64_t i = 0; i < job->table->column_count; i++)
        is_pair &= !job->marked[i] || job->columns[i].is_prose;
    if (count > (wanted ? wanted : 1 + is_pair))
        return refuse_texts(job, error);
    job->is_by_content = true;
    return take_marked_texts(job, error);
}

static void announce(search *job) {
    const pace_text_reader *reader = job->reader;
    const pace_table *table = job->table;
    pace_pool *words = &job->words;
    const char *line = "";
    for (int i = 0; i < reader->texts->width; i++)
        line = pace_pool_join(words, line, " and ",
                              pace_table_label(table, reader->text_columns[i]).text);
    if (reader->label_column >= 0)
        line = pace_pool_join(words, line, ", label ",
                              pace_table_label(table, reader->label_column).text);
    if (job->is_by_content)
        line = pace_pool_join(words, line, " ",
                              table->has_header ? "(by content)" : "(no header; by content)");
    for (int64_t i = 0; i < table->column_count; i++)
        job->marked[i] = i != reader->label_column && i != reader->text_columns[0] &&
                         i != reader->text_columns[reader->texts->width - 1];
    line = pace_pool_join(words, line, "; left out: ", marked_names(job));
    if (table->separator == '\n' && !table->has_header)
        pace_note(reader->request.monitor, "columns: none; every line is a text");
    else
        pace_note(reader->request.monitor, "columns: text %s", line);
}

static pace_status choose(search *job, pace_error *error) {
    pace_text_reader *reader = job->reader;
    const pace_table *table = job->table;
    if (table->column_count == 1 && !reader->request.unlabelled)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has one column, and training needs a text and a label, with a comma, "
                         "semicolon, tab or bar between them",
                         table->name);
    for (int64_t i = 0; i < table->column_count; i++)
        PACE_TRY(survey(&job->columns[i], table, i, error));
    PACE_TRY(follow_flags(job, error));
    if (!reader->request.text)
        PACE_TRY(follow_training(job, error));
    if (table->column_count == 1 && reader->texts->width == 0 && reader->request.width < 2 &&
        !job->columns[0].is_taken && job->columns[0].hint < PACE_TEXT_HINT_CLASS &&
        job->columns[0].hint != PACE_TEXT_HINT_ID)
        PACE_TRY(take_text(job, 0, error));
    PACE_TRY(find_label(job, label_by_name, error));
    PACE_TRY(find_texts_by_name(job, error));
    PACE_TRY(find_label(job, label_by_content, error));
    if (reader->label_column < 0 && !reader->request.unlabelled)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: no column looks like the label; name it with --label", table->name);
    PACE_TRY(find_texts_by_content(job, error));
    announce(job);
    return PACE_OK;
}

pace_status pace_text_columns_find(pace_text_reader *reader, pace_error *error) {
    search job = {.reader = reader, .table = reader->table};
    job.columns = pace_pool_take(&job.words, job.table->column_count, sizeof *job.columns);
    job.marked = pace_pool_take(&job.words, job.table->column_count, sizeof *job.marked);
    reader->label_column = -1;
    const pace_status status =
        job.columns && job.marked ? choose(&job, error) : PACE_OUT_OF_MEMORY(error);
    pace_pool_free(&job.words);
    return status;
}
