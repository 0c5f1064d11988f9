#include "fuzz/input.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <unistd.h>

#include <openssl/evp.h>

enum {
    MAX_FILES = 40,
    MAX_OPTIONS = 16,
    MAX_BLOCKS = 1024,
    LONGEST_NAME = 120,
    MAX_BYTES = 640 << 10, /* more than a table's sample */
};

static pace_cell whole_input;
static char *options[MAX_OPTIONS];
static void *blocks[MAX_BLOCKS];
static int option_count, block_count;

void broken(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: broken: %s\n", file, line, condition);
    abort();
}

bool input_holds(const char *text) {
    const int64_t length = (int64_t)strlen(text);
    for (int64_t at = 0; at + length <= whole_input.length; at++)
        if (pace_lower(whole_input.text[at]) == *text &&
            strncasecmp(whole_input.text + at, text, (size_t)length) == 0)
            return true;
    return false;
}

void *for_this_input(size_t size) {
    expect(block_count < MAX_BLOCKS);
    void *block = blocks[block_count++] = calloc(size + !size, 1);
    expect(block != NULL);
    return block;
}

pace_cell exact_copy(const char *text) {
    const pace_cell cell = pace_cell_of(text);
    const size_t length = (size_t)cell.length;
    return (pace_cell){memcpy(for_this_input(length), cell.text, length), cell.length};
}

const char *option(const char *key) {
    const size_t length = strlen(key);
    for (int i = 0; i < option_count; i++)
        if (strncmp(options[i], key, length) == 0 && options[i][length] == '=')
            return options[i] + length + 1;
    return NULL;
}

int64_t option_number(const char *key, int64_t least, int64_t most) {
    const char *text = option(key);
    return text ? pace_min(pace_max(strtoll(text, NULL, 10), least), most) : least;
}

pace_cell contents_of(const char *path) {
    if (!pace_path_is_file(path))
        return (pace_cell){0};
    const int file = open(path, O_RDONLY);
    const off_t size = lseek(file, 0, SEEK_END);
    expect(size >= 0);
    char *text = for_this_input((size_t)size + 1);
    expect(pread(file, text, (size_t)size, 0) == size);
    close(file);
    return (pace_cell){text, size};
}

char **lines_of(const char *path, int most) {
    char **lines = for_this_input((size_t)(most + 1) * sizeof *lines);
    char *rest = (char *)contents_of(path).text;
    for (int i = 0; i < most && rest && *rest; i++)
        lines[i] = strsep(&rest, "\n");
    return lines;
}

/* Copies, since the library would follow a link and replace the fixture. */
void borrow_files(const char *fixture) {
    pace_path from;
    pace_path_format(&from, NULL, SOURCE_DIR "/tests/%s", fixture);
    DIR *listing = opendir(from.text);
    expect(listing != NULL);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        pace_path_format(&from, NULL, SOURCE_DIR "/tests/%s/%s", fixture, entry->d_name);
        const pace_cell file =
            pace_path_exists(entry->d_name) ? (pace_cell){0} : contents_of(from.text);
        if (file.text)
            put_file(entry->d_name, file.text, (size_t)file.length);
    }
    closedir(listing);
}

/* A name that a folder or a file above it has taken is passed over. */
static void write_file(const char *path, int flags, const void *bytes, size_t size) {
    pace_path copy;
    if (strchr(path, '/') && pace_path_format(&copy, NULL, "%s", path) == PACE_OK)
        pace_folder_make(dirname(copy.text), NULL);
    const int file = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | flags, 0600);
    if (file < 0)
        return;
    expect(write(file, bytes, size) == (ssize_t)size);
    close(file);
}

void put_file(const char *path, const void *bytes, size_t size) {
    write_file(path, O_TRUNC, bytes, size);
}

/* Takes what stands before `mark` off `rest`, and the mark too. */
static pace_cell take_until(pace_cell *rest, const char *mark) {
    const char *end = rest->text + rest->length;
    const char *found = memmem(rest->text, (size_t)rest->length, mark, strlen(mark));
    const pace_cell before = {rest->text, (found ? found : end) - rest->text};
    rest->text = found ? found + strlen(mark) : end;
    rest->length = end - rest->text;
    return before;
}

static char *copy_of(pace_cell cell) {
    return memcpy(for_this_input((size_t)cell.length + 1), cell.text, (size_t)cell.length);
}

/* A part is "NAME" or "NAME*TIMES" on a line, and bytes to add to that file so many times. */
static void unpack_part(pace_cell part, int64_t *room) {
    pace_cell heading = take_until(&part, "\n");
    const char *name = copy_of(take_until(&heading, "*"));
    if (name[0] == '/' || strstr(name, "..") || strlen(name) > LONGEST_NAME)
        return;
    const int64_t asked = pace_max(strtoll(copy_of(heading), NULL, 10), 1);
    const int64_t times = pace_min(asked, *room / pace_max(part.length, 1));
    char *bytes = for_this_input((size_t)(times * part.length));
    for (int64_t i = 0; i < times && part.length > 0; i++)
        memcpy(bytes + i * part.length, part.text, (size_t)part.length);
    write_file(name, O_APPEND, bytes, (size_t)(times * part.length));
    *room -= times * part.length;
}

void unpack(pace_cell input) {
    static const char mark[] = "\n==> ";
    whole_input = input;
    pace_cell lines = take_until(&input, mark);
    for (option_count = 0; lines.length > 0 && option_count < MAX_OPTIONS;)
        options[option_count++] = copy_of(take_until(&lines, "\n"));
    int64_t room = MAX_BYTES;
    for (int i = 0; i < MAX_FILES && input.length > 0; i++)
        unpack_part(take_until(&input, mark), &room);
}

void insert_charsmap(void) {
    const pace_cell map = contents_of("charsmap"), json = contents_of("tokenizer.json");
    const char *mark = map.text && json.text ? strchr(json.text, '@') : NULL;
    if (!mark)
        return;
    char *text = for_this_input((size_t)(json.length + 2 * map.length + 8));
    char *end = mempcpy(text, json.text, (size_t)(mark - json.text));
    end += EVP_EncodeBlock((unsigned char *)end, (const unsigned char *)map.text, (int)map.length);
    end = stpcpy(end, mark + 1);
    put_file("tokenizer.json", text, (size_t)(end - text));
}

void forget_input(void) {
    while (block_count > 0)
        free(blocks[--block_count]);
    option_count = 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind;
    return walk->level == 0 ? 0 : remove(path);
}

void empty_folder(const char *path) {
    expect(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

void make_scratch(pace_path *path) {
    const char *temporary = getenv("TMPDIR");
    if (!temporary)
        temporary = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    pace_path_format(path, NULL, "%s/paceline-test-XXXXXX", temporary);
    expect(mkdtemp(path->text) != NULL);
}

int free_descriptors(void) {
    enum { FOLLOWED = 8 };
    int descriptors[FOLLOWED], sum = 0;
    for (int i = 0; i < FOLLOWED; i++)
        sum += descriptors[i] = dup(STDERR_FILENO);
    for (int i = 0; i < FOLLOWED; i++)
        close(descriptors[i]);
    return sum;
}
