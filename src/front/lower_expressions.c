#include "front/builtins.h"
#include "front/lower.h"

enum { MAX_DEPTH = 1024, MAX_WORK = 1 << 20 };

void c_spend(c_lowering *l, const c_node *node, long steps) {
    if ((l->work += steps) > MAX_WORK)
        CANNOT_LOWER(l, node, "Use loops in place of repeated calls, and pointers in place of large copies.",
                     "with its calls expanded, the function takes more than %d steps to compile", MAX_WORK);
}

void c_mark_position(c_lowering *l, const c_node *node) {
    const c_location *at = &node->span.first->location;
    ir_position *position = NEW(l->memory, ir_position);
    *position = (ir_position){at->file->name, c_span_text(l->memory, node->span), at->line, at->column};
    l->b->position = position;
}

c_cell *c_cells_of(c_lowering *l, int count, ir_value *const *values) {
    c_cell *cells = NEW_ARRAY(l->memory, c_cell, count);
    for (int i = 0; i < count; i++) cells[i].value = values[i];
    return cells;
}

ir_value **c_values_of(c_lowering *l, int count, const c_cell *cells) {
    ir_value **values = NEW_ARRAY(l->memory, ir_value *, count);
    for (int i = 0; i < count; i++) values[i] = cells[i].value;
    return values;
}

c_cell *c_zero(c_lowering *l, const c_type *type) {
    c_cell *cells = NEW_ARRAY(l->memory, c_cell, type->leaf_count);
    for (int i = 0; i < type->leaf_count; i++)
        cells[i].value = ir_constant(l->b, c_leaf(type, i).type->scalar, 0);
    return cells;
}

static c_cell *one_cell(c_lowering *l, c_cell cell) { return arena_copy(l->memory, &cell, sizeof cell); }
static c_cell *one_value(c_lowering *l, ir_value *value) { return c_cells_of(l, 1, &value); }

static c_cell *lower_constant(c_lowering *l, const c_node *node) {
    ir_value *value = ir_constant(l->b, node->type->scalar, node->as.bits);
    return one_cell(l, (c_cell){value, .buffer = node->type->kind == TYPE_POINTER ? &l->nowhere : NULL});
}

static c_cell *convert_number(c_lowering *l, const c_cell *cells, const c_type *from, const c_type *to) {
    ir_value *parts[2] = {ir_convert(l->b, to->scalar, cells[0].value)};
    if (from->kind == TYPE_COMPLEX && to->scalar == IR_BOOL)
        parts[0] = ir_binary(l->b, IR_OR, parts[0], ir_convert(l->b, IR_BOOL, cells[1].value));
    if (to->kind == TYPE_COMPLEX)
        parts[1] = from->kind == TYPE_COMPLEX ? ir_convert(l->b, to->scalar, cells[1].value)
                                              : ir_constant(l->b, to->scalar, 0);
    return c_cells_of(l, to->leaf_count, parts);
}

static c_cell *lower_conversion(c_lowering *l, const c_node *node) {
    const c_type *from = node->operands[0]->type, *to = node->type;
    c_cell *cells = c_lower(l, node->operands[0]);
    if (to->kind == TYPE_VOID || from->plain == to->plain) return cells;
    if (to->kind == TYPE_POINTER) return one_cell(l, c_convert_pointer(l, *cells, from, to));
    if (from->kind == TYPE_POINTER) return one_value(l, ir_truth(l->b, cells->buffer != &l->nowhere));
    return convert_number(l, cells, from, to);
}

static c_cell *lower_operation(c_lowering *l, const c_node *node) {
    const c_node *first = node->operands[0], *second = node->operands[1];
    const c_cell *left = c_lower(l, first), *right = second ? c_lower(l, second) : left;
    if (first->type->kind == TYPE_COMPLEX || (second && second->type->kind == TYPE_COMPLEX))
        return c_complex_operation(l, node, left, right);
    if (first->type->kind == TYPE_POINTER) return one_value(l, c_pointer_operation(l, node, *left, *right));
    return one_value(l, ir_apply(l->b, node->op, (ir_value *[]){left->value, right->value}));
}

static c_cell *lower_assignment(c_lowering *l, const c_node *node) {
    const c_node *object = node->operands[0];
    c_place place = c_guard(l, object, c_lower_place(l, object), 1);
    c_cell *outer = l->old_value;
    c_cell *old = l->old_value = node->kind == NODE_UPDATE ? c_load(l, object, place) : outer;
    c_cell *value = c_lower(l, node->operands[1]);
    l->old_value = outer;
    c_store(l, object, place, value);
    return node->flag.gives_old ? old : value;
}

static c_cell *lower_node(c_lowering *l, const c_node *node) {
    switch (node->kind) {
    case NODE_CONSTANT: return lower_constant(l, node);
    case NODE_VARIABLE:
    case NODE_LITERAL:
    case NODE_PART:
    case NODE_DEREFERENCE: return c_load(l, node, c_lower_place(l, node));
    case NODE_ADDRESS: return one_cell(l, c_lower_address(l, node));
    case NODE_CONVERT: return lower_conversion(l, node);
    case NODE_OPERATION: return lower_operation(l, node);
    case NODE_OFFSET: return one_cell(l, c_lower_offset(l, node));
    case NODE_ASSIGN:
    case NODE_UPDATE: return lower_assignment(l, node);
    case NODE_OLD_VALUE: return l->old_value;
    case NODE_CHOICE: return c_lower_choice(l, node);
    case NODE_CALL: return c_lower_call(l, node);
    case NODE_BUILTIN: return c_lower_builtin(l, node);
    case NODE_BLOCK: return c_lower_block(l, node);
    case NODE_DECLARATION: c_lower_declaration(l, node, c_variable_place(l, node->as.variable)); break;
    case NODE_LOOP: c_lower_loop(l, node); break;
    case NODE_SWITCH: c_lower_switch(l, node); break;
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_RETURN: c_lower_jump(l, node); break;
    case NODE_INITIAL:
    case NODE_CASE: break; /* Their parents lower them. */
    case NODE_STRING:
        CANNOT_LOWER(l, node, "Use an array of numbers.", "strings are not supported in a kernel");
    }
    return NULL;
}

c_cell *c_lower(c_lowering *l, const c_node *node) {
    c_spend(l, node, 1 + node->type->leaf_count / 2);
    if (++l->depth > MAX_DEPTH)
        CANNOT_LOWER(l, node, "Split it into several statements.",
                     "with its calls expanded, this nests more than %d deep", MAX_DEPTH);
    c_cell *cells = lower_node(l, node);
    l->depth--;
    return cells;
}
