/* A user's locale must reach neither generated code nor the reading of numbers and words. This is a program
 * of its own, so that the device library is first read under that locale. */
#include "hard/values.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define LOCALES BUILD_FOLDER "/tests/locales"

static bool has_decimal_comma(void) {
    char half[8];
    snprintf(half, sizeof half, "%.1f", 0.5);
    return !strcmp(half, "0,5");
}

/* localedef reports failure for the categories that are left out, so only trying the result tells. */
static bool use_decimal_comma(void) {
    if (setlocale(LC_ALL, "fr_FR.UTF-8")) return has_decimal_comma();
    const char *command =
        "mkdir -p '" LOCALES "' && localedef -c '" LOCALES "/comma' >/dev/null 2>&1 <<END\n"
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\nEND\n";
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command. */
    return system(command) != -1 && setenv("LOCPATH", LOCALES, 1) == 0 && setlocale(LC_NUMERIC, "comma") &&
           has_decimal_comma();
}

static bool is_explained_alike_in_c(const char *form) {
    char *descriptions[2] = {0};
    for (int in_c = 0; in_c < 2; in_c++) {
        KILN_SCOPE;
        if (in_c) (void)setlocale(LC_ALL, "C");
        kiln_array *a = value_of("erf(arange(1234567) * 1.25) + exp(arange(1234567, dtype=float32))");
        if (kiln_explain(1, &a, form, "sm_80", &descriptions[in_c]) != KILN_OK) break;
    }
    bool is_alike = descriptions[1] && !strcmp(descriptions[0], descriptions[1]);
    free(descriptions[0]);
    free(descriptions[1]);
    return use_decimal_comma() && is_alike;
}

TEST_ON_EVERY_DEVICE(a_decimal_comma_changes_no_result_and_is_left_in_force) {
    if (!use_decimal_comma())
        SKIP("no locale with a decimal comma is installed, and localedef cannot make one");
    KILN_SCOPE;
    kiln_array *a = value_of("array([2.0, 4.0]) * 1.25 + 1234.5");
    EXPECT_REALS(a, 1237, 1239.5);
    EXPECT(fabs(kiln_item(value_of("erf(full(100000, 0.5)).max()")) - 0.5204998778130465) < 3e-16);
    EXPECT(fabs(kiln_item(value_of("exp(float32(1.5))")) - 4.481689) < 1e-6);
    EXPECT(fabs(kiln_item(value_of("poisson(1000.5, 1000).mean()")) - 1000.5) < 7);
    char *printed;
    EXPECT_OK(kiln_to_string(a, KILN_STYLE_REPR, &printed));
    bool has_points = !strcmp(printed, "array([1237. , 1239.5])");
    free(printed);
    EXPECT(has_points && has_decimal_comma());
    EXPECT(is_explained_alike_in_c("ptx") && is_explained_alike_in_c("ir"));
}

TEST(a_decimal_comma_reaches_no_matrix_market_file) {
    if (!use_decimal_comma())
        SKIP("no locale with a decimal comma is installed, and localedef cannot make one");
    KILN_SCOPE;
    const char *path = BUILD_FOLDER "/tests/locale.mtx";
    EXPECT_OK(kiln_save(value_of("sparse.from_dense([[1234.5, 0, -0.25]])"), path));
    kiln_array *with_comma = kiln_load(path);
    (void)setlocale(LC_ALL, "C");
    EXPECT_REALS(kiln_sparse_values(with_comma), 1234.5, -0.25);
    EXPECT_REALS(kiln_sparse_values(kiln_load(path)), 1234.5, -0.25);
}

TEST(words_are_matched_in_either_case_under_a_turkish_locale) {
    if (!setlocale(LC_ALL, "tr_TR.UTF-8")) SKIP("the locale tr_TR.UTF-8 is not installed");
    KILN_SCOPE;
    const char *path = BUILD_FOLDER "/tests/turkish.txt";
    FILE *file = fopen(path, "w");
    EXPECT(file &&
           fputs("% A comment\n%%MATRIXMARKET MATRIX COORDINATE REAL GENERAL\n2 2 1\n1 1 5\n", file) >= 0);
    EXPECT(fclose(file) == 0);
    /* Unless its banner is seen, it passes for a table. */
    EXPECT_ERROR(kiln_check(kiln_load(path)), KILN_ERROR_FORMAT, "%%MatrixMarket");
    (void)setlocale(LC_ALL, "C");
}
