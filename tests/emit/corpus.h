/* Kernels that between them use all of the IR, each with its input and the output that it must give.
 *
 * A sample reads slot 0's buffer and writes slot 1's. Both are made of columns, which have an 8-byte cell for
 * each thread. Expected values are computed on the host, by plain C or by the constant folder. */
#ifndef KILN_TEST_CORPUS_H
#define KILN_TEST_CORPUS_H

#include "device/back_end.h"
#include "ir/build.h"

enum { SAMPLE_GROUP_SIZE = 256, EDGE_COUNT = 32, SAMPLE_MOST_SLOTS = 32 };
/* What output holds before the kernel runs. */
#define UNTOUCHED UINT64_C(0xA5A5A5A5A5A5A5A5)

typedef struct {
    const char *label;
    ir_type type; /* Where it is a float, any NaN matches any other. */
} column;

typedef struct {
    arena *memory;
    const device_abilities *abilities;
    ir_builder b;
    launch_extents extents;
    int threads;
    ir_value *thread; /* Its number in the grid, an i32. */
    ir_buffer *input_buffer, *output_buffer;
    ARENA_LIST(uint64_t) input, expected;
    ARENA_LIST(column) columns;
    uint64_t arguments[SAMPLE_MOST_SLOTS];
} sample;

/* Samples of one kind: one for each type whose bit is in `types`. */
typedef struct {
    const char *name;
    void (*build)(sample *s, ir_type type);
    unsigned types;
} sample_family;

extern const sample_family arithmetic_samples, division_samples, conversion_samples, access_samples,
    atomic_samples, shared_memory_samples, far_index_samples, query_samples, shuffle_samples,
    exited_lane_samples, control_flow_samples, call_samples;
#define ALL_SAMPLE_FAMILIES                                                                                \
    &arithmetic_samples, &conversion_samples, &access_samples, &atomic_samples, &shared_memory_samples,    \
        &far_index_samples, &query_samples, &shuffle_samples, &exited_lane_samples, &control_flow_samples, \
        &call_samples, &division_samples

/* Builds each sample of the family, and visits it until a visit fails. */
kiln_status visit_samples(const sample_family *family, const device_abilities *abilities,
                          kiln_status (*visit)(sample *s));

/* ---- For building samples ---- */

#define TYPE_BIT(type) (1u << (type))
#define ALL_TYPES (TYPE_BIT(IR_TYPE_COUNT) - 1)
#define FLOATS (TYPE_BIT(IR_F32) | TYPE_BIT(IR_F64))
#define INTEGERS (TYPE_BIT(IR_I32) | TYPE_BIT(IR_I64) | TYPE_BIT(IR_U32) | TYPE_BIT(IR_U64))
#define NUMBERS (INTEGERS | FLOATS)
#define BITWISE (INTEGERS | TYPE_BIT(IR_BOOL))

/* The first step of each. */
void begin_sample(sample *s, launch_extents extents, bool group_size_is_fixed);
void begin_plain_sample(sample *s, int group_count);

/* A value in the kernel, and what it is in each thread. */
typedef struct {
    ir_value *value;
    uint64_t *bits;
} known;

uint64_t *new_cells(sample *s);
known load_input(sample *s, ir_type type, uint64_t *bits);
/* Stores `value`, which must be `bits` in each thread that gets here; the others' bits are UNTOUCHED. */
void expect_output(sample *s, const char *label, ir_value *value, const uint64_t *bits);
/* Adds an output column that should stay untouched until its expected cells are changed. Returns its first
 * cell. */
int add_column(sample *s, const char *label, ir_type type);
/* The index of this thread's cell in the column that starts at `first_cell`, in elements of `type`. */
ir_value *own_cell(sample *s, int first_cell, ir_type type);
/* An untouched cell after a store of these bits. */
uint64_t stored_cell(ir_type type, uint64_t bits);

/* In these, `expression` gives the bits for thread `t`. */
#define FILL_CELLS(s, cells, expression) \
    uint64_t *cells = new_cells(s);      \
    for (int t = 0; t < (s)->threads; t++) (cells)[t] = (uint64_t)(expression)
#define GIVEN(s, name, type, expression)    \
    FILL_CELLS(s, name##_bits, expression); \
    known name = load_input(s, type, name##_bits)
#define SHOULD_BE(s, label, value, expression)         \
    do {                                               \
        FILL_CELLS(s, expected_bits, expression);      \
        expect_output(s, label, value, expected_bits); \
    } while (0)

uint64_t scrambled(uint64_t seed);
uint64_t low_bits(ir_type type, uint64_t bits);
/* The first EDGE_COUNT are the type's edge cases. Later ones lie on and beside the ties of narrower formats.
 */
uint64_t hard_value(ir_type type, int number);

ir_value *i32(sample *s, int32_t value);

#endif
