// Opens lib0.so and its kin. Half-way it makes the file `waiting`, and waits for the file `gate`.
// At the end it opens the first again, under another name.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int count = atoi(argv[1]);
    void *handles[count];
    for (int i = 0; i < count; i++) {
        if (argc > 2 && i == count / 2)
            for (fclose(fopen("waiting", "w")); access("gate", F_OK) != 0;)
                usleep(10000);
        char name[32];
        sprintf(name, "lib%d.so", i);
        if (!(handles[i] = dlopen(name, RTLD_NOW)))
            return fprintf(stderr, "%s\n", dlerror());
    }
    const char *(*plugin)(void) = dlsym(handles[count - 1], "plugin");
    printf("%s; loaded once %d\n", plugin(), dlopen("libalias.so", RTLD_NOW) == handles[0]);
}
