/* Samples of loads, stores and atomics in every space. */
#include "emit/corpus.h"

#include <string.h>

enum { ROW_BYTES = 16, TABLE_ROWS = 5 };

/* Bytes that are often 0, so that truth values vary too. */
static uint8_t row_byte(int row, int byte) {
    uint64_t bits = scrambled((uint64_t)row * ROW_BYTES + (uint64_t)byte);
    return bits >> 8 & 3 ? (uint8_t)bits : 0;
}

static uint64_t row_element(ir_type type, int row, int element) {
    uint64_t bits = 0;
    for (int i = 0, size = ir_type_size(type); i < size; i++)
        bits |= (uint64_t)row_byte(row, element * size + i) << 8 * i;
    return type == IR_BOOL ? bits != 0 : bits;
}

static void *make_rows(sample *s, int count) {
    uint8_t *bytes = arena_allocate(s->memory, (size_t)count, ROW_BYTES);
    for (int i = 0; i < count * ROW_BYTES; i++) bytes[i] = row_byte(i / ROW_BYTES, i % ROW_BYTES);
    return bytes;
}

static ir_value *row_start(sample *s, ir_value *row, ir_type type) {
    return ir_binary(&s->b, IR_MULTIPLY, row, i32(s, ROW_BYTES / ir_type_size(type)));
}

/* Stores `values` to this thread's row of the output, where they should be those that start row `rows[t]`.
 * A row of -1 stands for zeros, and -2 for no store. */
static void expect_rows(sample *s, const char *label, ir_access access, ir_value *predicate,
                        ir_value **values, const uint64_t *rows) {
    label = arena_format(s->memory, "%s, %d wide", label, access.count);
    int first = add_column(s, label, IR_U64), size = ir_type_size(access.type);
    add_column(s, label, IR_U64);
    for (int t = 0; t < s->threads; t++)
        for (int i = 0; i < access.count && (int)rows[t] != -2; i++) {
            uint64_t bits = (int)rows[t] == -1 ? 0 : row_element(access.type, (int)rows[t], i);
            memcpy((char *)&s->expected.items[first + 2 * t] + (size_t)i * size, &bits, (size_t)size);
        }
    access.buffer = s->output_buffer;
    access.offset = first * (8 / size);
    ir_store(&s->b, access, row_start(s, s->thread, access.type), predicate, values);
}

#define ROWS_SHOULD_BE(s, label, access, predicate, values, row) \
    do {                                                         \
        FILL_CELLS(s, rows, row);                                \
        expect_rows(s, label, access, predicate, values, rows);  \
    } while (0)

static ir_access in_buffer(ir_access access, ir_buffer *buffer, unsigned flags) {
    access.buffer = buffer;
    access.flags = flags;
    return access;
}

static void expect_global_accesses(sample *s, ir_access access, ir_value *is_odd) {
    ir_builder *b = &s->b;
    ir_value *own = row_start(s, s->thread, access.type);
    ir_access once = in_buffer(access, s->input_buffer, IR_ACCESS_ONCE);
    ir_access uncached = in_buffer(access, s->input_buffer, IR_ACCESS_VOLATILE);
    ROWS_SHOULD_BE(s, "a predicated load", once, NULL, ir_load(b, once, ir_convert(b, IR_U32, own), is_odd),
                   t % 2 ? t : -1);
    ROWS_SHOULD_BE(s, "a predicated store", uncached, is_odd,
                   ir_load(b, uncached, ir_convert(b, IR_I64, own), NULL), t % 2 ? t : -2);
}

static void expect_other_spaces(sample *s, ir_access access, ir_buffer *table, ir_value *is_odd) {
    ir_builder *b = &s->b;
    ir_value *own = row_start(s, s->thread, access.type);
    ir_value **loaded = ir_load(b, access, own, NULL);

    ir_access shared = in_buffer(
        access, ir_add_buffer(b->function, IR_SPACE_SHARED, "rows", (size_t)s->threads * ROW_BYTES), 0);
    ir_store(b, shared, own, NULL, loaded);
    ir_barrier(b);
    ir_value *mirrored =
        row_start(s, ir_binary(b, IR_SUBTRACT, i32(s, s->threads - 1), s->thread), access.type);
    ROWS_SHOULD_BE(s, "shared", access, NULL, ir_load(b, shared, ir_convert(b, IR_I64, mirrored), NULL),
                   s->threads - 1 - t);

    ir_access private =
        in_buffer(access, ir_add_buffer(b->function, IR_SPACE_PRIVATE, "pair", (size_t)2 * ROW_BYTES), 0);
    ir_value *table_row =
        row_start(s, ir_binary(b, IR_REMAINDER, s->thread, i32(s, TABLE_ROWS)), access.type);
    ir_store(b, private, i32(s, 0), NULL, loaded);
    ir_store(b, private, row_start(s, i32(s, 1), access.type), NULL,
             ir_load(b, in_buffer(access, table, 0), table_row, NULL));
    ROWS_SHOULD_BE(s, "private and constant", access, NULL,
                   ir_load(b, private, row_start(s, ir_convert(b, IR_I32, is_odd), access.type), NULL),
                   t % 2 ? t % TABLE_ROWS : t);
}

