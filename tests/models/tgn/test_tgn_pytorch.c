/* Compares the network with its PyTorch reference: ten steps' losses, every gradient of
 * the tenth, the weights after it, and then the validation's logits and the nodes' memory.
 * An argument names another reference than the one beside this file. */
#include "support/support.h"

#include "models/tgn/step.h"
#include "models/weights.h"
#include "support/reference.h"

#include <stdio.h>

enum { STEPS = 10 };

static const char *reference_path = SOURCE_DIR "/tests/models/tgn/reference.safetensors";

typedef struct bounds {
    double loss, gradients, weights, outputs;
} bounds;

/* The largest errors measured, over the cases of make_reference.py and all instruction sets:
 *
 *         loss    gradients  weights  outputs
 *   fp32  3.6e-8  9.8e-7     1.1e-5   3.5e-7
 *   bf16  1.3e-4  0.025      2.9e-3   2.5e-3 */
static const bounds in_fp32 = {3e-7, 5e-6, 5e-5, 2e-6}, in_bf16 = {5e-4, 0.05, 0.01, 0.01};

typedef struct reference_case {
    pace_tensor_file *file;
    pace_tgn_settings settings;
    pace_events events;
    pace_arrivals arrivals; /* from the third format on */
} reference_case;

static float *read_tensor(const pace_tensor_file *file, const char *prefix, const char *name,
                          pace_tensor_shape shape) {
    pace_error error;
    char full_name[128];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    float *values =
        pace_allocate(shape.rows * pace_max(shape.columns, 1), sizeof *values, "", NULL);
    assert_ok(pace_tensor_file_read(file, full_name, shape, values, &error));
    return values;
}

static int64_t integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void read_events(pace_events *events, const json_t *rows) {
    events->count = (int64_t)json_array_size(rows);
    events->seconds_per_tick = 1e-9;
    events->list = pace_allocate(events->count, sizeof *events->list, "", NULL);
    for (int64_t i = 0; i < events->count; i++) {
        json_int_t source = 0, destination = 0, seconds = 0;
        json_unpack(json_array_get(rows, i), "[III]", &source, &destination, &seconds);
        events->list[i] =
            (pace_event){(uint32_t)source, (uint32_t)destination, seconds * 1000000000};
        events->node_count = pace_max(events->node_count, 1 + pace_max(source, destination));
    }
    events->destinations = pace_allocate(events->node_count, sizeof(uint32_t), "", NULL);
    for (uint32_t node = 0; node < events->node_count; node++) {
        bool is_destination = false;
        for (int64_t i = 0; i < events->count; i++)
            is_destination |= events->list[i].destination == node;
        if (is_destination)
            events->destinations[events->destination_count++] = node;
    }
}

static void read_labels_and_node_features(pace_events *events, const pace_tensor_file *file) {
    float *labels = read_tensor(file, "", "labels", (pace_tensor_shape){events->count});
    events->labels = pace_allocate(events->count, 1, "", NULL);
    for (int64_t i = 0; i < events->count; i++)
        events->labels[i] = (int8_t)labels[i];
    free(labels);
    events->node_features =
        read_tensor(file, "", "node_features",
                    (pace_tensor_shape){events->node_count, events->node_feature_count});
}

static pace_negatives negatives_of(const reference_case *reference, pace_tgn_draws draws) {
    const pace_events *events = &reference->events;
    const pace_arrivals *arrivals = &reference->arrivals;
    const uint64_t key = pace_tgn_key(&reference->settings, draws, 0);
    if (arrivals->count == 0)
        return (pace_negatives){events->destinations, events->destination_count, key};
    return (pace_negatives){arrivals->destinations,
                            pace_arrivals_before(arrivals, events->train_end), key,
                            draws == PACE_DRAW_TEST_NEGATIVES ? arrivals : NULL};
}

