#include "files/recipes.h"

#include "base/report.h"
#include "files/descriptors.h"
#include "files/mute.h"
#include "files/pipes.h"
#include "files/remote.h"
#include "files/saved_files.h"
#include "files/undo.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { STREAMS = STDERR_FILENO + 1 };

// A recipe is one of these for each standard stream, each with a stored path. Then come the
// umask in 8 bytes, the directory, the program, the arguments and the environment. All texts follow
// their lengths.
struct source {
    uint32_t kind; // an opening_kind; OPENING_UNSAVED if the stream is closed
    uint32_t number;
    int32_t flags;
    uint32_t unused;
    int64_t position;
};

static void put_path(struct buffer *recipe, const char *path) {
    path = path ? files_stored_path(path) : "";
    buffer_append_sized(recipe, path, strlen(path) + 1);
}

static bool put_source(struct child *child, pid_t pid, int fd) {
    struct descriptor_link link = remote_link_to(pid, fd);
    struct remote_position position = remote_position_of(pid, fd);
    struct source source = {OPENING_UNSAVED, .flags = position.flags, .position = position.offset};
    struct stat file;
    char *name = NULL;
    bool is_open = stat(link.text, &file) == 0 && !(position.flags & O_CLOEXEC);
    int origin = is_open ? remote_standard_origin(&file, fd) : -1;
    bool is_repeat = is_open && fd == STDERR_FILENO && child->pipes[STDOUT_FILENO] &&
                     S_ISFIFO(file.st_mode) && child->pipes[STDOUT_FILENO]->inode == file.st_ino;
    if (origin >= 0) {
        source.kind = OPENING_STANDARD;
        source.number = (uint32_t)origin;
    } else if (is_repeat || (is_open && (child->pipes[fd] = pipes_join(&file)))) {
        source.kind = OPENING_PIPE;
        source.number = child->pipes[is_repeat ? STDOUT_FILENO : fd]->serial;
    } else if (is_open && (name = files_name_behind(link.text))) {
        source.kind = OPENING_FILE;
    }
    buffer_append(&child->recipe, &source, sizeof source);
    put_path(&child->recipe, name);
    free(name);
    return !is_open || source.kind != OPENING_UNSAVED;
}

static void put_texts(struct buffer *recipe, pid_t pid, uint64_t list) {
    size_t start = buffer_begin_sized(recipe);
    for (uint64_t text; list && remote_read(pid, list, &text, sizeof text) && text;
         list += sizeof text)
        remote_read_text(pid, text, recipe);
    buffer_end_sized(recipe, start);
}

static void capture(struct child *child, pid_t pid, const char *path, uint64_t arguments,
                    uint64_t environment) {
    if (!*child->name || strcmp(child->name, "fork") == 0)
        snprintf(child->name, sizeof child->name, "%s", strrchr(path, '/') + 1);
    bool is_known = true, has_pipe = false;
    for (int fd = 0; fd < STREAMS; fd++) {
        is_known &= put_source(child, pid, fd);
        has_pipe |= child->pipes[fd] != NULL;
        // What an earlier child has put there would not come again.
        is_known &= !child->pipes[fd] || !child->pipes[fd]->bytes_read;
    }
    if (!is_known || !has_pipe) {
        recipe_release(child);
        return;
    }
    char *directory = files_read_link(remote_link_to(pid, AT_FDCWD).text);
    BUFFER_PUSH(&child->recipe, uint64_t, remote_umask_of(pid));
    put_path(&child->recipe, directory);
    put_path(&child->recipe, path);
    put_texts(&child->recipe, pid, arguments);
    put_texts(&child->recipe, pid, environment);
    free(directory);
    child->changes = undo_keeper_create();
}

void recipe_capture(struct child *child, pid_t pid, const char *path, uint64_t arguments,
                    uint64_t environment) {
    if (!child->has_run_program)
        capture(child, pid, path, arguments, environment);
    child->has_run_program = true;
}

void recipe_release(struct child *child) {
    buffer_release(&child->recipe);
    for (int fd = 0; fd < STREAMS; fd++)
        if (child->pipes[fd])
            pipe_leave(child->pipes[fd]);
    memset((void *)child->pipes, 0, sizeof child->pipes);
    if (child->changes)
        undo_keeper_free(child->changes);
    child->changes = NULL;
}

