#include "emit/target.h"

#include "base/error.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARP_WIDTH = 32 };

/* Highest first. Each is written in an old version of PTX, so that old drivers read it. */
static const struct {
    int tier, least_cuda_version;
    const char *version;
} tiers[] = {
    {90, 11080, "7.8"}, {80, 11000, "7.0"}, {70, 10000, "6.3"}, {60, 9000, "6.0"}, {50, 9000, "6.0"}};

bool choose_ptx_target(int capability, int cuda_version, target_description *target) {
    for (size_t i = 0; i < COUNT_OF(tiers); i++) {
        if (tiers[i].tier > capability || tiers[i].least_cuda_version > cuda_version) continue;
        *target = (target_description){TARGET_PTX, "", tiers[i].tier, WARP_WIDTH};
        snprintf(target->name, sizeof target->name, "sm_%d", target->tier);
        return true;
    }
    return false;
}

const char *ptx_version(const target_description *target) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(tiers) && tiers[i].tier > target->tier) i++;
    return tiers[i].version;
}

/* 0 unless the name is "sm_" and a number of at most three digits. */
static int capability_named(const char *name) {
    if (strncmp(name, "sm_", 3) != 0) return 0;
    size_t digits = strspn(name + 3, "0123456789");
    return digits <= 3 && !name[3 + digits] ? (int)strtol(name + 3, NULL, 10) : 0;
}

/* A major number, then a hexadecimal digit each for the minor one and the stepping. From the tenth generation
 * on, waves have 32 threads. */
static bool describe_amd_chip(const char *name, target_description *target) {
    if (strncmp(name, "gfx", 3) != 0) return false;
    size_t digits = strspn(name + 3, "0123456789abcdef");
    bool has_major = digits == 3 ? name[3] == '8' || name[3] == '9' : digits == 4 && name[3] == '1';
    if (!has_major || name[3 + digits]) return false;
    *target = (target_description){.language = TARGET_HIP, .subgroup_width = digits == 3 ? 64 : 32};
    snprintf(target->name, sizeof target->name, "%s", name);
    return true;
}

kiln_status describe_target(const char *name, target_description *target) {
    if (!strcmp(name, "cpu") || !strcmp(name, "sim")) {
        *target =
            (target_description){strcmp(name, "cpu") ? TARGET_INTERPRETER : TARGET_C, "", 0, WARP_WIDTH};
        snprintf(target->name, sizeof target->name, "%s", name);
        return KILN_OK;
    }
    if (describe_amd_chip(name, target) || choose_ptx_target(capability_named(name), INT_MAX, target))
        return KILN_OK;
    return fail(
        KILN_ERROR_VALUE, cause("there is no target named \"%.64s\"", name),
        "Use sm_50, sm_60, sm_70, sm_80, sm_90, an AMD chip such as gfx90a or gfx1100, cpu or sim. Any later capability, such as sm_86 or "
        "sm_120, stands for the highest of these that is not above it.");
}
