#include "io/npy.h"

#include "base/error.h"
#include "base/files.h"
#include "base/heap.h"
#include "io/foreign.h"
#include "io/host_copy.h"
#include "io/npy_header.h"
#include "kiln.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PIECE_BYTES = 64 << 10 };

typedef struct {
    const char *path;
    int descriptor;
    LIST(char) part; /* The part of the file being read, with room for a terminator. */
} input;

/* SIZE_MAX for a pipe, whose length nobody knows. */
static size_t bytes_left(const input *file) {
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) return SIZE_MAX;
    return (size_t)larger(0, facts.st_size - lseek(file->descriptor, 0, SEEK_CUR));
}

/* Reads until the part has `wanted` bytes or the file ends. Memory grows only with what has arrived. */
static kiln_status extend_part(input *file, size_t wanted) {
    while (file->part.count < wanted) {
        size_t had = file->part.count;
        if (!LIST_RESERVE(&file->part,
                          (size_t)smaller((int64_t)wanted, (int64_t)had + FIRST_PIECE_BYTES) + 1))
            return KILN_ERROR_MEMORY;
        size_t end = (size_t)smaller((int64_t)wanted, (int64_t)file->part.capacity - 1);
        ssize_t length = read(file->descriptor, file->part.items + had, end - had);
        if (length == 0) break;
        if (length < 0 && errno != EINTR) return fail_on_file("read", file->path);
        if (length > 0) file->part.count += (size_t)length;
    }
    return KILN_OK;
}

static kiln_status fail_as_truncated(const input *file, const char *what, size_t wanted, size_t present) {
    return fail(KILN_ERROR_FORMAT,
                cause("%s is truncated: its %s should have %zu bytes, but has %zu", file->path, what, wanted,
                      present),
                "Copy or save the file again, and check that its disk is not full.");
}

static kiln_status read_part(input *file, const char *what, size_t wanted) {
    size_t left = bytes_left(file);
    if (left < wanted) return fail_as_truncated(file, what, wanted, left);
    if (left != SIZE_MAX && !LIST_RESERVE(&file->part, wanted + 1)) return KILN_ERROR_MEMORY;
    file->part.count = 0;
    TRY(extend_part(file, wanted));
    if (file->part.count < wanted) return fail_as_truncated(file, what, wanted, file->part.count);
    file->part.items[wanted] = '\0';
    return KILN_OK;
}

static kiln_status read_signature(input *file) {
    TRY(extend_part(file, NPY_SIGNATURE_BYTES));
    size_t length = file->part.count;
    if (length && file->part.items && !memcmp(file->part.items, NPY_SIGNATURE, length))
        return length == NPY_SIGNATURE_BYTES
                   ? KILN_OK
                   : fail_as_truncated(file, "signature", NPY_SIGNATURE_BYTES, length);
    TRY(extend_part(file, TELLING_BYTES));
    return fail_on_foreign_file(file->path, file->part.items, file->part.count);
}

static kiln_status read_header(input *file, npy_header *header) {
    TRY(read_signature(file));
    TRY(read_part(file, "version", 2));
    int major = (uint8_t)file->part.items[0], minor = (uint8_t)file->part.items[1];
    if (major < 1 || major > 3 || minor != 0)
        return fail(KILN_ERROR_FORMAT,
                    cause("%s claims version %d.%d of the .npy format", file->path, major, minor),
                    "Kiln reads versions 1.0, 2.0 and 3.0. Save the array again with numpy.save.");
    TRY(read_part(file, "header length", major == 1 ? 2 : 4));
    size_t length = 0;
    for (size_t i = file->part.count; i-- > 0;) length = length << 8 | (uint8_t)file->part.items[i];
    if (length > LONGEST_NPY_HEADER)
        return fail(
            KILN_ERROR_FORMAT,
            cause("%s claims a header of %zu bytes; the limit is %d", file->path, length, LONGEST_NPY_HEADER),
            "Copy the file again, or save it again with numpy.save.");
    TRY(read_part(file, "header", length));
    return parse_npy_header(file->part.items, file->path, header);
}

/* NumPy takes any byte but 0 as true, whereas kernels rely on 0 and 1. */
static void make_native(char *data, const npy_header *header) {
    if (header->dtype == KILN_BOOL)
        for (size_t i = 0; i < header->data_bytes; i++) data[i] = (char)(data[i] != 0);
    if (header->swapped_bytes < 2) return;
    for (char *number = data; number < data + header->data_bytes; number += header->swapped_bytes)
        for (char *low = number, *high = number + header->swapped_bytes - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
}

/* Column-major data is the transpose of a row-major array with the extents reversed. */
static kiln_array *from_column_major(const void *data, const npy_header *header) {
    int rank = (int)header->shape.rank;
    kiln_shape reversed = {.rank = rank};
    kiln_axes axes = {.count = rank};
    for (int axis = 0; axis < rank; axis++) {
        axes.axes[axis] = rank - 1 - axis;
        reversed.extents[axis] = header->shape.extents[rank - 1 - axis];
    }
    kiln_array *transposed = kiln_from_host(data, reversed, header->dtype);
    kiln_array *loaded = kiln_permute_dims(transposed, axes);
    kiln_free(transposed);
    return loaded;
}

static kiln_array *read_array(input *file) {
    npy_header header;
    if (read_header(file, &header) != KILN_OK || read_part(file, "data", header.data_bytes) != KILN_OK)
        return kiln_error_array();
    make_native(file->part.items, &header);
    if (header.is_fortran_order) return from_column_major(file->part.items, &header);
    return kiln_from_host(file->part.items, header.shape, header.dtype);
}

kiln_array *read_npy(int descriptor, const char *name) {
    input file = {.path = name, .descriptor = descriptor};
    kiln_array *loaded = read_array(&file);
    free(file.part.items);
    return loaded;
}

static kiln_status check_path(const char *function, const char *path) {
    if (path && path[0]) return KILN_OK;
    return fail(KILN_ERROR_VALUE, cause("%s: the path is %s", function, path ? "empty" : "NULL"),
                "Name a .npy file.");
}

kiln_array *kiln_load(const char *path) {
    if (check_path("kiln_load", path) != KILN_OK) return kiln_error_array();
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_on_file("open", path);
        return kiln_error_array();
    }
    kiln_array *loaded = read_npy(descriptor, path);
    close(descriptor);
    return loaded;
}

kiln_status write_npy(kiln_array *a, int descriptor, const char *name) {
    void *data;
    size_t bytes;
    TRY(copy_to_heap(a, &data, &bytes));
    kiln_shape shape = kiln_shape_of(a);
    text header = {0};
    append_npy_header(&header, &shape, kiln_dtype_of(a));
    replacement file = {.descriptor = descriptor, .path = name};
    kiln_status status = text_status(&header);
    if (status == KILN_OK) status = write_replacement(&file, header.data, header.length);
    if (status == KILN_OK) status = write_replacement(&file, data, bytes);
    free_text(&header);
    free(data);
    return status;
}

kiln_status kiln_save(kiln_array *a, const char *path) {
    TRY(kiln_check(a));
    TRY(check_path("kiln_save", path));
    replacement file;
    TRY(begin_replacement(&file, path, 0666));
    return end_replacement(&file, write_npy(a, file.descriptor, path), true);
}
