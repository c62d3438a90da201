#include "device/image_files.h"

#include <elf.h>
#include <string.h>

bool lies_within(const text *image, uint64_t start, uint64_t bytes) {
    return start <= image->length && bytes <= image->length - start;
}

bool read_from_image(const text *image, uint64_t start, void *into, size_t bytes) {
    if (!lies_within(image, start, bytes)) return false;
    memcpy(into, image->data + start, bytes);
    return true;
}

bool is_elf(const text *image) { return !strncmp(text_string(image), ELFMAG, SELFMAG); }

bool is_whole_elf(const text *image) {
    Elf64_Ehdr header;
    return is_elf(image) && read_from_image(image, 0, &header, sizeof header) &&
           lies_within(image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize) &&
           lies_within(image, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize);
}
