#include "train/roster.h"

#include "base/launcher.h"
#include "base/monitor.h"
#include "base/quota.h"

#include <stdio.h>
#include <string.h>

static bool share_host(const pace_seat *a, const pace_seat *b) {
    return strcmp(a->host.text, b->host.text) == 0;
}

static bool share_machine(const pace_seat *a, const pace_seat *b) {
    return strcmp(a->boot.text, b->boot.text) == 0;
}

static int common_cores(const pace_machine *a, const pace_machine *b) {
    int count = 0;
    for (int i = 0; i < PACE_CORE_WORDS; i++)
        count += __builtin_popcountll(a->bound[i] & b->bound[i]);
    return count;
}

/* The packages and cores of all the ranks on a seat's machine. */
static pace_machine joined_machine(const pace_roster *roster, const pace_seat *seat) {
    pace_machine joined = seat->machine;
    for (const pace_seat *other = roster->seats; other < roster->seats + roster->count; other++) {
        if (!share_machine(seat, other))
            continue;
        joined.packages |= other->machine.packages;
        for (int i = 0; i < PACE_CORE_WORDS; i++)
            joined.bound[i] |= other->machine.bound[i];
    }
    return joined;
}

/* Ranks divide the cores that their masks have in common, and their host's quota of time. */
static int own_cores(const pace_roster *roster, const pace_seat *own) {
    const int bound = common_cores(&own->machine, &own->machine);
    int on_cores = 0, on_host = 0;
    for (const pace_seat *other = roster->seats; other < roster->seats + roster->count; other++) {
        on_cores += share_machine(own, other) &&
                    (bound == 0 || common_cores(&own->machine, &other->machine) > 0);
        on_host += share_host(own, other);
    }
    const int64_t share = pace_min((bound ? bound : own->machine.cores) / pace_max(on_cores, 1),
                                   own->quota / pace_max(on_host, 1));
    return (int)pace_max(1, pace_min(own->machine.cores, share));
}

void pace_roster_settle(pace_roster *roster, int own) {
    const char *chip = roster->seats[0].machine.chip;
    bool mixed = false;
    for (pace_seat *seat = roster->seats; seat < roster->seats + roster->count; seat++) {
        bool first_on_host = true;
        seat->first_on_machine = true;
        for (const pace_seat *earlier = roster->seats; earlier < seat; earlier++) {
            first_on_host &= !share_host(seat, earlier);
            seat->first_on_machine &= !share_machine(seat, earlier);
        }
        roster->hosts += first_on_host;
        if (seat->first_on_machine)
            roster->chips += __builtin_popcountll(joined_machine(roster, seat).packages);
        mixed |= strcmp(seat->machine.chip, chip) != 0;
    }
    snprintf(roster->chip, sizeof roster->chip, "%s%s", chip, mixed ? PACE_OTHER_CHIPS : "");
    roster->cores = own_cores(roster, &roster->seats[own]);
}

pace_status pace_roster_take(pace_roster *roster, pace_ranks *ranks, pace_error *error) {
    pace_seat own = {.host = pace_own_host(),
                     .machine = pace_machine_describe(),
                     .quota = pace_quota_processors("")};
    if (!pace_system_text(own.boot.text, sizeof own.boot.text, "/proc/sys/kernel/random", "boot_id",
                          ""))
        own.boot = own.host;
    roster->count = pace_ranks_count(ranks);
    roster->seats = pace_allocate(roster->count, sizeof own, "the ranks", error);
    if (!roster->seats)
        return PACE_ERROR_MEMORY;
    pace_ranks_gather(ranks, roster->seats, &own, sizeof own);
    PACE_TRY(pace_ranks_status(ranks, error));
    pace_roster_settle(roster, pace_ranks_own(ranks));
    return PACE_OK;
}

static const char *unbinding_flag(const char *launcher) {
    return strcmp(launcher, "Slurm") == 0      ? "srun --cpus-per-task=N"
           : strcmp(launcher, "Open MPI") == 0 ? "mpirun --bind-to none"
                                               : "mpiexec -bind-to none";
}

void pace_roster_hint(const pace_roster *roster, const pace_monitor *monitor) {
    const pace_launcher launcher = pace_launcher_find();
    if (!launcher.name || launcher.size != roster->count)
        return;
    for (int rank = 0; rank < roster->count; rank++) {
        const pace_seat *seat = &roster->seats[rank];
        if (!seat->first_on_machine)
            continue;
        const pace_machine joined = joined_machine(roster, seat);
        const int used = common_cores(&joined, &joined);
        if (used > 0 && used < pace_min(joined.granted_cores, seat->quota)) {
            pace_note(monitor,
                      "the ranks on %s are bound to %d of its %d cores; %s gives them the rest",
                      seat->host.text, used, joined.granted_cores, unbinding_flag(launcher.name));
            return;
        }
    }
}
