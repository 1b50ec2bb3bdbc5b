// Where Fortran's generated code, and the tables that resilfc writes in C, meet the runtime.
#ifndef RESIL_FORTRAN_ABI_H
#define RESIL_FORTRAN_ABI_H

#include "resil_abi.h"

#pragma GCC visibility push(default)

enum resil_base { RESIL_FRAME_ADDRESS, RESIL_STACK_POINTER, RESIL_FRAME_POINTER };

// Where a variable lies in its procedure's frame.
struct resil_slot {
    enum resil_base base;
    long offset;
    unsigned long size;
};

// A procedure may have several pieces of code, and has a row for each.
struct resil_procedure {
    const void *code;
    struct resil_unit *unit;
    int site;
    const struct resil_slot *slots; // of the site's variables
};

void resil_add_procedures_v1(const struct resil_procedure *begin,
                             const struct resil_procedure *end);

// What the generated code is to do next. Higher numbers are RESIL_FORTRAN_EXIT plus the loop's
// exit.
enum resil_fortran_action {
    RESIL_FORTRAN_BODY,
    RESIL_FORTRAN_AGAIN, // go back to the head
    RESIL_FORTRAN_WORK,  // give the places, and call resil_fortran_head
    RESIL_FORTRAN_EXIT
};

// The size of a dummy argument whose extent is not known.
enum { RESIL_UNKNOWN_SIZE = -1 };

// `range` has the first value, the last and the step, which is 0 unless the loop counts. `caller`
// is an address in the loop's procedure that the call returns to.
void resil_fortran_open(struct resil_unit *unit, int site, const long range[3], const void *caller);

// The rest concern the innermost loop that is open. Fortran passes its arguments by address.
void resil_fortran_next(long *value, int *action);
void resil_fortran_place(const long *address, const long *size);
// Before the head, gives a copy of the bytes as the next place. After it, writes the next copy
// back. A descriptor needs this, since gfortran may pass a temporary in its stead.
void resil_fortran_copy(void *bytes, unsigned long size);
// For a clause's variable or section, which comes with gfortran's descriptor.
void resil_fortran_section(const void *descriptor);
void resil_fortran_head(void);
void resil_fortran_on_survivor(void (*callback)(void));
void resil_fortran_on_replacement(void (*callback)(void));
void resil_fortran_resume(long *value, int *action);
void resil_fortran_leave(const int *exit);
// As resil_probe.
void resil_fortran_probe(const char *file, const char *procedure, const long *line,
                         const long *begins_iteration, unsigned long file_length,
                         unsigned long procedure_length);

#pragma GCC visibility pop

#endif
