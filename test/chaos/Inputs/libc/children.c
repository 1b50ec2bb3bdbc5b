// A child that runs beside its parent touches only a private file.
#include "operations.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 3 * LONGEST_PATH };

static void wait_for(pid_t child) {
    int status = 0;
    NOTE(waitpid(child, &status, 0) == child ? 0 : -1);
    NOTE(status);
}

static pid_t spawn_shell(char *command) {
    pid_t child = -1;
    NOTE(
        posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", command, NULL}, environ));
    return child;
}

static pid_t fork_writer(const char *path, int flags) {
    const char *bytes = text(30);
    pid_t child = fork();
    if (child == 0) {
        int file = open(path, O_WRONLY | O_CREAT | flags, 0644);
        _exit(write(file, bytes, 30) == 30 ? 7 : 8);
    }
    return NOTE_SUCCESS(child);
}

static void note_rest(FILE *pipe) {
    char bytes[32768];
    for (size_t got; (got = fread(bytes, 1, sizeof bytes, pipe));)
        NOTE_BYTES(bytes, got);
}

void op_run_child(int launch, int how, const char *name, const char *other) {
    static const char *const scripts[] = {
        "echo $t $GENERATED_0 >>\"$a\"",
        "echo $t >\"$a\"",
        "echo $t 1<>\"$a\"",
        "read -r l <\"$a\" && echo \"$l\" >>\"$b\"",
        "exec mv -fT \"$a\" \"$b\"",
        "exec rm -rf \"$a\"",
        "exec mkdir -p \"$a\"",
        "test -s \"$a\"",
    };
    char command[LONGEST_COMMAND];
    snprintf(command, sizeof command, "exec 2>/dev/null; a='%s' b='%s' t=%s; %s", path_of(name),
             path_of(other), text(10), scripts[how]);
    if (launch == 0) {
        NOTE(system(command));
    } else if (launch == 1) {
        wait_for(spawn_shell(command));
    } else if (launch == 2) {
        wait_for(fork_writer(path_of(name), how % 3 == 0 ? O_TRUNC : how % 3 == 1 ? O_APPEND : 0));
    } else if (launch == 3) {
        pid_t child = fork();
        if (child == 0) {
            execl("/bin/sh", "sh", "-c", command, (char *)NULL);
            _exit(127);
        }
        wait_for(child);
    } else {
        FILE *pipe = popen(command, "r");
        if (NOTE(pipe ? 0 : -1))
            return;
        note_rest(pipe);
        NOTE(pclose(pipe));
    }
}

static struct child {
    enum { ABSENT, PRODUCER, CONSUMER, FORKED, SPAWNED } kind;
    FILE *pipe;
    pid_t pid;
} children[ALL_SLOTS];

void op_collect_child(int slot, const char *name) {
    struct child *child = &children[index_of(slot)];
    if (child->kind == PRODUCER)
        note_rest(child->pipe); // or its status would depend on how far it has got
    if (child->pipe)
        NOTE(pclose(child->pipe));
    else if (child->kind)
        wait_for(child->pid);
    if (child->kind > PRODUCER && name)
        publish(private_path("child", index_of(slot)), name);
    *child = (struct child){0};
}

void op_start_child(int slot, int how, int count) {
    op_collect_child(slot, NULL);
    struct child *child = &children[index_of(slot)];
    const char *path = private_path("child", index_of(slot));
    char command[LONGEST_COMMAND];
    child->kind = how;
    if (how == PRODUCER) {
        snprintf(command, sizeof command, "exec 2>/dev/null; exec seq %d", 3 * count);
        child->pipe = popen(command, "r");
    } else if (how == CONSUMER) {
        snprintf(command, sizeof command, "exec cat %s'%s'", count % 2 ? ">" : ">>", path);
        child->pipe = popen(command, "w");
    } else if (how == FORKED) {
        child->pid = fork_writer(path, O_APPEND);
    } else {
        snprintf(command, sizeof command, "echo %s >>'%s'; exit 3", text(10), path);
        child->pid = spawn_shell(command);
    }
    if (NOTE(child->pipe || child->pid > 0) == 0)
        child->kind = ABSENT;
}

void op_use_child(int slot) {
    struct child *child = &children[index_of(slot)];
    char line[32];
    if (child->kind == PRODUCER)
        NOTE(fgets(line, sizeof line, child->pipe) ? atoi(line) : 0);
    if (child->kind == CONSUMER) {
        NOTE(fprintf(child->pipe, "%d %s\n", step, text(15)));
        if (step % 3 == 0)
            NOTE(fflush(child->pipe));
    }
}

void close_children(void) {
    for (int slot = 0; slot < SLOTS; slot++)
        op_collect_child(slot, NULL);
}
