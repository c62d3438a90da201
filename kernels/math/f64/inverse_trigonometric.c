#define PRECISION 64
#include "math/inverse_trigonometric.h"

double asin_f64(double x) { return real_asin(x); }
double acos_f64(double x) { return real_acos(x); }
double atan_f64(double x) { return real_atan(x); }
double atan2_f64(double y, double x) { return real_atan2(y, x); }
