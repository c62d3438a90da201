#include "ir/knowledge.h"

enum {
    MOST_DEPTH = 8,      /* Of the expressions and conditions that are looked into. */
    FACTS_SEARCHED = 48, /* The latest. */
    FACTS_IN_A_PROOF = 2
};

ir_knowledge_mark ir_mark_knowledge(const ir_knowledge *k) {
    return (ir_knowledge_mark){k->refinements.count, k->facts.count};
}

void ir_forget(ir_knowledge *k, ir_knowledge_mark mark) {
    while (k->refinements.count > mark.refinement_count) {
        ir_refinement undone = k->refinements.items[--k->refinements.count];
        k->intervals[undone.id] = undone.before;
    }
    k->facts.count = mark.fact_count;
}

ir_interval ir_interval_of(const ir_knowledge *k, const ir_value *value) {
    if (ir_is_float(value->type)) return ir_interval_of_type(value->type);
    if (!ir_is_constant(value)) return k->intervals[value->id];
    int64_t number = (int64_t)ir_fold_conversion(IR_I64, value->type, value->bits);
    return (ir_interval){number, number};
}

/* ---- Sums ---- */

static bool add_value(const ir_knowledge *k, ir_sum *to, const ir_value *value, int64_t times, int depth) {
    int64_t product;
    if (times == INT64_MIN) return false;
    if (ir_is_constant(value))
        return !__builtin_mul_overflow(times, ir_interval_of(k, value).low, &product) &&
               !__builtin_add_overflow(to->constant, product, &to->constant);
    if (!depth || !k->is_exact[value->id]) return ir_add_term(to, value, times);
    ir_op op = value->definition->op;
    ir_value *const *operands = value->definition->operands;
    if (op == IR_CONVERT || op == IR_NEGATE)
        return add_value(k, to, operands[0], op == IR_NEGATE ? -times : times, depth - 1);
    if (op == IR_ADD || op == IR_SUBTRACT)
        return add_value(k, to, operands[0], times, depth - 1) &&
               add_value(k, to, operands[1], op == IR_ADD ? times : -times, depth - 1);
    if (op != IR_MULTIPLY || !ir_is_constant(operands[1])) return ir_add_term(to, value, times);
    return !__builtin_mul_overflow(times, ir_interval_of(k, operands[1]).low, &product) &&
           add_value(k, to, operands[0], product, depth - 1);
}

/* y - x - gap. */
static bool find_margin(const ir_knowledge *k, const ir_value *x, int gap, const ir_value *y, int depth,
                        ir_sum *margin) {
    *margin = (ir_sum){.constant = -gap};
    return add_value(k, margin, y, 1, depth) && add_value(k, margin, x, -1, depth);
}

/* The least or greatest value of all the terms but `skipped`, with the constant. */
static bool find_extreme(const ir_knowledge *k, const ir_sum *sum, int skipped, bool greatest,
                         int64_t *extreme) {
    *extreme = sum->constant;
    for (int i = 0; i < sum->count; i++) {
        ir_interval values = ir_interval_of(k, sum->terms[i].value);
        int64_t coefficient = sum->terms[i].coefficient, product;
        if (i == skipped) continue;
        if (__builtin_mul_overflow(coefficient, (coefficient > 0) == greatest ? values.high : values.low,
                                   &product) ||
            __builtin_add_overflow(*extreme, product, extreme))
            return false;
    }
    return true;
}

/* ---- Assuming ---- */

static void refine_terms(ir_knowledge *k, const ir_sum *fact) {
    for (int i = 0; i < fact->count; i++) {
        int id = fact->terms[i].value->id;
        int64_t coefficient = fact->terms[i].coefficient, others;
        if (!find_extreme(k, fact, i, true, &others) || others == INT64_MIN) continue;
        ir_interval refined = k->intervals[id];
        if (coefficient > 0)
            refined.low = larger(refined.low, -divide_down(others, coefficient));
        else
            refined.high = smaller(refined.high, divide_down(others, -coefficient));
        if (refined.low > refined.high) continue;
        ARENA_PUSH(k->memory, &k->refinements, ((ir_refinement){id, k->intervals[id]}));
        k->intervals[id] = refined;
    }
}

void ir_assume_order(ir_knowledge *k, const ir_value *x, int gap, const ir_value *y) {
    ir_sum fact;
    if (find_margin(k, x, gap, y, 0, &fact)) refine_terms(k, &fact);
    if (!find_margin(k, x, gap, y, MOST_DEPTH, &fact)) return;
    refine_terms(k, &fact);
    if (fact.count > 1) ARENA_PUSH(k->memory, &k->facts, fact);
}

