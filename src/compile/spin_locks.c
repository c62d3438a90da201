#include "compile/spin_locks.h"

#include "ir/edit.h"

/* An access has NULL for a predicate that it lacks. */
static bool is_defined_in(const ir_value *operand, const ir_region *region) {
    return operand && ir_encloses(region, ir_region_of(operand));
}

/* ---- Loops that wait ---- */

/* In an instruction's mark: what its results depend on, within the loop that is being looked at. */
enum { ON_THE_TURN = 1, ON_A_POLL = 2 };

/* An access that sees other threads' writes, and that does no more if it is repeated. */
static bool is_repeatable(const ir_instruction *at) {
    if (at->op == IR_LOAD) return at->as.access.flags & IR_ACCESS_VOLATILE;
    if (at->op != IR_ATOMIC) return false;
    const ir_value *amount = at->operands[IR_FIRST_DATA_OPERAND];
    bool accumulates = at->as.access.atomic == IR_ATOMIC_ADD || at->as.access.atomic == IR_ATOMIC_XOR;
    return !accumulates || (ir_is_constant(amount) && amount->bits == 0);
}

static int dependence_of_operands(const ir_instruction *at, const ir_region *body) {
    int dependence = 0;
    for (int i = 0; i < at->operand_count; i++) {
        const ir_value *operand = at->operands[i];
        if (is_defined_in(operand, body))
            dependence |= operand->kind == IR_VALUE_CARRIED ? ON_THE_TURN : operand->definition->mark;
    }
    return dependence;
}

static bool leaves(const ir_instruction *at, const ir_instruction *loop) {
    return at->op == IR_BREAK && at->as.target == loop;
}

/* A helper that returns from inside an endless loop is inlined as a loop round that one, and then a BREAK. */
static bool is_never_reached(const ir_instruction *jump) {
    const ir_instruction *before = jump->previous;
    if (!before || before->op != IR_LOOP) return false;
    IR_FOR_EACH_NESTED(at, before->regions[0])
    if (leaves(at, before)) return false;
    return true;
}

typedef struct {
    const ir_instruction *poll; /* NULL if it is not such a loop. */
    ir_instruction *exit;
} waiting_loop;

/* One with a single way out, that acts on a poll, in this turn or the next. A poll is the same attempt at
 * every turn. A loop that tries with new values, to update a number or probe a table, waits for nobody. */
static waiting_loop as_waiting_loop(ir_instruction *loop) {
    if (loop->op != IR_LOOP) return (waiting_loop){0};
    const ir_region *body = loop->regions[0];
    const ir_instruction *polled = NULL;
    waiting_loop found = {0};
    IR_FOR_EACH_NESTED(at, body) {
        at->mark = dependence_of_operands(at, body);
        if (is_repeatable(at) && !(at->mark & ON_THE_TURN)) {
            polled = at;
            at->mark = ON_A_POLL;
        }
        if ((at->op == IR_IF || at->op == IR_CONTINUE) && at->mark & ON_A_POLL) found.poll = polled;
        if (!leaves(at, loop) || is_never_reached(at)) continue;
        if (found.exit) return (waiting_loop){0};
        found.exit = at;
    }
    return found.exit ? found : (waiting_loop){0};
}

/* ---- The critical section ---- */

enum { MEETS_OTHERS = 1, MAY_WRITE_A_LOCK = 2, RELEASES = 4 };
typedef ARENA_LIST(const ir_instruction *) poll_list;

/* In elements, from what a poll reads to the first that an access reaches. False if only a run can tell. */
static bool find_distance(const ir_instruction *poll, const ir_instruction *access, int64_t *distance) {
    const ir_value *from = poll->operands[IR_INDEX_OPERAND], *to = access->operands[IR_INDEX_OPERAND];
    bool are_constants = ir_is_constant(from) && ir_is_constant(to) && from->type == to->type;
    uint64_t apart = are_constants ? to->bits - from->bits : 0;
    *distance = (int64_t)(apart + (uint64_t)access->as.access.offset - (uint64_t)poll->as.access.offset);
    return (are_constants || from == to) &&
           ir_type_size(poll->as.access.type) == ir_type_size(access->as.access.type);
}

/* A lock may share an array with what it guards. One that is taken by an exchange is released where it was
 * taken, and if the places cannot be compared a plain store is more likely to that data. But a thread that
 * waited for its turn may pass it on anywhere, by a write that is not a mere count. */
