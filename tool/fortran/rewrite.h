// Writes a source again, with its marked constructs changed. Line markers keep the user's lines.
#ifndef RESIL_FORTRAN_REWRITE_H
#define RESIL_FORTRAN_REWRITE_H

#include "fortran/variables.h"

// The generated code calls the runtime by names with the first prefix. Those with the second are in
// the tables: SITE opens a construct, and SITE_INDEX takes a descriptor.
#define RUNTIME_PREFIX "resil_fortran_"
#define STUB_PREFIX "resil_site_"

// With a call of its mark in place of each directive.
void rewrite_with_marks(const struct source *source, const struct buffer *constructs,
                        const char *path);
void rewrite_with_heads(const struct source *source, const struct buffer *sites, const char *path);
void rewrite_with_probes(const struct source *source, const struct buffer *probes,
                         const char *path);

#endif
