#include "array/einsum_order.h"

#include <math.h>

/* The search looks at 3 to this power ways to split. */
enum { MOST_SEARCHED = 8 };

/* Operands, one bit each. */
typedef uint64_t operand_set;

int count_labels(label_set labels) {
    return __builtin_popcountll((uint64_t)labels) + __builtin_popcountll((uint64_t)(labels >> 64));
}

static double size_of(const einsum_network *of, label_set labels) {
    double size = 1;
    for (int half = 0; half < LABEL_COUNT; half += 64)
        for (uint64_t rest = (uint64_t)(labels >> half); rest; rest &= rest - 1)
            size *= (double)of->extents[half + __builtin_ctzll(rest)];
    return size;
}

/* Those that the product of some operands must keep, for the others and for the result. */
static label_set kept_labels(const einsum_network *of, operand_set some) {
    label_set inside = 0, outside = of->result;
    for (int i = 0; i < of->count; i++) *(some >> i & 1 ? &inside : &outside) |= of->operands[i];
    return inside & outside;
}

/* A product lies in the place of its first operand. */
static einsum_step step_joining(const einsum_network *of, operand_set with_first, operand_set other) {
    return (einsum_step){__builtin_ctzll(with_first), __builtin_ctzll(other),
                         kept_labels(of, with_first | other)};
}

/* ---- The best order: for each set of operands, the cheapest way to split it in two ---- */

typedef struct {
    label_set kept;
    double cost;
    operand_set with_first;
} best_split;

static einsum_step *list_steps(const einsum_network *of, const best_split *best, operand_set all,
                               einsum_step *next) {
    if (!(all & (all - 1))) return next;
    operand_set with_first = best[all].with_first;
    next = list_steps(of, best, all ^ with_first, list_steps(of, best, with_first, next));
    *next = step_joining(of, with_first, all ^ with_first);
    return next + 1;
}

static void search_every_order(const einsum_network *of, einsum_step *steps) {
    best_split best[1 << MOST_SEARCHED];
    operand_set everything = ((operand_set)1 << of->count) - 1;
    for (operand_set all = 1; all <= everything; all++) {
        best[all] = (best_split){.kept = kept_labels(of, all)};
        operand_set rest = all & (all - 1);
        for (operand_set other = rest; other; other = (other - 1) & rest) {
            const best_split *a = &best[all ^ other], *b = &best[other];
            double cost = a->cost + b->cost + size_of(of, a->kept | b->kept);
            if (best[all].with_first && !(cost < best[all].cost)) continue;
            best[all].cost = cost;
            best[all].with_first = all ^ other;
        }
        if (count_labels(best[all].kept) > KILN_MAX_RANK) best[all].cost = INFINITY;
    }
    list_steps(of, best, everything, steps);
}

/* ---- A good order: next, the pair whose product saves the most memory ---- */

typedef struct {
    bool is_outer; /* They share no label, which is a last resort. */
    double growth;
    einsum_step step;
} candidate;

static bool is_better(const candidate *a, const candidate *b) {
    return a->is_outer != b->is_outer ? b->is_outer : a->growth < b->growth;
}

static void choose_greedily(einsum_network left, einsum_step *steps) {
    operand_set remaining = ~(operand_set)0 >> (64 - left.count);
    for (einsum_step *next = steps; next < steps + left.count - 1; next++) {
        candidate best = {.step.second = 0};
        for (operand_set firsts = remaining; firsts; firsts &= firsts - 1)
            for (operand_set seconds = firsts & (firsts - 1); seconds; seconds &= seconds - 1) {
                einsum_step step = step_joining(&left, firsts & -firsts, seconds & -seconds);
                label_set x = left.operands[step.first], y = left.operands[step.second];
                candidate tried = {!(x & y),
                                   size_of(&left, step.kept) - size_of(&left, x) - size_of(&left, y), step};
                if (count_labels(step.kept) > KILN_MAX_RANK) tried.is_outer = true, tried.growth = INFINITY;
                if (best.step.second == 0 || is_better(&tried, &best)) best = tried;
            }
        *next = best.step;
        left.operands[next->first] = next->kept;
        left.operands[next->second] = 0;
        remaining ^= (operand_set)1 << next->second;
    }
}

void choose_einsum_order(const einsum_network *of, einsum_step *steps) {
    if (of->count <= MOST_SEARCHED)
        search_every_order(of, steps);
    else
        choose_greedily(*of, steps);
}
