#include "expr/registry.h"

#include <sys/random.h>
#include <time.h>

kiln_rng unseeded_generator(void) {
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) != sizeof seed) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        seed = (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec;
    }
    return kiln_rng_seed(seed);
}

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

/* Without a size, the result has the shape of the parameters. */
static kiln_shape size_at(function_call *call, int position) {
    return is_given(call, position) ? shape_at(call, position) : KILN_SCALAR_SHAPE;
}

static kiln_arg with_two_parameters(function_call *call) {
    return kiln_array_arg(call->function.drawn_with(
        generator_of(call), operand_at(call, 0), operand_at(call, 1), size_at(call, 2), dtype_at(call, 3)));
}

static kiln_arg exponential(function_call *call) {
    return kiln_array_arg(kiln_random_exponential(generator_of(call), operand_at(call, 0), size_at(call, 1),
                                                  dtype_at(call, 2)));
}

static kiln_arg poisson(function_call *call) {
    return kiln_array_arg(kiln_random_poisson(generator_of(call), operand_at(call, 0), size_at(call, 1)));
}

static kiln_arg integers(function_call *call) {
    bool has_both = is_given(call, 1);
    kiln_random_integers_options options = {sizeof options, flag_at(call, 4)};
    return kiln_array_arg(
        kiln_random_integers_ex(generator_of(call), has_both ? operand_at(call, 0) : KILN_ARG(0),
                                operand_at(call, has_both), size_at(call, 2), dtype_at(call, 3), &options));
}

static kiln_arg permutation(function_call *call) {
    return kiln_array_arg(kiln_random_permutation(generator_of(call), operand_at(call, 0), axis_at(call, 1)));
}

static kiln_arg choice(function_call *call) {
    kiln_random_choice_options options = {.size = sizeof options,
                                          .probabilities = optional_array_at(call, 3),
                                          .axis = axis_at(call, 4),
                                          .without_replacement = !flag_at(call, 2)};
    return kiln_array_arg(
        kiln_random_choice_ex(generator_of(call), operand_at(call, 0), size_at(call, 1), &options));
}

#define SIZE_AND_TYPE ", size=None, dtype=None, *, device=None"
#define EXTENTS_AND_TYPE "*shape, dtype=None, device=None"

static const function_row rows[] = {
    {{"rand", "random.rand random.random", EXTENTS_AND_TYPE, "Uniform numbers in [0, 1)."},
     drawn,
     {.drawn = kiln_random_uniform}},
    {{"randn", "random.randn random.standard_normal", EXTENTS_AND_TYPE,
      "Normal numbers of mean 0 and standard deviation 1."},
     drawn,
     {.drawn = kiln_random_normal}},
    {{"uniform", "random.uniform", "low=0.0, high=1.0" SIZE_AND_TYPE, "Uniform numbers in [low, high)."},
     with_two_parameters,
     {.drawn_with = kiln_random_uniform_with}},
    {{"normal", "random.normal", "loc=0.0, scale=1.0" SIZE_AND_TYPE,
      "Normal numbers of mean loc and standard deviation scale."},
     with_two_parameters,
     {.drawn_with = kiln_random_normal_with}},
    {{"random_gamma", "random.gamma", "shape, scale=1.0" SIZE_AND_TYPE,
      "Gamma numbers of mean shape * scale."},
     with_two_parameters,
     {.drawn_with = kiln_random_gamma}},
    {{"exponential", "random.exponential", "scale=1.0" SIZE_AND_TYPE, "Exponential numbers of mean scale."},
     exponential,
     {0}},
    {{"poisson", "random.poisson", "lam=1.0, size=None, *, device=None", "Poisson counts of mean lam."},
     poisson,
     {0}},
    {{"randint", "random.randint random.integers",
      "low, high=None, size=None, dtype=None, endpoint=False, *, device=None",
      "Integers in [low, high), or in [0, low)."},
     integers,
     {0}},
    {{"permutation", "random.permutation", "x, axis=0, *, device=None",
      "x, or arange(x), in random order along an axis."},
     permutation,
     {0}},
    {{"choice", "random.choice", "a, size=None, replace=True, p=None, axis=0, *, device=None",
      "Random picks from a, or from arange(a), with the probabilities p."},
     choice,
     {0}},
    {{"seed", "random.seed", "seed=None", "Restarts the random numbers, as kiln_rng_seed does."}, seed, {0}},
};
DEFINE_FAMILY(random, rows);
