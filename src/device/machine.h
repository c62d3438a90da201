/* The facts about a machine that bear on any vendor's GPU. Files are read under the system root, and every
 * function is called inside `with_arena`. */
#ifndef KILN_DEVICE_MACHINE_H
#define KILN_DEVICE_MACHINE_H

#include "base/system_files.h"

#define CONTAINER_MARKERS "/{.dockerenv,.singularity.d,run/.containerenv}"
#define FIRST_PROCESS_GROUPS "/proc/1/cgroup"
#define SLURM_MARKERS "/etc/{slurm,slurm-llnl}/slurm.conf"
#define SUSPEND_COUNT "/sys/power/suspend_stats/success"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-*"
/* A tree with this file was saved by `kiln doctor --capture`. */
#define CAPTURED_REPORT "/report.json"

enum { PCI_VENDOR_NVIDIA = 0x10de, PCI_VENDOR_AMD = 0x1002 };
enum { PCI_CLASS_DISPLAY = 0x03, PCI_CLASS_ACCELERATOR = 0x12, PCI_CLASS_OTHER_BRIDGE = 0x0680 };

typedef struct {
    const char *folder; /* Ends with its address. */
    long vendor, class; /* The class is three bytes, the broadest first. */
    const char *driver; /* The kernel's, or NULL. */
} pci_device;

typedef struct {
    const char *path;
    unsigned mode, group_id;
    const char *group;
    int error; /* Of opening it to read and write, or 0. */
} device_node;
typedef ARENA_LIST(device_node) device_nodes;

typedef struct {
    ARENA_LIST(pci_device) pci;
    const char *modules;   /* The text of /proc/modules, or NULL. */
    const char *container; /* What shows that this is one, or NULL. */
    const char *cluster;   /* What shows that Slurm is set up here, or NULL. */
    const char *job;       /* Slurm's number for it, or NULL. */
    const char *job_gpus;  /* The variable that gives the job GPUs, as NAME=VALUE, or NULL. */
    bool has_secure_boot, has_address_sanitizer;
    long suspend_count;
    uint64_t address_limit; /* In bytes; 0 if there is none. */
} machine_facts;

void gather_machine_facts(arena *memory, machine_facts *facts);
bool is_module_listed(const machine_facts *facts, const char *name);
/* The word of FIRST_PROCESS_GROUPS that names a container runtime, or NULL. */
const char *container_runtime(arena *memory);

/* Opens and closes each that matches. A saved tree cannot hold devices or their refusals, so a plain file in
 * a node's place may hold what `describe_node` gave instead. */
device_nodes probe_nodes(arena *memory, const char *pattern);
const char *describe_node(arena *memory, const device_node *node);
/* How to join the node's group, or NULL if that would not open it. */
const char *advise_joining_group(arena *memory, const device_node *node);

#endif