static void build_accesses(sample *s, ir_type type) {
    begin_plain_sample(s, 1);
    const uint64_t *rows = make_rows(s, s->threads);
    for (int i = 0; i < 2 * s->threads; i++) ARENA_PUSH(s->memory, &s->input, rows[i]);
    GIVEN(s, is_odd, IR_BOOL, t % 2);
    ir_buffer *table =
        ir_add_buffer(s->b.function, IR_SPACE_CONSTANT, "table", (size_t)TABLE_ROWS * ROW_BYTES);
    table->data = rows;
    for (int count = 1; count * ir_type_size(type) <= ROW_BYTES; count *= 2) {
        ir_access access = {s->input_buffer, type, count, 0, 0, 0};
        expect_global_accesses(s, access, is_odd.value);
        if (count == 1 || count * ir_type_size(type) == ROW_BYTES)
            expect_other_spaces(s, access, table, is_odd.value);
    }
}

/* The index and the offset are each far outside the buffer, and only their sum is inside. */
static void build_far_indices(sample *s, ir_type type) {
    begin_plain_sample(s, 1);
    GIVEN(s, x, IR_U64, scrambled((uint64_t)t));
    const int32_t offsets[] = {-3, type == IR_U32 ? INT32_MIN : INT32_MAX, -(1 << 28), -(1 << 28) - 1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        GIVEN(s, index, type, (int64_t)(t ^ 1) - offsets[i]);
        ir_access access = {s->input_buffer, IR_U64, 1, offsets[i], 0, 0};
        SHOULD_BE(s, "a far index", ir_load(&s->b, access, index.value, NULL)[0], x.bits[t ^ 1]);
    }
}

/* Buffers of a fixed size, small or as large as the device allows, beside one that the launch sizes. */
static void build_shared_memory(sample *s, ir_type type) {
    ir_builder *b = &s->b;
    size_t row_bytes = SAMPLE_GROUP_SIZE * (size_t)ir_type_size(type);
    begin_sample(s, (launch_extents){{2, 1, 1}, {SAMPLE_GROUP_SIZE, 1, 1}, (uint32_t)row_bytes}, false);
    size_t sizes[] = {row_bytes, 0, type == IR_U64 ? s->abilities->shared_bytes - 2 * row_bytes : row_bytes};
    ir_value *local = ir_thread_query(b, IR_LOCAL_ID, 0);
    ir_access ends[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int32_t offset = sizes[i] ? (int32_t)(sizes[i] - row_bytes) / ir_type_size(type) : 0;
        ends[i] =
            (ir_access){ir_add_buffer(b->function, IR_SPACE_SHARED, "row", sizes[i]), type, 1, offset, 0, 0};
        ir_value *value = ir_convert(b, type, ir_binary(b, IR_ADD, s->thread, i32(s, 1000 * (int)i)));
        ir_store(b, ends[i], local, NULL, &value);
    }
    ir_barrier(b);
    ir_value *other = ir_binary(b, IR_XOR, local, ir_integer(b, IR_U32, 77));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        SHOULD_BE(s, "another thread's", ir_load(b, ends[i], other, NULL)[0], (t ^ 77) + 1000 * (int)i);
}

static const ir_op atomic_ops[] = {
    [IR_ATOMIC_ADD] = IR_ADD, [IR_ATOMIC_MINIMUM] = IR_MINIMUM, [IR_ATOMIC_MAXIMUM] = IR_MAXIMUM,
    [IR_ATOMIC_AND] = IR_AND, [IR_ATOMIC_OR] = IR_OR,           [IR_ATOMIC_XOR] = IR_XOR};

