#include "ir/numbering.h"

#include "base/table.h"
#include "ir/edit.h"

struct ir_numbering {
    table instructions;
};

typedef struct {
    table_entry entry;
    ir_instruction *instruction;
} numbered;

/* Growing the table visits every entry, so it starts large enough. */
ir_numbering *ir_begin_numbering(arena *scratch, int value_count) {
    size_t bucket_count = 64;
    while (bucket_count < (size_t)value_count) bucket_count *= 2;
    ir_numbering *numbering = NEW(scratch, ir_numbering);
    numbering->instructions = (table){.memory = scratch,
                                      .buckets = NEW_ARRAY(scratch, table_entry *, bucket_count),
                                      .bucket_count = bucket_count};
    return numbering;
}

/* Whether doing it a second time, with the same operands, gains nothing. */
static bool is_repeatable(const ir_instruction *instruction) {
    const ir_access *access = &instruction->as.access;
    switch (instruction->op) {
    case IR_LOAD: return access->buffer->read_only && !(access->flags & IR_ACCESS_VOLATILE);
    case IR_CALL: return instruction->as.callee->is_pure;
    case IR_CHECK: return true;
    default: return ir_ops[instruction->op].effect == IR_EFFECT_PURE;
    }
}

/* With the op, the operands and the type of the first result, this says all about a repeatable instruction.
 */
static uint64_t attribute_of(const ir_instruction *instruction) {
    const ir_access *access = &instruction->as.access;
    switch (instruction->op) {
    case IR_LOAD:
        return (uint64_t)(uint32_t)access->offset << 32 | (uint32_t)access->buffer->id << 5 |
               (uint32_t)access->count;
    case IR_CALL: return (uintptr_t)instruction->as.callee;
    case IR_CHECK: return (uintptr_t)instruction->as.check;
    default: return (uint64_t)instruction->as.axis;
    }
}

static ir_type first_type(const ir_instruction *instruction) {
    return instruction->result_count ? instruction->results[0]->type : IR_BOOL;
}

static uint64_t hash_instruction(const ir_instruction *instruction) {
    uint64_t hash = hash_word(hash_word(instruction->op, first_type(instruction)), attribute_of(instruction));
    for (int i = 0; i < instruction->operand_count; i++) {
        const ir_value *value = instruction->operands[i];
        uint64_t word = !value ? 0 : ir_is_constant(value) ? ~value->bits : (uint64_t)value->id;
        /* The first two are summed, so that their order does not count. */
        hash = i < 2 ? hash + hash_word(0, word) : hash_word(hash, word);
    }
    return hash_word(hash, 0);
}

static bool does_the_same(const void *entry, const void *key) {
    const ir_instruction *x = ((const numbered *)entry)->instruction, *y = key;
    if (x->op != y->op || x->operand_count != y->operand_count || first_type(x) != first_type(y) ||
        attribute_of(x) != attribute_of(y))
        return false;
    bool swapped = ir_is_commutative(x->op) && !ir_is_same(x->operands[0], y->operands[0]);
    for (int i = 0; i < x->operand_count; i++)
        if (!ir_is_same(x->operands[i], y->operands[swapped && i < 2 ? 1 - i : i])) return false;
    return true;
}

static bool defines_an_operand(const ir_region *region, const ir_instruction *user) {
    for (int i = 0; i < user->operand_count; i++)
        if (ir_region_of(user->operands[i]) == region) return true;
    return false;
}

/* Pure ops never trap, so they may run although the loop makes no turn. Rare work stays where it is. */
static ir_instruction *outermost_loop_to_leave(const ir_region *region, const ir_instruction *pure) {
    ir_instruction *loop = NULL;
    for (; region->owner && !defines_an_operand(region, pure); region = region->owner->parent) {
        ir_instruction *owner = region->owner;
        if (owner->op == IR_LOOP) loop = owner;
        if (owner->op == IR_IF && owner->as.rare && region == owner->regions[0]) break;
    }
    return loop;
}

ir_instruction *ir_place_once(ir_builder *b, ir_instruction *made) {
    if (is_repeatable(made)) {
        table *known = &b->numbering->instructions;
        uint64_t hash = hash_instruction(made);
        numbered *found = table_find(known, hash, does_the_same, made);
        if (found && ir_encloses(found->instruction->parent, b->region)) return found->instruction;
        if (!found) {
            found = NEW(known->memory, numbered);
            (void)table_insert(known, &found->entry, hash);
        }
        found->instruction = made;
    }
    bool is_pure = ir_ops[made->op].effect == IR_EFFECT_PURE;
    ir_instruction *loop = is_pure ? outermost_loop_to_leave(b->region, made) : NULL;
    ir_insert(made, loop ? loop->parent : b->region, loop);
    return made;
}
