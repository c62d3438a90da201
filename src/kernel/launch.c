/* A launch: bind the arguments, find the kernel in the form that suits them, and start it. */
#include "base/heap.h"
#include "kernel/binding.h"
#include "kernel/existing.h"
#include "kernel/form.h"
#include "schedule/readers.h"

#include <string.h>

typedef struct loaded_form {
    struct loaded_form *next;
    device *owner;
    kernel_form form;
    kernel *code;
    int slot_count;
    slot_source slots[];
} loaded_form;

typedef struct {
    const binding *bound;
    const kiln_grid *grid;
    const loaded_form *loaded;
    int64_t groups[3], first_group[3];
    device_address print_queue;
} launch_part;

/* ---- Forms ---- */

static int64_t stride_in_bytes(const bound_argument *array, int axis) {
    return array->where.strides[axis] * (int64_t)kiln_dtype_size(array->stored->dtype);
}

static bool is_aligned(const bound_argument *array, const front_parameter *parameter) {
    if (!moves_in_one_access(&parameter->type)) return false;
    uint64_t bits = bound_address(array);
    for (int axis = 0; axis < parameter->rank; axis++) bits |= (uint64_t)stride_in_bytes(array, axis);
    return bits % (uint64_t)parameter->type.size == 0;
}

static uint8_t form_of_array(const bound_argument *array, const front_parameter *parameter) {
    unsigned form = is_aligned(array, parameter) ? ARRAY_ALIGNED : 0;
    int64_t dense_stride = parameter->type.size;
    for (int axis = parameter->rank; axis-- > 0; dense_stride *= array->shape.extents[axis])
        if (array->shape.extents[axis] > 1 && stride_in_bytes(array, axis) != dense_stride)
            form |= axis == parameter->rank - 1 ? ARRAY_STRIDED_LAST | ARRAY_STRIDED_OUTSIDE
                                                : ARRAY_STRIDED_OUTSIDE;
    return (uint8_t)form;
}

/* Structs, and arrays that are reached by more than subscripts, may be indexed by the byte. */
static bool is_small(const bound_argument *array, const front_parameter *parameter, bool is_loose) {
    int64_t unit = is_loose || parameter->type.kind == FRONT_STRUCT ? 1 : parameter->type.alignment;
    int64_t span = parameter->type.size;
    for (int axis = 0; axis < parameter->rank; axis++) {
        if (array->shape.extents[axis] >= SMALL_LIMIT) return false;
        span += larger(array->shape.extents[axis] - 1, 0) * magnitude(stride_in_bytes(array, axis));
    }
    return span / unit < SMALL_LIMIT;
}

static void fit_form(const module_function *launched, const binding *bound, kernel_form *form) {
    for (int i = 0; i < launched->signature.parameter_count; i++) {
        const front_parameter *parameter = &launched->signature.parameters[i];
        if (!parameter->rank) continue;
        form->arrays[i] = form_of_array(&bound->arguments[i], parameter);
        form->is_small &= is_small(&bound->arguments[i], parameter, launched->dense_arrays >> i & 1);
    }
}

static kiln_status load_form(arena *scratch, module_function *launched, device *owner,
                             const kernel_form *form) {
    kernel_code built;
    kernel *code;
    TRY(build_kernel_code(scratch, launched, form, &built));
    TRY(find_kernel(owner, built.function, &code));
    size_t slot_bytes = (size_t)built.slots.count * sizeof(slot_source);
    loaded_form *made = allocate(sizeof *made + slot_bytes);
    if (!made) return KILN_ERROR_MEMORY;
    *made = (loaded_form){launched->forms, owner, *form, code, built.slots.count};
    memcpy(made->slots, built.slots.items, slot_bytes);
    launched->forms = made;
    return KILN_OK;
}

