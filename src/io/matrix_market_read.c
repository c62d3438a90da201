/* Memory grows with the entries that have been read, never with a stated size. */
#include "base/error.h"
#include "base/heap.h"
#include "io/matrix_market.h"
#include "io/word_lines.h"
#include "io/words.h"
#include "kiln.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_EXTENT (((int64_t)1 << 58) - 1)

typedef enum { FORMAT_COORDINATE, FORMAT_ARRAY } format;
typedef enum { FIELD_REAL, FIELD_INTEGER, FIELD_COMPLEX, FIELD_PATTERN, FIELD_DOUBLE, FIELD_UNSIGNED } field;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } symmetry;

static const char *const objects[] = {"matrix", NULL};
static const char *const formats[] = {"coordinate", "array", NULL};
static const char *const fields[] = {"real",   "integer",          "complex", "pattern",
                                     "double", "unsigned-integer", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian", NULL};
static const char banner_advice[] =
    "Start the file with a line such as: %%MatrixMarket matrix coordinate real general";

/* A value is one of these, or two if it is complex. */
typedef union {
    double real;
    int64_t integer;
} part;

typedef struct {
    word_lines lines;
    format format;
    field field;
    symmetry symmetry;
    int64_t rows, columns, stated_count;
    int side; /* Of the diagonal, on which a symmetric file has had entries: 1 below, -1 above, 0 neither. */
    LIST(int64_t) row_list, column_list;
    LIST(part) values;
} reader;

static bool has_integers(const reader *file) {
    return file->field == FIELD_INTEGER || file->field == FIELD_UNSIGNED;
}

static int parts_of(const reader *file) { return file->field == FIELD_COMPLEX ? 2 : 1; }

/* ---- The header ---- */

static kiln_status choose_word(const word_lines *line, int place, const char *const *choices, int *chosen) {
    char listed[128] = "";
    for (*chosen = 0; choices[*chosen]; ++*chosen) {
        if (is_same_word(line->words[place], choices[*chosen])) return KILN_OK;
        snprintf(listed + strlen(listed), sizeof listed - strlen(listed), "%s%s", *chosen ? ", " : "",
                 choices[*chosen]);
    }
    return fail_on_line(line, cause("'%.60s' is not one of: %s", line->words[place], listed), banner_advice);
}

/* Only a byte order mark may come before it in its line. */
static bool has_banner_line(const char *letters) {
    for (const char *found = letters; (found = find_word(found, "%%MatrixMarket")); found++)
        if (found == letters || is_one_of(found[-1], "\r\n\xbf\xfe\xff")) return true;
    return false;
}

/* A banner that is out of place, has a blank in it or is in UTF-16 counts too, so that the file is refused as
 * what it is. Its entries would pass for a table. */
bool is_matrix_market(const char *start, size_t length) {
    char squeezed[TELLING_BYTES + 1] = "";
    for (size_t i = 0, count = 0; i < length && count < TELLING_BYTES; i++)
        if (start[i] && !is_blank(start[i])) squeezed[count++] = start[i];
    const char *first = past_byte_order_mark(start);
    first += strspn(first, " \t\r\n");
    return starts_with_word(first + strspn(first, "%"), "matrixmarket") || has_banner_line(squeezed);
}

static kiln_status read_banner(reader *file) {
    word_lines *line = &file->lines;
    TRY(read_words(line, 0));
    if (line->count == 0)
        return fail_on_line(line, "the file is empty", "Check that whatever writes it has finished.");
    const char *first = past_byte_order_mark(line->words[0]);
    first += strspn(first, "%");
    if (!is_same_word(first, "matrixmarket"))
        return fail_on_line(line, "it does not start with %%MatrixMarket", banner_advice);
    if (line->count != 5)
        return fail_on_line(line, cause("the banner has %d words, not 5", line->count), banner_advice);
    const char *const *choices[] = {objects, formats, fields, symmetries};
    int chosen[COUNT_OF(choices)];
    for (size_t i = 0; i < COUNT_OF(choices); i++) TRY(choose_word(line, (int)i + 1, choices[i], &chosen[i]));
    file->format = chosen[1];
    file->field = chosen[2];
    file->symmetry = chosen[3];
    if (file->field == FIELD_PATTERN && file->format == FORMAT_ARRAY)
        return fail_on_line(line, "an array cannot be a pattern",
                            "Write coordinate for array, or real for pattern.");
    if (file->field == FIELD_UNSIGNED && file->symmetry == SKEW_SYMMETRIC)
        return fail_on_line(line, "unsigned integers cannot be skew-symmetric",
                            "Write integer for unsigned-integer.");
    return KILN_OK;
}

static kiln_status count_array_values(reader *file) {
    int64_t size;
    if (__builtin_mul_overflow(file->rows, file->columns, &size) || size > LARGEST_EXTENT)
        return fail_on_line(
            &file->lines,
            cause("a dense matrix of %" PRId64 " by %" PRId64 " is too large", file->rows, file->columns),
            "Check the sizes, or use the format coordinate.");
    int64_t diagonal = file->symmetry == SKEW_SYMMETRIC ? -file->rows : file->rows;
    file->stated_count = file->symmetry == GENERAL ? size : (size + diagonal) / 2;
    return KILN_OK;
}

static kiln_status read_sizes(reader *file) {
    word_lines *line = &file->lines;
    int64_t *sizes[] = {&file->rows, &file->columns, &file->stated_count};
    int count = file->format == FORMAT_ARRAY ? 2 : 3;
    const char *advice =
        count == 2 ? "After the banner and the comments, give the rows and the columns."
                   : "After the banner and the comments, give the rows, the columns and the entries.";
    TRY(read_words(line, '%'));
    if (line->count != count)
        return fail_on_line(line,
                            line->count ? cause("there are %d sizes, not %d", line->count, count)
                                        : "the file ends before the sizes",
                            advice);
    for (int i = 0; i < count; i++) {
        TRY(integer_word(line, i, false, sizes[i]));
        if (*sizes[i] < 0 || *sizes[i] > LARGEST_EXTENT)
            return fail_on_line(line, cause("the size %" PRId64 " is not from 0 to 2^58 - 1", *sizes[i]),
                                advice);
    }
    if (file->symmetry != GENERAL && file->rows != file->columns)
        return fail_on_line(line,
                            cause("a matrix of %" PRId64 " by %" PRId64 " cannot be %s", file->rows,
                                  file->columns, symmetries[file->symmetry]),
                            "Correct the sizes, or write general in the first line.");
    return file->format == FORMAT_ARRAY ? count_array_values(file) : KILN_OK;
}

/* ---- The entries ---- */

static kiln_status read_index(const word_lines *line, int place, int64_t extent, int64_t *index) {
    TRY(integer_word(line, place, false, index));
    if (*index < 1 || *index > extent)
        return fail_on_line(
            line, cause("%s %" PRId64 " is not from 1 to %" PRId64, place ? "column" : "row", *index, extent),
            "In Matrix Market files indices count from 1. Check them against the sizes.");
    --*index;
    return KILN_OK;
}

static kiln_status read_value(const reader *file, int place, part value[2]) {
    value[0].real = 1;
    if (file->field == FIELD_PATTERN) return KILN_OK;
    if (has_integers(file))
        return integer_word(&file->lines, place, file->field == FIELD_UNSIGNED, &value[0].integer);
    for (int i = 0; i < parts_of(file); i++) TRY(real_word(&file->lines, place + i, &value[i].real));
    return KILN_OK;
}

/* Entries on both sides would be added to each other's mirror images, which nobody means. */
static kiln_status check_symmetry(reader *file, int64_t row, int64_t column, const part value[2]) {
    int side = (row > column) - (row < column);
    bool is_zero = (has_integers(file) ? value[0].integer == 0 : value[0].real == 0) && value[1].real == 0;
    const char *fault = NULL;
    if (side * file->side < 0) fault = "has entries on both sides of the diagonal";
    if (side == 0 && file->symmetry == SKEW_SYMMETRIC && !is_zero)
        fault = "has an entry on the diagonal that is not 0";
    if (side == 0 && file->symmetry == HERMITIAN && value[1].real != 0)
        fault = "has an entry on the diagonal that is not real";
    if (file->symmetry == SKEW_SYMMETRIC && has_integers(file) && value[0].integer == INT64_MIN)
        fault = "has an entry that cannot be negated";
    if (side != 0) file->side = side;
    if (!fault) return KILN_OK;
    return fail_on_line(&file->lines,
                        cause("the matrix is said to be %s, but %s", symmetries[file->symmetry], fault),
                        "List one triangle of it, or all of it with general in the first line.");
}

static kiln_status add_entry(reader *file, int64_t row, int64_t column, const part value[2]) {
    bool is_added = LIST_PUSH(&file->row_list, row) && LIST_PUSH(&file->column_list, column);
    for (int i = 0; i < parts_of(file); i++) is_added = is_added && LIST_PUSH(&file->values, value[i]);
    return is_added ? KILN_OK : KILN_ERROR_MEMORY;
}

/* In an array, the place is already known. */
static kiln_status read_entry(reader *file, int64_t row, int64_t column) {
    const word_lines *line = &file->lines;
    int index_count = file->format == FORMAT_COORDINATE ? 2 : 0;
    int count = index_count + (file->field == FIELD_PATTERN ? 0 : parts_of(file));
    if (line->count != count)
        return fail_on_line(line,
                            cause("an entry has %d words, but one of a %s %s matrix has %d", line->count,
                                  fields[file->field], formats[file->format], count),
                            "Give each entry a line of its own, and check the first line.");
    if (index_count) TRY(read_index(line, 0, file->rows, &row));
    if (index_count) TRY(read_index(line, 1, file->columns, &column));
    part value[2] = {{0}, {0}};
    TRY(read_value(file, index_count, value));
    if (file->symmetry != GENERAL) TRY(check_symmetry(file, row, column, value));
    TRY(add_entry(file, row, column, value));
    if (file->symmetry == GENERAL || row == column) return KILN_OK;
    if (file->symmetry == SKEW_SYMMETRIC)
        value[0] = has_integers(file) ? (part){.integer = -value[0].integer} : (part){-value[0].real};
    if (file->symmetry != SYMMETRIC) value[1].real = -value[1].real;
    /* NOLINTNEXTLINE(readability-suspicious-call-argument): its mirror image. */
    return add_entry(file, column, row, value);
}

/* An array lists each column from here down. */
static int64_t top_of_column(const reader *file, int64_t column) {
    return file->symmetry == GENERAL ? 0 : column + (file->symmetry == SKEW_SYMMETRIC);
}

static kiln_status read_entries(reader *file) {
    word_lines *line = &file->lines;
    for (int64_t count = 0, row = top_of_column(file, 0), column = 0;; count++) {
        TRY(read_words(line, '%'));
        if (line->count == 0 && count == file->stated_count) return KILN_OK;
        if (line->count == 0)
            return fail_on_line(line,
                                cause("the file ends after %" PRId64 " of the %" PRId64
                                      " entries that its sizes call for",
                                      count, file->stated_count),
                                "Copy or save it again, or correct the sizes.");
        if (count == file->stated_count)
            return fail_on_line(
                line, cause("there is more after the %" PRId64 " entries that the sizes call for", count),
                "Correct the sizes, or start a comment with %.");
        TRY(read_entry(file, row, column));
        if (++row >= file->rows) row = top_of_column(file, ++column);
    }
}

/* ---- The matrix ---- */

static kiln_dtype dtype_of(const reader *file) {
    if (has_integers(file)) return file->field == FIELD_UNSIGNED ? KILN_U64 : KILN_I64;
    return file->field == FIELD_COMPLEX ? KILN_C128 : KILN_F64;
}

static kiln_array *as_dense(const reader *file) {
    size_t parts = (size_t)parts_of(file);
    part *elements = allocate_zeroed((size_t)larger(1, file->rows * file->columns), parts * sizeof *elements);
    if (!elements) return kiln_error_array();
    for (size_t i = 0; i < file->row_list.count; i++)
        memcpy(
            &elements[(size_t)(file->row_list.items[i] * file->columns + file->column_list.items[i]) * parts],
            &file->values.items[i * parts], parts * sizeof *elements);
    kiln_array *dense = kiln_from_host(elements, KILN_SHAPE(file->rows, file->columns), dtype_of(file));
    free(elements);
    return dense;
}

static kiln_array *as_sparse(const reader *file) {
    kiln_shape list = KILN_SHAPE((int64_t)file->row_list.count);
    kiln_dtype index = larger(file->rows, file->columns) <= INT32_MAX ? KILN_I32 : KILN_I64;
    kiln_array *rows = kiln_astype(kiln_from_host(file->row_list.items, list, KILN_I64), index);
    kiln_array *columns = kiln_astype(kiln_from_host(file->column_list.items, list, KILN_I64), index);
    kiln_array *values = kiln_from_host(file->values.items, list, dtype_of(file));
    return kiln_sparse_from_coo(rows, columns, values, KILN_SHAPE(file->rows, file->columns));
}

kiln_status read_matrix_market(input_file *from, const kiln_load_options *options, kiln_array **loaded) {
    (void)options;
    reader file = {.lines.from = &from->bytes};
    kiln_status status = read_banner(&file);
    if (status == KILN_OK) status = read_sizes(&file);
    if (status == KILN_OK) status = read_entries(&file);
    if (status == KILN_OK)
        status = kiln_check(*loaded = file.format == FORMAT_ARRAY ? as_dense(&file) : as_sparse(&file));
    free(file.row_list.items);
    free(file.column_list.items);
    free(file.values.items);
    return status;
}
