#include "harness.h"

#include "base/error.h"
#include "base/heap.h"
#include "device/back_end.h"

#include <inttypes.h>

enum { BYTES = KERNEL_WORDS * 8 };

typedef struct {
    const front_source *source;
    int hook_count;
    const front_hook *hooks;
    const char *name;
    ir_function *kernel;
} recipe;

static kiln_status build_kernel(arena *memory, void *context) {
    recipe *job = context;
    front_module *module;
    TRY(front_parse(memory, job->source, &module));
    ir_builder b = ir_begin_function(memory, job->name, true);
    job->kernel = b.function;
    front_argument arguments[2] = {{.buffer = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "in", 0)}};
    arguments[1].buffer = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "out", 0);
    arguments[0].buffer->read_only = true;
    TRY(front_expand(module, job->name, &b, arguments, job->hook_count, job->hooks, NULL));
    ir_return(&b, 0, NULL);
    return ir_verify(b.function);
}

kiln_status compile_text(const char *text) {
    arena memory = {0};
    front_source source = {.name = "test.c", .text = text};
    kiln_status status = with_arena(&memory, build_kernel, &(recipe){.source = &source, .name = "f"});
    free_arena(&memory);
    return status;
}

static struct {
    native_device device;
    device_abilities abilities;
    native_stream stream;
    device_address in, out, fault_address;
    void *fault;
    LIST(native_kernel) kernels; /* They last as long as the device. */
} sim;

static kiln_status open_sim(void) {
    if (sim.fault) return KILN_OK;
    TRY(sim_back_end.open_device(0, &sim.device, &sim.abilities));
    TRY(sim_back_end.open_stream(sim.device, &sim.stream));
    TRY(sim_back_end.allocate(sim.device, BYTES, &sim.in));
    TRY(sim_back_end.allocate(sim.device, BYTES, &sim.out));
    return sim_back_end.allocate_mapped(sim.device, sizeof(fault_record), &sim.fault, &sim.fault_address);
}

static kiln_status run_recipe(arena *memory, recipe *job, const launch_extents *extents, const void *in,
                              void *out) {
    prepared_kernel prepared;
    native_kernel loaded;
    TRY(open_sim());
    TRY(with_arena(memory, build_kernel, job));
    TRY(prepare_kernel(memory, job->kernel, &sim.abilities.target, &prepared));
    TRY(sim_back_end.load_kernel(sim.device, &prepared, &loaded));
    if (!LIST_PUSH(&sim.kernels, loaded)) return KILN_ERROR_MEMORY;
    TRY(sim_back_end.copy(sim.stream, sim.in, (uintptr_t)in, BYTES, COPY_TO_DEVICE));
    TRY(sim_back_end.copy(sim.stream, sim.out, (uintptr_t)out, BYTES, COPY_TO_DEVICE));
    fault_record *fault = memset(sim.fault, 0, sizeof *fault);
    uint64_t arguments[] = {sim.in, sim.out, sim.fault_address, 1};
    TRY(sim_back_end.launch(sim.stream, loaded, extents, arguments, prepared.function->slot_count));
    TRY(sim_back_end.synchronize(sim.stream));
    if (!fault->claimed) return sim_back_end.copy(sim.stream, (uintptr_t)out, sim.out, BYTES, COPY_TO_HOST);
    const ir_check *check = prepared.checks.items[fault->check];
    return fail(check->code, check->cause, check->remedy);
}

kiln_status run_kernel_text(const front_source *source, int hook_count, const front_hook *hooks,
                            uint32_t groups, uint32_t group_size, const void *in, void *out) {
    arena memory = {0};
    recipe job = {source, hook_count, hooks, .name = "kernel"};
    launch_extents extents = {.groups = {groups, 1, 1}, .group_size = {group_size, 1, 1}};
    kiln_status status = run_recipe(&memory, &job, &extents, in, out);
    free_arena(&memory);
    return status;
}

void expect_same_as_host(const char *text_of_function, const char *name,
                         uint64_t (*on_host)(uint64_t, uint64_t)) {
    static const uint64_t numbers[KERNEL_WORDS] = {0,
                                                   1,
                                                   2,
                                                   3,
                                                   4,
                                                   5,
                                                   6,
                                                   7,
                                                   13,
                                                   100,
                                                   127,
                                                   128,
                                                   255,
                                                   0x8000,
                                                   0xffff,
                                                   0x7fffffff,
                                                   0x80000000,
                                                   0xffffffff,
                                                   0x1000001,
                                                   0x20000000000001,
                                                   0x9e3779b97f4a7c15,
                                                   0x123456789abcdef0,
                                                   0x7fffffffffffffff,
                                                   0x8000000000000000,
                                                   0xffffffffffffff80,
                                                   0xfffffffffffffffe,
                                                   0xffffffffffffffff};
    enum { COUNT = 27 };
    uint64_t out[KERNEL_WORDS] = {0};
    text whole = {0};
    append(&whole,
           "#include <complex.h>\n#define MIX(x) %s\n%s\nvoid kernel(const uint64_t *in, uint64_t *out) {"
           " out[kiln_global_id(0)] = %s(in[kiln_group_id(0)], in[kiln_local_id(0)]); }",
           QUOTE_EXPANDED(MIX(x)), text_of_function, name);
    kiln_status status = run_kernel_text(&(front_source){.name = name, .text = text_string(&whole)}, 0, NULL,
                                         COUNT, COUNT, numbers, out);
    free_text(&whole);
    EXPECT_OK(status);
    for (int i = 0; i < COUNT * COUNT; i++) {
        uint64_t a = numbers[i / COUNT], b = numbers[i % COUNT];
        EXPECT_THAT(out[i] == on_host(a, b),
                    "%s(%#" PRIx64 ", %#" PRIx64 ") gives %#" PRIx64 ", and on the host %#" PRIx64, name, a,
                    b, out[i], on_host(a, b));
    }
}
