/* The rules, and what they share. */
#ifndef KILN_DEVICE_CUDA_DIAGNOSIS_RULES_H
#define KILN_DEVICE_CUDA_DIAGNOSIS_RULES_H

#include "device/cuda/diagnosis.h"

/* Says whether the evidence shows its kind of failure, and if so fills in the three texts. */
typedef bool cuda_rule(const cuda_evidence *e, finding *found);

/* diagnosis_machine.c: the scheduler, the container, the kernel module and its nodes. */
cuda_rule job_has_no_gpu, container_has_no_gpu, module_is_not_loaded, node_is_not_permitted,
    cgroup_refuses_node, uvm_is_missing, uvm_has_slept, fabric_is_down;
/* diagnosis_libraries.c: libcuda and its compiler. */
cuda_rule driver_is_not_for_wsl, driver_is_stub, driver_has_wrong_class, compat_is_too_old,
    compat_refuses_card, driver_is_mismatched, driver_is_too_old, driver_is_unloadable, driver_is_missing,
    jit_is_missing;
/* diagnosis_process.c: this process, and its share of the cards. */
cuda_rule process_was_forked, address_space_is_limited, variable_hides_gpus, mig_has_no_instance,
    compute_mode_excludes;

/* Why CUDA_VISIBLE_DEVICES selects no GPU, or NULL. */
const char *fault_in_visible_devices(const cuda_evidence *e);

#define SAY(...) arena_format(e->memory, __VA_ARGS__)

static inline const char *unless_sure(bool is_sure) { return is_sure ? "" : "likely "; }

#endif
