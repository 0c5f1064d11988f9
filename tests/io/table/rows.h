/* Reads a whole table into text that a test can compare. */
#ifndef PACE_TESTS_IO_TABLE_ROWS_H
#define PACE_TESTS_IO_TABLE_ROWS_H

#include "support/support.h"

#include "io/table/table.h"

/* Gives "[name|name]cell|cell/cell|cell/", without the brackets where there is no header. The
 * caller frees `*out`, which may be asked for or not. */
pace_status read_rows(char **out, const char *path, const pace_table_options *options,
                      pace_error *error);

void assert_rows(const char *path, const char *expected);

/* Asserts that reading fails for bad input, with `part` in the message. */
void assert_refused(const char *path, const char *part);

#endif
