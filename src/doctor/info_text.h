/* A snapshot of the machine, for people and for programs. */
#ifndef KILN_DOCTOR_INFO_TEXT_H
#define KILN_DOCTOR_INFO_TEXT_H

#include "base/text.h"
#include "kiln/info.h"

void append_info(text *out, const kiln_info *info);
/* One object, whose keys are the names of the fields. What is not known is null. */
void append_info_json(text *out, const kiln_info *info);

#endif
