#include "emit/corpus.h"

#include "base/floats.h"
#include "base/table.h"

#include <math.h>

ir_value *i32(sample *s, int32_t value) { return ir_integer(&s->b, IR_I32, value); }

/* `outer` followed by this thread's place along each axis, with axis 0 fastest. */
static ir_value *extend_number(ir_builder *b, ir_value *outer, ir_op place, ir_op extent) {
    for (int axis = 2; axis >= 0; axis--) {
        outer = ir_binary(b, IR_MULTIPLY, outer, ir_thread_query(b, extent, axis));
        outer = ir_binary(b, IR_ADD, outer, ir_thread_query(b, place, axis));
    }
    return outer;
}

void begin_sample(sample *s, launch_extents extents, bool group_size_is_fixed) {
    ir_builder *b = &s->b;
    s->extents = extents;
    s->threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        s->threads *= (int)(extents.groups[axis] * extents.group_size[axis]);
        if (group_size_is_fixed) b->function->group_size[axis] = (int)extents.group_size[axis];
    }
    s->input_buffer = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "input", 0);
    s->input_buffer->read_only = true;
    s->output_buffer = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "output", 0);
    ir_value *group = extend_number(b, ir_integer(b, IR_U32, 0), IR_GROUP_ID, IR_GROUP_COUNT);
    s->thread = ir_convert(b, IR_I32, extend_number(b, group, IR_LOCAL_ID, IR_GROUP_SIZE));
}

void begin_plain_sample(sample *s, int group_count) {
    begin_sample(s, (launch_extents){{(uint32_t)group_count, 1, 1}, {SAMPLE_GROUP_SIZE, 1, 1}, 0}, true);
}

uint64_t *new_cells(sample *s) { return NEW_ARRAY(s->memory, uint64_t, (size_t)s->threads); }

ir_value *own_cell(sample *s, int first_cell, ir_type type) {
    int per_cell = 8 / ir_type_size(type);
    return ir_binary(&s->b, IR_ADD, ir_binary(&s->b, IR_MULTIPLY, s->thread, i32(s, per_cell)),
                     i32(s, first_cell * per_cell));
}

known load_input(sample *s, ir_type type, uint64_t *bits) {
    ir_value *index = own_cell(s, s->input.count, type);
    for (int t = 0; t < s->threads; t++) {
        bits[t] = low_bits(type, bits[t]);
        ARENA_PUSH(s->memory, &s->input, stored_cell(type, bits[t]));
    }
    return (known){ir_load_one(&s->b, s->input_buffer, type, index, NULL), bits};
}

int add_column(sample *s, const char *label, ir_type type) {
    column added = {label, type};
    ARENA_PUSH(s->memory, &s->columns, added);
    for (int t = 0; t < s->threads; t++) ARENA_PUSH(s->memory, &s->expected, UNTOUCHED);
    return s->expected.count - s->threads;
}

void expect_output(sample *s, const char *label, ir_value *value, const uint64_t *bits) {
    int first = add_column(s, label, value->type);
    for (int t = 0; t < s->threads; t++) s->expected.items[first + t] = stored_cell(value->type, bits[t]);
    ir_access access = {s->output_buffer, value->type, 1, first * (8 / ir_type_size(value->type)), 0, 0};
    ir_store(&s->b, access, own_cell(s, 0, value->type), NULL, &value);
}

uint64_t low_bits(ir_type type, uint64_t bits) { return bits & UINT64_MAX >> (64 - 8 * ir_type_size(type)); }

uint64_t stored_cell(ir_type type, uint64_t bits) {
    return (UNTOUCHED ^ low_bits(type, UNTOUCHED)) | low_bits(type, bits);
}

uint64_t scrambled(uint64_t seed) { return hash_word(hash_word(1, seed), seed); }

