#include "recovery/unwind_tables.h"

#include "state/location.h"

#include <link.h>
#include <unwind.h>

// The linker's stubs for imported functions have tables in any case, and come first. So the last
// byte of the code tells, less the few of `_fini`, which never has one.
static bool has_tables(const struct module *module) {
    enum { REACH = 256 };
    const char *end = (const char *)module_dynamic_address(module, DT_FINI);
    for (int distance = 0; end && distance < REACH; distance++)
        if (_Unwind_FindEnclosingFunction((void *)(end - distance)))
            return true;
    return !end;
}

const char *unwind_tables_missing_in_library(void) {
    for (size_t i = 0; i < module_count(); i++) {
        const struct module *module = module_at(i);
        if (module->loaded && module->class == MODULE_ADOPTED && module_names(module, "MPI_") &&
            !has_tables(module))
            return module->name;
    }
    return NULL;
}

struct frame {
    void *code;
    char *stack;
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *last) {
    *(struct frame *)last =
        (struct frame){(void *)_Unwind_GetIP(context), (char *)_Unwind_GetCFA(context)};
    return _URC_NO_REASON;
}

const char *unwind_tables_missing_on_stack(void) {
    struct frame last = {0};
    _Unwind_Backtrace(note_frame, &last);
    const struct module *module = location_on_stack(last.stack) ? module_of(last.code) : NULL;
    return module ? module->name : NULL;
}
