#include "graph/dtype.h"

#include "kiln/arrays.h"

#include <string.h>

static const struct {
    const char *name, *short_name;
    dtype_kinds kind;
    ir_type part;
} dtypes[] = {
    [KILN_BOOL] = {"bool", "bool", KIND_BOOL, IR_BOOL},
    [KILN_I8] = {"int8", "i8", KIND_SIGNED, IR_I8},
    [KILN_I16] = {"int16", "i16", KIND_SIGNED, IR_I16},
    [KILN_I32] = {"int32", "i32", KIND_SIGNED, IR_I32},
    [KILN_I64] = {"int64", "i64", KIND_SIGNED, IR_I64},
    [KILN_U8] = {"uint8", "u8", KIND_UNSIGNED, IR_U8},
    [KILN_U16] = {"uint16", "u16", KIND_UNSIGNED, IR_U16},
    [KILN_U32] = {"uint32", "u32", KIND_UNSIGNED, IR_U32},
    [KILN_U64] = {"uint64", "u64", KIND_UNSIGNED, IR_U64},
    [KILN_F16] = {"float16", "f16", KIND_REAL, IR_F16},
    [KILN_BF16] = {"bfloat16", "bf16", KIND_REAL, IR_BF16},
    [KILN_F32] = {"float32", "f32", KIND_REAL, IR_F32},
    [KILN_F64] = {"float64", "f64", KIND_REAL, IR_F64},
    [KILN_C64] = {"complex64", "c64", KIND_COMPLEX, IR_F32},
    [KILN_C128] = {"complex128", "c128", KIND_COMPLEX, IR_F64},
};

bool is_dtype(kiln_dtype dtype) { return dtype >= KILN_BOOL && dtype <= KILN_C128; }

const char *kiln_dtype_name(kiln_dtype dtype) { return is_dtype(dtype) ? dtypes[dtype].name : NULL; }

size_t kiln_dtype_size(kiln_dtype dtype) {
    return is_dtype(dtype) ? (size_t)ir_type_size(part_type(dtype)) * (size_t)part_count(dtype) : 0;
}

kiln_dtype parse_dtype(const char *name) {
    for (kiln_dtype dtype = KILN_BOOL; dtype <= KILN_C128; dtype++)
        if (!strcmp(name, dtypes[dtype].name) || !strcmp(name, dtypes[dtype].short_name)) return dtype;
    return KILN_DEFAULT_DTYPE;
}

dtype_kinds kind_of(kiln_dtype dtype) { return dtypes[dtype].kind; }

ir_type part_type(kiln_dtype dtype) { return dtypes[dtype].part; }

kiln_dtype dtype_of_part(ir_type type) {
    _Static_assert(KILN_F64 - KILN_BOOL == IR_F64 - IR_BOOL, "the real types are in the same order");
    return (kiln_dtype)(KILN_BOOL + type);
}

kiln_dtype integer_dtype(size_t bytes, bool is_signed) {
    return (kiln_dtype)((is_signed ? KILN_I8 : KILN_U8) + __builtin_ctzll(bytes));
}

kiln_dtype floating_dtype(kiln_dtype dtype) {
    if (is_kind(dtype, KINDS_FLOATING)) return dtype;
    size_t size = kiln_dtype_size(dtype);
    return size == 1 ? KILN_F16 : size == 2 ? KILN_F32 : KILN_F64;
}

static kiln_dtype wider(kiln_dtype a, kiln_dtype b) { return a > b ? a : b; }

static kiln_dtype promote_to_real(kiln_dtype real, kiln_dtype other) {
    if (is_kind(other, KINDS_EXACT) && kiln_dtype_size(other) == 1) return real;
    other = floating_dtype(other);
    bool are_unlike_halves = real != other && wider(real, other) == KILN_BF16;
    return are_unlike_halves ? KILN_F32 : wider(real, other);
}

kiln_dtype promote(kiln_dtype a, kiln_dtype b) {
    kiln_dtype high = kind_of(a) > kind_of(b) ? a : b, low = high == a ? b : a;
    if (low == high || low == KILN_BOOL) return high;
    if (is_kind(high, KIND_COMPLEX))
        return promote_to_real(real_dtype(high), real_dtype(low)) == KILN_F64 ? KILN_C128 : KILN_C64;
    if (is_kind(high, KIND_REAL)) return promote_to_real(high, low);
    if (kind_of(high) == kind_of(low)) return wider(high, low);
    return low == KILN_U64 ? KILN_F64 : wider(high, KILN_I16 + (low - KILN_U8));
}

ir_type working_type(ir_type type) {
    if (ir_type_size(type) >= 4) return type;
    return ir_is_float(type) ? IR_F32 : ir_is_signed(type) ? IR_I32 : IR_U32;
}

scalar convert_scalar(scalar value, kiln_dtype from, kiln_dtype to) {
    scalar result = {{0, 0}};
    for (int part = 0; part < part_count(from); part++)
        result.parts[part] = ir_fold_conversion(part_type(to), part_type(from), value.parts[part]);
    if (to == KILN_BOOL) result.parts[0] |= result.parts[1];
    if (part_count(to) == 1) result.parts[1] = 0;
    return result;
}

scalar read_scalar(const void *element, kiln_dtype dtype) {
    scalar value = {{0, 0}};
    size_t size = (size_t)ir_type_size(part_type(dtype));
    for (int part = 0; part < part_count(dtype); part++)
        memcpy(&value.parts[part], (const char *)element + part * size, size);
    if (dtype == KILN_BOOL) value.parts[0] = value.parts[0] != 0;
    return value;
}

void write_scalar(void *element, scalar value, kiln_dtype dtype) {
    size_t size = (size_t)ir_type_size(part_type(dtype));
    for (int part = 0; part < part_count(dtype); part++)
        memcpy((char *)element + part * size, &value.parts[part], size);
}
