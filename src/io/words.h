/* Words in the text of a file, taken alike in every locale. */
#ifndef KILN_IO_WORDS_H
#define KILN_IO_WORDS_H

#include "base/letters.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { DOS_END_OF_FILE = 0x1a };

static inline bool is_blank(int letter) {
    return letter == ' ' || letter == '\t' || letter == '\f' || letter == DOS_END_OF_FILE;
}
static inline bool is_one_of(int letter, const char *set) { return letter && strchr(set, letter); }

static inline const char *past_byte_order_mark(const char *string) {
    return string + (strncmp(string, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
}

static inline bool has_utf16_mark(const char *start, size_t length) {
    return length >= 2 && (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2));
}

/* Passes over the digits at `*at`. False if there are none, or if they make 2^63 or more. */
bool take_whole_number(const char **at, int64_t *value);

/* A file's own words for a message: cut short, and with '?' for what a terminal would act on. */
typedef struct {
    char text[104];
} excerpt;
excerpt quote_letters(const char *letters, size_t length);
static inline excerpt quote_string(const char *string) { return quote_letters(string, strlen(string)); }

/* KILN_ERROR_FORMAT: "<name>, line <number>: <reason>". */
kiln_status fail_at_line(const char *name, int64_t number, const char *reason, const char *advice);

#endif
