// The functions that the loader calls, as rtld-audit(7) describes them.
#include "stage/audit/names.h"
#include "stage/audit/search.h"
#include "stage/client/programs.h"
#include "stage/client/tls.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define RUNTIME_LIBRARY "libresil.so"

static char **program_arguments;
static struct link_map *program;
static bool has_started;

__attribute__((constructor)) static void begin(int count, char **arguments) {
    (void)count;
    program_arguments = arguments;
    client_index();
}

static bool program_needs(const char *library) {
    ElfW(Addr) strings = 0;
    for (const ElfW(Dyn) *at = program->l_ld; at->d_tag != DT_NULL; at++)
        if (at->d_tag == DT_STRTAB)
            strings = at->d_un.d_ptr + (at->d_un.d_ptr < program->l_addr ? program->l_addr : 0);
    for (const ElfW(Dyn) *at = program->l_ld; at->d_tag != DT_NULL; at++)
        if (at->d_tag == DT_NEEDED && strcmp((const char *)strings + at->d_un.d_val, library) == 0)
            return true;
    return false;
}

// LD_PRELOAD names the library twice. Resil's runtime takes the first place, since it must see the
// paths that the program gave.
static const char *choose_preload(void) {
    static char path[PATH_MAX];
    static bool has_chosen;
    bool is_first = !has_chosen;
    has_chosen = true;
    if (is_first && program_needs(RUNTIME_LIBRARY))
        return RUNTIME_LIBRARY;
    Dl_info self;
    dladdr(path, &self);
    snprintf(path, sizeof path, "%.*s" PRELOAD_LIBRARY,
             (int)(strlen(self.dli_fname) - strlen(AUDIT_LIBRARY)), self.dli_fname);
    return path;
}

// No code of the program has run yet, so it can begin again with more room.
static void make_room_for_tls(struct link_map *library) {
#if __GLIBC_PREREQ(2, 36)
    static size_t needed;
    const ElfW(Phdr) * headers;
    for (int count = dlinfo(library, RTLD_DI_PHDR, (void *)&headers), i = 0; i < count; i++)
        needed += headers[i].p_type == PT_TLS ? headers[i].p_memsz + headers[i].p_align : 0;
    char path[PATH_MAX] = "";
    // With no base, the loader was run by name, and has taken some of the arguments.
    if (needed <= tls_room() || !getauxval(AT_BASE) ||
        readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
        return;
    tls_make_room(needed);
    execv(path, program_arguments);
#else
    (void)library;
#endif
}

#pragma GCC visibility push(default)

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
    if (stage == LA_SER_LIBPATH || stage == LA_SER_RUNPATH)
        return (char *)search_try((char *)name);
    if (!has_started && strcmp(basename(name), PRELOAD_LIBRARY) == 0)
        name = choose_preload();
    const char *path = names_expand((struct link_map *)*cookie, name);
    if (stage == LA_SER_DEFAULT || !strchr(path, '/') || strchr(path, '$'))
        return (char *)name;
    const char *copy = search_by_path(path);
    return (char *)(!copy ? name : stage == LA_SER_ORIG ? names_prepare(path, copy) : copy);
}

unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
    (void)space, (void)cookie;
    if (!program) {
        program = map;
        names_restore_program(map);
        return 0;
    }
    names_restore(map);
    if (!has_started)
        make_room_for_tls(map);
    return 0;
}

void la_activity(uintptr_t *cookie, unsigned activity) {
    (void)cookie;
    has_started |= activity == LA_ACT_CONSISTENT;
}

#pragma GCC visibility pop
