#include "cost/chips.h"

#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static bool is_in_word(char c) {
    return pace_is_letter(c) || pace_is_digit(c);
}

pace_excerpt pace_normalised_name(pace_cell text) {
    pace_excerpt normalised = {{0}};
    size_t length = 0;
    for (int64_t i = 0; i < text.length && length + 1 < sizeof normalised.text; i++)
        if (is_in_word(text.text[i]))
            normalised.text[length++] = pace_lower(text.text[i]);
    return normalised;
}

/* The first run of letters and digits from `text` on; empty at its end. */
static pace_cell word_from(const char *text) {
    while (*text && !is_in_word(*text))
        text++;
    pace_cell word = {text, 0};
    while (is_in_word(text[word.length]))
        word.length++;
    return word;
}

static pace_cell next_word(pace_cell word) {
    return word_from(word.text + word.length);
}

double pace_chip_gib(const char *name) {
    for (pace_cell word = word_from(name); word.length > 0; word = next_word(word)) {
        char *end = NULL;
        const long gib = strtol(word.text, &end, 10);
        const pace_cell unit = word_from(end);
        if (gib > 0 &&
            pace_unit_value(PACE_UNIT_MEMORY, unit.text, (size_t)unit.length) == PACE_GIB)
            return (double)gib;
    }
    return NAN;
}

/* Up to v5p the number counts cores, two per chip. For v5e (v5litepod) and v6e it counts chips. */
double pace_slice_chips(const char *name) {
    const char *dash = strrchr(name, '-');
    if (strncasecmp(name, "tpu-v", 5) != 0 || dash < name + 5)
        return NAN;
    char *end = NULL;
    const long number = strtol(dash + 1, &end, 10);
    if (number <= 0 || *end)
        return NAN;
    return strchr("ed", pace_lower(dash[-1])) ? (double)number : (double)number / 2;
}

/* Without what follows the model: its memory, its network or the size of its slice. */
static pace_excerpt model_of(const char *listed) {
    const char *dash = strrchr(listed, '-');
    pace_cell name = pace_cell_of(listed);
    if (dash && (!isnan(pace_chip_gib(dash)) || !isnan(pace_slice_chips(listed)) ||
                 strcasecmp(dash, "-mega") == 0))
        name.length = dash - listed;
    return pace_normalised_name(name);
}

/* The model must consist of whole words of `chip`, so that an A100 is no A10, and a GH200 no
 * H200. */
static bool spells(const char *chip, const char *model) {
    for (pace_cell first = word_from(chip); first.length > 0; first = next_word(first)) {
        const char *rest = model;
        pace_cell word = first;
        for (; word.length > 0 && strncasecmp(rest, word.text, (size_t)word.length) == 0;
             word = next_word(word))
            rest += word.length;
        if (rest > model && !*rest)
            return !pace_cell_is_one_of(word, "ada ti super and");
    }
    return false;
}

bool pace_chip_is(const char *chip, const char *listed) {
    const pace_excerpt model = model_of(listed);
    return spells(chip, model.text) ||
           (strcmp(model.text, "tpuv5litepod") == 0 && spells(chip, "tpuv5e"));
}
