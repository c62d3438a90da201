/* Other compilers' code, against the fake driver. */
#include "cuda/fixture.h"

#include <elf.h>

static const char ptx[] = ".version 6.0 .entry scale";

ISOLATED_TEST(arguments_are_laid_out_as_cuda_c_expects_and_the_last_axis_is_x) {
    KILN_SCOPE;
    kiln_module *module;
    EXPECT_OK(kiln_set_device("cuda:0"));
    EXPECT_OK(kiln_module_from_image(
        ptx, sizeof ptx, "void scale(char c, short m, int n, float by, float a[m][n], float _Complex z);",
        &module));
    kiln_array *a = kiln_from_host((float[6]){0}, KILN_SHAPE(2, 3), KILN_F32);
    EXPECT_OK(kiln_launch(module, "scale", kiln_grouped(KILN_GRID(2, 70), KILN_GRID(1, 32)), 7, 1.0, a, 2.0));
    const uint64_t expected[] = {7 | 2 << 16 | UINT64_C(3) << 32, 0x3f800000, (uintptr_t)kiln_data(a),
                                 0x40000000};
    EXPECT(given.driver->launch_argument_bytes == sizeof expected);
    EXPECT(!memcmp(given.driver->launch_arguments, expected, sizeof expected));
    EXPECT(!memcmp(given.driver->launch_extents, (unsigned[]){3, 2, 1, 32, 1, 1, 0},
                   sizeof given.driver->launch_extents));
    EXPECT_ERROR(kiln_launch(module, "scale", KILN_GRID(1 << 30, 64), 7, 1.0, a, 2.0), KILN_ERROR_VALUE,
                 "too many groups");
    EXPECT_ERROR(kiln_check(kiln_map(module, "scale", a)), KILN_ERROR_TYPE, "scale");
    EXPECT(given.driver->context_depth() == 0);
}

ISOLATED_TEST(a_cut_or_foreign_image_never_reaches_the_driver) {
    kiln_module *module;
    Elf64_Ehdr cut = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3}, .e_shoff = 64, .e_shentsize = 64, .e_shnum = 1};
    EXPECT_OK(kiln_set_device("cuda:0"));
    given.driver->failing_symbol = "cuModuleLoadDataEx";
    given.driver->failing_code = 209;
    EXPECT_ERROR(kiln_module_from_image(&cut, sizeof cut, "", &module), KILN_ERROR_FORMAT, "cut short");
    EXPECT_ERROR(kiln_module_from_image("\x50\xed\x55\xba", 4, "", &module), KILN_ERROR_FORMAT, "cut short");
    EXPECT_ERROR(kiln_module_from_image("", 0, "", &module), KILN_ERROR_FORMAT, "not PTX");
    EXPECT_ERROR(kiln_module_from_image(ptx, sizeof ptx, "", &module), KILN_ERROR_FORMAT, "-arch=sm_75");
}
