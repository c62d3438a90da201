/* The derivatives of one launch, in arrays of your own. docs/kernel-derivatives.md explains them. A launch
 * inside a function that is being differentiated needs none of this.
 *
 *   kiln_launch_reverse(demo, "scale", KILN_GRID(n, m), KILN_SHADOWS(da, dby), a, by); */
#ifndef KILN_KERNEL_DERIVATIVES_H
#define KILN_KERNEL_DERIVATIVES_H

#include "kernels.h"

/* One entry for each argument: an array with its shape and type, or NULL if it is a constant. For several
 * directions at once, the entries of each follow those of the one before. Write it with KILN_SHADOWS(...). */
typedef struct {
    size_t count;
    kiln_array *const *arrays;
} kiln_shadows;

/* kiln_launch_forward(module, name, grid, shadows, ...) runs the kernel. Each shadow holds its array's
 * tangent, before and after. */
#define kiln_launch_forward(module, name, grid, ...) \
    KILN_DERIVE_(kiln_launch_forward_n, module, name, grid, __VA_ARGS__, 0)
KILN_API kiln_status kiln_launch_forward_n(kiln_module *module, const char *name, kiln_grid grid,
                                           kiln_shadows shadows, size_t count,
                                           const kiln_arg *args) KILN_CHECKED;

/* kiln_launch_reverse(module, name, grid, shadows, ...) takes the arguments as they were before a launch, and
 * does not change them. Each shadow goes from the cotangent of its array after the launch to that before it,
 * so the shadow of a const array is added to. */
#define kiln_launch_reverse(module, name, grid, ...) \
    KILN_DERIVE_(kiln_launch_reverse_n, module, name, grid, __VA_ARGS__, 0)
KILN_API kiln_status kiln_launch_reverse_n(kiln_module *module, const char *name, kiln_grid grid,
                                           kiln_shadows shadows, size_t count,
                                           const kiln_arg *args) KILN_CHECKED;

/* ---- The macros' workings ---- */

#ifdef __cplusplus

extern "C++" {
#include <initializer_list>

inline kiln_shadows kiln_shadows_(std::initializer_list<kiln_array *> arrays) {
    return kiln_shadows{arrays.size(), arrays.begin()};
}
template <class F, class... T>
KILN_CHECKED kiln_status kiln_derive_(F launch, kiln_module *module, const char *name, kiln_grid grid,
                                      kiln_shadows shadows, T... values) {
    kiln_arg args[] = {KILN_ARG(values)...};
    return launch(module, name, grid, shadows, sizeof...(T) - 1, args);
}
}
#define KILN_SHADOWS(...) kiln_shadows_({__VA_ARGS__})
#define KILN_DERIVE_ kiln_derive_

#else

#define KILN_SHADOWS(...)                                                         \
    ((kiln_shadows){sizeof((kiln_array *[]){__VA_ARGS__}) / sizeof(kiln_array *), \
                    (kiln_array *[]){__VA_ARGS__}})
#define KILN_DERIVE_(launch, module, name, grid, shadows, ...) \
    launch(module, name, grid, shadows, KILN_ARG_LIST_(__VA_ARGS__))

#endif

#endif
