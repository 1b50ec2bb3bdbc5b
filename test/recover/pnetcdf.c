// PnetCDF, prebuilt: a record is added in each iteration, and an earlier one is read back.
// REQUIRES: libraries
// RUN: survive --cc gcc --opt -O2 --flags '%libraries -lpnetcdf' --kill 1@10 --kill 0@15 %t %s
#include "../support/coupling.h"

#if __has_include(<pnetcdf.h>)
#include <pnetcdf.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int file, dimensions[2], variable;
    ncmpi_create(MPI_COMM_WORLD, "records.nc", NC_CLOBBER, MPI_INFO_NULL, &file);
    ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
    ncmpi_def_dim(file, "rank", rank_count(), &dimensions[1]);
    ncmpi_def_var(file, "value", NC_DOUBLE, 2, dimensions, &variable);
    ncmpi_enddef(file);
    double value = 0, earlier = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_Offset records;
        ncmpi_inq_dimlen(file, dimensions[0], &records);
        value = couple(value + earlier / 8);
        value +=
            ncmpi_put_var1_double_all(file, variable, (MPI_Offset[]){records, own_rank()}, &value);
        value += ncmpi_get_var1_double_all(file, variable, (MPI_Offset[]){step / 2, own_rank()},
                                           &earlier);
        if (step % 3 == 0) {
            ncmpi_close(file);
            ncmpi_open(MPI_COMM_WORLD, "records.nc", NC_WRITE, MPI_INFO_NULL, &file);
        }
    }
    ncmpi_close(file);
    return finish(value);
}
#endif
