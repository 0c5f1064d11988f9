/* SVG plots with two axes, whose points are labelled where they lie. */
#ifndef PACE_REPORT_PAGE_PLOT_H
#define PACE_REPORT_PAGE_PLOT_H

#include "report/report.h"

enum { PACE_CHART_WIDTH = 900, PACE_FONT_SIZE = 12, PACE_MAX_LABELS = 48 };

typedef struct pace_xy {
    double x, y;
} pace_xy;

typedef struct pace_box {
    double left, top, right, bottom;
} pace_box;

typedef enum pace_quantity {
    PACE_PLAIN,
    PACE_COUNTS,
    PACE_SECONDS,
    PACE_DOLLARS,
    PACE_PERCENT
} pace_quantity;

/* The caller sets the first three members, and pace_plot_draw the others. */
typedef struct pace_axis {
    const char *title;
    pace_quantity quantity;
    bool logarithmic; /* else linear, and from zero for all but PACE_PLAIN */
    double least, most;
    double start, end; /* in pixels */
} pace_axis;

/* How a system is shown at a point. */
typedef struct pace_marker {
    const char *name;              /* which also picks its colour */
    const char *size, *short_size; /* in its tooltip, and beside its name */
    bool hollow;
} pace_marker;

/* A line through `points`, in the axes' units. A marker that has a name stands at the last. */
typedef struct pace_trace {
    const pace_xy *points;
    int64_t count;
    const char *style; /* a class of page.css */
    pace_marker marker;
    const char *tip;
    const char *aside; /* follows the marker's size in its label; or NULL */
} pace_trace;

typedef struct pace_plot {
    const char *title, *caption;
    pace_axis x, y;
    pace_list series; /* of pace_trace */
} pace_plot;

typedef struct pace_page {
    FILE *out;
    pace_pool *pool;
    const pace_plan *plan; /* or NULL */
    pace_index *colours;   /* the names that have been shown */
} pace_page;

/* These copy the points. */
void pace_plot_add(const pace_page *page, pace_plot *plot, pace_trace trace);
void pace_plot_add_line(const pace_page *page, pace_plot *plot, const char *style, pace_xy from,
                        pace_xy to);

void pace_plot_draw(const pace_page *page, pace_plot *plot);

/* Text as it is safe in HTML, within an element or a quoted attribute. */
const char *pace_escape(const pace_page *page, const char *text);

/* The attribute that gives an element the colour of a name. No two names share one. */
const char *pace_colour_of(const pace_page *page, const char *name);

/* Opens a figure and its SVG, and closes them with the caption. */
void pace_figure_open(const pace_page *page, const char *title, double height);
void pace_figure_close(const pace_page *page, const char *caption);

/* The pixels that text takes at most, in the widest of the usual fonts. */
double pace_label_width(const char *text);

/* The text, with its middle cut out if it is wider than `width`. */
const char *pace_label_fit(pace_pool *pool, const char *text, double width);

/* Where labels can go. Positions are in pixels. */
typedef struct pace_board {
    pace_box area;
    pace_box *taken;                   /* by markers and labels, which no label may touch */
    int64_t taken_count, marker_count; /* markers come first */
    pace_xy (*lines)[2];               /* which a label would rather not cross */
    int64_t line_count;
} pace_board;

/* Finds the best free place for a label of `anchor`, and takes it; false if there is none. `taken`
 * and `lines` must each have room for one more. `*foot` is where a leader meets the label. */
bool pace_board_place(pace_board *board, pace_xy anchor, double width, pace_box *place,
                      pace_xy *foot);

#endif
