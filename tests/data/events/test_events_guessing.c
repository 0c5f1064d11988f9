/* A wrong guess must not load: what is asked, what content settles, and what the answers do. */
#include "logs.h"

#include "base/random.h"
#include "data/events/cache.h"
#include "data/events/schema.h"

static void asks(const char *path, const pace_events_options *options, const char *part) {
    assert_load_fails(path, options, PACE_ERROR_INPUT, part);
}

static int draw(int row, int stream, int bound) {
    return (int)pace_random_below(pace_random_at((uint64_t)stream, (uint64_t)row), bound);
}

/* Two kinds that are both numbered from 0, so that many pairs come both ways by chance. */
static void write_purchase(FILE *file, int row) {
    fprintf(file, "%d,%d,%d", draw(row, 1, 40), draw(row, 2, 50), row);
}

static void write_reply(FILE *file, int row) {
    const int ends[] = {draw(row / 2, 1, 900), draw(row / 2, 2, 900)};
    fprintf(file, "%d,%d,%d", ends[row % 2], ends[!(row % 2)], row);
}

static void write_citation(FILE *file, int row) {
    fprintf(file, "%d,%d,%d", 1 + row / 20, draw(row, 1, 1 + row / 20), row);
}

static void write_own_answer(FILE *file, int row) {
    fprintf(file, "%d %d %d", draw(row, 1, 900), draw(row, row % 10 ? 2 : 1, 900), row);
}

/* Two kinds again, where like numbers go together. */
static void write_local_purchase(FILE *file, int row) {
    const int customer = draw(row, 1, 200);
    fprintf(file, "%d,%d,%d", customer, customer % 10 + 10 * draw(row, 2, 20), row);
}

static void write_names(FILE *file, int row) {
    fprintf(file, "u%d,u%d,%d", draw(row, 1, 40), draw(row, 2, 50), row);
}

static void write_disjoint(FILE *file, int row) {
    fprintf(file, "%d,%d,%d", draw(row, 1, 40), 40 + draw(row, 2, 50), row);
}

static void the_kinds_of_node_are_shown_or_asked_for(void **state) {
    (void)state;
    static const char *const two[] = {"CUSTOMER_ID,TERMINAL_ID,t", "StockCode,CustomerID,t",
                                      "card_no,merchant,t", "user_id:token,item_id:token,t:float"};
    static const char *const one[] = {"from,to,t", "node1,node2,t", "user_a,user_b,t",
                                      "SOURCE_SUBREDDIT,TARGET_SUBREDDIT,t"};
    static const char *const open[] = {"", "Kunde,Artikel,t", "user_id,friend_id,t"};
    for (size_t i = 0; i < PACE_COUNT(two); i++)
        assert_int_equal(load_file(write_log(two[i], 1000, write_purchase), NULL)->node_count, 90);
    for (size_t i = 0; i < PACE_COUNT(one); i++)
        assert_int_equal(load_file(write_log(one[i], 1000, write_purchase), NULL)->node_count, 50);
    for (size_t i = 0; i < PACE_COUNT(open); i++) {
        const char *path = write_log(open[i], 1000, write_purchase);
        asks(path, NULL, "may be two nodes (--bipartite) or one (--shared-ids)");
        assert_int_equal(load_file(path, OPTIONS(.bipartite = true))->node_count, 90);
        assert_int_equal(load_file(path, OPTIONS(.shared_ids = true))->node_count, 50);
    }
    asks(write_log("", 1000, write_local_purchase), NULL, "may be two nodes");
    asks(write_text("log.csv", "1,2,1\n2,3,2\n1,3,3\n"), NULL, "may be two nodes");
    assert_true(load_text("1::1::978300760\n1::2::978300761\n2::1::978300762\n", NULL)->bipartite);
    void (*const settled[])(FILE *, int) = {write_reply, write_citation, write_own_answer,
                                            write_names, write_disjoint};
    for (size_t i = 0; i < PACE_COUNT(settled); i++)
        assert_false(load_file(write_log("", 1000, settled[i]), NULL)->bipartite);
}

