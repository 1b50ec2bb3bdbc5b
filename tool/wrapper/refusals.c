#include "wrapper/refusals.h"

#include "common/fail.h"
#include "common/imports.h"
#include "libc/device_functions.h"
#include "libc/functions.h"

void refusals_report(const char *path) {
    struct words names = imports_read(path);
    bool has_loop =
        words_contain(&names, "resil_loop_open") || words_contain(&names, "resil_fortran_open");
    for (size_t i = 0; has_loop && i < names.count; i++) {
        const struct libc_group *group = libc_function_of(names.items[i]).group;
        if (!group)
            group = device_function_group(names.items[i]);
        if (group && group->class == LIBC_REFUSED)
            say("warning: a protected job of %s ends if it calls %s, which %s; %s", path,
                names.items[i], group->reason, group->cure);
    }
    if (has_loop && words_contain(&names, "resil_pass_obstacle"))
        say("warning: %s may put data on a device, which cannot be saved; `resil explain` shows "
            "where",
            path);
    if (has_loop && (words_contain(&names, "__asan_init") || words_contain(&names, "__tsan_init")))
        say("warning: the sanitizer in %s takes over the heap, so its loop is refused; link it "
            "without -fsanitize=address or thread",
            path);
    words_free(&names);
}
