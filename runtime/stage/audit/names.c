#include "stage/audit/names.h"

#include "stage/client/walk.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static char padded[STAGE_PATH_SIZE + COPY_PATH_SIZE], name[STAGE_PATH_SIZE], origin[PATH_MAX];

// The member is private. `dlinfo` shows which it is, on a false map in which each names its place.
static char **origin_of(struct link_map *map) {
    static unsigned char place[2];
    if (!*place) {
        unsigned char labels[UCHAR_MAX + 1][2], *members[UCHAR_MAX + 1];
        for (int i = 0; i <= UCHAR_MAX; i++)
            members[i] = memcpy(labels[i], (unsigned char[]){(unsigned char)i, 0}, 2);
        dlinfo((void *)members, RTLD_DI_ORIGIN, place);
    }
    return (char **)map + *place;
}

static void cut_last_name(char *path) {
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
}

static void strip_cache(char *path) {
    const char *original = client_original_of(path);
    if (original != path)
        memmove(path, original, strlen(original) + 1);
}

const char *names_prepare(const char *original, const char *copy) {
    *origin = '\0';
    if (*original != '/' && (!getcwd(origin, sizeof origin) || strlen(origin) >= STAGE_PATH_SIZE))
        return original;
    size_t length = strlen(origin) + 1 + strlen(original);
    if (length >= STAGE_PATH_SIZE)
        return original;
    stpcpy(stpcpy(origin + strlen(origin), strlen(origin) > 1 ? "/" : ""), original);
    cut_last_name(origin);
    stpcpy(name, original);
    stpcpy((char *)memset(padded, '/', length) + length, copy);
    return padded;
}

// The loader frees these strings, so they are changed where they lie.
void names_restore(struct link_map *library) {
    if (*padded && strcmp(library->l_name, padded) == 0) {
        stpcpy(library->l_name, name);
        stpcpy(*origin_of(library), origin);
        *padded = '\0';
    } else if (client_original_of(library->l_name) != library->l_name) {
        strip_cache(library->l_name);
        strip_cache(*origin_of(library));
    }
}

void names_restore_program(struct link_map *program) {
    static char path[COPY_PATH_SIZE];
    // With no base, the loader was run by name.
    if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0 || !getauxval(AT_BASE))
        return;
    strip_cache(path);
    cut_last_name(path);
    *origin_of(program) = path;
    strip_cache((char *)getauxval(AT_EXECFN));
}

const char *names_expand(struct link_map *caller, const char *path) {
    static char expanded[STAGE_PATH_SIZE];
    const char *rest = strncmp(path, "$ORIGIN/", 8) == 0      ? path + 7
                       : strncmp(path, "${ORIGIN}/", 10) == 0 ? path + 9
                                                              : NULL;
    const char *start = rest ? *origin_of(caller) : NULL;
    bool is_known = start && (intptr_t)start != -1;
    return is_known &&
                   snprintf(expanded, sizeof expanded, "%s%s", start, rest) < (int)sizeof expanded
               ? expanded
               : path;
}
