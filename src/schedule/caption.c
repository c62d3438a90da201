#include "schedule/caption.h"

#include "base/letters.h"
#include "ir/op_info.h"
#include "kiln/arrays.h"
#include "profile/profile.h"
#include "schedule/naming.h"
#include "schedule/request.h"

enum { LONGEST_FORMULA = 100, MOST_LETTERS = 26 };

/* Arrays get letters in the order in which they appear. Numbers are all "#", as they change between calls. */
typedef struct {
    text out;
    const storage *lettered[MOST_LETTERS];
    int letter_count;
} formula;

static void write_letter(formula *written, const storage *in) {
    int letter = 0;
    while (letter < written->letter_count && written->lettered[letter] != in) letter++;
    if (letter == written->letter_count && letter < MOST_LETTERS)
        written->lettered[written->letter_count++] = in;
    append(&written->out, "%c", letter < MOST_LETTERS ? 'a' + letter : '_');
}

static const char *infix_of(const node *value) {
    static const char *const signs[IR_OP_COUNT] = {
        [IR_ADD] = "+",        [IR_SUBTRACT] = "-", [IR_MULTIPLY] = "*",   [IR_DIVIDE] = "/",
        [IR_AND] = "&",        [IR_OR] = "|",       [IR_XOR] = "^",        [IR_EQUAL] = "==",
        [IR_NOT_EQUAL] = "!=", [IR_LESS] = "<",     [IR_LESS_EQUAL] = "<="};
    return value->kind == NODE_APPLY ? signs[value->as.op] : NULL;
}

static const char *function_of(const node *value) {
    switch (value->kind) {
    case NODE_APPLY:
        return value->as.op == IR_CONVERT  ? kiln_dtype_name(value->dtype)
               : value->as.op == IR_SELECT ? "where"
                                           : ir_ops[value->as.op].name;
    case NODE_FUNCTION: return value->as.function->name;
    case NODE_REDUCE: return reduction_word(value->as.reduce.op, value->as.reduce.gives_position);
    case NODE_PART: return value->as.part ? "imag" : "real";
    case NODE_PAIR: return "complex";
    case NODE_IOTA: return "index";
    case NODE_OVERLAY: return "join";
    case NODE_GATHER: return "take";
    case NODE_WRITE: return "write";
    default: return "of";
    }
}

/* Each level writes something first, so the limit on length also bounds the depth. */
static void write_node(formula *written, const node *value, bool is_bracketed) {
    while (value->kind == NODE_VIEW || value->kind == NODE_CHECK) value = operand_of(value, 0);
    if (written->out.length > LONGEST_FORMULA || written->out.failed) return;
    const char *infix = infix_of(value);
    if (value->kind == NODE_STORED) {
        write_letter(written, value->as.stored.in);
    } else if (value->kind == NODE_SCALAR) {
        append(&written->out, "#");
    } else if (infix) {
        append(&written->out, "%s", is_bracketed ? "(" : "");
        write_node(written, operand_of(value, 0), true);
        append(&written->out, " %s ", infix);
        write_node(written, operand_of(value, 1), true);
        append(&written->out, "%s", is_bracketed ? ")" : "");
    } else {
        for (const char *letter = function_of(value); *letter; letter++)
            append(&written->out, "%c", lower_case(*letter));
        append(&written->out, "(");
        for (int i = 0; i < (value->kind == NODE_REDUCE ? 1 : value->operand_count); i++) {
            append(&written->out, "%s", i ? ", " : "");
            write_node(written, operand_of(value, i), false);
        }
        append(&written->out, ")");
    }
}

static int64_t bytes_reached(const request *graph, argument given, const buffer *in) {
    const node *value = (size_t)given.where < graph->nodes.count ? graph->nodes.items[given.where] : NULL;
    if (!value || value->kind != NODE_STORED) return (int64_t)buffer_bytes(in);
    return footprint_of(value) * (int64_t)kiln_dtype_size(value->dtype);
}

/* Views of one buffer, as in a stencil, count for no more than the buffer. */
static int64_t bytes_moved(const request *graph, const launch *step, const buffer_use *uses) {
    static int64_t reached[IR_MAX_SLOTS];
    int count = 0;
    int64_t total = 0;
    for (int i = 0; i < step->arguments.count; i++) {
        argument given = step->arguments.items[i];
        if (given.kind != ARGUMENT_READS && given.kind != ARGUMENT_WRITES) continue;
        buffer_use use = uses[count];
        int first = 0;
        while (uses[first].used != use.used || uses[first].writes != use.writes) first++;
        reached[count++] = 0;
        int64_t more =
            smaller(bytes_reached(graph, given, use.used), (int64_t)buffer_bytes(use.used) - reached[first]);
        reached[first] += more;
        total += more;
    }
    return total;
}

void caption_launch(const request *graph, const stage *of, const launch *step, const buffer_use *uses) {
    formula written = {0};
    const node *output = NULL;
    for (int i = 0; i < of->outputs.count; i++) {
        append(&written.out, "%s", i ? ", " : "");
        write_node(&written, output = graph->nodes.items[of->outputs.items[i]], false);
    }
    if (written.out.length > LONGEST_FORMULA) {
        written.out.length = LONGEST_FORMULA;
        append(&written.out, "...");
    }
    if (output)
        append(&written.out, " -> %s %s", kiln_dtype_name(output->dtype), show_shape(shape_of(output)).text);
    caption_next_command(text_string(&written.out), bytes_moved(graph, step, uses));
    free_text(&written.out);
}
