/* Random statements, types and functions. Every function folds what it computes into the hash `h`. */
#include "generator.h"

enum { EXPRESSION_DEPTH = 2 };

static void write_block(generator *g, int depth);

static const char *new_name(generator *g, const char *stem) {
    return FORMAT(g, "%s%lu_%d", stem, g->seed, g->name_count++);
}

static void add_variable(generator *g, const char *text, const c_type *type, bool is_writable) {
    if (g->variable_count < MOST_VARIABLES)
        g->variables[g->variable_count++] = (expression){text, type, is_writable};
}

static const c_type *random_type(generator *g) {
    bool is_aggregate = g->aggregate_count && one_in(g, 3);
    return is_aggregate ? g->aggregates[below(g, g->aggregate_count)] : random_scalar_type(g);
}

static void write_mix(generator *g, const char *value, const c_type *type) {
    if (is_scalar(type)) {
        append(g->out, "h = mix%s(h, %s);\n",
               is_integer(type)     ? ""
               : type->kind == REAL ? "_real"
                                    : "_complex",
               value);
        return;
    }
    for (int i = 0; i < type->count; i++)
        write_mix(g, FORMAT(g, type->kind == ARRAY ? "%s[%d]" : "%s.m%d", value, i),
                  type->parts[type->kind == ARRAY ? 0 : i]);
}

/* ---- Simple statements ---- */

static void declare_variable(generator *g) {
    const c_type *type = random_type(g);
    const char *name = new_name(g, "v"), *qualifier = is_scalar(type) && one_in(g, 12) ? "volatile " : "";
    const char *value = type->kind == ARRAY ? random_initialiser(g, type, EXPRESSION_DEPTH, false)
                                            : random_value(g, type, EXPRESSION_DEPTH);
    append(g->out, "%s%s %s = %s;\n", qualifier, type->name, name, value);
    add_variable(g, name, type, true);
}

/* A pointer to a whole object, or one that is moved along an array by an amount known only when it runs. */
static void declare_pointer(generator *g) {
    expression target =
        random_place(g, one_in(g, 3) ? NULL : g->aggregates[below(g, g->aggregate_count)], true, 1);
    if (!target.text) return;
    const char *name = new_name(g, "p");
    if (target.type->kind != ARRAY) {
        append(g->out, "__typeof__(%s) *%s = &%s;\n", target.text, name, target.text);
        add_variable(g, FORMAT(g, "(*%s)", name), target.type, true);
        return;
    }
    append(g->out, "%s *%s = %s;\n", target.type->parts[0]->name, name, target.text);
    const char *condition = random_condition(g, 1);
    append(g->out, "if (%s) %s%s;\n", condition, name, ONE_OF(g, "++", " += 1"));
    append(g->out, "h = mix(h, %s - %s);\n", name, target.text);
    c_type *rest = arena_copy(g->memory, target.type, sizeof *rest);
    rest->count--;
    add_variable(g, name, rest, true);
}

static const char *random_update(generator *g, expression place) {
    const c_type *type = place.type;
    bool is_half = type->kind == REAL && type->bits == 16,
         may_overflow = type->kind == SIGNED && type->bits >= 32;
    if (is_half || one_in(g, 2))
        return FORMAT(g, "%s = %s", place.text, random_value(g, type, EXPRESSION_DEPTH + 1));
    if (type->kind != COMPLEX && !may_overflow && one_in(g, 4)) {
        const char *op = ONE_OF(g, "++", "--");
        return one_in(g, 2) ? FORMAT(g, "%s%s", op, place.text) : FORMAT(g, "%s%s", place.text, op);
    }
    if (!is_integer(type)) {
        expression operand = as_operand(g, random_expression(g, EXPRESSION_DEPTH), type);
        bool is_real = common_type(type, operand.type)->kind == REAL;
        return FORMAT(g, "%s %s= %s", place.text,
                      is_real ? ONE_OF(g, "+", "-", "*", "/") : ONE_OF(g, "+", "-"), operand.text);
    }
    expression operand = random_integer(g, EXPRESSION_DEPTH);
    if (one_in(g, 4))
        return FORMAT(g, "%s %s= (%s & 15) + 1", place.text, ONE_OF(g, "/", "%", ">>"), operand.text);
    if (may_overflow || one_in(g, 3))
        return FORMAT(g, "%s %s= %s", place.text, ONE_OF(g, "&", "|", "^"), operand.text);
    if (common_type(type, operand.type)->kind == SIGNED) operand.text = narrowed(g, operand, 14);
    return FORMAT(g, "%s %s= %s", place.text, ONE_OF(g, "+", "-", "*"), operand.text);
}

