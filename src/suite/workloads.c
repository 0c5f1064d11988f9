#include "suite/workloads.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "suite/references.inc"

#define RELEASED "bench-v1"
#define TESTING "bench-test"

/* clang-format off */
static const pace_benchmark standard[] = {
    {"tgn-10", "a TGN at batch 10, on generated events with 172 features", PACE_BENCH_TGN,
     .rows = 30000, .size = 172, .batch = 10, .learning_rate = 2e-4, .projected = 10000000,
     .window_steps = 50, .reference = &default_tgn_10, .tolerance = 5e-4, .bf16_tolerance = 5e-3},
    {"tgn-200", "a TGN at batch 200, on generated events with 172 features", PACE_BENCH_TGN,
     .rows = 30000, .size = 172, .batch = 200, .learning_rate = 1e-3, .projected = 10000000,
     .window_steps = 5, .reference = &default_tgn_200, .tolerance = 5e-4, .bf16_tolerance = 5e-3},
    {"bert-base", "BERT-base at batch 32, on generated rows of 128 tokens", PACE_BENCH_BERT,
     .model = "bert-base", .rows = 1024, .size = 128, .depth = 12, .batch = 32,
     .learning_rate = 2e-5, .weight_decay = 0.01, .projected = 100000, .block_steps = 1,
     .window_steps = 1, .reference = &default_bert_base, .tolerance = 1e-3, .bf16_tolerance = 2e-2},
    {"resnet-50", "ResNet-50 at batch 32, on generated images of 224 pixels", PACE_BENCH_RESNET,
     .model = "resnet50", .rows = 256, .size = 224, .batch = 32,
     .learning_rate = 0.008, .weight_decay = 1e-4, .projected = 100000, .block_steps = 1,
     .window_steps = 1, .reference = &default_resnet_50, .tolerance = 5e-3, .bf16_tolerance = 3e-2},
    {"matrix", "products of square matrices of side 4,096", PACE_BENCH_MATRIX,
     .size = 4096, .projected = 1000000, .block_steps = 1, .window_steps = 1},
    {"memory", "adding one array of 1 GiB to another", PACE_BENCH_MEMORY,
     .size = 1 << 28, .projected = 100000, .block_steps = 1, .window_steps = 1},
    {"allreduce-4k", "under a launcher: sums of 4 KiB over all ranks", PACE_BENCH_ALLREDUCE,
     .size = 1 << 10, .projected = 1000000},
    {"allreduce-100m", "under a launcher: sums of 100 MiB (ResNet-50's gradient) over all ranks",
     PACE_BENCH_ALLREDUCE, .size = 25 << 20, .projected = 10000},
    {NULL},
};

static const pace_benchmark full[] = {
    {"tgn-collegemsg", "a TGN on CollegeMsg, to AP 0.96", PACE_BENCH_TGN,
     .data = "collegemsg", .batch = 200, .learning_rate = 1e-3, .epochs = 20, .target = 0.96},
    {"distilbert-sst2", "DistilBERT on SST-2, to accuracy 0.87", PACE_BENCH_BERT,
     .data = "sst2", .model = "distilbert/distilbert-base-uncased", .size = 128, .batch = 32,
     .learning_rate = 5e-5, .weight_decay = 0.01, .warm_up = 0.02,
     .steps = 1000, .validation_steps = 50, .target = 0.87},
    {"resnet20-fashion", "ResNet-20 on Fashion-MNIST, to accuracy 0.90", PACE_BENCH_RESNET,
     .data = "fashion-mnist", .model = "resnet20", .size = 28, .batch = 64,
     .learning_rate = 0.1, .weight_decay = 5e-4, .warm_up = 0.2, .epochs = 2, .target = 0.90},
    {NULL},
};

/* The time is projected to one epoch. */
#define ON_SST2(owner, name) \
    {name, owner "/" name " on SST-2, at batch 32", PACE_BENCH_BERT, \
     .data = "sst2", .model = owner "/" name, .size = 128, \
     .batch = 32, .learning_rate = 2e-5, .weight_decay = 0.01, .projected = 67349, \
     .block_steps = 32, .window_steps = 4, .steps = 104, .floor = 0.6}

