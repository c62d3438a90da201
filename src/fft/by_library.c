/* Fitting a transform to a library: as the arrays lie if it takes that, and otherwise with the batch's axes
 * outermost, in the result alone or in a copy of the input too. */
#include "array/formulas.h"
#include "fft/transform.h"
#include "graph/operation.h"
#include "routines/operands.h"
#include "schedule/evaluate.h"

/* The axes of an array in the order of an fft_problem's. */
typedef struct {
    int axes[KILN_MAX_RANK];
} axis_order;

static int role_of(const transform *wanted, int axis) {
    return (int)(wanted->axes >> axis & 1) + (has_real_side(wanted->kind) && axis == wanted->real_axis);
}

static axis_order order_axes(const transform *wanted, const layout *input) {
    axis_order order = {{0}};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        int place = axis;
        for (; place > 0; place--) {
            int earlier = order.axes[place - 1], lead = role_of(wanted, axis) - role_of(wanted, earlier);
            if (lead > 0 ||
                (lead == 0 && magnitude(input->strides[earlier]) >= magnitude(input->strides[axis])))
                break;
            order.axes[place] = earlier;
        }
        order.axes[place] = axis;
    }
    return order;
}

static layout packed_layout(const kiln_shape *shape, const axis_order *order) {
    layout packed = {.shape = *shape};
    for (int64_t k = shape->rank - 1, stride = 1; k >= 0; stride *= shape->extents[order->axes[k--]])
        packed.strides[order->axes[k]] = stride;
    return packed;
}

static void add_batch_axis(fft_problem *problem, fft_axis added) {
    fft_axis *outer = problem->batch_rank ? &problem->axes[problem->batch_rank - 1] : NULL;
    if (outer && outer->input_stride == added.length * added.input_stride &&
        outer->output_stride == added.length * added.output_stride) {
        added.length *= outer->length;
        *outer = added;
    } else {
        problem->axes[problem->batch_rank++] = added;
    }
}

typedef struct {
    const transform *wanted;
    axis_order order;
    layout input, output;
    fft_call call;
} arrangement;

/* Describes the problem, and says whether the library takes it. */
static bool describe(arrangement *tried) {
    fft_problem *problem = &tried->call.problem;
    *problem = (fft_problem){.kind = tried->wanted->kind, .precision = problem->precision};
    for (int k = 0; k < tried->input.shape.rank; k++) {
        int axis = tried->order.axes[k];
        fft_axis next = {larger(tried->input.shape.extents[axis], tried->output.shape.extents[axis]),
                         tried->input.strides[axis], tried->output.strides[axis]};
        if (tried->wanted->axes >> axis & 1)
            problem->axes[problem->batch_rank + problem->rank++] = next;
        else if (next.length > 1)
            add_batch_axis(problem, next);
    }
    return tried->call.library->takes(&tried->call);
}

static bool arrange_output(arrangement *tried, layout input, device_address address) {
    tried->input = input;
    tried->call.input = address;
    tried->order = order_axes(tried->wanted, &input);
    tried->output = dense_layout(&tried->output.shape);
    if (describe(tried)) return true;
    tried->output = packed_layout(&tried->output.shape, &tried->order);
    return describe(tried);
}

/* Gives the stored node that the library is to read. */
static node *arrange(arrangement *chosen, node *x) {
    bool needs_copy = chosen->call.library->may_overwrite_input(&chosen->call.problem);
    if (x->kind == NODE_STORED && !needs_copy && arrange_output(chosen, x->layout, node_address(x))) return x;
    if (arrange_output(chosen, dense_layout(shape_of(x)), 0))
        return evaluate_densely(needs_copy || !is_pending(x) ? node_copy(x) : x);
    chosen->input = packed_layout(shape_of(x), &chosen->order);
    describe(chosen);
    return evaluate_densely(node_copy(node_permute(x, chosen->order.axes)));
}

/* x at the opposite frequency on each of the complex axes. It is read only where `is_needed`. */
static node *mirrored(node *x, const transform *wanted, node *is_needed) {
    node *coordinates[KILN_MAX_RANK];
    for (int axis = 0; axis < rank_of(x); axis++) {
        node *own = node_iota(extent_of(x, axis), axis, rank_of(x));
        if (axis == wanted->real_axis)
            own = node_select(is_needed, own, constant_like(own, -1));
        else if (wanted->axes >> axis & 1)
            own = node_select(node_cast(own, KILN_BOOL),
                              subtract(node_integer(KILN_I64, extent_of(x, axis)), own), own);
        coordinates[axis] = own;
    }
    return node_gather(x, coordinates);
}

/* Libraries disagree on a spectrum that no real data has. Keeping only the Hermitian part of the unpaired
 * bins is the same as dropping their imaginary parts once the other axes are done, as NumPy does. */
static node *as_spectrum_of_real_data(node *x, const transform *wanted) {
    node *is_unpaired = is_unpaired_bin(wanted, rank_of(x)), *hermitian;
    if (wanted->axes == 1u << wanted->real_axis) {
        hermitian = node_cast(real_part(x), x->dtype);
    } else {
        node *half = node_literal(real_dtype(x->dtype), 0.5);
        hermitian = add(scale_parts(IR_MULTIPLY, x, half),
                        scale_parts(IR_MULTIPLY, conjugate(mirrored(x, wanted, is_unpaired)), half));
    }
    return node_select(is_unpaired, hermitian, x);
}

static kiln_status make_call(fft_call *call, node *input, node *output) {
    size_t work_bytes = 0;
    call->input = node_address(input);
    call->output = node_address(output);
    TRY(prepare_fft(current_stream(input->owner), call, &work_bytes));
    node *work = work_bytes ? node_allocated(input->owner, KILN_U8, &KILN_SHAPE((int64_t)work_bytes)) : NULL;
    if (work_bytes && !work) return last_status();
    if (work) call->work = node_address(work);
    library_call made = as_library_call(call);
    if (call->library->may_overwrite_input(&call->problem))
        return call_library_on(&made, (node *[]){NULL}, (node *[]){output, input, work, NULL});
    return call_library_on(&made, (node *[]){input, NULL}, (node *[]){output, work, NULL});
}

node *transform_by_library(const fft_library *library, node *x, const transform *wanted) {
    kiln_dtype dtype = transformed_dtype(x, wanted);
    arrangement chosen = {
        wanted, .output.shape = transformed_shape(x, wanted),
        .call = {library, .problem = {.kind = wanted->kind, .precision = real_dtype(dtype)}}};
    x = wanted->kind == FFT_TO_REAL ? as_spectrum_of_real_data(x, wanted) : as_stored_view(x);
    node *input = x ? arrange(&chosen, x) : NULL;
    node *output = input ? node_allocated(x->owner, dtype, &chosen.output.shape) : NULL;
    return output && make_call(&chosen.call, input, output) == KILN_OK ? node_view(output, &chosen.output)
                                                                       : NULL;
}
