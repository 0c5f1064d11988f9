#include "measure/launch.h"

#include "base/launcher.h"
#include "base/monitor.h"
#include "base/random.h"
#include "io/json.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Seconds: between signs of life; and for records to come after an interruption, which launchers
 * follow with SIGKILL within as little as a second. */
static const double beat_interval = 1, last_call = 0.5;

/* Seconds between looks at the meeting place. */
static const double shortest_pause = 0.01, longest_pause = 0.25;

pace_launch pace_launch_find(void) {
    const pace_launcher found = pace_launcher_find();
    return (pace_launch){found.size > 1 ? found.name : NULL, found.rank, found.size};
}

/* The same for all ranks of one launch, and as far as the launcher tells, for no other. */
static uint64_t identity_of(const pace_launch *launch) {
    static const char *const variables[] = {"PMIX_NAMESPACE",
                                            "OMPI_MCA_orte_precondition_transports", "PMI_JOBID",
                                            "SLURM_JOB_ID", "SLURM_STEP_ID"};
    /* Under mpirun, only some of the ranks may be in a step of Slurm's. */
    const size_t count = PACE_COUNT(variables) - (strcmp(launch->launcher, "Slurm") != 0);
    uint64_t hash = (uint64_t)launch->size;
    for (size_t i = 0; i < count; i++) {
        const char *text = getenv(variables[i]);
        for (hash = pace_random_at(hash, i); text && *text; text++)
            hash = pace_random_at(hash, (unsigned char)*text);
    }
    return hash;
}

static pace_path file_of(const pace_launch *launch, int64_t rank, const char *ending) {
    pace_path path;
    pace_path_format(&path, NULL, "%s/%lld.%s", launch->folder.text, (long long)rank, ending);
    return path;
}

static bool touch(const char *path) {
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    futimens(file, NULL);
    close(file);
    return true;
}

pace_status pace_launch_join(pace_launch *launch, const char *folder, pace_error *error) {
    PACE_TRY(pace_path_format(&launch->folder, error, "%s/.ranks-%016llx", folder,
                              (unsigned long long)identity_of(launch)));
    PACE_TRY(pace_folder_make(launch->folder.text, error));
    /* These may be left from a launch that was killed, if the launcher gives no identity. */
    unlink(file_of(launch, launch->rank, "json").text);
    unlink(file_of(launch, launch->rank, "folder").text);
    unlink(file_of(launch, 0, "stop").text);
    if (touch(file_of(launch, launch->rank, "alive").text))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write to %s: %s", launch->folder.text,
                     strerror(errno));
}

void pace_launch_beat(pace_launch *launch) {
    if (!launch->launcher || pace_clock() < launch->beaten_at + beat_interval)
        return;
    launch->beaten_at = pace_clock();
    touch(file_of(launch, launch->rank, "alive").text);
}

void pace_launch_announce_stop(const pace_launch *launch) {
    if (launch->launcher)
        touch(file_of(launch, 0, "stop").text);
}

/* NFS remembers that a file was absent until its folder is opened anew. */
static void refresh(const pace_launch *launch) {
    DIR *listing = opendir(launch->folder.text);
    if (listing)
        closedir(listing);
}

bool pace_launch_was_stopped(const pace_launch *launch) {
    if (!launch->launcher)
        return false;
    refresh(launch);
    return pace_path_exists(file_of(launch, 0, "stop").text);
}

static pace_status leave_text(const pace_launch *launch, const char *ending, const char *text,
                              pace_error *error) {
    char name[32];
    snprintf(name, sizeof name, "%lld.%s", (long long)launch->rank, ending);
    pace_writer file;
    PACE_TRY(pace_writer_stage_text(&file, launch->folder.text, name, text, error));
    return pace_writer_commit(&file, error);
}

pace_status pace_launch_offer_folder(const pace_launch *launch, const char *folder,
                                     pace_error *error) {
    return leave_text(launch, "folder", folder, error);
}

bool pace_launch_take_folder(const pace_launch *launch, pace_path *folder) {
    refresh(launch);
    const pace_path offer = file_of(launch, 0, "folder");
    FILE *file = fopen(offer.text, "re");
    if (!file)
        return false;
    const size_t length = fread(folder->text, 1, sizeof folder->text, file);
    fclose(file);
    folder->text[length > 0 ? length - 1 : 0] = '\0';
    return length > 1 && unlink(offer.text) == 0;
}

json_t *pace_launch_alone(const pace_launch *launch, json_t *own) {
    json_t *records = json_array();
    for (int64_t rank = 0; rank < launch->size; rank++) {
        if (json_array_append(records, rank == launch->rank ? own : json_null()) != 0) {
            json_decref(records);
            return NULL;
        }
    }
    return records;
}

static void pause_for(double seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

void pace_launch_linger(const pace_launch *launch) {
    const double end = pace_clock() + 4 * last_call;
    while (pace_clock() < end && pace_path_exists(launch->folder.text))
        pause_for(shortest_pause);
}

pace_status pace_launch_hand_in(const pace_launch *launch, const json_t *record,
                                pace_error *error) {
    char *text = pace_json_dump(record, JSON_COMPACT);
    const pace_status status = leave_text(launch, "json", text, error);
    free(text);
    return status;
}

/* When the rank last showed life, on the file server's clock; 0 if it never did. */
static double last_beat(const pace_launch *launch, int64_t rank) {
    struct stat found = {0};
    const int file = open(file_of(launch, rank, "alive").text, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        fstat(file, &found);
        close(file);
    }
    return (double)found.st_mtim.tv_sec + 1e-9 * (double)found.st_mtim.tv_nsec;
}

/* Takes the records that have come. Returns the latest beat of the other ranks; -1 for no others.
 */
static double gather(const pace_launch *launch, json_t *records) {
    double latest = -1;
    refresh(launch);
    for (int64_t rank = 1; rank < launch->size; rank++) {
        if (json_is_object(json_array_get(records, rank)))
            continue;
        json_t *record = json_load_file(file_of(launch, rank, "json").text, 0, NULL);
        if (json_is_string(json_object_get(record, "status")))
            json_array_set(records, rank, record);
        else
            latest = fmax(latest, last_beat(launch, rank));
        json_decref(record);
    }
    return latest;
}

void pace_launch_leave(const pace_launch *launch) {
    if (!launch->launcher || launch->rank > 0 || !*launch->folder.text)
        return;
    for (int64_t rank = 0; rank < launch->size; rank++) {
        unlink(file_of(launch, rank, "json").text);
        unlink(file_of(launch, rank, "alive").text);
    }
    unlink(file_of(launch, 0, "stop").text);
    unlink(file_of(launch, 0, "folder").text);
    rmdir(launch->folder.text);
}

json_t *pace_launch_collect(const pace_launch *launch, json_t *own, pace_patience patience) {
    json_t *records = pace_launch_alone(launch, own);
    if (!records)
        return NULL;
    const double began = pace_clock();
    double seen = 0, heard_at = began, deadline = INFINITY;
    for (double beat; (beat = gather(launch, records)) >= 0;) {
        const double now = pace_clock();
        heard_at = beat > seen ? now : heard_at;
        seen = beat;
        if (patience.hurried || patience.is_interrupted(patience.context))
            deadline = fmin(deadline, now + last_call);
        if (now > fmin(deadline, heard_at + patience.seconds + (seen > 0 ? beat_interval : 0)))
            break;
        pause_for(fmin(longest_pause, shortest_pause + (now - began) / 10));
    }
    unlink(file_of(launch, 0, "folder").text);
    return records;
}