/* x + gap <= y. */
typedef struct {
    const ir_value *x, *y;
    int gap;
} ordering;

static bool read_ordering(const ir_knowledge *k, const ir_value *condition, bool truth, ordering *read) {
    if (!ir_made_by(condition, IR_LESS) && !ir_made_by(condition, IR_LESS_EQUAL)) return false;
    ir_value *const *operands = condition->definition->operands;
    *read = (ordering){operands[!truth], operands[truth], (condition->definition->op == IR_LESS) == truth};
    if (read->x->type != IR_U64) return !ir_is_float(read->x->type);
    return ir_interval_of(k, read->x).low >= 0 && ir_interval_of(k, read->y).low >= 0;
}

static void assume_at_depth(ir_knowledge *k, const ir_value *condition, bool truth, int depth);

/* `a && b` is a branch if b reads memory. Where one side gives the other truth, it was not taken. */
static void assume_of_branch(ir_knowledge *k, const ir_value *result, bool truth, int depth) {
    const ir_instruction *branch = result->definition;
    const ir_instruction *ends[2] = {branch->regions[0]->last, branch->regions[1]->last};
    if (branch->results[0] != result || ends[0]->op != IR_YIELD || ends[1]->op != IR_YIELD) return;
    for (int side = 0; side < 2; side++) {
        const ir_value *other = ends[!side]->operands[0];
        if (!ir_is_constant(other) || other->bits == truth) continue;
        assume_at_depth(k, branch->operands[0], side == 0, depth);
        assume_at_depth(k, ends[side]->operands[0], truth, depth);
    }
}

static void assume_at_depth(ir_knowledge *k, const ir_value *condition, bool truth, int depth) {
    if (!depth || condition->kind != IR_VALUE_RESULT) return;
    ir_op op = condition->definition->op;
    ir_value *const *operands = condition->definition->operands;
    ordering order;
    if (read_ordering(k, condition, truth, &order)) {
        ir_assume_order(k, order.x, order.gap, order.y);
    } else if (op == IR_NOT) {
        assume_at_depth(k, operands[0], !truth, depth - 1);
    } else if (op == (truth ? IR_AND : IR_OR)) {
        for (int i = 0; i < 2; i++) assume_at_depth(k, operands[i], truth, depth - 1);
    } else if (op == IR_IF) {
        assume_of_branch(k, condition, truth, depth - 1);
    } else if ((op == IR_EQUAL || op == IR_NOT_EQUAL) && !ir_is_float(operands[0]->type)) {
        bool is_equal = (op == IR_EQUAL) == truth;
        for (int i = 0; i < 2; i++)
            if (is_equal || ir_knows_order(k, operands[i], 0, operands[!i]))
                ir_assume_order(k, operands[i], !is_equal, operands[!i]);
    }
}

void ir_assume(ir_knowledge *k, const ir_value *condition, bool truth) {
    assume_at_depth(k, condition, truth, MOST_DEPTH);
}

/* ---- Proving ---- */

static bool cancels_a_term(const ir_sum *goal, const ir_sum *fact) {
    for (int i = 0; i < goal->count; i++)
        for (int j = 0; j < fact->count; j++)
            if (goal->terms[i].value == fact->terms[j].value &&
                goal->terms[i].coefficient == fact->terms[j].coefficient)
                return true;
    return false;
}

/* A sum is not negative if it stays so when some facts are taken from it. */
static bool is_never_negative(const ir_knowledge *k, const ir_sum *goal, int facts_left) {
    int64_t least;
    if (find_extreme(k, goal, -1, false, &least) && least >= 0) return true;
    for (int i = k->facts.count - 1; facts_left && i >= larger(k->facts.count - FACTS_SEARCHED, 0); i--) {
        if (!cancels_a_term(goal, &k->facts.items[i])) continue;
        ir_sum rest = *goal;
        if (ir_subtract_sum(&rest, &k->facts.items[i]) && is_never_negative(k, &rest, facts_left - 1))
            return true;
    }
    return false;
}

bool ir_knows_order(const ir_knowledge *k, const ir_value *x, int gap, const ir_value *y) {
    ir_sum goal;
    return (find_margin(k, x, gap, y, 0, &goal) && is_never_negative(k, &goal, 0)) ||
           (find_margin(k, x, gap, y, MOST_DEPTH, &goal) && is_never_negative(k, &goal, FACTS_IN_A_PROOF));
}

bool ir_knows(const ir_knowledge *k, const ir_value *condition, bool truth) {
    ordering order;
    return read_ordering(k, condition, truth, &order) && ir_knows_order(k, order.x, order.gap, order.y);
}
