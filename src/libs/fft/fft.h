/* Fourier transforms by cuFFT, hipFFT or FFTW. None is normalised. Call these inside a public call. */
#ifndef KILN_LIBS_FFT_FFT_H
#define KILN_LIBS_FFT_FFT_H

#include "device/library_calls.h"

/* Real data go forward to the first half of their spectrum, and backward from it. */
typedef enum { FFT_FORWARD, FFT_BACKWARD, FFT_FROM_REAL, FFT_TO_REAL } fft_kind;

static inline bool has_real_side(fft_kind kind) { return kind >= FFT_FROM_REAL; }

/* The length is above 1. Strides count the elements of their own side. */
typedef struct {
    int64_t length, input_stride, output_stride;
} fft_axis;

/* It has no padding, so that equal problems have equal bytes. */
typedef struct {
    fft_kind kind;
    kiln_dtype precision; /* KILN_F32 or KILN_F64. */
    int batch_rank, rank;
    /* The batch's axes, then the transformed ones. The last has the length of the real side, if any. */
    fft_axis axes[KILN_MAX_RANK];
} fft_problem;

typedef struct fft_library fft_library;

/* The input and the output do not overlap. */
typedef struct {
    const fft_library *library;
    fft_problem problem;
    device_address input, output, work;
} fft_call;

typedef struct {
    union {
        int number;
        void *pointer;
    } handle;
    size_t work_bytes;
} fft_plan;

struct fft_library {
    const char *name;
    int most_axes; /* Of one transform. */
    /* A plan serves only inputs whose addresses are equal modulo this. */
    int alignment;
    /* It takes any problem whose two sides are dense in the order of its axes, and aligned. */
    bool (*takes)(const fft_call *call);
    bool (*may_overwrite_input)(const fft_problem *problem);

    kiln_status (*make_plan)(const library_site *site, const fft_call *call, fft_plan *made);
    kiln_status (*execute)(const library_site *site, const fft_call *call, const fft_plan *plan);
    void (*destroy_plan)(const fft_call *call, const fft_plan *unneeded);
};

/* NULL if the device has none that can be opened. */
const fft_library *find_fft_library(const device *user, kiln_dtype precision);
/* Makes the plan, unless it is cached, and gives the size that `work` must have. */
kiln_status prepare_fft(stream *on, const fft_call *call, size_t *work_bytes);
library_call as_library_call(const fft_call *call);

/* ---- For find_fft_library ---- */

const fft_library *open_cufft(const device *user);
const fft_library *open_hipfft(const device *user);
const fft_library *open_fftw(const device *user, kiln_dtype precision);

#endif
