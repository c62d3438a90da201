#include "io/formats.h"

#include "array/arguments.h"
#include "io/foreign.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/png.h"
#include "io/safetensors.h"
#include "io/table/table.h"
#include "io/words.h"

#include <string.h>

#define AS_ROW(name, summary, ...) {name, __VA_ARGS__},
static const file_format formats[] = {FILE_FORMATS(AS_ROW)};

#define FOR_EACH_FORMAT(each) \
    for (const file_format *(each) = formats; (each) < formats + COUNT_OF(formats); (each)++)

static const file_format *format_named(const char *name) {
    FOR_EACH_FORMAT(each) {
        if (is_same_word(name, each->name)) return each;
        if (each->other_suffix && is_same_word(name, each->other_suffix)) return each;
    }
    return NULL;
}

kiln_status find_format(const char *name, const file_format **found) {
    if ((*found = format_named(name))) return KILN_OK;
    return fail(KILN_ERROR_VALUE, cause("there is no file format '%.60s'", name),
                "Name one of:" FORMAT_NAMES ".");
}

const file_format *format_of_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? format_named(dot + 1) : NULL;
}

kiln_status recognise_format(input_file *file, const file_format **found) {
    TRY(peek(file, NPY_SIGNATURE_BYTES));
    if (!is_npy(file->start, file->start_length)) TRY(peek(file, TELLING_BYTES));
    *found = NULL;
    FOR_EACH_FORMAT(each) {
        if (!*found && each->recognises && each->recognises(file->start, file->start_length)) *found = each;
    }
    if (*found && (*found)->read != read_table) return KILN_OK;
    TRY(refuse_known_foreign_file(file));
    if (!*found) return refuse_unknown_file(file);
    /* A Matrix Market file that has lost its first line would pass for a table. */
    const file_format *named = format_of_path(file->bytes.name);
    if (named && named->read == read_matrix_market) *found = named;
    return KILN_OK;
}

kiln_status take_file_arguments(const char *function, const char *path, const void *given, void *options,
                                size_t size) {
    PUBLIC_CALL_NAMED(function);
    TRY(copy_options(given, options, size));
    if (path && path[0]) return KILN_OK;
    return refuse(KILN_ERROR_VALUE, cause("the path is %s", path ? "empty" : "NULL"), "Name a file.");
}
