#include "front/builtins.h"
#include "front/parser.h"

static c_node *parse_statement(c_parser *p);

static c_node *new_statement(c_parser *p, c_node_kind kind) {
    return c_new_node(p, kind, &c_void, c_at(p->previous), NULL, NULL);
}

/* A statement that is a scope, and that records the locals and assignments inside it. */
static c_node *open_statement(c_parser *p, c_node_kind kind) {
    c_node *node = new_statement(p, kind);
    node->as.inner.locals.begin = p->function->locals.count;
    node->as.inner.assignments.begin = p->function->assignments.count;
    c_open_scope(p);
    return node;
}

static c_node *close_statement(c_parser *p, c_node *node) {
    c_close_scope(p);
    node->as.inner.locals.end = p->function->locals.count;
    node->as.inner.assignments.end = p->function->assignments.count;
    return node;
}

static void parse_block_item(c_parser *p, c_node *block) {
    if (p->token->kind == TOKEN_END) c_expected(p, "'}'");
    if (c_parse_declaration(p, block)) return;
    c_node *statement = parse_statement(p);
    ARENA_PUSH(p->memory, &block->items, statement);
}

void c_parse_block_items(c_parser *p, c_node *block) {
    while (!c_accept(p, "}")) parse_block_item(p, block);
}

static c_node *parse_block(c_parser *p) {
    c_node *block = open_statement(p, NODE_BLOCK);
    c_parse_block_items(p, block);
    return close_statement(p, block);
}

c_node *c_parse_statement_expression(c_parser *p) {
    if (!p->function->name) c_expected(p, "a constant");
    struct c_jumps outer = p->jumps;
    p->jumps = (struct c_jumps){0};
    c_expect(p, "{");
    c_node *block = parse_block(p);
    p->jumps = outer;
    if (block->items.count) {
        c_node **last = &block->items.items[block->items.count - 1];
        *last = c_value_of(p, *last);
        block->type = (*last)->type->plain;
    }
    return block;
}

static c_node *parse_bracketed_condition(c_parser *p) {
    c_expect(p, "(");
    c_node *condition = c_condition(p, c_parse_expression(p));
    c_expect(p, ")");
    return condition;
}

static c_node *parse_if(c_parser *p) {
    c_node *node = new_statement(p, NODE_CHOICE);
    node->operands[0] = parse_bracketed_condition(p);
    node->flag.is_rare = c_is_rare(node->operands[0]);
    node->operands[1] = parse_statement(p);
    if (c_accept(p, "else")) node->operands[2] = parse_statement(p);
    return node;
}

/* ---- Loops ---- */

static c_node *parse_loop_body(c_parser *p) {
    struct c_jumps outer = p->jumps;
    p->jumps.can_break = p->jumps.can_continue = true;
    c_node *body = parse_statement(p);
    p->jumps = outer;
    return body;
}

static c_node *parse_while(c_parser *p) {
    c_node *loop = open_statement(p, NODE_LOOP);
    loop->operands[1] = parse_bracketed_condition(p);
    loop->operands[0] = parse_loop_body(p);
    return close_statement(p, loop);
}

static c_node *parse_do(c_parser *p) {
    c_node *loop = open_statement(p, NODE_LOOP);
    loop->operands[0] = parse_loop_body(p);
    c_expect(p, "while");
    loop->operands[3] = parse_bracketed_condition(p);
    c_expect(p, ";");
    return close_statement(p, loop);
}

static c_node *parse_expression_statement(c_parser *p) {
    if (c_accept(p, ";")) return new_statement(p, NODE_BLOCK);
    c_node *expression = c_value_of(p, c_parse_expression(p));
    c_expect(p, ";");
    return expression;
}

/* A block of the first clause and then the loop. */
static c_node *parse_for(c_parser *p) {
    c_node *block = open_statement(p, NODE_BLOCK);
    c_expect(p, "(");
    if (!c_parse_declaration(p, block)) {
        c_node *start = parse_expression_statement(p);
        ARENA_PUSH(p->memory, &block->items, start);
    }
    c_node *loop = open_statement(p, NODE_LOOP);
    if (!c_is(p->token, ";")) loop->operands[1] = c_condition(p, c_parse_expression(p));
    c_expect(p, ";");
    if (!c_is(p->token, ")")) loop->operands[2] = c_value_of(p, c_parse_expression(p));
    c_expect(p, ")");
    loop->operands[0] = parse_loop_body(p);
    ARENA_PUSH(p->memory, &block->items, close_statement(p, loop));
    return close_statement(p, block);
}

static c_node *parse_unrolled_loop(c_parser *p) {
    if (!c_is(p->token, "for") && !c_is(p->token, "while") && !c_is(p->token, "do")) c_expected(p, "a loop");
    c_node *statement = parse_statement(p);
    c_node *loop =
        statement->kind == NODE_LOOP ? statement : statement->items.items[statement->items.count - 1];
    loop->flag.unrolls = true;
    return statement;
}

