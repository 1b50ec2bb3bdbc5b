// What an executable asks of its shared libraries.
#ifndef RESIL_TOOL_IMPORTS_H
#define RESIL_TOOL_IMPORTS_H

#include "common/words.h"

// The names of its undefined dynamic symbols. There are none if the file is not a sound ELF file.
struct words imports_read(const char *path);
// The same for the libraries that it names.
struct words imports_read_libraries(const char *path);

#endif
