/* How NVIDIA's libraries name element types. HIP's names have the same values. */
#ifndef KILN_LIBS_CUDA_TYPES_H
#define KILN_LIBS_CUDA_TYPES_H

/* Kiln's name, NVIDIA's, its value. */
/* clang-format off */
#define CUDA_TYPES(X) \
    X(KILN_F16, CUDA_R_16F, 2) X(KILN_BF16, CUDA_R_16BF, 14) X(KILN_F32, CUDA_R_32F, 0) \
    X(KILN_F64, CUDA_R_64F, 1) X(KILN_C64,  CUDA_C_32F,  4)  X(KILN_C128, CUDA_C_64F, 5)
/* clang-format on */

/* For an array that a kiln_dtype indexes. */
#define AS_TYPE_CODE(dtype, name, value) [dtype] = (value),

#endif
