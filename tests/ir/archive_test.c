#include "compile/library.h"
#include "ir/archive.h"
#include "support.h"

static const char *archived(const ir_function *function) {
    text out = {0};
    ir_archive(&out, function);
    const char *kept = arena_format(test_memory, "%s", text_string(&out));
    free_text(&out);
    return kept;
}

static void expect_round_trip(const ir_function *source) {
    ir_function *restored;
    ir_fingerprint before, after;
    EXPECT_OK(ir_restore(test_memory, archived(source), &restored));
    EXPECT_OK(ir_verify(restored));
    EXPECT(ir_take_fingerprint(source, &before) == KILN_OK &&
           ir_take_fingerprint(restored, &after) == KILN_OK);
    EXPECT(!memcmp(&before, &after, sizeof before) && !strcmp(printed(source), printed(restored)));
}

IR_TEST(random_kernels_come_back_the_same) {
    for (uint64_t seed = 0; seed < 50; seed++) expect_round_trip(build_random_kernel(test_memory, seed));
}

IR_TEST(tables_callees_and_positions_come_back) {
    const ir_function *sine;
    EXPECT_OK(find_library_function("sin_f64", &sine));
    expect_round_trip(sine);
}

IR_TEST(options_and_known_limits_come_back) {
    ir_function *kernel = build_random_kernel(test_memory, 0);
    kernel->code = (ir_code_options){true, true, 64};
    kernel->grid_rank = 2;
    kernel->grid_limit = INT32_MAX;
    kernel->is_part_of_grid = true;
    kernel->parameters.items[0]->limit = INT64_MAX;
    expect_round_trip(kernel);
}

IR_TEST(a_value_of_another_function_is_refused_again_when_it_comes_back) {
    ir_builder other = ir_begin_function(test_memory, "other", true);
    ir_builder b = ir_begin_function(test_memory, "thief", true);
    ir_binary(&b, IR_ADD, ir_add_parameter(b.function, IR_I32), ir_add_parameter(other.function, IR_I32));
    ir_return(&b, 0, NULL);
    ir_function *restored;
    EXPECT_ERROR(ir_verify(b.function), KILN_ERROR_INTERNAL, "an operand is not visible here");
    EXPECT_OK(ir_restore(test_memory, archived(b.function), &restored));
    EXPECT_ERROR(ir_verify(restored), KILN_ERROR_INTERNAL, "an operand is not visible here");
}

IR_TEST(an_archive_that_is_cut_anywhere_is_refused) {
    const char *whole = archived(build_random_kernel(test_memory, 1));
    size_t length = strlen(whole);
    ir_function *restored;
    for (size_t cut = 0; cut < length; cut += 1 + length / 100)
        EXPECT_ERROR(ir_restore(test_memory, arena_string(test_memory, whole, cut), &restored),
                     KILN_ERROR_FORMAT, "damaged");
}
