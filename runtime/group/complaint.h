// Where a failing function leaves its message.
#ifndef RESIL_GROUP_COMPLAINT_H
#define RESIL_GROUP_COMPLAINT_H

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

struct complaint {
    char *text; // may be null
    size_t size;
};

// Returns false, and keeps errno.
__attribute__((format(printf, 2, 3))) static inline bool complain(struct complaint complaint,
                                                                  const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    if (complaint.text)
        vsnprintf(complaint.text, complaint.size, format, arguments);
    va_end(arguments);
    errno = cause;
    return false;
}

static inline bool complain_of_memory(struct complaint complaint) {
    errno = ENOMEM;
    return complain(complaint, "there is no memory for the group; free some, or raise `ulimit -v`");
}

#endif
