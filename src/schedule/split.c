#include "schedule/split.h"

#include "schedule/traffic.h"

/* The second kernel's threads follow whichever axis is innermost, so that is the one with more work along it.
 */
static axis_list partial_axes(const draft *kernel) {
    bool are_rows_inner = kernel->grid.items[0] != kernel->columns &&
                          size_of_set(&kernel->logical.indices, kernel->row_set) > kernel->split_axis->extent;
    axis_list axes = {0};
    if (are_rows_inner) axes.items[axes.count++] = kernel->split_axis;
    for (int i = 0; i < kernel->output_axes.count; i++)
        if (kernel->output_axes.items[i]->depends & kernel->row_set)
            axes.items[axes.count++] = kernel->output_axes.items[i];
    if (!are_rows_inner) axes.items[axes.count++] = kernel->split_axis;
    return axes;
}

static draft_store store_partial(expansion *of, stage *in, term *reduce, int part) {
    draft *kernel = of->kernel;
    axis_list axes = partial_axes(kernel);
    ir_type type = reduce->operands[part]->type;
    term *operands[] = {term_truth(&kernel->logical, true), term_pick(&kernel->logical, reduce, part, type)};
    term store = {.kind = TERM_STORE,
                  .type = type,
                  .op = IR_STORE,
                  .where = add_temporary(of->plan, in, size_of(&axes) * ir_type_size(type)),
                  .index = flat_position(&kernel->logical.indices, &axes),
                  .operand_count = 2,
                  .operands = operands};
    return (draft_store){make_term(&kernel->logical, store), kernel->row_set};
}

split begin_split(expansion *of, stage *in) {
    draft *kernel = of->kernel;
    split begun = {0};
    term_list live = live_terms(kernel);
    store_list all = kernel->stores;
    kernel->stores = (store_list){0};
    for (int i = 0; i < all.count; i++)
        ARENA_PUSH(kernel->memory, all.items[i].access->needs_columns ? &begun.later_stores : &kernel->stores,
                   all.items[i]);

    kernel->split_axis = new_variable(&kernel->logical.indices, VARIABLE_AXIS, kernel->columns->groups);
    for (int i = 0; i < live.count; i++) {
        term *reduce = kernel->logical.terms.items[live.items[i]->id];
        if (reduce->over != kernel->columns) continue;
        ARENA_PUSH(kernel->memory, &begun.reductions, reduce);
        for (int part = 0; part < reduce->part_count; part++) {
            draft_store store = store_partial(of, in, reduce, part);
            ARENA_PUSH(kernel->memory, &begun.partial_stores, store);
            ARENA_PUSH(kernel->memory, &kernel->stores, store);
        }
    }
    return begun;
}

/* Terms must follow their operands, and the reductions' new operands are the newest terms of all. */
static void move_sources_to_front(term_set *terms, int first_new) {
    int count = terms->terms.count, placed = 0;
    term **before = arena_copy(terms->indices.memory, terms->terms.items, count * sizeof(term *));
    for (int pass = 0; pass < 3; pass++)
        for (int i = 0; i < count; i++) {
            int rank = before[i]->kind == TERM_CONSTANT ? 0 : i >= first_new ? 1 : 2;
            if (rank != pass) continue;
            before[i]->id = placed;
            terms->terms.items[placed++] = before[i];
        }
}

void finish_split(draft *kernel, const split *begun) {
    term_set *terms = &kernel->logical;
    kernel->column_axes = (axis_list){1, {kernel->split_axis}};
    kernel->split_axis = NULL;
    kernel->stores = begun->later_stores;

    int first_new = terms->terms.count;
    const draft_store *written = begun->partial_stores.items;
    for (int i = 0; i < begun->reductions.count; i++) {
        term *reduce = begun->reductions.items[i];
        reduce->bound = set_of(&kernel->column_axes);
        reduce->index = flat_position(&terms->indices, &kernel->column_axes);
        for (int part = 0; part < reduce->part_count; part++) {
            term load = *written++->access;
            load.kind = TERM_LOAD;
            load.operand_count = 1;
            reduce->operands[part] = make_term(terms, load);
        }
    }
    move_sources_to_front(terms, first_new);
}
