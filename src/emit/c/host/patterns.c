/* How a value changes from lane to lane. */
#include "emit/c/host/lanes.h"
#include "ir/semantics.h"

enum { MOST_ZERO_BITS = 30, LANE_BITS = 4 };

static const lane_pattern varying = {.kind = SPREAD_VARYING};

lane_pattern pattern_of(const lane_writer *l, const ir_value *value) {
    if (!ir_is_constant(value)) return l->patterns[value->id];
    return (lane_pattern){SPREAD_UNIFORM, __builtin_ctzll(value->bits | 1u << MOST_ZERO_BITS), 0};
}

lane_pattern join_patterns(lane_pattern a, lane_pattern b) {
    if (a.kind == SPREAD_UNKNOWN) return b;
    if (b.kind == SPREAD_UNKNOWN) return a;
    if (a.kind == SPREAD_VARYING || b.kind == SPREAD_VARYING || a.stride != b.stride) return varying;
    return (lane_pattern){a.kind > b.kind ? a.kind : b.kind, (int)smaller(a.zero_bits, b.zero_bits),
                          a.stride};
}

bool has_whole_packs(const ir_function *kernel) {
    return kernel->group_size[0] && kernel->group_size[0] % MOST_LANES == 0;
}

static lane_pattern pattern_of_query(const lane_writer *l, const ir_instruction *query) {
    const lane_pattern counting = {SPREAD_LINEAR, LANE_BITS, 1};
    if (query->op == IR_LANE_ID) return has_whole_packs(l->w->function) ? counting : varying;
    if (query->op != IR_LOCAL_ID) return (lane_pattern){.kind = SPREAD_UNIFORM};
    return query->as.axis == 0 ? counting : (lane_pattern){.kind = SPREAD_LINEAR};
}

/* The low bits in which the lanes of a pack differ, if they never carry into the others; otherwise all. */
static uint64_t moving_bits(lane_pattern of) {
    if (of.stride <= 0 || of.stride > ((1 << of.zero_bits) - 1) / (MOST_LANES - 1)) return UINT64_MAX;
    return UINT64_MAX >> __builtin_clzll((uint64_t)of.stride * (MOST_LANES - 1));
}

static int zero_bits_of(const ir_instruction *pure, lane_pattern x, lane_pattern y) {
    if (!ir_is_integer(pure->operands[0]->type)) return 0;
    switch (pure->op) {
    case IR_ADD:
    case IR_SUBTRACT: return (int)smaller(x.zero_bits, y.zero_bits);
    case IR_MULTIPLY: return (int)smaller(x.zero_bits + y.zero_bits, MOST_ZERO_BITS);
    case IR_AND: return (int)larger(x.zero_bits, y.zero_bits);
    case IR_SHIFT_LEFT:
        return (int)smaller(x.zero_bits + (int)(pure->operands[1]->bits % 64), MOST_ZERO_BITS);
    case IR_CONVERT:
    case IR_BIT_CAST: return ir_is_integer(pure->results[0]->type) ? x.zero_bits : 0;
    default: return 0;
    }
}

/* Of an op on a value with a stride, and a constant. */
static bool find_stride_by_constant(ir_op op, ir_type type, lane_pattern x, uint64_t constant,
                                    uint64_t *stride) {
    uint64_t moving = moving_bits(x), own = (uint64_t)x.stride;
    bool is_shift_within = constant < (uint64_t)ir_type_bits(type);
    switch (op) {
    case IR_MULTIPLY: *stride = own * constant; return true;
    case IR_SHIFT_LEFT: *stride = is_shift_within ? own << constant : 0; return true;
    case IR_SHIFT_RIGHT: *stride = 0; return is_shift_within && moving >> constant == 0;
    case IR_AND: *stride = constant & moving ? own : 0; return !(constant & moving) || !(~constant & moving);
    default: return false;
    }
}

static bool find_stride(const ir_instruction *pure, lane_pattern x, lane_pattern y, uint64_t *stride) {
    const ir_value *first = pure->operands[0], *last = pure->operands[pure->operand_count - 1];
    *stride = (uint64_t)x.stride;
    switch (pure->op) {
    case IR_ADD: *stride += (uint64_t)y.stride; return true;
    case IR_SUBTRACT: *stride -= (uint64_t)y.stride; return true;
    case IR_NEGATE: *stride = 0 - *stride; return true;
    case IR_CONVERT:
    case IR_BIT_CAST:
        return ir_type_size(pure->results[0]->type) <= ir_type_size(first->type) ||
               moving_bits(x) != UINT64_MAX;
    default:
        if (ir_is_constant(first) && ir_is_commutative(pure->op))
            return find_stride_by_constant(pure->op, first->type, y, first->bits, stride);
        return ir_is_constant(last) && find_stride_by_constant(pure->op, first->type, x, last->bits, stride);
    }
}

lane_pattern pattern_of_result(const lane_writer *l, const ir_instruction *pure) {
    if (!pure->operand_count) return pattern_of_query(l, pure);
    lane_pattern of[3] = {{0}}, result = {.kind = SPREAD_UNIFORM};
    bool has_stride = false;
    for (int i = 0; i < pure->operand_count; i++) {
        of[i] = pattern_of(l, pure->operands[i]);
        if (of[i].kind == SPREAD_VARYING) return varying;
        if (of[i].kind == SPREAD_LINEAR) result.kind = SPREAD_LINEAR;
        has_stride |= of[i].stride != 0;
    }
    if (pure->op == IR_SELECT) {
        lane_pattern chosen = join_patterns(of[1], of[2]);
        if (chosen.kind < result.kind) chosen.kind = result.kind;
        return chosen;
    }
    result.zero_bits = zero_bits_of(pure, of[0], of[1]);
    if (!has_stride) return result;

    ir_type type = pure->results[0]->type;
    uint64_t stride;
    if (!ir_op_takes(IR_SHIFT_LEFT, type) || !find_stride(pure, of[0], of[1], &stride)) return varying;
    result.stride = ir_type_size(type) == 4 ? (int32_t)stride : (int64_t)stride;
    return result;
}
