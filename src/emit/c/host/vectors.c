/* The vector types and operations of the host's text. Each has a portable form in GNU C, and many have an
 * instruction for AVX2 or AVX-512 as well. Those are assembly, since the compilers' built-in functions differ
 * from each other and between releases, and their headers take longer to compile than a kernel does. */
#include "emit/c/host/lanes.h"

enum {
    STORED_TYPES = (1 << IR_TYPE_COUNT) - 1 - (1 << IR_BOOL),
    SIGNED_TYPES = 1 << IR_I32 | 1 << IR_I64,
    UNSIGNED_TYPES = 1 << IR_U32 | 1 << IR_U64,
    SMALL_SIGNED_TYPES = 1 << IR_I8 | 1 << IR_I16,
    SMALL_UNSIGNED_TYPES = 1 << IR_U8 | 1 << IR_U16
};

/* IN_REGISTER(bits): a vector of such lanes fills one AVX register. With AVX-512 a mask has a bit for each
 * lane; otherwise it is a vector of 0 and -1. */
const char vector_prelude[] =
    "#if defined __AVX512VL__ && defined __AVX512BW__ && defined __AVX512DQ__\n"
    "#define VECTOR_BYTES 64\n"
    "#elif defined __AVX2__ && defined __FMA__\n"
    "#define VECTOR_BYTES 32\n"
    "#else\n"
    "#define VECTOR_BYTES 16\n"
    "#endif\n"
    "#define LANES (VECTOR_BYTES / WIDEST_LANE)\n"
    "#define AVX512 (VECTOR_BYTES == 64)\n"
    "#define IN_REGISTER(bits) (VECTOR_BYTES > 16 && LANES * bits >= 128 && LANES * bits <= 8 * VECTOR_BYTES)\n"
    "#define VECTOR(type) typedef type v##type __attribute__((vector_size(LANES * sizeof(type)), \\\n"
    "    aligned(LANES * sizeof(type) < 64 ? LANES * sizeof(type) : 64)));\n"
    "VECTOR(i8) VECTOR(i16) VECTOR(i32) VECTOR(i64) VECTOR(u8) VECTOR(u16) VECTOR(u32) VECTOR(u64)\n"
    "VECTOR(f16) VECTOR(bf16) VECTOR(f32) VECTOR(f64)\n"
    "#define CONVERT __builtin_convertvector\n"
    "#define ALL_BITS ((1u << LANES) - 1)\n"
    "#if AVX512\n"
    "typedef u16 mask;\n"
    "#define ALL_LANES ((mask)ALL_BITS)\n"
    "#else\n"
    "typedef vi32 mask;\n"
    "#define ALL_LANES (~(mask){0})\n"
    "#endif\n"
    "#define NO_LANES ((mask){0})\n"
    "#define FOUR(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)\n"
    "#if LANES == 16\n"
    "#define FROM_LANES(f) {FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12)}\n"
    "#elif LANES == 8\n"
    "#define FROM_LANES(f) {FOUR(f, 0), FOUR(f, 4)}\n"
    "#elif LANES == 4\n"
    "#define FROM_LANES(f) {FOUR(f, 0)}\n"
    "#else\n"
    "#define FROM_LANES(f) {f(0), f(1)}\n"
    "#endif\n"
    "#define EVERY_LANE for (int lane = 0; lane < LANES; lane++)\n"
    "#define INTEGER8 \"b\"\n#define INTEGER16 \"w\"\n#define INTEGER32 \"d\"\n#define INTEGER64 \"q\"\n"
    "#define FLOAT32 \"ps\"\n#define FLOAT64 \"pd\"\n";

/* clang-format off */

