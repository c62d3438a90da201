/* Random functions, compiled by Kiln and by the host compiler. KILN_TEST_FUNCTIONS says how many,
 * KILN_TEST_SEED numbers the first, and KILN_TEST_CFLAGS adds flags for the host, such as a sanitizer's. */
#include "generator.h"

#include "base/error.h"
#include "base/files.h"
#include "device/device.h"
#include "front/front.h"
#include "support/test.h"

#include <inttypes.h>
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

typedef struct {
    const batch *of;
    ir_function *made;
} lowering;

static kiln_status lower(arena *memory, void *context) {
    lowering *job = context;
    front_module *module;
    TRY(front_parse(memory, &(front_source){.name = "random.c", .text = text_string(&job->of->source)},
                    &module));
    ir_builder b = ir_begin_function(memory, "random", true);
    job->made = b.function;
    front_argument arguments[] = {{.value = ir_thread_query(&b, IR_LOCAL_ID, 0)},
                                  {.buffer = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "out", 0)}};
    TRY(front_expand(module, "run", &b, arguments, 0, NULL, NULL));
    ir_return(&b, 0, NULL);
    return KILN_OK;
}

static kiln_status run_on_device(const char *name, const ir_function *source, uint64_t *results,
                                 size_t bytes) {
    device *chosen;
    kernel *code;
    buffer *out;
    TRY(find_device(name, &chosen));
    TRY(find_kernel(chosen, source, &code));
    stream *on = current_stream(chosen);
    TRY(allocate_buffer(on, bytes, &out));
    uint64_t slots[1 + IR_RESERVED_SLOTS] = {buffer_address(out)};
    launch_extents extents = {.groups = {1, 1, 1}, .group_size = {INPUTS, 1, 1}};
    kiln_status status = launch_kernel(on, code, &extents, slots, &(buffer_use){out, true}, 1);
    if (status == KILN_OK) status = download(on, results, out, 0, bytes);
    free_buffer(out);
    return status;
}

static void compare_on(const char *name, const batch *b, const ir_function *source) {
    uint64_t results[BATCH][INPUTS];
    EXPECT_THAT(run_on_device(name, source, results[0], b->count * sizeof results[0]) == KILN_OK,
                "the functions from %lu do not run on %s", b->first, name);
    for (unsigned long k = 0; k < b->count; k++)
        if (memcmp(results[k], b->expected[k], sizeof results[k]) != 0)
            report_failure(__FILE__, __LINE__,
                           "f%lu differs on %s; KILN_TEST_SEED=%lu KILN_TEST_FUNCTIONS=1 prints it",
                           b->first + k, name, b->first + k);
}

/* The host's results serve every device, so the loop over devices is inside the test. */
static void compare(batch *b, arena *memory) {
    lowering job = {.of = b};
    EXPECT_OK(write_source(b));
    if (b->count == 1) printf("%s%s", host_prelude, text_string(&b->source));
    EXPECT_THAT(run_on_host(b), "the functions from %lu do not run on the host", b->first);
    EXPECT_THAT(with_arena(memory, lower, &job) == KILN_OK, "the functions from %lu are refused", b->first);
    const char *listed = getenv("KILN_TEST_DEVICES");
    for (int i = 0; i < kiln_device_count(); i++)
        if (!listed || strstr(listed, kiln_device_name(i))) compare_on(kiln_device_name(i), b, job.made);
}

TEST(random_functions_give_the_bits_of_the_host_compiler_on_every_device) {
    unsigned long first = number_from("KILN_TEST_SEED", 0),
                  count = number_from("KILN_TEST_FUNCTIONS", USUAL_COUNT);
    for (unsigned long done = 0; done < count; done += BATCH) {
        batch b = {.first = first + done, .count = count - done < BATCH ? count - done : BATCH};
        arena memory = {0};
        compare(&b, &memory);
        free_arena(&memory);
        free_text(&b.source);
    }
}
