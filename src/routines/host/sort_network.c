#include "routines/host/vectors.h"

#include "routines/host/sort_loops.h"
#include "routines/host/sort_network.h"

enum { LONGEST_ROW = 1024 };

/* Its comparisons for each element grow as the square of the length's logarithm, and more lanes repay more.
 */
int64_t rows_in_network(int64_t length, int64_t record_bytes) {
    int64_t root = 4L * widest_vector_bytes() / record_bytes;
    return record_bytes <= 8 && length <= smaller(root * root, LONGEST_ROW) ? CACHE_LINE / record_bytes : 0;
}

/* A square at a time, since rows whose length is a power of two would evict each other from the cache. */
#define FOR_EACH_RECORD(lanes, length)                                                         \
    for (int64_t first = 0; first < (length); first += (lanes))                                \
        for (int64_t lane = 0, end = smaller(first + (lanes), length); lane < (lanes); lane++) \
            for (int64_t i = first; i < end; i++)

/* Batcher's merge exchange, which takes any length. Each round orders the pairs that are `distance` apart and
 * whose first has `wanted` in the place of `bit`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_NETWORK(T)                                                                              \
    typedef T __attribute__((may_alias)) any_##T;                                                      \
    ALWAYS_INLINE void order_##T(T *restrict low, T *restrict high) {                                  \
        for (size_t lane = 0; lane < CACHE_LINE / sizeof(T); lane++) {                                 \
            T a = low[lane], b = high[lane];                                                           \
            low[lane] = a < b ? a : b;                                                                 \
            high[lane] = a < b ? b : a;                                                                \
        }                                                                                              \
    }                                                                                                  \
    ALWAYS_INLINE void sort_##T(any_##T *rows, T(*columns)[CACHE_LINE / sizeof(T)], int64_t length) {  \
        enum { LANES = CACHE_LINE / sizeof(T) };                                                       \
        FOR_EACH_RECORD(LANES, length) columns[i][lane] = rows[lane * length + i];                     \
        int64_t top = (int64_t)1 << bit_length((uint64_t)length - 1) >> 1;                             \
        for (int64_t bit = top; bit > 0; bit /= 2)                                                     \
            for (int64_t reach = top, distance = bit, wanted = 0; distance > 0;                        \
                 distance = reach - bit, reach /= 2, wanted = bit)                                     \
                for (int64_t i = wanted; i + distance < length; i = (((i | bit) + 1) & ~bit) | wanted) \
                    order_##T(columns[i], columns[i + distance]);                                      \
        FOR_EACH_RECORD(LANES, length) rows[lane * length + i] = columns[i][lane];                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_NETWORK(uint32_t)
DEFINE_NETWORK(uint64_t)

#define DEFINE_SORT(name, attribute)                                                            \
    attribute static void name(void *rows, void *spare, int64_t length, int64_t record_bytes) { \
        if (record_bytes == sizeof(uint32_t))                                                   \
            sort_uint32_t(rows, spare, length);                                                 \
        else                                                                                    \
            sort_uint64_t(rows, spare, length);                                                 \
    }
DEFINE_SORT(sort_16, )
DEFINE_SORT(sort_32, FOR_VECTORS_OF_32)
DEFINE_SORT(sort_64, FOR_VECTORS_OF_64)

void sort_by_network(char *rows, char *spare, int64_t length, int64_t record_bytes) {
    int widest = widest_vector_bytes();
    (widest == 64 ? sort_64 : widest == 32 ? sort_32 : sort_16)(rows, spare, length, record_bytes);
}
