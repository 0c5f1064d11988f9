#include "measure/pattern.h"

#include "base/memory.h"
#include "io/table/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pace_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

pace_status pace_pattern_compile(pace_pattern **out, const char *text, const char *flag,
                                 pace_error *error) {
    pace_pattern *pattern = *out = pace_allocate(1, sizeof *pattern, "a pattern", error);
    if (!pattern)
        return PACE_ERROR_MEMORY;
    int problem = 0;
    PCRE2_SIZE place = 0;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, &problem, &place, NULL);
    if (!pattern->code) {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(problem, message, sizeof message);
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s '%s': %s, at character %zu", flag, text,
                         (const char *)message, place);
    }
    uint32_t groups = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &groups);
    if (groups == 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s '%s' needs a group round the number, as in 'name: ([0-9.]+)'", flag,
                         text);
    if (groups > 1)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s '%s' has %u groups; keep the number's, and write the others (?:...)",
                         flag, text, groups);
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD); /* optional */
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    return pattern->match ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

void pace_pattern_free(pace_pattern *pattern) {
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

static bool is_name_character(char c) {
    return pace_is_letter(c) || pace_is_digit(c) || (c && strchr("_-/@", c));
}

/* Takes the next token: a name, an escape, a character class, or else one character. */
static pace_cell take_token(const char **at) {
    const char *start = *at, *end = start + 1;
    if (*start == '\\' && *end)
        end++;
    else if (*start == '[' || *start == '{')
        end = strchrnul(end, *start == '[' ? ']' : '}');
    while (is_name_character(*start) && is_name_character(*end))
        end++;
    *at = end;
    return (pace_cell){start, end - start};
}

static bool may_match_digits(pace_cell token) {
    return strchr("\\[", *token.text) && (memmem(token.text, token.length, "\\d", 2) ||
                                          memmem(token.text, token.length, "\\S", 2) ||
                                          memmem(token.text, token.length, "0-9", 3));
}

/* Whether the token may match other words and numbers. `next` is the character after it. */
static bool is_wildcard(pace_cell token, char next) {
    return may_match_digits(token) || (*token.text == '.' && next && strchr("*+{", next)) ||
           (*token.text == '[' && token.length > 1 && strchr("^[", token.text[1])) ||
           (strchr("\\[", *token.text) && memmem(token.text, token.length, "\\w", 2));
}

/* "(", "(?P<name>" or "(?<name>". */
static bool opens_capture(const char *at) {
    return *at == '(' && (at[1] != '?' || at[2] == 'P' || (at[2] == '<' && pace_is_letter(at[3])));
}

/* The name is the words before the group, back to the previous number, comma or wildcard. If they
 * give no direction, the word right after the group may, as in "(\S+)% accuracy". */
pace_direction pace_pattern_direction(const char *text) {
    char name[256] = "";
    const char *at = text;
    bool separated = false;
    while (*at && !opens_capture(at)) {
        const bool in_name = at > text && is_name_character(at[-1]); /* as in recall@\d+ */
        const pace_cell token = take_token(&at);
        if ((may_match_digits(token) && !in_name) || (separated && pace_is_letter(*token.text))) {
            *name = '\0';
            separated = false;
        }
        separated |= *token.text == ',' || is_wildcard(token, *at);
        const size_t used = strlen(name);
        if (is_name_character(*token.text))
            snprintf(name + used, sizeof name - used, " %.*s", (int)token.length, token.text);
    }
    const pace_direction before = pace_metric_direction(pace_cell_of(name));
    for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')')) > 0;)
        take_token(&at);
    while (*at && (strchr(") %+*?", *at) || strncmp(at, "\\s", 2) == 0))
        take_token(&at);
    if (before || !pace_is_letter(*at))
        return before;
    const pace_cell after = take_token(&at);
    return *at == '=' || *at == ':' ? PACE_DIRECTION_AUTO : pace_metric_direction(after);
}

/* Finds a number's true end when the group stops within it, as ([0-9.]+) does in 9.5e-01. Returns
 * the line's length if more bytes could still extend the number. */
static int64_t end_of_number(const pace_line_buffer *line, int64_t end) {
    const char *text = line->text;
    for (;; end++) {
        int64_t next = end;
        if (next < line->length && (text[next] == '.' || pace_lower(text[next]) == 'e'))
            next++;
        if (next > end && next < line->length && text[end] != '.' && strchr("+-", text[next]))
            next++;
        if (next == line->length)
            return line->whole ? end : next;
        if (!pace_is_digit(text[next]))
            return end;
        end = next;
    }
}

static double value_of(pace_cell text) {
    text = pace_cell_trim(text);
    while (text.length > 0 && strchr(".,;%", text.text[text.length - 1]))
        text.length--;
    double value = NAN;
    return text.length > 0 && pace_number_parse(text, '.', &value) && isfinite(value) ? value : NAN;
}

bool pace_pattern_next(pace_pattern *pattern, const pace_line_buffer *line, int64_t *from,
                       double *value) {
    const uint32_t options = PCRE2_NOTEMPTY | (line->whole ? 0 : PCRE2_PARTIAL_HARD) |
                             (line->lost_start ? PCRE2_NOTBOL : 0);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    while (*from < line->length) {
        const int found = pcre2_match(pattern->code, (PCRE2_SPTR)line->text, line->length, *from,
                                      options, pattern->match, NULL);
        if (found < 0) {
            *from = found == PCRE2_ERROR_PARTIAL ? (int64_t)bounds[0] : line->length;
            return false;
        }
        const bool captured = found > 1 && bounds[3] > bounds[2];
        const int64_t start = (int64_t)bounds[2];
        const int64_t end = captured ? end_of_number(line, (int64_t)bounds[3]) : 0;
        if (end == line->length && !line->whole)
            return false;
        *from = pace_max(pace_max(*from + 1, (int64_t)bounds[1]), end);
        if (captured) {
            *value = value_of((pace_cell){line->text + start, end - start});
            return true;
        }
    }
    return false;
}

double pace_pattern_out_of(const pace_pattern *pattern, const pace_line_buffer *line) {
    const char *text = line->text;
    const int64_t after =
        end_of_number(line, (int64_t)pcre2_get_ovector_pointer(pattern->match)[3]);
    int64_t start = after;
    while (start < line->length && text[start] && strchr(" /of", text[start]))
        start++;
    const pace_cell joint = pace_cell_trim((pace_cell){text + after, start - after});
    const bool joined = joint.length > 0 && pace_cell_is_one_of(joint, "/ of");
    int64_t end = start;
    while (end < line->length && (pace_is_digit(text[end]) || text[end] == ','))
        end++;
    return joined && (end < line->length || line->whole)
               ? value_of((pace_cell){text + start, end - start})
               : NAN;
}
