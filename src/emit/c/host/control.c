/* Branches, loops and jumps. Masked code does no harm when no lane is active, so only speed, and loops that
 * might not end, need a test for that. */
#include "emit/c/host/lanes.h"

/* How much more often a loop's body is thought to run than what surrounds it. */
enum { TURNS_OF_A_LOOP = 16 };

/* ---- Masks ---- */

static pack_variable *new_mask(lane_writer *l, const char *expression) {
    return variable_holding(l, "mask", expression);
}

static void add_active_lanes(lane_writer *l, pack_variable *to) {
    const char *name = use_variable(l, to);
    c_line(l->w, "%s |= %s;", name, active_lanes(l));
}

/* Moves to where the construct's own lines go. */
static void step_out_to(lane_writer *l, const construct *c) {
    if (c->is_outer)
        close_stretch(l);
    else
        open_stretch(l);
}

/* Whether any lane is active: in the group for an outer construct, and otherwise in the pack. */
static const char *is_any_active(lane_writer *l, const construct *c) {
    c_writer *w = l->w;
    if (!c->is_outer) return C_FORMAT(w, "lane_bits(%s)", active_lanes(l));
    close_stretch(l);
    const char *found = c_temporary(w, "u32", "0"), *active = active_lanes(l);
    c_line(w, "%s |= lane_bits(%s);", found, active);
    close_stretch(l);
    return found;
}

static void close_block(lane_writer *l, const construct *c) {
    step_out_to(l, c);
    c_close(l->w);
}

/* ---- Handing values over ---- */

static const char *in_form_of(lane_writer *l, const ir_value *to, const ir_value *value) {
    return pattern_of(l, to).kind == SPREAD_VARYING ? vector_of(l, value) : storage_of(l, value);
}

static void assign_lanes(lane_writer *l, const char *to, ir_type type, const char *value, bool is_masked) {
    c_line(l->w, "%s = %s;", to, is_masked ? select_lanes(l, type, active_lanes(l), value, to) : value);
}

/* Those of the values that are uniform, or the others. All change at once. */
static void hand_over_some(lane_writer *l, ir_value *const *to, const ir_instruction *from, bool are_uniform,
                           bool is_masked) {
    const char **values = NEW_ARRAY(l->w->module->memory, const char *, (size_t)from->operand_count);
    for (int i = 0; i < from->operand_count; i++) {
        const ir_value *value = from->operands[i];
        if ((pattern_of(l, to[i]).kind == SPREAD_UNIFORM) != are_uniform || value == to[i]) continue;
        if (!are_uniform) open_stretch(l);
        values[i] = in_form_of(l, to[i], value);
        if (from->op == IR_CONTINUE && value->kind == IR_VALUE_CARRIED)
            values[i] = c_temporary(l->w, storage_type(l, to[i]), values[i]);
    }
    for (int i = 0; i < from->operand_count; i++)
        if (values[i]) assign_lanes(l, storage_of(l, to[i]), to[i]->type, values[i], is_masked);
}

/* Only an outer construct has uniform values, and they change once every pack is done with the old ones. */
static void hand_over(lane_writer *l, const construct *c, ir_value *const *to, const ir_instruction *from) {
    hand_over_some(l, to, from, false, false);
    step_out_to(l, c);
    hand_over_some(l, to, from, true, false);
}

/* ---- Branches ---- */

static void write_yield(lane_writer *l, const ir_instruction *yield) {
    construct *c = construct_of(l, yield->parent->owner);
    if (c->finished) add_active_lanes(l, c->finished);
    if (c->is_masked)
        hand_over_some(l, c->of->results, yield, false, c->has_results_set);
    else
        hand_over(l, c, c->of->results, yield);
    c->has_results_set = true;
}

static void write_masked_arm(lane_writer *l, const construct *c, int arm, pack_variable *lanes) {
    const ir_region *region = c->of->regions[arm];
    bool is_tested = region->first != region->last && !(c->of->as.rare && arm == 1);
    l->active = lanes;
    if (is_tested) c_open(l->w, c->of->as.rare ? "if (RARELY(%s))" : "if (%s)", is_any_active(l, c));
    write_lane_region(l, region);
    if (is_tested) close_block(l, c);
}

static void write_masked_branch(lane_writer *l, const construct *c) {
    c_writer *w = l->w;
    const char *condition = vector_of(l, c->of->operands[0]);
    pack_variable *taken = new_mask(l, C_FORMAT(w, "%s & %s", active_lanes(l), condition));
    pack_variable *others = new_mask(l, C_FORMAT(w, "%s ^ %s", active_lanes(l), use_variable(l, taken)));
    if (!c->is_by_lane) {
        write_masked_arm(l, c, 0, taken);
        write_masked_arm(l, c, 1, others);
        return;
    }
    write_masked_arm(l, c, 1, others);
    write_by_lane(l, c->of, use_variable(l, taken));
}

static void write_plain_branch(lane_writer *l, const construct *c) {
    pack_variable *entering = l->active;
    step_out_to(l, c);
    c_open(l->w, "if (%s)", storage_of(l, c->of->operands[0]));
    write_lane_region(l, c->of->regions[0]);
    step_out_to(l, c);
    l->w->depth--;
    c_open(l->w, "} else");
    l->active = entering;
    write_lane_region(l, c->of->regions[1]);
    close_block(l, c);
}

/* ---- Loops ---- */

