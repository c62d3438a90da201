/* Random functions, compiled by Kiln and by the host compiler. KILN_TEST_FUNCTIONS says how many,
 * KILN_TEST_SEED numbers the first, and KILN_TEST_CFLAGS adds flags for the host, such as a sanitizer's. */
#include "generator.h"

#include "base/error.h"
#include "base/files.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { USUAL_COUNT = 200, BATCH = 20, INPUTS = 32 };

static const char host_prelude[] =
    "#include <complex.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    "#define KILN_UNROLL\n#define KILN_OUT_OF_LINE\n"
    "#ifndef CMPLX\n#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))\n"
    "#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))\n#endif\n"
    "static uint64_t kiln_f64_bits(double x) { return (union { double x; uint64_t u; }){x}.u; }\n";

typedef struct {
    unsigned long first, count;
    text source; /* Ends with `run(i, out)`, which calls every function on input i. */
    uint64_t expected[BATCH][INPUTS];
} batch;

static unsigned long number_from(const char *variable, unsigned long usual) {
    const char *given = getenv(variable);
    return given ? strtoul(given, NULL, 10) : usual;
}

static kiln_status write_source(batch *made) {
    text *out = &made->source;
    append(out, "%s", random_prelude);
    for (unsigned long k = 0; k < made->count; k++) TRY(write_random_function(out, made->first + k));
    append(out, "static void run(long i, uint64_t *out) {\n"
                "uint64_t a = mix(i, i) >> (i & 1) * 56, b = i & 2 ? mix(a, 5) : 15 - i;\n");
    for (unsigned long k = 0; k < made->count; k++)
        append(out, "out[%lu + i] = f%lu(a, b);\n", k * INPUTS, made->first + k);
    append(out, "}\n");
    return text_status(out);
}

/* Unoptimised, as compilers fold complex products with more precision than they run them with. Without
 * -frounding-math, gcc 12 takes `0.0 - n` for `-(double)n`, which has the wrong sign at 0. */
static bool run_on_host(batch *b) {
    text command = {0};
    char program[] = "/tmp/kiln-random-XXXXXX";
    if (close(mkstemp(program))) return false;
    append(&command,
           HOST_COMPILER
           " -w -Wno-psabi -ffp-contract=off -frounding-math $KILN_TEST_CFLAGS -xc - -lm -o %s && %s >%s.out",
           program, program, program);
    FILE *compiler =
        popen(text_string(&command), "w"); /* NOLINT(cert-env33-c): the flags are a shell's words. */
    if (compiler)
        fprintf(compiler,
                "%s%sint main(void) { static uint64_t out[%d]; for (long i = 0; i < %d; i++) run(i, out);"
                " return !fwrite(out, sizeof out, 1, stdout); }\n",
                host_prelude, text_string(&b->source), BATCH * INPUTS, INPUTS);
    text output = {0}, path = {0};
    append(&path, "%s.out", program);
    bool ran = compiler && pclose(compiler) == 0 && read_file(text_string(&path), &output) == KILN_OK &&
               output.length == sizeof b->expected;
    if (ran) memcpy(b->expected, output.data, output.length);
    unlink(program);
    unlink(text_string(&path));
    free_text(&command);
    free_text(&output);
    free_text(&path);
    return ran;
}

static void compare_on(const char *name, const batch *b, kiln_module *module) {
    KILN_SCOPE;
    uint64_t results[BATCH][INPUTS];
    EXPECT_OK(kiln_set_device(name));
    kiln_array *out = kiln_zeros(KILN_SHAPE(BATCH, INPUTS), KILN_U64);
    EXPECT_THAT(kiln_launch(module, "run_all", kiln_grouped(KILN_GRID(INPUTS), KILN_GRID(INPUTS)), out) ==
                        KILN_OK &&
                    kiln_to_host(out, KILN_U64, results, sizeof results) == KILN_OK,
                "the functions from %lu do not run on %s", b->first, name);
    for (unsigned long k = 0; k < b->count; k++)
        if (memcmp(results[k], b->expected[k], sizeof results[k]) != 0)
            report_failure(__FILE__, __LINE__,
                           "f%lu differs on %s; KILN_TEST_SEED=%lu KILN_TEST_FUNCTIONS=1 prints it",
                           b->first + k, name, b->first + k);
}

/* The host's results serve every device, so the loop over devices is inside the test. */
static void compare(batch *b) {
    kiln_module *module;
    EXPECT_OK(write_source(b));
    if (b->count == 1) printf("%s%s", host_prelude, text_string(&b->source));
    EXPECT_THAT(run_on_host(b), "the functions from %lu do not run on the host", b->first);
    append(&b->source, "void run_all(uint64_t *out) { run(kiln_global_id(0), out); }\n");
    kiln_module_options options = {sizeof options, .unchecked = b->first / BATCH % 2 == 1};
    EXPECT_THAT(kiln_module_from_text(text_string(&b->source), &options, &module) == KILN_OK,
                "the functions from %lu are refused", b->first);
    const char *listed = getenv("KILN_TEST_DEVICES");
    for (int i = 0; i < kiln_device_count(); i++)
        if (!listed || strstr(listed, kiln_device_name(i))) compare_on(kiln_device_name(i), b, module);
}

TEST(random_functions_give_the_bits_of_the_host_compiler_on_every_device) {
    unsigned long first = number_from("KILN_TEST_SEED", 0),
                  count = number_from("KILN_TEST_FUNCTIONS", USUAL_COUNT);
    for (unsigned long done = 0; done < count; done += BATCH) {
        batch b = {.first = first + done, .count = count - done < BATCH ? count - done : BATCH};
        compare(&b);
        free_text(&b.source);
    }
}
