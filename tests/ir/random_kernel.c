/* Random programs over a few u32 variables, with every kind of control flow. They always end. */
#include "base/table.h"
#include "support.h"

enum { VARIABLES = 3, CALLEES = 3, PRIVATE_ELEMENTS = 4, MOST_NESTING = 4 };

typedef struct open_loop {
    ir_instruction *loop;
    ir_value *next_counter; /* NULL in a loop of one turn. */
    struct open_loop *outer;
} open_loop;

typedef struct {
    uint64_t state;
    ir_builder b;
    ir_value *variables[VARIABLES + 1]; /* The last is the innermost counter. */
    ir_buffer *input, *output, *scratch;
    const ir_function *callees[CALLEES];
    int callee_count;
    open_loop *loops;
} generator;

static int below(generator *g, int limit) {
    g->state = hash_word(g->state, 1);
    return (int)((g->state >> 33) % (uint64_t)limit);
}

static ir_value *number(generator *g, int value) { return ir_integer(&g->b, IR_U32, value); }

static ir_value *operand(generator *g) {
    return below(g, 4) ? g->variables[below(g, VARIABLES + 1)] : number(g, below(g, 6) - 1);
}

static ir_value *combine(generator *g, const ir_op *ops, int op_count) {
    ir_value *x = operand(g), *y = operand(g);
    return ir_binary(&g->b, ops[below(g, op_count)], x, y);
}

static ir_value *index_below(generator *g, int power_of_two) {
    return ir_binary(&g->b, IR_AND, operand(g), number(g, power_of_two - 1));
}

static ir_value *condition(generator *g) {
    static const ir_op comparisons[] = {IR_LESS, IR_LESS_EQUAL, IR_EQUAL, IR_NOT_EQUAL};
    if (below(g, 2)) return ir_convert(&g->b, IR_BOOL, index_below(g, 2));
    return combine(g, comparisons, COUNT_OF(comparisons));
}

static ir_value *predicate(generator *g) { return below(g, 3) ? NULL : condition(g); }

static ir_value *scratch_index(generator *g) {
    return below(g, 12) ? number(g, below(g, PRIVATE_ELEMENTS)) : index_below(g, PRIVATE_ELEMENTS);
}

static ir_value *expression(generator *g) {
    static const ir_op ops[] = {IR_ADD, IR_ADD, IR_SUBTRACT, IR_MULTIPLY,  IR_XOR,
                                IR_XOR, IR_OR,  IR_DIVIDE,   IR_REMAINDER, IR_MINIMUM};
    int kind = below(g, 7);
    if (kind > 2) return combine(g, ops, COUNT_OF(ops));
    if (kind == 2 && g->callee_count) {
        ir_value *arguments[VARIABLES];
        for (int i = 0; i < VARIABLES; i++) arguments[i] = operand(g);
        ir_value **results = ir_call(&g->b, g->callees[below(g, g->callee_count)], arguments);
        return results[below(g, VARIABLES)];
    }
    ir_value *index = kind ? scratch_index(g) : index_below(g, RANDOM_KERNEL_ELEMENTS);
    ir_buffer *buffer = kind ? g->scratch : g->output && below(g, 2) ? g->output : g->input;
    return ir_load_one(&g->b, buffer, IR_U32, index, predicate(g));
}

static void store(generator *g) {
    bool is_output = g->output && below(g, 2);
    ir_value *index = is_output ? index_below(g, RANDOM_KERNEL_ELEMENTS) : scratch_index(g);
    ir_value *value = operand(g);
    ir_store_one(&g->b, is_output ? g->output : g->scratch, index, predicate(g), value);
}

static void leave_function(generator *g) {
    for (int i = 0; g->output && i < VARIABLES; i++)
        ir_store_one(&g->b, g->output, number(g, i), NULL, g->variables[i]);
    ir_return(&g->b, g->output ? 0 : VARIABLES, g->variables);
}

static void leave_loop(generator *g, const open_loop *target, bool goes_on) {
    g->variables[VARIABLES] = target->next_counter;
    if (goes_on && target->next_counter)
        ir_continue(&g->b, target->loop, g->variables);
    else
        ir_break(&g->b, target->loop, VARIABLES, g->variables);
}

