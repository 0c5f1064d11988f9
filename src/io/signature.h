/* Identifies a file format by its magic number, so that an error message can name it. */
#ifndef PACE_IO_SIGNATURE_H
#define PACE_IO_SIGNATURE_H

#include "base/error.h"

/* "a Parquet file", "a Git LFS pointer", "JSON" and the like; NULL if the bytes show nothing. */
const char *pace_signature_name(const void *bytes, int64_t size);

#endif
