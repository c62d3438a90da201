/* Random bits, and integers below a bound. */
#include "random/philox.h"

uint32_t random_bits_u32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return block_word_u32(philox(seed, draw, block), word);
}

uint64_t random_bits_u64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return block_word_u64(philox(seed, draw, block), word);
}

/* Lemire's method: the high half of bits * bound is uniform once the products whose low half is below
 * 2^64 mod bound are rejected. A bound of 0 stands for 2^64. */
uint64_t random_below_u64(uint64_t seed, uint64_t draw, uint64_t element, uint64_t bound) {
    uint64_t bits, low;
    uint32_t attempt = 0;
    do {
        bits = block_word_u64(element_block(seed, draw, element, attempt++), 0);
        low = bits * bound;
    } while (low < bound && low < -bound % bound);
    return bound == 0 ? bits : kiln_multiply_high_u64(bits, bound);
}
