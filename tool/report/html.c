#include "report/html.h"

#include <string.h>

// From Okabe and Ito's palette, which the colour-blind can tell apart.
const struct look activity_looks[ACTIVITIES] = {[WORK] = {"Useful work", "#cfe5dc"},
                                                [STARTING] = {"Start-up", "#b0b6bd"},
                                                [REDOING] = {"Work done again", "#e69f00"},
                                                [CHECKPOINTING] = {"Checkpoints", "#0072b2"},
                                                [RECOVERING] = {"Recovery", "#d55e00"}};

static size_t sequence_length(const unsigned char *text) {
    size_t length = *text < 0xc2 || *text > 0xf4 ? 0 : 2 + (*text >= 0xe0) + (*text >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if (text[i] >> 6 != 2)
            return 0;
    return length;
}

void html_text(FILE *page, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = *at < 0x7f ? *at >= ' ' && !strchr("<>&\"'", *at) : sequence_length(at);
        if (length)
            at += fwrite(at, 1, length, page) ? length : strlen((const char *)at);
        else
            fprintf(page, "&#%d;", *at++);
    }
}
