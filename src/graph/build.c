#include "graph/build.h"

#include "base/floats.h"
#include "compile/library.h"
#include "graph/recording.h"
#include "ir/op_info.h"
#include "kiln/arrays.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* How many of a storage's newest nodes are searched for an equal view. */
enum { VIEW_SEARCH_LENGTH = 16 };

kiln_status check_shape(const kiln_shape *shape) {
    if (shape->rank < 0 || shape->rank > KILN_MAX_RANK)
        return refuse(
            KILN_ERROR_SHAPE,
            cause("an array cannot have %" PRId64 " dimensions; the most is %d", shape->rank, KILN_MAX_RANK),
            "Merge some axes.");
    int64_t size = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->extents[axis] < 0)
            return refuse(KILN_ERROR_SHAPE, cause("shape %s has a negative extent", show_shape(shape).text),
                          "Give extents of 0 or more.");
        if (__builtin_mul_overflow(size, larger(shape->extents[axis], 1), &size) || size > MAX_ELEMENTS)
            return refuse(
                KILN_ERROR_SHAPE,
                cause("shape %s is too large: it has more than 2^58 elements", show_shape(shape).text),
                "Check how the extents were computed.");
    }
    return KILN_OK;
}

kiln_status broadcast_shapes(kiln_shape *shape, const kiln_shape *other) {
    if (other->rank == 0 || same_shape(shape, other)) return KILN_OK;
    kiln_shape result = shape->rank > other->rank ? *shape : *other;
    for (int64_t back = 1; back <= smaller(shape->rank, other->rank); back++) {
        int64_t a = shape->extents[shape->rank - back], b = other->extents[other->rank - back];
        if (a != b && a != 1 && b != 1)
            return refuse(
                KILN_ERROR_SHAPE,
                cause("shapes %s and %s do not broadcast: axis %" PRId64 " has extents %" PRId64
                      " and %" PRId64,
                      show_shape(shape).text, show_shape(other).text, -back, a, b),
                "Slice or reshape an operand so that these extents are equal, or one of them is 1.");
        result.extents[result.rank - back] = a == 1 ? b : a;
    }
    *shape = result;
    return check_shape(shape);
}

static bool all_present(int count, node *const *operands) {
    for (int i = 0; i < count; i++)
        if (!operands[i]) return false;
    return true;
}

static bool reads_tagged(const node *made) {
    for (int i = 0; i < made->operand_count; i++)
        if (operand_of(made, i)->tags) return true;
    return false;
}

static node *recorded(node *made, primitive which, const void *settings, size_t settings_bytes) {
    if (!made || !reads_tagged(made)) return made;
    node *operands[MOST_OPERATION_NODES];
    for (int i = 0; i < made->operand_count; i++) operands[i] = operand_of(made, i);
    return record_primitive(which, settings, settings_bytes, made->operand_count, operands, made);
}

/* The shape is that of the first `shaping` operands broadcast together. */
static node *new_broadcast(node_kind kind, kiln_dtype dtype, int shaping, int count, node *const *operands) {
    kiln_shape shape = shaping ? *shape_of(operands[0]) : KILN_SCALAR_SHAPE;
    for (int i = 1; i < shaping; i++)
        if (broadcast_shapes(&shape, shape_of(operands[i])) != KILN_OK) return NULL;
    return new_node(kind, dtype, &shape, count, operands);
}

static node *new_apply(ir_op op, kiln_dtype dtype, int count, node *const *operands) {
    node *made = new_broadcast(NODE_APPLY, dtype, count, count, operands);
    if (made) made->as.op = op;
    return recorded(made, PRIMITIVE_APPLY, &op, sizeof op);
}

node *node_stored(storage *in, kiln_dtype dtype, const layout *where) {
    if (!in) return NULL;
    node *made = new_node(NODE_STORED, dtype, &where->shape, 0, NULL);
    if (made) store_node(made, in, where);
    discard_storage(in);
    return made;
}

