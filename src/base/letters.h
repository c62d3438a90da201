/* ASCII letters, taken alike in every locale. The C library's functions follow the program's locale, and in
 * Turkish the capital of i is not I. */
#ifndef KILN_BASE_LETTERS_H
#define KILN_BASE_LETTERS_H

#include "base/common.h"

#include <string.h>

static inline char lower_case(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}
static inline char upper_case(char letter) {
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}
static inline bool is_letter(char letter) { return lower_case(letter) != upper_case(letter); }
static inline bool is_alphanumeric(char letter) { return is_letter(letter) || is_digit(letter); }

/* The comparisons below take either case. This one reads no letter past the first that differs. */
static inline bool starts_with_word(const char *letters, const char *word) {
    for (; *word; letters++, word++)
        if (lower_case(*letters) != lower_case(*word)) return false;
    return true;
}
static inline bool is_word(const char *letters, size_t length, const char *word) {
    return length == strlen(word) && starts_with_word(letters, word);
}
static inline bool is_same_word(const char *string, const char *word) {
    return is_word(string, strlen(string), word);
}
/* NULL if it is not there. */
static inline const char *find_word(const char *string, const char *word) {
    while (*string && !starts_with_word(string, word)) string++;
    return *string ? string : NULL;
}

#endif
