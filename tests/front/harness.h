/* Running kernel C on the interpreter, and comparing it with the host compiler's reading of the same text. */
#ifndef KILN_TESTS_FRONT_HARNESS_H
#define KILN_TESTS_FRONT_HARNESS_H

#include "../../kernels/builtins.h"
#include "front/front.h"
#include "support/test.h"

enum { KERNEL_WORDS = 1024 };

/* Expands `kernel`, which takes two pointers, and runs it on `sim`. Each array is KERNEL_WORDS * 8 bytes. */
kiln_status run_kernel_text(const front_source *source, int hook_count, const front_hook *hooks,
                            uint32_t groups, uint32_t group_size, const void *in, void *out);

/* Compares the two on every pair from a list of awkward numbers. */
void expect_same_as_host(const char *text, const char *name, uint64_t (*on_host)(uint64_t, uint64_t));

/* Folds a result into the hash `h`. Texts that are compared have it too. */
#define MIX(x) (h = (h ^ h >> 31) * 1000003 + (uint64_t)(x))
#define QUOTE(...) #__VA_ARGS__
#define QUOTE_EXPANDED(...) QUOTE(__VA_ARGS__)

/* The text defines `uint64_t name(uint64_t, uint64_t)`, for both compilers. */
#define TEST_AGAINST_HOST(sentence, name, ...) \
    __VA_ARGS__                                \
    TEST(sentence) { expect_same_as_host(#__VA_ARGS__, #name, name); }

/* Parses the text and lowers its function `f`, which has no parameters, into a kernel that is dropped. */
kiln_status compile_text(const char *text);

#endif
