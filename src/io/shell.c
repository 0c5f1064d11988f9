#include "io/shell.h"

#include "io/json.h"
#include "io/secrets.h"

#include <stdio.h>
#include <stdlib.h>

void pace_words_free(char **words) {
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
}

json_t *pace_words_json(const char *const *words) {
    json_t *list = words ? json_array() : NULL;
    for (; list && *words; words++)
        pace_json_push(&list, pace_json_name(*words));
    return list;
}

/* A mask is no pattern for file names, and needs no quotes. */
static bool is_plain(const char *word) {
    const char *at = word;
    while ((at = strpbrk(at, " \t\n'\"\\$`|&;<>()*?[]#~!")) &&
           strncmp(at, PACE_MASK, strlen(PACE_MASK)) == 0)
        at += strlen(PACE_MASK);
    return *word && !at;
}

static void quote_word(FILE *out, const char *word) {
    const bool plain = is_plain(word);
    fputs(plain ? "" : "'", out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\'", out);
        fputc(*word == '\n' || *word == '\t' ? ' ' : *word, out);
    }
    fputs(plain ? "" : "'", out);
}

char *pace_shell_join(const char *const *words) {
    char *line = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&line, &size);
    if (!out)
        return NULL;
    for (size_t i = 0; words[i]; i++) {
        fputs(i > 0 ? " " : "", out);
        quote_word(out, words[i]);
    }
    if (fclose(out) == 0)
        return line;
    free(line);
    return NULL;
}

char **pace_shell_split(const char *line) {
    size_t most = 2;
    for (const char *at = line; *at; at++)
        most += *at == ' ';
    char **words = calloc(1, most * sizeof *words + strlen(line) + 1);
    if (!words)
        return NULL;
    char **word = words, *out = *word = (char *)(words + most);
    for (bool quoted = false; *line; line++) {
        if (*line == '\'')
            quoted = !quoted;
        else if (*line == ' ' && !quoted)
            *++word = ++out;
        else
            *out++ = *(line += !quoted && *line == '\\' && line[1]);
    }
    return words;
}
