// The loop directive by hand. resil_iterate has the shape that the instrumenter generates.
#include "checkpoint/schedule.h"
#include "resil.h"

struct step {
    int (*function)(void *context);
    void *context;
    int goes_on;
};

static void take_step(void *argument) {
    struct step *step = argument;
    step->goes_on = step->function(step->context);
}

void resil_iterate(int (*function)(void *context), void *context) {
    static const struct resil_site site = {.kind = RESIL_LOOP,
                                           .file = "resil_iterate",
                                           .function = "resil_iterate",
                                           .name = "iterate"};
    static struct resil_unit unit = {.sites = &site, .site_count = 1};
    struct step step = {function, context, 0};
    struct resil_loop loop __attribute__((cleanup(resil_loop_close)));
    resil_loop_open(&loop, &unit, 0);
    for (;;) {
        if (resil_loop_due(&loop)) {
            resil_loop_head(&loop, NULL);
            if (loop.exit)
                break;
            if (loop.recovered && resil_loop_resume(&loop, NULL, NULL))
                continue;
        }
        if (resil_guard(take_step, &step))
            resil_loop_interrupted(&loop);
        else if (!step.goes_on)
            resil_loop_leave(&loop, RESIL_EXIT_BODY);
    }
    if (loop.exit == RESIL_EXIT_OUTWARD)
        resil_unwind();
}

void resil_checkpoint(void) {
    schedule_request();
}
