#include "allocation/outcome.h"

#include "io/json.h"
#include "io/safetensors.h"

#include <dirent.h>
#include <fnmatch.h>

#include <zlib.h>

enum { MAX_KEPT = 32, KEPT_BYTES = 1 << 20 };

static struct {
    const char *text;
    bool is_record;
} kept[MAX_KEPT];
static char room[KEPT_BYTES];
static size_t kept_count, used;

static void keep(const char *text, bool is_record) {
    const size_t size = strlen(text) + 1;
    expect(kept_count < MAX_KEPT && used + size <= sizeof room);
    kept[kept_count].text = memcpy(room + used, text, size);
    kept[kept_count++].is_record = is_record;
    used += size;
}

void keep_text(const char *text) {
    keep(text, false);
}

void keep_record(const char *json) {
    keep(json, true);
}

pace_status keep_run(pace_status status, pace_run *const *run, pace_error *error) {
    char *summary = NULL;
    if (status == PACE_OK) {
        keep_record(pace_run_json(*run));
        status = pace_run_summary(&summary, *run, error);
    }
    pace_text_free(summary);
    pace_run_free(*run);
    return status;
}

pace_status keep_answer(pace_status status, char *const *text) {
    if (status == PACE_OK)
        keep_text(*text);
    pace_text_free(*text);
    return status;
}

/* A reading keeps its type, so that one which went missing still shows. */
static void blank_readings(json_t *value, bool is_reading) {
    static const char readings[] = "seconds second bytes ended dollars joules energy jobs stamp";
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member) {
        const bool holds_reading = is_reading || pace_cell_has_word(pace_cell_of(key), readings);
        blank_readings(member, holds_reading);
        if (holds_reading && (json_is_number(member) || json_is_string(member)))
            json_object_set_new(value, key, json_true());
    }
    if (json_object_get(value, "command")) { /* which may end before its memory is first seen */
        json_object_del(value, "peak_bytes");
        const char *first =
            json_string_value(json_array_get(json_object_get(value, "estimated"), 0));
        if (first && strcmp(first, "peak_bytes") == 0)
            json_array_remove(json_object_get(value, "estimated"), 0);
    }
    for (size_t i = 0; (member = json_array_get(value, i)); i++)
        blank_readings(member, is_reading);
}

static bool print_record(FILE *out, const char *text) {
    json_t *record = text ? json_loads(text, 0, NULL) : NULL;
    blank_readings(record, false);
    const bool is_whole = record && json_dumpf(record, out, JSON_INDENT(1)) == 0;
    fputs(is_whole ? "\n" : "no JSON\n", out);
    json_decref(record);
    return is_whole;
}

/* A checkpoint or a cache holds readings in its header, so that is printed and the rest is summed.
 */
static bool print_tensors(FILE *out, const char *path, pace_cell *bytes) {
    static const char *const keys[] = {"paceline_checkpoint", "paceline_events", "paceline_state"};
    pace_tensor_file *file = NULL;
    bool is_whole = pace_tensor_file_open(&file, path, NULL) == PACE_OK;
    for (size_t i = 0; is_whole && i < PACE_COUNT(keys); i++) {
        const char *text = pace_tensor_file_metadata(file, keys[i]);
        int64_t length = 0;
        if (!text)
            continue;
        memcpy(&length, bytes->text, sizeof length);
        length += sizeof length;
        *bytes = (pace_cell){bytes->text + length, bytes->length - length};
        is_whole = print_record(out, text);
    }
    pace_tensor_file_close(file);
    return is_whole;
}

/* Whether it is whole by its own format, or else has the bytes that it should. */
static bool print_file(FILE *out, const char *path, const char *expected) {
    pace_cell bytes = contents_of(path);
    if (fnmatch("*/run.json", path, 0) == 0)
        return fprintf(out, "%s ", path) > 0 && print_record(out, bytes.text);
    const bool has_tensors = fnmatch("*.safetensors", path, 0) == 0;
    const bool is_whole = has_tensors && print_tensors(out, path, &bytes);
    char line[PATH_MAX + 32];
    snprintf(line, sizeof line, "/%s %lx\n", pace_path_name(path),
             crc32_z(0, (const Bytef *)bytes.text, (size_t)bytes.length));
    fputs(line, out);
    return is_whole || strstr(expected, line);
}

static void print_folder(FILE *out, const char *folder, const char *expected, pace_path *spoilt) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        pace_path path;
        pace_path_format(&path, NULL, "%s/%s", folder, entries[i]->d_name);
        if (pace_path_is_file(path.text) && !print_file(out, path.text, expected))
            *spoilt = path;
        if (entries[i]->d_name[0] != '.')
            print_folder(out, path.text, expected, spoilt);
        free(entries[i]);
    }
    free(entries);
}

char *take_outcome(void) {
    char *text = NULL;
    size_t size = 0;
    pace_path spoilt;
    FILE *out = open_memstream(&text, &size);
    expect(out != NULL);
    for (size_t i = 0; i < kept_count; i++)
        if (kept[i].is_record)
            print_record(out, kept[i].text);
        else
            fprintf(out, "%s\n", kept[i].text);
    kept_count = used = 0;
    print_folder(out, "out", "", &spoilt);
    forget_input();
    expect(fclose(out) == 0);
    return text;
}

const char *find_broken_file(const char *expected) {
    static pace_path spoilt;
    spoilt.text[0] = '\0';
    FILE *out = fopen("/dev/null", "we");
    expect(out != NULL);
    print_folder(out, "out", expected, &spoilt);
    forget_input();
    fclose(out);
    return spoilt.text[0] ? spoilt.text : NULL;
}
