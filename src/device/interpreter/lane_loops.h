/* The interpreter's inner loops: one for each pure op and type. */
#ifndef KILN_DEVICE_INTERPRETER_LANE_LOOPS_H
#define KILN_DEVICE_INTERPRETER_LANE_LOOPS_H

#include "device/interpreter/interpreter.h"

/* One value for each lane. The stride is 0 if one pack stands for all of them. */
typedef struct {
    char *first;
    size_t stride;
} lane_array;

static inline void *pack_of(lane_array array, size_t pack) { return array.first + pack * array.stride; }

#define FOR_EACH_BIT(bit, word)                                                                   \
    for (uint32_t bit##_rest = (word), bit; bit##_rest && ((bit) = __builtin_ctz(bit##_rest), 1); \
         bit##_rest &= bit##_rest - 1)

/* `arrays` is the result, which overlaps nothing, and three operands, of which it reads those that the op
 * has. It computes whole packs, so it is harmless on any bits. */
typedef void (*lane_loop)(const lane_array arrays[4], uint32_t packs);

typedef enum { LOOPS_PORTABLE, LOOPS_AVX2, LOOP_FLAVOUR_COUNT } loop_flavour;
/* The fastest that this processor runs. */
loop_flavour best_loop_flavour(void);

/* For an arithmetic op or SELECT. `type` is that of the last operand. NULL if the op does not take it. */
lane_loop find_lane_loop(loop_flavour flavour, ir_op op, ir_type type);
/* NULL for the pairs that `conversion_stopover` splits in two, which all have a 16-bit float. */
lane_loop find_conversion_loop(loop_flavour flavour, ir_type to, ir_type from);
static inline ir_type conversion_stopover(ir_type from) {
    return from == IR_F16 || from == IR_BF16 ? IR_F32 : IR_F64;
}
lane_loop find_copy_loop(loop_flavour flavour, int size);

#endif
