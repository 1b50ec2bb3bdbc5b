// Parallel HDF5, prebuilt: a file that stays open and grows, and one that each iteration opens
// again.
// REQUIRES: libraries
// RUN: survive --cc gcc --opt -O2 --flags '%libraries -lhdf5' --kill 1@10 --kill 0@15 %t %s
#include "../support/coupling.h"

#if __has_include(<hdf5.h>)
#include <hdf5.h>

static hid_t parallel_access(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "access_style", "write_mostly");
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, hints);
    MPI_Info_free(&hints);
    return access;
}

// Returns the number of calls that failed.
static int add_step(hid_t file, int step, double value) {
    char name[16];
    snprintf(name, sizeof name, "step-%d", step);
    hid_t all = H5Screate_simple(1, &(hsize_t){rank_count()}, NULL), one = H5Screate(H5S_SCALAR);
    hid_t timeless = H5Pcreate(H5P_DATASET_CREATE), collective = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_obj_track_times(timeless, 0);
    H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE);
    hid_t set = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, all, H5P_DEFAULT, timeless, H5P_DEFAULT);
    H5Sselect_hyperslab(all, H5S_SELECT_SET, &(hsize_t){own_rank()}, NULL, &(hsize_t){1}, NULL);
    int failures = H5Dwrite(set, H5T_NATIVE_DOUBLE, one, all, collective, &value) < 0;
    return failures - H5Dclose(set) - H5Sclose(all) - H5Sclose(one) - H5Pclose(timeless) -
           H5Pclose(collective);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    hid_t access = parallel_access(), timeless = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(timeless, 0);
    hid_t lasting = H5Fcreate("lasting.h5", H5F_ACC_TRUNC, timeless, access);
    H5Fclose(H5Fcreate("reopened.h5", H5F_ACC_TRUNC, timeless, access));
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(value);
        hid_t reopened = H5Fopen("reopened.h5", H5F_ACC_RDWR, access);
        value += add_step(reopened, step, value);
        value += add_step(lasting, step, -value) - H5Fclose(reopened);
        if (step % 3 == 0)
            H5Fflush(lasting, H5F_SCOPE_GLOBAL);
    }
    H5Fclose(lasting);
    return finish(value);
}
#endif
