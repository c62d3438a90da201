/* Rules about the scheduler, the container, the kernel module and its device nodes. */
#include "base/letters.h"
#include "device/cuda/diagnosis_rules.h"

#include <errno.h>
#include <string.h>

#define CONTROL_NODE "/dev/nvidiactl"
#define UVM_NODE "/dev/nvidia-uvm"

static const device_node *find_node(const cuda_evidence *e, const char *path) {
    for (int i = 0; i < e->nodes.count; i++)
        if (!strcmp(e->nodes.items[i].path, path)) return &e->nodes.items[i];
    return NULL;
}

static bool is_of_one_gpu(const device_node *node) {
    return strcmp(node->path, CONTROL_NODE) != 0 && strcmp(node->path, UVM_NODE) != 0;
}

/* A node that every GPU needs, or a GPU's own if no other's opens: a job is refused those of other jobs. */
static const device_node *node_refused_with(const cuda_evidence *e, int error) {
    const device_node *refused = NULL;
    bool some_gpu_opens = false;
    for (int i = 0; i < e->nodes.count; i++) {
        const device_node *node = &e->nodes.items[i];
        if (node->error == error && !is_of_one_gpu(node)) return node;
        if (node->error == error && !refused) refused = node;
        some_gpu_opens |= is_of_one_gpu(node) && !node->error;
    }
    return some_gpu_opens ? NULL : refused;
}

static const char *shown_node(const cuda_evidence *e, const device_node *node) {
    return SAY("%s: %s", node->path, describe_node(e->memory, node));
}

static const char *sign_of_gpu(const cuda_evidence *e) {
    if (e->gpus.count)
        return SAY("an NVIDIA GPU is at PCI address %s", file_name_of(e->gpus.items[0]->folder));
    return e->has_module ? "NVIDIA's kernel module is loaded" : "NVIDIA's device nodes exist";
}

/* ---- Who shares out the GPUs ---- */

/* Slurm marks a job without GPUs by refusing their nodes, or by a value that selects none. */
static bool is_kept_from_gpus(const cuda_evidence *e) {
    if (e->symptom.code != CUDA_NO_DEVICE) return false;
    if (e->visible && *e->visible) return !strcmp(e->visible, "NoDevFiles");
    return !node_refused_with(e, EACCES) && (e->has_module || !e->gpus.count);
}

bool job_has_no_gpu(const cuda_evidence *e, finding *found) {
    const machine_facts *machine = &e->machine;
    const char *ask = "Ask for a GPU: srun --gres=gpu:1 --pty bash, or #SBATCH --gres=gpu:1 in a job script.";
    if (!machine->cluster || (machine->job_gpus && !e->is_present)) return false;
    if (!machine->job)
        return (!e->is_present || node_refused_with(e, EPERM)) &&
               conclude(found, "this is likely a cluster's login node, where there is no GPU to use",
                        SAY("%s, and SLURM_JOB_ID is not set", machine->cluster), ask);
    if (!machine->job_gpus)
        return (!e->is_present || is_kept_from_gpus(e)) &&
               conclude(found, SAY("Slurm job %.20s did not ask for a GPU", machine->job),
                        "SLURM_JOB_GPUS, SLURM_STEP_GPUS and SLURM_GPUS_ON_NODE are not set", ask);
    const char *fault = e->symptom.code == CUDA_NO_DEVICE ? fault_in_visible_devices(e) : NULL;
    if (!fault || !machine->container || !is_digit(*e->visible)) return false;
    return conclude(
        found, "Slurm numbered this job's GPU as the host does, but the container counts from 0",
        SAY("CUDA_VISIBLE_DEVICES is \"%.200s\", and %s; %s; %s", e->visible, fault, machine->job_gpus,
            machine->container),
        "In the container: export CUDA_VISIBLE_DEVICES=0. The lasting cure is ConstrainDevices=yes "
        "in the cluster's cgroup.conf.");
}

/* The driver other than NVIDIA's that holds a GPU, or NULL. */
static const char *rival_driver(const cuda_evidence *e) {
    for (int i = 0; i < e->gpus.count; i++) {
        const char *bound = e->gpus.items[i]->driver;
        if (bound && strcmp(bound, "nvidia") != 0) return bound;
    }
    return is_module_listed(&e->machine, "nouveau") ? "nouveau" : NULL;
}

bool container_has_no_gpu(const cuda_evidence *e, finding *found) {
    bool lacks_nodes = !find_node(e, CONTROL_NODE) && !e->discovery.is_wsl;
    bool lacks_library = !e->discovery.candidates.count;
    if (!e->machine.container || !e->is_present || !(lacks_nodes || lacks_library)) return false;
    if (!e->has_module && rival_driver(e)) return false;
    const char *evidence = SAY("%s; %s; there is no %s", e->machine.container, sign_of_gpu(e),
                               lacks_nodes ? CONTROL_NODE : "libcuda.so.1");
    if (lacks_nodes)
        return conclude(found, "this container was started without the GPU", evidence,
                        "Start it with docker run --gpus all, podman run --device nvidia.com/gpu=all or "
                        "apptainer run --nv. In Kubernetes, request nvidia.com/gpu.");
    return conclude(found, "this container has the GPU, but not the host's driver library", evidence,
                    "Start it with docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility or "
                    "apptainer run --nv. Do not install a driver in the image.");
}

/* ---- The kernel module ---- */

