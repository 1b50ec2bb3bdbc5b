// Opening, closing and describing files; io_access.c reads and writes them.
#include "mpi/io.h"

#include "files/inputs.h"
#include "files/undo.h"
#include "mpi/datatypes.h"
#include "mpi/errors.h"
#include "mpi/hooks.h"
#include "mpi/info.h"
#include "state/files.h"
#include "state/globals.h"

#include <stdlib.h>
#include <string.h>

static MPI_Errhandler default_errhandler = MPI_ERRORS_RETURN;

struct joint_file {
    MPI_File real;
    bool has_view;
};

static struct map reals = MAP_OF(MPI_File), joint_files = MAP_OF(struct joint_file);

void io_start(void) {
    globals_add((struct global){"the default error handler of files",
                                {(char *)&default_errhandler, sizeof(MPI_Errhandler)},
                                HANDLES_ARE_POINTERS ? type_pointer : type_bytes});
}

struct io_file *io_file_of(MPI_File handle, const char *call) {
    if (!heap_contains(handle))
        report_fatal("%s was given a file that is not open; check the result of MPI_File_open",
                     call);
    logger->forgo("rank %d called %s", job.rank, call);
    return (struct io_file *)handle;
}

const char *io_path(const struct io_file *file) {
    static char *real;
    free(real);
    return real = files_real_path(file->path);
}

static int set_real_view(const struct io_file *file, MPI_File real) {
    return PMPI_File_set_view(real, file->displacement, real_type(file->etype),
                              real_type(file->filetype), file->representation, MPI_INFO_NULL);
}

static int open_real(const struct io_file *file, int creation, MPI_File *real) {
    int mode = file->mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    int error = PMPI_File_open(MPI_COMM_SELF, io_path(file), mode | creation, MPI_INFO_NULL, real);
    if (error != MPI_SUCCESS)
        return error;
    *(MPI_File *)map_insert(&reals, (uintptr_t)file, NULL) = *real;
    PMPI_File_set_atomicity(*real, file->is_atomic);
    return set_real_view(file, *real);
}

int io_realize(const struct io_file *file, MPI_File *real) {
    const MPI_File *known = map_find(&reals, (uintptr_t)file);
    if (!known)
        return open_real(file, 0, real);
    *real = *known;
    return MPI_SUCCESS;
}

bool io_can_aggregate(const struct io_file *file) {
    return !settings.spares && file->comm->size > 1 && !file->is_atomic;
}

int io_realize_together(const struct io_file *file, MPI_File *real) {
    const struct joint_file *known = map_find(&joint_files, (uintptr_t)file);
    struct joint_file joint = known ? *known : (struct joint_file){MPI_FILE_NULL, false};
    *real = joint.real;
    if (joint.has_view)
        return MPI_SUCCESS;
    MPI_Info given;
    hints_get(handle_for(file), &given);
    REAL_INFO(hints, given);
    MPI_Info_free(&given);
    SCOPED_BUFFER(path);
    buffer_print(&path, "%s", io_path(file));
    MPI_Comm comm = comm_real(file->comm);
    MPI_Datatype etype = real_type(file->etype), filetype = real_type(file->filetype);
    int mode = file->mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    int error =
        known ? MPI_SUCCESS : BLOCKING(PMPI_File_open(comm, path.data, mode, hints.handle, real));
    if (error)
        return error;
    error = BLOCKING(PMPI_File_set_view(*real, file->displacement, etype, filetype,
                                        file->representation, hints.handle));
    *(struct joint_file *)map_insert(&joint_files, (uintptr_t)file, NULL) =
        (struct joint_file){*real, !error};
    return error;
}

static void forget_joint_view(const struct io_file *file) {
    struct joint_file *joint = map_find(&joint_files, (uintptr_t)file);
    if (joint)
        joint->has_view = false;
}

static int close_joint(const struct io_file *file) {
    const struct joint_file *joint = map_find(&joint_files, (uintptr_t)file);
    MPI_File real = joint ? joint->real : MPI_FILE_NULL;
    map_remove(&joint_files, (uintptr_t)file);
    return real == MPI_FILE_NULL ? MPI_SUCCESS : BLOCKING(PMPI_File_close(&real));
}

static int close_real(const struct io_file *file) {
    MPI_File *real = map_find(&reals, (uintptr_t)file);
    int error = real ? PMPI_File_close(real) : MPI_SUCCESS;
    map_remove(&reals, (uintptr_t)file);
    return error;
}

void io_forget_real(void) {
    size_t cursor = 0;
    for (MPI_File *real; (real = map_next(&reals, &cursor));)
        PMPI_File_close(real);
    map_release(&reals);
}

int io_conclude(const char *call, struct io_file *file, int error) {
    call_log_bytes(call, 0, &error, sizeof error);
    if (error == MPI_SUCCESS)
        return error;
    return errors_raise(file ? file->errhandler : default_errhandler,
                        &(MPI_File){file ? (MPI_File)file : MPI_FILE_NULL}, error, call);
}

// Waits for all ranks of the file, and gives each the error of any.
static int agree(const struct io_file *file, int error) {
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, comm_handle(file->comm));
    return error;
}

