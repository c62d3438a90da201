#include "routines/definitions.h"

#include <inttypes.h>

front_definition define_type(const char *name, kiln_dtype dtype) {
    static const char *const spellings[] = {
        [KILN_BOOL] = "bool",    [KILN_I8] = "int8_t",          [KILN_I16] = "int16_t",
        [KILN_I32] = "int32_t",  [KILN_I64] = "int64_t",        [KILN_U8] = "uint8_t",
        [KILN_U16] = "uint16_t", [KILN_U32] = "uint32_t",       [KILN_U64] = "uint64_t",
        [KILN_F16] = "_Float16", [KILN_BF16] = "kiln_bf16",     [KILN_F32] = "float",
        [KILN_F64] = "double",   [KILN_C64] = "float _Complex", [KILN_C128] = "double _Complex"};
    return (front_definition){name, spellings[dtype]};
}

front_definition define_number(const routine_planner *planning, const char *name, int64_t number) {
    return (front_definition){name, arena_format(planning->memory, "%" PRId64, number)};
}

kiln_dtype arithmetic_dtype(kiln_dtype dtype) {
    return part_count(dtype) == 2 ? dtype : dtype_of_part(working_type(part_type(dtype)));
}
