/* A model folder's tokenizer files, brought into the one form that is read: tokenizer.json's. */
#ifndef PACE_IO_TOKENIZER_FOLDER_H
#define PACE_IO_TOKENIZER_FOLDER_H

#include "base/file.h"
#include "io/tokenizer/settings.h"

/* `source` becomes the main file, for messages. The caller releases `*out`, even after a failure.
 */
pace_status pace_tokenizer_describe(json_t **out, pace_path *source, const char *folder,
                                    pace_error *error);

#endif
