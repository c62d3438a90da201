#define PRECISION 64
#include "math/complex_logarithm.h"

complex_number complex_log_f64(complex_number z) { return complex_log(z); }
complex_number complex_log1p_f64(complex_number z) { return complex_log1p(z); }
complex_number complex_log2_f64(complex_number z) { return complex_log2(z); }
complex_number complex_log10_f64(complex_number z) { return complex_log10(z); }
