#include "kiln/products.h"

#include "array/arguments.h"
#include "array/einsum_notation.h"
#include "array/einsum_order.h"
#include "array/reductions.h"

#include <inttypes.h>

typedef struct {
    labelled operands[MOST_EINSUM_OPERANDS];
    label_list result;
    einsum_network network;
} einsum;

static kiln_status read_operands(size_t count, kiln_array *const *arrays, node **values) {
    if (count < 1 || count > MOST_EINSUM_OPERANDS)
        return refuse(KILN_ERROR_VALUE, cause("there are %zu operands", count),
                      remedy("Give from 1 to %d.", MOST_EINSUM_OPERANDS));
    TRY(require_pointer(arrays, "operands"));
    kiln_dtype dtype = KILN_BOOL;
    for (size_t i = 0; i < count; i++) {
        if (!(values[i] = read_array(arrays[i]))) return last_status();
        dtype = promote(dtype, values[i]->dtype);
    }
    for (size_t i = 0; i < count; i++)
        if (!(values[i] = node_cast(values[i], dtype))) return last_status();
    return KILN_OK;
}

static kiln_status refuse_extents(int label, int number, const node *operand, int64_t one, int64_t other) {
    return refuse(KILN_ERROR_SHAPE,
                  cause("%s has an extent of %" PRId64 " in operand %d, of shape %s, but of %" PRId64
                        " before that",
                        show_label(label).text, one, number, show_shape(shape_of(operand)).text, other),
                  "Give axes of one label the same extent. Between operands, an extent of 1 broadcasts.");
}

/* Takes the diagonal of axes with one label, drops those of extent 1, and notes the extents of the rest. */
static kiln_status add_operand(einsum *to, int number, node *value, const label_list *labels) {
    layout dense = dense_layout(shape_of(value)), view = {0};
    label_list distinct = {0};
    int64_t *extents = to->network.extents;
    for (int axis = 0; axis < labels->count; axis++) {
        int label = labels->at[axis], first = 0;
        while (labels->at[first] != label) first++;
        int64_t extent = extent_of(value, axis), stride = 0;
        if (extent != extent_of(value, first))
            return refuse_extents(label, number, value, extent, extent_of(value, first));
        if (extent == 1 || first < axis) continue;
        if (extents[label] != 1 && extents[label] != extent)
            return refuse_extents(label, number, value, extent, extents[label]);
        extents[label] = extent;
        for (int same = axis; same < labels->count; same++)
            stride += labels->at[same] == label ? dense.strides[same] : 0;
        add_axis(&view, extent, stride);
        distinct.at[distinct.count++] = (uint8_t)label;
    }
    to->operands[number] = (labelled){node_view(value, &view), distinct};
    to->network.operands[number] = set_of_labels(&distinct);
    return to->operands[number].value ? KILN_OK : last_status();
}

/* What only one operand has, and the result lacks, is summed before any product. */
static void sum_lone_labels(einsum *of, int number) {
    label_set needed = of->network.result;
    for (int i = 0; i < of->network.count; i++) needed |= i == number ? 0 : of->network.operands[i];
    labelled *operand = &of->operands[number];
    label_list rest = {0};
    reduced_axes over = {0};
    for (int axis = 0; axis < operand->labels.count; axis++) {
        if (has_label(needed, operand->labels.at[axis]))
            rest.at[rest.count++] = operand->labels.at[axis];
        else
            over.axes |= 1u << axis;
    }
    if (over.axes) *operand = (labelled){reduce_with(IR_ADD, operand->value, over), rest};
    of->network.operands[number] &= needed;
}

static node *multiply_in_order(einsum *of, const label_list *result) {
    int step_count = of->network.count - 1;
    if (step_count == 0) return in_label_order(of->operands[0], result);
    einsum_step steps[MOST_EINSUM_OPERANDS];
    choose_einsum_order(&of->network, steps);
    for (const einsum_step *next = steps; next < steps + step_count - 1; next++) {
        if (count_labels(next->kept) > KILN_MAX_RANK)
            return refuse_node(KILN_ERROR_UNSUPPORTED,
                               cause("a partial product would have %d dimensions; the most is %d",
                                     count_labels(next->kept), KILN_MAX_RANK),
                               "Merge axes that always go together.");
        of->operands[next->first] =
            contract_labelled(of->operands[next->first], of->operands[next->second], next->kept);
    }
    return contract_to(of->operands[0], of->operands[steps[step_count - 1].second], result);
}

static node *compute(einsum *of) {
    kiln_shape shape = {.rank = of->result.count};
    label_list moving = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if ((shape.extents[axis] = of->network.extents[of->result.at[axis]]) != 1)
            moving.at[moving.count++] = of->result.at[axis];
    if (check_shape(&shape) != KILN_OK) return NULL;
    of->network.result = set_of_labels(&moving);
    for (int i = 0; i < of->network.count; i++) sum_lone_labels(of, i);
    return node_reshape(multiply_in_order(of, &moving), &shape);
}

static kiln_status read_einsum(const char *subscripts, size_t count, kiln_array *const *arrays,
                               einsum *made) {
    node *values[MOST_EINSUM_OPERANDS];
    label_list labels[MOST_EINSUM_OPERANDS];
    TRY(require_pointer(subscripts, "subscripts"));
    TRY(read_operands(count, arrays, values));
    TRY(read_einsum_notation(subscripts, (int)count, values, labels, &made->result));
    made->network.count = (int)count;
    for (int label = 0; label < LABEL_COUNT; label++) made->network.extents[label] = 1;
    for (int i = 0; i < (int)count; i++) TRY(add_operand(made, i, values[i], &labels[i]));
    return KILN_OK;
}

kiln_array *kiln_einsum_n(const char *subscripts, size_t count, kiln_array *const *operands) {
    PUBLIC_CALL_NAMED("kiln_einsum");
    einsum given = {0};
    return publish(read_einsum(subscripts, count, operands, &given) == KILN_OK ? compute(&given) : NULL);
}
