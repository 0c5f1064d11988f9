/* A monitor that keeps the notes it hears, a line each. */
#ifndef PACE_TESTS_SUPPORT_NOTES_H
#define PACE_TESTS_SUPPORT_NOTES_H

#include <paceline/status.h>

#include <stdio.h>
#include <string.h>

typedef struct heard_notes {
    pace_monitor monitor;
    char text[4096];
} heard_notes;

static inline void keep_note(void *context, const char *line) {
    heard_notes *heard = context;
    const size_t length = strlen(heard->text);
    snprintf(heard->text + length, sizeof heard->text - length, "%s\n", line);
}

/* Forgets what was heard before. */
static inline const pace_monitor *listen_for_notes(heard_notes *heard) {
    *heard = (heard_notes){.monitor = {.note = keep_note, .context = heard}};
    return &heard->monitor;
}

#endif
