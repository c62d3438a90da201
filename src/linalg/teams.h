/* Launching the kernels of kernels/routines/matrices.h. Unlike a routine, one changes stacks in place. */
#ifndef KILN_LINALG_TEAMS_H
#define KILN_LINALG_TEAMS_H

#include "graph/node.h"

/* The most columns that a factorising kernel takes. */
enum { PANEL = 32 };

typedef struct {
    const char *template_name, *function;
    int written_count, read_count; /* Its stacks, of which the written ones come first. */
    int number_count;
} team_kernel;

typedef struct {
    int64_t team_count;
    int64_t rows; /* That a team shares out; 0 for a kernel whose teams are single threads. */
    node *stacks[2];
    int64_t numbers[3];
} team_launch;

/* The first stack gives the type of the elements. It fails if a stack is NULL. */
kiln_status launch_teams(const team_kernel *kind, team_launch given);

#endif
