/* The network against what PyTorch computed in float64: test_pytorch [FILE...].
 * make_reference.py writes such files; by default those under references/ are taken. */
#include "support/support.h"

#include "models/resnet/pretrained.h"
#include "models/weights.h"
#include "nn/sgd.h"
#include "support/plain_convolution.h"
#include "support/reference.h"

enum { STEPS = 10, CLASSES = 19, MOST_IMAGES = 8 };

typedef struct variation {
    pace_isa isa;
    int threads;
    bool bf16, predicts_only;
} variation;

typedef struct subject {
    pace_tensor_file *reference;
    pace_resnet network;
    pace_image_pass pass;
    uint8_t *pixels;
    int32_t labels[MOST_IMAGES];
    double misses[2]; /* of PyTorch's own fp32: in the gradients, and in ten steps */
} subject;

static const char *path;
static bool is_tiny;
static pace_error error;

static const pace_resnet_shape *shape_named(const char *name) {
    static const pace_resnet_shape basic = {"", 16, {1, 1}, .small = true};
    static const pace_resnet_shape bottleneck = {"", 16, {2, 1}, .bottleneck = true};
    const pace_resnet_shape *real = pace_resnet_shape_find(name);
    return real ? real : strcmp(name, "basic") == 0 ? &basic : &bottleneck;
}

static subject *open_subject(variation how) {
    subject *s = calloc(1, sizeof *s);
    pace_tensor_shape batch;
    require(s, "out of memory");
    assert_ok(pace_tensor_file_open(&s->reference, path, &error));
    assert_ok(pace_tensor_file_shape(s->reference, "pixels", &batch, &error));
    pace_resnet_config config =
        pace_resnet_usual_config(shape_named(pace_tensor_file_metadata(s->reference, "model")));
    config.classes = CLASSES;
    config.framing = (pace_framing){batch.columns, batch.breadth};
    const pace_resnet_setup setup = {pace_isa_best(), how.threads, how.bf16, !how.predicts_only,
                                     MOST_IMAGES};
    assert_ok(pace_resnet_network_open(&s->network, &config, setup, &error));
    assert_ok(pace_weights_load(&s->network.parameters, false, s->network.tensor_buffer,
                                s->reference, &error));
    s->network.device.ops = pace_ops_for(how.isa, false);
    if (how.bf16 && !pace_isa_has_bf16(pace_isa_best()))
        s->network.device.convolve = plain_convolution;
    s->pass = (pace_image_pass){{&s->network.device, .first = true}, batch.rows, 1};

    int64_t count = 0;
    float *pixels = reference_values(s->reference, "", "pixels", &count);
    float *labels = reference_values(s->reference, "", "labels", NULL);
    float *misses = reference_values(s->reference, "", "fp32_misses", NULL);
    s->pixels = malloc((size_t)count);
    for (int64_t i = 0; i < count; i++)
        s->pixels[i] = (uint8_t)pixels[i];
    for (int64_t i = 0; i < batch.rows; i++)
        s->labels[i] = (int32_t)labels[i];
    for (int i = 0; i < 2; i++)
        s->misses[i] = misses[i];
    free(pixels), free(labels), free(misses);
    return s;
}

static void close_subject(subject *s) {
    assert_ok(pace_device_status(&s->network.device, &error));
    pace_resnet_network_free(&s->network);
    pace_tensor_file_close(s->reference);
    free(s->pixels);
    free(s);
}

static void assert_logits(const subject *s, pace_matrix logits, const char *name,
                          double tolerance) {
    float *theirs = reference_values(s->reference, "", name, NULL);
    for (int64_t i = 0; i < logits.rows; i++)
        assert_near(distance(logits.data + i * logits.stride, theirs + i * CLASSES, CLASSES), 0,
                    tolerance * distance(theirs + i * CLASSES, NULL, CLASSES));
    free(theirs);
}

/* Gives the mean loss. */
static double learn(subject *s, pace_matrix logits) {
    const double weight = s->pass.share / (double)s->pass.images;
    double loss = 0;
    pace_classify(s->network.choices, logits, (pace_class_targets){s->labels, weight, 0.1});
    pace_resnet_backward(&s->network, &s->pass, true);
    for (int64_t i = 0; i < s->pass.images; i++)
        loss += s->network.choices[i].loss / (double)s->pass.images;
    return loss;
}

/* The largest over the tensors: of a gradient by its norm, or of weights by how far they went. */
static double largest_miss(const subject *s, pace_part part) {
    const pace_parameters *parameters = &s->network.parameters;
    double largest = 0;
    for (int i = 0; i < parameters->tensor_count; i++) {
        const pace_tensor *tensor = &parameters->tensors[i];
        if (part == PACE_GRADIENTS && tensor->running)
            continue;
        int64_t count = 0;
        float *ours = exported_values(parameters, i, part);
        float *theirs =
            reference_values(s->reference, part ? "gradient." : "after.", tensor->name, &count);
        float *start = part ? NULL : reference_values(s->reference, "", tensor->name, NULL);
        assert_int_equal(count, pace_tensor_size(tensor));
        const double miss = distance(ours, theirs, count) / distance(theirs, start, count);
        require(!isnan(miss), "%s is not a number", tensor->name);
        largest = fmax(largest, miss);
        free(ours), free(theirs), free(start);
    }
    return largest;
}

