/* A user's program, for the tests of the disk cache. The last value is long enough to be worth compiling on
 * any device. */
#include <kiln.h>
#include <stdio.h>

int main(void) {
    KILN_SCOPE;
    kiln_array *small = kiln_expr("arange(3) * 3 + 1"), *squares = kiln_expr("(arange(1000) ** 2).sum()"),
               *quotients = kiln_expr("(arange(-200000, 0) // 7).sum()");
    int64_t values[5];
    if (kiln_to_host(small, KILN_I64, values, 3 * sizeof *values) || kiln_get_i64(squares, &values[3]) ||
        kiln_get_i64(quotients, &values[4])) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    for (int i = 0; i < 5; i++) printf("%lld ", (long long)values[i]);
    return 0;
}
