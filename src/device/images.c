#include "device/images.h"

#include "device/commands.h"
#include "device/state.h"

static kiln_status check_support(const device *owner) {
    if (owner->driver->images) return check_not_forked(owner);
    return fail(
        KILN_ERROR_DEVICE,
        cause("CUDA code needs an NVIDIA GPU and HIP code an AMD one, and the device is %s", owner->name),
        "Choose cuda:0 or hip:0 with kiln_set_device, or write the kernel in plain C, which runs on any device.");
}

kiln_status compile_image(device *owner, const char *source, const char *const *flags, text *image) {
    TRY(check_support(owner));
    return owner->driver->images->compile(owner->native, source, flags, image);
}

kiln_status load_image(device *owner, const text *image, native_image *loaded) {
    TRY(check_support(owner));
    return owner->driver->images->load(owner->native, image, loaded);
}

kiln_status launch_from_image(stream *on, native_image image, const image_call *call, const buffer_use *uses,
                              int use_count) {
    TRY(check_support(on->owner));
    return submit_command(
        on, &(command){COMMAND_IMAGE, call->name, true, uses, use_count, .as.image = {image, call}});
}
