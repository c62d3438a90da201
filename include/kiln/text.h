/* Expressions as text, in NumPy's syntax, and functions called by name. */
#ifndef KILN_TEXT_H
#define KILN_TEXT_H

#include "types.h"

/* kiln_expr(text, ...) gives the value of the last statement of `text`; kiln_exec(text, ...) runs it for its
 * writes. Up to 32 arrays and numbers may follow. A name in the text is the argument of that spelling, and
 * $1 is the first. An argument that the text does not use is an error.
 *
 *   kiln_array *w = kiln_expr("u[1:-1] + 0.5 * sin(v)", u, v);
 *   kiln_status status = kiln_exec("u[0] = $2; u *= rate", u, edges[k], rate); */
#define kiln_expr(...) KILN_RUN_TEXT_(kiln_expr_n, #__VA_ARGS__, __VA_ARGS__, 0)
#define kiln_exec(...) KILN_RUN_TEXT_(kiln_exec_n, #__VA_ARGS__, __VA_ARGS__, 0)

/* `names` is NULL or a list such as "u, v", whose last `count` entries are the arguments' spellings. */
KILN_API kiln_array *kiln_expr_n(const char *text, const char *names, size_t count, const kiln_arg *args);
KILN_API kiln_status kiln_exec_n(const char *text, const char *names, size_t count,
                                 const kiln_arg *args) KILN_CHECKED;

