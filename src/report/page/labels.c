/* Measuring labels, and placing them so that none overlaps another. */
#include "report/page/plot.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

#include <utf8proc.h>

/* In pixels. A cost is how far a label will move to avoid that fault. */
enum {
    HEIGHT = 16,
    STEP = 4,
    GAP = 8,
    CROSSED_LINE_COST = 14,
    CROSSED_LABEL_COST = 60,
    WRONG_MARKER_COST = 40,
    MAX_COLUMNS = PACE_CHART_WIDTH / STEP + 1
};

/* Among thousands of points no place is good, so a chart's labels share this many looks at a
 * marker, label or line, and then take the best place that they found. */
enum { MAX_LOOKS = 6000000 };

static double character_width(const char *text, int *length) {
    utf8proc_int32_t character = 0;
    *length = (int)utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
    *length = *length > 0 ? *length : 1;
    double ems = character >= 0x250 ? 1.4 : character == 0xD7 ? 0.85 : character >= 0x80 ? 1 : 0.64;
    if (character > 0 && character < 0x80)
        ems = strchr(" ,.:;'|ijlI()-/frt", character)                                   ? 0.41
              : strchr("mwMW@%", character)                                             ? 1.02
              : (character >= 'A' && character <= 'Z') || strchr("&#+<=>^~", character) ? 0.84
                                                                                        : ems;
    return ems * PACE_FONT_SIZE;
}

double pace_label_width(const char *text) {
    double width = 0;
    for (int length = 0; *text; text += length)
        width += character_width(text, &length);
    return width;
}

const char *pace_label_fit(pace_pool *pool, const char *text, double width) {
    const double whole = pace_label_width(text), half = (width - pace_label_width("…")) / 2;
    if (whole <= width)
        return text;
    const char *at = text;
    int head = 0, length = 0;
    for (double passed = 0; *at && whole - passed > half; at += length) {
        passed += character_width(at, &length);
        head = passed <= half ? (int)(at - text) + length : head;
    }
    return pace_pool_format(pool, "%.*s…%s", head, text, at);
}

static bool holds(pace_box box, pace_xy point) {
    return point.x >= box.left && point.x <= box.right && point.y >= box.top &&
           point.y <= box.bottom;
}

/* Narrows [*enter, *leave] to where start + t · step lies within [low, high]. */
static void clip(double start, double step, double low, double high, double *enter, double *leave) {
    if (step == 0) {
        *leave = start < low || start > high ? -1 : *leave;
        return;
    }
    const double first = (low - start) / step, second = (high - start) / step;
    *enter = fmax(*enter, fmin(first, second));
    *leave = fmin(*leave, fmax(first, second));
}

static bool crosses(pace_xy from, pace_xy to, pace_box box) {
    /* Most boxes lie far from the line, which is seen without dividing. */
    const pace_xy along = {to.x - from.x, to.y - from.y};
    const pace_xy twice = {box.left + box.right - 2 * from.x, box.top + box.bottom - 2 * from.y};
    if (fabs(along.x * twice.y - along.y * twice.x) >
        fabs(along.x) * (box.bottom - box.top) + fabs(along.y) * (box.right - box.left) + 1)
        return false;
    double enter = 0, leave = 1;
    clip(from.x, to.x - from.x, box.left, box.right, &enter, &leave);
    clip(from.y, to.y - from.y, box.top, box.bottom, &enter, &leave);
    return enter < leave;
}

static pace_xy nearest(pace_box box, pace_xy point) {
    return (pace_xy){fmin(fmax(point.x, box.left), box.right),
                     fmin(fmax(point.y, box.top), box.bottom)};
}

