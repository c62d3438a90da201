/* Looking into compiled code. No driver is told an image's length, so a cut one would have it read past the
 * end. */
#ifndef KILN_DEVICE_IMAGE_FILES_H
#define KILN_DEVICE_IMAGE_FILES_H

#include "base/text.h"

bool lies_within(const text *image, uint64_t start, uint64_t bytes);
/* False if they are not all there. */
bool read_from_image(const text *image, uint64_t start, void *into, size_t bytes);
bool is_elf(const text *image);
bool is_whole_elf(const text *image);

#endif
