/* The public calls that describe, save and model a ring's topology. */
#include "base/cleanup.h"
#include "base/format.h"
#include "base/output.h"
#include "ring/handle.h"
#include "ring/topology/view.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *pace_ring_probe_doubt(const pace_ring *ring) {
    return ring->probe.in_doubt
               ? "the probe is in doubt: busy hosts or links may have hidden a rack, which slows "
                 "the sums, or lowered a measured bandwidth; probe when they are quiet, and name "
                 "the saved tree in PACELINE_TOPOLOGY"
               : NULL;
}

static void draw(FILE *out, const pace_ring *ring, int *ranks) {
    pace_tree_draw(out, &ring->tree, ranks);
    fprintf(out, "\n%d rank%s on %d host%s", ring->place.ranks, ring->place.ranks > 1 ? "s" : "",
            ring->place.hosts, ring->place.hosts > 1 ? "s" : "");
    if (strcmp(ring->probe.origin, "file") == 0)
        fputs(", with switches as the file states them", out);
    if (ring->probe.rounds > 0)
        fprintf(out, "; probed in %s and %d rounds", pace_format_seconds(ring->probe.seconds).text,
                ring->probe.rounds);
    fputs(ring->probe.in_doubt ? ". The result is in doubt.\n" : ".\n", out);
}

static void write_json(FILE *out, const pace_ring *ring) {
    fprintf(out,
            "{\"format\": 1, \"ranks\": %d, \"hosts\": %d, \"origin\": \"%s\", \"rounds\": %d, "
            "\"seconds\": %.6g, \"in_doubt\": %s, \"tree\": ",
            ring->place.ranks, ring->place.hosts, ring->probe.origin, ring->probe.rounds,
            ring->probe.seconds, ring->probe.in_doubt ? "true" : "false");
    pace_tree_write_json(out, &ring->tree);
    fputs("}\n", out);
}

pace_status pace_ring_describe(char **text, const pace_ring *ring, pace_ring_view view,
                               pace_error *error) {
    *text = NULL;
    if ((unsigned)view > PACE_RING_JSON)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%d is no pace_ring_view", view);
    size_t size = 0;
    PACE_AUTO_FREE int *ranks =
        pace_allocate(ring->place.ranks, sizeof *ranks, "the description", error);
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0), before = uselocale(plain);
    FILE *out = ranks && plain ? open_memstream(text, &size) : NULL;
    if (out && view == PACE_RING_DRAWING)
        draw(out, ring, ranks);
    else if (out && view == PACE_RING_FILE)
        pace_tree_write(out, &ring->tree);
    else if (out)
        write_json(out, ring);
    uselocale(before);
    if (plain)
        freelocale(plain);
    if (out && (ferror(out) | fclose(out)) == 0)
        return PACE_OK;
    free(*text);
    *text = NULL;
    return PACE_OUT_OF_MEMORY(error);
}

pace_status pace_ring_save(const pace_ring *ring, const char *path, pace_error *error) {
    return pace_ring_export(ring, path, false, error);
}

pace_status pace_ring_export(const pace_ring *ring, const char *path, bool overwrite,
                             pace_error *error) {
    const pace_output_file output = {path, {"a topology"}, pace_named(overwrite)};
    if (!ring)
        return pace_output_check(output, error);
    PACE_AUTO_FREE char *text = NULL;
    PACE_TRY(pace_ring_describe(&text, ring, PACE_RING_FILE, error));
    return pace_output_write(output, text, error);
}

double pace_ring_predict(const pace_ring *ring, size_t count, pace_ring_type type) {
    const int64_t bytes = pace_times((int64_t)count, (int64_t)pace_element_size(type));
    if ((unsigned)type > PACE_RING_BYTE || bytes > INT64_MAX / 64)
        return NAN;
    return pace_tuner_predict(&ring->tuner, &ring->tree, ring->settings.shared, bytes);
}