static const char *remedy_for_module(const cuda_evidence *e, const char *rival) {
    if (rival && !strcmp(rival, "nouveau"))
        return "Install NVIDIA's driver and keep nouveau off the card: echo 'blacklist nouveau' | sudo tee "
               "/etc/modprobe.d/no-nouveau.conf, then rebuild the initramfs and reboot.";
    if (rival)
        return SAY(
            "Take the card back from %s, which is set up under /etc/modprobe.d or on the kernel's command "
            "line, then: sudo modprobe nvidia",
            rival);
    if (e->machine.has_secure_boot)
        return "Run sudo modprobe nvidia. If it says that the key was rejected, install your distribution's signed "
               "module, or enrol the key: sudo mokutil --import /var/lib/dkms/mok.pub";
    return "Run sudo modprobe nvidia. If there is no such module, install NVIDIA's driver, or after a kernel "
           "upgrade rebuild it: sudo dkms autoinstall";
}

/* A sandbox may hide /proc/driver though the module works, which NVML then shows. */
bool module_is_not_loaded(const cuda_evidence *e, finding *found) {
    bool works = find_node(e, CONTROL_NODE) && e->nvml.result == NVML_SUCCESS;
    if (!e->gpus.count || e->has_module || e->discovery.is_wsl || works) return false;
    const char *rival = rival_driver(e), *why = "";
    if (e->machine.has_secure_boot) why = ", likely because Secure Boot refuses it";
    if (rival) why = SAY(": %s holds the card", rival);
    return conclude(found, SAY("NVIDIA's kernel module is not loaded%s", why),
                    SAY("%s, and there is no /proc/driver/nvidia%s", sign_of_gpu(e),
                        e->nvml.result == NVML_DRIVER_NOT_LOADED ? "; NVML gives Driver Not Loaded (9)" : ""),
                    remedy_for_module(e, rival));
}

/* The driver loads that module on first use, so its absence means nothing until the driver has tried. */
bool uvm_is_missing(const cuda_evidence *e, finding *found) {
    bool has_tried = e->symptom.code == CUDA_UNKNOWN || e->symptom.code == CUDA_OPERATING_SYSTEM;
    bool lacks_module =
        is_module_listed(&e->machine, "nvidia") && !is_module_listed(&e->machine, "nvidia_uvm");
    if (!e->has_module || !(has_tried || e->is_replayed) || (!lacks_module && find_node(e, UVM_NODE)))
        return false;
    return conclude(
        found, "the unified memory part of the driver, which CUDA needs and nvidia-smi does not, is missing",
        lacks_module ? "/proc/modules lists nvidia but not nvidia_uvm" : "there is no " UVM_NODE,
        e->machine.container ? "On the host: sudo nvidia-modprobe -u -c=0, then start the container again."
                             : "Run sudo nvidia-modprobe -u -c=0");
}

bool uvm_has_slept(const cuda_evidence *e, finding *found) {
    if (e->symptom.code != CUDA_UNKNOWN || !e->machine.suspend_count) return false;
    return conclude(
        found, "likely the nvidia_uvm module did not survive a suspend",
        SAY(SUSPEND_COUNT " is %ld, and nothing else is amiss", e->machine.suspend_count),
        "End the programs that use CUDA, then: sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm");
}

bool fabric_is_down(const cuda_evidence *e, finding *found) {
    if (e->symptom.code != CUDA_SYSTEM_NOT_READY || !e->nvswitch) return false;
    return conclude(
        found, "the GPUs are joined by an NVSwitch, and the fabric manager has not set it up",
        SAY("an NVSwitch is at %s", e->nvswitch),
        SAY("Install nvidia-fabricmanager of exactly the driver's release%s%s, then: sudo systemctl "
            "enable --now nvidia-fabricmanager",
            e->discovery.module.count ? ", " : "", e->discovery.module.name));
}

/* ---- Device nodes ---- */

bool node_is_not_permitted(const cuda_evidence *e, finding *found) {
    const device_node *node = node_refused_with(e, EACCES);
    if (!node)
        return e->nvml.result == NVML_NO_PERMISSION && !node_refused_with(e, EPERM) &&
               conclude(found, "likely this user may not open the GPU's device nodes",
                        "NVML gives Insufficient Permissions (4)",
                        "See their group with ls -l /dev/nvidia*, join it, and log in again.");
    const char *joining = advise_joining_group(e->memory, node);
    return conclude(
        found, SAY("this user may not open %s", node->path), shown_node(e, node),
        joining ? joining
                : "Run sudo chmod a+rw /dev/nvidia*. To make that last, set NVreg_DeviceFileMode=0666 "
                  "for the nvidia module under /etc/modprobe.d.");
}

bool cgroup_refuses_node(const cuda_evidence *e, finding *found) {
    const device_node *node = node_refused_with(e, EPERM);
    bool is_suspected =
        e->machine.container && e->nvml.result == NVML_UNKNOWN && e->symptom.code == CUDA_NO_DEVICE;
    if (!node && !is_suspected) return false;
    return conclude(
        found, SAY("%sa control group keeps this process from the GPU", unless_sure(node)),
        node ? shown_node(e, node) : SAY("NVML gives Unknown Error (999); %s", e->machine.container),
        e->machine.container
            ? "Remove the container and create it again. It loses the GPU when systemd reloads, unless "
              "it is also given each node: docker run --gpus all --device /dev/nvidiactl --device "
              "/dev/nvidia-uvm --device /dev/nvidia0"
            : "Allow the nodes in the service's DeviceAllow, and turn off its PrivateDevices. This "
              "shows the group: cat /proc/self/cgroup");
}
