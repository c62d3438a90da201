#include "device/gpu_errors.h"

#include "base/error.h"

kiln_status fail_with_finding(const finding *root, kiln_status status) {
    return fail_as(root->id, status, cause("%s (%s)", root->cause, root->evidence), root->remedy);
}

kiln_status fail_after_fork(void) {
    return fail_as(
        "forked", KILN_ERROR_DEVICE,
        "this process was forked after its parent opened the GPU, and the driver does not survive a fork",
        "Fork before the first use of Kiln, or start the child with exec (in Python, the spawn method).");
}

kiln_status fail_on_kernel_name(const char *name) {
    return fail(KILN_ERROR_NAME, cause("the module has no kernel named \"%.200s\"", name),
                "Declare the kernel extern \"C\", or give its mangled name.");
}

const char *describe_extents(const char *name, const launch_extents *extents) {
    const uint32_t *groups = extents->groups, *size = extents->group_size;
    return cause("%s was given (%u, %u, %u) groups of (%u, %u, %u) threads and %u bytes of shared memory",
                 name, groups[0], groups[1], groups[2], size[0], size[1], size[2], extents->shared_bytes);
}
