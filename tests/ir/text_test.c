/* The printer and the fingerprint, which both see all that makes two kernels differ. */
#include "support.h"

typedef enum {
    PLAIN,
    RENAMED,
    OTHER_CHECK,
    OTHER_TABLE,
    OTHER_GROUP,
    OTHER_CALLEE,
    OTHER_OFFSET,
    VARIANTS
} variant;

static ir_function *build_lookup(variant kind) {
    static const float tables[2][2] = {{1, 2}, {1, 3}};
    ir_builder b = ir_begin_function(test_memory, "look_up", false);
    ir_buffer *table = ir_add_buffer(b.function, IR_SPACE_CONSTANT, "table", sizeof tables[0]);
    table->data = tables[kind == OTHER_TABLE];
    ir_value *found = ir_load_one(&b, table, IR_F32, ir_add_parameter(b.function, IR_I32), NULL);
    ir_return(
        &b, 1,
        (ir_value *[]){ir_binary(&b, IR_ADD, found, ir_real(&b, IR_F32, kind == OTHER_CALLEE ? -0.5 : 0.5))});
    return b.function;
}

static ir_function *build_kernel(variant kind) {
    static const ir_check checks[] = {{KILN_ERROR_INDEX, "too long", ""}, {KILN_ERROR_INDEX, "too lone", ""}};
    ir_builder b = ir_begin_function(test_memory, kind == RENAMED ? "other" : "fill", true);
    if (kind == RENAMED) ir_truth(&b, true);
    if (kind == OTHER_GROUP) memcpy(b.function->group_size, (int[]){64, 1, 1}, sizeof b.function->group_size);
    ir_access out = {.buffer = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "out", 0),
                     .type = IR_F32,
                     .count = 1,
                     .offset = -1 - (kind == OTHER_OFFSET)};
    ir_value *count = ir_add_parameter(b.function, IR_I32), *one = ir_integer(&b, IR_I32, 1);
    ir_value *fits = ir_binary(&b, IR_LESS, count, one);
    ir_require(&b, fits, &checks[kind == OTHER_CHECK], 0, NULL);
    ir_range range = ir_begin_range(&b, one, count, one, 0, NULL);
    ir_store(&b, out, range.counter, fits, ir_call(&b, build_lookup(kind), &range.counter));
    ir_end_range(&b, &range, NULL);
    ir_return(&b, 0, NULL);
    return b.function;
}

IR_TEST(a_kernel_prints_with_its_callees) {
    const char *actual = printed(build_kernel(PLAIN));
    EXPECT_THAT(!strcmp(actual, "kernel fill(%0:i32) {\n"
                                "  @0 = global \"out\" in slot 0\n"
                                "  %2:bool = less %0, 1:i32\n"
                                "  check \"too long\" %2\n"
                                "  loop ^0 (%3:i32) from 1:i32 {\n"
                                "    %4:bool = less_equal %0, %3\n"
                                "    if %4 {\n"
                                "      break ^0\n"
                                "    }\n"
                                "    %5:f32 = call look_up %3\n"
                                "    store f32 @0[%3 - 1] %5 when %2\n"
                                "    %6:i32 = add %3, 1:i32\n"
                                "    continue ^0 %6\n"
                                "  }\n"
                                "  return\n"
                                "}\n"
                                "\n"
                                "function look_up(%0:i32) {\n"
                                "  @0 = constant \"table\" of 8 bytes\n"
                                "  %1:f32 = load f32 @0[%0]\n"
                                "  %3:f32 = add %1, 0.5:f32\n"
                                "  return %3\n"
                                "}\n"),
                "%s", actual);
}

IR_TEST(the_fingerprint_follows_the_code_and_not_its_names) {
    ir_fingerprint plain, other;
    EXPECT_OK(ir_take_fingerprint(build_kernel(PLAIN), &plain));
    for (variant kind = RENAMED; kind < VARIANTS; kind++) {
        EXPECT_OK(ir_take_fingerprint(build_kernel(kind), &other));
        EXPECT_THAT(!memcmp(&plain, &other, sizeof plain) == (kind == RENAMED), "variant %d", kind);
    }
}
