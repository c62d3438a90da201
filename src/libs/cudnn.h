/* The declarations of cuDNN, which are the same in releases 8 and 9. */
#ifndef KILN_LIBS_CUDNN_H
#define KILN_LIBS_CUDNN_H

#include <stddef.h>

/* cudnnConvolutionFwdAlgoPerf_t and its two kin. */
typedef struct {
    int algorithm, status;
    float time;
    size_t memory;
    int determinism, math, reserved[3];
} cudnn_candidate;

/* clang-format off */

/* The three computations take the descriptors of their two operands, and then that of their result. */
#define CUDNN_RANK \
    (void *handle, void *first, void *second, void *convolution, void *result, int most, int *count, \
     cudnn_candidate *candidates)
#define CUDNN_MEASURE \
    (void *handle, void *first, void *second, void *convolution, void *result, int algorithm, size_t *bytes)
#define CUDNN_COMPUTE \
    (void *handle, const void *alpha, void *first, const void *first_data, void *second, const void *second_data, \
     void *convolution, int algorithm, void *workspace, size_t workspace_bytes, const void *beta, void *result, \
     void *result_data)

#define CUDNN_FUNCTIONS(X) \
    X(int, cudnnCreate,                      REQUIRED, (void **handle)) \
    X(int, cudnnSetStream,                   REQUIRED, (void *handle, void *stream)) \
    X(const char *, cudnnGetErrorString,     REQUIRED, (int status)) \
    X(int, cudnnCreateTensorDescriptor,      REQUIRED, (void **tensor)) \
    X(int, cudnnCreateFilterDescriptor,      REQUIRED, (void **filter)) \
    X(int, cudnnCreateConvolutionDescriptor, REQUIRED, (void **convolution)) \
    X(int, cudnnSetTensorNdDescriptor,       REQUIRED, (void *tensor, int type, int rank, const int *extents, const int *strides)) \
    X(int, cudnnSetFilterNdDescriptor,       REQUIRED, (void *filter, int type, int format, int rank, const int *extents)) \
    X(int, cudnnSetConvolutionNdDescriptor,  REQUIRED, (void *convolution, int rank, const int *paddings, const int *strides, const int *dilations, int mode, int compute_type)) \
    X(int, cudnnSetConvolutionGroupCount,    REQUIRED, (void *convolution, int groups)) \
    X(int, cudnnSetConvolutionMathType,      REQUIRED, (void *convolution, int math)) \
    X(int, cudnnGetConvolutionForwardAlgorithm_v7,         REQUIRED, CUDNN_RANK) \
    X(int, cudnnGetConvolutionBackwardDataAlgorithm_v7,    REQUIRED, CUDNN_RANK) \
    X(int, cudnnGetConvolutionBackwardFilterAlgorithm_v7,  REQUIRED, CUDNN_RANK) \
    X(int, cudnnGetConvolutionForwardWorkspaceSize,        REQUIRED, CUDNN_MEASURE) \
    X(int, cudnnGetConvolutionBackwardDataWorkspaceSize,   REQUIRED, CUDNN_MEASURE) \
    X(int, cudnnGetConvolutionBackwardFilterWorkspaceSize, REQUIRED, CUDNN_MEASURE) \
    X(int, cudnnConvolutionForward,                        REQUIRED, CUDNN_COMPUTE) \
    X(int, cudnnConvolutionBackwardData,                   REQUIRED, CUDNN_COMPUTE) \
    X(int, cudnnConvolutionBackwardFilter,                 REQUIRED, CUDNN_COMPUTE)

#define CUDNN_CONSTANTS(X) \
    X(CUDNN_DATA_FLOAT, 0) X(CUDNN_DATA_DOUBLE, 1) X(CUDNN_DATA_HALF, 2) X(CUDNN_DATA_BFLOAT16, 9) \
    X(CUDNN_TENSOR_NCHW, 0) X(CUDNN_TENSOR_NHWC, 1) X(CUDNN_CROSS_CORRELATION, 1) \
    X(CUDNN_DEFAULT_MATH, 0) X(CUDNN_TENSOR_OP_MATH, 1) \
    X(CUDNN_FMA_MATH, 3)

/* clang-format on */

#endif
