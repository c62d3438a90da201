#include "io/elements.h"

#include "base/floats.h"
#include "graph/dtype.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { PRECISION = 8, INTEGER_CAPACITY = 24 };

/* 0 for bools and integers. */
static int float_part_count(kiln_dtype dtype) {
    return is_kind(dtype, KINDS_FLOATING) ? part_count(dtype) : 0;
}

static double float_part(const element_format *format, int64_t index, int part) {
    index = index * float_part_count(format->dtype) + part;
    switch (real_dtype(format->dtype)) {
    case KILN_F16: return f16_to_f32(((const uint16_t *)format->data)[index]);
    case KILN_BF16: return bf16_to_f32(((const uint16_t *)format->data)[index]);
    case KILN_F32: return ((const float *)format->data)[index];
    default: return ((const double *)format->data)[index];
    }
}

/* Returns the length. */
static int spell_integer(char word[INTEGER_CAPACITY], const element_format *format, int64_t index) {
#define ELEMENT(type) ((const type *)format->data)[index]
#define SPELL(conversion, value) snprintf(word, INTEGER_CAPACITY, "%" conversion, value)
    switch (format->dtype) {
    case KILN_BOOL: return SPELL("s", ELEMENT(uint8_t) ? "True" : "False");
    case KILN_I8: return SPELL(PRId8, ELEMENT(int8_t));
    case KILN_I16: return SPELL(PRId16, ELEMENT(int16_t));
    case KILN_I32: return SPELL(PRId32, ELEMENT(int32_t));
    case KILN_I64: return SPELL(PRId64, ELEMENT(int64_t));
    case KILN_U8: return SPELL(PRIu8, ELEMENT(uint8_t));
    case KILN_U16: return SPELL(PRIu16, ELEMENT(uint16_t));
    case KILN_U32: return SPELL(PRIu32, ELEMENT(uint32_t));
    default: return SPELL(PRIu64, ELEMENT(uint64_t));
    }
#undef SPELL
#undef ELEMENT
}

/* NumPy makes these comparisons in the array's own type. */
static bool needs_exponents(const element_format *format, int64_t count, int part) {
    kiln_dtype dtype = real_dtype(format->dtype);
    double least = INFINITY, most = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(float_part(format, i, part));
        if (size == 0 || !isfinite(size)) continue;
        least = fmin(least, size);
        most = fmax(most, size);
    }
    return most >= fmin(1e8, positional_limit(dtype)) || least < round_to_dtype(1e-4, dtype) ||
           round_to_dtype(most / least, dtype) > 1000;
}

/* The shortest digits, rounded if more than PRECISION of them would follow the point. */
static decimal digits_shown(double value, const float_columns *columns) {
    decimal number = shortest_decimal(value, columns->dtype);
    int most = 1 + PRECISION + (columns->scientific ? 0 : number.exponent);
    return number.count > most ? rounded_decimal(value, most) : number;
}

static const char *sign_of(double value, const float_columns *columns) {
    return signbit(value) && !isnan(value) ? "-" : columns->plus;
}

static int whole_length(double value, const decimal *number, const float_columns *columns) {
    int digit_count = columns->scientific ? 1 : 1 + (int)larger(0, number->exponent);
    return (int)strlen(sign_of(value, columns)) + digit_count;
}

/* From the point to the end of a number. */
static int tail_width(const float_columns *columns) {
    return 1 + columns->fraction_width + (columns->scientific ? 2 + columns->exponent_width : 0);
}

static void widen(int *width, int least) { *width = (int)larger(*width, least); }

static float_columns choose_columns(const element_format *format, int64_t count, int part) {
    float_columns columns = {.dtype = real_dtype(format->dtype),
                             .plus = part ? "+" : "",
                             .scientific = needs_exponents(format, count, part)};
    int word_width = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = float_part(format, i, part);
        if (!isfinite(value)) {
            widen(&word_width, (int)strlen(sign_of(value, &columns)) + 3);
            continue;
        }
        decimal number = digits_shown(value, &columns);
        widen(&columns.whole_width, whole_length(value, &number, &columns));
        widen(&columns.fraction_width, columns.scientific ? number.count - 1 : fraction_length(&number));
        widen(&columns.exponent_width, magnitude(number.exponent) >= 100 ? 3 : 2);
    }
    widen(&columns.whole_width, word_width - tail_width(&columns));
    return columns;
}

element_format choose_element_format(const void *data, int64_t count, kiln_dtype dtype) {
    element_format format = {.data = data, .dtype = dtype, .width = dtype == KILN_BOOL ? 5 : 0};
    for (int part = 0; part < float_part_count(dtype); part++)
        format.parts[part] = choose_columns(&format, count, part);
    char word[INTEGER_CAPACITY];
    if (!float_part_count(dtype))
        for (int64_t i = 0; i < count; i++) widen(&format.width, spell_integer(word, &format, i));
    return format;
}

static void append_float(text *out, double value, const float_columns *columns, const char *suffix) {
    const char *sign = sign_of(value, columns);
    if (!isfinite(value)) {
        append(out, "%*s%s%s", columns->whole_width + tail_width(columns) - 3, sign,
               isnan(value) ? "nan" : "inf", suffix);
        return;
    }
    decimal number = digits_shown(value, columns);
    append(out, "%*s%s", columns->whole_width - whole_length(value, &number, columns), "", sign);
    if (columns->scientific) {
        /* A short number is filled out with its true digits, not with zeros. */
        if (number.count <= columns->fraction_width)
            number = rounded_decimal(value, 1 + columns->fraction_width);
        append(out, "%c.", number.digits[0]);
        append_digits(out, &number, number.exponent - 1, number.exponent - columns->fraction_width);
        append(out, "e%+0*d%s", 1 + columns->exponent_width, number.exponent, suffix);
    } else {
        append_digits(out, &number, (int)larger(0, number.exponent), 0);
        append(out, ".");
        append_digits(out, &number, -1, -fraction_length(&number));
        append(out, "%s%*s", suffix, columns->fraction_width - fraction_length(&number), "");
    }
}

void append_element(text *out, const element_format *format, int64_t index) {
    for (int part = 0; part < float_part_count(format->dtype); part++)
        append_float(out, float_part(format, index, part), &format->parts[part], part ? "j" : "");
    if (float_part_count(format->dtype)) return;
    char word[INTEGER_CAPACITY];
    spell_integer(word, format, index);
    append(out, "%*s", format->width, word);
}

void append_lone_element(text *out, const void *data, kiln_dtype dtype) {
    element_format format = {.data = data, .dtype = dtype};
    switch (float_part_count(dtype)) {
    case 0: append_element(out, &format, 0); break;
    case 1: append_real(out, float_part(&format, 0, 0), dtype); break;
    default: append_complex(out, float_part(&format, 0, 0), float_part(&format, 0, 1), real_dtype(dtype));
    }
}