const char *recipe_find_obstacle(struct child *child) {
    if (!child->recipe.size || child->outcome.has_ended || !child->pid)
        return "is still running";
    for (int fd = 0; fd < STREAMS; fd++) {
        if (child->pipes[fd] && child->pipes[fd]->has_outgrown_history)
            return "has been sent more than the 256 MB that Resil keeps to start it again";
        if (child->pipes[fd] && child->pipes[fd]->children > 1)
            return "shares a pipe with another child";
    }
    bool shares_files = undo_keeper_shares_files(child->changes);
    EACH_DESCRIPTOR(fd, opening)
        shares_files |= (opening->flags & O_ACCMODE) != O_RDONLY &&
                        undo_keeper_has_file(child->changes, &opening->status);
    return shares_files ? "writes a file that the program changes too" : NULL;
}

void recipe_rejoin(struct child *child) {
    struct reader recipe = reader_of(&child->recipe);
    for (int fd = 0; fd < STREAMS; fd++, reader_take_sized(&recipe)) {
        const struct source *source = READER_TAKE(&recipe, struct source);
        struct pipe *pipe =
            source->kind == OPENING_PIPE ? pipes_find_restored(source->number) : NULL;
        struct stat status;
        if (pipe && pipe != child->pipes[STDOUT_FILENO] &&
            fstat(pipe->ends[READ_END], &status) == 0)
            child->pipes[fd] = pipes_join(&status);
    }
    child->has_run_program = true;
    child->changes = undo_keeper_create();
}

// Returns a descriptor that the caller closes, or -1.
static int open_source(const struct source *source, const char *stored) {
    if (source->kind == OPENING_PIPE || source->kind == OPENING_STANDARD)
        return fcntl(source->kind == OPENING_STANDARD
                         ? mute_target((int)source->number)
                         : pipes_find_restored(source->number)
                               ->ends[(source->flags & O_ACCMODE) != O_RDONLY],
                     F_DUPFD_CLOEXEC, STREAMS);
    char *path = files_real_path(stored);
    int fd = source->kind == OPENING_FILE
                 ? open(path, saved_files_lasting_flags(source->flags) | O_CLOEXEC)
                 : -1;
    if (fd >= 0)
        lseek(fd, source->position, SEEK_SET);
    free(path);
    return fd;
}

static struct buffer list_texts(struct reader texts) {
    struct buffer list = {0};
    while (texts.left)
        BUFFER_PUSH(&list, const char *, reader_take(&texts, strlen(texts.at) + 1));
    BUFFER_PUSH(&list, const char *, NULL);
    return list;
}

struct spawn {
    struct child *child;
    posix_spawn_file_actions_t actions;
    char *program;
    struct buffer arguments, environment;
};

static int spawn(void *argument) {
    struct spawn *plan = argument;
    return posix_spawn(&plan->child->pid, plan->program, &plan->actions, NULL,
                       BUFFER_AT(&plan->arguments, char *, 0),
                       BUFFER_AT(&plan->environment, char *, 0));
}

int recipe_start(struct child *child, int (*start)(struct child *, int (*)(void *), void *)) {
    struct spawn plan = {.child = child};
    struct reader recipe = reader_of(&child->recipe);
    int sources[STREAMS];
    posix_spawn_file_actions_init(&plan.actions);
    for (int fd = 0; fd < STREAMS; fd++) {
        const struct source *source = READER_TAKE(&recipe, struct source);
        if ((sources[fd] = open_source(source, reader_take_sized(&recipe).at)) >= 0)
            posix_spawn_file_actions_adddup2(&plan.actions, sources[fd], fd);
        else
            posix_spawn_file_actions_addclose(&plan.actions, fd);
    }
    // It must not keep the program's ends of other pipes open.
    posix_spawn_file_actions_addclosefrom_np(&plan.actions, STREAMS);
    mode_t mask = (mode_t)*READER_TAKE(&recipe, uint64_t);
    char *directory = files_real_path(reader_take_sized(&recipe).at);
    posix_spawn_file_actions_addchdir_np(&plan.actions, directory);
    plan.program = files_real_path(reader_take_sized(&recipe).at);
    plan.arguments = list_texts(reader_take_sized(&recipe));
    plan.environment = list_texts(reader_take_sized(&recipe));
    mask = NEXT(umask)(mask);
    int error = start(child, spawn, &plan);
    NEXT(umask)(mask);
    for (int fd = 0; fd < STREAMS; fd++)
        if (sources[fd] >= 0)
            close(sources[fd]);
    posix_spawn_file_actions_destroy(&plan.actions);
    buffer_release(&plan.arguments);
    buffer_release(&plan.environment);
    free(plan.program);
    free(directory);
    return error;
}