static void write_assignment(generator *g) {
    expression place = random_place(g, NULL, true, EXPRESSION_DEPTH);
    if (!place.text) return;
    const char *update = random_update(g, place);
    if (one_in(g, 5)) {
        const char *condition = random_condition(g, 1);
        write_mix(g, FORMAT(g, "%s %s (%s, h & 1)", condition, ONE_OF(g, "&&", "||"), update), int_type);
    } else if (one_in(g, 2)) {
        write_mix(g, update, place.type);
    } else {
        append(g->out, "%s;\n", update);
    }
}

static void write_struct_assignment(generator *g) {
    const c_type *type = g->aggregates[below(g, g->aggregate_count)];
    const char *place = type->kind == STRUCT ? random_place(g, type, true, 1).text : NULL;
    if (place) append(g->out, "%s = %s;\n", place, random_value(g, type, EXPRESSION_DEPTH));
}

static void write_call(generator *g) {
    if (!g->helper_count) return;
    const helper *called = &g->helpers[below(g, g->helper_count)];
    const char *call = random_call(g, called, 1), *name = new_name(g, "r");
    if (!called->result) {
        append(g->out, "%s;\n", call);
        return;
    }
    append(g->out, "const %s %s = %s;\n", called->result->name, name, call);
    add_variable(g, name, called->result, false);
}

/* ---- Control ---- */

static void write_return(generator *g) {
    const c_type *type = g->writing->result;
    if (type && is_scalar(type))
        append(g->out, "return %s;\n",
               is_integer(type) ? "h" : FORMAT(g, "h %% 1000 + %s", random_value(g, type, 1)));
    else
        append(g->out, "return %s;\n", type ? random_value(g, type, 1) : "");
}

static void write_jump(generator *g) {
    bool returns = !g->loop_depth || one_in(g, 4);
    append(g->out, "if (%s%s) ", returns ? "h % 4 == 0 && " : "", random_condition(g, 1));
    if (returns)
        write_return(g);
    else
        append(g->out, "%s;\n", ONE_OF(g, "break", "continue"));
}

static void write_if(generator *g, int depth) {
    append(g->out, "if (%s) ", random_condition(g, EXPRESSION_DEPTH));
    write_block(g, depth);
    if (one_in(g, 2)) return;
    append(g->out, "else ");
    write_block(g, depth);
}

/* The counter moves in the loop's head, where no `continue` can skip it. */
static void write_loop(generator *g, int depth) {
    const char *i = new_name(g, "i");
    const char *turns =
        one_in(g, 2) ? FORMAT(g, "%d", below(g, 5)) : FORMAT(g, "(int)(%s & 7)", random_integer(g, 1).text);
    append(g->out, "{ int %s = 0, %s_end = %s;\n", i, i, turns);
    int form = below(g, 4), outer = g->variable_count;
    if (form < 2) append(g->out, "%sfor (; %s < %s_end; %s++) ", form ? "KILN_UNROLL " : "", i, i, i);
    if (form == 2) append(g->out, "while (%s++ < %s_end) ", i, i);
    if (form == 3) append(g->out, "do ");
    add_variable(g, i, int_type, false);
    g->loop_depth++;
    write_block(g, depth);
    g->loop_depth--;
    g->variable_count = outer;
    if (form == 3) append(g->out, "while (++%s < %s_end);\n", i, i);
    append(g->out, "h += %s; }\n", i);
}

static void write_switch(generator *g, int depth) {
    append(g->out, "switch (%s %% 4) {\n", random_integer(g, 1).text);
    int count = 1 + below(g, 3), fallback = below(g, count + 1), first = below(g, 3) - 1;
    for (int i = 0; i < count; i++) {
        append(g->out, "%scase %d: ", i == fallback ? "default: " : "", first + i);
        write_block(g, depth);
        if (!one_in(g, 3)) append(g->out, "break;\n");
    }
    append(g->out, "}\n");
}

static void write_statement(generator *g, int depth) {
    switch (below(g, depth > 0 ? 13 : 9)) {
    case 0: declare_variable(g); break;
    case 1: declare_pointer(g); break;
    case 2: write_struct_assignment(g); break;
    case 3: write_call(g); break;
    case 4: write_jump(g); break;
    case 5: {
        expression value = random_expression(g, EXPRESSION_DEPTH + 1);
        write_mix(g, value.text, value.type);
        break;
    }
    case 9: write_if(g, depth - 1); break;
    case 10:
    case 11: write_loop(g, depth - 1); break;
    case 12: write_switch(g, depth - 1); break;
    default: write_assignment(g);
    }
}

