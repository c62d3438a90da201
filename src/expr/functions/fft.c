#include "base/error.h"
#include "expr/registry.h"

#include <string.h>

enum { SIGNAL, LENGTHS, PLACE, NORM };

static kiln_fft_norm norm_at(function_call *call, int position) {
    static const char *const names[] = {
        [KILN_FFT_BACKWARD] = "backward", [KILN_FFT_ORTHO] = "ortho", [KILN_FFT_FORWARD] = "forward"};
    if (!is_given(call, position)) return KILN_FFT_BACKWARD;
    const char *name = text_at(call, position);
    for (size_t norm = 0; norm < COUNT_OF(names); norm++)
        if (!strcmp(name, names[norm])) return (kiln_fft_norm)norm;
    leave_arena(&call->memory, fail(KILN_ERROR_VALUE,
                                    cause("%s: '%.100s' is not a norm", call->callee->row->info.name, name),
                                    "Pass 'backward', 'ortho' or 'forward'."));
}

static kiln_arg along_axis(function_call *call) {
    kiln_array *x = array_at(call, SIGNAL);
    kiln_fft_options options = {sizeof options, .norm = norm_at(call, NORM)};
    if (is_given(call, LENGTHS) && (options.n = integer_at(call, LENGTHS)) == 0)
        require(call, fail(KILN_ERROR_VALUE, cause("%s: `n` is 0", call->callee->row->info.name),
                           "Ask for a length of 1 or more."));
    return kiln_array_arg(call->function.fourier(x, axis_at(call, PLACE), &options));
}

static kiln_arg along(function_call *call, kiln_axes by_default) {
    kiln_array *x = array_at(call, SIGNAL);
    kiln_fftn_options options = {sizeof options, .norm = norm_at(call, NORM)};
    if (is_given(call, LENGTHS)) options.s = shape_at(call, LENGTHS);
    return kiln_array_arg(
        call->function.fourier_n(x, is_given(call, PLACE) ? axes_at(call, PLACE) : by_default, &options));
}

static kiln_arg along_axes(function_call *call) { return along(call, KILN_ALL_AXES); }

static kiln_arg along_two(function_call *call) { return along(call, KILN_AXES(-2, -1)); }

static kiln_arg frequencies(function_call *call, kiln_array *(*function)(int64_t, double, kiln_dtype)) {
    int64_t n = integer_at(call, 0);
    double d = real_at(call, 1);
    return kiln_array_arg(function(n, d, dtype_at(call, 2)));
}

static kiln_arg fftfreq(function_call *call) { return frequencies(call, kiln_fft_fftfreq); }

static kiln_arg rfftfreq(function_call *call) { return frequencies(call, kiln_fft_rfftfreq); }

static kiln_arg shift(function_call *call) {
    kiln_array *x = array_at(call, 0);
    return kiln_array_arg(call->function.of_axes(x, axes_at(call, 1)));
}

/* clang-format off */
#define ALONG_AXIS(name, summary) \
    {{"fft." #name, "", "x, /, n=None, axis=-1, norm='backward'", summary}, along_axis, {.fourier = kiln_fft_##name##_ex}}
#define ALONG_AXES(name, adapter, function, summary) \
    {{"fft." #name, "", "x, /, s=None, axes=None, norm='backward'", summary}, adapter, {.fourier_n = kiln_fft_##function##_ex}}
/* clang-format on */
#define SPACED "n, /, d=1.0, *, dtype=None, device=None"

static const function_row rows[] = {
    ALONG_AXIS(fft, "The discrete Fourier transform along an axis."),
    ALONG_AXIS(ifft, "The inverse of fft."),
    ALONG_AXIS(rfft, "The first half of the spectrum of real data."),
    ALONG_AXIS(irfft, "The inverse of rfft. Give n if the data's length was odd."),
    ALONG_AXIS(hfft, "The real spectrum of a signal with Hermitian symmetry, given its first half."),
    ALONG_AXIS(ihfft, "The inverse of hfft."),
    ALONG_AXES(fftn, along_axes, fftn, "The discrete Fourier transform along several axes, by default all."),
    ALONG_AXES(ifftn, along_axes, ifftn, "The inverse of fftn."),
    ALONG_AXES(rfftn, along_axes, rfftn, "fftn of real data, with the last of the axes halved."),
    ALONG_AXES(irfftn, along_axes, irfftn, "The inverse of rfftn."),
    ALONG_AXES(fft2, along_two, fftn, "fftn, by default along the last two axes."),
    ALONG_AXES(ifft2, along_two, ifftn, "The inverse of fft2."),
    ALONG_AXES(rfft2, along_two, rfftn, "rfftn, by default along the last two axes."),
    ALONG_AXES(irfft2, along_two, irfftn, "The inverse of rfft2."),
    {{"fft.fftfreq", "", SPACED, "The frequency of each bin of fft, for n samples d apart."}, fftfreq, {0}},
    {{"fft.rfftfreq", "", SPACED, "The frequency of each bin of rfft, for n samples d apart."},
     rfftfreq,
     {0}},
    {{"fft.fftshift", "", "x, /, axes=None", "Moves the zero frequency to the middle."},
     shift,
     {.of_axes = kiln_fft_fftshift}},
    {{"fft.ifftshift", "", "x, /, axes=None", "The inverse of fftshift."},
     shift,
     {.of_axes = kiln_fft_ifftshift}},
};
DEFINE_FAMILY(fft, rows);
