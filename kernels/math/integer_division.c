/* NumPy's integer division: it rounds down, the remainder takes the divisor's sign, dividing by 0 gives 0,
 * and the one quotient that overflows wraps. */
#include <stdint.h>

#define QUOTIENT(unsigned_type)                            \
    if (divisor == 0) return 0;                            \
    if (divisor == -1) return 0 - (unsigned_type)dividend; \
    return dividend / divisor - (dividend % divisor != 0 && (dividend ^ divisor) < 0)

#define REMAINDER                                \
    if (divisor == 0 || divisor == -1) return 0; \
    return dividend % divisor + (dividend % divisor != 0 && (dividend ^ divisor) < 0 ? divisor : 0)

int32_t floor_divide_i32(int32_t dividend, int32_t divisor) { QUOTIENT(uint32_t); }
int64_t floor_divide_i64(int64_t dividend, int64_t divisor) { QUOTIENT(uint64_t); }
uint32_t floor_divide_u32(uint32_t dividend, uint32_t divisor) { return divisor ? dividend / divisor : 0; }
uint64_t floor_divide_u64(uint64_t dividend, uint64_t divisor) { return divisor ? dividend / divisor : 0; }

int32_t remainder_i32(int32_t dividend, int32_t divisor) { REMAINDER; }
int64_t remainder_i64(int64_t dividend, int64_t divisor) { REMAINDER; }
uint32_t remainder_u32(uint32_t dividend, uint32_t divisor) { return divisor ? dividend % divisor : 0; }
uint64_t remainder_u64(uint64_t dividend, uint64_t divisor) { return divisor ? dividend % divisor : 0; }