/* What is declared from `first` on is hashed before it goes out of scope. */
static void write_statements(generator *g, int count, int depth, int first) {
    for (int i = 0; i < count; i++) write_statement(g, depth);
    for (int i = first; i < g->variable_count; i++) write_mix(g, g->variables[i].text, g->variables[i].type);
}

static void write_block(generator *g, int depth) {
    int outer = g->variable_count;
    append(g->out, "{\n");
    write_statements(g, 1 + below(g, 3), depth, outer);
    append(g->out, "}\n");
    g->variable_count = outer;
}

/* ---- Definitions ---- */

static void define_aggregate(generator *g) {
    c_type *type = NEW(g->memory, c_type);
    *type = (c_type){.name = new_name(g, "type"), .kind = one_in(g, 2) ? ARRAY : STRUCT};
    type->count = 2 + below(g, MOST_PARTS - 1);
    for (int i = 0; i < (type->kind == ARRAY ? 1 : type->count); i++) type->parts[i] = random_type(g);
    if (type->kind == ARRAY) {
        append(g->out, "typedef %s %s[%d];\n", type->parts[0]->name, type->name, type->count);
    } else {
        append(g->out, "typedef struct {");
        for (int i = 0; i < type->count; i++) append(g->out, " %s m%d;", type->parts[i]->name, i);
        append(g->out, " } %s;\n", type->name);
    }
    g->aggregates[g->aggregate_count++] = type;
}

static void define_table(generator *g) {
    const c_type *type = g->aggregates[below(g, g->aggregate_count)];
    const char *name = new_name(g, "table");
    append(g->out, "static const %s %s = %s;\n", type->name, name, random_initialiser(g, type, 0, true));
    add_variable(g, name, type, false);
}

static void define_function(generator *g, const helper *defined, int variable_count, int statement_count) {
    int outer = g->variable_count;
    g->writing = defined;
    append(g->out, "static %s %s(uint64_t h", defined->result ? defined->result->name : "void",
           defined->name);
    add_variable(g, "h", hash_type, false);
    for (int i = 0; i < defined->parameter_count; i++) {
        const c_type *type = defined->parameters[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every parameter has a type. */
        bool is_writable = type->kind != ARRAY || !defined->result;
        append(g->out, ", %s%s a%d", is_writable ? "" : "const ", type->name, i);
        add_variable(g, FORMAT(g, "a%d", i), type, is_writable);
    }
    append(g->out, ") {\n");
    for (int i = 0; i < variable_count; i++) declare_variable(g);
    write_statements(g, statement_count, variable_count > 1 ? 2 : 1, outer + 1);
    write_return(g);
    append(g->out, "}\n");
    g->variable_count = outer;
}

static void define_helper(generator *g) {
    helper *made = &g->helpers[g->helper_count];
    *made = (helper){.name = new_name(g, "helper"), .result = random_type(g)};
    made->parameter_count = 1 + below(g, 3);
    for (int i = 0; i < made->parameter_count; i++) made->parameters[i] = random_type(g);
    if (made->result->kind == ARRAY) {
        made->parameters[0] = made->result;
        made->result = NULL;
    }
    bool has_pointers = false;
    for (int i = 0; i < made->parameter_count; i++) has_pointers |= made->parameters[i]->kind == ARRAY;
    if (!has_pointers && one_in(g, 3)) append(g->out, "KILN_OUT_OF_LINE ");
    define_function(g, made, 1, 3);
    g->helper_count++;
}

static kiln_status define_all(arena *memory, void *context) {
    generator *g = context;
    g->memory = memory;
    for (int count = 1 + below(g, 3); count > 0; count--) define_aggregate(g);
    if (one_in(g, 2)) define_table(g);
    for (int count = below(g, MOST_HELPERS); count > 0; count--) define_helper(g);
    define_function(g, &(helper){FORMAT(g, "f%lu", g->seed), hash_type, 1, {hash_type}}, 4, 7);
    return text_status(g->out);
}

kiln_status write_random_function(text *out, unsigned long seed) {
    arena memory = {0};
    kiln_status status =
        with_arena(&memory, define_all, &(generator){.out = out, .state = seed, .seed = seed});
    free_arena(&memory);
    return status;
}
