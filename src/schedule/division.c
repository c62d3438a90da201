/* Many floating divisions by one divisor, as in a softmax or a scaling. With r = 1 / y rounded, q = x * r
 * needs only one correction to be the correctly rounded x / y (Brisebarre, Muller and Raina, 2004), provided
 * that nothing overflows or underflows. One rare branch for all of them covers the operands for which it
 * might. */
#include "schedule/emit.h"

#include "compile/library.h"

#include <math.h>

enum { LEAST_SHARING = 4 };

/* The binary exponents within which the quotient is normal, and its remainder exact. */
static int dividend_range(ir_type type) { return type == IR_F32 ? 90 : 800; }
static int divisor_range(ir_type type) { return type == IR_F32 ? 30 : 200; }

/* Vector units divide about as fast as they would test the operands. */
bool shares_divisor(const emitter *out, const term *of) {
    if (out->kernel->abilities->threads_are_simd_lanes) return false;
    return of->kind == TERM_APPLY && of->op == IR_DIVIDE && ir_is_float(of->type) &&
           point_count(out, of->depends) >= LEAST_SHARING * point_count(out, of->operands[1]->depends);
}

static ir_value *is_at_most(ir_builder *b, ir_value *x, int exponent) {
    return ir_binary(b, IR_LESS_EQUAL, ir_unary(b, IR_ABSOLUTE, x), ir_real(b, x->type, ldexp(1, exponent)));
}

static ir_value *is_at_least(ir_builder *b, ir_value *x, int exponent) {
    return ir_binary(b, IR_LESS_EQUAL, ir_real(b, x->type, ldexp(1, exponent)), ir_unary(b, IR_ABSOLUTE, x));
}

static ir_value *is_safe_divisor(ir_builder *b, ir_value *y) {
    return ir_binary(b, IR_AND, is_at_most(b, y, divisor_range(y->type)),
                     is_at_least(b, y, -divisor_range(y->type)));
}

static ir_value *is_safe_dividend(ir_builder *b, const term *dividend, ir_value *x) {
    ir_value *is_safe = is_at_most(b, x, dividend_range(x->type));
    if (dividend->kind == TERM_APPLY && dividend->op == IR_CONVERT && dividend->operands[0]->type == IR_F16)
        return is_safe;
    ir_value *is_zero = ir_binary(b, IR_EQUAL, x, ir_real(b, x->type, 0));
    return ir_binary(b, IR_AND, is_safe,
                     ir_binary(b, IR_OR, is_zero, is_at_least(b, x, -dividend_range(x->type))));
}

static ir_value *corrected_quotient(ir_builder *b, ir_value *x, ir_value *y, ir_value *reciprocal) {
    ir_value *estimate = ir_binary(b, IR_MULTIPLY, x, reciprocal);
    ir_value *remainder = ir_apply(b, IR_FMA, (ir_value *[]){ir_unary(b, IR_NEGATE, estimate), y, x});
    /* The sum would lose the sign of a zero. */
    return ir_binary(b, IR_COPY_SIGN, ir_apply(b, IR_FMA, (ir_value *[]){remainder, reciprocal, estimate}),
                     estimate);
}

static void divide_plainly(emitter *out, const term *of, ir_value **quotients) {
    const ir_function *divide;
    kiln_status status = find_library_function(of->type == IR_F32 ? "divide_f32" : "divide_f64", &divide);
    if (status != KILN_OK) leave_arena(out->kernel->memory, status);
    point at = {{0}};
    do {
        ir_value *operands[] = {parts_at(out, of->operands[0], &at)[0],
                                parts_at(out, of->operands[1], &at)[0]};
        *quotients++ = ir_call(out->b, divide, operands)[0];
    } while (next_point(out, of->depends, &at));
}

/* Value numbering leaves one reciprocal, and one test, for each divisor. */
static void divide_by_reciprocals(emitter *out, const term *of, ir_value **quotients) {
    ir_builder *b = out->b;
    point at = {{0}};
    do {
        ir_value *x = parts_at(out, of->operands[0], &at)[0], *y = parts_at(out, of->operands[1], &at)[0];
        *quotients++ = corrected_quotient(b, x, y, ir_binary(b, IR_DIVIDE, ir_real(b, of->type, 1), y));
    } while (next_point(out, of->depends, &at));
}

static ir_value *are_operands_safe(emitter *out, const term *of) {
    ir_builder *b = out->b;
    const term *dividend = of->operands[0], *divisor = of->operands[1];
    ir_value *are_safe = ir_truth(b, true);
    point at = {{0}};
    do are_safe = ir_binary(b, IR_AND, are_safe, is_safe_divisor(b, parts_at(out, divisor, &at)[0]));
    while (next_point(out, divisor->depends, &at));
    do
        are_safe =
            ir_binary(b, IR_AND, are_safe, is_safe_dividend(b, dividend, parts_at(out, dividend, &at)[0]));
    while (next_point(out, dividend->depends, &at));
    return are_safe;
}

void emit_shared_division(emitter *out, const term *of) {
    int count = point_count(out, of->depends);
    ir_value **quotients = out->values[of->id];
    ir_instruction *branch = ir_begin_if(out->b, ir_unary(out->b, IR_NOT, are_operands_safe(out, of)), true);
    divide_plainly(out, of, quotients);
    ir_yield(out->b, count, quotients);
    ir_begin_else(out->b, branch);
    divide_by_reciprocals(out, of, quotients);
    ir_yield(out->b, count, quotients);
    out->values[of->id] = ir_end(out->b, branch);
}
