/* Training each model, and putting it to work. */
#include "allocation/scenarios.h"

#include <paceline/paceline.h>

#include <unistd.h>

#define TESTS SOURCE_DIR "/tests"
#define TRAINING(...) \
    (&(pace_train_options){sizeof(pace_train_options), .threads = 1, \
                           .precision = PACE_PRECISION_FP32, __VA_ARGS__})

static pace_status train_shop(const pace_train_options *options, pace_tgn_options tgn,
                              const char *log, pace_error *error) {
    const pace_events_options columns = {sizeof columns, .label = "is_fraud"};
    pace_run *run = NULL;
    tgn.size = sizeof tgn;
    tgn.memory_width = tgn.time_width = tgn.embedding_width = tgn.neighbours = 2;
    tgn.events = &columns;
    return keep_run(pace_train_tgn(&run, log, options, &tgn, error), &run, error);
}

static pace_status train_tgn(pace_error *error) {
    const pace_tgn_options tgn = {.node_features = "nodes"};
    return train_shop(TRAINING(.out = "out", .epochs = 2, .price = 1), tgn, "log", error);
}

static pace_status train_tgn_on_disk(pace_error *error) {
    const pace_tgn_options tgn = {
        .protocol = PACE_PROTOCOL_DYGLIB, .cache = "out/cache.safetensors", .state_dir = "out/dir"};
    PACE_TRY(train_shop(TRAINING(.out = "out/1", .epochs = 1), tgn, "log", error));
    return train_shop(TRAINING(.out = "out/1", .epochs = 1, .overwrite = true), tgn, "log", error);
}

static void train_first(void) {
    static const char newer[] = "user_id,item_id,timestamp,amount,kind,is_fraud\n"
                                "u1,i1,1706669200,1,ac,no\nu7,i2,1706669300,2,bc,yes\n"
                                "u1,i7,1706669400,3,ac,no\nu2,i1,1706669500,4,ac,yes\n";
    const pace_tgn_options tgn = {.node_features = "nodes", .label_delay = "1s"};
    expect(train_shop(TRAINING(.out = "first", .epochs = 1), tgn, "log", NULL) == PACE_OK);
    put_file("newer", newer, strlen(newer));
}

static pace_status resume_tgn(pace_error *error) {
    const pace_tgn_options tgn = {.node_features = "nodes", .label_delay = "1s"};
    expect(link("first/checkpoint-1.safetensors", "out/checkpoint-1.safetensors") == 0);
    expect(link("first/run.json", "out/run.json") == 0);
    return train_shop(TRAINING(.out = "out", .epochs = 2, .resume = true), tgn, "log", error);
}

static pace_status go_on_from_tgn(pace_error *error) {
    const pace_tgn_options tgn = {.from = "first"};
    return train_shop(TRAINING(.out = "out", .epochs = 1), tgn, "newer", error);
}

/* The refusal is the answer here. */
static pace_status find_leak(pace_error *error) {
    const pace_tgn_options tgn = {.cache = "out/cache.safetensors", .state_dir = "out/dir"};
    pace_status status = PACE_ERROR_INPUT;
    for (int i = 0; i < 2 && status == PACE_ERROR_INPUT; i++)
        status = train_shop(TRAINING(.out = "out/1"), tgn, i == 0 ? "log" : tgn.cache, error);
    expect(status != PACE_OK);
    return status == PACE_ERROR_INPUT && strstr(error->message, "--ignore status") ? PACE_OK
                                                                                   : status;
}

static pace_status evaluate(pace_error *error) {
    char *text = NULL;
    const pace_evaluate_options table = {sizeof table, .ranked = PACE_OFF, .threads = 1};
    const pace_evaluate_options json = {sizeof json, .threads = 1, .json = true};
    PACE_TRY(keep_answer(pace_evaluate_tgn(&text, "first", &table, error), &text));
    PACE_TRY(pace_evaluate_tgn(&text, "first", &json, error));
    keep_record(text);
    pace_text_free(text);
    return PACE_OK;
}

static pace_status write_table(pace_status status, pace_live_table *const *table, const char *path,
                               pace_live_format format, pace_error *error) {
    if (status == PACE_OK)
        status = pace_live_table_write(*table, path, format, error);
    pace_live_table_free(*table);
    return status;
}

