/* A user's functions of numbers, as nodes of the lazy graph. */
#include "array/arguments.h"
#include "array/reductions.h"
#include "graph/recording.h"
#include "kernel/binding.h"
#include "kernel/function_rules.h"
#include "kernel/module.h"
#include "routines/scan.h"

typedef struct {
    const front_signature *signature;
    const ir_function *code;
    kiln_dtype result;
} number_function;

static kiln_status find_number_function(kiln_module *module, const char *name, number_function *found) {
    module_function *function;
    TRY(find_module_function(module, name, &function));
    const front_signature *signature = &function->signature;
    *found = (number_function){signature, NULL, dtype_of_front_type(&signature->result)};
    if (!found->result)
        return refuse(KILN_ERROR_TYPE, cause("'%s' returns %s, not a number", name, signature->result.name),
                      "Name a function of numbers, or start a kernel with kiln_launch.");
    for (int i = 0; i < signature->parameter_count; i++)
        if (signature->parameters[i].rank || !dtype_of_front_type(&signature->parameters[i].type))
            return refuse(
                KILN_ERROR_TYPE,
                cause("the parameter '%s' of '%s' is not a number", signature->parameters[i].name, name),
                "Name a function of numbers, or start a kernel with kiln_launch.");
    return front_function(function->owner->parsed, name, &found->code);
}

static node *read_for_parameter(const number_function *function, int place, kiln_arg operand) {
    const front_parameter *parameter = &function->signature->parameters[place];
    kiln_dtype wanted = dtype_of_front_type(&parameter->type), given = dtype_of_operand(operand);
    if (given && part_count(given) > part_count(wanted))
        return refuse_node(KILN_ERROR_TYPE,
                           cause("the parameter '%s' of '%s' is %s, so it cannot take a complex value",
                                 parameter->name, function->signature->name, parameter->type.name),
                           "Pass its real part, or make the parameter complex.");
    return read_operand(operand, wanted);
}

static node *map(kiln_module *module, const char *name, size_t count, const kiln_arg *args) {
    number_function function;
    if (find_number_function(module, name, &function) || (count && require_pointer(args, "args")))
        return NULL;
    int wanted = function.signature->parameter_count;
    if (!count || count != (size_t)wanted)
        return refuse_node(
            KILN_ERROR_TYPE,
            cause("'%s' takes %d argument%s, and is given %zu", name, wanted, wanted == 1 ? "" : "s", count),
            "Pass an array or a number for each parameter, of which there must be one at least.");
    node *operands[FRONT_MAX_PARAMETERS];
    for (int i = 0; i < wanted; i++) operands[i] = read_for_parameter(&function, i, args[i]);
    return map_function(function.code, function.result, wanted, operands);
}

kiln_array *kiln_map_n(kiln_module *module, const char *name, size_t count, const kiln_arg *args) {
    PUBLIC_CALL_NAMED("kiln_map");
    return publish(map(module, name, count, args));
}

/* Finds a function that combines two values into one, and gives `x` as their type. */
static node *read_for_operator(kiln_module *module, const char *name, kiln_array *x,
                               number_function *function) {
    if (find_number_function(module, name, function)) return NULL;
    const front_signature *signature = function->signature;
    bool fits = signature->parameter_count == 2 && kiln_dtype_size(function->result) >= 4;
    for (int i = 0; fits && i < 2; i++)
        fits = dtype_of_front_type(&signature->parameters[i].type) == function->result;
    if (fits) return read_for_parameter(function, 0, kiln_array_arg(x));
    return refuse_node(KILN_ERROR_TYPE,
                       cause("'%s' does not take two numbers of the type that it returns, or that type has "
                             "fewer than 32 bits",
                             name),
                       "Write it like `float combine(float a, float b)`.");
}

static node *reduce(kiln_module *module, const char *name, kiln_array *x, kiln_arg identity,
                    const kiln_axes *axes) {
    number_function function;
    node *values = read_for_operator(module, name, x, &function);
    reduction how = {.op = IR_CALL};
    if (!values || resolve_axes(axes, rank_of(values), &how.axes)) return NULL;
    if (!is_number(identity))
        return refuse_node(KILN_ERROR_TYPE, cause("the identity is %s", describe_arg(identity)),
                           "Pass a number.");
    how.function = function.code;
    node *start = read_for_parameter(&function, 0, identity);
    if (start && values->size && is_differentiated(values))
        return reduce_in_pairs(function.code, values, (reduced_axes){how.axes, axes->keep != 0});
    return node_reduce(values, &how, start, axes->keep != 0);
}

kiln_array *(kiln_reduce)(kiln_module *module, const char *name, kiln_array *x, kiln_arg identity,
                          kiln_axes axes) {
    PUBLIC_CALL;
    return publish(reduce(module, name, x, identity, &axes));
}

kiln_array *kiln_scan(kiln_module *module, const char *name, kiln_array *x, int axis) {
    PUBLIC_CALL;
    number_function function;
    node *values = read_for_operator(module, name, x, &function);
    if (!values || resolve_axis(axis, rank_of(values), &axis)) return publish(NULL);
    return publish(
        (is_differentiated(values) ? scan_in_pairs : scan_with_function)(function.code, values, axis));
}
