/* Finds what depends on an input. A float that does is active, and has a derivative. An integer cannot have
 * one, so those that hold an active float's bits are followed too, to refuse what would lose it. */
#include "ir/derive/subscripts.h"

enum {
    INACTIVE,
    MAY_BE_BITS, /* An integer from shared or private memory that holds active floats, seemingly elsewhere. */
    ACTIVE
};

typedef struct {
    ir_deriver *d;
    bool *is_loaded; /* By buffer. */
    bool has_changed;
} search;

static int activity_of(const ir_deriver *d, const ir_value *value) {
    return value && !ir_is_constant(value) ? d->activity[value->id] : INACTIVE;
}

bool ir_is_active(const ir_deriver *d, const ir_value *value) {
    return activity_of(d, value) == ACTIVE && ir_is_float(value->type);
}

static int greatest_activity(const ir_deriver *d, const ir_instruction *at, int first, int end) {
    int greatest = INACTIVE;
    for (int i = first; i < end; i++) greatest = (int)larger(greatest, activity_of(d, at->operands[i]));
    return greatest;
}

static int activity_of_data(const ir_deriver *d, const ir_instruction *access) {
    return greatest_activity(d, access, IR_FIRST_DATA_OPERAND, access->operand_count);
}

static void raise_to(search *s, const ir_value *value, int activity) {
    if (value->type == IR_BOOL || activity <= s->d->activity[value->id]) return;
    s->d->activity[value->id] = (uint8_t)activity;
    s->has_changed = true;
}

/* A float's sign and exponent are constant between steps, as the result of `floor` is. */
static bool drops_fraction(const ir_instruction *at) {
    if (at->op != IR_SHIFT_RIGHT && at->op != IR_AND) return false;
    const ir_value *bits = at->operands[0], *by = at->operands[1];
    if (!ir_made_by(bits, IR_BIT_CAST) || !ir_is_constant(by) || ir_type_size(bits->type) < 4) return false;
    unsigned fraction = ir_type_size(bits->type) == 4 ? 23 : 52;
    return at->op == IR_AND ? !(by->bits << (64 - fraction)) : by->bits >= fraction;
}

static int activity_of_result(const ir_deriver *d, const ir_instruction *at) {
    if (at->op == IR_CONVERT)
        return ir_is_float(at->operands[0]->type) == ir_is_float(at->results[0]->type)
                   ? activity_of(d, at->operands[0])
                   : INACTIVE;
    if ((at->op >= IR_FLOOR && at->op <= IR_ROUND_EVEN) || drops_fraction(at)) return INACTIVE;
    bool has_one_source = at->op == IR_SHUFFLE || at->op == IR_COPY_SIGN || at->op == IR_NEXTAFTER;
    return greatest_activity(d, at, 0, has_one_source ? 1 : at->operand_count);
}

/* The memory that a launch sizes is carved up in ways that cannot be seen, so it is left to tags.c. */
static bool reads_floats(const ir_deriver *d, const ir_instruction *read) {
    const ir_buffer *buffer = read->as.access.buffer;
    if (ir_is_float(read->as.access.type) || buffer->space == IR_SPACE_GLOBAL) return true;
    IR_FOR_EACH_NESTED(at, d->function->body) {
        if (buffer->bytes && at->op == IR_STORE && at->as.access.buffer == buffer &&
            ir_is_float(at->as.access.type) && ir_may_meet(d, read, at))
            return true;
    }
    return false;
}

static void follow_access(search *s, const ir_instruction *at) {
    const ir_buffer *buffer = at->as.access.buffer;
    bool *is_active = &s->d->is_active_buffer[buffer->id], is_float = ir_is_float(at->as.access.type);
    bool matters = s->is_loaded[buffer->id] || ir_role_of(s->d, buffer) & IR_ROLE_OUTPUT;
    if (!*is_active && matters && is_float && activity_of_data(s->d, at) == ACTIVE)
        *is_active = s->has_changed = true;
    for (int i = 0; *is_active && i < at->result_count; i++)
        raise_to(s, at->results[i], reads_floats(s->d, at) ? ACTIVE : MAY_BE_BITS);
}

static void follow(search *s, const ir_instruction *at) {
    const ir_instruction *receiver = at->op == IR_LOOP ? at : ir_receiver(at);
    if (receiver) {
        bool begins_turn = at->op == IR_LOOP || at->op == IR_CONTINUE;
        ir_value *const *given = begins_turn ? receiver->regions[0]->carried : receiver->results;
        for (int i = 0; i < at->operand_count; i++) raise_to(s, given[i], activity_of(s->d, at->operands[i]));
    } else if (ir_is_access(at->op)) {
        follow_access(s, at);
    } else if (at->op != IR_IF) {
        for (int i = 0; i < at->result_count; i++) raise_to(s, at->results[i], activity_of_result(s->d, at));
    }
}

