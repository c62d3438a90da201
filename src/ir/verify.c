/* The rules of the IR. */
#include "base/error.h"
#include "ir/edit.h"
#include "ir/semantics.h"

typedef struct {
    arena *memory;
    ir_function_list functions;
    const ir_function *function;
    const ir_instruction *instruction; /* The one being checked, if any. */
    const ir_value **visible;          /* By id. */
} verifier;

static _Noreturn void reject(const verifier *v, const char *rule) {
    text place = {0};
    if (v->instruction) {
        const ir_position *position = v->instruction->position;
        append(&place, " at `");
        ir_print_instruction(&place, v->instruction);
        append(&place, "`");
        if (position && position->file) append(&place, " (%s:%d)", position->file, position->line);
    }
    kiln_status status =
        fail_internally(cause("the IR of %s is invalid%s: %s", v->function->name, text_string(&place), rule));
    free_text(&place);
    leave_arena(v->memory, status);
}

static void require(const verifier *v, bool holds, const char *rule) {
    if (!holds) reject(v, rule);
}

static void require_counts(const verifier *v, int operand_count, int result_count) {
    require(v, v->instruction->operand_count == operand_count, "the number of operands is wrong");
    require(v, v->instruction->result_count == result_count, "the number of results is wrong");
}

static void require_type(const verifier *v, const ir_value *value, ir_type type) {
    if (value->type == type) return;
    reject(v, cause("a value is %s where %s is needed", ir_type_name(value->type), ir_type_name(type)));
}

static void require_operands_like(const verifier *v, int count, ir_value *const *models) {
    require(v, v->instruction->operand_count == count, "the number of values differs from its receiver's");
    for (int i = 0; i < count; i++) require_type(v, v->instruction->operands[i], models[i]->type);
}

static void define(verifier *v, int count, ir_value *const *values, ir_value_kind kind,
                   const ir_instruction *definition) {
    for (int i = 0; i < count; i++) {
        const ir_value *value = values[i];
        require(v, value->kind == kind && value->definition == definition, "a value mistakes its definition");
        require(v, value->id >= 0 && value->id < v->function->value_count && !v->visible[value->id],
                "a value's id is out of range or used twice");
        v->visible[value->id] = value;
    }
}

static void forget(verifier *v, int count, ir_value *const *values) {
    for (int i = 0; i < count; i++) v->visible[values[i]->id] = NULL;
}

static void verify_operands(const verifier *v, const ir_instruction *at) {
    for (int i = 0; i < at->operand_count; i++) {
        const ir_value *value = at->operands[i];
        if (!value) {
            require(v, ir_is_access(at->op) && i == IR_PREDICATE_OPERAND, "an operand is missing");
            continue;
        }
        require(v, value->id < v->function->value_count, "an operand belongs to another function");
        if (ir_is_constant(value))
            require(v, value->bits <= ir_type_mask(value->type), "a constant has more bits than its type");
        else
            require(v, v->visible[value->id] == value, "an operand is not visible here");
    }
}

static void verify_arithmetic(const verifier *v, const ir_instruction *at) {
    require_counts(v, ir_ops[at->op].operand_count, 1);
    ir_type type = at->operands[0]->type;
    if (!ir_op_takes(at->op, type)) reject(v, cause("the op does not take %s", ir_type_name(type)));
    for (int i = 1; i < at->operand_count; i++) require_type(v, at->operands[i], type);
    require_type(v, at->results[0], ir_ops[at->op].gives_bool ? IR_BOOL : type);
}

static void verify_atomic(const verifier *v, const ir_access *access) {
    ir_space space = access->buffer->space;
    bool is_bitwise = access->atomic >= IR_ATOMIC_AND && access->atomic <= IR_ATOMIC_XOR;
    require(v, space == IR_SPACE_GLOBAL || space == IR_SPACE_SHARED,
            "an atomic needs global or shared memory");
    require(v, ir_op_takes(is_bitwise ? IR_SHIFT_LEFT : IR_ADD, access->type),
            "the atomic does not take this type");
    require_counts(v, IR_FIRST_DATA_OPERAND + 1 + (access->atomic == IR_ATOMIC_COMPARE_EXCHANGE), 1);
}

