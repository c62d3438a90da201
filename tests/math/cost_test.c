/* The shape of the optimised code of the common functions, on which their speed depends. */
#include "compile/compile.h"
#include "compile/library.h"
#include "ir/build.h"
#include "support/test.h"

#include <stdio.h>

typedef struct {
    int operations, rare_branches, other_branches;
} cost;

typedef struct {
    const ir_function *callee;
    int calls;
    ir_function *kernel;
} trial;

/* Stores the result of each call. With several calls, the last argument counts them, as `word` does. */
static kiln_status build_kernel(arena *memory, void *context) {
    trial *self = context;
    ir_builder b = ir_begin_function(memory, "trial", true);
    ir_buffer *out = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "out", 0);
    ir_value *arguments[4];
    int count = (int)self->callee->parameters.count;
    for (int i = 0; i < count; i++)
        arguments[i] = ir_add_parameter(b.function, self->callee->parameters.items[i]->type);
    for (int call = 0; call < self->calls; call++) {
        if (self->calls > 1) arguments[count - 1] = ir_integer(&b, IR_U32, call);
        ir_store_one(&b, out, ir_integer(&b, IR_I32, call), NULL, ir_call(&b, self->callee, arguments)[0]);
    }
    ir_return(&b, 0, NULL);
    self->kernel = b.function;
    return KILN_OK;
}

/* Bit casts are free, and the stores and the return belong to the trial. */
static cost cost_of(const ir_region *body) {
    cost total = {0};
    for (const ir_instruction *at = body->first; at; at = at->next) {
        bool rare = at->op == IR_IF && at->as.rare;
        total.rare_branches += rare;
        total.other_branches += !rare && (at->op == IR_IF || at->op == IR_LOOP || at->op == IR_CALL);
        total.operations += at->op != IR_BIT_CAST && at->op != IR_STORE && at->op != IR_RETURN;
    }
    return total;
}

static kiln_status measure(const char *name, int calls, cost *found) {
    arena memory = {0};
    trial self = {.calls = calls};
    target_description target;
    prepared_kernel prepared;
    TRY(describe_target("sm_90", &target));
    TRY(find_library_function(name, &self.callee));
    kiln_status status = with_arena(&memory, build_kernel, &self);
    if (status == KILN_OK) status = prepare_kernel(&memory, self.kernel, &target, &prepared);
    if (status == KILN_OK) *found = cost_of(prepared.function->body);
    free_arena(&memory);
    return status;
}

static void expect_cost(const char *name, int calls, int operations, int rare_branches) {
    cost found;
    EXPECT_OK(measure(name, calls, &found));
    EXPECT_THAT(found.operations <= operations && found.rare_branches <= rare_branches &&
                    !found.other_branches,
                "%s has %d operations, %d rare branches and %d others", name, found.operations,
                found.rare_branches, found.other_branches);
}

TEST(elementary_functions_are_short_and_branch_only_to_a_rare_path) {
    static const struct {
        const char *name;
        int operations_f32, operations_f64, rare_branches;
    } rows[] = {{"sin", 26, 35, 1},      {"cos", 27, 36, 1}, {"tan", 26, 34, 1},   {"exp", 24, 30, 0},
                {"expm1", 25, 31, 0},    {"log", 24, 38, 1}, {"log1p", 33, 47, 1}, {"pow", 112, 124, 1},
                {"tanh", 34, 56, 0},     {"erf", 35, 59, 0}, {"atan2", 32, 45, 0}, {"hypot", 26, 26, 0},
                {"remainder", 28, 28, 1}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        for (int bits = 32; bits <= 64; bits += 32) {
            char name[32];
            snprintf(name, sizeof name, "%s_f%d", rows[i].name, bits);
            expect_cost(name, 1, bits == 32 ? rows[i].operations_f32 : rows[i].operations_f64,
                        rows[i].rare_branches);
        }
}

/* Philox alone is about 110 operations. */
TEST(the_random_numbers_of_one_block_share_its_work_and_never_branch) {
    expect_cost("random_uniform_f32", 4, 135, 0);
    expect_cost("random_uniform_f64", 2, 135, 0);
    expect_cost("random_normal_f32", 4, 210, 0);
    expect_cost("random_normal_f64", 2, 195, 0);
    expect_cost("random_exponential_f32", 4, 205, 0);
}
