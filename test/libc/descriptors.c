// Descriptors come back with their contents, offsets, flags and sharing, however they were made.
// RUN: all-levels %t %s
#include "Inputs/ranks.h"

#include <sys/mman.h>
#include <sys/uio.h>

static long sum_of_words(int file) {
    long sum = 0, word = 0;
    for (off_t at = 0; pread(file, &word, sizeof word, at) == sizeof word; at += sizeof word)
        sum += word * (at + 1);
    return sum;
}

int main(void) {
    start_in_own_directory();
    int here = open(".", O_RDONLY | O_DIRECTORY), created = creat("created", 0640);
    int appended = openat(here, "appended", O_WRONLY | O_CREAT | O_APPEND, 0600);
    int twin = dup(created), late = -1, ends[2];
    int ring_writer = open("ring", O_WRONLY | O_CREAT, 0644), ring_reader = open("ring", O_RDONLY);
    int nameless[] = {open("gone", O_RDWR | O_CREAT, 0600), open(".", O_RDWR | O_TMPFILE, 0600),
                      memfd_create("words", 0)};
    MUST(unlink("gone") == 0 && pipe(ends) == 0 && write(ends[1], "abc", 3) == 3);
    int console = dup(STDOUT_FILENO), transcript = creat("transcript", 0644);
    MUST(dup2(transcript, STDOUT_FILENO) == STDOUT_FILENO && close(transcript) == 0);
    char own_status[64];
    snprintf(own_status, sizeof own_status, "/proc/%d/statm", getpid());

#pragma resil loop
    for (long step = 0; step < STEPS; step++) {
        dprintf(step % 2 ? created : twin, "%ld\n", step);
        MUST(writev(appended, (struct iovec[]){{"ab", 2}, {&step, 1}}, 2) == 3);
        int brief = openat(here, "reopened", O_WRONLY | O_CREAT | O_APPEND, 0644);
        MUST(dprintf(brief, "%ld\n", step) > 0 && close(brief) == 0);

        long word = sum_of_words(ring_reader) % 1009 + step;
        MUST(pwrite(ring_writer, &word, sizeof word, step % 5 * sizeof word) == sizeof word);
        for (int i = 0; i < 3; i++) {
            MUST(write(nameless[i], &word, sizeof word) == sizeof word);
            SHOW(sum_of_words(nameless[i]));
        }

        if (step == 2)
            late = fcntl(appended, F_DUPFD_CLOEXEC, 50);
        if (step == 9)
            MUST(close(late) == 0);
        if (step >= 2 && step < 9)
            SHOW(fcntl(late, F_GETFD));
        if (step == 10)
            MUST(fcntl(created, F_SETFL, O_APPEND) == 0 && ftruncate(created, 5) == 0);
        SHOW(fcntl(twin, F_GETFL) & O_APPEND);

        char letter = 'd' + step;
        MUST(write(ends[1], &letter, 1) == 1 && read(ends[0], &letter, 1) == 1);
        SHOW(letter);
        SHOW(sum_of(own_status) > 0);
        meet();
    }
    MUST(dup2(console, STDOUT_FILENO) == STDOUT_FILENO);
    SHOW(lseek(twin, 0, SEEK_CUR));
    MPI_Finalize();
}
