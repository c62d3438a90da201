/* What an expression can say about its derivative. */
#include "expr/registry.h"

static const function_row rows[] = {
    {{"stop_gradient", "", "x, /", "A copy of x that every derivative takes for a constant."},
     call_of_array,
     {.of_array = kiln_stop_gradient}},
};
DEFINE_FAMILY(grad, rows);