node *node_allocated(device *owner, kiln_dtype dtype, const kiln_shape *shape) {
    layout dense = dense_layout(shape);
    return node_stored(allocate_storage(owner, shape_size(shape) * (int64_t)kiln_dtype_size(dtype)), dtype,
                       &dense);
}

node *node_scalar(kiln_dtype dtype, scalar value) {
    node *made = new_node(NODE_SCALAR, dtype, &KILN_SCALAR_SHAPE, 0, NULL);
    if (made) made->as.scalar.value = value;
    return made;
}

node *node_integer(kiln_dtype dtype, int64_t value) {
    return node_scalar(dtype, convert_scalar((scalar){{(uint64_t)value}}, KILN_I64, dtype));
}

node *node_real(kiln_dtype dtype, double value) {
    return node_scalar(dtype, convert_scalar((scalar){{f64_bits(value)}}, KILN_F64, dtype));
}

node *node_literal(kiln_dtype dtype, double value) {
    node *made = node_real(dtype, value);
    if (made) made->as.scalar.is_literal = true;
    return made;
}

node *node_zeros(const node *like) {
    return like ? node_broadcast(node_on(node_literal(like->dtype, 0), like->owner), shape_of(like)) : NULL;
}

/* Conversion to an integer saturates, which finds its extremes. */
node *node_extreme(kiln_dtype dtype, bool greatest) {
    return node_literal(dtype, greatest ? INFINITY : dtype == KILN_BOOL ? 0 : -INFINITY);
}

node *node_iota(int64_t extent, int axis, int rank) {
    kiln_shape shape = {.rank = rank};
    for (int k = 0; k < rank; k++) shape.extents[k] = k == axis ? extent : 1;
    return check_shape(&shape) == KILN_OK ? new_node(NODE_IOTA, KILN_I64, &shape, 0, NULL) : NULL;
}

node *node_on(node *x, device *owner) {
    if (!x || x->owner) return x;
    node *bound = node_copy(x);
    if (bound) bound->owner = owner;
    return bound;
}

node *node_apply(ir_op op, node *const *operands) {
    const ir_op_info *info = &ir_ops[op];
    if (!all_present(info->operand_count, operands)) return NULL;
    return new_apply(op, info->gives_bool ? KILN_BOOL : operands[0]->dtype, info->operand_count, operands);
}

node *node_unary(ir_op op, node *x) { return node_apply(op, (node *[3]){x}); }

node *node_binary(ir_op op, node *x, node *y) { return node_apply(op, (node *[3]){x, y}); }

node *node_select(node *condition, node *if_true, node *if_false) {
    node *operands[] = {condition, if_true, if_false};
    return all_present(3, operands) ? new_apply(IR_SELECT, if_true->dtype, 3, operands) : NULL;
}

node *node_cast(node *x, kiln_dtype dtype) {
    if (!x || x->dtype == dtype) return x;
    if (x->kind == NODE_SCALAR) {
        node *made = node_scalar(dtype, convert_scalar(x->as.scalar.value, x->dtype, dtype));
        if (made) made->as.scalar.is_literal = x->as.scalar.is_literal;
        return made;
    }
    return new_apply(IR_CONVERT, dtype, 1, &x);
}

node *node_bit_cast(node *x, kiln_dtype dtype) {
    return !x || x->dtype == dtype ? x : new_apply(IR_BIT_CAST, dtype, 1, &x);
}

node *node_copy(node *x) { return x ? new_apply(IR_CONVERT, x->dtype, 1, &x) : NULL; }

node *node_part(node *x, int part) {
    node *made = x ? new_node(NODE_PART, real_dtype(x->dtype), shape_of(x), 1, &x) : NULL;
    if (made) made->as.part = part;
    return recorded(made, PRIMITIVE_PART, &part, sizeof part);
}

node *node_pair(node *real, node *imaginary) {
    if (!real || !imaginary) return NULL;
    node *made = new_broadcast(NODE_PAIR, promote(real->dtype, KILN_C64), 2, 2, (node *[]){real, imaginary});
    return recorded(made, PRIMITIVE_PAIR, NULL, 0);
}

