#include "device/hip/diagnosis.h"

#include "device/hip/override.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SAY(...) arena_format(e->memory, __VA_ARGS__)

const char *const hip_visibility_variables[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                                "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", NULL};

/* ---- Evidence ---- */

static void add_node(hip_evidence *e, const char *path) {
    device_nodes found = probe_nodes(e->memory, path);
    if (found.count) ARENA_PUSH(e->memory, &e->nodes, found.items[0]);
}

static bool is_rocm_installed(arena *memory) {
    component_search search;
    search_for_component(memory, COMPONENT_HIP, &(machine_fit){0}, &search);
    return search.chosen;
}

void gather_hip_evidence(arena *memory, hip_evidence *e) {
    *e = (hip_evidence){.memory = memory, .gpus = list_amd_gpus(memory)};
    gather_machine_facts(memory, &e->machine);
    for (int i = 0; i < e->machine.pci.count; i++) {
        const pci_device *slot = &e->machine.pci.items[i];
        bool is_gpu = slot->class >> 16 == PCI_CLASS_DISPLAY || slot->class >> 16 == PCI_CLASS_ACCELERATOR;
        if (slot->vendor == PCI_VENDOR_AMD && is_gpu) ARENA_PUSH(memory, &e->slots, slot);
    }
    add_node(e, KFD_DEVICE);
    for (int i = 0; i < e->gpus.count; i++) add_node(e, e->gpus.items[i].render_path);
    e->is_present = e->gpus.count || e->slots.count;
    e->is_expected =
        is_hip_asked_for() || has_discrete_gpu(&e->gpus) || (e->is_present && is_rocm_installed(memory));
}

static bool has_kfd(const hip_evidence *e) {
    return e->nodes.count && !strcmp(e->nodes.items[0].path, KFD_DEVICE);
}

static int count_reachable(const hip_evidence *e) {
    int count = 0;
    for (int i = 0; i < e->gpus.count; i++) count += e->gpus.items[i].number >= 0;
    return count;
}

static const device_node *node_refused_with(const hip_evidence *e, int error) {
    for (int i = 0; i < e->nodes.count; i++)
        if (e->nodes.items[i].error == error) return &e->nodes.items[i];
    return NULL;
}

static const char *shown_node(const hip_evidence *e, const device_node *node) {
    return SAY("%s: %s", node->path, describe_node(e->memory, node));
}

static const char *sign_of_gpu(const hip_evidence *e) {
    if (!e->gpus.count)
        return SAY("an AMD GPU is at PCI address %s", file_name_of(e->slots.items[0]->folder));
    const amd_gpu *first = e->gpus.items;
    return SAY("an AMD GPU%s%s is at PCI address %s", *first->chip ? ", " : "",
               *first->chip ? SAY("%s,", first->chip) : "", first->pci_address);
}

/* The runtime was loaded, and then failed. */
static bool sees_no_device(void) { return hip.hipInit && !*hip.symptom.id && hip.symptom.code != KILN_OK; }

/* ---- The machine ---- */

static const char *rival_driver(const hip_evidence *e) {
    for (int i = 0; i < e->slots.count; i++) {
        const char *bound = e->slots.items[i]->driver;
        if (bound && strcmp(bound, "amdgpu") != 0) return bound;
    }
    return NULL;
}

static bool has_module(const hip_evidence *e) {
    return e->gpus.count || has_kfd(e) || system_file_exists(KFD_NODES) ||
           is_module_listed(&e->machine, "amdgpu");
}

static bool module_is_not_loaded(const hip_evidence *e, finding *found) {
    const char *rival = rival_driver(e);
    if (!e->slots.count || e->gpus.count || (has_module(e) && !rival)) return false;
    return conclude(
        found,
        rival ? SAY("%s holds the card, and ROCm needs amdgpu to", rival)
              : "AMD's kernel module, amdgpu, is not loaded",
        SAY("%s, and " KFD_NODES " has no GPU", sign_of_gpu(e)),
        rival ? SAY("Take the card back from %s, which is set up under /etc/modprobe.d or on the "
                    "kernel's command line. Cards that only radeon drives are too old for ROCm.",
                    rival)
              : "Run sudo modprobe amdgpu, and see that nothing under /etc/modprobe.d blacklists it "
                "and that the kernel's command line has no nomodeset.");
}

