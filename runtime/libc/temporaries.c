// Temporary names. They are drawn here, so that a replay draws the same.
#include "job/callers.h"
#include "libc/file_calls.h"
#include "replay/answers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

enum { LETTERS = 6, TRIES = 1000 };

enum making { NAME_ONLY, DIRECTORY, FILE_OPENED };

static void draw_letters(char *letters) {
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    uint64_t bits = 0;
    NEXT(getrandom)(&bits, sizeof bits, 0);
    answer_pass(NULL, "temporary name", &bits, sizeof bits);
    for (int i = 0; i < LETTERS; i++, bits /= sizeof alphabet - 1)
        letters[i] = alphabet[bits % (sizeof alphabet - 1)];
}

static int try_name(const char *name, enum making making, int flags) {
    if (making == DIRECTORY)
        return program_mkdir(name, S_IRWXU);
    if (making == NAME_ONLY) {
        bool exists = program_stat(AT_FDCWD, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
        errno = exists ? EEXIST : errno;
        return errno == ENOENT ? 0 : -1;
    }
    int fd = program_open(AT_FDCWD, name, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL,
                          S_IRUSR | S_IWUSR);
    if (fd >= 0)
        descriptors_find(fd)->is_temporary = true;
    return fd;
}

static int make(char *name, int suffix, enum making making, int flags) {
    int error = errno, result = -1;
    long start = (long)strlen(name) - suffix - LETTERS;
    errno =
        suffix < 0 || start < 0 || strncmp(name + start, "XXXXXX", LETTERS) != 0 ? EINVAL : EEXIST;
    for (int tries = 0; result < 0 && errno == EEXIST && tries < TRIES; tries++) {
        draw_letters(name + start);
        result = try_name(name, making, flags);
    }
    errno = result < 0 ? errno : error;
    return result;
}

static int make_file(const void *caller, char *name, int suffix, int flags) {
    return file_call_begin(caller, CHANGES)
               ? make(name, suffix, FILE_OPENED, flags)
               : descriptors_note_system(NEXT(mkostemps)(name, suffix, flags));
}

RESIL_EXPORT int mkstemp(char *name) {
    return make_file(CALLER, name, 0, 0);
}
ALSO_NAMED(mkstemp64, mkstemp);

RESIL_EXPORT int mkostemp(char *name, int flags) {
    return make_file(CALLER, name, 0, flags);
}
ALSO_NAMED(mkostemp64, mkostemp);

RESIL_EXPORT int mkstemps(char *name, int suffix) {
    return make_file(CALLER, name, suffix, 0);
}
ALSO_NAMED(mkstemps64, mkstemps);

RESIL_EXPORT int mkostemps(char *name, int suffix, int flags) {
    return make_file(CALLER, name, suffix, flags);
}
ALSO_NAMED(mkostemps64, mkostemps);

RESIL_EXPORT char *mkdtemp(char *name) {
    if (!file_call_begin(CALLER, CHANGES))
        return NEXT(mkdtemp)(name);
    return make(name, 0, DIRECTORY, 0) < 0 ? NULL : name;
}

RESIL_EXPORT char *mktemp(char *name) {
    if (!file_call_begin(CALLER, LOOKS))
        return NEXT(mktemp)(name);
    if (make(name, 0, NAME_ONLY, 0) < 0)
        *name = '\0';
    return name;
}

// The C library's names end with six letters too.
static char *draw_again(const void *caller, char *name) {
    if (!name || !file_call_begin(caller, LOOKS))
        return name;
    memset(name + strlen(name) - LETTERS, 'X', LETTERS);
    return make(name, 0, NAME_ONLY, 0) < 0 ? NULL : name;
}

RESIL_EXPORT char *tmpnam(char room[L_tmpnam]) {
    return draw_again(CALLER, NEXT(tmpnam)(room));
}

RESIL_EXPORT char *tmpnam_r(char room[L_tmpnam]) {
    return draw_again(CALLER, NEXT(tmpnam_r)(room));
}

RESIL_EXPORT char *tempnam(const char *directory, const char *prefix) {
    char *name = draw_again(CALLER, NEXT(tempnam)(directory, prefix));
    if (!name || !executable.has_units || !called_by_program(CALLER))
        return name;
    char *own = resil_strdup(name);
    free(name);
    return own;
}
