/* Every device gives exactly the bits of the device library as the host compiler builds it. */
#include "samples.h"
#include "support/test.h"

enum { COUNT = SPECIAL_PAIR_COUNT + 1500 };

typedef struct {
    kiln_array *(*unary)(kiln_arg);
    kiln_array *(*binary)(kiln_arg, kiln_arg);
} public_function;

/* `first` and `second` are of type `wide`, which holds every value of `dtype`. */
static kiln_array *apply(public_function function, const void *first, const void *second, kiln_dtype wide,
                         kiln_dtype dtype) {
    kiln_array *a = kiln_astype(kiln_from_host(first, KILN_SHAPE(COUNT), wide), dtype);
    kiln_array *b = kiln_astype(kiln_from_host(second, KILN_SHAPE(COUNT), wide), dtype);
    return function.unary ? function.unary(KILN_ARG(a)) : function.binary(KILN_ARG(a), KILN_ARG(b));
}

static void compare_real(const real_function *native, public_function function, int bits) {
    KILN_SCOPE;
    static double a[COUNT], b[COUNT], found[COUNT];
    for (long i = 0; i < COUNT; i++) real_sample(native, bits, i, &a[i], &b[i]);
    kiln_array *result = apply(function, a, b, KILN_F64, bits == 32 ? KILN_F32 : KILN_F64);
    EXPECT_OK(kiln_to_host(result, KILN_F64, found, sizeof found));
    for (long i = 0; i < COUNT; i++) {
        double expected = native->call(bits, a[i], b[i]);
        EXPECT_THAT(same_value(found[i], expected), "%s_f%d(%a, %a) is %a, not %a", native->name, bits, a[i],
                    b[i], found[i], expected);
    }
}

static void compare_complex(const complex_function *native, public_function function, int bits) {
    KILN_SCOPE;
    static complex_f64 a[COUNT], b[COUNT], found[COUNT];
    for (long i = 0; i < COUNT; i++) complex_sample(native, bits, i, &a[i], &b[i]);
    kiln_array *result = apply(function, a, b, KILN_C128, bits == 32 ? KILN_C64 : KILN_C128);
    EXPECT_OK(kiln_to_host(result, KILN_C128, found, sizeof found));
    for (long i = 0; i < COUNT; i++) {
        complex_f64 expected = native->call(bits, a[i], b[i]);
        EXPECT_THAT(same_value(found[i].x, expected.x) && same_value(found[i].y, expected.y),
                    "complex_%s_f%d((%a, %a), (%a, %a)) is (%a, %a), not (%a, %a)", native->name, bits,
                    a[i].x, a[i].y, b[i].x, b[i].y, found[i].x, found[i].y, expected.x, expected.y);
    }
}

#define kiln_divide kiln_div
#define PUBLIC_1(function) ((public_function){.unary = (function)})
#define PUBLIC_2(function) ((public_function){.binary = (function)})

#define REAL_TEST(name, count, ...)                                    \
    TEST_ON_EVERY_DEVICE(real_##name##_has_the_same_bits) {            \
        compare_real(&native_##name, PUBLIC_##count(kiln_##name), 32); \
        compare_real(&native_##name, PUBLIC_##count(kiln_##name), 64); \
    }
PUBLIC_REAL_FUNCTIONS(REAL_TEST)

#define COMPLEX_TEST(name, count)                                                 \
    TEST_ON_EVERY_DEVICE(complex_##name##_has_the_same_bits) {                    \
        compare_complex(&native_complex_##name, PUBLIC_##count(kiln_##name), 32); \
        compare_complex(&native_complex_##name, PUBLIC_##count(kiln_##name), 64); \
    }
COMPLEX_FUNCTIONS(COMPLEX_TEST)

static void compare_stream(kiln_array *(*draw)(kiln_rng *, kiln_shape, kiln_dtype),
                           float (*native_f32)(uint64_t, uint64_t, uint64_t, uint32_t),
                           double (*native_f64)(uint64_t, uint64_t, uint64_t, uint32_t)) {
    KILN_SCOPE;
    static float narrow[COUNT];
    static double wide[COUNT];
    const uint64_t seed = 0x299f31d0a4093822;
    kiln_rng rng = kiln_rng_seed(seed);
    EXPECT_OK(kiln_to_host(draw(&rng, KILN_SHAPE(COUNT), KILN_F32), KILN_F32, narrow, sizeof narrow));
    EXPECT_OK(kiln_to_host(draw(&rng, KILN_SHAPE(COUNT), KILN_F64), KILN_F64, wide, sizeof wide));
    for (uint32_t i = 0; i < COUNT; i++) {
        EXPECT_THAT(same_value(narrow[i], native_f32(seed, 0, i / 4, i % 4)), "f32 element %u differs", i);
        EXPECT_THAT(same_value(wide[i], native_f64(seed, 1, i / 2, i % 2)), "f64 element %u differs", i);
    }
}

TEST_ON_EVERY_DEVICE(uniform_numbers_have_the_same_bits) {
    compare_stream(kiln_random_uniform, random_uniform_f32, random_uniform_f64);
}

TEST_ON_EVERY_DEVICE(normal_numbers_have_the_same_bits) {
    compare_stream(kiln_random_normal, random_normal_f32, random_normal_f64);
}
