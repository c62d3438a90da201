/* Random arrays. Each element is a function of the seed, the number of the draw and its own position, so a
 * draw fuses like any other formula and does not depend on how it is scheduled. */
#include "kiln/random.h"

#include "array/arguments.h"
#include "array/formulas.h"

kiln_rng kiln_rng_seed(uint64_t seed) { return (kiln_rng){seed, 0}; }

/* One Philox block gives 16 bytes. Drawn as a matrix with a row for each block, and then flattened,
 * neighbouring elements are seen to share their block, and a kernel computes it once. */
static node *draw_words(const kiln_rng *rng, const char *sampler, const kiln_shape *shape, kiln_dtype dtype) {
    int64_t words = 16 / (int64_t)kiln_dtype_size(dtype);
    node *operands[] = {node_scalar(KILN_U64, (scalar){{rng->seed}}),
                        node_scalar(KILN_U64, (scalar){{rng->draws}}),
                        node_iota(divide_up(shape_size(shape), words), 0, 2), node_iota(words, 1, 2)};
    return node_reshape(node_function(library_function(sampler, dtype), dtype, 4, operands), shape);
}

static kiln_status check_draw(const kiln_rng *rng, const kiln_shape *shape, kiln_dtype *dtype) {
    TRY(require_pointer(rng, "rng"));
    TRY(check_shape(shape));
    TRY(resolve_dtype(dtype, KILN_F64));
    return require_kind(*dtype, KIND_REAL);
}

static kiln_array *publish_draw(kiln_rng *rng, node *drawn) {
    kiln_array *result = publish(drawn);
    rng->draws += !call_has_failed();
    return result;
}

kiln_array *kiln_random_uniform(kiln_rng *rng, kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    if (check_draw(rng, &shape, &dtype) != KILN_OK) return publish(NULL);
    node *drawn = draw_words(rng, "random_uniform", &shape, promote(dtype, KILN_F32));
    if (kiln_dtype_size(dtype) == 2) {
        /* Rounding to 16 bits could give 1, so the extra bits are cut off first. */
        node *steps = constant_like(drawn, dtype == KILN_F16 ? 1 << 11 : 1 << 8);
        drawn = divide(rounded(IR_FLOOR, multiply(drawn, steps)), steps);
    }
    return publish_draw(rng, node_cast(drawn, dtype));
}

kiln_array *kiln_random_normal(kiln_rng *rng, kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    if (check_draw(rng, &shape, &dtype) != KILN_OK) return publish(NULL);
    return publish_draw(rng,
                        node_cast(draw_words(rng, "random_normal", &shape, promote(dtype, KILN_F32)), dtype));
}
