/* Parses and runs a program over a few small arrays, and prints its result. */
#include "base/error.h"
#include "expr/registry.h"
#include "expr/session.h"
#include "fuzzing.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 2048 };

static bool reaches_files(const function_row *row) {
    for (size_t i = 0; i < files_functions.count; i++)
        if (row == &files_functions.rows[i]) return true;
    return strstr(row->info.signature, "file") != NULL;
}

/* An empty array counts too: the largest of its 2^32 empty sums is long work. */
static bool has_large_shape(kiln_shape shape) {
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.extents[axis] > 0) count *= (double)shape.extents[axis];
    return count > MOST_ELEMENTS;
}

static bool is_large(kiln_arg value) {
    if (value.kind == KILN_ARG_ARRAY) return has_large_shape(kiln_shape_of(value.as.array));
    for (int i = 0; value.kind == KILN_ARG_TUPLE && i < value.count; i++)
        if (is_large(value.as.items[i])) return true;
    return false;
}

/* The linker sends every call of a program through here, so that none touches a file or asks for long work.
 */
__typeof__(call_function) call_really __asm__("__real_call_function");
__typeof__(call_function) call_with_care __asm__("__wrap_call_function");

kiln_status call_with_care(const registered_function *function, int count, const kiln_arg *args,
                           const char *const *keywords, kiln_rng *generator, kiln_arg *result) {
    *result = none_value();
    if (!reaches_files(function->row) && !is_large(tuple_value(args, count))) {
        TRY(call_really(function, count, args, keywords, generator, result));
        if (!is_large(*result)) return KILN_OK;
        release_value(result);
    }
    return fail(KILN_ERROR_UNSUPPORTED, "the fuzzer leaves this call out", "Try another input.");
}

static void bind_arrays(session *state) {
    static const double numbers[24] = {4, 1, 0, 1, 3, 2, 0, 2, 5, -1, 0.5, 7, 1e300, -0.0, 255, -3};
    static const struct {
        const char *name;
        kiln_shape shape;
        kiln_dtype dtype;
    } arrays[] = {{"a", {2, {3, 4}}, KILN_F64}, {"b", {2, {4, 3}}, KILN_F32}, {"c", {3, {2, 3, 4}}, KILN_F64},
                  {"i", {1, {4}}, KILN_I32},    {"u", {1, {4}}, KILN_U8},     {"z", {1, {2}}, KILN_C64},
                  {"s", {2, {3, 3}}, KILN_F64}, {"m", {1, {3}}, KILN_BOOL}};
    /* Stored once; a program's writes go to its own copy. */
    static kiln_array *originals[COUNT_OF(arrays)];
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        if (!originals[i]) {
            kiln_array *wide = kiln_from_host(numbers, arrays[i].shape, KILN_F64);
            originals[i] = kiln_keep(kiln_astype(wide, arrays[i].dtype), KILN_NO_SCOPE);
            insist(kiln_eval(originals[i]) == KILN_OK, "an input is made");
        }
        insist(set_variable(state, arrays[i].name, kiln_array_arg(kiln_copy(originals[i]))) == KILN_OK,
               "an input is bound");
    }
}

void fuzz(const char *input, size_t size) {
    (void)size;
    session state = begin_session();
    state.generator = kiln_rng_seed(1);
    bind_arrays(&state);
    kiln_arg result;
    char *printed = NULL;
    if (succeeds(run_in_session(&state, input, &result)) && result.kind == KILN_ARG_ARRAY)
        succeeds(kiln_to_string(result.as.array, KILN_STYLE_REPR, &printed));
    free(printed);
    release_value(&result);
    end_session(&state);
    succeeds(kiln_synchronize());
}
