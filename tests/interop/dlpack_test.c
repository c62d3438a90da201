/* DLPack from C. The Python tests check the structs against NumPy's. */
#include "array/dlpack.h"
#include "support/test.h"

static int deletions;
static float data[6] = {0, 1, 2, 3, 4, 5};

static void count_deletion(versioned_tensor *deleted) {
    (void)deleted;
    deletions++;
}

static versioned_tensor last_four(void) {
    static int64_t extents[] = {2, 2};
    deletions = 0;
    return (versioned_tensor){.major = 1,
                              .minor = 9,
                              .deleter = count_deletion,
                              .tensor = {data, {1, 0}, 2, {2, 32, 1}, extents, NULL, 2 * sizeof(float)}};
}

TEST(an_imported_tensor_is_deleted_once_when_its_last_view_goes) {
    versioned_tensor given = last_four();
    kiln_array *a = kiln_from_dlpack(&given, NULL), *element = kiln_slice(a, "1, :1");
    kiln_free(a);
    EXPECT(kiln_item(element) == 4 && deletions == 0);
    kiln_free(element);
    EXPECT(deletions == 1);
}

TEST(a_tensor_that_is_refused_stays_with_the_caller) {
    KILN_SCOPE;
    versioned_tensor given[6];
    for (int i = 0; i < 6; i++) given[i] = last_four();
    given[0].major = 2;
    given[1].tensor.type.lanes = 4;
    given[2].tensor.device.type = 7;
    given[3].tensor.rank = 17;
    given[4].tensor.byte_offset = 1;
    given[5].tensor.extents = NULL;
    const char *words[] = {"DLPack 2.9", "4 lanes", "type 7", "17 dimensions", "not aligned", "shape"};
    for (int i = 0; i < 6; i++)
        EXPECT_THAT(kiln_check(kiln_from_dlpack(&given[i], NULL)) && strstr(kiln_error_text(), words[i]),
                    "%s", words[i]);
    EXPECT(deletions == 0);
}

TEST_ON_EVERY_DEVICE(an_exported_tensor_outlives_its_array_and_comes_back_without_a_copy) {
    uint64_t before = kiln_get_stats().bytes_in_use;
    legacy_tensor *tensor;
    {
        KILN_SCOPE;
        EXPECT_OK(kiln_to_legacy_dlpack(kiln_slice(kiln_arange(0, 9, 1, KILN_BF16), "::-3"), NULL, &tensor));
    }
    EXPECT(tensor->tensor.strides[0] == -3 && tensor->tensor.type.code == 4 &&
           tensor->tensor.type.bits == 16);
    {
        KILN_SCOPE;
        kiln_array *back = kiln_from_legacy_dlpack(tensor, NULL);
        EXPECT(kiln_data(back) == tensor->tensor.data && !strcmp(kiln_device_of(back), test_device()));
        EXPECT(kiln_item(kiln_sum(back, KILN_ALL_AXES)) == 8 + 5 + 2);
    }
    EXPECT(kiln_get_stats().bytes_in_use == before);
}

TEST_ON_EVERY_DEVICE(a_read_only_array_is_exported_as_such_or_as_a_copy) {
    KILN_SCOPE;
    kiln_array *wide = kiln_broadcast_to(kiln_ones(KILN_SHAPE(1), KILN_I8), KILN_SHAPE(3));
    versioned_tensor *tensor;
    legacy_tensor *legacy;
    EXPECT_ERROR(kiln_to_legacy_dlpack(wide, NULL, &legacy), KILN_ERROR_UNSUPPORTED, "read-only");
    EXPECT_OK(kiln_to_dlpack(wide, NULL, &tensor));
    EXPECT(tensor->flags == 1 && tensor->tensor.strides[0] == 0);
    tensor->deleter(tensor);
    EXPECT_OK(
        kiln_to_dlpack(wide, &(kiln_dlpack_options){sizeof(kiln_dlpack_options), .copy = true}, &tensor));
    EXPECT(tensor->flags == 2 && tensor->tensor.strides[0] == 1);
    tensor->deleter(tensor);
}
