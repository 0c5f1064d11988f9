#include "io/table/number.h"

#include <stdio.h>
#include <stdlib.h>

/* Keeps a slow path out of the fast one. */
#define RARE __attribute__((noinline))

enum {
    EXACT_DIGITS = 19, /* fit 64 bits */
    EXACT_POWERS = 27, /* 5^27 fits 63 bits */
};

/* Adds the digits at `at` to `*digits`, which wraps if there are too many. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *digits) {
    uint64_t value = *digits;
    for (; at < end && pace_is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *digits = value;
    return at;
}

/* Long fractions are most of a wide table's bytes, so they are taken eight digits at a time. */
static inline const char *take_many_digits(const char *at, const char *end, uint64_t *digits) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    for (uint64_t word = 0; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        const uint64_t ones = word - 0x3030303030303030U;
        if ((ones | (word + 0x4646464646464646U)) & 0x8080808080808080U)
            break;
        const uint64_t pairs = (ones * 10 + (ones >> 8)) & 0x00FF00FF00FF00FFU;
        const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFFU;
        *digits = *digits * 100000000 + (uint32_t)(fours * 10000 + (fours >> 32));
    }
#endif
    return take_digits(at, end, digits);
}

static void keep_leading_digits(const char *at, const char *end, pace_decimal *out) {
    out->digits = 0;
    for (int kept = 0; at < end; at++) {
        if (!pace_is_digit(*at))
            continue;
        if (kept == EXACT_DIGITS) {
            out->dropped++;
            out->exponent++;
        } else {
            out->digits = out->digits * 10 + (uint64_t)(*at - '0');
            kept += out->digits != 0;
        }
    }
}

static bool take_exponent(const char *at, const char *end, pace_decimal *out) {
    if (pace_lower(*at++) != 'e' || at == end)
        return false;
    const bool negative = *at == '-';
    at += negative || *at == '+';
    uint64_t exponent = 0;
    if (at == end || end - at > 4 || take_digits(at, end, &exponent) != end)
        return false;
    out->exponent += negative ? -(int32_t)exponent : (int32_t)exponent;
    return true;
}

/* A sign, digits, the mark, digits and an exponent: what programs write. */
static inline bool parse_plain(const char *at, const char *end, char mark, pace_decimal *out) {
    const bool negative = *at == '-';
    at += negative | (*at == '+');
    const char *start = at;
    uint64_t digits = 0;
    at = take_digits(at, end, &digits);
    int64_t count = at - start;
    int64_t places = 0;
    if (at < end && *at == mark) {
        const char *fraction = at + 1;
        at = take_many_digits(fraction, end, &digits);
        places = at - fraction;
        count += places;
    }
    *out = (pace_decimal){.digits = digits, .exponent = (int32_t)-places, .negative = negative};
    if (count > EXACT_DIGITS)
        keep_leading_digits(start, at, out);
    return count > 0 && (at == end || take_exponent(at, end, out));
}

static bool strip_prefix(pace_cell *cell, const char *prefix) {
    const int64_t length = (int64_t)strlen(prefix);
    if (cell->length < length || memcmp(cell->text, prefix, (size_t)length) != 0)
        return false;
    *cell = (pace_cell){cell->text + length, cell->length - length};
    return true;
}

static bool strip_suffix(pace_cell *cell, const char *suffix) {
    const int64_t length = (int64_t)strlen(suffix);
    if (cell->length < length ||
        memcmp(cell->text + cell->length - length, suffix, (size_t)length) != 0)
        return false;
    cell->length -= length;
    return true;
}

static bool strip_minus(pace_cell *cell) {
    pace_cell inner = *cell;
    if (strip_prefix(&inner, "(") && strip_suffix(&inner, ")")) {
        *cell = inner;
        return true;
    }
    return strip_prefix(cell, "-") || strip_prefix(cell, "\u2212") || strip_suffix(cell, "-");
}

static void strip_currency(pace_cell *cell) {
    static const char *const signs[] = {"$", "\u20AC", "\u00A3", "\u00A5"};
    for (size_t i = 0; i < PACE_COUNT(signs); i++)
        if (strip_prefix(cell, signs[i]) || strip_suffix(cell, signs[i]))
            break;
    *cell = pace_cell_trim(*cell);
}

static bool strip_thousands_separator(pace_cell *cell, char mark) {
    static const char *const separators[] = {" ", "\u00A0", "\u202F", "'", "\u2019"};
    for (size_t i = 0; i < PACE_COUNT(separators); i++)
        if (strip_prefix(cell, separators[i]))
            return true;
    return mark && strip_prefix(cell, mark == '.' ? "," : ".");
}

