#include "ir/optimise.h"
#include "support.h"

static ir_builder kernel, *const b = &kernel;
static ir_buffer *input, *output;
static ir_value *x, *y;
static ir_function *result;
static const ir_function *library_sine;

static ir_value *number(int value) { return ir_integer(b, IR_U32, value); }
static ir_value *times(ir_value *left, ir_value *right) { return ir_binary(b, IR_MULTIPLY, left, right); }
static void put(int place, ir_value *value) { ir_store_one(b, output, number(place), NULL, value); }

static void begin_kernel(void) {
    kernel = ir_begin_function(test_memory, "kernel", true);
    input = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "input", 0);
    input->read_only = true;
    output = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "output", 0);
    x = ir_add_parameter(b->function, IR_U32);
    y = ir_add_parameter(b->function, IR_U32);
}

static void begin_callee(bool out_of_line) {
    kernel = ir_begin_function(test_memory, "callee", false);
    b->function->out_of_line = out_of_line;
    x = ir_add_parameter(b->function, IR_U32);
    y = ir_add_parameter(b->function, IR_U32);
}

static const ir_function *end_callee(ir_value *value) {
    ir_return(b, 1, &value);
    return b->function;
}

static ir_value *call(const ir_function *callee, ir_value *first, ir_value *second) {
    return ir_call(b, callee, (ir_value *[]){first, second})[0];
}

static void return_if(ir_value *condition, ir_value *value) {
    ir_instruction *branch = ir_begin_if(b, condition, false);
    ir_return(b, value != NULL, &value);
    ir_end(b, branch);
}

static kiln_status find_sine(const char *name, const ir_function **found) {
    *found = library_sine;
    return strcmp(name, "sin_f32") ? KILN_ERROR_NAME : KILN_OK;
}

static kiln_status optimise(void) {
    ir_return(b, 0, NULL);
    TRY(ir_verify(b->function));
    TRY(ir_optimise(test_memory, b->function, &(ir_environment){64, find_sine, false}, &result));
    return ir_verify(result);
}

#define EXPECT_OPS(op, count) EXPECT_THAT(count_ops(result, op) == (count), "%s in\n%s", #op, printed(result))

IR_TEST(a_math_op_becomes_the_library_function_without_its_branches) {
    kernel = ir_begin_function(test_memory, "sin_f32", false);
    ir_value *angle = ir_add_parameter(b->function, IR_F32), *power = angle;
    return_if(ir_binary(b, IR_NOT_EQUAL, angle, angle), angle);
    for (int i = 0; i < 100; i++) power = times(power, angle);
    library_sine = end_callee(power);
    begin_kernel();
    put(0, ir_unary(b, IR_SIN, ir_bit_cast(b, IR_F32, x)));
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_MULTIPLY, 100);
    EXPECT_OPS(IR_SELECT, 1);
    EXPECT(!find_op(result, IR_SIN) && !find_op(result, IR_IF) && !find_op(result, IR_LOOP));
}

IR_TEST(calls_that_differ_in_a_constant_share_their_common_work) {
    begin_callee(false);
    ir_range rounds = ir_begin_range(b, number(0), number(10), number(1), 1, &x);
    rounds.loop->as.unroll = true;
    ir_value *mixed = ir_binary(b, IR_MULTIPLY_HIGH, rounds.carried[0], number(-77));
    ir_value *block = ir_end_range(b, &rounds, &mixed)[0];
    return_if(ir_binary(b, IR_EQUAL, y, number(0)), block);
    const ir_function *word = end_callee(ir_binary(b, IR_XOR, block, y));
    begin_kernel();
    for (int i = 0; i < 4; i++) put(i, call(word, x, number(i)));
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_MULTIPLY_HIGH, 10);
    EXPECT_OPS(IR_XOR, 3);
    EXPECT(!find_op(result, IR_CALL) && !find_op(result, IR_IF) && !find_op(result, IR_LOOP));
}

IR_TEST(an_out_of_line_function_is_copied_once_and_its_equal_calls_merge) {
    begin_callee(true);
    const ir_function *product = end_callee(times(x, y));
    begin_kernel();
    for (int i = 0; i < 4; i++) put(i, call(product, x, number(i / 2)));
    call(product, y, y);
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_CALL, 2);
    const ir_function *copy = find_op(result, IR_CALL)->as.callee;
    EXPECT(copy != product);
    IR_FOR_EACH_NESTED(at, result->body) EXPECT(at->op != IR_CALL || at->as.callee == copy);
}

IR_TEST(a_table_comes_along_once_and_a_constant_index_reads_it_at_once) {
    begin_callee(false);
    ir_buffer *table = ir_add_buffer(b->function, IR_SPACE_CONSTANT, "primes", 8);
    table->data = (uint32_t[]){2, 3};
    const ir_function *prime = end_callee(ir_load_one(b, table, IR_U32, x, NULL));
    begin_kernel();
    put(0, call(prime, number(1), x));
    for (int i = 1; i < 4; i++) put(i, call(prime, i % 2 ? x : y, x));
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_LOAD, 2);
    EXPECT(result->buffers.count == 3);
    EXPECT(ir_is_same(find_op(result, IR_STORE)->operands[IR_FIRST_DATA_OPERAND], number(3)));
}

