/* Where kernels leave what they print, for the host to write out when it next waits. */
#ifndef KILN_IR_PRINT_QUEUE_H
#define KILN_IR_PRINT_QUEUE_H

#include "base/common.h"

enum { PRINT_QUEUE_WORDS = 1 << 19 };

/* What may stand between a '%' and its letter. */
#define PRINT_FLAGS "-+ #0123456789."
#define PRINT_INTEGER_LETTERS "diouxXc"
#define PRINT_REAL_LETTERS "aAeEfFgG"
enum { LONGEST_PRINT_FLAGS = 12 };

/* An entry is its own length in words, a terminated format that fills whole words, and a 64-bit integer or a
 * double for each conversion. The format has no length modifiers, so it says all that the host needs. */
typedef struct {
    uint64_t claimed; /* Words, with those of entries that did not fit. */
    uint64_t words[PRINT_QUEUE_WORDS];
} print_queue;

#endif
