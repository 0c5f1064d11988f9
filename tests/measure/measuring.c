#include "measuring.h"

#include "meter/process.h"

#include <sys/prctl.h>
#include <unistd.h>

pace_run *run;
pace_error error;

int enter_machine(void **state) {
    replay_nvml(STAND_IN_NVML);
    setenv("PACELINE_SYS_ROOT", "machine", 1);
    setenv("ACTOR", ACTOR, 1);
    return enter_scratch(state);
}

int leave_machine(void **state) {
    pace_run_free(run);
    run = NULL;
    return leave_scratch(state);
}

pace_status measure_all(const char *const *const *commands, pace_measure_options options) {
    options.size = sizeof options;
    options.output = PACE_OUTPUT_NONE;
    options.alone = true;
    pace_run_free(run);
    return pace_measure(&run, commands, &options, &error);
}

pace_status measure(const char *const *command, pace_measure_options options) {
    return measure_all((const char *const *[]){command, NULL}, options);
}

const char *json_at(const char *path) {
    static char text[4096];
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    const size_t length = json_dumpb(field_at(run, path), text, sizeof text - 1, flags);
    require(length < sizeof text, "%s is too long", path);
    text[length] = '\0';
    return text;
}

void keep_waiting(int *rounds) {
    require(++*rounds < 6000, "waited in vain");
    usleep(5000);
}

pid_t noted_process(const char *path) {
    for (int rounds = 0; !pace_path_exists(path);)
        keep_waiting(&rounds);
    char *text = read_bytes(path, NULL);
    const pid_t id = (pid_t)strtol(text, NULL, 10);
    free(text);
    require(id > 1, "%s holds no process id", path);
    return id;
}

void assert_ends(pid_t process) {
    pace_process found;
    for (int rounds = 0; pace_process_read(process, &found) && !found.ended;)
        keep_waiting(&rounds);
}

void need_adoption(void) {
    int adopts = 0;
    if (prctl(PR_GET_CHILD_SUBREAPER, &adopts) != 0) {
        print_message("skipped: this system has no PR_SET_CHILD_SUBREAPER\n");
        skip();
    }
}
