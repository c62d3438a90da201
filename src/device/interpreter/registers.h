/* Gives values their registers, and reuses those of dead values so that the working set stays in cache. */
#ifndef KILN_DEVICE_INTERPRETER_REGISTERS_H
#define KILN_DEVICE_INTERPRETER_REGISTERS_H

#include "device/interpreter/steps.h"

/* The values of one region that its current instruction reads or defines, at any depth. They stay until that
 * instruction is over, which carries them through every turn of a loop and both sides of a branch. */
typedef ARENA_LIST(struct value_home *) held_values;

typedef struct value_home {
    lane_register place; /* Of size 0 until it has one. */
    int uses_left;
    held_values *holder; /* NULL if the register is never reused. */
} value_home;

typedef struct {
    arena *scratch;
    size_t bank_bytes[BANK_COUNT];
    ARENA_LIST(uint32_t) unused[BANK_COUNT][4]; /* Offsets, by the logarithm of the size. */
    ARENA_LIST(char) constants;
    value_home *homes; /* Of the current function, by value id. */
} register_file;

/* Later registers are apart from those of earlier functions, so a call saves nothing. */
void begin_function_registers(register_file *file, const ir_function *function);

/* A register that nothing else has had or will have. */
lane_register reserve_register(register_file *file, register_bank bank, ir_type type);
void pin_value(register_file *file, const ir_value *value, lane_register place);

/* A register for the current instruction of the region that `holder` belongs to. */
lane_register borrow_register(register_file *file, held_values *holder, register_bank bank, ir_type type);
lane_register define_value(register_file *file, held_values *holder, const ir_value *value,
                           register_bank bank);
/* Call it once for each time that the value is an operand. */
lane_register use_value(register_file *file, const ir_value *value);
static inline lane_register register_of(const register_file *file, const ir_value *value) {
    return file->homes[value->id].place;
}

/* Ends the current instruction of a region. */
void release_values(register_file *file, held_values *holder);

#endif
