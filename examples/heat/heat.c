// Heat spreading over a square plate from one hot edge: Jacobi steps on a 2-D grid of ranks.
//
//     heat [CELLS_PER_SIDE [STEPS]]
#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum side { NORTH, SOUTH, WEST, EAST, SIDES };

// One rank's part of the plate, with a ring of ghost cells around it.
struct tile {
    MPI_Comm grid;
    MPI_Datatype column;
    int neighbour[SIDES];
    int rows, columns;
    int first_row, first_column;
    double *now, *next;
};

static const double diffusivity = 0.2;
static const double edge_temperature = 100;

static _Noreturn void give_up(const char *message) {
    fprintf(stderr, "heat: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 2);
    exit(2);
}

static int positive_argument(int argc, char **argv, int position, int fallback) {
    if (position >= argc)
        return fallback;
    char *end;
    long value = strtol(argv[position], &end, 10);
    if (*end || value < 1 || value > INT_MAX - 2)
        give_up("usage: heat [CELLS_PER_SIDE [STEPS]], both positive");
    return (int)value;
}

static size_t cell(const struct tile *tile, int row, int column) {
    return ((size_t)row * (size_t)(tile->columns + 2)) + (size_t)column;
}

static int share_start(int cells, int parts, int part) {
    return (int)((long long)cells * part / parts);
}

static void divide_plate(struct tile *tile, int cells) {
    int ranks, shape[2] = {0, 0}, periodic[2] = {0, 0}, place[2];
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, shape);
    if (cells < shape[0])
        give_up("there are too few cells for so many ranks");
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &tile->grid);
    MPI_Cart_get(tile->grid, 2, shape, periodic, place);
    MPI_Cart_shift(tile->grid, 0, 1, &tile->neighbour[NORTH], &tile->neighbour[SOUTH]);
    MPI_Cart_shift(tile->grid, 1, 1, &tile->neighbour[WEST], &tile->neighbour[EAST]);

    tile->first_row = share_start(cells, shape[0], place[0]);
    tile->first_column = share_start(cells, shape[1], place[1]);
    tile->rows = share_start(cells, shape[0], place[0] + 1) - tile->first_row;
    tile->columns = share_start(cells, shape[1], place[1] + 1) - tile->first_column;
    MPI_Type_vector(tile->rows, 1, tile->columns + 2, MPI_DOUBLE, &tile->column);
    MPI_Type_commit(&tile->column);
}

// The plate starts with an uneven warmth, so that every cell changes in every step.
static double *initial_field(const struct tile *tile) {
    double *field = calloc(cell(tile, tile->rows + 2, 0), sizeof *field);
    if (!field)
        give_up("out of memory; ask for fewer cells");
    for (int row = 1; row <= tile->rows; row++)
        for (int column = 1; column <= tile->columns; column++)
            field[cell(tile, row, column)] =
                1 + ((tile->first_row + row) % 13) + ((tile->first_column + column) % 7);
    if (tile->neighbour[NORTH] == MPI_PROC_NULL)
        for (int column = 1; column <= tile->columns; column++)
            field[cell(tile, 0, column)] = edge_temperature;
    return field;
}

static void shift(const struct tile *tile, enum side to, enum side from, size_t edge,
                  size_t ghost) {
    MPI_Datatype type = to == NORTH || to == SOUTH ? MPI_DOUBLE : tile->column;
    int count = to == NORTH || to == SOUTH ? tile->columns : 1;
    MPI_Sendrecv(&tile->now[edge], count, type, tile->neighbour[to], (int)to, &tile->now[ghost],
                 count, type, tile->neighbour[from], (int)to, tile->grid, MPI_STATUS_IGNORE);
}

static void exchange_ghosts(const struct tile *tile) {
    shift(tile, NORTH, SOUTH, cell(tile, 1, 1), cell(tile, tile->rows + 1, 1));
    shift(tile, SOUTH, NORTH, cell(tile, tile->rows, 1), cell(tile, 0, 1));
    shift(tile, WEST, EAST, cell(tile, 1, 1), cell(tile, 1, tile->columns + 1));
    shift(tile, EAST, WEST, cell(tile, 1, tile->columns), cell(tile, 1, 0));
}

static void diffuse(struct tile *tile) {
    for (int row = 1; row <= tile->rows; row++) {
        const double *above = &tile->now[cell(tile, row - 1, 0)];
        const double *here = &tile->now[cell(tile, row, 0)];
        const double *below = &tile->now[cell(tile, row + 1, 0)];
        double *updated = &tile->next[cell(tile, row, 0)];
        for (int column = 1; column <= tile->columns; column++) {
            double around = above[column] + below[column] + here[column - 1] + here[column + 1];
            updated[column] = here[column] + (diffusivity * (around - (4 * here[column])));
        }
    }
    double *previous = tile->now;
    tile->now = tile->next;
    tile->next = previous;
}

// The checksum covers every bit of every cell.
static void print_results(const struct tile *tile, int cells, double seconds) {
    double heat = 0, total_heat;
    uint64_t checksum = 0, total_checksum;
    for (int row = 1; row <= tile->rows; row++) {
        for (int column = 1; column <= tile->columns; column++) {
            uint64_t bits;
            memcpy(&bits, &tile->now[cell(tile, row, column)], sizeof bits);
            checksum = (checksum * 1000003) + bits;
            heat += tile->now[cell(tile, row, column)];
        }
    }
    MPI_Reduce(&heat, &total_heat, 1, MPI_DOUBLE, MPI_SUM, 0, tile->grid);
    MPI_Reduce(&checksum, &total_checksum, 1, MPI_UINT64_T, MPI_SUM, 0, tile->grid);

    int rank;
    MPI_Comm_rank(tile->grid, &rank);
    if (rank == 0) {
        printf("result mean temperature %.17g\n", total_heat / cells / cells);
        printf("result checksum %016" PRIx64 "\n", total_checksum);
        printf("seconds in the loop %.4f\n", seconds);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int cells = positive_argument(argc, argv, 1, 256);
    int steps = positive_argument(argc, argv, 2, 200);

    struct tile tile;
    divide_plate(&tile, cells);
    tile.now = initial_field(&tile);
    tile.next = initial_field(&tile);

    double start = MPI_Wtime();
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        exchange_ghosts(&tile);
        diffuse(&tile);
    }
    print_results(&tile, cells, MPI_Wtime() - start);

    free(tile.now);
    free(tile.next);
    MPI_Type_free(&tile.column);
    MPI_Comm_free(&tile.grid);
    MPI_Finalize();
    return 0;
}
