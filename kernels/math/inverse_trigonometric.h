/* asin, acos, atan and atan2. */
#ifndef KILN_MATH_INVERSE_TRIGONOMETRIC_H
#define KILN_MATH_INVERSE_TRIGONOMETRIC_H

#include "math/real.h"

#include "math/coefficients/inverse_trigonometric.h"

static inline real complement(real angle) { return PI_HIGH / 2 - (angle - PI_LOW / 2); }
static inline real supplement(real angle) { return PI_HIGH - (angle - PI_LOW); }

/* asin(size) up to 1/2, and beyond that acos(size), which is 2 asin(sqrt((1 - size) / 2)). */
static inline real folded_asin(real size) {
    bool folded = size > HALF;
    real half_gap = fma(size, -HALF, HALF), root = sqrt(half_gap);
    real square = folded ? half_gap : size * size, factor = folded ? 2 * root : size;
    return fma(factor, square * asin_polynomial(square), factor);
}

static inline real real_asin(real x) {
    real angle = folded_asin(fabs(x));
    return copysign(fabs(x) > HALF ? complement(angle) : angle, x);
}

static inline real real_acos(real x) {
    real angle = folded_asin(fabs(x));
    real near_zero = complement(copysign(angle, x)), near_end = x < 0 ? supplement(angle) : angle;
    return fabs(x) > HALF ? near_end : near_zero;
}

/* The angle of the point (x, y), where neither is negative, and they are not both zero or both infinite. */
static inline real first_quadrant_angle(real y, real x) {
    bool steep = y > x;
    real slope = (steep ? x : y) / (steep ? y : x), square = slope * slope;
    real angle = fma(slope, square * atan_polynomial(square), slope);
    return steep ? complement(angle) : angle;
}

static inline real real_atan(real x) { return copysign(first_quadrant_angle(fabs(x), 1), x); }

static inline real real_atan2(real y, real x) {
    real angle = first_quadrant_angle(fabs(y), fabs(x));
    real diagonal = y == 0 ? 0 : PI_HIGH / 4;
    angle = fabs(y) == fabs(x) ? diagonal : angle;
    return copysign(has_sign_bit(x) ? supplement(angle) : angle, y);
}

#endif
