/* The driver's result codes as Kiln's errors. */
#ifndef KILN_DEVICE_CUDA_FAILURE_H
#define KILN_DEVICE_CUDA_FAILURE_H

#include "device/cuda/diagnosis.h"
#include "device/gpu_errors.h"

/* Names the call, the code and a remedy. `detail`, which may be NULL, is added to the cause. Once the driver
 * has started, a code that may come from the machine's set-up is explained too. */
kiln_status fail_in_cuda(const char *symbol, cuda_result result, const char *detail);
kiln_status fail_to_initialise_cuda(cuda_result result);

/* Keeps the last error as this thread's symptom, which costs nothing. */
void note_cuda_symptom(void);
cuda_symptom latest_cuda_symptom(void);
/* Replaces the last error with the symptom's root cause, if a rule finds one. Returns `status`. */
kiln_status explain_cuda_symptom(kiln_status status);

static inline kiln_status check_cuda(const char *symbol, cuda_result result) {
    return result == CUDA_SUCCESS ? KILN_OK : fail_in_cuda(symbol, result, NULL);
}

/* Calls a function of the driver, and gives a kiln_status. */
#define CUDA_CALL(field, ...) check_cuda(cuda.field##_symbol, cuda.field(__VA_ARGS__))

#endif
