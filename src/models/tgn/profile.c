#include "models/tgn/profile.h"

#include "base/memory.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

void pace_partners_copy(pace_partners *to, const pace_partners *from) {
    to->count = from->count;
    memcpy(to->nodes, from->nodes, from->count * sizeof *to->nodes);
    memcpy(to->places, from->places, from->count * sizeof *to->places);
}

void pace_profile_copy(pace_node_profile *to, const pace_node_profile *from) {
    static const pace_node_profile empty;
    from = from ? from : &empty;
    memcpy(to, from, offsetof(pace_node_profile, partners));
    pace_partners_copy(&to->partners, &from->partners);
    memcpy(to->previous, from->previous, from->partners.count * sizeof *to->previous);
}

/* Scale s falls by the factor e in 32 · 8^s events. */
static float kept_after(int64_t events, int scale) {
    const float spans = (float)events / (float)(32 << 3 * scale);
    return spans < 16 ? expf(-spans) : 0;
}

static void add_habits(pace_node_profile *profile, const pace_meeting *meeting) {
    static const int64_t spans[] = {4, 128};
    const float values[PACE_HABITS] = {logf(1 + (float)meeting->place) / 2 - 1,
                                       meeting->is_repeat ? 2 : 0,
                                       logf(1 + (float)meeting->idle) / 4};
    for (int i = 0; i < PACE_HABITS; i++)
        for (int span = 0; span < 2; span++)
            profile->habits[i][span] += (values[i] - profile->habits[i][span]) /
                                        (float)pace_min(meeting->degree + 1, spans[span]);
}

static void push(uint32_t *list, uint32_t value, uint32_t moved) {
    memmove(list + 1, list, moved * sizeof *list);
    list[0] = value;
}

static void add_partner(pace_node_profile *profile, const pace_meeting *meeting) {
    pace_partners *partners = &profile->partners;
    uint32_t moved = 0;
    while (moved < partners->count && partners->nodes[moved] != meeting->partner)
        moved++;
    if (moved == PACE_PARTNERS)
        moved--;
    else if (moved == partners->count)
        partners->count++;
    push(partners->nodes, meeting->partner, moved);
    push(partners->places, meeting->place, moved);
    push(profile->previous, meeting->previous, moved);
}

void pace_profile_add(pace_node_profile *profile, const pace_meeting *meeting) {
    for (int scale = 0; scale < PACE_ACTIVITY_SCALES; scale++) {
        const float kept = kept_after(meeting->clock - profile->clock, scale);
        profile->activity[0][scale] *= kept;
        profile->activity[1][scale] *= kept;
        profile->activity[meeting->end][scale] += 1;
    }
    profile->clock = meeting->clock;
    profile->time = meeting->time;
    add_habits(profile, meeting);
    add_partner(profile, meeting);
}

float pace_squash(float sum, float unit) {
    return sum > 0 ? logf(1 + sum / unit) / 2 : 0;
}

float *pace_describe_profile(float *values, const pace_node_profile *profile, int64_t clock) {
    for (int scale = 0; scale < PACE_ACTIVITY_SCALES; scale++) {
        const float kept = kept_after(clock - profile->clock, scale);
        for (int end = 0; end < 2; end++)
            values[end * PACE_ACTIVITY_SCALES + scale] =
                pace_squash(kept * profile->activity[end][scale], 0.25F);
    }
    memcpy(values + 2 * PACE_ACTIVITY_SCALES, profile->habits, sizeof profile->habits);
    return values + PACE_PROFILE_WIDTH;
}