static int open_reference(void **state) {
    static reference_case reference;
    pace_error error;
    assert_ok(pace_tensor_file_open(&reference.file, reference_path, &error));
    json_t *given = json_loads(pace_tensor_file_metadata(reference.file, "case"), 0, NULL);
    const char *messages = json_string_value(json_object_get(given, "messages"));
    const char *negatives = json_string_value(json_object_get(given, "negatives"));
    const json_t *delay = json_object_get(given, "label_delay");
    reference.settings = (pace_tgn_settings){
        .format = negatives ? 3 : 2,
        .mixed_negatives = negatives && strcmp(negatives, "mixed") == 0,
        .label_delay = json_is_number(delay) ? json_number_value(delay) : -1,
        .memory_width = integer(given, "memory_width"),
        .time_width = integer(given, "time_width"),
        .embedding_width = integer(given, "embedding_width"),
        .neighbours = integer(given, "neighbours"),
        .heads = integer(given, "heads"),
        .dropout = json_number_value(json_object_get(given, "dropout")),
        .pair_history = json_is_true(json_object_get(given, "pair_history")),
        .pair_context = json_is_true(json_object_get(given, "pair_context")),
        .mean_messages = messages && strcmp(messages, "mean") == 0,
        .label = json_is_true(json_object_get(given, "label")),
        .batch = integer(given, "batch"),
        .learning_rate = json_number_value(json_object_get(given, "lr")),
        .seed = integer(given, "seed"),
        .threads = 2,
    };
    pace_events *events = &reference.events;
    read_events(events, json_object_get(given, "events"));
    events->bipartite = json_is_true(json_object_get(given, "bipartite"));
    events->train_end = integer(given, "train_end");
    events->val_end = integer(given, "val_end");
    events->feature_count = integer(given, "features");
    if (events->feature_count)
        events->features = read_tensor(reference.file, "", "features",
                                       (pace_tensor_shape){events->count, events->feature_count});
    events->node_feature_count = integer(given, "node_features");
    if (reference.settings.label)
        read_labels_and_node_features(events, reference.file);
    if (negatives)
        assert_ok(pace_arrivals_list(&reference.arrivals, events, 0, &error));
    json_decref(given);
    *state = &reference;
    return 0;
}

static int close_reference(void **state) {
    reference_case *reference = *state;
    pace_tensor_file_close(reference->file);
    pace_arrivals_free(&reference->arrivals);
    free(reference->events.list);
    free(reference->events.destinations);
    free(reference->events.features);
    free(reference->events.node_features);
    free(reference->events.labels);
    return 0;
}

/* |actual - expected| / |expected - origin|, in the Euclidean norm. */
static void assert_close(const char *kind, const char *name, const float *actual,
                         const float *expected, const float *origin, int64_t count,
                         double tolerance) {
    double difference = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        difference += pow((double)actual[i] - expected[i], 2);
        size += pow((double)expected[i] - (origin ? origin[i] : 0), 2);
    }
    assert_error(kind, name, sqrt(difference / size), tolerance);
}

/* One part of the parameters as a whole, tensor after tensor. */
static float *export_all(const pace_parameters *parameters, pace_part part) {
    float *values = pace_allocate(pace_parameters_count(parameters), sizeof *values, "", NULL);
    for (int64_t i = 0, at = 0; i < parameters->tensor_count; i++) {
        pace_parameters_export(parameters, &parameters->tensors[i], part, values + at);
        at += pace_tensor_size(&parameters->tensors[i]);
    }
    return values;
}

/* PyTorch's tensors as we would export them: the GRU's two state matrices become their sum. */
static float *as_ours(const reference_case *reference, pace_parameters *parameters,
                      const char *prefix) {
    pace_parameters_clear(parameters);
    for (int i = 0; i < parameters->tensor_count; i++) {
        const pace_tensor *tensor = &parameters->tensors[i];
        float *values = read_tensor(reference->file, prefix, tensor->name,
                                    (pace_tensor_shape){tensor->outputs, tensor->inputs});
        /* Those two have one gradient between them, not a sum. */
        if (tensor->pieces[0].shared && strcmp(prefix, "gradient.") == 0)
            memset(values, 0, (size_t)pace_tensor_size(tensor) * 2 / 3 * sizeof *values);
        pace_parameters_import(parameters, tensor, PACE_WEIGHTS, values);
        free(values);
    }
    return export_all(parameters, PACE_WEIGHTS);
}

/* Returns the last step's gradient, which is what it added to Adam's mean. */
static float *train(const reference_case *reference, pace_trainer *trainer, double tolerance) {
    pace_tgn_network *network = &trainer->network;
    float *losses = read_tensor(reference->file, "", "losses", (pace_tensor_shape){STEPS, 0});
    float *earlier_means = NULL;
    for (int step = 0; step < STEPS; step++) {
        /* Ten rounded steps drift apart, so bf16 takes only the last, from PyTorch's weights. */
        const bool last = step == STEPS - 1;
        network->ops = pace_ops_for(network->settings.isa, last && network->settings.bf16);
        if (last)
            earlier_means = export_all(&network->parameters, PACE_EXP_AVG);
        pace_losses sum = {0};
        pace_tgn_run(trainer, &(pace_tgn_pass){
                                  .purpose = PACE_TRAIN_STEP,
                                  .batches = 1,
                                  .negatives = negatives_of(reference, PACE_DRAW_NEGATIVES),
                                  .steps_before = step,
                                  .learning_rate = network->settings.learning_rate,
                                  .losses = &sum,
                              });
        assert_error("a loss", "", fabs(sum.sum / (double)sum.samples - losses[step]), tolerance);
    }
    float *gradients = export_all(&network->parameters, PACE_EXP_AVG);
    for (int64_t i = 0; i < pace_parameters_count(&network->parameters); i++)
        gradients[i] = (float)((gradients[i] - 0.9 * earlier_means[i]) / 0.1);
    free(earlier_means);
    free(losses);
    return gradients;
}

