/* Why an NVIDIA GPU cannot be used. One code of the driver's has many causes, so rules tell them apart by
 * evidence. Both functions are called inside `with_arena`, set no error, and start no driver. */
#ifndef KILN_DEVICE_CUDA_DIAGNOSIS_H
#define KILN_DEVICE_CUDA_DIAGNOSIS_H

#include "device/cuda/driver.h"
#include "device/cuda/nvml.h"
#include "device/findings.h"
#include "device/machine.h"

#define NVIDIA_NODES "/dev/nvidia{ctl,-uvm,[0-9]*}"

/* What went wrong, as it was first met. Zero is no failure. */
typedef struct {
    const char *message;
    const char *symbol; /* Of the driver's function that failed, or NULL if it was not a call... */
    cuda_result code;   /* ...and then this is CUDA_SUCCESS. */
    bool lacks_features;
} cuda_symptom;

typedef struct {
    arena *memory;
    cuda_symptom symptom;
    machine_facts machine;
    driver_discovery discovery;
    const driver_candidate *driver; /* The libcuda in question, or NULL. */
    nvml_report nvml;
    device_nodes nodes;
    ARENA_LIST(const pci_device *) gpus;
    const char *nvswitch; /* Where one shows, or NULL. */
    const char *visible;  /* CUDA_VISIBLE_DEVICES, which may be empty, or NULL. */
    bool has_module, is_present;
    bool is_expected; /* A GPU is present or was asked for, so a failure is an error. */
    /* The files are another machine's, so what they show counts whatever this machine's driver did. */
    bool is_replayed;
} cuda_evidence;

/* WSL shows no hardware, and /dev/dxg is there for any vendor's, so a real libcuda is the sign of a GPU. */
static inline bool has_wsl_driver(const driver_discovery *found) {
    return found->is_wsl && found->chosen && found->chosen->verdict != DRIVER_STUB;
}

/* Takes tens of milliseconds, so it is for after a failure. */
void gather_cuda_evidence(arena *memory, const cuda_symptom *symptom, cuda_evidence *evidence);
/* Adds what explains the symptom, root cause first. There may be nothing. */
void diagnose_cuda(const cuda_evidence *evidence, finding_list *findings);
/* Adds a warning if Kiln passed over the libcuda that other programs get. */
void diagnose_avoided_driver(const cuda_evidence *evidence, finding_list *findings);

#endif
