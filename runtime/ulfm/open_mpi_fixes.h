// What Open MPI 5 needs in order to outlive a kill.
#ifndef RESIL_ULFM_OPEN_MPI_FIXES_H
#define RESIL_ULFM_OPEN_MPI_FIXES_H

#if RESIL_HAS_ULFM

// Why the fixes that stand in for Open MPI's private functions are off, or null.
const char *open_mpi_fixes_obstacle(void);

// Call it before MPI starts. The user's own settings win.
void open_mpi_fixes_apply(void);

// Call it once MPI has started. The launcher then removes the job's shared memory at any end.
void open_mpi_fixes_order_cleanup(void);

// Call it once MPI has started, and has had its say about the transport.
void open_mpi_fixes_expect_failures(void);

#else

static inline const char *open_mpi_fixes_obstacle(void) {
    return 0;
}

static inline void open_mpi_fixes_apply(void) {}
static inline void open_mpi_fixes_order_cleanup(void) {}
static inline void open_mpi_fixes_expect_failures(void) {}

#endif

#endif
