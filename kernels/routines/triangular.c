/* Substitution in place, a thread for each right-hand side. The triangles are lower ones: an upper one is
 * that with its strides reversed. */
#include "routines/matrices.h"

void substitute(long first, long end, matrices sides, matrices triangles, long size, long columns,
                long has_unit_diagonal) {
    long team = own_team(first), matrix = team / columns;
    if (team >= end) return;
    element *x = sides.at + matrix * sides.next + team % columns * sides.across;
    for (long i = 0; i < size; i++) {
        const element *row = triangles.at + matrix * triangles.next + i * triangles.down;
        element rest = x[i * sides.down];
        for (long k = 0; k < i; k++) rest -= row[k * triangles.across] * x[k * sides.down];
        x[i * sides.down] = has_unit_diagonal ? rest : rest / row[i * triangles.across];
    }
}
