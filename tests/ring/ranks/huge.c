/* One call of more than 2^31 elements on two ranks: 4 GiB of bf16 each, in place. */
#include "expect.h"

#include <paceline/ring.h>

enum { PERIOD = 127 };

static uint16_t bf16_of(size_t whole) {
    const union {
        float value;
        uint32_t bits;
    } forms = {(float)whole};
    return (uint16_t)(forms.bits >> 16);
}

int main(void) {
    const size_t count = ((size_t)1 << 31) + 12345;
    pace_ring *ring = NULL;
    pace_error error;
    expect_ok(pace_ring_open(&ring, NULL, &error));
    uint16_t *values = allocate(count * sizeof *values), own[PERIOD], sums[PERIOD];
    for (size_t i = 0; i < PERIOD; i++) {
        own[i] = bf16_of(i + (size_t)pace_ring_rank(ring));
        sums[i] = bf16_of(2 * i + 1);
    }
    for (size_t i = 0; i < count; i += PERIOD)
        memcpy(values + i, own, (count - i < PERIOD ? count - i : PERIOD) * sizeof *own);
    expect_ok(
        pace_ring_allreduce(ring, values, values, count, PACE_RING_BF16, PACE_RING_SUM, &error));
    for (size_t i = 0; i < count; i += PERIOD)
        expect(memcmp(values + i, sums, (count - i < PERIOD ? count - i : PERIOD) * sizeof *own) ==
                   0,
               "wrong sums from element %zu", i);
    printf("%zu sums were right\n", count);
    free(values);
    pace_ring_close(ring);
    return 0;
}
