/* The charts of a comparison and of a plan. */
#ifndef PACE_REPORT_PAGE_CHARTS_H
#define PACE_REPORT_PAGE_CHARTS_H

#include "report/page/plot.h"
#include "runs/compare/comparison.h"

/* A section's `draw`, for a pace_workload, a pace_scaling and a pace_decision. */
void pace_draw_workload(const pace_page *page, const void *subject);
void pace_draw_scaling(const pace_page *page, const void *subject);
void pace_draw_decision(const pace_page *page, const void *subject);

pace_marker pace_marker_of(pace_pool *pool, const pace_row *row);

/* A row's time, with ~ before an estimate. */
const char *pace_row_time_text(pace_pool *pool, const pace_row *row);

/* A run's time and cost, and for a forecast the two ends of their range. */
typedef struct pace_cost_point {
    const pace_row *row;
    const char *aside;
    pace_xy at, least, most;
    bool omits_startup;
} pace_cost_point;

/* Cost against time, of points from the fastest on. A cost or a limit may be NaN. */
void pace_costs_draw(const pace_page *page, const pace_cost_point *points, int64_t count,
                     pace_xy limits);

#endif
