#include "check.h"

#include <cudnn.h>

#include "libs/cudnn.h"

CUDNN_FUNCTIONS(CHECK_FUNCTION)
CUDNN_CONSTANTS(CHECK_CONSTANT)

#define CHECK_CANDIDATE(theirs)                                      \
    CHECK_SIZE(cudnn_candidate, theirs)                              \
    CHECK_OFFSET(offsetof(cudnn_candidate, algorithm), theirs, algo) \
    CHECK_OFFSET(offsetof(cudnn_candidate, status), theirs, status)
CHECK_CANDIDATE(cudnnConvolutionFwdAlgoPerf_t)
CHECK_CANDIDATE(cudnnConvolutionBwdDataAlgoPerf_t)
CHECK_CANDIDATE(cudnnConvolutionBwdFilterAlgoPerf_t)
