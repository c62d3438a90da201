/* IR as text, for people. */
#include "base/letters.h"
#include "ir/edit.h"
#include "ir/semantics.h"

#include <inttypes.h>

typedef struct {
    text *out;
    arena *memory;
    ir_function_list functions;
} printer;

static void print_value(text *out, const ir_value *value) {
    if (!value) {
        append(out, "none");
    } else if (!ir_is_constant(value)) {
        append(out, "%%%d", value->id);
    } else if (value->type == IR_BOOL) {
        append(out, "%s", value->bits ? "true" : "false");
    } else {
        if (ir_is_float(value->type))
            append(out, "%.*g", value->type == IR_F64 ? 17 : 9, ir_widen_float(value->type, value->bits));
        else if (ir_is_signed(value->type))
            append(out, "%" PRId64, (int64_t)ir_widen_integer(value->type, value->bits));
        else
            append(out, "%" PRIu64, value->bits);
        append(out, ":%s", ir_type_name(value->type));
    }
}

static void print_definitions(text *out, int count, ir_value *const *values) {
    for (int i = 0; i < count; i++)
        append(out, "%s%%%d:%s", i ? ", " : "", values[i]->id, ir_type_name(values[i]->type));
}

static void print_operands(text *out, const ir_instruction *instruction, int first) {
    for (int i = first; i < instruction->operand_count; i++) {
        append(out, "%s", i > first ? ", " : " ");
        print_value(out, instruction->operands[i]);
    }
}

static void print_access(text *out, const ir_instruction *instruction) {
    static const char *const atomics[] = {"add", "minimum", "maximum",  "and",
                                          "or",  "xor",     "exchange", "compare_exchange"};
    const ir_access *access = &instruction->as.access;
    if (instruction->op == IR_ATOMIC) append(out, " %s", atomics[access->atomic]);
    if (access->flags & IR_ACCESS_VOLATILE) append(out, " volatile");
    if (access->flags & IR_ACCESS_ONCE) append(out, " once");
    append(out, " %s", ir_type_name(access->type));
    if (access->count != 1) append(out, "x%d", access->count);
    append(out, " @%d[", access->buffer ? access->buffer->id : -1);
    print_value(out, instruction->operands[IR_INDEX_OPERAND]);
    if (access->offset)
        append(out, " %c %" PRId64, access->offset < 0 ? '-' : '+', magnitude(access->offset));
    append(out, "]");
    print_operands(out, instruction, IR_FIRST_DATA_OPERAND);
    if (!instruction->operands[IR_PREDICATE_OPERAND]) return;
    append(out, " when ");
    print_value(out, instruction->operands[IR_PREDICATE_OPERAND]);
}

/* A loop is labelled by how many loops are around it. */
static int loop_label(const ir_instruction *loop) {
    int depth = 0;
    while (loop && (loop = loop->parent->owner)) depth += loop->op == IR_LOOP;
    return depth;
}

static void print_attribute(text *out, const ir_instruction *instruction) {
    static const char *const shuffles[] = {"index", "xor", "up", "down"};
    static const char *const scopes[] = {"group", "device", "system"};
    if (ir_has_axis(instruction->op)) append(out, " %d", instruction->as.axis);
    switch (instruction->op) {
    case IR_SHUFFLE: append(out, " %s", shuffles[instruction->as.shuffle]); break;
    case IR_FENCE: append(out, " %s", scopes[instruction->as.scope]); break;
    case IR_CHECK: append(out, " \"%s\"", instruction->as.check ? instruction->as.check->cause : ""); break;
    case IR_CALL: append(out, " %s", instruction->as.callee->name); break;
    case IR_IF: append(out, "%s", instruction->as.rare ? " rare" : ""); break;
    case IR_BREAK:
    case IR_CONTINUE: append(out, " ^%d", loop_label(instruction->as.target)); break;
    case IR_LOOP:
        append(out, " ^%d%s (", loop_label(instruction), instruction->as.unroll ? " unroll" : "");
        print_definitions(out, instruction->regions[0]->carried_count, instruction->regions[0]->carried);
        append(out, ")%s", instruction->operand_count ? " from" : "");
        break;
    default: break;
    }
}

void ir_print_instruction(text *out, const ir_instruction *instruction) {
    print_definitions(out, instruction->result_count, instruction->results);
    if (instruction->result_count) append(out, " = ");
    for (const char *letter = ir_ops[instruction->op].name; *letter; letter++)
        append_bytes(out, &(char){lower_case(*letter)}, 1);
    if (ir_is_access(instruction->op)) {
        print_access(out, instruction);
    } else {
        print_attribute(out, instruction);
        print_operands(out, instruction, 0);
    }
}

static bool is_plain_yield(const ir_instruction *instruction) {
    return instruction && instruction->op == IR_YIELD && !instruction->operand_count && !instruction->next;
}

static void print_region(printer *p, const ir_region *region, int indent) {
    for (const ir_instruction *at = region->first; at && !is_plain_yield(at); at = at->next) {
        append(p->out, "%*s", indent, "");
        ir_print_instruction(p->out, at);
        if (at->op == IR_CALL) ir_list_function(p->memory, &p->functions, at->as.callee);
        for (int i = 0; i < 2 && at->regions[i]; i++) {
            if (i && is_plain_yield(at->regions[i]->first)) break;
            append(p->out, "%s {\n", i ? " else" : "");
            print_region(p, at->regions[i], indent + 2);
            append(p->out, "%*s}", indent, "");
        }
        append(p->out, "\n");
    }
}

static void print_buffer(text *out, const ir_buffer *buffer) {
    static const char *const spaces[] = {"global", "shared", "private", "constant"};
    append(out, "  @%d = %s \"%s\"", buffer->id, spaces[buffer->space], buffer->name);
    if (buffer->space == IR_SPACE_GLOBAL)
        append(out, " in slot %d%s\n", buffer->slot, buffer->read_only ? ", read-only" : "");
    else
        append(out, " of %zu bytes\n", buffer->bytes);
}

static void print_function(printer *p, const ir_function *function) {
    const int *group = function->group_size;
    append(p->out, "%s %s(", function->is_kernel ? "kernel" : "function", function->name);
    print_definitions(p->out, function->parameters.count, function->parameters.items);
    append(p->out, ")%s", function->out_of_line ? " out of line" : "");
    if (group[0]) append(p->out, " in groups of %dx%dx%d", group[0], group[1], group[2]);
    append(p->out, " {\n");
    for (int i = 0; i < function->buffers.count; i++) print_buffer(p->out, function->buffers.items[i]);
    print_region(p, function->body, 2);
    append(p->out, "}\n");
}

static kiln_status print_functions(arena *memory, void *context) {
    printer *p = context;
    p->memory = memory;
    for (int i = 0; i < p->functions.count; i++) {
        if (i) append(p->out, "\n");
        print_function(p, p->functions.items[i]);
    }
    return KILN_OK;
}

void ir_print(text *out, const ir_function *function) {
    arena scratch = {0};
    printer p = {.out = out, .functions = {&function, 1, 1}};
    if (with_arena(&scratch, print_functions, &p) != KILN_OK) out->failed = true;
    free_arena(&scratch);
}
