/* QR factorisation of column-major panels by reflectors I - scale v v^H, as LAPACK's geqrf leaves it: R has a
 * real diagonal, and under it are the vectors v without their leading ones. */
#include "routines/matrices.h"

/* To apply a reflector, the team splits into a crew for each column. */
enum { CREW = TEAM == 1 ? 1 : TEAM / PANEL };

/* Adds up what each run of `count` members holds, and gives them all the sum. */
static element sum_in_runs(element own, int count) {
#if TEAM > 1
    KILN_SHARED element sums[TEAM];
    int member = own_member(), place = member % count;
    for (int half = count / 2; half > 0; half /= 2) {
        if (place >= half && place < 2 * half) sums[member] = own;
        kiln_barrier();
        if (place < half) own += sums[member + half];
    }
    if (place == 0) sums[member] = own;
    kiln_barrier();
    own = sums[member - place];
    kiln_barrier();
#endif
    return (void)count, own;
}

static real norm_in_units(const element *column, long start, long rows, real unit) {
    real sum = 0;
    for (long i = first_own_row(start); i < rows; i += TEAM) {
        element scaled = column[i] / unit;
        sum += real_part(scaled) * real_part(scaled) + imaginary_part(scaled) * imaginary_part(scaled);
    }
    return root(real_part(sum_in_runs(sum, TEAM)));
}

/* Gives the scale, which is 0 if the column needs no reflection. Working in units of the largest element
 * keeps the squares in range, and the reflector orthogonal where dependent columns have left subnormals. */
static element make_reflector(element *column, long j, long rows) {
    element head = column[j];
    real below = largest_from(column, j + 1, rows).size,
         largest = size_of(head) > below ? size_of(head) : below;
    real unit = largest > 0 ? largest : 1, norm = norm_in_units(column, j, rows, unit);
    if (below == 0 && imaginary_part(head) == 0 && norm == norm) return 0;
    head /= unit;
    real diagonal = signbit(real_part(head)) ? norm : -norm;
    for (long i = first_own_row(j); i < rows; i += TEAM)
        column[i] = i == j ? diagonal * unit : column[i] / unit / (head - diagonal);
    return (diagonal - head) / diagonal;
}

static void reflect(element *column, const element *vector, element scale, long j, long rows, bool exists) {
    int place = own_member() % CREW;
    element product = exists && place == 0 ? column[j] : 0;
    for (long i = j + 1 + place; exists && i < rows; i += CREW) product += conjugate(vector[i]) * column[i];
    product = conjugate(scale) * sum_in_runs(product, CREW);
    if (exists && place == 0) column[j] -= product;
    for (long i = j + 1 + place; exists && i < rows; i += CREW) column[i] -= vector[i] * product;
}

void factor_qr(long first, long end, matrices panels, matrices scales, long rows, long columns) {
    long matrix = own_team(first);
    if (matrix >= end) return;
    element *a = panels.at + matrix * panels.next;
    for (long j = 0; j < columns && j < rows; j++) {
        element *vector = a + j * panels.across, scale = make_reflector(vector, j, rows);
        if (own_member() == 0) scales.at[matrix * scales.next + j] = scale;
        meet();
        for (long start = j + 1; start < columns; start += TEAM / CREW) {
            long k = start + own_member() / CREW;
            reflect(a + k * panels.across, vector, scale, j, rows, k < columns);
        }
        meet();
    }
}
