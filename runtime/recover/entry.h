// The start of the process. The runtime runs main itself, as the outermost place to unwind to.
#ifndef RESIL_RECOVER_ENTRY_H
#define RESIL_RECOVER_ENTRY_H

// Looks at the loaded modules, once. Libraries allocate in their constructors, which may run before
// this library's and before any unit has registered.
void entry_survey(void);

// Readies the runtime, once. Units may register before this library's constructor has run.
void entry_prepare(void);

#endif
