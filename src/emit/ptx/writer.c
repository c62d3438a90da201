#include "emit/ptx/writer.h"

#include <inttypes.h>

static const struct {
    const char *prefix, *type;
} classes[PTX_CLASS_COUNT] = {{"%p", "pred"}, {"%h", "b16"}, {"%r", "b32"}, {"%d", "b64"}};

static ptx_register_class class_of(ir_type type) {
    if (type == IR_BOOL) return PTX_PREDICATE;
    int size = ir_type_size(type);
    return size == 2 ? PTX_16_BITS : size == 8 ? PTX_64_BITS : PTX_32_BITS;
}

const char *ptx_type(ir_type type) {
    static const char *const names[IR_TYPE_COUNT] = {"pred", "s8",  "s16", "s32",  "s64", "u8", "u16",
                                                     "u32",  "u64", "f16", "bf16", "f32", "f64"};
    return names[type];
}

const char *ptx_bits_type(ir_type type) { return classes[class_of(type)].type; }

const char *ptx_register_type(ir_type type) {
    return type == IR_F32 || type == IR_F64 ? ptx_type(type) : ptx_bits_type(type);
}

void ptx_line(ptx_writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_bytes(w->code, "\t", 1);
    append_list(w->code, format, arguments);
    append_bytes(w->code, ";\n", 2);
    va_end(arguments);
}

const char *ptx_compute(ptx_writer *w, ir_type type, const char *opcode, const char *operands, ...) {
    const char *result = ptx_new_register(w, type);
    va_list arguments;
    va_start(arguments, operands);
    append(w->code, "\t%s %s, ", opcode, result);
    append_list(w->code, operands, arguments);
    append_bytes(w->code, ";\n", 2);
    va_end(arguments);
    return result;
}

const char *ptx_opcode(ptx_writer *w, const char *stem, const char *suffix) {
    return PTX_FORMAT(w, "%s.%s", stem, suffix);
}

int ptx_new_label(ptx_writer *w) { return ++w->label_count; }

void ptx_place_label(ptx_writer *w, int label) { append(w->code, "L%d:\n", label); }

const char *ptx_new_register(ptx_writer *w, ir_type type) {
    ptx_register_class class = class_of(type);
    return PTX_FORMAT(w, "%s%d", classes[class].prefix, w->register_counts[class]++);
}

void ptx_declare_registers(const ptx_writer *w, text *out) {
    for (int i = 0; i < PTX_CLASS_COUNT; i++)
        if (w->register_counts[i])
            append(out, "\t.reg .%s %s<%d>;\n", classes[i].type, classes[i].prefix, w->register_counts[i]);
}

const char *ptx_literal(ptx_writer *w, ir_type type, uint64_t bits) {
    if (type == IR_F32) return PTX_FORMAT(w, "0f%08" PRIX64, bits);
    if (type == IR_F64) return PTX_FORMAT(w, "0d%016" PRIX64, bits);
    int64_t number = type == IR_I32 ? (int32_t)bits : (int64_t)bits;
    bool is_short = number > -100000 && number < 100000;
    return is_short ? PTX_FORMAT(w, "%" PRId64, number) : PTX_FORMAT(w, "0x%" PRIX64, bits);
}

static const char *load_parameter(ptx_writer *w, const ir_value *parameter) {
    text *resumed = w->code;
    w->code = &w->prologue;
    const char *name = ptx_load_slot(w, "arguments", parameter->slot, parameter->type);
    w->code = resumed;
    return name;
}

const char *ptx_in_register(ptx_writer *w, const ir_value *value) {
    if (value->kind == IR_VALUE_CONSTANT)
        return ptx_compute(w, value->type, ptx_opcode(w, "mov", ptx_register_type(value->type)), "%s",
                           ptx_literal(w, value->type, value->bits));
    const char **name = &w->registers[value->id];
    if (!*name)
        *name =
            value->kind == IR_VALUE_PARAMETER ? load_parameter(w, value) : ptx_new_register(w, value->type);
    return *name;
}

const char *ptx_operand(ptx_writer *w, const ir_value *value) {
    bool is_literal = value->kind == IR_VALUE_CONSTANT && value->type != IR_BOOL;
    return is_literal ? ptx_literal(w, value->type, value->bits) : ptx_in_register(w, value);
}

const ir_value *ptx_before_widening(const ir_value *integer) {
    if (integer->kind != IR_VALUE_RESULT || integer->definition->op != IR_CONVERT) return integer;
    const ir_value *source = integer->definition->operands[0];
    bool widens = ir_type_size(integer->type) == 8 && (source->type == IR_I32 || source->type == IR_U32);
    return widens ? source : integer;
}

const char *ptx_select(ptx_writer *w, ir_type type, const char *condition, const char *if_true,
                       const char *if_false) {
    if (type != IR_BOOL)
        return ptx_compute(w, type, ptx_opcode(w, "selp", ptx_register_type(type)), "%s, %s, %s", if_true,
                           if_false, condition);
    const char *result = ptx_compute(w, type, "mov.pred", "%s", if_false);
    ptx_line(w, "@%s mov.pred %s, %s", condition, result, if_true);
    return result;
}

static const char *slot_type(ir_type type) {
    return ir_type_size(type) == 1 ? "u8" : ptx_register_type(type);
}

const char *ptx_load_slot(ptx_writer *w, const char *block, int slot, ir_type type) {
    const char *loaded =
        ptx_compute(w, type == IR_BOOL ? IR_U8 : type, ptx_opcode(w, "ld.param", slot_type(type)), "[%s+%d]",
                    block, slot * PTX_SLOT_BYTES);
    return type == IR_BOOL ? ptx_convert(w, IR_BOOL, IR_U32, loaded) : loaded;
}

void ptx_store_slots(ptx_writer *w, const char *block, int count, ir_value *const *values) {
    for (int slot = 0; slot < count; slot++) {
        ir_type type = values[slot]->type;
        const char *stored = ptx_operand(w, values[slot]);
        if (type == IR_BOOL) stored = ptx_convert(w, IR_U8, IR_BOOL, stored);
        ptx_line(w, "st.param.%s [%s+%d], %s", slot_type(type), block, slot * PTX_SLOT_BYTES, stored);
    }
}
