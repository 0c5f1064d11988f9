/* One input that stands for some options and a folder of files:
 *
 *   key=value
 *   ==> folder/name
 *   its bytes
 *   ==> name*100
 *   bytes that are added to the file a hundred times */
#ifndef PACE_TESTS_FUZZ_INPUT_H
#define PACE_TESTS_FUZZ_INPUT_H

#include "base/file.h"
#include "base/memory.h"
#include "io/table/cell.h"

#include <math.h>
#include <stdlib.h>

#define expect(condition) ((condition) ? (void)0 : broken(#condition, __FILE__, __LINE__))
_Noreturn void broken(const char *condition, const char *file, int line);

/* Writes the files into the current folder. No name leads out of it. */
void unpack(pace_cell input);

/* NULL if the input has no such option. */
const char *option(const char *key);
int64_t option_number(const char *key, int64_t least, int64_t most); /* `least` by default */

/* Whether the input holds this lower-case text anywhere, in any letter case. */
bool input_holds(const char *text);

/* What the next four return is freed by forget_input. */
void *for_this_input(size_t size);
pace_cell contents_of(const char *path); /* with a NUL after it; `text` is NULL if it is absent */
char **lines_of(const char *path, int most); /* ends with NULL */
pace_cell exact_copy(const char *text); /* without its NUL, so that a sanitizer sees a read of it */
void forget_input(void);

void put_file(const char *path, const void *bytes, size_t size);

/* Copies the files of a folder under tests/ into the current one, except those that it has. */
void borrow_files(const char *fixture);

/* "@" in tokenizer.json becomes the file "charsmap" in base64, whose bytes can so change singly. */
void insert_charsmap(void);

/* A new folder, in memory where that can be had, since the library syncs what it writes. */
void make_scratch(pace_path *path);
void empty_folder(const char *path);

/* A number that changes when a descriptor is left open. */
int free_descriptors(void);

#endif
