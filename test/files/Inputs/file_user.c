// Uses files in the ways that its arguments name. What it reads goes into all that it writes.
//
// From the step $PAUSE_AT on it waits for the file $GATE, or is slow if there is no such variable.
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEPS = 40, LINE = 32, SLOTS = 8, TABLE_BYTES = 2 * SLOTS * LINE, SNAPSHOTS = 3 };

static char **words;
static int rank;
static unsigned long sum = 1;

static bool uses(const char *name) {
    for (char **word = words; *word; word++)
        if (strcmp(*word, name) == 0)
            return true;
    return false;
}

static bool root_uses(const char *name) {
    return rank == 0 && uses(name);
}

static void require(bool has_worked, const char *name) {
    if (!has_worked) {
        perror(name);
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static FILE *open_file(const char *name, const char *mode) {
    FILE *file = fopen(name, mode);
    require(file != NULL, name);
    return file;
}

static void absorb(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + (unsigned char)bytes[i];
}

static void read_line(FILE *file) {
    char line[2 * LINE];
    if (fgets(line, sizeof line, file))
        absorb(line, strlen(line));
}

static void read_file(const char *name) {
    char block[1 << 16];
    FILE *file = open_file(name, "r");
    while (!feof(file) && !ferror(file))
        absorb(block, fread(block, 1, sizeof block, file));
    fclose(file);
}

static void write_file(const char *name, const char *mode, const char *line) {
    FILE *file = open_file(name, mode);
    fputs(line, file);
    fclose(file);
}

static void update_table(int step, const char *line) {
    long offset = (long)(step % SLOTS) * LINE;
    FILE *file = open_file("table.dat", "r+");
    fseek(file, offset, SEEK_SET);
    read_line(file);
    fseek(file, offset, SEEK_SET);
    fputs(line, file);
    fclose(file);
}

static void replace_state(int step, const char *line) {
    if (step > 0)
        read_file("state.txt");
    write_file("state.new", "w", line);
    require(rename("state.new", "state.txt") == 0, "state.txt");
}

static void rotate_snapshots(int step, const char *line) {
    char name[LINE];
    snprintf(name, sizeof name, "snapshots/step-%d", step);
    write_file(name, "w", line);
    snprintf(name, sizeof name, "snapshots/step-%d", step - SNAPSHOTS);
    if (step >= SNAPSHOTS)
        require(remove(name) == 0, name);
}

static char *map_table(void) {
    int descriptor = open("mapped.dat", O_RDWR);
    char *table = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    require(table != MAP_FAILED, "mapped.dat");
    close(descriptor);
    return table;
}

static void write_history(int step, int ranks, const char *line) {
    MPI_File file;
    int mode = MPI_MODE_RDWR | (step == 0 ? MPI_MODE_CREATE : 0);
    require(!MPI_File_open(MPI_COMM_WORLD, "history.dat", mode, MPI_INFO_NULL, &file),
            "history.dat");
    if (rank == 0)
        MPI_File_write_at(file, 0, line, LINE, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_Offset offset = (MPI_Offset)(1 + step * ranks + rank) * LINE;
    MPI_File_write_at(file, offset, line, LINE, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void pause_if_asked(int step) {
    const char *first = getenv("PAUSE_AT"), *gate = getenv("GATE");
    if (rank != 0 || !first || step < strtol(first, NULL, 10))
        return;
    fputs("pausing\n", stderr);
    if (!gate)
        usleep(200000);
    while (gate && access(gate, F_OK) != 0)
        usleep(10000);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    words = argv + 1;
    if (uses("deck"))
        read_file("deck.in");
    if (root_uses("mesh"))
        read_file("mesh.in");
    if (root_uses("stdin"))
        read_line(stdin);
    if (root_uses("snapshots"))
        mkdir("snapshots", 0777);
    if (root_uses("notes"))
        mkdir("notes", 0777);
    char folder[2048], full_path[4096];
    require(getcwd(folder, sizeof folder) != NULL, "getcwd");
    snprintf(full_path, sizeof full_path, "%s/full-path.log", folder);
    FILE *forcing = uses("forcing") ? open_file("forcing.in", "r") : NULL;
    FILE *written = root_uses("written") ? open_file("written.log", "w") : NULL;
    FILE *appended = root_uses("appended") ? open_file("appended.log", "a") : NULL;
    char *mapped = root_uses("mapped") ? map_table() : NULL;

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        pause_if_asked(step);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
        sum = sum % 1000000007 + 1;
        if (forcing)
            read_line(forcing);
        char line[2 * LINE], text[4 * LINE];
        snprintf(line, sizeof line, "step %2d rank %d %16lx\n", step, rank, sum);
        if (written)
            fputs(line, written);
        if (appended) {
            fputs(line, appended);
            fflush(appended);
        }
        if (mapped) {
            char *slot = mapped + (size_t)(step % SLOTS) * LINE;
            absorb(slot, LINE);
            memcpy(slot, line, LINE);
        }
        if (root_uses("reopened"))
            write_file("reopened.log", "a", line);
        if (root_uses("full-path"))
            write_file(full_path, "a", line);
        if (root_uses("control"))
            fclose(open_file("control.txt", "r+"));
        if (root_uses("table"))
            update_table(step, line);
        if (root_uses("state"))
            replace_state(step, line);
        if (root_uses("snapshots"))
            rotate_snapshots(step, line);
        if (root_uses("notes")) {
            snprintf(text, sizeof text, "notes/step-%d", step);
            write_file(text, "a", line);
        }
        if (root_uses("child")) {
            snprintf(text, sizeof text, "echo '%.31s' >>child.log", line);
            require(system(text) == 0, "child.log");
        }
        if (uses("history"))
            write_history(step, ranks, line);
        for (int turn = 0; turn < ranks; turn++) {
            if (turn == rank && uses("shared"))
                write_file("shared.log", "a", line);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
    if (forcing)
        fclose(forcing);
    if (written)
        fclose(written);
    if (appended)
        fclose(appended);
    if (rank == 0)
        printf("result %lu\n", sum);
    return MPI_Finalize();
}