static bool container_has_no_gpu(const hip_evidence *e, finding *found) {
    bool lacks_render_nodes = e->gpus.count && e->nodes.count == has_kfd(e);
    if (!e->machine.container || !e->is_present || (has_kfd(e) && !lacks_render_nodes)) return false;
    return conclude(
        found, "this container was started without the GPU",
        SAY("%s; %s; there is no %s", e->machine.container, sign_of_gpu(e),
            has_kfd(e) ? e->gpus.items[0].render_path : KFD_DEVICE),
        "Start it with docker run --device /dev/kfd --device /dev/dri, or apptainer run --rocm. In "
        "Kubernetes, request amd.com/gpu.");
}

/* A control group may also hide the kernel's description of the GPUs that it refuses. */
static bool is_kept_from_gpus(const hip_evidence *e) {
    if (has_kfd(e) && e->nodes.items[0].error == EPERM) return true;
    return !count_reachable(e) && node_refused_with(e, EPERM);
}

static bool job_has_no_gpu(const hip_evidence *e, finding *found) {
    const machine_facts *machine = &e->machine;
    bool is_hidden = is_kept_from_gpus(e) || (e->slots.count && !e->gpus.count);
    return machine->job && !machine->job_gpus && is_hidden &&
           conclude(found, SAY("Slurm job %.20s did not ask for a GPU", machine->job),
                    "SLURM_JOB_GPUS, SLURM_STEP_GPUS and SLURM_GPUS_ON_NODE are not set",
                    "Ask for one with srun --gres=gpu:1, or #SBATCH --gres=gpu:1 in a job script.");
}

static bool node_is_not_permitted(const hip_evidence *e, finding *found) {
    const device_node *node = node_refused_with(e, EACCES);
    if (!node) return false;
    const char *joining = advise_joining_group(e->memory, node);
    return conclude(found, SAY("this user may not open %s", node->path), shown_node(e, node),
                    joining
                        ? joining
                        : SAY("Give it to the group render, with sudo chgrp render %s && sudo chmod g+rw %s "
                              "or a udev rule, and join that group.",
                              node->path, node->path));
}

static bool cgroup_refuses_node(const hip_evidence *e, finding *found) {
    return is_kept_from_gpus(e) &&
           conclude(
               found, "a control group keeps this process from the GPU",
               shown_node(e, node_refused_with(e, EPERM)),
               e->machine.container
                   ? "Create the container again, with --device /dev/kfd --device /dev/dri and not a volume."
                   : "Allow /dev/kfd and the render node in the service's DeviceAllow, and turn off its "
                     "PrivateDevices. This shows the group: cat /proc/self/cgroup");
}

/* ---- The process ---- */

static bool override_is_wrong(const hip_evidence *e, finding *found) {
    severity level = found->severity;
    for (int i = 0; i < e->gpus.count; i++) {
        if (!find_gfx_mismatch(e->memory, &e->gpus.items[i], NULL, found)) continue;
        found->severity = level;
        return true;
    }
    return false;
}

/* The runtime reads up to the first entry that it cannot use, so only the first can leave it with nothing. */
static const char *fault_in_selection(const hip_evidence *e, const char *value) {
    if (starts_with(value, "GPU-")) return NULL;
    char *end;
    long index = strtol(value, &end, 10);
    if (end == value || index < 0) return "that is neither an index nor a UUID";
    int count = count_reachable(e);
    return count && index >= count ? SAY("the last GPU has index %d", count - 1) : NULL;
}

static bool variable_hides_gpus(const hip_evidence *e, finding *found) {
    for (const char *const *name = hip_visibility_variables; *name && sees_no_device(); name++) {
        const char *value = getenv(*name), *fault = value ? fault_in_selection(e, value) : NULL;
        if (fault)
            return conclude(found, SAY("%s is \"%.200s\", which selects no AMD GPU", *name, value), fault,
                            SAY("Run unset %s. To use no GPU on purpose, set KILN_DEVICE=cpu.", *name));
    }
    return false;
}

/* ---- The chips ---- */

