/* Random values as nodes. Each element is a function of the seed, the number of the draw and its own
 * position, so a draw fuses like any other formula and does not depend on how it is scheduled. */
#ifndef KILN_ARRAY_DRAWS_H
#define KILN_ARRAY_DRAWS_H

#include "graph/build.h"
#include "kiln/random.h"

/* The device library's `<sampler>_<dtype>(seed, draw, position, parameter)`. */
node *run_sampler(const kiln_rng *rng, const char *sampler, kiln_dtype dtype, node *positions,
                  node *parameter);
/* Unbiased u64 values below the u64 `bound`, for which 0 stands for 2^64. */
node *draw_below(const kiln_rng *rng, node *bound, const kiln_shape *shape);
/* As `publish`; the generator advances unless the call has failed. */
kiln_array *publish_draw(kiln_rng *rng, node *drawn);
/* Takes back what kiln_rng_checksum has counted since it was `earlier`. */
void reset_draw_checksum(uint64_t earlier);

#endif
