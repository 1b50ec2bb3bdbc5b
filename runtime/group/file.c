#include "file.h"

#include "address.h"
#include "group.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_LIMIT = 1000, WORD_LIMIT = 6 };

#define UTF8_MARK "\xef\xbb\xbf"

struct parser {
    FILE *stream;
    const char *path;
    struct complaint complaint;
    struct group_file *file;
    bool has_heading, has_key;
    size_t line_number;
    int word_count;
    char *words[WORD_LIMIT];
    char line[LINE_LIMIT + 2]; // with room for a carriage return
};

// No message quotes the file, since any word of it might be the key.
static bool refuse(const struct parser *parser, const char *subject, const char *reason) {
    errno = EINVAL;
    return complain(parser->complaint, "%s:%zu: %s %s", parser->path, parser->line_number, subject,
                    reason);
}

static bool read_line(struct parser *parser) {
    parser->line_number++;
    size_t size = 0;
    for (int byte; (byte = getc(parser->stream)) != EOF && byte != '\n';) {
        if (byte == 0)
            return refuse(parser, "the line", "has a null byte; save the file as UTF-8 or ASCII");
        if (size >= LINE_LIMIT + (byte == '\r'))
            return refuse(parser, "the line", "has over 1000 bytes; shorten it");
        parser->line[size++] = (char)byte;
    }
    parser->line[size] = '\0';
    if (ferror(parser->stream))
        return complain(parser->complaint, "cannot read %s: %m; check its file system",
                        parser->path);
    return true;
}

