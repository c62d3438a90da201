/* One pass of Stockham's forward transform, a thread for each butterfly, along the middle of three axes.
 *
 *   REAL       the type of an element's parts
 *   INDEX      an integer type that can count the elements
 *   RADIX      2, 4, 8 or an odd number
 *   HAS_INNER  0 if the last axis has an extent of 1
 *
 * `roots` has exp(-2 pi i k / length) for each k, and `spacing` is length / RADIX. */
#include "builtins.h"

#ifndef REAL
#define REAL float
#define INDEX uint32_t
#define RADIX 5
#define HAS_INNER 1
#endif

typedef REAL real;
typedef struct {
    real x, y;
} number;

number input_at(long outer, long along, long inner);

static number load(const real *array, INDEX at) {
    real parts[2];
    kiln_load_wide(parts, &array[2 * (long)at], 2);
    return (number){parts[0], parts[1]};
}

static void store(real *array, INDEX at, number value) {
    real parts[2] = {value.x, value.y};
    kiln_store_wide(&array[2 * (long)at], parts, 2);
}

static number plus(number a, number b) { return (number){a.x + b.x, a.y + b.y}; }
static number minus(number a, number b) { return (number){a.x - b.x, a.y - b.y}; }
static number scaled(number a, real by) { return (number){a.x * by, a.y * by}; }
static number times(number a, number b) { return (number){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
static number times_minus_i(number a) { return (number){a.y, -a.x}; }

/* Of the values at `first`, and every `step` from there. */
static void transform_four(const number *values, int first, int step, number *results) {
    number a = values[first], b = values[first + step], c = values[first + 2 * step],
           d = values[first + 3 * step];
    results[0] = plus(plus(a, c), plus(b, d));
    results[1] = plus(minus(a, c), times_minus_i(minus(b, d)));
    results[2] = minus(plus(a, c), plus(b, d));
    results[3] = minus(minus(a, c), times_minus_i(minus(b, d)));
}

static void transform_eight(const number *values, number *results) {
    const real root_of_half = (real)0.70710678118654752440;
    number even[4], odd[4];
    transform_four(values, 0, 2, even);
    transform_four(values, 1, 2, odd);
    odd[1] = scaled(plus(odd[1], times_minus_i(odd[1])), root_of_half);
    odd[2] = times_minus_i(odd[2]);
    odd[3] = scaled(minus(times_minus_i(odd[3]), odd[3]), root_of_half);
    KILN_UNROLL for (int k = 0; k < 4; k++) {
        results[k] = plus(even[k], odd[k]);
        results[k + 4] = minus(even[k], odd[k]);
    }
}

/* Values j and RADIX - j meet conjugate roots, so their sum takes the cosine and their difference the sine.
 */
static void transform_odd(const number *values, const real *roots, INDEX spacing, number *results) {
    number own_roots[RADIX];
    results[0] = values[0];
    KILN_UNROLL for (int j = 1; j <= RADIX / 2; j++) {
        own_roots[j] = load(roots, j * spacing);
        own_roots[RADIX - j] = (number){own_roots[j].x, -own_roots[j].y};
        results[0] = plus(results[0], plus(values[j], values[RADIX - j]));
    }
    KILN_UNROLL for (int k = 1; k <= RADIX / 2; k++) {
        number even = values[0], odd = {0, 0};
        KILN_UNROLL for (int j = 1; j <= RADIX / 2; j++) {
            number root = own_roots[j * k % RADIX];
            even = plus(even, scaled(plus(values[j], values[RADIX - j]), root.x));
            odd = plus(odd, scaled(minus(values[j], values[RADIX - j]), root.y));
        }
        results[k] = minus(even, times_minus_i(odd));
        results[RADIX - k] = plus(even, times_minus_i(odd));
    }
}

/* Transforms the values, and stores them from `at` on, `step` apart. */
static void finish(const number *values, const real *roots, INDEX spacing, real *to, INDEX at, INDEX step) {
    number results[RADIX];
#if RADIX == 2
    results[0] = plus(values[0], values[1]);
    results[1] = minus(values[0], values[1]);
#elif RADIX == 4
    transform_four(values, 0, 1, results);
#elif RADIX == 8
    transform_eight(values, results);
#else
    transform_odd(values, roots, spacing, results);
#endif
    KILN_UNROLL for (int k = 0; k < RADIX; k++) store(to, at + k * step, results[k]);
}

typedef struct {
    INDEX outer, along, inner;
} butterfly;

static butterfly own_butterfly(INDEX spacing, INDEX width) {
    INDEX thread = (INDEX)kiln_global_id(0), line = thread / width;
    return (butterfly){line / spacing, line % spacing, thread % width};
}

void first_pass(real *to, const real *roots, long count, long wide_spacing, long inner) {
    if (kiln_global_id(0) >= count) return;
    INDEX spacing = (INDEX)wide_spacing, width = HAS_INNER ? (INDEX)inner : 1;
    butterfly own = own_butterfly(spacing, width);
    number values[RADIX];
    KILN_UNROLL for (int j = 0; j < RADIX; j++) values[j] =
        input_at(own.outer, own.along + j * spacing, own.inner);
    finish(values, roots, spacing, to, (own.outer * spacing + own.along) * RADIX * width + own.inner, width);
}

/* Joins transforms of length `done` into ones RADIX times as long, of which there are `left`. */
void later_pass(real *to, const real *roots, long count, long wide_spacing, long inner, const real *from,
                long done, long left) {
    if (kiln_global_id(0) >= count) return;
    INDEX spacing = (INDEX)wide_spacing, width = HAS_INNER ? (INDEX)inner : 1;
    butterfly own = own_butterfly(spacing, width);
    INDEX bin = own.along % (INDEX)done, start = own.outer * spacing * RADIX;
    number values[RADIX];
    KILN_UNROLL for (int j = 0; j < RADIX; j++) {
        values[j] = load(from, (start + own.along + j * spacing) * width + own.inner);
        if (j > 0) values[j] = times(values[j], load(roots, j * bin * (INDEX)left));
    }
    finish(values, roots, spacing, to, (start + (own.along - bin) * RADIX + bin) * width + own.inner,
           (INDEX)done * width);
}
