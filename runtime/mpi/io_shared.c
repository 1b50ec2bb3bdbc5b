// The shared file pointer. Ranks that move it by themselves keep it in a hidden file beside the
// data, under a lock, as ROMIO does. A recovery puts that file back with the program's others.
#include "files/copy.h"
#include "files/undo.h"
#include "mpi/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static void name_pointer_file(const struct io_file *file, struct buffer *path) {
    const char *data = io_path(file), *name = strrchr(data, '/') + 1;
    buffer_print(path, "%.*s.resil-pointer-%016" PRIx64, (int)(name - data), data,
                 hash_mix(hash_text(name), file->comm->id));
}

// `start` keeps its value unless some rank has moved the pointer further.
static bool advance(const struct io_file *file, MPI_Offset distance, MPI_Offset *start) {
    SCOPED_BUFFER(path);
    name_pointer_file(file, &path);
    if (!distance && access(path.data, F_OK) != 0)
        return true;
    MPI_Offset stored = 0;
    // The old value must go into the undo log under the lock, and the file's absence before it is
    // made.
    undo_note_bytes(path.data, 0, 0);
    struct file_place place = {open(path.data, O_RDWR | O_CREAT | O_CLOEXEC, 0600), 0};
    undo_conclude();
    if (place.fd < 0)
        return false;
    bool is_done = fcntl(place.fd, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0 &&
                   copy_from_file(place, &stored, sizeof stored) >= 0;
    *start = stored > *start ? stored : *start;
    if (is_done && distance) {
        undo_note_bytes(path.data, 0, sizeof stored);
        is_done = copy_to_file(place, &(MPI_Offset){*start + distance}, sizeof stored);
        undo_conclude();
    }
    close(place.fd);
    return is_done;
}

int io_advance_shared(struct io_file *file, MPI_Offset distance, MPI_Offset *start,
                      const char *call) {
    IN_FILE_CALL;
    *start = file->shared_position;
    bool is_done = !call_is_live() || file->comm->size == 1 || advance(file, distance, start);
    call_log_if(*start != file->shared_position, call, 0, start, sizeof *start);
    int error = call_result(is_done ? MPI_SUCCESS : MPI_ERR_IO, call);
    if (distance && !error)
        file->shared_position = *start + distance;
    return error;
}

void io_unite_shared(struct io_file *file, const char *call) {
    IN_FILE_CALL;
    MPI_Offset greatest[] = {file->shared_position, -file->shared_position};
    io_find_greatest(file, greatest, 2);
    bool has_moved = greatest[0] != -greatest[1];
    if (call_log_if(has_moved, call, 0, greatest, sizeof *greatest))
        file->shared_position = greatest[0];
    if (!has_moved)
        return;
    if (file->comm->rank == 0) {
        SCOPED_BUFFER(path);
        name_pointer_file(file, &path);
        undo_note_removal(path.data);
        unlink(path.data);
        undo_conclude();
    }
    io_await_all(file);
}

int MPI_File_get_position_shared(MPI_File handle, MPI_Offset *position) {
    struct io_file *file = io_file_of(handle, __func__);
    int error = io_advance_shared(file, 0, position, __func__);
    return error ? io_conclude(__func__, file, error) : error;
}
