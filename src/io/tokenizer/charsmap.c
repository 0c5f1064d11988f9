/* The Precompiled normalizer: SentencePiece's table of replacements, in a double-array trie. */
#include "io/tokenizer/normalizer.h"

#include <openssl/evp.h>

/* The bytes are the trie's size, its units of 32 bits, and the replacements, each ended by NUL. */
struct pace_charsmap {
    uint32_t unit_count;
    pace_cell replacements;
    bool keeps_plain; /* printable ASCII has no replacements */
    unsigned char bytes[];
};

enum { UNIT_BYTES = 4, HAS_LEAF = 1 << 8, WIDE_OFFSET = 1 << 9, LONGEST_CLUSTER = 5 };

static pace_status refuse(const char *fault, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT, "the tokenizer's \"precompiled_charsmap\" %s", fault);
}

static uint32_t little_endian(const unsigned char *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Past the end lies a unit that matches no byte and points at no replacement. */
static uint32_t unit_at(const pace_charsmap *map, uint32_t place) {
    return place < map->unit_count ? little_endian(map->bytes + UNIT_BYTES * ((size_t)place + 1))
                                   : UINT32_MAX;
}

static uint32_t offset_of(uint32_t unit) {
    return unit >> 10 << (unit & WIDE_OFFSET ? 8 : 0);
}

/* Where the replacement for the shortest entry that `key` starts with lies; -1 for none. */
static int64_t look_up(const pace_charsmap *map, pace_cell key) {
    uint32_t place = offset_of(unit_at(map, 0));
    for (int64_t i = 0; i < key.length && key.text[i]; i++) {
        const uint8_t byte = (uint8_t)key.text[i];
        const uint32_t unit = unit_at(map, place ^= byte);
        if ((unit & 0x800000FFU) != byte)
            break;
        place ^= offset_of(unit);
        if (unit & HAS_LEAF)
            return unit_at(map, place) & INT32_MAX;
    }
    return -1;
}

static bool is_plain(char c) {
    return c >= ' ' && c <= '~';
}

pace_status pace_charsmap_read(pace_charsmap **out, pace_cell base64, pace_error *error) {
    pace_charsmap *map = *out =
        pace_allocate((int64_t)sizeof *map + base64.length + 1, 1, "the normalizer", error);
    if (!map)
        return PACE_ERROR_MEMORY;
    const int64_t size =
        EVP_DecodeBlock(map->bytes, (const unsigned char *)base64.text, (int)base64.length);
    if (size < 0)
        return refuse("is not base64", error);
    const int64_t trie_bytes = size < UNIT_BYTES ? 0 : little_endian(map->bytes);
    if (trie_bytes == 0 || trie_bytes % UNIT_BYTES || trie_bytes > size - UNIT_BYTES)
        return refuse("is cut off or damaged", error);
    map->unit_count = (uint32_t)(trie_bytes / UNIT_BYTES);
    map->replacements =
        pace_cell_part((pace_cell){(const char *)map->bytes, size}, UNIT_BYTES + trie_bytes, size);
    if (!pace_is_utf8(map->replacements))
        return refuse("has replacements that are not UTF-8", error);
    map->keeps_plain = true;
    for (char c = ' '; is_plain(c); c++)
        map->keeps_plain &= look_up(map, (pace_cell){&c, 1}) < 0;
    return PACE_OK;
}

static bool replace(const pace_charsmap *map, pace_cell key, pace_text_buffer *out) {
    const int64_t start = look_up(map, key);
    if (start < 0 || out->status != PACE_OK)
        return start >= 0;
    if (start >= map->replacements.length || (map->replacements.text[start] & 0xC0) == 0x80)
        out->status = refuse("points outside its replacements", out->error);
    else
        pace_text_append(out, pace_cell_of(map->replacements.text + start));
    return true;
}

/* As in the library, and unlike SentencePiece, the replacement for the start of a short cluster
 * stands for all of it. */
static void rewrite_cluster(const pace_charsmap *map, pace_cell cluster, pace_text_buffer *out) {
    if (cluster.length <= LONGEST_CLUSTER && replace(map, cluster, out))
        return;
    for (int64_t start = 0, end = 0; start < cluster.length; start = end) {
        pace_character_next(cluster, &end);
        const pace_cell character = pace_cell_part(cluster, start, end);
        if (!replace(map, character, out))
            pace_text_append(out, character);
    }
}

/* A mark that is newer than utf8proc joins its cluster as an old one does. */
static int32_t stand_in(int32_t character) {
    enum { GRAVE_ACCENT = 0x300 };
    return pace_character_traits(character) & PACE_TRAIT_JOINS ? GRAVE_ACCENT : character;
}

static int64_t end_of_cluster(pace_cell text, int64_t at) {
    utf8proc_int32_t state = 0;
    int32_t previous = pace_character_next(text, &at);
    for (int64_t next = at; at < text.length; at = next) {
        const int32_t character = stand_in(pace_character_next(text, &next));
        if (utf8proc_grapheme_break_stateful(previous, character, &state))
            break;
        previous = character;
    }
    return at;
}

/* The last character of a plain run is left out, since a mark may follow it. */
static int64_t end_of_plain_run(pace_cell text, int64_t at) {
    while (at + 1 < text.length && is_plain(text.text[at]) && is_plain(text.text[at + 1]))
        at++;
    return at;
}

pace_status pace_charsmap_apply(const pace_charsmap *map, pace_cell text, pace_text_buffer *out) {
    for (int64_t at = 0; at < text.length;) {
        const int64_t start = map->keeps_plain ? end_of_plain_run(text, at) : at;
        pace_text_append(out, pace_cell_part(text, at, start));
        at = end_of_cluster(text, start);
        rewrite_cluster(map, pace_cell_part(text, start, at), out);
    }
    return out->status;
}
