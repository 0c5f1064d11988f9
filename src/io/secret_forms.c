#include "io/secret_forms.h"

/* Last words of names, or the ends of those: PGPASSWORD. */
static const char *const secret_endings[] = {
    "password", "passwd",    "passphrase", "secret",       "credential", "credentials",
    "apikey",   "accesskey", "secretkey",  "privatekey",   "authtoken",  "accesstoken",
    "apitoken", "hftoken",   "sshpass",    "authorization"};
static const char secret_words[] = "pwd creds cookie webhook sas bearer jwt rlkey";
static const char token_words[] = "token pass pw auth";
static const char key_words[] = "key keys pat tokens secrets passwords sig signature";

/* Words before "key" that make it a credential. */
static const char key_owners[] =
    "api access secret private auth account app client consumer license licence master shared "
    "subscription encryption signing service ssh wandb comet neptune clearml mlflow hf hub "
    "huggingface openai anthropic gemini cohere ngc kaggle roboflow aws azure github gitlab gh";

/* Words before "key" that make it an index, whose value may well be a hash. */
static const char key_uses[] = "sort cache partition primary group label text input output data "
                               "dataset metric model object run public pub host";

/* Words that name a kind of token or pass in the language of models, before it or as its value. */
static const char model_words[] =
    "eos bos eot eod pad padding unk mask cls sep class special start end stop blank max min num n "
    "per first last next new image img video audio patch register placeholder initializer instance "
    "trigger modifier think prefix suffix sentinel target forward backward single second two multi "
    "low high band fwd bwd both all mean avg pool";

/* First words of switches, and last words of names for where a secret is kept. */
static const char switch_words[] = "use no with without ask skip enable disable";
static const char place_words[] = "file path dir folder name env var stdin url hash sha type";

/* Words after a secret's name that only say which one is meant. */
static const char qualifiers[] = "id prod production staging dev";

static bool ends_with(pace_cell word, const char *ending) {
    const int64_t length = (int64_t)strlen(ending);
    return word.length >= length &&
           pace_cell_is_one_of((pace_cell){word.text + word.length - length, length}, ending);
}

static pace_secrecy secrecy_of_word(pace_cell word, pace_cell before) {
    for (size_t i = 0; i < PACE_COUNT(secret_endings); i++)
        if (ends_with(word, secret_endings[i]))
            return PACE_SECRET_YES;
    if (pace_cell_is_one_of(word, secret_words))
        return PACE_SECRET_YES;
    if (pace_cell_is_one_of(word, token_words))
        return pace_cell_is_one_of(before, model_words) ? PACE_SECRET_IF_RANDOM
                                                        : PACE_SECRET_UNLESS_COUNT;
    if (!pace_cell_is_one_of(word, key_words) || pace_cell_is_one_of(before, key_uses))
        return PACE_SECRET_NO;
    return pace_cell_is_one_of(before, key_owners) ? PACE_SECRET_YES : PACE_SECRET_IF_RANDOM;
}

/* The last word decides. One further ahead, as in HF_TOKEN_READ and --token-budget, leaves doubt.
 */
pace_secrecy pace_secrecy_of(pace_cell name) {
    pace_secrecy secrecy = PACE_SECRET_NO;
    pace_cell before = {"", 0};
    bool is_switch = false;
    for (pace_cell word; (word = pace_cell_take_word(&name)).length > 0;) {
        if (pace_is_digit(*word.text) ||
            (secrecy == PACE_SECRET_YES && pace_cell_is_one_of(word, qualifiers)) ||
            (pace_cell_is_one_of(before, "webhook") && pace_cell_is_one_of(word, "url")))
            continue;
        const pace_secrecy own = secrecy_of_word(word, before);
        if (own || !secrecy || pace_cell_is_one_of(word, place_words))
            secrecy = own;
        else
            secrecy = PACE_SECRET_IF_RANDOM;
        is_switch |= before.length == 0 && pace_cell_is_one_of(word, switch_words);
        before = word;
    }
    return is_switch && secrecy ? PACE_SECRET_IF_RANDOM : secrecy;
}

static bool holds_only(pace_cell text, const char *characters) {
    for (int64_t i = 0; i < text.length; i++)
        if (!strchr(characters, text.text[i]))
            return false;
    return true;
}

/* Whether it has a long run of letters and digits that no one would choose as a name, or is a UUID.
 */
static bool looks_random(pace_cell text) {
    int run = 0, changes = 0; /* between digits and letters, and from small letters to capitals */
    bool has_digit = false;
    for (const char *at = text.text; at < text.text + text.length; at++) {
        if (!pace_is_alphanumeric(*at)) {
            run = changes = has_digit = 0;
            continue;
        }
        has_digit |= pace_is_digit(*at);
        if (run++ > 0)
            changes += pace_is_digit(at[-1]) != pace_is_digit(*at) ||
                       (pace_lower(at[-1]) == at[-1] && pace_lower(*at) != *at);
        if ((run >= 12 && changes >= 4 && has_digit) || (run >= 20 && has_digit) || run >= 30)
            return true;
    }
    return text.length >= 32 && holds_only(text, "0123456789abcdefABCDEF-");
}

