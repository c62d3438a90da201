#include "base/library_file.h"

#include "base/processor.h"
#include "base/system_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *processor_name(unsigned machine) {
    switch (machine) {
    case EM_386: return "x86";
    case EM_X86_64: return "x86-64";
    case EM_ARM: return "Arm";
    case EM_AARCH64: return "AArch64";
    case EM_PPC64: return "POWER";
    case EM_RISCV: return "RISC-V";
    default: return "foreign";
    }
}

static void find_fault(library_file *file, file_kind kind, const char *problem) {
    file->kind = kind;
    file->problem = problem;
}

/* The class and the machine are at the same offsets in 32- and 64-bit headers. */
static void judge_header(arena *memory, const Elf64_Ehdr *header, uint64_t file_bytes, library_file *file) {
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) {
        find_fault(file, FILE_BROKEN, file_bytes ? "is not an ELF file" : "is empty");
        return;
    }
    file->elf_bits = header->e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
    if (file->elf_bits != 64 || (NATIVE_MACHINE != EM_NONE && header->e_machine != NATIVE_MACHINE))
        find_fault(
            file, FILE_WRONG_ELF_CLASS,
            arena_format(memory, "has the wrong ELF class: it is %d-bit %s, and this process is 64-bit %s",
                         file->elf_bits, processor_name(header->e_machine), processor_name(NATIVE_MACHINE)));
    else if (file_bytes < sizeof *header || header->e_shoff > file_bytes)
        find_fault(file, FILE_BROKEN, "is cut short"); /* Loading it would end in SIGBUS. */
    else if (strstr(file->real_path, "/stubs/"))
        find_fault(file, FILE_STUB, "is a stub, which is only for linking");
}

static bool read_header(const char *path, Elf64_Ehdr *header, struct stat *status) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    bool is_read = fstat(descriptor, status) == 0 && read(descriptor, header, sizeof *header) >= 0;
    int reason = errno;
    close(descriptor);
    errno = reason;
    return is_read;
}

bool inspect_library(arena *memory, const char *path, const char *origin, library_file *file) {
    struct stat status;
    if (lstat(path, &status) != 0) return false;
    const char *real_path = resolve_path(memory, path);
    *file = (library_file){.path = path, .real_path = real_path ? real_path : path, .origin = origin};
    const char *suffix = strstr(file_name_of(file->real_path), ".so.");
    if (suffix) file->release = parse_release(suffix + strlen(".so."));
    Elf64_Ehdr header = {0};
    if (!real_path)
        find_fault(file, FILE_BROKEN, "is a link that leads nowhere");
    else if (!read_header(path, &header, &status))
        find_fault(file, FILE_BROKEN, arena_format(memory, "cannot be read: %s", strerror(errno)));
    else
        judge_header(memory, &header, (uint64_t)status.st_size, file);
    return true;
}
