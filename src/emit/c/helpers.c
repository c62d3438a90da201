/* The small functions that generated C calls, and the choice of those that a text needs. */
#include "base/letters.h"
#include "emit/c/writer.h"

#include <string.h>

static const c_helper shared_helpers[] = {
    {"@_bits", IR_TYPES_FLOATS, "INLINE u$ @_bits(@ x) { union { @ from; u$ to; } u = {x}; return u.to; }"},
    {"@_from_bits", IR_TYPES_FLOATS,
     "INLINE @ @_from_bits(u$ x) { union { u$ from; @ to; } u = {x}; return u.to; }"},
    {"is_below_@", IR_TYPES_FLOATS,
     "INLINE bool is_below_@(@ a, @ b) { return a < b || (a == b && (i$)@_bits(a) < (i$)@_bits(b)); }"},
    {"is_minus_one_@", SIGNED_TYPES, "#define is_minus_one_@(x) ((x) == -1)"},
    {"is_minus_one_@", UNSIGNED_TYPES, "#define is_minus_one_@(x) 0"},
    {"multiply_high_@", 1 << IR_I32 | 1 << IR_U32,
     "INLINE @ multiply_high_@(@ a, @ b) { return (@)((u64)a * (u64)b >> 32); }"},
    {"multiply_high_u64", 0,
     "INLINE u64 multiply_high_u64(u64 a, u64 b) { return MULTIPLY_HIGH_U64(a, b); }"},
    {"multiply_high_i64", 0,
     "INLINE i64 multiply_high_i64(i64 a, i64 b) {\n"
     "    return (i64)(multiply_high_u64(a, b) - (u64)(a >> 63 & b) - (u64)(b >> 63 & a));\n"
     "}"},
    {"bf16_to_f32", 0, "INLINE f32 bf16_to_f32(bf16 x) { return f32_from_bits((u32)x << 16); }"},
    {"f32_to_bf16", 0,
     "INLINE bf16 f32_to_bf16(f32 x) {\n"
     "    u32 bits = f32_bits(x);\n"
     "    return (bf16)(x != x ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);\n"
     "}"},
    /* Adding a subnormal's bits to those of 0.5 gives 0.5 plus its value. */
    {"f16_to_f32", 0,
     "INLINE f32 f16_to_f32(f16 x) {\n"
     "    u32 size = x & 0x7FFFu, bits = (size << 13) + (size >= 0x7C00 ? 0x70000000u : 0x38000000u);\n"
     "    if (size < 0x400) bits = f32_bits(f32_from_bits(0x3F000000u + size) - 0.5f);\n"
     "    return f32_from_bits(bits | (x & 0x8000u) << 16);\n"
     "}"},
    {"f32_to_f16", 0,
     "INLINE f16 f32_to_f16(f32 x) {\n"
     "    u32 size = f32_bits(x) & 0x7FFFFFFFu, bits = (size - 0x38000000u + 0xFFF + (size >> 13 & 1)) >> 13;\n"
     "    if (size < 0x38800000u) bits = f32_bits(f32_from_bits(size) + 0.5f) - 0x3F000000u;\n"
     "    if (size >= 0x47800000u) bits = size > 0x7F800000u ? 0x7E00 : 0x7C00;\n"
     "    return (f16)(bits | (f32_bits(x) >> 16 & 0x8000u));\n"
     "}"},
    /* These set the last bit if they are inexact, so that a second narrowing rounds as if it were the first.
     */
    {"f64_to_odd_f32", 0,
     "INLINE f32 f64_to_odd_f32(f64 x) {\n"
     "    f32 near = (f32)x;\n"
     "    if (near == x || x != x) return near;\n"
     "    return f32_from_bits((f32_bits(near) - (MATH(fabs)((f64)near) > MATH(fabs)(x))) | 1);\n"
     "}"},
    {"u64_to_odd_f64", 0,
     "INLINE f64 u64_to_odd_f64(u64 x) { return (f64)(x >> 53 ? (x | ((x & 0x7FF) + 0x7FF)) >> 11 << 11 : x); }"},
    {"i64_to_odd_f64", 0,
     "INLINE f64 i64_to_odd_f64(i64 x) { return x < 0 ? -u64_to_odd_f64(0 - (u64)x) : u64_to_odd_f64(x); }"},
    {0}};

typedef struct {
    const char *name;
    const c_helper *from;
    ir_type type;
} instance;

typedef ARENA_LIST(instance) instance_list;

static const char *instantiate(arena *memory, const char *pattern, const c_helper *of, ir_type type) {
    if (!of->types) return pattern;
    static const char *const widths[] = {[1] = "8", [2] = "16", [4] = "32", [8] = "64"};
    char *made = NEW_ARRAY(memory, char, strlen(pattern) * sizeof "bf16" + 1), *end = made;
    for (const char *at = pattern; *at; at++) {
        if (*at == '@' || *at == '$')
            end = stpcpy(end, *at == '@' ? ir_type_name(type) : widths[ir_type_size(type)]);
        else
            *end++ = *at;
    }
    return made;
}

static void list_instance(arena *memory, instance_list *list, instance added) {
    for (int i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, added.name) != 0) continue;
        list->items[i] = added;
        return;
    }
    ARENA_PUSH(memory, list, added);
}

static void list_instances(arena *memory, instance_list *list, const c_helper *helpers) {
    for (const c_helper *at = helpers; at && at->name; at++)
        for (ir_type type = 0; type < IR_TYPE_COUNT; type++)
            if (at->types ? at->types >> type & 1 : type == 0)
                list_instance(memory, list, (instance){instantiate(memory, at->name, at, type), at, type});
}

static bool is_in_identifier(char c) { return c == '_' || is_alphanumeric(c); }

static bool mentions(const text *code, const char *name) {
    const char *start = text_string(code);
    for (const char *at = strstr(start, name); at; at = strstr(at + 1, name))
        if ((at == start || !is_in_identifier(at[-1])) && !is_in_identifier(at[strlen(name)])) return true;
    return false;
}

void c_write_helpers(c_module *module, text *out) {
    arena *memory = module->memory;
    instance_list all = {0};
    list_instances(memory, &all, shared_helpers);
    for (size_t i = 0; i < COUNT_OF(module->dialect->helpers); i++)
        list_instances(memory, &all, module->dialect->helpers[i]);

    const char **definitions = NEW_ARRAY(memory, const char *, (size_t)all.count);
    text *needed = c_new_text(module);
    for (int i = all.count - 1; i >= 0; i--) {
        const instance *at = &all.items[i];
        if (!mentions(module->code, at->name) && !mentions(needed, at->name)) continue;
        definitions[i] = instantiate(memory, at->from->definition, at->from, at->type);
        append(needed, "%s\n", definitions[i]);
    }
    if (text_status(needed) != KILN_OK) leave_arena(memory, KILN_ERROR_MEMORY);
    for (int i = 0; i < all.count; i++)
        if (definitions[i]) append(out, "%s\n", definitions[i]);
    append(out, "\n");
}
