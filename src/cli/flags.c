#include "flags.h"

#include "console.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = 40 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, changes, and swaps of two neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t table[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = least(least(table[i - 1][j], table[i][j - 1]) + 1,
                             table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a_length][b_length];
}

void consider(suggestion *best, const char *typed, const char *known) {
    const char *a = typed + strspn(typed, "-"), *b = known + strspn(known, "-");
    const size_t a_length = least(strcspn(a, "="), LONGEST_WORD);
    const size_t b_length = least(strlen(b), LONGEST_WORD);
    const size_t shared = least(a_length, b_length), near = 1 + shared / 4;
    size_t distance = edit_distance(a, a_length, b, b_length);
    if (shared >= 3 && strncmp(a, b, shared) == 0) /* --batch-size, --emb */
        distance = least(distance, near);
    if (distance <= near && (!best->word || distance < best->distance))
        *best = (suggestion){known, distance};
}

usage_line usage_of(const command_form *form) {
    usage_line usage;
    if (!form->operand)
        snprintf(usage.text, sizeof usage.text, "%s [flags]", form->name);
    else if (form->takes_rest)
        snprintf(usage.text, sizeof usage.text, "%s [flags] -- %s", form->name, form->operand);
    else
        snprintf(usage.text, sizeof usage.text, "%s %s%s%s [flags]", form->name,
                 form->optional ? "[" : "", form->operand, form->optional ? "]" : "");
    return usage;
}

static void print_help(const command_form *form) {
    const usage_line usage = usage_of(form);
    printf("Usage: %s\n\n%s\n\nExample:\n  %s\n", usage.text, form->about, form->example);
    for (size_t i = 0; i < form->flag_count; i++) {
        const flag_form *flag = &form->flags[i];
        if (flag->kind == FLAG_HEADING) {
            printf("\n%s:\n", flag->help);
            continue;
        }
        char left[64];
        snprintf(left, sizeof left, "%s %s", flag->name, flag->value ? flag->value : "");
        printf("  %-27s %s\n", left, flag->help);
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

static bool append(word_list *list, const char *word) {
    const char **words = realloc(list->words, (list->count + 2) * sizeof *words);
    if (!words) {
        complain("out of memory");
        return false;
    }
    words[list->count++] = word;
    words[list->count] = NULL;
    list->words = words;
    return true;
}

/* NULL, or else what the flag takes. */
static const char *store(const flag_form *flag, const char *text) {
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

const flag_form *find_flag(const command_form *form, const char *word) {
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < form->flag_count; i++) {
        const char *name = form->flags[i].name;
        if (name && strlen(name) == length && strncmp(word, name, length) == 0)
            return &form->flags[i];
    }
    return NULL;
}

static void refuse_flag(const command_form *form, const char *word) {
    const int length = (int)strcspn(word, "=");
    suggestion best = {0};
    for (size_t i = 0; i < form->flag_count; i++)
        if (form->flags[i].name)
            consider(&best, word, form->flags[i].name);
    if (best.word)
        complain("there is no flag %.*s; did you mean %s?", length, word, best.word);
    else
        complain("there is no flag %.*s; see %s --help", length, word, form->name);
}

/* Takes the flag at `*word`, and moves on to its value if that is a word of its own. */
static bool take_flag(const command_form *form, char ***word) {
    const flag_form *flag = find_flag(form, **word);
    if (!flag) {
        refuse_flag(form, **word);
        return false;
    }
    const char *equals = strchr(**word, '=');
    if (flag->kind == FLAG_SWITCH) {
        if (equals)
            complain("%s takes no value", flag->name);
        *(bool *)flag->target = true;
        return !equals;
    }
    const char *text = equals ? equals + 1 : *++*word;
    if (!text || (!equals && strncmp(text, "--", 2) == 0)) {
        complain("%s needs a value: %s %s", flag->name, flag->name, flag->value);
        return false;
    }
    if (flag->kind == FLAG_LIST)
        return append(flag->target, text);
    const char *wanted = store(flag, text);
    if (wanted)
        complain("%s takes %s, not \"%s\"", flag->name, wanted, text);
    return !wanted;
}

bool parse_flags_and_list(const command_form *form, command_line line, word_list *operands,
                          int *exit_status) {
    if (line.inspect) {
        line.inspect(form, line.words + line.first);
        *exit_status = EXIT_DONE;
        return false;
    }
    *exit_status = EXIT_USAGE;
    bool flags_ended = false;
    for (char **word = line.words + line.first; *word; word++) {
        if (flags_ended || (*word)[0] != '-' || (*word)[1] == '\0') {
            if (!append(operands, *word))
                return false;
            flags_ended |= form->takes_rest;
        } else if (strcmp(*word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            print_help(form);
            *exit_status = EXIT_DONE;
            return false;
        } else if (!take_flag(form, &word)) {
            return false;
        }
    }
    if (!form->operand && operands->count > 0)
        complain("%s takes only flags, not \"%s\"", form->name, operands->words[0]);
    if (!form->operand)
        return operands->count == 0;
    if (operands->count == 0 && !form->optional)
        complain("%s is missing, as in: %s", form->operand, form->example);
    return operands->count > 0 || form->optional;
}

bool parse_flags(const command_form *form, command_line line, const char **operand,
                 int *exit_status) {
    word_list operands = {0};
    const bool parsed = parse_flags_and_list(form, line, &operands, exit_status);
    if (parsed && operands.count > 1)
        complain("%s takes one %s, but got both \"%s\" and \"%s\"", form->name, form->operand,
                 operands.words[0], operands.words[1]);
    if (operand)
        *operand = operands.count > 0 ? operands.words[0] : NULL;
    free(operands.words);
    return parsed && operands.count <= 1;
}
