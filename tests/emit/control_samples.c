/* Samples of branches, loops and calls. */
#include "emit/corpus.h"

static ir_value *apply(sample *s, ir_op op, ir_value *x, int32_t y) {
    return ir_binary(&s->b, op, x, i32(s, y));
}

static ir_value *is_multiple(sample *s, ir_value *x, int32_t of) {
    return apply(s, IR_EQUAL, apply(s, IR_REMAINDER, x, of), 0);
}

/* Each turn moves every carried value to another's place, which only a simultaneous copy gets right. */
static void expect_rotation(sample *s, ir_type type) {
    ir_builder *b = &s->b;
    GIVEN(s, x, type, hard_value(type, t));
    GIVEN(s, y, type, hard_value(type, t + 300));
    FILL_CELLS(s, fixed, hard_value(type, 2));
    ir_value *initial[] = {x.value, y.value, ir_constant(b, type, fixed[0])};
    ir_range turns =
        ir_begin_range(b, i32(s, 0), apply(s, IR_REMAINDER, s->thread, 7), i32(s, 1), 3, initial);
    ir_value **last =
        ir_end_range(b, &turns, (ir_value *[]){turns.carried[1], turns.carried[2], turns.carried[0]});
    const uint64_t *cells[] = {x.bits, y.bits, fixed};
    for (int i = 0; i < 3; i++) SHOULD_BE(s, "a rotated value", last[i], cells[(i + t % 7) % 3][t]);
}

static int search_on_host(int thread) {
    for (int i = 0, sum = 0;; i++)
        for (int j = i;; j++) {
            if (sum > thread) return sum * 100 + j;
            sum += j + 1;
            if (sum % 3 == 0) break;
        }
}

/* From a rare branch of the inner loop it leaves the outer one, and from a plain branch it continues it. */
static void expect_search(sample *s) {
    ir_builder *b = &s->b;
    ir_instruction *outer = ir_begin_loop(b, 2, (ir_value *[]){i32(s, 0), i32(s, 0)});
    ir_value *i = outer->regions[0]->carried[0];
    ir_instruction *inner = ir_begin_loop(b, 2, outer->regions[0]->carried);
    ir_value *j = inner->regions[0]->carried[0], *sum = inner->regions[0]->carried[1];
    ir_instruction *found = ir_begin_if(b, ir_binary(b, IR_LESS, s->thread, sum), true);
    ir_break(b, outer, 1, (ir_value *[]){ir_binary(b, IR_ADD, apply(s, IR_MULTIPLY, sum, 100), j)});
    ir_end(b, found);
    j = apply(s, IR_ADD, j, 1);
    sum = ir_binary(b, IR_ADD, sum, j);
    ir_instruction *restart = ir_begin_if(b, is_multiple(s, sum, 3), false);
    ir_continue(b, outer, (ir_value *[]){apply(s, IR_ADD, i, 1), sum});
    ir_end(b, restart);
    ir_instruction *never = ir_begin_if(b, apply(s, IR_LESS, sum, 0), false);
    ir_break(b, inner, 0, NULL);
    ir_end(b, never);
    ir_continue(b, inner, (ir_value *[]){j, sum});
    ir_end(b, inner);
    ir_break(b, outer, 1, (ir_value *[]){i32(s, -1)});
    ir_value *result = ir_end(b, outer)[0];
    SHOULD_BE(s, "a search", result, search_on_host(t));
}

static ir_value *sum_below(sample *s, ir_value *end) {
    ir_range terms = ir_begin_range(&s->b, i32(s, 0), end, i32(s, 1), 1, (ir_value *[]){i32(s, 0)});
    return ir_end_range(&s->b, &terms,
                        (ir_value *[]){ir_binary(&s->b, IR_ADD, terms.carried[0], terms.counter)})[0];
}

/* A rare branch inside another, with a loop. Each side reads a cell that is read again after the branch,
 * whose address must not be taken from a side that did not run. */
static void expect_branches(sample *s) {
    ir_builder *b = &s->b;
    int first_cell = s->input.count;
    GIVEN(s, x, IR_I32, 5 * t);
    ir_value *index = ir_binary(b, IR_XOR, own_cell(s, first_cell, IR_I32), i32(s, 2));
    ir_access neighbour = {s->input_buffer, IR_I32, 1, 0, IR_ACCESS_VOLATILE, 0};
    ir_instruction *outer = ir_begin_if(b, is_multiple(s, s->thread, 3), true);
    ir_instruction *inner = ir_begin_if(b, is_multiple(s, s->thread, 2), true);
    ir_yield(b, 1, (ir_value *[]){sum_below(s, apply(s, IR_AND, s->thread, 15))});
    ir_begin_else(b, inner);
    ir_yield(b, 1, ir_load(b, neighbour, index, NULL));
    ir_value *chosen = ir_end(b, inner)[0];
    ir_yield(b, 2, (ir_value *[]){chosen, ir_truth(b, true)});
    ir_begin_else(b, outer);
    ir_yield(b, 2,
             (ir_value *[]){ir_binary(b, IR_ADD, x.value, ir_load(b, neighbour, index, NULL)[0]),
                            is_multiple(s, s->thread, 5)});
    ir_value **results = ir_end(b, outer);
    SHOULD_BE(s, "a branch's number", results[0],
              t % 3   ? 5 * t + 5 * (t ^ 1)
              : t % 2 ? 5 * (t ^ 1)
                      : (t & 15) * ((t & 15) - 1) / 2);
    SHOULD_BE(s, "a branch's truth", results[1], t % 3 == 0 || t % 5 == 0);
    SHOULD_BE(s, "a load after branches", ir_load(b, neighbour, index, NULL)[0], 5 * (t ^ 1));
}

