/* LU factorisation with partial pivoting, as LAPACK's getrf leaves it. Pivots count from 1. */
#include "routines/matrices.h"

typedef STRIDED(int) pivot_lists;
typedef STRIDED(long) place_lists;

static void exchange(element *column, long i, long k) {
    element held = column[i];
    column[i] = column[k];
    column[k] = held;
}

/* A zero pivot has only zeros under it, and leaves them. */
static void eliminate(element *a, long across, long rows, long columns, long j) {
    element *pivot_column = a + j * across, pivot = pivot_column[j];
    if (pivot != 0)
        for (long i = first_own_row(j + 1); i < rows; i += TEAM) pivot_column[i] /= pivot;
    for (long k = j + 1; k < columns; k++) {
        element *column = a + k * across, factor = column[j];
        for (long i = first_own_row(j + 1); i < rows; i += TEAM) column[i] -= pivot_column[i] * factor;
    }
}

/* A column-major panel, which has `above` rows of its matrix over it. */
void factor_lu(long first, long end, matrices panels, pivot_lists pivots, long rows, long columns,
               long above) {
    long matrix = own_team(first);
    if (matrix >= end) return;
    element *a = panels.at + matrix * panels.next;
    for (long j = 0; j < columns && j < rows; j++) {
        long chosen = largest_from(a + j * panels.across, j, rows).row;
        if (own_member() == 0) pivots.at[matrix * pivots.next + j] = (int)(above + chosen + 1);
        for (long k = own_member(); k < columns; k += TEAM) exchange(a + k * panels.across, j, chosen);
        meet();
        eliminate(a, panels.across, rows, columns, j);
    }
}

/* Makes the exchanges from `start` up to `stop` in other columns, a thread for each. */
void exchange_rows(long first, long end, matrices others, pivot_lists pivots, long columns, long start,
                   long stop) {
    long team = own_team(first), matrix = team / columns;
    if (team >= end) return;
    element *column = others.at + matrix * others.next + team % columns * others.across;
    for (long j = start; j < stop; j++) exchange(column, j, pivots.at[matrix * pivots.next + j] - 1);
}

/* Follows one row through all the exchanges, whose pivots here count from 0. Taking them backwards finds
 * where a row came from, and forwards where it goes. */
void follow_rows(long first, long end, place_lists places, pivot_lists pivots, long rows, long count,
                 long backwards) {
    long team = own_team(first);
    if (team >= end) return;
    const int *own = pivots.at + team / rows * pivots.next;
    int place = (int)(team % rows);
    for (int turn = 0; turn < (int)count; turn++) {
        int j = backwards ? (int)count - 1 - turn : turn, other = own[j];
        place = place == j ? other : place == other ? j : place;
    }
    places.at[team] = place < rows ? place : -1;
}
