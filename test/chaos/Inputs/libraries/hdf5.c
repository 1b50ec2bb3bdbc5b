// One file of parallel HDF5, with a data set that all ranks extend and write together.
#include "steps.h"

#include <hdf5.h>

enum { POINTS = 20000 };

static hid_t timeless(hid_t class) {
    hid_t list = H5Pcreate(class);
    H5Pset_obj_track_times(list, 0);
    return list;
}

static void append(hid_t set, hid_t transfer, hsize_t step, const double *values) {
    MUST(H5Dset_extent(set, (hsize_t[]){step + 1, POINTS * rank_count()}) >= 0);
    hid_t all = H5Dget_space(set), own = H5Screate_simple(1, &(hsize_t){POINTS}, NULL);
    H5Sselect_hyperslab(all, H5S_SELECT_SET, (hsize_t[]){step, POINTS * own_rank()}, NULL,
                        (hsize_t[]){1, POINTS}, NULL);
    MUST(H5Dwrite(set, H5T_NATIVE_DOUBLE, own, all, transfer, values) >= 0);
    MUST(H5Sclose(all) >= 0 && H5Sclose(own) >= 0 && H5Fflush(set, H5F_SCOPE_LOCAL) >= 0);
}

int main(int argc, char **argv) {
    static double field[POINTS];
    MPI_Init(&argc, &argv);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("all.h5", H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), access);
    hid_t chunked = timeless(H5P_DATASET_CREATE);
    H5Pset_chunk(chunked, 2, (hsize_t[]){1, POINTS / 200});
    hsize_t width = POINTS * rank_count();
    hid_t space = H5Screate_simple(2, (hsize_t[]){0, width}, (hsize_t[]){H5S_UNLIMITED, width});
    hid_t set =
        H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, chunked, H5P_DEFAULT);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        double level = mean(field[step]);
        for (int i = 0; i < POINTS; i++)
            field[i] = 0.5 * field[i] + 0.25 * level + (i + own_rank()) % 7;
        append(set, transfer, step, field);
    }
    MUST(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
    print_result(field, sizeof field);
    return MPI_Finalize();
}
