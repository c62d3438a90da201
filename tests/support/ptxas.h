/* Checking PTX without a GPU, with NVIDIA's assembler. No one release of it covers every tier, so KILN_PTXAS
 * lists those to try, separated by colons; without it the one on PATH is used. */
#ifndef KILN_TEST_PTXAS_H
#define KILN_TEST_PTXAS_H

#include "base/text.h"
#include "emit/target.h"
#include "support/test.h"

/* Whether it assembles with no error and no warning. What the assembler says is appended to `messages`. */
bool assemble_ptx(const char *ptx, const target_description *target, text *messages);

/* The tier of the running TEST_ON_EVERY_TIER. */
const target_description *test_tier(void);
/* Fails the test unless every kernel that would compute `result` assembles for that tier. */
void expect_to_assemble(kiln_array *result);
void run_on_every_tier(const test_case *test);
/* Runs once for each tier, and is skipped for those that no assembler here knows. */
#define TEST_ON_EVERY_TIER(name) TEST_WITH_RUNNER(name, run_on_every_tier)

#endif
