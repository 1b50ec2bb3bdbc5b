// The program of the stored samples. Its types and variables must never change.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TABLE = 40000 };

struct link {
    struct link *next;
    unsigned long (*rule)(unsigned long);
};

static unsigned long total;

static unsigned long triple(unsigned long value) {
    return 3 * value + 1;
}

static void add_link(struct link **list) {
    struct link *link = malloc(sizeof *link);
    *link = (struct link){*list, triple};
    *list = link;
}

static void add_line(const char *name, int rank, unsigned long value) {
    FILE *file = rank == 0 ? fopen(name, "a") : NULL;
    if (file) {
        fprintf(file, "%lu\n", value);
        fclose(file);
    }
}

static int warm_up(void) {
    int sum = 0;
#pragma resil loop
    for (int i = 0; i < 3; i++)
        sum += rand() % 100;
    return sum;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm pair;
    MPI_Datatype two;
    MPI_Request receive;
    MPI_File file;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &pair);
    MPI_Type_contiguous(2, MPI_UNSIGNED_LONG, &two);
    MPI_Type_commit(&two);
    MPI_File_open(pair, "totals", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    unsigned long out[2] = {(unsigned long)rank, 1}, in[2], *table = malloc(TABLE * sizeof *table);
    for (int i = 0; i < TABLE; i++)
        table[i] = (unsigned long)i % 7 + 1;
    struct link *list = NULL;
    const char *name = "lines";
    FILE *log = fopen(rank ? "log-1" : "log-0", "w");
    total = (unsigned long)warm_up();
    MPI_Irecv(in, 1, two, !rank, 0, pair, &receive);
#pragma resil loop
    for (int step = 0; step < 20; step++) {
        MPI_Send(out, 1, two, !rank, 0, pair);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        add_link(&list);
        for (const struct link *link = list; link; link = link->next)
            total = link->rule(total) + in[0] + table[total % TABLE];
        out[0] = total + (unsigned long)rand();
        MPI_Irecv(in, 1, two, !rank, 0, pair, &receive);
        MPI_File_write_ordered(file, &total, 1, MPI_UNSIGNED_LONG, MPI_STATUS_IGNORE);
        fprintf(log, "%lu\n", total);
        add_line(name, rank, total);
    }
    MPI_Send(out, 1, two, !rank, 0, pair);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    fclose(log);
    free(table);
    printf("result %d %lu\n", rank, total + in[0]);
    return MPI_Finalize();
}
