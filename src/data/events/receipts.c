#include "data/events/receipts.h"

static void index_receipt(pace_receipts *receipts, int64_t number) {
    const int64_t place = number % PACE_MAX_RECEIPTS;
    int64_t *head = &receipts->heads[receipts->ring[place].id % PACE_MAX_RECEIPTS];
    receipts->earlier[place] = *head;
    *head = 1 + number;
}

pace_status pace_receipts_prepare(pace_receipts *receipts, pace_error *error) {
    const pace_backing room = {.what = "the events' ids"};
    if (receipts->heads)
        return PACE_OK;
    PACE_TRY(PACE_STORE_RESERVE(receipts->ring, PACE_MAX_RECEIPTS, room, error));
    PACE_TRY(PACE_STORE_RESERVE(receipts->earlier, PACE_MAX_RECEIPTS, room, error));
    PACE_TRY(PACE_STORE_RESERVE(receipts->heads, PACE_MAX_RECEIPTS, room, error));
    for (int64_t i = receipts->total - pace_receipts_count(receipts); i < receipts->total; i++)
        index_receipt(receipts, i);
    return PACE_OK;
}

const pace_receipt *pace_receipts_find(const pace_receipts *receipts, uint64_t id) {
    const int64_t forgotten = receipts->total - pace_receipts_count(receipts);
    for (int64_t link = receipts->heads[id % PACE_MAX_RECEIPTS]; link > forgotten;) {
        const int64_t place = (link - 1) % PACE_MAX_RECEIPTS;
        if (receipts->ring[place].id == id)
            return &receipts->ring[place];
        link = receipts->earlier[place];
    }
    return NULL;
}

void pace_receipts_add(pace_receipts *receipts, pace_receipt receipt) {
    receipts->ring[receipts->total % PACE_MAX_RECEIPTS] = receipt;
    index_receipt(receipts, receipts->total++);
}

void pace_receipts_free(pace_receipts *receipts) {
    pace_store_free(receipts->ring);
    pace_store_free(receipts->heads);
    pace_store_free(receipts->earlier);
    *receipts = (pace_receipts){0};
}
