#include "support.h"

static arena memory;
arena *const test_memory = &memory;

static kiln_status run_body(arena *unused, void *test) {
    (void)unused;
    run_once(test);
    return KILN_OK;
}

void run_in_arena(const test_case *test) {
    test_case running = *test;
    if (with_arena(&memory, run_body, &running) != KILN_OK)
        report_failure(__FILE__, __LINE__, "out of memory");
    free_arena(&memory);
}

int count_ops(const ir_function *function, ir_op op) {
    int count = 0;
    IR_FOR_EACH_NESTED(at, function->body) count += at->op == op;
    return count;
}

ir_instruction *find_op(const ir_function *function, ir_op op) {
    IR_FOR_EACH_NESTED(at, function->body) {
        if (at->op == op) return at;
    }
    return NULL;
}

const char *printed(const ir_function *function) {
    text out = {0};
    ir_print(&out, function);
    const char *kept = arena_string(&memory, text_string(&out), out.length);
    free_text(&out);
    return kept;
}
