// When a buffer is written or filled is unspecified. So only a stream that is its file's sole user
// keeps one from operation to operation, and the others are flushed after each.
#include "operations.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum kind { NAMED, PRIVATE, CONSTANT, TEMPORARY, GROWING_MEMORY, FIXED_MEMORY, WIDE };
enum direction { NEITHER, READING, WRITING };
enum { FIXED_SIZE = 32768 };

static struct stream {
    FILE *file;
    enum kind kind;
    enum direction direction;
    char *memory, *buffer;
    size_t length;
} streams[ALL_SLOTS];

static void close_stream(int slot) {
    struct stream *stream = &streams[index_of(slot)];
    if (stream->file)
        NOTE(fclose(stream->file) != 0);
    if (stream->memory)
        NOTE_BYTES(stream->memory, stream->length);
    free(stream->memory);
    free(stream->buffer);
    *stream = (struct stream){0};
}

static struct stream *emptied(int slot) {
    close_stream(slot);
    return &streams[index_of(slot)];
}

static void adopt(struct stream *stream, FILE *file, enum kind kind, int buffering) {
    stream->file = file;
    stream->kind = kind;
    if (NOTE(file ? 0 : -1))
        return;
    if (buffering == 1)
        NOTE(setvbuf(file, NULL, _IONBF, 0));
    if (buffering == 2)
        NOTE(setvbuf(file, NULL, _IOLBF, 0));
    if (buffering == 3)
        NOTE(setvbuf(file, stream->buffer = malloc(300), _IOFBF, 300));
}

void op_fopen(int slot, const char *name, const char *mode, int buffering) {
    struct stream *stream = emptied(slot);
    struct stat status;
    // A directory opens for reading, and has positions that mean nothing.
    if (stat(path_of(name), &status) || !S_ISDIR(status.st_mode))
        adopt(stream, fopen(path_of(name), mode), NAMED, buffering);
}

void op_fopen_private(int slot, const char *mode, int buffering) {
    struct stream *stream = emptied(slot);
    adopt(stream, fopen(private_path("stream", index_of(slot)), mode), PRIVATE, buffering);
}

void op_fopen_constant(int slot, int buffering) {
    struct stream *stream = emptied(slot);
    adopt(stream, fopen(job_path("constant/table"), "r"), CONSTANT, buffering);
}

void op_fopen_nameless(int slot, int how) {
    struct stream *stream = emptied(slot);
    if (how == 0) {
        adopt(stream, tmpfile(), TEMPORARY, 0);
    } else if (how == 1) {
        adopt(stream, open_memstream(&stream->memory, &stream->length), GROWING_MEMORY, 0);
    } else {
        stream->memory = calloc(stream->length = FIXED_SIZE, 1);
        memcpy(stream->memory, text(2000), 2000);
        adopt(stream, fmemopen(stream->memory, FIXED_SIZE, "r+"), FIXED_MEMORY, 0);
    }
}

void op_fopen_wide(int slot, int writes) {
    struct stream *stream = emptied(slot);
    const char *path = writes ? private_path("wide", index_of(slot)) : job_path("constant/table");
    adopt(stream, fopen(path, writes ? "a" : "r"), WIDE, 0);
    stream->direction = writes ? WRITING : READING;
    if (stream->file)
        NOTE(fwide(stream->file, 1));
}

void op_freopen(int slot, const char *name, const char *mode) {
    struct stream *stream = &streams[index_of(slot)];
    struct stat status;
    if (!stream->file || stream->kind > TEMPORARY || stream->buffer)
        return;
    if (stat(path_of(name), &status) == 0 && S_ISDIR(status.st_mode))
        return;
    stream->direction = NEITHER;
    adopt(stream, freopen(path_of(name), mode, stream->file), NAMED, 0);
}

void op_fdopen(int slot, int source) {
    struct stat status;
    int file = descriptor_in(source), flags = fcntl(file, F_GETFL);
    if (fstat(file, &status) || !S_ISREG(status.st_mode) || flags & O_PATH)
        return;
    const char *modes[2][3] = {{"r", "w", "r+"}, {"r", "a", "a+"}};
    struct stream *stream = emptied(slot);
    adopt(stream, fdopen(dup(file), modes[!!(flags & O_APPEND)][flags & O_ACCMODE]), NAMED, 0);
    if (stream->file)
        fflush(stream->file);
}

void op_fclose(int slot, const char *name) {
    int is_private = streams[index_of(slot)].kind == PRIVATE;
    close_stream(slot);
    if (is_private && step % 2)
        publish(private_path("stream", index_of(slot)), name);
}

void close_streams(void) {
    for (int slot = 0; slot < SLOTS; slot++)
        close_stream(slot);
}

