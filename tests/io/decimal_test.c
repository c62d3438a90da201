/* Expected text is NumPy's str() of a scalar. */
#include "io/decimal.h"
#include "support/test.h"

#include <locale.h>

static bool is_written(double value, kiln_dtype dtype, const char *expected) {
    text out = {0};
    append_real(&out, round_to_dtype(value, dtype), dtype);
    bool is_same = !strcmp(text_string(&out), expected);
    free_text(&out);
    return is_same;
}

TEST(a_number_has_the_fewest_digits_that_identify_it_in_its_type) {
    EXPECT(is_written(1.0 / 3, KILN_F16, "0.3333"));
    EXPECT(is_written(1.0 / 3, KILN_F32, "0.33333334"));
    EXPECT(is_written(0.1 + 0.2, KILN_F64, "0.30000000000000004"));
    EXPECT(is_written(0x1p-1074, KILN_F64, "5e-324"));
    EXPECT(is_written(0x1p-44, KILN_F64, "5.684341886080802e-14"));
    EXPECT(is_written(1e23, KILN_F64, "1e+23"));
    EXPECT(is_written(-0.0, KILN_F64, "-0.0"));
}

TEST(the_decimal_point_ignores_the_locale) {
    if (!setlocale(LC_ALL, "fr_FR.UTF-8")) SKIP("the locale fr_FR.UTF-8 is not installed");
    bool is_right = is_written(1234.5, KILN_F64, "1234.5") && is_written(1.25e-7, KILN_F32, "1.25e-07");
    (void)setlocale(LC_ALL, "C");
    EXPECT(is_right);
}
