/* The samplers and integer powers, whose loops run for a different time in each thread, give the natively
 * compiled bits on every device. */
#include "compile/library.h"
#include "device/device.h"
#include "ir/build.h"
#include "native.h"
#include "support/test.h"

enum { GROUP_SIZE = 64, THREAD_COUNT = 32 * GROUP_SIZE, ROW_LENGTH = 4 };

/* A thread's arguments, which its results replace, each in the low bytes of a word. */
static uint64_t rows[THREAD_COUNT][ROW_LENGTH];

typedef struct {
    const ir_function *callee;
    kernel *code;
} row_call;

static ir_value *index_in_row(ir_builder *b, ir_value *thread, int word, ir_type type) {
    int per_word = 8 / ir_type_size(type);
    ir_value *start =
        ir_binary(b, IR_MULTIPLY, thread, ir_integer(b, IR_U32, (int64_t)ROW_LENGTH * per_word));
    return ir_binary(b, IR_ADD, start, ir_integer(b, IR_U32, (int64_t)word * per_word));
}

static kiln_status compile_call(arena *memory, void *context) {
    row_call *call = context;
    ir_builder b = ir_begin_function(memory, "call_on_rows", true);
    ir_buffer *table = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "rows", 0);
    ir_value *first =
        ir_binary(&b, IR_MULTIPLY, ir_thread_query(&b, IR_GROUP_ID, 0), ir_integer(&b, IR_U32, GROUP_SIZE));
    ir_value *thread = ir_binary(&b, IR_ADD, first, ir_thread_query(&b, IR_LOCAL_ID, 0)),
             *arguments[ROW_LENGTH];
    for (int i = 0; i < (int)call->callee->parameters.count; i++) {
        ir_type type = call->callee->parameters.items[i]->type;
        arguments[i] = ir_load_one(&b, table, type, index_in_row(&b, thread, i, type), NULL);
    }
    ir_value **results = ir_call(&b, call->callee, arguments);
    for (int i = 0; i < (int)call->callee->result_types.count; i++)
        ir_store_one(&b, table, index_in_row(&b, thread, i, results[i]->type), NULL, results[i]);
    ir_return(&b, 0, NULL);
    device *owner;
    TRY(current_device(&owner));
    return find_kernel(owner, b.function, &call->code);
}

static kiln_status run_on_rows(kernel *code) {
    device *owner;
    buffer *table;
    TRY(current_device(&owner));
    stream *on = current_stream(owner);
    TRY(allocate_buffer(on, sizeof rows, &table));
    uint64_t slots[1 + IR_RESERVED_SLOTS] = {buffer_address(table)};
    launch_extents extents = {{THREAD_COUNT / GROUP_SIZE, 1, 1}, {GROUP_SIZE, 1, 1}, 0};
    kiln_status status = upload(on, table, 0, rows, sizeof rows);
    if (status == KILN_OK) status = launch_kernel(on, code, &extents, slots, &(buffer_use){table, true}, 1);
    if (status == KILN_OK) status = download(on, rows, table, 0, sizeof rows);
    free_buffer(table);
    return status;
}

static kiln_status call_on_rows(const char *name) {
    arena memory = {0};
    row_call call;
    TRY(find_library_function(name, &call.callee));
    kiln_status status = with_arena(&memory, compile_call, &call);
    free_arena(&memory);
    return status == KILN_OK ? run_on_rows(call.code) : status;
}

/* `last` is the function's last argument, an expression in the thread's number `i`. Other arguments are
 * 64-bit integers, which the leading expressions give. */
#define EXPECT_NATIVE_BITS(function, result_type, last_type, last, ...)                 \
    do {                                                                                \
        static result_type expected[THREAD_COUNT];                                      \
        for (uint64_t i = 0; i < THREAD_COUNT; i++) {                                   \
            const uint64_t leading[] = {__VA_ARGS__};                                   \
            const last_type final = (last_type)(last);                                  \
            memcpy(rows[i], leading, sizeof leading);                                   \
            memcpy(rows[i] + sizeof leading / sizeof *leading, &final, sizeof final);   \
            expected[i] = function(__VA_ARGS__, final);                                 \
        }                                                                               \
        EXPECT_OK(call_on_rows(#function));                                             \
        for (int i = 0; i < THREAD_COUNT; i++)                                          \
            EXPECT_THAT(!memcmp(rows[i], (const char *)&expected[i], sizeof *expected), \
                        "%s differs in thread %d", #function, i);                       \
    } while (0)

#define SEED 0x299f31d0a4093822

TEST_ON_EVERY_DEVICE(exponential_numbers_have_the_same_bits) {
    EXPECT_NATIVE_BITS(random_exponential_f32, float, uint32_t, i % 4, SEED, 7, i / 4);
    EXPECT_NATIVE_BITS(random_exponential_f64, double, uint32_t, i % 2, SEED, 7, i / 2);
}

TEST_ON_EVERY_DEVICE(bounded_integers_are_the_same) {
    EXPECT_NATIVE_BITS(random_below_u64, uint64_t, uint64_t, i * 0x9E3779B97F4A7C15u >> i % 3 * 20, SEED, 7,
                       i);
}

TEST_ON_EVERY_DEVICE(gamma_numbers_have_the_same_bits) {
    EXPECT_NATIVE_BITS(random_gamma_f32, float, float, (double)(i * i) / 65536, SEED, 7, i);
    EXPECT_NATIVE_BITS(random_gamma_f64, double, double, (double)(i * i) / 65536, SEED, 7, i);
}

TEST_ON_EVERY_DEVICE(poisson_numbers_are_the_same) {
    EXPECT_NATIVE_BITS(random_poisson_i64, int64_t, double, (double)(i * i * i) / 1e6, SEED, 7, i);
}

TEST_ON_EVERY_DEVICE(integer_powers_are_the_same) {
    EXPECT_NATIVE_BITS(pow_u64, uint64_t, uint64_t, i * i, i);
    EXPECT_NATIVE_BITS(pow_i64, int64_t, int64_t, (int64_t)i - 100, i % 7 - 3);
}