static kiln_status find_form(module_function *launched, device *owner, const kernel_form *form,
                             const loaded_form **found) {
    for (*found = launched->forms; *found; *found = (*found)->next)
        if ((*found)->owner == owner && !memcmp(&(*found)->form, form, sizeof *form)) return KILN_OK;
    arena scratch = {0};
    kiln_status status = load_form(&scratch, launched, owner, form);
    free_arena(&scratch);
    *found = launched->forms;
    return status;
}

/* ---- Starting ---- */

static uint64_t slot_value(const launch_part *part, slot_source slot) {
    const bound_argument *array = &part->bound->arguments[slot.parameter];
    switch (slot.kind) {
    case SLOT_SCALAR: return bound_scalar(part->bound, slot.parameter, slot.detail);
    case SLOT_ADDRESS: return bound_address(array);
    case SLOT_LENGTH: return (uint64_t)array->shape.extents[0];
    case SLOT_STRIDE:
        return (uint64_t)(stride_in_bytes(array, slot.detail) /
                          part->bound->signature->parameters[slot.parameter].type.alignment);
    case SLOT_FIRST_GROUP: return (uint64_t)part->first_group[slot.detail];
    case SLOT_GROUP_COUNT: return (uint64_t)part->groups[slot.detail];
    case SLOT_SHARED_BYTES: return (uint64_t)part->grid->shared_bytes;
    default: return part->print_queue;
    }
}

static kiln_status start_part(const launch_part *part) {
    const binding *bound = part->bound;
    launch_extents extents = {.shared_bytes = (uint32_t)part->grid->shared_bytes};
    for (int axis = 0; axis < 3; axis++) {
        extents.groups[axis] =
            (uint32_t)smaller(part->groups[axis] - part->first_group[axis], most_groups(axis));
        extents.group_size[axis] = (uint32_t)part->loaded->form.group_size[axis];
    }
    uint64_t slots[IR_MAX_SLOTS + IR_RESERVED_SLOTS];
    for (int i = 0; i < part->loaded->slot_count; i++) slots[i] = slot_value(part, part->loaded->slots[i]);
    buffer_use uses[FRONT_MAX_PARAMETERS];
    int use_count = list_buffer_uses(bound, uses);
    return launch_kernel(current_stream(bound->owner), part->loaded->code, &extents, slots, uses, use_count);
}

/* False after the last. */
static bool next_part(launch_part *part) {
    for (int axis = 0; axis < 3; axis++) {
        if ((part->first_group[axis] += most_groups(axis)) < part->groups[axis]) return true;
        part->first_group[axis] = 0;
    }
    return false;
}

static kiln_status launch(kiln_module *module, const char *name, const kiln_grid *grid, size_t count,
                          const kiln_arg *args) {
    PUBLIC_CALL;
    if (module && module->state && module->state->loaded_images)
        return launch_existing(module, name, grid, count, args);
    module_function *launched;
    kernel_form form;
    binding bound;
    TRY(find_module_kernel(module, name, &launched));
    TRY(choose_grid_form(launched, grid, &form));
    TRY(bind_arguments(&launched->signature, count, args, &bound));
    launch_part part = {&bound, .grid = grid};
    for (int axis = 0; axis < 3; axis++)
        if (!(part.groups[axis] = count_groups(grid, &form, axis))) return KILN_OK;

    TRY(store_arrays(&bound, launched->dense_arrays));
    fit_form(launched, &bound, &form);
    TRY(find_form(launched, bound.owner, &form, &part.loaded));
    if (launched->prints) TRY(begin_printing(bound.owner, &part.print_queue));
    kiln_status status;
    do status = start_part(&part);
    while (status == KILN_OK && next_part(&part));
    if (launched->prints) end_printing(bound.owner);
    return status == KILN_OK ? write_back_copies(&bound) : status;
}

/* The launch is a call of its own, so that the old values are gone before what is stale is weighed. */
kiln_status kiln_launch_n(kiln_module *module, const char *name, kiln_grid grid, size_t count,
                          const kiln_arg *args) {
    PUBLIC_CALL_NAMED("kiln_launch");
    TRY(launch(module, name, &grid, count, args));
    relieve_stale_storage();
    return KILN_OK;
}
