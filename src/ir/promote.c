/* Turns private memory into values. Each element that is accessed becomes a `cell`, whose value is passed
 * through every IF and LOOP that stores to it. */
#include "ir/passes.h"

enum { MOST_PROMOTED_BYTES = 4096 };

typedef struct {
    size_t start;
    ir_type type;
    ir_value *value;                 /* At the place that the walk has reached. */
    const ir_instruction *listed_by; /* The construct whose list it was last put on. */
} cell;

typedef ARENA_LIST(cell *) cell_list;

typedef struct {
    arena *scratch;
    ir_builder b;
    cell ***cells;                /* By buffer id, then by byte; NULL for a buffer that stays. */
    ir_value **replacements;      /* By id, for the results of loads. */
    ARENA_LIST(cell_list) stored; /* By the `mark` of an IF or LOOP. */
} promotion;

/* False if the bytes are also accessed as something that is not a bit cast away. */
static bool claim_cell(promotion *p, cell **by_byte, size_t start, ir_type type) {
    size_t size = (size_t)ir_type_size(type);
    const cell *known = by_byte[start];
    if (known)
        return known->start == start && (size_t)ir_type_size(known->type) == size &&
               (known->type == IR_BOOL) == (type == IR_BOOL);
    cell *claimed = NEW(p->scratch, cell);
    *claimed = (cell){.start = start, .type = type, .value = ir_constant(&p->b, type, 0)};
    for (size_t i = start; i < start + size; i++) {
        if (by_byte[i]) return false;
        by_byte[i] = claimed;
    }
    return true;
}

static bool claim_cells(promotion *p, const ir_instruction *instruction) {
    const ir_access *access = &instruction->as.access;
    size_t start, size = (size_t)ir_type_size(access->type);
    if (!ir_find_constant_place(access, instruction->operands[IR_INDEX_OPERAND], &start)) return false;
    for (int i = 0; i < access->count; i++)
        if (!claim_cell(p, p->cells[access->buffer->id], start + (size_t)i * size, access->type))
            return false;
    return true;
}

static bool is_promoted(const promotion *p, const ir_instruction *instruction) {
    return ir_is_access(instruction->op) && p->cells[instruction->as.access.buffer->id];
}

static bool choose_buffers(promotion *p, const ir_function *function) {
    int chosen = 0;
    for (int i = 0; i < function->buffers.count; i++) {
        const ir_buffer *buffer = function->buffers.items[i];
        if (buffer->space != IR_SPACE_PRIVATE || buffer->bytes > MOST_PROMOTED_BYTES) continue;
        p->cells[i] = NEW_ARRAY(p->scratch, cell *, buffer->bytes);
        chosen++;
    }
    for (const ir_instruction *at = function->body->first; at && chosen; at = ir_walk_on(at, function->body))
        if (is_promoted(p, at) && !claim_cells(p, at)) {
            p->cells[at->as.access.buffer->id] = NULL;
            chosen--;
        }
    return chosen > 0;
}

static cell *cell_of(const promotion *p, const ir_instruction *instruction, int element) {
    const ir_access *access = &instruction->as.access;
    size_t start = 0;
    ir_find_constant_place(access, instruction->operands[IR_INDEX_OPERAND], &start);
    return p->cells[access->buffer->id][start + (size_t)(element * ir_type_size(access->type))];
}

static void promote_access(promotion *p, ir_instruction *instruction) {
    ir_builder *b = &p->b;
    ir_type type = instruction->as.access.type;
    ir_value *predicate = instruction->operands[IR_PREDICATE_OPERAND];
    *b = (ir_builder){.function = b->function, .region = instruction->parent, .before = instruction};
    if (!predicate) predicate = ir_truth(b, true);
    for (int i = 0; i < instruction->as.access.count; i++) {
        cell *at = cell_of(p, instruction, i);
        if (instruction->op == IR_LOAD) {
            ir_value *loaded = ir_bit_cast(b, type, at->value);
            p->replacements[instruction->results[i]->id] =
                ir_select(b, predicate, loaded, ir_constant(b, type, 0));
        } else {
            ir_value *stored = ir_bit_cast(b, at->type, instruction->operands[IR_FIRST_DATA_OPERAND + i]);
            at->value = ir_select(b, predicate, stored, at->value);
        }
    }
    ir_remove(instruction);
}

static cell_list find_stored_cells(promotion *p, const ir_instruction *owner) {
    cell_list stored = {0};
    for (int side = 0; side < 2 && owner->regions[side]; side++) {
        IR_FOR_EACH_NESTED(at, owner->regions[side]) {
            for (int i = 0; at->op == IR_STORE && is_promoted(p, at) && i < at->as.access.count; i++) {
                cell *found = cell_of(p, at, i);
                if (found->listed_by != owner) ARENA_PUSH(p->scratch, &stored, found);
                found->listed_by = owner;
            }
        }
    }
    return stored;
}

/* Adds the values that the cells have now to a list of operands, results or carried values. */
static void append_values(promotion *p, int *count, ir_value ***values, cell_list cells) {
    ir_value **longer = NEW_ARRAY(p->b.function->memory, ir_value *, *count + cells.count);
    for (int i = 0; i < *count; i++) longer[i] = (*values)[i];
    for (int i = 0; i < cells.count; i++) longer[(*count)++] = cells.items[i]->value;
    *values = longer;
}

static void renew_values(promotion *p, cell_list cells, ir_value_kind kind, ir_instruction *owner) {
    for (int i = 0; i < cells.count; i++)
        cells.items[i]->value = ir_new_value(p->b.function, kind, cells.items[i]->type, owner);
}

static void promote_region(promotion *p, ir_region *region);

static void promote_construct(promotion *p, ir_instruction *owner) {
    cell_list stored = find_stored_cells(p, owner);
    ir_region *first = owner->regions[0];
    owner->mark = p->stored.count;
    ARENA_PUSH(p->scratch, &p->stored, stored);
    if (owner->op == IR_LOOP) {
        append_values(p, &owner->operand_count, &owner->operands, stored);
        renew_values(p, stored, IR_VALUE_CARRIED, owner);
        append_values(p, &first->carried_count, &first->carried, stored);
        promote_region(p, first);
    } else {
        ir_value **before = NULL;
        append_values(p, &(int){0}, &before, stored);
        promote_region(p, first);
        for (int i = 0; i < stored.count; i++) stored.items[i]->value = before[i];
        promote_region(p, owner->regions[1]);
    }
    renew_values(p, stored, IR_VALUE_RESULT, owner);
    append_values(p, &owner->result_count, &owner->results, stored);
}

static void promote_region(promotion *p, ir_region *region) {
    for (ir_instruction *at = region->first; at; at = at->next) {
        for (int i = 0; i < at->operand_count; i++)
            if (at->operands[i] && p->replacements[at->operands[i]->id])
                at->operands[i] = p->replacements[at->operands[i]->id];
        const ir_instruction *receiver = ir_receiver(at);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a receiver has its entry. */
        if (receiver) append_values(p, &at->operand_count, &at->operands, p->stored.items[receiver->mark]);
        if (at->regions[0]) promote_construct(p, at);
        if (is_promoted(p, at)) promote_access(p, at);
    }
}

bool ir_promote_buffers(arena *scratch, ir_function *function) {
    promotion p = {.scratch = scratch,
                   .b.function = function,
                   .cells = NEW_ARRAY(scratch, cell **, function->buffers.count)};
    if (!choose_buffers(&p, function)) return false;
    p.replacements = NEW_ARRAY(scratch, ir_value *, function->value_count);
    promote_region(&p, function->body);
    return true;
}
