#include "device/hip/topology.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *name_chip(arena *memory, unsigned major, unsigned minor, unsigned stepping) {
    return arena_format(memory, "gfx%u%x%x", major, minor, stepping);
}

bool is_integrated_chip(const char *chip) {
    static const char *const starts[] = {"gfx801",  "gfx810",  "gfx902",  "gfx909",  "gfx90c",  "gfx1013",
                                         "gfx1033", "gfx1035", "gfx1036", "gfx1037", "gfx1103", "gfx115"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(chip, starts[i])) return true;
    return false;
}

bool has_discrete_gpu(const amd_gpus *gpus) {
    for (int i = 0; i < gpus->count; i++)
        if (!gpus->items[i].is_integrated) return true;
    return false;
}

/* Each line is a name and a number. One that is absent is 0. */
static unsigned property(const char *properties, const char *name) {
    for (const char *at = properties; (at = strstr(at, name)); at++)
        if ((at == properties || at[-1] == '\n') && at[strlen(name)] == ' ')
            return (unsigned)strtoul(at + strlen(name), NULL, 10);
    return 0;
}

/* The version is decimal: 100301 is 10.3.1, and 90010 is gfx90a. */
static amd_gpu describe_gpu(arena *memory, const char *properties) {
    unsigned version = property(properties, "gfx_target_version"),
             place = property(properties, "location_id");
    amd_gpu gpu = {
        .chip = version ? name_chip(memory, version / 10000, version / 100 % 100, version % 100) : "",
        .pci_address = arena_format(memory, "%04x:%02x:%02x.%u", property(properties, "domain"),
                                    place >> 8 & 0xff, place >> 3 & 0x1f, place & 7),
        .render_path = arena_format(memory, "/dev/dri/renderD%u", property(properties, "drm_render_minor"))};
    gpu.is_integrated = is_integrated_chip(gpu.chip) || property(properties, "cpu_cores_count") > 0;
    return gpu;
}

/* ROCm leaves out a GPU that a container or a control group keeps from it, and counts on without a gap. */
static bool is_counted(arena *memory, const amd_gpu *gpu) {
    device_nodes nodes = probe_nodes(memory, gpu->render_path);
    return nodes.count && nodes.items[0].error != EPERM;
}

amd_gpus list_amd_gpus(arena *memory) {
    amd_gpus gpus = {0};
    int node_count = list_system_files(memory, KFD_NODES "/[0-9]*").count, counted = 0;
    for (int node = 0; node < node_count; node++) {
        const char *properties =
            read_system_file(memory, arena_format(memory, KFD_NODES "/%d/properties", node));
        if (!properties) continue;
        if (!property(properties, "simd_count") && !property(properties, "gfx_target_version")) {
            counted++;
            continue;
        }
        amd_gpu gpu = describe_gpu(memory, properties);
        gpu.number = is_counted(memory, &gpu) ? counted++ : -1;
        ARENA_PUSH(memory, &gpus, gpu);
    }
    return gpus;
}