// How far one of its pipes has got.
struct progress {
    struct pipe *pipe;
    uint64_t done;
    uint64_t digest;
};

static bool is_input(const struct progress *progress) {
    return progress->pipe->history.size > 0;
}

static uint64_t bytes_left(const struct progress *progress) {
    const struct pipe *pipe = progress->pipe;
    return !pipe ? 0
                 : (is_input(progress) ? pipe->history.size : pipe->bytes_read) - progress->done;
}

// A pipe that polls as ready takes PIPE_BUF bytes without blocking.
static void advance(struct progress *progress, int fd) {
    char bytes[PIPE_BUF];
    size_t size = bytes_left(progress) < sizeof bytes ? bytes_left(progress) : sizeof bytes;
    ssize_t moved = is_input(progress)
                        ? write(fd, progress->pipe->history.data + progress->done, size)
                        : read(fd, bytes, size);
    if (moved > 0 && !is_input(progress))
        progress->digest = pipe_digest(progress->digest, bytes, (size_t)moved);
    progress->done += moved > 0 ? (uint64_t)moved : 0;
}

static bool has_ended(const struct child *child) {
    siginfo_t details = {0};
    return waitid(P_PID, (id_t)child->pid, &details, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           details.si_pid;
}

static bool program_has_write_end(const struct pipe *pipe) {
    EACH_DESCRIPTOR(fd, opening)
        if (opening->pipe == pipe && (opening->flags & O_ACCMODE) != O_RDONLY)
            return true;
    return false;
}

// Returns how many pipes have more to move. An input that the program has closed ends here too.
static int list_busy(struct progress progress[STREAMS], struct pollfd ends[STREAMS]) {
    int busy = 0;
    for (int i = 0; i < STREAMS; i++) {
        struct pipe *pipe = progress[i].pipe;
        bool is_busy = bytes_left(&progress[i]) > 0, writes = is_busy && is_input(&progress[i]);
        ends[i] = (struct pollfd){is_busy ? pipe->ends[writes] : -1, writes ? POLLOUT : POLLIN, 0};
        busy += is_busy;
        if (pipe && i == STDIN_FILENO && !is_busy && pipe->ends[WRITE_END] >= 0 &&
            !program_has_write_end(pipe)) {
            close(pipe->ends[WRITE_END]);
            pipe->ends[WRITE_END] = -1;
        }
    }
    return busy;
}

void recipe_catch_up(struct child *child) {
    enum { POLL_MILLISECONDS = 100, IDLE_POLLS = 6000 };
    struct progress progress[STREAMS];
    struct pollfd ends[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        progress[i] = (struct progress){.pipe = child->pipes[i]};
    for (int idle = 0; idle < IDLE_POLLS && list_busy(progress, ends);) {
        bool was_running = !has_ended(child);
        idle = poll(ends, STREAMS, POLL_MILLISECONDS) != 0 ? 0
               : was_running                               ? idle + 1
                                                           : IDLE_POLLS;
        for (int i = 0; i < STREAMS; i++)
            if (ends[i].revents)
                advance(&progress[i], ends[i].fd);
    }
    for (int i = 0; i < STREAMS; i++)
        if (progress[i].pipe && !is_input(&progress[i]) &&
            (bytes_left(&progress[i]) || progress[i].digest != progress[i].pipe->digest))
            report_fatal(
                "the child process `%s` was started again, and has not printed what it did the "
                "first time; put its input back, or have it write a file that the program reads",
                child->name);
}
