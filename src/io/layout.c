#include "io/layout.h"

#include "io/elements.h"
#include "kiln/arrays.h"

#include <inttypes.h>
#include <string.h>

enum { LINE_WIDTH = 75, LONGEST_IN_FULL = 1000 };

static const char repr_opening[] = "array(";

typedef struct {
    text *out, word;
    size_t line_start;
    const kiln_shape *shape;
    kiln_shape shown;
    element_format format;
    int64_t next_element;
    const char *comma;
    int margin, width; /* The column of the first bracket, and the last one that the brackets may reach. */
} page;

/* Saturates, because the other extents of an empty array may multiply to anything. */
static int64_t element_count(const kiln_shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (__builtin_mul_overflow(count, shape->extents[axis], &count)) count = INT64_MAX;
    return count;
}

kiln_shape shown_shape(const kiln_shape *shape) {
    kiln_shape shown = *shape;
    if (element_count(shape) > LONGEST_IN_FULL)
        for (int axis = 0; axis < shape->rank; axis++)
            shown.extents[axis] = smaller(shape->extents[axis], 2L * EDGE_ITEMS);
    return shown;
}

void append_extents(text *out, const kiln_shape *shape) {
    append(out, "(");
    for (int axis = 0; axis < shape->rank; axis++)
        append(out, "%s%" PRId64, axis ? ", " : "", shape->extents[axis]);
    append(out, shape->rank == 1 ? ",)" : ")");
}

static int column(const page *sheet) { return (int)(sheet->out->length - sheet->line_start); }

static void break_line(page *sheet, int newline_count, int indent) {
    text *out = sheet->out;
    while (column(sheet) > 0 && out->data[out->length - 1] == ' ') out->length--;
    for (int i = 0; i < newline_count; i++) append(out, "\n");
    sheet->line_start = out->length;
    append(out, "%*s", indent, "");
}

static void place_word(page *sheet, const char *word) {
    int rank = (int)sheet->shape->rank, indent = sheet->margin + rank;
    if (column(sheet) > indent && column(sheet) + (int)strlen(word) > sheet->width - rank)
        break_line(sheet, 1, indent);
    append(sheet->out, "%s", word);
}

static void place_separator(page *sheet, int axis) {
    int inner_axis_count = (int)sheet->shape->rank - 1 - axis;
    append(sheet->out, "%s ", sheet->comma);
    if (inner_axis_count) break_line(sheet, inner_axis_count, sheet->margin + axis + 1);
}

static void place_block(page *sheet, int axis) {
    if (axis == sheet->shape->rank) {
        sheet->word.length = 0;
        append_element(&sheet->word, &sheet->format, sheet->next_element++);
        place_word(sheet, text_string(&sheet->word));
        return;
    }
    append(sheet->out, "[");
    for (int64_t i = 0; i < sheet->shown.extents[axis]; i++) {
        if (i > 0) place_separator(sheet, axis);
        if (i == EDGE_ITEMS && sheet->shown.extents[axis] < sheet->shape->extents[axis]) {
            place_word(sheet, "...");
            place_separator(sheet, axis);
        }
        place_block(sheet, axis + 1);
    }
    append(sheet->out, "]");
}

/* A repr adds what its elements do not show. */
static void close_repr(page *sheet, kiln_dtype dtype) {
    int64_t count = element_count(sheet->shape);
    bool is_implied = dtype == KILN_BOOL || dtype == KILN_I64 || dtype == KILN_F64 || dtype == KILN_C128;
    text *notes = &sheet->word;
    notes->length = 0;
    if (count > LONGEST_IN_FULL || (count == 0 && sheet->shape->rank > 1)) {
        append(notes, "shape=");
        append_extents(notes, sheet->shape);
    }
    if (!is_implied || count == 0)
        append(notes, "%sdtype=%s", notes->length ? ", " : "", kiln_dtype_name(dtype));
    if (notes->length) {
        append(sheet->out, ", ");
        if (column(sheet) + (int)notes->length > sheet->width) break_line(sheet, 1, sheet->margin);
        append_bytes(sheet->out, notes->data, notes->length);
    }
    append(sheet->out, ")");
}

kiln_status append_array(text *out, const void *shown, const kiln_shape *shape, kiln_dtype dtype,
                         kiln_style style) {
    bool is_repr = style == KILN_STYLE_REPR;
    page sheet = {.out = out,
                  .line_start = out->length,
                  .shape = shape,
                  .shown = shown_shape(shape),
                  .comma = is_repr ? "," : "",
                  .margin = is_repr ? (int)strlen(repr_opening) : 0,
                  .width = is_repr ? LINE_WIDTH - 1 : LINE_WIDTH};
    sheet.format = choose_element_format(shown, element_count(&sheet.shown), dtype);
    if (is_repr) append(out, repr_opening);
    if (element_count(shape) == 0)
        append(out, "[]");
    else if (shape->rank == 0 && (!is_repr || dtype == KILN_BOOL))
        append_lone_element(out, shown, dtype);
    else
        place_block(&sheet, 0);
    if (is_repr) close_repr(&sheet, dtype);
    kiln_status status = text_status(&sheet.word);
    free_text(&sheet.word);
    return status == KILN_OK ? text_status(out) : status;
}
