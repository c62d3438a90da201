#include "expr/registry.h"

kiln_arg call_unary(function_call *call) { return kiln_array_arg(call->function.unary(operand_at(call, 0))); }

kiln_arg call_binary(function_call *call) {
    return kiln_array_arg(call->function.binary(operand_at(call, 0), operand_at(call, 1)));
}

static kiln_arg ternary(function_call *call) {
    return kiln_array_arg(
        call->function.ternary(operand_at(call, 0), operand_at(call, 1), operand_at(call, 2)));
}

static kiln_arg round_to(function_call *call) {
    kiln_round_options options = {sizeof options, integer_at(call, 1)};
    return kiln_array_arg(kiln_round_ex(operand_at(call, 0), &options));
}

static kiln_arg clip(function_call *call) {
    return kiln_array_arg(
        kiln_clip(operand_at(call, 0), optional_operand_at(call, 1), optional_operand_at(call, 2)));
}

/* clang-format off */
#define UNARY(name, aliases, summary) {{#name, aliases, "x, /", summary}, call_unary, {.unary = kiln_##name}}
#define BINARY_AS(name, function, aliases, summary) \
    {{#name, aliases, "x1, x2, /", summary}, call_binary, {.binary = (function)}}
#define BINARY(name, aliases, summary) BINARY_AS(name, kiln_##name, aliases, summary)
/* clang-format on */

static const function_row rows[] = {
    UNARY(abs, "absolute", "The magnitude."),
    UNARY(acos, "arccos", "The inverse cosine."),
    UNARY(acosh, "arccosh", "The inverse hyperbolic cosine."),
    UNARY(angle, "", "The angle of a complex number, in radians from -pi to pi."),
    UNARY(asin, "arcsin", "The inverse sine."),
    UNARY(asinh, "arcsinh", "The inverse hyperbolic sine."),
    UNARY(atan, "arctan", "The inverse tangent."),
    UNARY(atanh, "arctanh", "The inverse hyperbolic tangent."),
    UNARY(bitwise_invert, "invert bitwise_not", "~x."),
    UNARY(cbrt, "", "The cube root."),
    UNARY(ceil, "", "The nearest whole number that is not less."),
    UNARY(conj, "conjugate", "The complex conjugate."),
    UNARY(cos, "", "The cosine."),
    UNARY(cosh, "", "The hyperbolic cosine."),
    UNARY(erf, "", "The error function."),
    UNARY(erfc, "", "1 - erf(x), accurate for large x."),
    UNARY(erfinv, "", "The inverse of erf."),
    UNARY(exp, "", "e ** x."),
    UNARY(exp2, "", "2 ** x."),
    UNARY(expm1, "", "exp(x) - 1, accurate near 0."),
    UNARY(floor, "", "The nearest whole number that is not greater."),
    UNARY(imag, "", "The imaginary part."),
    UNARY(isfinite, "", "Whether x is neither infinite nor NaN."),
    UNARY(isinf, "", "Whether x is infinite."),
    UNARY(isnan, "", "Whether x is NaN."),
    UNARY(lgamma, "gammaln", "The logarithm of the gamma function's magnitude."),
    UNARY(log, "", "The natural logarithm."),
    UNARY(log10, "", "The logarithm to base 10."),
    UNARY(log1p, "", "log(1 + x), accurate near 0."),
    UNARY(log2, "", "The logarithm to base 2."),
    UNARY(logical_not, "", "Whether x is zero."),
    UNARY(negative, "", "-x."),
    UNARY(positive, "", "+x."),
    UNARY(real, "", "The real part."),
    UNARY(reciprocal, "", "1 / x."),
    {{"round", "rint around", "x, /, decimals=0",
      "The nearest number with so many decimals; a tie goes to the even one."},
     round_to,
     {0}},
    UNARY(rsqrt, "", "1 / sqrt(x)."),
    UNARY(sign, "", "-1, 0 or 1; for a complex number, x / abs(x)."),
    UNARY(signbit, "", "Whether the sign bit is set."),
    UNARY(sin, "", "The sine."),
    UNARY(sinh, "", "The hyperbolic sine."),
    UNARY(sqrt, "", "The square root."),
    UNARY(square, "", "x * x."),
    UNARY(tan, "", "The tangent."),
    UNARY(tanh, "", "The hyperbolic tangent."),
    UNARY(tgamma, "", "The gamma function."),
    UNARY(trunc, "", "The whole part, rounded toward zero."),

    BINARY(add, "", "x1 + x2."),
    BINARY(atan2, "arctan2", "The angle of the point (x2, x1)."),
    BINARY(bitwise_and, "", "x1 & x2."),
    BINARY(bitwise_left_shift, "left_shift", "x1 << x2."),
    BINARY(bitwise_or, "", "x1 | x2."),
    BINARY(bitwise_right_shift, "right_shift", "x1 >> x2."),
    BINARY(bitwise_xor, "", "x1 ^ x2."),
    BINARY(copysign, "", "The magnitude of x1 with the sign of x2."),
    BINARY(equal, "", "x1 == x2."),
    BINARY(floor_divide, "", "x1 // x2."),
    BINARY(fmax, "", "The greater, or NaN only if both are."),
    BINARY(fmin, "", "The lesser, or NaN only if both are."),
    BINARY(fmod, "", "The remainder of x1 / x2, with the sign of x1."),
    BINARY(greater, "", "x1 > x2."),
    BINARY(greater_equal, "", "x1 >= x2."),
    BINARY(hypot, "", "sqrt(x1**2 + x2**2), without overflow on the way."),
    BINARY(less, "", "x1 < x2."),
    BINARY(less_equal, "", "x1 <= x2."),
    BINARY(logaddexp, "", "log(exp(x1) + exp(x2)), without overflow on the way."),
    BINARY(logical_and, "", "Whether both are nonzero."),
    BINARY(logical_or, "", "Whether either is nonzero."),
    BINARY(logical_xor, "", "Whether exactly one is nonzero."),
    BINARY(maximum, "", "The greater, or NaN if either is."),
    BINARY(minimum, "", "The lesser, or NaN if either is."),
    BINARY(nextafter, "", "The next float after x1 toward x2."),
    BINARY(not_equal, "", "x1 != x2."),
    BINARY(pow, "power", "x1 ** x2."),
    BINARY(remainder, "mod", "x1 % x2, with the sign of x2."),
    BINARY_AS(divide, kiln_div, "div true_divide", "x1 / x2."),
    BINARY_AS(multiply, kiln_mul, "mul", "x1 * x2."),
    BINARY_AS(subtract, kiln_sub, "sub", "x1 - x2."),

    {{"clip", "", "x, /, min=None, max=None", "x, kept between the bounds."}, clip, {0}},
    {{"fma", "", "x1, x2, x3, /", "x1 * x2 + x3, rounded once."}, ternary, {.ternary = kiln_fma}},
    {{"where", "", "condition, x1, x2, /", "x1 where the condition holds, else x2."},
     ternary,
     {.ternary = kiln_where}},
};
DEFINE_FAMILY(elementwise, rows);
