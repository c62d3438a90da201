/* The steps that concern NVIDIA's driver. The rules are those that the library's own errors use. */
#include "doctor/steps.h"

#include "base/error.h"
#include "base/settings.h"
#include "device/cuda/failure.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- Evidence ---- */

static void list_hardware(examination *exam, const cuda_evidence *e) {
    if (!e->is_present) add_fact(exam, &exam->facts, "GPU", "none of NVIDIA's");
    for (int i = 0; i < e->gpus.count; i++) {
        const pci_device *slot = e->gpus.items[i];
        add_fact(
            exam, &exam->facts, "PCI",
            SAY("%s, held by %s", file_name_of(slot->folder), slot->driver ? slot->driver : "no driver"));
    }
    for (int i = 0; i < e->nvml.cards.count; i++) {
        const nvml_card *card = &e->nvml.cards.items[i];
        add_fact(exam, &exam->facts, SAY("GPU %d", i),
                 card->result != NVML_SUCCESS
                     ? SAY("NVML gives error %d", card->result)
                     : SAY("%s, capability %d.%d%s", card->name, card->capability / 10, card->capability % 10,
                           card->mig_mode == 1 ? SAY(", MIG instances: %d", card->mig_uuids.count) : ""));
    }
    for (int i = 0; i < e->nodes.count; i++)
        add_fact(exam, &exam->facts, e->nodes.items[i].path, describe_node(exam->memory, &e->nodes.items[i]));
}

static void list_driver_parts(examination *exam, const cuda_evidence *e) {
    if (e->discovery.module.count)
        add_fact(exam, &exam->facts, "kernel module", SAY("%s", e->discovery.module.name));
    for (int i = 0; i < e->discovery.candidates.count; i++) {
        const driver_candidate *each = &e->discovery.candidates.items[i];
        add_fact(exam, &exam->facts, "libcuda",
                 SAY("%s (%s)%s%s", each->file.real_path, each->file.origin, each->objection ? " " : "",
                     each->objection ? each->objection : ""));
    }
    if (e->nvml.file.path)
        add_fact(exam, &exam->facts, "NVML",
                 SAY("%s%s", e->nvml.file.real_path,
                     e->nvml.result ? SAY(" gives error %d", e->nvml.result) : ""));
}

static void list_surroundings(examination *exam, const cuda_evidence *e) {
    const machine_facts *machine = &e->machine;
    add_fact(exam, &exam->facts, "WSL", e->discovery.is_wsl ? "/dev/dxg exists" : NULL);
    add_fact(exam, &exam->facts, "container", machine->container);
    add_fact(exam, &exam->facts, "Slurm", machine->job_gpus ? machine->job_gpus : machine->cluster);
    if (machine->address_limit)
        add_fact(exam, &exam->facts, "ulimit -v", SAY("%" PRIu64 " KiB", machine->address_limit >> 10));
    if (e->visible) add_fact(exam, &exam->facts, "CUDA_VISIBLE_DEVICES", SAY("\"%s\"", e->visible));
    add_fact(exam, &exam->facts, "LD_LIBRARY_PATH", getenv("LD_LIBRARY_PATH"));
    for (int i = 0; i < SETTING_COUNT; i++)
        add_fact(exam, &exam->facts, setting_names[i], setting(setting_names[i]));
}

kiln_status survey_nvidia(examination *exam, const char *subject) {
    (void)subject;
    cuda_evidence evidence;
    gather_cuda_evidence(exam->memory, &(cuda_symptom){0}, &evidence);
    list_hardware(exam, &evidence);
    list_driver_parts(exam, &evidence);
    list_surroundings(exam, &evidence);
    return KILN_OK;
}

/* ---- Trials ---- */

/* For a failure that no rule explains. */
static finding from_last_error(examination *exam, const char *evidence) {
    const kiln_error *error = kiln_last_error();
    return (finding){*error->id ? error->id : "device-failed", SEVERITY_ERROR, SAY("%s", error->cause),
                     evidence, SAY("%s", error->remedy)};
}

static int first_capability(void) {
    int device, major, minor;
    if (!cuda.device_count || cuda.get_device(&device, 0) != CUDA_SUCCESS ||
        cuda.get_device_attribute(&major, CUDA_DEVICE_CAPABILITY_MAJOR, device) != CUDA_SUCCESS ||
        cuda.get_device_attribute(&minor, CUDA_DEVICE_CAPABILITY_MINOR, device) != CUDA_SUCCESS)
        return 0;
    return 10 * major + minor;
}

static cuda_evidence diagnose(examination *exam, cuda_symptom symptom) {
    cuda_evidence evidence;
    gather_cuda_evidence(exam->memory, &symptom, &evidence);
    diagnose_cuda(&evidence, &exam->findings);
    return evidence;
}

/* The library takes some failures for a machine without a GPU. Says whether one was expected. */
static bool explain_lack_of_gpus(examination *exam, kiln_status status) {
    cuda_symptom symptom = latest_cuda_symptom();
    if (!symptom.message) symptom = (cuda_symptom){"the driver counts no GPU", .code = CUDA_NO_DEVICE};
    finding unexplained = status != KILN_OK
                              ? from_last_error(exam, "the driver did not start")
                              : (finding){"device-failed", SEVERITY_ERROR, "the driver does not see the GPU",
                                          symptom.message, "Check that nvidia-smi lists it."};
    cuda_evidence evidence = diagnose(exam, symptom);
    if ((status != KILN_OK || evidence.is_present) && is_healthy(exam)) add_finding(exam, unexplained);
    diagnose_avoided_driver(&evidence, &exam->findings);
    return evidence.is_expected;
}

kiln_status start_nvidia(examination *exam, const char *subject) {
    kiln_status status = start_cuda();
    bool has_cuda = cuda.device_count || explain_lack_of_gpus(exam, status);
    if (!is_healthy(exam)) add_fact(exam, &exam->trials, subject, "FAILED");
    if (cuda.device_count)
        add_fact(exam, &exam->trials, subject,
                 SAY("%s started, for CUDA %d.%d", cuda.library.path, cuda.version / 1000,
                     cuda.version % 1000 / 10));
    for (int i = 0; i < cuda.device_count; i++) ARENA_PUSH(exam->memory, &exam->devices, SAY("cuda:%d", i));
    check_optional_libraries(exam,
                             &(machine_fit){.cuda_version = cuda.version, .capability = first_capability()},
                             has_cuda ? ~(1u << FAMILY_ROCM) : 1u << FAMILY_HOST);
    return KILN_OK;
}

kiln_status review_nvidia(examination *exam, const char *subject) {
    (void)subject;
    if (start_cuda() != KILN_OK) return KILN_OK;
    cuda_evidence evidence = diagnose(exam, (cuda_symptom){0});
    diagnose_avoided_driver(&evidence, &exam->findings);
    return KILN_OK;
}

kiln_status explain_nvidia_mishap(examination *exam, const char *subject) {
    diagnose(exam, (cuda_symptom){.message = subject});
    return KILN_OK;
}

void explain_failed_trial(examination *exam, const char *device_name) {
    finding unexplained = from_last_error(exam, SAY("%s did not run the trial kernel", device_name));
    cuda_symptom symptom = latest_cuda_symptom();
    if (symptom.message && starts_with(device_name, "cuda")) diagnose(exam, symptom);
    if (is_healthy(exam)) add_finding(exam, unexplained);
}
