#include "ir/edit.h"

ir_value *ir_new_value(ir_function *function, ir_value_kind kind, ir_type type, ir_instruction *definition) {
    ir_value *value = NEW(function->memory, ir_value);
    *value = (ir_value){.kind = kind, .type = type, .id = function->value_count++, .definition = definition};
    return value;
}

ir_region *ir_new_region(ir_function *function, ir_instruction *owner) {
    ir_region *region = NEW(function->memory, ir_region);
    region->owner = owner;
    return region;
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

void ir_move_tail(ir_region *from, ir_instruction *last_kept, ir_region *to) {
    for (ir_instruction *moved; (moved = last_kept ? last_kept->next : from->first);) {
        ir_remove(moved);
        ir_insert(moved, to, NULL);
    }
}

ir_instruction *ir_walk_on(const ir_instruction *at, const ir_region *within) {
    if (at->regions[0]) return at->regions[0]->first;
    for (; !at->next; at = at->parent->owner) {
        if (at->parent == within) return NULL;
        const ir_region *second = at->parent->owner->regions[1];
        if (second && second != at->parent) return second->first;
    }
    return at->next;
}

ir_instruction *ir_receiver(const ir_instruction *instruction) {
    if (instruction->op == IR_YIELD) return instruction->parent->owner;
    return instruction->op == IR_BREAK || instruction->op == IR_CONTINUE ? instruction->as.target : NULL;
}

const ir_region *ir_region_of(const ir_value *value) {
    if (!value->definition) return NULL;
    return value->kind == IR_VALUE_CARRIED ? value->definition->regions[0] : value->definition->parent;
}

bool ir_encloses(const ir_region *outer, const ir_region *inner) {
    while (inner && inner != outer) inner = inner->owner ? inner->owner->parent : NULL;
    return inner == outer;
}

bool ir_find_constant_place(const ir_access *access, const ir_value *index, size_t *start) {
    if (!ir_is_constant(index)) return false;
    size_t size = (size_t)ir_type_size(access->type), elements = access->buffer->bytes / size;
    uint64_t first = ir_fold_conversion(IR_I64, index->type, index->bits) + (uint64_t)access->offset;
    *start = first * size;
    return first < elements && (size_t)access->count <= elements - first;
}

int ir_list_function(arena *memory, ir_function_list *list, const ir_function *function) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == function) return i;
    ARENA_PUSH(memory, list, function);
    return list->count - 1;
}
