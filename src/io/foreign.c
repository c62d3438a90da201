#include "io/foreign.h"

#include "base/error.h"
#include "io/formats.h"
#include "io/words.h"

#include <string.h>

static const struct format {
    size_t offset;
    const char *signature, *description, *remedy;
} formats[] = {
    {0, "\x89HDF", "an HDF5 file", "Read the data set with h5py, and save it with numpy.save."},
    {0, "CDF\1", "a NetCDF file", "Read the variable with netCDF4, and save it with numpy.save."},
    {0, "CDF\2", "a NetCDF file", "Read the variable with netCDF4, and save it with numpy.save."},
    {0, "MATLAB", "a MATLAB file", "Read it with scipy.io.loadmat, and save the array with numpy.save."},
    {0, "\x1f\x8b", "compressed with gzip", "Decompress it with gunzip first."},
    {0, "\x89PNG", "a PNG image", "Decode it to an array, and save that with numpy.save."},
    {0, "\xff\xd8\xff", "a JPEG image", "Decode it to an array, and save that with numpy.save."},
    {0, "\x80\4\x95", "a Python pickle", "Unpickle it if you trust it, and save the array with numpy.save."},
    {0, "\x80\5\x95", "a Python pickle", "Unpickle it if you trust it, and save the array with numpy.save."},
    {0, "version https://git-lfs", "a Git LFS pointer", "Fetch the real file with git lfs pull."},
    {2, "NUMPY", "a .npy file that was re-encoded as text", "Copy the original again, in binary mode."},
    {3, "NUMPY", "a .npy file that was re-encoded as text", "Copy the original again, in binary mode."},
    {0, "\xd0\xcf\x11\xe0", "a document such as an Excel .xls file", "Save the sheet as CSV."},
    {0, "PAR1\x15", "a Parquet file", "Read it with pandas, and save the array with numpy.save."},
    {0, "GGUF\3", "a GGUF file", "Convert it to safetensors."},
    {0,
     "\xfd"
     "7zXZ",
     "compressed with xz", "Decompress it with unxz first."},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", "Decompress it with unzstd first."},
    {4, "1AY&SY", "compressed with bzip2", "Decompress it with bunzip2 first."},
};

static kiln_status refuse(const input_file *file, const char *description, const char *remedy_text) {
    return fail(KILN_ERROR_FORMAT, cause("cannot load %s: it is %s", file->bytes.name, description),
                remedy_text);
}

kiln_status refuse_known_foreign_file(const input_file *file) {
    for (const struct format *known = formats; known < formats + COUNT_OF(formats); known++) {
        size_t signature_bytes = strlen(known->signature);
        if (known->offset + signature_bytes <= file->start_length &&
            !memcmp(file->start + known->offset, known->signature, signature_bytes))
            return refuse(file, known->description, known->remedy);
    }
    return KILN_OK;
}

kiln_status refuse_unknown_file(const input_file *file) {
    if (file->start_length == 0) return refuse(file, "empty", "Check that whatever writes it has finished.");
    return refuse(file, "binary data of no format that Kiln knows",
                  "Save the array with numpy.save, or a table as UTF-8 text.");
}

kiln_status refuse_foreign_suffix(const char *path) {
    static const char *const suffixes[] = {
        "h5",      "hdf",   "hdf5", "he5",  "nc",   "nc4",  "cdf",  "mat",    "fits",   "fit",     "zarr",
        "nii",     "vtk",   "vti",  "vtu",  "jld",  "jld2", "rds",  "rda",    "rdata",  "parquet", "arrow",
        "feather", "orc",   "avro", "xls",  "xlsx", "xlsm", "ods",  "sqlite", "json",   "jsonl",   "yaml",
        "yml",     "toml",  "xml",  "html", "pt",   "pth",  "ckpt", "pkl",    "pickle", "joblib",  "onnx",
        "gguf",    "keras", "jpg",  "jpeg", "tif",  "tiff", "gif",  "bmp",    "webp",   "avif",    "jxl",
        "exr",     "pbm",   "pgm",  "ppm",  "pnm",  "svg",  "pdf",  "eps",    "wav",    "flac",    "mp3",
        "mp4",     "gz",    "bz2",  "xz",   "zst",  "lz4",  "zip",  "7z",     "tar",    "tgz",
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++)
        if (is_same_word(dot + 1, suffixes[i]))
            return fail(KILN_ERROR_VALUE, cause("cannot write %s: Kiln does not write %s files", path, dot),
                        "End the name with the suffix of one of these formats:" FORMAT_NAMES
                        ". To keep the name, give one of them as the format (--format in the command).");
    return KILN_OK;
}
