/* Numbers, characters and strings. */
#include "front/builtins.h"
#include "front/parser.h"

#include "base/floats.h"
#include "base/letters.h"

#include <limits.h>

static int digit_value(char c) {
    if (is_digit(c)) return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : INT_MAX;
}

static _Noreturn void refuse_number(c_parser *p, const c_token *token) {
    SYNTAX_ERROR(p, c_at(token), "Correct its digits or its suffix.", "'%.*s' is not a number", token->length,
                 token->text);
}

static bool skip(const char **at, const char *prefix) {
    if (strncmp(*at, prefix, strlen(prefix)) != 0) return false;
    *at += strlen(prefix);
    return true;
}

static c_node *read_integer(c_parser *p, const c_token *token, const char *at) {
    int base = skip(&at, "0x") ? 16 : skip(&at, "0b") ? 2 : *at == '0' ? 8 : 10;
    if (digit_value(*at) >= base) refuse_number(p, token);
    uint64_t value = 0;
    for (; digit_value(*at) < base; at++)
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(*at), &value))
            c_refuse(p->memory, c_at(token), KILN_ERROR_OVERFLOW, "Write it as a floating number.",
                     "%.*s does not fit in 64 bits", token->length, token->text);
    bool is_unsigned = skip(&at, "u");
    bool is_long = skip(&at, "ll") || skip(&at, "l") || p->in_directive;
    is_unsigned = is_unsigned || skip(&at, "u");
    if (*at) refuse_number(p, token);

    ir_type type = is_unsigned || value > INT64_MAX ? IR_U64 : IR_I64;
    if (!is_long && value <= UINT32_MAX && (is_unsigned || base != 10)) type = IR_U32;
    if (!is_long && value <= INT32_MAX && !is_unsigned) type = IR_I32;
    return c_constant(p, c_at(token), type, value);
}

/* The host's headers spell some doubles as long doubles and cast them, so `L` gives a double. */
static c_node *read_float(c_parser *p, const c_token *token, const char *digits) {
    const char *at;
    double value = parse_double(digits, &at);
    bool is_imaginary = skip(&at, "i");
    c_node *number;
    if (skip(&at, "f16")) {
        number = c_constant(p, c_at(token), IR_F16, f64_to_f16(value));
    } else if (skip(&at, "f")) {
        const char *end;
        number = c_constant(p, c_at(token), IR_F32, f32_bits(parse_float(digits, &end)));
    } else {
        skip(&at, "l");
        number = c_constant(p, c_at(token), IR_F64, f64_bits(value));
    }
    is_imaginary = is_imaginary || skip(&at, "i");
    if (*at || (digits[1] == 'x' && !strchr(digits, 'p'))) refuse_number(p, token);
    if (!is_imaginary) return number;
    c_node *parts[] = {c_constant(p, number->span, number->type->scalar, 0), number};
    return c_call_builtin(p, number->span, "__builtin_complex",
                          (c_node_list){arena_copy(p->memory, parts, sizeof parts), 2, 2});
}

static c_node *read_number(c_parser *p, const c_token *token) {
    char *digits = arena_string(p->memory, token->text, (size_t)token->length);
    for (char *c = digits; *c; c++) *c = lower_case(*c);
    return strpbrk(digits, digits[1] == 'x' ? ".p" : ".e") ? read_float(p, token, digits)
                                                           : read_integer(p, token, digits);
}

static char read_character(const char **at) {
    static const char letters[] = "abfnrtv";
    if (!skip(at, "\\")) return *(*at)++;
    int base = skip(at, "x") ? 16 : 8;
    if (base == 8 && digit_value(**at) >= 8) {
        const char *letter = strchr(letters, *(*at)++);
        if (letter) return "\a\b\f\n\r\t\v"[letter - letters];
        return (*at)[-1];
    }
    unsigned value = 0;
    for (int count = 0; digit_value(**at) < base && (base == 16 || count < 3); count++)
        value = value * (unsigned)base + (unsigned)digit_value(*(*at)++);
    return (char)value;
}

static c_node *parse_strings(c_parser *p) {
    const c_token *first = p->token;
    ARENA_LIST(char) joined = {0};
    while (p->token->kind == TOKEN_STRING) {
        const c_token *token = c_take(p);
        for (const char *at = token->text + 1; at < token->text + token->length - 1;)
            ARENA_PUSH(p->memory, &joined, read_character(&at));
    }
    ARENA_PUSH(p->memory, &joined, '\0');
    c_node *node =
        c_new_node(p, NODE_STRING, c_pointer_to(p->memory, c_real(IR_I8)), c_since(p, first), NULL, NULL);
    node->as.string = joined.items;
    return node;
}

c_node *c_parse_literal(c_parser *p) {
    if (p->token->kind == TOKEN_STRING) return parse_strings(p);
    const c_token *token = c_take(p);
    if (token->kind == TOKEN_NUMBER) return read_number(p, token);
    const char *at = token->text + 1;
    char value = read_character(&at);
    if (at != token->text + token->length - 1)
        SYNTAX_ERROR(p, c_at(token), "Put one character between the quotes.", "%.*s is not one character",
                     token->length, token->text);
    return c_constant(p, c_at(token), IR_I32, (uint32_t)value);
}
