/* Running a step in a child process, so that a crash or a hang is only a result. */
#ifndef KILN_DOCTOR_ISOLATION_H
#define KILN_DOCTOR_ISOLATION_H

#include "doctor/examination.h"

/* Adds to `exam`, which starts empty. */
typedef kiln_status examination_step(examination *exam, const char *subject);

typedef struct {
    const char *description; /* Completes "the process ...". NULL if the step ended by itself. */
    bool is_hang;
} mishap;

/* Adds what the step found to `exam`, and gives its status and error. After a mishap nothing is added. */
kiln_status run_isolated(examination *exam, examination_step *step, const char *subject, mishap *met);

#endif