node *node_function(const ir_function *function, kiln_dtype dtype, int count, node *const *operands) {
    if (!function || !all_present(count, operands)) return NULL;
    node *made = new_broadcast(NODE_FUNCTION, dtype, count, count, operands);
    if (made) made->as.function = function;
    return recorded(made, PRIMITIVE_FUNCTION, &function, sizeof(void *));
}

const ir_function *library_function(const char *stem, kiln_dtype precision) {
    char name[64];
    snprintf(name, sizeof name, "%s_%s", stem, ir_type_name(working_type(part_type(precision))));
    const ir_function *found;
    return find_library_function(name, &found) == KILN_OK ? found : NULL;
}

node *node_check(node *value, node *holds, const ir_check *check, int count, node *const *details) {
    node *operands[2 + IR_MAX_CHECK_VALUES] = {value, holds};
    for (int i = 0; i < count; i++) operands[2 + i] = details[i];
    if (!all_present(2 + count, operands)) return NULL;
    node *made = new_broadcast(NODE_CHECK, value->dtype, 2 + count, 2 + count, operands);
    if (made) made->as.check = check;
    return recorded(made, PRIMITIVE_CHECK, NULL, 0);
}

/* Equal views share a node, so that a kernel loads them once. */
static node *view_of_storage(storage *in, kiln_dtype dtype, const layout *where) {
    node *known = in->first_node;
    for (int i = 0; known && i < VIEW_SEARCH_LENGTH; i++, known = known->as.stored.next)
        if (known->dtype == dtype && !known->tags && same_layout(&known->layout, where))
            return keep_for_call(known);
    return node_stored(in, dtype, where);
}

bool can_retype(const node *x, kiln_dtype dtype) {
    return x->kind == NODE_STORED && is_dense(&x->layout) &&
           node_address(x) % (size_t)ir_type_size(part_type(dtype)) == 0 &&
           (size_t)x->layout.offset * kiln_dtype_size(x->dtype) % kiln_dtype_size(dtype) == 0;
}

node *node_retyped(const node *x, kiln_dtype dtype) {
    int64_t size = (int64_t)kiln_dtype_size(dtype);
    layout run = dense_layout(&KILN_SHAPE(node_bytes(x) / size));
    run.offset = x->layout.offset * (int64_t)kiln_dtype_size(x->dtype) / size;
    return view_of_storage(x->as.stored.in, dtype, &run);
}

static node *new_view(node *x, const layout *view) {
    layout composed;
    bool can_compose = (x->kind == NODE_STORED || x->kind == NODE_VIEW) && shape_size(&view->shape) > 0 &&
                       compose_layouts(view, &x->layout, &composed);
    if (can_compose && x->kind == NODE_STORED) return view_of_storage(x->as.stored.in, x->dtype, &composed);

    node *source = can_compose ? operand_of(x, 0) : x;
    node *made = new_node(NODE_VIEW, x->dtype, &view->shape, 1, &source);
    if (!made) return NULL;
    made->layout = can_compose ? composed : *view;
    made->owner = x->owner;
    return made;
}

node *node_view(node *x, const layout *view) {
    if (!x || (view->offset == 0 && same_shape(&view->shape, shape_of(x)) && is_dense(view))) return x;
    node *made = new_view(x, view);
    return x->tags ? record_primitive(PRIMITIVE_VIEW, view, sizeof *view, 1, &x, made) : made;
}

node *node_reshape(node *x, const kiln_shape *shape) {
    layout dense = dense_layout(shape);
    return node_view(x, &dense);
}

node *node_broadcast(node *x, const kiln_shape *shape) {
    if (!x || same_shape(shape_of(x), shape)) return x;
    if (check_broadcast(shape_of(x), shape) != KILN_OK) return NULL;
    layout dense = dense_layout(shape_of(x)), broadcast = broadcast_layout(&dense, shape);
    return node_view(x, &broadcast);
}

