/* One pass over a text, which looks only a bounded way ahead unless it masks what it sees. A name
 * announces a value, and when the pass gets there, the quotes that are open tell where it ends. */
#include "io/secrets.h"

#include "io/secret_forms.h"
#include "io/shell.h"

#include <stdio.h>
#include <stdlib.h>

enum { LOOK_AHEAD = 512 };

static const char blanks[] = " \t\r\n";

/* Those that take pairs of names and values, set variables, or have their own password flags. */
typedef enum program { ANY_PROGRAM, PAIRS, ENV, CURL, LOGIN, MYSQL, REDIS } program;

/* What the earlier words of a command say about the next. */
typedef struct history {
    pace_secrecy awaited; /* of the value that the last word has announced */
    bool awaits_login, awaits_script;
    program program;
} history;

typedef struct announcement {
    const char *at; /* where the value starts */
    pace_secrecy secrecy;
    char sign;     /* '=', ':', ',' in a list of words, or ' ' */
    bool fills;    /* it takes up the rest of its word or quotes, spaces and all */
    bool is_login; /* user:password */
} announcement;

typedef struct scan {
    const char *text;
    bool is_word;
    history *before;
    announcement value;
    bool in_single, in_double, in_escaped; /* quotes: ', " and \" */
    int braces;
    const char *url_end;
    bool is_signed;
    FILE *out;
    const char *copied;
} scan;

static bool is_one_of(char c, const char *characters) {
    return c && strchr(characters, c);
}

static bool is_name_character(char c) {
    return pace_is_alphanumeric(c) || is_one_of(c, "_-.");
}

static const char *find_ahead(const char *at, const char *stops, int64_t most) {
    for (; *at && most > 0 && !strchr(stops, *at); most--)
        at++;
    return at;
}

static const char *skip(const char *at, const char *characters) {
    for (int i = 0; i < LOOK_AHEAD && is_one_of(*at, characters); i++)
        at++;
    return at;
}

static const char *mask(scan *s, const char *start, const char *end) {
    if (start > s->copied)
        fwrite(s->copied, 1, (size_t)(start - s->copied), s->out);
    fputs(PACE_MASK, s->out);
    return s->copied = end;
}

static bool is_open(const scan *s, char c) {
    return (c == '\'' && s->in_single) || (c == '"' && s->in_double);
}

/* Whether a name and one of `signs` come next. */
static bool starts_member(const char *at, const char *signs) {
    const char *end = at = skip(at, " +\\\"'");
    while (is_name_character(*end) && end - at < LOOK_AHEAD)
        end++;
    return end > at && is_one_of(*skip(end, "\\\"'"), signs);
}

/* -v, -verbose or --anything, but not a key in base64url that starts with a dash. */
static bool starts_flag(const char *at) {
    if (*at != '-')
        return false;
    return !at[1] || at[1] == '-' || !is_name_character(at[2]) ||
           !is_name_character(*skip(at, "-abcdefghijklmnopqrstuvwxyz_."));
}

/* Where the quotes that open at `at` close, or the text ends. `width` is 2 for \" and else 1. */
static const char *closing_quote(const char *at, int width, int64_t most) {
    const char *end = at + width;
    while (*end && end - at < most && strncmp(end, at, (size_t)width) != 0)
        end += *end == '\\' && end[1] && *at != '\'' ? 2 : 1;
    return end;
}

static int quote_width(const scan *s, const char *at) {
    if (*at == '\\')
        return is_one_of(at[1], "\"'") ? 2 : 0;
    return is_one_of(*at, "\"'") && !is_open(s, *at);
}

static const char *end_of_filling(const scan *s, const char *start, int64_t most) {
    const char sign = s->value.sign;
    const char *at = start;
    for (; *at && at - start < most && !is_open(s, *at); at++)
        if ((*at == ',' && sign != ' ' && starts_member(at + 1, "=:")) ||
            (*at == '\n' && sign == ':') ||
            (*at == ' ' && sign == '=' && (starts_flag(at + 1) || starts_member(at + 1, "="))))
            break;
    return at;
}

/* As a shell ends a word, and as JSON, Hydra and Python end a member. */
static const char *end_of_value(const scan *s, const char *start, int64_t most) {
    if (s->value.fills)
        return end_of_filling(s, start, most);
    const char *at = start;
    for (int depth = 0; *at && at - start < most && !is_open(s, *at);) {
        const int width = quote_width(s, at);
        if (width > 0 && at > start && (width == 2 ? s->in_escaped : s->value.sign == ':'))
            break;
        if (width == 1 || (width == 2 && at == start)) {
            at = closing_quote(at, width, most);
            at += strnlen(at, (size_t)width);
            continue;
        }
        depth += is_one_of(*at, "([{") - is_one_of(*at, ")]}");
        if (depth < 0 || is_one_of(*at, " \t\r\n;&|`") ||
            (at > start && is_one_of(*at, "<>") && *start != '<') ||
            (*at == ',' && depth == 0 &&
             (s->braces > 0 || is_one_of(at[1], " \"'") || starts_member(at + 1, "=:"))))
            break;
        at += *at == '\\' && at[1] ? 2 : 1;
    }
    return at;
}

