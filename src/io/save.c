/* The public functions that save. */
#include "array/arguments.h"
#include "base/error.h"
#include "base/float_environment.h"
#include "base/interruption.h"
#include "base/letters.h"
#include "base/system_files.h"
#include "io/foreign.h"
#include "io/formats.h"
#include "kiln.h"

#include <string.h>

/* The command reads a member of an archive as FILE:NAME, and a file of that name would hide it. */
static kiln_status refuse_member(const char *path) {
    const char *name = file_name_of(path);
    if (!find_word(name, ".npz:") && !find_word(name, ".safetensors:")) return KILN_OK;
    return fail(KILN_ERROR_VALUE, cause("cannot write %s: it names one array of an archive", path),
                "An archive is written whole: give save_all each array with its name.");
}

static kiln_status choose_format(const char *path, const save_request *asked, const file_format **format) {
    if (asked->options.format) return find_format(asked->options.format, format);
    TRY(refuse_member(path));
    if ((*format = format_of_path(path))) return KILN_OK;
    TRY(refuse_foreign_suffix(path));
    bool is_sparse = asked->count == 1 && kiln_is_sparse(asked->items[0].array);
    return find_format(is_sparse ? "mtx" : "npy", format);
}

static kiln_status check_contents(const char *path, const save_request *asked, const file_format *format) {
    if (asked->options.compress && strcmp(format->name, "npz") != 0)
        return fail(KILN_ERROR_VALUE, cause("cannot compress %s: its format is %s", path, format->name),
                    "Give the file a name that ends in .npz, or do not ask to compress it.");
    for (size_t i = 0; i < asked->count; i++)
        if (kiln_is_sparse(asked->items[i].array) && !format->holds_sparse)
            return fail(
                KILN_ERROR_TYPE,
                cause("cannot write %s: the format %s cannot hold a sparse matrix", path, format->name),
                "Give the file a name that ends in .mtx, or convert the matrix with sparse.to_dense.");
    return format->archive ? check_member_names(asked->count, asked->items, path) : KILN_OK;
}

/* All that can be refused before the file is touched. */
static kiln_status prepare(const char *path, const save_request *asked, bool needs_archive,
                           const file_format **format) {
    for (size_t i = 0; i < asked->count; i++) TRY(kiln_check(asked->items[i].array));
    TRY(choose_format(path, asked, format));
    if (needs_archive && !(*format)->archive)
        return fail(
            KILN_ERROR_VALUE,
            cause("cannot write %s: the format %s holds one array, without a name", path, (*format)->name),
            "Give the file a name that ends in .npz or .safetensors.");
    return check_contents(path, asked, *format);
}

static kiln_status write_format(replacement *file, const file_format *format, const save_request *asked) {
    WITH_DEFAULT_FLOATS;
    KILN_SCOPE;
    TRY(format->write(file, asked));
    return check_interruption();
}

kiln_status save_to_descriptor(int descriptor, const char *name, kiln_array *a,
                               const kiln_save_options *options) {
    save_request asked = {1, &(kiln_named_array){UNNAMED_ARRAY, a}, *options};
    const file_format *format;
    TRY(prepare(name, &asked, false, &format));
    return write_format(&(replacement){.descriptor = descriptor, .path = name}, format, &asked);
}

static kiln_status save_to_path(const char *path, const save_request *asked, bool needs_archive) {
    const file_format *format;
    replacement file;
    TRY(prepare(path, asked, needs_archive, &format));
    TRY(begin_replacement(&file, path, 0666));
    return end_replacement(&file, write_format(&file, format, asked), true);
}

static kiln_status save_one(const char *function, kiln_array *a, const char *path,
                            const kiln_save_options *options) {
    TRY(kiln_check(a));
    save_request asked = {.count = 1, .items = &(kiln_named_array){UNNAMED_ARRAY, a}};
    TRY(take_file_arguments(function, path, options, &asked.options, sizeof asked.options));
    return save_to_path(path, &asked, false);
}

kiln_status kiln_save(kiln_array *a, const char *path) { return save_one(__func__, a, path, NULL); }

kiln_status kiln_save_ex(kiln_array *a, const char *path, const kiln_save_options *options) {
    return save_one(__func__, a, path, options);
}

static kiln_status check_list(size_t count, const kiln_named_array *list) {
    PUBLIC_CALL_NAMED("kiln_save_all");
    return require_list(count, list, "list");
}

kiln_status kiln_save_all(size_t count, const kiln_named_array *list, const char *path,
                          const kiln_save_options *options) {
    TRY(check_list(count, list));
    save_request asked = {.count = count, .items = list};
    TRY(take_file_arguments(__func__, path, options, &asked.options, sizeof asked.options));
    return save_to_path(path, &asked, true);
}
