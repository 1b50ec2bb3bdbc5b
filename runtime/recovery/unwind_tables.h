// A failure leaves an MPI call as an exception, which cannot pass through a function that was built
// without unwind tables.
#ifndef RESIL_RECOVERY_UNWIND_TABLES_H
#define RESIL_RECOVERY_UNWIND_TABLES_H

// The name of a library that calls MPI and has none, or null.
const char *unwind_tables_missing_in_library(void);
// The same for any function between the caller and main.
const char *unwind_tables_missing_on_stack(void);

#endif