/* The view x[...], for an index such as "1:-1, %d" formatted as by printf. Its plain form is kiln_index. */
KILN_API kiln_array *kiln_slice(kiln_array *x, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- The functions of the language, for bindings to other languages ---- */

/* Only Kiln makes these, so later versions may add fields at the end. The strings are never NULL. */
typedef struct {
    const char *name;      /* One that starts with a dot is a method that differs from the function. */
    const char *aliases;   /* Other names, separated by spaces. */
    const char *signature; /* In Python's notation: "x, /, axis=None, *, keepdims=False". */
    const char *summary;
} kiln_function_info;

/* Valid for the life of the process; NULL past the last. */
KILN_API const kiln_function_info *kiln_function_at(size_t index);

/* `keywords` is NULL, or has for each argument its keyword or NULL. Several results come as a tuple; after a
 * failure the result is none. Its arrays are owned like any that a function returns. */
KILN_API kiln_status kiln_call(const char *name, size_t count, const kiln_arg *args,
                               const char *const *keywords, kiln_arg *result) KILN_CHECKED;
/* Frees the memory of a result's tuples and text, but not its arrays. Other kinds have none. */
KILN_API void kiln_release_result(kiln_arg *result);

/* ---- The macros' workings. A spare 0 ends the arguments, because ISO C forbids an empty list. ---- */

#ifdef __cplusplus
extern "C++" template <class R, class... T>
KILN_CHECKED R kiln_run_text_(R (*run)(const char *, const char *, size_t, const kiln_arg *),
                              const char *names, const char *text, T... values) {
    kiln_arg args[] = {KILN_ARG(values)...};
    return run(text, names, sizeof...(T) - 1, args);
}
#define KILN_RUN_TEXT_ kiln_run_text_
#else
#define KILN_RUN_TEXT_(run, names, text, ...) run(text, names, KILN_ARG_LIST_(__VA_ARGS__))
#define KILN_ARG_LIST_(...)                                          \
    KILN_COUNT_(__VA_ARGS__) - 1, (kiln_arg[]) {                     \
        KILN_JOIN(KILN_ARGS_, KILN_COUNT_(__VA_ARGS__))(__VA_ARGS__) \
    }
#define KILN_COUNT_(...)                                                                                    \
    KILN_34TH_(__VA_ARGS__, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, \
               13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define KILN_34TH_(x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16, x17, x18, x19, \
                   x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, x31, x32, x33, x34, ...)       \
    x34
#define KILN_ARGS_1(x) KILN_ARG(x)
#define KILN_ARGS_2(x, ...) KILN_ARG(x), KILN_ARGS_1(__VA_ARGS__)
#define KILN_ARGS_3(x, ...) KILN_ARG(x), KILN_ARGS_2(__VA_ARGS__)
#define KILN_ARGS_4(x, ...) KILN_ARG(x), KILN_ARGS_3(__VA_ARGS__)
#define KILN_ARGS_5(x, ...) KILN_ARG(x), KILN_ARGS_4(__VA_ARGS__)
#define KILN_ARGS_6(x, ...) KILN_ARG(x), KILN_ARGS_5(__VA_ARGS__)
#define KILN_ARGS_7(x, ...) KILN_ARG(x), KILN_ARGS_6(__VA_ARGS__)
#define KILN_ARGS_8(x, ...) KILN_ARG(x), KILN_ARGS_7(__VA_ARGS__)
#define KILN_ARGS_9(x, ...) KILN_ARG(x), KILN_ARGS_8(__VA_ARGS__)
#define KILN_ARGS_10(x, ...) KILN_ARG(x), KILN_ARGS_9(__VA_ARGS__)
#define KILN_ARGS_11(x, ...) KILN_ARG(x), KILN_ARGS_10(__VA_ARGS__)
#define KILN_ARGS_12(x, ...) KILN_ARG(x), KILN_ARGS_11(__VA_ARGS__)
#define KILN_ARGS_13(x, ...) KILN_ARG(x), KILN_ARGS_12(__VA_ARGS__)
#define KILN_ARGS_14(x, ...) KILN_ARG(x), KILN_ARGS_13(__VA_ARGS__)
#define KILN_ARGS_15(x, ...) KILN_ARG(x), KILN_ARGS_14(__VA_ARGS__)
#define KILN_ARGS_16(x, ...) KILN_ARG(x), KILN_ARGS_15(__VA_ARGS__)
#define KILN_ARGS_17(x, ...) KILN_ARG(x), KILN_ARGS_16(__VA_ARGS__)
#define KILN_ARGS_18(x, ...) KILN_ARG(x), KILN_ARGS_17(__VA_ARGS__)
#define KILN_ARGS_19(x, ...) KILN_ARG(x), KILN_ARGS_18(__VA_ARGS__)
#define KILN_ARGS_20(x, ...) KILN_ARG(x), KILN_ARGS_19(__VA_ARGS__)
#define KILN_ARGS_21(x, ...) KILN_ARG(x), KILN_ARGS_20(__VA_ARGS__)
#define KILN_ARGS_22(x, ...) KILN_ARG(x), KILN_ARGS_21(__VA_ARGS__)
#define KILN_ARGS_23(x, ...) KILN_ARG(x), KILN_ARGS_22(__VA_ARGS__)
#define KILN_ARGS_24(x, ...) KILN_ARG(x), KILN_ARGS_23(__VA_ARGS__)
#define KILN_ARGS_25(x, ...) KILN_ARG(x), KILN_ARGS_24(__VA_ARGS__)
#define KILN_ARGS_26(x, ...) KILN_ARG(x), KILN_ARGS_25(__VA_ARGS__)
#define KILN_ARGS_27(x, ...) KILN_ARG(x), KILN_ARGS_26(__VA_ARGS__)
#define KILN_ARGS_28(x, ...) KILN_ARG(x), KILN_ARGS_27(__VA_ARGS__)
#define KILN_ARGS_29(x, ...) KILN_ARG(x), KILN_ARGS_28(__VA_ARGS__)
#define KILN_ARGS_30(x, ...) KILN_ARG(x), KILN_ARGS_29(__VA_ARGS__)
#define KILN_ARGS_31(x, ...) KILN_ARG(x), KILN_ARGS_30(__VA_ARGS__)
#define KILN_ARGS_32(x, ...) KILN_ARG(x), KILN_ARGS_31(__VA_ARGS__)
#define KILN_ARGS_33(x, ...) KILN_ARG(x), KILN_ARGS_32(__VA_ARGS__)
#endif

#endif
