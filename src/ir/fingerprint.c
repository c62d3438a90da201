/* A 128-bit hash of a function's code. Values, loops and callees count by the order in which they appear. */
#include "ir/edit.h"
#include "ir/semantics.h"

typedef struct {
    uint64_t low, high;
    arena *memory;
    ir_function_list functions;
    uint32_t *numbers; /* By value id. */
    uint32_t next_number;
} hasher;

/* A Feistel round, so the step is a bijection of the state and no earlier word is ever lost. */
static void mix(hasher *h, uint64_t word) {
    const uint64_t multiplier = 0x9e3779b97f4a7c15u;
    uint64_t low = h->low ^ word;
    h->low = h->high + (low * multiplier ^ ir_multiply_high_u64(low, multiplier)) + 0x2545f4914f6cdd1du;
    h->high = (low ^ low >> 32) * 0xd6e8feb86659fd93u;
}

static void mix_pair(hasher *h, uint32_t first, uint32_t second) { mix(h, (uint64_t)first << 32 | second); }

static void mix_bytes(hasher *h, const void *bytes, size_t length) {
    mix(h, length);
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, length - at < 8 ? length - at : 8);
        mix(h, word);
    }
}

static void mix_string(hasher *h, const char *string) { mix_bytes(h, string, string ? strlen(string) : 0); }

static void mix_definitions(hasher *h, int count, ir_value *const *values) {
    for (int i = 0; i < count; i++) {
        h->numbers[values[i]->id] = ++h->next_number;
        mix_pair(h, values[i]->type, (uint32_t)values[i]->slot);
    }
}

static void mix_operand(hasher *h, const ir_value *value, int value_count) {
    if (value && ir_is_constant(value)) {
        mix_pair(h, 1, value->type);
        mix(h, value->bits);
    } else {
        mix(h, value && value->id < value_count ? h->numbers[value->id] : 0);
    }
}

static uint64_t distance_to_target(const ir_instruction *jump) {
    uint64_t distance = 0;
    for (const ir_instruction *at = jump; at && at != jump->as.target; at = at->parent->owner) distance++;
    return distance;
}

static void mix_attribute(hasher *h, const ir_instruction *instruction) {
    const ir_access *access = &instruction->as.access;
    if (ir_has_axis(instruction->op)) mix(h, (uint64_t)instruction->as.axis);
    if (ir_is_access(instruction->op)) {
        mix_pair(h, (uint32_t)access->buffer->id, (uint32_t)access->offset);
        mix_pair(h, access->type << 16 | access->flags << 8 | access->atomic, (uint32_t)access->count);
    }
    switch (instruction->op) {
    case IR_SHUFFLE: mix(h, instruction->as.shuffle); break;
    case IR_FENCE: mix(h, instruction->as.scope); break;
    case IR_IF: mix(h, instruction->as.rare); break;
    case IR_LOOP: mix(h, instruction->as.unroll); break;
    case IR_BREAK:
    case IR_CONTINUE: mix(h, distance_to_target(instruction)); break;
    case IR_CALL: mix(h, (uint64_t)ir_list_function(h->memory, &h->functions, instruction->as.callee)); break;
    case IR_CHECK:
        mix(h, instruction->as.check->code);
        mix_string(h, instruction->as.check->cause);
        mix_string(h, instruction->as.check->remedy);
        break;
    default: break;
    }
}

static void mix_region(hasher *h, const ir_region *region, int value_count) {
    mix_definitions(h, region->carried_count, region->carried);
    for (const ir_instruction *at = region->first; at; at = at->next) {
        mix_pair(h, (uint32_t)at->result_count << 8 | at->op, (uint32_t)at->operand_count);
        for (int i = 0; i < at->operand_count; i++) mix_operand(h, at->operands[i], value_count);
        mix_attribute(h, at);
        if (at->position && h->functions.items[0]->code.line_info) {
            mix_string(h, at->position->file);
            mix_pair(h, (uint32_t)at->position->line, (uint32_t)at->position->column);
        }
        for (int i = 0; i < 2 && at->regions[i]; i++) mix_region(h, at->regions[i], value_count);
        mix_definitions(h, at->result_count, at->results);
    }
    mix(h, UINT64_MAX);
}

static void mix_function(hasher *h, const ir_function *function) {
    h->numbers = NEW_ARRAY(h->memory, uint32_t, function->value_count);
    mix_pair(h, (uint32_t)function->is_kernel << 1 | function->out_of_line, (uint32_t)function->slot_count);
    mix_bytes(h, function->group_size, sizeof function->group_size);
    mix_bytes(h, &function->resident_groups, sizeof function->resident_groups);
    mix_pair(h, (uint32_t)function->code.fast_math << 1 | function->code.line_info,
             (uint32_t)function->code.max_registers);
    mix_pair(h, (uint32_t)function->grid_rank << 1 | function->is_part_of_grid,
             (uint32_t)function->grid_limit);
    for (int i = 0; i < function->parameters.count; i++)
        mix(h, (uint64_t)function->parameters.items[i]->limit);
    mix_pair(h, (uint32_t)function->parameters.count, (uint32_t)function->buffers.count);
    mix_definitions(h, function->parameters.count, function->parameters.items);
    for (int i = 0; i < function->buffers.count; i++) {
        const ir_buffer *buffer = function->buffers.items[i];
        mix_pair(h, buffer->space << 1 | buffer->read_only, (uint32_t)buffer->slot);
        mix(h, buffer->bytes);
        if (buffer->data) mix_bytes(h, buffer->data, buffer->bytes);
    }
    mix_region(h, function->body, function->value_count);
}

static kiln_status mix_functions(arena *memory, void *context) {
    hasher *h = context;
    h->memory = memory;
    for (int i = 0; i < h->functions.count; i++) mix_function(h, h->functions.items[i]);
    for (int round = 0; round < 4; round++) mix(h, 0);
    return KILN_OK;
}

kiln_status ir_take_fingerprint(const ir_function *function, ir_fingerprint *fingerprint) {
    arena scratch = {0};
    hasher h = {.functions = {&function, 1, 1}};
    kiln_status status = with_arena(&scratch, mix_functions, &h);
    free_arena(&scratch);
    *fingerprint = (ir_fingerprint){{h.low, h.high}};
    return status;
}
