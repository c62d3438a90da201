#define PRECISION 64
#include "math/arithmetic.h"

double fmod_f64(double x, double y) { return real_fmod(x, y); }
double remainder_f64(double x, double y) { return real_remainder(x, y); }
double floor_divide_f64(double x, double y) { return real_floor_divide(x, y); }
double nextafter_f64(double x, double y) { return real_nextafter(x, y); }
