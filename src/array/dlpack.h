/* DLPack's binary interface, version 1.0. The struct tags are the ones that users know them by. */
#ifndef KILN_ARRAY_DLPACK_H
#define KILN_ARRAY_DLPACK_H

#include "device/outside.h"

enum { DLPACK_MAJOR = 1, DLPACK_MINOR = 0 };
enum { DLPACK_READ_ONLY = 1, DLPACK_IS_COPY = 2 };
enum {
    DLPACK_SIGNED = 0,
    DLPACK_UNSIGNED = 1,
    DLPACK_FLOAT = 2,
    DLPACK_BFLOAT = 4,
    DLPACK_COMPLEX = 5,
    DLPACK_BOOL = 6
};

typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} dlpack_type;

typedef struct {
    void *data;
    dlpack_device device;
    int32_t rank;
    dlpack_type type;
    int64_t *extents, *strides; /* Strides are in elements, and NULL is row-major. */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct DLManagedTensor {
    dlpack_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
} legacy_tensor;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} versioned_tensor;

#endif
