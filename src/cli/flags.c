#include "flags.h"

#include "../base/url.h"

#include <paceline/paceline.h>

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct word_list {
    struct word_list *next;
    size_t count;
    const char *words[]; /* with room for the whole command line */
} word_list;

pace_status refuse(command_line *line, const char *format, ...) {
    char whole[4096]; /* a URL that is cut short may hide that it has a login */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(whole, sizeof whole, format, arguments);
    va_end(arguments);
    pace_copy_without_credentials(line->error.message, sizeof line->error.message, whole);
    return PACE_ERROR_USAGE;
}

pace_status out_of_memory(command_line *line) {
    line->error = (pace_error){"out of memory"};
    return PACE_ERROR_MEMORY;
}

void add_flags(command_line *line, const flag_spec *flags, size_t count) {
    assert(line->flag_count + count <= MAX_FLAGS);
    memcpy(line->flags + line->flag_count, flags, count * sizeof *flags);
    line->flag_count += count;
}

static void set_help(command_line *line, command_help help) {
    line->help = help;
    if (!help.operands)
        snprintf(line->usage, sizeof line->usage, "%s [flags]", line->name);
    else
        snprintf(line->usage, sizeof line->usage,
                 help.takes_rest ? "%s [flags] -- %s" : "%s %s [flags]", line->name, help.operands);
}

static void print_help(const command_line *line) {
    enum { FLAG_WIDTH = 27 };
    printf("Usage: %s\n\n%s\n\nExample:\n  %s\n", line->usage, line->help.about,
           line->help.example);
    for (size_t i = 0; i < line->flag_count; i++) {
        const flag_spec *flag = &line->flags[i];
        if (flag->kind == FLAG_HEADING) {
            printf("\n%s:\n", flag->help);
            continue;
        }
        char left[64];
        snprintf(left, sizeof left, "%s %s", flag->name, flag->value ? flag->value : "");
        const bool overflows = strlen(left) > FLAG_WIDTH;
        if (overflows)
            printf("  %s\n", left);
        printf("  %-*s %s\n", FLAG_WIDTH, overflows ? "" : left, flag->help);
    }
}

static bool read_whole(const char *text, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    const int64_t unit = *end == 'k' ? 1000 : *end == 'M' ? 1000000 : *end == 'G' ? 1000000000 : 1;
    return end != text && errno == 0 && end[unit > 1] == '\0' && *value >= 0 &&
           !__builtin_mul_overflow(*value, unit, value);
}

