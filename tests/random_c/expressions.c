/* Random expressions. Each operand is brought into the range in which its operator is defined. */
#include "generator.h"

#include <inttypes.h>

/* A NaN's sign and payload are not fixed, nor is what a complex product makes of infinities. */
const char random_prelude[] =
    "#include <complex.h>\n#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n"
    "static uint64_t mix(uint64_t h, uint64_t x) { return (h ^ h >> 29) * 0x9e3779b97f4a7c15 + x; }\n"
    "static uint64_t mix_real(uint64_t h, double x) { return mix(h, x != x ? 7 : kiln_f64_bits(x)); }\n"
    "static uint64_t mix_complex(uint64_t h, double complex z) {\n"
    "    return mix_real(mix_real(h, creal(z)), cimag(z));\n}\n"
    "static double within(double x, double low, double high) { return x > low && x < high ? x : 1.5; }\n"
    "static float withinf(float x, float low, float high) { return x > low && x < high ? x : 2.5f; }\n"
    "static double complex tame(double complex z) {\n"
    "    return CMPLX(within(creal(z), -1e99, 1e99), within(cimag(z), -1e99, 1e99));\n}\n"
    "static float complex tamef(float complex z) {\n"
    "    return CMPLXF(withinf(crealf(z), -1e15f, 1e15f), withinf(cimagf(z), -1e15f, 1e15f));\n}\n";

#define SCALAR(spelling, sort, width) \
    { .name = (spelling), .kind = (sort), .bits = (width) }
enum { INT, UNSIGNED_INT, LONG, UNSIGNED_LONG, FLOAT, DOUBLE, FLOAT_COMPLEX, DOUBLE_COMPLEX };
static const c_type scalars[] = {
    SCALAR("int", SIGNED, 32),
    SCALAR("unsigned", UNSIGNED, 32),
    SCALAR("long", SIGNED, 64),
    SCALAR("uint64_t", UNSIGNED, 64),
    SCALAR("float", REAL, 32),
    SCALAR("double", REAL, 64),
    SCALAR("float complex", COMPLEX, 32),
    SCALAR("double complex", COMPLEX, 64),
    SCALAR("bool", UNSIGNED, 1),
    SCALAR("char", (char)-1 < 0 ? SIGNED : UNSIGNED, 8),
    SCALAR("signed char", SIGNED, 8),
    SCALAR("unsigned char", UNSIGNED, 8),
    SCALAR("short", SIGNED, 16),
    SCALAR("unsigned short", UNSIGNED, 16),
    SCALAR("long long", SIGNED, 64),
    SCALAR("unsigned long long", UNSIGNED, 64),
#ifdef __FLT16_MAX__
    SCALAR("_Float16", REAL, 16),
#endif
};
const c_type *const int_type = &scalars[INT], *const hash_type = &scalars[UNSIGNED_LONG];

static uint64_t draw(generator *g) {
    g->state = g->state * 6364136223846793005 + 1442695040888963407;
    uint64_t mixed = (g->state ^ g->state >> 32) * 0xd6e8feb86659fd93;
    return mixed ^ mixed >> 32;
}

int below(generator *g, int limit) { return (int)(draw(g) % (uint64_t)limit); }

const c_type *random_scalar_type(generator *g) { return &scalars[below(g, COUNT_OF(scalars))]; }

const c_type *common_type(const c_type *a, const c_type *b) {
    if (!is_integer(a) || !is_integer(b)) {
        bool is_double = (!is_integer(a) && a->bits == 64) || (!is_integer(b) && b->bits == 64);
        return &scalars[(a->kind == COMPLEX || b->kind == COMPLEX ? FLOAT_COMPLEX : FLOAT) + is_double];
    }
    int bits = a->bits == 64 || b->bits == 64 ? 64 : 32;
    bool is_unsigned = (a->kind == UNSIGNED && a->bits == bits) || (b->kind == UNSIGNED && b->bits == bits);
    return &scalars[(bits == 64 ? LONG : INT) + is_unsigned];
}

static const c_type *promoted(const c_type *type) { return common_type(type, int_type); }
static const char *suffix(const c_type *floating) { return floating->bits == 64 ? "" : "f"; }

/* ---- Leaves ---- */

static const char *integer_literal(generator *g, const c_type *type) {
    uint64_t power = UINT64_C(1) << below(g, type->bits), value = draw(g);
    if (one_in(g, 2)) value = one_in(g, 2) ? value % 12 : power - value % 2;
    value &= UINT64_MAX >> (64 - type->bits + (type->kind == SIGNED));
    const char *sign = type->kind == SIGNED && one_in(g, 3) ? "-" : "";
    const char *ending = FORMAT(g, "%s%s", type->kind == UNSIGNED ? "u" : "", type->bits == 64 ? "l" : "");
    const char *cast = type->bits < 32 ? FORMAT(g, "(%s)", type->name) : "";
    return FORMAT(g, one_in(g, 2) ? "(%s%s%" PRIu64 "%s)" : "(%s%s%#" PRIx64 "%s)", cast, sign, value,
                  ending);
}

