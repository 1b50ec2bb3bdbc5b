#include "entry/devices.h"

#include "job/callers.h"
#include "replay/answers.h"
#include "state/devices/device_heap.h"
#include "state/devices/devices.h"
#include "state/devices/objects.h"
#include "state/heap.h"
#include "state/module_classes.h"
#include "state/ticks.h"

#include <dlfcn.h>
#include <unistd.h>

#define QUOTED(name) #name
#define NAME_OF(symbol) QUOTED(symbol)

// A constructor may allocate before the unit with the loop has registered.
static bool is_program(const void *caller) {
    const struct module *module = context.runtime_depth ? NULL : caller_module(caller);
    return module && module->class != MODULE_SYSTEM && !foreign_is_trusted(module->name);
}

static const char *name_module(const void *address) {
    const struct module *module = module_of(address);
    return (module ? module : &modules_the_program)->name;
}

static bool has_fixed_clock(void) {
    return ticks_are_on;
}

static void *allocate_pages(size_t size) {
    size_t page = (size_t)getpagesize();
    return size > SIZE_MAX - page ? NULL : heap_allocate((size + page - 1) / page * page, page);
}

static void forget_device(int device) {
    device_heap_forget_device(device);
    device_objects_forget_device(device);
}

void devices_connect(void) {
    static const struct device_services services = {
        .is_program = is_program,
        .enter = context_enter,
        .leave = context_leave,
        .is_trusted = foreign_is_trusted,
        .fail = report_fatal,
        .set_problem = problem_set,
        .name_module = name_module,
        .pass_answer = answer_pass,
        .has_fixed_clock = has_fixed_clock,
        .allocate = device_heap_allocate,
        .find_block = device_heap_find_block,
        .release = device_heap_release,
        .allocate_pages = allocate_pages,
        .put = device_objects_put,
        .take = device_objects_take,
        .forget_device = forget_device,
    };
    if (!(modules_find_user_of("libresil-cuda") || modules_find_user_of("libresil-offload")) ||
        !modules_find_user_of("resil_loop_open"))
        return;
    device_connect *connect = (device_connect *)dlsym(RTLD_DEFAULT, NAME_OF(DEVICE_CONNECT));
    if (!connect)
        return;
    device_backend = connect(&services);
    module_classes_follow_devices();
}
