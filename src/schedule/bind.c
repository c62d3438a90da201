#include "schedule/bind.h"

#include "schedule/arithmetic.h"
#include "schedule/traffic.h"

typedef struct {
    draft *kernel;
    algebra *indices; /* The bound ones. */
    term_list live;
    const affine **variables; /* By the id of a logical variable. */
    term **terms;             /* By the id of a logical term. */
    const affine **crosswise_variables;
} binder;

/* The recursion is as deep as the expression, which expansion limits. */
static const affine *bind_index(binder *in, const affine *index);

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

/* Inner axes go first, because each that recombines can let the next one do so. */
static const affine *bind_index(binder *in, const affine *index) {
    const affine *bound = affine_constant(in->indices, index->offset);
    for (int i = index->count - 1; i >= 0; i--)
        bound = affine_sum(in->indices, bound, bind_variable(in, index->summands[i].variable),
                           index->summands[i].coefficient, 0);
    return bound;
}

/* Whether every index moves along the two axes as if they were one. */
static bool act_as_one(const binder *in, const variable *outer, const variable *inner) {
    for (int i = 0; i < in->live.count; i++) {
        const affine *index = in->live.items[i]->index;
        if (!index || in->live.items[i]->kind == TERM_REDUCE) continue;
        if (coefficient_of(index, outer) != coefficient_of(index, inner) * inner->extent) return false;
    }
    return true;
}

/* Cuts `position` into axes[first..end), taking runs that act as one together so that they recombine. */
static void bind_axes(binder *in, const axis_list *axes, const affine *position) {
    for (int end = axes->count, first; end > 0; end = first) {
        int64_t extent = axes->items[end - 1]->extent;
        for (first = end - 1; first > 0 && act_as_one(in, axes->items[first - 1], axes->items[first]);
             first--)
            extent *= axes->items[first - 1]->extent;
        const affine *run = position;
        if (first > 0) affine_divide(in->indices, position, extent, &position, &run);
        for (int i = end - 1; i > first; i--)
            affine_divide(in->indices, run, axes->items[i]->extent, &run, &in->variables[axes->items[i]->id]);
        in->variables[axes->items[first]->id] = run;
    }
}

static const affine *own_digit(binder *in, span *of, variable_kind kind, int64_t extent, int64_t scale) {
    if (extent == 1) return affine_constant(in->indices, 0);
    variable *digit = new_variable(in->indices, kind, extent);
    digit->scale = scale;
    of->own |= digit->depends;
    if (kind == VARIABLE_STEP) of->step = digit;
    return affine_variable(in->indices, digit);
}

/* Moves a row back to the start of the sector that its stores begin in. The position is written with the
 * number of whole sectors, so that the row's own address cancels and the store is seen to be aligned. */
static void start_at_sector(binder *in, span *of, const affine **position) {
    algebra *logical = &in->kernel->logical.indices, *indices = in->indices;
    const affine *axis = affine_variable(logical, of->axes.items[0]), *sectors, *rest;
    const affine *row = bind_index(in, affine_sum(logical, of->aligned_store->index, axis, -1, 0));
    affine_divide(indices, row, of->lead, &sectors, &rest);
    of->within_group = affine_sum(indices, of->within_group, rest, -1, of->lead);
    *position = affine_sum(indices, affine_sum(indices, *position, row, -1, of->lead), sectors, of->lead, 0);
}

static int64_t group_stride(const span *of) { return of->steps * of->unroll * of->lanes * of->vector; }

static const affine *group_start(binder *in, const span *of, const affine *group) {
    return affine_sum(in->indices, affine_constant(in->indices, 0), group, group_stride(of), 0);
}

/* A constant in each unrolled copy, so that only the last turns along a row are guarded. */
static term *is_whole_turn(binder *in, const affine *turn, int64_t whole_turns) {
    term *operands[] = {schedule_value(in->kernel, turn),
                        term_constant(&in->kernel->bound, IR_I32, (uint64_t)whole_turns)};
    return term_apply(&in->kernel->bound, IR_LESS, IR_BOOL, 2, operands);
}

