#include "state/providers.h"

#include <string.h>

static struct buffer providers; // const struct provider *

#define EACH_PROVIDER(provider) BUFFER_EACH(&providers, const struct provider *const, provider)

static uint64_t tag_of(const struct provider *provider) {
    uint64_t tag = 0;
    memcpy(&tag, provider->tag, strnlen(provider->tag, sizeof tag));
    return tag;
}

bool providers_find_section(struct reader sections, const struct provider *provider,
                            struct reader *section) {
    while (sections.left) {
        uint64_t tag = *READER_TAKE(&sections, uint64_t);
        *section = reader_take_sized(&sections);
        if (tag == tag_of(provider))
            return true;
    }
    return false;
}

void providers_add(const struct provider *provider) {
    BUFFER_PUSH(&providers, const struct provider *, provider);
}

void providers_survey(void) {
    EACH_PROVIDER(provider)
        if ((*provider)->survey)
            (*provider)->survey();
}

void providers_audit(struct problem *problem) {
    EACH_PROVIDER(provider)
        if ((*provider)->audit) {
            struct problem own = {0};
            (*provider)->audit(&own);
            problem_add(problem, &own);
        }
}

void providers_save(struct buffer *image, const struct landmarks *landmarks) {
    EACH_PROVIDER(provider) {
        if (!(*provider)->save)
            continue;
        BUFFER_PUSH(image, uint64_t, tag_of(*provider));
        size_t start = buffer_begin_sized(image);
        (*provider)->save(image, landmarks);
        buffer_end_sized(image, start);
    }
}

void providers_prepare(struct reader sections, bool replaying) {
    struct reader section;
    EACH_PROVIDER(provider)
        if ((*provider)->prepare && providers_find_section(sections, *provider, &section))
            (*provider)->prepare(section, replaying);
}

void providers_restore(struct reader sections, const struct landmarks *landmarks, bool replaying) {
    struct reader section;
    EACH_PROVIDER(provider)
        if ((*provider)->restore && providers_find_section(sections, *provider, &section))
            (*provider)->restore(section, landmarks, replaying);
}

void providers_each_location(struct reader sections, const struct location_visitor *visitor) {
    struct reader section;
    EACH_PROVIDER(provider)
        if ((*provider)->each_location && providers_find_section(sections, *provider, &section))
            (*provider)->each_location(section, visitor);
}

void providers_prepare_format_1(struct reader files, bool replaying) {
    EACH_PROVIDER(provider)
        if ((*provider)->prepare_format_1)
            (*provider)->prepare_format_1(files, replaying);
}

struct location providers_locate(const void *address) {
    struct location location = {0};
    EACH_PROVIDER(provider)
        if ((*provider)->locate && !location.kind)
            location = (*provider)->locate(address);
    return location;
}

char *providers_address_of(struct location location) {
    char *address = NULL;
    EACH_PROVIDER(provider)
        if ((*provider)->address_of && !address)
            address = (*provider)->address_of(location);
    return address;
}
