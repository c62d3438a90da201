/* The bytes of an array as another type. They are regrouped by arithmetic, which fuses, in little-endian
 * order. */
#include "kiln/views.h"

#include "array/arguments.h"
#include "array/formulas.h"

static size_t part_bytes(kiln_dtype dtype) { return kiln_dtype_size(real_dtype(dtype)); }

/* A 1-D run of unsigned words, one for each part of each element. */
static node *as_words(node *x) {
    kiln_dtype word = integer_dtype(part_bytes(x->dtype), false);
    kiln_shape run = KILN_SHAPE(x->size * part_count(x->dtype));
    x = node_reshape(x, &KILN_SHAPE(x->size, 1));
    if (x && part_count(x->dtype) == 2)
        x = node_select(node_cast(node_iota(2, 1, 2), KILN_BOOL), node_part(x, 1), node_part(x, 0));
    return node_reshape(x && x->dtype == KILN_BOOL ? node_cast(x, word) : node_bit_cast(x, word), &run);
}

static node *every(node *run, int64_t step, int64_t first) {
    return run ? node_slice(run, 0, first, run->size / step, step) : NULL;
}

static node *split_words(node *words, kiln_dtype narrow) {
    int64_t bytes = (int64_t)kiln_dtype_size(narrow), ratio = (int64_t)kiln_dtype_size(words->dtype) / bytes;
    node *shifts =
        multiply(node_cast(node_iota(ratio, 1, 2), words->dtype), constant_like(words, 8 * (double)bytes));
    node *pieces = node_binary(IR_SHIFT_RIGHT, node_reshape(words, &KILN_SHAPE(words->size, 1)), shifts);
    return node_reshape(node_cast(pieces, narrow), &KILN_SHAPE(words->size * ratio));
}

static node *join_words(node *words, kiln_dtype wide) {
    int bytes = (int)kiln_dtype_size(words->dtype), ratio = (int)kiln_dtype_size(wide) / bytes;
    node *joined = node_cast(every(words, ratio, 0), wide);
    for (int i = 1; i < ratio; i++) {
        node *piece = node_cast(every(words, ratio, i), wide);
        joined =
            node_binary(IR_OR, joined, node_binary(IR_SHIFT_LEFT, piece, node_literal(wide, 8 * bytes * i)));
    }
    return joined;
}

static node *from_words(node *words, kiln_dtype dtype) {
    if (!words) return NULL;
    kiln_dtype word = integer_dtype(part_bytes(dtype), false);
    words = word < words->dtype ? split_words(words, word) : join_words(words, word);
    if (dtype == KILN_BOOL) return node_cast(words, dtype);
    node *parts = node_bit_cast(words, real_dtype(dtype));
    return part_count(dtype) == 1 ? parts : node_pair(every(parts, 2, 0), every(parts, 2, 1));
}

static node *reinterpret(node *x, kiln_dtype dtype) {
    kiln_shape shape = *shape_of(x);
    int64_t size = (int64_t)kiln_dtype_size(dtype), last = shape.rank - 1;
    int64_t row_bytes = (int64_t)kiln_dtype_size(x->dtype) * (last < 0 ? 1 : shape.extents[last]);
    if (last < 0 ? row_bytes != size : row_bytes % size != 0)
        return refuse_node(KILN_ERROR_SHAPE,
                           cause("an array of %s and shape %s cannot be seen as %s",
                                 kiln_dtype_name(x->dtype), show_shape(&shape).text, kiln_dtype_name(dtype)),
                           remedy("Give it a last axis whose bytes are a multiple of %d.", (int)size));
    if (last >= 0) shape.extents[last] = row_bytes / size;
    return check_shape(&shape) ? NULL : node_reshape(from_words(as_words(x), dtype), &shape);
}

kiln_array *kiln_view(kiln_array *x, kiln_dtype dtype) {
    PUBLIC_CALL;
    node *value = read_array(x);
    if (!value || resolve_dtype(&dtype, value->dtype)) return publish(NULL);
    if (dtype == value->dtype) return publish_view(open_array(x));
    kiln_array *own = publish(reinterpret(value, dtype));
    const array_view *opened = open_array(own);
    if (!opened) return own;
    array_view frozen = *opened;
    frozen.is_read_only = true;
    kiln_array *result = publish_view(&frozen);
    kiln_free(own);
    return result;
}
