#include "base/symbols.h"

const char *bind_symbols(const shared_library *library, const library_symbol *symbols, size_t count) {
    for (const library_symbol *symbol = symbols; symbol < symbols + count; symbol++)
        if (!find_function(library, symbol->name, symbol->pointer) && symbol->need == SYMBOL_REQUIRED)
            return symbol->name;
    return NULL;
}
