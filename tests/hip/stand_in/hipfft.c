/* hipFFT on cuFFT. A plan is a pointer in the one and an int in the other. */
#include "nvidia.h"

#include <stddef.h>

enum { ALLOCATION_FAILED = 2 };

typedef struct {
    int number;
} plan;

#define WITH_PLAN(function, parameters, of, ...) \
    FORWARD("libcufft", cufft##function, parameters, (of)->number, __VA_ARGS__)

int hipfftCreate(plan **made) {
    *made = malloc(sizeof **made);
    return *made ? FORWARD("libcufft", cufftCreate, (int *), &(*made)->number) : ALLOCATION_FAILED;
}

int hipfftDestroy(plan *unneeded) {
    int result = FORWARD("libcufft", cufftDestroy, (int), unneeded->number);
    free(unneeded);
    return result;
}

int hipfftSetAutoAllocation(plan *of, int allocates) {
    return WITH_PLAN(SetAutoAllocation, (int, int), of, allocates);
}

int hipfftSetStream(plan *of, void *stream) { return WITH_PLAN(SetStream, (int, void *), of, stream); }

int hipfftSetWorkArea(plan *of, void *work) { return WITH_PLAN(SetWorkArea, (int, void *), of, work); }

int hipfftMakePlanMany64(plan *of, int rank, long long *lengths, long long *input_extents,
                         long long input_stride, long long input_distance, long long *output_extents,
                         long long output_stride, long long output_distance, int type, long long batch,
                         size_t *work_bytes) {
    return WITH_PLAN(MakePlanMany64,
                     (int, int, long long *, long long *, long long, long long, long long *, long long,
                      long long, int, long long, size_t *),
                     of, rank, lengths, input_extents, input_stride, input_distance, output_extents,
                     output_stride, output_distance, type, batch, work_bytes);
}

#define COMPLEX_TRANSFORM(name)                                                           \
    int hipfft##name(plan *of, void *input, void *output, int direction) {                \
        return WITH_PLAN(name, (int, void *, void *, int), of, input, output, direction); \
    }
COMPLEX_TRANSFORM(ExecC2C)
COMPLEX_TRANSFORM(ExecZ2Z)

#define REAL_TRANSFORM(name)                                              \
    int hipfft##name(plan *of, void *input, void *output) {               \
        return WITH_PLAN(name, (int, void *, void *), of, input, output); \
    }
REAL_TRANSFORM(ExecR2C)
REAL_TRANSFORM(ExecD2Z)
REAL_TRANSFORM(ExecC2R)
REAL_TRANSFORM(ExecZ2D)
