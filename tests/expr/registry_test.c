/* Calls by name, as a binding to another language makes them. */
#include "expr/registry.h"
#include "support/test.h"

TEST(every_row_is_found_under_its_name_and_described) {
    EXPECT_OK(load_registry());
    size_t count = 0;
    for (const kiln_function_info *info; (info = kiln_function_at(count)); count++)
        EXPECT_THAT(&function_by_name(info->name)->row->info == info && info->summary[0], "%s", info->name);
    EXPECT(count > 100);
    EXPECT(function_by_name("arcsin") == function_by_name("asin") &&
           function_by_name("sub") == function_by_name("subtract"));
}

TEST_ON_EVERY_DEVICE(a_call_takes_keywords_and_gives_its_array_to_the_callers_scope) {
    kiln_arg sum, shape;
    {
        KILN_SCOPE;
        kiln_arg args[] = {KILN_ARG(kiln_ones(KILN_SHAPE(2, 3), KILN_F32)), kiln_bool_arg(true),
                           KILN_ARG(-1)};
        EXPECT_OK(kiln_call("sum", 3, args, (const char *[]){NULL, "keepdims", "axis"}, &sum));
        EXPECT(kiln_item(kiln_slice(sum.as.array, "1")) == 3);
        EXPECT_OK(kiln_call("shape", 1, &sum, NULL, &shape));
    }
    EXPECT(kiln_check(sum.as.array) == KILN_ERROR_FREED);
    EXPECT(shape.kind == KILN_ARG_TUPLE && shape.count == 2);
    EXPECT(shape.as.items[0].as.integer == 2 && shape.as.items[1].as.integer == 1);
    kiln_release_result(&shape);
}

TEST(arguments_that_do_not_fit_the_signature_are_named) {
    kiln_arg result, args[] = {KILN_ARG(1), KILN_ARG(0), KILN_ARG(0.5)};
    EXPECT_ERROR(kiln_call("add", 1, args, NULL, &result), KILN_ERROR_TYPE, "'x2' is missing");
    EXPECT_ERROR(kiln_call("sin", 2, args, NULL, &result), KILN_ERROR_TYPE, "at most 1");
    EXPECT_ERROR(kiln_call("sin", 1, args, (const char *[]){"x"}, &result), KILN_ERROR_TYPE, "by position");
    EXPECT_ERROR(kiln_call("sum", 3, args, (const char *[]){NULL, NULL, "axis"}, &result), KILN_ERROR_TYPE,
                 "twice");
    EXPECT_ERROR(kiln_call("zeros", 1, args + 2, NULL, &result), KILN_ERROR_TYPE,
                 "'shape' must be an integer, not a float");
    EXPECT_ERROR(kiln_call("zeros", 2, args, NULL, &result), KILN_ERROR_TYPE, "'dtype' must be a dtype");
    EXPECT_ERROR(kiln_call("zero", 1, args, NULL, &result), KILN_ERROR_NAME, "'zeros'");
    EXPECT_ERROR(kiln_call("sin", 1, &(kiln_arg){.kind = 99}, NULL, &result), KILN_ERROR_VALUE, "kind 99");
    EXPECT(result.kind == KILN_ARG_NONE);
}

TEST(the_device_keyword_holds_for_one_call) {
    KILN_SCOPE;
    EXPECT_OK(kiln_set_device("cpu"));
    EXPECT(!strcmp(kiln_device_of(kiln_expr("zeros(2, device='sim')")), "sim"));
    EXPECT(!strcmp(kiln_device_of(kiln_expr("asarray(zeros(2), device='sim')")), "sim"));
    EXPECT(kiln_exec("zeros(0.5, device='sim')") == KILN_ERROR_TYPE);
    EXPECT(!strcmp(kiln_current_device(), "cpu"));
}
