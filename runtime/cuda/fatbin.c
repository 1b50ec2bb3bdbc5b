#include "cuda/fatbin.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

// The first is from CUDA's fatbinary_section.h. NVIDIA does not publish the others, so
// test/cuda/interface.sh tries them on each kind of output of nvcc.
struct wrapper {
    uint32_t magic, version;
    const struct container *container;
};

struct container {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct image {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size;
    uint32_t other_words[5];
    uint64_t flags, other_word, full_size;
};

#define CONTAINER_MAGIC UINT32_C(0xba55ed50)
enum { KIND_PTX = 1, KIND_ELF = 2 };
enum { IS_LZ4 = 0x2000, IS_ZSTD = 0x8000 };

// Separate compilation lists the functions whose addresses are taken, between two marks. Without
// it, such a pointer is an offset in a table, and means the same in every process.
static bool takes_addresses(const char *file) {
    static const int32_t none[] = {0, -2, 0, -3};
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (const Elf64_Shdr *each = sections; each < sections + header->e_shnum; each++)
        if (strcmp(file + sections[header->e_shstrndx].sh_offset + each->sh_name,
                   ".nv.callgraph") == 0)
            return !memmem(file + each->sh_offset, each->sh_size, none, sizeof none);
    return false;
}

#define HAS(text) (memmem(bytes, size, text, sizeof(text) - 1) != NULL)

static enum fatbin_hazard search(int kind, const char *bytes, size_t size) {
    bool allocates = kind == KIND_ELF ? HAS("\0malloc\0") : HAS(") malloc\n");
    bool points_to_code = kind == KIND_ELF ? HAS("\0_ZTV") || takes_addresses(bytes) : HAS(" _ZTV");
    return (allocates ? FATBIN_ALLOCATES : 0) | (points_to_code ? FATBIN_POINTS_TO_CODE : 0);
}

// CUDA 12 may use LZ4. Every Linux has that library, but few have its header.
static bool decompress(const struct image *image, const char *packed, char *full) {
    if (image->flags & IS_ZSTD)
        return ZSTD_decompress(full, image->full_size, packed, image->compressed_size) ==
               image->full_size;
    void *library = dlopen("liblz4.so.1", RTLD_LAZY);
    int (*lz4)(const char *, char *, int, int) =
        library ? (__typeof__(lz4))dlsym(library, "LZ4_decompress_safe") : NULL;
    return lz4 && lz4(packed, full, (int)image->compressed_size, (int)image->full_size) > 0;
}

static enum fatbin_hazard examine(const struct image *image) {
    const char *bytes = (const char *)image + image->header_size;
    if (!(image->flags & (IS_LZ4 | IS_ZSTD)))
        return search(image->kind, bytes, image->size);
    char *full = calloc(1, image->full_size);
    enum fatbin_hazard found = full && decompress(image, bytes, full)
                                   ? search(image->kind, full, image->full_size)
                                   : FATBIN_IS_UNREADABLE;
    free(full);
    return found;
}

// All its images are of the same source. Machine code comes first, and has lost what is unused.
enum fatbin_hazard fatbin_examine(const void *wrapper) {
    const struct container *container = ((const struct wrapper *)wrapper)->container;
    if (container->magic != CONTAINER_MAGIC)
        return FATBIN_IS_UNREADABLE;
    const char *first = (const char *)container + container->header_size;
    for (const char *at = first; at + sizeof(struct image) <= first + container->size;) {
        const struct image *image = (const void *)at;
        if (image->kind == KIND_PTX || image->kind == KIND_ELF)
            return examine(image);
        at += image->header_size + image->size;
    }
    return container->size ? FATBIN_IS_UNREADABLE : 0;
}
