#include "payments.h"

#include "base/random.h"

#include <stdio.h>

payment payment_at(int64_t index) {
    static const char *const channels[] = {"web", "shop", "phone"};
    pace_random random = {pace_random_at(7, (uint64_t)index)};
    payment made = {.time = FIRST_TIME + TIME_STEP * (index / EVENTS_PER_TIME)};
    made.payer = (int)pace_random_below(pace_random_next(&random), 20 + index / 40);
    made.payee = (3 * made.payer + (int)pace_random_below(pace_random_next(&random), 4)) % 47;
    made.amount = floor(100 * exp(8 * pace_random_unit(pace_random_next(&random)))) / 100;
    made.channel = channels[pace_random_below(pace_random_next(&random), 3)];
    made.fraud = made.amount > (made.channel == channels[0] ? 1000 : 1500);
    made.luck = pace_random_below(pace_random_next(&random), 4) == 0;
    return made;
}

const char *write_payments(const char *path, int64_t first, int64_t end) {
    FILE *file = fopen(path, "w");
    require(file, "cannot write %s", path);
    fputs("id,payer,payee,time,amount,channel,fraud,luck\n", file);
    for (int64_t i = first; i < end; i++) {
        const payment p = payment_at(i);
        fprintf(file, "t%lld,n%d,n%d,%lld,%.2f,%s,%d,%d\n", (long long)i, p.payer, p.payee,
                (long long)p.time, p.amount, p.channel, p.fraud, p.luck);
    }
    fclose(file);
    return path;
}

const char *payment_line(int64_t index) {
    static char line[256];
    const payment p = payment_at(index);
    snprintf(line, sizeof line,
             "{\"id\": %lld, \"payer\": \"n%d\", \"payee\": \"n%d\", \"time\": %lld, \"amount\": "
             "%.2f, \"channel\": \"%s\"}",
             (long long)index, p.payer, p.payee, (long long)p.time, p.amount, p.channel);
    return line;
}

pace_status train_narrow(pace_run **out, const char *data, pace_train_options train,
                         pace_tgn_options tgn, pace_error *error) {
    train.size = sizeof train;
    train.epochs = train.epochs ? train.epochs : 2;
    train.batch = train.batch || tgn.protocol ? train.batch : 50;
    train.learning_rate = train.learning_rate > 0 ? train.learning_rate : 0.01;
    train.precision = PACE_PRECISION_FP32;
    train.threads = train.threads ? train.threads : 1;
    tgn.size = sizeof tgn;
    if (!tgn.from) {
        tgn.memory_width = tgn.time_width = 6;
        tgn.embedding_width = 8;
        tgn.neighbours = 3;
    }
    pace_run *run = NULL;
    const pace_status status = pace_train_tgn(&run, data, &train, &tgn, error);
    if (out)
        *out = run;
    else
        pace_run_free(run);
    return status;
}

int train_on_payments(void **state) {
    pace_error error;
    if (enter_scratch(state) != 0)
        return -1;
    assert_ok(train_narrow(NULL, write_payments("trained.csv", 0, TRAINED), TRAIN(.out = "run"),
                           TGN(.events = COLUMNS(.label = "fraud", .ignore = "luck")), &error));
    return 0;
}

pace_live *open_live(const char *run, pace_live_options options) {
    pace_error error;
    pace_live *live = NULL;
    options.size = sizeof options;
    options.threads = options.threads ? options.threads : 1;
    assert_ok(pace_live_open(&live, run, &options, &error));
    return live;
}

pace_live_table *predict(pace_live *live, const char *data, bool no_update) {
    pace_error error;
    pace_live_table *table = NULL;
    const pace_live_request request = {sizeof request, data, .no_update = no_update};
    assert_ok(pace_live_predict(&table, live, &request, &error));
    return table;
}

const json_t *reply_to(pace_live *live, const char *line) {
    static json_t *last;
    pace_error error;
    const char *reply = NULL;
    json_decref(last);
    last = NULL;
    if (!line)
        return NULL;
    assert_ok(pace_live_reply(&reply, live, line, strlen(line), &error));
    require(!strchr(reply, '\n') && (last = json_loads(reply, 0, NULL)), "%s is no JSON", reply);
    return last;
}
