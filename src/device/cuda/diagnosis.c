/* Gathering the evidence, and the order of the rules. */
#include "device/cuda/diagnosis_rules.h"

#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

/* ---- Evidence ---- */

static void sort_hardware(cuda_evidence *e) {
    for (int i = 0; i < e->machine.pci.count; i++) {
        const pci_device *slot = &e->machine.pci.items[i];
        if (slot->vendor != PCI_VENDOR_NVIDIA) continue;
        if (slot->class >> 16 == PCI_CLASS_DISPLAY) ARENA_PUSH(e->memory, &e->gpus, slot);
        if (slot->class >> 8 == PCI_CLASS_OTHER_BRIDGE) e->nvswitch = slot->folder;
    }
    /* The control node exists on every machine with the driver; a numbered one needs a switch. */
    string_list switches = list_system_files(e->memory, "/dev/nvidia-nvswitch[0-9]*");
    if (switches.count) e->nvswitch = switches.items[0];
}

static bool is_gpu_asked_for(const cuda_evidence *e) {
    const char *device = setting("KILN_DEVICE");
    return e->discovery.pin || (device && !strncmp(device, "cuda", strlen("cuda")));
}

/* A machine without a GPU gives these too. */
static bool is_plain_absence(cuda_result code) {
    return code == CUDA_SUCCESS || code == CUDA_NO_DEVICE || code == CUDA_STUB_LIBRARY;
}

void gather_cuda_evidence(arena *memory, const cuda_symptom *symptom, cuda_evidence *e) {
    *e = (cuda_evidence){.memory = memory,
                         .symptom = *symptom,
                         .discovery = cuda.discovery,
                         .visible = getenv("CUDA_VISIBLE_DEVICES")};
    gather_machine_facts(memory, &e->machine);
    if (!e->discovery.candidates.count) discover_driver(memory, &e->discovery);
    e->driver = e->discovery.chosen;
    query_nvml(memory, &e->nvml);
    e->nodes = probe_nodes(memory, NVIDIA_NODES);
    sort_hardware(e);
    e->has_module = e->discovery.module.count || system_file_exists("/proc/driver/nvidia");
    e->is_present = e->gpus.count || e->has_module || e->nodes.count || e->nvml.cards.count ||
                    has_wsl_driver(&e->discovery);
    e->is_expected = e->is_present || is_gpu_asked_for(e) || !is_plain_absence(symptom->code);
    e->is_replayed = *system_root() && (!e->driver || system_file_exists(CAPTURED_REPORT));
}

/* ---- Rules ---- */

typedef enum {
    FROM_FILES = 1,     /* The machine's files are enough to show it. */
    FROM_LIBRARY = 2,   /* It is a property of one libcuda, which need not be the one in use. */
    EXPLAINS_ALL = 4,   /* Whatever later rules would find follows from it. */
    WITHOUT_GPU = 8,    /* It is worth a note on a machine that has no GPU. */
    AS_LAST_RESORT = 16 /* It counts only if no other rule has. */
} rule_trait;

/* Root causes first. A back end for another vendor has a table of its own, over the same machine_facts. */
static const struct {
    const char *id;
    cuda_rule *applies;
    unsigned traits;
} rules[] = {
    {"forked", process_was_forked, EXPLAINS_ALL},
    {"scheduler-no-gpu", job_has_no_gpu, EXPLAINS_ALL | WITHOUT_GPU},
    {"container-no-gpu", container_has_no_gpu, FROM_FILES | EXPLAINS_ALL},
    {"module-not-loaded", module_is_not_loaded, FROM_FILES | EXPLAINS_ALL},
    {"stub-driver", driver_is_stub, FROM_LIBRARY | EXPLAINS_ALL | WITHOUT_GPU},
    {"wrong-elf-class", driver_has_wrong_class, EXPLAINS_ALL},
    {"wsl-wrong-driver", driver_is_not_for_wsl, FROM_LIBRARY | EXPLAINS_ALL},
    {"address-space", address_space_is_limited, EXPLAINS_ALL},
    {"compat-too-old", compat_is_too_old, FROM_LIBRARY | EXPLAINS_ALL},
    {"compat-unsupported-card", compat_refuses_card, FROM_LIBRARY | EXPLAINS_ALL},
    {"driver-mismatch", driver_is_mismatched, FROM_LIBRARY | EXPLAINS_ALL},
    {"driver-too-old", driver_is_too_old, 0},
    {"device-permission", node_is_not_permitted, FROM_FILES},
    {"device-cgroup", cgroup_refuses_node, FROM_FILES},
    {"visible-devices", variable_hides_gpus, 0},
    {"mig-no-instance", mig_has_no_instance, 0},
    {"compute-mode", compute_mode_excludes, 0},
    {"fabric-manager", fabric_is_down, 0},
    {"jit-missing", jit_is_missing, 0},
    {"uvm-missing", uvm_is_missing, FROM_FILES},
    {"uvm-after-suspend", uvm_has_slept, AS_LAST_RESORT},
    {"driver-unloadable", driver_is_unloadable, FROM_LIBRARY | AS_LAST_RESORT},
    {"library-missing", driver_is_missing, AS_LAST_RESORT},
};

static bool is_in_question(const cuda_evidence *e, unsigned traits, bool has_cause) {
    if (has_cause && traits & AS_LAST_RESORT) return false;
    if (!e->is_expected && !(traits & WITHOUT_GPU)) return false;
    return e->symptom.message || (e->is_replayed && traits & FROM_FILES);
}

void diagnose_cuda(const cuda_evidence *e, finding_list *findings) {
    int known_before = findings->count;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        finding found = {.id = rules[i].id, .severity = e->is_expected ? SEVERITY_ERROR : SEVERITY_NOTE};
        if (!is_in_question(e, rules[i].traits, findings->count > known_before) ||
            !rules[i].applies(e, &found))
            continue;
        /* The driver's own words are what people search for. */
        if (e->symptom.symbol) found.evidence = SAY("%s; %s", e->symptom.message, found.evidence);
        ARENA_PUSH(e->memory, findings, found);
        if (rules[i].traits & EXPLAINS_ALL) return;
    }
}

/* The loader itself passes over a file of the wrong class, so that is no trap. */
static const driver_candidate *loaders_choice(const driver_discovery *discovery) {
    const driver_candidate *first = discovery->candidates.items;
    while (first != discovery->chosen && first->verdict == DRIVER_WRONG_ELF_CLASS) first++;
    return first;
}

void diagnose_avoided_driver(const cuda_evidence *evidence, finding_list *findings) {
    if (!evidence->driver) return;
    cuda_evidence of_others = *evidence, *e = &of_others;
    e->driver = loaders_choice(&e->discovery);
    e->symptom = (cuda_symptom){0};
    for (size_t i = 0; i < COUNT_OF(rules) && e->driver != evidence->driver; i++) {
        finding found = {.id = rules[i].id, .severity = SEVERITY_WARNING};
        if (!(rules[i].traits & FROM_LIBRARY) || !rules[i].applies(e, &found)) continue;
        found.evidence = SAY("%s; Kiln passed over it for %s, but other programs will not", found.evidence,
                             evidence->driver->file.path);
        ARENA_PUSH(e->memory, findings, found);
        return;
    }
}
