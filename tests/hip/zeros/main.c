/* hip_zeros ROOT WHAT: a user's program on the machine whose facts are under ROOT. WHAT is "zeros", "grid"
 * for a kernel with over 2^32 threads, or "info". It prints the device, the result and the overrides in its
 * environment, or else the id, cause and remedy of its error. */
#include "base/system_files.h"
#include "doctor/info_text.h"

#include <kiln.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

KILN_KERNELS(
    far, static void note_last(long *last) {
        if (kiln_local_id(0) == 255) last[0] = kiln_global_id(0), last[1] = kiln_group_count(0);
    })

static kiln_status count_zeros(void) {
    float values[32 * 32];
    memset(values, 0x55, sizeof values);
    TRY(kiln_to_host(kiln_zeros(KILN_SHAPE(32, 32), KILN_F32), KILN_F32, values, sizeof values));
    int zeros = 0;
    for (size_t i = 0; i < COUNT_OF(values); i++) zeros += values[i] == 0;
    printf("%s\n%d zeros\n", kiln_current_device(), zeros);
    return KILN_OK;
}

static kiln_status launch_far(void) {
    int64_t last[2] = {0};
    kiln_array *found = kiln_from_host(last, KILN_SHAPE(2), KILN_I64);
    kiln_grid grid = KILN_GRID((int64_t)3 << 31);
    grid.unchecked = true;
    TRY(kiln_launch(far, "note_last", grid, found));
    TRY(kiln_to_host(found, KILN_I64, last, sizeof last));
    printf("%s\nthread %lld of %lld groups\n", kiln_current_device(), (long long)last[0], (long long)last[1]);
    return KILN_OK;
}

static kiln_status show_info(void) {
    const kiln_info *info;
    text shown = {0};
    TRY(kiln_get_info(&info));
    append_info(&shown, info);
    fputs(text_string(&shown), stdout);
    free_text(&shown);
    kiln_free_info(info);
    return KILN_OK;
}

int main(int count, char **words) {
    if (count != 3) return 2;
    set_system_root(words[1]);
    KILN_SCOPE;
    kiln_status status = !strcmp(words[2], "zeros")  ? count_zeros()
                         : !strcmp(words[2], "grid") ? launch_far()
                                                     : show_info();
    const kiln_error *error = kiln_last_error();
    if (status != KILN_OK) printf("%s\n%s\n%s\n", error->id, error->cause, error->remedy);
    for (char **variable = environ; *variable && status == KILN_OK; variable++)
        if (starts_with(*variable, "HSA_")) puts(*variable);
    return 0;
}
