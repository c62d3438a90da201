#define PRECISION 64
#include "math/absorbing.h"

double absorbing_multiply_f64(double a, double b) { return real_absorbing_multiply(a, b); }
double absorbing_divide_f64(double a, double b) { return real_absorbing_divide(a, b); }
complex_number complex_absorbing_multiply_f64(complex_number a, complex_number b) {
    return unless_zero(a, unless_zero(b, complex_multiply(a, b)));
}
complex_number complex_absorbing_divide_f64(complex_number a, complex_number b) {
    return unless_zero(a, complex_divide(a, b));
}