static const char *real_literal(generator *g, const c_type *type) {
    if (one_in(g, 40))
        return FORMAT(g, "((%s)%s)", type->bits == 64 ? "double" : "float", ONE_OF(g, "INFINITY", "NAN"));
    const char *sign = one_in(g, 3) ? "-" : "";
    if (one_in(g, 3))
        return FORMAT(g, "(%s%s%s)", sign, ONE_OF(g, "0.", "1.", "2.", ".5", "0.1", "3."), suffix(type));
    int least = type->bits == 64 ? -323 : -44;
    int exponent = one_in(g, 8) ? least + below(g, -2 * least - 18) : below(g, 9) - 4;
    return FORMAT(g, "(%s1.%de%d%s)", sign, below(g, 1000000000), exponent, suffix(type));
}

const char *random_literal(generator *g, const c_type *type) {
    if (is_integer(type)) return integer_literal(g, type);
    const char *real = real_literal(g, type);
    if (type->kind == REAL) return real;
    return FORMAT(g, "CMPLX%s(%s, %s)", type->bits == 64 ? "" : "F", real, real_literal(g, type));
}

static const char *random_index(generator *g, int count, int depth) {
    if (depth <= 0 || one_in(g, 2)) return FORMAT(g, "%d", below(g, count));
    expression integer = random_integer(g, depth - 1);
    return FORMAT(g, "(%s)%s %% %d", ONE_OF(g, "unsigned", "uint8_t", "uint64_t"), integer.text, count);
}

static expression random_part(generator *g, expression whole, int depth) {
    if (whole.type->kind == STRUCT) {
        int member = below(g, whole.type->count);
        const char *text = FORMAT(g, one_in(g, 20) ? "(&%s)->m%d" : "%s.m%d", whole.text, member);
        return (expression){text, whole.type->parts[member], whole.is_writable};
    }
    const char *index = random_index(g, whole.type->count, depth);
    return (expression){FORMAT(g, one_in(g, 4) ? "(*(%s + %s))" : "%s[%s]", whole.text, index),
                        whole.type->parts[0], whole.is_writable};
}

expression random_place(generator *g, const c_type *type, bool is_writable, int depth) {
    for (int attempt = 0; attempt < 12; attempt++) {
        expression place = g->variables[below(g, g->variable_count)];
        if (is_writable && !place.is_writable) continue;
        while (place.type != type && !is_scalar(place.type)) place = random_part(g, place, depth);
        if (!type || place.type == type) return place;
    }
    return (expression){0};
}

/* ---- Conversions ---- */

const char *narrowed(generator *g, expression integer, int bits) {
    if (integer.type->bits <= bits) return integer.text;
    if (one_in(g, 2)) return FORMAT(g, "(%s >> %d)", integer.text, integer.type->bits - bits);
    return FORMAT(g, "(%s %% %d)", integer.text, 1 + below(g, 1 << (bits < 30 ? bits : 30)));
}

static const char *fitted(generator *g, expression from, const c_type *to) {
    if (is_integer(from.type) || !is_integer(to) || to->bits == 1) return from.text;
    bool is_signed = to->kind == SIGNED;
    return FORMAT(g, "within%s(%s, -0x1p%d, 0x1p%d)", suffix(from.type), from.text,
                  is_signed ? to->bits - 1 : 0, to->bits - is_signed);
}

/* Compilers differ in how wide they keep arithmetic on _Float16, so it is only converted. */
static expression widened(generator *g, expression value) {
    if (value.type->kind != REAL || value.type->bits > 16) return value;
    return (expression){FORMAT(g, "((float)%s)", value.text), &scalars[FLOAT], false};
}

static expression cast(generator *g, expression from, const c_type *to) {
    return widened(g, (expression){FORMAT(g, "((%s)%s)", to->name, fitted(g, from, to)), to, false});
}

expression random_integer(generator *g, int depth) {
    expression value = random_expression(g, depth);
    while (!is_integer(value.type)) {
        const c_type *type = random_scalar_type(g);
        if (is_integer(type)) value = cast(g, value, type);
    }
    return value;
}

static expression random_real(generator *g, int depth) {
    expression value = random_expression(g, depth);
    if (value.type->kind != COMPLEX) return value;
    return (expression){FORMAT(g, "%s%s(%s)", ONE_OF(g, "creal", "cimag"), suffix(value.type), value.text),
                        &scalars[value.type->bits == 64 ? DOUBLE : FLOAT], false};
}

