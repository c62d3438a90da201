/* What the tests of the IR share. */
#ifndef KILN_TESTS_IR_SUPPORT_H
#define KILN_TESTS_IR_SUPPORT_H

#include "ir/edit.h"
#include "support/test.h"

/* The arena of the running IR_TEST, whose body runs inside `with_arena`. */
extern arena *const test_memory;
void run_in_arena(const test_case *test);
#define IR_TEST(name) TEST_WITH_RUNNER(name, run_in_arena)

/* Counts in the function's own body, at any depth. */
int count_ops(const ir_function *function, ir_op op);
/* The first such instruction, or NULL. */
ir_instruction *find_op(const ir_function *function, ir_op op);
const char *printed(const ir_function *function);

/* Runs one thread of a kernel by the plainest reading of the IR. A buffer's slot holds a host pointer. */
void evaluate(const ir_function *kernel, const uint64_t *slots);

/* A kernel whose slots are a read-only and a writable buffer of this many u32, then two u32. */
enum { RANDOM_KERNEL_ELEMENTS = 16 };
ir_function *build_random_kernel(arena *memory, uint64_t seed);

#endif
