/* Finds an interval for each integer, and drops the conditions that are sure to hold. A loop's values start
 * from the hope that they never move, and the function is walked again until nothing more is given up. */
#include "ir/knowledge.h"
#include "ir/passes.h"

enum { MOST_WALKS = 32, MOST_CONJUNCT_DEPTH = 8, LARGEST_GROUP = 1024, WIDEST_SUBGROUP = 64 };

typedef struct {
    bool may_rise, may_fall;
} drift;

typedef struct {
    ir_knowledge known;
    ir_function *function;
    ir_interval *defined; /* By id: what is known where the value is defined. */
    drift *drifts;        /* By id, of carried values. */
    bool has_changed, rewrites;
} prover;

static const ir_interval nothing = {INT64_MAX, INT64_MIN};

static void define(prover *p, const ir_value *value, ir_interval interval) {
    if (interval.low > interval.high) interval = ir_interval_of_type(value->type);
    p->known.intervals[value->id] = p->defined[value->id] = interval;
}

/* ---- Plain instructions ---- */

static ir_interval interval_of_query(const ir_function *function, const ir_instruction *query) {
    if (!ir_has_axis(query->op)) return (ir_interval){0, WIDEST_SUBGROUP - (query->op == IR_LANE_ID)};
    int size = function->group_size[query->as.axis];
    int64_t groups = function->grid_limit ? function->grid_limit / larger(size, 1) : INT32_MAX;
    int64_t count = query->op == IR_GROUP_ID || query->op == IR_GROUP_COUNT ? groups
                    : size                                                  ? size
                                                                            : LARGEST_GROUP;
    return query->op == IR_LOCAL_ID || query->op == IR_GROUP_ID ? (ir_interval){0, count - 1}
                                                                : (ir_interval){1, count};
}

static ir_interval interval_if(prover *p, const ir_value *condition, bool truth, const ir_value *value) {
    ir_knowledge_mark mark = ir_mark_knowledge(&p->known);
    ir_assume(&p->known, condition, truth);
    ir_interval interval = ir_interval_of(&p->known, value);
    ir_forget(&p->known, mark);
    return interval;
}

/* False if nothing is known of the result, or it may have wrapped. */
static bool find_interval(prover *p, const ir_instruction *at, ir_interval *found) {
    ir_value *const *operands = at->operands;
    ir_type type = at->results[0]->type;
    if (at->op >= IR_LOCAL_ID && at->op <= IR_SUBGROUP_WIDTH) {
        *found = interval_of_query(p->function, at);
        return true;
    }
    if (at->op == IR_SELECT) {
        *found = ir_cover(interval_if(p, operands[0], true, operands[1]),
                          interval_if(p, operands[0], false, operands[2]));
        return true;
    }
    if (at->op == IR_CONVERT) {
        *found = ir_interval_of(&p->known, operands[0]);
        return !ir_is_float(operands[0]->type) && ir_is_within(*found, ir_interval_of_type(type));
    }
    if (!ir_is_arithmetic(at->op)) return false;
    ir_interval last = ir_interval_of(&p->known, operands[at->operand_count - 1]);
    if ((at->op == IR_DIVIDE || at->op == IR_REMAINDER) && !last.low && last.high)
        last.low = ir_knows_order(&p->known, &(ir_value){IR_VALUE_CONSTANT, .type = type}, 1, operands[1]);
    return ir_apply_to_intervals(at->op, type, ir_interval_of(&p->known, operands[0]), last, found);
}

static void note_results(prover *p, const ir_instruction *at) {
    for (int i = 0; i < at->result_count; i++) define(p, at->results[i], nothing);
    if (at->result_count != 1 || !ir_is_integer(at->results[0]->type)) return;
    const ir_value *result = at->results[0];
    ir_interval found;
    if (!(p->known.is_exact[result->id] = find_interval(p, at, &found))) return;
    define(p, result, found);
    if (at->op == IR_REMAINDER) ir_assume_order(&p->known, result, 1, at->operands[1]);
    for (int i = 0; i < 2 && at->op == IR_MINIMUM; i++)
        ir_assume_order(&p->known, result, 0, at->operands[i]);
}

/* ---- Conditions ---- */

/* Instructions that this adds give truth values, of which nothing is asked. */
static ir_value *without_proved_parts(prover *p, ir_builder *b, ir_value *condition, int depth) {
    if (ir_knows(&p->known, condition, true)) return ir_truth(b, true);
    const ir_instruction *both = depth ? ir_made_by(condition, IR_AND) : NULL;
    if (!both) return condition;
    ir_value *first = without_proved_parts(p, b, both->operands[0], depth - 1);
    ir_value *second = without_proved_parts(p, b, both->operands[1], depth - 1);
    bool is_same = first == both->operands[0] && second == both->operands[1];
    return is_same ? condition : ir_binary(b, IR_AND, first, second);
}

