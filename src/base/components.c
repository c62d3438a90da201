#include "base/components.h"

#include "base/system_files.h"

#include <string.h>

_Static_assert(COMPONENT_COUNT <= 64, "`needs` has a bit for each component");

#define AS_ROW(id, name, family, file, needs, package) {name, file, FAMILY_##family, needs, package},
const component_row component_rows[COMPONENT_COUNT] = {COMPONENTS(AS_ROW)};

const component_row *component_of_file(const char *path) {
    const char *name = file_name_of(path);
    for (const component_row *row = component_rows; row < component_rows + COMPONENT_COUNT; row++)
        if (starts_with(name, row->file) && starts_with(name + strlen(row->file), ".so")) return row;
    return NULL;
}
