/* Windows that slide over the last axes of an array, which convolution and pooling are made of. Functions on
 * nodes pass NULL on. */
#ifndef KILN_NN_WINDOWS_H
#define KILN_NN_WINDOWS_H

#include "graph/build.h"

enum { MOST_SPATIAL_AXES = 3 };

/* Tap k of window o is at o * stride + k * dilation - padding of the input, which may be beyond either end.
 */
typedef struct {
    int64_t input, taps, output, stride, padding, dilation;
} window_axis;

typedef struct {
    int64_t rank;
    window_axis axes[MOST_SPATIAL_AXES];
} windows;

static inline int64_t span_of(const window_axis *axis) { return (axis->taps - 1) * axis->dilation + 1; }

/* In a window, once it is known that an array can hold one. */
int64_t count_of_taps(const windows *of);

/* Refuses a setting outside `least` to 2^31 - 1. */
kiln_status check_setting(const char *name, int64_t value, int64_t least);
/* Checks the taps, stride, padding and dilation of an axis. */
kiln_status check_window_settings(const window_axis *axis);
/* Sets the output of each axis, and refuses a window that does not fit once. */
kiln_status count_windows(windows *of, bool keeps_overhang);

/* `x` at `starts` within larger `extents`, which are those of its last `rank` axes, and `fill` around it. */
node *padded(node *x, int rank, const int64_t *starts, const int64_t *extents, double fill);

/* From (..., input...) to (..., taps..., output...), as a view, with `fill` beyond the ends. */
node *view_windows(node *x, const windows *of, double fill);
/* That with zeros, and its adjoint, as operations. The adjoint gathers, so it needs no atomics. */
node *unfold(node *x, const windows *of);
node *fold(node *taps, const windows *of);

#endif