static void write_sale(FILE *file, int row) {
    fprintf(file, "%d;%d;1/%d/2024;", 5000 + row / 3, draw(row, 1, 50), 1 + row / 20);
    fprintf(file, row == 9 ? ";1.250" : "%d;1.250", draw(row, 2, 40));
}

static void all_questions_come_at_once(void **state) {
    (void)state;
    const char *path =
        write_log("Invoice No;Stock Code;Date;Customer $(ID);Price", 200, write_sale);
    asks(path, NULL, "add: --dst Stock_Code --decimal comma --skip-blank --date-order mdy");
    const pace_events *events =
        load_file(path, OPTIONS(.destination = "Stock_Code", .decimal = "comma", .skip_blank = true,
                                .date_order = "mdy"));
    assert_true(events->bipartite && events->count == 199);
    asks(write_log("`x`;No;Date;Stock Code;Price", 200, write_sale), NULL, "--src 1 ");
    asks(write_text("log.csv", "user,item,page,t\n1,2,3,4\n2,3,4,x\n"), NULL,
         "With --dst item, there is another fault: log.csv:3");
}

static int wakes_at;

static void write_idle_columns(FILE *file, int row) {
    fprintf(file, "%s,%s,a%d,b%d,%d,%d", row < wakes_at ? "web" : "app", row == 5 ? "rare" : "",
            draw(row, 1, 40), draw(row, 2, 50), draw(row, 3, 2), 1706659200 + row);
}

static void idle_columns_take_no_role(void **state) {
    (void)state;
    static const char *const headers[] = {"", "site,memo,p,q,won,t", "page,memo,user,item,won,t"};
    static const char *const answers[] = {"add: --src 1 --dst 3", "add: --src site --dst p",
                                          "add: --dst item"};
    for (size_t i = 0; i < PACE_COUNT(headers); i++) {
        wakes_at = 1500;
        assert_int_equal(
            load_file(write_log(headers[i], 1500, write_idle_columns), NULL)->node_count, 90);
        wakes_at = 1400;
        asks(write_log(headers[i], 1500, write_idle_columns), NULL, answers[i]);
    }
}

static void rows_without_an_id_can_be_left_out(void **state) {
    (void)state;
    const char *path = write_text("log.csv", "src,dst,t\na,b,5\n,b,\nNA,c,1\nb,c,2\nb,,3\na,c,9\n");
    asks(path, NULL, "log.csv:3: column \"src\": \"\" is blank");
    const pace_events_options *skipping = OPTIONS(.skip_blank = true);
    static const int64_t rows[] = {3, 0, 5};
    assert_memory_equal(load_file(path, skipping)->rows, rows, sizeof rows);
    assert_contains(last_notes(), "left out 3 of 6 rows, which lack an id");
    assert_int_equal(load_file(path, OPTIONS(.skip_blank = true, .as_written = true))->count, 4);

    pace_error error;
    PACE_AUTO(pace_events) written = NULL;
    PACE_AUTO(pace_events) mapped = NULL;
    assert_ok(
        pace_events_read_cached(&written, &(pace_events_request){path, skipping}, "cache", &error));
    assert_ok(pace_events_read_cached(&mapped, &(pace_events_request){"cache"}, NULL, &error));
    assert_memory_equal(mapped->rows, rows, sizeof rows);
    asks(write_text("log.csv", "src,dst,t\na,,1\n"), skipping, "every row lacks an id");
    asks(write_text("log.csv", "src,dst,t\na,b,1\nb,c,2\nnull,c,3\n"), NULL, "--as-written");
}

static void a_third_label_may_be_a_mark(void **state) {
    (void)state;
    const char *path = write_text("log.csv", "src,dst,t,y\na,b,1,unknown\na,c,2,-1\na,b,3,1\n"
                                             "a,c,4,unknown\na,b,5,0\na,b,6,-1\na,b,7,1\n");
    asks(path, OPTIONS(.label = "y"), "if \"unknown\" means that an event has no label");
    const pace_events *events = load_file(path, OPTIONS(.label = "y", .skip_blank = true));
    assert_memory_equal(events->labels, ((int8_t[]){-1, -1, 1, -1, 0, -1, 1}), 7);
    assert_contains(last_notes(), "4 events are marked");
}

static const char *late;

