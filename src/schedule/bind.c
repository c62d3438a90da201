#include "schedule/bind.h"

#include "schedule/arithmetic.h"
#include "schedule/binder.h"

static const affine *bind_variable(binder *in, const variable *logical) {
    const affine **known = &in->variables[logical->id], *unused;
    if (*known) return *known;
    if (logical->kind == VARIABLE_GATHERED) {
        term *source = in->terms[logical->source->id];
        *known = affine_variable(in->indices,
                                 gathered_variable(in->indices, source, source->depends, 1, logical->extent));
    } else if (logical->kind == VARIABLE_QUOTIENT) {
        affine_divide(in->indices, bind_index(in, logical->dividend), logical->divisor, known, &unused);
    } else if (logical->kind == VARIABLE_REMAINDER) {
        affine_divide(in->indices, bind_index(in, logical->dividend), logical->divisor, &unused, known);
    } else {
        *known = affine_variable(in->indices, new_variable(in->indices, logical->kind, logical->extent));
    }
    return *known;
}

/* Inner axes go first, because each that recombines can let the next one do so. The recursion is as deep as
 * the expression, which expansion limits. */
const affine *bind_index(binder *in, const affine *index) {
    const affine *bound = affine_constant(in->indices, index->offset);
    for (int i = index->count - 1; i >= 0; i--)
        bound = affine_sum(in->indices, bound, bind_variable(in, index->summands[i].variable),
                           index->summands[i].coefficient, 0);
    return bound;
}

/* `guard`, and that the point is within every span that has one of `axes`. */
static term *with_validity(binder *in, term *guard, variable_set axes) {
    draft *kernel = in->kernel;
    for (int i = 0; i < kernel->grid.count; i++)
        if (set_of(&kernel->grid.items[i]->axes) & axes)
            guard = term_and(&kernel->bound, guard, kernel->grid.items[i]->is_valid);
    return guard;
}

static term *bind_access(binder *in, term access, variable_set axes) {
    draft *kernel = in->kernel;
    term *operands[4] = {with_validity(in, access.operands[GUARD_OPERAND], axes)};
    access.index = bind_index(in, access.index);
    operands[BASE_OPERAND] = index_value(kernel, moving_part(kernel, access.index));
    for (int i = 1; i < access.operand_count; i++) operands[BASE_OPERAND + i] = access.operands[i];
    access.operand_count++;
    access.operands = operands;
    return make_term(&kernel->bound, access);
}

static term *place_in_tile(binder *in, span *const *sides, int64_t pitch) {
    return schedule_value(in->kernel,
                          affine_sum(in->indices, sides[1]->within_group, sides[0]->within_group, pitch, 0));
}

static term *bind_crosswise_load(binder *in, term load) {
    draft *kernel = in->kernel;
    binder crosswise = *in;
    crosswise.variables = in->crosswise_variables;
    term *guard = term_and(&kernel->bound, kernel->crosswise[0]->is_valid, kernel->crosswise[1]->is_valid);
    load.operands[GUARD_OPERAND] = guard;
    variable_set others =
        kernel->row_set & ~set_of(&kernel->crosswise[0]->axes) & ~set_of(&kernel->crosswise[1]->axes);
    /* A pitch that is an odd number of words spreads both the rows and the columns over the banks. */
    int64_t pitch = kernel->crosswise[1]->within_group->high + 1 + divide_up(4, ir_type_size(load.type));
    term *operands[] = {bind_access(&crosswise, load, others), place_in_tile(in, kernel->crosswise, pitch),
                        place_in_tile(in, kernel->grid.items, pitch)};
    return make_term(&kernel->bound, (term){.kind = TERM_EXCHANGE,
                                            .type = load.type,
                                            .part_count = load.part_count,
                                            .number = pitch * (kernel->crosswise[0]->within_group->high + 1),
                                            .bound = kernel->crosswise[0]->own | kernel->crosswise[1]->own,
                                            .operand_count = 3,
                                            .operands = operands});
}

static bool runs_along(const span *of, const draft_store *store) {
    return of->role == SPAN_ROWS || (set_of(&of->axes) & store->axes);
}

/* `guard`, and that this thread does the store. One that does not run along the columns is done by their
 * first lane alone. */
static term *with_ownership(binder *in, term *guard, const draft_store *store) {
    for (int i = 0; i < in->kernel->grid.count; i++) {
        const span *next = in->kernel->grid.items[i];
        guard = term_and(&in->kernel->bound, guard,
                         runs_along(next, store) ? next->is_valid : next->is_first_lane);
    }
    return guard;
}