static pace_status ask_for_tables(pace_live *live, pace_error *error) {
    pace_live_table *table = NULL;
    pace_live_request request = {sizeof request, "later"};
    PACE_TRY(write_table(pace_live_predict(&table, live, &request, error), &table, "out/scores",
                         PACE_LIVE_CSV, error));
    request.data = "asked";
    PACE_TRY(write_table(pace_live_recommend(&table, live, &request, error), &table, "out/best",
                         PACE_LIVE_JSON, error));
    PACE_TRY(write_table(pace_live_embed(&table, live, NULL, error), &table, "out/embeddings",
                         PACE_LIVE_NPY, error));
    PACE_TRY(pace_live_embed_save(live, &request, "out/asked.npy", PACE_LIVE_NPY, error));
    PACE_TRY(pace_live_save_run(live, "out/copy", true, error));
    return pace_live_save(live, NULL, error);
}

/* A line that fails gets a reply that says so, and must be as if it had not come: it is sent again.
 */
static pace_status send_lines(pace_live *live, const char *const *lines, size_t count,
                              pace_error *error) {
    for (size_t i = 0; i < count; i++) {
        const char *reply = NULL;
        PACE_TRY(pace_live_reply(&reply, live, lines[i], strlen(lines[i]), error));
        if (strstr(reply, "\"kind\": \"failed\""))
            PACE_TRY(pace_live_reply(&reply, live, lines[i], strlen(lines[i]), error));
        keep_text(reply);
    }
    return PACE_OK;
}

static pace_status serve(pace_live *live, pace_error *error) {
    static const char *const lines[] = {
        ("{\"id\": {\"a\": 1}, \"payer\": \"new\", \"payee\": 7.5, \"day\": \"2024-03-17\", "
         "\"amount\": 3, \"channel\": \"web\"}"),
        "{\"op\": \"recommend\", \"source\": \"p1\", \"top\": 2}",
        "{\"op\": \"embed\", \"node\": \"p2\"}", "{\"op\": \"save\"}"};
    return send_lines(live, lines, PACE_COUNT(lines), error);
}

#define PURCHASE(id, second) \
    "{\"id\": " #id ", \"user_id\": \"u1\", \"item_id\": \"i" #id \
    "\", \"timestamp\": 17066692" #second ", \"amount\": 1, \"kind\": \"ac\"}"

/* A late event, a retry, a label that is past due, and lists. */
static pace_status serve_daily(pace_error *error) {
    static const char *const lines[] = {
        PURCHASE(1, 10),
        PURCHASE(2, 30),
        PURCHASE(3, 40),
        PURCHASE(4, 20),
        PURCHASE(2, 30),
        "{\"op\": \"label\", \"id\": 1, \"label\": \"yes\"}",
        ("{\"op\": \"recommend\", \"source\": \"u1\", \"candidates\": [\"i1\", \"i2\", 9], "
         "\"exclude\": [\"i2\"]}"),
        "{\"op\": \"save\"}"};
    const pace_live_options options = {sizeof options, .save_to = "out/state.safetensors",
                                       .will_save = true, .threads = 1};
    pace_live *live = NULL;
    PACE_TRY(pace_live_open(&live, "first", &options, error));
    const pace_status status = send_lines(live, lines, PACE_COUNT(lines), error);
    pace_live_free(live);
    return status;
}

static pace_status with_live(pace_status (*use)(pace_live *, pace_error *), pace_error *error) {
    const pace_live_options options = {sizeof options, .save_to = "out/state.safetensors",
                                       .node_features = "nodes", .threads = 1};
    pace_live *live = NULL;
    PACE_TRY(pace_live_open(&live, TESTS "/inference/format-1", &options, error));
    const pace_status status = use(live, error);
    pace_live_free(live);
    return status;
}

static pace_status live_tables(pace_error *error) {
    return with_live(ask_for_tables, error);
}

static pace_status live_lines(pace_error *error) {
    return with_live(serve, error);
}

/* The seed's tokenizer, beside a small model. */
static void add_bert(void) {
    static const char rows[] = "text,label\na b,x\nb a \u00e9,y\na a,x\nb b,y\n";
    borrow_files("models/bert/references/xlm-roberta");
    insert_charsmap();
    put_file("rows", rows, strlen(rows));
}

