/* Errors for what a vendor's library reports. */
#ifndef KILN_LIBS_FAULTS_H
#define KILN_LIBS_FAULTS_H

#include "libs/binding.h"

typedef enum { LIBRARY_LACKS_MEMORY, LIBRARY_DECLINES, LIBRARY_FAILS } library_fault;

/* `action` completes "failed in ...", and `status` is the library's own number. */
kiln_status fail_in_library(const library_binding *library, const library_site *site, const char *action,
                            int status, library_fault fault);

/* As consult_library, for work that can be done another way: a failure is logged, and sets no error. */
kiln_status consult_optional_library(stream *on, kiln_status (*ask)(const library_site *site, void *context),
                                     void *context);

#endif
