/* Workers claim the plan's images one by one, and each goes into the slot of its position in a
 * ring. The consumer takes them in that order, so nothing depends on who decoded what. */
#include "data/images/framer.h"

#include "base/monitor.h"
#include "base/places.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCHES_AHEAD = 2,
    LEAST_SLOTS = 16,
    MOST_SIZE = 1 << 14,

    /* Too many are damaged: over 2 and 1 in 20 of the set, or 20 and over 1 in 10 of those read. */
    FEW_DAMAGED = 2,
    SET_PER_DAMAGED = 20,
    EARLY_DAMAGED = 20,
    READ_PER_DAMAGED = 10,
};

typedef struct slot {
    int64_t image;
    bool filled;
    pace_status status;
    pace_error error;
} slot;

typedef struct worker {
    pace_feed *feed;
    pthread_t thread;
    pace_framer framer;
} worker;

struct pace_feed {
    pace_feed_setup setup;
    int64_t image_bytes, slot_count;
    pace_arena arena;
    slot *slots;
    uint8_t *slot_pixels; /* [slot_count][image_bytes] */
    worker *workers;
    int64_t started;

    /* Under the lock. Positions in the plan: taken <= finished <= claimed. */
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_images;
    pace_feed_plan plan;
    int64_t taken, finished, claimed;
    int64_t awaited;
    bool closing;

    /* The consumer's own. */
    uint8_t *pixels;
    int64_t *images;
    int32_t *labels;
    bool *damaged;
    int64_t read_count, found_damaged, known_damaged;
};

static slot *slot_at(const pace_feed *feed, int64_t position) {
    return &feed->slots[position % feed->slot_count];
}

static uint8_t *pixels_at(const pace_feed *feed, int64_t position) {
    return feed->slot_pixels + position % feed->slot_count * feed->image_bytes;
}

/* Begins and ends with the lock held. */
static void fill_next_slot(pace_feed *feed, pace_framer *framer) {
    const pace_feed_plan plan = feed->plan;
    const int64_t position = feed->claimed++;
    slot *mine = slot_at(feed, position);
    mine->image = plan.images[position];
    pthread_mutex_unlock(&feed->lock);
    mine->status = pace_frame(framer, mine->image, plan.augmentation, plan.key,
                              pixels_at(feed, position), &mine->error);
    pthread_mutex_lock(&feed->lock);
    mine->filled = true;
    while (slot_at(feed, feed->finished)->filled)
        slot_at(feed, feed->finished++)->filled = false;
    if (feed->finished >= feed->awaited)
        pthread_cond_signal(&feed->has_images);
}

static void *work(void *argument) {
    worker *self = argument;
    pace_feed *feed = self->feed;
    pthread_mutex_lock(&feed->lock);
    while (!feed->closing)
        if (feed->claimed < pace_min(feed->plan.count, feed->taken + feed->slot_count))
            fill_next_slot(feed, &self->framer);
        else
            pthread_cond_wait(&feed->has_room, &feed->lock);
    pthread_mutex_unlock(&feed->lock);
    return NULL;
}

/* With the lock held. */
static void wait_until(pace_feed *feed, int64_t position) {
    feed->awaited = position;
    while (feed->finished < position)
        pthread_cond_wait(&feed->has_images, &feed->lock);
}

/* Images that need neither decoding nor resizing take less time than waking a second thread. */
static int64_t count_workers(const pace_feed_setup *setup) {
    const pace_images *images = setup->images;
    const bool quick = strcmp(images->format, "folders") != 0 &&
                       images->height == setup->framing.size && images->width == images->height &&
                       setup->framing.crop_share == 1;
    return quick ? 1 : pace_max(setup->threads, 1);
}