void ir_find_activity(ir_deriver *d) {
    const ir_function *function = d->function;
    d->activity = NEW_ARRAY(d->scratch, uint8_t, function->value_count);
    d->is_active_buffer = NEW_ARRAY(d->scratch, bool, function->buffers.count);
    search s = {d, NEW_ARRAY(d->scratch, bool, function->buffers.count), true};
    IR_FOR_EACH_NESTED(at, function->body) {
        if (at->op == IR_LOAD) s.is_loaded[at->as.access.buffer->id] = true;
    }
    for (int i = 0; i < function->buffers.count; i++) {
        unsigned role = ir_role_of(d, function->buffers.items[i]);
        d->is_active_buffer[i] = role & IR_ROLE_INPUT && (s.is_loaded[i] || role & IR_ROLE_OUTPUT);
    }
    const ir_value *varied = d->varied_parameter < 0 ? NULL : function->parameters.items[d->varied_parameter];
    if (varied && ir_is_float(varied->type)) raise_to(&s, varied, ACTIVE);
    while (s.has_changed) {
        s.has_changed = false;
        IR_FOR_EACH_NESTED(at, function->body) follow(&s, at);
    }
}

/* ---- Refusals ---- */

static const char about_bits[] =
    "Compute with floating operations, or pass the value through kiln_stop_gradient before the call.";

static void check_atomic(const ir_deriver *d, const ir_instruction *at) {
    static const char *const names[] = {"an atomic add",      "an atomic minimum", "an atomic maximum",
                                        "an atomic and",      "an atomic or",      "an atomic xor",
                                        "an atomic exchange", "a compare-and-swap"};
    const ir_access *access = &at->as.access;
    bool is_float = ir_is_float(access->type);
    bool reaches_floats =
        d->is_active_buffer[access->buffer->id] && (is_float || access->buffer->space == IR_SPACE_GLOBAL);
    bool is_active = reaches_floats || (!is_float && activity_of_data(d, at) == ACTIVE);
    if (is_active && !(is_float && access->atomic == IR_ATOMIC_ADD))
        ir_refuse_derivative(
            d, at, arena_format(d->scratch, "%s on a value that has a derivative", names[access->atomic]),
            "Of the atomics, only kiln_atomic_add on floats has one. Write each thread's value "
            "to an array, and reduce that with array functions.");
}

static void check_access(const ir_deriver *d, const ir_instruction *at) {
    const ir_buffer *buffer = at->as.access.buffer;
    bool is_float = ir_is_float(at->as.access.type), has_shadows = ir_role_of(d, buffer) & IR_ROLE_SHADOWED;
    int data = activity_of_data(d, at);
    if (at->op == IR_ATOMIC) check_atomic(d, at);
    if (!is_float && (data == ACTIVE || (data == MAY_BE_BITS && has_shadows)))
        ir_refuse_derivative(d, at, "a store of the bits of a value that has a derivative", about_bits);
    if (data == ACTIVE && buffer->space == IR_SPACE_GLOBAL && !has_shadows)
        ir_refuse_derivative(
            d, at,
            arena_format(d->scratch,
                         "a store of a value that has a derivative into '%s', which is not an "
                         "array of floats",
                         buffer->name),
            "Keep the floats in an array of their own type, apart from any integers.");
}

void ir_check_activity(const ir_deriver *d) {
    IR_FOR_EACH_NESTED(at, d->function->body) {
        if (ir_is_access(at->op)) check_access(d, at);
        if (at->op == IR_RETURN && at->operand_count && !ir_is_float(at->operands[0]->type) &&
            activity_of(d, at->operands[0]) == ACTIVE)
            ir_refuse_derivative(d, at, "a bit cast of a value that has a derivative", about_bits);
        if ((at->op != IR_BIT_CAST && at->op != IR_CONVERT) || !ir_is_float(at->results[0]->type)) continue;
        int source = activity_of(d, at->operands[0]);
        if (at->op == IR_BIT_CAST ? source != INACTIVE
                                  : source == ACTIVE && !ir_is_float(at->operands[0]->type))
            ir_refuse_derivative(d, at, "a bit cast of a value that has a derivative", about_bits);
    }
}

void ir_check_repeatable(const ir_deriver *d) {
    static const char advice[] = "A derivative runs the kernel again, and threads may then come in another "
                                 "order. Find the places in an earlier launch, and pass them in an array.";
    IR_FOR_EACH_NESTED(at, d->function->body) {
        if (at->op == IR_LOAD && at->as.access.flags & IR_ACCESS_VOLATILE)
            ir_refuse_derivative(d, at, "a volatile read", advice);
        for (int i = 0; i < at->operand_count; i++) {
            const ir_instruction *atomic = at->operands[i] ? ir_made_by(at->operands[i], IR_ATOMIC) : NULL;
            if (atomic && !ir_is_shadow(d, atomic->as.access.buffer))
                ir_refuse_derivative(d, atomic, "a use of the old value that an atomic gives", advice);
        }
    }
}
