#include "base/files.h"
#include "compile/compile.h"
#include "ir/build.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const target_description interpreter = {.language = TARGET_INTERPRETER, .subgroup_width = 32};

typedef struct {
    int parameter_count;
    ir_type limit_type; /* Any but IR_I64 makes the kernel invalid. */
    ir_function *built;
} recipe;

/* The check, its texts and the position all live in the source's arena. */
static kiln_status build_checking_kernel(arena *memory, void *context) {
    recipe *wanted = context;
    ir_builder b = ir_begin_function(memory, "guarded", true);
    ir_check check = {KILN_ERROR_INDEX, arena_format(memory, "index {} is too large"),
                      arena_format(memory, "Lower it.")};
    const ir_check *kept = arena_copy(memory, &check, sizeof check);
    b.position =
        arena_copy(memory, &(ir_position){arena_format(memory, "guarded.c"), NULL, 7, 1}, sizeof *b.position);
    for (int i = 0; i < wanted->parameter_count; i++) {
        ir_value *index = ir_add_parameter(b.function, IR_I64);
        ir_require(&b, ir_binary(&b, IR_LESS, index, ir_integer(&b, wanted->limit_type, 10)), kept, 1,
                   &index);
    }
    ir_return(&b, 0, NULL);
    wanted->built = b.function;
    return KILN_OK;
}

/* The source is gone when this returns. */
static kiln_status prepare(arena *memory, recipe wanted, prepared_kernel *prepared) {
    arena source = {0};
    kiln_status status = with_arena(&source, build_checking_kernel, &wanted);
    if (status == KILN_OK) status = prepare_kernel(memory, wanted.built, &interpreter, prepared);
    free_arena(&source);
    return status;
}

TEST(checks_become_a_claim_of_the_fault_record_that_outlives_the_source) {
    arena memory = {0};
    prepared_kernel prepared;
    text out = {0};
    EXPECT_OK(prepare(&memory, (recipe){2, IR_I64, NULL}, &prepared));
    EXPECT(prepared.checks.count == 1 && !strcmp(prepared.checks.items[0]->cause, "index {} is too large"));
    EXPECT(prepared.function->buffers.items[0]->slot == 2 &&
           prepared.function->parameters.items[2]->slot == 3);
    EXPECT(!strcmp(prepared.function->body->first->position->file, "guarded.c"));
    EXPECT_OK(emit_kernel(&prepared, &interpreter, &out));
    const char *code = text_string(&out);
    EXPECT_THAT(strstr(code, "if rare") && strstr(code, "atomic compare_exchange") &&
                    strstr(code, "store volatile i64 @0[0:i32 + 4] %1") && strstr(code, "fence system") &&
                    !strstr(code, "check"),
                "%s", code);
    free_text(&out);
    free_arena(&memory);
}

TEST(only_a_kernel_with_checks_takes_two_more_slots) {
    arena memory = {0};
    prepared_kernel prepared;
    EXPECT_OK(prepare(&memory, (recipe){0, IR_I64, NULL}, &prepared));
    EXPECT(prepared.function->slot_count == 0 && prepared.checks.count == 0);
    EXPECT_OK(prepare(&memory, (recipe){IR_MAX_SLOTS, IR_I64, NULL}, &prepared));
    EXPECT(prepared.function->slot_count == IR_MAX_SLOTS + 2);
    free_arena(&memory);
}

TEST(invalid_ir_is_saved_to_a_private_file_that_the_error_names) {
    char folder[] = BUILD_FOLDER "/fault-XXXXXX";
    EXPECT(mkdtemp(folder) && setenv("TMPDIR", folder, 1) == 0);
    arena memory = {0};
    prepared_kernel prepared;
    EXPECT_ERROR(prepare(&memory, (recipe){1, IR_I32, NULL}, &prepared), KILN_ERROR_INTERNAL,
                 "guarded is invalid at `%2:bool = less %0, 10:i32` (guarded.c:7)");
    const char *path = strstr(kiln_last_error()->cause, folder);
    struct stat file;
    EXPECT(path && stat(path, &file) == 0 && (file.st_mode & 0777) == 0600);
    text saved = {0};
    EXPECT_OK(read_file(path, &saved));
    EXPECT(strstr(text_string(&saved), "kernel guarded(%0:i64) {"));
    EXPECT(unlink(path) == 0 && rmdir(folder) == 0);
    EXPECT_ERROR(prepare(&memory, (recipe){1, IR_I32, NULL}, &prepared), KILN_ERROR_INTERNAL,
                 "could not be saved");
    free_text(&saved);
    free_arena(&memory);
}