/* user:password, but not a container's 1000:1000 or $UID:$GID. */
static bool has_login(const scan *s, pace_cell value) {
    const char *colon = memchr(value.text, ':', (size_t)value.length);
    return colon &&
           (s->before->program == CURL || (!pace_is_digit(*value.text) && colon[1] != '$'));
}

/* Returns where the pass goes on. */
static const char *take_value(scan *s, const char *at) {
    const pace_cell scheme = {at, find_ahead(at, " ", 8) - at};
    if (at[scheme.length] == ' ' && s->value.secrecy > PACE_SECRET_IF_RANDOM &&
        (s->value.sign == ':' || *at < 'a') &&
        pace_cell_is_one_of(scheme, "bearer basic token apikey")) {
        return s->value.at = skip(at + scheme.length, " ");
    }
    if (s->value.sign == ' ' && starts_flag(at))
        return at;
    const int width = quote_width(s, at);
    const char *end =
        width > 0 ? closing_quote(at, width, LOOK_AHEAD) : end_of_value(s, at, LOOK_AHEAD);
    const pace_cell value = {at + width, end - at - width};
    if (s->value.is_login ? !has_login(s, value) : !pace_value_is_secret(value, s->value.secrecy))
        return at;
    /* JSON needs its quotes. A shell's go, since a secret may need them where another does not. */
    if (width == 0 || s->value.fills || !is_one_of(s->value.sign, ":,"))
        return mask(s, at, end_of_value(s, at, INT64_MAX));
    end = mask(s, at + width, closing_quote(at, width, INT64_MAX));
    return end + strnlen(end, (size_t)width);
}

static bool starts_port(const char *at) {
    return *at == ':' && pace_is_digit(at[1]) && !is_name_character(*skip(at + 1, "0123456789"));
}

/* The @ that ends a URL's user and password, or NULL. A password may hold a slash or an @ that was
 * not escaped, while an @ after the host's name stands before a branch or a digest. */
static const char *end_of_credentials(const scan *s, const char *start, bool is_web) {
    const char *end = start;
    while ((unsigned char)*end > ' ' && !is_open(s, *end) && end - start < 8 * (int64_t)LOOK_AHEAD)
        end++;
    const char *slash = find_ahead(start, "/", end - start);
    const char *colon = find_ahead(start, ":[", slash - start);
    const char *at = memrchr(start, '@', (size_t)(slash - start));
    const bool has_password =
        colon < slash && *colon == ':' && (at ? colon < at : !starts_port(colon));
    if (!at && has_password)
        at = memchr(slash, '@', (size_t)(end - slash));
    if (!at || pace_starts_with(at, "@sha256:"))
        return NULL;
    return has_password || is_web ||
                   pace_value_is_secret((pace_cell){start, at - start}, PACE_SECRET_IF_RANDOM)
               ? at
               : NULL;
}

/* `at` follows the "://". */
static const char *take_url(scan *s, pace_cell scheme, const char *at) {
    static const char *const hooks[] = {"hooks.slack.com/services/", "discord.com/api/webhooks/",
                                        "api.telegram.org/bot"};
    if (at >= s->url_end) {
        s->url_end = find_ahead(at, " \t\r\n\"'", INT64_MAX);
        const size_t length = (size_t)(s->url_end - at);
        s->is_signed = memmem(at, length, "ignature=", 9) || memmem(at, length, "sig=", 4);
    }
    for (size_t i = 0; i < PACE_COUNT(hooks); i++)
        if (pace_starts_with(at, hooks[i]))
            return mask(s, at + strlen(hooks[i]), s->url_end);
    const char *end = end_of_credentials(s, at, pace_cell_is_one_of(scheme, "http https"));
    return end ? mask(s, at, end) : at;
}

/* The @ of user:password@host:port without a scheme, as for a proxy or a database, or of Oracle's
 * user/password@host:port; or NULL. `sign` follows the user. */
static const char *end_of_bare_credentials(const char *sign) {
    const char *at = find_ahead(sign + 1, " \t\r\n\"'/@", LOOK_AHEAD), *host = at + (*at == '@');
    while (*at == '@' && is_name_character(*host) && host - at < LOOK_AHEAD)
        host++;
    return *at == '@' && (starts_port(host) || pace_starts_with(at, "@tcp(")) ? at : NULL;
}

static bool is_in_query(const scan *s, pace_cell name) {
    return name.text > s->text && is_one_of(name.text[-1], "?&");
}

