/* Which cells are one category. Programs spell the same value otherwise: a data frame makes 11.0 of
 * 11, True of TRUE, and a blank of NA. */
#include "data/events/reader.h"

#include <math.h>

static int64_t kept_count(const pace_feature *feature) {
    return feature->width - feature->flags_blanks;
}

static pace_cell kept_at(const pace_feature *feature, int64_t place) {
    return pace_interner_text(&feature->values, feature->kept[place]);
}

/* 1 or 0 for a word that means so, and -1 for any other. */
static int truth_of(pace_cell cell) {
    if (pace_cell_is_one_of(cell, "1 true yes y"))
        return 1;
    return pace_cell_is_one_of(cell, "0 false no n") ? 0 : -1;
}

/* Only among nothing but such words, since "N" may as well be north. */
static int8_t place_of_truth(const pace_feature *feature, int truth) {
    int8_t found = -1;
    for (int64_t place = kept_count(feature) - 1; place >= 0; place--) {
        const pace_cell kept = kept_at(feature, place);
        if (truth_of(kept) < 0 && !pace_cell_is_missing(kept))
            return -1;
        if (truth_of(kept) == truth)
            found = (int8_t)place;
    }
    return found;
}

/* The place of a plain value that is not kept as it is spelled; -1 if it has none. */
static int8_t place_of_other(const pace_feature *feature, pace_cell plain) {
    if (!feature->is_first_format) {
        if (pace_cell_is_missing(plain))
            return feature->blank_place;
        return (int8_t)(truth_of(plain) < 0 ? -1 : place_of_truth(feature, truth_of(plain)));
    }
    pace_short_text spare;
    for (int64_t place = 0; place < kept_count(feature); place++)
        if (pace_cell_equals(pace_id_plain(kept_at(feature, place), &spare), plain))
            return (int8_t)place;
    return -1;
}

void pace_category_place_others(pace_feature *feature) {
    feature->blank_place = (int8_t)(feature->flags_blanks ? feature->width - 1 : -1);
    for (int64_t place = 0; place < kept_count(feature) && !feature->is_first_format; place++)
        if (feature->blank_place < 0 && pace_cell_is_missing(kept_at(feature, place)))
            feature->blank_place = (int8_t)place;
    for (int64_t i = 0; i < feature->values.count; i++)
        if (feature->places[i] < 0)
            feature->places[i] = place_of_other(feature, pace_interner_text(&feature->values, i));
}

pace_status pace_category_read(pace_feature *feature, pace_cell cell, float *raw,
                               pace_error *error) {
    pace_short_text spare;
    uint32_t number = PACE_NOT_INTERNED;
    *raw = NAN;
    if (cell.length == 0)
        return PACE_OK;
    if (feature->is_fitted)
        PACE_TRY(pace_interner_find(&feature->values, cell, &number, error));
    else
        PACE_TRY(pace_interner_add(&feature->values, pace_id_plain(cell, &spare), &number, error));
    *raw = number == PACE_NOT_INTERNED ? -1.0F : (float)number;
    if (number != PACE_NOT_INTERNED || !feature->is_fitted)
        return PACE_OK;
    const pace_cell plain = pace_id_plain(cell, &spare);
    PACE_TRY(pace_interner_find(&feature->values, plain, &number, error));
    const int64_t place =
        number == PACE_NOT_INTERNED ? place_of_other(feature, plain) : (int64_t)number;
    *raw = place < kept_count(feature) ? (float)place : NAN;
    return PACE_OK;
}
