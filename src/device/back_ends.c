#include "device/back_ends.h"

const back_end *const back_ends[MAX_BACK_ENDS + 1] = {&cuda_back_end, &hip_back_end, &cpu_back_end,
                                                      &sim_back_end};