static bool acts_for_all(const struct io_file *file) {
    return call_is_live() && file->comm->rank == 0;
}

// ROMIO lets a name begin with the kind of its file system.
static const char *without_prefix(const char *name) {
    const char *prefixes[] = {"ufs:", "nfs:", "lustre:", "gpfs:"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static void free_file(struct io_file *file) {
    hints_clear(handle_for(file));
    close_real(file);
    datatype_release(file->etype);
    datatype_release(file->filetype);
    errors_release(file->errhandler);
    comm_release(file->comm);
    heap_free(file->representation);
    heap_free(file->path);
    heap_free(file);
}

void io_find_greatest(const struct io_file *file, MPI_Offset *values, int count) {
    if (!call_is_live())
        return;
    MPI_Comm real = comm_real_for_collective(file->comm);
    call_check_remote(
        BLOCKING(PMPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, real)), NULL,
        "MPI-IO");
}

void io_await_all(const struct io_file *file) {
    io_find_greatest(file, &(MPI_Offset){0}, 1);
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info hints, MPI_File *handle) {
    IN_FILE_CALL;
    struct comm *members = COMM_OR_RAISE(comm, __func__);
    logger->forgo("rank %d called %s", job.rank, __func__);
    struct io_file *file = HEAP_NEW(struct io_file, FIRST_NUMBER(etype, displacement), 0);
    char *path = files_absolute_path(files_follow_home(without_prefix(name), (char[PATH_MAX]){0}));
    *file = (struct io_file){.comm = comm_hold(members),
                             .path = heap_copy_text(files_stored_path(path)),
                             .representation = heap_copy_text("native"),
                             .etype = MPI_BYTE,
                             .filetype = MPI_BYTE,
                             .errhandler = errors_hold(default_errhandler),
                             .mode = mode};
    if (journal_is_revising && inputs_is_edited(path))
        report_fatal(
            "%s has changed, and --reconfigure takes no new values through MPI-IO; put the "
            "file back",
            path);
    free(path);
    hints_add(handle_for(file), hints);
    // Another rank may be late in deleting the file.
    io_await_all(file);
    MPI_File real;
    int error = MPI_SUCCESS;
    if (acts_for_all(file) && !(mode & MPI_MODE_RDONLY))
        undo_note_bytes(io_path(file), 0, 0);
    if (acts_for_all(file))
        error = open_real(file, mode & (MPI_MODE_CREATE | MPI_MODE_EXCL), &real);
    undo_conclude();
    error = agree(file, error);
    if (call_is_live() && !error && !(error = io_realize(file, &real)) && (mode & MPI_MODE_APPEND))
        error = PMPI_File_get_size(real, &file->position);
    // No rank writes before all have measured the file.
    error = agree(file, error);
    call_log_bytes(__func__, 0, &file->position, sizeof file->position);
    file->shared_position = file->position;
    *handle = error ? MPI_FILE_NULL : (MPI_File)file;
    if (error)
        free_file(file);
    return io_conclude(__func__, NULL, error);
}

static int delete_file(const char *path) {
    undo_note_removal(path);
    int error = PMPI_File_delete(path, MPI_INFO_NULL);
    undo_conclude();
    return error;
}

int MPI_File_delete(const char *name, MPI_Info hints) {
    IN_FILE_CALL;
    (void)hints;
    logger->forgo("rank %d called %s", job.rank, __func__);
    return io_conclude(
        __func__, NULL,
        call_is_live() ? delete_file(files_follow_home(without_prefix(name), (char[PATH_MAX]){0}))
                       : 0);
}

int MPI_File_close(MPI_File *handle) {
    IN_FILE_CALL;
    struct io_file *file = io_file_of(*handle, __func__);
    io_unite_shared(file, __func__);
    int joint_error = close_joint(file), own_error = close_real(file);
    int error = agree(file, own_error ? own_error : joint_error);
    if (file->mode & MPI_MODE_DELETE_ON_CLOSE)
        error = agree(file, acts_for_all(file) ? delete_file(io_path(file)) : error);
    error = io_conclude(__func__, file, error);
    free_file(file);
    *handle = MPI_FILE_NULL;
    return error;
}

static int resize(const char *call, MPI_File handle, MPI_Offset size, bool may_shrink) {
    IN_FILE_CALL;
    struct io_file *file = io_file_of(handle, call);
    MPI_File real;
    int error = agree(file, MPI_SUCCESS);
    if (acts_for_all(file) && !(error = io_realize(file, &real))) {
        undo_note_bytes(io_path(file), (uint64_t)size, may_shrink ? UINT64_MAX : 0);
        error = may_shrink ? PMPI_File_set_size(real, size) : PMPI_File_preallocate(real, size);
        undo_conclude();
    }
    return io_conclude(call, file, agree(file, error));
}

int MPI_File_set_size(MPI_File handle, MPI_Offset size) {
    return resize(__func__, handle, size, true);
}

int MPI_File_preallocate(MPI_File handle, MPI_Offset size) {
    return resize(__func__, handle, size, false);
}

// A call on this rank's real file. `size` bytes at `result` go through the log.
#define ON_REAL_FILE(name, result, size, ...)                                                      \
    IN_FILE_CALL;                                                                                  \
    struct io_file *file = io_file_of(handle, __func__);                                           \
    MPI_File real;                                                                                 \
    int error = call_is_live() ? io_realize(file, &real) : MPI_SUCCESS;                            \
    if (error == MPI_SUCCESS)                                                                      \
        error = REAL_CALL(name, real, ##__VA_ARGS__);                                              \
    call_log_bytes(__func__, 0, result, size)

int MPI_File_get_size(MPI_File handle, MPI_Offset *size) {
    ON_REAL_FILE(File_get_size, size, sizeof *size, size);
    return io_conclude(__func__, file, error);
}

int MPI_File_get_byte_offset(MPI_File handle, MPI_Offset offset, MPI_Offset *bytes) {
    ON_REAL_FILE(File_get_byte_offset, bytes, sizeof *bytes, offset, bytes);
    return io_conclude(__func__, file, error);
}

int MPI_File_get_type_extent(MPI_File handle, MPI_Datatype type, MPI_Aint *extent) {
    ON_REAL_FILE(File_get_type_extent, extent, sizeof *extent, real_type(type), extent);
    return io_conclude(__func__, file, error);
}

int MPI_File_sync(MPI_File handle) {
    ON_REAL_FILE(File_sync, NULL, 0);
    return io_conclude(__func__, file, agree(file, error));
}

int MPI_File_set_atomicity(MPI_File handle, int is_atomic) {
    ON_REAL_FILE(File_set_atomicity, NULL, 0, is_atomic);
    file->is_atomic = is_atomic;
    return io_conclude(__func__, file, agree(file, error));
}

static void assign_type(MPI_Datatype *place, MPI_Datatype type) {
    datatype_hold(type);
    datatype_release(*place);
    *place = type;
}

int MPI_File_set_view(MPI_File handle, MPI_Offset displacement, MPI_Datatype etype,
                      MPI_Datatype filetype, const char *representation, MPI_Info hints) {
    io_unite_shared(io_file_of(handle, __func__), __func__);
    if (displacement == MPI_DISPLACEMENT_CURRENT)
        MPI_File_get_byte_offset(handle, io_file_of(handle, __func__)->shared_position,
                                 &displacement);
    ON_REAL_FILE(File_set_view, NULL, 0, displacement, real_type(etype), real_type(filetype),
                 representation, MPI_INFO_NULL);
    if (io_conclude(__func__, file, error) != MPI_SUCCESS)
        return error ? error : MPI_ERR_FILE;
    hints_add(handle_for(file), hints);
    forget_joint_view(file);
    file->displacement = displacement;
    file->position = file->shared_position = 0;
    assign_type(&file->etype, etype);
    assign_type(&file->filetype, filetype);
    heap_free(file->representation);
    file->representation = heap_copy_text(representation);
    return MPI_SUCCESS;
}

int MPI_File_get_view(MPI_File handle, MPI_Offset *displacement, MPI_Datatype *etype,
                      MPI_Datatype *filetype, char *representation) {
    const struct io_file *file = io_file_of(handle, __func__);
    *displacement = file->displacement;
    *etype = datatype_hold(file->etype);
    *filetype = datatype_hold(file->filetype);
    memcpy(representation, file->representation, strlen(file->representation) + 1);
    return MPI_SUCCESS;
}

#define GETTER(name, Type, member)                                                                 \
    int MPI_File_get_##name(MPI_File handle, Type value) {                                         \
        *value = io_file_of(handle, __func__)->member;                                             \
        return MPI_SUCCESS;                                                                        \
    }

GETTER(amode, int *, mode)
GETTER(atomicity, int *, is_atomic)
GETTER(position, MPI_Offset *, position)

int MPI_File_get_group(MPI_File handle, MPI_Group *group) {
    return MPI_Comm_group(comm_handle(io_file_of(handle, __func__)->comm), group);
}

int MPI_File_set_info(MPI_File handle, MPI_Info hints) {
    const struct io_file *file = io_file_of(handle, __func__);
    hints_add(handle_for(file), hints);
    forget_joint_view(file);
    return MPI_SUCCESS;
}

int MPI_File_get_info(MPI_File handle, MPI_Info *hints) {
    return hints_get(handle_for(io_file_of(handle, __func__)), hints);
}

static MPI_Errhandler *errhandler_of(MPI_File handle, const char *call) {
    return handle == MPI_FILE_NULL ? &default_errhandler : &io_file_of(handle, call)->errhandler;
}

int MPI_File_set_errhandler(MPI_File handle, MPI_Errhandler handler) {
    errors_assign(errhandler_of(handle, __func__), handler);
    return MPI_SUCCESS;
}

int MPI_File_get_errhandler(MPI_File handle, MPI_Errhandler *handler) {
    *handler = errors_hold(*errhandler_of(handle, __func__));
    return MPI_SUCCESS;
}

int MPI_File_call_errhandler(MPI_File handle, int error) {
    errors_raise(*errhandler_of(handle, __func__), &handle, error, __func__);
    return MPI_SUCCESS;
}
