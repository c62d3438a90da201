/* What is known of a function's integers at one place in it: an interval for each, and inequalities between
 * them from the conditions on the way there. */
#ifndef KILN_IR_KNOWLEDGE_H
#define KILN_IR_KNOWLEDGE_H

#include "ir/intervals.h"

typedef struct {
    int id;
    ir_interval before;
} ir_refinement;

typedef struct {
    arena *memory;
    ir_interval *intervals; /* By id. */
    bool *is_exact;         /* By id: the instruction that gives the value does not wrap. */
    ARENA_LIST(ir_refinement) refinements;
    ARENA_LIST(ir_sum) facts; /* None is negative. */
} ir_knowledge;

typedef struct {
    int refinement_count, fact_count;
} ir_knowledge_mark;

ir_knowledge_mark ir_mark_knowledge(const ir_knowledge *k);
/* Forgets what was assumed after the mark. */
void ir_forget(ir_knowledge *k, ir_knowledge_mark mark);

ir_interval ir_interval_of(const ir_knowledge *k, const ir_value *value);
void ir_assume(ir_knowledge *k, const ir_value *condition, bool truth);
/* These two are about x + gap <= y. */
void ir_assume_order(ir_knowledge *k, const ir_value *x, int gap, const ir_value *y);
bool ir_knows_order(const ir_knowledge *k, const ir_value *x, int gap, const ir_value *y);
/* Whether a comparison of integers is sure to have this outcome. */
bool ir_knows(const ir_knowledge *k, const ir_value *condition, bool truth);

#endif