static void lay_out(pace_feed *feed) {
    pace_arena *arena = &feed->arena;
    const int64_t batch = feed->setup.batch;
    feed->workers = pace_arena_take(arena, count_workers(&feed->setup), sizeof *feed->workers);
    feed->slots = pace_arena_take(arena, feed->slot_count, sizeof *feed->slots);
    feed->slot_pixels = pace_arena_take(arena, feed->slot_count, (size_t)feed->image_bytes);
    feed->pixels = pace_arena_take(arena, batch, (size_t)feed->image_bytes);
    feed->images = pace_arena_take(arena, batch, sizeof *feed->images);
    feed->labels = pace_arena_take(arena, batch, sizeof *feed->labels);
    feed->damaged = pace_arena_take(arena, feed->setup.images->store->count, sizeof(bool));
}

/* A thread inherits the mask, and so leaves every signal to the program's own threads. */
static pace_status start_workers(pace_feed *feed, pace_error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    cpu_set_t processors;
    const bool tied = pace_find_all_places(&processors);
    int failure = 0;
    while (!failure && feed->started < count_workers(&feed->setup)) {
        worker *next = &feed->workers[feed->started];
        next->feed = feed;
        next->framer.framing = feed->setup.framing;
        next->framer.fetcher.images = feed->setup.images;
        failure = pthread_create(&next->thread, NULL, work, next);
        if (!failure && tied)
            pthread_setaffinity_np(next->thread, sizeof processors, &processors);
        feed->started += !failure;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot start a thread to read images: %s",
                         strerror(failure));
    return PACE_OK;
}

static pace_status check_setup(const pace_feed_setup *setup, pace_error *error) {
    const pace_framing framing = setup->framing;
    if (framing.size < 1 || framing.size > MOST_SIZE)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "the image size must be from 1 to %s, not %s",
                         pace_grouped(MOST_SIZE).text, pace_grouped(framing.size).text);
    if (!(framing.crop_share >= 0.01 && framing.crop_share <= 1))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "the share of an image that is cut out must be from 0.01 to 1, not %g",
                         framing.crop_share);
    if ((framing.channels != 1 && framing.channels != 3) || setup->batch < 1)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "a batch needs an image or more, and images need 1 or 3 channels");
    return PACE_OK;
}

pace_status pace_feed_open(pace_feed **out, const pace_feed_setup *setup, pace_error *error) {
    *out = NULL;
    PACE_TRY(check_setup(setup, error));
    pace_feed *feed = pace_allocate(1, sizeof *feed, "batches of images", error);
    if (!feed)
        return PACE_ERROR_MEMORY;
    *feed = (pace_feed){
        .setup = *setup,
        .image_bytes = setup->framing.size * setup->framing.size * setup->framing.channels,
        .slot_count = pace_max(pace_times(BATCHES_AHEAD, setup->batch), LEAST_SLOTS),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .has_images = PTHREAD_COND_INITIALIZER};
    lay_out(feed);
    pace_status status = pace_arena_commit(&feed->arena, "batches of images", error);
    if (status == PACE_OK) {
        lay_out(feed);
        status = start_workers(feed, error);
    }
    if (status == PACE_OK)
        *out = feed;
    else
        pace_feed_free(feed);
    return status;
}

void pace_feed_free(pace_feed *feed) {
    if (!feed)
        return;
    pthread_mutex_lock(&feed->lock);
    feed->closing = true;
    pthread_mutex_unlock(&feed->lock);
    pthread_cond_broadcast(&feed->has_room);
    for (int64_t i = 0; i < feed->started; i++) {
        pthread_join(feed->workers[i].thread, NULL);
        pace_framer_free(&feed->workers[i].framer);
    }
    pthread_cond_destroy(&feed->has_images);
    pthread_cond_destroy(&feed->has_room);
    pthread_mutex_destroy(&feed->lock);
    pace_arena_free(&feed->arena);
    free(feed);
}

