// Prints the hazards in the container of device code on standard input.
#include "cuda/fatbin.h"

#include <stdint.h>
#include <stdio.h>

int main(void) {
    static uint64_t container[1 << 17];
    const void *wrapper[] = {NULL, container};
    return !fread(container, 1, sizeof container, stdin) ||
           printf("%d\n", fatbin_examine(wrapper)) < 0;
}
