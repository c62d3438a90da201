#include "expr/registry.h"

static kiln_rng *generator_of(const function_call *call) {
    static _Thread_local struct {
        kiln_rng generator;
        bool is_ready;
    } thread;
    if (call->generator) return call->generator;
    if (!thread.is_ready) thread.generator = unseeded_generator();
    thread.is_ready = true;
    return &thread.generator;
}

static kiln_arg drawn(function_call *call) {
    return kiln_array_arg(call->function.drawn(generator_of(call), shape_at(call, 0), dtype_at(call, 1)));
}

static kiln_arg seed(function_call *call) {
    kiln_arg given = call->args[0];
    if (is_given(call, 0))
        *generator_of(call) =
            kiln_rng_seed(is_integer(given) ? given.as.natural : (uint64_t)integer_at(call, 0));
    else
        *generator_of(call) = unseeded_generator();
    return none_value();
}

#define EXTENTS_AND_TYPE "*shape, dtype=None, device=None"

static const function_row rows[] = {
    {{"rand", "random_uniform random.rand random.random", EXTENTS_AND_TYPE, "Uniform numbers in [0, 1)."},
     drawn,
     {.drawn = kiln_random_uniform}},
    {{"randn", "random_normal random.randn random.standard_normal", EXTENTS_AND_TYPE,
      "Normal numbers of mean 0 and standard deviation 1."},
     drawn,
     {.drawn = kiln_random_normal}},
    {{"seed", "random.seed", "seed=None", "Restarts the random numbers, as kiln_rng_seed does."}, seed, {0}},
};
DEFINE_FAMILY(random, rows);
