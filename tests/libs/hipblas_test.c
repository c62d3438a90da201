/* Each release of hipBLAS is asked for a product in its own terms. The numbers are from AMD's headers. */
#include "libs/blas.h"
#include "support/test.h"

#include <stdlib.h>

extern char stand_in_request[];

static const char *request_for(const char *product) {
    KILN_SCOPE;
    device *cpu;
    if (kiln_set_device("cpu") != KILN_OK || find_device("cpu", &cpu) != KILN_OK) return "no device";
    ((device_abilities *)abilities_of(cpu))->libraries = LIBRARIES_AMD;
    return kiln_check(kiln_expr(product, kiln_ones(KILN_SHAPE(2, 128, 128), KILN_F32))) ? kiln_error_text()
                                                                                        : stand_in_request;
}

TEST(types_have_the_numbers_of_the_release) {
    unsetenv("KILN_ROCM_HOME"); /* A pin would keep the finder from the library that is linked. */
    const char *const expected[][2] = {
        {"GemmEx 111 112 168 151 160", "GemmStridedBatchedEx 111 111 155 155 160"},
        {"GemmEx_v2 111 112 14 2 160", "GemmStridedBatchedEx_v2 111 111 5 7 160"},
        {"GemmEx 111 112 14 2 160", "GemmStridedBatchedEx 111 111 5 7 160"}};
    const char *const products[] = {"x = astype($1[0], bfloat16); x.T @ x",
                                    "x = astype($1, complex128); x @ x"};
    for (int i = 0; i < 2; i++) {
        const char *request = request_for(products[i]);
        EXPECT_THAT(!strcmp(request, expected[ROCM - 5][i]), "%s asks for %s", products[i], request);
    }
}
