#include "tiny.h"

#include "base/file.h"

#include <dirent.h>

void copy_folder(const char *from, const char *to) {
    DIR *listing = opendir(from);
    require(listing, "cannot list %s", from);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        pace_path source, target;
        size_t size = 0;
        if (*entry->d_name == '.')
            continue;
        pace_path_format(&source, NULL, "%s/%s", from, entry->d_name);
        pace_path_format(&target, NULL, "%s/%s", to, entry->d_name);
        char *bytes = read_bytes(source.text, &size);
        write_bytes(target.text, bytes, size);
        free(bytes);
    }
    closedir(listing);
}

void replace_in(const char *path, const char *old, const char *replacement) {
    size_t size = 0;
    char *bytes = read_bytes(path, &size), *at = bytes;
    FILE *out = fopen(path, "wb");
    require(out, "cannot write %s", path);
    for (char *found; (found = memmem(at, size - (size_t)(at - bytes), old, strlen(old)));
         at = found + strlen(old)) {
        fwrite(at, 1, (size_t)(found - at), out);
        fputs(replacement, out);
    }
    require(at > bytes, "%s lacks %s", path, old);
    fwrite(at, 1, size - (size_t)(at - bytes), out);
    fclose(out);
    free(bytes);
}

int enter_with_model(void **state) {
    if (enter_scratch(state) != 0)
        return -1;
    setenv("HF_HUB_OFFLINE", "1", 1);
    copy_folder(BERT_TESTS "/references/bert", "base");
    copy_folder(BERT_TESTS "/task", ".");
    return rename("vocab.txt", "base/vocab.txt");
}

pace_status fine_tune(pace_run **out, pace_train_options options, pace_bert_options bert,
                      pace_error *error) {
    pace_run *run = NULL;
    options.size = sizeof options;
    options.threads = options.threads ? options.threads : 1;
    bert.size = sizeof bert;
    bert.as_written = true; /* one class is -1 */
    bert.model = bert.model ? bert.model : "base";
    const pace_status status =
        pace_train_bert(out ? out : &run, "rows.csv", &options, &bert, error);
    pace_run_free(run);
    return status;
}