/* An element that is updated in place is read only by the thread that writes it, or the others would race. */
static term *bind_load(binder *in, const term *logical, term load) {
    for (int i = 0; i < in->kernel->stores.count; i++) {
        const draft_store *store = &in->kernel->stores.items[i];
        if (store->access->where != load.where) continue;
        load.operands[GUARD_OPERAND] = with_ownership(in, load.operands[GUARD_OPERAND], store);
        return bind_access(in, load, 0);
    }
    for (int i = 0; i < in->kernel->crosswise_loads.count; i++)
        if (in->kernel->crosswise_loads.items[i] == logical) return bind_crosswise_load(in, load);
    return bind_access(in, load, logical->depends);
}

static term *bind_reduction(binder *in, term reduce) {
    draft *kernel = in->kernel;
    variable_set logical = reduce.bound;
    reduce.bound = reduce.over ? reduce.over->own : 0;
    for (logical &= variables_of_kind(&kernel->logical.indices, VARIABLE_UNROLLED); logical;
         logical &= logical - 1)
        reduce.bound |= bind_variable(in, kernel->logical.indices.free[__builtin_ctzll(logical)])->depends;
    reduce.index = bind_index(in, reduce.index);
    for (int part = 0; reduce.over && part < reduce.part_count; part++)
        reduce.operands[part] = term_select(&kernel->bound, reduce.over->is_valid, reduce.operands[part],
                                            reduce.operands[reduce.part_count + part]);
    return make_term(&kernel->bound, reduce);
}

/* A copy of the term with its operands bound. */
static term with_bound_operands(const binder *in, const term *logical) {
    term copy = *logical;
    copy.operands = NEW_ARRAY(in->kernel->memory, term *, (size_t)logical->operand_count);
    for (int i = 0; i < logical->operand_count; i++) copy.operands[i] = in->terms[logical->operands[i]->id];
    return copy;
}

static term *bind_term(binder *in, const term *logical) {
    draft *kernel = in->kernel;
    term copy = with_bound_operands(in, logical);
    switch (logical->kind) {
    case TERM_INDEX:
        return term_convert(&kernel->bound, IR_I64, index_value(kernel, bind_index(in, logical->index)));
    case TERM_WITHIN: return index_is_within(kernel, bind_index(in, logical->index), logical->number);
    case TERM_LOAD: return bind_load(in, logical, copy);
    case TERM_REDUCE: return bind_reduction(in, copy);
    case TERM_CHECK: copy.operands[1] = with_validity(in, copy.operands[1], logical->depends); break;
    default: break;
    }
    return make_term(&kernel->bound, copy);
}

static void bind_store(binder *in, draft_store logical) {
    draft *kernel = in->kernel;
    term copy = with_bound_operands(in, logical.access);
    variable_set axes = 0;
    copy.operands[GUARD_OPERAND] = with_ownership(in, copy.operands[GUARD_OPERAND], &logical);
    for (int i = 0; i < kernel->grid.count; i++)
        if (runs_along(kernel->grid.items[i], &logical)) axes |= kernel->grid.items[i]->own;
    const algebra *indices = &kernel->logical.indices;
    for (variable_set set = logical.axes & variables_of_kind(indices, VARIABLE_UNROLLED); set; set &= set - 1)
        axes |= bind_variable(in, indices->free[__builtin_ctzll(set)])->depends;
    draft_store bound = {bind_access(in, copy, 0), axes};
    ARENA_PUSH(kernel->memory, &kernel->bound_stores, bound);
}

static binder begin_binding(draft *kernel) {
    arena *memory = kernel->memory;
    kernel->bound = (term_set){.indices.memory = memory};
    kernel->bound_stores = (store_list){0};
    kernel->index_values.count = 0;
    return (binder){kernel,
                    &kernel->bound.indices,
                    live_terms(kernel),
                    NEW_ARRAY(memory, const affine *, (size_t)kernel->logical.indices.variable_count),
                    NEW_ARRAY(memory, term *, (size_t)kernel->logical.terms.count),
                    NULL};
}

static void bind_terms(binder *in) {
    draft *kernel = in->kernel;
    const affine *zero = affine_constant(in->indices, 0);
    for (int i = 0; i < kernel->loops.count; i++) bind_span(in, kernel->loops.items[i], zero, zero);
    for (int i = 0; i < in->live.count; i++)
        if (in->live.items[i]->kind != TERM_STORE)
            in->terms[in->live.items[i]->id] = bind_term(in, in->live.items[i]);
    for (int i = 0; i < kernel->stores.count; i++) bind_store(in, kernel->stores.items[i]);
}

void bind_draft(draft *kernel) {
    binder in = begin_binding(kernel);
    bind_grid(&in);
    bind_terms(&in);
}

void bind_given_spans(draft *kernel, variable **given) {
    binder in = begin_binding(kernel);
    for (int i = 0; i < kernel->grid.count; i++) {
        span *next = kernel->grid.items[i];
        given[i] = new_variable(in.indices, VARIABLE_GIVEN, next->groups);
        bind_span(&in, next, group_start(&in, next, affine_variable(in.indices, given[i])),
                  affine_constant(in.indices, 0));
    }
    bind_terms(&in);
}
