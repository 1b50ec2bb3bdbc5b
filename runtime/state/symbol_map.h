// An image points into the executable and its libraries by offsets, which another build moves. The
// symbol map says what is at each: a variable, a symbol or a string. With it a rebuilt program
// resumes.
#ifndef RESIL_STATE_SYMBOL_MAP_H
#define RESIL_STATE_SYMBOL_MAP_H

#include "base/report.h"
#include "state/location.h"

// The entries follow each other, each with two texts after their lengths: a name and a file.
enum symbol_map_kind {
    SYMBOL_MAP_MODULE,   // `size` is its build, and `offset` has the flags below
    SYMBOL_MAP_VARIABLE, // by its label
    SYMBOL_MAP_SYMBOL,   // the file is empty unless the name alone is ambiguous
    SYMBOL_MAP_TEXT,     // the name is a whole string, and `size` the width of its characters
    SYMBOL_MAP_NAMELESS,
};

enum {
    MODULE_MUST_STAY = 1, // it has pointers that are not found, or is saved as a whole
    MODULE_LOADED_AT_START = 2,
};

// A location has several entries if it can be read in several ways, such as the end of one array
// or the start of the next. Another build must then have them all in one place too.
struct symbol_map_entry {
    struct location location;
    uint32_t role;
    uint32_t kind;
    int64_t offset; // of the location in what is named
    uint64_t size;  // of what is named
};

static inline uint64_t symbol_map_key(struct location location, uint32_t role) {
    return hash_mix(location_hash(location), role) | 1;
}

// Call it when MPI starts.
void symbol_map_start(void);
// Explains each location that it visits, once.
extern const struct location_visitor symbol_map_collector;
struct reader symbol_map_bytes(void);

// Turns the locations of the build that wrote `saved` into this build's.
struct translation {
    struct location_visitor visitor;
    struct map places;
    bool is_rebuilt;        // the program, not only its libraries
    struct problem problem; // names the first that this build lacks
};

void translation_open(struct translation *translation, struct reader saved);
void translation_close(struct translation *translation);

#endif
