#include "compile/checks.h"

#include "ir/edit.h"

#include <stddef.h>

typedef struct {
    ir_builder b;
    ir_buffer *record;
    ir_value *kernel_number;
} check_lowering;

/* Volatile, because the record is the host's memory. */
static ir_access field(const check_lowering *l, size_t byte, ir_type type, int element) {
    return (ir_access){.buffer = l->record,
                       .type = type,
                       .count = 1,
                       .offset = (int)byte / ir_type_size(type) + element,
                       .flags = IR_ACCESS_VOLATILE};
}

static void fill_field(check_lowering *l, size_t byte, int element, ir_value *value) {
    ir_store(&l->b, field(l, byte, value->type, element), ir_integer(&l->b, IR_I32, 0), NULL, &value);
}

static ir_value *claim_record(check_lowering *l) {
    ir_builder *b = &l->b;
    ir_access claimed = field(l, offsetof(fault_record, claimed), IR_U32, 0);
    claimed.atomic = IR_ATOMIC_COMPARE_EXCHANGE;
    ir_value *unclaimed = ir_integer(b, IR_U32, 0);
    ir_value *old =
        ir_atomic(b, claimed, ir_integer(b, IR_I32, 0), NULL, ir_integer(b, IR_U32, 1), unclaimed);
    return ir_binary(b, IR_EQUAL, old, unclaimed);
}

static ir_value *global_id(ir_builder *b, int axis) {
    int known_size = b->function->group_size[axis];
    ir_value *size = known_size ? ir_integer(b, IR_U32, known_size) : ir_thread_query(b, IR_GROUP_SIZE, axis);
    ir_value *first = ir_binary(b, IR_MULTIPLY, ir_convert(b, IR_U32, ir_group_in_grid(b, axis)), size);
    return ir_binary(b, IR_ADD, first, ir_thread_query(b, IR_LOCAL_ID, axis));
}

static void lower_check(check_lowering *l, ir_instruction *check, int number) {
    ir_builder *b = &l->b;
    *b = (ir_builder){
        .function = b->function, .region = check->parent, .before = check, .position = check->position};
    ir_instruction *failed = ir_begin_if(b, ir_unary(b, IR_NOT, check->operands[0]), true);
    ir_instruction *is_first = ir_begin_if(b, claim_record(l), true);
    fill_field(l, offsetof(fault_record, check), 0, ir_integer(b, IR_U32, number));
    fill_field(l, offsetof(fault_record, kernel), 0, l->kernel_number);
    int rank = b->function->grid_rank;
    for (int axis = 0; axis < 3; axis++)
        fill_field(l, offsetof(fault_record, global_id), axis,
                   global_id(b, axis < rank ? rank - 1 - axis : axis));
    fill_field(l, offsetof(fault_record, grid_rank), 0, ir_integer(b, IR_U32, rank));
    for (int i = 1; i < check->operand_count; i++)
        fill_field(l, offsetof(fault_record, values), i - 1, check->operands[i]);
    ir_fence(b, IR_SCOPE_SYSTEM);
    ir_end(b, is_first);
    ir_end(b, failed);
    ir_remove(check);
}

static int list_check(prepared_kernel *prepared, const ir_check *check) {
    for (int i = 0; i < prepared->checks.count; i++)
        if (prepared->checks.items[i] == check) return i;
    ARENA_PUSH(prepared->function->memory, &prepared->checks, check);
    return prepared->checks.count - 1;
}

void lower_checks(prepared_kernel *prepared) {
    ir_function *function = prepared->function;
    check_lowering l = {.b.function = function};
    IR_FOR_EACH_NESTED(at, function->body) {
        if (at->op != IR_CHECK) continue;
        if (!l.record) {
            l.record = ir_add_buffer(function, IR_SPACE_GLOBAL, "fault record", 0);
            l.kernel_number = ir_add_parameter(function, IR_U64);
        }
        lower_check(&l, at, list_check(prepared, at->as.check));
    }
}
