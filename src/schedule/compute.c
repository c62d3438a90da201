/* What each kind of node computes, as terms. */
#include "schedule/visit.h"

#include "compile/library.h"
#include "ir/op_info.h"

static element operand_element(const visit *user, int which) { return user->operands[which]->result; }

static term *operand_term(const visit *user, int which) { return operand_element(user, which).parts[0]; }

static element split_parts(term_set *terms, term *whole, kiln_dtype dtype) {
    element result = {{0}};
    for (int part = 0; part < part_count(dtype); part++)
        result.parts[part] = term_pick(terms, whole, part, whole->type);
    return result;
}

static element select_element(term_set *terms, term *condition, element if_true, element if_false) {
    for (int part = 0; part < 2 && if_true.parts[part]; part++)
        if_true.parts[part] = term_select(terms, condition, if_true.parts[part], if_false.parts[part]);
    return if_true;
}

static element zero_element(term_set *terms, kiln_dtype dtype) {
    term *zero = term_constant(terms, part_type(dtype), 0);
    return (element){{zero, part_count(dtype) == 2 ? zero : NULL}};
}

static element cast_element(term_set *terms, element from, kiln_dtype dtype) {
    element result = zero_element(terms, dtype);
    result.parts[0] = term_convert(terms, part_type(dtype), from.parts[0]);
    if (!from.parts[1]) return result;
    term *imaginary = term_convert(terms, part_type(dtype), from.parts[1]);
    if (dtype == KILN_BOOL) result.parts[0] = term_binary(terms, IR_OR, result.parts[0], imaginary);
    if (result.parts[1]) result.parts[1] = imaginary;
    return result;
}

static element scalar_element(term_set *terms, const node *value) {
    element result = {{0}};
    ir_type type = part_type(value->dtype);
    for (int part = 0; part < part_count(value->dtype); part++)
        result.parts[part] =
            value->as.scalar.is_literal
                ? term_constant(terms, type, value->as.scalar.value.parts[part])
                : make_term(
                      terms,
                      (term){.kind = TERM_SCALAR, .type = type, .where = value->number, .number = part});
    return result;
}

/* Memory delivers f16 so fast that a softmax waits for its exponentials, and f16's range allows a shorter
 * one. */
static term *half_precision_exp(term_set *terms, term *x) {
    term call = {.kind = TERM_CALL, .type = IR_F32, .operand_count = 1, .operands = &x};
    kiln_status status = find_library_function("exp_for_f16", &call.function);
    if (status != KILN_OK) leave_arena(terms->indices.memory, status);
    return make_term(terms, call);
}

/* Narrow operands are widened for the one op, and its result is narrowed at once. */
static term *arithmetic_term(term_set *terms, const visit *of) {
    ir_op op = of->value->as.op;
    ir_type given = operand_term(of, 0)->type, type = working_type(given);
    if (given == IR_BOOL && ir_op_takes(op, IR_BOOL)) type = IR_BOOL;
    /* In f32 the sum would be rounded twice. */
    if (op == IR_FMA && type != given) type = IR_F64;
    term *operands[3] = {0};
    for (int i = 0; i < of->value->operand_count; i++)
        operands[i] = term_convert(terms, type, operand_term(of, i));
    term *result = op == IR_EXP && given == IR_F16
                       ? half_precision_exp(terms, operands[0])
                       : term_apply(terms, op, ir_ops[op].gives_bool ? IR_BOOL : type,
                                    of->value->operand_count, operands);
    return term_convert(terms, part_type(of->value->dtype), result);
}

static element apply_element(term_set *terms, const visit *of) {
    term *first = operand_term(of, 0);
    switch (of->value->as.op) {
    case IR_SELECT: return select_element(terms, first, operand_element(of, 1), operand_element(of, 2));
    case IR_CONVERT: return cast_element(terms, operand_element(of, 0), of->value->dtype);
    case IR_BIT_CAST:
        return (element){{term_apply(terms, IR_BIT_CAST, part_type(of->value->dtype), 1, &first)}};
    default: return (element){{arithmetic_term(terms, of)}};
    }
}

static element function_element(term_set *terms, const visit *of) {
    const ir_function *function = of->value->as.function;
    term call = {.kind = TERM_CALL,
                 .type = function->result_types.items[0],
                 .part_count = function->result_types.count,
                 .function = function,
                 .operands = NEW_ARRAY(terms->indices.memory, term *, (size_t)function->parameters.count)};
    for (int i = 0; i < of->value->operand_count; i++)
        for (int part = 0; part < part_count(operand_of(of->value, i)->dtype); part++, call.operand_count++)
            call.operands[call.operand_count] =
                term_convert(terms, function->parameters.items[call.operand_count]->type,
                             operand_element(of, i).parts[part]);
    return cast_element(terms, split_parts(terms, make_term(terms, call), of->value->dtype),
                        of->value->dtype);
}

static element checked_element(term_set *terms, const visit *of) {
    element result = operand_element(of, 0);
    term *operands[3 + IR_MAX_CHECK_VALUES] = {result.parts[0], of->guard};
    for (int i = 1; i < of->value->operand_count; i++) operands[i + 1] = operand_term(of, i);
    result.parts[0] = make_term(terms, (term){.kind = TERM_CHECK,
                                              .type = operands[0]->type,
                                              .check = of->value->as.check,
                                              .operand_count = of->value->operand_count + 1,
                                              .operands = operands});
    return result;
}

