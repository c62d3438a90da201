/* Line information, which debuggers, profilers and compute-sanitizer show. */
#include "emit/ptx/writer.h"

#include <string.h>

static int file_number(ptx_module *module, const char *name) {
    for (int i = 0; i < module->files.count; i++)
        if (!strcmp(module->files.items[i], name)) return i + 1;
    ARENA_PUSH(module->memory, &module->files, name);
    return module->files.count;
}

void ptx_locate(ptx_writer *w, const ir_position *position) {
    if (!w->module->kernel->code.line_info || !position || !position->file) return;
    append(w->code, "\t.loc %d %d %d\n", file_number(w->module, position->file), position->line,
           position->column);
}

/* PTX is ASCII, and its strings have no escapes. */
void ptx_list_files(const ptx_module *module) {
    for (int i = 0; i < module->files.count; i++) {
        append(module->out, ".file %d \"", i + 1);
        for (const char *at = module->files.items[i]; *at; at++)
            append_bytes(module->out, *at >= ' ' && *at <= '~' && !strchr("\"\\", *at) ? at : "?", 1);
        append(module->out, "\"\n");
    }
}
