#include "cuda/tree.h"

#include "base/files.h"
#include "base/loader_path.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

arena tree_memory;

void enter_tree(void) {
    clearenv();
    set_system_root(given.scratch);
}

const char *in_tree(const char *paths) {
    string_list parts = split_string(&tree_memory, paths, ":");
    const char *joined = "";
    for (int i = 0; i < parts.count; i++)
        joined = arena_format(&tree_memory, "%s%s%s/%s", joined, i ? ":" : "", given.scratch, parts.items[i]);
    return joined;
}

static const char *with_folders(const char *path) {
    char *whole = arena_format(&tree_memory, "%s", in_tree(path));
    for (char *slash = strchr(whole + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(whole, 0700);
        *slash = '/';
    }
    return whole;
}

static void put_bytes(const char *path, const void *bytes, size_t length) {
    int descriptor = open(with_folders(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
    EXPECT_THAT(descriptor >= 0 && write(descriptor, bytes, length) == (ssize_t)length, "writing %s", path);
    close(descriptor);
}

void put_text(const char *path, const char *content) { put_bytes(path, content, strlen(content)); }
void put_link(const char *path, const char *target) { EXPECT(symlink(target, with_folders(path)) == 0); }

void put_copy(const char *path, const char *of) {
    text content = {0};
    EXPECT_OK(read_file(of, &content));
    put_bytes(path, content.data, content.length);
    free_text(&content);
}

void put_library(const char *path) { put_copy(path, FAKE_DRIVER); }

void put_foreign_library(const char *path) {
    Elf32_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_DYN,
                         .e_machine = EM_386};
    put_bytes(path, &header, sizeof header);
}

bool is_loaded(const char *path) {
    string_list loaded = list_loaded_libraries(&tree_memory);
    return has_string(&loaded, in_tree(path));
}
