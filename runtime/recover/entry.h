// The start of the process. The runtime runs main itself, as the outermost place to unwind to.
#ifndef RESIL_RECOVER_ENTRY_H
#define RESIL_RECOVER_ENTRY_H

// Readies the runtime, once. Units may register before this library's constructor has run.
void entry_prepare(void);

#endif
