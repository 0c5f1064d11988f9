/* probe_work FILE BATCH STEPS: the floating-point operations an event that the default network's
 * matrix products take. Attention's own sums, the gates and Adam are not counted. */
#include "models/tgn/state.h"
#include "models/tgn/step.h"

#include <stdio.h>
#include <stdlib.h>

static double operations;

/* The products are only counted, since the shapes do not depend on the values. */
static void count_product(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags) {
    (void)b;
    operations += 2.0 * (double)(c.rows * c.columns) *
                  (double)(flags & PACE_TRANSPOSE_A ? a.rows : a.columns);
}

static void count_gradient(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags,
                           const pace_adam_block *target) {
    (void)target;
    count_product(c, a, b, flags);
}

int main(int count, char **arguments) {
    pace_error error = {"usage: probe_work FILE BATCH STEPS"};
    pace_tgn_settings settings;
    static pace_tgn_state state;
    static pace_trainer trainer;
    const pace_model_setup setup = {.batch = count == 4 ? atoll(arguments[2]) : 0,
                                    .device = {pace_isa_best(), 1}};
    const pace_log_request request = {.events.path = arguments[1], .settings = &settings};
    if (count != 4 || pace_tgn_settle(&settings, NULL, &setup, &(pace_tgn_options){0}, &error) ||
        pace_state_load_log(&state, &request, &error) ||
        pace_trainer_open(&trainer, &state.graph, &settings, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    trainer.network.ops.multiply = count_product;
    trainer.network.ops.multiply_for = count_gradient;
    pace_losses losses = {0};
    const pace_events *events = state.events;
    pace_tgn_run(&trainer,
                 &(pace_tgn_pass){.purpose = PACE_TRAIN_STEP,
                                  .batches = atoll(arguments[3]),
                                  .negatives = {events->destinations, events->destination_count},
                                  .losses = &losses});
    printf("{\"operations\": %g}\n", operations / (double)losses.samples);
    pace_trainer_free(&trainer);
    pace_state_free(&state);
    return 0;
}
