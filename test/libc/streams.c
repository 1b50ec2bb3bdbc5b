// Streams come back with what they hold, whether a file, memory or a directory is behind them.
// RUN: all-levels %t %s
#include "Inputs/ranks.h"

#include <dirent.h>
#include <wchar.h>

int main(void) {
    start_in_own_directory();
    MUST(mkdir("listed", 0755) == 0);
    for (int i = 0; i < STEPS; i++) {
        char name[32];
        snprintf(name, sizeof name, "listed/%d", 1 << i);
        put(name, "w", i);
        put("numbers", "a", 100 + i);
    }
    char *grown = NULL, *fixed = calloc(200, 1);
    size_t length = 0;
    FILE *unlinked = fopen("unlinked", "w+"), *numbers = fopen("numbers", "r");
    FILE *scratch[] = {tmpfile(), unlinked, fmemopen(fixed, 200, "w+"), NULL};
    FILE *growing = open_memstream(&grown, &length), *wide = fopen("wide", "w");
    FILE *never_closed = fopen("never-closed", "w"), *moving = fopen("first", "w");
    DIR *listing = opendir("listed");
    MUST(unlink("unlinked") == 0 && setvbuf(never_closed, NULL, _IOFBF, 0) == 0);
    long names = 0;

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == 3)
            scratch[3] = tmpfile();
        for (int i = 0; i < 4 && scratch[i]; i++)
            fprintf(scratch[i], "%d\n", step * step + i);
        fprintf(growing, "%d,", step);
        fwprintf(wide, L"%d\n", step);
        fprintf(never_closed, "%d\n", step);
        if (step == 6 || step == 9)
            MUST(freopen(step == 6 ? "second" : "first", "w", moving));
        fprintf(moving, "%d\n", step);

        // The digit that is pushed back begins the next step's number.
        int number = 0;
        MUST(fscanf(numbers, "%d", &number) == 1 && getc(numbers) == '\n');
        ungetc('1' + step % 9, numbers);
        SHOW(number);
        names += atol(readdir(listing)->d_name);
        meet();
    }
    for (struct dirent *entry; (entry = readdir(listing));)
        names += atol(entry->d_name);
    SHOW(names);
    for (int i = 0; i < 4; i++) {
        MUST(fseek(scratch[i], 0, SEEK_SET) == 0);
        SHOW(sum_of_rest(scratch[i]));
    }
    MUST(fclose(growing) == 0);
    printf("rank %d %zu %s\n", rank, length, grown);
    MPI_Finalize();
}
