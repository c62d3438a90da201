/* Derivatives of launches from C, and the code that they become. tests/python has the checks of their values.
 */
#include "ir/edit.h"
#include "kernel/variant_call.h"
#include "support/arrays.h"
#include "support/ptxas.h"

#include <math.h>

static kiln_module *kernels(void) {
    kiln_module *module;
    return kiln_module_from_file(SOURCE_FOLDER "/tests/python/derived_kernels.c", NULL, &module) ? NULL
                                                                                                 : module;
}

static kiln_array *vector(double a, double b, double c) {
    return kiln_from_host((double[]){a, b, c}, KILN_SHAPE(3), KILN_F64);
}

TEST_ON_EVERY_DEVICE(an_overwritten_square_has_twice_its_old_value_for_a_slope) {
    KILN_SCOPE;
    kiln_array *a = vector(1, -3, 0.5), *first = vector(1, 1, 1), *second = vector(1, 10, 100);
    EXPECT_OK(kiln_launch_reverse(kernels(), "square", KILN_GRID(3), KILN_SHADOWS(first, second), a));
    EXPECT_VALUES(a, 1, -3, 0.5);
    EXPECT_VALUES(first, 2, -6, 1);
    EXPECT_VALUES(second, 2, -60, 100);
    kiln_array *tangent = vector(1, 1, 1), *before = kiln_add(tangent, 1);
    EXPECT_OK(kiln_launch_forward(kernels(), "square", KILN_GRID(3), KILN_SHADOWS(tangent), a));
    EXPECT_VALUES(a, 1, 9, 0.25);
    EXPECT_VALUES(tangent, 2, -6, 1);
    EXPECT_VALUES(before, 2, 2, 2);
}

TEST_ON_EVERY_DEVICE(a_loop_of_adjoints_stops_compiling_and_works_in_place) {
    KILN_SCOPE;
    kiln_array *a = vector(1, 2, 3), *shadow = vector(1, 1, 1);
    EXPECT_OK(kiln_launch_reverse(kernels(), "square", KILN_GRID(3), KILN_SHADOWS(shadow), a));
    kiln_stats before = start_counting();
    for (int i = 0; i < 2; i++)
        EXPECT_OK(kiln_launch_reverse(kernels(), "square", KILN_GRID(3), KILN_SHADOWS(shadow), a));
    EXPECT(GROWTH(before, compilations) == 0 && GROWTH(before, launches) == 2 && GROWTH(before, copies) == 0);
    EXPECT_VALUES(shadow, 8, 64, 216);
}

/* ---- The code ---- */

typedef struct {
    const char *name;
    kiln_grid grid;
    const char *shapes; /* Of the arguments: "2" is an array of two dimensions, and "n" an integer. */
} sample;

static kiln_status describe_derivative(sample of, ir_mode mode, variant_call *derived) {
    kiln_arg args[4];
    size_t count = strlen(of.shapes);
    for (size_t i = 0; i < count; i++)
        args[i] = of.shapes[i] == 'n'
                      ? KILN_ARG(5)
                      : KILN_ARG(kiln_zeros((kiln_shape){of.shapes[i] - '0', {3, 3}}, KILN_F64));
    PUBLIC_CALL;
    bound_launch launch;
    variant_call plain;
    TRY(bind_launch(kernels(), of.name, &of.grid, count, args, &launch));
    TRY(describe_call(&launch, &plain));
    derivation how = {mode == IR_FORWARD ? IR_FORWARD : IR_REVERSE, .width = 1};
    memset(how.roles, IR_ROLE_SHADOWED | IR_ROLE_INPUT | IR_ROLE_OUTPUT, (size_t)plain.variant->array_count);
    TRY(derive_call(&plain, &how, derived));
    derived->form.mode = mode;
    return KILN_OK;
}

/* NULL on failure. */
static const variant_code *derive(sample of, ir_mode mode) {
    KILN_SCOPE;
    variant_call derived;
    variant_code *code;
    if (kiln_set_device("sim") || describe_derivative(of, mode, &derived)) return NULL;
    /* A form that no launch has, since loading one frees its IR. */
    derived.form.shared_bytes = 1000;
    return find_variant_code(derived.variant, &derived.form, &code) ? NULL : code;
}

static int count_ops(sample of, ir_op op) {
    const variant_code *code = derive(of, IR_REVERSE);
    if (!code) return -1;
    int count = 0;
    IR_FOR_EACH_NESTED(at, code->function->body) count += at->op == op;
    return count;
}

static bool has_tape(sample of) {
    const variant_code *code = derive(of, IR_REVERSE);
    return !code || code->uses[TAPE_ARRAY];
}

TEST(an_adjoint_has_atomics_only_where_threads_share_an_element) {
    EXPECT(count_ops((sample){"square", KILN_GRID(3), "1"}, IR_ATOMIC) == 0);
    EXPECT(count_ops((sample){"recurrence", KILN_GRID(3), "2"}, IR_ATOMIC) == 0);
    EXPECT(count_ops((sample){"stencil", KILN_GRID(3, 3), "22n"}, IR_ATOMIC) == 0);
    /* The weights and the bias, each after a sum over the subgroup. */
    EXPECT(count_ops((sample){"dense", KILN_GRID(3), "2212"}, IR_ATOMIC) == 2);
    EXPECT(count_ops((sample){"dense", KILN_GRID(3), "2212"}, IR_SHUFFLE) >= 10);
    /* On a second axis, every thread of a row has the same elements. */
    EXPECT(count_ops((sample){"square", KILN_GRID(3, 3), "1"}, IR_ATOMIC) > 0);
}

TEST(an_adjoint_has_a_tape_only_for_what_it_cannot_compute_again) {
    EXPECT(!has_tape((sample){"dense", KILN_GRID(3), "2212"}));
    EXPECT(!has_tape((sample){"grid_stride", KILN_GRID(3), "1"}));
    EXPECT(has_tape((sample){"newton", KILN_GRID(3), "1"}));
}

static void expect_derivative_to_assemble(sample of, ir_mode mode) {
    const variant_code *code = derive(of, mode);
    EXPECT(code);
    arena memory = {0};
    prepared_kernel prepared;
    text ptx = {0}, messages = {0};
    bool assembles = prepare_kernel(&memory, code->function, test_tier(), &prepared) == KILN_OK &&
                     emit_kernel(&prepared, test_tier(), &ptx) == KILN_OK &&
                     assemble_ptx(text_string(&ptx), test_tier(), &messages);
    if (!assembles) report_failure(__FILE__, __LINE__, "%s: %s", of.name, text_string(&messages));
    free_text(&ptx);
    free_text(&messages);
    free_arena(&memory);
}

TEST_ON_EVERY_TIER(derivatives_assemble) {
    const sample samples[] = {{"relax_together", KILN_GRID(3), "1"},
                              {"shuffles", KILN_GRID(3), "1"},
                              {"scatter", KILN_GRID(3), "11"}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) expect_derivative_to_assemble(samples[i], IR_REVERSE);
    expect_derivative_to_assemble(samples[2], IR_FORWARD);
    expect_derivative_to_assemble((sample){"newton", KILN_GRID(3), "1"}, IR_MEASURE_TAPE);
    expect_derivative_to_assemble((sample){"stencil", KILN_GRID(3, 3), "220"}, IR_GATHER);
}