kiln_status check_broadcast(const kiln_shape *from, const kiln_shape *to) {
    bool fits = from->rank <= to->rank;
    for (int64_t back = 1; fits && back <= from->rank; back++) {
        int64_t extent = from->extents[from->rank - back];
        fits = extent == 1 || extent == to->extents[to->rank - back];
    }
    if (fits) return KILN_OK;
    return refuse(
        KILN_ERROR_SHAPE,
        cause("shape %s does not broadcast to shape %s", show_shape(from).text, show_shape(to).text),
        "Counting from the last axis, each extent must be the target's, or 1.");
}

node *node_permute(node *x, const int *order) {
    if (!x) return NULL;
    layout dense = dense_layout(shape_of(x)), permuted = {0};
    for (int k = 0; k < rank_of(x); k++) add_axis(&permuted, extent_of(x, order[k]), dense.strides[order[k]]);
    return node_view(x, &permuted);
}

node *node_slice(node *x, int axis, int64_t start, int64_t count, int64_t step) {
    if (!x) return NULL;
    layout sliced = dense_layout(shape_of(x));
    slice_axis(&sliced, axis, start, count, step);
    return node_view(x, &sliced);
}

node *node_overlay(node *base, const layout *region, node *patch) {
    if (!base || !patch) return NULL;
    if (patch->size == 0) return base;
    node *made = new_node(NODE_OVERLAY, base->dtype, shape_of(base), 2, (node *[]){base, patch});
    if (!made) return NULL;
    made->layout = *region;
    made->layout.shape = *shape_of(base);
    layout shaped = *region;
    shaped.shape = *shape_of(patch);
    return recorded(made, PRIMITIVE_OVERLAY, &shaped, sizeof shaped);
}

node *node_gather(node *x, node *const *coordinates) {
    if (!x || !all_present(rank_of(x), coordinates)) return NULL;
    node *operands[KILN_MAX_RANK + 1];
    for (int axis = 0; axis < rank_of(x); axis++) operands[axis] = coordinates[axis];
    operands[rank_of(x)] = x;
    node *made = new_broadcast(NODE_GATHER, x->dtype, rank_of(x), rank_of(x) + 1, operands);
    return recorded(made, PRIMITIVE_GATHER, NULL, 0);
}

node *node_reduce(node *x, const reduction *how, node *identity, bool keep) {
    if (!x || !identity) return NULL;
    kiln_shape shape = {0};
    for (int axis = 0; axis < rank_of(x); axis++) {
        bool is_reduced = how->axes >> axis & 1;
        if (keep || !is_reduced) shape.extents[shape.rank++] = is_reduced ? 1 : extent_of(x, axis);
    }
    kiln_dtype dtype = how->gives_position ? KILN_I64 : x->dtype;
    if (x->size == 0) return node_on(node_broadcast(node_cast(identity, dtype), &shape), x->owner);
    node *made = new_node(NODE_REDUCE, dtype, &shape, 2, (node *[]){x, identity});
    if (made) made->as.reduce = *how;
    return recorded(made, PRIMITIVE_REDUCE, how, sizeof *how);
}

node *node_routine(const routine *kind, kiln_dtype dtype, const kiln_shape *shape, int count,
                   node *const *operands) {
    if (is_kind(dtype, KINDS_FLOATING) && is_any_differentiated(count, operands)) {
        refuse_to_differentiate("a parallel algorithm that it uses");
        return NULL;
    }
    node *made = all_present(count, operands) ? new_node(NODE_ROUTINE, dtype, shape, count, operands) : NULL;
    if (made) made->as.routine.kind = kind;
    return made;
}

node *node_write(node *target, node *source, node *positions) {
    if (!target || !source) return NULL;
    if (is_differentiated(target) || is_differentiated(source)) {
        refuse_to_differentiate("a write that it makes");
        return NULL;
    }
    int count = positions ? 3 : 2;
    node *operands[] = {source, positions ? positions : target, target};
    return new_broadcast(NODE_WRITE, target->dtype, count - 1, count, operands);
}
