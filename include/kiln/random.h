/* Random numbers from Philox4x32-10. They fuse, and are the same on every device. */
#ifndef KILN_RANDOM_H
#define KILN_RANDOM_H

#include "types.h"

/* A generator is a plain value: each draw advances it, and a copy repeats the same numbers. */
typedef struct {
    uint64_t seed;
    uint64_t draws;
} kiln_rng;

KILN_API kiln_rng kiln_rng_seed(uint64_t seed);

/* Uniform in [0, 1). */
KILN_API kiln_array *kiln_random_uniform(kiln_rng *rng, kiln_shape shape, kiln_dtype dtype);
/* Mean 0, standard deviation 1. */
KILN_API kiln_array *kiln_random_normal(kiln_rng *rng, kiln_shape shape, kiln_dtype dtype);

#endif
