#include "samples.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* SplitMix64, so that the samples do not depend on the generator under test. */
static uint64_t next_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

static uint64_t state_for(long index) {
    uint64_t state = (uint64_t)index;
    return next_bits(&state);
}

static double between(uint64_t *state, double low, double high) {
    return low + (high - low) * ((double)(next_bits(state) >> 11) * 0x1p-53);
}

/* Either sign, with an exponent spread evenly over [low, high). */
static double with_exponent(uint64_t *state, int low, int high) {
    double sign = next_bits(state) & 1 ? -1 : 1, significand = between(state, 1, 2);
    return sign * ldexp(significand, (int)floor(between(state, low, high)));
}

static double nudged(uint64_t *state, int bits, double centre) {
    return centre + with_exponent(state, bits == 32 ? -26 : -55, -1);
}

static double operand(uint64_t *state, int bits, double reach) {
    double sign = next_bits(state) & 1 ? -1 : 1;
    switch (next_bits(state) % 8) {
    case 0: return bits == 32 ? with_exponent(state, -149, 127) : with_exponent(state, -1074, 1023);
    case 1: return with_exponent(state, -30, 44);
    case 2: return nudged(state, bits, sign);
    case 3: return nudged(state, bits, rint(between(state, -12, 12)));
    case 4:
    case 5: return between(state, -reach, reach);
    default: return with_exponent(state, -3, 2);
    }
}

double special_value(int bits, int index) {
    double smallest = bits == 32 ? FLT_TRUE_MIN : DBL_TRUE_MIN, normal = bits == 32 ? FLT_MIN : DBL_MIN;
    double largest = bits == 32 ? FLT_MAX : DBL_MAX, odd = bits == 32 ? 0x1p24 - 1 : 0x1p53 - 1;
    double sizes[SPECIAL_COUNT / 2] = {0, smallest, normal, 0.5, 1,       1.5,      2,
                                       3, 10,       1000,   odd, largest, INFINITY, NAN};
    return index % 2 ? -sizes[index / 2] : sizes[index / 2];
}

void real_sample(const real_function *function, int bits, long index, double *a, double *b) {
    uint64_t state = state_for(index);
    double reach = bits == 32 ? function->reach_f32 : function->reach_f64;
    bool special = index < SPECIAL_PAIR_COUNT;
    *a = rounded_to(bits,
                    special ? special_value(bits, (int)index % SPECIAL_COUNT) : operand(&state, bits, reach));
    *b = special ? special_value(bits, (int)index / SPECIAL_COUNT) : operand(&state, bits, reach);
    /* Most powers overflow or underflow. The hardest are those that nearly do. */
    if (!special && function == &native_pow && index % 4 != 0) {
        *b = between(&state, -1.05, 1) * (bits == 32 ? 128 : 1024) / log2(fabs(*a));
        if (*a < 0) *b = rint(*b);
    }
    *b = rounded_to(bits, *b);
}

static complex_f64 complex_operand(uint64_t *state, int bits) {
    double reach = bits == 32 ? 110 : 750, x = operand(state, bits, reach), y = operand(state, bits, reach);
    /* The logarithms cancel on the unit circles about 0 and about -1. */
    uint64_t kind = next_bits(state) % 16;
    if (kind < 2) {
        double angle = with_exponent(state, -10, 2);
        x = cos(angle) - (double)kind;
        y = sin(angle);
    }
    return (complex_f64){rounded_to(bits, x), rounded_to(bits, y)};
}

void complex_sample(const complex_function *function, int bits, long index, complex_f64 *a, complex_f64 *b) {
    uint64_t state = state_for(index);
    *a = complex_operand(&state, bits);
    *b = complex_operand(&state, bits);
    if (index < SPECIAL_PAIR_COUNT) {
        *a = (complex_f64){special_value(bits, (int)index % SPECIAL_COUNT),
                           special_value(bits, (int)index / SPECIAL_COUNT)};
        b->x = special_value(bits, (int)(next_bits(&state) % SPECIAL_COUNT));
        b->y = special_value(bits, (int)(next_bits(&state) % SPECIAL_COUNT));
    } else if (function == &native_complex_pow && index % 2 == 0) {
        *b = (complex_f64){rint(between(&state, -9, 9)), 0};
    }
}

long sample_count(long usual) {
    const char *setting = getenv("KILN_MATH_SAMPLES");
    return setting ? strtol(setting, NULL, 10) : usual;
}

double rounded_to(int bits, double x) {
    /* Without volatile, gcc 12 vectorises two such round trips and then drops them. */
    volatile float narrow = (float)x;
    return bits == 32 ? narrow : x;
}

double ulp_at(int bits, double size) {
    double normal = fmin(fmax(fabs(size), bits == 32 ? FLT_MIN : DBL_MIN), bits == 32 ? FLT_MAX : DBL_MAX);
    return ldexp(bits == 32 ? FLT_EPSILON : DBL_EPSILON, ilogb(normal));
}

bool same_value(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }
