// Looks into nvcc's container of device code for state that no call of the host's would show.
#ifndef RESIL_CUDA_FATBIN_H
#define RESIL_CUDA_FATBIN_H

enum fatbin_hazard {
    FATBIN_ALLOCATES = 1,
    FATBIN_POINTS_TO_CODE = 2,
    FATBIN_IS_UNREADABLE = 4,
};

// `wrapper` is what __cudaRegisterFatBinary gets. Returns any of the above, or 0.
enum fatbin_hazard fatbin_examine(const void *wrapper);

#endif
