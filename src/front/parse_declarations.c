/* Declarations of types, variables and functions. */
#include "front/lower.h"
#include "front/parser.h"

/* A larger local is kept in memory, since a loop that assigns any of it carries all of it. */
enum { MAX_LEAVES_AS_VALUES = 64 };

void c_add_local(c_parser *p, c_variable *variable) {
    variable->index = p->function->locals.count;
    ARENA_PUSH(p->memory, &p->function->locals, variable);
}

static void declare_typedef(c_parser *p, const c_declarator *declared) {
    if (declared->is_function)
        UNSUPPORTED(p, c_at(declared->name), "Call functions by name.",
                    "function pointers are not supported in a kernel");
    const c_symbol *known = declared->name->name->symbol;
    if (known && known->scope == p->scope && known->type && c_same_type(known->type, declared->type)) return;
    c_declare(p, declared->name, false)->type = declared->type;
}

/* ---- Variables ---- */

static c_storage choose_storage(c_parser *p, const c_declarator *declared, unsigned specifiers,
                                bool is_local) {
    if (specifiers & SPECIFIER_SHARED) return STORAGE_SHARED;
    if (is_local && !(specifiers & (SPECIFIER_STATIC | SPECIFIER_EXTERN))) return STORAGE_VALUES;
    if (!(c_qualifiers_of(declared->type) & QUALIFIER_CONST) || !c_is(p->token, "="))
        UNSUPPORTED(p, c_at(declared->name),
                    "Make it const and give it a value, or pass an array to the kernel.",
                    "'%s' is a global or static variable, and kernels have only constants",
                    declared->name->name->text);
    return STORAGE_CONSTANT;
}

static bool is_all_constants(const c_node *declaration) {
    for (int i = 0; i < declaration->items.count; i++)
        if (declaration->items.items[i]->operands[0]->kind != NODE_CONSTANT) return false;
    return true;
}

static c_node *initialise(c_parser *p, c_variable *variable) {
    if (variable->storage == STORAGE_SHARED)
        TYPE_ERROR(p, c_at(p->previous), "Store to it in the kernel, then call kiln_barrier().",
                   "shared memory cannot have an initialiser");
    c_node *declaration = c_parse_initialiser(p, variable);
    const c_type *type = variable->type;
    if (c_qualifiers_of(type) == QUALIFIER_CONST && !type->holds_pointer && is_all_constants(declaration)) {
        if (type->kind == TYPE_REAL && declaration->items.count)
            variable->constant = declaration->items.items[0]->operands[0];
        if (type->kind == TYPE_ARRAY) variable->storage = STORAGE_CONSTANT;
    }
    if (variable->storage == STORAGE_CONSTANT) variable->data = c_evaluate_table(p->module, declaration);
    return declaration;
}

static void declare_variable(c_parser *p, const c_declarator *declared, unsigned specifiers, c_node *block) {
    c_variable *variable = NEW(p->memory, c_variable);
    *variable = (c_variable){declared->name->name->text, declared->name, declared->type,
                             .storage = choose_storage(p, declared, specifiers, block != NULL)};
    c_declare(p, declared->name, false)->variable = variable;
    if (variable->storage == STORAGE_VALUES) c_add_local(p, variable);

    c_node *declaration = c_accept(p, "=") ? initialise(p, variable) : NULL;
    const c_type *type = variable->type;
    bool is_sized_by_launch =
        variable->storage == STORAGE_SHARED && type->kind == TYPE_ARRAY && !c_has_variable_length(type);
    if (!is_sized_by_launch) c_require_size(p, c_at(declared->name), type);
    if (declaration && variable->storage <= STORAGE_PRIVATE)
        ARENA_PUSH(p->memory, &block->items, declaration);
}

/* ---- Functions ---- */

static bool has_signature(const c_function *function, const c_declarator *declared) {
    if (function->parameters.count != declared->parameters.count) return false;
    for (int i = 0; i < function->parameters.count; i++)
        if (!c_same_type(function->parameters.items[i]->type, declared->parameters.items[i]->type))
            return false;
    return c_same_type(function->result, declared->type);
}

static c_function *declare_function(c_parser *p, const c_declarator *declared, unsigned specifiers) {
    const c_name *name = declared->name->name;
    c_function *function = name->symbol && name->symbol->scope == p->scope ? name->symbol->function : NULL;
    if (declared->type->kind == TYPE_ARRAY)
        TYPE_ERROR(p, c_at(declared->name), "Put the array in a struct.",
                   "a function cannot return an array");
    if (declared->type->kind != TYPE_VOID) c_require_size(p, c_at(declared->name), declared->type);
    if (!function) {
        function = NEW(p->memory, c_function);
        *function = (c_function){name->text, declared->name, declared->type->plain,
                                 .parameters = declared->parameters, .is_built_in = p->scope == 0};
        c_declare(p, declared->name, false)->function = function;
        ARENA_PUSH(p->memory, &p->module->functions, function);
    } else if (!has_signature(function, declared)) {
        TYPE_ERROR(p, c_at(declared->name), "Make the two agree.",
                   "'%s' was declared with other types at %s:%d", name->text,
                   function->token->location.file->name, function->token->location.line);
    }
    function->is_static |= (specifiers & SPECIFIER_STATIC) != 0;
    function->is_out_of_line |= (specifiers & SPECIFIER_OUT_OF_LINE) != 0;
    return function;
}

