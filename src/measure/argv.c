#include "measure/argv.h"

#include "io/json.h"
#include "io/shell.h"

#include <stdlib.h>

/* The name in the placeholder that starts at `at`, or an empty cell. */
static pace_cell placeholder_at(const char *word, const char *at) {
    if (*at != '{' || (at > word && at[-1] == '$'))
        return (pace_cell){at, 0};
    const size_t length = strcspn(at + 1, "{}");
    return (pace_cell){at + 1, at[1 + length] == '}' ? (int64_t)length : 0};
}

bool pace_argv_has_placeholder(const char *const *argv, const char *name) {
    for (; *argv; argv++)
        for (const char *at = *argv; *at; at++)
            if (pace_cell_equals(placeholder_at(*argv, at), pace_cell_of(name)))
                return true;
    return false;
}

char *pace_argument_expand(const char *word, const json_t *values) {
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
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

json_t *pace_argv_quote(const char *const *argv) {
    PACE_AUTO_FREE char *line = pace_shell_join(argv);
    return line ? pace_json_text(line) : NULL;
}

enum { NAMING_ARGUMENTS = 64 };

static pace_cell base_of(pace_cell path) {
    const char *slash = memrchr(path.text, '/', path.length);
    return slash ? (pace_cell){slash + 1, path.text + path.length - slash - 1} : path;
}

/* A command's first arguments. A shell's -c script is split, and replaces those before it. */
static size_t split_arguments(pace_cell parts[NAMING_ARGUMENTS], const char *const *argv) {
    size_t count = 0;
    for (size_t i = 0; argv[i] && count < NAMING_ARGUMENTS; i++) {
        const bool is_script =
            i > 1 && strcmp(argv[i - 1], "-c") == 0 &&
            pace_cell_is_one_of(base_of(pace_cell_of(argv[i - 2])), "sh bash dash zsh");
        if (!is_script) {
            parts[count++] = pace_cell_of(argv[i]);
            continue;
        }
        static const char gaps[] = " \t\n;&|<>()'\"";
        count = 0;
        for (const char *at = argv[i]; *(at += strspn(at, gaps)) && count < NAMING_ARGUMENTS;
             at += strcspn(at, gaps))
            parts[count++] = (pace_cell){at, (int64_t)strcspn(at, gaps)};
    }
    return count;
}

static pace_cell find_name(const char *const *argv) {
    pace_cell parts[NAMING_ARGUMENTS];
    const size_t count = split_arguments(parts, argv);
    bool is_python = false;
    for (size_t i = 0; i < count; i++) {
        const pace_cell base = base_of(parts[i]);
        const char *dot = memrchr(base.text, '.', base.length), *end = base.text + base.length;
        if (is_python && pace_cell_equals(parts[i - 1], pace_cell_of("-m")))
            return parts[i];
        if (dot && dot > base.text && dot + 1 < end &&
            !memchr(parts[i].text, ' ', parts[i].length) &&
            !memchr(parts[i].text, '=', parts[i].length) &&
            pace_cell_is_one_of((pace_cell){dot + 1, end - dot - 1}, "py ipynb sh r jl lua js"))
            return (pace_cell){base.text, dot - base.text};
        is_python |= base.length > 1 && memcmp(base.text, "py", 2) == 0;
    }
    size_t program = 0;
    while (program + 1 < count && (pace_cell_is_one_of(parts[program], "env exec") ||
                                   memchr(parts[program].text, '=', parts[program].length)))
        program++;
    return base_of(count > 0 ? parts[program] : pace_cell_of(*argv ? *argv : ""));
}

void pace_argv_name(char *name, size_t size, const char *const *argv) {
    const pace_cell found = find_name(argv);
    snprintf(name, size, "%.*s", (int)found.length, found.text);
    pace_text_make_printable(name);
}
