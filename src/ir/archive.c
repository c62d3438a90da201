/* One walk both writes and reads, so the two cannot disagree. An archive is a list of integers and of strings
 * in hexadecimal. The walk changes what it visits only while it reads. */
#include "ir/archive.h"

#include "base/error.h"
#include "ir/edit.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ITEMS = 1 << 22, MOST_NESTING = 1024, NONE = -1 };

typedef struct {
    arena *memory;
    text *out;        /* NULL while reading. */
    const char *next; /* While reading. */
    ir_function_list functions;
    ARENA_LIST(const ir_check *) checks;
    ir_function *function;
    ir_value **defined; /* By id. */
    int depth;
} archive;

static void require(const archive *a, bool holds) {
    if (holds || a->out) return;
    leave_arena(a->memory, fail(KILN_ERROR_FORMAT, cause("the saved IR is damaged at \"%.20s\"", a->next),
                                "Use the file exactly as Kiln wrote it."));
}

/* Every kernel on the cpu device is archived, and printf would take longer than compiling it. */
static void append_number(text *out, int64_t value) {
    char spelling[sizeof " -9223372036854775808"], *end = spelling + sizeof spelling, *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) *--first = '-';
    *--first = ' ';
    append_bytes(out, first, (size_t)(end - first));
}

/* ---- Each of these gives the value that it wrote or read ---- */

static int64_t number(archive *a, int64_t value, int64_t least, int64_t most) {
    if (a->out) {
        append_number(a->out, value);
        return value;
    }
    char *end;
    value = strtoll(a->next, &end, 10);
    require(a, end != a->next && value >= least && value <= most);
    a->next = end;
    return value;
}

static bool flag(archive *a, bool value) { return number(a, value, 0, 1); }

static int hexadecimal_digit(archive *a) {
    static const char digits[] = "0123456789abcdef";
    const char *digit = memchr(digits, *a->next, sizeof digits - 1);
    require(a, digit);
    a->next++;
    return (int)(digit - digits);
}

/* What is read has a terminator after it. */
static const void *bytes(archive *a, const void *data, size_t length) {
    if (a->out) {
        append(a->out, ":");
        for (size_t i = 0; i < length; i++) append(a->out, "%02x", ((const unsigned char *)data)[i]);
        return data;
    }
    require(a, *a->next == ':' && strnlen(a->next, 2 * length + 1) > 2 * length);
    a->next++;
    unsigned char *read = arena_allocate(a->memory, length + 1, 1);
    for (size_t i = 0; i < 2 * length; i++)
        read[i / 2] = (unsigned char)(16 * read[i / 2] + hexadecimal_digit(a));
    return read;
}

static const char *string(archive *a, const char *value) {
    int64_t length = number(a, value ? (int64_t)strlen(value) : NONE, NONE, MOST_ITEMS);
    return length == NONE ? NULL : bytes(a, value, (size_t)length);
}

static const char *name(archive *a, const char *value) {
    value = string(a, value);
    require(a, value);
    return value;
}

#define KEEP(a, field, value)                \
    do {                                     \
        __typeof__(field) visited = (value); \
        if (!(a)->out) (field) = visited;    \
    } while (0)
#define NUMBER(a, field, least, most) \
    KEEP(a, field, (__typeof__(field))number(a, (int64_t)(field), least, most))
#define COUNT(a, field) NUMBER(a, field, 0, MOST_ITEMS)
#define FLAG(a, field) KEEP(a, field, flag(a, field))
/* Makes room for what is about to be read. */
#define ROOM(a, field, count) \
    KEEP(a, field,            \
         (a)->out ? (field) : arena_allocate((a)->memory, (size_t)(count), sizeof(__typeof__(*(field)))))
#define LIST_ROOM(a, list)                      \
    do {                                        \
        COUNT(a, (list).count);                 \
        KEEP(a, (list).capacity, (list).count); \
        ROOM(a, (list).items, (list).count);    \
    } while (0)

/* ---- Values ---- */

static ir_value *whole_value(archive *a, ir_value *value) {
    ROOM(a, value, 1);
    NUMBER(a, value->kind, 0, IR_VALUE_RESULT);
    NUMBER(a, value->type, 0, IR_TYPE_COUNT - 1);
    COUNT(a, value->id);
    COUNT(a, value->slot);
    NUMBER(a, value->bits, INT64_MIN, INT64_MAX);
    NUMBER(a, value->limit, INT64_MIN, INT64_MAX);
    return value;
}

