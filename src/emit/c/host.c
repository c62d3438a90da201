/* The host's dialect: a group is a loop over its threads. */
#include "emit/c/host.h"

#include "base/error.h"
#include "emit/c/writer.h"

static const char prelude[] = "#define INLINE static inline __attribute__((always_inline))\n"
                              "#define OUT_OF_LINE static __attribute__((noinline))\n"
                              "#define TABLE static const\n"
                              "#define MATH(name) __builtin_##name\n"
                              "#define RARELY(condition) __builtin_expect(condition, 0)\n"
                              "#define COUNT_ONES __builtin_popcountll\n"
                              "#define LEADING_ZEROS __builtin_clzll\n"
                              "#define MULTIPLY_HIGH_U64(a, b) (u64)((unsigned __int128)(a) * (b) >> 64)\n"
                              "typedef struct { u32 local[3], group[3], size[3], count[3], lane; } place;\n";

static const char *thread_query(c_writer *w, const ir_instruction *query) {
    static const char *const fields[] = {"local", "group", "size", "count"};
    if (query->op == IR_LANE_ID) return "at->lane";
    return C_FORMAT(w, "at->%s[%d]", fields[query->op - IR_LOCAL_ID], query->as.axis);
}

static _Noreturn void leave_to_interpreter(c_writer *w, const ir_instruction *at) {
    leave_arena(w->module->memory,
                fail(KILN_ERROR_UNSUPPORTED, cause("the host's C has no %s", ir_ops[at->op].name),
                     "Interpret the kernel."));
}

static const char *atomic(c_writer *w, const ir_instruction *at, const char *element) {
    (void)element;
    leave_to_interpreter(w, at);
}

static const char *together(c_writer *w, const ir_instruction *at) { leave_to_interpreter(w, at); }

static void write_kernel(c_writer *w) {
    const ir_function *kernel = w->function;
    for (int i = 0; i < kernel->parameters.count; i++) {
        const ir_value *parameter = kernel->parameters.items[i];
        c_line(w, "%s = %s;", c_variable(w, parameter),
               c_from_slot(w, parameter->type, C_FORMAT(w, "slots[%d]", parameter->slot)));
    }
    for (int i = 0; i < kernel->buffers.count; i++) {
        const ir_buffer *buffer = kernel->buffers.items[i];
        if (buffer->space == IR_SPACE_SHARED) leave_to_interpreter(w, kernel->body->first);
        if (buffer->space == IR_SPACE_GLOBAL)
            c_line(w, "char *%s = (char *)slots[%d];", c_buffer_name(w, buffer), buffer->slot);
    }
    c_region(w, kernel->body);
    append(w->module->code, "INLINE void run_thread(const u64 *slots, const place *at) {\n");
    c_body(w);
    append(w->module->code,
           "}\n\nconst u64 kiln_scratch_bytes = 64;\n"
           "void kiln_run(const u64 *slots, const u32 *e, u64 first, u64 end, void *scratch) {\n"
           "    for (u64 g = first; g < end; g++) {\n"
           "        place p = {{0}, {g %% e[0], g / e[0] %% e[1], g / e[0] / e[1]}, {e[3], e[4], e[5]},\n"
           "                   {e[0], e[1], e[2]}, 0};\n"
           "        for (p.local[2] = 0; p.local[2] < e[5]; p.local[2]++)\n"
           "        for (p.local[1] = 0; p.local[1] < e[4]; p.local[1]++)\n"
           "        for (p.local[0] = 0; p.local[0] < e[3]; p.local[0]++, p.lane = (p.lane + 1) %% 32)\n"
           "            run_thread(slots, &p);\n"
           "    }\n}\n");
}

kiln_status emit_host_c(const ir_function *kernel, const target_description *target, text *out) {
    static const c_dialect dialect = {.prelude = prelude,
                                      .context_parameter = "const place *at",
                                      .context_argument = "at",
                                      .write_kernel = write_kernel,
                                      .thread_query = thread_query,
                                      .atomic = atomic,
                                      .together = together};
    return emit_c(kernel, &dialect, target, out);
}
