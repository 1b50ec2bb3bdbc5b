// Reads and writes of MPI-IO. Split and non-blocking ones are done at once.
#include "files/inputs.h"
#include "files/undo.h"
#include "mpi/datatypes.h"
#include "mpi/io.h"
#include "mpi/requests.h"

#include <errno.h>
#include <string.h>

enum direction { TO_read, TO_write }; // spelt as in the names of the calls
enum manner { ALONE, TOGETHER };

static MPI_Offset bytes_in(int count, MPI_Datatype type) {
    MPI_Count size;
    PMPI_Type_size_x(real_type(type), &size);
    return count * size;
}

struct extent {
    uint64_t offset, size;
};

// The bytes of the file between the first and the last that the call concerns.
static struct extent extent_of(const struct io_file *file, MPI_File real, MPI_Offset offset,
                               struct output data) {
    MPI_Offset unit = bytes_in(1, file->etype), units = bytes_in(data.count, data.type) / unit;
    MPI_Offset first, last;
    MPI_Aint lower, extent;
    PMPI_Type_get_true_extent(real_type(file->etype), &lower, &extent);
    if (units <= 0 || PMPI_File_get_byte_offset(real, offset, &first) != MPI_SUCCESS ||
        PMPI_File_get_byte_offset(real, offset + units - 1, &last) != MPI_SUCCESS)
        return (struct extent){0};
    return (struct extent){(uint64_t)first, (uint64_t)(last + extent - first)};
}

// Another rank may write this one's bytes, at any time until the call has ended on all.
static int write_real(const struct io_file *file, MPI_File real, enum manner manner,
                      MPI_Offset offset, struct output data, MPI_Status *status) {
    struct extent part = extent_of(file, real, offset, data);
    MPI_Datatype type = real_type(data.type);
    if (part.size)
        undo_note_bytes(io_path(file), part.offset, part.size);
    bool is_undone = manner == TOGETHER && undo_is_active();
    if (is_undone)
        io_await_all(file);
    int error =
        manner == TOGETHER
            ? BLOCKING(PMPI_File_write_at_all(real, offset, data.buffer, data.count, type, status))
            : PMPI_File_write_at(real, offset, data.buffer, data.count, type, status);
    if (is_undone)
        io_await_all(file);
    undo_conclude();
    return error;
}

static int read_real(const struct io_file *file, MPI_File real, enum manner manner,
                     MPI_Offset offset, struct output data, MPI_Status *status) {
    struct extent part = extent_of(file, real, offset, data);
    MPI_Datatype type = real_type(data.type);
    if (part.size)
        inputs_note_read(inputs_open(io_path(file)), part.offset, NULL, part.size,
                         INPUT_REREAD_LIMIT);
    return manner == TOGETHER
               ? BLOCKING(
                     PMPI_File_read_at_all(real, offset, data.buffer, data.count, type, status))
               : PMPI_File_read_at(real, offset, data.buffer, data.count, type, status);
}

// Moves `position` on by what it has read or written.
static int transfer(const char *call, enum direction direction, enum manner manner,
                    struct io_file *file, MPI_Offset *position, struct output data,
                    MPI_Status *status) {
    IN_FILE_CALL;
    MPI_File real;
    *status = (MPI_Status){0};
    if (!io_can_aggregate(file))
        manner = ALONE;
    int error = call_is_live()
                    ? (manner == TOGETHER ? io_realize_together : io_realize)(file, &real)
                    : MPI_SUCCESS;
    if (call_is_live() && error == MPI_SUCCESS)
        error = (direction == TO_write ? write_real : read_real)(file, real, manner, *position,
                                                                 data, status);
    if (direction == TO_read)
        call_log_message(call, (uint64_t)*position, data, status);
    else
        call_log_bytes(call, (uint64_t)*position, status, sizeof *status);
    MPI_Count bytes;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    *position += bytes / bytes_in(1, file->etype);
    status->MPI_ERROR = MPI_SUCCESS;
    return io_conclude(call, file, error);
}

static int transfer_later(const char *call, enum direction direction, enum manner manner,
                          struct io_file *file, MPI_Offset *position, struct output data,
                          MPI_Request *out) {
    IN_FILE_CALL;
    MPI_Status status;
    int error = transfer(call, direction, manner, file, position, data, &status);
    request_hand_out_done(call, file->comm, &status, out);
    return error;
}

// Gives this rank its place after those before it, and moves the shared position past them all.
static MPI_Offset take_turn(struct io_file *file, int count, MPI_Datatype type, const char *call) {
    IN_FILE_CALL;
    io_unite_shared(file, call);
    MPI_Offset own = bytes_in(count, type) / bytes_in(1, file->etype), through_own = 0, total = 0;
    MPI_Scan(&own, &through_own, 1, MPI_OFFSET, MPI_SUM, comm_handle(file->comm));
    MPI_Allreduce(&own, &total, 1, MPI_OFFSET, MPI_SUM, comm_handle(file->comm));
    file->shared_position += total;
    return file->shared_position - total + through_own - own;
}