static void build_control_flow(sample *s, ir_type type) {
    begin_plain_sample(s, 1);
    for (int carried = 0; carried < IR_TYPE_COUNT; carried++) expect_rotation(s, (ir_type)carried);
    expect_search(s);
    expect_branches(s);
    static const ir_check check = {KILN_ERROR_ASSERTION, "thread {} does not exist", "Fix the device."};
    ir_require(&s->b, apply(s, IR_LESS, s->thread, s->threads), &check, 1,
               (ir_value *[]){ir_convert(&s->b, type, s->thread)});
}

/* All have one name, which is no identifier. */
static ir_builder begin_callee(sample *s) {
    ir_builder callee = ir_begin_function(s->memory, "0 out.of-line \xc3\xa9", false);
    callee.function->out_of_line = true;
    return callee;
}

static const int32_t primes[] = {2, 3, 5, 7};

/* The prime for the low bits of its argument, by way of a table and a private array. */
static const ir_function *build_look_up(sample *s) {
    ir_builder b = begin_callee(s);
    ir_value *index = ir_binary(&b, IR_AND, ir_add_parameter(b.function, IR_I32), ir_integer(&b, IR_I32, 3));
    ir_buffer *table = ir_add_buffer(b.function, IR_SPACE_CONSTANT, "primes", sizeof primes);
    table->data = primes;
    ir_buffer *copy = ir_add_buffer(b.function, IR_SPACE_PRIVATE, "copy", sizeof primes);
    ir_value *zero = ir_integer(&b, IR_I32, 0);
    ir_store(&b, (ir_access){copy, IR_I32, 4, 0, 0, 0}, zero, NULL,
             ir_load(&b, (ir_access){table, IR_I32, 4, 0, 0, 0}, zero, NULL));
    ir_return(&b, 1, (ir_value *[]){ir_load_one(&b, copy, IR_I32, index, NULL)});
    return b.function;
}

/* Takes a value of each type, then as many again, then a number; returns the first lot if its prime is 3. */
static const ir_function *build_chooser(sample *s, const ir_function *look_up) {
    ir_builder b = begin_callee(s);
    ir_value *lots[2 * IR_TYPE_COUNT];
    for (int i = 0; i < 2 * IR_TYPE_COUNT; i++)
        lots[i] = ir_add_parameter(b.function, (ir_type)(i % IR_TYPE_COUNT));
    ir_value *prime = ir_call(&b, look_up, (ir_value *[]){ir_add_parameter(b.function, IR_I32)})[0];
    ir_instruction *first = ir_begin_if(&b, ir_binary(&b, IR_EQUAL, prime, ir_integer(&b, IR_I32, 3)), false);
    ir_return(&b, IR_TYPE_COUNT, lots);
    ir_end(&b, first);
    ir_return(&b, IR_TYPE_COUNT, lots + IR_TYPE_COUNT);
    return b.function;
}

/* The second lot are the kernel's own arguments, with other bits above them in their slots. */
static void build_calls(sample *s, ir_type type) {
    (void)type;
    begin_plain_sample(s, 1);
    ir_value *arguments[2 * IR_TYPE_COUNT + 1];
    for (int i = 0; i < IR_TYPE_COUNT; i++) {
        GIVEN(s, x, (ir_type)i, hard_value((ir_type)i, t));
        arguments[i] = x.value;
        ir_value *parameter = arguments[IR_TYPE_COUNT + i] = ir_add_parameter(s->b.function, (ir_type)i);
        s->arguments[parameter->slot] = stored_cell((ir_type)i, i == IR_BOOL ? 0 : hard_value((ir_type)i, 7));
    }
    arguments[COUNT_OF(arguments) - 1] = s->thread;
    const ir_function *look_up = build_look_up(s);
    ir_value **chosen = ir_call(&s->b, build_chooser(s, look_up), arguments);
    for (int i = 0; i < IR_TYPE_COUNT; i++)
        SHOULD_BE(s, "a returned value", chosen[i],
                  t % 4 == 1 ? hard_value((ir_type)i, t) : s->arguments[arguments[IR_TYPE_COUNT + i]->slot]);
    SHOULD_BE(s, "a second call", ir_call(&s->b, look_up, &s->thread)[0], primes[t % 4]);
    SHOULD_BE(s, "a constant argument", ir_call(&s->b, look_up, (ir_value *[]){i32(s, 2)})[0], 5);
}

const sample_family control_flow_samples = {"control flow", build_control_flow, TYPE_BIT(IR_I64)};
const sample_family call_samples = {"calls", build_calls, TYPE_BIT(IR_I32)};