static pace_status train_bert(pace_error *error) {
    const pace_bert_options bert = {sizeof bert, ".", .val_fraction = 0.5};
    pace_run *run = NULL;
    return keep_run(pace_train_bert(&run, "rows", TRAINING(.out = "out", .steps = 1), &bert, error),
                    &run, error);
}

static pace_status classify(const char *model, const char *data, pace_error *error) {
    const pace_predictor_options options = {sizeof options, .threads = 1};
    pace_predictor *predictor = NULL;
    PACE_TRY(pace_predictor_open(&predictor, model, &options, error));
    pace_status status = PACE_OK;
    for (int json = 0; json < 2 && status == PACE_OK; json++) {
        const pace_predict_options form = {sizeof form, .json = json};
        char *text = NULL;
        status = keep_answer(pace_predict_table(&text, predictor, data, &form, error), &text);
    }
    pace_predictor_free(predictor);
    return status;
}

static pace_status evaluate_classifier(pace_error *error) {
    const pace_predictor_options options = {sizeof options, .threads = 1};
    const pace_score_options scoring = {
        sizeof scoring, .map = (const char *const[]){"x=LABEL_0", NULL}, .as_written = true};
    const pace_predict_options table = {sizeof table, .keep = "label,2", .probabilities = true};
    pace_predictor *predictor = NULL;
    char *text = NULL;
    PACE_TRY(pace_predictor_open(&predictor, ".", &options, error));
    pace_status status =
        keep_answer(pace_evaluate_classifier(&text, predictor, "rows", &scoring, error), &text);
    if (status == PACE_OK)
        status = keep_answer(pace_predict_table(&text, predictor, "rows", &table, error), &text);
    pace_predictor_free(predictor);
    return status;
}

static pace_status classify_texts(pace_error *error) {
    return classify(".", "rows", error);
}

static pace_status train_resnet_into(const char *out, pace_error *error) {
    const pace_resnet_options resnet = {sizeof resnet, "resnet20", .image_size = 8};
    pace_run *run = NULL;
    const pace_train_options *options = TRAINING(.out = out, .steps = 1, .batch = 2);
    return keep_run(pace_train_resnet(&run, "set", options, &resnet, error), &run, error);
}

static pace_status train_resnet(pace_error *error) {
    return train_resnet_into("out", error);
}

static void train_first_resnet(void) {
    expect(train_resnet_into("first", NULL) == PACE_OK);
}

static pace_status classify_images(pace_error *error) {
    return classify("first", "set", error);
}

const scenario model_scenarios[] = {
    {"tgn.train", train_tgn, "events/shop"},
    {"tgn.on-disk", train_tgn_on_disk, "events/shop"},
    {"tgn.resume", resume_tgn, "events/shop", train_first},
    {"tgn.from", go_on_from_tgn, "events/shop", train_first},
    {"tgn.leak", find_leak, "events/leak"},
    {"tgn.eval", evaluate, "events/shop", train_first},
    {"tgn.tables", live_tables, "serve/tables"},
    {"tgn.daily", serve_daily, "events/shop", train_first},
    {"tgn.lines", live_lines, "serve/tables"},
    {"bert.wordpiece", classify_texts, "tokenizer/wordpiece", add_bert},
    {"bert.bpe", classify_texts, "tokenizer/bpe", add_bert},
    {"bert.unigram", classify_texts, "tokenizer/unigram", add_bert},
    {"bert.forms", classify_texts, "tokenizer/forms", add_bert},
    {"bert.word-list", classify_texts, "tokenizer/word-list", add_bert},
    {"bert.merges", classify_texts, "tokenizer/merges", add_bert},
    {"bert.eval", evaluate_classifier, "tokenizer/word-list", add_bert},
    {"bert.train", train_bert, "tokenizer/word-list", add_bert},
    {"resnet.predict", classify_images, "images/held-out", train_first_resnet},
    {"resnet.folders", train_resnet, "images/held-out"},
    {"resnet.idx", train_resnet, "images/idx"},
    {"resnet.cifar", train_resnet, "images/cifar-10"},
    {0},
};