static MPI_Offset take_place(struct io_file *file, int count, MPI_Datatype type, const char *call) {
    IN_FILE_CALL;
    MPI_Offset start;
    if (io_advance_shared(file, bytes_in(count, type) / bytes_in(1, file->etype), &start, call) !=
        MPI_SUCCESS)
        report_fatal("%s cannot keep the shared file pointer beside %s: %s; it needs a directory "
                     "that can be "
                     "written, on a file system with locks",
                     call, io_path(file), strerror(errno));
    return start;
}

#define STATUS_OR_OWN(status) ((status) == MPI_STATUS_IGNORE ? &(MPI_Status){0} : (status))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define ACCESS(name, how, direction, manner, Data, position, last_parameter, last, ...)            \
    int MPI_File_##name(MPI_File handle, ##__VA_ARGS__, Data data, int count,                      \
                        MPI_Datatype type UNWRAP last_parameter) {                                 \
        struct io_file *file = io_file_of(handle, __func__);                                       \
        return how(__func__, TO_##direction, manner, file, position,                               \
                   output_of((void *)data, count, type), last);                                    \
    }

#define WAITING(name, direction, manner, Data, position, ...)                                      \
    ACCESS(name, transfer, direction, manner, Data, position, (, MPI_Status * status),             \
           STATUS_OR_OWN(status), ##__VA_ARGS__)

// It must not wait for other ranks.
#define STARTING(name, direction, Data, position, ...)                                             \
    ACCESS(name, transfer_later, direction, ALONE, Data, position, (, MPI_Request * request),      \
           request, ##__VA_ARGS__)

#define COLLECTIVE(name, direction, Data, position, ...)                                           \
    WAITING(name, direction, TOGETHER, Data, position, ##__VA_ARGS__)                              \
    ACCESS(name##_begin, transfer, direction, TOGETHER, Data, position, (), &file->split_status,   \
           ##__VA_ARGS__)                                                                          \
    int MPI_File_##name##_end(MPI_File handle, Data data, MPI_Status *status) {                    \
        (void)data;                                                                                \
        call_give_status(status, io_file_of(handle, __func__)->split_status);                      \
        return MPI_SUCCESS;                                                                        \
    }

#define ALL_FORMS(verb, Data)                                                                      \
    WAITING(verb, verb, ALONE, Data, &file->position)                                              \
    STARTING(i##verb, verb, Data, &file->position)                                                 \
    COLLECTIVE(verb##_all, verb, Data, &file->position)                                            \
    STARTING(i##verb##_all, verb, Data, &file->position)                                           \
    WAITING(verb##_at, verb, ALONE, Data, &offset, MPI_Offset offset)                              \
    STARTING(i##verb##_at, verb, Data, &offset, MPI_Offset offset)                                 \
    COLLECTIVE(verb##_at_all, verb, Data, &offset, MPI_Offset offset)                              \
    STARTING(i##verb##_at_all, verb, Data, &offset, MPI_Offset offset)                             \
    COLLECTIVE(verb##_ordered, verb, Data, &(MPI_Offset){take_turn(file, count, type, __func__)})  \
    WAITING(verb##_shared, verb, ALONE, Data,                                                      \
            &(MPI_Offset){take_place(file, count, type, __func__)})                                \
    STARTING(i##verb##_shared, verb, Data, &(MPI_Offset){take_place(file, count, type, __func__)})
// NOLINTEND(bugprone-macro-parentheses)

ALL_FORMS(read, void *)
ALL_FORMS(write, const void *)

static int seek(const char *call, struct io_file *file, MPI_Offset *position, MPI_Offset offset,
                int whence) {
    IN_FILE_CALL;
    MPI_File real;
    MPI_Offset from = whence == MPI_SEEK_CUR ? *position : 0;
    int error = MPI_SUCCESS;
    if (whence == MPI_SEEK_END && call_is_live() && !(error = io_realize(file, &real)) &&
        !(error = PMPI_File_seek(real, 0, MPI_SEEK_END)))
        error = PMPI_File_get_position(real, &from);
    call_log_bytes(call, 0, &from, sizeof from);
    if (from + offset < 0)
        error = MPI_ERR_ARG;
    else
        *position = from + offset;
    return io_conclude(call, file, error);
}

int MPI_File_seek(MPI_File handle, MPI_Offset offset, int whence) {
    struct io_file *file = io_file_of(handle, __func__);
    return seek(__func__, file, &file->position, offset, whence);
}

// All ranks must see the same end of the file.
int MPI_File_seek_shared(MPI_File handle, MPI_Offset offset, int whence) {
    struct io_file *file = io_file_of(handle, __func__);
    io_unite_shared(file, __func__);
    MPI_Barrier(comm_handle(file->comm));
    int error = seek(__func__, file, &file->shared_position, offset, whence);
    MPI_Barrier(comm_handle(file->comm));
    return error;
}
