/* Cholesky factorisation of the lower triangles of column-major matrices, in place. A pivot that is not
 * positive leaves 0 or NaN on the diagonal. */
#include "routines/matrices.h"

void factor_cholesky(long first, long end, matrices squares, long size) {
    long matrix = own_team(first);
    if (matrix >= end) return;
    element *a = squares.at + matrix * squares.next;
    for (long j = 0; j < size; j++) {
        element *pivot_column = a + j * squares.across;
        real pivot = root(real_part(pivot_column[j]));
        meet();
        for (long i = first_own_row(j); i < size; i += TEAM)
            pivot_column[i] = i == j ? pivot : pivot_column[i] / pivot;
        meet();
        for (long k = j + 1; k < size; k++) {
            element *column = a + k * squares.across, factor = conjugate(pivot_column[k]);
            for (long i = first_own_row(k); i < size; i += TEAM) column[i] -= pivot_column[i] * factor;
        }
        meet();
    }
}
