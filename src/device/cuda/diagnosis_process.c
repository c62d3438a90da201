/* Rules about this process, and its share of the cards. */
#include "device/cuda/diagnosis_rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Kiln knows of a fork after its own start without any evidence. This is for a parent that started the driver
 * through another library. */
bool process_was_forked(const cuda_evidence *e, finding *found) {
    if (e->symptom.code != CUDA_NOT_INITIALISED || !e->discovery.was_loaded) return false;
    return conclude(
        found, "likely this process was forked after its parent started the driver",
        "libcuda was loaded before Kiln asked for it",
        "Fork before anything uses CUDA, or start the child with exec (in Python, the spawn method).");
}

bool address_space_is_limited(const cuda_evidence *e, finding *found) {
    bool is_starting = e->symptom.symbol == cuda.initialise_symbol;
    bool lacks_memory = e->symptom.code == CUDA_OUT_OF_MEMORY;
    bool cannot_map =
        e->driver && e->driver->objection && strstr(e->driver->objection, "failed to map segment");
    if (e->machine.address_limit && (lacks_memory || cannot_map))
        return conclude(
            found,
            SAY("%sa limit on address space keeps the driver from reserving the many gigabytes it needs",
                unless_sure(is_starting || cannot_map)),
            SAY("ulimit -v is %" PRIu64 " KiB", e->machine.address_limit >> 10),
            "Run ulimit -v unlimited. To limit real memory, use a control group instead.");
    const char *options = getenv("ASAN_OPTIONS");
    if (!lacks_memory || !is_starting || !e->machine.has_address_sanitizer ||
        (options && strstr(options, "protect_shadow_gap=0")))
        return false;
    return conclude(found, "AddressSanitizer guards the addresses that the driver needs",
                    "the sanitizer is in this process, and ASAN_OPTIONS does not lift its guard",
                    "Run export ASAN_OPTIONS=protect_shadow_gap=0");
}

/* ---- CUDA_VISIBLE_DEVICES ---- */

/* The start of a UUID is enough. */
static bool is_known_uuid(const nvml_report *nvml, const char *entry) {
    for (int i = 0; i < nvml->cards.count; i++) {
        const nvml_card *card = &nvml->cards.items[i];
        if (!card->uuid[0] || starts_with(card->uuid, entry)) return true;
        for (int j = 0; j < card->mig_uuids.count; j++)
            if (starts_with(card->mig_uuids.items[j], entry)) return true;
    }
    return false;
}

/* The driver reads up to the first entry that it cannot use, so only the first can leave it with nothing. */
const char *fault_in_visible_devices(const cuda_evidence *e) {
    if (!e->visible) return NULL;
    bool has_nvml = e->nvml.result == NVML_SUCCESS;
    int count = has_nvml ? e->nvml.cards.count : e->gpus.count;
    if (has_nvml && !count) return NULL;
    const char *first = split_string(e->memory, e->visible, ",").items[0];
    if (!*first) return "an empty entry hides every GPU";
    if (starts_with(first, "MIG-GPU-"))
        return NULL; /* Before release 470, instances had no UUID of their own. */
    if (starts_with(first, "GPU-") || starts_with(first, "MIG-"))
        return has_nvml && !is_known_uuid(&e->nvml, first) ? "no GPU or MIG instance has that UUID" : NULL;
    char *end;
    long index = strtol(first, &end, 10);
    if (end == first || index < 0) return "that is neither an index nor a UUID";
    return count && index >= count ? SAY("the last GPU has index %d", count - 1) : NULL;
}

bool variable_hides_gpus(const cuda_evidence *e, finding *found) {
    const char *fault = e->symptom.code == CUDA_NO_DEVICE ? fault_in_visible_devices(e) : NULL;
    if (!fault) return false;
    return conclude(
        found, SAY("CUDA_VISIBLE_DEVICES is \"%.200s\", which selects no GPU", e->visible), fault,
        "Run unset CUDA_VISIBLE_DEVICES, or set it to an index or a UUID that nvidia-smi -L lists. To "
        "use no GPU on purpose, set KILN_DEVICE=cpu.");
}

/* ---- The cards' modes ---- */

bool mig_has_no_instance(const cuda_evidence *e, finding *found) {
    for (int i = 0; e->symptom.code == CUDA_NO_DEVICE && i < e->nvml.cards.count; i++) {
        const nvml_card *card = &e->nvml.cards.items[i];
        if (card->mig_mode != 1 || card->mig_uuids.count) continue;
        return conclude(
            found, SAY("MIG is on for the %s, and it has no instance to compute on", card->name),
            SAY("NVML lists no MIG device on GPU %d", i),
            SAY("Create one: sudo nvidia-smi mig -i %d -cgi 0 -C. Or turn MIG off: sudo nvidia-smi -i %d "
                "-mig 0",
                i, i));
    }
    return false;
}

static const char *mode_that_excludes(const cuda_evidence *e, const nvml_card *card) {
    if (card->compute_mode == NVML_COMPUTE_PROHIBITED) return "prohibited";
    if (card->compute_mode != NVML_COMPUTE_EXCLUSIVE) return NULL;
    if (!card->processes.count) return "exclusive";
    return SAY("exclusive, and process %" PRId64 " holds it", card->processes.items[0].pid);
}

bool compute_mode_excludes(const cuda_evidence *e, finding *found) {
    if (e->symptom.code != CUDA_DEVICE_UNAVAILABLE) return false;
    const char *modes = NULL;
    for (int i = 0; i < e->nvml.cards.count; i++) {
        const char *mode = mode_that_excludes(e, &e->nvml.cards.items[i]);
        if (mode)
            modes =
                SAY("%s%sthe compute mode of GPU %d is %s", modes ? modes : "", modes ? "; " : "", i, mode);
    }
    if (!modes && e->nvml.result == NVML_SUCCESS) return false;
    return conclude(
        found, SAY("%sthe GPU is reserved for another process, or closed to computing", unless_sure(modes)),
        modes ? modes : "NVML is not there to ask",
        "Wait for it, or choose another GPU with KILN_DEVICE=cuda:1. To share it: sudo nvidia-smi -c "
        "DEFAULT");
}
