/* printf, whose format is read while compiling. Each call adds an entry to the launch's print_queue. */
#include "front/builtins.h"

#include "ir/print_queue.h"

#include <stdio.h>

enum { LONGEST_FORMAT = 1024 };

typedef struct {
    c_parser *p;
    c_node_list given, kept;
    int next; /* The argument for the next conversion. */
    ARENA_LIST(char) format;
} format_reader;

static void keep_text(format_reader *r, const char *start, size_t length) {
    for (size_t i = 0; i < length; i++) ARENA_PUSH(r->p->memory, &r->format, start[i]);
}

static void keep_string(format_reader *r, const char *flags, const c_node *argument) {
    if (argument->kind != NODE_STRING)
        UNSUPPORTED(r->p, argument->span, "Print numbers, or a string literal.",
                    "%%s takes only a literal in a kernel");
    char padded[LONGEST_FORMAT + 1];
    snprintf(padded, sizeof padded, arena_format(r->p->memory, "%ss", flags), argument->as.string);
    for (const char *at = padded; *at; at++) keep_text(r, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
}

static c_node *widened(c_parser *p, c_node *argument, char letter, const char *modifier,
                       size_t modifier_length) {
    bool is_real = strchr(PRINT_REAL_LETTERS, letter), is_signed = strchr("dic", letter);
    if (argument->type->kind != TYPE_REAL || is_real == c_is_integer(argument->type))
        TYPE_ERROR(p, argument->span, "Cast it, or change the format.", "%%%c cannot print a '%s'", letter,
                   TYPE_NAME(p, argument->type));
    if (is_real) return c_convert(p, argument, c_real(IR_F64));
    int size_order = !modifier_length ? 2 : *modifier != 'h' ? 3 : modifier_length == 1;
    argument = c_convert(p, argument, c_real((ir_type)((is_signed ? IR_I8 : IR_U8) + size_order)));
    return c_convert(p, argument, c_real(IR_I64));
}

/* From its '%' to just after its letter. */
static const char *read_conversion(format_reader *r, const char *start) {
    c_parser *p = r->p;
    c_span span = r->given.items[0]->span;
    size_t flag_count = strspn(start + 1, PRINT_FLAGS);
    const char *modifier = start + 1 + flag_count, *letter = modifier + strspn(modifier, "hljztL");
    if (!*letter || !strchr(PRINT_INTEGER_LETTERS PRINT_REAL_LETTERS "s", *letter) ||
        flag_count > LONGEST_PRINT_FLAGS)
        UNSUPPORTED(p, span,
                    "Print integers, reals and literals, with the width and precision in the format.",
                    "the conversion '%.*s' is not supported in a kernel", (int)(letter + 1 - start), start);
    if (r->next == r->given.count)
        TYPE_ERROR(p, span, "Give one argument for each conversion.",
                   "the format needs more arguments than the %d given", r->given.count - 1);
    c_node *argument = r->given.items[r->next++];
    if (*letter == 's') {
        keep_string(r, arena_string(p->memory, start, 1 + flag_count), argument);
        return letter + 1;
    }
    keep_text(r, start, 1 + flag_count);
    keep_text(r, letter, 1);
    argument = widened(p, argument, *letter, modifier, (size_t)(letter - modifier));
    ARENA_PUSH(p->memory, &r->kept, argument);
    return letter + 1;
}

c_node_list c_check_printing(c_parser *p, c_span span, c_node_list arguments) {
    if (!arguments.count || arguments.items[0]->kind != NODE_STRING)
        TYPE_ERROR(p, span, "Write the format in the call.", "printf needs a string literal first");
    format_reader r = {p, arguments, .next = 1};
    c_node *format = arguments.items[0];
    ARENA_PUSH(p->memory, &r.kept, format);
    for (const char *at = format->as.string; *at;) {
        if (at[0] == '%' && at[1] != '%') {
            at = read_conversion(&r, at);
        } else {
            size_t length = *at == '%' ? 2 : 1;
            keep_text(&r, at, length);
            at += length;
        }
    }
    if (r.next < arguments.count)
        TYPE_ERROR(p, arguments.items[r.next]->span, "Give one argument for each conversion.",
                   "the format has no conversion for this argument");
    if (r.format.count > LONGEST_FORMAT)
        UNSUPPORTED(p, format->span, "Print it in pieces.", "the format is longer than %d bytes",
                    LONGEST_FORMAT);
    keep_text(&r, "", 1);
    format->as.string = r.format.items;
    return r.kept;
}

static ir_value **make_entry(c_lowering *l, const c_node *call, int *length) {
    const char *format = call->items.items[0]->as.string;
    int format_words = (int)(strlen(format) / sizeof(uint64_t)) + 1;
    *length = format_words + call->items.count;
    uint64_t *fixed = NEW_ARRAY(l->memory, uint64_t, 1 + format_words);
    fixed[0] = (uint64_t)*length;
    memcpy(fixed + 1, format, strlen(format) + 1);
    ir_value **words = NEW_ARRAY(l->memory, ir_value *, *length);
    for (int i = 0; i < *length; i++)
        words[i] = i <= format_words
                       ? ir_constant(l->b, IR_U64, fixed[i])
                       : ir_bit_cast(l->b, IR_U64, c_lower_scalar(l, call->items.items[i - format_words]));
    return words;
}

c_cell *c_lower_printing(const c_builtin_call *call) {
    c_lowering *l = call->lowering;
    ir_builder *b = call->b;
    if (!l->launch)
        CANNOT_LOWER(l, call->node, "Print from a kernel that kiln_launch starts.",
                     "there is nowhere for this to print");
    if (!l->launch->printed)
        l->launch->printed = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "print queue", 0);
    int length;
    ir_value **words = make_entry(l, call->node, &length);
    /* Volatile, because the queue is the host's memory. */
    ir_access word = {l->launch->printed, IR_U64, .count = 1, .flags = IR_ACCESS_VOLATILE,
                      .atomic = IR_ATOMIC_ADD};
    ir_value *start =
        ir_convert(b, IR_I64, ir_atomic(b, word, ir_integer(b, IR_I64, 0), NULL, words[0], NULL));
    ir_value *fits = ir_binary(b, IR_LESS_EQUAL, start, ir_integer(b, IR_I64, PRINT_QUEUE_WORDS - length));
    for (word.offset = 1; word.offset <= length; word.offset++) ir_store(b, word, start, fits, words++);
    ir_fence(b, IR_SCOPE_SYSTEM);
    return c_cells_of(l, 1, (ir_value *[]){ir_integer(b, IR_I32, 0)});
}
