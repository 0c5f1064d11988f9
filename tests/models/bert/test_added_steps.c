/* The learning rate of a run that is resumed with more steps. All models share this schedule. */
#include "tiny.h"

#include "runs/folder.h"
#include "support/reference.h"

static pace_error error;

static bool until_a_step(void *context, const pace_progress *progress) {
    (void)context;
    return strncmp(progress->stage, "epoch", 5) != 0;
}

/* With `one_step`, it is interrupted after that. */
static void train_to(const char *folder, int64_t steps, bool one_step) {
    const pace_train_options options = {
        .out = folder,
        .resume = true,
        .steps = steps,
        .batch = 160,
        .learning_rate = 1e-5,
        .monitor = one_step ? &(pace_monitor){.progress = until_a_step} : NULL};
    const pace_bert_options bert = {.warm_up = 0.25, .dropout = PACE_OFF};
    require(fine_tune(NULL, options, bert, &error) == (one_step ? PACE_INTERRUPTED : PACE_OK), "%s",
            error.message);
}

static float *last_biases(const char *folder) {
    pace_path path;
    pace_tensor_file *file = NULL;
    assert_ok(pace_checkpoint_path(&path, folder, pace_checkpoint_latest(folder), &error));
    assert_ok(pace_tensor_file_open(&file, path.text, &error));
    float *biases = reference_values(file, "", "classifier.bias", NULL);
    pace_tensor_file_close(file);
    return biases;
}

/* While the gradient stays the same, each of Adam's steps is as long as its rate. */
static void assert_next_share(const char *folder, int64_t steps, double share) {
    float *before = last_biases(folder);
    train_to(folder, steps, true);
    float *after = last_biases(folder);
    assert_near(fabsf(after[0] - before[0]) / 1e-5, share, 0.01);
    free(before), free(after);
}

static void added_steps_warm_up_and_resume_with_the_same_bits(void **state) {
    (void)state;
    train_to("whole", 8, false); /* it ends at a sixth of the rate */
    copy_folder("whole", "pieces");
    train_to("whole", 20, false);
    const double shares[] = {2.0 / 6, 3.0 / 6, 4.0 / 6, 9.0 / 15, 8.0 / 15};
    for (size_t i = 0; i < PACE_COUNT(shares); i++)
        assert_next_share("pieces", 20, shares[i]);
    train_to("pieces", 20, false);
    float *whole = last_biases("whole"), *pieces = last_biases("pieces");
    assert_memory_equal(whole, pieces, 3 * sizeof *whole);
    free(whole), free(pieces);
}

static void so_they_do_after_a_checkpoint_without_a_schedule(void **state) {
    (void)state;
    train_to("old", 8, false);
    replace_in("old/checkpoint-8.safetensors", "schedule", "unheeded");
    assert_next_share("old", 20, 2.0 / 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(added_steps_warm_up_and_resume_with_the_same_bits),
        cmocka_unit_test(so_they_do_after_a_checkpoint_without_a_schedule),
    };
    return cmocka_run_group_tests(tests, enter_with_model, leave_scratch);
}