/* One ReLU that rounding turns the other way changes a gradient far more than rounding does. */
static double allowed(const subject *s, int which) {
    return is_tiny ? 2e-3 : 0.01 + 4 * s->misses[which];
}

static void logits_and_gradients_match(void **state) {
    (void)state;
    for (int isa = is_tiny ? 0 : (int)pace_isa_best(); isa <= (int)pace_isa_best(); isa++) {
        subject *s = open_subject((variation){(pace_isa)isa, 1 + isa});
        const pace_matrix logits = pace_resnet_forward(&s->network, &s->pass, s->pixels);
        assert_logits(s, logits, "logits", 2e-5);
        learn(s, logits);
        const double miss = largest_miss(s, PACE_GRADIENTS);
        print_message("gradients differ by up to %.1e; PyTorch's fp32 by %.1e\n", miss,
                      s->misses[0]);
        assert_true(miss < allowed(s, 0));
        close_subject(s);
    }
}

/* Two passes of the same images, at half the weight each, are one step on them. */
static double ten_steps(subject *s, int passes, double tolerance) {
    pace_sgd sgd = {0.9, 0.05};
    float *losses = reference_values(s->reference, "", "losses", NULL);
    assert_ok(pace_chunks_open(&sgd.chunks, &s->network.parameters, &s->network.device, &error));
    s->pass.share = 1.0 / passes;
    for (int i = 0; i < STEPS * passes; i++) {
        s->pass.pass.first = i % passes == 0;
        const double loss = learn(s, pace_resnet_forward(&s->network, &s->pass, s->pixels));
        assert_near(loss, losses[i / passes], tolerance);
        if ((i + 1) % passes == 0)
            pace_sgd_update(&sgd, 0.002, 1);
    }
    s->pass.share = 0;
    assert_logits(s, pace_resnet_forward(&s->network, &s->pass, s->pixels), "predicted", tolerance);
    pace_chunks_free(&sgd.chunks);
    free(losses);
    return largest_miss(s, PACE_WEIGHTS);
}

/* The tiny bottleneck network meets a ReLU so near zero that the last bit of a sum can turn it.
 * The losses and logits then move by 4e-4, and the weights by 0.02 of their way. */
static void ten_steps_and_their_statistics_match(void **state) {
    (void)state;
    for (int passes = 1; passes <= 1 + is_tiny; passes++) {
        subject *s = open_subject((variation){pace_isa_best(), 3 - passes});
        const bool may_turn = is_tiny && s->network.config.shape->bottleneck;
        const double miss = ten_steps(s, passes, may_turn ? 1e-3 : is_tiny ? 1e-4 : 0.01);
        print_message("weights differ by up to %.1e of their way; PyTorch's fp32 by %.1e\n", miss,
                      s->misses[1]);
        assert_true(miss < (may_turn ? 0.05 : allowed(s, 1)));
        close_subject(s);
    }
}

static void bf16_stays_close(void **state) {
    (void)state;
    if (!is_tiny)
        skip();
    if (!pace_isa_has_bf16(pace_isa_best()))
        print_message("this processor lacks bf16, so a plain loop stands in for oneDNN\n");
    subject *s = open_subject((variation){pace_isa_best(), 2, true});
    const double miss = ten_steps(s, 2, 0.03);
    print_message("weights differ by up to %.1e of their way\n", miss);
    assert_true(miss > 2e-3 && miss < 0.5);
    close_subject(s);
}

static void shared_buffers_predict_the_same(void **state) {
    (void)state;
    subject *both[] = {open_subject((variation){pace_isa_best(), 2}),
                       open_subject((variation){pace_isa_best(), 2, .predicts_only = true})};
    pace_matrix logits[2];
    for (int i = 0; i < 2; i++) {
        both[i]->pass.share = 0;
        logits[i] = pace_resnet_forward(&both[i]->network, &both[i]->pass, both[i]->pixels);
    }
    assert_memory_equal(logits[0].data, logits[1].data,
                        logits[0].rows * logits[0].stride * sizeof(float));
    close_subject(both[0]);
    close_subject(both[1]);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logits_and_gradients_match),
        cmocka_unit_test(ten_steps_and_their_statistics_match),
        cmocka_unit_test(bf16_stays_close),
        cmocka_unit_test(shared_buffers_predict_the_same),
    };
    static const char *const tiny[] = {
        SOURCE_DIR "/tests/models/resnet/references/basic.safetensors",
        SOURCE_DIR "/tests/models/resnet/references/bottleneck.safetensors"};
    int failures = 0;
    is_tiny = count == 1;
    for (int i = 0; i < (is_tiny ? 2 : count - 1); i++) {
        path = is_tiny ? tiny[i] : words[i + 1];
        print_message("%s\n", path);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures > 0;
}
