/* Random index expressions, simplified, against the same arithmetic done directly. */
#include "schedule/affine.h"
#include "support/test.h"

enum { VARIABLES = 3, OPERATIONS = 6, EXPRESSIONS = 3000, POINTS = 12 };

static uint64_t state = 1;

static int64_t random_below(int64_t bound) { return (int64_t)((state = hash_word(state, 1)) >> 20) % bound; }

static int64_t value_at(const affine *x, const int64_t *point) {
    int64_t sum = x->offset;
    for (int i = 0; i < x->count; i++) {
        const variable *next = x->summands[i].variable;
        int64_t value = is_free(next) ? point[next->id] : value_at(next->dividend, point);
        /* C's truncating division is only right because dividends are promised not to be negative. */
        if (!is_free(next))
            value = next->kind == VARIABLE_QUOTIENT ? value / next->divisor : value % next->divisor;
        sum += value * x->summands[i].coefficient;
    }
    return sum;
}

typedef struct {
    const affine *symbolic;
    int64_t values[POINTS];
} tracked;

static tracked random_operation(algebra *in, const tracked *x, const tracked *y) {
    static const int64_t numbers[] = {1, 2, 3, 4, 6, 8, 12, 16, 17, 24};
    int64_t number = numbers[random_below(COUNT_OF(numbers))], choice = random_below(4),
            offset = random_below(9) - 4;
    int64_t factor = choice == 3 ? -number : number;
    const affine *divided[2];
    affine_divide(in, x->symbolic, number, &divided[0], &divided[1]);
    tracked made = {choice < 2 ? divided[choice] : affine_sum(in, x->symbolic, y->symbolic, factor, offset),
                    {0}};
    for (int p = 0; p < POINTS; p++) {
        int64_t quotient = divide_down(x->values[p], number);
        made.values[p] = choice == 0   ? quotient
                         : choice == 1 ? x->values[p] - quotient * number
                                       : x->values[p] + y->values[p] * factor + offset;
    }
    return made;
}

static void check_one_expression(algebra *in) {
    int64_t points[POINTS][VARIABLES];
    tracked known[VARIABLES + OPERATIONS];
    for (int i = 0; i < VARIABLES; i++) {
        int64_t extent = 2 + random_below(i == 0 ? 3 : 40);
        known[i].symbolic = affine_variable(in, new_variable(in, VARIABLE_AXIS, extent));
        for (int p = 0; p < POINTS; p++) known[i].values[p] = points[p][i] = random_below(extent);
    }
    for (int i = VARIABLES; i < VARIABLES + OPERATIONS; i++) {
        known[i] =
            random_operation(in, &known[random_below(2) ? i - 1 : random_below(i)], &known[random_below(i)]);
        int64_t bound = 1 + random_below(48), simpler_bound = bound;
        const affine *x = known[i].symbolic, *simpler = simplify_bound(in, x, &simpler_bound);
        for (int p = 0; p < POINTS; p++) {
            int64_t expected = known[i].values[p];
            EXPECT(value_at(x, points[p]) == expected && x->low <= expected && expected <= x->high);
            EXPECT(((uint64_t)expected < (uint64_t)bound) ==
                   ((uint64_t)value_at(simpler, points[p]) < (uint64_t)simpler_bound));
        }
    }
}

static kiln_status run_on_fresh_algebra(arena *memory, void *context) {
    void (*const *body)(algebra *) = context;
    (*body)(&(algebra){.memory = memory});
    return KILN_OK;
}

static void with_algebra(void (*body)(algebra *)) {
    arena memory = {0};
    kiln_status status = with_arena(&memory, run_on_fresh_algebra, &body);
    free_arena(&memory);
    EXPECT_OK(status);
}

TEST(simplified_indices_keep_their_values_and_ranges) {
    for (int i = 0; i < EXPRESSIONS; i++) with_algebra(check_one_expression);
}

static void check_flattening(algebra *in) {
    const affine *thread = affine_variable(in, new_variable(in, VARIABLE_THREAD, 1000));
    const affine *within = affine_variable(in, new_variable(in, VARIABLE_UNROLLED, 4));
    const affine *flat = affine_sum(in, within, thread, 4, 0), *row, *column;
    affine_divide(in, flat, 20, &row, &column);
    EXPECT(!(row->depends & within->depends));
    EXPECT(affine_sum(in, column, row, 20, 0) == flat);
    affine_divide(in, flat, 17, &row, &column);
    EXPECT(affine_sum(in, column, row, 17, 0) == flat);
}

TEST(a_flat_index_cut_into_rows_comes_back_without_a_division) { with_algebra(check_flattening); }
