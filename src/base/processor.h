/* The processor that Kiln is built for, as ELF files and folders of libraries name it. */
#ifndef KILN_BASE_PROCESSOR_H
#define KILN_BASE_PROCESSOR_H

#include <elf.h>

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#define NATIVE_PROCESSOR "x86_64"
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#define NATIVE_PROCESSOR "aarch64"
#elif defined(__powerpc64__)
#define NATIVE_MACHINE EM_PPC64
#define NATIVE_PROCESSOR "powerpc64le"
#elif defined(__riscv)
#define NATIVE_MACHINE EM_RISCV
#define NATIVE_PROCESSOR "riscv64"
#else
#define NATIVE_MACHINE EM_NONE
#define NATIVE_PROCESSOR "unknown"
#endif

/* Debian's and Ubuntu's folder under /usr/lib. */
#define NATIVE_TRIPLET NATIVE_PROCESSOR "-linux-gnu"

#endif
