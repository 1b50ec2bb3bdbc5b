// Prints the class that device_functions.def gives each name on standard input.
#include "libc/device_functions.h"

#include <stdio.h>
#include <string.h>

int main(void) {
    for (char name[256]; scanf("%255s", name) == 1;) {
        const struct libc_group *group = device_function_group(name);
        printf("%s %s\n", name,
               !group || strstr(group->names, "__cuda[A-Z]*") ? "unknown"
               : group->class == LIBC_INTERPOSED              ? "interposed"
                                                              : "other");
    }
}