/* The length of the first of `prefixes`, which spaces separate, that `text` starts with; or 0. */
static int64_t prefix_length(const char *text, const char *prefixes) {
    for (const char *at = prefixes; *text && (at = strchr(at, *text)); at++) {
        const size_t length = strcspn(at, " ");
        if ((at == prefixes || at[-1] == ' ') && strncmp(text, at, length) == 0)
            return (int64_t)length;
    }
    return 0;
}

/* A key in base64 may start with a slash too, but hardly with a folder's name. */
static bool is_path(pace_cell value) {
    const char *text = value.text, *dot = memrchr(text, '.', (size_t)value.length);
    const size_t folder = *text == '/' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
    return prefix_length(text, "./ ../ ~/ /Users/") > 0 || ends_with(value, "id_rsa") ||
           ends_with(value, "id_ed25519") || (folder > 2 && text[1 + folder] == '/') ||
           (dot && pace_cell_is_one_of(
                       (pace_cell){dot, text + value.length - dot},
                       ".pem .key .pub .crt .p12 .json .txt .yaml .yml .env .csv .bin .npy .pt"));
}

/* $NAME, ${NAME}, either before a path, $(command), and Hydra's ${oc.env:NAME}. */
static bool is_reference(pace_cell value) {
    if (*value.text != '$' || value.length < 2)
        return false;
    const char *slash = memchr(value.text, '/', (size_t)value.length);
    const pace_cell name = {value.text + 1, (slash ? slash - value.text : value.length) - 1};
    return value.text[1] == '(' || pace_starts_with(name.text, "{oc.env:") ||
           holds_only(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_{}");
}

/* A tokenizer's <eos> or [PAD], a {placeholder}, or a list or object, whose members speak for
 * themselves. */
static bool is_bracketed(pace_cell value) {
    return strchr("<[{", *value.text) &&
           (value.length == 1 || strchr("\"'\\", value.text[1]) ||
            strchr(">]}", value.text[value.length - 1])) &&
           (*value.text == '{' || !looks_random(value));
}

/* 512, -1, 0.5, 1e9 or 32k. */
static bool is_count(pace_cell value) {
    const bool has_suffix = value.length > 1 && strchr("kKMBT", value.text[value.length - 1]);
    return value.length <= 6 && *value.text != 'e' &&
           holds_only((pace_cell){value.text, value.length - has_suffix}, "0123456789-.e");
}

bool pace_value_is_secret(pace_cell value, pace_secrecy secrecy) {
    static const char plain[] = "true false none null yes no on off auto 0 1 basic word char bpe";
    if (!secrecy || value.length == 0 || pace_cell_is_one_of(value, plain) || is_path(value) ||
        is_reference(value) || is_bracketed(value))
        return false;
    if (secrecy == PACE_SECRET_UNLESS_COUNT)
        return !is_count(value) && !pace_cell_is_one_of(value, model_words);
    return secrecy == PACE_SECRET_YES || looks_random(value);
}

static int64_t private_key_length(const char *text) {
    static const char end[] = "PRIVATE KEY-----";
    const char *title = memmem(text, strnlen(text, 48), end, strlen(end));
    if (!title)
        return 0;
    const char *last = strstr(title + 1, end);
    return last ? last + strlen(end) - text : (int64_t)strlen(text);
}

/* Up to `most` characters of base64url, and of the dots between a JWT's parts. */
static int64_t tail_length(const char *text, int64_t most, bool with_dots) {
    int64_t length = 0;
    while (length < most && (pace_is_alphanumeric(text[length]) || text[length] == '_' ||
                             text[length] == '-' || (with_dots && text[length] == '.')))
        length++;
    return length;
}

int64_t pace_known_token_length(const char *text) {
    enum { SHORTEST = 16, LOOKED_AT = 64 };
    /* An ordinary name may start as the first of them do: hf_transfer, sk-learn-baseline. */
    static const struct {
        const char *prefixes;
        bool if_random, with_dots;
    } forms[] = {
        {"hf_ sk- ASIA gsk_ r8_ xai- dapi npm_", .if_random = true},
        {"api_org_ sk-proj- sk-ant- sk-or-v1- sk-svcacct- sk_live_ sk_test_ ghp_ gho_ ghu_ ghs_ "
         "ghr_ github_pat_ glpat- xoxb- xoxp- xapp- AKIA AIza nvapi- wandb_v1_ pypi-AgE dckr_pat_"},
        {"ya29. eyJ", .with_dots = true},
    };
    if (pace_starts_with(text, "-----BEGIN "))
        return private_key_length(text);
    for (size_t i = 0; i < PACE_COUNT(forms); i++) {
        const char *tail = text + prefix_length(text, forms[i].prefixes);
        const int64_t length = tail > text ? tail_length(tail, LOOKED_AT, forms[i].with_dots) : 0;
        /* A commit's hash further on, as in hf_bert-3f2a9c, does not make a name a token. */
        pace_cell head = {tail, 0};
        while (head.length < length && pace_is_alphanumeric(tail[head.length]))
            head.length++;
        if (length >= SHORTEST && (!forms[i].if_random || looks_random(head)))
            return tail - text + tail_length(tail, INT64_MAX, forms[i].with_dots);
    }
    return 0;
}