/* ---- Switches ---- */

static bool at_label(const c_parser *p) { return c_is(p->token, "case") || c_is(p->token, "default"); }

static bool has_label(const c_node *choice, const c_node *label) {
    for (int i = 0; i < choice->items.count; i++)
        for (int j = 0; j < choice->items.items[i]->items.count; j++) {
            const c_node *other = choice->items.items[i]->items.items[j];
            if (label && other ? label->as.bits == other->as.bits : label == other) return true;
        }
    return false;
}

static void parse_case(c_parser *p, c_node *choice) {
    c_node *section = new_statement(p, NODE_CASE);
    ARENA_PUSH(p->memory, &choice->items, section);
    while (at_label(p)) {
        const c_token *first = c_take(p);
        c_node *label =
            c_is(first, "case") ? c_convert(p, c_parse_integer_constant(p), choice->operands[0]->type) : NULL;
        if (has_label(choice, label))
            SYNTAX_ERROR(p, c_since(p, first), "Remove one of the two.", "the switch already has this label");
        ARENA_PUSH(p->memory, &section->items, label);
        c_expect(p, ":");
    }
    section->operands[0] = new_statement(p, NODE_BLOCK);
    while (!at_label(p) && !c_is(p->token, "}")) parse_block_item(p, section->operands[0]);
}

static c_node *parse_switch(c_parser *p) {
    c_expect(p, "(");
    c_node *value = c_value_of(p, c_parse_expression(p));
    if (!c_is_integer(value->type))
        TYPE_ERROR(p, value->span, "Use `if`, or cast it.", "a switch needs an integer, not '%s'",
                   TYPE_NAME(p, value->type));
    c_expect(p, ")");
    c_expect(p, "{");
    c_node *choice = open_statement(p, NODE_SWITCH);
    choice->operands[0] = c_convert(p, value, c_real(c_promoted(value->type->scalar)));
    struct c_jumps outer = p->jumps;
    p->jumps.can_break = true;
    while (!c_accept(p, "}")) parse_case(p, choice);
    p->jumps = outer;
    return close_statement(p, choice);
}

/* ---- Jumps ---- */

static c_node *new_jump(c_parser *p, c_node_kind kind, bool is_allowed) {
    if (!is_allowed)
        SYNTAX_ERROR(p, c_at(p->previous),
                     "Put it in a loop or switch. No jump can leave a statement expression.",
                     "'%s' has nowhere to go from here", p->previous->name->text);
    return new_statement(p, kind);
}

static c_node *parse_loop_jump(c_parser *p, c_node_kind kind, bool is_allowed) {
    c_node *jump = new_jump(p, kind, is_allowed);
    c_expect(p, ";");
    return jump;
}

static c_node *parse_return(c_parser *p) {
    c_node *jump = new_jump(p, NODE_RETURN, p->jumps.can_return);
    c_function *function = p->function;
    if (!c_is(p->token, ";"))
        jump->operands[0] = c_convert(p, c_parse_expression(p), function->result);
    else if (function->result->kind != TYPE_VOID)
        TYPE_ERROR(p, jump->span, "Give it a value.", "'%s' must return a '%s'", function->name,
                   TYPE_NAME(p, function->result));
    c_expect(p, ";");
    function->return_count++;
    return jump;
}

static c_node *parse_any_statement(c_parser *p) {
    if (c_accept(p, "{")) return parse_block(p);
    if (c_accept(p, "if")) return parse_if(p);
    if (c_accept(p, "for")) return parse_for(p);
    if (c_accept(p, "while")) return parse_while(p);
    if (c_accept(p, "do")) return parse_do(p);
    if (c_accept(p, "KILN_UNROLL")) return parse_unrolled_loop(p);
    if (c_accept(p, "switch")) return parse_switch(p);
    if (c_accept(p, "break")) return parse_loop_jump(p, NODE_BREAK, p->jumps.can_break);
    if (c_accept(p, "continue")) return parse_loop_jump(p, NODE_CONTINUE, p->jumps.can_continue);
    if (c_accept(p, "return")) return parse_return(p);
    if (at_label(p))
        UNSUPPORTED(p, c_at(p->token), "Move it out of the inner statement.",
                    "a '%s' label must stand directly in the braces of its switch", p->token->name->text);
    if (c_is(p->token, "goto") || (p->token->name && c_is(p->token->next, ":")))
        UNSUPPORTED(p, c_at(p->token), "Use break, continue or return.",
                    "goto and its labels are not supported in a kernel");
    return parse_expression_statement(p);
}

static c_node *parse_statement(c_parser *p) {
    c_descend(p);
    c_node *statement = parse_any_statement(p);
    c_ascend(p);
    return statement;
}