static void jump(generator *g) {
    const open_loop *target = g->loops;
    while (target && !below(g, 4)) target = target->outer;
    if (target)
        leave_loop(g, target, below(g, 2));
    else
        leave_function(g);
}

static void statements(generator *g, int depth);

static void take_results(generator *g, const ir_instruction *construct, ir_value *const *before) {
    memcpy(g->variables, before, sizeof g->variables);
    for (int i = 0; i < construct->result_count; i++) g->variables[i] = construct->results[i];
}

static void branch(generator *g, int depth) {
    generator before = *g;
    ir_value *chooses = condition(g);
    ir_instruction *made = ir_begin_if(&g->b, chooses, !below(g, 5));
    for (int side = 0; side < 2; side++) {
        if (side) ir_begin_else(&g->b, made);
        memcpy(g->variables, before.variables, sizeof g->variables);
        statements(g, depth + 1);
        if (below(g, 5))
            ir_yield(&g->b, VARIABLES, g->variables);
        else
            jump(g);
    }
    ir_end(&g->b, made);
    take_results(g, made, before.variables);
}

static void loop(generator *g, int depth) {
    generator before = *g;
    ir_builder *b = &g->b;
    ir_value *turns = below(g, 3) ? number(g, below(g, 4)) : index_below(g, 4);
    g->variables[VARIABLES] = number(g, 0);
    open_loop opened = {ir_begin_loop(b, VARIABLES + 1, g->variables), NULL, g->loops};
    opened.loop->as.unroll = below(g, 2);
    memcpy(g->variables, b->region->carried, sizeof g->variables);
    if (below(g, 4)) {
        ir_instruction *finished =
            ir_begin_if(b, ir_binary(b, IR_LESS_EQUAL, turns, g->variables[VARIABLES]), false);
        ir_break(b, opened.loop, VARIABLES, g->variables);
        ir_end(b, finished);
        opened.next_counter = ir_binary(b, IR_ADD, g->variables[VARIABLES], number(g, 1));
    }
    g->loops = &opened;
    statements(g, depth + 1);
    leave_loop(g, &opened, true);
    g->loops = opened.outer;
    ir_end(b, opened.loop);
    take_results(g, opened.loop, before.variables);
}

static void statements(generator *g, int depth) {
    for (int left = below(g, 4) + (depth ? 0 : 3); left > 0; left--) {
        int kind = below(g, depth < MOST_NESTING ? 9 : 6);
        ir_value *value = kind < 4 ? expression(g) : NULL;
        if (value) g->variables[below(g, VARIABLES)] = value;
        if (kind == 4 || kind == 5) store(g);
        if (kind == 6 || kind == 7) branch(g, depth);
        if (kind == 8) loop(g, depth);
    }
}

static ir_function *function(generator *g, arena *memory, bool is_kernel) {
    static const uint32_t squares[RANDOM_KERNEL_ELEMENTS] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121};
    g->b = ir_begin_function(memory, "random", is_kernel);
    ir_function *made = g->b.function;
    made->out_of_line = !is_kernel && !below(g, 4);
    g->input = ir_add_buffer(made, is_kernel ? IR_SPACE_GLOBAL : IR_SPACE_CONSTANT, "input",
                             is_kernel ? 0 : sizeof squares);
    g->input->read_only = true;
    g->input->data = is_kernel ? NULL : squares;
    g->output = is_kernel ? ir_add_buffer(made, IR_SPACE_GLOBAL, "output", 0) : NULL;
    g->scratch = ir_add_buffer(made, IR_SPACE_PRIVATE, "scratch", PRIVATE_ELEMENTS * sizeof(uint32_t));
    for (int i = 0; i <= VARIABLES; i++)
        g->variables[i] = i < (is_kernel ? 2 : VARIABLES) ? ir_add_parameter(made, IR_U32) : number(g, i);
    for (int i = 0; i < PRIVATE_ELEMENTS; i++)
        ir_store_one(&g->b, g->scratch, number(g, i), NULL, operand(g));
    statements(g, 0);
    leave_function(g);
    return made;
}

ir_function *build_random_kernel(arena *memory, uint64_t seed) {
    generator g = {.state = seed};
    for (; g.callee_count < CALLEES; g.callee_count++)
        g.callees[g.callee_count] = function(&g, memory, false);
    return function(&g, memory, true);
}
