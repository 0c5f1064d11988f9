/* Planning through the public API, and looking into the JSON that comes out. */
#ifndef PACE_TESTS_COST_PLANNING_H
#define PACE_TESTS_COST_PLANNING_H

#include "support/comparing.h"

#include <paceline/plan.h>

/* The report on `path` in a format, valid until the next call. A missed limit is no failure here.
 */
const char *plan_text(const char *path, pace_plan_options options, pace_format format);

/* The same as JSON. */
const json_t *planned(const char *path, pace_plan_options options);

void assert_plan_gives(const char *path, pace_plan_options options, pace_status status,
                       const char *part);

/* The last of the "rows" with this label and way, which is of the last job; NULL if there is none.
 */
const json_t *find_option(const json_t *plan, const char *label, const char *way);
const json_t *option_of(const json_t *plan, const char *label, const char *way);

/* Writes the times of slow, quick, rocket and the unpriced free, and their prices as p.csv. */
const char *three_systems(void);

#define assert_choice(plan, label, way) \
    do { \
        const json_t *choice = pace_json_at(plan, "decision.choice"); \
        require(json_is_object(choice), "nothing is chosen"); \
        assert_text(choice, "label", label); \
        assert_text(choice, "way", way); \
    } while (0)

#endif
