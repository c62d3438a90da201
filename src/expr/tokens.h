/* The words of a program. */
#ifndef KILN_EXPR_TOKENS_H
#define KILN_EXPR_TOKENS_H

#include "base/arena.h"

/* A stretch of the source. */
typedef struct {
    int offset, length;
} span;

typedef enum {
    TOKEN_END,
    TOKEN_BREAK, /* A semicolon, or a newline outside brackets. */
    TOKEN_NAME,  /* Also $1. */
    TOKEN_LITERAL,
    TOKEN_SYMBOL
} token_kind;

typedef struct {
    token_kind kind;
    int depth; /* How many brackets enclose it. */
    span place;
    const char *spelling;
    kiln_arg literal;
} token;

/* The last is TOKEN_END. Brackets are known to match. It leaves the arena at the first error. */
const token *read_tokens(arena *memory, const char *source);
/* Whether a bracket is still open or the last line ends in a backslash, so that a prompt should read on. */
bool is_unfinished(const char *source);

/* Adds the source line and a caret to the thread's last error, whose status it returns. */
kiln_status point_at(const char *source, span place);

#endif
