#include "kernel/variant.h"

#include "base/heap.h"
#include "compile/library.h"

#include <string.h>

/* ---- Variants ---- */

static kiln_status add_variant(kernel_variant **list, kernel_variant head, const variant_array *arrays,
                               const kernel_variant **added) {
    size_t bytes = (size_t)head.array_count * sizeof *arrays;
    kernel_variant *made = allocate(sizeof *made + bytes);
    if (!made) return KILN_ERROR_MEMORY;
    head.next = *list;
    *made = head;
    memcpy(made->arrays, arrays, bytes);
    *added = *list = made;
    return KILN_OK;
}

static bool has_arrays(const kernel_variant *variant, int count, const variant_array *arrays) {
    bool is_same = variant->array_count == count;
    for (int i = 0; is_same && i < count; i++)
        is_same = variant->arrays[i].parameter == arrays[i].parameter &&
                  variant->arrays[i].dtype == arrays[i].dtype;
    return is_same;
}

kiln_status find_plain_variant(const bound_launch *of, const kernel_variant **found) {
    const front_signature *signature = &of->launched->signature;
    variant_array arrays[FRONT_MAX_PARAMETERS];
    int count = 0;
    for (int i = 0; i < signature->parameter_count; i++) {
        bool writes = is_writable(&signature->parameters[i]);
        if (is_array(&of->bound, i))
            arrays[count++] =
                (variant_array){dtype_of_view(of->bound.arguments[i].view), i, 0, writes, writes};
    }
    for (*found = of->launched->variants; *found; *found = (*found)->next)
        if (has_arrays(*found, count, arrays)) return KILN_OK;
    return add_variant(&of->launched->variants,
                       (kernel_variant){.launched = of->launched, .array_count = count}, arrays, found);
}

static kiln_status refuse_size(const module_function *launched) {
    return refuse(
        KILN_ERROR_UNSUPPORTED,
        cause("the derivative of '%s' has more than %d arrays, or more than %d numbers in its arguments",
              launched->signature.name, MOST_VARIANT_ARRAYS, IR_MAX_SLOTS),
        "Take fewer directions at once, or give fewer arguments a derivative.");
}

static bool is_narrow(kiln_dtype dtype) { return dtype == KILN_F16 || dtype == KILN_BF16; }

kiln_status find_derived_variant(const kernel_variant *parent, const derivation *how,
                                 const kernel_variant **found) {
    for (*found = parent->first_derived; *found; *found = (*found)->next)
        if (!memcmp(&(*found)->how, how, sizeof *how)) return KILN_OK;
    variant_array arrays[MOST_VARIANT_ARRAYS];
    int count = parent->array_count;
    for (int i = 0; i < parent->array_count; i++) {
        variant_array own = parent->arrays[i];
        bool has_shadows = how->roles[i] & IR_ROLE_SHADOWED;
        arrays[i] = (variant_array){own.dtype, own.parameter, has_shadows ? count : 0, own.is_writable,
                                    how->roles[i] & IR_ROLE_KEPT};
        if (!has_shadows) continue;
        if (how->width > MOST_VARIANT_ARRAYS - count) return refuse_size(parent->launched);
        if (is_narrow(own.dtype)) own.dtype = KILN_F32;
        own.first_shadow = 0;
        own.is_writable |= how->mode == IR_REVERSE;
        own.is_result = how->roles[i] & (how->mode == IR_REVERSE ? IR_ROLE_INPUT : IR_ROLE_OUTPUT);
        for (int direction = 0; direction < how->width; direction++) arrays[count++] = own;
    }
    kernel_variant head = {.parent = parent, .launched = parent->launched, .how = *how, .array_count = count};
    return add_variant(&((kernel_variant *)parent)->first_derived, head, arrays, found);
}

/* ---- Code ---- */