static void check_validation(const reference_case *reference, pace_trainer *trainer,
                             double tolerance) {
    const int64_t first = reference->events.train_end, count = reference->events.val_end - first;
    const int64_t width = 2 + reference->settings.label;
    pace_link_scores *scores = pace_allocate(count, sizeof *scores, "", NULL);
    pace_tgn_run(trainer, &(pace_tgn_pass){
                              .purpose = PACE_SCORE,
                              .batches = pace_ceil_div(count, reference->settings.batch),
                              .negatives = negatives_of(reference, PACE_DRAW_TEST_NEGATIVES),
                              .scores = scores,
                              .first_scored = first,
                          });
    float *expected = read_tensor(reference->file, "", "logits", (pace_tensor_shape){count, width});
    float *logits = pace_allocate(width * count, sizeof *logits, "", NULL);
    for (int64_t i = 0; i < width * count; i++)
        logits[i] =
            i % width < 2 ? scores[i / width].logits[i % width] : scores[i / width].label_logit;
    assert_close("the logits", "", logits, expected, NULL, width * count, tolerance);
    free(scores);

    const pace_matrix memory = trainer->graph->memory;
    float *stored = read_tensor(reference->file, "", "stored",
                                (pace_tensor_shape){memory.rows, memory.columns});
    assert_close("the memory", "", memory.data, stored, NULL, memory.rows * memory.columns,
                 tolerance);
    free(expected);
    free(logits);
    free(stored);
}

static void check_against_pytorch(const reference_case *reference, pace_isa isa, bool bf16) {
    if (isa > pace_isa_best() || (bf16 && !pace_isa_has_bf16(isa))) {
        print_message("skipped: this processor lacks %s\n", bf16 ? "bf16" : pace_isa_name(isa));
        skip();
    }
    const bounds most = bf16 ? in_bf16 : in_fp32;
    pace_tgn_settings settings = reference->settings;
    settings.isa = isa;
    settings.bf16 = bf16;
    pace_error error;
    pace_graph graph = pace_graph_of(&reference->events, &settings);
    pace_trainer trainer = {0};
    pace_parameters *parameters = &trainer.network.parameters;
    assert_ok(pace_graph_reserve_all(&graph, &error));
    assert_ok(pace_trainer_open(&trainer, &graph, &settings, &error));
    float *expected_gradients = as_ours(reference, parameters, "gradient.");
    float *expected_weights = as_ours(reference, parameters, "final.");
    assert_ok(pace_weights_load(parameters, false, reference->file, &error));
    float *first_weights = export_all(parameters, PACE_WEIGHTS);

    float *gradients = train(reference, &trainer, most.loss);
    float *weights = export_all(parameters, PACE_WEIGHTS);
    const int decoder = 5 + settings.pair_history + settings.pair_context;
    assert_int_equal(parameters->tensor_count,
                     12 + decoder + settings.label * (decoder + 1) + 4 * settings.mixed_negatives);
    /* Rounding may flip a ReLU, which swamps a small tensor: bf16 is judged as a whole. */
    for (int64_t i = 0, at = 0; at < pace_parameters_count(parameters); i++) {
        const pace_tensor *tensor = &parameters->tensors[i];
        const char *name = bf16 ? "the model" : tensor->name;
        const int64_t size = bf16 ? pace_parameters_count(parameters) : pace_tensor_size(tensor);
        assert_close("gradient.", name, gradients + at, expected_gradients + at, NULL, size,
                     most.gradients);
        assert_close("final.", name, weights + at, expected_weights + at, first_weights + at, size,
                     most.weights);
        at += size;
    }
    check_validation(reference, &trainer, most.outputs);

    float *arrays[] = {expected_gradients, expected_weights, first_weights, gradients, weights};
    for (size_t i = 0; i < PACE_COUNT(arrays); i++)
        free(arrays[i]);
    pace_trainer_free(&trainer);
    pace_graph_free(&graph);
}

static void matches_on_baseline(void **state) {
    check_against_pytorch(*state, PACE_ISA_BASELINE, false);
}

static void matches_on_avx2(void **state) {
    check_against_pytorch(*state, PACE_ISA_AVX2, false);
}

static void matches_on_avx512(void **state) {
    check_against_pytorch(*state, PACE_ISA_AVX512, false);
}

static void stays_near_in_bf16(void **state) {
    check_against_pytorch(*state, PACE_ISA_AVX512, true);
}

int main(int count, char **arguments) {
    if (count > 1)
        reference_path = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_on_baseline),
        cmocka_unit_test(matches_on_avx2),
        cmocka_unit_test(matches_on_avx512),
        cmocka_unit_test(stays_near_in_bf16),
    };
    return cmocka_run_group_tests(tests, open_reference, close_reference);
}
