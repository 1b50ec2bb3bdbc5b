#include "state/thread_locals.h"

#include "state/symbols.h"

#include <string.h>

// The loader's. It makes the block if the thread has none yet.
void *address_in_thread(const size_t module_and_offset[2]) __asm__("__tls_get_addr");

enum { THREAD_SHIFT = 40 };

static struct buffer listed;

// Those of a dormant module are listed so that a restore resets them.
static bool has_saved_variables(const struct module *module) {
    return modules_save_all && module->loaded && module->tls_size &&
           (module_is_saved(module) || module->is_dormant);
}

void thread_locals_locate(struct buffer *blocks) {
    blocks->size = 0;
    for (size_t i = 0; i < module_count(); i++) {
        const struct module *module = module_at(i);
        if (has_saved_variables(module))
            BUFFER_PUSH(blocks, struct thread_block,
                        {address_in_thread((size_t[]){module->tls_id, 0}), module->tls_size},
                        module, 0);
    }
}

bool thread_locals_exist(void) {
    for (size_t i = 0; i < module_count(); i++)
        if (has_saved_variables(module_at(i)))
            return true;
    return false;
}

void thread_locals_forget(void) {
    listed.size = 0;
}

void thread_locals_add(const struct buffer *blocks, uint32_t thread) {
    BUFFER_EACH(blocks, const struct thread_block, block)
        if (has_saved_variables(block->module))
            BUFFER_PUSH(&listed, struct thread_block, block->range, block->module, thread);
}

const struct buffer *thread_locals_all(void) {
    return &listed;
}

bool thread_locals_have_changed(const struct thread_block *block) {
    struct range image = block->module->tls_image;
    const char *rest = block->range.start + image.size;
    size_t zeros = block->range.size - image.size;
    return memcmp(block->range.start, image.start, image.size) != 0 ||
           (zeros && (*rest || memcmp(rest, rest + 1, zeros - 1) != 0));
}

void thread_locals_reset(void) {
    BUFFER_EACH(&listed, const struct thread_block, block) {
        struct range image = block->module->tls_image;
        if (thread_locals_have_changed(block))
            memset(mempcpy(block->range.start, image.start, image.size), 0,
                   block->range.size - image.size);
    }
}

uint64_t thread_locals_layout(const struct module *module) {
    uint64_t digest = symbols_digest_thread_locals(module);
    for (size_t at = 0; digest && at < module->tls_image.size; at += sizeof(void *)) {
        size_t left = module->tls_image.size - at;
        uintptr_t word = 0;
        memcpy(&word, module->tls_image.start + at, left < sizeof word ? left : sizeof word);
        digest = hash_mix(digest, module_among_known((void *)word) ? 0 : word);
    }
    return digest ? digest : module_build(module);
}

struct location thread_locals_location_of(const void *address) {
    struct location found = {0};
    BUFFER_EACH(&listed, const struct thread_block, block) {
        size_t offset = (uintptr_t)address - (uintptr_t)block->range.start;
        if (offset < block->range.size || (offset == block->range.size && !found.kind))
            found = (struct location){LOCATION_THREAD_LOCAL, block->module->identity,
                                      (int64_t)((uint64_t)block->thread << THREAD_SHIFT | offset)};
    }
    return found;
}

char *thread_locals_address(struct location location) {
    BUFFER_EACH(&listed, const struct thread_block, block)
        if (block->module->identity == location.key &&
            block->thread == (uint64_t)location.offset >> THREAD_SHIFT)
            return block->range.start + location.offset % ((int64_t)1 << THREAD_SHIFT);
    return NULL;
}
