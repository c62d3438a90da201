/* A reference for the passes. Unlike the interpreter it takes IR that has not been prepared. */
#include "support.h"

#include <stdlib.h>

enum { MOST_OPERANDS = 128 };

typedef struct {
    uint64_t *values;
    char **buffers;
    uint64_t passed[MOST_OPERANDS]; /* The operands of the latest instruction. */
} activation;

static void call(const ir_function *function, const uint64_t *slots, uint64_t *results);

static void assign(activation *a, int count, ir_value *const *to) {
    for (int i = 0; i < count; i++) a->values[to[i]->id] = a->passed[i];
}

static void access_memory(activation *a, const ir_instruction *at) {
    const ir_access *access = &at->as.access;
    size_t size = (size_t)ir_type_size(access->type);
    bool touches = !at->operands[IR_PREDICATE_OPERAND] || a->passed[IR_PREDICATE_OPERAND];
    int64_t first = (int64_t)a->passed[IR_INDEX_OPERAND] + access->offset;
    for (int i = 0; i < access->count; i++) {
        char *place = touches ? a->buffers[access->buffer->id] + (size_t)(first + i) * size : NULL;
        if (at->op == IR_LOAD) a->passed[i] = 0;
        if (place && at->op == IR_LOAD) memcpy(&a->passed[i], place, size);
        if (place && at->op == IR_STORE) memcpy(place, &a->passed[IR_FIRST_DATA_OPERAND + i], size);
    }
}

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): the IR is verified. */
static void compute(activation *a, const ir_instruction *at) {
    uint64_t *x = a->passed;
    switch (at->op) {
    case IR_LOAD:
    case IR_STORE: access_memory(a, at); break;
    case IR_CALL: call(at->as.callee, x, x); break;
    case IR_SELECT: x[0] = x[0] ? x[1] : x[2]; break;
    case IR_CONVERT: x[0] = ir_fold_conversion(at->results[0]->type, at->operands[0]->type, x[0]); break;
    case IR_BIT_CAST: break;
    default: x[0] = ir_fold(at->op, at->operands[0]->type, x); break;
    }
}

/* Returns the instruction that left the region. */
static const ir_instruction *run_region(activation *a, const ir_region *region) {
    assign(a, region->carried_count, region->carried);
    for (const ir_instruction *at = region->first;; at = at->next) {
        for (int i = 0; i < at->operand_count; i++) {
            const ir_value *operand = at->operands[i];
            a->passed[i] = !operand ? 0 : ir_is_constant(operand) ? operand->bits : a->values[operand->id];
        }
        if (!at->next) return at;
        if (at->regions[0]) {
            const ir_instruction *exit = run_region(a, at->regions[at->op == IR_IF && !a->passed[0]]);
            while (exit->op == IR_CONTINUE && exit->as.target == at) exit = run_region(a, at->regions[0]);
            if (ir_receiver(exit) != at) return exit;
        } else {
            compute(a, at);
        }
        assign(a, at->result_count, at->results);
    }
}

static void call(const ir_function *function, const uint64_t *slots, uint64_t *results) {
    activation a = {.values = NEW_ARRAY(test_memory, uint64_t, function->value_count),
                    .buffers = NEW_ARRAY(test_memory, char *, function->buffers.count)};
    for (int i = 0; i < function->parameters.count; i++)
        a.values[function->parameters.items[i]->id] = slots[function->parameters.items[i]->slot];
    for (int i = 0; i < function->buffers.count; i++) {
        const ir_buffer *buffer = function->buffers.items[i];
        a.buffers[i] = arena_allocate(test_memory, buffer->bytes, 1);
        if (buffer->data) memcpy(a.buffers[i], buffer->data, buffer->bytes);
        if (buffer->space == IR_SPACE_GLOBAL) memcpy(&a.buffers[i], &slots[buffer->slot], sizeof(char *));
    }
    run_region(&a, function->body);
    for (int i = 0; i < function->result_types.count; i++) results[i] = a.passed[i];
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */

void evaluate(const ir_function *kernel, const uint64_t *slots) { call(kernel, slots, NULL); }
