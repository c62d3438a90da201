#include "base/components.h"

_Static_assert(COMPONENT_COUNT <= 32, "`needs` has a bit for each component");

#define AS_ROW(id, name, family, file, needs, package) {name, FAMILY_##family, file, needs, package},
const component_row component_rows[COMPONENT_COUNT] = {COMPONENTS(AS_ROW)};
