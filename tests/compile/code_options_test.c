#include "compile/compile.h"
#include "front/front.h"
#include "support/ptxas.h"

typedef struct {
    const char *body;
    ir_code_options options;
    const target_description *target;
    text code;
    ir_fingerprint fingerprint;
} compilation;

static kiln_status compile_in(arena *memory, void *context) {
    compilation *c = context;
    front_source source = {.name = "a \"caf\xc3\xa9\".c",
                           .text = arena_format(memory, "void f(float *x) {\n%s }", c->body)};
    front_module *module;
    prepared_kernel prepared;
    TRY(front_parse(memory, &source, &module));
    ir_builder b = ir_begin_function(memory, "f", true);
    b.function->code = c->options;
    front_argument x = {.buffer = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "x", 0)};
    TRY(front_expand(module, "f", &b, &x, 0, NULL, NULL));
    ir_return(&b, 0, NULL);
    TRY(ir_take_fingerprint(b.function, &c->fingerprint));
    TRY(prepare_kernel(memory, b.function, c->target, &prepared));
    return emit_kernel(&prepared, c->target, &c->code);
}

static compilation last;

/* Gives the PTX, which lasts until the next call, or "" if it does not compile and assemble. */
static const char *compile(const char *body, ir_code_options options) {
    arena memory = {0};
    text messages = {0};
    free_text(&last.code);
    last = (compilation){.body = body, .options = options, .target = test_tier()};
    bool compiled = with_arena(&memory, compile_in, &last) == KILN_OK &&
                    assemble_ptx(text_string(&last.code), last.target, &messages);
    free_arena(&memory);
    free_text(&messages);
    return compiled ? text_string(&last.code) : "";
}

TEST_ON_EVERY_TIER(only_fast_math_fuses_products_and_approximates) {
    const char *body = "x[0] = x[1] * x[2] - x[3]; x[4] = x[5] / x[6] + 1 / sqrtf(x[7]);";
    const char *code = compile(body, (ir_code_options){0});
    EXPECT(strstr(code, "div.rn") && !strstr(code, "fma") && !strstr(code, "approx"));
    code = compile(body, (ir_code_options){.fast_math = true});
    EXPECT(strstr(code, "fma.rn") && strstr(code, "div.full") && strstr(code, "rsqrt.approx"));
    code = compile("x[0] = sinf(x[0]) + expf(x[1]) + logf(x[2]);", (ir_code_options){.fast_math = true});
    EXPECT(strstr(code, "sin.approx") && strstr(code, "ex2.approx") && strstr(code, "lg2.approx"));
}

TEST_ON_EVERY_TIER(a_cap_on_registers_reaches_the_assembler) {
    EXPECT(strstr(compile("x[0] = 1;", (ir_code_options){.max_registers = 40}), ".maxnreg 40"));
}

TEST_ON_EVERY_TIER(line_information_names_the_place_and_is_part_of_the_fingerprint) {
    const char *code = compile("x[0] = 1;", (ir_code_options){.line_info = true});
    EXPECT(strstr(code, ".loc 1 2 ") && strstr(code, ".file 1 \"a ?caf???.c\""));
    ir_fingerprint on_second_line = last.fingerprint;
    EXPECT(strstr(compile("\nx[0] = 1;", (ir_code_options){.line_info = true}), ".loc 1 3 "));
    EXPECT(memcmp(&on_second_line, &last.fingerprint, sizeof on_second_line) != 0);
}
