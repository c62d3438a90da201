#include "base/table.h"
#include "ir/optimise.h"
#include "support.h"

#include <stdlib.h>

static void run(const ir_function *kernel, uint64_t seed, uint32_t *output) {
    uint32_t input[RANDOM_KERNEL_ELEMENTS];
    for (int i = 0; i < RANDOM_KERNEL_ELEMENTS; i++) {
        seed = hash_word(seed, 1);
        input[i] = (uint32_t)(seed >> (i % 2 ? 32 : 61));
        output[i] = (uint32_t)i;
    }
    evaluate(kernel, (uint64_t[]){(uintptr_t)input, (uintptr_t)output, input[0], input[1]});
}

/* RANDOM_KERNELS sets how many are tried. */
IR_TEST(random_kernels_compute_the_same_after_the_passes) {
    const char *wanted = getenv("RANDOM_KERNELS");
    for (uint64_t seed = 0; seed < (wanted ? strtoull(wanted, NULL, 10) : 400); seed++) {
        ir_function *source = build_random_kernel(test_memory, seed), *optimised;
        EXPECT_OK(ir_verify(source));
        EXPECT_OK(ir_optimise(test_memory, source, &(ir_environment){0}, &optimised));
        EXPECT_THAT(ir_verify(optimised) == KILN_OK, "seed %d:\n%s", (int)seed, printed(optimised));
        for (uint64_t trial = 0; trial < 6; trial++) {
            uint32_t expected[RANDOM_KERNEL_ELEMENTS], actual[RANDOM_KERNEL_ELEMENTS];
            run(source, seed * 8 + trial, expected);
            run(optimised, seed * 8 + trial, actual);
            EXPECT_THAT(!memcmp(expected, actual, sizeof actual), "seed %d:\n%s\nbecomes\n%s", (int)seed,
                        printed(source), printed(optimised));
        }
        free_arena(test_memory);
    }
}

IR_TEST(random_kernels_have_equal_fingerprints_only_for_equal_seeds) {
    ir_fingerprint seen[100], again;
    for (size_t seed = 0; seed < COUNT_OF(seen); seed++) {
        EXPECT_OK(ir_take_fingerprint(build_random_kernel(test_memory, seed), &seen[seed]));
        EXPECT_OK(ir_take_fingerprint(build_random_kernel(test_memory, seed), &again));
        for (size_t other = 0; other <= seed; other++)
            for (int word = 0; word < 2; word++)
                EXPECT((seen[other].words[word] == again.words[word]) == (other == seed));
    }
}
