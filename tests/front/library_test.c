#include "compile/embedded.h"
#include "compile/library.h"
#include "support/test.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>

/* The name of the function that this line of the library begins to define, unless it is static. */
static bool exported_name(const char *line, char name[128]) {
    size_t length = strcspn(line, "(=;\n");
    if (!islower((unsigned char)*line) || !strncmp(line, "static", 6) || line[length] != '(') return false;
    const char *start = memrchr(line, ' ', length);
    if (!start || line[strcspn(line, ";{")] == ';') return false;
    snprintf(name, 128, "%.*s", (int)(line + length - start - 1), start + 1);
    return true;
}

static void *find_sine(void *found) {
    return find_library_function("sin_f32", found) == KILN_OK ? found : NULL;
}

TEST(threads_that_ask_at_once_share_one_function) {
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    const ir_function *found[THREADS] = {0};
    for (int i = 0; i < THREADS; i++) EXPECT(pthread_create(&threads[i], NULL, find_sine, &found[i]) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) EXPECT(found[i] && found[i] == found[0]);
}

TEST(every_function_of_the_library_lowers_and_verifies) {
    int count = 0;
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!strstr(file->path, ".c") || strstr(file->path, "routines/")) continue;
        for (const char *line = file->text; line; line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL) {
            char name[128];
            const ir_function *function;
            if (!exported_name(line, name)) continue;
            EXPECT_THAT(find_library_function(name, &function) == KILN_OK && ir_verify(function) == KILN_OK,
                        "%s", name);
            count++;
        }
    }
    EXPECT(count > 60);
}

TEST(a_static_or_unknown_function_is_not_found) {
    const ir_function *function;
    EXPECT_OK(find_library_function("sin_f32", &function));
    EXPECT_ERROR(find_library_function("real_sin", &function), KILN_ERROR_NAME, "no function 'real_sin'");
    EXPECT_ERROR(find_library_function("", &function), KILN_ERROR_NAME, "no function");
    EXPECT_OK(find_library_function("cos_f32", &function));
}

TEST(an_unknown_template_is_named) {
    arena memory = {0};
    front_module *module;
    EXPECT_ERROR(open_library_template(&memory, "absent", 0, NULL, &module), KILN_ERROR_NAME, "'absent'");
    free_arena(&memory);
}