/* ---- Operators ---- */

static expression binary(generator *g, const char *a, const char *op, const char *b, const c_type *type) {
    return (expression){FORMAT(g, "(%s %s %s)", a, op, b), type, false};
}

static expression integer_arithmetic(generator *g, expression a, expression b) {
    const c_type *type = common_type(a.type, b.type);
    const char *op = ONE_OF(g, "+", "-", "*", "/", "%", "&", "|", "^");
    bool divides = *op == '/' || *op == '%';
    if (type->kind == SIGNED && (divides || *op == '+' || *op == '-' || *op == '*')) {
        int bits = *op == '*' ? type->bits / 2 - 1 : type->bits - 3;
        a.text = narrowed(g, a, bits);
        if (!divides) b.text = narrowed(g, b, bits);
    }
    if (divides) b.text = FORMAT(g, "(%s | %d)", b.text, 1 << below(g, 4));
    return binary(g, a.text, op, b.text, type);
}

/* clang 14 makes an integer complex, where C makes it real, and so gets other zeros and infinities. */
expression as_operand(generator *g, expression value, const c_type *common) {
    if (common->kind != COMPLEX || !is_integer(value.type)) return value;
    return cast(g, value, &scalars[common->bits == 64 ? DOUBLE : FLOAT]);
}

static expression arithmetic(generator *g, int depth) {
    expression a = random_expression(g, depth), b = random_expression(g, depth);
    const c_type *type = common_type(a.type, b.type);
    if (is_integer(type)) return integer_arithmetic(g, a, b);
    const char *op = type->kind == COMPLEX ? ONE_OF(g, "+", "-", "*") : ONE_OF(g, "+", "-", "*", "/");
    if (*op == '*' && a.type->kind == COMPLEX && b.type->kind == COMPLEX) {
        a.text = FORMAT(g, "tame%s(%s)", suffix(a.type), a.text);
        b.text = FORMAT(g, "tame%s(%s)", suffix(b.type), b.text);
    }
    return binary(g, as_operand(g, a, type).text, op, as_operand(g, b, type).text, type);
}

static expression shift(generator *g, int depth) {
    expression value = random_integer(g, depth), count = random_integer(g, depth);
    const c_type *type = promoted(value.type);
    bool is_left = one_in(g, 2), may_overflow = is_left && type->kind == SIGNED;
    if (may_overflow) value.text = FORMAT(g, "(%s & 0x7fff)", value.text);
    int mask = (may_overflow ? type->bits / 2 : type->bits) - 1;
    return binary(g, value.text, is_left ? "<<" : ">>", FORMAT(g, "(%s & %d)", count.text, mask), type);
}

static expression unary(generator *g, int depth) {
    expression value = random_expression(g, depth);
    const c_type *type = promoted(value.type);
    const char *op = is_integer(type)     ? ONE_OF(g, "-", "~", "+")
                     : type->kind == REAL ? ONE_OF(g, "-", "+")
                                          : ONE_OF(g, "-", type->bits == 64 ? "conj" : "conjf");
    if (type->kind == SIGNED && *op == '-') {
        value.text = narrowed(g, value, type->bits - 2);
        if (one_in(g, 2)) op = type->bits == 64 ? "labs" : "abs";
    }
    return (expression){FORMAT(g, "(%s(%s))", op, value.text), type, false};
}

const char *random_condition(generator *g, int depth) {
    int choice = depth > 0 ? below(g, 8) : 7;
    if (choice == 0) return FORMAT(g, "(!%s)", random_expression(g, depth - 1).text);
    if (choice == 1) {
        expression tested = cast(g, random_expression(g, depth - 1), &scalars[FLOAT + below(g, 2)]);
        return FORMAT(g, "(%s(%s) != 0)", ONE_OF(g, "isnan", "isinf", "isfinite"), tested.text);
    }
    if (choice <= 3) {
        const char *a = random_condition(g, depth - 1), *b = random_expression(g, depth - 1).text;
        return binary(g, a, ONE_OF(g, "&&", "||"), b, int_type).text;
    }
    expression a = random_expression(g, depth - 1), b = random_expression(g, depth - 1);
    bool is_ordered = common_type(a.type, b.type)->kind != COMPLEX && !one_in(g, 5);
    const char *op = is_ordered ? ONE_OF(g, "<", "<=", ">", ">=") : ONE_OF(g, "==", "!=");
    return binary(g, a.text, op, b.text, int_type).text;
}

static expression conditional(generator *g, int depth) {
    const char *condition = random_condition(g, depth);
    expression a = random_expression(g, depth), b = random_expression(g, depth);
    return (expression){FORMAT(g, "(%s ? %s : %s)", condition, a.text, b.text), common_type(a.type, b.type),
                        false};
}

