/* AMD's GPUs as the kernel describes them, which needs no ROCm and which no override changes. */
#ifndef KILN_DEVICE_HIP_TOPOLOGY_H
#define KILN_DEVICE_HIP_TOPOLOGY_H

#include "device/machine.h"

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"
#define KFD_DEVICE "/dev/kfd"

typedef struct {
    const char *chip;        /* "gfx1031"; empty if the kernel is too old to say. */
    const char *pci_address; /* "0000:03:00.0" */
    const char *render_path;
    /* ROCm numbers the processors that it can reach, CPUs too. It is -1 for a GPU that it cannot. */
    int number;
    bool is_integrated;
} amd_gpu;
typedef ARENA_LIST(amd_gpu) amd_gpus;

/* Call these inside `with_arena`. */
amd_gpus list_amd_gpus(arena *memory);
const char *name_chip(arena *memory, unsigned major, unsigned minor, unsigned stepping);

/* Whether the chip is only ever part of a processor. */
bool is_integrated_chip(const char *chip);
bool has_discrete_gpu(const amd_gpus *gpus);

#endif
