#include "ir/intervals.h"

ir_interval ir_interval_of_type(ir_type type) {
    int bits = 8 * ir_type_size(type);
    if (type == IR_BOOL) return (ir_interval){0, 1};
    if (bits == 64 || ir_is_float(type)) return (ir_interval){INT64_MIN, INT64_MAX};
    int64_t count = (int64_t)1 << bits;
    return ir_is_signed(type) ? (ir_interval){-count / 2, count / 2 - 1} : (ir_interval){0, count - 1};
}

static bool multiply(ir_interval x, ir_interval y, ir_interval *result) {
    *result = (ir_interval){INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t product;
        if (__builtin_mul_overflow(corner & 1 ? x.low : x.high, corner & 2 ? y.low : y.high, &product))
            return false;
        *result = ir_cover(*result, (ir_interval){product, product});
    }
    return true;
}

static bool apply_to_naturals(ir_op op, int bits, ir_interval x, ir_interval y, ir_interval *result) {
    switch (op) {
    case IR_DIVIDE:
        *result = (ir_interval){x.low / larger(y.high, 1), x.high / larger(y.low, 1)};
        return y.low > 0;
    case IR_REMAINDER: *result = (ir_interval){0, smaller(x.high, y.high - 1)}; return y.low > 0;
    case IR_OR:
    case IR_XOR:
        *result = (ir_interval){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(x.high | y.high | 1)))};
        return true;
    case IR_SHIFT_LEFT:
        return y.high < bits - 1 &&
               multiply(x, (ir_interval){(int64_t)1 << y.low, (int64_t)1 << y.high}, result);
    case IR_SHIFT_RIGHT:
        *result = (ir_interval){x.low >> smaller(y.high, 63), x.high >> smaller(y.low, 63)};
        return true;
    default: return false;
    }
}

static bool apply(ir_op op, ir_type type, ir_interval x, ir_interval y, ir_interval *result) {
    bool are_naturals = x.low >= 0 && y.low >= 0;
    switch (op) {
    case IR_ADD:
        return !__builtin_add_overflow(x.low, y.low, &result->low) &&
               !__builtin_add_overflow(x.high, y.high, &result->high);
    case IR_SUBTRACT:
        return !__builtin_sub_overflow(x.low, y.high, &result->low) &&
               !__builtin_sub_overflow(x.high, y.low, &result->high);
    case IR_NEGATE: return apply(IR_SUBTRACT, type, (ir_interval){0, 0}, x, result);
    case IR_MULTIPLY: return multiply(x, y, result);
    case IR_AND:
        *result = (ir_interval){0, smaller(x.low >= 0 ? x.high : INT64_MAX, y.low >= 0 ? y.high : INT64_MAX)};
        return x.low >= 0 || y.low >= 0;
    case IR_MINIMUM:
        *result = (ir_interval){smaller(x.low, y.low), smaller(x.high, y.high)};
        return are_naturals || ir_is_signed(type);
    case IR_MAXIMUM:
        *result = (ir_interval){larger(x.low, y.low), larger(x.high, y.high)};
        return are_naturals || ir_is_signed(type);
    default: return are_naturals && apply_to_naturals(op, 8 * ir_type_size(type), x, y, result);
    }
}

bool ir_apply_to_intervals(ir_op op, ir_type type, ir_interval x, ir_interval y, ir_interval *result) {
    return apply(op, type, x, y, result) && ir_is_within(*result, ir_interval_of_type(type));
}

bool ir_add_term(ir_sum *to, const ir_value *value, int64_t coefficient) {
    int place = 0;
    while (place < to->count && to->terms[place].value != value) place++;
    if (place == IR_MOST_TERMS) return false;
    if (place == to->count) to->terms[to->count++] = (struct ir_term){value, 0};
    int64_t *total = &to->terms[place].coefficient;
    if (__builtin_add_overflow(*total, coefficient, total) || *total == INT64_MIN) return false;
    if (*total == 0) to->terms[place] = to->terms[--to->count];
    return true;
}

bool ir_subtract_sum(ir_sum *from, const ir_sum *taken) {
    for (int i = 0; i < taken->count; i++)
        if (!ir_add_term(from, taken->terms[i].value, -taken->terms[i].coefficient)) return false;
    return !__builtin_sub_overflow(from->constant, taken->constant, &from->constant);
}
