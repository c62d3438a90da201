/* Forward mode: each active value is followed by its tangents, one for each direction. */
#include "ir/derive/deriver.h"

typedef struct {
    ir_deriver *d;
    ir_rewriter w;
    int width;
    ir_value **tangents; /* By id, and then by direction. NULL is zero. */
} forward_pass;

typedef ARENA_LIST(ir_value *) value_list;

static ir_value **place_of_tangent(const forward_pass *p, const ir_value *value, int direction) {
    return &p->tangents[value->id * p->width + direction];
}

static ir_value *tangent_of(forward_pass *p, const ir_value *value, int direction) {
    ir_value *tangent = ir_is_active(p->d, value) ? *place_of_tangent(p, value, direction) : NULL;
    return tangent ? tangent : ir_constant(&p->w.b, ir_derivative_type(value->type), 0);
}

/* The operands, and then the tangents of those whose receivers are active. */
static value_list hand_over(forward_pass *p, const ir_instruction *at, ir_value *const *receivers) {
    value_list all = {0};
    for (int i = 0; i < at->operand_count; i++)
        ARENA_PUSH(p->d->scratch, &all, ir_rewritten(&p->w, at->operands[i]));
    for (int i = 0; i < at->operand_count; i++)
        for (int direction = 0; ir_is_active(p->d, receivers[i]) && direction < p->width; direction++)
            ARENA_PUSH(p->d->scratch, &all, tangent_of(p, at->operands[i], direction));
    return all;
}

static void receive(forward_pass *p, int count, ir_value *const *receivers, ir_value *const *all) {
    ir_set_rewritten(&p->w, count, receivers, all);
    for (int i = 0, next = count; i < count; i++)
        for (int direction = 0; ir_is_active(p->d, receivers[i]) && direction < p->width; direction++)
            *place_of_tangent(p, receivers[i], direction) = all[next++];
}

static void add_to_access(forward_pass *p, const ir_instruction *at, int element, int direction) {
    ir_builder *b = &p->w.b;
    ir_access shadow = ir_shadow_access(p->d, at, element, direction);
    ir_value *index = ir_rewritten(&p->w, at->operands[IR_INDEX_OPERAND]);
    ir_value *predicate = ir_rewritten(&p->w, at->operands[IR_PREDICATE_OPERAND]);
    bool is_float = ir_is_float(shadow.type);
    if (at->op == IR_LOAD) {
        if (is_float)
            *place_of_tangent(p, at->results[element], direction) = *ir_load(b, shadow, index, predicate);
        return;
    }
    const ir_value *data = at->operands[IR_FIRST_DATA_OPERAND + element];
    ir_value *tangent = is_float ? tangent_of(p, data, direction) : ir_constant(b, shadow.type, 0);
    if (at->op == IR_STORE)
        ir_store(b, shadow, index, predicate, &tangent);
    else if (ir_is_active(p->d, data))
        ir_atomic(b, shadow, index, predicate, tangent, NULL);
}

static ir_value *tangent_of_result(forward_pass *p, const ir_instruction *at, int result, int direction) {
    ir_builder *b = &p->w.b;
    ir_value *const *operands = at->operands;
    if (at->op == IR_SHUFFLE)
        return ir_shuffle(b, at->as.shuffle, tangent_of(p, operands[0], direction),
                          ir_rewritten(&p->w, operands[1]));
    if (at->op == IR_SELECT)
        return ir_select(b, ir_rewritten(&p->w, operands[0]), tangent_of(p, operands[1], direction),
                         tangent_of(p, operands[2], direction));
    ir_value *sum = NULL;
    for (int i = 0; i < at->operand_count; i++)
        if (ir_is_active(p->d, operands[i]))
            sum = ir_plus(b, sum,
                          ir_chain(p->d, &p->w, at, result, i, *place_of_tangent(p, operands[i], direction)));
    return sum ? ir_convert(b, ir_derivative_type(at->results[result]->type), sum) : NULL;
}

static void add_to_plain(forward_pass *p, const ir_instruction *at) {
    ir_clone(&p->w, at);
    for (int direction = 0; direction < p->width; direction++) {
        if (ir_is_access(at->op)) {
            for (int i = 0; p->d->is_active_buffer[at->as.access.buffer->id] && i < at->as.access.count; i++)
                add_to_access(p, at, i, direction);
            continue;
        }
        for (int i = 0; i < at->result_count; i++)
            if (ir_is_active(p->d, at->results[i]))
                *place_of_tangent(p, at->results[i], direction) = tangent_of_result(p, at, i, direction);
    }
}

/* A function of numbers gives the tangents alone. */
static void add_to_end(forward_pass *p, const ir_instruction *at) {
    const ir_instruction *receiver = ir_receiver(at);
    value_list all = {0};
    if (receiver)
        all = hand_over(p, at, at->op == IR_CONTINUE ? receiver->regions[0]->carried : receiver->results);
    for (int i = 0; !receiver && i < at->operand_count; i++)
        ARENA_PUSH(p->d->scratch, &all,
                   ir_convert(&p->w.b, at->operands[i]->type, tangent_of(p, at->operands[i], 0)));
    ir_end_like(&p->w, at, all.count, all.items);
}

static void add_to_region(forward_pass *p, const ir_region *region);

static void add_to_construct(forward_pass *p, const ir_instruction *at) {
    ir_builder *b = &p->w.b;
    const ir_region *first = at->regions[0];
    ir_instruction *made;
    if (at->op == IR_IF) {
        made = ir_begin_if(b, ir_rewritten(&p->w, at->operands[0]), at->as.rare);
        add_to_region(p, first);
        ir_begin_else(b, made);
        add_to_region(p, at->regions[1]);
    } else {
        value_list initial = hand_over(p, at, first->carried);
        made = p->w.loops[at->mark] = ir_begin_loop(b, initial.count, initial.items);
        made->as.unroll = at->as.unroll;
        receive(p, first->carried_count, first->carried, made->regions[0]->carried);
        add_to_region(p, first);
    }
    receive(p, at->result_count, at->results, ir_end(b, made));
}

static void add_to_region(forward_pass *p, const ir_region *region) {
    for (const ir_instruction *at = region->first; at; at = at->next) {
        p->w.b.position = at->position;
        if (at->regions[0])
            add_to_construct(p, at);
        else if (at->next)
            add_to_plain(p, at);
        else
            add_to_end(p, at);
    }
}

void ir_add_tangents(ir_deriver *d) {
    ir_function *function = d->function;
    ir_add_shadows(d);
    int width = d->request.width;
    forward_pass p = {d, ir_begin_rewrite(function, function->body), width,
                      NEW_ARRAY(d->scratch, ir_value *, (size_t)function->value_count * (size_t)width)};
    if (d->varied_parameter >= 0) {
        const ir_value *varied = function->parameters.items[d->varied_parameter];
        *place_of_tangent(&p, varied, 0) = ir_real(&p.w.b, ir_derivative_type(varied->type), 1);
    }
    add_to_region(&p, p.w.source);
}
