/* The files that a workload reads, in the forms that `train` takes. Both engines read the same. */
#ifndef PACE_SUITE_INPUTS_H
#define PACE_SUITE_INPUTS_H

#include "base/file.h"
#include "io/digest.h"
#include "suite/workloads.h"

/* Inside the folder of a set of texts or images. */
#define PACE_TRAIN_TEXTS "train.tsv"
#define PACE_VAL_TEXTS "dev.tsv"
#define PACE_TRAIN_STEM "train"
#define PACE_VAL_STEM "t10k"
#define PACE_IMAGES_ENDING "-images-idx3-ubyte"
#define PACE_LABELS_ENDING "-labels-idx1-ubyte"

enum { PACE_SPECIAL_TOKENS = 5 }; /* in a generated vocabulary; no text spells them out */

typedef struct pace_inputs {
    pace_path scratch; /* a temporary folder, which holds all that was generated */
    pace_path data, val;
    pace_path model; /* a folder, or an architecture to train from scratch */
    char sha256[PACE_DIGEST_TEXT];
} pace_inputs;

/* Generates or fetches them. Discard them also after a failure. */
pace_status pace_inputs_prepare(pace_inputs *inputs, const pace_benchmark *benchmark,
                                const pace_monitor *monitor, pace_error *error);

/* Removes the temporary folder. It may be called again. */
void pace_inputs_discard(pace_inputs *inputs);

/* Each writes into `folder`, with the same bytes on every machine. */
pace_status pace_generate_samples(const char *folder, const pace_benchmark *benchmark,
                                  pace_error *error);
pace_status pace_generate_bert(const char *folder, const pace_benchmark *benchmark,
                               pace_error *error);
pace_status pace_generate_resnet(const char *folder, const pace_benchmark *benchmark,
                                 pace_error *error);

/* Tokens in a generated BERT's vocabulary: BERT-base's number at its depth. */
static inline int64_t pace_generated_vocabulary(const pace_benchmark *benchmark) {
    return benchmark->depth == 12 ? 30522 : 200;
}

/* Opens `folder`/`name`. */
pace_status pace_writer_open_in(pace_writer *file, const char *folder, const char *name,
                                pace_error *error);

#endif
