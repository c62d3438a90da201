/* Kiln's own product of a matrix in CSR form with a dense one. It adds in a fixed order. */
#ifndef KILN_SPARSE_ROW_SUMS_H
#define KILN_SPARSE_ROW_SUMS_H

#include "graph/build.h"
#include "schedule/host_step.h"

/* Without the last operand, every value is 1. The dense one is 2-D, and has a type that arithmetic runs in.
 */
enum { ROW_SUM_OFFSETS, ROW_SUM_COLUMNS, ROW_SUM_DENSE, ROW_SUM_VALUES, ROW_SUM_OPERANDS };

/* Neither the matrix nor the result is empty. */
node *row_sums(int count, node *const *operands, const kiln_shape *shape);

/* Its form for a CPU. Each operand is pending, or is stored with no gaps. */
void plan_host_row_sums(routine_planner *planning);

#endif
