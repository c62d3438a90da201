/* Reverse mode. A tape has an entry for each application that a live value depends on, which holds the values
 * that its rule reads and no others. */
#ifndef KILN_GRAD_REVERSE_H
#define KILN_GRAD_REVERSE_H

#include "graph/recording.h"

typedef struct tape_entry tape_entry;

/* A value on a tape. */
typedef struct {
    node *value;       /* Held: the value itself, or NaN of its shape, type and device. */
    tape_entry *maker; /* Counted. NULL for a constant. */
    int output;
} tape_value;

typedef struct {
    recorder records;
    tape_entry *last;
    tape_entry *next_to_reverse;
    LIST(tape_entry *)
    unsettled; /* Those that have been given a cotangent since cotangents were last stored. */
} reverse_tape;

extern const recorder_kind reverse_mode;

/* Tags a new node as an input. */
kiln_status watch_input(reverse_tape *tape, node *value, tape_value *input);
kiln_status note_output(reverse_tape *tape, node *value, tape_value *output);
void release_tape_value(reverse_tape *tape, tape_value *released);

/* A pass: begin, seed the outputs, take steps while there are any, take the inputs' cotangents, and end. Each
 * step should be an outermost call, so that what it leaves behind is freed before the next. */
void begin_reverse_pass(reverse_tape *tape);
kiln_status add_cotangent(reverse_tape *tape, const tape_value *to, node *cotangent);
/* Unless the tape is to be kept, the entry lets go of its values. */
kiln_status reverse_one_step(reverse_tape *tape, bool keeps_tape);
node *cotangent_of(const tape_value *input);
void end_reverse_pass(reverse_tape *tape);

#endif
