#include "grad/rules.h"

#include "array/formulas.h"
#include "array/reductions.h"
#include "compile/library.h"

#include <stdio.h>
#include <string.h>

const operation *const primitive_rules[PRIMITIVE_COUNT] = {
    [PRIMITIVE_APPLY] = &apply_rules,     [PRIMITIVE_FUNCTION] = &function_rules,
    [PRIMITIVE_PART] = &part_rules,       [PRIMITIVE_PAIR] = &pair_rules,
    [PRIMITIVE_CHECK] = &check_rules,     [PRIMITIVE_VIEW] = &view_rules,
    [PRIMITIVE_OVERLAY] = &overlay_rules, [PRIMITIVE_GATHER] = &gather_rules,
    [PRIMITIVE_REDUCE] = &reduce_rules,   [PRIMITIVE_SCAN] = &scan_rules,
    [PRIMITIVE_JOIN] = &join_rules,       [PRIMITIVE_MOVE] = &move_rules,
    [PRIMITIVE_RETYPE] = &retype_rules,   [PRIMITIVE_WRITE] = &write_rules,
    [PRIMITIVE_SCATTER] = &scatter_rules};

node *as_tangent_of(const node *like, node *tangent) {
    if (!is_kind(like->dtype, KIND_COMPLEX)) tangent = real_part(tangent);
    return node_broadcast(node_on(node_cast(tangent, like->dtype), like->owner), shape_of(like));
}

node *as_cotangent_of(const node *like, node *cotangent) {
    if (!cotangent) return NULL;
    int added = rank_of(cotangent) - rank_of(like);
    reduced_axes over = {0};
    kiln_shape rest = {0};
    for (int axis = 0; axis < rank_of(cotangent); axis++) {
        bool is_single = axis < added || extent_of(like, axis - added) == 1;
        if (is_single && extent_of(cotangent, axis) != 1) over.axes |= 1u << axis;
        if (axis >= added) rest.extents[rest.rank++] = is_single ? 1 : extent_of(cotangent, axis);
    }
    over.keep = added <= 0;
    if (!is_kind(like->dtype, KIND_COMPLEX)) cotangent = real_part(cotangent);
    if (over.axes) cotangent = reduce_with(IR_ADD, cotangent, over);
    return as_tangent_of(like, node_reshape(cotangent, &rest));
}

/* Nearly every rule uses these, so they are looked up once. */
static node *absorbing(bool divides, node *x, node *y) {
    static const char *const stems[2][2] = {{"absorbing_multiply", "absorbing_divide"},
                                            {"complex_absorbing_multiply", "complex_absorbing_divide"}};
    static const ir_function *found[2][KILN_C128 + 1];
    if (!x) return NULL;
    const ir_function **function = &found[divides][x->dtype];
    if (!*function) *function = library_function(stems[part_count(x->dtype) - 1][divides], x->dtype);
    return node_function(*function, x->dtype, 2, (node *[]){x, y});
}

node *absorbing_multiply(node *x, node *y) { return absorbing(false, x, y); }

node *absorbing_divide(node *x, node *y) { return absorbing(true, x, y); }

/* A user's function may have any name, so the library is asked whether this one is its own. */
static bool is_from_library(const ir_function *function) {
    static const ir_function *known[64];
    const ir_function **place = &known[((uintptr_t)function >> 4) % (COUNT_OF(known) - 3)], *found = NULL;
    if (*place == function) return true;
    error_checkpoint before;
    set_error_checkpoint(&before);
    find_library_function(function->name, &found);
    return_to_error_checkpoint(&before);
    if (found == function) *place = function;
    return found == function;
}

function_stem stem_of(const ir_function *function) {
    function_stem stem = {""};
    const char *end = strrchr(function->name, '_');
    if (end && is_from_library(function))
        snprintf(stem.text, sizeof stem.text, "%.*s", (int)(end - function->name), function->name);
    return stem;
}

kiln_status refuse_function(const ir_function *function) {
    function_stem stem = stem_of(function);
    return refuse_to_differentiate(cause("the function '%s'", *stem.text ? stem.text : function->name));
}
