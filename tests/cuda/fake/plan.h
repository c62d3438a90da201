/* How one copy of a fake library behaves. The file named like it, with ".plan" added, has NAME=VALUE lines.
 */
#ifndef KILN_TEST_FAKE_PLAN_H
#define KILN_TEST_FAKE_PLAN_H

#pragma GCC visibility push(hidden)
const char *planned_word(const char *name, const char *otherwise);
int planned_number(const char *name, int otherwise);
#pragma GCC visibility pop

#endif