static void visit_definitions(archive *a, int count, ir_value **values, ir_instruction *definition) {
    for (int i = 0; i < count; i++) {
        KEEP(a, values[i], whole_value(a, values[i]));
        KEEP(a, values[i]->definition, definition);
        if (values[i]->id < a->function->value_count) a->defined[values[i]->id] = values[i];
    }
}

/* A constant, or a value that nothing before it defines, is spelled out. */
static ir_value *operand(archive *a, ir_value *value) {
    if (!flag(a, value)) return NULL;
    int value_count = a->function->value_count;
    bool is_defined = value && value->id < value_count && a->defined[value->id] == value;
    int64_t id = number(a, is_defined ? value->id : NONE, NONE, value_count - 1);
    return id == NONE ? whole_value(a, value) : a->defined[id];
}

/* ---- What instructions point to. A pointer that the verifier would refuse comes back as NULL. ---- */

static ir_buffer *accessed_buffer(archive *a, const ir_buffer *buffer) {
    ir_buffer **own = a->function->buffers.items;
    int count = a->function->buffers.count;
    bool is_own = buffer && buffer->id < count && own[buffer->id] == buffer;
    int64_t id = number(a, is_own ? buffer->id : NONE, NONE, count - 1);
    return id == NONE ? NULL : own[id];
}

static ir_instruction *jump_target(archive *a, const ir_instruction *jump) {
    ir_instruction *target = jump->parent->owner;
    while (target && !flag(a, target == jump->as.target)) target = target->parent->owner;
    return target;
}

static const ir_check *shared_check(archive *a, const ir_check *check) {
    if (!flag(a, check)) return NULL;
    int place = 0;
    while (place < a->checks.count && a->checks.items[place] != check) place++;
    NUMBER(a, place, 0, a->checks.count);
    if (place < a->checks.count) return a->checks.items[place];
    ir_check copy = check ? *check : (ir_check){0};
    COUNT(a, copy.code);
    copy.cause = string(a, copy.cause);
    copy.remedy = string(a, copy.remedy);
    KEEP(a, check, arena_copy(a->memory, &copy, sizeof copy));
    ARENA_PUSH(a->memory, &a->checks, check);
    return check;
}

static const ir_function *callee(archive *a, const ir_function *function) {
    int place = function ? ir_list_function(a->memory, &a->functions, function) : 0;
    NUMBER(a, place, 0, a->functions.count);
    if (place == a->functions.count) ARENA_PUSH(a->memory, &a->functions, NEW(a->memory, ir_function));
    return a->functions.items[place];
}

static const ir_position *position(archive *a, const ir_position *place) {
    if (!flag(a, place)) return NULL;
    ir_position copy = place ? *place : (ir_position){0};
    copy.file = string(a, copy.file);
    copy.text = string(a, copy.text);
    NUMBER(a, copy.line, INT32_MIN, INT32_MAX);
    NUMBER(a, copy.column, INT32_MIN, INT32_MAX);
    return arena_copy(a->memory, &copy, sizeof copy);
}

/* ---- Instructions ---- */

static void visit_access(archive *a, ir_access *access) {
    KEEP(a, access->buffer, accessed_buffer(a, access->buffer));
    NUMBER(a, access->type, 0, IR_TYPE_COUNT - 1);
    COUNT(a, access->count);
    NUMBER(a, access->offset, INT32_MIN, INT32_MAX);
    COUNT(a, access->flags);
    NUMBER(a, access->atomic, 0, IR_ATOMIC_COMPARE_EXCHANGE);
}

static void visit_attribute(archive *a, ir_instruction *at) {
    if (ir_has_axis(at->op)) COUNT(a, at->as.axis);
    if (ir_is_access(at->op)) {
        require(a, at->operand_count >= IR_FIRST_DATA_OPERAND);
        visit_access(a, &at->as.access);
    }
    switch (at->op) {
    case IR_SHUFFLE: NUMBER(a, at->as.shuffle, 0, IR_SHUFFLE_DOWN); break;
    case IR_FENCE: NUMBER(a, at->as.scope, 0, IR_SCOPE_SYSTEM); break;
    case IR_CHECK: KEEP(a, at->as.check, shared_check(a, at->as.check)); break;
    case IR_CALL: KEEP(a, at->as.callee, callee(a, at->as.callee)); break;
    case IR_IF: FLAG(a, at->as.rare); break;
    case IR_LOOP: FLAG(a, at->as.unroll); break;
    case IR_BREAK:
    case IR_CONTINUE: KEEP(a, at->as.target, jump_target(a, at)); break;
    default: break;
    }
}

static ir_region *whole_region(archive *a, ir_region *region, ir_instruction *owner);

