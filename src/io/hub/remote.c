/* Asks the hub about a file, and makes sense of its refusals. No message quotes a server, which
 * could echo the token. */
#include "base/monitor.h"
#include "io/hub/state.h"
#include "io/weight_files.h"

#include <math.h>
#include <poll.h>

enum { LONGEST_PAUSE = 60 /* seconds */, NAP_MILLISECONDS = 50 };

static const pace_progress waiting = {
    .stage = "waiting for the model", .unit = "files", .loss = NAN};

pace_status pace_hub_wait(const pace_hub *hub, double seconds, pace_error *error) {
    for (const double end = pace_clock() + seconds; pace_clock() < end;) {
        PACE_TRY(pace_report_progress(hub->monitor, waiting, error));
        poll(NULL, 0, NAP_MILLISECONDS);
    }
    return PACE_OK;
}

pace_status pace_remote_url(pace_path *url, const pace_hub *hub, const char *revision,
                            const char *file, pace_error *error) {
    char escaped[3 * sizeof hub->revision] = "", *end = escaped;
    for (; *revision; revision++)
        end += snprintf(end, 4, strchr("/+", *revision) ? "%%%02X" : "%c", *revision);
    return pace_path_format(url, error, "%s/%s/resolve/%s/%s", hub->endpoint, hub->repository,
                            escaped, file);
}

static bool has_code(const pace_reply *reply, const char *code) {
    return strcmp(reply->error_code, code) == 0;
}

static pace_status refuse(const pace_hub *hub, const char *file, const pace_reply *reply,
                          const char *why, pace_error *error) {
    const char *access = hub->token[0] ? "check that your token is valid and may read it"
                                       : "set HF_TOKEN to a token that may read it";
    if (has_code(reply, "GatedRepo"))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is gated: accept its terms at %s/%s, and %s",
                         hub->repository, hub->shown_endpoint, hub->repository, access);
    if (has_code(reply, "RevisionNotFound"))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no branch, tag or commit \"%s\"",
                         hub->repository, hub->revision);
    /* To a stranger, the hub answers alike for a private model and for none. */
    if (has_code(reply, "RepoNotFound") || reply->status == 401 || reply->status == 403)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "\"%s\" is no folder here, and no model that %s offers (%s); check the "
                         "spelling, or if it is private, %s",
                         hub->name, hub->shown_endpoint, why, access);
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot get %s of %s from %s: %s", file, hub->name,
                     hub->shown_endpoint, why);
}

pace_status pace_remote_retry(const pace_hub *hub, const char *file, const pace_reply *reply,
                              int failures, pace_error *error) {
    char code[32];
    snprintf(code, sizeof code, "HTTP %ld", reply->status);
    const char *why = reply->status ? code : reply->fault;
    const bool may_pass =
        reply->status == 0 ? !reply->is_lasting
                           : reply->status == 408 || reply->status == 429 || reply->status >= 500;
    if (!may_pass || failures >= hub->tries)
        return refuse(hub, file, reply, why, error);
    const double pause = reply->retry_after >= 0 ? fmin((double)reply->retry_after, LONGEST_PAUSE)
                                                 : ldexp(0.25, failures - 1);
    pace_note(hub->monitor, "%s: %s; trying again", file, why);
    return pace_hub_wait(hub, pause, error);
}

/* An etag names a blob. It may hold no dot, so that it cannot name a partial one. */
static bool take_etag(pace_remote_file *found, const char *etag) {
    etag += strncmp(etag, "W/", 2) == 0 ? 2 : 0;
    etag += *etag == '"';
    snprintf(found->etag, sizeof found->etag, "%.*s", (int)strcspn(etag, "\""), etag);
    return pace_path_is_plain(found->etag) && !strpbrk(found->etag, "./");
}

static pace_status describe(pace_remote_file *found, const pace_hub *hub, const pace_reply *reply,
                            pace_error *error) {
    const bool has_etag =
        take_etag(found, reply->linked_etag[0] ? reply->linked_etag : reply->etag);
    if (!has_etag || !pace_is_hash(reply->commit, PACE_COMMIT_DIGITS))
        return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                         "%s gives no usable %s for %s of %s; check HF_ENDPOINT and any proxy",
                         hub->shown_endpoint, has_etag ? "commit" : "ETag", found->name, hub->name);
    memcpy(found->commit, reply->commit, sizeof found->commit);
    found->size = reply->linked_size >= 0 ? reply->linked_size : reply->length;
    found->exists = true;
    return PACE_OK;
}

typedef struct lookup {
    const pace_monitor *monitor;
    pace_error *error;
    pace_status status;
} lookup;

static bool keep_waiting(void *context) {
    lookup *asking = context;
    if (asking->status == PACE_OK)
        asking->status = pace_report_progress(asking->monitor, waiting, asking->error);
    return asking->status == PACE_OK;
}

pace_status pace_remote_look_up(pace_remote_file *found, const pace_hub *hub, const char *revision,
                                const char *file, pace_error *error) {
    *found = (pace_remote_file){.name = file};
    pace_path url;
    PACE_TRY(pace_remote_url(&url, hub, revision, file, error));
    lookup asking = {hub->monitor, error, PACE_OK};
    const pace_http_request request = {.url = url.text,
                                       .token = hub->token,
                                       .patience = hub->lookup_patience,
                                       .tick = keep_waiting,
                                       .context = &asking};
    for (int failures = 1;; failures++) {
        pace_reply reply;
        pace_http_send(hub->http, &request, &reply);
        PACE_TRY(asking.status);
        if (reply.status == 200 || (reply.status / 100 == 3 && reply.linked_size >= 0))
            return describe(found, hub, &reply, error);
        found->is_surely_absent = has_code(&reply, "EntryNotFound");
        if (found->is_surely_absent || (reply.status == 404 && !reply.error_code[0]))
            return PACE_OK;
        PACE_TRY(pace_remote_retry(hub, file, &reply, failures, error));
    }
}
