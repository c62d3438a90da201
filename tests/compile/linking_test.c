/* What the passes make of the device library. */
#include "compile/compile.h"
#include "compile/library.h"
#include "ir/edit.h"
#include "support/test.h"

static const target_description interpreter = {.language = TARGET_INTERPRETER, .subgroup_width = 32};

typedef struct {
    ir_op op;
    ir_type type;
    int word_count;
    prepared_kernel prepared;
} trial;

static kiln_status prepare_math(arena *memory, void *context) {
    trial *t = context;
    ir_builder b = ir_begin_function(memory, "math", true);
    ir_buffer *out = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "out", 0);
    ir_value *x = ir_add_parameter(b.function, t->type), *y = ir_add_parameter(b.function, t->type);
    ir_store_one(&b, out, ir_integer(&b, IR_I32, 0), NULL, ir_apply(&b, t->op, (ir_value *[]){x, y}));
    ir_return(&b, 0, NULL);
    return prepare_kernel(memory, b.function, &interpreter, &t->prepared);
}

static kiln_status prepare_draws(arena *memory, void *context) {
    trial *t = context;
    const ir_function *uniform;
    TRY(find_library_function("random_uniform_f32", &uniform));
    ir_builder b = ir_begin_function(memory, "draws", true);
    ir_buffer *out = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "out", 0);
    ir_value *arguments[4];
    for (int i = 0; i < 3; i++) arguments[i] = ir_add_parameter(b.function, IR_U64);
    for (int word = 0; word < t->word_count; word++) {
        arguments[3] = ir_integer(&b, IR_U32, word);
        ir_store_one(&b, out, arguments[3], NULL, ir_call(&b, uniform, arguments)[0]);
    }
    ir_return(&b, 0, NULL);
    return prepare_kernel(memory, b.function, &interpreter, &t->prepared);
}

static bool is_straight(const ir_function *function) {
    for (const ir_instruction *at = function->body->first; at; at = at->next)
        if (ir_is_math(at->op) || at->op == IR_LOOP || (at->op == IR_IF && !at->as.rare)) return false;
    return true;
}

/* The gamma functions choose between methods that are out of line. */
TEST(every_math_op_links_and_its_common_path_has_no_branch) {
    for (ir_op op = 0; op < IR_OP_COUNT; op++)
        for (ir_type type = IR_F32; ir_is_math(op) && type <= IR_F64; type++) {
            arena memory = {0};
            trial t = {.op = op, .type = type};
            EXPECT_OK(with_arena(&memory, prepare_math, &t));
            EXPECT_THAT(op == IR_LGAMMA || op == IR_TGAMMA || is_straight(t.prepared.function), "%s of %s",
                        ir_ops[op].name, ir_type_name(type));
            free_arena(&memory);
        }
}

TEST(four_words_of_a_philox_block_cost_one_block) {
    arena memory = {0};
    trial t = {.word_count = 4};
    EXPECT_OK(with_arena(&memory, prepare_draws, &t));
    int products = 0;
    IR_FOR_EACH_NESTED(at, t.prepared.function->body)
    products += at->op == IR_MULTIPLY && ir_is_integer(at->results[0]->type);
    EXPECT_THAT(products == 20, "ten rounds of two products, not %d", products);
    EXPECT(is_straight(t.prepared.function));
    free_arena(&memory);
}
