// All that the runtime asks of ULFM. In an MPI without it a death ends the job, so the living never
// see one.
#ifndef RESIL_ULFM_ULFM_H
#define RESIL_ULFM_ULFM_H

#include <mpi.h>
#include <stdbool.h>

#if RESIL_HAS_ULFM

#include <mpi-ext.h>

#define ULFM_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED

static inline bool ulfm_is_enabled(void) {
    const int *enabled;
    int known = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, (void *)&enabled, &known);
    return known && *(const bool *)enabled;
}

static inline bool ulfm_is_failure(int class) {
    return class == MPIX_ERR_PROC_FAILED || class == MPIX_ERR_PROC_FAILED_PENDING ||
           class == MPIX_ERR_REVOKED;
}

static inline void ulfm_revoke(MPI_Comm comm) {
    PMPIX_Comm_revoke(comm);
}

static inline bool ulfm_is_revoked(MPI_Comm comm) {
    int revoked = 0;
    PMPIX_Comm_is_revoked(comm, &revoked);
    return revoked;
}

static inline int ulfm_get_failed(MPI_Comm comm, MPI_Group *failed) {
    return PMPIX_Comm_get_failed(comm, failed);
}

static inline int ulfm_agree(MPI_Comm comm, int *flags) {
    return PMPIX_Comm_agree(comm, flags);
}

static inline int ulfm_shrink(MPI_Comm comm, MPI_Comm *living) {
    return PMPIX_Comm_shrink(comm, living);
}

#else

#define ULFM_ERR_PROC_FAILED MPI_ERR_OTHER

static inline bool ulfm_is_enabled(void) {
    return false;
}

static inline bool ulfm_is_failure(int class) {
    (void)class;
    return false;
}

static inline void ulfm_revoke(MPI_Comm comm) {
    (void)comm;
}

static inline bool ulfm_is_revoked(MPI_Comm comm) {
    (void)comm;
    return false;
}

// Unlike MPI_GROUP_EMPTY itself, the result may be freed.
static inline int ulfm_get_failed(MPI_Comm comm, MPI_Group *failed) {
    MPI_Group all;
    PMPI_Comm_group(comm, &all);
    int error = PMPI_Group_difference(all, all, failed);
    PMPI_Group_free(&all);
    return error;
}

static inline int ulfm_agree(MPI_Comm comm, int *flags) {
    return PMPI_Allreduce(MPI_IN_PLACE, flags, 1, MPI_INT, MPI_BAND, comm);
}

static inline int ulfm_shrink(MPI_Comm comm, MPI_Comm *living) {
    (void)comm;
    *living = MPI_COMM_NULL;
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

#endif

#endif
