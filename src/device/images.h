/* Code that other compilers made. These fail on a device that takes none. */
#ifndef KILN_DEVICE_IMAGES_H
#define KILN_DEVICE_IMAGES_H

#include "device/device.h"

/* As in `image_support`. */
kiln_status compile_image(device *owner, const char *source, const char *const *flags, text *image);
kiln_status load_image(device *owner, const text *image, native_image *loaded);
kiln_status launch_from_image(stream *on, native_image image, const image_call *call, const buffer_use *uses,
                              int use_count);

#endif
