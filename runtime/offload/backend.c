// What the runtime's device layer gets from libresil-offload.
#include "offload/images.h"
#include "offload/mappings.h"
#include "offload/regions.h"

static void finish_copies(int device) {
    (void)device;
}

// Only what has `nowait` can be under way, as a task.
static void wait_for_tasks(void) {
    if (mappings_have_started())
        REAL(__kmpc_omp_taskwait)(NULL, REAL(__kmpc_global_thread_num)(NULL));
}

static void survey(void) {
    mappings_survey();
    regions_survey();
    if (mappings_have_started())
        services->put(&(struct device_object){.key = DEVICE_SURVEYED,
                                              .device = (int16_t)REAL(omp_get_default_device)(),
                                              .role = DEVICE_SETTING,
                                              .kind = CHOSEN_DEVICE});
}

static void audit(struct problem *problem) {
    if (mappings_have_started())
        images_audit(problem);
}

static void describe(struct device_object *object) {
    (void)object;
}

static void destroy(const struct device_object *object) {
    if (object->kind == ALLOCATION)
        REAL(omp_target_free)((void *)object->subject, object->device);
    else if (object->kind == REGION_ITEM)
        regions_destroy(object);
    else
        mappings_destroy(object);
}

static const void *renew(const struct device_object *saved, const struct device_object *own) {
    if (saved->kind != ALLOCATION)
        return saved->role == DEVICE_MAPPING ? mappings_renew(saved) : NULL;
    const void *start =
        own ? own->subject
            : REAL(omp_target_alloc)(saved->size, mappings_start_device(saved->device));
    if (!start)
        services->fail("device %d has no room for the checkpoint of this rank; give the spares "
                       "devices of their own, with as much memory as the ranks have",
                       saved->device);
    return start;
}

static void apply(const struct device_object *object) {
    if (object->kind == ATTACHMENT)
        mappings_attach(object);
    else if (object->kind == REGION_ITEM)
        regions_restore(object);
    else if (object->kind == CHOSEN_DEVICE)
        REAL(omp_set_default_device)(object->device);
}

EXPORT device_connect DEVICE_CONNECT;

const struct device_backend *DEVICE_CONNECT(const struct device_services *given) {
    static const struct device_backend backend = {
        .access = {.start_copy = mappings_copy, .finish_copies = finish_copies},
        .wait = wait_for_tasks,
        .survey = survey,
        .audit = audit,
        .describe = describe,
        .destroy = destroy,
        .renew = renew,
        .apply = apply,
    };
    services = given;
    return &backend;
}
