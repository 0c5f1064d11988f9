/* A node's profile: its latest partners, how active it has been, and its habits. No weight goes
 * into it, so it serves a new node as well as an old one. States store it as it is. */
#ifndef PACE_MODELS_TGN_PROFILE_H
#define PACE_MODELS_TGN_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PACE_PARTNERS = 32,
    PACE_ACTIVITY_SCALES = 6,
    PACE_HABITS = 3, /* how busy its partners are, how often it repeats one, and its pace */
    PACE_PROFILE_WIDTH = 2 * PACE_ACTIVITY_SCALES + 2 * PACE_HABITS,
};

/* Each once, the latest first. */
typedef struct pace_partners {
    uint32_t count;
    uint32_t nodes[PACE_PARTNERS];
    uint32_t
        places[PACE_PARTNERS]; /* the partner's events before their latest meeting; they wrap */
} pace_partners;

/* Its clock counts the graph's events, so that an activity is a share of the traffic, whatever the
 * log's rate and its unit of time. */
typedef struct pace_node_profile {
    int64_t clock, time;                     /* of its latest event */
    float activity[2][PACE_ACTIVITY_SCALES]; /* decayed counts, as a source and as a destination */
    float habits[PACE_HABITS][2];            /* moving averages, a fast and a slow one */
    pace_partners partners;
    uint32_t previous[PACE_PARTNERS]; /* whom each partner had met just before; itself if nobody */
} pace_node_profile;

/* An event as one of its nodes sees it. */
typedef struct pace_meeting {
    int end; /* 0 for its source, and 1 for its destination */
    int64_t clock, time;
    int64_t degree; /* the node's events before it */
    double idle;    /* seconds since the latest of those; 0 if there is none */
    bool is_repeat;
    uint32_t partner, place, previous;
} pace_meeting;

/* These leave out the unused ends of the lists, which most nodes have. NULL is an empty profile. */
void pace_partners_copy(pace_partners *to, const pace_partners *from);
void pace_profile_copy(pace_node_profile *to, const pace_node_profile *from);

void pace_profile_add(pace_node_profile *profile, const pace_meeting *meeting);

/* Writes PACE_PROFILE_WIDTH values, and returns their end. */
float *pace_describe_profile(float *values, const pace_node_profile *profile, int64_t clock);

/* A sum as an input: 0 for 0, about linear below `unit`, and then logarithmic. */
float pace_squash(float sum, float unit);

#endif