static const pace_benchmark bert_models[] = {
    ON_SST2("google-bert", "bert-base-cased"),
    ON_SST2("FacebookAI", "roberta-base"),
    ON_SST2("distilbert", "distilbert-base-uncased"),
    ON_SST2("xlnet", "xlnet-base-cased"),
    ON_SST2("distilbert", "distilroberta-base"),
    ON_SST2("google-bert", "bert-base-multilingual-cased"),
    ON_SST2("distilbert", "distilbert-base-multilingual-cased"),
    {NULL},
};

#define AT_BATCH(events, rate) \
    {"tgn-" #events, "a TGN at batch " #events ", for 3 epochs of CollegeMsg", PACE_BENCH_TGN, \
     "tgn-sweep", .data = "collegemsg", \
     .batch = (events), .learning_rate = (rate), .epochs = 3, .floor = 0.85}

static const pace_benchmark tgn_sweep[] = {
    AT_BATCH(10, 2e-4), AT_BATCH(50, 5e-4), AT_BATCH(200, 1e-3), AT_BATCH(1000, 1e-3),
    AT_BATCH(5000, 1e-3),
    {NULL},
};

static const pace_benchmark small[] = {
    {"tgn-10", "", PACE_BENCH_TGN,
     .rows = 400, .size = 4, .batch = 10, .learning_rate = 1e-3, .projected = 1000,
     .window_steps = 5, .reference = &test_tgn_10, .tolerance = 5e-4, .bf16_tolerance = 5e-3},
    {"bert", "", PACE_BENCH_BERT,
     .model = "bert", .rows = 32, .size = 16, .depth = 2, .batch = 8,
     .learning_rate = 5e-4, .weight_decay = 0.01, .projected = 100, .block_steps = 1,
     .window_steps = 1, .reference = &test_bert, .tolerance = 1e-3, .bf16_tolerance = 2e-2},
    {"resnet", "", PACE_BENCH_RESNET,
     .model = "resnet20", .rows = 32, .size = 12, .batch = 8,
     .learning_rate = 0.004, .weight_decay = 1e-4, .projected = 100, .block_steps = 1,
     .window_steps = 1, .reference = &test_resnet, .tolerance = 5e-4, .bf16_tolerance = 3e-2},
    {"matrix", "", PACE_BENCH_MATRIX,
     .size = 96, .projected = 1, .block_steps = 1, .window_steps = 1},
    {"memory", "", PACE_BENCH_MEMORY,
     .size = 100000, .projected = 1, .block_steps = 1, .window_steps = 1},
    {"allreduce", "", PACE_BENCH_ALLREDUCE, .size = 1000, .projected = 10},
    {NULL},
};

static const pace_benchmark small_full[] = {
    {"tgn-to-target", "", PACE_BENCH_TGN,
     .rows = 600, .batch = 50, .learning_rate = 3e-3, .epochs = 10, .target = 0.85},
    {"bert-to-target", "", PACE_BENCH_BERT,
     .model = "bert", .rows = 64, .size = 16, .depth = 1, .batch = 8, .learning_rate = 3e-3,
     .weight_decay = 0.01, .warm_up = 0.1, .steps = 80, .validation_steps = 5, .target = 0.3},
    {"resnet-to-target", "", PACE_BENCH_RESNET,
     .model = "resnet20", .rows = 64, .size = 8, .batch = 8, .learning_rate = 0.05,
     .weight_decay = 5e-4, .warm_up = 0.2, .epochs = 8, .target = 0.2},
    {"tgn-to-end", "", PACE_BENCH_TGN,
     .rows = 600, .batch = 50, .learning_rate = 3e-3, .epochs = 2, .floor = 0.7},
    {"bert-to-floor", "", PACE_BENCH_BERT,
     .model = "bert", .rows = 64, .size = 16, .depth = 1, .batch = 8, .learning_rate = 3e-3,
     .weight_decay = 0.01, .projected = 100, .block_steps = 2, .window_steps = 1,
     .steps = 40, .floor = 0.3},
    {NULL},
};

