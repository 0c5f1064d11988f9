#include "data/events/vocabulary.h"

static const char node_words[] = "id ids idx key no nr num number node name user account address "
                                 "addr ip email";
static const char time_words[] = "time timestamp ts date datetime epoch unixtime stamp";

/* A header means `hint` if one of its words is among `heads` and the others among `companions`. */
typedef struct meaning {
    pace_hint hint;
    const char *heads;
    const char *companions;
} meaning;

static const meaning meanings[] = {
    {PACE_HINT_SOURCE,
     "src source from sender u origin orig payer caller follower rater head srcid sourceid fromid "
     "fromnode fromnodeid srcnode nameorig",
     node_words},
    {PACE_HINT_DESTINATION,
     "dst dest destination target tgt to receiver recipient i v payee callee followee ratee tail "
     "dstid targetid toid tonode tonodeid dstnode namedest",
     node_words},
    {PACE_HINT_ITEM,
     "item product movie page merchant song track artist video book business article subreddit "
     "course ad sku asin game venue itemid productid movieid",
     node_words},
    {PACE_HINT_USER,
     "user customer client member visitor buyer student reviewer author editor player uid username "
     "userid customerid visitorid reviewerid",
     node_words},
    {PACE_HINT_TIME, "time timestamp ts t date datetime epoch unixtime when",
     "event unix utc stamp of s sec seconds ms millis us ns days hours"},
    {PACE_HINT_LABEL, "label labels y class fraud isfraud outcome",
     "state is edge event true id name"},
    {PACE_HINT_ROW_ID, "id idx index row rowid uuid unnamed",
     "0 event edge transaction txn record no number"},
    {PACE_HINT_QUANTITY, "amount weight rating value price score count quantity size duration", ""},
};

pace_hint pace_hint_of(pace_cell header) {
    for (size_t i = 0; i < PACE_COUNT(meanings); i++)
        if (pace_cell_means(header, meanings[i].heads, meanings[i].companions))
            return meanings[i].hint;
    if (pace_cell_has_word(header, time_words) || pace_header_unit(header) ||
        pace_cell_is_one_of(pace_cell_last_word(header), "at created step"))
        return PACE_HINT_SOME_TIME;
    if (pace_cell_is_one_of(pace_cell_last_word(header), "label"))
        return PACE_HINT_LABEL;
    return pace_cell_is_one_of(pace_cell_last_word(header), "id code zip postcode type category")
               ? PACE_HINT_CODE
               : PACE_HINT_NONE;
}

bool pace_header_names_nodes(pace_cell header) {
    return pace_cell_means(header, "id ids node nodes nodeid account user customer", "");
}

const pace_time_unit *pace_header_unit(pace_cell header) {
    return pace_time_unit_named(pace_cell_last_word(header));
}

static pace_cell without_time_unit(pace_cell header) {
    if (pace_header_unit(header))
        header.length = pace_cell_last_word(header).text - header.text;
    return header;
}

static pace_cell without_brackets(pace_cell header) {
    for (int64_t i = 0; i < header.length; i++)
        if (header.text[i] == '(' || header.text[i] == '[')
            return (pace_cell){header.text, i};
    return header;
}

static bool have_same_words(pace_cell a, pace_cell b) {
    const pace_excerpt first = pace_cell_slug(a), second = pace_cell_slug(b);
    return first.text[0] && strcmp(first.text, second.text) == 0;
}

bool pace_headers_share_time(pace_cell a, pace_cell b) {
    return have_same_words(without_time_unit(a), without_time_unit(b));
}

bool pace_headers_share_quantity(pace_cell a, pace_cell b) {
    return have_same_words(without_time_unit(without_brackets(a)),
                           without_time_unit(without_brackets(b)));
}

/* A header that a program has put in one case throughout tells nothing by it. */
static bool has_both_cases(pace_cell header) {
    bool has[2] = {false, false};
    for (int64_t i = 0; i < header.length; i++)
        if (pace_is_letter(header.text[i]))
            has[header.text[i] == pace_lower(header.text[i])] = true;
    return has[0] && has[1];
}

bool pace_headers_differ_in_scale(pace_cell a, pace_cell b) {
    enum { LONGEST_SYMBOL = 4 };
    const int64_t start = without_brackets(a).length + 1;
    int64_t end = start;
    while (end < a.length && pace_is_letter(a.text[end]))
        end++;
    if (a.length != b.length || end - start < 2 || end - start > LONGEST_SYMBOL ||
        !has_both_cases(a) || !has_both_cases(b) ||
        pace_time_unit_named((pace_cell){a.text + start, end - start}))
        return false;
    const char *first = a.text + start, *second = b.text + start;
    const bool is_rest_same = memcmp(first + 1, second + 1, (size_t)(end - start - 1)) == 0;
    return (pace_lower(*first) == 'm' && *first != *second && is_rest_same) ||
           (pace_lower(first[1]) == 'b' && first[1] != second[1] && *first == *second);
}
