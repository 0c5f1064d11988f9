/* The sets as text and as JSON. */
#include "base/label.h"
#include "data/public/registry.h"
#include "io/json.h"

#include <stdlib.h>

static json_t *describe(const pace_dataset *set, const pace_dataset_place *place) {
    json_t *files = json_array();
    bool failed = !files;
    int64_t bytes = 0;
    for (const pace_dataset_part *part = set->parts; part->url; part++) {
        for (const pace_dataset_file *file = part->files; !failed && file->name; file++) {
            bytes += file->size;
            failed = json_array_append_new(
                files, json_pack("{sssIssss}", "name", file->name, "bytes", (json_int_t)file->size,
                                 "sha256", file->sha256, "from", part->url));
        }
    }
    json_t *entry = failed
                        ? NULL
                        : json_pack("{sssssssssssIsbsosO}", "name", set->name, "model", set->model,
                                    "about", set->about, "credit", set->credit, "terms", set->terms,
                                    "bytes", (json_int_t)bytes, "present", place->is_present,
                                    "path", pace_json_text(place->path.text), "files", files);
    json_decref(files);
    return entry;
}

static char *as_text(const json_t *listing) {
    char *text = NULL;
    size_t size = 0, index = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    json_t *entry = NULL;
    json_array_foreach(json_object_get(listing, "datasets"), index, entry) {
        fprintf(out, "%-14s %s; %s, for train %s\n%14s %s (terms: %s)\n",
                pace_json_text_at(entry, "name"), pace_json_text_at(entry, "about"),
                pace_bytes_label(pace_json_number_at(entry, "bytes")).text,
                pace_json_text_at(entry, "model"), "", pace_json_text_at(entry, "credit"),
                pace_json_text_at(entry, "terms"));
        if (json_is_true(json_object_get(entry, "present")))
            fprintf(out, "%14s here: %s\n", "", pace_json_text_at(entry, "path"));
    }
    fprintf(out, "\npaceline data fetch NAME puts a set in %s\n",
            pace_json_text_at(listing, "folder"));
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

static pace_status add_sets(json_t *listing, const pace_datasets_options *options,
                            pace_error *error) {
    for (const pace_dataset *set = pace_datasets; set->name; set++) {
        pace_dataset_place place;
        PACE_TRY(pace_dataset_locate(&place, set, options, error));
        if (json_array_append_new(json_object_get(listing, "datasets"), describe(set, &place)) != 0)
            return PACE_OUT_OF_MEMORY(error);
    }
    return PACE_OK;
}

pace_status pace_datasets_list(char **text, pace_format format,
                               const pace_datasets_options *options, pace_error *error) {
    *text = NULL;
    if (format != PACE_FORMAT_TEXT && format != PACE_FORMAT_JSON)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "data sets are listed as text or as JSON");
    pace_datasets_options own;
    pace_path root;
    PACE_TRY(pace_options_copy(&own, sizeof own, options, error));
    PACE_TRY(pace_datasets_root(&root, &own, error));
    json_t *listing = json_pack("{sos[]}", "folder", pace_json_text(root.text), "datasets");
    const pace_status status = add_sets(listing, &own, error);
    if (status == PACE_OK)
        *text =
            format == PACE_FORMAT_JSON ? pace_json_dump(listing, JSON_INDENT(2)) : as_text(listing);
    json_decref(listing);
    return status || *text ? status : PACE_OUT_OF_MEMORY(error);
}
