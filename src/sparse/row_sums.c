#include "sparse/row_sums.h"

#include "kiln/arrays.h"
#include "routines/definitions.h"

enum { THREADS = 128, VECTOR_BYTES = 16 };
/* The entries of a piece of a long row, for one thread and for a subgroup. */
enum { THREAD_PIECE = 256, SUBGROUP_PIECE = 1024 };

/* See kernels/routines/sparse_rows.c. */
typedef struct {
    int run, lanes, crew, piece;
    int64_t runs;
} row_schedule;

static row_schedule choose_schedule(const routine_planner *planning) {
    const node *result = planning->value;
    int64_t width = extent_of(result, 1),
            mean = operand_of(result, ROW_SUM_COLUMNS)->size / extent_of(result, 0);
    row_schedule chosen = {1, 1, 1, THREAD_PIECE, 1};
    int widest = VECTOR_BYTES / (int)kiln_dtype_size(result->dtype);
    while (chosen.run < width && chosen.run < widest) chosen.run *= 2;
    chosen.runs = divide_up(width, chosen.run);
    /* Neighbouring threads take neighbouring columns of a wide result, and otherwise neighbouring entries. */
    if (chosen.runs > 1) return chosen;
    chosen.crew = planning->abilities->target.subgroup_width;
    chosen.piece = SUBGROUP_PIECE;
    while (chosen.lanes < chosen.crew && chosen.lanes <= mean / 4) chosen.lanes *= 2;
    return chosen;
}

static void add_kernel(routine_planner *planning, const row_schedule *how, const char *function,
                       int64_t threads, const routine_argument arguments[4]) {
    const node *result = planning->value;
    const front_definition definitions[] = {
        define_type("PART", real_dtype(result->dtype)),
        define_number(planning, "PARTS", part_count(result->dtype)),
        define_type("OFFSET", operand_of(result, ROW_SUM_OFFSETS)->dtype),
        define_type("COLUMN", operand_of(result, ROW_SUM_COLUMNS)->dtype),
        define_number(planning, "HAS_VALUES", result->operand_count > ROW_SUM_VALUES),
        define_number(planning, "IS_WIDE", how->runs > 1),
        define_number(planning, "RUN", how->run),
        define_number(planning, "LANES", how->lanes),
        define_number(planning, "CREW", how->crew),
        define_number(planning, "PIECE", how->piece)};
    const routine_input inputs[] = {{"offset_at", ROW_SUM_OFFSETS, 1},
                                    {"column_at", ROW_SUM_COLUMNS, 1},
                                    {"dense_at", ROW_SUM_DENSE, how->run},
                                    {"value_at", ROW_SUM_VALUES, 1}};
    add_routine_launch(planning,
                       &(routine_kernel){"sparse_rows", function, COUNT_OF(definitions), definitions, 4,
                                         arguments, result->operand_count, inputs,
                                         .groups = divide_up(threads, THREADS), .group_size = THREADS});
}

static void plan_kernels(routine_planner *planning) {
    const node *result = planning->value;
    row_schedule how = choose_schedule(planning);
    int64_t count = operand_of(result, ROW_SUM_COLUMNS)->size,
            longest = smaller(count, extent_of(operand_of(result, ROW_SUM_DENSE), 0));
    expect_rereading(planning, ROW_SUM_DENSE, divide_up(count, longest));
    if (result->operand_count > ROW_SUM_VALUES) expect_rereading(planning, ROW_SUM_VALUES, how.runs);

    int64_t pieces = longest >= 2L * how.piece ? count / how.piece : 0;
    place totals = routine_temporary(planning, larger(1, pieces) * how.runs * how.run *
                                                   (int64_t)kiln_dtype_size(result->dtype));
    routine_argument rows = {ARGUMENT_NUMBER, extent_of(result, 0)},
                     width = {ARGUMENT_NUMBER, extent_of(result, 1)};
    if (pieces > 0)
        add_kernel(planning, &how, "sum_pieces", pieces * how.runs * how.crew,
                   (routine_argument[]){{ARGUMENT_WRITES, totals}, {ARGUMENT_NUMBER, pieces}, rows, width});
    add_kernel(planning, &how, "sum_rows", extent_of(result, 0) * how.runs * how.lanes,
               (routine_argument[]){
                   {ARGUMENT_WRITES, routine_result(planning)}, {ARGUMENT_READS, totals}, rows, width});
}

static bool has_gaps(const node *operand) {
    return operand->kind == NODE_STORED && !is_dense(&operand->layout);
}

/* An operand can gain gaps while the product is pending, by being assigned to a view. */
static void plan_row_sums(routine_planner *planning) {
    bool suits_host = runs_host_steps(planning->abilities);
    for (int i = 0; i < planning->value->operand_count; i++)
        suits_host &= !has_gaps(operand_of(planning->value, i));
    (suits_host ? plan_host_row_sums : plan_kernels)(planning);
}

/* A kernel reads through these copies, so only the host's form pays for them. */
node *row_sums(int count, node *const *operands, const kiln_shape *shape) {
    static const routine kind = {plan_row_sums};
    node *gapless[ROW_SUM_OPERANDS];
    for (int i = 0; i < count; i++) gapless[i] = has_gaps(operands[i]) ? node_copy(operands[i]) : operands[i];
    return node_routine(&kind, operands[ROW_SUM_DENSE]->dtype, shape, count, gapless);
}
