#include "base/finder.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

static const char source[] =
    "void shift(long n, const float x[n], float y[n]) {\n"
    "    KILN_SHARED float tile[64];\n"
    "    long i = kiln_global_id(0), t = kiln_local_id(0);\n"
    "    tile[t] = x[i];\n"
    "    kiln_barrier();\n"
    "    y[i] = tile[63 - t];\n"
    "}\n"
    "void busy(long n, float x[n][64]) {\n"
    "    float kept[64];\n"
    "    KILN_UNROLL for (int i = 0; i < 64; i++) kept[i] = x[kiln_global_id(0)][i];\n"
    "    kiln_barrier();\n"
    "    KILN_UNROLL for (int i = 0; i < 64; i++) x[kiln_global_id(0)][i] = kept[63 - i];\n"
    "}\n"
    "void formulas(const float x[1], float y[8]) {\n"
    "    float v = x[0];\n"
    "    y[0] = v * v - 3, y[1] = 3 - v * v, y[2] = expf(v), y[3] = logf(v);\n"
    "    y[4] = log10f(v), y[5] = sinf(v) / cosf(v), y[6] = 2 / sqrtf(v), y[7] = powf(v, v);\n"
    "}\n";
#define GRID kiln_grouped(KILN_GRID(640), KILN_GRID(64))

static kiln_module *module_with(kiln_module_options options) {
    kiln_module *made;
    options.size = sizeof options;
    options.name = "sample.c";
    return kiln_module_from_text(source, &options, &made) == KILN_OK ? made : NULL;
}

static bool code_has(kiln_module_options options, kiln_code_kind kind, const char *target,
                     const char *words) {
    char *code;
    bool has = kiln_kernel_code(module_with(options), "shift", GRID, kind, target, &code) == KILN_OK &&
               strstr(code, words);
    free(code);
    return has;
}

static bool is_installed(component tool) {
    char path[PATH_MAX];
    return locate_component(tool, &(machine_fit){0}, path) == KILN_OK;
}

static const kiln_module_options usual;

TEST(ir_and_ptx_are_shown_for_a_target_that_is_absent) {
    EXPECT(code_has(usual, KILN_CODE_IR, "sm_80", "shared \"tile\""));
    EXPECT(code_has(usual, KILN_CODE_PTX, "sm_86", ".target sm_80"));
    EXPECT(code_has(usual, KILN_CODE_PTX, "sm_80", ".reqntid 64, 1, 1"));
    EXPECT(code_has(usual, KILN_CODE_IR, "cpu", "fault record"));
    EXPECT(!code_has((kiln_module_options){.unchecked = 1}, KILN_CODE_IR, "cpu", "fault record"));
}

TEST(the_hosts_c_is_shown_only_for_the_cpu) {
    char *code;
    EXPECT(code_has(usual, KILN_CODE_C, "cpu", "void kiln_run("));
    EXPECT_ERROR(kiln_kernel_code(module_with(usual), "shift", GRID, KILN_CODE_C, "sm_80", &code),
                 KILN_ERROR_VALUE, "runs no host C");
}

TEST(sass_for_a_named_target_comes_from_ptxas_and_has_the_lines_asked_for) {
    if (!is_installed(COMPONENT_NVDISASM) || !is_installed(COMPONENT_PTXAS))
        SKIP("it needs nvdisasm and ptxas");
    EXPECT(code_has(usual, KILN_CODE_SASS, "sm_80", "BAR.SYNC"));
    EXPECT(code_has((kiln_module_options){.line_info = 1}, KILN_CODE_SASS, "sm_80", "sample.c\", line 6"));
    char *code;
    EXPECT_ERROR(kiln_kernel_code(module_with(usual), "shift", GRID, KILN_CODE_SASS, "sm_998", &code),
                 KILN_ERROR_UNSUPPORTED, "sm_998");
}

/* Each is false for NaN alone, which ptxas overlooks if it is asked in the plain way. */
TEST(a_comparison_that_only_nan_fails_reaches_the_machine_code) {
    if (!is_installed(COMPONENT_NVDISASM) || !is_installed(COMPONENT_PTXAS))
        SKIP("it needs nvdisasm and ptxas");
    const char *const conditions[] = {"fabsf(*x) >= 0", "fabsf(*x) > -1", "-fabsf(*x) < 1"};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        char text_of_kernel[100], *code;
        snprintf(text_of_kernel, sizeof text_of_kernel, "void test(float x[1]) { *x = %s ? 2 : 3; }",
                 conditions[i]);
        kiln_module *module;
        EXPECT_OK(kiln_module_from_text(text_of_kernel, NULL, &module));
        EXPECT_OK(kiln_kernel_code(module, "test", GRID, KILN_CODE_SASS, "sm_90", &code));
        bool compares = strstr(code, "FSET");
        free(code);
        EXPECT_THAT(compares, "%s became a constant", conditions[i]);
    }
}

