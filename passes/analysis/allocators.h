// The functions that give, resize or free a block of the heap. A new one is a row.
#ifndef RESIL_PASSES_ANALYSIS_ALLOCATORS_H
#define RESIL_PASSES_ANALYSIS_ALLOCATORS_H

namespace resil {

struct HeapFunction {
    const char *symbol;
    const char *replacement;    // null if the symbol is not renamed
    int size_argument = -1;     // if it returns a block that may get a type
    bool is_fresh = false;      // the block may be taken for scratch
    const char *prototype = ""; // if gcc may call it of its own accord
};

// gcc turns malloc and memset into calloc, and realloc of null into malloc. In C it then renames
// the symbol only if a declaration says so.
inline constexpr HeapFunction heap_functions[] = {
    {"malloc", "resil_malloc", 0, true, "void *malloc(unsigned long)"},
    {"calloc", "resil_calloc", 1, true, "void *calloc(unsigned long, unsigned long)"},
    {"realloc", "resil_realloc", 1},
    {"reallocarray", "resil_reallocarray", 2},
    {"aligned_alloc", "resil_aligned_alloc", 1, true},
    {"memalign", "resil_aligned_alloc", 1},
    {"valloc", "resil_valloc", 0},
    {"posix_memalign", "resil_posix_memalign"},
    {"free", "resil_free"},
    {"malloc_usable_size", "resil_malloc_usable_size"},
    {"strdup", "resil_strdup"},
    {"strndup", "resil_strndup"},
    {"realpath", "resil_realpath"},
    {"getline", "resil_getline"},
    {"getdelim", "resil_getdelim"},
    {"__getdelim", "resil_getdelim"},
    {"asprintf", "resil_asprintf"},
    {"vasprintf", "resil_vasprintf"},
    {"_mm_malloc", nullptr, 0},
    {"operator new", nullptr, 0},
    {"operator new[]", nullptr, 0},
    {"__builtin_operator_new", nullptr, 0}};

} // namespace resil

#endif
