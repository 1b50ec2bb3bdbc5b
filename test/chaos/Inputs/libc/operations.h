// What the programs of libc_programs.py are made of. Each op_ function makes a few calls of the C
// library, and notes every result that two plain runs agree on.
//
// The job's directory holds:
//   rank0/names, rank1/names  what one rank's operations name and change at will
//   shared/names              the same for both ranks, used only in turns
//   rank0/private, rank1/...  files with a single user, such as an unflushed stream or a child
//   constant                  inputs that never change
#pragma once

#include <stddef.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

// Handles are kept in slots. The turns have SLOTS more, so that shared files change only there.
enum { SLOTS = 4, ALL_SLOTS = 2 * SLOTS, LONGEST_TEXT = 9000, LONGEST_PATH = 1024 };

struct program {
    int seed, steps;
    void (*before_init)(void), (*set_up)(void), (*iteration)(void), (*after_loop)(void);
};
extern const struct program programs[];

// The rank is -1 before MPI_Init. The step is -1 before the loop.
extern int rank, step;

// Adds a result to the hash, or -errno if it is -1. Returns the result.
#define NOTE(result) note((long)(result), __func__, __LINE__)
// For descriptors and process ids, whose values differ from run to run.
#define NOTE_SUCCESS(result) note_success((result), __func__, __LINE__)
#define NOTE_BYTES(bytes, count) NOTE(digest((bytes), (count)))
long note(long result, const char *function, int line);
int note_success(int result, const char *function, int line);
long digest(const void *bytes, long count);
void note_status(int result, const struct stat *status);

// These return buffers that later calls reuse.
const char *text(int length);
const char *path_of(const char *name);
const char *job_path(const char *name);
const char *private_path(const char *kind, int index);

int index_of(int slot);
int descriptor_in(int slot);
void publish(const char *path, const char *name);
void close_streams(void);
void close_children(void);
void close_temporary_names(void);

// Returns whether it is this rank's turn. The other rank waits in end_turn.
int begin_turn(int owner);
void end_turn(void);
void die_once(void);
void op_exchange(void);
void op_steer(void);
void op_print(int flushes);

void op_open(int slot, const char *name, int flags, int mode);
void op_openat(int slot, int directory, const char *name, int flags, int mode);
void op_creat(int slot, const char *name, int mode);
void op_open_nameless(int slot, int how);
void op_close(int slot);
void op_read(int slot, int how, int count, int offset);
void op_write(int slot, int how, int count, int offset);
void op_lseek(int slot, int offset, int whence);
void op_resize(int slot, int how, int size);
void op_copy(int slot, int source, int how, int count);
void op_dup(int slot, int source, int how);
void op_fcntl(int slot, int how);
void op_fstat(int slot);
void op_fchmod(int slot, int mode);
void op_link_descriptor(int slot, const char *name);
void op_pipe(int slot, int how, int count);
void op_greet(void);

void op_fopen(int slot, const char *name, const char *mode, int buffering);
void op_fopen_private(int slot, const char *mode, int buffering);
void op_fopen_constant(int slot, int buffering);
void op_fopen_nameless(int slot, int how);
void op_fopen_wide(int slot, int writes);
void op_freopen(int slot, const char *name, const char *mode);
void op_fdopen(int slot, int source);
void op_fclose(int slot, const char *name);
void op_fwrite(int slot, int how, int count);
void op_fread(int slot, int how, int count);
void op_fseek(int slot, int how, int offset);
void op_fflush(int slot);
void op_append_line(const char *name);
void op_redirect_stdout(int how);

void op_mkdir(const char *name, int how, int mode);
void op_remove(const char *name, int how);
void op_remove_tree(const char *name);
void op_rename(const char *from, const char *to, int how);
void op_link(const char *from, const char *to, int how);
void op_symlink(const char *target, const char *name, int how);
void op_chmod(const char *name, int how, int mode);
void op_utimes(const char *name, int how);
void op_truncate(const char *name, int size);
void op_chdir(const char *name, int how);
void op_temporary_name(int slot, int how, const char *name);
void op_stat(const char *name, int how);
void op_read_file(const char *name);
void op_list(const char *name, int how);
void op_opendir(int slot, const char *name);
void op_readdir(int slot);

void op_mmap(int slot, int how, const char *name);
void op_use_mapping(int slot, int offset, int writes);
void op_munmap(int slot);

void op_run_child(int launch, int how, const char *name, const char *other);
void op_start_child(int slot, int how, int count);
void op_use_child(int slot);
void op_collect_child(int slot, const char *name);

void op_environment(int variable, int how);
void op_rounding(int how);
void op_locale(int how);
void op_umask(int mask);
void op_signal(int which, int how);
void op_atexit(int how);
void op_strtok(void);
void op_hsearch(int key);
void op_getopt(void);
void op_rand(int how);
void note_process_state(void);

void op_fstream(int slot, int how, int count);
void op_fstream_once(const char *name, int how);
void op_filesystem(const char *name, const char *other, int how);
void op_function_static(void);

#ifdef __cplusplus
}
#endif
