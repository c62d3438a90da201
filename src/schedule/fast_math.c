#include "schedule/fast_math.h"

#include "graph/call.h"
#include "kiln/devices.h"

static bool setting;

bool allows_fast_math(void) { return setting; }

bool kiln_set_fast_math(bool is_allowed) {
    PUBLIC_CALL;
    bool previous = setting;
    setting = is_allowed;
    return previous;
}
