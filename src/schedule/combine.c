#include "schedule/combine.h"

/* Strictly, with NaN beating every number. */
static ir_value *beats(ir_builder *b, ir_op op, ir_value *challenger, ir_value *holder) {
    ir_value *holds = op == IR_MAXIMUM ? ir_binary(b, IR_LESS_EQUAL, challenger, holder)
                                       : ir_binary(b, IR_LESS_EQUAL, holder, challenger);
    ir_value *wins = ir_unary(b, IR_NOT, holds);
    return ir_is_float(holder->type) ? ir_binary(b, IR_AND, wins, ir_binary(b, IR_EQUAL, holder, holder))
                                     : wins;
}

static partial combine_positions(ir_builder *b, ir_op op, partial first, partial second, bool is_in_order) {
    ir_value *takes_second = beats(b, op, second.parts[0], first.parts[0]);
    if (!is_in_order) {
        ir_value *is_no_worse = ir_unary(b, IR_NOT, beats(b, op, first.parts[0], second.parts[0]));
        ir_value *comes_first = ir_binary(b, IR_LESS, second.parts[1], first.parts[1]);
        takes_second = ir_binary(b, IR_OR, takes_second, ir_binary(b, IR_AND, is_no_worse, comes_first));
    }
    for (int part = 0; part < 2; part++)
        first.parts[part] = ir_select(b, takes_second, second.parts[part], first.parts[part]);
    return first;
}

partial combine(ir_builder *b, const term *reduce, partial earlier, partial later, bool is_in_order) {
    int count = reduce->part_count;
    if (reduce->gives_position) return combine_positions(b, reduce->op, earlier, later, is_in_order);
    if (reduce->op == IR_CALL) {
        ir_value *arguments[4] = {earlier.parts[0], earlier.parts[1]};
        for (int part = 0; part < count; part++) arguments[count + part] = later.parts[part];
        ir_value **results = ir_call(b, reduce->function, arguments);
        return (partial){{results[0], count == 2 ? results[1] : NULL}};
    }
    for (int part = 0; part < count; part++)
        earlier.parts[part] = ir_binary(b, reduce->op, earlier.parts[part], later.parts[part]);
    return earlier;
}

partial combine_all(ir_builder *b, const term *reduce, partial *values, int count, bool is_in_order) {
    for (int gap = 1; gap < count; gap *= 2)
        for (int i = 0; i + gap < count; i += 2 * gap)
            values[i] = combine(b, reduce, values[i], values[i + gap], is_in_order);
    return values[0];
}

/* Combines lanes whose numbers differ only in the bits from `first_bit` up to `end_bit`. */
static void combine_by_shuffles(ir_builder *b, partial_set *set, int first_bit, int end_bit) {
    for (int bit = first_bit; bit < end_bit; bit++)
        for (int i = 0; i < set->count; i++) {
            partial other = set->results[i];
            for (int part = 0; part < set->reduce->part_count; part++)
                other.parts[part] =
                    ir_shuffle(b, IR_SHUFFLE_XOR, other.parts[part], ir_integer(b, IR_U32, 1 << bit));
            set->results[i] = combine(b, set->reduce, set->results[i], other, false);
        }
}

/* How subgroups pass their totals through shared memory. */
typedef struct {
    int entries;                   /* For each result. */
    ir_value *written, *is_writer; /* The entry that this thread fills, if it does. */
    ir_value *first_read;
    int reads, read_stride;
    int shuffled_bits; /* Lanes that differ in these low bits have read different entries. */
} exchange;

static ir_value *with_constant(ir_builder *b, ir_op op, ir_value *x, int number) {
    return ir_binary(b, op, x, ir_integer(b, IR_U32, number));
}

