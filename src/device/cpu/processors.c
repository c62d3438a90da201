#include "device/cpu/processors.h"

#include "base/error.h"
#include "base/processor.h"
#include "base/settings.h"
#include "base/system_files.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* ---- Cgroups ---- */

/* A line of /proc/self/mountinfo. */
typedef struct {
    const char *root, *point;
    bool is_unified; /* Version 2. */
} cgroup_mount;

static bool lists_cpu(arena *memory, const char *names) {
    string_list listed = split_string(memory, names, ",");
    return has_string(&listed, "cpu");
}

/* The kernel writes a blank in a path as \040. */
static const char *unescaped(arena *memory, const char *path) {
    char *plain = arena_string(memory, path, strlen(path)), *next = plain;
    for (; *path; next++) {
        bool is_escape = *path == '\\' && strspn(path + 1, "01234567") >= 3;
        *next = (char)(is_escape ? (path[1] - '0') << 6 | (path[2] - '0') << 3 | (path[3] - '0') : *path);
        path += is_escape ? 4 : 1;
    }
    *next = '\0';
    return plain;
}

static bool read_mount(arena *memory, const char *line, cgroup_mount *mount) {
    enum { ROOT = 3, POINT = 4, TYPE_AFTER_DASH = 1, OPTIONS_AFTER_DASH = 3 };
    const char *dash = strstr(line, " - cgroup");
    if (!dash) return false;
    string_list fields = split_string(memory, line, " "), rest = split_string(memory, dash + 1, " ");
    if (fields.count <= POINT || rest.count <= OPTIONS_AFTER_DASH) return false;
    *mount = (cgroup_mount){unescaped(memory, fields.items[ROOT]), unescaped(memory, fields.items[POINT]),
                            !strcmp(rest.items[TYPE_AFTER_DASH], "cgroup2")};
    return mount->is_unified || lists_cpu(memory, rest.items[OPTIONS_AFTER_DASH]);
}

/* The process's group below the mount point. A container may see only a part of the tree, and is then taken
 * to be at the top of that. */
static const char *own_group(arena *memory, const cgroup_mount *mount) {
    string_list lines = split_string(memory, read_system_file(memory, "/proc/self/cgroup"), "\n");
    size_t hidden = strcmp(mount->root, "/") != 0 ? strlen(mount->root) : 0;
    for (int i = 0; i < lines.count; i++) {
        const char *names = strchr(lines.items[i], ':'), *path = names ? strchr(++names, ':') : NULL;
        if (!path) continue;
        names = arena_string(memory, names, (size_t)(path++ - names));
        if (mount->is_unified ? *names != '\0' : !lists_cpu(memory, names)) continue;
        bool is_below = !strncmp(path, mount->root, hidden) && path[hidden] == '/' && !strstr(path, "/..");
        return is_below ? path + hidden : "";
    }
    return "";
}

static const char *read_group_file(arena *memory, const char *folder, const char *name) {
    const char *content = read_system_file(memory, arena_format(memory, "%s/%s", folder, name));
    return content ? content : "";
}

/* No limit is written as "max" or -1. */
static int64_t limit_of_group(arena *memory, const char *folder, bool is_unified) {
    char *rest;
    int64_t quota =
        strtoll(read_group_file(memory, folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us"), &rest, 10);
    int64_t period =
        strtoll(is_unified ? rest : read_group_file(memory, folder, "cpu.cfs_period_us"), NULL, 10);
    return quota > 0 && period > 0 ? divide_up(quota, period) : INT32_MAX;
}

/* The limit of every enclosing group holds too. */
static kiln_status find_least_limit(arena *memory, void *context) {
    int64_t *least = context;
    string_list lines = split_string(memory, read_system_file(memory, "/proc/self/mountinfo"), "\n");
    for (int i = 0; i < lines.count; i++) {
        cgroup_mount mount;
        if (!read_mount(memory, lines.items[i], &mount)) continue;
        char *folder = arena_format(memory, "%s%s/", mount.point, own_group(memory, &mount));
        for (char *slash; (slash = strrchr(folder + strlen(mount.point), '/'));) {
            *slash = '\0';
            *least = smaller(*least, limit_of_group(memory, folder, mount.is_unified));
        }
    }
    return KILN_OK;
}

int cgroup_processor_limit(void) {
    error_checkpoint before;
    set_error_checkpoint(&before);
    int64_t least = INT32_MAX;
    arena memory = {0};
    (void)with_arena(&memory, find_least_limit, &least);
    free_arena(&memory);
    return_to_error_checkpoint(&before);
    return least < INT32_MAX ? (int)least : 0;
}

/* ---- Counting ---- */

static int64_t count_allowed_processors(void) {
    cpu_set_t allowed[8]; /* One set is too small for the largest machines. */
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0) return CPU_COUNT_S(sizeof allowed, allowed);
    return larger(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int usable_processor_count(void) {
    int64_t allowed = smaller(count_allowed_processors(), MOST_THREADS), limit = cgroup_processor_limit();
    return (int)(limit ? smaller(allowed, limit) : allowed);
}

kiln_status read_thread_setting(int *count) {
    const char *given = setting("KILN_THREADS");
    *count = 0;
    if (!given) return KILN_OK;
    char *rest;
    long number = strtol(given, &rest, 10);
    if (*rest || number < 1 || number > MOST_THREADS)
        return fail(
            KILN_ERROR_VALUE, cause("KILN_THREADS is \"%.64s\", which is not a number of threads", given),
            remedy("Give a whole number from 1 to %d, or unset it to use every processor.", MOST_THREADS));
    *count = (int)number;
    return KILN_OK;
}

/* ---- Features ---- */

#ifdef __x86_64__
/* The model, the instruction sets, and the registers that the system saves; not which core is asking. */
static void append_features(text *out) {
    enum { A = 1, B = 2, C = 4, D = 8 };
    static const struct {
        unsigned leaf, part, registers;
    } questions[] = {{0, 0, B},   {1, 0, A | C | D}, {7, 0, B | C | D},      {7, 1, A | D},     {0xd, 0, B},
                     {0xd, 1, A}, {0x24, 0, B},      {0x80000001, 0, C | D}, {0x80000008, 0, B}};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        unsigned answers[4] = {0};
        __get_cpuid_count(questions[i].leaf, questions[i].part, answers, answers + 1, answers + 2,
                          answers + 3);
        for (int k = 0; k < 4; k++)
            if (questions[i].registers >> k & 1) append(out, " %x", answers[k]);
    }
}
#else
static void append_features(text *out) {
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    append(out, " %s %lx %lx", platform ? platform : "", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}
#endif

void describe_processor(text *out) {
    append(out, NATIVE_PROCESSOR);
    append_features(out);
}
