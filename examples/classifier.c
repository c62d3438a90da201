/* Trains a small convolutional network to tell ten patterns apart through noise.
 *
 *     example_classifier [STEPS [BATCH [FOLDER]]]
 *
 * It saves its data, first weights and losses in FOLDER, from which bench/classifier.py repeats the run. */
#include <kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 28, CLASSES = 10, BATCHES = 8, PARAMETERS = 6, WARM_UP = 10 };
static const double rate = 0.01, momentum = 0.9;

typedef struct {
    kiln_array *images, *labels;
} examples;

static examples make_examples(kiln_rng *rng, kiln_array *patterns, int64_t count) {
    kiln_array *labels = kiln_random_integers(rng, 0, CLASSES, KILN_SHAPE(count), KILN_I64);
    kiln_array *noise = kiln_random_normal(rng, KILN_SHAPE(count, 1, SIDE, SIDE), KILN_F32);
    return (examples){kiln_expr("0.7 * (patterns[labels] + noise)", patterns, labels, noise), labels};
}

/* Three layers, each a weight and a bias. */
static void make_parameters(kiln_rng *rng, kiln_array **parameters) {
    const kiln_shape shapes[] = {KILN_SHAPE(16, 1, 3, 3), KILN_SHAPE(32, 16, 3, 3),
                                 KILN_SHAPE(CLASSES, 32L * (SIDE / 4) * (SIDE / 4))};
    for (int i = 0; i < PARAMETERS; i += 2) {
        kiln_shape shape = shapes[i / 2];
        kiln_array *drawn = kiln_random_normal(rng, shape, KILN_F32);
        parameters[i] = kiln_mul(drawn, sqrt(0.5 * (double)shape.extents[0] / (double)kiln_size(drawn)));
        parameters[i + 1] = kiln_zeros(KILN_SHAPE(shape.extents[0]), KILN_F32);
    }
}

static kiln_array *convolve_and_pool(kiln_array *x, kiln_array *weight, kiln_array *bias) {
    kiln_nn_conv_options padded = {sizeof padded, .same_padding = true};
    return kiln_nn_max_pool(kiln_nn_relu(kiln_nn_conv_ex(x, weight, bias, &padded)), KILN_SHAPE(2, 2));
}

static kiln_array *scores_of(kiln_array *images, kiln_array *const *parameters) {
    kiln_array *x = convolve_and_pool(images, parameters[0], parameters[1]);
    x = convolve_and_pool(x, parameters[2], parameters[3]);
    return kiln_expr("x.reshape(len(x), -1) @ $2.T + $3", x, parameters[4], parameters[5]);
}

static kiln_array *cross_entropy(kiln_array *const *parameters, void *context) {
    const examples *batch = context;
    kiln_array *logs = kiln_nn_log_softmax(scores_of(batch->images, parameters), 1);
    return kiln_expr("-sum(where($2[:, None] == arange($3), logs, 0)) / len(logs)", logs, batch->labels,
                     CLASSES);
}

/* Gradient descent with momentum. `state` is the parameters, then their velocities. Nothing here waits. */
static kiln_status take_step(const examples *all, int64_t step, kiln_array *const *state,
                             kiln_array *losses) {
    KILN_SCOPE;
    int64_t size = kiln_size(all->labels) / BATCHES, first = step % BATCHES * size;
    examples batch = {kiln_expr("$1[first : first + size]", all->images, first, size),
                      kiln_expr("$1[first : first + size]", all->labels, first, size)};
    kiln_array *gradients[PARAMETERS], *targets[2 * PARAMETERS + 1], *values[2 * PARAMETERS + 1];
    values[0] = kiln_value_and_grad(cross_entropy, &batch, PARAMETERS, state, gradients);
    targets[0] = kiln_expr("losses[step : step + 1]", losses, step);
    for (int i = 0; i < PARAMETERS; i++) {
        kiln_array *velocity = kiln_add(kiln_mul(state[PARAMETERS + i], momentum), gradients[i]);
        targets[1 + i] = state[i];
        values[1 + i] = kiln_sub(state[i], kiln_mul(velocity, rate));
        targets[1 + PARAMETERS + i] = state[PARAMETERS + i];
        values[1 + PARAMETERS + i] = velocity;
    }
    return kiln_assign_n(2 * PARAMETERS + 1, targets, values);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static kiln_status train(const examples *all, kiln_array *const *state, kiln_array *losses) {
    int64_t steps = kiln_size(losses);
    kiln_status status = KILN_OK;
    double start = 0;
    for (int64_t step = 0; step < steps && !status; step++) {
        if (step == WARM_UP && !(status = kiln_synchronize())) start = seconds_now();
        if (!status) status = take_step(all, step, state, losses);
    }
    if (!status && !(status = kiln_synchronize()) && steps > WARM_UP)
        printf("%.4f ms a step\n", 1e3 * (seconds_now() - start) / (double)(steps - WARM_UP));
    return status;
}

static kiln_status save(const char *folder, const char *name, kiln_array *a) {
    char path[4096];
    if (!folder) return KILN_OK;
    snprintf(path, sizeof path, "%s/%s.npy", folder, name);
    return kiln_save(a, path);
}

static kiln_status run(int64_t steps, int64_t batch, const char *folder) {
    static const char *const names[PARAMETERS] = {"weight1", "bias1", "weight2", "bias2", "weight3", "bias3"};
    KILN_SCOPE;
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *patterns = kiln_random_normal(&rng, KILN_SHAPE(CLASSES, 1, SIDE, SIDE), KILN_F32);
    examples training = make_examples(&rng, patterns, BATCHES * batch),
             unseen = make_examples(&rng, patterns, 200);
    kiln_array *state[2 * PARAMETERS], *losses = kiln_zeros(KILN_SHAPE(steps), KILN_F32);
    make_parameters(&rng, state);
    for (int i = 0; i < PARAMETERS; i++) {
        state[PARAMETERS + i] = kiln_zeros_like(state[i], KILN_F32);
        if (save(folder, names[i], state[i])) return kiln_last_error()->code;
    }
    double right;
    if (kiln_eval(training.images, training.labels) || save(folder, "images", training.images) ||
        save(folder, "labels", training.labels) || train(&training, state, losses) ||
        save(folder, "losses", losses) ||
        kiln_get_f64(
            kiln_expr("mean(argmax($1, axis=1) == $2)", scores_of(unseen.images, state), unseen.labels),
            &right))
        return kiln_last_error()->code;
    printf("The loss went from %.4f to %.4f, and %.1f%% of new images are classified correctly.\n",
           kiln_item(kiln_index(losses, 0)), kiln_item(kiln_index(losses, -1)), 100 * right);
    return KILN_OK;
}

int main(int count, char **words) {
    long steps = count > 1 ? strtol(words[1], NULL, 10) : 60,
         batch = count > 2 ? strtol(words[2], NULL, 10) : 128;
    if (count > 4 || steps < 1 || batch < 1 || batch > 1 << 20) {
        fprintf(stderr, "Usage: %s [STEPS [BATCH [FOLDER]]], with at least 1 step and a batch of 1 to 2^20\n",
                words[0]);
        return 2;
    }
    if (run(steps, batch, count > 3 ? words[3] : NULL) == KILN_OK) return 0;
    fprintf(stderr, "%s\n", kiln_error_text());
    return 1;
}
