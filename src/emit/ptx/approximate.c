/* The hardware's approximations in f32, which only fast math uses. */
#include "emit/ptx/writer.h"

#include "ir/edit.h"

#include <string.h>

static const struct {
    ir_op op;
    const char *function, *opcode;
} approximations[] = {{IR_SIN, "sin_f32", "sin.approx.f32"},   {IR_COS, "cos_f32", "cos.approx.f32"},
                      {IR_EXP2, "exp2_f32", "ex2.approx.f32"}, {IR_LOG2, "log2_f32", "lg2.approx.f32"},
                      {IR_SQUARE_ROOT, "", "sqrt.approx.f32"}, {IR_DIVIDE, "", "div.full.f32"}};

bool ptx_approximates(const char *function) {
    for (size_t i = 0; i < COUNT_OF(approximations); i++)
        if (!strcmp(function, approximations[i].function)) return true;
    return false;
}

static const char *divide_by_root(ptx_writer *w, const ir_value *dividend, const ir_value *square) {
    const char *reciprocal = ptx_compute(w, IR_F32, "rsqrt.approx.f32", "%s", ptx_in_register(w, square));
    return ptx_compute(w, IR_F32, "mul.rn.f32", "%s, %s", reciprocal, ptx_operand(w, dividend));
}

const char *ptx_approximation(ptx_writer *w, const ir_instruction *instruction) {
    if (!w->module->kernel->code.fast_math || instruction->results[0]->type != IR_F32) return NULL;
    ir_value *const *operands = instruction->operands;
    const ir_instruction *root =
        instruction->op == IR_DIVIDE ? ir_made_by(operands[1], IR_SQUARE_ROOT) : NULL;
    if (root) return divide_by_root(w, operands[0], root->operands[0]);
    for (size_t i = 0; i < COUNT_OF(approximations); i++) {
        if (approximations[i].op != instruction->op) continue;
        const char *opcode = approximations[i].opcode, *a = ptx_in_register(w, operands[0]);
        return instruction->operand_count == 1
                   ? ptx_compute(w, IR_F32, opcode, "%s", a)
                   : ptx_compute(w, IR_F32, opcode, "%s, %s", a, ptx_operand(w, operands[1]));
    }
    return NULL;
}
