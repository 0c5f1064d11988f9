/* Binary search for a place, where bsearch finds only equal values. */
#ifndef PACE_BASE_SEARCH_H
#define PACE_BASE_SEARCH_H

#include <stdint.h>

/* How many of the `sorted` values are at most `bound`. */
static inline int64_t pace_count_through(const int64_t *sorted, int64_t count, int64_t bound) {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (sorted[middle] <= bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
