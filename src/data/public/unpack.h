/* Taking known files out of a download. */
#ifndef PACE_DATA_PUBLIC_UNPACK_H
#define PACE_DATA_PUBLIC_UNPACK_H

#include "data/public/registry.h"

/* Writes those of a part's files that `folder` lacks, or with a NULL `folder` only checks them.
 * No name, link or mode of the archive's reaches the disk, and no file that is not the known one.
 * A damaged archive is no failure, and leaves `*is_right` false. */
pace_status pace_unpack(bool *is_right, const char *archive, const pace_dataset_part *part,
                        const char *folder, pace_error *error);

#endif
