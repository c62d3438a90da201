#include "io/foreign.h"

#include "base/error.h"

#include <string.h>

static const struct format {
    size_t offset;
    const char *signature, *description, *remedy;
} formats[] = {
    {0, "PK\3\4", "a zip archive, such as .npz", "Unzip it, and load one of the .npy files inside."},
    {0, "PK\5\6", "an empty zip archive, such as .npz", "Save the array with numpy.save."},
    {0, "\x89HDF", "an HDF5 file", "Read the data set with h5py, and save it with numpy.save."},
    {0, "CDF\1", "a NetCDF file", "Read the variable with netCDF4, and save it with numpy.save."},
    {0, "CDF\2", "a NetCDF file", "Read the variable with netCDF4, and save it with numpy.save."},
    {0, "MATLAB", "a MATLAB file", "Read it with scipy.io.loadmat, and save the array with numpy.save."},
    {0, "%%MatrixMarket", "a Matrix Market file", "Read it with sparse.load, or kiln_sparse_load in C."},
    {0, "\x1f\x8b", "compressed with gzip", "Decompress it with gunzip first."},
    {0, "\x89PNG", "a PNG image", "Decode it to an array, and save that with numpy.save."},
    {0, "\xff\xd8\xff", "a JPEG image", "Decode it to an array, and save that with numpy.save."},
    {0, "\x80\4\x95", "a Python pickle", "Unpickle it if you trust it, and save the array with numpy.save."},
    {0, "\x80\5\x95", "a Python pickle", "Unpickle it if you trust it, and save the array with numpy.save."},
    {0, "version https://git-lfs", "a Git LFS pointer", "Fetch the real file with git lfs pull."},
    {2, "NUMPY", "a .npy file that was re-encoded as text", "Copy the original again, in binary mode."},
    {3, "NUMPY", "a .npy file that was re-encoded as text", "Copy the original again, in binary mode."},
    {8, "{\"", "like a safetensors file", "Read the tensor in Python, and save it with numpy.save."},
};

static bool is_text(const char *start, size_t length) {
    if (length >= 2 && (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2))) return true;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)start[i] < ' ' && start[i] != '\t' && start[i] != '\r' && start[i] != '\n')
            return false;
    return true;
}

static kiln_status refuse(const char *path, const char *description, const char *remedy_text) {
    return fail(KILN_ERROR_FORMAT, cause("%s is not a .npy file: it is %s", path, description), remedy_text);
}

kiln_status fail_on_foreign_file(const char *path, const char *start, size_t length) {
    if (length == 0) return refuse(path, "empty", "Check that whatever writes it has finished.");
    for (const struct format *known = formats; known < formats + COUNT_OF(formats); known++) {
        size_t signature_bytes = strlen(known->signature);
        if (known->offset + signature_bytes <= length &&
            !memcmp(start + known->offset, known->signature, signature_bytes))
            return refuse(path, known->description, known->remedy);
    }
    if (is_text(start, length))
        return refuse(path, "text, such as CSV",
                      "Read it with numpy.loadtxt, and save that with numpy.save.");
    return refuse(path, "binary data without the .npy signature", "Save the array with numpy.save.");
}
