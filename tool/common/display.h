// Figures and colours for a person to read.
#ifndef RESIL_TOOL_DISPLAY_H
#define RESIL_TOOL_DISPLAY_H

#include <stdio.h>

struct phrase {
    char text[64];
};

struct phrase display_bytes(double bytes);
struct phrase display_seconds(double seconds);
// "1 rank", "2 ranks".
struct phrase display_count(unsigned long long count, const char *one, const char *many);

enum colour { COLOUR_BAD = 31, COLOUR_GOOD = 32, COLOUR_NOTE = 34, COLOUR_DOUBT = 35 };

// On standard output; in colour only on a terminal, and not with NO_COLOR.
void display_word(enum colour colour, const char *word);

#endif
