// Holds what the kernel reports of this process against what Resil knows. It finds what was made
// behind the C library's back: descriptors, shared mappings and children.
#ifndef RESIL_FILES_KERNEL_AUDIT_H
#define RESIL_FILES_KERNEL_AUDIT_H

#include "base/report.h"

#include <sys/types.h>

// What appears between these two is the launcher's or MPI's. A call of the second alone takes all
// that is there for theirs.
void kernel_audit_before_system(void);
void kernel_audit_after_system(void);
// MPI or a system library has mapped this file. Safe in any thread.
void kernel_audit_allow_mapping(ino_t inode);

// It finds nothing until it is enabled.
void kernel_audit_enable(void);
void kernel_audit(struct problem *problem);

#endif
