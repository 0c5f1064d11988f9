#include "ring/topology/conf.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 16 << 20 };

static const char use[] = "the topology file";

static pace_status read_all(char **text, size_t *size, const char *path, pace_error *error) {
    FILE *in = fopen(path, "re");
    if (!in)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    *text = malloc(MAX_BYTES + 2);
    *size = *text ? fread(*text, 1, MAX_BYTES + 1, in) : 0;
    const int failure = ferror(in) ? errno : 0;
    fclose(in);
    if (failure)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(failure));
    if (*size > MAX_BYTES)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is over 16 MiB: it is no topology", path);
    if (!*text)
        return PACE_OUT_OF_MEMORY(error);
    memset(*text + *size, 0, 2); /* as many as a mark has */
    return PACE_OK;
}

/* Host names are ASCII, so of UTF-16 nothing else is kept. Returns the new size. */
static size_t narrow(char *text, size_t size) {
    const bool little = memcmp(text, "\xFF\xFE", 2) == 0;
    if (!little && memcmp(text, "\xFE\xFF", 2) != 0)
        return size;
    size_t length = 0;
    for (const uint8_t *at = (uint8_t *)text + 2; at + 1 < (uint8_t *)text + size; at += 2) {
        const unsigned unit = at[little] * 256U + at[!little];
        text[length++] = (char)(unit < 0x80 ? unit : unit == 0xA0 ? ' ' : '?');
    }
    text[length] = '\0';
    return length;
}

static void blank(char *text, const char *part) {
    for (char *at = text; (at = strstr(at, part));)
        memset(at, ' ', strlen(part));
}

static char *trim(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

/* Ends the line at `*at`, with those that continue it, and moves past. Comments become spaces. */
static char *take_line(char **at, int *number) {
    char *line = *at;
    for (bool continued = true; continued && **at; ++*number) {
        char *end = *at + strcspn(*at, "\r\n"), *last = *at + strcspn(*at, "#\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        memset(last, ' ', (size_t)(next - last));
        while (last > *at && last[-1] == ' ')
            last--;
        continued = last > *at && last[-1] == '\\';
        if (continued)
            last[-1] = ' ';
        else
            *end = '\0';
        *at = next;
    }
    return trim(line);
}

/* A key is the word before an equals sign. */
static pace_status split(pace_conf_line *line, char *text, pace_error *error) {
    char *value = NULL;
    for (char *sign = NULL; (sign = strchr(value ? value : text, '='));) {
        char *start = value ? value : text;
        *sign = '\0';
        const bool spaced = value && *value == ' ';
        start = trim(start);
        char *gap = strrchr(start, ' ');
        if (spaced && !gap) /* the value before is empty */
            gap = start = value + strspn(value, " ") - 1;
        if (!*start || (gap != NULL) != (value != NULL) || line->count == PACE_MAX_ENTRIES)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "expected Key=value near \"%.60s=\"", start);
        if (gap) {
            *gap = '\0';
            line->settings[line->count - 1].value = trim(start);
        }
        line->settings[line->count++].key = gap ? gap + 1 : start;
        value = sign + 1;
    }
    if (!value)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "expected a line such as SwitchName=rack1 Nodes=node[1-4], not \"%.60s\"",
                         text);
    line->settings[line->count - 1].value = trim(value);
    return PACE_OK;
}

pace_status pace_conf_read(pace_conf_file *file, const char *path, pace_error *error) {
    static const char *const spaces[] = {"\xEF\xBB\xBF", "\xC2\xA0", "\t", "\"", "'"};
    *file = (pace_conf_file){0};
    size_t size = 0;
    PACE_TRY(read_all(&file->text, &size, path, error));
    if (narrow(file->text, size) != strlen(file->text))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is not a text file", path);
    for (size_t i = 0; i < PACE_COUNT(spaces); i++)
        blank(file->text, spaces[i]);
    int number = 1;
    for (char *at = file->text; *at;) {
        pace_conf_line line = {number};
        char *text = take_line(&at, &number);
        if (!*text)
            continue;
        pace_error cause;
        if (split(&line, text, &cause) != PACE_OK)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s:%d: %s", path, line.number,
                             cause.message);
        PACE_TRY(
            pace_reserve(&file->lines, &file->capacity, file->count + 1, sizeof line, use, error));
        file->lines[file->count++] = line;
    }
    return PACE_OK;
}

void pace_conf_free(pace_conf_file *file) {
    free(file->text);
    free(file->lines);
}

const char *pace_conf_find(const pace_conf_line *line, const char *key) {
    for (int i = 0; i < line->count; i++)
        if (strcasecmp(line->settings[i].key, key) == 0)
            return line->settings[i].value;
    return NULL;
}
