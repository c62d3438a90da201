/* Division out of line, for rare paths, where its inline code would only lengthen compilation. */
#include "builtins.h"

KILN_OUT_OF_LINE float divide_f32(float x, float y) { return x / y; }
KILN_OUT_OF_LINE double divide_f64(double x, double y) { return x / y; }
