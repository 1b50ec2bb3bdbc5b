#include "stage/preload/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

_Static_assert(sizeof(off_t) == 8 && sizeof(long) == 8, "the functions with 64 must be the same");

extern const char *Py_GetVersion(void) __attribute__((weak, visibility("default")));

// The program may clear its environment.
__attribute__((constructor)) static void begin(void) {
    int error = errno;
    client_index();
    errno = error;
}

void *interpose_next(void *_Atomic *known, const char *name) {
    if (!*known)
        *known = dlsym(RTLD_NEXT, name);
    return *known;
}

// A module, a file of an installation, or one by which the interpreter finds its installation.
static bool belongs_to_python(const char *path) {
    static const char *const endings[] = {
        ".py", ".pyc", ".so", ".pth", "._pth", "/pyvenv.cfg", "/pybuilddir.txt", "/Setup.local"};
    static const char *const parts[] = {"/lib/python", "/lib64/python", "/bin/python",
                                        "/site-packages"};
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (length > strlen(endings[i]) && !strcmp(path + length - strlen(endings[i]), endings[i]))
            return true;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

// A program's other files are more likely than these to be written from outside the job.
enum finding interpose_find(int directory, const char *path, enum purpose purpose, bool follows,
                            struct place *place) {
    int error = errno;
    place->finding = DIRECT;
    if (!path || (directory != AT_FDCWD && *path != '/') || !client_is_on()) {
        errno = error;
        return DIRECT;
    }
    enum walk_flags flags = (follows ? WALK_FOLLOW : 0) | (purpose == TO_OPEN ? WALK_TO_COPY : 0);
    if (walk_is_input(path) || (Py_GetVersion && belongs_to_python(path)))
        walk(path, flags, place);
    else if (Py_GetVersion && purpose == TO_EXAMINE)
        walk(path, flags | WALK_ONLY_DIRECTORY, place);
    errno = place->finding == MISSING ? ENOENT : error;
    return place->finding;
}