/* Adding 0 hides which zero fmin and fmax choose. */
static expression exact_math(generator *g, int depth) {
    const c_type *type = &scalars[FLOAT + below(g, 2)];
    const char *f = suffix(type), *a = random_real(g, depth).text, *text;
    int choice = below(g, 10);
    const char *b = choice < 5 ? random_real(g, depth).text : NULL;
    if (choice == 0)
        text = FORMAT(g, "fma%s(%s, %s, %s)", f, a, b, random_real(g, depth).text);
    else if (choice == 1)
        text = FORMAT(g, "(%s%s(%s, %s) + 0)", ONE_OF(g, "fmin", "fmax"), f, a, b);
    else if (choice == 2)
        text = FORMAT(g, "copysign%s(%s, within(%s, -1e9, 1e9))", f, a, b);
    else if (choice == 3)
        text = FORMAT(g, "%s%s(%s, %s)", ONE_OF(g, "fmod", "nextafter"), f, a, b);
    else if (choice == 4)
        return (expression){FORMAT(g, "CMPLX%s(%s, %s)", *f ? "F" : "", a, b), type + FLOAT_COMPLEX - FLOAT,
                            false};
    else
        text =
            FORMAT(g, "%s%s(%s)", ONE_OF(g, "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"), f, a);
    return (expression){text, type, false};
}

/* ---- Calls and whole values ---- */

const char *random_call(generator *g, const helper *called, int depth) {
    const char *arguments = "";
    for (int i = 0; i < called->parameter_count; i++) {
        const c_type *type = called->parameters[i];
        const char *argument =
            type->kind == ARRAY ? random_place(g, type, !called->result, depth).text : NULL;
        arguments = FORMAT(g, "%s, %s", arguments, argument ? argument : random_value(g, type, depth));
    }
    return FORMAT(g, "%s(h%s)", called->name, arguments);
}

static const helper *random_helper(generator *g) {
    return g->helper_count ? &g->helpers[below(g, g->helper_count)] : NULL;
}

const char *random_initialiser(generator *g, const c_type *type, int depth, bool is_constant) {
    if (is_scalar(type)) return is_constant ? random_literal(g, type) : random_value(g, type, depth);
    const char *list = "";
    bool has_skipped = false;
    for (int i = 0; i < type->count; i++) {
        if (i > 0 && one_in(g, 6)) {
            has_skipped = true;
            continue;
        }
        const char *designator = has_skipped ? FORMAT(g, type->kind == ARRAY ? "[%d] = " : ".m%d = ", i) : "";
        const c_type *part = type->parts[type->kind == ARRAY ? 0 : i];
        list = FORMAT(g, "%s%s%s, ", list, designator, random_initialiser(g, part, depth - 1, is_constant));
    }
    return FORMAT(g, "{%s}", list);
}

const char *random_value(generator *g, const c_type *type, int depth) {
    if (is_scalar(type)) return fitted(g, random_expression(g, depth), type);
    if (type->kind == STRUCT) {
        const helper *called = random_helper(g);
        if (depth > 0 && called && called->result == type) return random_call(g, called, depth - 1);
        const char *place = random_place(g, type, false, depth).text;
        if (place && (depth <= 0 || !one_in(g, 3))) return place;
        if (place) {
            const char *condition = random_condition(g, depth - 1);
            return FORMAT(g, "(%s ? %s : %s)", condition, place, random_value(g, type, depth - 1));
        }
    }
    return FORMAT(g, "((%s)%s)", type->name, random_initialiser(g, type, depth, false));
}

expression random_expression(generator *g, int depth) {
    switch (depth > 0 ? below(g, 16) : 15) {
    case 0:
    case 1:
    case 2:
    case 3: return arithmetic(g, depth - 1);
    case 4: {
        expression a = random_integer(g, depth - 1);
        return integer_arithmetic(g, a, random_integer(g, depth - 1));
    }
    case 5: return shift(g, depth - 1);
    case 6: return unary(g, depth - 1);
    case 7: return (expression){random_condition(g, depth), int_type, false};
    case 8: return conditional(g, depth - 1);
    case 9: return exact_math(g, depth - 1);
    case 10: {
        const c_type *type = random_scalar_type(g);
        return cast(g, random_expression(g, depth - 1), type);
    }
    case 11: {
        const helper *called = random_helper(g);
        if (!called || !called->result || !is_scalar(called->result)) break;
        return widened(g, (expression){random_call(g, called, depth - 1), called->result, false});
    }
    default: break;
    }
    if (!one_in(g, 4)) return widened(g, random_place(g, NULL, false, depth));
    const c_type *type = random_scalar_type(g);
    if (type->kind == REAL) type = promoted(type);
    return (expression){random_literal(g, type), type, false};
}
