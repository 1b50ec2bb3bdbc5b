// Notes the memory that the program and its libraries map, so that it can be saved or audited.
#include "files/mappings.h"
#include "files/inputs.h"
#include "files/kernel_audit.h"
#include "job/callers.h"
#include "libc/allocation.h"
#include "libc/set_up_reads.h"
#include "state/anonymous.h"
#include "state/areas.h"
#include "state/foreign.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

// Open MPI and UCX look these functions up and overwrite their code, to learn of unmapped memory.
// They must find the C library's. A symbol with a version that is not the default one takes the
// calls of linked code, yet dlsym passes it over.
#define UNSEEN_BY_DLSYM(name) __asm__(".symver own_" #name ", " #name "@" LIBC_VERSION ", remove")

// Their code ends in a call of `syscall`, which must not pass for the program's.
#define REAL(name, ...)                                                                            \
    __extension__({                                                                                \
        IN_RUNTIME;                                                                                \
        NEXT(name)(__VA_ARGS__);                                                                   \
    })

static void *map_file(void *start, size_t size, int protection, int flags, int fd, off_t offset) {
    struct opening *opening = descriptors_find(fd);
    bool changes = (protection & PROT_WRITE) && (flags & MAP_TYPE) != MAP_PRIVATE;
    if (!opening->is_nameless)
        file_call_prepare(changes ? CHANGES : LOOKS);
    int original = set_up_reads_map(fd, opening, offset, size);
    bool is_private = original >= 0 ||
                      (file_calls_are_held_back() && !opening->stands_for && !opening->is_nameless);
    // The first mapping shows whether the call is valid.
    void *mapped = REAL(mmap, start, size, protection, flags, fd, offset);
    bool is_anywhere = !(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE));
    void *place = mapped != MAP_FAILED && modules_save_all
                      ? anonymous_reserve_for_file(is_anywhere ? NULL : mapped, size)
                      : NULL;
    if (place && is_anywhere)
        mapped = REAL(mremap, mapped, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    if (mapped != MAP_FAILED && is_private)
        mapped = REAL(mmap, mapped, size, protection, MAP_PRIVATE | MAP_FIXED,
                      original >= 0 ? original : fd, offset);
    opening->reading.has_written |= changes;
    program_note_unseen_read(fd, offset, size, INPUT_MAPPED_LIMIT);
    if (mapped != MAP_FAILED) {
        mappings_remove((struct range){mapped, size});
        mappings_add((struct range){mapped, size}, protection, flags, fd, offset);
    }
    return mapped;
}

static bool is_anonymous(int flags, int fd) {
    struct stat file, zero;
    return (flags & MAP_ANONYMOUS) ||
           (fstat(fd, &file) == 0 && S_ISCHR(file.st_mode) && stat("/dev/zero", &zero) == 0 &&
            file.st_rdev == zero.st_rdev);
}

static void *map_memory(void *start, size_t size, int protection, int flags, int fd, off_t offset,
                        const void *caller) {
    const struct opening *opening = flags & MAP_ANONYMOUS ? NULL : descriptors_find(fd);
    if (opening && opening->kind == OPENING_FILE && S_ISREG(opening->status.st_mode) &&
        !context.runtime_depth)
        return map_file(start, size, protection, flags, fd, offset);
    if (opening && opening->stands_for && S_ISDIR(opening->status.st_mode)) {
        errno = ENODEV;
        return MAP_FAILED;
    }
    const struct module *owner = allocation_owner(caller);
    if (owner && caller_module(caller) == &modules_the_program)
        owner = module_at(0);
    bool is_saved = modules_save_all && module_is_saved(owner) && is_anonymous(flags, fd);
    void *mapped = is_saved
                       ? anonymous_map(start, size, protection, flags,
                                       owner->class == MODULE_ADOPTED && !owner->is_relocatable)
                       : REAL(mmap, start, size, protection, flags, fd, offset);
    if (mapped != MAP_FAILED && (flags & MAP_FIXED) && !context.runtime_depth)
        mappings_remove((struct range){mapped, size});
    if (is_saved)
        return mapped;
    // Reading past the end of a mapped file is a fault.
    struct stat file;
    bool is_of_file = !(flags & MAP_ANONYMOUS) && fstat(fd, &file) == 0;
    if (is_of_file && descriptors_get(fd).is_of_system)
        kernel_audit_allow_mapping(file.st_ino);
    if (is_of_file && file.st_size - offset < (off_t)size)
        size = file.st_size > offset ? (size_t)(file.st_size - offset) : 0;
    bool may_change = (protection & PROT_READ) && (protection & PROT_WRITE);
    // The system's memory is only noted, since the program may come to keep its data there.
    if (mapped != MAP_FAILED && owner &&
        (allocation_is_audited(owner) || (may_change && !is_of_file)))
        foreign_add((struct range){mapped, size}, owner, may_change && allocation_is_audited(owner),
                    true);
    return mapped;
}

UNSEEN_BY_DLSYM(mmap);
RESIL_EXPORT void *own_mmap(void *start, size_t size, int protection, int flags, int fd,
                            off_t offset) {
    return map_memory(start, size, protection, flags, fd, offset, CALLER);
}

UNSEEN_BY_DLSYM(mmap64);
RESIL_EXPORT void *own_mmap64(void *start, size_t size, int protection, int flags, int fd,
                              off64_t offset) {
    return map_memory(start, size, protection, flags, fd, offset, CALLER);
}

UNSEEN_BY_DLSYM(munmap);
RESIL_EXPORT int own_munmap(void *start, size_t size) {
    struct range range = {start, size};
    if (context.runtime_depth || (uintptr_t)start % (uintptr_t)getpagesize())
        return REAL(munmap, start, size);
    mappings_remove(range);
    if (executable.has_units && !area_is_of_mappings(start))
        foreign_change_access(range, FOREIGN_UNMAPPED);
    return anonymous_unmap(range);
}

RESIL_EXPORT int mprotect(void *start, size_t size, int protection) {
    struct range range = {start, size};
    int result = REAL(mprotect, start, size, protection);
    if (result != 0 || context.runtime_depth)
        return result;
    mappings_protect(range, protection);
    anonymous_note_protection(range, protection);
    if (executable.has_units && (protection & (PROT_READ | PROT_WRITE)) != PROT_READ)
        foreign_change_access(range,
                              protection & PROT_WRITE ? FOREIGN_WRITABLE : FOREIGN_UNREADABLE);
    return result;
}

UNSEEN_BY_DLSYM(mremap);
RESIL_EXPORT void *own_mremap(void *start, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    struct range old = {start, old_size};
    bool is_saved = !context.runtime_depth && anonymous_contains(start);
    void *mapped = is_saved ? anonymous_remap(old, size, flags, wanted)
                            : REAL(mremap, start, old_size, size, flags, wanted);
    if (mapped != MAP_FAILED && !context.runtime_depth &&
        (mappings_move(old, (struct range){mapped, size}) || is_saved))
        return mapped;
    const struct module *owner = allocation_owner(CALLER);
    if (mapped != MAP_FAILED && owner && allocation_is_audited(owner)) {
        foreign_remove(start);
        foreign_add((struct range){mapped, size}, owner, true, true);
    }
    return mapped;
}
