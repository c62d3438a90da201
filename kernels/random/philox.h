/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
 * Nothing here branches, so neighbouring elements that ask for one block share its computation. */
#ifndef KILN_RANDOM_PHILOX_H
#define KILN_RANDOM_PHILOX_H

#include "builtins.h"

typedef struct {
    uint32_t first, second, third, fourth;
} philox_block;

static inline philox_block philox_round(philox_block in, uint32_t key_low, uint32_t key_high) {
    uint32_t left = 0xD2511F53u, right = 0xCD9E8D57u;
    philox_block out = {kiln_multiply_high_u32(in.third, right) ^ in.second ^ key_low, in.third * right,
                        kiln_multiply_high_u32(in.first, left) ^ in.fourth ^ key_high, in.first * left};
    return out;
}

static inline philox_block philox(uint64_t seed, uint64_t draw, uint64_t block) {
    philox_block state = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)draw, (uint32_t)(draw >> 32)};
    KILN_UNROLL
    for (uint32_t turn = 0; turn < 10; turn++)
        state = philox_round(state, (uint32_t)seed + turn * 0x9E3779B9u,
                             (uint32_t)(seed >> 32) + turn * 0xBB67AE85u);
    return state;
}

static inline uint32_t block_word_u32(philox_block block, uint32_t word) {
    uint32_t even = word & 2 ? block.third : block.first, odd = word & 2 ? block.fourth : block.second;
    return word & 1 ? odd : even;
}

static inline uint64_t block_word_u64(philox_block block, uint32_t word) {
    return (uint64_t)block_word_u32(block, 2 * word + 1) << 32 | block_word_u32(block, 2 * word);
}

/* A rejection sampler's blocks for one element. The top byte of the block number counts them, which leaves
 * 2^56 elements to a draw and never touches another draw's counters. */
static inline philox_block element_block(uint64_t seed, uint64_t draw, uint64_t element, uint32_t number) {
    return philox(seed, draw, element + ((uint64_t)number << 56));
}

#endif