void pace_feed_start(pace_feed *feed, pace_feed_plan plan) {
    pthread_mutex_lock(&feed->lock);
    feed->plan.count = feed->claimed;
    wait_until(feed, feed->claimed);
    feed->plan = plan;
    feed->taken = feed->finished = feed->claimed = 0;
    pthread_mutex_unlock(&feed->lock);
    pthread_cond_broadcast(&feed->has_room);
}

/* `own` is whether this feed came upon the image itself. */
static pace_status count_damaged(pace_feed *feed, int64_t image, bool own, const char *reason,
                                 pace_error *error) {
    if (feed->damaged[image])
        return PACE_OK;
    feed->damaged[image] = true;
    const int64_t known = ++feed->known_damaged, found = feed->found_damaged += own;
    pace_note(feed->setup.monitor, "skipped %s", reason);
    const pace_images *images = feed->setup.images;
    const bool of_set = known > FEW_DAMAGED && known * SET_PER_DAMAGED > images->store->count;
    const bool of_read = found >= EARLY_DAMAGED && found * READ_PER_DAMAGED > feed->read_count;
    if (!images->labels || !(of_set || of_read))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "too many images are damaged (%s of %s%s); repair or remove them. The last "
                     "is %s",
                     pace_grouped(of_set ? known : found).text,
                     pace_grouped(of_set ? images->store->count : feed->read_count).text,
                     of_set ? "" : " read so far", reason);
}

static pace_status take(pace_feed *feed, int64_t position, pace_image_batch *batch,
                        pace_error *error) {
    const slot *from = slot_at(feed, position);
    feed->read_count++;
    if (from->status == PACE_ERROR_INPUT)
        return count_damaged(feed, from->image, true, from->error.message, error);
    if (from->status != PACE_OK)
        return PACE_FAIL(error, from->status, "%s", from->error.message);
    memcpy(feed->pixels + batch->count * feed->image_bytes, pixels_at(feed, position),
           (size_t)feed->image_bytes);
    if (batch->labels)
        feed->labels[batch->count] = feed->setup.images->labels[from->image];
    feed->images[batch->count++] = from->image;
    return PACE_OK;
}

pace_status pace_feed_next(pace_feed *feed, int64_t count, pace_image_batch *batch,
                           pace_error *error) {
    const double start = pace_clock();
    *batch = (pace_image_batch){.pixels = feed->pixels,
                                .images = feed->images,
                                .labels = feed->setup.images->labels ? feed->labels : NULL};
    if (count < 0 || count > pace_min(feed->setup.batch, feed->plan.count - feed->taken))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s images are more than a batch, or than the plan has left",
                         pace_grouped(count).text);
    const int64_t end = feed->taken + count;
    pthread_mutex_lock(&feed->lock);
    wait_until(feed, end);
    pthread_mutex_unlock(&feed->lock);

    pace_status status = PACE_OK;
    for (int64_t position = feed->taken; position < end && status == PACE_OK; position++)
        status = take(feed, position, batch, error);

    pthread_mutex_lock(&feed->lock);
    feed->taken = end;
    pthread_mutex_unlock(&feed->lock);
    pthread_cond_broadcast(&feed->has_room);
    batch->waited = pace_clock() - start;
    return status;
}

const bool *pace_feed_damaged(const pace_feed *feed) {
    return feed->damaged;
}

/* The image is read once more, to learn what is wrong with it. */
pace_status pace_feed_add_damaged(pace_feed *feed, int64_t image, pace_error *error) {
    if (feed->damaged[image])
        return PACE_OK;
    pace_framer framer = {feed->setup.framing, .fetcher.images = feed->setup.images};
    pace_error reason;
    if (pace_frame(&framer, image, (pace_augmentation){0}, 0, feed->pixels, &reason) !=
        PACE_ERROR_INPUT)
        pace_error_set(&reason, "%s: it could not be read on another rank, or before resuming",
                       framer.fetcher.path.text);
    pace_framer_free(&framer);
    return count_damaged(feed, image, false, reason.message, error);
}
