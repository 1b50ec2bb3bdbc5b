// The C++ library's new-handler, terminate-handler and default memory resource.
#include "job/job.h"
#include "process/cxx_library.h"
#include "process/pointer.h"
#include "process/process.h"

static void save(struct buffer *image, const struct landmarks *landmarks) {
    void *hooks[CXX_HOOKS];
    cxx_library_get_hooks(hooks);
    for (int i = 0; executable.has_units && i < CXX_HOOKS; i++)
        pointer_append(image, landmarks, hooks[i]);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    void *hooks[CXX_HOOKS];
    cxx_library_get_hooks(hooks);
    for (int i = 0; saved.left && i < CXX_HOOKS; i++)
        hooks[i] = pointer_restore(landmarks, *READER_TAKE(&saved, struct location), hooks[i]);
    cxx_library_set_hooks(hooks);
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    while (saved.left)
        pointer_visit(visitor, READER_TAKE(&saved, struct location));
}

const struct provider cxx_hooks_provider = {
    .tag = "cxxhooks", .save = save, .restore = restore, .each_location = each_location};
