// Kinds of state that lie outside the program's memory. Each has a tagged section in the image.
#ifndef RESIL_STATE_PROVIDERS_H
#define RESIL_STATE_PROVIDERS_H

#include "base/report.h"
#include "state/location.h"

// Any operation may be null. An image that lacks a provider's section leaves that state alone.
// While `replaying`, more set-up follows, and nothing outside the process may change.
struct provider {
    const char *tag; // up to 8 characters; checkpoints in files hold it, so it never changes
    // Sets `problem` if the state cannot be saved now.
    void (*audit)(struct problem *problem);
    // Appends a multiple of 8 bytes. It must not change the program's memory or heap.
    void (*save)(struct buffer *image, const struct landmarks *landmarks);
    // Comes before the program's memory is back, and `restore` after.
    void (*prepare)(struct reader saved, bool replaying);
    void (*restore)(struct reader saved, const struct landmarks *landmarks, bool replaying);
    // Visits the locations in the section, so that another build can translate them.
    void (*each_location)(struct reader saved, const struct location_visitor *visitor);
    // Comes before each scan of the memory, to bring the state to rest and list what it holds.
    void (*survey)(void);
    // For what the program can point into. They give no location, or null, for all else.
    struct location (*locate)(const void *address);
    char *(*address_of)(struct location location);
    // Takes the place of `prepare` for an image of format 1, and gets that image's list of files.
    void (*prepare_format_1)(struct reader files, bool replaying);
};

// Sections are saved and restored in the order of these calls. `provider` must stay in place.
void providers_add(const struct provider *provider);

void providers_survey(void);
void providers_audit(struct problem *problem);
void providers_save(struct buffer *image, const struct landmarks *landmarks);
// `sections` is all that providers_save has appended.
bool providers_find_section(struct reader sections, const struct provider *provider,
                            struct reader *section);
void providers_prepare(struct reader sections, bool replaying);
void providers_restore(struct reader sections, const struct landmarks *landmarks, bool replaying);
void providers_each_location(struct reader sections, const struct location_visitor *visitor);

void providers_prepare_format_1(struct reader files, bool replaying);
struct location providers_locate(const void *address);
char *providers_address_of(struct location location);

#endif
