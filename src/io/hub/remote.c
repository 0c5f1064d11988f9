/* Asks the hub for a file, and makes sense of its refusals. No message quotes a server, which
 * could echo the token. */
#include "io/digest.h"
#include "io/hub/state.h"
#include "io/net/download.h"
#include "io/weight_files.h"

enum { SHA256_DIGITS = 64, SHA1_DIGITS = 40 };

static pace_status make_url(pace_path *url, const pace_hub *hub, const char *revision,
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

static pace_status refuse(const void *context, const pace_reply *reply, pace_error *error) {
    const pace_hub *hub = ((const pace_remote_file *)context)->hub;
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
                         hub->name, hub->shown_endpoint, reply->fault, access);
    return PACE_OK;
}

/* The etag of a large file is its SHA-256, and of a small one its name in Git. */
static pace_status check_hash(const void *context, const char *path, bool *is_right,
                              pace_error *error) {
    const pace_remote_file *file = context;
    const char *etag = file->etag;
    const bool as_git = pace_is_hash(etag, SHA1_DIGITS);
    *is_right = true;
    if (!as_git && !pace_is_hash(etag, SHA256_DIGITS))
        return PACE_OK;
    char text[PACE_DIGEST_TEXT] = "";
    PACE_TRY(pace_digest_file(text, path, as_git, file->hub->monitor, error));
    *is_right = strcmp(text, etag) == 0;
    return PACE_OK;
}

static pace_download download_of(const pace_remote_file *file, const char *url) {
    const pace_hub *hub = file->hub;
    return (pace_download){.http = hub->http,
                           .url = url,
                           .token = hub->token,
                           .file = file->name,
                           .owner = hub->name,
                           .server = hub->shown_endpoint,
                           .size = file->size,
                           .most = INT64_MAX,
                           .timeout = hub->download_timeout,
                           .tries = hub->tries,
                           .monitor = hub->monitor,
                           .check = check_hash,
                           .refuse = refuse,
                           .context = file};
}

pace_status pace_remote_download(const pace_remote_file *file, const char *partial,
                                 pace_error *error) {
    pace_path url;
    PACE_TRY(make_url(&url, file->hub, file->hub->commit, file->name, error));
    const pace_download download = download_of(file, url.text);
    return pace_download_run(&download, partial, error);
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

pace_status pace_remote_look_up(pace_remote_file *found, const pace_hub *hub, const char *revision,
                                const char *file, pace_error *error) {
    *found = (pace_remote_file){.hub = hub, .name = file};
    pace_path url;
    PACE_TRY(make_url(&url, hub, revision, file, error));
    const pace_download download = download_of(found, url.text);
    const pace_http_request request = {.url = url.text,
                                       .token = hub->token,
                                       .timeout = hub->lookup_timeout,
                                       .monitor = hub->monitor,
                                       .progress = &pace_download_waiting};
    for (int failures = 1;; failures++) {
        pace_reply reply;
        PACE_TRY(pace_http_send(hub->http, &request, &reply, error));
        if (reply.status == 200 || (reply.status / 100 == 3 && reply.linked_size >= 0))
            return describe(found, hub, &reply, error);
        found->is_surely_absent = has_code(&reply, "EntryNotFound");
        if (found->is_surely_absent || (reply.status == 404 && !reply.error_code[0]))
            return PACE_OK;
        PACE_TRY(pace_download_retry(&download, &reply, failures, error));
    }
}