static int deeds_of_write(const ir_instruction *write, const ir_instruction *poll) {
    const ir_access *access = &write->as.access, *polled = &poll->as.access;
    if (access->buffer != polled->buffer) return 0;
    bool exchanges = poll->op == IR_ATOMIC &&
                     (polled->atomic == IR_ATOMIC_EXCHANGE || polled->atomic == IR_ATOMIC_COMPARE_EXCHANGE);
    int64_t distance;
    bool releases = find_distance(poll, write, &distance)
                        ? distance <= 0 && distance > -access->count
                        : write->op == IR_ATOMIC || access->flags & IR_ACCESS_VOLATILE;
    bool signals =
        write->op == IR_ATOMIC ? access->atomic == IR_ATOMIC_EXCHANGE : access->flags & IR_ACCESS_VOLATILE;
    return MAY_WRITE_A_LOCK | (releases || (!exchanges && signals) ? RELEASES : 0);
}

static int deeds_of(const ir_instruction *whole, const poll_list *polls) {
    if (ir_ops[whole->op].effect == IR_EFFECT_COLLECTIVE) return MEETS_OTHERS;
    int deeds = 0;
    for (int i = 0; (whole->op == IR_ATOMIC || whole->op == IR_STORE) && i < polls->count; i++)
        deeds |= deeds_of_write(whole, polls->items[i]);
    for (int i = 0; i < 2 && whole->regions[i]; i++)
        for (const ir_instruction *at = whole->regions[i]->first; at; at = at->next)
            deeds |= deeds_of(at, polls);
    return deeds;
}

/* The last instruction of the loop's region that may release its lock, or one taken meanwhile; or NULL. What
 * the threads must do together cannot move, and a later section is left to its own loop. */
static const ir_instruction *find_release(const ir_function *kernel, const ir_instruction *loop,
                                          const ir_instruction *poll) {
    poll_list polls = {0};
    ARENA_PUSH(kernel->memory, &polls, poll);
    const ir_instruction *release = NULL;
    int held = 1;
    for (ir_instruction *at = loop->next; at; at = at->next) {
        int deeds = deeds_of(at, &polls);
        const ir_instruction *another = as_waiting_loop(at).poll;
        if (deeds & MEETS_OTHERS || (another && held <= 0)) break;
        if (another) {
            ARENA_PUSH(kernel->memory, &polls, another);
            held++;
        } else if (deeds & RELEASES) {
            held--;
        }
        if (deeds & MAY_WRITE_A_LOCK) release = at;
    }
    return release;
}

/* ---- Moving it ---- */

static void replace_uses(ir_instruction *first, const ir_region *within, const ir_value *old,
                         ir_value *replacement) {
    for (ir_instruction *at = first; at; at = ir_walk_on(at, within))
        for (int i = 0; i < at->operand_count; i++)
            if (at->operands[i] == old) at->operands[i] = replacement;
}

/* The later code can see what has moved into the loop only as further results of it. */
static void hand_out_values(ir_function *kernel, ir_instruction *loop, ir_instruction *exit) {
    ARENA_LIST(ir_value *) inner = {0}, outer = {0};
    for (ir_instruction *at = loop->next; at; at = ir_walk_on(at, loop->parent))
        for (int i = 0; i < at->operand_count; i++) {
            ir_value *used = at->operands[i];
            if (!is_defined_in(used, loop->regions[0])) continue;
            ARENA_PUSH(kernel->memory, &inner, used);
            ARENA_PUSH(kernel->memory, &outer, ir_new_value(kernel, IR_VALUE_RESULT, used->type, loop));
            replace_uses(at, loop->parent, used, outer.items[outer.count - 1]);
        }
    exit->operand_count = loop->result_count = inner.count;
    exit->operands = inner.items;
    loop->results = outer.items;
}

/* They never run, but would have to give the loop's new results. */
static void drop_other_exits(const ir_instruction *loop, const ir_instruction *exit) {
    const ir_region *body = loop->regions[0];
    IR_FOR_EACH_NESTED(at, body) {
        if (at == exit || !leaves(at, loop)) continue;
        at->op = IR_CONTINUE;
        at->operand_count = body->carried_count;
        at->operands = body->carried;
    }
}

static void move_into_loop(ir_function *kernel, ir_instruction *loop, ir_instruction *exit,
                           const ir_instruction *last) {
    drop_other_exits(loop, exit);
    for (int i = 0; i < loop->result_count; i++)
        replace_uses(loop->next, loop->parent, loop->results[i], exit->operands[i]);
    for (ir_instruction *moved = NULL; moved != last;) {
        moved = loop->next;
        ir_remove(moved);
        ir_insert(moved, exit->parent, exit);
    }
    hand_out_values(kernel, loop, exit);
}

/* The walk goes on into what it has just moved, so it also meets a lock that is taken inside another. */
void enclose_critical_sections(ir_function *kernel) {
    IR_FOR_EACH_NESTED(at, kernel->body) {
        waiting_loop waiting = as_waiting_loop(at);
        const ir_instruction *release = waiting.poll ? find_release(kernel, at, waiting.poll) : NULL;
        if (release) move_into_loop(kernel, at, waiting.exit, release);
    }
}
