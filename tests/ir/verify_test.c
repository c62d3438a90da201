#include "support.h"

static ir_builder b;
static ir_buffer *data;
static ir_value *whole, *real, *truth;

static void begin_kernel(void) {
    b = ir_begin_function(test_memory, "broken", true);
    data = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "data", 0);
    whole = ir_add_parameter(b.function, IR_I32);
    real = ir_add_parameter(b.function, IR_F32);
    truth = ir_add_parameter(b.function, IR_BOOL);
}

static kiln_status end_and_verify(void) {
    ir_return(&b, 0, NULL);
    return ir_verify(b.function);
}

#define EXPECT_REJECTED(words, ...)                                 \
    do {                                                            \
        begin_kernel();                                             \
        __VA_ARGS__;                                                \
        EXPECT_ERROR(end_and_verify(), KILN_ERROR_INTERNAL, words); \
    } while (0)

IR_TEST(the_error_names_the_function_and_the_instruction) {
    EXPECT_REJECTED("broken is invalid at `%3:i32 = add %0, %1`", ir_binary(&b, IR_ADD, whole, real));
}

IR_TEST(operands_of_the_wrong_type_are_rejected) {
    EXPECT_REJECTED("i64 where i32", ir_binary(&b, IR_ADD, whole, ir_integer(&b, IR_I64, 0)));
    EXPECT_REJECTED("does not take i32", ir_unary(&b, IR_SIN, whole));
    EXPECT_REJECTED("does not take f16", ir_unary(&b, IR_NEGATE, ir_real(&b, IR_F16, 1)));
    EXPECT_REJECTED("i32 where bool", ir_select(&b, whole, real, real));
    EXPECT_REJECTED("i32 where bool", ir_end(&b, ir_begin_if(&b, whole, false)));
    EXPECT_REJECTED("one size", ir_bit_cast(&b, IR_F64, whole));
    EXPECT_REJECTED("i32 where u32", ir_shuffle(&b, IR_SHUFFLE_XOR, real, whole));
    EXPECT_REJECTED("i32 where i64", ir_require(&b, truth, &(ir_check){.cause = "{}"}, 1, &whole));
    EXPECT_REJECTED("an axis", ir_thread_query(&b, IR_LOCAL_ID, 3));
}

IR_TEST(a_value_is_not_visible_outside_its_region_or_before_its_definition) {
    EXPECT_REJECTED("not visible", {
        ir_instruction *branch = ir_begin_if(&b, truth, false);
        ir_value *inner = ir_unary(&b, IR_FLOOR, real);
        ir_end(&b, branch);
        ir_unary(&b, IR_NEGATE, inner);
    });
    EXPECT_REJECTED("not visible", {
        ir_value *later = ir_unary(&b, IR_FLOOR, real);
        b.before = later->definition;
        ir_unary(&b, IR_NEGATE, later);
        b.before = NULL;
    });
}

IR_TEST(regions_end_once_and_rightly) {
    EXPECT_REJECTED("follow the region's end", ir_return(&b, 0, NULL));
    EXPECT_REJECTED("does not end", ir_end(&b, ir_begin_loop(&b, 0, NULL)));
    EXPECT_REJECTED("only a region of an `if` yields", {
        ir_instruction *loop = ir_begin_loop(&b, 0, NULL);
        ir_yield(&b, 0, NULL);
        ir_end(&b, loop);
    });
    EXPECT_REJECTED("number of values", {
        ir_instruction *branch = ir_begin_if(&b, truth, false);
        ir_yield(&b, 1, &real);
        ir_end(&b, branch);
    });
    EXPECT_REJECTED("f32 where i32", {
        ir_instruction *loop = ir_begin_loop(&b, 1, &whole);
        ir_continue(&b, loop, &real);
        ir_end(&b, loop);
    });
    EXPECT_REJECTED("not an enclosing loop", {
        ir_instruction *branch = ir_begin_if(&b, truth, false);
        ir_break(&b, branch, 0, NULL);
        ir_end(&b, branch);
    });
}

IR_TEST(accesses_follow_their_rules) {
    EXPECT_REJECTED("an index is", ir_load_one(&b, data, IR_F32, real, NULL));
    EXPECT_REJECTED("i32 where bool", ir_load_one(&b, data, IR_F32, whole, whole));
    EXPECT_REJECTED("power of two",
                    ir_load(&b, (ir_access){.buffer = data, .type = IR_F32, .count = 3}, whole, NULL));
    EXPECT_REJECTED("16 bytes",
                    ir_load(&b, (ir_access){.buffer = data, .type = IR_F64, .count = 4}, whole, NULL));
    EXPECT_REJECTED("read-only", data->read_only = true, ir_store_one(&b, data, whole, NULL, real));
    EXPECT_REJECTED("not one of this function's",
                    ir_store_one(&b, NEW(test_memory, ir_buffer), whole, NULL, real));
    EXPECT_REJECTED("atomic does not take",
                    ir_atomic(&b, (ir_access){.buffer = data, .type = IR_F32, .atomic = IR_ATOMIC_XOR}, whole,
                              NULL, real, NULL));
}

IR_TEST(slots_and_buffers_follow_their_rules) {
    EXPECT_REJECTED("used twice", real->slot = data->slot);
    EXPECT_REJECTED("too many slots",
                    for (int i = 0; i < IR_MAX_SLOTS; i++) ir_add_parameter(b.function, IR_I32));
    EXPECT_REJECTED("no data", ir_add_buffer(b.function, IR_SPACE_CONSTANT, "table", 4));
    EXPECT_REJECTED("only one shared",
                    for (int i = 0; i < 2; i++) ir_add_buffer(b.function, IR_SPACE_SHARED, "s", 0));
    EXPECT_REJECTED("only a kernel has global", b.function->is_kernel = false);
}

IR_TEST(calls_and_callees_are_verified) {
    ir_builder callee = ir_begin_function(test_memory, "callee", false);
    ir_add_parameter(callee.function, IR_F32);
    EXPECT_REJECTED("i32 where f32", ir_call(&b, callee.function, &whole));
    EXPECT_REJECTED("callee is invalid: a region does not end", ir_call(&b, callee.function, &real));
}
