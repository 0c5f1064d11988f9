/* Turns a source's bytes into UTF-8, and refuses by name what is no text. */
#ifndef PACE_IO_TABLE_DECODER_H
#define PACE_IO_TABLE_DECODER_H

#include "io/table/source.h"

enum {
    PACE_DECODER_BYTES = 64 << 10,              /* are read at a time */
    PACE_DECODER_ROOM = 3 * PACE_DECODER_BYTES, /* is the most that they become */
};

typedef enum pace_charset {
    PACE_ASCII_SO_FAR,
    PACE_UTF8,
    PACE_WINDOWS_1252,
    PACE_UTF16_LITTLE,
    PACE_UTF16_BIG,
} pace_charset;

/* Set `source`, `name` and perhaps `takes_json`, and leave the rest zero. */
typedef struct pace_decoder {
    pace_source *source;
    const char *name;
    bool takes_json; /* else the text is to be a table */
    pace_charset encoding;
    bool started;
    bool ended;
    const char *fault; /* what is wrong right after the text given; the caller knows the line */
    int64_t held;      /* bytes of a character that the last read cut in two */
    unsigned char bytes[PACE_DECODER_BYTES];
} pace_decoder;

/* Writes up to PACE_DECODER_ROOM bytes of text, none of them NUL. */
pace_status pace_decoder_read(pace_decoder *decoder, char *text, int64_t *length,
                              pace_error *error);

#endif
