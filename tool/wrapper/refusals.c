#include "wrapper/refusals.h"

#include "common/fail.h"
#include "common/text.h"
#include "common/words.h"
#include "libc/functions.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The file is the linker's own work, so its offsets can be trusted.
static void list_imports(const char *file, struct words *names) {
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++) {
        const ElfW(Sym) *symbols = (const void *)(file + section->sh_offset);
        for (size_t i = 1; section->sh_type == SHT_DYNSYM && i < section->sh_size / sizeof *symbols;
             i++)
            if (symbols[i].st_shndx == SHN_UNDEF)
                words_add(names, file + sections[section->sh_link].sh_offset + symbols[i].st_name);
    }
}

static void read_imports(const char *path, struct words *names) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (file == MAP_FAILED)
        return;
    if (size >= sizeof(ElfW(Ehdr)) && memcmp(file, ELFMAG, SELFMAG) == 0 &&
        file[EI_CLASS] == ELFCLASS64)
        list_imports(file, names);
    munmap(file, size);
}

static bool has(const struct words *names, const char *name) {
    for (size_t i = 0; i < names->count; i++)
        if (text_equal(names->items[i], name))
            return true;
    return false;
}

void refusals_report(const char *path) {
    struct words names = {0};
    read_imports(path, &names);
    bool has_loop = has(&names, "resil_loop_open");
    for (size_t i = 0; has_loop && i < names.count; i++) {
        const struct libc_group *group = libc_function_of(names.items[i]).group;
        if (group && group->class == LIBC_REFUSED)
            say("warning: a protected job of %s ends if it calls %s, which %s; %s", path,
                names.items[i], group->reason, group->cure);
    }
    if (has_loop && has(&names, "resil_pass_obstacle"))
        say("warning: %s may put data on a device, which cannot be saved; `resil explain` shows "
            "where",
            path);
    if (has_loop && (has(&names, "__asan_init") || has(&names, "__tsan_init")))
        say("warning: the sanitizer in %s takes over the heap, so its loop is refused; link it "
            "without -fsanitize=address or thread",
            path);
    words_free(&names);
}
