/* AMD's HIP runtime, opened at run time, and the cards that it sees. */
#ifndef KILN_DEVICE_HIP_RUNTIME_H
#define KILN_DEVICE_HIP_RUNTIME_H

#include "base/error.h"
#include "base/symbols.h"
#include "device/gpu_errors.h"
#include "device/hip/declarations.h"
#include "device/hip/topology.h"

enum { HIP_CONSTANTS(AS_CONSTANT) HIP_LAUNCH_MARKS(AS_CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration. */
#define HIP_AS_MEMBER(type, member, offset_before_6, offset) type member;

typedef struct {
    HIP_PROPERTIES(HIP_AS_MEMBER)
    const char *chip;     /* What it loads code for, without the features that follow in `gcnArchName`. */
    const amd_gpu *known; /* What the kernel says of it, or NULL. */
    bool is_integrated;
    finding mismatch; /* Its id is NULL unless an override makes the card unsafe to use. */
} hip_card;

typedef struct {
    amd_gpus gpus;
    const char *gfx_override; /* As `apply_gfx_override` gives it. */
    shared_library library;
    int major, minor;
    int device_count;
    hip_card *cards;
    saved_error symptom; /* Why there is no device, as it was first met. */
    HIP_FUNCTIONS(AS_POINTER)
} hip_runtime;

/* Filled by `start_hip`. */
extern hip_runtime hip;

/* Opens and initialises the runtime, once; a failure is repeated for ever. A machine that shows no AMD GPU
 * succeeds with no devices and is not searched for ROCm, and so does one whose only GPU is integrated and
 * that has no ROCm. */
kiln_status start_hip(void);
/* Whether a setting says that there is to be an AMD GPU. */
bool is_hip_asked_for(void);
/* Whether this process is a child of the one that started the runtime, and so cannot use it. */
bool hip_is_forked(void);
/* Discrete cards come before integrated ones. */
int hip_device_in_turn(int turn);

/* Names the call, the code and a remedy. `detail`, which may be NULL, is added to the cause. */
kiln_status fail_in_hip(const char *symbol, int result, const char *detail);

static inline kiln_status check_hip(const char *symbol, int result) {
    return result == hipSuccess ? KILN_OK : fail_in_hip(symbol, result, NULL);
}

/* Calls a function of the runtime, and gives a kiln_status. */
#define HIP_CALL(function, ...) check_hip(#function, hip.function(__VA_ARGS__))

#endif
