#include "kernel/variant_call.h"

#include "array/capture.h"
#include "array/formulas.h"
#include "array/reductions.h"
#include "array/transfers.h"
#include "schedule/evaluate.h"

#include <stddef.h>
#include <string.h>

enum {
    SHARED_STEP = 1024, /* Launches whose shared memory is this close have one derivative. */
    /* The groups that run together share a tape of this much for each of the device's processors... */
    TAPE_FOR_PROCESSOR = 8 << 20,
    TAPE_SHARE = 32 /* ...or of this part of its memory, if that is less. */
};

/* ---- Describing ---- */

/* Strides are arguments although the arrays are dense, because they tell the subscripts of an index apart. */
static void fit_form(const bound_launch *launch, int place, kernel_form *form) {
    const front_parameter *parameter = &launch->launched->signature.parameters[place];
    const bound_argument *array = &launch->bound.arguments[place];
    bool is_loose = launch->launched->dense_arrays >> place & 1;
    form->arrays[place] = !parameter->rank ? ARRAY_FOR_NUMBER
                          : is_loose       ? 0
                                           : ARRAY_STRIDED_OUTSIDE | ARRAY_STRIDED_LAST;
    int64_t unit = is_loose || parameter->type.kind == FRONT_STRUCT ? 1 : parameter->type.alignment;
    int64_t bytes = shape_size(&array->shape) * (int64_t)kiln_dtype_size(dtype_of_view(array->view));
    form->is_small &= bytes / unit < SMALL_LIMIT;
    for (int axis = 0; axis < parameter->rank; axis++)
        form->is_small &= array->shape.extents[axis] < SMALL_LIMIT;
}

kiln_status describe_call(const bound_launch *launch, variant_call *described) {
    const front_signature *signature = &launch->launched->signature;
    memset(described, 0, offsetof(variant_call, numbers));
    described->grid = *launch->grid;
    described->form.owner = launch->bound.owner;
    described->form.kernel = launch->form;
    described->form.mode = IR_REVERSE;
    described->form.shared_bytes = (int32_t)round_up(launch->grid->shared_bytes, SHARED_STEP);
    int count = 0;
    for (int i = 0; i < signature->parameter_count; i++) {
        described->first_number[i] = (int16_t)count;
        if (is_array(&launch->bound, i)) fit_form(launch, i, &described->form.kernel);
        for (int k = 0; !is_array(&launch->bound, i) && k < signature->parameters[i].type.scalar_count; k++)
            described->numbers[count++] = bound_scalar(&launch->bound, i, k);
    }
    described->bytes = offsetof(variant_call, numbers) + (size_t)count * sizeof(uint64_t);
    return find_plain_variant(launch, &described->variant);
}

node *read_bound_array(const bound_argument *array) {
    return node_reshape(read_view(array->view), &array->shape);
}

kiln_status derive_call(const variant_call *of, const derivation *how, variant_call *derived) {
    memcpy(derived, of, of->bytes);
    return find_derived_variant(of->variant, how, &derived->variant);
}

/* ---- Memory ---- */

typedef struct {
    const variant_call *request;
    const kernel_variant *variant;
    const call_array *given;
    variant_form form;
    variant_code *code;
    const uint8_t *uses;                   /* Of all its kernels. */
    node *stored[MOST_VARIANT_ARRAYS + 1]; /* With the tape. NULL where it is not used. */
} variant_run;

static node *zeros_on(device *owner, kiln_dtype dtype, const kiln_shape *shape) {
    return node_on(node_broadcast(node_literal(dtype, 0), shape), owner);
}

static const kiln_shape *shape_of_array(const variant_run *run, int array) {
    int own = 0;
    while (run->variant->arrays[own].parameter != run->variant->arrays[array].parameter) own++;
    return shape_of(run->given[own].value);
}

static bool is_spread(const variant_run *run, int array) {
    const kernel_variant *variant = run->variant;
    return is_reverse(variant) && array >= variant->parent->array_count &&
           !variant->launched->signature.parameters[variant->arrays[array].parameter].rank;
}

