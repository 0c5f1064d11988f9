/* paceline ring probe */
#include "ring_session.h"

#include <stdio.h>

static pace_status show_and_save(ring_session *session, const void *context) {
    (void)context;
    pace_status status = print_ring(session, session->json ? PACE_RING_JSON : PACE_RING_DRAWING);
    if (status != PACE_OK || !session->prints)
        return status;
    if (session->library.size(session->ring) == 1 && !session->quiet)
        fputs("one rank has no network; start this as: mpirun -n 8 paceline ring probe\n", stderr);
    if (!session->save)
        return PACE_OK;
    status =
        session->library.export(session->ring, session->save, session->overwrite, &session->error);
    if (status == PACE_OK && !session->quiet)
        fprintf(stderr, "wrote %s; name it in PACELINE_TOPOLOGY to skip the probe\n",
                session->save);
    return status;
}

int ring_probe(command_line *line) {
    ring_session session = {0};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--save", "FILE", &session.save, "write the tree as a topology file"},
        {FLAG_SWITCH, "--overwrite", NULL, &session.overwrite, "replace FILE if it exists"},
        {FLAG_TEXT, "--topology", "FILE", &session.options.topology, "take the switches from here, and only measure"},
        {FLAG_SWITCH, "--json", NULL, &session.json, "print JSON instead of the drawing"},
        {FLAG_SWITCH, "--quiet", NULL, &session.quiet, "print no notes"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .about =
            "Finds the hosts, racks and tiers above them, and draws them with their links' rates.",
        .example = "mpirun -n 8 paceline ring probe --save cluster.conf",
    };
    return parse_command_line(line, help) ? run_ring_session(&session, show_and_save, NULL)
                                          : line->exit_status;
}
