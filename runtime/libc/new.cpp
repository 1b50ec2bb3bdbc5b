// `operator new` and `operator delete`.
extern "C" {
#include "base/context.h"
#include "libc/allocation.h"
}

#include <cstdlib>
#include <new>

namespace {

void *allocate(std::size_t size, std::align_val_t alignment, const void *caller) {
    for (;;) {
        if (void *block = allocation_for_new(size, static_cast<std::size_t>(alignment), caller))
            return block;
        std::new_handler handler = std::get_new_handler();
        if (!handler)
            throw std::bad_alloc();
        handler();
    }
}

constexpr std::align_val_t usual{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

} // namespace

// The other forms in the C++ library forward to these, so a program's own replacement of the plain
// form keeps its meaning. They then have that library as their caller.
RESIL_EXPORT void *operator new(std::size_t size) {
    return allocate(size, usual, CALLER);
}

RESIL_EXPORT void *operator new(std::size_t size, std::align_val_t alignment) {
    return allocate(size, alignment, CALLER);
}

RESIL_EXPORT void operator delete(void *block) noexcept {
    std::free(block);
}

RESIL_EXPORT void operator delete(void *block, std::align_val_t) noexcept {
    std::free(block);
}

// A program may have replaced only the form without a size.
RESIL_EXPORT void operator delete(void *block, std::size_t) noexcept {
    operator delete(block);
}
