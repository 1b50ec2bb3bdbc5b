// Whose side each module is on: by its name, or else by who needs it.
#ifndef RESIL_STATE_MODULE_CLASSES_H
#define RESIL_STATE_MODULE_CLASSES_H

#include "state/modules.h"

// For a module that has just been found. `file` is empty for the executable.
void module_classes_assign(struct module *module, const char *file);

// For the modules that were loaded with the executable, once modules_save_all is set. `mpi_code` is
// an address in the MPI library.
void module_classes_start(bool has_units, const void *mpi_code);

// Around a dlopen of the program's. `module` is what it has given, or null, and
// `is_needed` gets a mark for each module that this needs.
void module_classes_begin_load(void);
void module_classes_end_load(struct module *module, bool is_needed[MODULE_LIMIT]);

// Around MPI_Init.
void module_classes_begin_mpi(void);
void module_classes_end_mpi(void);

// The device layer answers for the state of devices' libraries. This comes before
// module_classes_start.
void module_classes_follow_devices(void);

#endif