// Returns NULL if the stream cannot go in that direction.
static struct stream *begin_use(int slot, enum direction direction) {
    struct stream *stream = &streams[index_of(slot)];
    if (!stream->file && rank < 0)
        op_fopen_nameless(slot, 0);
    if (!stream->file)
        op_fopen_private(slot, "a+", 0);
    if (!stream->file || (stream->kind == GROWING_MEMORY && direction != WRITING))
        return NULL;
    if (stream->kind == WIDE)
        return stream->direction == direction ? stream : NULL;
    if (stream->kind == CONSTANT && direction == WRITING)
        return NULL;
    if (direction && stream->direction && stream->direction != direction)
        NOTE(fseek(stream->file, 0, SEEK_CUR));
    if (stream->kind == FIXED_MEMORY && ftell(stream->file) > FIXED_SIZE / 2)
        rewind(stream->file);
    stream->direction = direction;
    return stream;
}

static void end_use(struct stream *stream) {
    NOTE(!!feof(stream->file) + 2 * !!ferror(stream->file));
    if (stream->kind == NAMED) {
        NOTE(fflush(stream->file) != 0);
        clearerr(stream->file);
    }
}

void op_fwrite(int slot, int how, int count) {
    struct stream *stream = begin_use(slot, WRITING);
    if (!stream)
        return;
    FILE *file = stream->file;
    const char *bytes = text(count);
    NOTE(stream->kind == WIDE ? fwprintf(file, L"%d %.40s\n", step, bytes) >= 0
         : how == 0           ? fwrite(bytes, 1, count, file) == (size_t)count
         : how == 1           ? fprintf(file, "%d %s\n", step, bytes) >= 0
         : how == 2           ? fputs(bytes, file) >= 0
         : how == 3           ? putc_unlocked(bytes[0], file) >= 0
                              : fwrite_unlocked(bytes, 1, count, file) == (size_t)count);
    end_use(stream);
}

void op_fread(int slot, int how, int count) {
    struct stream *stream = begin_use(slot, READING);
    if (!stream)
        return;
    FILE *file = stream->file;
    char bytes[LONGEST_TEXT + 1] = "", *line = NULL;
    size_t room = 0;
    if (stream->kind == WIDE) {
        NOTE(fgetwc(file));
    } else if (how == 0) {
        NOTE_BYTES(bytes, NOTE(fread(bytes, 1, count, file)));
    } else if (how == 1) {
        NOTE(fgets(bytes, count + 1, file) ? digest(bytes, strlen(bytes)) : 0);
    } else if (how == 2) {
        NOTE(fscanf(file, "%20s", bytes) == 1 ? digest(bytes, strlen(bytes)) : 0);
    } else if (how == 3) {
        long length = getline(&line, &room, file);
        NOTE_BYTES(line, length);
        free(line);
    } else if (NOTE(getc(file) + 1) && how == 4) {
        NOTE(ungetc('0' + count % 10, file) + 1);
        if (stream->kind == NAMED)
            NOTE(getc(file) + 1);
    }
    end_use(stream);
}

void op_fseek(int slot, int how, int offset) {
    struct stream *stream = begin_use(slot, NEITHER);
    if (!stream)
        return;
    FILE *file = stream->file;
    fpos_t position;
    NOTE(ftell(file));
    if (how == 0 || stream->kind == FIXED_MEMORY)
        rewind(file);
    else if (how == 1)
        NOTE(fseek(file, offset, SEEK_SET));
    else if (how == 2)
        NOTE(fseeko(file, 0, SEEK_END));
    else if (NOTE(fgetpos(file, &position)) == 0)
        NOTE(fsetpos(file, &position));
    NOTE(ftello(file));
    end_use(stream);
}

void op_fflush(int slot) {
    struct stream *stream = &streams[index_of(slot)];
    if (!stream->file || stream->direction != WRITING)
        return;
    NOTE(fflush(stream->file) != 0);
    if (stream->memory)
        NOTE_BYTES(stream->memory, stream->length);
}

void op_append_line(const char *name) {
    FILE *file = fopen(path_of(name), "a");
    if (NOTE(file ? 0 : -1))
        return;
    NOTE(fprintf(file, "%d %s\n", step, text(12)));
    NOTE(fclose(file));
}

void op_redirect_stdout(int how) {
    static int original;
    if (!original)
        original = NOTE_SUCCESS(dup(STDOUT_FILENO));
    NOTE(fflush(stdout));
    if (how == 0) {
        int file = open(private_path("stdout", 0), O_WRONLY | O_CREAT | O_APPEND, 0644);
        NOTE(dup2(file, STDOUT_FILENO));
        NOTE(close(file));
    } else if (how == 1) {
        NOTE(freopen(private_path("stdout", 1), step % 2 ? "w" : "a", stdout) ? 0 : -1);
    } else {
        NOTE(dup2(original, STDOUT_FILENO));
    }
}