static uint64_t float_edge(ir_type type, int number) {
    static const double magnitudes[] = {0, 1, 0.5, 1.5, 2.5, 1.0 / 3, 255.5, 65520, 0x1p31, 0x1p63};
    uint64_t infinity = ir_fold_conversion(type, IR_F64, f64_bits(INFINITY)),
             least_normal = infinity & -infinity;
    uint64_t specials[] = {1,        least_normal, infinity - 1,
                           infinity, infinity + 1, infinity | least_normal >> 1};
    size_t i = (size_t)number / 2;
    uint64_t sign = (uint64_t)(number % 2) << (8 * ir_type_size(type) - 1);
    if (i >= COUNT_OF(magnitudes)) return sign | specials[i - COUNT_OF(magnitudes)];
    return sign | ir_fold_conversion(type, IR_F64, f64_bits(magnitudes[i]));
}

static uint64_t integer_edge(ir_type type, int number) {
    uint64_t highest = low_bits(type, UINT64_MAX) >> 1;
    uint64_t magnitudes[EDGE_COUNT / 2] = {0,  1,  2,   7,   31,    32,         33,          63,
                                           64, 65, 255, 256, 65519, 0xFFFFFFFF, 0x100000001, highest};
    return number % 2 ? ~magnitudes[number / 2] : magnitudes[number / 2];
}

/* Keeps the first few significant bits, and makes the rest a half, or the least step more or less. */
static uint64_t near_a_tie(uint64_t bits, int leading_bit, uint64_t choice) {
    static const int precisions[] = {8, 11, 24, 53};
    int half = leading_bit - precisions[choice % 4];
    if (half < 1) return bits;
    return ((bits >> half | 1) << half) + choice / 4 % 3 - 1;
}

uint64_t hard_value(ir_type type, int number) {
    if (type == IR_BOOL) return scrambled((uint64_t)number) >> 20 & 1;
    if (number < EDGE_COUNT)
        return low_bits(type, ir_is_float(type) ? float_edge(type, number) : integer_edge(type, number));
    uint64_t bits = low_bits(type, scrambled((uint64_t)number)), choice = scrambled(bits) >> 8;
    if (ir_type_size(type) < 4 || number % 8 == 0) return bits;
    if (ir_is_integer(type)) {
        bits = bits >> choice / 12 % (8UL * (unsigned)ir_type_size(type)) | 1;
        bits = near_a_tie(bits, 63 - __builtin_clzll(bits), choice);
        return low_bits(type, number % 2 ? -bits : bits);
    }
    int exponent = (int)(choice / 12 % 100) - (number % 8 == 1 ? 200 : 30);
    double value = ldexp(number % 4 == 2 ? -1 : 1, exponent) * (1 + (double)(uint32_t)bits / 0x1p32);
    return low_bits(type, near_a_tie(ir_fold_conversion(type, IR_F64, f64_bits(value)),
                                     type == IR_F32 ? 23 : 52, choice));
}

typedef struct {
    const sample_family *family;
    ir_type type;
    sample built;
} request;

static kiln_status build_sample(arena *memory, void *context) {
    request *asked = context;
    sample *s = &asked->built;
    s->memory = memory;
    s->b = ir_begin_function(
        memory, arena_format(memory, "%s (%s)", asked->family->name, ir_type_name(asked->type)), true);
    asked->family->build(s, asked->type);
    ir_return(&s->b, 0, NULL);
    return ir_verify(s->b.function);
}

kiln_status visit_samples(const sample_family *family, const device_abilities *abilities,
                          kiln_status (*visit)(sample *s)) {
    kiln_status status = KILN_OK;
    for (int type = 0; type < IR_TYPE_COUNT && status == KILN_OK; type++) {
        if (!(family->types & TYPE_BIT(type))) continue;
        arena memory = {0};
        request asked = {family, (ir_type)type, {.abilities = abilities}};
        status = with_arena(&memory, build_sample, &asked);
        if (status == KILN_OK) status = visit(&asked.built);
        free_arena(&memory);
    }
    return status;
}
