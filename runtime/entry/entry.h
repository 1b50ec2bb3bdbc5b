// The start of the process. The runtime runs main itself, as the outermost place to unwind to.
#ifndef RESIL_ENTRY_ENTRY_H
#define RESIL_ENTRY_ENTRY_H

// Readies the runtime, once: when the first unit registers, or else before the executable's
// constructors.
void entry_prepare(void);

#endif
