/* Functions known by their samples: differences, and values in between. */
#ifndef KILN_SAMPLES_H
#define KILN_SAMPLES_H

#include "types.h"

typedef struct {
    size_t size;              /* sizeof(kiln_diff_options) */
    kiln_arg prepend, append; /* Joined to `x` along the axis first. A single number is repeated across it. */
} kiln_diff_options;

/* Each element less the one before it, `n` times over. For bool, whether they differ. */
KILN_API kiln_array *kiln_diff(kiln_array *x, int axis, int64_t n);
KILN_API kiln_array *kiln_diff_ex(kiln_array *x, int axis, int64_t n, const kiln_diff_options *options);

typedef struct {
    size_t size;          /* sizeof(kiln_interp_options) */
    kiln_arg left, right; /* The values beyond the ends. If left zero, those at the ends. */
    kiln_arg period;      /* A number. With it, `xp` may be in any order and there are no ends. */
} kiln_interp_options;

/* The broken line through the points (xp, fp), at `x`, in f64 or c128. `xp` must ascend. */
KILN_API kiln_array *kiln_interp(kiln_arg x, kiln_array *xp, kiln_array *fp);
KILN_API kiln_array *kiln_interp_ex(kiln_arg x, kiln_array *xp, kiln_array *fp,
                                    const kiln_interp_options *options);
#define kiln_interp(x, ...) kiln_interp(KILN_ARG(x), __VA_ARGS__)
#define kiln_interp_ex(x, ...) kiln_interp_ex(KILN_ARG(x), __VA_ARGS__)

#endif
