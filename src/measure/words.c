#include "measure/words.h"

#include "io/json.h"
#include "io/table/cell.h"

#include <stdlib.h>

/* The name in the placeholder that starts at `at`, or an empty cell. */
static pace_cell placeholder_at(const char *word, const char *at) {
    if (*at != '{' || (at > word && at[-1] == '$'))
        return (pace_cell){at, 0};
    const size_t length = strcspn(at + 1, "{}");
    return (pace_cell){at + 1, at[1 + length] == '}' ? (int64_t)length : 0};
}

bool pace_words_use(const char *const *words, const char *name) {
    for (; *words; words++)
        for (const char *at = *words; *at; at++)
            if (pace_cell_equals(placeholder_at(*words, at), pace_cell_of(name)))
                return true;
    return false;
}

/* Gives the stream's text, or NULL when memory ran out. */
static char *finish_text(FILE *stream, char **text) {
    if (fclose(stream) == 0)
        return *text;
    free(*text);
    return NULL;
}

static char *fill_word(const char *word, const json_t *values) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (const char *at = word; *at; at++) {
        const pace_cell name = placeholder_at(word, at);
        const char *value = json_string_value(json_object_getn(values, name.text, name.length));
        if (value) {
            fputs(value, out);
            at += name.length + 1;
        } else {
            fputc(*at, out);
        }
    }
    return finish_text(out, &text);
}

char **pace_words_fill(const char *const *words, const json_t *values) {
    size_t count = 0;
    while (words[count])
        count++;
    char **filled = values ? calloc(count + 1, sizeof *filled) : NULL;
    for (size_t i = 0; filled && i < count; i++) {
        if (!(filled[i] = fill_word(words[i], values))) {
            pace_words_free(filled);
            return NULL;
        }
    }
    return filled;
}

void pace_words_free(char **words) {
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
}

static void quote_word(FILE *out, const char *word) {
    const bool plain = *word && !strpbrk(word, " \t\n'\"\\$`|&;<>()*?[]#~!");
    fputs(plain ? "" : "'", out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\'", out);
        fputc(*word == '\n' || *word == '\t' ? ' ' : *word, out);
    }
    fputs(plain ? "" : "'", out);
}

json_t *pace_words_quote(const char *const *words) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; words[i]; i++) {
        fputs(i > 0 ? " " : "", out);
        quote_word(out, words[i]);
    }
    char *line = finish_text(out, &text);
    json_t *quoted = line ? pace_json_text(line) : NULL;
    free(line);
    return quoted;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static pace_cell find_name(const char *const *words) {
    if (!*words)
        return pace_cell_of("");
    for (size_t i = 0; words[i]; i++) {
        const char *base = last_part(words[i]), *dot = strrchr(base, '.');
        if (i > 0 && strcmp(words[i - 1], "-m") == 0 && strncmp(last_part(*words), "py", 2) == 0)
            return pace_cell_of(words[i]);
        if (dot && dot > base && dot[1] && !strpbrk(words[i], " =") &&
            pace_cell_is_one_of(pace_cell_of(dot + 1), "py ipynb sh r jl lua js"))
            return (pace_cell){base, dot - base};
    }
    const char *const *program = words;
    while (program[1] && (strcmp(*program, "env") == 0 || strchr(*program, '=')))
        program++;
    return pace_cell_of(last_part(*program));
}

void pace_words_name(char *name, size_t size, const char *const *words) {
    const pace_cell found = find_name(words);
    snprintf(name, size, "%.*s", (int)found.length, found.text);
    pace_text_make_printable(name);
}
