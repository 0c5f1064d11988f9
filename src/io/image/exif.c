#include "io/image/format.h"

#include <string.h>

enum { HEADER_BYTES = 8, ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112, TYPE_LONG = 4 };

static int64_t number_at(const uint8_t *bytes, int width, bool big_endian) {
    int64_t number = 0;
    for (int i = 0; i < width; i++)
        number = number << 8 | bytes[big_endian ? i : width - 1 - i];
    return number;
}

int pace_exif_orientation(const uint8_t *bytes, int64_t size) {
    if (size < HEADER_BYTES || (memcmp(bytes, "II*\0", 4) != 0 && memcmp(bytes, "MM\0*", 4) != 0))
        return 1;
    const bool big_endian = bytes[0] == 'M';
    const int64_t directory = number_at(bytes + 4, 4, big_endian);
    if (directory + 2 > size)
        return 1;
    const int64_t count =
        pace_min(number_at(bytes + directory, 2, big_endian), (size - directory - 2) / ENTRY_BYTES);
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *entry = bytes + directory + 2 + i * ENTRY_BYTES;
        if (number_at(entry, 2, big_endian) != ORIENTATION_TAG)
            continue;
        const int width = number_at(entry + 2, 2, big_endian) == TYPE_LONG ? 4 : 2;
        const int64_t value = number_at(entry + 8, width, big_endian);
        return value >= 1 && value <= 8 ? (int)value : 1;
    }
    return 1;
}
