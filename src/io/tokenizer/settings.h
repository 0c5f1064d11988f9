/* Reading the parts of tokenizer.json so that no setting goes unnoticed. `what` names the part. */
#ifndef PACE_IO_TOKENIZER_SETTINGS_H
#define PACE_IO_TOKENIZER_SETTINGS_H

#include "io/json.h"

enum { PACE_HIGHEST_TOKEN_ID = (1 << 24) - 1 };

/* At most one of the places is set; with none, the setting is known to have no effect on ids.
 * A setting that is absent or null leaves its place as it was. */
typedef struct pace_setting {
    const char *name;
    bool *flag;
    int32_t *number; /* a whole number from 0 */
    pace_cell *text;
    json_t **list;
    json_t **object;
    bool required;
    bool off; /* it is understood only as false, 0 or "" */
} pace_setting;

/* `settings` ends with one that has no name. Any other key of `part` but "type" is refused. */
pace_status pace_settings_read(json_t *part, const char *what, const pace_setting *settings,
                               pace_error *error);
#define PACE_SETTINGS(...) ((const pace_setting[]){__VA_ARGS__, {0}})
#define PACE_NO_SETTINGS PACE_SETTINGS({"type"})

/* Empty for a value that is no string. */
pace_cell pace_setting_text(const json_t *value);

/* -1 for a value that is no whole number from 0 to PACE_HIGHEST_TOKEN_ID. */
int32_t pace_setting_id(const json_t *value);

bool pace_part_is(const json_t *part, const char *type);
pace_status pace_part_refuse(const json_t *part, const char *what, pace_error *error);

/* Calls `read` on the part, or on each member if it is a Sequence, whose list is under `key`.
 * An absent part has none. */
typedef pace_status pace_part_reader(void *into, json_t *part, pace_error *error);
pace_status pace_parts_read(json_t *part, const char *key, pace_part_reader *read, void *into,
                            pace_error *error);

#endif
