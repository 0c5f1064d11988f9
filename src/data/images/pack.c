#include "data/images/pack.h"

#include "base/file.h"
#include "io/table/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20 };

/* /tmp is often memory itself. */
static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

static pace_status cannot_spill(const pace_pack *pack, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                     "cannot unpack %s into %s: %s; gunzip it, or set TMPDIR", pack->path,
                     temporary_folder(), strerror(errno));
}

/* Appends `count` bytes of the memory to a file that has no name, so that none is left behind. */
static pace_status spill(pace_pack *pack, int64_t count, pace_error *error) {
    if (pack->descriptor < 0) {
        pace_path path;
        PACE_TRY(pace_path_format(&path, error, "%s/paceline-XXXXXX", temporary_folder()));
        pack->descriptor = mkostemp(path.text, O_CLOEXEC);
        if (pack->descriptor < 0 || unlink(path.text) != 0)
            return cannot_spill(pack, error);
    }
    for (int64_t done = 0; done < count;) {
        const ssize_t more = write(pack->descriptor, pack->memory + done, (size_t)(count - done));
        if (more < 0 && errno != EINTR)
            return cannot_spill(pack, error);
        done += pace_max(more, 0);
    }
    return PACE_OK;
}

static pace_status unpack(pace_pack *pack, pace_source *source, int64_t most_memory,
                          pace_error *error) {
    int64_t capacity = 0, held = 0;
    for (int64_t count = PIECE_BYTES; count == PIECE_BYTES;) {
        PACE_TRY(pace_reserve(&pack->memory, &capacity, held + PIECE_BYTES, 1, pack->path, error));
        PACE_TRY(pace_source_read(source, pack->memory + held, PIECE_BYTES, &count, error));
        held += count;
        pack->size += count;
        if (pack->size > most_memory) {
            PACE_TRY(spill(pack, held, error));
            held = 0;
        }
    }
    if (pack->descriptor >= 0) {
        free(pack->memory);
        pack->memory = NULL;
    }
    return PACE_OK;
}

pace_status pace_pack_open(pace_pack **out, const char *path, int64_t most_memory,
                           const pace_monitor *monitor, pace_error *error) {
    pace_pack *pack = *out = pace_allocate(1, sizeof *pack, path, error);
    if (!pack)
        return PACE_ERROR_MEMORY;
    pack->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat found;
    char magic[2] = {0};
    if (pack->descriptor < 0 || fstat(pack->descriptor, &found) != 0 ||
        pread(pack->descriptor, magic, sizeof magic, 0) < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    pack->path = strdup(path);
    if (!pack->path)
        return PACE_OUT_OF_MEMORY(error);
    if (memcmp(magic, "\x1F\x8B", sizeof magic) != 0) {
        pack->size = found.st_size;
        return PACE_OK;
    }
    close(pack->descriptor);
    pack->descriptor = -1;
    PACE_AUTO(pace_source) source = NULL;
    PACE_TRY(pace_source_open(&source, path, path, monitor, error));
    return unpack(pack, source, most_memory, error);
}

void pace_pack_free(pace_pack *pack) {
    if (!pack)
        return;
    if (pack->descriptor >= 0)
        close(pack->descriptor);
    free(pack->memory);
    free(pack->path);
    free(pack);
}

pace_status pace_pack_read(const pace_pack *pack, int64_t offset, void *bytes, int64_t count,
                           pace_error *error) {
    if (pack->memory) {
        memcpy(bytes, pack->memory + offset, (size_t)count);
        return PACE_OK;
    }
    if (pace_descriptor_read(pack->descriptor, bytes, count, offset))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot read %s: %s", pack->path,
                     errno == ENODATA ? "it has shrunk since it was opened" : strerror(errno));
}

pace_status pace_pack_picture(const pace_pack *pack, int64_t place, pace_canvas *canvas,
                              pace_picture *picture, pace_error *error) {
    const pace_image_shape shape = pack->shape;
    const int64_t size = pace_shape_bytes(shape), offset = pack->start + place * pack->stride;
    PACE_TRY(pace_reserve(&canvas->bytes, &canvas->capacity, 2 * size, 1, "an image", error));
    *picture = pace_picture_at(canvas->bytes, shape);
    if (pack->order == PACE_BY_ROWS)
        return pace_pack_read(pack, offset, picture->pixels, size, error);
    uint8_t *stored = canvas->bytes + size;
    PACE_TRY(pace_pack_read(pack, offset, stored, size, error));
    const pace_pixel_order planes = {stored, shape.width, 1, shape.height * shape.width};
    const pace_pixel_order columns = {stored, shape.channels, shape.height * shape.channels, 1};
    pace_picture_gather(*picture, pack->order == PACE_BY_PLANES ? planes : columns);
    return PACE_OK;
}
