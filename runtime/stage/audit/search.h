// Answers the loader's attempts from the cache. The loader still does the search, in its own order.
#ifndef RESIL_STAGE_SEARCH_H
#define RESIL_STAGE_SEARCH_H

// Returns the file that the loader is to open. `candidate` is the loader's own buffer, with a
// directory of a search path and the library's name.
const char *search_try(char *candidate);
// Returns the copy to load, or NULL.
const char *search_by_path(const char *path);

#endif