static kiln_status build_plain(const kernel_variant *variant, variant_code *code) {
    kernel_code built;
    TRY(build_kernel_code(&code->memory, variant->launched, &code->form.kernel, &built));
    code->function = built.function;
    for (int i = 0; i < built.slots.count; i++) {
        slot_source slot = built.slots.items[i];
        bool is_of_array = slot.kind == SLOT_ADDRESS || slot.kind == SLOT_LENGTH || slot.kind == SLOT_STRIDE;
        int array = 0;
        while (is_of_array && variant->arrays[array].parameter != slot.parameter) array++;
        if (is_of_array) slot.parameter = array;
        code->slots[code->slot_count++] = slot;
    }
    return KILN_OK;
}

static uint8_t role_of_slot(const kernel_variant *variant, slot_source slot) {
    if (slot.kind != SLOT_ADDRESS)
        return slot.kind == SLOT_STRIDE        ? IR_ROLE_STRIDE
               : slot.kind == SLOT_PRINT_QUEUE ? IR_ROLE_DROPPED
                                               : 0;
    const variant_array *array = &variant->arrays[slot.parameter];
    bool is_number = !variant->launched->signature.parameters[array->parameter].rank;
    return variant->how.roles[slot.parameter] | (is_narrow(array->dtype) ? IR_ROLE_NARROW : 0) |
           (is_number ? IR_ROLE_SPREAD : 0);
}

static kiln_status build(const kernel_variant *variant, variant_code *code) {
    if (!variant->parent) return build_plain(variant, code);
    TRY(build(variant->parent, code));
    uint8_t roles[IR_MAX_SLOTS];
    for (int i = 0; i < code->slot_count; i++) roles[i] = role_of_slot(variant, code->slots[i]);
    int first = variant->parent->array_count, added = variant->array_count - first + is_reverse(variant);
    if (code->slot_count + added > IR_MAX_SLOTS) return refuse_size(variant->launched);
    for (int i = first; i < first + added; i++)
        code->slots[code->slot_count++] =
            (slot_source){SLOT_ADDRESS, i < variant->array_count ? i : TAPE_ARRAY, 0};

    ir_mode mode = is_reverse(variant) ? (ir_mode)code->form.mode : IR_FORWARD;
    ir_kernel_request request = {mode, variant->how.width, roles, (size_t)code->form.shared_bytes};
    ir_environment environment = {abilities_of(code->form.owner)->target.subgroup_width,
                                  .find_function = find_library_function};
    ir_derived_kernel derived;
    TRY(ir_derive_kernel(&code->memory, code->function, &environment, &request, &derived));
    code->function = derived.function;
    code->has_gather = derived.has_gather;
    return KILN_OK;
}

static void note_uses(variant_code *code) {
    uint8_t by_slot[IR_MAX_SLOTS] = {0};
    ir_find_buffer_uses(code->function, by_slot);
    for (int i = 0; i < code->slot_count; i++)
        if (code->slots[i].kind == SLOT_ADDRESS) code->uses[code->slots[i].parameter] = by_slot[i];
}

kiln_status find_variant_code(const kernel_variant *variant, const variant_form *form, variant_code **found) {
    for (*found = variant->codes; *found; *found = (*found)->next)
        if (!memcmp(&(*found)->form, form, sizeof *form)) return KILN_OK;
    variant_code *made = allocate_zeroed(1, sizeof *made);
    if (!made) return KILN_ERROR_MEMORY;
    made->form = *form;
    kiln_status status = build(variant, made);
    if (status != KILN_OK) {
        free_arena(&made->memory);
        free(made);
        return status;
    }
    note_uses(made);
    made->next = variant->codes;
    *found = ((kernel_variant *)variant)->codes = made;
    return KILN_OK;
}

kiln_status load_variant_code(variant_code *code) {
    if (code->loaded) return KILN_OK;
    TRY(find_kernel(code->form.owner, code->function, &code->loaded));
    code->function = NULL;
    free_arena(&code->memory);
    return KILN_OK;
}
