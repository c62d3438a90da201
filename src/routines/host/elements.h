/* What the routines' steps on the host share. */
#ifndef KILN_ROUTINES_HOST_ELEMENTS_H
#define KILN_ROUTINES_HOST_ELEMENTS_H

#include "device/cpu/threads.h"
#include "device/interpreter/steps.h"
#include "kiln/arrays.h"
#include "schedule/host_step.h"

/* 16, 32 or 64: of the vectors that the processor has and the steps use. */
int widest_vector_bytes(void);
/* So that one machine can test the loops of others. */
void limit_vector_bytes(int most);

/* From the type that arithmetic on `dtype` runs in. Any bits but zeros are true. */
void store_as(kiln_dtype dtype, char *to, const char *from, int64_t count);

#endif