static void visit_instruction(archive *a, ir_instruction *at) {
    NUMBER(a, at->op, 0, IR_OP_COUNT - 1);
    KEEP(a, at->position, position(a, at->position));
    COUNT(a, at->operand_count);
    ROOM(a, at->operands, at->operand_count);
    for (int i = 0; i < at->operand_count; i++) KEEP(a, at->operands[i], operand(a, at->operands[i]));
    visit_attribute(a, at);
    int region_count = 2 * (at->op == IR_IF) + (at->op == IR_LOOP);
    for (int i = 0; i < region_count; i++) KEEP(a, at->regions[i], whole_region(a, at->regions[i], at));
    COUNT(a, at->result_count);
    ROOM(a, at->results, at->result_count);
    visit_definitions(a, at->result_count, at->results, at);
}

static ir_region *whole_region(archive *a, ir_region *region, ir_instruction *owner) {
    require(a, ++a->depth <= MOST_NESTING);
    ROOM(a, region, 1);
    KEEP(a, region->owner, owner);
    COUNT(a, region->carried_count);
    ROOM(a, region->carried, region->carried_count);
    visit_definitions(a, region->carried_count, region->carried, owner);
    for (ir_instruction *at = region->first; flag(a, at); at = at->next) {
        ROOM(a, at, 1);
        if (!a->out) ir_insert(at, region, NULL);
        visit_instruction(a, at);
    }
    a->depth--;
    return region;
}

/* ---- Functions ---- */

static ir_buffer *whole_buffer(archive *a, ir_buffer *buffer) {
    ROOM(a, buffer, 1);
    NUMBER(a, buffer->space, 0, IR_SPACE_CONSTANT);
    COUNT(a, buffer->id);
    KEEP(a, buffer->name, name(a, buffer->name));
    FLAG(a, buffer->read_only);
    COUNT(a, buffer->slot);
    NUMBER(a, buffer->bytes, 0, UINT32_MAX);
    if (flag(a, buffer->data)) KEEP(a, buffer->data, bytes(a, buffer->data, buffer->bytes));
    return buffer;
}

static void visit_properties(archive *a, ir_function *function) {
    KEEP(a, function->memory, a->memory);
    KEEP(a, function->name, name(a, function->name));
    FLAG(a, function->is_kernel);
    FLAG(a, function->out_of_line);
    FLAG(a, function->is_optimised);
    FLAG(a, function->is_pure);
    for (int axis = 0; axis < 3; axis++) COUNT(a, function->group_size[axis]);
    COUNT(a, function->resident_groups);
    FLAG(a, function->code.fast_math);
    FLAG(a, function->code.line_info);
    COUNT(a, function->code.max_registers);
    COUNT(a, function->grid_rank);
    NUMBER(a, function->grid_limit, 0, INT32_MAX);
    FLAG(a, function->is_part_of_grid);
    COUNT(a, function->slot_count);
    COUNT(a, function->value_count);
}

static void visit_function(archive *a, ir_function *function) {
    visit_properties(a, function);
    a->function = function;
    a->defined = NEW_ARRAY(a->memory, ir_value *, function->value_count);
    LIST_ROOM(a, function->parameters);
    visit_definitions(a, function->parameters.count, function->parameters.items, NULL);
    LIST_ROOM(a, function->result_types);
    for (int i = 0; i < function->result_types.count; i++)
        NUMBER(a, function->result_types.items[i], 0, IR_TYPE_COUNT - 1);
    LIST_ROOM(a, function->buffers);
    for (int i = 0; i < function->buffers.count; i++)
        KEEP(a, function->buffers.items[i], whole_buffer(a, function->buffers.items[i]));
    KEEP(a, function->body, whole_region(a, function->body, NULL));
}

static kiln_status visit_functions(arena *memory, void *context) {
    archive *a = context;
    a->memory = memory;
    if (!a->out) ARENA_PUSH(memory, &a->functions, NEW(memory, ir_function));
    for (int i = 0; i < a->functions.count; i++) visit_function(a, (ir_function *)a->functions.items[i]);
    return KILN_OK;
}

void ir_archive(text *out, const ir_function *function) {
    arena scratch = {0};
    archive a = {.out = out, .functions = {&function, 1, 1}};
    if (with_arena(&scratch, visit_functions, &a) != KILN_OK) out->failed = true;
    free_arena(&scratch);
}

kiln_status ir_restore(arena *memory, const char *archived, ir_function **function) {
    archive a = {.next = archived};
    TRY(with_arena(memory, visit_functions, &a));
    *function = (ir_function *)a.functions.items[0];
    return KILN_OK;
}
