/* Stacks: stored nodes of shape (count, rows, columns), in which solvers work in place. That is the one place
 * where a node's value changes, so a stack stays inside the operation that made it until the work is done. */
#ifndef KILN_LINALG_STACKS_H
#define KILN_LINALG_STACKS_H

#include "libs/solvers.h"
#include "linalg/matrices.h"

/* These two are column-major without gaps, and pass NULL on. The first is not initialised. */
node *new_stack(device *owner, kiln_dtype dtype, int64_t count, int64_t rows, int64_t columns);
node *copy_to_stack(node *matrices);
/* For reading: the matrices, broadcast to the batch of `like`, with a stride of 1 along one of their axes. It
 * copies only what is not so already. */
node *view_as_stack(node *matrices, const node *like);

/* Parts of a stack, and its transpose, in the same memory. */
node *stack_block(node *stack, int64_t row, int64_t rows, int64_t column, int64_t columns);
node *transposed_stack(node *stack);
/* With the batch of `like`. For the second, the stack has one column. */
node *matrices_of_stack(node *stack, const node *like);
node *vectors_of_stack(node *stack, const node *like);

solver_job job_on(solver_task task, const node *stack);
/* For a job that has its method. It fills in the operands that the library needs for itself, and the info. */
kiln_status run_job(solver_job *job, node *operands[SOLVER_OPERAND_COUNT]);

#endif