/* Moves the digits that begin `cell` to `plain`, and returns their count. */
static int64_t move_digits(pace_cell *cell, char *plain) {
    int64_t count = 0;
    for (; count < cell->length && pace_is_digit(cell->text[count]); count++)
        plain[count] = cell->text[count];
    *cell = (pace_cell){cell->text + count, cell->length - count};
    return count;
}

/* What spreadsheets and people write, by way of its plain form. */
RARE static bool parse_dressed(pace_cell cell, char mark, pace_decimal *out) {
    bool negative = strip_minus(&cell);
    strip_currency(&cell);
    negative = negative || strip_minus(&cell);
    char plain[PACE_LONGEST_NUMBER];
    int64_t length = move_digits(&cell, plain);
    if (length == 0)
        return false;
    const bool may_group = length <= 3 && plain[0] != '0';
    while (may_group && strip_thousands_separator(&cell, mark)) {
        if (move_digits(&cell, plain + length) != 3)
            return false;
        length += 3;
    }
    memcpy(plain + length, cell.text, (size_t)cell.length);
    const bool parsed = parse_plain(plain, plain + length + cell.length, mark, out);
    out->negative = negative;
    return parsed;
}

bool pace_decimal_parse(pace_cell cell, char mark, pace_decimal *out) {
    if (cell.length == 0 || cell.length > PACE_LONGEST_NUMBER)
        return false;
    if (parse_plain(cell.text, cell.text + cell.length, mark, out))
        return true;
    pace_decimal dressed = {0}; /* apart from `*out`, which can then stay in registers */
    const bool parsed = parse_dressed(cell, mark, &dressed);
    *out = dressed;
    return parsed;
}

/* strtod rounds any number correctly, and without a decimal mark the locale has no say in it. */
RARE static double convert_by_library(pace_cell cell, int exponent) {
    char text[PACE_LONGEST_NUMBER + 16];
    size_t length = 0;
    for (int64_t i = 0; i < cell.length && pace_lower(cell.text[i]) != 'e'; i++)
        if (pace_is_digit(cell.text[i]))
            text[length++] = cell.text[i];
    snprintf(text + length, sizeof text - length, "e%d", exponent);
    return strtod(text, NULL);
}

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits / 10^places. The quotient has 62 bits or more, and its last one notes a remainder, so
 * converting it rounds just as the exact value would. */
static double divide_exactly(uint64_t digits, uint64_t five_power, int places) {
    const int up = __builtin_clzll(digits);
    const int down = __builtin_clzll(five_power);
    const unsigned __int128 dividend = (unsigned __int128)(digits << up) << 62;
    const uint64_t divisor = five_power << down;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool remainder = (uint64_t)dividend != quotient * divisor;
    return (double)(int64_t)(quotient | remainder) * power_of_two(down - up - 62 - places);
}

static inline double magnitude(const pace_decimal *number, pace_cell cell) {
    /* clang-format off */
    static const uint64_t fives[EXACT_POWERS + 1] = {
        1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
        1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625,
        19073486328125, 95367431640625, 476837158203125, 2384185791015625, 11920928955078125,
        59604644775390625, 298023223876953125, 1490116119384765625, 7450580596923828125};
    /* clang-format on */
    const int places = -number->exponent;
    if (number->digits == 0)
        return 0;
    if (number->dropped || abs(places) > EXACT_POWERS)
        return convert_by_library(cell, number->exponent - number->dropped);
    if (places < 0)
        return (double)((unsigned __int128)number->digits * fives[-places]) * power_of_two(-places);
    /* A double holds both numbers exactly up to 2^53; but 15 to 17 digits come mixed, and one
     * way for them all spares a branch that cannot be predicted. */
    if (number->digits >> 43 || fives[places] >> 53)
        return divide_exactly(number->digits, fives[places], places);
    return (double)(int64_t)number->digits / (double)(int64_t)fives[places] * power_of_two(-places);
}

double pace_decimal_value(const pace_decimal *number, pace_cell cell) {
    static const double signs[] = {1, -1}; /* a branch on the sign could not be predicted */
    return signs[number->negative] * magnitude(number, cell);
}

__attribute__((flatten)) bool pace_number_parse(pace_cell cell, char mark, double *out) {
    pace_decimal number;
    if (!pace_decimal_parse(cell, mark, &number))
        return false;
    *out = pace_decimal_value(&number, cell);
    return true;
}

bool pace_cell_is_number(pace_cell cell) {
    pace_decimal number;
    return pace_decimal_parse_either(cell, '.', &number);
}

char pace_cell_decimal_mark(pace_cell cell) {
    pace_decimal number;
    const bool point = pace_decimal_parse(cell, '.', &number);
    const bool comma = pace_decimal_parse(cell, ',', &number);
    return (char)(point == comma ? 0 : point ? '.' : ',');
}
