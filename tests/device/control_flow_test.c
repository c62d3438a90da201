/* Random nests of branches, loops and jumps give each thread what it would get if it ran alone. */
#include "sketch.h"

enum { VARIABLES = 3, MAX_DEPTH = 4, TURNS = 3, THREADS = 100, PROGRAMS = 60 };

/* A program over a few variables, which is both run directly and built as IR. */
typedef struct statement {
    enum { MIX, SWAP, BRANCH, LOOP, BREAK, CONTINUE, RETURN } kind;
    int x, y;        /* Variables. A branch or a jump is taken if a bit of x is set. */
    uint32_t number; /* A multiplier, that bit, or how many loops a jump passes. */
    struct statement *inner[2], *next;
} statement;

static uint64_t random_state;

static uint32_t random_below(uint32_t limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33) % limit;
}

static statement *invent(arena *memory, int depth, int loops) {
    statement *first = NULL;
    for (uint32_t count = depth ? random_below(4) : 6; count > 0; count--) {
        statement *s = NEW(memory, statement);
        *s = (statement){random_below(RETURN + 1), (int)random_below(VARIABLES), (int)random_below(VARIABLES),
                         random_below(1 << 30), .next = first};
        bool nests = s->kind == BRANCH || s->kind == LOOP;
        if ((nests && depth == MAX_DEPTH) || (s->kind == RETURN && depth < 2)) s->kind = MIX;
        if ((s->kind == BREAK || s->kind == CONTINUE) && !loops) s->kind = depth < MAX_DEPTH ? LOOP : MIX;
        if (s->kind == BRANCH || s->kind == LOOP)
            s->inner[0] = invent(memory, depth + 1, loops + (s->kind == LOOP));
        if (s->kind == BRANCH) s->inner[1] = invent(memory, depth + 1, loops);
        first = s;
    }
    return first;
}

static uint32_t tested_bit(const statement *s) { return 1u << (s->number % 13 + 4); }
static int jump_target(const statement *s, int loops) { return (int)(s->number % (uint32_t)loops); }

/* ---- One thread, in C ---- */

/* The jump that leaves the statements, if any. `target` gets the depth of its loop. */
static const statement *perform(const statement *s, uint32_t *v, int loops, int *target) {
    for (; s; s = s->next) {
        const statement *jump = NULL;
        uint32_t x = v[s->x], y = v[s->y];
        if (s->kind == MIX) v[s->x] = x * (s->number | 1) + (y >> 3);
        if (s->kind == SWAP) v[s->x] = y, v[s->y] = x;
        if (s->kind == BRANCH) jump = perform(s->inner[!(x & tested_bit(s))], v, loops, target);
        for (int turn = 0; s->kind == LOOP && turn < TURNS && !jump; turn++) {
            jump = perform(s->inner[0], v, loops + 1, target);
            if (!jump || *target != loops) continue;
            if (jump->kind == BREAK) turn = TURNS;
            jump = NULL;
        }
        if (s->kind >= BREAK && x & tested_bit(s)) {
            *target = s->kind == RETURN ? -1 : jump_target(s, loops);
            jump = s;
        }
        if (jump) return jump;
    }
    return NULL;
}

/* ---- All threads, in IR. The last variable of a loop is its next turn. ---- */

typedef struct {
    ir_value *v[VARIABLES + 1];
} values;

static ir_buffer *out;
static ir_instruction *open_loops[MAX_DEPTH];
static ir_value *next_turns[MAX_DEPTH];

static void store_and_return(values now) {
    for (int i = 0; i < VARIABLES; i++)
        STORE(out, OP(ADD, OP(MULTIPLY, LOCAL_ID, U32(VARIABLES)), U32(i)), now.v[i]);
    ir_return(b, 0, NULL);
}

static values take(ir_value **given) {
    values taken = {0};
    memcpy(taken.v, given, VARIABLES * sizeof(ir_value *));
    return taken;
}

static void build_jump(int kind, int target, values now) {
    now.v[VARIABLES] = next_turns[target];
    if (kind == BREAK)
        ir_break(b, open_loops[target], VARIABLES, now.v);
    else
        ir_continue(b, open_loops[target], now.v);
}

static values build(const statement *s, values now, int loops) {
    for (; s; s = s->next) {
        ir_value *x = now.v[s->x], *y = now.v[s->y],
                 *is_set = OP(NOT_EQUAL, OP(AND, x, U32(tested_bit(s))), U32(0));
        if (s->kind == MIX)
            now.v[s->x] = OP(ADD, OP(MULTIPLY, x, U32(s->number | 1)), OP(SHIFT_RIGHT, y, U32(3)));
        if (s->kind == SWAP) now.v[s->x] = y, now.v[s->y] = x;
        if (s->kind == RETURN) WHEN(is_set) store_and_return(now);
        if (s->kind == BREAK || s->kind == CONTINUE)
            WHEN(is_set) build_jump(s->kind, jump_target(s, loops), now);
        if (s->kind == BRANCH) {
            ir_instruction *branch = ir_begin_if(b, is_set, false);
            ir_yield(b, VARIABLES, build(s->inner[0], now, loops).v);
            ir_begin_else(b, branch);
            ir_yield(b, VARIABLES, build(s->inner[1], now, loops).v);
            now = take(ir_end(b, branch));
        }
        if (s->kind == LOOP) {
            now.v[VARIABLES] = U32(0);
            ir_instruction *loop = open_loops[loops] = ir_begin_loop(b, VARIABLES + 1, now.v);
            ir_value **carried = loop->regions[0]->carried;
            WHEN(OP(EQUAL, carried[VARIABLES], U32(TURNS))) build_jump(BREAK, loops, take(carried));
            next_turns[loops] = OP(ADD, carried[VARIABLES], U32(1));
            build_jump(CONTINUE, loops, build(s->inner[0], take(carried), loops + 1));
            now = take(ir_end(b, loop));
        }
    }
    return now;
}

TEST_ON_EVERY_DEVICE(divergent_threads_each_follow_their_own_path) {
    for (int seed = 0; seed < PROGRAMS; seed++) {
        sketch("random");
        random_state = (uint64_t)seed;
        const statement *program = invent(b->function->memory, 0, 0);
        uint32_t got[THREADS][VARIABLES];
        out = global("out", sizeof got, NULL);
        values start = {{OP(MULTIPLY, LOCAL_ID, U32(2654435761)), OP(MULTIPLY, LOCAL_ID, U32(40503)),
                         parameter(IR_U32, 0x1234567)}};
        store_and_return(build(program, start, 0));
        EXPECT_OK(run(1, THREADS));
        EXPECT_OK(fetch(out, got));
        for (uint32_t thread = 0; thread < THREADS; thread++) {
            uint32_t expected[VARIABLES] = {thread * 2654435761u, thread * 40503, 0x1234567};
            perform(program, expected, 0, &(int){0});
            EXPECT_THAT(!memcmp(got[thread], expected, sizeof expected), "program %d, thread %u", seed,
                        thread);
        }
    }
}
