#include "runs/compare/diff.h"

void pace_diff_add(pace_pool *pool, pace_diff *diff, const json_t *object) {
    const char *key = NULL;
    json_t *value = NULL;
    diff->count++;
    json_object_foreach((json_t *)object, key, value) {
        const pace_list values = pace_index_add(pool, &diff->values, key, value);
        if (values.count > 0 && !json_equal(values.items[0], value))
            pace_index_add(pool, &diff->varying, key, value);
    }
}

const char *pace_key_of_json(pace_pool *pool, const json_t *value) {
    return pace_pool_keep(pool,
                          pace_json_dump(value, JSON_SORT_KEYS | JSON_COMPACT | JSON_ENCODE_ANY));
}
