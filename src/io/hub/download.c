/* Brings one file's bytes to the disk, resuming after a break, and checks them. */
#include "base/memory.h"
#include "base/monitor.h"
#include "io/digest.h"
#include "io/hub/state.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHA256_DIGITS = 64, SHA1_DIGITS = 40, BLOCK_BYTES = 64 << 10, NOTED_BYTES = 1 << 20 };

typedef struct download {
    const pace_hub *hub;
    const pace_remote_file *file;
    const char *path;
    int descriptor;
    int64_t done;      /* bytes on the disk */
    bool is_receiving; /* the present answer's body has begun */
    pace_status status;
    pace_error *error;
} download;

static pace_status check_disk(const download *job, bool worked) {
    return worked ? PACE_OK
                  : PACE_FAIL(job->error, PACE_ERROR_SYSTEM, "cannot write %s: %s", job->path,
                              strerror(errno));
}

static pace_status start_over(download *job) {
    job->done = 0;
    return check_disk(job, ftruncate(job->descriptor, 0) == 0);
}

static pace_status reject(download *job, const char *why) {
    PACE_TRY(start_over(job));
    return PACE_FAIL(job->error, PACE_ERROR_SYSTEM, "%s of %s came damaged from %s: %s; try again",
                     job->file->name, job->hub->name, job->hub->shown_endpoint, why);
}

static pace_status report(const download *job, const char *stage, int64_t done) {
    const pace_progress progress = {.stage = stage,
                                    .unit = "bytes",
                                    .done = done,
                                    .total = pace_max(job->file->size, 0),
                                    .loss = NAN};
    return pace_report_progress(job->hub->monitor, progress, job->error);
}

static pace_status append(download *job, const pace_reply *reply, const char *bytes, int64_t size) {
    if (!job->is_receiving && reply->status != 206) /* a server may ignore the range */
        PACE_TRY(start_over(job));
    else if (!job->is_receiving && reply->range_start != job->done)
        return reject(job, "another part was sent than was asked for");
    job->is_receiving = true;
    if (job->file->size >= 0 && size > job->file->size - job->done)
        return reject(job, "it is longer than announced");
    for (const char *end = bytes + size; bytes < end;) {
        const ssize_t count = pwrite(job->descriptor, bytes, (size_t)(end - bytes), job->done);
        PACE_TRY(check_disk(job, count >= 0 || errno == EINTR));
        bytes += pace_max(count, 0);
        job->done += pace_max(count, 0);
    }
    return PACE_OK;
}

static bool on_tick(void *context) {
    download *job = context;
    if (job->status == PACE_OK)
        job->status = report(job, "downloading", job->done);
    return job->status == PACE_OK;
}

static bool on_bytes(void *context, const pace_reply *reply, const char *bytes, int64_t size) {
    download *job = context;
    if (job->status == PACE_OK)
        job->status = append(job, reply, bytes, size);
    return on_tick(job);
}

/* Each try starts at the hub, since the signed address that it redirects to expires. */
static pace_status receive(download *job) {
    const pace_hub *hub = job->hub;
    const int64_t size = job->file->size;
    pace_path url;
    PACE_TRY(pace_remote_url(&url, hub, hub->commit, job->file->name, job->error));
    int64_t furthest = job->done;
    for (int failures = 1; job->done != size; failures++) {
        const pace_http_request request = {.url = url.text,
                                           .token = hub->token,
                                           .patience = hub->download_patience,
                                           .from = job->done,
                                           .take = on_bytes,
                                           .tick = on_tick,
                                           .context = job};
        pace_reply reply;
        job->is_receiving = false;
        pace_http_send(hub->http, &request, &reply);
        PACE_TRY(job->status);
        if (job->done == size || (size < 0 && reply.status == 200))
            break;
        if (reply.status / 100 == 2)
            reply = (pace_reply){.fault = "it is shorter than announced", .retry_after = -1};
        if (size < 0) /* without a size, nothing shows that the pieces add up */
            PACE_TRY(start_over(job));
        if (job->done > furthest) /* only tries that gain nothing are counted */
            failures = 1;
        furthest = pace_max(furthest, job->done);
        PACE_TRY(pace_remote_retry(hub, job->file->name, &reply, failures, job->error));
    }
    return PACE_OK;
}

/* The etag of a large file is its SHA-256, and of a small one its name in Git. */
static pace_status hash_file(const download *job, pace_digest *digest, bool as_git, char *text) {
    char block[BLOCK_BYTES];
    PACE_TRY(pace_digest_begin(digest, as_git ? "SHA1" : "SHA256", job->error));
    if (as_git) {
        const int length = snprintf(block, sizeof block, "blob %lld", (long long)job->done);
        PACE_TRY(pace_digest_add(digest, block, length + 1, job->error));
    }
    for (int64_t at = 0; at < job->done;) {
        const ssize_t count = pread(job->descriptor, block, sizeof block, at);
        if (count <= 0)
            return PACE_FAIL(job->error, PACE_ERROR_SYSTEM, "cannot read %s back", job->path);
        PACE_TRY(pace_digest_add(digest, block, count, job->error));
        at += count;
        PACE_TRY(report(job, "checking", at));
    }
    return pace_digest_end(digest, text, job->error);
}

static pace_status check_hash(const download *job, bool *matches) {
    const char *etag = job->file->etag;
    const bool as_git = pace_is_hash(etag, SHA1_DIGITS);
    *matches = true;
    if (!as_git && !pace_is_hash(etag, SHA256_DIGITS))
        return PACE_OK;
    pace_digest digest = {0};
    char text[PACE_DIGEST_TEXT] = "";
    const pace_status status = hash_file(job, &digest, as_git, text);
    pace_digest_free(&digest);
    *matches = strcmp(text, etag) == 0;
    return status;
}

static pace_status complete(download *job) {
    const pace_remote_file *file = job->file;
    struct stat info;
    PACE_TRY(check_disk(job, fstat(job->descriptor, &info) == 0));
    job->done = info.st_size;
    if (job->done > file->size)
        PACE_TRY(start_over(job));
    const bool is_resumed = job->done > 0;
    if (file->size >= NOTED_BYTES)
        pace_note(job->hub->monitor, "%s %s of %s (%s)", is_resumed ? "resuming" : "downloading",
                  file->name, job->hub->name, pace_bytes_label((double)file->size).text);
    bool matches = false;
    PACE_TRY(receive(job));
    PACE_TRY(check_hash(job, &matches));
    if (!matches && is_resumed) { /* the fault may lie in what an earlier run left */
        PACE_TRY(start_over(job));
        PACE_TRY(receive(job));
        PACE_TRY(check_hash(job, &matches));
    }
    return matches ? check_disk(job, fsync(job->descriptor) == 0)
                   : reject(job, "its hash is not the announced one");
}

pace_status pace_remote_download(const pace_hub *hub, const pace_remote_file *file,
                                 const char *partial, pace_error *error) {
    download job = {.hub = hub, .file = file, .path = partial, .error = error};
    job.descriptor = open(partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    PACE_TRY(check_disk(&job, job.descriptor >= 0));
    const pace_status status = complete(&job);
    close(job.descriptor);
    if (status != PACE_OK && job.done == 0)
        unlink(partial);
    return status;
}