/* A whole subgroup has one total, so each lane reads one other subgroup's, and shuffles do the rest. */
static exchange exchange_of_whole_subgroups(ir_builder *b, int group_size, int width_bits, int end_bit) {
    ir_value *thread = ir_thread_query(b, IR_LOCAL_ID, 0),
             *subgroup = with_constant(b, IR_SHIFT_RIGHT, thread, width_bits);
    int others = (1 << (end_bit - width_bits)) - 1;
    return (exchange){
        .entries = group_size >> width_bits,
        .written = subgroup,
        .is_writer = with_constant(b, IR_EQUAL, with_constant(b, IR_AND, thread, (1 << width_bits) - 1), 0),
        .first_read = ir_binary(b, IR_OR, with_constant(b, IR_AND, subgroup, ~others),
                                with_constant(b, IR_AND, thread, others)),
        .reads = 1,
        .shuffled_bits = end_bit - width_bits};
}

/* Lanes of a subgroup belong to different rows, so each reads all the partial totals of its own. */
static exchange exchange_of_single_lanes(ir_builder *b, int group_size, int first_bit, int end_bit) {
    ir_value *thread = ir_thread_query(b, IR_LOCAL_ID, 0);
    return (exchange){.entries = group_size,
                      .written = thread,
                      .first_read = with_constant(b, IR_AND, thread, ~((1 << end_bit) - (1 << first_bit))),
                      .reads = 1 << (end_bit - first_bit),
                      .read_stride = 1 << first_bit};
}

typedef struct {
    ir_buffer *parts[2];
} shared_partials;

static ir_access entry_access(shared_partials shared, const partial_set *set, int part, int offset) {
    return (ir_access){.buffer = shared.parts[part],
                       .type = set->results[0].parts[part]->type,
                       .count = 1,
                       .offset = offset};
}

static shared_partials publish(ir_builder *b, const exchange *how, const partial_set *set) {
    shared_partials shared = {{0}};
    for (int part = 0; part < set->reduce->part_count; part++) {
        int bytes = how->entries * set->count * ir_type_size(set->results[0].parts[part]->type);
        shared.parts[part] = ir_add_buffer(b->function, IR_SPACE_SHARED, "partials", (size_t)bytes);
        for (int i = 0; i < set->count; i++)
            ir_store(b, entry_access(shared, set, part, i * how->entries), how->written, how->is_writer,
                     &set->results[i].parts[part]);
    }
    return shared;
}

static void collect(ir_builder *b, const exchange *how, shared_partials shared, partial_set *set) {
    partial *read = NEW_ARRAY(b->function->memory, partial, (size_t)how->reads);
    for (int i = 0; i < set->count; i++) {
        for (int k = 0; k < how->reads; k++)
            for (int part = 0; part < set->reduce->part_count; part++)
                read[k].parts[part] =
                    ir_load(b, entry_access(shared, set, part, i * how->entries + k * how->read_stride),
                            how->first_read, NULL)[0];
        set->results[i] = combine_all(b, set->reduce, read, how->reads, false);
    }
    combine_by_shuffles(b, set, 0, how->shuffled_bits);
}

void combine_across_lanes(emitter *out, const span *over, partial_set *sets, int set_count) {
    int width_bits = __builtin_ctz((unsigned)out->kernel->abilities->target.subgroup_width);
    int first_bit = over->lane_shift, end_bit = first_bit + __builtin_ctz((unsigned)over->lanes);
    for (int i = 0; i < set_count; i++)
        combine_by_shuffles(out->b, &sets[i], first_bit, (int)smaller(end_bit, width_bits));
    if (over->lanes == 1 || end_bit <= width_bits) return;

    int group_size = out->kernel->group_size;
    exchange how = first_bit == 0 ? exchange_of_whole_subgroups(out->b, group_size, width_bits, end_bit)
                                  : exchange_of_single_lanes(out->b, group_size,
                                                             (int)larger(first_bit, width_bits), end_bit);
    shared_partials *shared = NEW_ARRAY(out->kernel->memory, shared_partials, (size_t)set_count);
    for (int i = 0; i < set_count; i++) shared[i] = publish(out->b, &how, &sets[i]);
    ir_barrier(out->b);
    for (int i = 0; i < set_count; i++) collect(out->b, &how, shared[i], &sets[i]);
}
