/* Keeping the credentials of a URL out of error messages, which end up in shared logs.
 *
 * A message needs neither a login nor a query, so both go whole. io/secrets.h is for commands,
 * whose other parts must stay. libpaceline and the command both compile this, so it uses nothing
 * else. */
#ifndef PACE_BASE_URL_H
#define PACE_BASE_URL_H

#include <stddef.h>

/* Copies as much of `text` as fits, with three asterisks for each login and query. */
void pace_copy_without_credentials(char *out, size_t size, const char *text);

#endif
