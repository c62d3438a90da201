#include "kernel/form.h"

#include "graph/call.h"

typedef struct {
    const module_function *launched;
    const kernel_form *form;
    kernel_code *code;
    ir_builder b;
    front_launch launch;
    ARENA_LIST(front_argument) arguments;
} kernel_builder;

static void note_slot(kernel_builder *k, slot_source source) {
    ARENA_PUSH(k->b.function->memory, &k->code->slots, source);
}

static ir_value *add_slot(kernel_builder *k, slot_source source, ir_type type) {
    note_slot(k, source);
    return ir_add_parameter(k->b.function, type);
}

/* An i64 that is not negative. In a small launch, the optimiser is told how little of it is used. */
static ir_value *add_count(kernel_builder *k, slot_source source) {
    ir_value *count = add_slot(k, source, k->form->is_small ? IR_I32 : IR_I64);
    count->limit = k->form->is_small ? SMALL_LIMIT : (int64_t)1 << 59;
    return ir_convert(&k->b, IR_I64, count);
}

static ir_buffer *add_array(kernel_builder *k, int place, const front_parameter *parameter) {
    front_array *array = &k->launch.arrays[k->launch.array_count++];
    unsigned form = k->form->arrays[place];
    note_slot(k, (slot_source){SLOT_ADDRESS, place, 0});
    array->buffer = ir_add_buffer(k->b.function, IR_SPACE_GLOBAL, parameter->name, 0);
    array->buffer->read_only = parameter->is_const;
    array->aligned_size = form & ARRAY_ALIGNED ? parameter->type.size : 0;
    if (!parameter->extents[0].text) array->length = add_count(k, (slot_source){SLOT_LENGTH, place, 0});
    for (int axis = 0; axis < parameter->rank; axis++)
        if (form & (axis == parameter->rank - 1 ? ARRAY_STRIDED_LAST : ARRAY_STRIDED_OUTSIDE))
            array->strides[axis] = ir_convert(
                &k->b, IR_I64,
                add_slot(k, (slot_source){SLOT_STRIDE, place, axis}, k->form->is_small ? IR_I32 : IR_I64));
    return array->buffer;
}

static void add_number_in_array(kernel_builder *k, int place, const front_parameter *parameter) {
    note_slot(k, (slot_source){SLOT_ADDRESS, place, 0});
    ir_buffer *buffer = ir_add_buffer(k->b.function, IR_SPACE_GLOBAL, parameter->name, 0);
    buffer->read_only = true;
    for (int i = 0; i < parameter->type.scalar_count; i++) {
        ir_access part = {buffer, parameter->type.scalars[i].type, .count = 1, .offset = i};
        front_argument given = {.value = *ir_load(&k->b, part, ir_constant(&k->b, IR_I32, 0), NULL)};
        ARENA_PUSH(k->b.function->memory, &k->arguments, given);
    }
}

static void add_parameter(kernel_builder *k, int place, const front_parameter *parameter) {
    if (k->form->arrays[place] & ARRAY_FOR_NUMBER) {
        add_number_in_array(k, place, parameter);
        return;
    }
    for (int i = 0; i < (parameter->rank ? 1 : parameter->type.scalar_count); i++) {
        slot_source source = {SLOT_SCALAR, place, i};
        front_argument given = {0};
        if (parameter->rank)
            given.buffer = add_array(k, place, parameter);
        else if (parameter->is_extent)
            given.value = add_count(k, source);
        else
            given.value = add_slot(k, source, parameter->type.scalars[i].type);
        ARENA_PUSH(k->b.function->memory, &k->arguments, given);
    }
}

static void describe_grid(kernel_builder *k) {
    ir_function *function = k->b.function;
    const kernel_form *form = k->form;
    function->grid_rank = form->grid_rank;
    function->grid_limit = form->is_small ? SMALL_LIMIT : 0;
    function->is_part_of_grid = form->is_split;
    for (int axis = 0; axis < 3; axis++) function->group_size[axis] = form->group_size[axis];
    for (int axis = 0; form->is_split && axis < 3; axis++)
        add_slot(k, (slot_source){SLOT_FIRST_GROUP, 0, axis}, IR_I64)->limit =
            (form->is_small ? SMALL_LIMIT : (int64_t)1 << 59) / form->group_size[axis];
    for (int axis = 0; form->is_split && axis < 3; axis++)
        k->launch.group_counts[axis] = add_slot(k, (slot_source){SLOT_GROUP_COUNT, 0, axis}, IR_I64);
    k->launch.shared_bytes = add_count(k, (slot_source){SLOT_SHARED_BYTES, 0, 0});
}

static kiln_status build(arena *memory, void *context) {
    kernel_builder *k = context;
    const front_signature *signature = &k->launched->signature;
    k->b = ir_begin_function(memory, signature->name, true);
    *k->code = (kernel_code){.function = k->b.function};
    k->launch = (front_launch){k->form->is_checked, k->form->is_small,
                               .arrays = NEW_ARRAY(memory, front_array, signature->parameter_count)};
    const kiln_module_options *options = &k->launched->owner->options;
    k->b.function->code.fast_math = options->fast_math;
    k->b.function->code.line_info = options->line_info;
    k->b.function->code.max_registers = options->max_registers;
    describe_grid(k);
    for (int i = 0; i < signature->parameter_count; i++) add_parameter(k, i, &signature->parameters[i]);
    TRY(front_expand_kernel(k->launched->owner->parsed, signature->name, &k->b, k->arguments.items,
                            &k->launch));

    if ((k->code->prints = k->launch.printed != NULL)) note_slot(k, (slot_source){SLOT_PRINT_QUEUE, 0, 0});
    const front_array *array = k->launch.arrays;
    for (int i = 0; i < signature->parameter_count; i++)
        if (signature->parameters[i].rank && (array++)->must_be_dense)
            k->code->dense_arrays |= (uint64_t)1 << i;
    if (k->code->slots.count <= IR_MAX_SLOTS) return KILN_OK;
    return refuse(KILN_ERROR_UNSUPPORTED,
                  cause("the arguments of '%s' come to %d numbers, and the limit is %d", signature->name,
                        k->code->slots.count, IR_MAX_SLOTS),
                  "Pass large structs in arrays.");
}

kiln_status build_kernel_code(arena *memory, const module_function *launched, const kernel_form *form,
                              kernel_code *code) {
    return with_arena(memory, build, &(kernel_builder){launched, form, .code = code});
}

/* What a kernel needs of its arrays is the same in every form, so any will show it. */
static kiln_status survey_kernel(module_function *launched) {
    if (launched->signature.result.kind != FRONT_VOID)
        return refuse(KILN_ERROR_TYPE,
                      cause("'%s' returns %s, and a kernel returns void", launched->signature.name,
                            launched->signature.result.name),
                      "Write its results to an array, or apply it with kiln_map.");
    arena scratch = {0};
    kernel_code code;
    kiln_status status =
        build_kernel_code(&scratch, launched, &(kernel_form){{1, 1, 1}, .grid_rank = 3}, &code);
    free_arena(&scratch);
    TRY(status);
    launched->is_kernel = true;
    launched->dense_arrays = code.dense_arrays;
    launched->prints = code.prints;
    return KILN_OK;
}

kiln_status find_module_kernel(kiln_module *module, const char *name, module_function **found) {
    TRY(find_module_function(module, name, found));
    return (*found)->is_kernel ? KILN_OK : survey_kernel(*found);
}
