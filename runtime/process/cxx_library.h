// What the C++ library holds for the program, for the C side of the runtime.
#ifndef RESIL_PROCESS_CXX_LIBRARY_H
#define RESIL_PROCESS_CXX_LIBRARY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STANDARD_STREAMS = 8 };

struct cxx_format {
    int64_t flags, state, exceptions, precision, width, fill;
};

// A null locale is the classic one. A tie to cout or wcout is the number 1, so that the usual state
// holds no address, and fits any build of the library.
struct cxx_stream {
    void *buffer, *tie, *locale, *buffer_locale;
    int64_t has_own_buffer;
    struct cxx_format format;
};

struct cxx_library {
    void *locale;
    struct cxx_stream streams[STANDARD_STREAMS];
};

// Comes before the program can redirect a stream.
void cxx_library_start(void);
void cxx_library_get(struct cxx_library *library);
// Takes over the references that the locales' counts include for these uses.
void cxx_library_set(const struct cxx_library *library);

// Each is null while it is the library's own.
enum { CXX_NEW_HANDLER, CXX_TERMINATE_HANDLER, CXX_MEMORY_RESOURCE, CXX_HOOKS };

void cxx_library_get_hooks(void *hooks[CXX_HOOKS]);
void cxx_library_set_hooks(void *const hooks[CXX_HOOKS]);

#ifdef __cplusplus
}
#endif

#endif
