#include "io/json.h"
#include "support/support.h"

#include <stdlib.h>

static void a_value_is_built_in_order(void **state) {
    (void)state;
    json_t *object = json_object(), *list = json_array();
    pace_json_push(&list, json_integer(1));
    pace_json_push(&list, json_null());
    pace_json_set(&object, "list", list);
    pace_json_set(&object, "null", json_null());
    pace_json_set_known(&object, "unknown", json_null());
    pace_json_set_known(&object, "known", json_false());
    pace_json_merge(&object, json_pack("{ss}", "more", "text"));
    char *text = pace_json_dump(object, JSON_COMPACT);
    assert_string_equal(text,
                        "{\"list\":[1,null],\"null\":null,\"known\":false,\"more\":\"text\"}");
    free(text);
    json_decref(object);
}

static void the_first_failure_is_kept_and_nothing_leaks(void **state) {
    (void)state;
    json_t *object = json_object(), *list = json_array(), *watched = json_object();
    pace_json_set(&object, "before", json_incref(watched));
    pace_json_push(&list, NULL);
    pace_json_push(&list, json_incref(watched));
    assert_null(list);
    pace_json_set_known(&object, "list", list);
    pace_json_set(&object, "after", json_incref(watched));
    pace_json_merge(&object, json_incref(watched));
    assert_null(object);
    assert_int_equal(watched->refcount, 1);
    json_decref(watched);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_built_in_order),
        cmocka_unit_test(the_first_failure_is_kept_and_nothing_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