static node *zeros_for(const variant_run *run, int array) {
    kiln_dtype dtype = run->variant->arrays[array].dtype;
    if (!is_spread(run, array)) return zeros_on(run->form.owner, dtype, shape_of_array(run, array));
    return zeros_on(run->form.owner, real_dtype(dtype), &(kiln_shape){2, {part_count(dtype), IR_SPREAD}});
}

static kiln_status store_arrays_of(variant_run *run) {
    for (int i = 0; i < run->variant->array_count; i++) {
        call_array given = is_spread(run, i) ? (call_array){0} : run->given[i];
        run->stored[i] = NULL;
        if (!run->uses[i]) continue;
        node *value = given.value ? given.value : zeros_for(run, i);
        bool needs_copy =
            run->uses[i] & IR_IS_WRITTEN && (!given.is_owned || run->form.mode == IR_MEASURE_TAPE);
        if (!(run->stored[i] = evaluate_densely(needs_copy ? node_copy(value) : value))) return last_status();
    }
    return KILN_OK;
}

static node *sum_spread(node *spread, node *before) {
    node *sums = reduce_with(IR_ADD, spread, (reduced_axes){1 << 1, false}), *parts[2] = {0};
    for (int part = 0; part < extent_of(spread, 0); part++)
        parts[part] = node_reshape(node_slice(sums, 0, part, 1, 1), &(kiln_shape){0});
    node *sum = extent_of(spread, 0) == 2 ? node_pair(parts[0], parts[1]) : parts[0];
    return before ? add(before, sum) : sum;
}

/* ---- Launching ---- */

static uint64_t slot_value(const variant_run *run, const grid_part *part, slot_source slot) {
    const variant_call *request = run->request;
    switch (slot.kind) {
    case SLOT_SCALAR: return request->numbers[request->first_number[slot.parameter] + slot.detail];
    case SLOT_ADDRESS: return run->stored[slot.parameter] ? node_address(run->stored[slot.parameter]) : 0;
    case SLOT_LENGTH: return (uint64_t)shape_of_array(run, slot.parameter)->extents[0];
    case SLOT_PRINT_QUEUE: return 0;
    case SLOT_STRIDE: {
        const variant_array *array = &run->variant->arrays[slot.parameter];
        int64_t stride = dense_layout(shape_of_array(run, slot.parameter)).strides[slot.detail];
        return (uint64_t)(stride * (int64_t)kiln_dtype_size(array->dtype) /
                          run->variant->launched->signature.parameters[array->parameter].type.alignment);
    }
    default: return slot_of_part(part, slot);
    }
}

static kiln_status start_parts(const variant_run *run, grid_part part) {
    buffer_use uses[MOST_VARIANT_ARRAYS + 1];
    int use_count = 0;
    for (int i = 0; i <= TAPE_ARRAY; i++)
        if (run->stored[i] && run->code->uses[i])
            uses[use_count++] =
                (buffer_use){run->stored[i]->as.stored.in->memory, run->code->uses[i] & IR_IS_WRITTEN};
    do {
        uint64_t slots[IR_MAX_SLOTS + IR_RESERVED_SLOTS];
        for (int i = 0; i < run->code->slot_count; i++)
            slots[i] = slot_value(run, &part, run->code->slots[i]);
        launch_extents extents = extents_of_part(&part);
        TRY(launch_kernel(current_stream(run->form.owner), run->code->loaded, &extents, slots, uses,
                          use_count));
    } while (next_part(&part));
    return KILN_OK;
}

/* A call of its own, so that its copies are gone before the tape is made. */
static kiln_status measure_tape(variant_run run, int64_t *words) {
    PUBLIC_CALL;
    run.form.mode = IR_MEASURE_TAPE;
    TRY(find_variant_code(run.variant, &run.form, &run.code));
    TRY(load_variant_code(run.code));
    run.uses = run.code->uses;
    TRY(store_arrays_of(&run));
    node *height = evaluate_densely(node_copy(zeros_on(run.form.owner, KILN_I64, &(kiln_shape){0})));
    if (!(run.stored[TAPE_ARRAY] = height)) return last_status();
    TRY(start_parts(&run, first_part(&run.request->grid, &run.form.kernel)));
    return node_to_host(height, words);
}

