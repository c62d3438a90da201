/* Conversions between any two types, each rounding once. */
#include "emit/ptx/writer.h"

/* `rounding` is empty or starts with a dot. */
static const char *cvt(ptx_writer *w, const char *rounding, ir_type to, ir_type from, const char *source) {
    return ptx_compute(w, to, PTX_FORMAT(w, "cvt%s.%s.%s", rounding, ptx_type(to), ptx_type(from)), "%s",
                       source);
}

static const char *is_nan(ptx_writer *w, ir_type type, const char *source) {
    return ptx_compute(w, IR_BOOL, ptx_opcode(w, "setp.nan", ptx_type(type)), "%s, %s", source, source);
}

static const char *to_truth(ptx_writer *w, ir_type from, const char *source) {
    if (ir_type_size(from) == 1) source = ptx_compute(w, IR_U32, "and.b32", "%s, 255", source);
    const char *opcode = ptx_opcode(w, ir_is_float(from) ? "setp.neu" : "setp.ne", ptx_register_type(from));
    return ptx_compute(w, IR_BOOL, opcode, "%s, %s", source, ptx_literal(w, from, 0));
}

static const char *between_integers(ptx_writer *w, ir_type to, ir_type from, const char *source) {
    int to_size = ir_type_size(to), from_size = ir_type_size(from);
    bool same_register = to_size == from_size || (to_size == 1 && from_size == 4);
    return same_register ? source : cvt(w, "", to, from, source);
}

static const char *float_to_integer(ptx_writer *w, ir_type to, ir_type from, const char *source) {
    int bits = 8 * ir_type_size(to);
    ir_type wide = bits >= 32 ? to : ir_is_signed(to) ? IR_I32 : IR_U32;
    const char *result = cvt(w, ".rzi", wide, from, source);
    /* Only from f32 to 32 bits does the instruction itself take NaN to 0. */
    if (from == IR_F64 || bits == 64) result = ptx_select(w, wide, is_nan(w, from, source), "0", result);
    if (wide == to) return result;
    int highest = (1 << (bits - ir_is_signed(to))) - 1;
    result = ptx_compute(w, wide, ptx_opcode(w, "min", ptx_type(wide)), "%s, %d", result, highest);
    if (ir_is_signed(to)) result = ptx_compute(w, wide, "max.s32", "%s, %d", result, -highest - 1);
    return between_integers(w, to, wide, result);
}

/* Of the two neighbours of an inexact value, the one whose last bit is set. That bit stands for all that
 * was lost, so that narrowing further rounds as if it were done at once. */
static const char *to_f32_rounding_to_odd(ptx_writer *w, ir_type from, const char *source) {
    const char *below = cvt(w, ".rm", IR_F32, from, source);
    const char *above = cvt(w, ".rp", IR_F32, from, source);
    const char *is_odd = to_truth(w, IR_U32, ptx_compute(w, IR_U32, "and.b32", "%s, 1", below));
    return ptx_select(w, IR_F32, is_odd, below, above);
}

static const char *f32_to_bf16(ptx_writer *w, const char *source) {
    if (w->module->tier >= 80) return cvt(w, ".rn", IR_BF16, IR_F32, source);
    const char *bits = ptx_compute(w, IR_U32, "bfe.u32", "%s, 16, 1", source);
    ptx_line(w, "add.u32 %s, %s, %s", bits, bits, source);
    ptx_line(w, "add.u32 %s, %s, 0x7FFF", bits, bits);
    ptx_line(w, "shr.u32 %s, %s, 16", bits, bits);
    return cvt(w, "", IR_U16, IR_U32, ptx_select(w, IR_U32, is_nan(w, IR_F32, source), "0x7FFF", bits));
}

static const char *to_f32(ptx_writer *w, ir_type from, const char *source) {
    if (from == IR_F32) return source;
    if (from == IR_BF16) return ptx_compute(w, IR_F32, "mov.b32", "{0, %s}", source);
    return cvt(w, from == IR_F16 ? "" : ".rn", IR_F32, from, source);
}

const char *ptx_convert(ptx_writer *w, ir_type to, ir_type from, const char *source) {
    if (to == from) return source;
    if (from == IR_BOOL)
        return ptx_select(w, to, source, ptx_literal(w, to, ir_fold_conversion(to, IR_BOOL, 1)),
                          ptx_literal(w, to, 0));
    if (from == IR_F16 || from == IR_BF16) return ptx_convert(w, to, IR_F32, to_f32(w, from, source));
    switch (to) {
    case IR_BOOL: return to_truth(w, from, source);
    case IR_F64: return cvt(w, from == IR_F32 ? "" : ".rn", to, from, source);
    case IR_F32: return to_f32(w, from, source);
    case IR_F16:
        /* An integer that f32 cannot hold exactly overflows f16 however it is rounded. */
        return from == IR_F64 ? cvt(w, ".rn", to, from, source)
                              : cvt(w, ".rn", to, IR_F32, to_f32(w, from, source));
    case IR_BF16: {
        bool is_exact = from == IR_F32 || ir_type_size(from) <= 2;
        return f32_to_bf16(w, is_exact ? to_f32(w, from, source) : to_f32_rounding_to_odd(w, from, source));
    }
    default:
        return ir_is_float(from) ? float_to_integer(w, to, from, source)
                                 : between_integers(w, to, from, source);
    }
}
