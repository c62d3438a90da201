/* Operations: work on whole arrays, such as a solve or a Fourier transform, whose derivative comes from rules
 * of its own and not from how it is computed. One runs at its call, and may use a library or make nodes. */
#ifndef KILN_GRAPH_OPERATION_H
#define KILN_GRAPH_OPERATION_H

#include "device/library_calls.h"
#include "graph/node.h"

enum { MOST_OPERATION_NODES = 64 };

typedef struct operation operation;

typedef struct {
    const operation *kind;
    const void *settings; /* Plain data, which a tape copies. */
    size_t settings_bytes;
    int input_count, output_count;
    node *inputs[MOST_OPERATION_NODES], *outputs[MOST_OPERATION_NODES];
} application;

/* Rules are made of nodes and operations, so they can be differentiated in turn. A derivative has the shape
 * and type of its value; NULL stands for zero, and results start out so. For complex values, a cotangent is
 * dL/dRe + i dL/dIm, so the adjoint of a linear map is its conjugate transpose. */
struct operation {
    const char *name;
    /* Sets the outputs. Nothing that it does is differentiated. */
    kiln_status (*run)(application *applied);
    /* Without these, differentiating it is an error that names it. */
    kiln_status (*forward)(const application *applied, node *const *input_tangents, node **output_tangents);
    kiln_status (*reverse)(const application *applied, node *const *output_cotangents, const bool *is_wanted,
                           node **input_cotangents);

    /* Optional: sets the flags of the values that `reverse` reads. In place of the rest it gets NaN of their
     * shapes, types and devices, so they cost no memory. Without this a tape keeps all, unless `forward` is
     * forward_of_multilinear. */
    void (*choose_kept)(const application *applied, const bool *is_wanted, bool *keeps_input,
                        bool *keeps_output);
    /* Optional, for settings that own something: a tape has copied them, or is dropping its copy. */
    void (*retain_settings)(const void *settings);
    void (*release_settings)(const void *settings);
    /* Its one output was stored over its first input, and its rules may do the same to their derivatives. */
    bool is_write;
};

/* Fails if an input is NULL, or the inputs are on several devices. Each is bound to that device. */
kiln_status apply_operation(application *applied);
/* The first output, or NULL. */
node *result_of_operation(application *applied);

/* The forward rule of an operation with one output, which is linear in each input that has a tangent. */
kiln_status forward_of_multilinear(const application *applied, node *const *input_tangents,
                                   node **output_tangents);

/* Choices of what to keep: for a linear operation; for one whose rule ignores its outputs; and for one that
 * is linear in each input. */
void keep_nothing(const application *applied, const bool *is_wanted, bool *keeps_input, bool *keeps_output);
void keep_inputs(const application *applied, const bool *is_wanted, bool *keeps_input, bool *keeps_output);
void keep_other_inputs(const application *applied, const bool *is_wanted, bool *keeps_input,
                       bool *keeps_output);

/* Makes a call on the current stream of the stored nodes' device. Both lists end with NULL, and `written`
 * is not empty. */
kiln_status call_library_on(const library_call *call, node *const *read, node *const *written);

#endif
