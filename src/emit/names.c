#include "emit/names.h"

#include "base/letters.h"

#include <string.h>

void make_symbol(char symbol[SYMBOL_CAPACITY], const char *name) {
    size_t length = sizeof "kiln_" - 1;
    memcpy(symbol, "kiln_", length);
    for (const char *at = name; at && *at && length + 1 < SYMBOL_CAPACITY; at++) {
        if (is_alphanumeric(*at))
            symbol[length++] = *at;
        else if (symbol[length - 1] != '_')
            symbol[length++] = '_';
    }
    symbol[length] = '\0';
}
