/* The one call of the CUDA driver that the preload makes, for memory that a test marks. */
#include <stdint.h>

enum { MEMORY_TYPE = 2, TYPE_DEVICE = 2, INVALID_VALUE = 1 };

uint64_t stand_in_device_address;

int cuPointerGetAttribute(void *value, int attribute, uint64_t address) {
    if (attribute != MEMORY_TYPE || address != stand_in_device_address)
        return INVALID_VALUE;
    *(unsigned *)value = TYPE_DEVICE;
    return 0;
}
