/* Takes known files out of a download. */
#include "data/public/registry.h"

#include "base/cleanup.h"
#include "base/output.h"
#include "io/digest.h"

#include <errno.h>
#include <string.h>

#include <archive.h>
#include <archive_entry.h>

enum { BLOCK_BYTES = 64 << 10 };

/* Reads no further than the known size, however much the entry would give. */
static pace_status take_file(bool *is_right, struct archive *reader, const pace_dataset_file *file,
                             const char *folder, pace_error *error) {
    PACE_CLEANUP(pace_writer_discard) pace_writer writer = {0};
    if (folder && !pace_folder_holds(folder, file->name)) {
        pace_path path;
        PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, file->name));
        PACE_TRY(pace_output_open(&writer, (pace_output_file){path.text, {"a data set"}}, error));
    }
    char block[BLOCK_BYTES], hash[PACE_DIGEST_TEXT] = "";
    pace_digest digest = {0};
    la_ssize_t count = 0;
    for (int64_t left = file->size;
         (count = archive_read_data(reader, block, sizeof block)) > 0 && count <= left;
         left -= count) {
        pace_digest_add(&digest, block, count);
        if (writer.stream)
            pace_writer_write(&writer, block, (size_t)count);
    }
    PACE_TRY(pace_digest_end(&digest, hash, error));
    *is_right = count == 0 && strcmp(hash, file->sha256) == 0;
    return *is_right && writer.stream ? pace_writer_commit(&writer, error) : PACE_OK;
}

static pace_status take_files(bool *is_right, struct archive *reader, const pace_dataset_part *part,
                              const char *folder, pace_error *error) {
    bool found[PACE_MAX_PART_FILES] = {false};
    struct archive_entry *entry = NULL;
    for (int result = 0; (result = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
                         result == ARCHIVE_WARN;) {
        const char *path = archive_entry_pathname(entry);
        for (int i = 0; part->files[i].name; i++) {
            const bool is_named = part->packing == PACE_PACKING_GZIP ||
                                  (path && !strcmp(pace_path_name(path), part->files[i].name));
            if (is_named && !found[i])
                PACE_TRY(take_file(&found[i], reader, &part->files[i], folder, error));
        }
    }
    *is_right = true;
    for (int i = 0; part->files[i].name; i++)
        *is_right = *is_right && found[i];
    return PACE_OK;
}

pace_status pace_unpack(bool *is_right, const char *archive, const pace_dataset_part *part,
                        const char *folder, pace_error *error) {
    *is_right = false;
    struct archive *reader = archive_read_new();
    if (!reader)
        return PACE_OUT_OF_MEMORY(error);
    if (part->packing == PACE_PACKING_ZIP) {
        archive_read_support_format_zip(reader);
    } else {
        archive_read_support_filter_gzip(reader);
        archive_read_support_format_raw(reader);
    }
    pace_status status = PACE_OK;
    if (archive_read_open_filename(reader, archive, BLOCK_BYTES) == ARCHIVE_OK)
        status = take_files(is_right, reader, part, folder, error);
    if (status == PACE_OK && archive_errno(reader) == ENOMEM)
        status = PACE_OUT_OF_MEMORY(error);
    archive_read_free(reader);
    return status;
}