static uint64_t after_atomic(ir_access access, uint64_t old, uint64_t value, uint64_t expected) {
    if (access.atomic == IR_ATOMIC_EXCHANGE) return value;
    if (access.atomic == IR_ATOMIC_COMPARE_EXCHANGE) return old == expected ? value : old;
    return ir_fold(atomic_ops[access.atomic], access.type, (uint64_t[3]){old, value});
}

/* Each thread has a cell of its own, so the old value is known. Floating sums may flush subnormals, which
 * therefore stay out of it. */
static void expect_lone_atomic(sample *s, ir_access access, ir_value *index) {
    ir_builder *b = &s->b;
    ir_type type = access.type;
    int edges = ir_is_float(type) && access.atomic == IR_ATOMIC_ADD ? 20 : EDGE_COUNT;
    GIVEN(s, old, type, hard_value(type, t % edges));
    GIVEN(s, value, type, hard_value(type, t / 5 % edges));
    GIVEN(s, expected, type, old.bits[t] ^ (t % 3 == 0));
    GIVEN(s, happens, IR_BOOL, t % 7 != 0);
    ir_store_one(b, access.buffer, index, NULL, old.value);
    ir_value *seen = ir_atomic(b, access, index, happens.value, value.value,
                               access.atomic == IR_ATOMIC_COMPARE_EXCHANGE ? expected.value : NULL);
    const char *label =
        arena_format(s->memory, "atomic %d in space %d", (int)access.atomic, (int)access.buffer->space);
    SHOULD_BE(s, label, seen, t % 7 ? old.bits[t] : 0);
    SHOULD_BE(s, label, ir_load_one(b, access.buffer, type, index, NULL),
              t % 7 ? after_atomic(access, old.bits[t], value.bits[t], expected.bits[t]) : old.bits[t]);
    ir_store_one(b, access.buffer, index, NULL, ir_constant(b, type, low_bits(type, UNTOUCHED)));
}

/* Every thread works on one cell, with small whole numbers, whose order makes no difference. */
static void expect_contended_atomic(sample *s, ir_access access) {
    ir_type type = access.type;
    GIVEN(s, value, type, ir_fold_conversion(type, IR_I32, (uint32_t)(t * 37 % 101 - 40)));
    int cell = add_column(s, "a contended atomic", type);
    uint64_t total = ir_fold_conversion(type, IR_I32, 3);
    ir_value *index = i32(s, cell * (8 / ir_type_size(type)));
    ir_store_one(&s->b, access.buffer, index, ir_binary(&s->b, IR_EQUAL, s->thread, i32(s, 0)),
                 ir_constant(&s->b, type, total));
    ir_barrier(&s->b);
    ir_atomic(&s->b, access, index, NULL, value.value, NULL);
    for (int t = 0; t < s->threads; t++) total = after_atomic(access, total, value.bits[t], 0);
    s->expected.items[cell] = stored_cell(type, total);
}

static void build_atomics(sample *s, ir_type type) {
    begin_plain_sample(s, 1);
    ir_buffer *shared = ir_add_buffer(s->b.function, IR_SPACE_SHARED, "cells", (size_t)s->threads * 8);
    ir_value *scratch = own_cell(s, add_column(s, "scratch", IR_U64), type);
    for (int kind = 0; kind <= IR_ATOMIC_COMPARE_EXCHANGE; kind++) {
        if (ir_is_float(type) && kind >= IR_ATOMIC_AND && kind <= IR_ATOMIC_XOR) continue;
        ir_access access = {s->output_buffer, type, 1, 0, 0, (ir_atomic_kind)kind};
        expect_lone_atomic(s, access, scratch);
        expect_lone_atomic(s, in_buffer(access, shared, 0), s->thread);
        if (kind < IR_ATOMIC_EXCHANGE) expect_contended_atomic(s, access);
    }
    for (int scope = IR_SCOPE_GROUP; scope <= IR_SCOPE_SYSTEM; scope++) ir_fence(&s->b, (ir_scope)scope);
}

const sample_family access_samples = {"accesses", build_accesses,
                                      TYPE_BIT(IR_BOOL) | TYPE_BIT(IR_I8) | TYPE_BIT(IR_U16) |
                                          TYPE_BIT(IR_BF16) | TYPE_BIT(IR_I32) | FLOATS};
const sample_family far_index_samples = {"far indices", build_far_indices, INTEGERS & ~TYPE_BIT(IR_U64)};
const sample_family shared_memory_samples = {"shared memory", build_shared_memory,
                                             TYPE_BIT(IR_U16) | TYPE_BIT(IR_U64)};
const sample_family atomic_samples = {"atomics", build_atomics, NUMBERS};
