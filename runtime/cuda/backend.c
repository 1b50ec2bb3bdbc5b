// What the runtime's device layer gets from libresil-cuda.
#include "cuda/access.h"
#include "cuda/binaries.h"
#include "cuda/objects.h"

static void wait_for_all(void) {
    EACH_ACTIVE_DEVICE(device) {
        ON_DEVICE(device);
        real_check(REAL(cudaDeviceSynchronize)(), "cudaDeviceSynchronize");
    }
}

EXPORT device_connect DEVICE_CONNECT;

const struct device_backend *DEVICE_CONNECT(const struct device_services *given) {
    static const struct device_backend backend = {
        .access = {access_start_copy, access_finish_copies, access_sum_blocks, access_pin,
                   access_unpin},
        .wait = wait_for_all,
        .survey = objects_survey,
        .audit = binaries_audit,
        .find = access_find,
        .map = access_map,
        .unmap = access_unmap,
        .describe = objects_describe,
        .destroy = objects_destroy,
        .renew = objects_renew,
        .apply = objects_apply,
    };
    services = given;
    return &backend;
}
