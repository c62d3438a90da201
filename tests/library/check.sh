#!/bin/sh
# Usage: check.sh FUNCTION ARGUMENT...   Runs one of the checks below.
set -eu
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

skip() {
    echo "skip $check: $1"
    exit 77
}

# Usage: expect_no_match REASON GREP_ARGUMENT...
expect_no_match() {
    reason=$1
    shift
    grep "$@" && status=0 || status=$?
    if [ $status != 1 ]; then
        echo "$reason" >&2
        exit 1
    fi
}

needs_only_the_c_library() {
    ldd "$1" >"$scratch/needed"
    grep -q 'libc\.so' "$scratch/needed"
    expect_no_match "These are not parts of the C library." \
        -Ev 'linux-vdso|/ld-|^\s*lib(c|m|dl|pthread)\.so' "$scratch/needed"
}

exports_only_kiln_names() {
    nm --defined-only --extern-only --print-file-name "$@" >"$scratch/names"
    grep -q ' kiln_add$' "$scratch/names"
    expect_no_match "These names could collide with a program's." -v ' kiln_[a-z0-9_]*$' "$scratch/names"
}

links_statically() {
    "$1" -std=c11 -Iinclude tests/programs/first.c "$2" -pthread -ldl -lm -o "$scratch/first"
    KILN_DEVICE=cpu "$scratch/first"
}

includes_no_cuda_header() {
    expect_no_match "Kiln must build without a vendor's toolkit." \
        -rnE '^\s*#\s*include\s*[<"](cuda|cublas|cudnn|cufft|curand|cusolver|cusparse|nvrtc|nvml|hip/)[^/]*[>"]' \
        --include='*.[ch]' cli examples include kernels src
}

compiles_without_warnings() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
    for program in first heat; do
        "$1" -std=c11 -Wall -Wextra -pedantic -Werror -O2 -Iinclude -c tests/programs/$program.c -o "$scratch/object"
    done
}

# The cache is empty, so that the run compiles its kernels too. libcuda and libnvidia-* are the driver's.
opens_no_toolkit_file() {
    "$1" | grep -qx cuda:0 || skip "this machine has no NVIDIA GPU"
    KILN_DEVICE=cuda:0 KILN_CACHE_DIR=$scratch/cache LD_DEBUG=files LD_DEBUG_OUTPUT=$scratch/opened "$2"
    grep -q 'file=.*libcuda\.so' "$scratch"/opened.*
    expect_no_match "These files belong to the CUDA toolkit." \
        -E 'file=\S*lib(cudart|cublas|cudnn|cufft|cupti|curand|cusolver|cusparse|nvrtc|nvJitLink|nvvm)' \
        "$scratch"/opened.*
}

check=$1
"$@"