/* The lengths in a parameter's type are fixed on entry, whatever happens to the variables in them. */
static void keep_extents(c_parser *p, const c_variable *parameter, c_node *body) {
    for (const c_type *type = parameter->written_type; type; type = type->base) {
        if (!type->extent) continue;
        c_variable *kept = NEW(p->memory, c_variable);
        *kept = (c_variable){"extent", type->extent->span.first, .type = c_real(IR_I64)};
        c_add_local(p, kept);
        ((c_type *)type)->extent_on_entry = kept;
        c_node *object = c_new_node(p, NODE_VARIABLE, kept->type, type->extent->span, NULL, NULL);
        object->as.variable = kept;
        c_node *assignment = c_assign(p, NODE_ASSIGN, object->span, object, type->extent);
        ARENA_PUSH(p->memory, &body->items, assignment);
    }
}

static void place_locals(c_function *function) {
    for (int i = 0; i < function->locals.count; i++) {
        c_variable *local = function->locals.items[i];
        if (local->storage == STORAGE_VALUES && local->type->leaf_count > MAX_LEAVES_AS_VALUES)
            local->storage = STORAGE_PRIVATE;
        local->first_cell = function->cell_count;
        if (local->storage == STORAGE_VALUES) function->cell_count += local->type->leaf_count;
    }
}

static void define_function(c_parser *p, c_function *function, const c_declarator *declared) {
    if (function->body)
        c_refuse(p->memory, c_at(declared->name), KILN_ERROR_NAME, "Rename or remove one of the two.",
                 "'%s' is defined twice", function->name);
    c_function *outside = p->function;
    p->function = function;
    p->jumps.can_return = true;
    function->token = declared->name;
    function->parameters = declared->parameters;
    function->body = c_new_node(p, NODE_BLOCK, &c_void, c_at(declared->name), NULL, NULL);
    c_open_scope(p);
    for (int i = 0; i < function->parameters.count; i++) {
        c_variable *parameter = function->parameters.items[i];
        if (parameter->token) c_declare(p, parameter->token, false)->variable = parameter;
        c_add_local(p, parameter);
    }
    for (int i = 0; i < function->parameters.count; i++)
        keep_extents(p, function->parameters.items[i], function->body);
    c_parse_block_items(p, function->body);
    c_close_scope(p);
    place_locals(function);
    p->function = outside;
}

/* ---- Any declaration ---- */

static void parse_static_assertion(c_parser *p) {
    c_expect(p, "(");
    const c_node *condition = c_parse_integer_constant(p);
    c_expect(p, ",");
    if (p->token->kind != TOKEN_STRING) c_expected(p, "a string");
    const char *message = c_parse_literal(p)->as.string;
    c_expect(p, ")");
    c_expect(p, ";");
    if (!condition->as.bits)
        c_refuse(p->memory, condition->span, KILN_ERROR_VALUE, "Change the definitions that it tests.",
                 "static assertion failed: %s", message);
}

bool c_parse_declaration(c_parser *p, c_node *block) {
    if (c_accept(p, "_Static_assert")) {
        parse_static_assertion(p);
        return true;
    }
    c_parse_attributes(p);
    if (!c_starts_type(p->token)) return false;
    unsigned specifiers = 0;
    const c_type *base = c_parse_specifiers(p, &specifiers);
    if (c_accept(p, ";")) return true;
    do {
        c_declarator declared = c_parse_declarator(p, base);
        if (!declared.name) c_expected(p, "a name");
        if (c_has_variable_length(declared.type))
            UNSUPPORTED(p, c_at(declared.name), "Use a constant length.",
                        "a variable-length array can only be a parameter");
        if (specifiers & SPECIFIER_TYPEDEF) {
            declare_typedef(p, &declared);
        } else if (!declared.is_function) {
            declare_variable(p, &declared, specifiers, block);
        } else if (block) {
            UNSUPPORTED(p, c_at(declared.name), "Move it to file scope.",
                        "a function is declared inside another");
        } else {
            c_function *function = declare_function(p, &declared, specifiers);
            if (!c_accept(p, "{")) continue;
            define_function(p, function, &declared);
            return true;
        }
    } while (c_accept(p, ","));
    c_expect(p, ";");
    return true;
}