static bool read_number(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

static bool read_choice(const char *text, const char *choices, int *place) {
    for (*place = 0; *choices; ++*place) {
        const size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncmp(text, choices, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

/* Adds `word` to the list that `*target` is, which starts as NULL. A NULL `word` only makes it. */
static pace_status append(command_line *line, const char ***target, const char *word) {
    word_list *list = line->lists;
    while (list && list->words != *target)
        list = list->next;
    if (!list) {
        size_t room = 1;
        while (line->words[room - 1])
            room++;
        if (!(list = calloc(1, sizeof *list + room * sizeof *list->words)))
            return out_of_memory(line);
        list->next = line->lists;
        line->lists = list;
        *target = list->words;
    }
    if (word)
        list->words[list->count++] = word;
    return PACE_OK;
}

void free_command_line(command_line *line) {
    for (word_list *list; (list = line->lists); free(list))
        line->lists = list->next;
}

/* Gives NULL if the value is valid, and otherwise says what the flag takes. */
static const char *store(const flag_spec *flag, const char *text) {
    const bool off = flag->kind == FLAG_COUNT_OR_OFF || flag->kind == FLAG_NUMBER_OR_OFF;
    if (flag->kind == FLAG_TEXT) {
        *(const char **)flag->target = text;
        return NULL;
    }
    if (flag->kind == FLAG_CHOICE)
        return read_choice(text, flag->value, flag->target) ? NULL : flag->value;
    if (flag->kind == FLAG_ANY_NUMBER)
        return read_number(text, flag->target) ? NULL : "a number";
    if (flag->kind == FLAG_NUMBER || flag->kind == FLAG_NUMBER_OR_OFF) {
        double value = 0;
        if (!read_number(text, &value) || value < 0 || (value == 0 && !off))
            return off ? "a number from 0" : "a number above 0";
        *(double *)flag->target = value == 0 ? PACE_OFF : value;
        return NULL;
    }
    int64_t value = 0;
    if (!read_whole(text, &value) || (value == 0 && flag->kind == FLAG_COUNT))
        return flag->kind == FLAG_COUNT ? "a whole number above 0" : "a whole number from 0";
    *(int64_t *)flag->target = value == 0 && off ? PACE_OFF : value;
    return NULL;
}

const flag_spec *find_flag(const command_line *line, const char *word) {
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < line->flag_count; i++) {
        const char *name = line->flags[i].name;
        if (name && strlen(name) == length && strncmp(word, name, length) == 0)
            return &line->flags[i];
    }
    return NULL;
}

static pace_status refuse_flag(command_line *line, const char *word) {
    const int length = (int)strcspn(word, "=");
    pace_suggestion best = {0};
    for (size_t i = 0; i < line->flag_count; i++)
        if (line->flags[i].name)
            pace_suggest(&best, word, line->flags[i].name);
    if (best.word)
        return refuse(line, "there is no flag %.*s; did you mean %s?", length, word, best.word);
    return refuse(line, "there is no flag %.*s; see %s --help", length, word, line->name);
}

/* Takes the flag at `*word`, and moves on to its value if that is a word of its own. */
static pace_status take_flag(command_line *line, char ***word) {
    const flag_spec *flag = find_flag(line, **word);
    if (!flag)
        return refuse_flag(line, **word);
    const char *equals = strchr(**word, '=');
    if (flag->kind == FLAG_SWITCH) {
        *(bool *)flag->target = true;
        return equals ? refuse(line, "%s takes no value", flag->name) : PACE_OK;
    }
    const char *text = equals ? equals + 1 : *++*word;
    if (!text || (!equals && strncmp(text, "--", 2) == 0))
        return refuse(line, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
    if (flag->kind == FLAG_LIST)
        return append(line, flag->target, text);
    const char *wanted = store(flag, text);
    if (wanted && strstr(wanted, "bf16") && strcmp(text, "fp16") == 0)
        return refuse(line, "%s takes %s; in place of fp16 use bf16, which needs no loss scaling",
                      flag->name, wanted);
    return wanted ? refuse(line, "%s takes %s, not \"%s\"", flag->name, wanted, text) : PACE_OK;
}

static pace_status check_operands(command_line *line) {
    const char *form = line->help.operands, *const *given = line->operands;
    if (!form)
        return *given ? refuse(line, "%s takes only flags, not \"%s\"", line->name, *given)
                      : PACE_OK;
    const bool two = strchr(form, ' ') != NULL, optional = strchr(form, '[') != NULL;
    const bool unlimited = line->help.takes_rest || strstr(form, "...");
    int count = 0;
    while (given[count])
        count++;
    if (count >= 1 + two - optional && (count <= 1 + two || unlimited))
        return PACE_OK;
    if (count == 0)
        return refuse(line, "%s is missing, as in: %s", form, line->help.example);
    if (two)
        return refuse(line, "the command goes: %s %s", line->name, form);
    return refuse(line, "%s takes one %.*s, but got both \"%s\" and \"%s\"", line->name,
                  (int)strcspn(form + optional, "]"), form + optional, given[0], given[1]);
}

static pace_status answer_with(void (*print)(const command_line *), command_line *line) {
    print(line);
    line->is_answered = true;
    return PACE_INTERRUPTED;
}

pace_status parse_command_line(command_line *line, command_help help) {
    set_help(line, help);
    if (line->inspect)
        return answer_with(line->inspect, line);
    PACE_TRY(append(line, &line->operands, NULL));
    bool flags_ended = false;
    for (char **word = line->words + line->first; *word; word++) {
        if (flags_ended || (*word)[0] != '-' || (*word)[1] == '\0') {
            PACE_TRY(append(line, &line->operands, *word));
            flags_ended |= help.takes_rest;
        } else if (strcmp(*word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            return answer_with(print_help, line);
        } else {
            PACE_TRY(take_flag(line, &word));
        }
    }
    return check_operands(line);
}
