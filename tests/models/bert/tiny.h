/* A small model with a tokenizer, and a task that it can learn in a moment. */
#ifndef PACE_TESTS_BERT_TINY_H
#define PACE_TESTS_BERT_TINY_H

#include "support/notes.h"
#include "support/training.h"

#define BERT_TESTS SOURCE_DIR "/tests/models/bert"

/* A cmocka fixture: a scratch folder with the model in base/, and rows.csv. */
int enter_with_model(void **state);

/* Copies the files of one folder to another. */
void copy_folder(const char *from, const char *to);

/* Replaces each `old` in a file, which may be binary. Fails if there is none. */
void replace_in(const char *path, const char *old, const char *replacement);

/* On rows.csv, from base/ unless `bert` names a model. Sizes are filled in, and `out` may be NULL.
 */
pace_status fine_tune(pace_run **out, pace_train_options options, pace_bert_options bert,
                      pace_error *error);

#endif