TEST_ON_EVERY_DEVICE(only_an_nvidia_gpu_has_sass_of_its_own) {
    if (strncmp(test_device(), "cuda", 4) != 0) {
        EXPECT(!code_has(usual, KILN_CODE_SASS, NULL, "") && strstr(kiln_error_text(), "runs no SASS"));
        return;
    }
    if (!is_installed(COMPONENT_NVDISASM)) SKIP("it needs nvdisasm");
    EXPECT(code_has(usual, KILN_CODE_SASS, NULL, "BAR.SYNC"));
    EXPECT(code_has((kiln_module_options){.line_info = 1}, KILN_CODE_SASS, NULL, "sample.c\", line 6"));
}

TEST(a_wrong_name_kind_or_target_is_refused) {
    char *code = "";
    kiln_module *module = module_with(usual);
    EXPECT_ERROR(kiln_kernel_code(module, "shifts", GRID, KILN_CODE_IR, "cpu", &code), KILN_ERROR_NAME,
                 "'shift'");
    EXPECT(!code);
    EXPECT_ERROR(kiln_kernel_code(module, "shift", GRID, 99, "cpu", &code), KILN_ERROR_VALUE, "kind of code");
    EXPECT_ERROR(kiln_kernel_code(module, "shift", GRID, KILN_CODE_PTX, "-o", &code), KILN_ERROR_VALUE,
                 "no target");
    EXPECT_ERROR(kiln_kernel_resources(module, "shift", GRID, NULL), KILN_ERROR_VALUE, "resources");
}

TEST_ON_EVERY_DEVICE(resources_count_shared_memory_and_on_a_gpu_registers_and_occupancy) {
    kiln_resources used;
    EXPECT_OK(kiln_kernel_resources(module_with(usual), "shift", kiln_with_shared(GRID, 1000), &used));
    EXPECT(used.group_size == 64 && used.shared_bytes == 64 * 4 + 1000);
    EXPECT((used.registers > 0) == test_device_is_gpu() &&
           (used.resident_groups > 0) == test_device_is_gpu());
    EXPECT((used.occupancy > 0) == test_device_is_gpu() && used.occupancy <= 1);
}

TEST_ON_EVERY_DEVICE(a_cap_on_registers_spills_and_lets_more_groups_fit) {
    if (!test_device_is_gpu()) SKIP("only a GPU has registers");
    kiln_resources free, capped;
    EXPECT_OK(kiln_kernel_resources(module_with(usual), "busy", GRID, &free));
    EXPECT_OK(kiln_kernel_resources(module_with((kiln_module_options){.max_registers = 32}), "busy", GRID,
                                    &capped));
    EXPECT_THAT(free.registers > 64 && capped.registers <= 32, "%d and %d", (int)free.registers,
                (int)capped.registers);
    EXPECT(capped.private_bytes > free.private_bytes && capped.occupancy > free.occupancy);
}

/* NumPy: x = np.float32([4097]); x * x - 16785408 gives [0.]. An FMA gives 1. */
TEST_ON_EVERY_DEVICE(array_code_is_contracted_only_while_fast_math_is_set) {
    KILN_SCOPE;
    kiln_array *x = kiln_from_host((float[]){4097}, KILN_SHAPE(1), KILN_F32);
    double results[3];
    for (int turn = 0; turn < 3; turn++) {
        EXPECT(kiln_set_fast_math(turn == 1) == (turn == 2));
        results[turn] = kiln_item(kiln_sub(kiln_mul(x, x), 16785408));
    }
    EXPECT(results[0] == 0 && results[1] == 1 && results[2] == 0);
}

TEST_ON_EVERY_DEVICE(fast_math_stays_close_to_the_c_library) {
    KILN_SCOPE;
    const double v = 1.25, expected[] = {v * v - 3, 3 - v * v, exp(v),      log(v),
                                         log10(v),  tan(v),    2 / sqrt(v), pow(v, v)};
    double got[8];
    kiln_array *x = kiln_from_host((float[]){(float)v}, KILN_SHAPE(1), KILN_F32),
               *y = kiln_zeros(KILN_SHAPE(8), KILN_F32);
    EXPECT_OK(kiln_launch(module_with((kiln_module_options){.fast_math = 1}), "formulas",
                          kiln_grouped(KILN_GRID(1), KILN_GRID(1)), x, y));
    EXPECT_OK(kiln_to_host(y, KILN_F64, got, sizeof got));
    for (int i = 0; i < 8; i++)
        EXPECT_THAT(fabs(got[i] / expected[i] - 1) < 1e-5, "formula %d gives %g", i, got[i]);
}
