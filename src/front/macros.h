/* Defining and expanding macros. */
#ifndef KILN_FRONT_MACROS_H
#define KILN_FRONT_MACROS_H

#include "front/token.h"

typedef struct {
    table *names;
    arena *memory;
    int depth;
    long token_count; /* How many tokens expansion has made. */
} c_expander;

/* A list being built. Zero is the empty one. */
typedef struct {
    c_token *first, *last;
} c_token_list;

static inline void c_link_token(c_token_list *list, c_token *token) {
    *(list->last ? &list->last->next : &list->first) = token;
    list->last = token;
}

/* Ends the list with a TOKEN_END at the place of `near`, and gives its first token. */
c_token *c_end_list(c_expander *e, c_token_list *list, const c_token *near);

/* `line` is what follows #define. */
void c_define_macro(c_expander *e, c_token *line);
/* Takes the first token from `*input`, and either moves it to `out` or puts its expansion back. */
void c_expand_next(c_expander *e, c_token **input, c_token_list *out);
/* Uses up a whole list. */
c_token *c_expand_all(c_expander *e, c_token *input);

#endif
