/* Derivatives of array programs. docs/derivatives.md explains them.
 *
 * A derivative has the shape, type and device of its array. The gradient of a real loss L at a complex z is
 * dL/dRe(z) + i dL/dIm(z). Any of these can be called from a function that is being differentiated. After a
 * failure, every array that they give carries the error. */
#ifndef KILN_GRAD_H
#define KILN_GRAD_H

#include "types.h"

/* ---- Of a function ---- */

/* It is called once, in a scope of its own, with copies of the inputs, to which it may write. */
typedef kiln_array *(*kiln_array_function)(kiln_array *const *inputs, void *context);

/* Each returns the function's value. There are `count` inputs, and as many gradients or tangents. */

/* The value must be one real number. */
KILN_API kiln_array *kiln_value_and_grad(kiln_array_function function, void *context, size_t count,
                                         kiln_array *const *inputs, kiln_array **gradients);
/* Reverse mode: the gradients of sum(cotangent * value). */
KILN_API kiln_array *kiln_vjp(kiln_array_function function, void *context, size_t count,
                              kiln_array *const *inputs, kiln_array *cotangent, kiln_array **gradients);
/* Forward mode: how the value changes as the inputs move along their tangents. A NULL tangent is zero. */
KILN_API kiln_array *kiln_jvp(kiln_array_function function, void *context, size_t count,
                              kiln_array *const *inputs, kiln_array *const *tangents,
                              kiln_array **value_tangent);

/* A copy that every derivative takes for a constant. */
KILN_API kiln_array *kiln_stop_gradient(kiln_array *x);
/* Whether `x` depends on an input of a derivative that is being taken. */
KILN_API bool kiln_is_differentiated(kiln_array *x);

/* ---- Of a stretch of code, with any number of results ---- */

typedef struct kiln_tape kiln_tape;

/* Gives copies of the inputs in `watched`, and records what is made from them, on any thread. With `tangents`
 * it works in forward mode, and with NULL in reverse mode. `*tape` is NULL after a failure. */
KILN_API KILN_CHECKED kiln_status kiln_tape_begin(size_t count, kiln_array *const *inputs,
                                                  kiln_array *const *tangents, kiln_array **watched,
                                                  kiln_tape **tape);
/* Stops recording. Forward mode gives the outputs' tangents; in reverse mode, pass NULL for them. */
KILN_API KILN_CHECKED kiln_status kiln_tape_end(kiln_tape *tape, size_t count, kiln_array *const *outputs,
                                                kiln_array **output_tangents);
/* Takes a cotangent for each output, of which NULL is zero, and gives a gradient for each input. If the
 * `cotangents` are NULL altogether, the one output is a loss. Unless `keep` is set, the tape frees what it
 * holds as it goes, and cannot be used again. */
KILN_API KILN_CHECKED kiln_status kiln_tape_pull_back(kiln_tape *tape, kiln_array *const *cotangents,
                                                      bool keep, kiln_array **gradients);
/* At any stage. NULL is allowed. */
KILN_API void kiln_tape_free(kiln_tape *tape);

#endif
