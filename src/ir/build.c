#include "ir/build.h"

#include "ir/edit.h"
#include "ir/numbering.h"
#include "ir/semantics.h"
#include "ir/simplify.h"

static const char *copy_name(arena *memory, const char *name) {
    return name ? arena_string(memory, name, strlen(name)) : "";
}

ir_builder ir_begin_function(arena *memory, const char *name, bool is_kernel) {
    ir_function *function = NEW(memory, ir_function);
    function->memory = memory;
    function->name = copy_name(memory, name);
    function->is_kernel = is_kernel;
    function->body = ir_new_region(function, NULL);
    return (ir_builder){.function = function, .region = function->body};
}

ir_value *ir_add_parameter(ir_function *function, ir_type type) {
    ir_value *parameter = ir_new_value(function, IR_VALUE_PARAMETER, type, NULL);
    parameter->slot = function->slot_count++;
    ARENA_PUSH(function->memory, &function->parameters, parameter);
    return parameter;
}

ir_buffer *ir_add_buffer(ir_function *function, ir_space space, const char *name, size_t bytes) {
    ir_buffer *buffer = NEW(function->memory, ir_buffer);
    *buffer = (ir_buffer){.space = space,
                          .id = function->buffers.count,
                          .name = copy_name(function->memory, name),
                          .read_only = space == IR_SPACE_CONSTANT,
                          .slot = space == IR_SPACE_GLOBAL ? function->slot_count++ : 0,
                          .bytes = bytes};
    ARENA_PUSH(function->memory, &function->buffers, buffer);
    return buffer;
}

/* Puts a finished instruction in its place, and returns its results. */
static ir_value **place(ir_builder *b, ir_instruction *made) {
    if (b->numbering) return ir_place_once(b, made)->results;
    ir_insert(made, b->region, b->before);
    return made->results;
}

static ir_value *place_value(ir_builder *b, ir_op op, ir_type type, int count, ir_value *const *operands) {
    return place(b, ir_new_instruction(b, op, count, operands, 1, type))[0];
}

static ir_instruction *place_effect(ir_builder *b, ir_op op, int count, ir_value *const *operands) {
    ir_instruction *made = ir_new_instruction(b, op, count, operands, 0, IR_BOOL);
    ir_insert(made, b->region, b->before);
    return made;
}

/* ---- Values. Operands of the wrong types are never simplified away, so that the verifier sees them. ---- */

ir_value *ir_constant(ir_builder *b, ir_type type, uint64_t bits) {
    ir_value *constant = ir_new_value(b->function, IR_VALUE_CONSTANT, type, NULL);
    constant->bits = type == IR_BOOL ? bits != 0 : bits & ir_type_mask(type);
    return constant;
}

ir_value *ir_integer(ir_builder *b, ir_type type, int64_t value) {
    return ir_constant(b, type, ir_convert_from_integer(type, (uint64_t)value, true));
}

ir_value *ir_real(ir_builder *b, ir_type type, double value) {
    return ir_constant(b, type, ir_convert_from_float(type, value));
}

ir_value *ir_truth(ir_builder *b, bool value) { return ir_constant(b, IR_BOOL, value); }