static void verify_access(const verifier *v, const ir_instruction *at) {
    const ir_access *access = &at->as.access;
    const ir_buffer *buffer = access->buffer;
    int count = access->count;
    if (!buffer || buffer->id >= v->function->buffers.count ||
        v->function->buffers.items[buffer->id] != buffer)
        reject(v, "the buffer is not one of this function's");
    require(v, count > 0 && !(count & (count - 1)) && count <= 16 / ir_type_size(access->type),
            "an access moves a power of two of elements, and at most 16 bytes");
    require(v, at->op == IR_LOAD || (!buffer->read_only && buffer->space != IR_SPACE_CONSTANT),
            "the buffer is read-only");
    if (at->op == IR_ATOMIC) verify_atomic(v, access);
    if (at->op == IR_LOAD) require_counts(v, IR_FIRST_DATA_OPERAND, count);
    if (at->op == IR_STORE) require_counts(v, IR_FIRST_DATA_OPERAND + count, 0);

    ir_type index = at->operands[IR_INDEX_OPERAND]->type;
    require(v, index == IR_I32 || index == IR_U32 || index == IR_I64, "an index is an i32, u32 or i64");
    if (at->operands[IR_PREDICATE_OPERAND]) require_type(v, at->operands[IR_PREDICATE_OPERAND], IR_BOOL);
    for (int i = IR_FIRST_DATA_OPERAND; i < at->operand_count; i++)
        require_type(v, at->operands[i], access->type);
    for (int i = 0; i < at->result_count; i++) require_type(v, at->results[i], access->type);
}

static void verify_check(const verifier *v, const ir_instruction *at) {
    require(v, v->function->is_kernel, "only a kernel has checks");
    require(v, at->as.check && at->as.check->cause, "a check needs a cause");
    require(v, at->operand_count >= 1 && at->operand_count <= 1 + IR_MAX_CHECK_VALUES,
            "a check has too many values");
    for (int i = 0; i < at->operand_count; i++) require_type(v, at->operands[i], i ? IR_I64 : IR_BOOL);
}

static void require_result_types(const verifier *v, const ir_function *of, int count,
                                 ir_value *const *values) {
    require(v, count == of->result_types.count, "the number of values differs from the function's results");
    for (int i = 0; i < count; i++) require_type(v, values[i], of->result_types.items[i]);
}

static void verify_call(verifier *v, const ir_instruction *at) {
    const ir_function *callee = at->as.callee;
    require(v, !callee->is_kernel, "a kernel cannot be called");
    require_operands_like(v, callee->parameters.count, callee->parameters.items);
    require_result_types(v, callee, at->result_count, at->results);
    ir_list_function(v->memory, &v->functions, callee);
}

static void verify_jump(const verifier *v, const ir_instruction *at) {
    const ir_instruction *loop = at->parent->owner;
    while (loop && loop != at->as.target) loop = loop->parent->owner;
    if (!loop || loop->op != IR_LOOP) reject(v, "the target is not an enclosing loop");
    if (at->op == IR_BREAK)
        require_operands_like(v, loop->result_count, loop->results);
    else
        require_operands_like(v, loop->regions[0]->carried_count, loop->regions[0]->carried);
}

/* For an op of a fixed signature. */
static void require_signature(const verifier *v, int operand_count, const ir_type *operands, ir_type result) {
    require_counts(v, operand_count, 1);
    for (int i = 0; i < operand_count; i++) require_type(v, v->instruction->operands[i], operands[i]);
    require_type(v, v->instruction->results[0], result);
}

static void verify_by_op(verifier *v, const ir_instruction *at) {
    const ir_instruction *owner = at->parent->owner;
    ir_type result = at->result_count ? at->results[0]->type : IR_BOOL;
    switch (at->op) {
    case IR_SELECT: require_signature(v, 3, (ir_type[]){IR_BOOL, result, result}, result); break;
    case IR_SHUFFLE: require_signature(v, 2, (ir_type[]){result, IR_U32}, result); break;
    case IR_BALLOT: require_signature(v, 1, (ir_type[]){IR_BOOL}, IR_U64); break;
    case IR_CONVERT: require_counts(v, 1, 1); break;
    case IR_BIT_CAST:
        require_counts(v, 1, 1);
        require(v, result != IR_BOOL && ir_type_bits(result) == ir_type_bits(at->operands[0]->type),
                "a bit cast is between types of one size, other than bool");
        break;
    case IR_LOCAL_ID:
    case IR_GROUP_ID:
    case IR_GROUP_SIZE:
    case IR_GROUP_COUNT:
    case IR_LANE_ID:
    case IR_SUBGROUP_WIDTH:
        require(v, at->as.axis >= 0 && at->as.axis < 3, "an axis is 0, 1 or 2");
        require_signature(v, 0, NULL, IR_U32);
        break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: verify_access(v, at); break;
    case IR_FENCE:
    case IR_BARRIER:
    case IR_SUBGROUP_BARRIER: require_counts(v, 0, 0); break;
    case IR_CHECK: verify_check(v, at); break;
    case IR_CALL: verify_call(v, at); break;
    case IR_IF:
        require_counts(v, 1, at->result_count);
        require_type(v, at->operands[0], IR_BOOL);
        break;
    case IR_LOOP: require_operands_like(v, at->regions[0]->carried_count, at->regions[0]->carried); break;
    case IR_YIELD:
        if (!owner || owner->op != IR_IF) reject(v, "only a region of an `if` yields");
        require_operands_like(v, owner->result_count, owner->results);
        break;
    case IR_BREAK:
    case IR_CONTINUE: verify_jump(v, at); break;
    case IR_RETURN: require_result_types(v, v->function, at->operand_count, at->operands); break;
    default: verify_arithmetic(v, at); break;
    }
}

