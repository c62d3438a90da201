/* The frame of a PTX module: its header, and the signature of each function. */
#include "emit/ptx/writer.h"

enum { MOST_THREADS_IN_A_GROUP = 1024 };

ptx_entry_point describe_ptx_entry(const ir_function *kernel) {
    ptx_entry_point entry = {.launch_shared_bytes = ptx_launch_shared_bytes(kernel)};
    make_symbol(entry.name, kernel->name);
    for (int i = 0; i < kernel->buffers.count; i++) {
        const ir_buffer *buffer = kernel->buffers.items[i];
        if (buffer->space == IR_SPACE_SHARED && (!buffer->bytes || entry.launch_shared_bytes))
            entry.takes_launch_shared = true;
    }
    return entry;
}

static ptx_writer *add_writer(ptx_module *module, const ir_function *function) {
    arena *memory = module->memory;
    char identifier[SYMBOL_CAPACITY];
    make_symbol(identifier, function->name);
    ptx_writer *w = NEW(memory, ptx_writer);
    w->module = module;
    w->function = function;
    w->name = function->is_kernel ? PTX_FORMAT(w, "%s", identifier)
                                  : PTX_FORMAT(w, "%s$%d", identifier, module->writers.count);
    w->code = &w->hot;
    w->registers = NEW_ARRAY(memory, const char *, (size_t)function->value_count);
    w->bases = NEW_ARRAY(memory, const char *, (size_t)function->buffers.count);
    ARENA_PUSH(memory, &module->writers, w);
    return w;
}

static void write_block(text *out, const char *name, int slot_count) {
    if (slot_count)
        append(out, "(.param .align %d .b8 %s[%d])", PTX_SLOT_BYTES, name, slot_count * PTX_SLOT_BYTES);
}

static void write_signature(const ptx_writer *w, text *out) {
    const ir_function *function = w->function;
    append(out, function->is_kernel ? ".visible .entry" : ".func");
    write_block(out, "results", function->result_types.count);
    append(out, " %s%s", w->name, function->slot_count ? "" : "()");
    write_block(out, "arguments", function->slot_count);
    if (!function->is_kernel) return;
    /* Without a bound a kernel may take so many registers that a large group cannot start. */
    const int *size = function->group_size;
    if (size[0])
        append(out, "\n.reqntid %d, %d, %d", size[0], size[1], size[2]);
    else
        append(out, "\n.maxntid %d", MOST_THREADS_IN_A_GROUP);
    if (function->resident_groups) append(out, "\n.minnctapersm %d", function->resident_groups);
    if (function->code.max_registers) append(out, "\n.maxnreg %d", function->code.max_registers);
}

static void append_part(const ptx_writer *w, const text *part) {
    if (text_status(part) != KILN_OK) leave_arena(w->module->memory, KILN_ERROR_MEMORY);
    append_bytes(w->module->out, part->data, part->length);
}

const char *ptx_function(ptx_module *module, const ir_function *function) {
    for (int i = 0; i < module->writers.count; i++)
        if (module->writers.items[i]->function == function) return module->writers.items[i]->name;
    ptx_writer *w = add_writer(module, function);
    ptx_region(w, function->body);
    write_signature(w, module->out);
    append(module->out, "\n{\n");
    ptx_declare_registers(w, module->out);
    append_part(w, &w->declarations);
    append_part(w, &w->prologue);
    append_part(w, &w->hot);
    append_part(w, &w->cold);
    append(module->out, function->is_kernel ? "}\n" : "}\n\n");
    return w->name;
}

static kiln_status write_module(arena *memory, void *context) {
    ptx_module *module = context;
    module->memory = memory;
    if (describe_ptx_entry(module->kernel).takes_launch_shared)
        append(module->out, ".extern .shared .align 16 .b8 launch_shared[];\n\n");
    ptx_function(module, module->kernel);
    ptx_list_files(module);
    return text_status(module->out);
}

kiln_status emit_ptx(const ir_function *kernel, const target_description *target, text *out) {
    append(out, ".version %s\n.target sm_%d\n.address_size 64\n\n", ptx_version(target), target->tier);
    arena scratch = {0};
    ptx_module module = {.kernel = kernel, .tier = target->tier, .out = out};
    kiln_status status = with_arena(&scratch, write_module, &module);
    for (int i = 0; i < module.writers.count; i++) {
        ptx_writer *w = module.writers.items[i];
        free_text(&w->declarations);
        free_text(&w->prologue);
        free_text(&w->hot);
        free_text(&w->cold);
    }
    free_arena(&scratch);
    return status;
}
