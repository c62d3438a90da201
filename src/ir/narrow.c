/* Makes index arithmetic cheap. What fits in 32 bits is computed in 32 bits, since a GPU takes at least twice
 * as long over 64, and the constants in an index become the access's offset, so that neighbours share an
 * address. The conversions that this leaves between narrowed instructions cancel in the next rebuild. */
#include "ir/passes.h"

enum { MOST_INDEX_DEPTH = 8, LARGEST_OFFSET = 1 << 20 };

typedef struct {
    ir_builder b;
    const ir_interval *intervals;
    int known_count; /* Values that this pass adds have no interval. */
} narrower;

static void move_before(narrower *n, ir_instruction *at) {
    n->b = (ir_builder){n->b.function, at->parent, at, .position = at->position};
}

static bool is_wide(const ir_value *value) { return value->type == IR_I64 || value->type == IR_U64; }

static bool lies_in(const narrower *n, const ir_value *value, int64_t low) {
    if (ir_is_constant(value)) {
        int64_t number = (int64_t)ir_fold_conversion(IR_I64, value->type, value->bits);
        return number >= low && number <= INT32_MAX;
    }
    return value->id < n->known_count && ir_is_within(n->intervals[value->id], (ir_interval){low, INT32_MAX});
}

static bool fits(const narrower *n, const ir_value *value) {
    return is_wide(value) && lies_in(n, value, value->type == IR_U64 ? 0 : INT32_MIN);
}

static void become_conversion(ir_instruction *at, ir_value *from) {
    at->op = IR_CONVERT;
    at->operand_count = 1;
    at->operands[0] = from;
}

static void narrow_arithmetic(narrower *n, ir_instruction *at) {
    bool are_naturals = true, are_narrow = ir_ops[at->op].gives_bool || fits(n, at->results[0]);
    for (int i = 0; i < at->operand_count; i++) {
        if (!ir_is_integer(at->operands[i]->type)) return;
        are_naturals &= lies_in(n, at->operands[i], 0);
        are_narrow &= fits(n, at->operands[i]);
    }
    /* Without a sign, dividing by a power of two is a shift. */
    bool loses_sign =
        are_naturals && (at->op == IR_DIVIDE || at->op == IR_REMAINDER) && at->operands[0]->type != IR_U32;
    if (!are_narrow && !loses_sign) return;
    ir_value *operands[3] = {0};
    for (int i = 0; i < at->operand_count; i++)
        operands[i] = ir_convert(&n->b, loses_sign ? IR_U32 : IR_I32, at->operands[i]);
    if (!ir_ops[at->op].gives_bool)
        become_conversion(at, ir_apply(&n->b, at->op, operands));
    else
        for (int i = 0; i < at->operand_count; i++) at->operands[i] = operands[i];
}

static void narrow_select(narrower *n, ir_instruction *at) {
    if (!fits(n, at->results[0])) return;
    ir_value *if_true = ir_convert(&n->b, IR_I32, at->operands[1]);
    become_conversion(at,
                      ir_select(&n->b, at->operands[0], if_true, ir_convert(&n->b, IR_I32, at->operands[2])));
}

/* The old value becomes the widening of a new one, so that its uses stay as they are. */
static void narrow_carried(narrower *n, ir_instruction *loop, int place) {
    ir_region *body = loop->regions[0];
    ir_value *wide = body->carried[place];
    body->carried[place] = ir_new_value(n->b.function, IR_VALUE_CARRIED, IR_I32, loop);
    ir_instruction *widening = ir_new_instruction(&n->b, IR_CONVERT, 1, &body->carried[place], 1, wide->type);
    widening->results[0] = wide;
    wide->kind = IR_VALUE_RESULT;
    wide->definition = widening;
    ir_insert(widening, body, body->first);
}

static void narrow_handed_values(narrower *n, ir_instruction *at, const ir_instruction *loop) {
    for (int i = 0; i < at->operand_count; i++)
        at->operands[i] = ir_convert(&n->b, loop->regions[0]->carried[i]->type, at->operands[i]);
}