static void prove_condition(prover *p, ir_instruction *at) {
    ir_value **condition = ir_is_access(at->op)                    ? &at->operands[IR_PREDICATE_OPERAND]
                           : at->op == IR_CHECK || at->op == IR_IF ? &at->operands[0]
                                                                   : NULL;
    if (!p->rewrites || !condition || !*condition) return;
    ir_builder b = {p->function, at->parent, at, .position = at->position};
    *condition = without_proved_parts(p, &b, *condition, MOST_CONJUNCT_DEPTH);
}

/* ---- Control flow ---- */

static void walk_region(prover *p, ir_region *region);

static int64_t next_limit(int64_t reached) {
    static const int64_t limits[] = {-1, INT32_MAX, (int64_t)1 << 61};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (reached <= limits[i]) return limits[i];
    return INT64_MAX;
}

static void carry(prover *p, const ir_value *carried, const ir_value *next) {
    if (!ir_is_integer(carried->type)) return;
    ir_interval *hoped = &p->defined[carried->id], reached = ir_interval_of(&p->known, next),
                most = ir_interval_of_type(carried->type);
    drift *moves = &p->drifts[carried->id];
    bool rises = !moves->may_rise && !ir_knows_order(&p->known, next, 0, carried);
    bool falls = !moves->may_fall && !ir_knows_order(&p->known, carried, 0, next);
    p->has_changed |= rises || falls || !ir_is_within(reached, *hoped);
    moves->may_rise |= rises;
    moves->may_fall |= falls;
    if (reached.high > hoped->high) hoped->high = smaller(next_limit(reached.high), most.high);
    if (reached.low < hoped->low) hoped->low = larger(~next_limit(~reached.low), most.low);
}

static void pass_values(prover *p, const ir_instruction *jump) {
    const ir_instruction *receiver = ir_receiver(jump);
    for (int i = 0; receiver && i < jump->operand_count; i++) {
        if (jump->op == IR_CONTINUE) {
            carry(p, receiver->regions[0]->carried[i], jump->operands[i]);
        } else {
            ir_interval *result = &p->defined[receiver->results[i]->id];
            *result = ir_cover(*result, ir_interval_of(&p->known, jump->operands[i]));
        }
    }
}

static void enter_loop(prover *p, const ir_instruction *loop) {
    for (int i = 0; i < loop->operand_count; i++) {
        const ir_value *carried = loop->regions[0]->carried[i], *initial = loop->operands[i];
        bool is_integer = ir_is_integer(carried->type);
        define(p, carried,
               is_integer ? ir_cover(p->defined[carried->id], ir_interval_of(&p->known, initial)) : nothing);
        if (is_integer && !p->drifts[carried->id].may_rise) ir_assume_order(&p->known, carried, 0, initial);
        if (is_integer && !p->drifts[carried->id].may_fall) ir_assume_order(&p->known, initial, 0, carried);
    }
}

/* `condition` is that of an IF, as it was before any part was dropped. */
static void walk_nested(prover *p, const ir_instruction *at, const ir_value *condition) {
    for (int i = 0; i < at->result_count; i++) p->defined[at->results[i]->id] = nothing;
    for (int side = 0; side < 2 && at->regions[side]; side++) {
        ir_knowledge_mark mark = ir_mark_knowledge(&p->known);
        if (condition)
            ir_assume(&p->known, condition, side == 0);
        else
            enter_loop(p, at);
        walk_region(p, at->regions[side]);
        ir_forget(&p->known, mark);
    }
    for (int i = 0; i < at->result_count; i++) define(p, at->results[i], p->defined[at->results[i]->id]);
    for (int side = 0; condition && side < 2; side++)
        if (at->regions[side]->last->op != IR_YIELD) ir_assume(&p->known, condition, side != 0);
}

static void walk_region(prover *p, ir_region *region) {
    for (ir_instruction *at = region->first; at; at = at->next) {
        const ir_value *condition = at->op == IR_IF ? at->operands[0] : NULL;
        prove_condition(p, at);
        if (at->regions[0])
            walk_nested(p, at, condition);
        else if (ir_ops[at->op].effect == IR_EFFECT_ENDS)
            pass_values(p, at);
        else
            note_results(p, at);
    }
}

static void walk_function(prover *p) {
    p->has_changed = false;
    walk_region(p, p->function->body);
    ir_forget(&p->known, (ir_knowledge_mark){0});
}

const ir_interval *ir_prove_conditions(arena *scratch, ir_function *function) {
    int count = function->value_count;
    prover p = {.known = {scratch, NEW_ARRAY(scratch, ir_interval, count),
                          .is_exact = NEW_ARRAY(scratch, bool, count)},
                .function = function,
                .defined = NEW_ARRAY(scratch, ir_interval, count),
                .drifts = NEW_ARRAY(scratch, drift, count),
                .has_changed = true};
    for (int id = 0; id < count; id++) p.defined[id] = nothing;
    for (int i = 0; i < function->parameters.count; i++) {
        const ir_value *parameter = function->parameters.items[i];
        define(&p, parameter, parameter->limit ? (ir_interval){0, parameter->limit - 1} : nothing);
    }
    for (int walk = 0; walk < MOST_WALKS && p.has_changed; walk++) walk_function(&p);
    if (p.has_changed) return NULL;
    p.rewrites = true;
    walk_function(&p);
    return p.defined;
}