static void write_late_id(FILE *file, int row) {
    fprintf(file, "%s;%d;%d", row == 1400 ? late : "123457000000", row % 5, row);
}

static void write_id_of_15_digits(FILE *file, int row) {
    fprintf(file, "5703061336%05d%03d,%d,%d", row * 7, row < 1400 ? row % 999 : 0, row % 5, row);
}

static void rounded_ids_are_refused(void **state) {
    (void)state;
    static const char *const rounded[] = {"1.23457E+11", "5,70E+17", "1.23E+08", "1.23457e+06",
                                          "5.7E17"};
    static const char *const exact[] = {"1e+05", "1.2e+07", "1.234567E+06", "12e34", "1.2.3e+4"};
    for (size_t i = 0; i < PACE_COUNT(rounded); i++) {
        late = rounded[i];
        asks(write_log("src;dst;t", 1500, write_late_id), NULL, "log.csv:1402: column \"src\"");
        late = exact[i];
        assert_int_equal(load_file(write_log("src;dst;t", 1500, write_late_id), NULL)->count, 1500);
    }
    load_file(write_log("src,dst,t", 1400, write_id_of_15_digits), NULL);
    asks(write_log("src,dst,t", 1500, write_id_of_15_digits), NULL, "only zeros after 15 digits");
    load_file("log.csv", OPTIONS(.as_written = true));
}

static void an_earlier_run_reads_ids_as_it_did(void **state) {
    (void)state;
    json_t *schema = load_text("src,dst,t\na,b,1\nb,c,2\na,c,3\n", NULL)->schema;
    json_auto_t *config = json_pack("{sO}", "table", schema);
    const pace_events_request request = {write_text("later.csv", "src,dst,t\nNA,1.23457E+11,4\n"),
                                         .config = config, .is_unsplit = true};
    pace_error error;
    PACE_AUTO(pace_events) events = NULL;
    assert_fails(pace_events_read(&events, &request, &error), PACE_ERROR_INPUT, "missing id");
    json_object_set_new(schema, "format", json_integer(2));
    assert_ok(pace_events_read(&events, &request, &error));
    assert_string_equal(pace_ids_at(&events->ids, 1).text.text, "123457000000");
}

static void write_late_code(FILE *file, int row) {
    static const char *const codes[] = {"7", "7", "007", "4000000001", "4000000002", ""};
    fprintf(file, "a,%d,%d,%s", row % 3, row,
            row == 1300   ? "POST"
            : row == 1400 ? late
                          : codes[row % (row < 1100 ? 2 : 6)]);
}

static void digits_may_prove_to_be_codes(void **state) {
    (void)state;
    late = "85123A";
    const pace_events *events = load_file(write_log("src,dst,t,x", 3000, write_late_code), NULL);
    static float found[3000 * 5];
    assert_int_equal(events->feature_count, 5);
    memcpy(found, events->features, sizeof found);
    events = load_file(write_log("src,dst,t,x_code", 3000, write_late_code), NULL);
    assert_memory_equal(found, events->features, sizeof found);
    asks(write_log("src,dst,t,amount", 3000, write_late_code), NULL, "\"POST\" is not a number");
    load_text("src,dst,t,genre:token\na,b,1,5\na,c,2,5\na,b,3,7\na,c,4,7\na,b,5,5\na,c,6,7\n",
              NULL);
    assert_contains(last_notes(), "(2 categories)");
    late = "8";
    asks(write_log("src,dst,t,x", 3000, write_late_code), NULL,
         "log.csv:1302: column \"x\": \"POST\" is not a number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kinds_of_node_are_shown_or_asked_for),
        cmocka_unit_test(all_questions_come_at_once),
        cmocka_unit_test(idle_columns_take_no_role),
        cmocka_unit_test(rows_without_an_id_can_be_left_out),
        cmocka_unit_test(a_third_label_may_be_a_mark),
        cmocka_unit_test(rounded_ids_are_refused),
        cmocka_unit_test(an_earlier_run_reads_ids_as_it_did),
        cmocka_unit_test(digits_may_prove_to_be_codes),
    };
    return cmocka_run_group_tests(tests, enter_scratch, forget_logs);
}