/* gcc compares a vector of two registers a lane at a time, but does arithmetic on it by halves. */
#define COMPARISON(name, predicate, operator, by_halves) \
    {name "_@", IR_TYPES_NUMBERS, \
     "INLINE mask " name "_@(v@ a, v@ b) {\n" \
     "#if AVX512 && IN_REGISTER($)\n" \
     "    mask m; __asm__(COMPARE_@ \" %3, %2, %1, %0\" : \"=k\"(m) : \"v\"(a), \"v\"(b), \"n\"(" #predicate ")); return m;\n" \
     "#elif LANES * $ > 8 * VECTOR_BYTES && defined BELOW_@\n" \
     "    return " by_halves ";\n" \
     "#else\n" \
     "    return mask_of(CONVERT(a " #operator " b, vi32));\n" \
     "#endif\n}"}

#define ROUNDING(name, function, mode) \
    {name "_@", IR_TYPES_FLOATS, \
     "INLINE v@ " name "_@(v@ a) {\n" \
     "#if IN_REGISTER($) && AVX512\n" \
     "    __asm__(\"vrndscale\" FLOAT$ \" %2, %1, %0\" : \"=v\"(a) : \"v\"(a), \"n\"(" #mode "));\n" \
     "#elif IN_REGISTER($)\n" \
     "    __asm__(\"vround\" FLOAT$ \" %2, %1, %0\" : \"=x\"(a) : \"x\"(a), \"n\"(" #mode "));\n" \
     "#else\n" \
     "    EVERY_LANE a[lane] = MATH_@(" function ")(a[lane]);\n" \
     "#endif\n    return a;\n}"}

/* gcc has vector code only for doubling or halving a width. */
#define EXTENSION(types, sign, instruction) \
    {"extend_@", types, \
     "INLINE vi32 extend_@(v@ x) {\n" \
     "#if IN_REGISTER($)\n" \
     "    vi32 wide; __asm__(\"" instruction "\" INTEGER$ \"d %1, %0\" : \"=v\"(wide) : \"v\"(x)); return wide;\n" \
     "#else\n" \
     "    return CONVERT(CONVERT(x, v" sign "16), vi32);\n" \
     "#endif\n}"}

/* Lanes are most often consecutive even where that could not be proved. A gather is volatile because gcc would
 * otherwise move it out of a loop that stores, despite the clobber. */
