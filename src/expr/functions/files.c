#include "expr/registry.h"

static kiln_arg load(function_call *call) { return kiln_array_arg(kiln_load(text_at(call, 0))); }

static kiln_arg save(function_call *call) {
    require(call, kiln_save(array_at(call, 1), text_at(call, 0)));
    return none_value();
}

static kiln_arg print(function_call *call) {
    require(call, print_values(call->args[0].as.items, call->args[0].count));
    return none_value();
}

static const function_row rows[] = {
    {{"load", "", "file", "The array in a .npy file."}, load, {0}},
    {{"print", "", "*values", "Writes the values to standard output."}, print, {0}},
    {{"save", "", "file, arr", "Writes an array to a .npy file of exactly that name."}, save, {0}},
};
DEFINE_FAMILY(files, rows);