static element reduced_element(expansion *in, const visit *of) {
    term_set *terms = terms_of(in);
    const reduction *how = &of->value->as.reduce;
    element value = operand_element(of, 0), identity = operand_element(of, 1);
    const affine *position = flat_position(indices_of(in), &of->folds);
    ir_type position_type = position->high < INT32_MAX ? IR_I32 : IR_I64;
    if (how->gives_position) {
        value.parts[1] = term_convert(terms, position_type, term_index(terms, position));
        identity.parts[1] = term_constant(terms, position_type, 0);
    }
    int parts = value.parts[1] ? 2 : 1;
    term *operands[4] = {value.parts[0], value.parts[1]};
    for (int part = 0; part < parts; part++) operands[parts + part] = identity.parts[part];
    term *result = make_term(terms, (term){.kind = TERM_REDUCE,
                                           .type = value.parts[0]->type,
                                           .part_count = parts,
                                           .op = how->op,
                                           .function = how->function,
                                           .gives_position = how->gives_position,
                                           .index = position,
                                           .over = of->over,
                                           .bound = set_of(&of->folds),
                                           .operand_count = 2 * parts,
                                           .operands = operands});
    if (of->over && of->over == in->kernel->columns)
        ARENA_PUSH(in->plan->memory, &in->reductions, ((column_reduction){of->value, result}));
    if (!how->gives_position) return split_parts(terms, result, of->value->dtype);
    return (element){{term_convert(terms, IR_I64, term_pick(terms, result, 1, position_type))}};
}

static term *iota_term(expansion *in, const visit *of) {
    layout dense = dense_layout(shape_of(of->value));
    return term_index(terms_of(in), strided_position(in, &dense, rank_of(of->value), of->at));
}

element compute_element(expansion *in, visit *of) {
    term_set *terms = terms_of(in);
    const node *value = of->value;
    switch (value->kind) {
    case NODE_SCALAR: return scalar_element(terms, value);
    case NODE_IOTA: return (element){{iota_term(in, of)}};
    case NODE_APPLY: return apply_element(terms, of);
    case NODE_FUNCTION: return function_element(terms, of);
    case NODE_PART: return (element){{operand_element(of, 0).parts[value->as.part]}};
    case NODE_PAIR: return (element){{operand_term(of, 0), operand_term(of, 1)}};
    case NODE_CHECK: return checked_element(terms, of);
    case NODE_OVERLAY:
        return select_element(terms, of->inside, operand_element(of, 1), operand_element(of, 0));
    case NODE_GATHER:
        return select_element(terms, of->inside, operand_element(of, value->operand_count - 1),
                              zero_element(terms, value->dtype));
    case NODE_REDUCE: return reduced_element(in, of);
    default: return operand_element(of, 0);
    }
}

/* An access to the element of `value` at `at`. Its index counts parts, from the node's first element. */
static term element_access(expansion *in, term_kind kind, const node *value, const affine *const *at) {
    layout strides = value->kind == NODE_STORED ? value->layout : dense_layout(shape_of(value));
    const affine *position = strided_position(in, &strides, rank_of(value), at);
    return (term){.kind = kind,
                  .type = part_type(value->dtype),
                  .part_count = part_count(value->dtype),
                  .where = value->number,
                  .index = affine_sum(indices_of(in), position, position, part_count(value->dtype) - 1, 0)};
}

element load_element(expansion *in, const visit *of) {
    term load = element_access(in, TERM_LOAD, of->value, of->at), *guard = of->guard;
    load.operand_count = 1;
    load.operands = &guard;
    return split_parts(terms_of(in), make_term(terms_of(in), load), of->value->dtype);
}

void store_element(expansion *in, const visit *of) {
    term_set *terms = terms_of(in);
    const node *value = of->value,
               *target = value->kind == NODE_WRITE ? operand_of(value, value->operand_count - 1) : value;
    term *operands[] = {of->guard, of->result.parts[0], of->result.parts[1]};
    const affine *const *at = of->at, *scattered;
    if (value->kind == NODE_WRITE && value->operand_count == 3) {
        term *position = operand_term(of, 1);
        operands[GUARD_OPERAND] = term_apply(terms, IR_LESS_EQUAL, IR_BOOL, 2,
                                             (term *[]){term_constant(terms, IR_I64, 0), position});
        scattered = affine_variable(
            indices_of(in), gathered_variable(indices_of(in), position, position->depends, 1, target->size));
        at = &scattered;
    }
    term store = element_access(in, TERM_STORE, target, at);
    bool is_atomic = value->kind == NODE_WRITE && value->as.write.is_atomic;
    store.op = is_atomic ? IR_ATOMIC : IR_STORE;
    store.number = is_atomic ? value->as.write.atomic : 0;
    store.operand_count = 1 + store.part_count;
    store.operands = operands;
    ARENA_PUSH(in->plan->memory, &in->kernel->stores,
               ((draft_store){make_term(terms, store), visit_dependence(of)}));
}