/* Groups do not depend on each other, so they take turns with a tape that is too small for them all. */
static kiln_status allocate_tape(variant_run *run, grid_part *part) {
    if (is_capturing())
        return refuse(
            KILN_ERROR_UNSUPPORTED,
            cause("the adjoint of '%s' cannot measure the tape for its loops while a step is recorded, "
                  "because a replay runs with no help from the host",
                  run->variant->launched->signature.name),
            "Take this gradient outside the recording, use forward mode, or give the launch a custom rule.");
    int64_t words = 0;
    TRY(measure_tape(*run, &words));
    const int32_t *size = run->form.kernel.group_size;
    words = larger(words, 1) * size[0] * size[1] * size[2];
    const device_abilities *abilities = abilities_of(run->form.owner);
    int64_t budget = smaller((int64_t)abilities->memory_bytes / TAPE_SHARE,
                             (int64_t)abilities->processor_count * TAPE_FOR_PROCESSOR);
    for (int axis = 0; axis < 3; axis++) {
        int64_t fitting = larger(budget / (int64_t)sizeof(uint32_t) / words, 1);
        part->most_groups[axis] = smaller(smaller(part->most_groups[axis], part->groups[axis]), fitting);
        run->form.kernel.is_split |= part->most_groups[axis] < part->groups[axis];
        words *= part->most_groups[axis];
    }
    TRY(find_variant_code(run->variant, &run->form, &run->code));
    run->stored[TAPE_ARRAY] = node_allocated(run->form.owner, KILN_U32, &(kiln_shape){1, {words}});
    return run->stored[TAPE_ARRAY] ? KILN_OK : last_status();
}

/* The gather is NULL if there is none. */
static kiln_status find_codes(const variant_call *request, variant_code **code, variant_code **gather) {
    variant_form form = request->form;
    TRY(find_variant_code(request->variant, &form, code));
    *gather = NULL;
    form.mode = IR_GATHER;
    return (*code)->has_gather ? find_variant_code(request->variant, &form, gather) : KILN_OK;
}

kiln_status find_array_uses(const variant_call *request, uint8_t uses[TAPE_ARRAY + 1]) {
    variant_code *code, *gather;
    TRY(find_codes(request, &code, &gather));
    for (int i = 0; i <= TAPE_ARRAY; i++) uses[i] = code->uses[i] | (gather ? gather->uses[i] : 0);
    return KILN_OK;
}

static bool writes_any(const variant_code *code) {
    for (int i = 0; i < TAPE_ARRAY; i++)
        if (code->uses[i] & IR_IS_WRITTEN) return true;
    return false;
}

/* All that can fail for lack of memory comes before the first launch. */
static kiln_status start_kernels(variant_run *run) {
    grid_part part = first_part(&run->request->grid, &run->form.kernel);
    variant_code *gather;
    TRY(find_codes(run->request, &run->code, &gather));
    if (run->uses[TAPE_ARRAY]) TRY(allocate_tape(run, &part));
    variant_code *in_order[] = {gather, gather && !writes_any(run->code) ? NULL : run->code};
    for (size_t i = 0; i < COUNT_OF(in_order); i++)
        if (in_order[i]) TRY(load_variant_code(in_order[i]));
    TRY(store_arrays_of(run));
    for (size_t i = 0; i < COUNT_OF(in_order); i++)
        if ((run->code = in_order[i])) TRY(start_parts(run, part));
    return KILN_OK;
}

kiln_status run_variant(const variant_call *request, call_array *arrays) {
    uint8_t uses[TAPE_ARRAY + 1];
    variant_run run = {request, request->variant, arrays, request->form, .uses = uses};
    TRY(find_array_uses(request, uses));
    TRY(start_kernels(&run));
    for (int i = 0; i < run.variant->array_count; i++) {
        if (!run.variant->arrays[i].is_result || !(uses[i] & IR_IS_WRITTEN)) continue;
        arrays[i].value = is_spread(&run, i) ? sum_spread(run.stored[i], arrays[i].value) : run.stored[i];
        if (!arrays[i].value) return last_status();
    }
    return KILN_OK;
}