/* The low half of a sum or a product needs only those of its operands. */
static ir_value *low_half(narrower *n, ir_value *value, int depth) {
    const ir_instruction *made =
        depth && is_wide(value) && value->kind == IR_VALUE_RESULT ? value->definition : NULL;
    if (!made || (made->op != IR_ADD && made->op != IR_SUBTRACT && made->op != IR_MULTIPLY))
        return ir_convert(&n->b, IR_I32, value);
    ir_value *first = low_half(n, made->operands[0], depth - 1);
    return ir_binary(&n->b, made->op, first, low_half(n, made->operands[1], depth - 1));
}

static void narrow_conversion(narrower *n, ir_instruction *at) {
    ir_value *from = at->operands[0];
    ir_type to = at->results[0]->type;
    if (ir_is_float(to) ? fits(n, from) : is_wide(from) && ir_type_size(to) == 4)
        at->operands[0] = low_half(n, from, MOST_INDEX_DEPTH / 2);
}

/* Gives the low 32 bits of `value` less a constant, which is added to `*taken`. */
static ir_value *without_constants(narrower *n, ir_value *value, uint32_t times, uint32_t *taken, int depth) {
    if (ir_is_constant(value)) {
        *taken += times * (uint32_t)value->bits;
        return ir_constant(&n->b, IR_I32, 0);
    }
    const ir_instruction *made = depth && value->kind == IR_VALUE_RESULT ? value->definition : NULL;
    ir_value *const *operands = made ? made->operands : NULL;
    if (made && made->op == IR_CONVERT && ir_op_takes(IR_REMAINDER, operands[0]->type))
        return without_constants(n, operands[0], times, taken, depth);
    if (made && made->op == IR_MULTIPLY && ir_is_constant(operands[1]))
        return ir_binary(
            &n->b, IR_MULTIPLY,
            without_constants(n, operands[0], times * (uint32_t)operands[1]->bits, taken, depth - 1),
            ir_convert(&n->b, IR_I32, operands[1]));
    if (!made || (made->op != IR_ADD && made->op != IR_SUBTRACT)) return ir_convert(&n->b, IR_I32, value);
    ir_value *first = without_constants(n, operands[0], times, taken, depth - 1);
    return ir_binary(
        &n->b, made->op, first,
        without_constants(n, operands[1], made->op == IR_ADD ? times : -times, taken, depth - 1));
}

/* An i32 index in a user's kernel is below 2^30, so it does not wrap when a small constant is taken out. */
static void take_offset(narrower *n, ir_instruction *access) {
    ir_value **index = &access->operands[IR_INDEX_OPERAND];
    if ((*index)->type != IR_I32 || ir_is_constant(*index)) return;
    uint32_t taken = 0;
    ir_value *rest = without_constants(n, *index, 1, &taken, MOST_INDEX_DEPTH);
    if (magnitude((int32_t)taken) > LARGEST_OFFSET) return;
    *index = rest;
    access->as.access.offset += (int32_t)taken;
}

static void narrow_instruction(narrower *n, ir_instruction *at) {
    move_before(n, at);
    if (ir_is_access(at->op)) {
        take_offset(n, at);
    } else if (at->op == IR_SELECT) {
        narrow_select(n, at);
    } else if (at->op == IR_CONVERT) {
        narrow_conversion(n, at);
    } else if (at->op == IR_LOOP) {
        for (int i = 0; i < at->operand_count; i++)
            if (fits(n, at->regions[0]->carried[i])) narrow_carried(n, at, i);
        narrow_handed_values(n, at, at);
    } else if (at->op == IR_CONTINUE) {
        narrow_handed_values(n, at, at->as.target);
    } else if (ir_is_arithmetic(at->op) && at->op != IR_MULTIPLY_HIGH) {
        narrow_arithmetic(n, at);
    }
}

void ir_narrow_integers(arena *scratch, ir_function *function) {
    narrower n = {.b.function = function, .known_count = function->value_count};
    if (!(n.intervals = ir_prove_conditions(scratch, function))) return;
    IR_FOR_EACH_NESTED(at, function->body) narrow_instruction(&n, at);
}
