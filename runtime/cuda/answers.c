// Stands in for the functions whose answers depend on timing, or on other processes. A replay must
// get the answers of the first run.
#include "cuda/objects.h"

static int poll_with(const void *caller, const char *call, void *handle, int (*query)(void *),
                     int (*synchronize)(void *)) {
    int live = query(handle), given = live;
    if (is_program(caller))
        services->pass_answer(caller, call, &given, sizeof given);
    return given == CUDA_OK && live != CUDA_OK ? synchronize(handle) : given;
}

EXPORT int cudaEventQuery(void *event) {
    return poll_with(CALLER, __func__, event, REAL(cudaEventQuery), REAL(cudaEventSynchronize));
}

EXPORT int cudaStreamQuery(void *stream) {
    return poll_with(CALLER, __func__, stream, REAL(cudaStreamQuery), REAL(cudaStreamSynchronize));
}

EXPORT int cudaStreamQuery_ptsz(void *stream) {
    return poll_with(CALLER, __func__, or_per_thread(stream), REAL(cudaStreamQuery),
                     REAL(cudaStreamSynchronize));
}

static int measure(const void *caller, float *milliseconds, void *start, void *end) {
    int error = REAL(cudaEventElapsedTime)(milliseconds, start, end);
    if (error || !is_program(caller))
        return error;
    if (services->has_fixed_clock())
        *milliseconds = 1;
    services->pass_answer(caller, "cudaEventElapsedTime", milliseconds, sizeof *milliseconds);
    return error;
}

EXPORT int cudaEventElapsedTime(float *milliseconds, void *start, void *end) {
    return measure(CALLER, milliseconds, start, end);
}

// Its name in CUDA 12.8 and 12.9.
EXPORT int cudaEventElapsedTime_v2(float *milliseconds, void *start, void *end) {
    return measure(CALLER, milliseconds, start, end);
}

EXPORT int cudaMemGetInfo(size_t *available, size_t *total) {
    int error = REAL(cudaMemGetInfo)(available, total);
    if (!error && available && is_program(CALLER))
        services->pass_answer(CALLER, __func__, available, sizeof *available);
    return error;
}