static void split_line(struct parser *parser) {
    char *rest = parser->line;
    if (parser->line_number == 1 && strncmp(rest, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        rest += strlen(UTF8_MARK);
    rest[strcspn(rest, "#")] = '\0';
    parser->word_count = 0;
    for (char *word; parser->word_count < WORD_LIMIT && (word = strsep(&rest, " \t\r"));)
        if (*word)
            parser->words[parser->word_count++] = word;
}

static bool parse_number(const char *word, uint64_t *value) {
    errno = 0;
    *value = strtoull(word, NULL, 10);
    return word[strspn(word, "0123456789")] == '\0' && errno == 0;
}

static bool parse_port(const char *word, uint16_t *port) {
    uint64_t value;
    if (!parse_number(word, &value) || value == 0 || value > UINT16_MAX)
        return false;
    *port = value;
    return true;
}

static bool parse_key(struct parser *parser) {
    if (parser->has_key)
        return refuse(parser, "a second key", "is given; keep one");
    parser->has_key = true;
    size_t digits = 2 * sizeof parser->file->key;
    if (parser->word_count != 2 || strlen(parser->words[1]) != digits ||
        sodium_hex2bin(parser->file->key, sizeof parser->file->key, parser->words[1], digits, NULL,
                       NULL, NULL) != 0)
        return refuse(parser, "the key",
                      "is not 64 hexadecimal digits; make one with `openssl rand -hex 32`");
    return true;
}

static bool parse_member(struct parser *parser) {
    char **words = parser->words;
    if (parser->word_count != 4 && parser->word_count != 5)
        return refuse(parser, "the line", "should read `member ID ADDRESS PORT [TCP_PORT]`");
    struct resil_group_card card = {0};
    if (!parse_number(words[1], &card.id))
        return refuse(parser, "the id", "should be a decimal number below 2^64");
    const char *objection = address_parse(words[2], card.address);
    if (objection)
        return refuse(parser, "the address", objection);
    if (!parse_port(words[3], &card.udp_port) ||
        !parse_port(words[parser->word_count - 1], &card.tcp_port))
        return refuse(parser, "a port", "should be a number from 1 to 65535");
    struct roster *members = &parser->file->members;
    if (roster_find(members, card.id) != NOBODY)
        return refuse(parser, "the id", "is on an earlier line too; give each member its own");
    if (members->count == RESIL_GROUP_MEMBER_LIMIT - 1)
        return refuse(parser, "the member", "is one too many; list fewer than 2^20");
    return roster_add(members, &card) != NOBODY || complain_of_memory(parser->complaint);
}

static bool parse_line(struct parser *parser) {
    split_line(parser);
    if (parser->word_count == 0)
        return true;
    const char *first = parser->words[0];
    if (!parser->has_heading) {
        parser->has_heading = true;
        return (parser->word_count == 2 && strcmp(first, "resil-group") == 0 &&
                strcmp(parser->words[1], "1") == 0) ||
               refuse(parser, "a group file", "of this version begins with `resil-group 1`");
    }
    if (strcmp(first, "key") == 0)
        return parse_key(parser);
    if (strcmp(first, "member") == 0)
        return parse_member(parser);
    return refuse(parser, "the line", "should begin with `key`, `member` or `#`");
}

bool file_parse(FILE *stream, const char *path, struct group_file *file,
                struct complaint complaint) {
    struct parser parser = {.stream = stream, .path = path, .complaint = complaint, .file = file};
    bool is_good = true;
    while (is_good && !feof(stream))
        is_good = read_line(&parser) && parse_line(&parser);
    explicit_bzero(parser.line, sizeof parser.line);
    if (!is_good)
        return false;
    errno = EINVAL;
    if (!parser.has_heading)
        return complain(complaint, "%s is empty; write `resil-group 1`, a key and members", path);
    if (!parser.has_key)
        return complain(complaint, "%s has no key; add a line `key` with 64 hexadecimal digits",
                        path);
    if (file->members.count == 0)
        return complain(complaint, "%s has no member; add a line `member ID ADDRESS PORT`", path);
    return true;
}

void file_release(struct group_file *file) {
    explicit_bzero(file->key, sizeof file->key);
    roster_release(&file->members);
}

static bool check_privacy(int fd, const char *path, struct complaint complaint) {
    struct stat status;
    errno = EINVAL;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return complain(complaint, "%s is not a regular file; name the group file itself", path);
    errno = EPERM;
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return complain(complaint, "%s belongs to another user, who knows its key; use your own",
                        path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return complain(complaint,
                        "%s holds the group's key, and is open to other users; `chmod 600` it",
                        path);
    return true;
}

static bool load(const char *path, struct group_file *file, struct complaint complaint) {
    // Opening a named pipe would otherwise wait for its writer.
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return complain(complaint, "cannot open the group file %s: %m; check its path and owner",
                        path);
    FILE *stream = fdopen(fd, "r");
    if (!stream) {
        close(fd);
        return complain_of_memory(complaint);
    }
    char buffer[BUFSIZ];
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    bool is_good = check_privacy(fd, path, complaint) && file_parse(stream, path, file, complaint);
    int cause = errno;
    fclose(stream);
    explicit_bzero(buffer, sizeof buffer);
    errno = cause;
    return is_good;
}

static struct resil_group *enter(struct resil_group_options options, const struct group_file *file,
                                 double seconds, struct complaint complaint) {
    options.key = file->key;
    const struct roster *members = &file->members;
    uint32_t own = roster_find(members, options.id);
    if (own != NOBODY && options.is_observer) {
        errno = EINVAL;
        complain(complaint, "the id %" PRIu64 " is a member's; give the observer another",
                 options.id);
        return NULL;
    }
    struct resil_group *group = own == NOBODY
                                    ? resil_group_open(&options, complaint.text, complaint.size)
                                    : group_open_at(&options, members->cards[own], complaint);
    if (!group)
        return NULL;
    bool has_entered = own == NOBODY
                           ? resil_group_join(group, members->cards, members->count, seconds)
                           : resil_group_start(group, members->cards, members->count);
    return has_entered ? group : group_give_up(group, complaint);
}

struct resil_group *resil_group_from_file(const struct resil_group_options *options,
                                          const char *path, double seconds, char *error,
                                          size_t error_size) {
    struct complaint complaint = {error, error_size};
    struct group_file file = {0};
    struct resil_group *group =
        load(path, &file, complaint) ? enter(*options, &file, seconds, complaint) : NULL;
    file_release(&file);
    return group;
}

static bool write_lines(int fd, const unsigned char *key, const struct resil_group_card *cards,
                        size_t count) {
    char digits[2 * RESIL_GROUP_KEY_SIZE + 1];
    sodium_bin2hex(digits, sizeof digits, key, RESIL_GROUP_KEY_SIZE);
    bool is_good = dprintf(fd, "resil-group 1\nkey %s\n", digits) > 0;
    explicit_bzero(digits, sizeof digits);
    for (size_t i = 0; is_good && i < count; i++)
        is_good = dprintf(fd, "member %" PRIu64 " %s %u %u\n", cards[i].id,
                          address_format(cards[i].address).text, cards[i].udp_port,
                          cards[i].tcp_port) > 0;
    return is_good && fsync(fd) == 0;
}

static bool write_and_rename(char *draft, const char *path, const unsigned char *key,
                             const struct resil_group_card *cards, size_t count) {
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = write_lines(fd, key, cards, count);
    if (close(fd) == 0 && is_written && rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

bool resil_group_write_file(const char *path, const unsigned char key[RESIL_GROUP_KEY_SIZE],
                            const struct resil_group_card *cards, size_t count, char *error,
                            size_t error_size) {
    struct complaint complaint = {error, error_size};
    errno = EINVAL;
    if (count == 0)
        return complain(complaint, "%s would have no member; give a card", path);
    char draft[PATH_MAX];
    errno = ENAMETOOLONG;
    return (snprintf(draft, sizeof draft, "%s.XXXXXX", path) < (int)sizeof draft &&
            write_and_rename(draft, path, key, cards, count)) ||
           complain(complaint, "cannot write %s: %m; choose a writable directory with room", path);
}
