/* Views as another type, given to kernels and to several assignments at once. */
#include "support/arrays.h"

KILN_KERNELS(
    demo,
    static void flip_signs(long n, unsigned bits[n]) {
        long i = kiln_global_id(0);
        if (i < n) bits[i] ^= 0x80000000u;
    }

    /* NOLINTNEXTLINE(readability-non-const-parameter): both are writable, so that they may not overlap. */
    static void take_two(long n, float a[n], unsigned char b[4]) {
        if (kiln_global_id(0) == 0) a[n - 1] = b[3];
    })

TEST_ON_EVERY_DEVICE(a_kernel_writes_through_a_view_as_another_type) {
    KILN_SCOPE;
    kiln_array *x = kiln_arange(1, 5, 1, KILN_F32);
    EXPECT_OK(kiln_launch(demo, "flip_signs", KILN_GRID(2), kiln_view(kiln_slice(x, "1::2"), KILN_U32)));
    EXPECT_VALUES(x, 1, -2, 3, -4);

    kiln_array *bytes = kiln_view(x, KILN_U8);
    EXPECT_ERROR(kiln_launch(demo, "take_two", KILN_GRID(1), kiln_slice(x, "2:"), kiln_slice(bytes, "8:12")),
                 KILN_ERROR_VALUE, "overlap");
    EXPECT_OK(kiln_launch(demo, "take_two", KILN_GRID(1), kiln_slice(x, "2:"), kiln_slice(bytes, ":4")));
    EXPECT_VALUES(x, 1, -2, 3, 0x3f);
}

TEST_ON_EVERY_DEVICE(several_assignments_write_through_views_as_another_type) {
    KILN_SCOPE;
    kiln_array *x = kiln_arange(1, 3, 1, KILN_F32), *y = kiln_zeros(KILN_SHAPE(2), KILN_F32),
               *bits = kiln_view(x, KILN_I32);
    EXPECT_OK(kiln_assign_n(2, (kiln_array *[]){bits, y}, (kiln_array *[]){kiln_add(bits, 1 << 23), x}));
    EXPECT_VALUES(x, 2, 4);
    EXPECT_VALUES(y, 1, 2);
}