IR_TEST(equal_values_merge_but_loads_of_writable_memory_do_not) {
    begin_kernel();
    for (int i = 0; i < 2; i++) {
        ir_value *product = i ? times(x, y) : times(y, x);
        put(0, ir_load_one(b, input, IR_U32, product, NULL));
        put(1, ir_load_one(b, output, IR_U32, product, NULL));
    }
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_MULTIPLY, 1);
    EXPECT_OPS(IR_LOAD, 3);
}

IR_TEST(the_subgroup_width_and_a_fixed_group_size_are_constants) {
    begin_kernel();
    memcpy(b->function->group_size, (int[]){256, 1, 1}, sizeof b->function->group_size);
    ir_value *size = ir_thread_query(b, IR_GROUP_SIZE, 0);
    put(0, ir_binary(b, IR_DIVIDE, size, ir_thread_query(b, IR_SUBGROUP_WIDTH, 0)));
    EXPECT_OK(optimise());
    EXPECT(ir_is_same(result->body->first->operands[IR_FIRST_DATA_OPERAND], number(4)));
}

/* Fills a private array in one loop that asks to be unrolled, and reads its third element. */
static void build_filling_loop(ir_value *turns) {
    ir_buffer *array = ir_add_buffer(b->function, IR_SPACE_PRIVATE, "array", 16);
    ir_range range = ir_begin_range(b, number(0), turns, number(1), 0, NULL);
    range.loop->as.unroll = true;
    ir_store_one(b, array, range.counter, NULL, times(x, range.counter));
    ir_end_range(b, &range, NULL);
    put(0, ir_load_one(b, array, IR_U32, number(2), NULL));
}

IR_TEST(unrolling_lets_a_private_array_become_values) {
    begin_kernel();
    build_filling_loop(number(4));
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_STORE, 1);
    EXPECT_OPS(IR_MULTIPLY, 1);
    EXPECT(result->buffers.count == 2 && !find_op(result, IR_LOOP) && !find_op(result, IR_LOAD));
}

IR_TEST(a_loop_of_unknown_or_huge_length_stays_whole) {
    for (int is_huge = 0; is_huge < 2; is_huge++) {
        begin_kernel();
        build_filling_loop(is_huge ? number(1 << 30) : y);
        EXPECT_OK(optimise());
        EXPECT_OPS(IR_LOOP, 1);
        EXPECT_OPS(IR_STORE, 2);
    }
}

IR_TEST(a_loop_loses_its_invariants_and_what_it_carries_in_vain) {
    begin_kernel();
    ir_range range = ir_begin_range(b, number(0), y, number(1), 2, (ir_value *[]){x, x});
    ir_store_one(b, output, range.counter, NULL, times(range.carried[0], y));
    ir_end_range(b, &range, (ir_value *[]){range.carried[0], ir_binary(b, IR_XOR, range.carried[1], y)});
    EXPECT_OK(optimise());
    EXPECT(find_op(result, IR_MULTIPLY)->parent == result->body);
    EXPECT(find_op(result, IR_LOOP)->operand_count == 1 && find_op(result, IR_LOOP)->result_count == 0);
    EXPECT_OPS(IR_XOR, 0);
}

static void build_guarded_load(bool rare) {
    begin_kernel();
    ir_instruction *branch = ir_begin_if(b, ir_binary(b, IR_LESS, x, y), rare);
    ir_yield(b, 1, (ir_value *[]){ir_load_one(b, input, IR_U32, x, NULL)});
    ir_begin_else(b, branch);
    ir_yield(b, 1, &y);
    put(0, ir_end(b, branch)[0]);
}

IR_TEST(a_small_branch_becomes_a_select_and_its_load_keeps_the_guard) {
    build_guarded_load(false);
    EXPECT_OK(optimise());
    EXPECT_OPS(IR_IF, 0);
    EXPECT(ir_made_by(find_op(result, IR_LOAD)->operands[IR_PREDICATE_OPERAND], IR_LESS));
}

IR_TEST(a_rare_branch_stays) {
    build_guarded_load(true);
    EXPECT_OK(optimise());
    EXPECT(find_op(result, IR_IF)->as.rare);
}

IR_TEST(a_thread_still_returns_before_a_barrier_that_it_skips) {
    begin_kernel();
    return_if(ir_binary(b, IR_LESS, x, y), NULL);
    ir_barrier(b);
    EXPECT_OK(optimise());
    EXPECT(find_op(result, IR_IF)->regions[0]->last->op == IR_RETURN);
    EXPECT_OPS(IR_BARRIER, 1);
}

IR_TEST(recursion_is_refused) {
    for (int out_of_line = 0; out_of_line < 2; out_of_line++) {
        begin_callee(out_of_line);
        ARENA_PUSH(test_memory, &b->function->result_types, IR_U32);
        const ir_function *endless = end_callee(call(b->function, y, x));
        begin_kernel();
        put(0, call(endless, x, y));
        EXPECT_ERROR(optimise(), KILN_ERROR_UNSUPPORTED, "recursion");
    }
}
