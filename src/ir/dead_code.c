/* Removes what no effect depends on. All is dead until shown to be live, so dead cycles through loops go too.
 */
#include "ir/passes.h"

/* An IF or LOOP, found by its `mark`. */
typedef struct {
    bool is_live;
    ARENA_LIST(ir_instruction *) exits; /* The YIELDs, BREAKs and CONTINUEs that lead to it. */
} construct;

typedef struct {
    arena *scratch;
    ARENA_LIST(construct) constructs;
    ARENA_LIST(const ir_value *) pending; /* Live, with what they depend on not marked yet. */
    bool *is_live;                        /* By value id. */
    int *places; /* By value id: its place among its fellow results or carried values. */
} liveness;

static bool has_effect(const ir_instruction *instruction) {
    switch (instruction->op) {
    case IR_LOAD: return instruction->as.access.flags & IR_ACCESS_VOLATILE;
    case IR_CALL: return !instruction->as.callee->is_pure;
    case IR_BARRIER:
    case IR_SUBGROUP_BARRIER:
    case IR_RETURN: return true;
    default: return ir_ops[instruction->op].effect == IR_EFFECT_WRITES;
    }
}

/* Whether anything beyond the call of its function, and its results, has to do with it. */
static bool reaches_outside(const ir_instruction *instruction) {
    if (instruction->op == IR_RETURN) return false;
    if (instruction->op == IR_STORE) return instruction->as.access.buffer->space != IR_SPACE_PRIVATE;
    return has_effect(instruction) || ir_ops[instruction->op].effect == IR_EFFECT_COLLECTIVE;
}

static construct *construct_of(const liveness *l, const ir_instruction *owner) {
    return &l->constructs.items[owner->mark];
}

static void mark_value(liveness *l, const ir_value *value) {
    if (!value || !value->definition || l->is_live[value->id]) return;
    l->is_live[value->id] = true;
    ARENA_PUSH(l->scratch, &l->pending, value);
}

/* A live loop needs all of its jumps, and so whatever they lie in. `owner` may be NULL. */
static void mark_construct(liveness *l, const ir_instruction *owner) {
    if (!owner || construct_of(l, owner)->is_live) return;
    construct *marked = construct_of(l, owner);
    marked->is_live = true;
    if (owner->op == IR_IF) mark_value(l, owner->operands[0]);
    mark_construct(l, owner->parent->owner);
    for (int i = 0; i < marked->exits.count; i++) mark_construct(l, marked->exits.items[i]->parent->owner);
}

static void mark_instruction(liveness *l, const ir_instruction *instruction) {
    for (int i = 0; i < instruction->operand_count; i++) mark_value(l, instruction->operands[i]);
    mark_construct(l, instruction->parent->owner);
}

static void mark_sources(liveness *l, const ir_value *value) {
    const ir_instruction *definition = value->definition;
    if (!definition->regions[0]) {
        mark_instruction(l, definition);
        return;
    }
    bool is_carried = value->kind == IR_VALUE_CARRIED;
    int place = l->places[value->id];
    const construct *owner = construct_of(l, definition);
    mark_construct(l, definition);
    if (is_carried) mark_value(l, definition->operands[place]);
    for (int i = 0; i < owner->exits.count; i++)
        if ((owner->exits.items[i]->op == IR_CONTINUE) == is_carried)
            mark_value(l, owner->exits.items[i]->operands[place]);
}

static void find_constructs(liveness *l, const ir_function *function) {
    IR_FOR_EACH_NESTED(at, function->body) {
        const ir_instruction *receiver = ir_receiver(at);
        if (receiver) ARENA_PUSH(l->scratch, &construct_of(l, receiver)->exits, at);
        const ir_region *region = at->regions[0];
        if (!region) continue;
        at->mark = l->constructs.count;
        ARENA_PUSH(l->scratch, &l->constructs, (construct){0});
        for (int i = 0; i < at->result_count; i++) l->places[at->results[i]->id] = i;
        for (int i = 0; i < region->carried_count; i++) l->places[region->carried[i]->id] = i;
    }
}

/* Keeps each of `values` whose counterpart in `deciding` is live. */
static void keep_live(const liveness *l, int *count, ir_value **values, ir_value *const *deciding) {
    int kept = 0;
    for (int i = 0; i < *count; i++)
        if (l->is_live[deciding[i]->id]) values[kept++] = values[i];
    *count = kept;
}

static void narrow_construct(const liveness *l, ir_instruction *owner) {
    const construct *narrowed = construct_of(l, owner);
    ir_region *body = owner->regions[0];
    for (int i = 0; i < narrowed->exits.count; i++) {
        ir_instruction *exit = narrowed->exits.items[i];
        keep_live(l, &exit->operand_count, exit->operands,
                  exit->op == IR_CONTINUE ? body->carried : owner->results);
    }
    if (owner->op == IR_LOOP) keep_live(l, &owner->operand_count, owner->operands, body->carried);
    keep_live(l, &body->carried_count, body->carried, body->carried);
    keep_live(l, &owner->result_count, owner->results, owner->results);
}

static bool is_needed(const liveness *l, const ir_instruction *instruction) {
    if (instruction->regions[0]) return construct_of(l, instruction)->is_live;
    for (int i = 0; i < instruction->result_count; i++)
        if (l->is_live[instruction->results[i]->id]) return true;
    return has_effect(instruction) || !instruction->next;
}

static void sweep(const liveness *l, ir_region *region) {
    for (ir_instruction *at = region->first; at; at = at->next) {
        if (!is_needed(l, at)) {
            ir_remove(at);
        } else if (at->regions[0]) {
            narrow_construct(l, at);
            for (int i = 0; i < 2 && at->regions[i]; i++) sweep(l, at->regions[i]);
        }
    }
}

void ir_remove_dead_code(arena *scratch, ir_function *function) {
    liveness l = {.scratch = scratch,
                  .is_live = NEW_ARRAY(scratch, bool, function->value_count),
                  .places = NEW_ARRAY(scratch, int, function->value_count)};
    find_constructs(&l, function);
    function->is_pure = !function->is_kernel;
    IR_FOR_EACH_NESTED(at, function->body) {
        if (has_effect(at)) mark_instruction(&l, at);
        if (function->is_pure && reaches_outside(at)) function->is_pure = false;
    }
    while (l.pending.count) mark_sources(&l, l.pending.items[--l.pending.count]);
    sweep(&l, function->body);
}