const pace_suite pace_suites[] = {
    {"default", "steady speeds and ceilings, with no download", RELEASED, 3, 4, standard},
    {"full", "time to a stated quality on real data, by MLPerf's rule", RELEASED, 5, 0, full},
    {"bert-models", "an epoch of SST-2 for seven pretrained models", RELEASED, 3, 4, bert_models},
    {"tgn-sweep", "a TGN's speed and quality after 3 epochs of CollegeMsg", RELEASED, 3, 0, tgn_sweep},
    {"test", NULL, TESTING, 2, 0, small},
    {"test-full", NULL, TESTING, 5, 0, small_full},
    {NULL},
};
/* clang-format on */

typedef struct name_list {
    char text[512];
} name_list;

static void list_name(name_list *list, const char *name) {
    const size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", name);
}

pace_status pace_suite_find(const pace_suite **suite, const char *name, pace_error *error) {
    name_list known = {""};
    for (*suite = pace_suites; (*suite)->name; ++*suite) {
        if (!name || strcmp((*suite)->name, name) == 0)
            return PACE_OK;
        if ((*suite)->about)
            list_name(&known, (*suite)->name);
    }
    return PACE_FAIL(error, PACE_ERROR_USAGE, "--suite: \"%s\" is none of %s", name, known.text);
}

/* Marks those that fit both the pattern and the number of ranks. */
static pace_status choose(bool *chosen, const pace_suite *suite, const char *pattern, int ranks,
                          pace_error *error) {
    name_list known = {""};
    bool named = false, found = false;
    for (const pace_benchmark *b = suite->benchmarks; b->name; b++, chosen++) {
        list_name(&known, b->name);
        if (fnmatch(pattern, b->name, FNM_CASEFOLD) != 0)
            continue;
        named = true;
        if ((b->kind == PACE_BENCH_ALLREDUCE) == (ranks > 1))
            *chosen = found = true;
    }
    if (found)
        return PACE_OK;
    if (!named)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--only: \"%s\" is none of the %s suite's %s",
                         pattern, suite->name, known.text);
    if (ranks == 1)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s needs several ranks: mpirun -n 2 paceline bench", pattern);
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "only the allreduce runs on several ranks; the other workloads measure one "
                     "whole machine, so start them without the launcher");
}

pace_status pace_suite_choose(bool chosen[PACE_MAX_BENCHMARKS], const pace_suite *suite,
                              const char *only, int ranks, pace_error *error) {
    for (const char *at = only ? only : "*";; at++) {
        char pattern[128];
        at += strspn(at, " ");
        const int length = (int)strcspn(at, ",");
        int kept = length;
        while (kept > 0 && at[kept - 1] == ' ')
            kept--;
        snprintf(pattern, sizeof pattern, "%.*s", kept, at);
        PACE_TRY(choose(chosen, suite, pattern, ranks, error));
        if (!*(at += length))
            return PACE_OK;
    }
}

static const struct {
    const char *name, *unit, *metric;
} kinds[] = {
    [PACE_BENCH_TGN] = {"tgn", "events", "ap"},
    [PACE_BENCH_BERT] = {"bert", "rows", "accuracy"},
    [PACE_BENCH_RESNET] = {"resnet", "images", "accuracy"},
    [PACE_BENCH_MATRIX] = {"matrix", "GFLOP"},
    [PACE_BENCH_MEMORY] = {"memory", "GB"},
    [PACE_BENCH_ALLREDUCE] = {"allreduce", "sums"},
};

const char *pace_benchmark_kind_name(const pace_benchmark *benchmark) {
    return kinds[benchmark->kind].name;
}

const char *pace_benchmark_unit(const pace_benchmark *benchmark) {
    return kinds[benchmark->kind].unit;
}

const char *pace_benchmark_metric(const pace_benchmark *benchmark) {
    return benchmark->reference ? NULL : kinds[benchmark->kind].metric;
}

double pace_benchmark_work(const pace_benchmark *benchmark, int64_t samples) {
    const double size = (double)benchmark->size;
    if (benchmark->kind == PACE_BENCH_MATRIX)
        return 2e-9 * size * size * size * (double)samples;
    if (benchmark->kind == PACE_BENCH_MEMORY) /* a sum reads two 4-byte numbers and writes one */
        return 12e-9 * size * (double)samples;
    return (double)samples;
}
