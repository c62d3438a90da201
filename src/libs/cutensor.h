/* The declarations of cuTENSOR 2. */
#ifndef KILN_LIBS_CUTENSOR_H
#define KILN_LIBS_CUTENSOR_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */

#define CUTENSOR_FUNCTIONS(X) \
    X(int, cutensorCreate, REQUIRED, (void **handle)) \
    X(int, cutensorCreateTensorDescriptor, REQUIRED, \
      (void *handle, void **tensor, uint32_t rank, const int64_t *extents, const int64_t *strides, int type, \
       uint32_t alignment)) \
    X(int, cutensorCreateContraction, REQUIRED, \
      (void *handle, void **contraction, void *a, const int32_t *a_labels, int a_operator, void *b, \
       const int32_t *b_labels, int b_operator, void *c, const int32_t *c_labels, int c_operator, void *d, \
       const int32_t *d_labels, void *precision)) \
    X(int, cutensorCreatePlanPreference, REQUIRED, (void *handle, void **preference, int algorithm, int jit_mode)) \
    X(int, cutensorEstimateWorkspaceSize, REQUIRED, \
      (void *handle, void *contraction, void *preference, int generosity, uint64_t *bytes)) \
    X(int, cutensorCreatePlan, REQUIRED, \
      (void *handle, void **plan, void *contraction, void *preference, uint64_t most_bytes)) \
    X(int, cutensorPlanGetAttribute, REQUIRED, (void *handle, void *plan, int attribute, void *value, size_t bytes)) \
    X(int, cutensorContract, REQUIRED, \
      (void *handle, void *plan, const void *alpha, const void *a, const void *b, const void *beta, const void *c, \
       void *d, void *workspace, uint64_t workspace_bytes, void *stream)) \
    X(int, cutensorDestroyTensorDescriptor,    REQUIRED, (void *tensor)) \
    X(int, cutensorDestroyOperationDescriptor, REQUIRED, (void *contraction)) \
    X(int, cutensorDestroyPlanPreference,      REQUIRED, (void *preference)) \
    X(int, cutensorDestroyPlan,                REQUIRED, (void *plan))

/* Exported variables, each of which holds a pointer. */
#define CUTENSOR_VARIABLES(X) X(CUTENSOR_COMPUTE_DESC_TF32) X(CUTENSOR_COMPUTE_DESC_32F) X(CUTENSOR_COMPUTE_DESC_64F)

#define CUTENSOR_CONSTANTS(X) \
    X(CUTENSOR_STATUS_ALLOC_FAILED, 3) X(CUTENSOR_STATUS_ARCH_MISMATCH, 8) X(CUTENSOR_STATUS_NOT_SUPPORTED, 15) \
    X(CUTENSOR_OP_IDENTITY, 1) X(CUTENSOR_ALGO_DEFAULT, -1) X(CUTENSOR_JIT_MODE_NONE, 0) \
    X(CUTENSOR_WORKSPACE_DEFAULT, 2) X(CUTENSOR_PLAN_REQUIRED_WORKSPACE, 0)

/* clang-format on */

#endif
