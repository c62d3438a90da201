#define PRECISION 32
#include "math/absorbing.h"

float absorbing_multiply_f32(float a, float b) { return real_absorbing_multiply(a, b); }
float absorbing_divide_f32(float a, float b) { return real_absorbing_divide(a, b); }
complex_number complex_absorbing_multiply_f32(complex_number a, complex_number b) {
    return unless_zero(a, unless_zero(b, complex_multiply(a, b)));
}
complex_number complex_absorbing_divide_f32(complex_number a, complex_number b) {
    return unless_zero(a, complex_divide(a, b));
}
