/* What the fake runtime and the stand-in both give back. */
#ifndef KILN_TEST_HIP_PROPERTIES_H
#define KILN_TEST_HIP_PROPERTIES_H

#include <stdbool.h>
#include <string.h>

#include "device/hip/declarations.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarations. */
#define AS_MEMBER(type, member, offset_before_6, offset) type member;
#define AS_VALUE(name, value) name = (value),
/* So that each definition is held against Kiln's own declaration. */
#define AS_PROTOTYPE(result, name, need, parameters) result name parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

enum { HIP_CONSTANTS(AS_VALUE) HIP_LAUNCH_MARKS(AS_VALUE) HIPRTC_CONSTANTS(AS_VALUE) };
HIP_FUNCTIONS(AS_PROTOTYPE)
HIPRTC_FUNCTIONS(AS_PROTOTYPE)
COMGR_FUNCTIONS(AS_PROTOTYPE)

typedef struct {
    HIP_PROPERTIES(AS_MEMBER)
} properties;

static inline void write_properties(char *out, const properties *given, bool is_before_6) {
    memset(out, 0xEE, is_before_6 ? HIP_PROPERTIES_BYTES_BEFORE_6 : HIP_PROPERTIES_BYTES);
#define WRITE(type, member, offset_before_6, offset) \
    memcpy(out + (const int[]){offset, offset_before_6}[is_before_6], &given->member, sizeof given->member);
    HIP_PROPERTIES(WRITE)
#undef WRITE
}

static inline const char *name_result(int code) {
#define AS_CASE(name, value) \
    case name: return #name;
    switch (code) {
        HIP_RESULTS(AS_CASE)
    default: return "hipErrorUnknown";
    }
#undef AS_CASE
}

/* As the real runtime checks a launch. */
static inline int check_launch(unsigned groups, unsigned size, void *const *parameters, void *const *extra) {
    if (parameters || !extra || (size_t)extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
        (size_t)extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || (size_t)extra[4] != HIP_LAUNCH_PARAM_END)
        return hipErrorInvalidValue;
    return (size_t)groups * size > 0xFFFFFFFFu ? hipErrorInvalidConfiguration : hipSuccess;
}

#endif