/* The cost of a free place, or infinity if it is too near. Counting stops at `limit`. */
static double cost_of(const pace_board *board, pace_xy anchor, pace_box box, double limit,
                      int64_t *looks) {
    const pace_xy foot = nearest(box, anchor);
    const double reach = hypot(foot.x - anchor.x, foot.y - anchor.y);
    if (reach < GAP)
        return INFINITY;
    /* A label is easiest to match to its point when one of its ends is level with it. */
    const double from_end = fmin(fabs(box.left - anchor.x), fabs(box.right - anchor.x));
    double cost = reach + 0.2 * fabs((box.top + box.bottom) / 2 - anchor.y) + 0.15 * from_end;
    const double near = fmin(reach + STEP, 3 * GAP);
    const pace_box around = {box.left - near, box.top - near, box.right + near, box.bottom + near};
    for (int64_t i = 0; i < board->taken_count && cost < limit; i++, --*looks) {
        const pace_box other = board->taken[i];
        if (crosses(anchor, foot, other) && !holds(other, anchor))
            cost += CROSSED_LABEL_COST;
        const pace_xy marker = {(other.left + other.right) / 2, (other.top + other.bottom) / 2};
        if (i >= board->marker_count || !holds(around, marker))
            continue;
        const pace_xy side = nearest(box, marker);
        if (hypot(marker.x - anchor.x, marker.y - anchor.y) > 1 &&
            hypot(side.x - marker.x, side.y - marker.y) < near)
            cost += WRONG_MARKER_COST; /* it would read as that marker's label */
    }
    for (int64_t i = 0; i < board->line_count && cost < limit; i++, --*looks)
        cost += crosses(board->lines[i][0], board->lines[i][1], box) ? CROSSED_LINE_COST : 0;
    return cost;
}

/* Marks the columns at which a label whose top is at `top` would touch what is taken. */
static void find_blocked(bool *blocked, const pace_board *board, double top, double width) {
    memset(blocked, 0, MAX_COLUMNS * sizeof *blocked);
    for (const pace_box *other = board->taken; other < board->taken + board->taken_count; other++) {
        if (!(top < other->bottom && other->top < top + HEIGHT))
            continue;
        const double first = fmax(0, floor((other->left - width - board->area.left) / STEP) + 1);
        const double end = fmin(MAX_COLUMNS, ceil((other->right - board->area.left) / STEP));
        if (first < end)
            memset(blocked + (int)first, true, (size_t)(end - first) * sizeof *blocked);
    }
}

/* 0, -1, 1, -2, 2 and so on. */
static int swing(int turn) {
    return turn % 2 ? -(turn + 1) / 2 : turn / 2;
}

bool pace_board_place(pace_board *board, pace_xy anchor, double width, pace_box *place,
                      pace_xy *foot) {
    const pace_box area = board->area;
    const int rows = (int)((area.bottom - area.top - HEIGHT) / STEP);
    const int columns = (int)((area.right - area.left - width) / STEP);
    const int own_row = (int)((anchor.y - area.top) / STEP);
    const int own_column = (int)((anchor.x - area.left) / STEP);
    double best = INFINITY;
    int64_t looks = MAX_LOOKS / pace_min(board->marker_count, PACE_MAX_LABELS);
    /* Near places first, so that far ones are soon ruled out by distance alone. */
    for (int turn = 0; turn <= 2 * (rows + HEIGHT); turn++) {
        const int row = own_row + swing(turn);
        if (turn * STEP > 2 * (best + HEIGHT) || (looks <= 0 && !isinf(best)))
            break;
        if (row < 0 || row > rows)
            continue;
        bool blocked[MAX_COLUMNS];
        find_blocked(blocked, board, area.top + row * STEP, width);
        for (int step = 0; step <= 2 * MAX_COLUMNS && (looks > 0 || isinf(best)); step++) {
            const int column = own_column + swing(step);
            if (column < 0 || column > columns || blocked[column])
                continue;
            const double left = area.left + column * STEP, top = area.top + row * STEP;
            const pace_box box = {left, top, left + width, top + HEIGHT};
            const double cost = cost_of(board, anchor, box, best, &looks);
            if (cost < best) {
                best = cost;
                *place = box;
            }
        }
    }
    if (isinf(best))
        return false;
    *foot = nearest(*place, anchor);
    board->taken[board->taken_count++] = *place;
    board->lines[board->line_count][0] = anchor;
    board->lines[board->line_count++][1] = *foot;
    return true;
}
