#include "base/error.h"
#include "expr/registry.h"

#include <string.h>

static kiln_dtype type_at(function_call *call, int position) {
    kiln_arg value = call->args[position];
    return value.kind == KILN_ARG_ARRAY ? kiln_dtype_of(value.as.array) : dtype_at(call, position);
}

static kiln_arg result_type(function_call *call) {
    kiln_arg list = call->args[0];
    kiln_arg *operands = NEW_ARRAY(&call->memory, kiln_arg, (size_t)list.count);
    for (int i = 0; i < list.count; i++) {
        call->args[0] = list.as.items[i];
        operands[i] = is_number(call->args[0]) ? call->args[0] : dtype_value(type_at(call, 0));
    }
    kiln_dtype found = kiln_result_type_n((size_t)list.count, operands);
    require(call, found ? KILN_OK : last_status());
    return dtype_value(found);
}

static kiln_arg can_cast(function_call *call) {
    return kiln_bool_arg(kiln_can_cast(type_at(call, 0), dtype_at(call, 1)));
}

static unsigned kinds_named(function_call *call, const char *name) {
    static const struct {
        const char *name;
        unsigned kinds;
    } known[] = {{"bool", KILN_KIND_BOOL},
                 {"signed integer", KILN_KIND_SIGNED_INTEGER},
                 {"unsigned integer", KILN_KIND_UNSIGNED_INTEGER},
                 {"integral", KILN_KIND_INTEGRAL},
                 {"real floating", KILN_KIND_REAL_FLOATING},
                 {"complex floating", KILN_KIND_COMPLEX_FLOATING},
                 {"numeric", KILN_KIND_NUMERIC}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!strcmp(name, known[i].name)) return known[i].kinds;
    leave_arena(&call->memory,
                fail(KILN_ERROR_VALUE, cause("isdtype: '%.100s' is not a kind of type", name),
                     "Give 'bool', 'signed integer', 'unsigned integer', 'integral', 'real floating', "
                     "'complex floating' or 'numeric'."));
}

static kiln_arg isdtype(function_call *call) {
    kiln_dtype dtype = dtype_at(call, 0);
    kiln_arg list = call->args[1].kind == KILN_ARG_TUPLE ? call->args[1] : tuple_of(call, &call->args[1], 1);
    bool is_one = false;
    for (int i = 0; i < list.count; i++) {
        kiln_arg kind = call->args[1] = list.as.items[i];
        is_one |= kind.kind == KILN_ARG_TEXT ? kiln_isdtype(dtype, kinds_named(call, kind.as.text))
                                             : dtype == dtype_at(call, 1);
    }
    return kiln_bool_arg(is_one);
}

static kiln_arg finfo(function_call *call) {
    kiln_float_info info;
    require(call, kiln_finfo(type_at(call, 0), &info));
    kiln_arg fields[] = {kiln_integer_arg(info.bits),
                         kiln_real_arg(info.eps),
                         kiln_real_arg(info.max),
                         kiln_real_arg(info.min),
                         kiln_real_arg(info.smallest_normal),
                         dtype_value(info.dtype)};
    return tuple_of(call, fields, COUNT_OF(fields));
}

static kiln_arg iinfo(function_call *call) {
    kiln_integer_info info;
    require(call, kiln_iinfo(type_at(call, 0), &info));
    kiln_arg largest =
        info.max > INT64_MAX ? kiln_unsigned_arg(info.max) : kiln_integer_arg((int64_t)info.max);
    kiln_arg fields[] = {kiln_integer_arg(info.bits), largest, kiln_integer_arg(info.min),
                         dtype_value(info.dtype)};
    return tuple_of(call, fields, COUNT_OF(fields));
}

static const function_row rows[] = {
    {{"can_cast", "", "from_, to, /", "Whether promotion leads from one type to the other."}, can_cast, {0}},
    {{"finfo", "", "type, /", "A floating type's (bits, eps, max, min, smallest_normal, dtype)."},
     finfo,
     {0}},
    {{"iinfo", "", "type, /", "An integer type's (bits, max, min, dtype)."}, iinfo, {0}},
    {{"isdtype", "", "dtype, kind", "Whether a type is of a kind such as 'integral', or of any in a tuple."},
     isdtype,
     {0}},
    {{"result_type", "", "*arrays_and_dtypes", "The type that an operation on these gives."},
     result_type,
     {0}},
};
DEFINE_FAMILY(dtypes, rows);
