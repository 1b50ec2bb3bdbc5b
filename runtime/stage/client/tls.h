// With any audit library, the loader fixes the size of static thread-local storage before it has
// seen the program's libraries. A tunable makes room for them.
#ifndef RESIL_STAGE_TLS_H
#define RESIL_STAGE_TLS_H

#include <stddef.h>

// The bytes that have been added for this process.
size_t tls_room(void);
// Changes the environment, for the next `exec`.
void tls_make_room(size_t bytes);

#endif