static void bind_span(binder *in, span *of, const affine *start, const affine *lane) {
    algebra *indices = in->indices;
    int64_t row = (int64_t)of->lanes * of->vector;
    of->own = 0;
    of->step = NULL;
    const affine *within = own_digit(in, of, VARIABLE_STEP, of->steps, row * of->unroll);
    const affine *turn = own_digit(in, of, VARIABLE_UNROLLED, of->unroll, row);
    within = affine_sum(indices, turn, within, of->unroll, 0);
    within = affine_sum(indices, lane, within, of->lanes, 0);
    within = affine_sum(indices, own_digit(in, of, VARIABLE_UNROLLED, of->vector, 1), within, of->vector, 0);

    of->start = start;
    of->within_group = within;

    const affine *position = affine_sum(indices, start, within, 1, -of->lead);
    if (of->aligned_store) start_at_sector(in, of, &position);
    bind_axes(in, &of->axes, position);
    of->is_valid = index_is_within(in->kernel, position, size_of(&of->axes));
    if (of->role == SPAN_COLUMNS && of->groups * of->steps == 1 && !is_true(of->is_valid))
        of->is_valid = term_binary(&in->kernel->bound, IR_OR,
                                   is_whole_turn(in, turn, size_of(&of->axes) / row), of->is_valid);
    of->is_first_lane = index_is_within(in->kernel, lane, 1);
}

/* Takes the lowest digit off `number`; the last digit is all that is left. */
static const affine *take_digit(binder *in, const affine **number, int64_t extent, bool is_last) {
    const affine *digit = *number;
    if (!is_last) affine_divide(in->indices, *number, extent, number, &digit);
    return digit;
}

static void bind_crosswise(binder *in, const affine *thread) {
    draft *kernel = in->kernel;
    binder crosswise = *in;
    crosswise.variables = in->crosswise_variables =
        arena_copy(kernel->memory, in->variables, kernel->logical.indices.variable_count * sizeof(affine *));
    for (int i = 1; i >= 0; i--) {
        span *next = kernel->crosswise[i];
        bind_span(&crosswise, next, kernel->grid.items[i]->start,
                  take_digit(in, &thread, next->lanes, false));
    }
}

/* Cuts a group's number into a digit for each span. One group more than there is keeps the last guard, so
 * sizes that happen to fill whole groups, or only one, need no kernel of their own. */
static const affine **cut_group_number(binder *in) {
    draft *kernel = in->kernel;
    span *const *grid = kernel->grid.items;
    const affine **digits = NEW_ARRAY(kernel->memory, const affine *, (size_t)kernel->grid.count);
    int last = kernel->grid.count - 1;
    if (grid[last] == kernel->columns && grid[last]->groups == 1) last--;
    bool can_be_ragged = group_stride(grid[last]) > 1;
    const affine *group = affine_variable(
        in->indices, new_variable(in->indices, VARIABLE_GROUP, kernel->group_count + can_be_ragged));
    for (int i = 0; i < kernel->grid.count; i++) digits[i] = take_digit(in, &group, grid[i]->band, false);
    for (int i = 0; i <= last; i++)
        digits[i] =
            affine_sum(in->indices, digits[i],
                       take_digit(in, &group, grid[i]->groups / grid[i]->band, i == last), grid[i]->band, 0);
    return digits;
}

static void bind_grid(binder *in) {
    draft *kernel = in->kernel;
    kernel->group_size = 1;
    kernel->group_count = 1;
    for (int i = 0; i < kernel->grid.count; i++) {
        kernel->grid.items[i]->lane_shift = __builtin_ctz((unsigned)kernel->group_size);
        kernel->group_size *= kernel->grid.items[i]->lanes;
        kernel->group_count *= kernel->grid.items[i]->groups;
    }
    const affine **groups = cut_group_number(in);
    const affine *thread =
        affine_variable(in->indices, new_variable(in->indices, VARIABLE_THREAD, kernel->group_size));
    /* The first span goes last, because where its rows start may depend on the others. */
    for (int i = kernel->grid.count - 1; i >= 0; i--) {
        span *next = kernel->grid.items[i];
        const affine *lanes = thread;
        take_digit(in, &lanes, (int64_t)1 << next->lane_shift, false);
        bind_span(in, next, group_start(in, next, groups[i]), take_digit(in, &lanes, next->lanes, false));
        if (next == kernel->columns && kernel->split_axis) in->variables[kernel->split_axis->id] = groups[i];
    }
    if (kernel->crosswise_loads.count > 0) bind_crosswise(in, thread);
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
