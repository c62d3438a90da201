/* Copies values, buffers and plain instructions into the function being rebuilt. */
#include "ir/rebuild.h"

#include <string.h>

enum { MOST_ACCESS_ELEMENTS = 16 };

typedef struct {
    table_entry entry;
    const void *original;
    void *copy;
} copied_object;

static bool is_copy_of(const void *entry, const void *original) {
    return ((const copied_object *)entry)->original == original;
}

static bool outlives_source(const ir_rebuilder *r) { return r->b.function->memory == r->optimiser->memory; }

/* Its `copy` is NULL the first time. */
static copied_object *find_copy(ir_rebuilder *r, const void *original) {
    uint64_t hash = hash_word(0, (uintptr_t)original);
    copied_object *found = table_find(&r->copies, hash, is_copy_of, original);
    if (found) return found;
    found = NEW(r->copies.memory, copied_object);
    found->original = original;
    (void)table_insert(&r->copies, &found->entry, hash);
    return found;
}

static const char *copy_string(ir_rebuilder *r, const char *string) {
    if (!string) return NULL;
    copied_object *found = find_copy(r, string);
    if (!found->copy) found->copy = arena_string(r->b.function->memory, string, strlen(string));
    return found->copy;
}

const ir_position *ir_copy_position(ir_rebuilder *r, const ir_position *position) {
    if (!position || !outlives_source(r)) return position;
    copied_object *found = find_copy(r, position);
    if (!found->copy) {
        ir_position *copy = found->copy = arena_copy(r->b.function->memory, position, sizeof *position);
        copy->file = copy_string(r, position->file);
        copy->text = copy_string(r, position->text);
    }
    return found->copy;
}

static const ir_check *copy_check(ir_rebuilder *r, const ir_check *check) {
    if (!outlives_source(r)) return check;
    copied_object *found = find_copy(r, check);
    if (!found->copy) {
        ir_check *copy = found->copy = arena_copy(r->b.function->memory, check, sizeof *check);
        copy->cause = copy_string(r, check->cause);
        copy->remedy = copy_string(r, check->remedy);
    }
    return found->copy;
}

ir_value *ir_copy_value(ir_rebuilder *r, const ir_value *value) {
    if (!value) return NULL;
    return ir_is_constant(value) ? ir_constant(&r->b, value->type, value->bits) : r->frame->values[value->id];
}

static ir_buffer *find_equal_table(const ir_function *function, const ir_buffer *wanted) {
    for (int i = 0; i < function->buffers.count; i++) {
        ir_buffer *known = function->buffers.items[i];
        if (known->space == IR_SPACE_CONSTANT && known->bytes == wanted->bytes &&
            !memcmp(known->data, wanted->data, wanted->bytes))
            return known;
    }
    return NULL;
}

ir_buffer *ir_copy_buffer(ir_rebuilder *r, const ir_buffer *buffer) {
    ir_function *function = r->b.function;
    ir_buffer **copy = &r->frame->buffers[buffer->id];
    bool is_table = buffer->space == IR_SPACE_CONSTANT;
    if (!*copy && is_table) *copy = find_equal_table(function, buffer);
    if (*copy) return *copy;
    *copy = ir_add_buffer(function, buffer->space, buffer->name, buffer->bytes);
    (*copy)->slot = buffer->slot;
    (*copy)->read_only |= buffer->read_only;
    if (is_table) (*copy)->data = arena_copy(function->memory, buffer->data, buffer->bytes);
    return *copy;
}

static bool read_table(ir_builder *b, const ir_access *access, const ir_value *index, ir_value **results) {
    size_t start, size = (size_t)ir_type_size(access->type);
    if (access->buffer->space != IR_SPACE_CONSTANT || !ir_find_constant_place(access, index, &start))
        return false;
    for (int i = 0; i < access->count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)access->buffer->data + start + (size_t)i * size, size);
        results[i] = ir_constant(b, access->type, bits);
    }
    return true;
}

static void copy_access(ir_rebuilder *r, const ir_instruction *source, ir_value **operands) {
    ir_value *index = operands[IR_INDEX_OPERAND], *predicate = operands[IR_PREDICATE_OPERAND];
    ir_value **data = operands + IR_FIRST_DATA_OPERAND, *read[MOST_ACCESS_ELEMENTS];
    ir_access access = source->as.access;
    bool always = !predicate || (ir_is_constant(predicate) && predicate->bits);
    if (source->op == IR_LOAD && always && read_table(&r->b, &access, index, read)) {
        ir_bind(r, access.count, source->results, read);
        return;
    }
    access.buffer = ir_copy_buffer(r, access.buffer);
    if (source->op == IR_LOAD)
        ir_bind(r, access.count, source->results, ir_load(&r->b, access, index, predicate));
    if (source->op == IR_STORE) ir_store(&r->b, access, index, predicate, data);
    if (source->op == IR_ATOMIC)
        ir_bind(r, 1, source->results,
                (ir_value *[]){ir_atomic(&r->b, access, index, predicate, data[0], data[1])});
}

static ir_value *copy_query(ir_rebuilder *r, ir_op op, int axis) {
    int width = r->optimiser->environment->subgroup_width, group_size = r->optimiser->group_size[axis];
    if (op == IR_SUBGROUP_WIDTH && width) return ir_integer(&r->b, IR_U32, width);
    if (op == IR_GROUP_SIZE && group_size) return ir_integer(&r->b, IR_U32, group_size);
    if (op == IR_LOCAL_ID && group_size == 1) return ir_integer(&r->b, IR_U32, 0);
    return ir_thread_query(&r->b, op, axis);
}

static ir_value *copy_computation(ir_rebuilder *r, const ir_instruction *source, ir_value **operands) {
    ir_builder *b = &r->b;
    switch (source->op) {
    case IR_SELECT: return ir_select(b, operands[0], operands[1], operands[2]);
    case IR_CONVERT: return ir_convert(b, source->results[0]->type, operands[0]);
    case IR_BIT_CAST: return ir_bit_cast(b, source->results[0]->type, operands[0]);
    case IR_SHUFFLE: return ir_shuffle(b, source->as.shuffle, operands[0], operands[1]);
    case IR_BALLOT: return ir_ballot(b, operands[0]);
    default:
        return source->operand_count ? ir_apply(b, source->op, operands)
                                     : copy_query(r, source->op, source->as.axis);
    }
}

void ir_copy_instruction(ir_rebuilder *r, const ir_instruction *source) {
    ir_value *operands[IR_FIRST_DATA_OPERAND + MOST_ACCESS_ELEMENTS] = {0};
    for (int i = 0; i < source->operand_count; i++) operands[i] = ir_copy_value(r, source->operands[i]);
    switch (source->op) {
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: copy_access(r, source, operands); break;
    case IR_FENCE: ir_fence(&r->b, source->as.scope); break;
    case IR_BARRIER: ir_barrier(&r->b); break;
    case IR_SUBGROUP_BARRIER: ir_subgroup_barrier(&r->b); break;
    case IR_CHECK:
        ir_require(&r->b, operands[0], copy_check(r, source->as.check), source->operand_count - 1,
                   operands + 1);
        break;
    default: ir_bind(r, 1, source->results, (ir_value *[]){copy_computation(r, source, operands)}); break;
    }
}