const char *advise_on_integrated_gpu(const hip_evidence *e) {
    const char *discrete = NULL;
    bool has_integrated = false;
    for (int i = 0, index = 0; i < e->gpus.count; i++) {
        const amd_gpu *gpu = &e->gpus.items[i];
        if (gpu->number < 0) continue;
        has_integrated |= gpu->is_integrated;
        if (!gpu->is_integrated) discrete = discrete ? SAY("%s,%d", discrete, index) : SAY("%d", index);
        index++;
    }
    if (!has_integrated || !discrete || getenv("ROCR_VISIBLE_DEVICES")) return NULL;
    return SAY(
        "Hide it from ROCm with export ROCR_VISIBLE_DEVICES=%s, or turn it off in the firmware's set-up.",
        discrete);
}

static const char *list_chips(const hip_evidence *e) {
    const char *listed = "";
    for (int i = 0; i < e->gpus.count; i++) {
        const amd_gpu *gpu = &e->gpus.items[i];
        listed = SAY("%s%s%s%s at %s", listed, i ? ", " : "", gpu->is_integrated ? "an integrated " : "",
                     *gpu->chip ? gpu->chip : "GPU", gpu->pci_address);
    }
    return SAY("the kernel has %s", listed);
}

static bool integrated_gpu_interferes(const hip_evidence *e, finding *found) {
    const char *advice = e->crash || sees_no_device() ? advise_on_integrated_gpu(e) : NULL;
    return advice && conclude(found, "likely the integrated GPU keeps ROCm from using the discrete one",
                              list_chips(e), advice);
}

static bool chip_is_unknown(const hip_evidence *e, finding *found) {
    if (e->slots.count && !e->gpus.count && has_kfd(e))
        return conclude(found, "likely the kernel cannot compute on this GPU",
                        SAY("%s, and " KFD_NODES " has no GPU", sign_of_gpu(e)),
                        "See why with sudo dmesg | grep -i kfd. A new card needs a newer kernel.");
    return sees_no_device() && count_reachable(e) &&
           conclude(found, SAY("likely the ROCm of %s does not know this GPU's chip", hip.library.path),
                    list_chips(e),
                    "Install a newer ROCm, and name it in KILN_ROCM_HOME if there are several.");
}

/* ---- The rules, root causes first ---- */

typedef enum { ADDS_TO_OTHERS, EXPLAINS_ALL, AS_LAST_RESORT } rule_kind;

static const struct {
    const char *id;
    bool (*applies)(const hip_evidence *e, finding *found);
    rule_kind kind;
} rules[] = {
    {"module-not-loaded", module_is_not_loaded, EXPLAINS_ALL},
    {"scheduler-no-gpu", job_has_no_gpu, EXPLAINS_ALL},
    {"container-no-gpu", container_has_no_gpu, EXPLAINS_ALL},
    {"device-permission", node_is_not_permitted, ADDS_TO_OTHERS},
    {"device-cgroup", cgroup_refuses_node, ADDS_TO_OTHERS},
    {"gfx-mismatch", override_is_wrong, ADDS_TO_OTHERS},
    {"visible-devices", variable_hides_gpus, ADDS_TO_OTHERS},
    {"integrated-gpu", integrated_gpu_interferes, AS_LAST_RESORT},
    {"gfx-unsupported", chip_is_unknown, AS_LAST_RESORT},
};

void diagnose_hip(const hip_evidence *e, finding_list *findings) {
    severity level = e->is_expected ? SEVERITY_ERROR : SEVERITY_NOTE;
    int known_before = findings->count;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        finding found = {.id = rules[i].id, .severity = level};
        if (rules[i].kind == AS_LAST_RESORT && findings->count > known_before) break;
        if (!rules[i].applies(e, &found)) continue;
        /* The runtime's own words are what people search for. */
        if (sees_no_device()) found.evidence = SAY("%s; %s", hip.symptom.cause, found.evidence);
        ARENA_PUSH(e->memory, findings, found);
        if (rules[i].kind == EXPLAINS_ALL) break;
    }
    if (findings->count > known_before || hip.symptom.code == KILN_OK) return;
    ARENA_PUSH(
        e->memory, findings,
        ((finding){*hip.symptom.id ? hip.symptom.id : "device-failed", level, hip.symptom.cause,
                   e->is_present ? sign_of_gpu(e) : "the kernel shows no AMD GPU", hip.symptom.remedy}));
}
