/* Why an AMD GPU cannot be used. HIP says only that it sees none, so rules tell the causes apart by evidence.
 * Both functions are called inside `with_arena`, set no error, and start no runtime. */
#ifndef KILN_DEVICE_HIP_DIAGNOSIS_H
#define KILN_DEVICE_HIP_DIAGNOSIS_H

#include "device/hip/runtime.h"

typedef struct {
    arena *memory;
    machine_facts machine;
    amd_gpus gpus;
    ARENA_LIST(const pci_device *) slots; /* Of AMD's GPUs, whether or not a driver has them. */
    device_nodes nodes;                   /* /dev/kfd, and the render nodes of `gpus`. */
    bool is_present;
    bool is_expected;  /* A failure is an error, and not only a note. */
    const char *crash; /* How a process that started the runtime ended, or NULL. */
} hip_evidence;

/* The variables that hide GPUs, ending with NULL. */
extern const char *const hip_visibility_variables[];

void gather_hip_evidence(arena *memory, hip_evidence *evidence);
/* Adds why there is no device, root cause first. If `start_hip` met a failure, that is at least one finding.
 */
void diagnose_hip(const hip_evidence *evidence, finding_list *findings);
/* Whether there is an integrated GPU beside a discrete one, and if so, how to hide it. */
const char *advise_on_integrated_gpu(const hip_evidence *evidence);

#endif
