#include "stager/source.h"

#include "stager/cache.h"
#include "stager/link.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start;

enum { LARGEST_LISTING = 512 << 10 };

bool source_is_same(const struct stat *left, const struct stat *right) {
    return left->st_ino == right->st_ino && left->st_mode == right->st_mode &&
           left->st_size == right->st_size &&
           !memcmp(&left->st_mtim, &right->st_mtim, sizeof left->st_mtim) &&
           !memcmp(&left->st_ctim, &right->st_ctim, sizeof left->st_ctim);
}

bool names_add(struct names *names, const char *name, uint64_t inode, uint8_t type) {
    struct listed_name row = {index_hash(name), (uint32_t)names->texts.size, inode, type};
    if (names->table.size + names->texts.size > LARGEST_LISTING)
        return false;
    bytes_append(&names->table, (const char *)&row, sizeof row);
    bytes_append(&names->texts, name, strlen(name) + 1);
    return true;
}

bool names_read(struct names *names, const char *directory) {
    DIR *stream = opendir(directory);
    if (!stream)
        return false;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(stream)) &&
                          names_add(names, entry->d_name, entry->d_ino, entry->d_type))
        continue;
    bool is_whole = !entry && !errno;
    closedir(stream);
    return is_whole;
}

struct bytes names_finish(struct names *names) {
    struct listing head = {names->table.size / sizeof(struct listed_name)};
    for (size_t i = 0; i < head.count; i++)
        ((struct listed_name *)names->table.data)[i].offset += sizeof head + names->table.size;
    struct bytes listing = {0};
    bytes_append(&listing, (const char *)&head, sizeof head);
    bytes_append(&listing, names->table.data, names->table.size);
    bytes_append(&listing, names->texts.data, names->texts.size);
    bytes_free(&names->table);
    bytes_free(&names->texts);
    return listing;
}

static void add(enum subject subject, const char *path, enum finding finding, const void *value,
                size_t size) {
    cache_add(&(struct entry){.subject = subject,
                              .finding = finding,
                              .value_size = finding == FOUND ? size : 0},
              path, value);
}

static void fetch_listing(const char *path) {
    struct names names = {0};
    bool is_whole = names_read(&names, path);
    struct bytes listing = names_finish(&names);
    add(SUBJECT_LISTING, path, is_whole ? FOUND : DIRECT, listing.data, listing.size);
    bytes_free(&listing);
}

static void fetch_status(const char *path) {
    struct {
        struct stat status;
        char target[STAGE_PATH_SIZE];
    } value = {0};
    enum finding finding = !lstat(path, &value.status) ? FOUND : errno == ENOENT ? MISSING : DIRECT;
    mode_t mode = value.status.st_mode;
    ssize_t length = S_ISLNK(mode) ? readlink(path, value.target, sizeof value.target) : 0;
    if (finding == FOUND && (length < 0 || length == sizeof value.target ||
                             !(S_ISLNK(mode) || S_ISDIR(mode) || S_ISREG(mode))))
        finding = DIRECT;
    add(SUBJECT_STATUS, path, finding, &value, sizeof value.status + (size_t)length + 1);
}

static const char *interpreter_in(const char *bytes, size_t size) {
    const ElfW(Ehdr) *head = (const void *)bytes;
    if (head->e_phoff > size || head->e_phoff % sizeof(long) ||
        head->e_phnum * sizeof(ElfW(Phdr)) > size - head->e_phoff)
        return NULL;
    const ElfW(Phdr) *parts = (const void *)(bytes + head->e_phoff);
    for (int i = 0; i < head->e_phnum; i++)
        if (parts[i].p_type == PT_INTERP && parts[i].p_offset < size &&
            memchr(bytes + parts[i].p_offset, 0, size - parts[i].p_offset))
            return bytes + parts[i].p_offset;
    return NULL;
}

// What the loader would refuse is left to it, so that its message names the original. So is a
// program that Resil's libraries cannot be loaded into, or that has privileges.
static uint32_t uses_of(const char *path, mode_t mode, const char *bytes, size_t size) {
    const ElfW(Ehdr) *head = (const void *)bytes;
    bool is_native = size >= sizeof *head && !memcmp(bytes, __ehdr_start.e_ident, EI_OSABI) &&
                     head->e_machine == __ehdr_start.e_machine;
    const char *interpreter = is_native ? interpreter_in(bytes, size) : NULL;
    const char *own = interpreter_in((const char *)&__ehdr_start, getauxval(AT_PAGESZ));
    uint32_t running = interpreter && own && !strcmp(interpreter, own) ? USE_RUN
                       : size > 2 && !memcmp(bytes, "#!", 2)           ? USE_INTERPRET
                                                                       : 0;
    if (running && (mode & (S_ISUID | S_ISGID) || !(mode & 0111) || access(path, X_OK) != 0))
        running = 0;
    return running | (is_native && head->e_type == ET_DYN ? USE_LOAD : 0);
}

// The copy must be of the file that the index describes.
static void fetch_content(const char *path) {
    static _Alignas(long) char piece[16 * PIECE_SIZE];
    const struct entry *known = index_find(cache.index, SUBJECT_STATUS, path);
    if (!known || known->finding != FOUND) {
        add(SUBJECT_CONTENT, path, DIRECT, NULL, 0);
        return;
    }
    struct content content = {.status = *(const struct stat *)entry_value(known)};
    size_t size = (size_t)content.status.st_size, done = 0;
    struct draft draft;
    cache_begin_copy(&draft, size);
    int file = draft.file < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    for (ssize_t got; done < size && draft.file >= 0 && (got = read(file, piece, sizeof piece)) > 0;
         done += (size_t)got) {
        if (!done)
            content.uses = uses_of(path, content.status.st_mode, piece, (size_t)got);
        cache_extend_copy(&draft, piece, (size_t)got);
    }
    struct stat after;
    bool is_whole = done == size && !fstat(file, &after) && source_is_same(&after, &content.status);
    if (file >= 0)
        close(file);
    cache_finish_copy(&draft, path, is_whole ? &content : NULL, true);
}

void source_fetch(enum subject subject, const char *path) {
    (subject == SUBJECT_STATUS    ? fetch_status
     : subject == SUBJECT_LISTING ? fetch_listing
                                  : fetch_content)(path);
}
