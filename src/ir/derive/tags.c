/* The shared memory that a launch sizes has no type, so only a run can tell whether an integer that is read
 * from it is a float's bits, which would lose their derivative. A tag for each piece says what it holds. */
#include "ir/derive/deriver.h"

/* The size of the smallest access, or 0 if no integer is read. */
static int find_piece_size(const ir_function *kernel, const ir_buffer *buffer) {
    int64_t size = sizeof(uint64_t);
    bool reads_integers = false;
    IR_FOR_EACH_NESTED(at, kernel->body) {
        if (!ir_is_access_to(at, buffer)) continue;
        size = smaller(size, ir_type_size(at->as.access.type));
        reads_integers |= at->op == IR_LOAD && !ir_is_float(at->as.access.type);
    }
    return reads_integers ? (int)size : 0;
}

static void use_tags(const ir_deriver *d, ir_instruction *at, ir_buffer *tags, int piece_size) {
    static const ir_check holds_no_float = {
        KILN_ERROR_UNSUPPORTED,
        "a float in kiln_dynamic_shared() is read as an integer, which cannot be differentiated",
        "Read and copy floats as floats."};
    const ir_access *access = &at->as.access;
    bool is_float = ir_is_float(access->type);
    if (at->op == IR_LOAD ? is_float : at->op == IR_ATOMIC && !is_float) return;
    ir_builder b = {.function = d->function, .region = at->parent, .before = at, .position = at->position};
    int pieces = ir_type_size(access->type) / piece_size;
    ir_value *first = ir_with(&b, IR_MULTIPLY, at->operands[IR_INDEX_OPERAND], pieces);
    ir_value *predicate = at->operands[IR_PREDICATE_OPERAND], *tag = ir_constant(&b, IR_U8, is_float);
    for (int i = 0; i < pieces * access->count; i++) {
        ir_access piece = {tags, IR_U8, .count = 1, .offset = access->offset * pieces + i};
        if (at->op != IR_LOAD) {
            ir_store(&b, piece, first, predicate, &tag);
            continue;
        }
        ir_value *found = ir_convert(&b, IR_U32, *ir_load(&b, piece, first, predicate));
        ir_require(&b, ir_with(&b, IR_EQUAL, found, 0), &holds_no_float, 0, NULL);
    }
}

bool ir_tag_untyped_memory(const ir_deriver *d) {
    ir_function *kernel = d->function;
    for (int i = 0; i < kernel->buffers.count; i++) {
        const ir_buffer *buffer = kernel->buffers.items[i];
        bool is_untyped = buffer->space == IR_SPACE_SHARED && !buffer->bytes;
        int piece_size = is_untyped && d->is_active_buffer[i] ? find_piece_size(kernel, buffer) : 0;
        if (!piece_size) continue;
        ir_buffer *tags =
            ir_add_buffer(kernel, IR_SPACE_SHARED, "the tags of the dynamic shared memory",
                          d->request.launch_shared_bytes / (size_t)piece_size + sizeof(uint64_t));
        IR_FOR_EACH_NESTED(at, kernel->body) {
            if (ir_is_access_to(at, buffer)) use_tags(d, at, tags, piece_size);
        }
        return true;
    }
    return false;
}