ir_value *ir_apply(ir_builder *b, ir_op op, ir_value *const *operands) {
    int count = ir_ops[op].operand_count;
    ir_type type = operands[0]->type;
    bool can_simplify = ir_op_takes(op, type) && !ir_is_math(op);
    ir_value *ordered[3] = {operands[0], operands[0], operands[0]};
    for (int i = 1; i < count; i++) {
        ordered[i] = operands[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the row gives the count. */
        can_simplify &= operands[i]->type == type;
    }
    if (ir_is_constant(ordered[0]) && ir_is_commutative(op)) {
        ordered[0] = ordered[1];
        ordered[1] = operands[0];
    }
    ir_value *simpler = can_simplify ? ir_simplify_arithmetic(b, op, ordered) : NULL;
    return simpler ? simpler : place_value(b, op, ir_ops[op].gives_bool ? IR_BOOL : type, count, ordered);
}

ir_value *ir_unary(ir_builder *b, ir_op op, ir_value *x) { return ir_apply(b, op, (ir_value *[3]){x}); }

ir_value *ir_binary(ir_builder *b, ir_op op, ir_value *x, ir_value *y) {
    return ir_apply(b, op, (ir_value *[3]){x, y});
}

ir_value *ir_select(ir_builder *b, ir_value *condition, ir_value *if_true, ir_value *if_false) {
    bool can_simplify = condition->type == IR_BOOL && if_true->type == if_false->type;
    ir_value *simpler = can_simplify ? ir_simplify_select(b, condition, if_true, if_false) : NULL;
    if (simpler) return simpler;
    return place_value(b, IR_SELECT, if_true->type, 3, (ir_value *[]){condition, if_true, if_false});
}

ir_value *ir_convert(ir_builder *b, ir_type to, ir_value *x) {
    ir_value *simpler = ir_simplify_conversion(b, to, x);
    return simpler ? simpler : place_value(b, IR_CONVERT, to, 1, &x);
}

ir_value *ir_bit_cast(ir_builder *b, ir_type to, ir_value *x) {
    if (x->type == to) return x;
    if (ir_type_bits(to) == ir_type_bits(x->type)) {
        if (ir_is_constant(x)) return ir_constant(b, to, x->bits);
        if (ir_made_by(x, IR_BIT_CAST)) return ir_bit_cast(b, to, x->definition->operands[0]);
    }
    return place_value(b, IR_BIT_CAST, to, 1, &x);
}

ir_value *ir_thread_query(ir_builder *b, ir_op op, int axis) {
    ir_instruction *query = ir_new_instruction(b, op, 0, NULL, 1, IR_U32);
    query->as.axis = ir_has_axis(op) ? axis : 0;
    return place(b, query)[0];
}

ir_value *ir_group_in_grid(ir_builder *b, int axis) {
    ir_value *id = ir_convert(b, IR_I64, ir_thread_query(b, IR_GROUP_ID, axis));
    return b->function->is_part_of_grid ? ir_binary(b, IR_ADD, id, b->function->parameters.items[axis]) : id;
}

/* ---- Memory ---- */

static bool is_truth(const ir_value *value, bool truth) {
    return value && ir_is_constant(value) && value->type == IR_BOOL && value->bits == truth;
}

static ir_value **place_access(ir_builder *b, ir_op op, ir_access access, ir_value *index,
                               ir_value *predicate, int data_count, ir_value *const *data) {
    int result_count = op == IR_STORE ? 0 : access.count;
    if (is_truth(predicate, false)) {
        ir_value **zeros = NEW_ARRAY(b->function->memory, ir_value *, result_count);
        for (int i = 0; i < result_count; i++) zeros[i] = ir_constant(b, access.type, 0);
        return zeros;
    }
    ir_instruction *made =
        ir_new_instruction(b, op, IR_FIRST_DATA_OPERAND + data_count, NULL, result_count, access.type);
    made->as.access = access;
    made->operands[IR_INDEX_OPERAND] = index;
    made->operands[IR_PREDICATE_OPERAND] = is_truth(predicate, true) ? NULL : predicate;
    for (int i = 0; i < data_count; i++) made->operands[IR_FIRST_DATA_OPERAND + i] = data[i];
    return place(b, made);
}

ir_value **ir_load(ir_builder *b, ir_access access, ir_value *index, ir_value *predicate) {
    return place_access(b, IR_LOAD, access, index, predicate, 0, NULL);
}

void ir_store(ir_builder *b, ir_access access, ir_value *index, ir_value *predicate,
              ir_value *const *values) {
    place_access(b, IR_STORE, access, index, predicate, access.count, values);
}

ir_value *ir_load_one(ir_builder *b, ir_buffer *buffer, ir_type type, ir_value *index, ir_value *predicate) {
    return ir_load(b, (ir_access){.buffer = buffer, .type = type, .count = 1}, index, predicate)[0];
}

void ir_store_one(ir_builder *b, ir_buffer *buffer, ir_value *index, ir_value *predicate, ir_value *value) {
    ir_store(b, (ir_access){.buffer = buffer, .type = value->type, .count = 1}, index, predicate, &value);
}

ir_value *ir_atomic(ir_builder *b, ir_access access, ir_value *index, ir_value *predicate, ir_value *value,
                    ir_value *expected) {
    access.count = 1;
    ir_value *data[] = {value, expected};
    return place_access(b, IR_ATOMIC, access, index, predicate, expected ? 2 : 1, data)[0];
}

void ir_fence(ir_builder *b, ir_scope scope) { place_effect(b, IR_FENCE, 0, NULL)->as.scope = scope; }

/* ---- Threads together ---- */

void ir_barrier(ir_builder *b) { place_effect(b, IR_BARRIER, 0, NULL); }

void ir_subgroup_barrier(ir_builder *b) { place_effect(b, IR_SUBGROUP_BARRIER, 0, NULL); }

ir_value *ir_shuffle(ir_builder *b, ir_shuffle_kind kind, ir_value *value, ir_value *lane) {
    ir_instruction *made = ir_new_instruction(b, IR_SHUFFLE, 2, (ir_value *[]){value, lane}, 1, value->type);
    made->as.shuffle = kind;
    return place(b, made)[0];
}

ir_value *ir_ballot(ir_builder *b, ir_value *condition) {
    return place_value(b, IR_BALLOT, IR_U64, 1, &condition);
}

void ir_require(ir_builder *b, ir_value *holds, const ir_check *check, int count, ir_value *const *values) {
    if (is_truth(holds, true)) return;
    ir_instruction *made = ir_new_instruction(b, IR_CHECK, 1 + count, NULL, 0, IR_BOOL);
    made->as.check = check;
    made->operands[0] = holds;
    for (int i = 0; i < count; i++) made->operands[1 + i] = values[i];
    place(b, made);
}

/* ---- Control flow ---- */

ir_value **ir_call(ir_builder *b, const ir_function *callee, ir_value *const *arguments) {
    ir_instruction *call = ir_new_instruction(b, IR_CALL, callee->parameters.count, arguments,
                                              callee->result_types.count, IR_BOOL);
    call->as.callee = callee;
    for (int i = 0; i < call->result_count; i++) call->results[i]->type = callee->result_types.items[i];
    return place(b, call);
}

bool ir_region_is_ended(const ir_region *region) {
    return region->last && ir_ops[region->last->op].effect == IR_EFFECT_ENDS;
}

static void move_into(ir_builder *b, ir_region *region) {
    b->region = region;
    b->before = NULL;
}

ir_instruction *ir_begin_if(ir_builder *b, ir_value *condition, bool rare) {
    ir_instruction *branch = place_effect(b, IR_IF, 1, &condition);
    branch->as.rare = rare;
    for (int i = 0; i < 2; i++) branch->regions[i] = ir_new_region(b->function, branch);
    move_into(b, branch->regions[0]);
    return branch;
}

void ir_begin_else(ir_builder *b, ir_instruction *branch) { move_into(b, branch->regions[1]); }

static ir_value **new_values_like(ir_builder *b, ir_value_kind kind, ir_instruction *definition, int count,
                                  ir_value *const *models) {
    ir_value **values = NEW_ARRAY(b->function->memory, ir_value *, count);
    for (int i = 0; i < count; i++) values[i] = ir_new_value(b->function, kind, models[i]->type, definition);
    return values;
}

ir_instruction *ir_begin_loop(ir_builder *b, int count, ir_value *const *initial) {
    ir_instruction *loop = place_effect(b, IR_LOOP, count, initial);
    ir_region *body = loop->regions[0] = ir_new_region(b->function, loop);
    body->carried_count = count;
    body->carried = new_values_like(b, IR_VALUE_CARRIED, loop, count, initial);
    move_into(b, body);
    return loop;
}

ir_value **ir_end(ir_builder *b, ir_instruction *branch_or_loop) {
    for (int i = 0; branch_or_loop->op == IR_IF && i < 2; i++) {
        move_into(b, branch_or_loop->regions[i]);
        if (!ir_region_is_ended(b->region)) ir_yield(b, 0, NULL);
    }
    b->region = branch_or_loop->parent;
    b->before = branch_or_loop->next;
    return branch_or_loop->results;
}

static void fix_results(ir_builder *b, ir_instruction *owner, int count, ir_value *const *values) {
    if (!owner || owner->result_count || !count) return;
    owner->result_count = count;
    owner->results = new_values_like(b, IR_VALUE_RESULT, owner, count, values);
}

void ir_yield(ir_builder *b, int count, ir_value *const *values) {
    fix_results(b, b->region->owner, count, values);
    place_effect(b, IR_YIELD, count, values);
}

void ir_break(ir_builder *b, ir_instruction *loop, int count, ir_value *const *values) {
    fix_results(b, loop, count, values);
    place_effect(b, IR_BREAK, count, values)->as.target = loop;
}

void ir_continue(ir_builder *b, ir_instruction *loop, ir_value *const *carried) {
    place_effect(b, IR_CONTINUE, loop->operand_count, carried)->as.target = loop;
}

void ir_return(ir_builder *b, int count, ir_value *const *values) {
    ir_function *function = b->function;
    if (!function->result_types.count)
        for (int i = 0; i < count; i++)
            ARENA_PUSH(function->memory, &function->result_types, values[i]->type);
    place_effect(b, IR_RETURN, count, values);
}

static ir_value **prepend(ir_builder *b, ir_value *first, int count, ir_value *const *rest) {
    ir_value **values = NEW_ARRAY(b->function->memory, ir_value *, 1 + count);
    values[0] = first;
    for (int i = 0; i < count; i++) values[1 + i] = rest[i];
    return values;
}

ir_range ir_begin_range(ir_builder *b, ir_value *start, ir_value *end, ir_value *step, int count,
                        ir_value *const *initial) {
    ir_instruction *loop = ir_begin_loop(b, 1 + count, prepend(b, start, count, initial));
    ir_value **carried = loop->regions[0]->carried;
    ir_instruction *finished = ir_begin_if(b, ir_binary(b, IR_LESS_EQUAL, end, carried[0]), false);
    ir_break(b, loop, count, carried + 1);
    ir_end(b, finished);
    return (ir_range){.loop = loop, .counter = carried[0], .step = step, .carried = carried + 1};
}

ir_value **ir_end_range(ir_builder *b, const ir_range *range, ir_value *const *next) {
    ir_value *counter = ir_binary(b, IR_ADD, range->counter, range->step);
    ir_continue(b, range->loop, prepend(b, counter, range->loop->operand_count - 1, next));
    return ir_end(b, range->loop);
}
