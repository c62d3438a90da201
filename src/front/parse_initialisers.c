/* Initialisers, with designators and omitted braces, as a flat list of parts and their values. */
#include "front/parser.h"

typedef struct {
    c_part whole;
    int next;
} level;

/* The aggregates that are open inside one pair of braces, the outermost first. */
typedef ARENA_LIST(level) cursor;

typedef struct {
    c_parser *parser;
    c_node *declaration;
    int leaves_reached;
} initialiser;

static void add_value(initialiser *in, c_part part, c_node *value) {
    c_parser *p = in->parser;
    c_node *item = c_new_node(p, NODE_INITIAL, &c_void, value->span, c_convert(p, value, part.type), NULL);
    item->as.part = part;
    ARENA_PUSH(p->memory, &in->declaration->items, item);
    in->declaration->flag.starts_zero |= part.first_leaf != in->leaves_reached;
    in->leaves_reached = (int)larger(in->leaves_reached, part.first_leaf + part.type->leaf_count);
}

/* Braces give the whole of a part its value, so they undo what earlier designators put there. */
static void forget_values(initialiser *in, c_part part) {
    if (part.first_leaf >= in->leaves_reached) return;
    c_node_list *items = &in->declaration->items;
    int kept = 0;
    for (int i = 0; i < items->count; i++) {
        c_part given = items->items[i]->as.part;
        if (given.offset < part.offset || given.offset + given.type->size > part.offset + part.type->size)
            items->items[kept++] = items->items[i];
    }
    items->count = kept;
    in->declaration->flag.starts_zero = true;
}

static level *innermost(const cursor *at) { return &at->items[at->count - 1]; }
static c_part current(const cursor *at) { return c_child(innermost(at)->whole, innermost(at)->next); }

static void enter(c_parser *p, cursor *at, c_part whole) {
    ARENA_PUSH(p->memory, at, (level){.whole = whole});
}

static int capacity(const c_type *type) {
    return type->size ? c_child_count(type) : C_MAX_OBJECT_BYTES / type->base->size;
}

static int parse_designator(c_parser *p, const c_type *type) {
    if (c_accept(p, ".")) return c_find_member(p, type, c_expect_name(p));
    c_expect(p, "[");
    const c_node *index = c_parse_integer_constant(p);
    if (type->kind != TYPE_ARRAY || c_integer_value(index) < 0 || c_integer_value(index) >= capacity(type))
        c_refuse(p->memory, index->span, KILN_ERROR_INDEX, "Name an element that it has.",
                 "'%s' has no element %lld", TYPE_NAME(p, type), (long long)c_integer_value(index));
    c_expect(p, "]");
    return (int)c_integer_value(index);
}

static bool at_designator(const c_parser *p) { return c_is(p->token, ".") || c_is(p->token, "["); }

static void move_to_next_part(c_parser *p, cursor *at) {
    if (at_designator(p)) {
        for (at->count = 1;; enter(p, at, current(at))) {
            innermost(at)->next = parse_designator(p, innermost(at)->whole.type);
            if (!at_designator(p)) break;
        }
        c_expect(p, "=");
    }
    while (innermost(at)->next == capacity(innermost(at)->whole.type)) {
        if (at->count == 1)
            TYPE_ERROR(p, c_at(p->token), "Remove the extra ones.", "too many initialisers for '%s'",
                       TYPE_NAME(p, at->items[0].whole.type));
        at->count--;
        innermost(at)->next++;
    }
}

static int parse_braces(initialiser *in, c_part whole);

static void parse_item(initialiser *in, cursor *at) {
    c_parser *p = in->parser;
    if (c_accept(p, "{")) {
        forget_values(in, current(at));
        parse_braces(in, current(at));
        return;
    }
    c_node *value = c_value_of(p, c_parse_assignment(p));
    while (c_is_aggregate(current(at).type) && !c_same_type(current(at).type, value->type))
        enter(p, at, current(at));
    add_value(in, current(at), value);
}

/* After the opening brace. Returns how many children the values reach. */
static int parse_braces(initialiser *in, c_part whole) {
    c_parser *p = in->parser;
    c_descend(p);
    int reached = 0;
    if (c_is_aggregate(whole.type)) {
        cursor at = {0};
        enter(p, &at, whole);
        while (!c_is(p->token, "}")) {
            move_to_next_part(p, &at);
            reached = (int)larger(reached, at.items[0].next + 1);
            parse_item(in, &at);
            innermost(&at)->next++;
            if (!c_accept(p, ",")) break;
        }
    } else {
        add_value(in, whole, c_parse_assignment(p));
        c_accept(p, ",");
    }
    c_expect(p, "}");
    c_ascend(p);
    return reached;
}

c_node *c_parse_initialiser(c_parser *p, c_variable *variable) {
    c_span span = c_at(variable->token);
    initialiser in = {.parser = p, .declaration = c_new_node(p, NODE_DECLARATION, &c_void, span, NULL, NULL)};
    in.declaration->as.variable = variable;
    c_part whole = {.type = variable->type};
    if (whole.type->kind != TYPE_ARRAY) c_require_size(p, span, whole.type);
    if (c_accept(p, "{")) {
        int reached = parse_braces(&in, whole);
        if (!whole.type->size) variable->type = c_checked_array_of(p, span, whole.type->base, reached);
        c_require_size(p, span, variable->type);
    } else {
        if (whole.type->kind == TYPE_ARRAY) c_expected(p, "'{'");
        add_value(&in, whole, c_parse_assignment(p));
    }
    in.declaration->flag.starts_zero |= in.leaves_reached < variable->type->leaf_count;
    return in.declaration;
}
