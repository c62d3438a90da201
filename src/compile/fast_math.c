#include "compile/fast_math.h"

#include "compile/library.h"
#include "emit/ptx.h"
#include "ir/edit.h"
#include "ir/optimise.h"

#include <math.h>

/* In place, so that its result keeps its users. */
static void redefine(ir_builder *b, ir_op op, ir_value *const *operands) {
    ir_instruction *changed = b->before;
    changed->op = op;
    changed->operand_count = ir_ops[op].operand_count;
    changed->operands =
        arena_copy(b->function->memory, operands, (size_t)changed->operand_count * sizeof(ir_value *));
}

static void fuse_product(ir_builder *b, const ir_instruction *sum) {
    int side = ir_made_by(sum->operands[0], IR_MULTIPLY) ? 0 : 1;
    const ir_instruction *product = ir_made_by(sum->operands[side], IR_MULTIPLY);
    if (!product) return;
    ir_value *operands[] = {product->operands[0], product->operands[1], sum->operands[1 - side]};
    ir_value **subtracted = &operands[side ? 0 : 2];
    if (sum->op == IR_SUBTRACT) *subtracted = ir_unary(b, IR_NEGATE, *subtracted);
    redefine(b, IR_FMA, operands);
}

static void relax(ir_builder *b, const ir_instruction *at) {
    if (at->op == IR_ADD || at->op == IR_SUBTRACT) fuse_product(b, at);
    if (at->results[0]->type != IR_F32) return;
    if (at->op == IR_EXP)
        redefine(b, IR_EXP2,
                 (ir_value *[]){ir_binary(b, IR_MULTIPLY, at->operands[0], ir_real(b, IR_F32, M_LOG2E))});
    if (at->op == IR_LOG || at->op == IR_LOG10)
        redefine(b, IR_MULTIPLY,
                 (ir_value *[]){ir_unary(b, IR_LOG2, at->operands[0]),
                                ir_real(b, IR_F32, at->op == IR_LOG ? M_LN2 : M_LN2 / M_LN10)});
}

static kiln_status relax_all(arena *memory, void *context) {
    (void)memory;
    ir_function *function = context;
    IR_FOR_EACH_NESTED(at, function->body) {
        if (at->result_count == 1 && ir_is_float(at->results[0]->type))
            relax(&(ir_builder){function, at->parent, at, at->position, NULL}, at);
    }
    return KILN_OK;
}

kiln_status relax_arithmetic(arena *memory, const ir_function **kernel) {
    ir_function *copy;
    TRY(ir_optimise(memory, *kernel, &(ir_environment){0}, &copy));
    *kernel = copy;
    return with_arena(memory, relax_all, copy);
}

kiln_status find_unless_ptx_approximates(const char *name, const ir_function **found) {
    *found = NULL;
    return ptx_approximates(name) ? KILN_OK : find_library_function(name, found);
}
