#include "ir/edit.h"

ir_value *ir_new_value(ir_function *function, ir_value_kind kind, ir_type type, ir_instruction *definition) {
    ir_value *value = NEW(function->memory, ir_value);
    *value = (ir_value){.kind = kind, .type = type, .id = function->value_count++, .definition = definition};
    return value;
}

/* One allocation holds the instruction, its results, and the lists of its operands and results. */
ir_instruction *ir_new_instruction(ir_builder *b, ir_op op, int operand_count, ir_value *const *operands,
                                   int result_count, ir_type result_type) {
    size_t bytes = sizeof(ir_instruction) + (size_t)result_count * sizeof(ir_value) +
                   (size_t)(operand_count + result_count) * sizeof(ir_value *);
    ir_instruction *made = arena_allocate(b->function->memory, 1, bytes);
    ir_value *results = (ir_value *)(made + 1);
    made->op = op;
    made->position = b->position;
    made->operand_count = operand_count;
    made->result_count = result_count;
    made->operands = (ir_value **)(results + result_count);
    made->results = made->operands + operand_count;
    for (int i = 0; operands && i < operand_count; i++) made->operands[i] = operands[i];
    for (int i = 0; i < result_count; i++) {
        results[i] = (ir_value){.kind = IR_VALUE_RESULT,
                                .type = result_type,
                                .id = b->function->value_count++,
                                .definition = made};
        made->results[i] = &results[i];
    }
    return made;
}

void ir_insert(ir_instruction *instruction, ir_region *region, ir_instruction *before) {
    ir_instruction *after = before ? before->previous : region->last;
    instruction->parent = region;
    instruction->previous = after;
    instruction->next = before;
    *(after ? &after->next : &region->first) = instruction;
    *(before ? &before->previous : &region->last) = instruction;
}

void ir_remove(ir_instruction *instruction) {
    ir_instruction *previous = instruction->previous, *next = instruction->next;
    *(previous ? &previous->next : &instruction->parent->first) = next;
    *(next ? &next->previous : &instruction->parent->last) = previous;
}

int ir_list_function(arena *memory, ir_function_list *list, const ir_function *function) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == function) return i;
    ARENA_PUSH(memory, list, function);
    return list->count - 1;
}
