/* Messages for the user that are not failures. KILN_LOG chooses how many are shown. */
#ifndef KILN_BASE_LOG_H
#define KILN_BASE_LOG_H

#include "base/common.h"
#include "kiln/errors.h"

bool is_logged(kiln_log_level level);
void log_message(kiln_log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
