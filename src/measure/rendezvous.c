#include "measure/rendezvous.h"

#include "base/monitor.h"
#include "base/random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The seconds between heartbeats, and the wait for records after an interruption. The wait is short
 * because launchers send SIGKILL as little as a second later. */
static const double heartbeat_interval = 1, urgent_wait = 0.5;

/* The bounds on the seconds between polls of the shared folder. */
static const double shortest_pause = 0.01, longest_pause = 0.25;

/* A hash that all ranks of one launch share. It is unique if the launcher sets a job id. */
static uint64_t identity_of(const pace_rendezvous *ranks) {
    static const char *const variables[] = {"PMIX_NAMESPACE",
                                            "OMPI_MCA_orte_precondition_transports", "PMI_JOBID",
                                            "SLURM_JOB_ID", "SLURM_STEP_ID"};
    /* Under mpirun, only some of the ranks may be in a step of Slurm's. */
    const size_t count = PACE_COUNT(variables) - (strcmp(ranks->launcher, "Slurm") != 0);
    uint64_t hash = (uint64_t)ranks->size;
    for (size_t i = 0; i < count; i++) {
        const char *text = getenv(variables[i]);
        for (hash = pace_random_at(hash, i); text && *text; text++)
            hash = pace_random_at(hash, (unsigned char)*text);
    }
    return hash;
}

static pace_path file_of(const pace_rendezvous *ranks, int64_t rank, const char *ending) {
    pace_path path;
    pace_path_format(&path, NULL, "%s/%lld.%s", ranks->folder.text, (long long)rank, ending);
    return path;
}

static bool touch(const char *path) {
    PACE_AUTO_CLOSE const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0)
        futimens(file, NULL);
    return file >= 0;
}

pace_status pace_rendezvous_join(pace_rendezvous *ranks, const char *folder, pace_error *error) {
    PACE_TRY(pace_path_format(&ranks->folder, error, "%s/.ranks-%016llx", folder,
                              (unsigned long long)identity_of(ranks)));
    PACE_TRY(pace_folder_make(ranks->folder.text, error));
    /* These may be left from a launch that was killed, if the launcher gives no identity. */
    unlink(file_of(ranks, ranks->rank, "json").text);
    unlink(file_of(ranks, ranks->rank, "folder").text);
    unlink(file_of(ranks, 0, "stop").text);
    if (touch(file_of(ranks, ranks->rank, "alive").text))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write to %s: %s", ranks->folder.text,
                     strerror(errno));
}

void pace_rendezvous_heartbeat(pace_rendezvous *ranks) {
    if (!ranks->launcher || pace_clock() < ranks->heartbeat_at + heartbeat_interval)
        return;
    ranks->heartbeat_at = pace_clock();
    touch(file_of(ranks, ranks->rank, "alive").text);
}

void pace_rendezvous_announce_stop(const pace_rendezvous *ranks) {
    if (ranks->launcher)
        touch(file_of(ranks, 0, "stop").text);
}

/* NFS remembers that a file was absent until its folder is opened anew. */
static void refresh(const pace_rendezvous *ranks) {
    DIR *listing = opendir(ranks->folder.text);
    if (listing)
        closedir(listing);
}

bool pace_rendezvous_was_stopped(const pace_rendezvous *ranks) {
    if (!ranks->launcher)
        return false;
    refresh(ranks);
    return pace_path_exists(file_of(ranks, 0, "stop").text);
}

static pace_status write_text(const pace_rendezvous *ranks, const char *ending, const char *text,
                              pace_error *error) {
    char name[32];
    snprintf(name, sizeof name, "%lld.%s", (long long)ranks->rank, ending);
    pace_writer file;
    PACE_TRY(pace_writer_stage_text(&file, ranks->folder.text, name, text, error));
    return pace_writer_commit(&file, error);
}

pace_status pace_rendezvous_offer_folder(const pace_rendezvous *ranks, const char *folder,
                                         pace_error *error) {
    return write_text(ranks, "folder", folder, error);
}

bool pace_rendezvous_take_folder(const pace_rendezvous *ranks, pace_path *folder) {
    refresh(ranks);
    const pace_path offer = file_of(ranks, 0, "folder");
    FILE *file = fopen(offer.text, "re");
    if (!file)
        return false;
    const size_t length = fread(folder->text, 1, sizeof folder->text, file);
    fclose(file);
    folder->text[length > 0 ? length - 1 : 0] = '\0';
    return length > 1 && unlink(offer.text) == 0;
}

static void pause_for(double seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

void pace_rendezvous_linger(const pace_rendezvous *ranks) {
    const double end = pace_clock() + 4 * urgent_wait;
    while (pace_clock() < end && pace_path_exists(ranks->folder.text))
        pause_for(shortest_pause);
}

pace_status pace_rendezvous_submit(const pace_rendezvous *ranks, const pace_record *record,
                                   pace_error *error) {
    json_auto_t *json = pace_record_to_json(record);
    PACE_AUTO_FREE char *text = pace_json_dump(json, JSON_COMPACT);
    return write_text(ranks, "json", text, error);
}

/* The time of a rank's latest heartbeat, on the file server's clock; 0 if it gave none. */
static double last_heartbeat(const pace_rendezvous *ranks, int64_t rank) {
    struct stat found = {0};
    PACE_AUTO_CLOSE const int file = open(file_of(ranks, rank, "alive").text, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        fstat(file, &found);
    return (double)found.st_mtim.tv_sec + 1e-9 * (double)found.st_mtim.tv_nsec;
}

/* Reads the records that have arrived. Returns the latest heartbeat of the ranks that are still
 * missing, or -1 if none is. */
static double read_records(const pace_rendezvous *ranks, pace_record *records) {
    double latest = -1;
    refresh(ranks);
    for (int64_t rank = 1; rank < ranks->size; rank++) {
        if (records[rank].status != PACE_RUN_UNKNOWN)
            continue;
        json_auto_t *json = json_load_file(file_of(ranks, rank, "json").text, 0, NULL);
        pace_record_free(&records[rank]);
        pace_record_from_json(&records[rank], json, "", NULL);
        if (records[rank].status == PACE_RUN_UNKNOWN)
            latest = fmax(latest, last_heartbeat(ranks, rank));
    }
    return latest;
}

void pace_rendezvous_leave(const pace_rendezvous *ranks) {
    if (!ranks->launcher || ranks->rank > 0 || !*ranks->folder.text)
        return;
    for (int64_t rank = 0; rank < ranks->size; rank++) {
        unlink(file_of(ranks, rank, "json").text);
        unlink(file_of(ranks, rank, "alive").text);
    }
    unlink(file_of(ranks, 0, "stop").text);
    unlink(file_of(ranks, 0, "folder").text);
    rmdir(ranks->folder.text);
}

void pace_rendezvous_gather(const pace_rendezvous *ranks, pace_record *records,
                            pace_rendezvous_timeout timeout) {
    const double began = pace_clock();
    double seen = 0, heard_at = began, deadline = INFINITY;
    for (double heartbeat; (heartbeat = read_records(ranks, records)) >= 0;) {
        const double now = pace_clock();
        heard_at = heartbeat > seen ? now : heard_at;
        seen = heartbeat;
        if (timeout.is_urgent || timeout.is_interrupted(timeout.context))
            deadline = fmin(deadline, now + urgent_wait);
        if (now > fmin(deadline, heard_at + timeout.seconds + (seen > 0 ? heartbeat_interval : 0)))
            break;
        pause_for(fmin(longest_pause, shortest_pause + (now - began) / 10));
    }
    unlink(file_of(ranks, 0, "folder").text);
}
