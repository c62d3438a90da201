/* The inner loops of scans on the host. They work on rows of `width` elements. Pitches are in bytes. */
#ifndef KILN_ROUTINES_HOST_SCAN_LOOPS_H
#define KILN_ROUTINES_HOST_SCAN_LOOPS_H

#include "schedule/tiles.h"

/* This many elements are combined strictly in order. */
enum { RUN_ROWS = 16 };

typedef struct {
    char *first;
    int64_t pitch, rows, width;
} scanned_rows;

typedef struct {
    /* Scans each `run` of rows by itself; `from` may be `to`. The last row of each run also goes to `totals`.
     */
    void (*scan_runs)(scanned_rows to, tile_rows from, int64_t run, void *totals);
    /* Combines each run of RUN_ROWS rows with one row of `earlier`. */
    void (*carry_in)(scanned_rows into, const void *earlier);
} scan_loops;

const scan_loops *find_scan_loops(ir_op op, ir_type type);

#endif