static void verify_region(verifier *v, const ir_region *region, const ir_instruction *owner) {
    v->instruction = owner;
    require(v, region->owner == owner, "a region mistakes its owner");
    require(v, ir_region_is_ended(region), "a region does not end in a yield, break, continue or return");
    define(v, region->carried_count, region->carried, IR_VALUE_CARRIED, owner);
    for (const ir_instruction *at = region->first; at; at = at->next) {
        v->instruction = at;
        require(v, at->parent == region && at == (at->next ? at->next->previous : region->last),
                "the instruction is wrongly linked");
        require(v, !at->next || ir_ops[at->op].effect != IR_EFFECT_ENDS,
                "instructions follow the region's end");
        verify_operands(v, at);
        verify_by_op(v, at);
        for (int i = 0; i < 2 && at->regions[i]; i++) verify_region(v, at->regions[i], at);
        v->instruction = at;
        define(v, at->result_count, at->results, IR_VALUE_RESULT, at);
    }
    if (!owner) return;
    forget(v, region->carried_count, region->carried);
    for (const ir_instruction *at = region->first; at; at = at->next)
        forget(v, at->result_count, at->results);
}

static void claim_slot(const verifier *v, bool *taken, int slot) {
    require(v, slot >= 0 && slot < v->function->slot_count && !taken[slot],
            "a slot is out of range or used twice");
    taken[slot] = true;
}

static void verify_signature(const verifier *v, const ir_function *function) {
    bool *taken = NEW_ARRAY(v->memory, bool, function->slot_count);
    int sized_by_launch = 0;
    int most_slots = IR_MAX_SLOTS + (function->is_optimised ? IR_RESERVED_SLOTS : 0);
    require(v, !function->is_kernel || function->slot_count <= most_slots, "the kernel has too many slots");
    require(v, !function->is_kernel || !function->result_types.count, "a kernel has no results");
    for (int i = 0; i < function->parameters.count; i++)
        claim_slot(v, taken, function->parameters.items[i]->slot);
    for (int i = 0; i < function->buffers.count; i++) {
        const ir_buffer *buffer = function->buffers.items[i];
        require(v, buffer->id == i, "a buffer mistakes its place");
        require(
            v, function->is_kernel || buffer->space == IR_SPACE_PRIVATE || buffer->space == IR_SPACE_CONSTANT,
            "only a kernel has global and shared buffers");
        require(v, buffer->space != IR_SPACE_CONSTANT || buffer->data, "a constant buffer has no data");
        if (buffer->space == IR_SPACE_GLOBAL) claim_slot(v, taken, buffer->slot);
        sized_by_launch += buffer->space == IR_SPACE_SHARED && !buffer->bytes;
    }
    require(v, sized_by_launch <= 1, "the launch sizes only one shared buffer");
}

static kiln_status verify_functions(arena *memory, void *context) {
    verifier *v = context;
    v->memory = memory;
    for (int i = 0; i < v->functions.count; i++) {
        const ir_function *function = v->function = v->functions.items[i];
        v->instruction = NULL;
        v->visible = NEW_ARRAY(memory, const ir_value *, function->value_count);
        verify_signature(v, function);
        define(v, function->parameters.count, function->parameters.items, IR_VALUE_PARAMETER, NULL);
        verify_region(v, function->body, NULL);
    }
    return KILN_OK;
}

kiln_status ir_verify(const ir_function *function) {
    arena scratch = {0};
    verifier v = {.functions = {&function, 1, 1}};
    kiln_status status = with_arena(&scratch, verify_functions, &v);
    free_arena(&scratch);
    return status;
}
