// Preloaded by scaling.py, this counts what a process sends through Open MPI 5 on one host. It
// stands below the collectives, and also sees ULFM's agreements and revokes, which pass by the
// point-to-point layer and so by Open MPI's own monitoring.
//
// The file `counts.PROCESS` gets a line of totals before each of Resil's rounds, and one before the
// first message of a revoke: round|revoke STEPS MESSAGES BYTES
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

// Open MPI's MCA_BTL_TAG_FT_RBCAST and MCA_BTL_TAG_FT_AGREE.
enum { TAG_REVOKE = 0x30, TAG_AGREE = 0x31 };

static size_t steps, messages, bytes, last_allocated;

// By system calls, since Resil would take those of libc for the program's and undo them.
static void write_totals(const char *kind) {
    char path[64], line[128];
    snprintf(path, sizeof path, "counts.%s", getenv("OMPI_COMM_WORLD_RANK"));
    int size = snprintf(line, sizeof line, "%s %zu %zu %zu\n", kind, steps, messages, bytes);
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (fd < 0 || syscall(SYS_write, fd, line, size) != size || syscall(SYS_close, fd) != 0)
        abort();
}

static void count_message(size_t count, MPI_Datatype type) {
    int size = 0;
    if (count)
        PMPI_Type_size(type, &size);
    messages++;
    bytes += count * (size_t)size;
}

void counter_note_step(void) {
    steps++;
}

int PMPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request) {
    write_totals("round");
    return NEXT(PMPI_Iallreduce)(in, out, count, type, op, comm, request);
}

int mca_pml_ob1_send(const void *data, size_t count, MPI_Datatype type, int to, int tag, int mode,
                     MPI_Comm comm) {
    count_message(count, type);
    return NEXT(mca_pml_ob1_send)(data, count, type, to, tag, mode, comm);
}

int mca_pml_ob1_isend(const void *data, size_t count, MPI_Datatype type, int to, int tag, int mode,
                      MPI_Comm comm, MPI_Request *request) {
    count_message(count, type);
    return NEXT(mca_pml_ob1_isend)(data, count, type, to, tag, mode, comm, request);
}

// The linear all-to-alls make persistent requests, and start each once.
int mca_pml_ob1_isend_init(const void *data, size_t count, MPI_Datatype type, int to, int tag,
                           int mode, MPI_Comm comm, MPI_Request *request) {
    count_message(count, type);
    return NEXT(mca_pml_ob1_isend_init)(data, count, type, to, tag, mode, comm, request);
}

// ULFM allocates a fragment just before it sends it, which tells the size without the layout.
void *mca_btl_sm_alloc(void *module, void *peer, uint8_t order, size_t size, uint32_t flags) {
    last_allocated = size;
    return NEXT(mca_btl_sm_alloc)(module, peer, order, size, flags);
}

int mca_btl_sm_send(void *module, void *peer, void *fragment, uint8_t tag) {
    static bool has_revoked;
    if (tag == TAG_REVOKE && !has_revoked) {
        has_revoked = true;
        write_totals("revoke");
    }
    if (tag == TAG_REVOKE || tag == TAG_AGREE)
        count_message(last_allocated, MPI_BYTE);
    return NEXT(mca_btl_sm_send)(module, peer, fragment, tag);
}
