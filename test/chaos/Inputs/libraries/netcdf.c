// A classic and a compressed NetCDF file, which stay open and grow.
#include "steps.h"

#include <netcdf.h>

enum { POINTS = 12000 };

static int create(const char *ending, int format) {
    int file, dimensions[2], variable;
    MUST(nc_create(own_file(ending), format, &file) == NC_NOERR);
    nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
    nc_def_dim(file, "point", POINTS, &dimensions[1]);
    nc_def_var(file, "height", NC_DOUBLE, 2, dimensions, &variable);
    if (format == NC_NETCDF4)
        nc_def_var_deflate(file, variable, 1, 1, 1);
    MUST(nc_enddef(file) == NC_NOERR);
    return file;
}

int main(int argc, char **argv) {
    static double height[POINTS];
    MPI_Init(&argc, &argv);
    int files[] = {create("nc", NC_CLOBBER), create("nc4", NC_NETCDF4)};
#pragma resil loop
    for (size_t step = 0; step < STEPS; step++) {
        double level = mean(height[step]);
        for (int i = 0; i < POINTS; i++)
            height[i] = 0.7 * height[i] + 0.1 * level + (i + own_rank()) % 101;
        for (int i = 0; i < 2; i++) {
            size_t start[] = {step, 0}, earlier[] = {step / 2, 0}, count[] = {1, POINTS};
            MUST(nc_put_vara_double(files[i], 0, start, count, height) == NC_NOERR);
            MUST(nc_sync(files[i]) == NC_NOERR);
            MUST(nc_get_var1_double(files[i], 0, earlier, &level) == NC_NOERR);
            height[i] += level;
        }
    }
    MUST(nc_close(files[0]) == NC_NOERR && nc_close(files[1]) == NC_NOERR);
    print_result(height, sizeof height);
    return MPI_Finalize();
}
