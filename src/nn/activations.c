/* Each formula is written so that neither it nor its derivative overflows, and so that the derivative is
 * right at 0. */
#include "kiln/nn.h"
#include "nn/inputs.h"

#include <math.h>

static node *is_negative(node *x) { return node_binary(IR_LESS, x, constant_like(x, 0)); }

static node *is_at_most_zero(node *x) { return node_binary(IR_LESS_EQUAL, x, constant_like(x, 0)); }

static node *times(double factor, node *x) { return multiply(constant_like(x, factor), x); }

static node *times_setting(double factor, node *x) {
    return x ? multiply(node_real(x->dtype, factor), x) : NULL;
}

/* exp(-|x|) */
static node *decay(node *x) { return elementary(IR_EXP, node_select(is_negative(x), x, negative(x))); }

static node *relu(node *x) { return node_select(is_at_most_zero(x), constant_like(x, 0), x); }

static node *leaky_relu(node *x, double slope) {
    return node_select(is_at_most_zero(x), times_setting(slope, x), x);
}

static node *elu(node *x, double alpha) {
    node *is_low = is_at_most_zero(x);
    node *low = elementary(IR_EXPM1, node_select(is_low, x, constant_like(x, 0)));
    return node_select(is_low, times_setting(alpha, low), x);
}

static node *sigmoid(node *x) {
    node *small = decay(x), *one = constant_like(x, 1);
    return divide(node_select(is_negative(x), small, one), add(one, small));
}

static node *softplus(node *x) {
    return add(node_select(is_negative(x), constant_like(x, 0), x), elementary(IR_LOG1P, decay(x)));
}

static node *gelu(node *x) { return multiply(times(0.5, x), elementary(IR_ERFC, times(-M_SQRT1_2, x))); }

/* (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel. */
static node *gelu_tanh(node *x) {
    node *cubic = multiply(x, add(constant_like(x, 1), times(0.044715, multiply(x, x))));
    return multiply(x, sigmoid(times(M_2_SQRTPI * M_SQRT2, cubic)));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration, not a product. */
#define ACTIVATION(name, formula, ...)                                 \
    kiln_array *kiln_nn_##name(__VA_ARGS__) {                          \
        PUBLIC_CALL;                                                   \
        node *given;                                                   \
        if (read_layer_inputs(1, 1, &x, &given)) return publish(NULL); \
        node *wide = widened(given);                                   \
        return publish(node_cast(formula, given->dtype));              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ACTIVATION(relu, relu(wide), kiln_array *x)
ACTIVATION(leaky_relu, leaky_relu(wide, negative_slope), kiln_array *x, double negative_slope)
ACTIVATION(elu, elu(wide, alpha), kiln_array *x, double alpha)
ACTIVATION(gelu, gelu(wide), kiln_array *x)
ACTIVATION(gelu_tanh, gelu_tanh(wide), kiln_array *x)
ACTIVATION(sigmoid, sigmoid(wide), kiln_array *x)
ACTIVATION(log_sigmoid, negative(softplus(negative(wide))), kiln_array *x)
ACTIVATION(silu, multiply(wide, sigmoid(wide)), kiln_array *x)
ACTIVATION(softplus, softplus(wide), kiln_array *x)