#define INDEXED_ACCESSES(bits, letter) \
    {"load_each" #bits "_@", STORED_TYPES, \
     "OUT_OF_LINE v@ load_each" #bits "_@(const @ *p, vi" #bits " i, mask m) {\n" \
     "    v@ x = {0}; FOR_EACH_LANE(m) x[lane] = p[i[lane]]; return x;\n}"}, \
    {"store_scattered" #bits "_@", STORED_TYPES, \
     "OUT_OF_LINE void store_scattered" #bits "_@(@ *p, vi" #bits " i, mask m, v@ x) {\n" \
     "    FOR_EACH_LANE(m) p[i[lane]] = x[lane];\n}"}, \
    {"load_scattered" #bits "_@", STORED_TYPES, \
     "INLINE v@ load_scattered" #bits "_@(const @ *p, vi" #bits " i, mask m) {\n" \
     "#if $ >= 32 && IN_REGISTER($) && IN_REGISTER(" #bits ")\n" \
     "    v@ x = {0};\n" \
     "#if AVX512\n" \
     "    __asm__ volatile(\"vpgather" letter "\" INTEGER$ \" (%2,%3,%c4), %0%{%1%}\" : \"+&v\"(x), \"+Yk\"(m)\n" \
     "            : \"r\"(p), \"v\"(i), \"n\"($ / 8) : \"memory\");\n" \
     "#else\n" \
     "    vi$ wide = CONVERT(m, vi$);\n" \
     "    __asm__ volatile(\"vpgather" letter "\" INTEGER$ \" %1, (%2,%3,%c4), %0\" : \"+&x\"(x), \"+&x\"(wide)\n" \
     "            : \"r\"(p), \"x\"(i), \"n\"($ / 8) : \"memory\");\n" \
     "#endif\n" \
     "    return x;\n" \
     "#else\n" \
     "    return load_each" #bits "_@(p, i, m);\n" \
     "#endif\n}"}, \
    {"are_consecutive" #bits, 0, \
     "#define are_consecutive" #bits "(i, m) \\\n" \
     "    !lane_bits(m & not_equal_i32(fold" #bits "(i - ramp_i" #bits "(i[0], 1)), splat_i32(0)))"}, \
    {"load_indexed" #bits "_@", STORED_TYPES, \
     "INLINE v@ load_indexed" #bits "_@(const @ *p, vi" #bits " i, mask m) {\n" \
     "    return are_consecutive" #bits "(i, m) ? load_some_@(p + i[0], m) : load_scattered" #bits "_@(p, i, m);\n}"}, \
    {"store_indexed" #bits "_@", STORED_TYPES, \
     "INLINE void store_indexed" #bits "_@(@ *p, vi" #bits " i, mask m, v@ x) {\n" \
     "    if (are_consecutive" #bits "(i, m)) store_some_@(p + i[0], m, x); else store_scattered" #bits "_@(p, i, m, x);\n}"}

/* The threads that lanes read from. `source` is a lane of the subgroup, in terms of `own` and `by`. */
#define SHUFFLE(kind, source) \
    {"shuffle_" kind, 0, \
     "#define shuffle_" kind "(first, count, operand) ({ vu32 by = operand, own = ramp_u32(first, 1) % 32; \\\n" \
     "    shuffle_sources(first, count, " source "); })"}

const c_helper host_helpers[] = {
    /* ---- Masks, and vectors from scalars ---- */
    {"splat_@", STORED_TYPES, "#define splat_@(x) ((@)(x) - (v@){0})"},
    {"ramp_@", STORED_TYPES, "#define ramp_@(first, stride) ((@)(first) + (v@)FROM_LANES() * (@)(stride))"},
    {"splat_bool", 0, "#define splat_bool(x) (ALL_LANES & -(i32)(x))"},
    {"lane_bits", 0,
     "INLINE u32 lane_bits(mask m) {\n"
     "#if AVX512\n    return m;\n"
     "#elif IN_REGISTER(32)\n    u32 bits; __asm__(\"vmovmskps %1, %0\" : \"=r\"(bits) : \"x\"(m)); return bits;\n"
     "#elif LANES == 4\n    m &= (mask){1, 2, 4, 8}; return m[0] | m[1] | m[2] | m[3];\n"
     "#else\n    return (m[0] & 1) | (m[1] & 2);\n"
     "#endif\n}"},
    {"FOR_EACH_LANE", 0,
     "#define FOR_EACH_LANE(m) \\\n"
     "    for (u32 rest = lane_bits(m), lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)"},
    {"mask_of", 0,
     "INLINE mask mask_of(vi32 x) {\n"
     "#if AVX512\n    mask m; __asm__(\"vpmovd2m %1, %0\" : \"=k\"(m) : \"v\"(x)); return m;\n"
     "#else\n    return x;\n"
     "#endif\n}"},
    {"lanes_of", 0,
     "INLINE vi32 lanes_of(mask m) {\n"
     "#if AVX512\n    vi32 x; __asm__(\"vpmovm2d %1, %0\" : \"=v\"(x) : \"k\"(m)); return x;\n"
     "#else\n    return m;\n"
     "#endif\n}"},
    {"mask_of_bits", 0,
     "#if AVX512\n#define mask_of_bits(bits) ((mask)((bits) & ALL_BITS))\n"
     "#else\n#define mask_of_bits(bits) ((splat_i32(bits) & 1 << ramp_i32(0, 1)) != 0)\n#endif"},
    /* A mask must have no bits past its lanes, and `b` may be scratch memory that nothing has written. */
    {"select_bool", 0, "INLINE mask select_bool(mask m, mask a, mask b) { return (m & a) | ((m ^ ALL_LANES) & b); }"},
    {"select_@", STORED_TYPES,
     "INLINE v@ select_@(mask m, v@ a, v@ b) {\n"
     "#if AVX512 && IN_REGISTER($)\n"
     "    __asm__(\"vpblendm\" INTEGER$ \" %2, %1, %0%{%3%}\" : \"=v\"(a) : \"v\"(b), \"v\"(a), \"Yk\"(m)); return a;\n"
     "#else\n"
     "    vi$ wide = CONVERT(lanes_of(m), vi$); return (v@)(((vi$)a & wide) | ((vi$)b & ~wide));\n"
     "#endif\n}"},
    {"permute_@", STORED_TYPES,
     "#ifdef __clang__\n#define permute_@(x, sources) __builtin_shufflevector(x, sources)\n"
     "#else\n#define permute_@ __builtin_shuffle\n#endif"},

    /* ---- Comparisons ---- */
    {"COMPARE_@", IR_TYPES_FLOATS, "#define COMPARE_@ \"vcmp\" FLOAT$"},
    {"COMPARE_@", SIGNED_TYPES, "#define COMPARE_@ \"vpcmp\" INTEGER$"},
    {"COMPARE_@", UNSIGNED_TYPES, "#define COMPARE_@ \"vpcmpu\" INTEGER$"},
    {"signs_of", 0, "#define signs_of(x) mask_of(CONVERT((vu64)(x) >> 32, vi32) >> 31)"},
    {"BELOW_i64", 0, "#define BELOW_i64(a, b) signs_of((a & ~b) | (~(a ^ b) & (a - b)))"},
    {"BELOW_u64", 0, "#define BELOW_u64(a, b) signs_of((~a & b) | (~(a ^ b) & (a - b)))"},
    COMPARISON("equal", 0, ==, "signs_of(~((a - b) | (b - a)))"),
    COMPARISON("less", 1, <, "BELOW_@(a, b)"),
    COMPARISON("less_equal", 2, <=, "BELOW_@(b, a) ^ ALL_LANES"),
    COMPARISON("not_equal", 4, !=, "signs_of((a - b) | (b - a))"),

    /* ---- Integers ---- */
    EXTENSION(SMALL_SIGNED_TYPES, "i", "vpmovsx"),
    EXTENSION(SMALL_UNSIGNED_TYPES, "u", "vpmovzx"),
    {"shorten_to_@", SMALL_SIGNED_TYPES | SMALL_UNSIGNED_TYPES,
     "INLINE v@ shorten_to_@(vi32 x) {\n"
     "#if AVX512 && IN_REGISTER($)\n"
     "    v@ small; __asm__(\"vpmovd\" INTEGER$ \" %1, %0\" : \"=v\"(small) : \"v\"(x)); return small;\n"
     "#else\n"
     "    return CONVERT(CONVERT(x, vu16), v@);\n"
     "#endif\n}"},
    {"minimum_@", IR_TYPES_INTEGERS, "INLINE v@ minimum_@(v@ a, v@ b) { return select_@(less_@(a, b), a, b); }"},
    {"maximum_@", IR_TYPES_INTEGERS, "INLINE v@ maximum_@(v@ a, v@ b) { return select_@(less_@(a, b), b, a); }"},
    {"absolute_@", SIGNED_TYPES, "INLINE v@ absolute_@(v@ a) { return (a ^ a >> ($ - 1)) - (a >> ($ - 1)); }"},
    {"absolute_@", UNSIGNED_TYPES, "#define absolute_@(a) (a)"},
    {"shift_left_@", IR_TYPES_INTEGERS,
     "INLINE v@ shift_left_@(v@ a, v@ b) {\n"
     "    return select_@(less_u$((vu$)b, splat_u$($)), (v@)((vu$)a << ((vu$)b & ($ - 1))), splat_@(0));\n}"},
    {"shift_right_@", IR_TYPES_INTEGERS,
     "INLINE v@ shift_right_@(v@ a, v@ b) {\n"
     "    return select_@(less_u$((vu$)b, splat_u$($)), a >> (b & ($ - 1)), a >> ($ - 1) >> 1);\n}"},
    {"high_product_u32", 0,
     "INLINE vu32 high_product_u32(vu32 a, vu32 b) {\n"
     "#if IN_REGISTER(32)\n"
     "    typedef u64 pairs __attribute__((vector_size(LANES * 4)));\n"
     "    pairs even, odd;\n"
     "    __asm__(\"vpmuludq %2, %1, %0\" : \"=v\"(even) : \"v\"(a), \"v\"(b));\n"
     "    __asm__(\"vpmuludq %2, %1, %0\" : \"=v\"(odd) : \"v\"((pairs)a >> 32), \"v\"((pairs)b >> 32));\n"
     "    return (vu32)(even >> 32 | (odd & 0xFFFFFFFF00000000u));\n"
     "#else\n"
     "    return CONVERT(CONVERT(a, vu64) * CONVERT(b, vu64) >> 32, vu32);\n"
     "#endif\n}"},
    {"high_product_i32", 0,
     "INLINE vi32 high_product_i32(vi32 a, vi32 b) {\n"
     "    return (vi32)high_product_u32((vu32)a, (vu32)b) - (a >> 31 & b) - (b >> 31 & a);\n}"},

    /* ---- Floats ---- */
    {"MATH_f32", 0, "#define MATH_f32(name) MATH(name##f)"},
    {"MATH_f64", 0, "#define MATH_f64 MATH"},
    {"absolute_@", IR_TYPES_FLOATS, "#define absolute_@(a) ((v@)((vu$)(a) & ~(u$)0 >> 1))"},
    {"copy_sign_@", IR_TYPES_FLOATS,
     "#define copy_sign_@(a, b) ((v@)((vu$)absolute_@(a) | ((vu$)(b) & (u$)1 << ($ - 1))))"},
    {"fma_@", IR_TYPES_FLOATS,
     "INLINE v@ fma_@(v@ a, v@ b, v@ c) {\n"
     "#if IN_REGISTER($)\n"
     "    __asm__(\"vfmadd213\" FLOAT$ \" %2, %1, %0\" : \"+v\"(a) : \"v\"(b), \"v\"(c));\n"
     "#else\n"
     "    EVERY_LANE a[lane] = MATH_@(fma)(a[lane], b[lane], c[lane]);\n"
     "#endif\n    return a;\n}"},
    {"square_root_@", IR_TYPES_FLOATS,
     "INLINE v@ square_root_@(v@ a) {\n"
     "#if IN_REGISTER($)\n"
     "    __asm__(\"vsqrt\" FLOAT$ \" %1, %0\" : \"=v\"(a) : \"v\"(a));\n"
     "#else\n"
     "    EVERY_LANE a[lane] = MATH_@(sqrt)(a[lane]);\n"
     "#endif\n    return a;\n}"},
    ROUNDING("round_even", "rint", 8),
    ROUNDING("floor", "floor", 9),
    ROUNDING("ceiling", "ceil", 10),
    ROUNDING("truncate", "trunc", 11),
    {"lesser_@", IR_TYPES_FLOATS,
     "INLINE vu$ lesser_@(v@ a, v@ b) {\n"
     "#if IN_REGISTER($)\n"
     "    vu$ x; __asm__(\"vmin\" FLOAT$ \" %2, %1, %0\" : \"=v\"(x) : \"v\"(a), \"v\"(b)); return x;\n"
     "#else\n"
     "    return (vu$)select_@(less_@(a, b), a, b);\n"
     "#endif\n}"},
    /* Where neither is less, the union of their bits is the NaN or the negative zero that either is. */
    {"minimum_@", IR_TYPES_FLOATS, "INLINE v@ minimum_@(v@ a, v@ b) { return (v@)(lesser_@(a, b) | lesser_@(b, a)); }"},
    {"maximum_@", IR_TYPES_FLOATS, "#define maximum_@(a, b) (-minimum_@(-(a), -(b)))"},
    {"minimum_number_@", IR_TYPES_FLOATS,
     "INLINE v@ minimum_number_@(v@ a, v@ b) {\n"
     "    return select_@(not_equal_@(b, b), a, select_@(not_equal_@(a, a), b, minimum_@(a, b)));\n}"},
    {"maximum_number_@", IR_TYPES_FLOATS, "#define maximum_number_@(a, b) (-minimum_number_@(-(a), -(b)))"},
    {"widen_bf16", 0, "#define widen_bf16(x) ((vf32)(extend_u16(x) << 16))"},
    {"narrow_to_bf16", 0,
     "INLINE vbf16 narrow_to_bf16(vf32 x) {\n"
     "    vu32 bits = (vu32)x, rounded = bits + 0x7FFF + (bits >> 16 & 1);\n"
     "    return shorten_to_u16((vi32)select_u32(not_equal_f32(x, x), bits | 0x400000, rounded) >> 16);\n}"},
    {"widen_f16", 0,
     "INLINE vf32 widen_f16(vf16 x) {\n"
     "    vf32 wide = {0};\n"
     "#if IN_REGISTER(16) && defined __F16C__\n"
     "    __asm__(\"vcvtph2ps %1, %0\" : \"=v\"(wide) : \"v\"(x));\n"
     "#else\n"
     "    EVERY_LANE wide[lane] = f16_to_f32(x[lane]);\n"
     "#endif\n    return wide;\n}"},
    {"narrow_to_f16", 0,
     "INLINE vf16 narrow_to_f16(vf32 x) {\n"
     "    vf16 narrow = {0};\n"
     "#if IN_REGISTER(16) && defined __F16C__\n"
     "    __asm__(\"vcvtps2ph %2, %1, %0\" : \"=v\"(narrow) : \"v\"(x), \"n\"(0));\n"
     "#else\n"
     "    EVERY_LANE narrow[lane] = f32_to_f16(x[lane]);\n"
     "#endif\n    return narrow;\n}"},

    /* ---- Memory. Idle lanes touch nothing, and load 0. ---- */
    {"unwrap_index", 0,
     "INLINE i64 unwrap_index(u32 first, i64 stride, mask m) {\n"
     "    i64 skipped = stride * __builtin_ctz(lane_bits(m) | 1u << LANES);\n"
     "    return (u32)(first + skipped) - skipped;\n}"},
    {"load_all_@", STORED_TYPES,
     "INLINE v@ load_all_@(const @ *p, mask m) { v@ x; __builtin_memcpy(&x, p, sizeof x); return x; }"},
    {"store_all_@", STORED_TYPES,
     "INLINE void store_all_@(@ *p, mask m, v@ x) { __builtin_memcpy(p, &x, sizeof x); }"},
    {"load_some_@", STORED_TYPES,
     "#if AVX512 && IN_REGISTER($)\n"
     "INLINE v@ load_some_@(const @ *p, mask m) {\n"
     "    v@ x; __asm__(\"vmovdqu$ %1, %0%{%2%}%{z%}\" : \"=v\"(x) : \"m\"(*(const @ (*)[LANES])p), \"Yk\"(m)); return x;\n}\n"
     "#elif IN_REGISTER($) && $ >= 32\n"
     "INLINE v@ load_some_@(const @ *p, mask m) {\n"
     "    v@ x; __asm__(\"vpmaskmov\" INTEGER$ \" %1, %2, %0\" : \"=x\"(x) : \"m\"(*(const @ (*)[LANES])p), \"x\"(CONVERT(m, vi$)));\n"
     "    return x;\n}\n"
     "#else\n"
     "OUT_OF_LINE v@ load_few_@(const @ *p, mask m) { v@ x = {0}; FOR_EACH_LANE(m) x[lane] = p[lane]; return x; }\n"
     "INLINE v@ load_some_@(const @ *p, mask m) {\n"
     "    return RARELY(lane_bits(m) != ALL_BITS) ? load_few_@(p, m) : load_all_@(p, m);\n}\n"
     "#endif"},
    {"store_some_@", STORED_TYPES,
     "#if AVX512 && IN_REGISTER($)\n"
     "INLINE void store_some_@(@ *p, mask m, v@ x) {\n"
     "    __asm__(\"vmovdqu$ %1, %0%{%2%}\" : \"+m\"(*(@ (*)[LANES])p) : \"v\"(x), \"Yk\"(m));\n}\n"
     "#else\n"
     "OUT_OF_LINE void store_few_@(@ *p, mask m, v@ x) { FOR_EACH_LANE(m) p[lane] = x[lane]; }\n"
     "INLINE void store_some_@(@ *p, mask m, v@ x) {\n"
     "    if (RARELY(lane_bits(m) != ALL_BITS)) store_few_@(p, m, x); else store_all_@(p, m, x);\n}\n"
     "#endif"},
    {"load_same_@", STORED_TYPES,
     "INLINE v@ load_same_@(const @ *p, mask m) { return select_@(m, splat_@(lane_bits(m) ? *p : 0), splat_@(0)); }"},
    {"fold32", 0, "#define fold32(x) (x)"},
    {"fold64", 0, "INLINE vi32 fold64(vi64 x) { return CONVERT((vu64)x | (vu64)x >> 32, vi32); }"},
    INDEXED_ACCESSES(32, "d"),
    INDEXED_ACCESSES(64, "q"),
    {"load_reversed_@", STORED_TYPES,
     "INLINE v@ load_reversed_@(const @ *p, mask m) {\n"
     "    if (RARELY(lane_bits(m) != ALL_BITS)) return load_each32_@(p, ramp_i32(0, -1), m);\n"
     "    return permute_@(load_all_@(p - (LANES - 1), m), ramp_i$(LANES - 1, -1));\n}"},
    {"store_reversed_@", STORED_TYPES,
     "INLINE void store_reversed_@(@ *p, mask m, v@ x) {\n"
     "    if (RARELY(lane_bits(m) != ALL_BITS)) store_scattered32_@(p, ramp_i32(0, -1), m, x);\n"
     "    else store_all_@(p - (LANES - 1), m, permute_@(x, ramp_i$(LANES - 1, -1)));\n}"},
    /* Loads of single elements are quicker than the gathering instruction. */
    {"load_strided_@", STORED_TYPES,
     "OUT_OF_LINE v@ load_strided_@(const @ *p, i64 stride, mask m) {\n"
     "    if (RARELY(lane_bits(m) != ALL_BITS)) return load_each32_@(p, ramp_i32(0, stride), m);\n"
     "#define ELEMENT(lane) p[(lane) * stride]\n"
     "    return (v@)FROM_LANES(ELEMENT);\n}"},
    {"store_strided_@", STORED_TYPES,
     "#define store_strided_@(p, stride, m, x) store_scattered32_@(p, ramp_i32(0, stride), m, x)"},
    /* The last vector ends at the last lane's element, since what follows that may not exist. */
    {"load_spaced_@", STORED_TYPES,
     "INLINE v@ load_spaced_@(const @ *p, int stride, mask m) {\n"
     "    if (LANES < 4 || RARELY(lane_bits(m) != ALL_BITS)) return load_each32_@(p, ramp_i32(0, stride), m);\n"
     "    v@ x = permute_@(load_all_@(p, m), ramp_i$(0, stride) & (LANES - 1));\n"
     "#pragma GCC unroll 4\n"
     "    for (int part = 1; part < stride; part++) {\n"
     "        int start = part < stride - 1 ? part * LANES : (LANES - 1) * (stride - 1);\n"
     "        v@ more = permute_@(load_all_@(p + start, m), ramp_i$(-start, stride) & (LANES - 1));\n"
     "        x = select_@(mask_of_bits(~0u << (start + stride - 1) / stride), more, x);\n"
     "    }\n"
     "    return x;\n}"},
    {"store_spaced_@", STORED_TYPES,
     "INLINE void store_spaced_@(@ *p, int stride, mask m, v@ x) {\n"
     "#if AVX512 && IN_REGISTER($)\n"
     "    if (!RARELY(m != ALL_LANES)) {\n"
     "        u64 places = stride == 2 ? 0x5555555555555555 : stride == 3 ? 0x249249249249 : 0x1111111111111111;\n"
     "#pragma GCC unroll 4\n"
     "        for (int start = 0; start < stride * LANES; start += LANES)\n"
     "            store_some_@(p + start, mask_of_bits(places >> start), permute_@(x, ramp_i$(start, 1) / (i$)stride));\n"
     "        return;\n"
     "    }\n"
     "#endif\n"
     "    store_scattered32_@(p, ramp_i32(0, stride), m, x);\n}"},
    {"store_dense_@", STORED_TYPES,
     "INLINE void store_dense_@(@ *p, int count, mask m, const v@ *x) {\n"
     "    bool is_whole = LANES >= count && !RARELY(lane_bits(m) != ALL_BITS);\n"
     "#pragma GCC unroll 4\n"
     "    for (int part = 0; part < count; part++) {\n"
     "        if (!is_whole) { store_strided_@(p + part, count, m, x[part]); continue; }\n"
     "        v@ mixed = {0};\n"
     "#pragma GCC unroll 4\n"
     "        for (int i = 0; i < count; i++)\n"
     "            mixed = select_@(mask_of_bits((count == 2 ? 0x5555 : 0x1111) << i),\n"
     "                             permute_@(x[i], ramp_i$(part * LANES, 1) / (i$)count), mixed);\n"
     "        store_all_@(p + part * LANES, m, mixed);\n"
     "    }\n}"},

    /* ---- Subgroups ---- */
    {"load_flipped_@", STORED_TYPES,
     "#define load_flipped_@(p, first, bits) \\\n"
     "    permute_@(load_all_@(p + (first ^ (bits & -LANES)), ALL_LANES), ramp_i$(0, 1) ^ (i$)(bits % LANES))"},
    {"shuffle_sources", 0,
     "INLINE vi32 shuffle_sources(u32 first, u32 count, vu32 by, vu32 lanes) {\n"
     "    vu32 own = ramp_u32(first, 1), source = own - own % 32 + lanes;\n"
     "    mask is_inside = less_u32(by | lanes, splat_u32(32)) & less_u32(source, splat_u32(count));\n"
     "    return (vi32)select_u32(is_inside, source, own);\n}"},
    SHUFFLE("index", "by % 32, by % 32"),
    SHUFFLE("xor", "by, own ^ by"),
    SHUFFLE("up", "by, own - by"),
    SHUFFLE("down", "by, own + by"),
    {"cast_votes", 0,
     "INLINE void cast_votes(u32 *votes, u32 first, mask m) {\n"
     "    u64 bits = (u64)lane_bits(m) << first % 32;\n"
     "    votes[first / 32] |= bits;\n"
     "    votes[first / 32 + 1] |= bits >> 32;\n}"},
    {"count_votes", 0,
     "INLINE vu64 count_votes(const u32 *votes, u32 first) {\n"
     "    mask is_in_first = less_u32(ramp_u32(first % 32, 1), splat_u32(32));\n"
     "    return CONVERT(select_u32(is_in_first, splat_u32(votes[first / 32]), splat_u32(votes[first / 32 + 1])), vu64);\n}"},
    {0}};

/* clang-format on */