static const char *next_of(lane_writer *l, const construct *loop, int i) {
    return loop->next[i] ? use_variable(l, loop->next[i]) : C_FORMAT(l->w, "next%d_%d", loop->label, i);
}

static void write_masked_jump(lane_writer *l, const construct *loop, const ir_instruction *jump) {
    add_active_lanes(l, jump->op == IR_BREAK ? loop->finished : loop->repeating);
    if (jump->op == IR_BREAK) {
        hand_over_some(l, loop->of->results, jump, false, true);
        return;
    }
    for (int i = 0; i < jump->operand_count; i++) {
        const ir_value *carried = loop->of->regions[0]->carried[i];
        const char *value = in_form_of(l, carried, jump->operands[i]);
        assign_lanes(l, next_of(l, loop, i), carried->type, value, !loop->has_one_continue);
    }
}

static void write_jump(lane_writer *l, const ir_instruction *jump) {
    const construct *loop = construct_of(l, jump->as.target);
    if (loop->is_masked) {
        write_masked_jump(l, loop, jump);
        return;
    }
    bool leaves = jump->op == IR_BREAK;
    hand_over(l, loop, leaves ? loop->of->results : loop->of->regions[0]->carried, jump);
    c_line(l->w, "goto %s%d;", leaves ? "leave" : "repeat", loop->label);
}

static void declare_next(lane_writer *l, construct *loop) {
    const ir_region *body = loop->of->regions[0];
    loop->next = NEW_ARRAY(l->w->module->memory, pack_variable *, (size_t)body->carried_count);
    for (int i = 0; i < body->carried_count; i++) {
        const char *type = storage_type(l, body->carried[i]);
        if (pattern_of(l, body->carried[i]).kind == SPREAD_UNIFORM)
            append(l->w->declarations, "    %s %s = 0;\n", type, next_of(l, loop, i));
        else
            loop->next[i] = new_pack_variable(l, type);
    }
}

static void advance_carried(lane_writer *l, const construct *loop, bool are_uniform) {
    const ir_region *body = loop->of->regions[0];
    for (int i = 0; i < body->carried_count; i++) {
        if ((loop->next[i] == NULL) != are_uniform) continue;
        const char *next = next_of(l, loop, i);
        c_line(l->w, "%s = %s;", storage_of(l, body->carried[i]), next);
    }
}

static void write_masked_loop(lane_writer *l, construct *loop) {
    c_writer *w = l->w;
    pack_variable *turn = l->active = new_mask(l, active_lanes(l));
    declare_next(l, loop);
    step_out_to(l, loop);
    c_open(w, "for (;;)");
    c_line(w, "if (!%s) break;", is_any_active(l, loop));
    loop->repeating = new_mask(l, "NO_LANES");
    write_lane_region(l, loop->of->regions[0]);
    const char *repeating = use_variable(l, loop->repeating);
    c_line(w, "%s = %s;", use_variable(l, turn), repeating);
    advance_carried(l, loop, false);
    step_out_to(l, loop);
    advance_carried(l, loop, true);
    c_close(w);
}

static void write_plain_loop(lane_writer *l, const construct *loop) {
    c_open(l->w, "if (%s) for (;;)", l->active ? is_any_active(l, loop) : "1");
    write_lane_region(l, loop->of->regions[0]);
    step_out_to(l, loop);
    c_line(l->w, "repeat%d:;", loop->label);
    c_close(l->w);
    c_line(l->w, "leave%d:;", loop->label);
}

static void write_loop(lane_writer *l, construct *loop) {
    hand_over(l, loop, loop->of->regions[0]->carried, loop->of);
    l->weight *= TURNS_OF_A_LOOP;
    l->inner_loops += !loop->is_outer;
    if (loop->is_masked)
        write_masked_loop(l, loop);
    else
        write_plain_loop(l, loop);
    l->inner_loops -= !loop->is_outer;
    l->weight /= TURNS_OF_A_LOOP;
}

static void write_construct(lane_writer *l, construct *c) {
    pack_variable *entering = l->active;
    bool is_loop = c->of->op == IR_LOOP;
    c->label = l->w->label_count++;
    c->has_results_set = false;
    c->finished = c->loses_lanes || (is_loop && c->is_masked) ? new_mask(l, "NO_LANES") : NULL;
    if (is_loop)
        write_loop(l, c);
    else if (c->is_masked)
        write_masked_branch(l, c);
    else
        write_plain_branch(l, c);
    l->active = c->loses_lanes ? c->finished : entering;
}

void write_lane_region(lane_writer *l, const ir_region *region) {
    for (const ir_instruction *at = region->first; at; at = at->next) {
        switch (at->op) {
        case IR_LOAD:
        case IR_STORE:
        case IR_ATOMIC: write_lane_access(l, at); break;
        case IR_BARRIER:
        case IR_SUBGROUP_BARRIER:
        case IR_SHUFFLE:
        case IR_BALLOT: write_collective(l, at); break;
        case IR_FENCE:
            open_stretch(l);
            c_instruction(l->w, at);
            break;
        case IR_CALL: write_by_lane(l, at, active_lanes(l)); break;
        case IR_IF:
        case IR_LOOP: write_construct(l, construct_of(l, at)); break;
        case IR_YIELD: write_yield(l, at); break;
        case IR_BREAK:
        case IR_CONTINUE: write_jump(l, at); break;
        case IR_RETURN: break;
        default: write_pure(l, at);
        }
    }
}