/* The time and terms of a signature go with it, or every signing would make another command. */
static bool is_part_of_signature(const scan *s, pace_cell name) {
    static const char parts[] =
        "expires policy key-pair-id googleaccessid awsaccesskeyid se st skt "
        "ske skoid sktid";
    if (!is_in_query(s, name))
        return false;
    return pace_cell_is_one_of(name, "sig signature") ||
           (name.text < s->url_end && s->is_signed &&
            (pace_cell_is_one_of(name, parts) || pace_cell_has_word(name, "amz goog")));
}

static bool is_written(pace_cell name, const char *text) {
    return pace_cell_equals(name, pace_cell_of(text));
}

static void follow_program(history *before, pace_cell name) {
    static const char *const programs[] = {
        "ssh python python3 run",  "--set --opts", "env export -e --env", "curl", "login sshpass",
        "mysql mysqldump mariadb", "redis-cli"};
    for (size_t i = 0; i < PACE_COUNT(programs); i++)
        if (pace_cell_is_one_of(name, programs[i]) && (*name.text != '-' || before->program <= ENV))
            before->program = (program)i;
    before->awaits_script = pace_cell_is_one_of(name, "-c -lc -ec -xc -exc -euxc");
}

/* Whether NAME=a b, at the start of a word or of quotes, is one value, or the start of a script. */
static bool fills_its_word(const scan *s, pace_cell name, char sign) {
    const char *start = name.text;
    while (start > s->text && name.text - start < 2 && start[-1] == '+') /* Hydra's */
        start--;
    if ((start == s->text ? !s->is_word : !is_open(s, start[-1])) || s->before->awaits_script)
        return false;
    const bool is_variable =
        skip(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == name.text + name.length;
    return sign == ':' || !is_variable || s->before->program == ENV ||
           *find_ahead(start, " \"'", LOOK_AHEAD) != ' ';
}

/* Finds where the name's value would start, and what stands between the two. */
static announcement value_after(const scan *s, pace_cell name, pace_secrecy secrecy) {
    const char *end = name.text + name.length, *closed = skip(end, "\\\"']"),
               *sign = skip(closed, " ");
    const bool is_flag = *name.text == '-', is_quoted = closed > end;
    if (is_flag && !is_quoted) /* whatever follows a flag's space is its value */
        sign = end;
    const bool fills = !is_quoted && sign == end && fills_its_word(s, name, *sign);
    if (*sign == '=' && sign[1] != '=')
        return (announcement){sign > end ? skip(sign + 1, " ") : sign + 1, secrecy, '=', fills};
    if (*sign == ',' && is_flag && is_quoted)
        return (announcement){skip(sign + 1, blanks), secrecy, ','};
    if (*sign == ':') {
        /* Not an image's tag, a volume, or a file's name in a message. */
        const bool is_member = is_quoted || s->braces > 0 || sign[1] == ' ' ||
                               pace_cell_has_word(name, "authorization x");
        const bool is_file = name.text > s->text && name.text[-1] == '/';
        return (announcement){skip(sign + 1, " "),
                              is_member && !is_file ? secrecy : PACE_SECRET_IF_RANDOM, ':', fills};
    }
    /* What follows a bare name may be anything, as in docker run -e HF_TOKEN image, unless the name
     * is a setting's, as in yacs's DB.PASSWORD value. */
    const bool is_setting =
        secrecy == PACE_SECRET_YES &&
        (s->before->program == PAIRS || memchr(name.text + 1, '.', (size_t)name.length - 1));
    if (!is_flag && !is_setting && !is_written(name, "Bearer"))
        secrecy = PACE_SECRET_IF_RANDOM;
    const char *next = skip(closed, blanks);
    while (pace_starts_with(next, "\\\n") || pace_starts_with(next, "\\ "))
        next = skip(next + 1, blanks);
    return (announcement){next > closed || !*end ? next : NULL, secrecy, ' '};
}

/* After echo or printf, announces a word that is piped into a login command. */
static void follow_echo(scan *s, const char *at) {
    at = skip(at, " ");
    const pace_cell option = {at, find_ahead(at, " ", 8) - at};
    if (pace_cell_is_one_of(option, "-n %s '%s' \"%s\""))
        at = skip(at + option.length, " ");
    s->value = (announcement){.secrecy = PACE_SECRET_YES, .sign = ' '};
    const char *bar = skip(end_of_value(s, at, LOOK_AHEAD), " ");
    if (*bar != '|')
        return;
    const size_t length = (size_t)(find_ahead(bar + 1, ";|&\n", LOOK_AHEAD) - bar);
    const char *login = memmem(bar, length, " login", 6);
    if (login && !is_name_character(login[6]))
        s->value.at = at;
}

/* At the end of a name. Returns where the pass goes on. */
static const char *take_name(scan *s, pace_cell name) {
    const char *end = name.text + name.length;
    if (!*end && !s->is_word)
        return end;
    if (pace_starts_with(end, "://"))
        return take_url(s, name, end + 3);
    const char *credentials = is_one_of(*end, ":/") ? end_of_bare_credentials(end) : NULL;
    if (credentials)
        return mask(s, name.text, credentials);
    history *before = s->before;
    if (before->program == MYSQL && pace_starts_with(name.text, "-p") && name.text[2] > ' ') {
        s->value = (announcement){.fills = s->is_word && name.text == s->text, .sign = ' '};
        return mask(s, name.text + 2, end_of_value(s, name.text + 2, INT64_MAX));
    }
    if (*end == ' ' && pace_cell_is_one_of(name, "echo printf"))
        follow_echo(s, end);
    const bool is_login = pace_cell_is_one_of(name, "--user --proxy-user --login") ||
                          (before->program == CURL && pace_cell_is_one_of(name, "-u"));
    const bool is_password = (before->program == LOGIN && is_written(name, "-p")) ||
                             (before->program == REDIS && is_written(name, "-a"));
    const bool may_be_key = pace_cell_is_one_of(name, "login --relogin --wandb") ||
                            (is_in_query(s, name) && is_written(name, "code"));
    const pace_secrecy secrecy = is_login || is_password || is_part_of_signature(s, name)
                                     ? PACE_SECRET_YES
                                 : may_be_key ? PACE_SECRET_IF_RANDOM
                                              : pace_secrecy_of(name);
    if (secrecy) {
        s->value = value_after(s, name, secrecy);
        s->value.is_login = is_login;
    }
    if (is_password)
        before->program = ANY_PROGRAM;
    follow_program(before, name);
    return end;
}

/* Returns how many bytes the sign at `at` has. */
static int take_sign(scan *s, const char *at) {
    if (*at == '\\' && is_one_of(at[1], "\"'")) {
        s->in_escaped ^= at[1] == '"';
        return 2;
    }
    s->in_single ^= *at == '\'';
    s->in_double ^= *at == '"';
    s->braces += (*at == '{') - (*at == '}' && s->braces > 0);
    if (is_one_of(*at, ";|") || pace_starts_with(at, "&&"))
        s->before->program = ANY_PROGRAM;
    return 1;
}

static void pass(scan *s) {
    const char *name = NULL;
    for (const char *at = s->text, *next = NULL; *at || name; at = next) {
        const bool starts = at == s->text || !pace_is_alphanumeric(at[-1]);
        int64_t token = 0;
        if (*at && at == s->value.at && (next = take_value(s, at)) > at) {
            name = NULL;
        } else if (starts && (token = pace_known_token_length(at)) > 0) {
            next = mask(s, at, at + token);
            name = NULL;
        } else if (is_name_character(*at)) {
            name = name ? name : at;
            next = at + 1;
        } else if (name) {
            next = take_name(s, (pace_cell){name, at - name});
            name = NULL;
        } else {
            next = at + take_sign(s, at);
        }
    }
}

static char *masked(history *before, const char *text, bool is_word) {
    char *result = NULL;
    size_t size = 0;
    scan s = {.text = text,
              .is_word = is_word,
              .before = before,
              .url_end = text,
              .copied = text,
              .out = open_memstream(&result, &size)};
    if (!s.out)
        return NULL;
    if (before->awaited)
        s.value = (announcement){text, before->awaited, ' ', true, before->awaits_login};
    pass(&s);
    /* A script that ends in a flag says nothing about the word after it. */
    const bool announces =
        s.value.at == text + strlen(text) && s.value.sign == ' ' && !strpbrk(text, blanks);
    before->awaited = announces && *text ? s.value.secrecy : PACE_SECRET_NO;
    before->awaits_login = s.value.is_login;
    const bool failed = fputs(s.copied, s.out) < 0 || ferror(s.out);
    if (fclose(s.out) == 0 && !failed)
        return result;
    free(result);
    return NULL;
}

char *pace_mask_text(const char *text) {
    return masked(&(history){0}, text, false);
}

char **pace_mask_words(const char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    history before = {0};
    char **result = calloc(count + 1, sizeof *result);
    for (size_t i = 0; result && i < count; i++) {
        if (!(result[i] = masked(&before, words[i], true))) {
            pace_words_free(result);
            return NULL;
        }
    }
    return result;
}

void pace_mask_in_place(char *text, size_t size) {
    char *copy = pace_mask_text(text);
    snprintf(text, size, "%s", copy ? copy : PACE_MASK);
    free(copy);
}

bool pace_is_secret(const char *name, const char *value) {
    return pace_value_is_secret(pace_cell_of(value), pace_secrecy_of(pace_cell_of(name)));
}
